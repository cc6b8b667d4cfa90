"""The command's jobs in pandas and scikit-learn: `fit DATA LABEL MODEL` or `predict MODEL DATA OUTPUT [--proba]`.

`generate DATA BYTES COLUMNS` writes three overlapping classes in the format of DATA's extension, with pandas's default settings.
"""

import pickle
import resource
import sys

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis


def read_arff(path):
    from scipy.io import arff

    return pd.DataFrame(arff.loadarff(path)[0]).astype({"species": str})


def write_arff(frame, path):
    with open(path, "w") as file:
        file.write("@relation table\n" + "".join(f"@attribute {name} numeric\n" for name in frame.columns[:-1]))
        file.write("@attribute species {class0,class1,class2}\n@data\n")
        frame.to_csv(file, index=False, header=False)


# The reader and the writer of each extension.
FORMATS = {
    "csv": (pd.read_csv, lambda frame, path: frame.to_csv(path, index=False)),
    "parquet": (pd.read_parquet, pd.DataFrame.to_parquet),
    "feather": (pd.read_feather, pd.DataFrame.to_feather),
    "jsonl": (lambda path: pd.read_json(path, lines=True), lambda frame, path: frame.to_json(path, orient="records", lines=True)),
    "arff": (read_arff, write_arff),
    "xlsx": (pd.read_excel, lambda frame, path: frame.to_excel(path, index=False)),
}


def get_format(path):
    return FORMATS[path.removesuffix(".gz").rsplit(".", 1)[1]]


def read_frame(path):
    return get_format(path)[0](path).dropna()


if sys.argv[1] == "generate":
    byte_count, column_count = map(int, sys.argv[3:])
    classes = np.arange(byte_count // (8 * column_count)) % 3
    random = np.random.default_rng(1)
    frame = pd.DataFrame({f"x{j}": random.normal(classes * j / column_count) for j in range(column_count)})
    get_format(sys.argv[2])[1](frame.assign(species=np.array(["class0", "class1", "class2"])[classes]), sys.argv[2])
elif sys.argv[1] == "fit":
    data_path, label_column, model_path = sys.argv[2:]
    frame = read_frame(data_path)
    y = frame.pop(label_column)
    # "lsqr" is the fastest solver on these tables.
    model = LinearDiscriminantAnalysis(solver="lsqr").fit(pd.get_dummies(frame, drop_first=True), y)
    with open(model_path, "wb") as file:
        pickle.dump(model, file)
else:
    model_path, data_path, output_path = sys.argv[2:5]
    with open(model_path, "rb") as file:
        model = pickle.load(file)
    frame = read_frame(data_path)
    if not set(model.feature_names_in_) <= set(frame.columns):
        frame = pd.get_dummies(frame)
    X = frame[model.feature_names_in_]
    result = pd.DataFrame({"predicted": model.predict(X)})
    if "--proba" in sys.argv:
        result[[f"p_{label}" for label in model.classes_]] = model.predict_proba(X)
    result.to_csv(output_path, index=False)

print("peak", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr)

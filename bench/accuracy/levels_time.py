"""Reads `train`, `test` and `y` as JSON, and prints the time and accuracy of LDA and QDA on their one-hot encoding."""

import json
import sys
import time

import sklearn
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

data = json.load(sys.stdin)
estimators = {
    "LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    "QDA": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage="auto"),
}
results = {"version": f"scikit-learn {sklearn.__version__}"}
with threadpool_limits(1):
    for name, estimator in estimators.items():
        pipeline = make_pipeline(OneHotEncoder(sparse_output=False, handle_unknown="ignore"), estimator)
        start = time.perf_counter()
        pipeline.fit(data["train"], data["y"])
        ms = 1000 * (time.perf_counter() - start)
        results[name] = {"ms": ms, "accuracy": pipeline.score(data["test"], data["y"])}
print(json.dumps(results))

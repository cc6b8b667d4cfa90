"""`python peers.py FILE`: prints scikit-learn's five-fold results on one table of peers.R as JSON."""

import json
import sys
import time
import warnings

import numpy as np
import sklearn
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

SHRINKAGES = [1e-4, 1e-3, 0.01, 0.1, 0.3, 0.6, 0.9]
# With more columns, one p × p fit takes seconds and the grid takes an hour.
MAX_GRID_COLUMN_COUNT = 1000


def create_grid_search() -> GridSearchCV:
    """Returns the search over 8 LDA and 7 QDA candidates, each with the fastest solver that takes its shrinkage."""
    grid = [
        {"model": [LinearDiscriminantAnalysis(solver="lsqr")], "model__shrinkage": [*SHRINKAGES, "auto"]},
        {"model": [QuadraticDiscriminantAnalysis(solver="eigen", tol=0)], "model__shrinkage": SHRINKAGES},
    ]
    return GridSearchCV(Pipeline([("model", LinearDiscriminantAnalysis())]), grid, scoring="neg_log_loss")


def evaluate_folds(table: np.ndarray, create_model) -> dict[str, float]:
    X, folds, y = table[:, :-2], table[:, -2], table[:, -1].astype(int)
    posteriors = np.zeros((len(y), y.max() + 1))
    seconds = 0.0
    for fold in range(5):
        is_held_out = folds == fold
        scaler = make_pipeline(SimpleImputer(), StandardScaler()).fit(X[~is_held_out])
        rows = scaler.transform(X)
        start = time.perf_counter()
        model = create_model().fit(rows[~is_held_out], y[~is_held_out])
        seconds += time.perf_counter() - start
        posteriors[np.ix_(is_held_out, model.classes_)] = model.predict_proba(rows[is_held_out])
    return {
        "accuracy": float(np.mean(posteriors.argmax(axis=1) == y)),
        "logLoss": float(-np.mean(np.log(np.maximum(posteriors[np.arange(len(y)), y], 1e-15)))),
        "ms": 1000 * seconds / 5,
    }


def main() -> None:
    warnings.simplefilter("ignore")
    table = np.loadtxt(sys.argv[1], delimiter=",")
    peers = {
        "LDA": LinearDiscriminantAnalysis,
        "Grid search": create_grid_search if table.shape[1] <= MAX_GRID_COLUMN_COUNT else None,
        "Logistic regression": lambda: LogisticRegressionCV(Cs=np.logspace(-3, 3, 7), cv=3, scoring="neg_log_loss", max_iter=300),
        "Random forest": lambda: RandomForestClassifier(random_state=0),
    }
    with threadpool_limits(1):
        results = {name: evaluate_folds(table, create) for name, create in peers.items() if create}
    print(json.dumps({"version": f"scikit-learn {sklearn.__version__}", "results": results}))


if __name__ == "__main__":
    main()

"""Splits each dataset, scores scikit-learn on the splits, and writes both to OUTPUT_DIRECTORY/peer.json."""

import json
import sys
import warnings

import numpy as np
import pandas as pd
import sklearn
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit

OUTPUT_DIRECTORY = sys.argv[1]
SPLIT_COUNT = 20
PARAMETER_GRID = {"shrinkage": [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9]}
ESTIMATORS = {
    "LDA": {
        "default": LinearDiscriminantAnalysis(),
        "Ledoit-Wolf": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
        "grid search": GridSearchCV(LinearDiscriminantAnalysis(solver="lsqr"), PARAMETER_GRID, cv=3),
    },
    "QDA": {
        "default": QuadraticDiscriminantAnalysis(),
        "Ledoit-Wolf": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage="auto", tol=0),
        "grid search": GridSearchCV(QuadraticDiscriminantAnalysis(solver="eigen", tol=0), PARAMETER_GRID, cv=3),
    },
}


def read_r_dataset(name):
    values = pd.read_csv(f"{OUTPUT_DIRECTORY}/{name}.csv").to_numpy(float)
    return values[:, :-1], values[:, -1].astype(int)


def compute_metrics(model, X, y):
    return model.score(X, y), log_loss(y, model.predict_proba(X), labels=model.classes_)


def compute_mean_metrics(estimator, X, y, splits):
    """Returns the mean accuracy and log loss over the splits, or None if any fit raises an exception."""
    try:
        metrics = [compute_metrics(estimator.fit(X[train], y[train]), X[test], y[test]) for train, test in splits]
        return dict(zip(["accuracy", "logLoss"], np.mean(metrics, axis=0)))
    except (np.linalg.LinAlgError, ValueError) as error:
        print(f"{estimator} failed: {str(error).strip()[:100]}", file=sys.stderr)
        return None


def evaluate_dataset(name, dataset, train_row_count, replicate_count=1):
    """Trains on `train_row_count` rows and tests on the rest.

    Each group of `replicate_count` consecutive rows is one sample, and is never split.
    """
    X, y = dataset
    splitter = StratifiedShuffleSplit(SPLIT_COUNT, train_size=train_row_count // replicate_count, random_state=0)
    splits = [
        [(replicate_count * indices[:, None] + np.arange(replicate_count)).ravel().tolist() for indices in split]
        for split in splitter.split(X[::replicate_count], y[::replicate_count])
    ]
    metrics = {
        model_name: {title: compute_mean_metrics(estimator, X, y, splits) for title, estimator in settings.items()}
        for model_name, settings in ESTIMATORS.items()
    }
    groups = (np.arange(len(y)) // replicate_count).tolist() if replicate_count > 1 else None
    return {"name": name, "X": X.tolist(), "y": y.tolist(), "groups": groups, "splits": splits, "metrics": metrics}


warnings.simplefilter("ignore")
datasets = [
    evaluate_dataset("mayonnaise", read_r_dataset("mayonnaise"), 108, replicate_count=3),
    evaluate_dataset("digits", load_digits(return_X_y=True), 60),
    evaluate_dataset("digits", load_digits(return_X_y=True), 1200),
    evaluate_dataset("DNA", read_r_dataset("dna"), 200),
    evaluate_dataset("sonar", read_r_dataset("sonar"), 70),
    evaluate_dataset("breast cancer", load_breast_cancer(return_X_y=True), 40),
    evaluate_dataset("ionosphere", read_r_dataset("ionosphere"), 234),
    evaluate_dataset("zoo", read_r_dataset("zoo"), 67),
]
with open(f"{OUTPUT_DIRECTORY}/peer.json", "w") as file:
    json.dump({"version": sklearn.__version__, "tables": datasets}, file)

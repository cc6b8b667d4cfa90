"""Runs scikit-learn for the benchmark: one JSON request on each line of stdin, one reply on each line of stdout."""

import json
import sys
import time
from functools import lru_cache

import numpy as np
import sklearn
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import permutation_test_score


@lru_cache(maxsize=1)
def read_dataset(path, column_count, dtype):
    X = np.fromfile(f"{path}.x").reshape(-1, column_count).astype(dtype, copy=False)
    return X, np.fromfile(f"{path}.y", np.int32)


def fit_model(dataset_key, model, solver):
    estimator = QuadraticDiscriminantAnalysis if model == "qda" else LinearDiscriminantAnalysis
    return estimator(solver=solver).fit(*read_dataset(*dataset_key))


get_fitted_model = lru_cache(maxsize=1)(fit_model)


def create_call(dataset_key, model, operation, solver, batch_size):
    """Returns the call to time and the function that converts its result to an output array."""
    queries = read_dataset(*dataset_key)[0][:batch_size]
    if operation == "fit":
        method_name = "transform" if model == "fisher" else "predict_proba"
        return lambda: fit_model(dataset_key, model, solver), lambda estimator: getattr(estimator, method_name)(queries)
    estimator = get_fitted_model(dataset_key, model, solver)
    if operation == "predictOne":
        rows = [row[np.newaxis] for row in queries]
        return lambda: [estimator.predict(row) for row in rows], np.asarray
    method = getattr(estimator, "predict_proba" if operation == "predictProba" else operation)
    return lambda: method(queries), np.asarray


class Session:
    """Holds one prepared call for each solver."""

    def __init__(self):
        self.calls, self.converters, self.results = {}, {}, {}

    def get_version(self):
        return sklearn.__version__

    def prepare_call(self, dataset_key, model, operation, solver, batch_size):
        self.calls[solver], self.converters[solver] = create_call(
            tuple(dataset_key), model, operation, solver, batch_size
        )

    def prepare_permutation_test(self, dataset_key, model, solver, permutation_count):
        estimator, (X, y) = fit_model(tuple(dataset_key), model, solver), read_dataset(*dataset_key)
        self.calls[solver] = lambda: permutation_test_score(estimator, X, y, cv=10, n_permutations=permutation_count)

    def time_calls(self, solver, call_count):
        call = self.calls[solver]
        start_time = time.perf_counter()
        for _ in range(call_count):
            self.results[solver] = call()
        return (time.perf_counter() - start_time) * 1000

    def write_output(self, solver, path):
        self.converters[solver](self.results[solver]).astype(np.float64).tofile(path)

    def export_onnx(self, dataset_key, model, solver, path):
        from skl2onnx import to_onnx

        dataset_key = tuple(dataset_key)
        options = {"zipmap": False}
        estimator = get_fitted_model(dataset_key, model, solver)
        graph = to_onnx(estimator, read_dataset(*dataset_key)[0][:1], options=options)
        with open(path, "wb") as file:
            file.write(graph.SerializeToString())


session = Session()
for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps(getattr(session, request.pop("method"))(**request)), flush=True)

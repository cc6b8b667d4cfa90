"""Assembles the export, which docs/saving.md describes."""

import json
import os
import uuid
from pathlib import Path

import numpy as np
import sklearn
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ._columns import ExportError, Feature, Input, create_sum_column, is_missing, stack_columns
from ._probes import create_probes
from ._steps import apply_step, is_passthrough, mark_as_read

MAX_SAFE_INTEGER = 2**53 - 1
MISSING_LEVEL_NAME = "nan"
ATTRIBUTE_NAMES = (
    "classes_ priors_ means_ coef_ intercept_ xbar_ scalings_ rotations_ covariance_ explained_variance_ratio_".split()
)


def unwrap_model(model, path):
    """Returns the transformers of a model, each with its path, and its final estimator."""
    if isinstance(model, FrozenEstimator):
        return unwrap_model(model.estimator, path)
    if isinstance(model, BaseSearchCV):
        if not hasattr(model, "best_estimator_"):
            raise ExportError(
                f"Cannot export the {type(model).__name__}: it has no best_estimator_. Fit it with refit=True."
            )
        return unwrap_model(model.best_estimator_, path)
    if isinstance(model, Pipeline):
        *transformers, (name, final_step) = model.steps
        inner_steps, estimator = unwrap_model(final_step, [*path, name])
        return [
            ([*path, name], step) for name, step in transformers if not is_passthrough(step)
        ] + inner_steps, estimator
    if type(model) not in (LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis):
        subject = f"step {'__'.join(path)!r}" if path else "model"
        raise ExportError(
            f"Cannot export the {subject} ({type(model).__name__}): "
            "expected LinearDiscriminantAnalysis or QuadraticDiscriminantAnalysis."
        )
    check_is_fitted(model)
    return [], model


def find_first_step(step):
    """Returns the estimator that records the input's columns. A pipeline that starts with "passthrough" does not."""
    if not isinstance(step, Pipeline):
        return step
    candidates = (find_first_step(inner) for _, inner in step.steps if not is_passthrough(inner))
    return next((candidate for candidate in candidates if candidate is not None), None)


def check_labels(labels, subject):
    for label in labels:
        is_number = isinstance(label, (int, float))
        if not (is_number or isinstance(label, str)) or (is_number and abs(label) > MAX_SAFE_INTEGER):
            raise ExportError(
                f"Cannot export {subject}: expected strings, booleans or numbers within ±(2**53 − 1), "
                f"received {label!r}. Convert them to strings before the fit."
            )
    return labels


def convert_to_json(value):
    """Returns plain data, with None for a number that is not finite."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return value.tolist() if np.isfinite(value).all() else np.where(np.isfinite(value), value, None).tolist()
    if isinstance(value, (list, tuple, np.ndarray)):
        return [convert_to_json(entry) for entry in value]
    return value.item() if isinstance(value, np.generic) else value


def describe_input(source):
    description = {"name": source.name}
    if source.levels is not None:
        missing_name = MISSING_LEVEL_NAME
        while any(isinstance(level, str) and level == missing_name for level in source.levels):
            missing_name += "_"
        levels = [missing_name if is_missing(level) else convert_to_json(level) for level in source.levels]
        description["levels"] = check_labels(levels, f"the levels of column {source.name!r}")
        description["indicators"] = [feature.level_index for feature in source.features]
        description["unknownLevels"] = source.unknown_rule
    return description


def describe_map(columns, features):
    origin = [feature.origin for feature in features]
    if any(len(column.features) > 1 for column in columns):
        weights, loadings = stack_columns(columns, features)
        return {"origin": origin, "weights": weights.tolist(), "loadings": loadings.tolist()}
    index_by_feature = {feature: index for index, feature in enumerate(features)}
    return {
        "origin": origin,
        "columns": [index_by_feature[column.features[0]] for column in columns],
        "scale": [float(column.loadings[0]) for column in columns],
    }


def describe_power_transform(features):
    if not any(feature.power for feature in features):
        return None
    # A λ of 1 is the identity.
    powers = [feature.power or (0.0, 1.0, 1.0) for feature in features]
    return dict(zip(["origin", "scale", "lambdas"], map(list, zip(*powers))))


def create_export(model):
    steps, estimator = unwrap_model(model, [])
    first_step = find_first_step(Pipeline([*(("", step) for _, step in steps), ("", estimator)]))
    has_names = hasattr(first_step, "feature_names_in_")
    names = first_step.feature_names_in_ if has_names else [f"x{j}" for j in range(first_step.n_features_in_)]
    inputs = [Input(str(name)) for name in names]
    for source in inputs:
        source.features = [Feature(source)]
    columns = [create_sum_column(source.features) for source in inputs]
    for path, step in steps:
        columns = apply_step(step, columns, path)
    mark_as_read(columns)
    attributes = {
        name: convert_to_json(getattr(estimator, name)) for name in ATTRIBUTE_NAMES if hasattr(estimator, name)
    }
    check_labels(attributes["classes_"], "classes_")

    # A dropped column may hold anything, such as an identifier. A model that finds columns by name does not read it.
    is_keyed = has_names or any(source.levels for source in inputs)
    is_read = [bool(source.features) and (source.is_read or not is_keyed) for source in inputs]
    read_inputs = [source for source, flag in zip(inputs, is_read) if flag]
    features = [feature for source in read_inputs for feature in source.features]
    descriptions = [describe_input(source) for source in read_inputs]
    probe_values, log_posteriors = create_probes(model, estimator, inputs, columns, has_names)
    probe_rows = zip(*(values for values, flag in zip(probe_values, is_read) if flag))
    return {
        "format": "discriminant-sklearn",
        "version": 1,
        "sklearnVersion": sklearn.__version__,
        "hasNames": is_keyed,
        "inputs": descriptions,
        "impute": [feature.imputed_value for feature in features],
        "powerTransform": describe_power_transform(features),
        "map": describe_map(columns, features),
        "estimator": attributes,
        "probes": {
            "rows": [[None if is_missing(value) else convert_to_json(value) for value in row] for row in probe_rows],
            "logPosteriors": convert_to_json(log_posteriors),
        },
    }


def export_model(model, path):
    """Writes a fitted LDA or QDA, or a pipeline or search that ends in one, to the JSON file `path`.

    Raises ExportError, with the name of the step, for one that cannot be exported. An existing file is replaced only on
    success.
    """
    text = json.dumps(create_export(model), allow_nan=False, separators=(",", ":"))
    target = Path(os.path.realpath(path))
    temp_path = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        temp_path.write_text(text, encoding="utf-8")
        if target.exists():
            temp_path.chmod(target.stat().st_mode)
        temp_path.replace(target)
    finally:
        temp_path.unlink(missing_ok=True)

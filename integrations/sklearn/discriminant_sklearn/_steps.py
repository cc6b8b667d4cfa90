"""Folds each supported transformer into the columns that it receives."""

import numpy as np
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA, IncrementalPCA, TruncatedSVD
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

from ._columns import Column, ExportError, Feature, create_sum_column, is_missing, stack_columns


class UnsupportedError(Exception):
    """The reason why a step cannot be folded. `apply_step` adds the step's name."""


def require(condition, reason):
    if not condition:
        raise UnsupportedError(reason)


def standardize_columns(columns, centers, scales):
    """Returns (column − center) / scale. Either argument may be None."""
    for column, center in zip(columns, [] if centers is None else centers):
        column.subtract_in_place(float(center))
    return columns if scales is None else [column.scale(1 / float(scale)) for column, scale in zip(columns, scales)]


def apply_standard_scaler(step, columns, _path):
    return standardize_columns(columns, step.mean_ if step.with_mean else None, step.scale_)


def apply_robust_scaler(step, columns, _path):
    return standardize_columns(columns, step.center_, step.scale_)


def apply_min_max_scaler(step, columns, _path):
    require(not step.clip, "clip=True is not linear")
    scales = step.scale_.astype(float)
    return standardize_columns(columns, -step.min_ / scales, 1 / scales)


def apply_max_abs_scaler(step, columns, _path):
    require(not step.clip, "clip=True is not linear")
    return standardize_columns(columns, None, step.scale_)


def apply_decomposition(step, columns, _path):
    standardize_columns(columns, getattr(step, "mean_", None), None)
    features = tuple(dict.fromkeys(feature for column in columns for feature in column.features))
    weights, loadings = stack_columns(columns, features)
    components = step.components_.astype(float)
    # The transpose would do for float64 components. Those in float32 are orthonormal only to 1e-7.
    inverse = np.linalg.pinv(components).T
    outputs = [Column(features, *pair) for pair in zip(components @ weights, inverse @ loadings)]
    if not getattr(step, "whiten", False):
        return outputs
    deviations = np.sqrt(step.explained_variance_)
    return standardize_columns(outputs, None, np.maximum(deviations, np.finfo(deviations.dtype).eps))


def apply_selector(step, columns, _path):
    return [columns[index] for index in step.get_support(indices=True)]


def apply_power_transformer(step, columns, _path):
    require(step.method == "yeo-johnson", f'method="{step.method}" is not supported; use "yeo-johnson"')
    for column, exponent in zip(columns, step.lambdas_):
        require(
            len(column.features) == 1, "it follows a step that combines columns, such as PCA; move it before that step"
        )
        [feature] = column.features
        require(feature.power is None, "it follows another PowerTransformer")
        require(not column.weights[0] < 0, "it follows a step that negates a column")
        feature.power, feature.origin = (feature.origin, float(column.weights[0]), float(exponent)), 0.0
    outputs = [create_sum_column(column.features) for column in columns]
    # The scaler has no public attribute. The probes would detect a change in its meaning.
    return apply_standard_scaler(step._scaler, outputs, _path) if step.standardize else outputs


def apply_imputer(step, columns, _path):
    require(is_missing(step.missing_values), f"missing_values={step.missing_values!r} is not supported; use NaN")
    require(not (step.add_indicator and len(step.indicator_.features_)), "add_indicator=True is not supported")
    outputs = []
    for column, statistic in zip(columns, step.statistics_):
        feature, *others = column.features
        if is_missing(statistic):
            # A column without any training value is dropped, and earlier steps have NaN as its parameters.
            feature.imputed_value, feature.power, feature.origin = 0.0, None, 0.0
            continue
        outputs.append(column)
        if others or feature.source.is_imputed or feature.level_index is not None:
            continue
        feature.source.is_imputed, feature.source.missing_value = True, step.missing_values
        if isinstance(statistic, str):
            feature.source.imputed_text = statistic
        else:
            feature.imputed_value = float(feature.invert_power(feature.origin + float(statistic) * column.loadings[0]))
    return outputs


def encode_column(column, categories, infrequent_categories, dropped_index, handle_unknown):
    """Replaces an input's feature by indicators, and returns the encoder's output columns for it."""
    [feature, *others] = column.features
    source = feature.source
    is_raw = not others and source.levels is None and feature.power is None
    require(is_raw and feature.origin == 0 and column.weights[0] == 1, "it follows a step that changes the values")
    require(
        all(is_missing(level) or level != "" for level in categories),
        f"column {source.name!r} has the level '', which means a missing value",
    )
    imputed_level = feature.imputed_value if source.imputed_text is None else source.imputed_text
    missing_indices = [index for index, level in enumerate(categories) if is_missing(level)]
    require(len(missing_indices) < 2, f"column {source.name!r} has both None and NaN as levels; use one of them")

    # Each group of level indices is one output column.
    infrequent_keys = {None if is_missing(level) else level for level in infrequent_categories}
    infrequent = [i for i, level in enumerate(categories) if (None if is_missing(level) else level) in infrequent_keys]
    groups = [[index] for index in range(len(categories)) if index not in infrequent] + (
        [infrequent] if infrequent else []
    )
    groups = [group for group in groups if dropped_index not in group]
    source.levels = categories
    source.features = [Feature(source, index) for index in sorted(index for group in groups for index in group)]

    unknown_index = infrequent[0] if infrequent and handle_unknown in ("infrequent_if_exist", "warn") else None
    if imputed_level is not None:
        missing_indices = [categories.index(imputed_level)] if imputed_level in categories else []
    if handle_unknown != "error":
        source.unknown_rule = "zeros" if unknown_index is None else "missing"
        missing_indices = missing_indices or [unknown_index]
        is_expressible = unknown_index is None or missing_indices[0] in infrequent
        require(
            is_expressible,
            f'column {source.name!r} has one level for missing and another for unknown values; use handle_unknown="ignore"',
        )
    # An imputed level that the encoder has not seen may be an error.
    source.is_imputed = source.is_imputed and bool(missing_indices)
    for indicator in source.features if missing_indices else []:
        indicator.imputed_value = float(indicator.level_index == missing_indices[0])
    indicator_by_index = {indicator.level_index: indicator for indicator in source.features}
    return [create_sum_column([indicator_by_index[index] for index in group]) for group in groups]


def apply_one_hot_encoder(step, columns, _path):
    outputs = []
    for index, column in enumerate(columns):
        infrequent = getattr(step, "infrequent_categories_", [None] * len(columns))[index]
        dropped_index = None if step.drop_idx_ is None else step.drop_idx_[index]
        categories = step.categories_[index].tolist()
        infrequent = [] if infrequent is None else infrequent.tolist()
        outputs += encode_column(column, categories, infrequent, dropped_index, step.handle_unknown)
    return outputs


def apply_function_transformer(step, columns, _path):
    require(step.func is None, "a Python function cannot be exported")
    return columns


def apply_column_transformer(step, columns, path):
    outputs, used_indices = [], set()
    for name, transformer, _ in step.transformers_:
        # This private attribute has each selector, of any type, as indices.
        indices = step._transformer_to_input_indices[name]
        if transformer == "drop" or len(indices) == 0:
            continue
        indices = [index % len(columns) for index in indices]
        is_disjoint = used_indices.isdisjoint(indices) and len(set(indices)) == len(indices)
        require(is_disjoint, f"its transformer {name!r} reads a column that is already in use")
        used_indices.update(indices)
        branch = apply_step(transformer, [columns[index] for index in indices], [*path, name])
        weight = (step.transformer_weights or {}).get(name, 1)
        require(weight != 0, f"its transformer {name!r} has the weight 0")
        outputs += [column.scale(weight) for column in branch]
    return outputs


def apply_pipeline(step, columns, path):
    for name, transformer in step.steps:
        columns = apply_step(transformer, columns, [*path, name])
    return columns


# Keyed by exact type, since a subclass may override `transform`.
HANDLER_BY_TYPE = {
    preprocessing.StandardScaler: apply_standard_scaler,
    preprocessing.MinMaxScaler: apply_min_max_scaler,
    preprocessing.MaxAbsScaler: apply_max_abs_scaler,
    preprocessing.RobustScaler: apply_robust_scaler,
    preprocessing.PowerTransformer: apply_power_transformer,
    preprocessing.OneHotEncoder: apply_one_hot_encoder,
    preprocessing.FunctionTransformer: apply_function_transformer,
    PCA: apply_decomposition,
    IncrementalPCA: apply_decomposition,
    TruncatedSVD: apply_decomposition,
    SimpleImputer: apply_imputer,
    ColumnTransformer: apply_column_transformer,
    Pipeline: apply_pipeline,
}


def mark_as_read(columns):
    for column in columns:
        # The features of a combined column were marked by the step that combined them.
        column.features[0].source.is_read = True


def is_passthrough(step):
    return step is None or (isinstance(step, str) and step == "passthrough")


def apply_step(step, columns, path):
    """Returns the output columns of a fitted transformer. `path` has the names of the step and of its parents."""
    if is_passthrough(step):
        return columns
    if isinstance(step, FrozenEstimator):
        return apply_step(step.estimator, columns, path)
    handler = HANDLER_BY_TYPE.get(type(step), apply_selector if isinstance(step, SelectorMixin) else None)
    if handler not in (apply_pipeline, apply_column_transformer, apply_function_transformer):
        mark_as_read(columns)
    try:
        supported_names = ", ".join(step_type.__name__ for step_type in HANDLER_BY_TYPE)
        require(handler, f"expected a feature selector or one of {supported_names}")
        return handler(step, columns, path)
    except UnsupportedError as error:
        raise ExportError(f"Cannot export the step {'__'.join(path)!r} ({type(step).__name__}): {error}.") from None

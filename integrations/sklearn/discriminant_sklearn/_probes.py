"""Synthetic rows and the source's posteriors for them. They come from the fitted parameters, not from training rows."""

import warnings

import numpy as np
from scipy.special import log_softmax

from ._columns import is_missing

ROW_COUNT = 16
# In the last rows, some values are missing or unknown where the pipeline accepts that.
INCOMPLETE_ROW_COUNT = 6


def draw_points(estimator, random):
    """Returns points between two class means, with noise, in the columns that the estimator reads."""
    means = estimator.means_.astype(float)
    first, second = random.integers(len(means), size=(2, ROW_COUNT))
    points = means[first] + random.random((ROW_COUNT, 1)) * (means[second] - means[first])
    noise = random.standard_normal(points.shape)
    if not hasattr(estimator, "rotations_"):
        return points + noise * means.std(axis=0)
    # Noise across a nearly singular covariance would leave only rounding error in the posteriors.
    return points + [estimator.rotations_[k] @ (np.sqrt(estimator.scalings_[k]) * row) for k, row in zip(first, noise)]


def draw_deviations(estimator, features, columns, random):
    """Returns t − origin for each feature: the loadings of some points, plus noise that the pipeline discards."""
    index_by_feature = {feature: index for index, feature in enumerate(features)}
    indices = [[index_by_feature[feature] for feature in column.features] for column in columns]

    def apply_loadings(points):
        rows = np.zeros((ROW_COUNT, len(features)))
        for column, column_indices, coordinates in zip(columns, indices, points.T):
            rows[:, column_indices] += np.outer(coordinates, column.loadings)
        return rows

    points = draw_points(estimator, random)
    deviations = apply_loadings(points).std(axis=0)
    noise = 0.3 * random.standard_normal((ROW_COUNT, len(features))) * np.where(deviations > 0, deviations, 1)
    noise_points = np.column_stack([noise[:, i] @ column.weights for column, i in zip(columns, indices)])
    return dict(zip(features, (apply_loadings(points - noise_points) + noise).T))


def draw_levels(source, is_incomplete, random):
    levels = [source.levels[index] for index in random.integers(len(source.levels), size=ROW_COUNT)]
    known_levels = [level for level in source.levels if not is_missing(level)]
    replacements = [level for level in source.levels if is_missing(level)]
    is_text = all(isinstance(level, str) for level in known_levels)
    if source.is_imputed:
        replacements = [source.missing_value]
    if source.unknown_rule != "error" and not any(isinstance(level, bool) for level in known_levels):
        replacements.append(max(known_levels, default="") + ("?" if is_text else 1))
    for count, row in enumerate(np.flatnonzero(is_incomplete) if replacements else []):
        levels[row] = replacements[count % len(replacements)]
    return levels


def draw_numbers(feature, deviations, is_incomplete):
    values = feature.invert_power(feature.origin + deviations)
    # A power transform may have a bounded range.
    values = np.where(np.isfinite(values), values, feature.power[0] if feature.power else 0)
    return [
        feature.source.missing_value if feature.source.is_imputed and flag else value
        for value, flag in zip(values.tolist(), is_incomplete)
    ]


def create_table(columns, inputs, has_names):
    if has_names:
        import pandas as pd

        def create_series(values):
            return pd.Series(values, dtype=float if all(isinstance(value, float) for value in values) else object)

        return pd.DataFrame({source.name: create_series(values) for source, values in zip(inputs, columns)})
    is_numeric = all(type(value) in (int, float) for values in columns for value in values)
    return np.array(columns, dtype=float if is_numeric else object).T


def create_probes(model, estimator, inputs, columns, has_names):
    """Returns the values of each input in the probe rows, and the log-posteriors of `model` for those rows."""
    random = np.random.default_rng(0)
    deviations = draw_deviations(
        estimator, [feature for source in inputs for feature in source.features], columns, random
    )
    values = []
    for source in inputs:
        is_incomplete = (np.arange(ROW_COUNT) >= ROW_COUNT - INCOMPLETE_ROW_COUNT) & (random.random(ROW_COUNT) < 0.5)
        if source.levels is not None:
            values.append(draw_levels(source, is_incomplete, random))
            continue
        [feature] = source.features
        values.append(draw_numbers(feature, deviations[feature], is_incomplete))
    with warnings.catch_warnings(), np.errstate(divide="ignore"):
        # An encoder warns about the unknown levels, and a prior of 0 about its logarithm.
        warnings.simplefilter("ignore")
        scores = model.decision_function(create_table(values, inputs, has_names))
    if scores.ndim == 1:
        return values, -np.logaddexp(0, np.column_stack([scores, -scores]))
    return values, log_softmax(scores, axis=1)

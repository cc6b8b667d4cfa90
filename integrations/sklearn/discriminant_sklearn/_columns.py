"""The columns that pass through a pipeline, as functions of its input.

The importer evaluates one fixed sequence: one-hot encoding, imputation, a power transform, and a linear map. Each step of
a pipeline is folded into that sequence.
"""

from dataclasses import dataclass, field

import numpy as np


class ExportError(ValueError):
    """The estimator has a step, a parameter or a label that the export cannot represent."""


@dataclass(eq=False)
class Input:
    """A column of the pipeline's input. It is categorical if it has `levels`."""

    name: str
    features: list["Feature"] = field(default_factory=list)
    levels: list | None = None
    unknown_rule: str = "error"
    # Set by the first imputer that reads the column: the value that it looks for, and its replacement if that is text.
    is_imputed: bool = False
    missing_value: object = None
    imputed_text: str | None = None
    # False if a ColumnTransformer drops the column before any step reads its values.
    is_read: bool = False


@dataclass(eq=False)
class Feature:
    """A number that the imported model reads: an input, or the indicator of one of its levels.

    Its transformed value t is YeoJohnson((x − power[0]) · power[1], power[2]), or x without `power`.
    """

    source: Input
    level_index: int | None = None
    imputed_value: float | None = None
    power: tuple[float, float, float] | None = None
    origin: float = 0.0

    def invert_power(self, t):
        """Returns the x for each t, or NaN where t is outside the range of the transform."""
        if self.power is None:
            return t
        origin, scale, exponent = self.power
        exponents = np.where(t >= 0, exponent, 2 - exponent)
        with np.errstate(all="ignore"):
            logs = np.where(exponents == 0, np.abs(t), np.log1p(exponents * np.abs(t)) / exponents)
            return origin + np.sign(t) * np.expm1(logs) / scale


@dataclass(frozen=True, eq=False)
class Column:
    """z = weights · (t − origin), over `features`.

    Adding `loadings` to t adds 1 to this column and 0 to every other, so the loadings are a right inverse of the map.
    """

    features: tuple[Feature, ...]
    weights: np.ndarray
    loadings: np.ndarray

    def scale(self, factor):
        return Column(self.features, self.weights * factor, self.loadings / factor)

    def subtract_in_place(self, value):
        for feature, loading in zip(self.features, self.loadings):
            feature.origin += float(value * loading)


def create_sum_column(features):
    count = len(features)
    return Column(tuple(features), np.ones(count), np.full(count, 1 / count))


def stack_columns(columns, features):
    """Returns the weights and the loadings of `columns`, with one row per column and one entry per feature."""
    index_by_feature = {feature: index for index, feature in enumerate(features)}
    weights, loadings = np.zeros((2, len(columns), len(features)))
    for row, column in enumerate(columns):
        indices = [index_by_feature[feature] for feature in column.features]
        weights[row, indices], loadings[row, indices] = column.weights, column.loadings
    return weights, loadings


def is_missing(value):
    """Returns whether a value is None, NaN or pandas.NA."""
    return value is None or type(value).__name__ == "NAType" or value != value

"""Exports a fitted scikit-learn LDA or QDA, with the steps before it, for `fromSklearn` of the npm package discriminant."""

from ._columns import ExportError
from ._export import export_model

__all__ = ["ExportError", "export_model"]

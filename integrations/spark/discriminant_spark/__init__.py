"""LDA, QDA and Fisher's projection on Spark DataFrames. Node does all arithmetic; see docs/spark.md."""

from ._errors import DiscriminantError
from ._fit import fit
from ._predict import predict

__all__ = ["DiscriminantError", "fit", "predict"]

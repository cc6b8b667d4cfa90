import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions, types
from pyspark.sql.pandas.types import to_arrow_type

from . import _columns as columns
from ._errors import create_invalid_value_error, format_names
from ._node import NodeProcess, get_build_id, start_node

LABEL_COLUMN = "predicted"
MAX_SAFE_INTEGER = 2**53 - 1
ELEMENT_NAME_PATTERN = re.compile(r"(.*)\[(\d+)\]", re.DOTALL)


@dataclass(frozen=True)
class ModelColumns:
    """What a model reads and writes, as src/spark/predict.ts reports it."""

    input_names: list[str] | None
    column_count: int
    categories: list[str]
    classes: list[Any] | None
    score_names: list[str]

    @property
    def label_type(self) -> types.DataType:
        if isinstance(self.classes[0], (str, bool)):
            return types.StringType() if isinstance(self.classes[0], str) else types.BooleanType()
        is_integer = all(isinstance(label, int) and abs(label) <= MAX_SAFE_INTEGER for label in self.classes)
        return types.LongType() if is_integer else types.DoubleType()

    @property
    def output_fields(self) -> list[types.StructField]:
        label_fields = [types.StructField(LABEL_COLUMN, self.label_type)] if self.classes else []
        return label_fields + [types.StructField(name, types.DoubleType()) for name in self.score_names]


@dataclass(frozen=True)
class Scorer:
    model: bytes
    proba: bool
    build_id: str

    @contextlib.contextmanager
    def load_model(self, partition: int = 0) -> Iterator[tuple[NodeProcess, ModelColumns]]:
        with start_node("predict", self.build_id) as node:
            node.write(self.model)
            node.write_json({"proba": self.proba, "partition": partition})
            yield node, ModelColumns(**node.read_json())

    def score_batches(
        self, batches: Iterator[pa.StructArray], encoder: columns.BatchEncoder
    ) -> Iterator[pa.StructArray]:
        with self.load_model(TaskContext.get().partitionId()) as (node, model_columns):
            if model_columns.classes:
                label_type = to_arrow_type(model_columns.label_type)
                classes = model_columns.classes
                classes = pa.array(map(float, classes) if label_type == pa.float64() else classes, label_type)
            for batch in batches:
                node.write(encoder.encode_arrays(batch.flatten()))
                arrays = []
                if model_columns.classes:
                    indices = np.frombuffer(node.read(), "<i4")
                    arrays.append(classes.take(pa.array(indices, mask=indices < 0)))
                if model_columns.score_names:
                    scores = np.frombuffer(node.read(), "<f8").reshape(len(batch), len(model_columns.score_names))
                    arrays += [pa.array(values, mask=np.isnan(values)) for values in scores.T]
                yield pa.StructArray.from_arrays(arrays, [f"_{index}" for index in range(len(arrays))])


def encode_model(model: Any) -> bytes:
    if isinstance(model, (bytes, bytearray)):
        return bytes(model)
    if isinstance(model, (str, dict)):
        return (model if isinstance(model, str) else json.dumps(model)).encode()
    expected = "the JSON text of a model, its bytes or its dict"
    raise create_invalid_value_error("model", expected, type(model).__name__, code="INVALID_MODEL")


def find_named_inputs(dataframe: DataFrame, model_columns: ModelColumns) -> tuple[list[str], dict[str, int]]:
    """Returns the columns that a model with feature names reads, and the length of each that is a list."""
    is_list = {field.name: columns.is_list_type(field.dataType) for field in dataframe.schema}
    names, list_lengths, absent_names = [], {}, []
    for name in model_columns.input_names:
        match = ELEMENT_NAME_PATTERN.fullmatch(name)
        # A categorical column may be given as its indicators instead.
        categories = [category for category in model_columns.categories if name.startswith(f"{category}=")]
        if name in is_list and not is_list[name]:
            names.append(name)
        elif match and is_list.get(match[1]):
            list_lengths[match[1]] = max(list_lengths.get(match[1], 0), int(match[2]) + 1)
        elif name not in model_columns.categories and not any(category in is_list for category in categories):
            absent_names.append(categories[0] if categories else name)
    if absent_names:
        expected = f"the scalar columns or list elements {format_names(*dict.fromkeys(absent_names))}"
        received = f"the columns {format_names(*dataframe.columns)}"
        raise create_invalid_value_error("dataframe", expected, received, code="SHAPE_MISMATCH")
    return [*names, *list_lengths], list_lengths


def find_positional_inputs(dataframe: DataFrame, features: Any, column_count: int) -> tuple[list[str], dict[str, int]]:
    """As `find_named_inputs`, for a model without feature names."""
    if features is None:
        expected, hint = "a list of column names", "The model has no feature names."
        raise create_invalid_value_error("features", expected, "None", hint)
    names = columns.read_feature_names(features)
    list_names = [name for name in names if columns.is_list_type(columns.get_type(dataframe, name, "features"))]
    if len(names) != (1 if list_names else column_count) or len(set(names)) < len(names):
        expected = f"{column_count} distinct scalar columns, or one list column"
        raise create_invalid_value_error("features", expected, format_names(*names), code="SHAPE_MISMATCH")
    return names, dict.fromkeys(list_names, column_count)


def select_input(dataframe: DataFrame, name: str, model_columns: ModelColumns) -> Column:
    if name in model_columns.categories:
        return columns.select_row_values(dataframe, name, "features")
    return columns.select_feature(dataframe, name)


def predict(
    dataframe: DataFrame, model: str | bytes | dict, proba: bool = False, *, features: Sequence[str] | None = None
) -> DataFrame:
    """Returns `dataframe` with the column `predicted` and, under `proba`, a column `p_<label>` per class.

    A Fisher model adds `LD1`, `LD2` and so on. `features` gives the columns, in order, for a model without feature
    names. The rows are scored lazily, so an invalid row fails the action that reads it.
    """
    columns.check_dataframe(dataframe)
    if not isinstance(proba, bool):
        raise create_invalid_value_error("proba", "True or False", repr(proba))
    scorer = Scorer(encode_model(model), proba, get_build_id())
    with scorer.load_model() as (_, model_columns):
        fields = model_columns.output_fields
    existing_names = {name.lower() for name in dataframe.columns}
    for field in fields:
        if field.name.lower() in existing_names:
            expected, hint = "no column with the name of a result", "Rename or drop it."
            raise create_invalid_value_error("dataframe", expected, format_names(field.name), hint)

    if model_columns.input_names is None:
        names, list_lengths = find_positional_inputs(dataframe, features, model_columns.column_count)
    elif features is None:
        names, list_lengths = find_named_inputs(dataframe, model_columns)
    else:
        raise create_invalid_value_error("features", "None for a model with feature names", repr(features))
    inputs = [select_input(dataframe, name, model_columns) for name in names]

    def score_batches(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        return scorer.score_batches(batches, columns.BatchEncoder(names, list_lengths))

    # Fields are named by position, because a label may contain any character.
    result_type = types.StructType([types.StructField(f"_{j}", field.dataType) for j, field in enumerate(fields)])
    result = functions.arrow_udf(score_batches, result_type)(functions.struct(*inputs))
    return dataframe.select("*", *(result[f"_{j}"].alias(field.name) for j, field in enumerate(fields)))

"""Converts DataFrame columns to the Arrow types that Node reads without a copy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import Column, DataFrame, functions, types

from ._errors import create_invalid_value_error, format_names

SCALAR_TYPES = (types.NumericType, types.BooleanType)
TEXT_TYPES = (types.StringType, types.CharType, types.VarcharType)


def get_column(name: str) -> Column:
    """Returns the column with exactly this name. `functions.col` would parse dots and backticks."""
    return functions.col("`" + name.replace("`", "``") + "`")


def check_dataframe(dataframe: Any) -> None:
    if not isinstance(dataframe, DataFrame):
        raise create_invalid_value_error("dataframe", "a pyspark.sql.DataFrame", type(dataframe).__name__)


def get_type(dataframe: DataFrame, name: Any, parameter: str) -> types.DataType:
    match_count = dataframe.columns.count(name) if isinstance(name, str) else 0
    if match_count == 1:
        return dataframe.schema[name].dataType
    received = format_names(name) if isinstance(name, str) else type(name).__name__
    hint = f"{match_count} columns have it." if match_count else f"The columns are {format_names(*dataframe.columns)}."
    code = "INVALID_LABEL" if parameter == "label" else "INVALID_OPTION"
    raise create_invalid_value_error(parameter, "the name of one column", received, hint, code=code)


def is_list_type(data_type: types.DataType) -> bool:
    return isinstance(data_type, (types.ArrayType, VectorUDT))


def select_feature(dataframe: DataFrame, name: str) -> Column:
    data_type, column = get_type(dataframe, name, "features"), get_column(name)
    if isinstance(data_type, VectorUDT):
        return functions.when(column.isNotNull(), vector_to_array(column)).alias(name)
    is_list = is_list_type(data_type)
    element_type = data_type.elementType if is_list else data_type
    if not isinstance(element_type, SCALAR_TYPES):
        expected, hint = "numbers, booleans, an array of them or a vector", "Encode it, or set features to omit it."
        raise create_invalid_value_error("features", expected, data_type.simpleString(), hint, column=name)
    if isinstance(element_type, (types.DecimalType, types.BooleanType)):
        element_name = "double" if isinstance(element_type, types.DecimalType) else "tinyint"
        column = column.cast(f"array<{element_name}>" if is_list else element_name)
    return column.alias(name)


def select_row_values(dataframe: DataFrame, name: Any, parameter: str) -> Column:
    """Returns the column for the parameter "label", "weights" or "groups"."""
    data_type = get_type(dataframe, name, parameter)
    column = get_column(name)
    if parameter == "groups" and isinstance(data_type, types.AtomicType):
        # Only equality matters, and text keeps ids beyond 2^53 distinct.
        is_exact = isinstance(data_type, (types.IntegerType, types.FloatType, types.DoubleType))
        return (column if is_exact else column.cast("string")).alias(name)
    if not isinstance(data_type, types.NumericType if parameter == "weights" else SCALAR_TYPES + TEXT_TYPES):
        expected = "numbers" if parameter == "weights" else "strings, numbers or booleans"
        code = "INVALID_LABEL" if parameter == "label" else "INVALID_OPTION"
        raise create_invalid_value_error(
            parameter, expected, data_type.simpleString(), "Cast it.", code=code, column=name
        )
    if parameter == "weights":
        return column.cast("double").alias(name)
    if isinstance(data_type, types.DecimalType):
        # Node refuses a long that a double would round.
        return column.cast("double" if data_type.scale else "long").alias(name)
    return column.alias(name)


def read_feature_names(features: Any) -> list[str]:
    names = list(features) if isinstance(features, Iterable) and not isinstance(features, (str, set)) else []
    if not names or not all(isinstance(name, str) for name in names):
        raise create_invalid_value_error("features", "a non-empty list of column names", repr(features))
    return names


def find_list_lengths(dataframe: DataFrame, names: Sequence[str]) -> dict[str, int]:
    """Returns the length of each list column among `names`, in its first non-null row. It runs a job for each."""
    lengths = {}
    for name in names:
        if is_list_type(dataframe.schema[name].dataType):
            lists = dataframe.where(get_column(name).isNotNull()).select(select_feature(dataframe, name))
            row = lists.select(functions.size(get_column(name))).first()
            if not row or row[0] == 0:
                received = "an empty list" if row else "no list"
                code = "SHAPE_MISMATCH" if row else "TOO_FEW_ROWS"
                raise create_invalid_value_error("features", "at least 1 element", received, code=code, column=name)
            lengths[name] = row[0]
    return lengths


def convert_list(array: pa.Array, name: str, length: int) -> pa.Array:
    lengths = pc.list_value_length(array)
    invalid_lengths = lengths.filter(pc.not_equal(lengths, length))
    if len(invalid_lengths) > 0:
        expected, received = f"lists of length {length}", f"a list of length {invalid_lengths[0]}"
        raise create_invalid_value_error("features", expected, received, code="SHAPE_MISMATCH", column=name)
    # A cast to a fixed size crashes the interpreter on null lists in PyArrow 24. They become lists of null elements.
    values = array.flatten()
    if array.null_count > 0:
        is_valid = np.repeat(array.is_valid().to_numpy(zero_copy_only=False), length)
        values = pa.concat_arrays([pa.nulls(1, values.type), values]).take(np.cumsum(is_valid) * is_valid)
    return pa.FixedSizeListArray.from_arrays(values, length)


@dataclass(frozen=True)
class BatchEncoder:
    names: list[str]
    list_lengths: dict[str, int]

    def encode_arrays(self, arrays: Sequence[pa.Array]) -> pa.Buffer:
        """Returns an IPC stream of one batch. Lists get a fixed size, and text a dictionary, which is decoded once."""
        converted_arrays = []
        for name, array in zip(self.names, arrays, strict=True):
            if name in self.list_lengths:
                array = convert_list(array, name, self.list_lengths[name])
            elif pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
                array = array.dictionary_encode()
            converted_arrays.append(array)
        batch = pa.record_batch(converted_arrays, names=self.names)
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        return sink.getvalue()

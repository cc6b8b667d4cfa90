"""Seeded tables, and comparison with the library's in-memory results."""

import atexit
import functools
import json
import subprocess
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from spark_session import get_session

import discriminant_spark

TOLERANCE = 1e-8
CLASSES = np.array(["adelie", "chinstrap", "gentoo"])


@functools.cache
def start_local_process() -> subprocess.Popen:
    script_path = Path(__file__).with_name("local-model.mjs")
    process = subprocess.Popen(["node", script_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(process.communicate)
    return process


def call_local(request_type: str, **request: Any) -> Any:
    process = start_local_process()
    print(json.dumps({"type": request_type, **request}), file=process.stdin, flush=True)
    reply = process.stdout.readline()
    if not reply:
        start_local_process.cache_clear()
        raise RuntimeError(f"The local {request_type} request failed; see stderr.")
    return json.loads(reply)


def fit_local(table: pa.Table, model: str = "lda", label: str = "label", **options: Any) -> str:
    return call_local("fit", model=model, columns=table.to_pydict(), label=label, options=options)


def score_local(model: str, method: str, table: pa.Table) -> list:
    return call_local("score", model=model, method=method, table=table.to_pydict())


def create_table(row_count: int, column_count: int, seed: int = 0) -> pa.Table:
    """Returns correlated columns x0, x1 and so on, and a label. The first third of the rows lacks the last class."""
    generator = np.random.default_rng(seed)
    class_indices = generator.integers(0, np.where(np.arange(row_count) < row_count / 3, 2, 3))
    noise = generator.normal(size=(row_count, column_count)) + generator.normal(size=(row_count, 1))
    values = noise * (1 + class_indices[:, None] / 4) + generator.normal(size=(3, column_count))[class_indices] + 100
    return pa.table({**{f"x{j}": values[:, j] for j in range(column_count)}, "label": CLASSES[class_indices]})


def replace_value(table: pa.Table, name: str, row: int, value: Any) -> pa.Table:
    values = table[name].to_pylist()
    values[row] = value
    return table.set_column(table.column_names.index(name), name, pa.array(values, table[name].type))


def create_dataframe(table: pa.Table, partition_ends: list[int] | None = None) -> DataFrame:
    """Partition i ends before row `partition_ends[i]`. By default the partitions are skewed, and one is empty."""
    ends = partition_ends or [1, table.num_rows // 4, table.num_rows // 4, table.num_rows]
    rows = list(zip(*(column.to_pylist() for column in table.columns)))
    partitions = [rows[start:end] for start, end in zip([0, *ends], ends)]
    session = get_session()
    schema = session.createDataFrame(table.slice(0, 0)).schema
    rdd = session.sparkContext.parallelize(partitions, len(partitions)).flatMap(iter)
    return session.createDataFrame(rdd, schema, verifySchema=False)


class SparkTestCase(unittest.TestCase):
    def assert_models_equal(self, received: str, expected: str, table: pa.Table) -> None:
        """Compares the fields other than arrays of numbers, and the outputs on the first rows of `table`."""
        received_fields, expected_fields = json.loads(received), json.loads(expected)
        self.assertEqual(received_fields.keys(), expected_fields.keys())
        for key in ("kind", "classes", "features"):
            self.assertEqual(received_fields[key], expected_fields[key])
        self.assertEqual(
            *([item["code"] for item in fields["warnings"]] for fields in (received_fields, expected_fields))
        )
        methods = ["transform"] if expected_fields["kind"] == "fisher" else ["predictProba", "logDensity"]
        for method in methods:
            outputs = [score_local(model, method, table.slice(0, 200)) for model in (received, expected)]
            np.testing.assert_allclose(*outputs, rtol=0, atol=TOLERANCE, equal_nan=False, err_msg=method)

    def assert_fit_equals_local(
        self, table: pa.Table, dataframe: DataFrame, model: str = "lda", **options: Any
    ) -> list[str]:
        """Returns the type of each pass."""
        with self.assertLogs("discriminant_spark") as logs:
            received = discriminant_spark.fit(dataframe, "label", model, **options)
        self.assert_models_equal(received, fit_local(table, model, **options), table)
        return [record.args["pass_type"] for record in logs.records]

    def assert_fit_error(self, code: str, pattern: str, *args: Any, **options: Any) -> dict[str, Any]:
        """Returns the error's details."""
        with self.assertRaisesRegex(discriminant_spark.DiscriminantError, pattern) as context:
            discriminant_spark.fit(*args, **options)
        self.assertEqual(context.exception.code, code)
        return context.exception.details

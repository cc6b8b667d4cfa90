"""Invalid arguments, invalid rows and a host without Node."""

import os
import tempfile
from pathlib import Path
from unittest import mock

from pyspark.sql import functions
from spark_session import get_session
from support import SparkTestCase, create_dataframe, create_table, replace_value

import discriminant_spark
from discriminant_spark import _passes

TABLE = create_table(2400, 2)


class InvalidInputTest(SparkTestCase):
    def test_the_first_invalid_row_is_reported(self):
        table = replace_value(replace_value(TABLE, "x1", 1300, None), "label", 2300, None)
        pattern = r'^In partition 1: .* at row 1200, column "x1": expected a finite number, received null'
        details = self.assert_fit_error("NON_FINITE", pattern, create_dataframe(table, [100, 2000, 2400]), "label")
        self.assertEqual((details["partition"], details["row"], details["column"]), (1, 1200, 1))

    def test_a_null_label(self):
        dataframe = create_dataframe(replace_value(TABLE, "label", 1300, None), [2400])
        self.assert_fit_error("INVALID_LABEL", 'row 1300, column "label".*received null', dataframe, "label")

    def test_invalid_lists(self):
        for rows, code, pattern in [
            (
                [([1.0, 2.0], 0), ([1.0], 1)],
                "SHAPE_MISMATCH",
                '"x": expected lists of length 2, received a list of length 1',
            ),
            ([([1.0, 2.0], 0), (None, 1), ([1.0, 3.0], 1)], "NON_FINITE", r'row 1, column "x\[0\]"'),
        ]:
            with self.subTest(code):
                dataframe = get_session().createDataFrame(rows, "x array<double>, label int").coalesce(1)
                self.assert_fit_error(code, pattern, dataframe, "label")

    def test_an_empty_dataframe(self):
        self.assert_fit_error("TOO_FEW_ROWS", "no rows", create_dataframe(TABLE).limit(0), "label")

    def test_invalid_arguments_are_refused_before_any_job(self):
        dataframe = create_dataframe(TABLE)
        dated = dataframe.withColumn("day", functions.current_date())
        listed = dataframe.select(functions.array("x0", "x1").alias("x"), "label")
        cases = [
            ("INVALID_OPTION", "expected a pyspark.sql.DataFrame, received Table", (TABLE, "label"), {}),
            ("INVALID_LABEL", 'received "species". The columns are "x0", "x1", "label"', (dataframe, "species"), {}),
            ("INVALID_LABEL", 'label column "day".*received date', (dated, "day"), {}),
            ("INVALID_OPTION", 'features column "day".*received date', (dated, "label"), {}),
            ("INVALID_OPTION", "2 columns have it", (dataframe.select("*", "x0"), "label"), {}),
            ("INVALID_OPTION", "a column other than the label", (dataframe.select("label"), "label"), {}),
            ("INVALID_OPTION", 'Invalid model: expected "lda"', (dataframe, "label", "svm"), {}),
            ("INVALID_OPTION", 'Unknown option "solver"', (dataframe, "label"), {"solver": "svd"}),
            ("INVALID_OPTION", "Invalid shrinkage.*received 2", (dataframe, "label"), {"shrinkage": 2}),
            ("INVALID_OPTION", "Invalid shrinkage.*received nan", (dataframe, "label"), {"shrinkage": float("nan")}),
            ("INVALID_OPTION", "Invalid select.*a function", (dataframe, "label"), {"select": lambda rows: [0]}),
            ("INVALID_OPTION", "Invalid weights: expected the name", (dataframe, "label"), {"weights": [1, 2]}),
            ("INVALID_OPTION", "Invalid features.*list", (dataframe, "label"), {"features": "x0"}),
            ("INVALID_OPTION", "other than the label", (dataframe, "x0"), {"features": ["x0", "x1"]}),
            ("INVALID_OPTION", "Invalid select.*received 3", (dataframe, "label"), {"select": 3}),
            ("INVALID_OPTION", "Invalid components.*received 3", (dataframe, "label", "fisher"), {"components": 3}),
            ("INVALID_OPTION", 'Invalid components.*"2"', (listed, "label", "fisher"), {"components": "2"}),
            ("INVALID_OPTION", "Invalid divisor", (listed, "label"), {"divisor": "unbiased", "robust": True}),
            ("INVALID_OPTION", 'Invalid priors: expected "equal"', (listed, "label"), {"priors": "uniform"}),
            ("INVALID_OPTION", "Invalid priors: expected at least 2", (listed, "label"), {"priors": [1]}),
            ("INVALID_OPTION", "a sum of 1, received 3", (listed, "label"), {"priors": [1, 1, 1]}),
            ("INVALID_OPTION", 'class "b".*received -1', (listed, "label"), {"priors": {"a": 2, "b": -1}}),
        ]
        context = get_session().sparkContext
        context.setJobGroup(self.id(), "")
        self.addCleanup(context.setLocalProperty, "spark.jobGroup.id", None)
        for code, pattern, args, options in cases:
            with self.subTest(pattern):
                self.assert_fit_error(code, pattern, *args, **options)
        self.assertEqual(list(context.statusTracker().getJobIdsForGroup(self.id())), [])

    def test_options_that_depend_on_the_classes_are_refused_after_one_pass(self):
        dataframe = create_dataframe(create_table(60, 3), [60])
        for pattern, model, options in [
            ('"adelie", "chinstrap", "gentoo"', "lda", {"priors": [0.5, 0.5], "missing": "marginalize"}),
            ("Invalid components.*received 3", "fisher", {"components": 3, "robust": True}),
        ]:
            with self.subTest(pattern), self.assertLogs("discriminant_spark") as logs:
                self.assert_fit_error("INVALID_OPTION", pattern, dataframe, "label", model, **options)
                self.assertEqual(len(logs.records), 1)


class SetupTest(SparkTestCase):
    def create_executable(self, source: str) -> str:
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "node"
        path.write_text(f"#!/bin/sh\n{source}\n")
        path.chmod(0o755)
        return str(path)

    def test_node_is_absent_or_old_on_the_driver(self):
        dataframe = create_dataframe(TABLE)
        for path, pattern in [
            ("/nonexistent/node", "found no executable /nonexistent/node"),
            (self.create_executable("echo v22.1.0"), "expected Node 26 or later, found v22.1.0"),
        ]:
            with self.subTest(pattern), mock.patch.dict(os.environ, DISCRIMINANT_NODE=path):
                self.assert_fit_error("WORKER_FAILED", f"{pattern}.*DISCRIMINANT_NODE", dataframe, "label")

    def test_a_crash_reports_stderr(self):
        path = self.create_executable('[ "$1" = --version ] && echo v26.0.0 || { echo out of memory >&2; exit 3; }')
        self.enterContext(mock.patch.dict(os.environ, DISCRIMINANT_NODE=path))
        with self.assertRaisesRegex(RuntimeError, "Node exited with status 3 .*out of memory"):
            discriminant_spark.fit(create_dataframe(TABLE), "label")

    def test_node_is_absent_and_then_killed_on_the_executors(self):
        path = Path(self.create_executable('[ "$2" = pass ] && mkdir "$0.killed" && kill -9 $$; exec node "$@"'))
        dataframe = create_dataframe(TABLE, [2400])
        # Spark gives Python workers this environment, which it fills from spark.executorEnv.
        self.enterContext(mock.patch.dict(get_session().sparkContext.environment, DISCRIMINANT_NODE=str(path)))
        path.chmod(0o644)
        pattern = "on host .*expected Node 26 or later.*spark.executorEnv.DISCRIMINANT_NODE"
        self.assert_fit_error("WORKER_FAILED", pattern, dataframe, "label")
        path.chmod(0o755)
        self.assert_fit_equals_local(TABLE, dataframe)
        self.assertTrue(path.with_suffix(".killed").exists())

    def test_the_executors_have_another_build(self):
        with mock.patch.object(_passes, "get_build_id", return_value="0123456789ab"):
            pattern = "the driver's build 0123456789ab.*same wheel"
            self.assert_fit_error("WORKER_FAILED", pattern, create_dataframe(TABLE, [2400]), "label")

"""A fit on the cluster equals the library's fit in memory."""

import os
import signal
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import functions
from spark_session import get_session
from support import SparkTestCase, create_dataframe, create_table, fit_local, replace_value, score_local

import discriminant_spark

TABLE = create_table(3000, 5)


class FitTest(SparkTestCase):
    def test_lda_equals_the_textbook_formula(self):
        model = discriminant_spark.fit(create_dataframe(TABLE), "label")
        values = np.column_stack(TABLE.drop_columns("label").columns)
        _, class_indices, counts = np.unique(TABLE["label"], return_inverse=True, return_counts=True)
        means = np.array([values[class_indices == k].mean(axis=0) for k in range(3)])
        residuals = values - means[class_indices]
        precision = np.linalg.inv(residuals.T @ residuals / (len(values) - 3))
        deviations = values[:, None] - means
        densities = counts * np.exp(-np.einsum("nki,ij,nkj->nk", deviations, precision, deviations) / 2)
        expected = densities / densities.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(score_local(model, "predictProba", TABLE), expected.ravel(), rtol=0, atol=1e-10)

    def test_qda_takes_one_pass_over_skewed_and_empty_partitions(self):
        # The first two partitions lack a class.
        self.assertEqual(self.assert_fit_equals_local(TABLE, create_dataframe(TABLE), "qda"), ["moments"])

    def test_results_are_merged_in_a_tree(self):
        dataframe = create_dataframe(TABLE, [10, 20, 900, *[900] * 13, 2000, 3000])
        self.assertEqual(dataframe.rdd.getNumPartitions(), 18)
        with self.assertLogs("discriminant_spark") as logs:
            model = discriminant_spark.fit(dataframe, "label", "fisher", components=1)
        self.assert_models_equal(model, fit_local(TABLE, "fisher", components=1), TABLE)
        # Two merged results of about 1 kB each reach the driver, and not five.
        self.assertEqual(logs.records[0].args["partition_count"], 5)
        self.assertLess(logs.records[0].args["result_bytes"], 3000)

    def test_tuning_with_weights_groups_and_priors(self):
        row_indices = np.arange(TABLE.num_rows)
        table = TABLE.append_column("weight", pa.array((row_indices + 1) % 50 / 20))
        table = table.append_column("site", pa.array(row_indices % 37))
        options = {"weights": "weight", "shrinkage": "auto", "pooling": "auto", "priors": [0.5, 0.25, 0.25]}
        # As doubles, these ids would be one group.
        dataframe = create_dataframe(table).withColumn("site", functions.col("site") + 2**62)
        pass_types = self.assert_fit_equals_local(table, dataframe, "qda", groups="site", **options)
        self.assertIn("rows", pass_types)
        self.assertEqual(get_session().sparkContext._jsc.getPersistentRDDs().size(), 0)

    def test_a_wide_table_in_an_array_column(self):
        table = create_table(20, 300)
        dataframe = create_dataframe(table, [7, 20]).select(
            functions.array(*table.column_names[:-1]).alias("x"), "label"
        )
        table = table.rename_columns([*(f"x[{j}]" for j in range(300)), "label"])
        self.assertEqual(self.assert_fit_equals_local(table, dataframe), ["rows"])

    def test_column_types_and_names(self):
        generator = np.random.default_rng(1)
        columns = {
            "a.b": pa.array(generator.integers(0, 99, 400), pa.int64()),
            "`c`": pa.array(generator.normal(size=400), pa.float32()),
            "flag": generator.random(400) < 0.5,
            "price": generator.integers(0, 999, 400) / 4,
            "v[0]": generator.normal(size=400),
            "v[1]": generator.normal(size=400),
            "label": pa.array(generator.integers(-1, 1, 400) * 2**40, pa.int64()),
        }
        table = pa.table(columns)
        dataframe = VectorAssembler(inputCols=["v[0]", "v[1]"], outputCol="v").transform(create_dataframe(table, [400]))
        dataframe = dataframe.drop("v[0]", "v[1]").withColumn("price", dataframe.price.cast("decimal(10,2)"))
        model = discriminant_spark.fit(dataframe, "label", priors={0.0: np.float32(0.25), -(2**40): 0.75}, target=None)
        self.assert_models_equal(model, fit_local(table, priors=[0.75, 0.25]), table)
        predicted = discriminant_spark.predict(dataframe, model).select("predicted").toArrow()["predicted"]
        self.assertEqual(predicted.type, pa.int64())
        self.assertEqual(predicted.to_pylist(), score_local(model, "predict", table))


class FitOptionTest(SparkTestCase):
    """The options that take several passes. Each pass is a job, so these tables have only two partitions."""

    def fit_halves(self, table: pa.Table, model: str, **options) -> list[str]:
        return self.assert_fit_equals_local(table, create_dataframe(table, [900, table.num_rows]), model, **options)

    def test_robust(self):
        table = replace_value(TABLE, "x2", 777, 1e4)
        self.assertGreater(self.fit_halves(table, "qda", robust={"degreesOfFreedom": 8}).count("moments"), 2)

    def test_select(self):
        self.assertIn("rows", self.fit_halves(TABLE, "lda", select="auto"))

    def test_missing(self):
        values = TABLE["x1"].to_numpy()
        table = TABLE.set_column(1, "x1", pa.array(values, mask=np.arange(len(values)) % 25 == 0))
        self.assertGreater(self.fit_halves(table, "lda", missing="marginalize").count("moments"), 1)

    def test_null_lists_are_missing_also_in_a_whole_partition(self):
        table = TABLE.slice(len(TABLE) - 60)
        is_null = (np.arange(60) < 3) | (np.arange(60) % 11 == 0)
        columns = {f"x[{j}]": pa.array(table[f"x{j}"].to_numpy(), mask=is_null) for j in range(2)}
        lists = [None if flag else [row["x0"], row["x1"]] for flag, row in zip(is_null, table.to_pylist())]
        dataframe = create_dataframe(pa.table({"x": lists, "label": table["label"]}), [3, 60])
        self.assert_fit_equals_local(pa.table(columns | {"label": table["label"]}), dataframe, missing="marginalize")

    def test_power_transform(self):
        table = pa.table(
            {name: np.exp(TABLE[name].to_numpy() - 100) for name in ("x0", "x1")} | {"label": TABLE["label"]}
        )
        self.assertIn("rows", self.fit_halves(table, "lda", powerTransform=True, precision="double"))


class FaultToleranceTest(SparkTestCase):
    def test_killed_tasks_are_retried_without_counting_rows_twice(self):
        directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

        def kill_first_attempt(batches):
            context = TaskContext.get()
            for index, batch in enumerate(batches):
                yield batch
                if (context.partitionId(), context.attemptNumber(), index) == (3, 0, 1):
                    (directory / str(context.stageId())).touch()
                    os.kill(os.getpid(), signal.SIGKILL)

        dataframe = create_dataframe(TABLE)
        dataframe = dataframe.mapInArrow(kill_first_attempt, dataframe.schema)
        pass_types = self.assert_fit_equals_local(TABLE, dataframe, shrinkage="ledoit-wolf")
        self.assertEqual(pass_types, ["moments", "fourthMoments"])
        self.assertEqual(len(list(directory.iterdir())), 2)

    def test_a_dataframe_that_changes_is_fitted_on_one_version(self):
        directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

        def shift_by_version(batches):
            version = len(list(directory.iterdir()))
            (directory / str(version)).touch()
            for batch in batches:
                yield batch.set_column(0, "x0", pa.array(batch["x0"].to_numpy() + version))

        dataframe = create_dataframe(TABLE, [TABLE.num_rows])
        model = discriminant_spark.fit(
            dataframe.mapInArrow(shift_by_version, dataframe.schema), "label", shrinkage="ledoit-wolf"
        )
        self.assertEqual(len(list(directory.iterdir())), 2)
        table = TABLE.set_column(0, "x0", pa.array(TABLE["x0"].to_numpy() + 1))
        self.assert_models_equal(model, fit_local(table, shrinkage="ledoit-wolf"), table)

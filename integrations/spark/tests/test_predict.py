"""`predict` on the cluster equals the library's scoring in memory."""

import contextlib
import io
import json
import re

import numpy as np
import pyarrow as pa
from pyspark.errors import PythonException
from pyspark.sql import functions
from spark_session import PROJECT_DIRECTORY, get_session
from support import (
    CLASSES,
    SparkTestCase,
    call_local,
    create_dataframe,
    create_table,
    fit_local,
    replace_value,
    score_local,
)

from discriminant_spark import DiscriminantError, predict

TABLE = create_table(2500, 3)
FEATURES = ["x0", "x1", "x2"]
POSTERIOR_NAMES = [f"p_{label}" for label in CLASSES]


def get_values(table: pa.Table, names: list[str]) -> np.ndarray:
    return np.column_stack(table.select(names).columns).ravel()


class PredictTest(SparkTestCase):
    def test_labels_and_posteriors_are_appended_to_each_row(self):
        model = fit_local(TABLE, "qda")
        table = TABLE.select(["label", "x2", "x0", "x1"])
        result = predict(create_dataframe(table), model, proba=True)
        self.assertEqual(result.columns, [*table.column_names, "predicted", *POSTERIOR_NAMES])
        self.assertEqual(result._jdf.queryExecution().executedPlan().toString().count("ArrowEvalPython"), 1)
        result = result.toArrow()
        self.assertEqual(result.select(table.column_names).to_pydict(), table.to_pydict())
        self.assertEqual(result["predicted"].to_pylist(), score_local(model, "predict", TABLE))
        np.testing.assert_array_equal(get_values(result, POSTERIOR_NAMES), score_local(model, "predictProba", TABLE))

    def test_posteriors_are_named_by_index_if_labels_differ_only_in_case(self):
        table = TABLE.slice(0, 20).drop_columns("label")
        model = fit_local(table.append_column("label", pa.array(["a", "A"] * 10)))
        self.assertEqual(predict(create_dataframe(table), model, proba=True).columns[-2:], ["p_0", "p_1"])

    def test_the_example_in_the_documentation(self):
        [source] = re.findall(r"```python\n(.*?)```", (PROJECT_DIRECTORY / "docs/spark.md").read_text(), re.DOTALL)
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(source.replace("data/", f"{PROJECT_DIRECTORY}/data/"), {"spark": get_session()})
        self.assertRegex(output.getvalue(), r"Adelie\| +Adelie\| *0\.988")

    def test_fisher_scores(self):
        model = fit_local(TABLE, "fisher")
        result = predict(create_dataframe(TABLE, [2500]), json.loads(model)).toArrow()
        np.testing.assert_array_equal(get_values(result, ["LD1", "LD2"]), score_local(model, "transform", TABLE))

    def test_the_settings_of_the_model_apply(self):
        sizes = np.random.default_rng(0).choice(["large", "small"], TABLE.num_rows)
        model = fit_local(TABLE.append_column("size=small", pa.array((sizes == "small") * 1.0)))
        settings = {
            "abstain": {"minProbability": 0.8},
            "missing": "marginalize",
            "categories": {"size": ["large", "small"]},
        }
        model = call_local("with", model=model, settings=settings)
        table = replace_value(
            replace_value(TABLE.append_column("size", pa.array(sizes)), "x1", 5, None), "size", 6, None
        )
        predicted = predict(create_dataframe(table, [2500]), model.encode()).toArrow()["predicted"]
        self.assertGreater(predicted.null_count, 0)
        self.assertEqual(predicted.to_pylist(), score_local(model, "decide", table))

    def test_booleans_match_the_levels_1_and_0(self):
        flags = np.array(TABLE["label"]) == "adelie"
        flags[::3] = ~flags[::3]
        indicators = TABLE.append_column("flag=1", pa.array(flags * 1.0))
        model = fit_local(indicators)
        expected = score_local(model, "predictProba", indicators)
        model = call_local("with", model=model, settings={"categories": {"flag": [0, 1]}, "unknownLevels": "zeros"})
        for values in [flags, flags.astype(str), flags * 1.0]:
            with self.subTest(values.dtype):
                dataframe = create_dataframe(TABLE.append_column("flag", pa.array(values)), [2500])
                result = predict(dataframe, model, proba=True).toArrow()
                np.testing.assert_array_equal(get_values(result, POSTERIOR_NAMES), expected)

    def test_a_model_without_names_reads_a_list_or_columns_by_position(self):
        rows = get_values(TABLE, FEATURES).reshape(-1, 3).tolist()
        model = call_local(
            "fitRows", rows=rows, labels=[0.5 if label == "adelie" else 1 for label in TABLE["label"].to_pylist()]
        )
        dataframe = create_dataframe(TABLE, [2500]).withColumn("x", functions.array(*FEATURES))
        result = predict(
            predict(dataframe, model, features=["x"]).withColumnRenamed("predicted", "first"), model, features=FEATURES
        ).toArrow()
        expected = call_local("score", model=model, method="predict", table=rows)
        self.assertEqual([result["first"].to_pylist(), result["predicted"].to_pylist()], [expected, expected])

    def test_an_invalid_row_fails_the_action(self):
        result = predict(create_dataframe(replace_value(TABLE, "x2", 1500, float("inf")), [2500]), fit_local(TABLE))
        with self.assertRaisesRegex(PythonException, 'In partition 0: .*row 1500, column "x2".*received Infinity'):
            result.toArrow()

    def test_a_model_may_abstain_on_invalid_rows(self):
        model = call_local("with", model=fit_local(TABLE), settings={"abstain": {"invalidRows": True}})
        result = predict(create_dataframe(replace_value(TABLE, "x2", 1500, None), [2500]), model, True).toArrow()
        self.assertEqual([result[name][1500].as_py() for name in ["predicted", *POSTERIOR_NAMES]], [None] * 4)
        expected = np.delete(np.reshape(score_local(model, "predictProba", TABLE), (-1, 3)), 1500, axis=0)
        np.testing.assert_array_equal(get_values(result.drop_null(), POSTERIOR_NAMES), expected.ravel())

    def test_invalid_arguments_are_refused_at_once(self):
        dataframe, model = create_dataframe(TABLE), fit_local(TABLE)
        unnamed_model = call_local("fitRows", rows=[[0], [1], [4], [6]], labels=[0, 0, 1, 1])
        for code, pattern, args, options in [
            ("INVALID_MODEL", "JSON", (dataframe, "model.json"), {}),
            ("INVALID_MODEL", "received NoneType", (dataframe, None), {}),
            ("SHAPE_MISMATCH", 'elements "x1", received', (dataframe.drop("x1"), model), {}),
            ("INVALID_OPTION", '"x0".*received string', (dataframe.withColumn("x0", dataframe.label), model), {}),
            ("INVALID_OPTION", "Rename or drop", (dataframe.withColumnRenamed("label", "Predicted"), model), {}),
            ("INVALID_OPTION", "Invalid proba", (dataframe, fit_local(TABLE, "fisher"), True), {}),
            ("INVALID_OPTION", "Invalid features: expected None", (dataframe, model), {"features": FEATURES}),
            ("INVALID_OPTION", "no feature names", (dataframe, unnamed_model), {}),
            ("SHAPE_MISMATCH", "expected 1 distinct", (dataframe, unnamed_model), {"features": FEATURES}),
        ]:
            with self.subTest(pattern), self.assertRaisesRegex(DiscriminantError, pattern) as context:
                predict(*args, **options)
            self.assertEqual(context.exception.code, code)

"""Exports live pipelines and scores them in Node. Run `npm run build` first."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA, IncrementalPCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PowerTransformer, StandardScaler

sys.path.insert(0, str(Path(__file__).parents[1]))
from discriminant_sklearn import ExportError, export_model

PROJECT_DIRECTORY = Path(__file__).parents[3]
SCORING_SCRIPT = """
import { readFileSync } from "node:fs";
import { fromSklearn, loadModel, toRows } from "discriminant";
const score = ([path, rows]) => toRows(loadModel(fromSklearn(readFileSync(path)).toBytes()).predictProba(rows));
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(score)));
"""
X, y = load_wine(return_X_y=True)


class CustomScaler(StandardScaler):
    pass


class ExportTest(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_same_posteriors(self, cases):
        """Each case is a fitted model and a table."""
        requests = []
        for index, (model, table) in enumerate(cases):
            export_model(model, self.directory / f"{index}.json")
            frame = pd.DataFrame(table).astype(object)
            frame = frame.where(frame.notna(), None)
            rows = frame.to_dict("records") if isinstance(table, pd.DataFrame) else frame.to_numpy().tolist()
            requests.append([str(self.directory / f"{index}.json"), rows])
        command = ["node", "--input-type=module", "--eval", SCORING_SCRIPT]
        result = subprocess.run(
            command, input=json.dumps(requests), capture_output=True, text=True, cwd=PROJECT_DIRECTORY, check=False
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        for (model, table), posteriors in zip(cases, json.loads(result.stdout), strict=True):
            np.testing.assert_allclose(posteriors, model.predict_proba(table), rtol=0, atol=1e-9, err_msg=repr(model))

    def test_missing_level_is_distinct_from_the_text_nan(self):
        levels = np.array(["a", "nan", np.nan], object)[(y + (np.arange(len(y)) % 3 == 0)) % 3]
        table = pd.DataFrame({"level": levels, "value": X[:, 0]})
        encoder = make_column_transformer((OneHotEncoder(drop="first"), ["level"]), remainder="passthrough")
        self.assert_same_posteriors([(make_pipeline(encoder, LDA()).fit(table, y), table)])

    def test_booleans_match_the_levels_that_the_encoder_stores_as_numbers(self):
        table = pd.DataFrame({"flag": pd.array(X[:, 1] > 2, "boolean"), "value": X[:, 0]})
        encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["flag"]), remainder="passthrough")
        self.assert_same_posteriors([(make_pipeline(encoder, LDA()).fit(table, y), table)])

    def test_random_pipelines_keep_their_posteriors(self):
        random = np.random.default_rng(1)
        incomplete = np.where(random.random(X.shape) < 0.05, np.nan, X)
        scalers = [StandardScaler, preprocessing.MinMaxScaler, preprocessing.MaxAbsScaler, preprocessing.RobustScaler]
        later_steps = [
            *scalers,
            VarianceThreshold,
            lambda: SelectKBest(k=5),
            lambda: PCA(5, whiten=True),
            lambda: IncrementalPCA(5),
        ]
        estimators = [
            LDA,
            lambda: LDA(solver="eigen"),
            lambda: LDA(solver="lsqr", shrinkage="auto"),
            lambda: QDA(reg_param=0.05),
        ]
        cases = []
        for _ in range(40):
            first_steps = random.permutation(
                [random.choice(scalers), SimpleImputer, PowerTransformer][: random.integers(2, 4)]
            )
            factories = [*first_steps, *random.choice(later_steps, size=random.integers(4)), random.choice(estimators)]
            cases.append((make_pipeline(*(create() for create in factories)).fit(incomplete[::2], y[::2]), incomplete))
        self.assert_same_posteriors(cases)

    def test_every_encoder_setting_keeps_the_posteriors(self):
        random = np.random.default_rng(2)
        table = pd.DataFrame(
            {
                "alcohol": X[:, 0],
                'the "color"': random.choice(
                    np.array(["red", "white", "rosé", "it's", np.nan], dtype=object),
                    len(X),
                    p=[0.4, 0.3, 0.05, 0.05, 0.2],
                ),
                "year": random.choice([2001.0, 2002.0, 2003.5], len(X)),
                "is_dry": random.random(len(X)) < 0.5,
                "constant": "same",
                "empty": np.nan,
            }
        )
        unseen = table.assign(**{'the "color"': "blue", "year": 1999.0})
        cases = []
        for imputer in ["passthrough", SimpleImputer(strategy="constant", fill_value="none")]:
            for options in [
                {},
                {"drop": "first"},
                {"drop": "if_binary"},
                {"min_frequency": 0.1},
                {"min_frequency": 0.1, "drop": "first"},
            ]:
                for handle_unknown in ["error", "ignore"]:
                    encoder = OneHotEncoder(handle_unknown=handle_unknown, sparse_output=False, **options)
                    columns = make_column_transformer(
                        (make_pipeline(imputer, encoder), ['the "color"', "constant"]),
                        (encoder, ["year", "is_dry"]),
                        remainder=make_pipeline(StandardScaler(), SimpleImputer()),
                    )
                    model = make_pipeline(columns, LDA(solver="lsqr", shrinkage=0.1)).fit(table, y)
                    cases.append((model, table if handle_unknown == "error" else pd.concat([table, unseen])))
        self.assert_same_posteriors(cases)

    def test_searches_and_nested_pipelines_are_unwrapped(self):
        search = GridSearchCV(QDA(), {"reg_param": [0.01, 0.5]})
        frozen = FrozenEstimator(StandardScaler().fit(X))
        models = [
            make_pipeline(make_pipeline("passthrough", StandardScaler()), search).fit(X, y),
            FrozenEstimator(make_pipeline(frozen, make_pipeline(PCA(3), LDA())).fit(X, y)),
        ]
        self.assert_same_posteriors([(model, X) for model in models])

    def test_an_unsupported_step_is_refused_by_name_and_keeps_the_file(self):
        path = self.directory / "model.json"
        path.write_text("previous")
        for steps, pattern in [
            ([KernelPCA(3), LDA()], r"'kernelpca' \(KernelPCA\)"),
            ([CustomScaler(), LDA()], "CustomScaler"),
            ([StandardScaler(), RidgeClassifier()], "RidgeClassifier"),
            ([preprocessing.MinMaxScaler(clip=True), LDA()], "clip"),
            ([preprocessing.FunctionTransformer(np.log), LDA()], "FunctionTransformer"),
            ([PowerTransformer("box-cox"), LDA()], "box-cox"),
            ([PCA(3), PowerTransformer(), LDA()], "powertransformer.*combines columns"),
            ([PowerTransformer(), PowerTransformer(), LDA()], "powertransformer-2"),
            ([SimpleImputer(missing_values=0), LDA()], "missing_values"),
            (
                [StandardScaler(), make_column_transformer((OneHotEncoder(sparse_output=False), [4])), LDA()],
                "changes the values",
            ),
            ([make_column_transformer((StandardScaler(), [0, 1]), (PCA(), [1, 2])), LDA()], "'pca' reads a column"),
            ([make_column_transformer((preprocessing.Normalizer(), [0, 1])), LDA()], "columntransformer__normalizer"),
        ]:
            with self.subTest(pattern), self.assertRaisesRegex(ExportError, pattern):
                export_model(make_pipeline(*steps).fit(X, y), path)
        with self.assertRaisesRegex(ExportError, r"2\*\*53"):
            export_model(LDA().fit(X, y + 2**53), path)
        with self.assertRaisesRegex(ExportError, "refit"):
            export_model(GridSearchCV(LDA(), {"tol": [1e-4]}, refit=False).fit(X, y), path)
        with self.assertRaises(NotFittedError):
            export_model(LDA(), path)
        with mock.patch.object(Path, "replace", side_effect=OSError), self.assertRaises(OSError):
            export_model(LDA().fit(X, y), path)
        self.assertEqual({file.name: file.read_text() for file in self.directory.iterdir()}, {"model.json": "previous"})

"""Runs the scikit-learn examples of docs/saving.md. Run `npm run build` first."""

import contextlib
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

sys.path.insert(0, str(Path(__file__).parents[1]))

PROJECT_DIRECTORY = Path(__file__).resolve().parents[3]
PAGE = (PROJECT_DIRECTORY / "docs/saving.md").read_text(encoding="utf-8")
MODULE_SOURCE, ATTRIBUTE_SOURCE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
[IMPORT_SOURCE] = [source for source in re.findall(r"```js\n(.*?)```", PAGE, re.DOTALL) if "fromSklearn" in source]


class DocumentationTest(unittest.TestCase):
    def setUp(self):
        # Inside the repository, "discriminant" resolves to the build.
        directory = self.enterContext(tempfile.TemporaryDirectory(dir=PROJECT_DIRECTORY / "build"))
        self.enterContext(contextlib.chdir(directory))

    def assert_import_prints_its_comment(self):
        output = subprocess.check_output(["node", "--input-type=module"], input=IMPORT_SOURCE, text=True)
        self.assertEqual(output, IMPORT_SOURCE.rpartition("// ")[2])

    def test_export_with_the_module(self):
        exec(MODULE_SOURCE, {})
        self.assert_import_prints_its_comment()

    def test_export_without_the_module(self):
        exec(ATTRIBUTE_SOURCE, {"model": LinearDiscriminantAnalysis().fit(*load_iris(return_X_y=True))})
        self.assert_import_prints_its_comment()

"""The wheel contains everything that a host needs apart from Node."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from spark_session import PACKAGE_DIRECTORY
from support import create_table, fit_local

LOAD_MODEL_SOURCE = """
import sys
from discriminant_spark import _node, _predict

with _predict.Scorer(sys.stdin.buffer.read(), True, _node.get_build_id()).load_model() as (_, columns):
    print(_node.SCRIPT, *columns.score_names)
"""


@unittest.skipUnless(importlib.util.find_spec("flit_core"), "building the wheel offline requires flit-core")
class PackageTest(unittest.TestCase):
    def test_the_script_runs_from_the_wheel(self):
        directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        flags = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--wheel-dir", directory]
        subprocess.run([sys.executable, "-m", "pip", "wheel", *flags, PACKAGE_DIRECTORY], check=True)
        [wheel_path] = directory.glob("*.whl")
        # Python imports from the archive, as it does under `spark-submit --py-files`.
        output = subprocess.check_output(
            [sys.executable, "-c", LOAD_MODEL_SOURCE],
            input=fit_local(create_table(100, 2)),
            env={**os.environ, "PYTHONPATH": str(wheel_path)},
            cwd=directory,
            text=True,
        )
        self.assertEqual(output, f"{wheel_path}/discriminant_spark/spark.mjs p_adelie p_chinstrap p_gentoo\n")

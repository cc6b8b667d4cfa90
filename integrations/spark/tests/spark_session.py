"""The one Spark session of a test run: a local cluster of two executors, on loopback only."""

import atexit
import functools
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
PROJECT_DIRECTORY = PACKAGE_DIRECTORY.parents[1]
LOOPBACK_ADDRESS = "127.0.0.1"
STARTUP_TIMEOUT_SECONDS = 300

sys.path.insert(0, str(PACKAGE_DIRECTORY))


def create_session(executor_count: int, executor_megabytes: int, settings: dict[str, str]) -> SparkSession:
    """Starts a cluster with one core per executor, and waits until every executor has registered."""
    temp_directory = Path(tempfile.mkdtemp(prefix="discriminant-spark-"))
    atexit.register(shutil.rmtree, temp_directory, ignore_errors=True)
    # The workers write their logs under SPARK_HOME, which may be read-only.
    spark_home = temp_directory / "home"
    spark_home.mkdir()
    for name in ("bin", "jars", "python"):
        (spark_home / name).symlink_to(Path(pyspark.__file__).parent / name)
    os.environ.update(
        SPARK_HOME=str(spark_home),
        SPARK_LOCAL_IP=LOOPBACK_ADDRESS,
        SPARK_LOCAL_HOSTNAME=LOOPBACK_ADDRESS,
        PYSPARK_PYTHON=sys.executable,
    )
    builder = SparkSession.builder.master(f"local-cluster[{executor_count},1,{executor_megabytes}]")
    session = builder.config(
        map={
            "spark.driver.host": LOOPBACK_ADDRESS,
            "spark.driver.bindAddress": LOOPBACK_ADDRESS,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.master.rest.enabled": "false",
            "spark.executor.memory": f"{executor_megabytes}m",
            "spark.executorEnv.PYTHONPATH": os.pathsep.join([str(PACKAGE_DIRECTORY), str(Path(__file__).parent)]),
            "spark.local.dir": str(temp_directory),
            "spark.sql.warehouse.dir": str(temp_directory / "warehouse"),
            **settings,
        }
    ).getOrCreate()
    atexit.register(session.stop)
    wait_for_executors(session, executor_count)
    return session


def wait_for_executors(session: SparkSession, executor_count: int) -> None:
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    # The list includes the driver.
    while len(session.sparkContext._jsc.sc().statusTracker().getExecutorInfos()) <= executor_count:
        if time.monotonic() > deadline:
            raise TimeoutError(f"{executor_count} executors did not register in {STARTUP_TIMEOUT_SECONDS} s.")
        time.sleep(0.1)


@functools.cache
def get_session() -> SparkSession:
    # The optimizing compiler costs more than it saves in a short run.
    java_options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.log.level": "OFF",
        "spark.driver.extraJavaOptions": java_options,
        "spark.executor.extraJavaOptions": java_options,
        "spark.locality.wait": "0",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "1000",
    }
    return create_session(2, 1024, settings)

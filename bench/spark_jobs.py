"""The jobs of bench/spark.ts: `generate DIRECTORY ROWS COLUMNS`, and `measure DIRECTORY EXECUTORS`, which prints JSON."""

import json
import logging
import logging.handlers
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
from py4j.protocol import Py4JJavaError
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import DataFrame

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integrations/spark/tests"))
from spark_session import create_session  # This import puts discriminant_spark on sys.path.

import discriminant_spark

FILE_COUNT = 8
HELD_OUT_ROW_COUNT = 100_000
EXECUTOR_MEGABYTES = 4096
# Bounds the duration of the benchmark.
PEER_TIMEOUT_SECONDS = 50


def write_table(path: Path, row_count: int, column_count: int, seed: int) -> None:
    """Writes two overlapping Gaussian classes, whose columns have a correlation of 0.5."""
    generator = np.random.default_rng(seed)
    labels = generator.integers(0, 2, row_count, dtype=np.int32)
    common_noise = generator.normal(size=row_count)
    columns = {
        f"x{j}": generator.normal(size=row_count) + common_noise + labels * (-1) ** j * 0.6 for j in range(column_count)
    }
    path.parent.mkdir(exist_ok=True)
    pq.write_table(pa.table({**columns, "label": labels}), path, use_dictionary=["label"])


def generate_tables(directory: Path, row_count: int, column_count: int) -> None:
    for index in range(FILE_COUNT):
        write_table(directory / f"training/{index}.parquet", row_count // FILE_COUNT, column_count, index)
    for index in range(2):
        write_table(directory / f"held-out/{index}.parquet", HELD_OUT_ROW_COUNT // 2, column_count, FILE_COUNT + index)


def assemble_features(dataframe: DataFrame) -> DataFrame:
    return VectorAssembler(inputCols=dataframe.columns[:-1], outputCol="features").transform(dataframe)


def measure_fit(training: DataFrame, held_out: DataFrame, **options) -> dict:
    handler = logging.handlers.BufferingHandler(sys.maxsize)
    logger = logging.getLogger("discriminant_spark")
    logger.setLevel(logging.INFO)
    logger.handlers = [handler]
    start_time = time.perf_counter()
    model = discriminant_spark.fit(training, "label", **options)
    seconds = time.perf_counter() - start_time
    correct_count = discriminant_spark.predict(held_out, model).where("predicted = label").count()
    passes = [record.args for record in handler.buffer]
    return {"seconds": seconds, "accuracy": correct_count / HELD_OUT_ROW_COUNT, "passes": passes}


def measure_peer(training: DataFrame, held_out: DataFrame) -> dict:
    """Has no accuracy if the fit was canceled at the timeout."""
    is_finished = threading.Event()

    def cancel_at_timeout() -> None:
        is_finished.wait(PEER_TIMEOUT_SECONDS)
        # A cancellation between two jobs has no effect.
        while not is_finished.wait(0.1):
            training.sparkSession.sparkContext.cancelAllJobs()

    threading.Thread(target=cancel_at_timeout).start()
    start_time = time.perf_counter()
    try:
        model = LogisticRegression().fit(assemble_features(training))
    except Py4JJavaError:
        if time.perf_counter() - start_time < PEER_TIMEOUT_SECONDS:
            raise
        return {"seconds": PEER_TIMEOUT_SECONDS}
    finally:
        is_finished.set()
    seconds = time.perf_counter() - start_time
    correct_count = model.transform(assemble_features(held_out)).where("prediction = label").count()
    iteration_count = model.summary.totalIterations
    return {"seconds": seconds, "accuracy": correct_count / HELD_OUT_ROW_COUNT, "iterationCount": iteration_count}


def measure_jobs(directory: Path, executor_count: int) -> dict:
    session = create_session(executor_count, EXECUTOR_MEGABYTES, {"spark.log.level": "ERROR"})
    training, held_out = (session.read.parquet(str(directory / name)) for name in ("training", "held-out"))
    # Both sides warm up on the small table.
    discriminant_spark.fit(held_out, "label")
    LogisticRegression().fit(assemble_features(held_out))
    results = {"version": pyspark.__version__, "plain": measure_fit(training, held_out)}
    if executor_count > 1:
        results["tuned"] = measure_fit(training, held_out, shrinkage="auto")
    return results | {"peer": measure_peer(training, held_out)}


if __name__ == "__main__":
    command, directory, *counts = sys.argv[1:]
    print(
        json.dumps({"generate": generate_tables, "measure": measure_jobs}[command](Path(directory), *map(int, counts)))
    )

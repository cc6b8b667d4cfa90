"""Runs one pass of a fit as a Spark job. Tasks and results are bytes that only Node reads."""

import itertools
import math
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark import RDD, StorageLevel, TaskContext
from pyspark.sql import DataFrame

from ._columns import BatchEncoder
from ._errors import DiscriminantError
from ._node import get_build_id, start_node

# The maximum number of results that one merge task, or the driver, receives.
FAN_IN = 16

# A partition index, an error flag, and Node's result or a pickled DiscriminantError. An invalid row is returned and
# not raised, because Spark would retry the task and then report the error only as text.
Output = tuple[int, bool, bytes]
OUTPUT_SCHEMA = "index int, is_error boolean, payload binary"


@dataclass(frozen=True)
class PassTask:
    payload: bytes
    build_id: str

    def run_partition(self, index: int, batches: Iterable[Any]) -> Iterator[Output]:
        batches = iter(batches)
        try:
            first_batch = next(batches, None)
            if first_batch is None:
                return
            with start_node("pass", self.build_id) as node:
                node.write(self.payload)
                node.write_json(index)
                for batch in itertools.chain([first_batch], batches):
                    node.write(batch)
                node.close_input()
                yield index, False, node.read()
        except DiscriminantError as error:
            yield index, True, pickle.dumps(error)

    def merge_outputs(self, index: int, outputs: Iterable[Output]) -> Iterator[Output]:
        try:
            payloads = sort_payloads(outputs)
            if len(payloads) > 1:
                with start_node("merge", self.build_id) as node:
                    node.write(self.payload)
                    node.write_list(payloads)
                    payloads = [node.read()]
            yield from ((index, False, payload) for payload in payloads)
        except DiscriminantError as error:
            yield index, True, pickle.dumps(error)


def sort_payloads(outputs: Iterable[Output]) -> list[bytes]:
    """Returns the results in partition order, so that scheduling does not affect rounding. Raises the first error."""
    outputs = sorted(outputs)
    for _, is_error, payload in outputs:
        if is_error:
            raise pickle.loads(payload) from None
    return [payload for _, _, payload in outputs]


def encode_batches(batches: Iterable[pa.RecordBatch], encoder: BatchEncoder) -> Iterator[pa.Buffer]:
    return (encoder.encode_arrays(batch.columns) for batch in batches if batch.num_rows > 0)


def collect_tree(task: PassTask, outputs: RDD) -> list[bytes]:
    while outputs.getNumPartitions() > FAN_IN:
        group_count = math.ceil(outputs.getNumPartitions() / FAN_IN)
        pairs = outputs.map(lambda output: (output[0] // FAN_IN, tuple(output)))
        outputs = pairs.partitionBy(group_count, int).values().mapPartitionsWithIndex(task.merge_outputs)
    return sort_payloads(outputs.collect())


class PassRunner:
    """Runs passes on a DataFrame of converted columns. `close` releases its cache."""

    def __init__(self, dataframe: DataFrame, list_lengths: dict[str, int]) -> None:
        self._encoder = BatchEncoder(dataframe.columns, list_lengths)
        # mapInArrow cannot resolve a name with a dot or a backtick.
        self._dataframe = dataframe.toDF(*(f"_{index}" for index in range(len(dataframe.columns))))
        self._cached_rows: RDD | None = None

    def run_pass(self, payload: bytes, uses_cache: bool) -> list[bytes]:
        """Returns at most FAN_IN results, in partition order."""
        task = PassTask(payload, get_build_id())
        return collect_tree(task, self._map_cache(task) if uses_cache else self._map_dataframe(task))

    def close(self) -> None:
        if self._cached_rows is not None:
            self._cached_rows.unpersist()

    def _map_dataframe(self, task: PassTask) -> RDD:
        encoder = self._encoder

        def run_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            index = TaskContext.get().partitionId()
            for _, is_error, payload in task.run_partition(index, encode_batches(batches, encoder)):
                yield pa.record_batch(
                    {"index": pa.array([index], "int32"), "is_error": [is_error], "payload": [payload]}
                )

        return self._dataframe.mapInArrow(run_partition, OUTPUT_SCHEMA).rdd

    def _map_cache(self, task: PassTask) -> RDD:
        """The cache holds encoded batches, so that Spark converts its rows to Arrow only once more."""
        encoder = self._encoder

        def encode_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in encode_batches(batches, encoder):
                yield pa.record_batch({"batch": [batch.to_pybytes()]})

        if self._cached_rows is None:
            rows = self._dataframe.mapInArrow(encode_partition, "batch binary").rdd
            self._cached_rows = rows.persist(StorageLevel.MEMORY_AND_DISK)
        return self._cached_rows.mapPartitionsWithIndex(
            lambda index, rows: task.run_partition(index, (row[0] for row in rows))
        )

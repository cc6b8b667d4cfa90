// The executors' part of a fit: running a pass on a partition, and merging results. Python forwards tasks and results
// as opaque bytes.
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import { countWeightedRows, findLabelKeys } from "../data/dataset.ts";
import { Schema } from "../data/schema.ts";
import type { Precision } from "../data/types.ts";
import { StreamAccumulator, type PartialResult } from "../drivers/stream-accumulator.ts";
import type { Pass } from "../plan/pass.ts";
import { addPartitionContext, decodeBatch, readChunk, type RowColumns } from "./batches.ts";
import { readFrame, readFrames, readJson, writeFrame } from "./frames.ts";

export interface PassTask {
  readonly pass: Pass;
  readonly precision: Precision | undefined;
  readonly features: readonly string[];
  readonly columns: RowColumns;
  /** The features to compare with the label. */
  readonly labelKeys: readonly string[];
  /** The index of each partition's first row in the DataFrame. It is unknown in the first pass. */
  readonly rowOffsets: ReadonlyMap<number, number> | undefined;
}

export interface PartitionSummary {
  readonly index: number;
  rowCount: number;
  weightedRowCount: number;
  /** The length and the CRC-32 of its Arrow batches. */
  byteCount: number;
  checksum: number;
  /** Those of the task's `labelKeys` that equal the label in every row. */
  labelKeys: readonly string[];
}

/** The result of a pass on consecutive partitions. */
interface PassOutput {
  readonly partitions: readonly PartitionSummary[];
  readonly result: PartialResult;
}

function writeOutput(partitions: readonly PartitionSummary[], accumulator: StreamAccumulator): void {
  writeFrame(serialize({ partitions, result: accumulator.partialResult } satisfies PassOutput));
}

/** Reads a task, a partition index and that partition's batches. Writes the output. */
export function runPartition(): void {
  const { pass, precision, features, columns, labelKeys, rowOffsets } = deserialize(readFrame()) as PassTask;
  const index = readJson<number>();
  const schema = new Schema(features.length, features, "dataframe");
  const accumulator = new StreamAccumulator(pass, precision);
  const summary: PartitionSummary = { index, rowCount: 0, weightedRowCount: 0, byteCount: 0, checksum: 0, labelKeys };
  try {
    for (const bytes of readFrames()) {
      const chunk = readChunk(decodeBatch(bytes), schema, columns, (rowOffsets?.get(index) ?? 0) + summary.rowCount);
      if (!accumulator.isComplete) accumulator.addChunk(chunk);
      summary.rowCount += chunk.table.rowCount;
      summary.weightedRowCount += countWeightedRows(chunk);
      summary.byteCount += bytes.length;
      summary.checksum = crc32(bytes, summary.checksum);
      summary.labelKeys = findLabelKeys(chunk, summary.labelKeys);
    }
  } catch (error) {
    throw rowOffsets ? error : addPartitionContext(index, error);
  }
  writeOutput([summary], accumulator);
}

/** Reads a count and that many outputs, in partition order, and merges them. */
export function readOutputs({ pass, precision }: PassTask): {
  partitions: PartitionSummary[];
  accumulator: StreamAccumulator;
  byteCount: number;
} {
  const accumulator = new StreamAccumulator(pass, precision);
  let byteCount = 0;
  const partitions = Array.from({ length: readJson<number>() }).flatMap(() => {
    const bytes = readFrame();
    const output = deserialize(bytes) as PassOutput;
    byteCount += bytes.length;
    accumulator.addPartialResult(output.result);
    return output.partitions;
  });
  return { partitions, accumulator, byteCount };
}

/** One node of the merge tree. Reads a task and outputs, and writes their merged output. */
export function mergeOutputs(): void {
  const { partitions, accumulator } = readOutputs(deserialize(readFrame()) as PassTask);
  writeOutput(partitions, accumulator);
}

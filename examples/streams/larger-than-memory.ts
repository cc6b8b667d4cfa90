// Fits a dataset in constant memory: one buffer is repeatedly refilled and added to the statistics.
// Run: node examples/streams/larger-than-memory.ts [ROWS]
import assert from "node:assert/strict";
import { ClassStats, LDA } from "discriminant";
import { createNoiseGenerator } from "./noise.ts";

const ROW_COUNT = Number(process.argv[2] ?? 100_000_000);
const COLUMN_COUNT = 8;
const BATCH_SIZE = 20_000;
/** The magnitude of a Unix timestamp. Uncentered sums of squares would suffer catastrophic cancellation. */
const VALUE_OFFSET = 1.7e9;

const data = new Float64Array(BATCH_SIZE * COLUMN_COUNT);
const labels = new Uint8Array(BATCH_SIZE);
const sampleNoise = createNoiseGenerator(88675123);

/** Simulates a file or a database cursor. Class 1 is 0.1 · j higher in column j, and the noise has variance 1/3. */
function readBatch(rowCount: number): void {
  for (let i = 0; i < rowCount; i++) {
    labels[i] = i % 2;
    for (let j = 0; j < COLUMN_COUNT; j++) {
      data[i * COLUMN_COUNT + j] = VALUE_OFFSET + 0.1 * j * labels[i] + sampleNoise();
    }
  }
}

const getPeakMegabytes = (): number => process.resourceUsage().maxRSS / 1024;
const initialPeakMegabytes = getPeakMegabytes();

const stats = new ClassStats<number>({ pooled: true });
for (let rowOffset = 0; rowOffset < ROW_COUNT; rowOffset += BATCH_SIZE) {
  const rowCount = Math.min(BATCH_SIZE, ROW_COUNT - rowOffset);
  readBatch(rowCount);
  stats.add(
    { data: data.subarray(0, rowCount * COLUMN_COUNT), rows: rowCount, cols: COLUMN_COUNT },
    labels.subarray(0, rowCount),
  );
}
const { w } = LDA.fromStats(stats).boundary();

const growthMegabytes = getPeakMegabytes() - initialPeakMegabytes;
const datasetGigabytes = (ROW_COUNT * COLUMN_COUNT * 8) / 1e9;
console.log(
  `${ROW_COUNT} rows, ${datasetGigabytes.toFixed(1)} GB; peak memory grew by ${growthMegabytes.toFixed(0)} MB`,
);
console.log(`weights: ${w.map((weight) => weight.toFixed(3)).join(" ")} (expected 0.3 · j)`);
assert(growthMegabytes < 64, `Expected peak memory growth < 64 MB, received ${growthMegabytes} MB.`);
assert(
  w.every((weight, j) => Math.abs(weight - 0.3 * j) < 25 / Math.sqrt(ROW_COUNT)),
  `Expected weights within sampling error of 0.3 · j, received ${w.join(", ")}.`,
);

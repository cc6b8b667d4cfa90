// Checks that memory usage stays constant over ten million one-row calls on 1,000 live models.
// Run: node --expose-gc examples/service/memory.ts
import assert from "node:assert/strict";
import { LDA, loadModel, QDA } from "discriminant";
import { generateDataset } from "./dataset.ts";

const MODEL_COUNT = 1000;
const ROUND_COUNT = 10;
const CALLS_PER_ROUND = 1_000_000;

function measureMemory(): { residentMegabytes: number; liveMegabytes: number } {
  assert(globalThis.gc, "globalThis.gc is undefined: run Node with --expose-gc.");
  globalThis.gc();
  const { rss, heapUsed, external } = process.memoryUsage();
  return { residentMegabytes: Math.round(rss / 1e5) / 10, liveMegabytes: Math.round((heapUsed + external) / 1e5) / 10 };
}

const { rows, labels } = generateDataset(400);
const models = Array.from({ length: MODEL_COUNT }, (_, i) => {
  const model = (i % 2 === 0 ? LDA : QDA).fit(rows, labels, { shrinkage: i / MODEL_COUNT });
  return loadModel(JSON.stringify(model)) as LDA | QDA;
});
const posteriors = new Float64Array(4);

const measurements = Array.from({ length: ROUND_COUNT }, (_, round) => {
  for (let i = 0; i < CALLS_PER_ROUND; i++) models[i % MODEL_COUNT].predictProbaOne(rows[i % rows.length], posteriors);
  return { "million calls": round + 1, ...measureMemory() };
});
console.table(measurements);
const liveGrowth = measurements[ROUND_COUNT - 1].liveMegabytes - measurements[0].liveMegabytes;
assert(liveGrowth < 1, `Expected live memory growth < 1 MB, received ${liveGrowth} MB.`);
// V8 resizes its heap during the first two rounds.
const residentGrowth = measurements[ROUND_COUNT - 1].residentMegabytes - measurements[1].residentMegabytes;
assert(residentGrowth < 10, `Expected resident memory growth < 10 MB, received ${residentGrowth} MB.`);

// Tracks concept drift. The class means rotate about the origin, so without decay they average to zero.
// Run: node examples/streams/drift.ts
import assert from "node:assert/strict";
import { ClassStats, LDA } from "discriminant";
import { createNoiseGenerator } from "./noise.ts";

type State = "rest" | "move";

const STEP_COUNT = 400;
const sampleNoise = createNoiseGenerator(2463534242);

/** Generates 20 labeled rows. The class means complete two rotations in STEP_COUNT steps. */
function generateBatch(step: number): { rows: number[][]; labels: State[] } {
  const angle = (4 * Math.PI * step) / STEP_COUNT;
  const labels = Array.from({ length: 20 }, (_, i): State => (i % 2 === 0 ? "rest" : "move"));
  const rows = labels.map((label) => {
    const sign = label === "move" ? 1 : -1;
    return [sign * Math.cos(angle) + sampleNoise(), sign * Math.sin(angle) + sampleNoise(), sampleNoise()];
  });
  return { rows, labels };
}

/** Scores each batch before adding it to the statistics, and returns the mean accuracy. */
function computeMeanAccuracy(decayFactor: number): number {
  const stats = new ClassStats<State>({ pooled: true });
  let accuracySum = 0;
  for (let step = 0; step <= STEP_COUNT; step++) {
    const { rows, labels } = generateBatch(step);
    if (step > 0) accuracySum += LDA.fromStats(stats).score(rows, labels);
    stats.decay(decayFactor);
    stats.add(rows, labels);
  }
  return accuracySum / STEP_COUNT;
}

const accuracyWithoutDecay = computeMeanAccuracy(1);
const accuracyWithDecay = computeMeanAccuracy(0.8);
console.log(`accuracy with no decay:   ${accuracyWithoutDecay.toFixed(3)}`);
console.log(`accuracy with decay(0.8): ${accuracyWithDecay.toFixed(3)}`);
assert(
  accuracyWithDecay > 0.9 && accuracyWithDecay > accuracyWithoutDecay + 0.2,
  `Expected an accuracy with decay above 0.9 and above ${accuracyWithoutDecay} + 0.2, received ${accuracyWithDecay}.`,
);

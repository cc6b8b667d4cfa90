// A classifier for embeddings, from float32 tensors to the top labels: fit, compact, save as bytes, load and score.
// The encoder is simulated. A tensor of onnxruntime or transformers.js has the same shape, and is passed as it is.
// Run: node examples/embeddings/classify.ts
import assert from "node:assert/strict";
import { mkdtempDisposable, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fitStream, LDA, loadModel } from "discriminant";
import { createNoiseGenerator } from "../streams/noise.ts";

const DIMENSION_COUNT = 384;
const STYLE_COUNT = 8;
const BATCH_SIZE = 1000;
const INTENTS = Array.from({ length: 200 }, (_, k) => `intent-${k}`);

const createVectors = (count: number, sample: () => number): Float32Array[] =>
  Array.from({ length: count }, () => Float32Array.from({ length: DIMENSION_COUNT }, sample));
const centers = createVectors(INTENTS.length, createNoiseGenerator(88675123));
/** Directions in which all texts vary, such as length or tone. They dominate cosine distances, and LDA discounts them. */
const styles = createVectors(STYLE_COUNT, createNoiseGenerator(521288629));

/** Returns a batch of embeddings with their labels. The same index gives the same batch. */
function encodeBatch(batchIndex: number): { X: { data: Float32Array; dims: number[] }; y: string[] } {
  const sampleNoise = createNoiseGenerator(2463534242 + 7919 * batchIndex);
  const data = new Float32Array(BATCH_SIZE * DIMENSION_COUNT);
  const y = Array.from({ length: BATCH_SIZE }, (_, i) => {
    const k = i % INTENTS.length;
    const row = centers[k].map((value) => 0.25 * value + sampleNoise());
    for (const style of styles) {
      const weight = sampleNoise();
      for (let j = 0; j < DIMENSION_COUNT; j++) row[j] += weight * style[j];
    }
    data.set(row, i * DIMENSION_COUNT);
    return INTENTS[k];
  });
  return { X: { data, dims: [BATCH_SIZE, DIMENSION_COUNT] }, y };
}

function* generateTrainingBatches(): Generator<ReturnType<typeof encodeBatch>> {
  for (let batchIndex = 0; batchIndex < 8; batchIndex++) yield encodeBatch(batchIndex);
}

// Training.
const fitted = await fitStream(LDA, generateTrainingBatches);
await using directory = await mkdtempDisposable(join(tmpdir(), "embeddings-"));
const modelPath = join(directory.path, "intents.bin");
await writeFile(modelPath, fitted.compact().toBytes());

// Serving, which needs only loadModel.
const bytes = await readFile(modelPath);
const model = loadModel<string>(bytes, "lda");
const { X, y } = encodeBatch(100);
const { labels } = model.predictTopK(X, 5);
const computeAccuracy = (k: number): number =>
  labels.filter((row, i) => row.slice(0, k).includes(y[i])).length / y.length;

console.log(`${bytes.length} bytes; the full model has ${JSON.stringify(fitted).length} as JSON`);
console.log(`top-1 accuracy ${computeAccuracy(1)}, top-5 accuracy ${computeAccuracy(5)}`);
console.log(`one row of ${y[0]}:`, model.predictTopKOne(X.data.subarray(0, DIMENSION_COUNT), 3));
assert.deepEqual(
  labels.map(([label]) => label),
  fitted.predict(X),
);
assert(
  computeAccuracy(1) > 0.7 && computeAccuracy(5) > 0.9,
  "Expected a top-1 accuracy above 0.7, and top-5 above 0.9.",
);

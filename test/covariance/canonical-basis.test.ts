// The stored basis of a wide model depends on the class moments only, so the training rows cannot be recovered from it.
import { describe, expect, test } from "vitest";
import { Fisher, LDA, loadModel, QDA } from "../../src/index.ts";
import { computeDotProduct, computeSum, createRange } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { createRandom } from "../support/random.ts";
import { fitReferenceClassifier, type ReferenceOptions } from "../support/reference.ts";
import { createSphericalGenerator, sampleClasses, type Sample } from "../support/samples.ts";
import type { Rows } from "../support/tables.ts";

/** Returns other rows with the same class moments, by a Householder reflection of each class that fixes its mean. */
function reflectClasses({ X, y }: Sample, weights = y.map(() => 1)): Rows {
  const random = createRandom(5);
  let rows = X;
  for (const label of new Set(y)) {
    const classWeights = weights.map((weight, i) => (y[i] === label ? weight : 0));
    const values = y.map(() => random.nextNormal());
    const mean = computeDotProduct(values, classWeights) / computeSum(classWeights);
    const direction = values.map((value, i) => (y[i] === label ? value - mean : 0));
    const weighted = direction.map((value, i) => value * classWeights[i]);
    const projections = X[0].map(
      (_, j) => computeSum(X.map((row, i) => weighted[i] * row[j])) / computeDotProduct(weighted, direction),
    );
    rows = rows.map((row, i) => row.map((value, j) => value - 2 * direction[i] * projections[j]));
  }
  return rows;
}

const gaussian = sampleClasses([6, 5, 4], createSphericalGenerator(3, 40, 0.5));
const { y } = gaussian;
const SAMPLES: (Sample & { name: string; weights?: number[] })[] = [
  { name: "Gaussian rows", ...gaussian },
  { name: "weighted rows", ...gaussian, weights: y.map((_, i) => [1, 2.5, 0.5, 4][i % 4]) },
  { name: "duplicated rows", y, X: gaussian.X.map((row, i) => (i >= 3 && i < 9 ? gaussian.X[i % 3] : row)) },
  // The Gram matrix of these has repeated eigenvalues.
  { name: "one-hot rows", y, X: y.map((_, i) => createRange(3 * y.length).map((j) => Number(j % y.length === i))) },
];

describe.each<["LDA" | "QDA" | "Fisher", ReferenceOptions]>([
  ["LDA", { shrinkage: 0.3 }],
  ["LDA", { shrinkage: 0.3, target: "identity" }],
  ["LDA", { shrinkage: 1 }],
  ["Fisher", { shrinkage: 0.3 }],
  ["QDA", { shrinkage: 0.3 }],
  ["QDA", { shrinkage: 0.3, pooling: 0.4 }],
  ["QDA", { shrinkage: 0.3, pooling: 1 }],
  ["QDA", { shrinkage: 1, pooling: 0.4 }],
])("%s under %j", (estimatorName, commonOptions) => {
  const Estimator: any = { LDA, QDA, Fisher }[estimatorName];

  test.each(SAMPLES)("stores the same basis for $name and for other rows with their moments", (sample) => {
    const options = { ...commonOptions, weights: sample.weights };
    const otherRows = reflectClasses(sample, sample.weights);
    const [stored, otherStored] = [sample.X, otherRows].map((rows) => Estimator.fit(rows, y, options).toJSON());
    expect(Math.abs(otherRows[0][0] - sample.X[0][0])).toBeGreaterThan(1e-3);
    expect(otherStored.covariance.form).toBe(stored.covariance.form);
    const getNumbers = ({ covariance }: any) =>
      JSON.stringify(covariance)
        .match(/-?\d[\d.e+-]*/g)!
        .map(Number);
    expectClose(getNumbers(otherStored), getNumbers(stored), 1e-8);
    if (estimatorName === "Fisher") return;
    const reference = fitReferenceClassifier(estimatorName, sample.X, y, options);
    expectClose((loadModel(stored) as LDA).logDensity(otherRows), reference.logDensity(otherRows));
  });
});

test.each([LDA, QDA] as (typeof LDA)[])("a tuned $kind stores a basis of at most n − K rows", (Estimator) => {
  const { covariance }: any = Estimator.fit(gaussian.X, y).toJSON();
  expect(covariance.basis?.length ?? 0).toBeLessThanOrEqual(y.length - 3);
});

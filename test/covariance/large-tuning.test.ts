// From 1,000 rows and columns, tuning uses fewer folds and poolings.
import { expect, test, vi } from "vitest";
import * as ridgePath from "../../src/backend/wasm/ridge-path.ts";
import { descendFromEnds } from "../../src/covariance/descent.ts";
import { LDA, QDA } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { computeMetrics, createSphericalGenerator, sampleClasses, type RowGenerator } from "../support/samples.ts";

test.each([
  { losses: [5, 4, 3, 2, 1], expected: [0, 3, 4] },
  { losses: [1, 2, 3, 4, 5], expected: [0, 1, 4] },
  { losses: [3, 2, 1, 4, 5], expected: [0, 1, 2, 3, 4] },
  { losses: [Infinity, 4, 3, 1, 2], expected: [0, 2, 3, 4] },
  { losses: [7], expected: [0] },
])("the descent on $losses evaluates $expected once each", ({ losses, expected }) => {
  const computeLoss = vi.fn((index: number) => losses[index]);
  expect(descendFromEnds(losses.length, computeLoss)).toEqual(expected);
  expect(computeLoss).toHaveBeenCalledTimes(expected.length);
});

test("LDA on 1,100 rows of 1,000 columns decomposes two folds, and is near the best accuracy", () => {
  const generateRow = createSphericalGenerator(2, 1000, 0.08);
  const { X, y } = sampleClasses([550, 550], generateRow);
  const queries = sampleClasses([500, 500], generateRow, 2);
  using pathSpy = vi.spyOn(ridgePath, "computeRidgePath");
  const model = LDA.fit(X, y);
  expect(pathSpy).toHaveBeenCalledTimes(2);
  // The columns are independent, so the diagonal fit is the right one.
  const expected = computeMetrics(LDA.fit(X, y, { diagonal: true }), queries).accuracy;
  expect(computeMetrics(model, queries).accuracy).toBeGreaterThan(expected - 0.02);
});

test("QDA on 1,000 rows and columns separates classes that differ only in their correlations", () => {
  const generateRow: RowGenerator = (k, random) => {
    const factors = createRange(10).map(() => random.nextNormal());
    return createRange(1000).map((j) => factors[k === 0 ? j % 10 : Math.floor(j / 100)] + random.nextNormal());
  };
  const { X, y } = sampleClasses([500, 500], generateRow);
  const model = QDA.fit(X, y);
  expect(model.pooling).toBeLessThan(1);
  expect(computeMetrics(model, sampleClasses([100, 100], generateRow, 2)).accuracy).toBeGreaterThan(0.98);
});

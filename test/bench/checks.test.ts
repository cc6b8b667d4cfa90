import { expect, test } from "vitest";
import { solveGeneralizedEigenproblem } from "../../bench/baseline/eigen.ts";
import { computeDot } from "../../bench/baseline/linalg.ts";
import { computeCovariance } from "../../bench/baseline/moments.ts";
import { createShape, generateDataset } from "../../bench/data.ts";
import { addOutputCheck, assertOutputMatches, createSyncContender, measureContender } from "../../bench/measure.ts";

test("a contender with an incorrect output is called once and never timed", async () => {
  let callCount = 0;
  const contender = createSyncContender(
    () => callCount++,
    () => [1, 2.001],
  );
  await expect(measureContender(addOutputCheck(contender, { values: [1, 2], tolerance: 1e-6 }))).rejects.toThrow(
    "1 of 2 values differ",
  );
  expect(callCount).toBe(1);
});

test.each([
  { actual: [NaN], expected: [1] },
  { actual: [NaN], expected: [NaN] },
  { actual: [1, 1], expected: [1] },
  { actual: [], expected: [] },
])("$actual does not match $expected", ({ actual, expected }) => {
  expect(() => assertOutputMatches(actual, { values: expected, tolerance: 1 })).toThrow("Output mismatch");
});

// The benchmark compares only the eigenvalues, so it would not detect incorrect eigenvectors.
test.each([1, 2, 3, 17])("the baseline's eigenvectors solve Av = λBv at size %i", (size) => {
  const [a, b] = [40, 90].map((rowCount) => computeCovariance(generateDataset(createShape(rowCount, size, 2)).X));
  const { values, vectors } = solveGeneralizedEigenproblem(a, b, size);
  for (let k = 0; k < size; k++) {
    const multiplyByVector = (matrix: Float64Array) =>
      values.map((_, i) => computeDot(matrix, i * size, vectors, k * size, size));
    const [av, bv] = [multiplyByVector(a), multiplyByVector(b)];
    for (let i = 0; i < size; i++) expect(av[i]).toBeCloseTo(values[k] * bv[i], 10);
    expect(computeDot(bv, 0, vectors, k * size, size)).toBeCloseTo(1, 10);
  }
});

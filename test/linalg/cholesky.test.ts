import { expect, test } from "vitest";
import { cholesky, choleskySolve } from "../../src/linalg.ts";
import {
  computeCholeskyFactor,
  createIdentityMatrix,
  createRange,
  createSquareMatrix,
  createSymmetricMatrix,
  multiplyMatrices,
  transposeMatrix,
} from "../support/algebra.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandom } from "../support/random.ts";
import { EDGE_SIZES } from "../support/sizes.ts";
import { replaceElement, toFlatTable, toRowArrays } from "../support/tables.ts";

/** Returns a matrix whose eigenvalues are log-spaced from 1 to `minEigenvalue`. */
function createPositiveDefinite(size: number, minEigenvalue = 0.01) {
  const values = createRange(size).map((i) => minEigenvalue ** (i / Math.max(1, size - 1)));
  return createSymmetricMatrix(values, createRandom(size));
}

test("returns the lower triangular factor at every size", () => {
  for (const size of EDGE_SIZES) {
    const A = createPositiveDefinite(size);
    const L = toRowArrays(cholesky(toFlatTable(A)));
    expectClose(L, computeCholeskyFactor(A), 1e-13, `size ${size}`);
    expect(L.every((row, i) => row.every((value, j) => j <= i || value === 0))).toBe(true);
  }
});

test("solves at every size, for any number of right-hand sides", () => {
  for (const size of EDGE_SIZES) {
    const A = createPositiveDefinite(size);
    const B = createRandom(size).nextNormalRows(size, 1 + (size % 11));
    expectClose(multiplyMatrices(A, toRowArrays(choleskySolve(cholesky(A), B))), B, 1e-11, `size ${size}`);
  }
});

test("solves for more right-hand sides than unknowns", () => {
  const [A, B] = [createPositiveDefinite(9), createRandom(1).nextNormalRows(9, 700)];
  expectClose(multiplyMatrices(A, toRowArrays(choleskySolve(cholesky(A), B))), B, 1e-12);
});

test("has a small residual at a condition number of 1e12", () => {
  const A = createPositiveDefinite(60, 1e-12);
  const L = toRowArrays(cholesky(A));
  expectClose(multiplyMatrices(L, transposeMatrix(L)), A, 1e-14);
});

test("retains relative accuracy on a graded matrix", () => {
  const A = createPositiveDefinite(41);
  const scale = createRange(41).map((i) => 10 ** (5 * (i - 20)));
  const L = toRowArrays(cholesky(createSquareMatrix(41, (i, j) => A[i][j] * (scale[i] * scale[j]))));
  const unscaled = createSquareMatrix(41, (i, j) => L[i][j] / scale[i]);
  expectClose(unscaled, computeCholeskyFactor(A), 1e-13);
});

test("does not mutate its arguments", () => {
  const [A, B] = [toFlatTable(createPositiveDefinite(5)), toFlatTable(createIdentityMatrix(5))];
  const L = cholesky(A);
  const originalArguments = structuredClone([L, B]);
  choleskySolve(L, B);
  expect([L, B]).toEqual(originalArguments);
  expect(A).toEqual(toFlatTable(createPositiveDefinite(5)));
});

test.each([0, 3, 4, 33, 69])("reports the index of the first non-positive pivot: %i", (pivotIndex) => {
  const A = replaceElement(createPositiveDefinite(70), pivotIndex, pivotIndex, -1);
  expectError(() => cholesky(A), "SINGULAR_COVARIANCE", new RegExp(`\\b${pivotIndex}\\b`));
});

test("rejects a singular, non-square or non-finite matrix, and a right-hand side with another row count", () => {
  expectError(() => cholesky(createSquareMatrix(3, () => 1)), "SINGULAR_COVARIANCE");
  expectError(() => cholesky(createSquareMatrix(3, () => 0)), "SINGULAR_COVARIANCE");
  expectError(() => cholesky(createIdentityMatrix(3).slice(1)), "SHAPE_MISMATCH");
  expectError(() => cholesky(replaceElement(createIdentityMatrix(3), 2, 1, NaN)), "NON_FINITE");
  expectError(() => choleskySolve(createIdentityMatrix(3), createIdentityMatrix(2)), "SHAPE_MISMATCH");
  expectError(
    () => choleskySolve(createIdentityMatrix(3), replaceElement(createIdentityMatrix(3), 0, 2, Infinity)),
    "NON_FINITE",
  );
  expectError(
    () => choleskySolve(replaceElement(createIdentityMatrix(3), 1, 1, 0), createIdentityMatrix(3)),
    "SINGULAR_COVARIANCE",
  );
});

test("choleskySolve rejects an upper triangular factor, and an unfactored matrix", () => {
  const A = createPositiveDefinite(4);
  for (const invalidFactor of [transposeMatrix(computeCholeskyFactor(A)), A]) {
    expectError(() => choleskySolve(invalidFactor, createIdentityMatrix(4)), "SHAPE_MISMATCH", /lower/);
  }
});

import { describe, expect, test } from "vitest";
import { eigh } from "../../src/linalg.ts";
import {
  createDiagonalMatrix,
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
import { replaceElement, toFlatTable, toRowArrays, type Rows } from "../support/tables.ts";

const sortAscending = (values: Iterable<number>) => [...values].sort((a, b) => a - b);
const scaleMatrix = (A: Rows, scale: number) => A.map((row) => row.map((value) => value * scale));

function createRandomSymmetric(size: number) {
  const G = createRandom(size).nextNormalRows(size, size);
  return createSquareMatrix(size, (i, j) => (G[i][j] + G[j][i]) / Math.sqrt(8 * size));
}

/** Asserts A V = B V Λ, VᵀB V = I and ascending order, for matrices of norm about 1. Returns the eigenvalues. */
function expectDecomposition(A: Rows, B?: Rows, tolerance = 1e-13) {
  const { values, vectors } = eigh(toFlatTable(A), B && toFlatTable(B));
  const V = toRowArrays(vectors);
  const BV = B ? multiplyMatrices(B, V) : V;
  const scaledVectors = BV.map((row) => row.map((value, j) => value * values[j]));
  expectClose(multiplyMatrices(A, V), scaledVectors, tolerance, `A V at size ${A.length}`);
  expectClose(
    multiplyMatrices(transposeMatrix(V), BV),
    createIdentityMatrix(A.length),
    tolerance,
    `VᵀB V at size ${A.length}`,
  );
  expect([...values]).toEqual(sortAscending(values));
  return [...values];
}

describe("the symmetric problem", () => {
  test("has small residuals at every size", () => {
    for (const size of EDGE_SIZES) expectDecomposition(createRandomSymmetric(size));
  });

  const SPECTRA: Record<string, (i: number, size: number) => number> = {
    "all equal": () => 1,
    "all zero": () => 0,
    "three values, each repeated": (i) => (i % 3) - 1,
    "clusters 1e-14 wide": (i) => (i % 2) + i * 1e-14,
    "clusters 1e-8 wide": (i) => (i % 2) + i * 1e-8,
    "rank one": (i) => Number(i === 0),
    "pairs of opposite sign": (i, size) => ((-1) ** i * (1 + (i >> 1))) / size,
    "decreasing to 1e-30": (i, size) => 1e-30 ** (i / (size - 1)),
  };
  test.each(Object.keys(SPECTRA))("recovers a known spectrum: %s", (name) => {
    for (const size of [2, 3, 8, 33, 66]) {
      const values = createRange(size).map((i) => SPECTRA[name](i, size));
      expectClose(expectDecomposition(createSymmetricMatrix(values, createRandom(size))), sortAscending(values), 1e-13);
    }
  });

  test("returns the closed-form eigenvalues of the second-difference matrix", () => {
    const A = createSquareMatrix(50, (i, j) => [2, -1][Math.abs(i - j)] ?? 0);
    const expectedValues = createRange(50).map((k) => 2 - 2 * Math.cos(((k + 1) * Math.PI) / 51));
    expectClose(expectDecomposition(A), expectedValues, 1e-13);
  });

  test("separates the nearly equal pairs of Wilkinson's matrix", () => {
    expectDecomposition(createSquareMatrix(21, (i, j) => [Math.abs(i - 10) / 10, 0.1][Math.abs(i - j)] ?? 0));
  });

  test("handles diagonal, block-diagonal, antidiagonal and constant matrices", () => {
    expect(expectDecomposition(createDiagonalMatrix([3, -1, 0, 2, -1]))).toEqual([-1, -1, 0, 2, 3]);
    const A = createRandomSymmetric(30);
    expectDecomposition(createSquareMatrix(30, (i, j) => (Math.floor(i / 7) === Math.floor(j / 7) ? A[i][j] : 0)));
    expectDecomposition(createSquareMatrix(30, (i, j) => Number(i + j === 29)));
    expectDecomposition(createSquareMatrix(30, () => 1 / 30));
  });

  test.each([1, 4, 9])("handles a matrix graded by 1e-%i per row, in either direction", (exponent) => {
    const A = createRandomSymmetric(32);
    expectDecomposition(createSquareMatrix(32, (i, j) => A[i][j] * 10 ** (-exponent * (i + j))));
    expectDecomposition(createSquareMatrix(32, (i, j) => A[i][j] * 10 ** (-exponent * (62 - i - j))));
  });

  test.each([1e-290, 1e-160, 1e160, 1e290])("eigenvalues scale with the matrix: %d", (scale) => {
    const A = createRandomSymmetric(12);
    const values = [...eigh(scaleMatrix(A, scale)).values].map((value) => value / scale);
    expectClose(values, eigh(A).values, 1e-13);
  });
});

describe("the generalized problem", () => {
  const createPositiveDefinite = (size: number) =>
    createSymmetricMatrix(
      createRange(size).map((i) => 0.2 + i / size),
      createRandom(size + 1),
    );

  test("has small residuals at every size", () => {
    for (const size of EDGE_SIZES)
      expectDecomposition(createRandomSymmetric(size), createPositiveDefinite(size), 1e-12);
  });

  test("A = 3 B has one repeated eigenvalue", () => {
    expectClose(
      expectDecomposition(scaleMatrix(createPositiveDefinite(37), 3), createPositiveDefinite(37)),
      Array(37).fill(3),
      1e-13,
    );
  });

  test("the same diagonal scaling of both matrices preserves the eigenvalues", () => {
    const [A, B] = [createRandomSymmetric(20), createPositiveDefinite(20)];
    const rescaleVariables = (M: Rows) => createSquareMatrix(20, (i, j) => M[i][j] * 10 ** (2 * (i + j - 20)));
    expectClose(eigh(rescaleVariables(A), rescaleVariables(B)).values, eigh(A, B).values, 1e-12);
  });
});

test("rejects invalid matrices, and does not mutate its argument", () => {
  expectError(() => eigh(createIdentityMatrix(3).slice(1)), "SHAPE_MISMATCH");
  expectError(() => eigh(createIdentityMatrix(3), createIdentityMatrix(2)), "SHAPE_MISMATCH");
  expectError(() => eigh(replaceElement(createIdentityMatrix(3), 1, 1, NaN)), "NON_FINITE");
  expectError(
    () => eigh(createIdentityMatrix(3), replaceElement(createIdentityMatrix(3), 1, 1, Infinity)),
    "NON_FINITE",
  );
  expectError(() => eigh(createIdentityMatrix(3), createDiagonalMatrix([1, -1, 1])), "SINGULAR_COVARIANCE");
  const A = toFlatTable(createRandomSymmetric(6));
  eigh(A);
  expect(A).toEqual(toFlatTable(createRandomSymmetric(6)));
});

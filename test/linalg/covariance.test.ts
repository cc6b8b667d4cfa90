import { expect, test } from "vitest";
import { covariance } from "../../src/linalg.ts";
import { transposeMatrix } from "../support/algebra.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandom } from "../support/random.ts";
import { computeMoments } from "../support/reference.ts";
import { EDGE_SIZES } from "../support/sizes.ts";
import { insertColumn, replaceElement, toFlatTable, toRowArrays, type Rows } from "../support/tables.ts";

const computeReferenceCovariance = (X: Rows) =>
  computeMoments(X).scatter.map((row) => row.map((value) => value / (X.length - 1)));

test("matches the reference, and is exactly symmetric, at every column count", () => {
  for (const columnCount of EDGE_SIZES) {
    const X = createRandom(columnCount).nextNormalRows(23, columnCount);
    const S = toRowArrays(covariance(toFlatTable(X)));
    expectClose(S, computeReferenceCovariance(X), 1e-13, `column count ${columnCount}`);
    expectClose(S, transposeMatrix(S), 0, `symmetry at column count ${columnCount}`);
  }
});

test("matches the reference at every row count", () => {
  for (const rowCount of [...EDGE_SIZES.slice(1), 511, 512, 513, 1023, 1024, 1025, 4097, 40_001]) {
    const X = createRandom(rowCount).nextNormalRows(rowCount, 7);
    expectClose(covariance(X), computeReferenceCovariance(X), 1e-12, `row count ${rowCount}`);
  }
});

test("an offset of 1e12 loses no precision when the values are exactly representable", () => {
  const random = createRandom(1);
  const X = Array.from({ length: 30_000 }, () => [
    random.nextInteger(9),
    random.nextInteger(5),
    random.nextInteger(100),
  ]);
  expectClose(covariance(X.map((row) => row.map((value) => value + 1e12))), computeReferenceCovariance(X), 1e-9);
});

test("a constant column has a variance of exactly zero", () => {
  const X = insertColumn(createRandom(2).nextNormalRows(1000, 2), 1, () => 0.1);
  expectClose(toRowArrays(covariance(X))[1], [0, 0, 0], 0);
});

test("float32 values are converted to float64 before any arithmetic", () => {
  const X = toFlatTable(createRandom(3).nextNormalRows(301, 9));
  const data = Float32Array.from(X.data);
  expect(covariance({ ...X, data })).toEqual(covariance({ ...X, data: Float64Array.from(data) }));
});

test("rejects a single row, a non-finite value, and squares that overflow", () => {
  const X = createRandom(4).nextNormalRows(10, 3);
  expectError(() => covariance([X[0]]), "TOO_FEW_ROWS");
  expectError(() => covariance(replaceElement(X, 7, 2, NaN)), "NON_FINITE", /row 7/i, /column 2/i);
  expectError(() => covariance(replaceElement(X, 7, 2, 1e200)), "OUT_OF_RANGE");
});

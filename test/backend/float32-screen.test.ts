// Batch prediction screens labels in float32; single-row prediction uses only float64. The labels must be equal.
import { describe, expect, test } from "vitest";
import { LDA, QDA } from "../../src/index.ts";
import { expectError } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";

/** Returns 54 bisection midpoints between rows `a` and `b`, which converge on a decision boundary. */
function bisectToBoundary(model, a: number[], b: number[]): number[][] {
  const label = model.predictOne(a);
  const rows: number[][] = [];
  for (let step = 0; step < 54; step++) {
    const midpoint = a.map((value, j) => (value + b[j]) / 2);
    rows.push(midpoint);
    if (model.predictOne(midpoint) === label) a = midpoint;
    else b = midpoint;
  }
  return rows;
}

/** Returns near-boundary rows, interleaved with unambiguous rows so that the screen stays enabled. */
function createAmbiguousRows(model, queries: number[][]): number[][] {
  const labels = queries.map((row) => model.predictOne(row));
  const pairs = queries.flatMap((row, i) => (i > 0 && labels[i] !== labels[i - 1] ? [[row, queries[i - 1]]] : []));
  expect(pairs.length).toBeGreaterThan(5);
  const boundaryRows = pairs.slice(0, 12).flatMap(([a, b]) => bisectToBoundary(model, a, b));
  return boundaryRows.flatMap((row, i) => [row, ...[0, 1, 2].map((k) => queries[(3 * i + k) % queries.length])]);
}

const COLUMN_TRANSFORMS: Record<string, (value: number, j: number, row: number[]) => number> = {
  "no transform": (value) => value,
  "mixed scales": (value, j) => value * 10 ** (((j * 7) % 25) - 12),
  "scales outside the float32 range": (value, j) => value * (j % 2 ? 1e-60 : 1e60),
  "a large offset": (value) => value + 1e7,
  "nearly dependent columns": (value, j, row) => row[0] + (j ? 0.01 * value : 0),
  "an ignored column": (value, j) => (j === 2 ? 0.1 : value),
};

describe.each([LDA, QDA])("$kind", (Estimator) => {
  describe.each(Object.keys(COLUMN_TRANSFORMS))("%s", (transformName) => {
    test.each([9, 16, 35, 66])("batch and single-row labels agree near boundaries, with %i columns", (columnCount) => {
      const table = createRandomTable({
        rowCount: 1400,
        columnCount,
        classCount: 7,
        queryCount: 200,
        separation: 0.5,
        seed: columnCount,
      });
      const [X, queries] = [table.X, table.queries].map((rows) =>
        rows.map((row) => row.map(COLUMN_TRANSFORMS[transformName])),
      );
      const fitted = Estimator.fit(X, table.y, { shrinkage: 0 });
      for (const model of [fitted, fitted.with({ priors: [0, 0.5, 1e-30, 0.1, 0.1, 0.1, 0.2] })]) {
        const rows = createAmbiguousRows(model, queries);
        expect(model.predict(rows)).toEqual(rows.map((row) => model.predictOne(row)));
      }
    });
  });

  const { X, y, queries } = createRandomTable({ rowCount: 700, columnCount: 13, classCount: 7, queryCount: 101 });
  const model = Estimator.fit(X, y);

  test.each([1e-45, 1e10, 1e19, 1e30, 1e39, 1e100])(
    "batch and single-row labels agree on rows scaled by %d",
    (scale) => {
      const rows = queries.map((row, i) => row.map((value) => (i % 3 ? value : value * scale)));
      expect(model.predict(rows)).toEqual(rows.map((row) => model.predictOne(row)));
    },
  );

  test.each([NaN, Infinity, -Infinity])("%d is detected in any column", (invalidValue) => {
    for (let columnIndex = 0; columnIndex < 13; columnIndex++) {
      const rows = queries.map((row, i) =>
        row.map((value, j) => (i === 88 + columnIndex && j === columnIndex ? invalidValue : value)),
      );
      const details = { row: 88 + columnIndex, column: columnIndex, received: invalidValue };
      expectError(() => model.predict(rows), "NON_FINITE", details, `row ${details.row}, column ${columnIndex}:`);
    }
  });
});

test("a row whose likelihood ratio equals the threshold is assigned to the first class", () => {
  const { X, y, queries } = createRandomTable({ rowCount: 400, columnCount: 20, classCount: 2, queryCount: 64 });
  const model = QDA.fit(X, y);
  const ratios = [...model.logLikelihoodRatio(queries)];
  for (const threshold of ratios) {
    expect([...model.with({ threshold }).predictIndex(queries)]).toEqual(ratios.map((ratio) => +(ratio > threshold)));
  }
});

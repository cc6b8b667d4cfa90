// Labels may be computed by a faster path than posteriors. They must equal the arg-max at any margin.
import { describe, expect, test } from "vitest";
import { createRange } from "../support/algebra.ts";
import { ESTIMATORS } from "../support/configurations.ts";
import { expectError } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { findArgMax, replaceElement, toFlatTable, toRowArrays, type Rows } from "../support/tables.ts";

const SHAPES = [
  [1, 2],
  [3, 3],
  [16, 2],
  [17, 5],
  [33, 10],
  [64, 4],
  [70, 23],
  [130, 9],
];

const COLUMN_TRANSFORMS: Record<string, (value: number, j: number) => number> = {
  "no transform": (value) => value,
  "an offset of 1e5": (value) => value + 1e5,
  "scales from 1e-60 to 1e60": (value, j) => value * 10 ** (30 * ((j % 5) - 2)),
  "a scale of 1e-42": (value) => value * 1e-42,
  "a scale of 1e25": (value) => value * 1e25,
};

/**
 * Returns rows on both sides of the boundary between each pair of consecutive queries, at offsets from 1e-2 to 1e-9 of
 * the distance between the pair.
 */
function createNearBoundaryRows(predictLabel: (row: number[]) => number, queries: Rows): Rows {
  return queries.slice(1).flatMap((endRow, i) => {
    const interpolateRow = (t: number) => queries[i].map((value, j) => value + t * (endRow[j] - value));
    const startLabel = predictLabel(queries[i]);
    let [low, high] = [0, 1];
    while (high - low > 1e-11) {
      const middle = (low + high) / 2;
      if (predictLabel(interpolateRow(middle)) === startLabel) low = middle;
      else high = middle;
    }
    return createRange(8).flatMap((exponent) => [
      interpolateRow(low - 0.01 / 10 ** exponent),
      interpolateRow(high + 0.01 / 10 ** exponent),
    ]);
  });
}

describe.each(["LDA", "QDA"] as const)("%s", (estimatorName) => {
  test.each(Object.keys(COLUMN_TRANSFORMS))("labels are the arg-max of the log-posteriors, with %s", (name) => {
    for (const [columnCount, classCount] of SHAPES) {
      const table = createRandomTable({
        rowCount: classCount * 30 + columnCount + 1,
        columnCount,
        classCount,
        separation: 0.7,
        queryCount: 20,
      });
      const [X, queries] = [table.X, table.queries].map((rows) => rows.map((row) => row.map(COLUMN_TRANSFORMS[name])));
      const model = ESTIMATORS[estimatorName].fit(X, table.y, { shrinkage: 0.05 });
      const float64Table = toFlatTable(
        createNearBoundaryRows((row) => findArgMax([...model.predictLogProba([row]).data]), queries),
      );
      const float32Table = { ...float64Table, data: Float32Array.from(float64Table.data) };
      for (const batch of float32Table.data.every(Number.isFinite) ? [float64Table, float32Table] : [float64Table]) {
        expect(model.predict(batch), `${columnCount} columns, ${classCount} classes`).toEqual(
          toRowArrays(model.predictLogProba(batch)).map(findArgMax),
        );
      }
    }
  });

  test("a large batch reports a non-finite value in its last column, and scores a value outside the float32 range", () => {
    for (const [columnCount, classCount] of SHAPES) {
      const { X, y, queries } = createRandomTable({
        rowCount: classCount * 30 + columnCount,
        columnCount,
        classCount,
        separation: 5,
        queryCount: 700,
      });
      const model = ESTIMATORS[estimatorName].fit(X, y, { shrinkage: 0.05 });
      for (const value of [NaN, Infinity, -Infinity]) {
        expectError(
          () => model.predict(toFlatTable(replaceElement(queries, 601, columnCount - 1, value))),
          "NON_FINITE",
          /row 601\b/i,
        );
      }
      const outOfRangeTable = toFlatTable(replaceElement(queries, 601, columnCount - 1, -1e50));
      expect(model.predict(outOfRangeTable)).toEqual(
        toRowArrays(model.predictLogProba(outOfRangeTable)).map(findArgMax),
      );
    }
  });
});

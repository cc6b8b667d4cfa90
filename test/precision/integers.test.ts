// Integer tables are computed in float64 or exactly, so their results equal those of the same values as float64.
import { describe, expect, test } from "vitest";
import { LDA, QDA } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { createRandom } from "../support/random.ts";
import { toFlatTable, type Rows } from "../support/tables.ts";

const INTEGER_TYPES = [
  { type: Int8Array, min: -128, max: 127 },
  { type: Uint8Array, min: 0, max: 255 },
  { type: Uint8ClampedArray, min: 0, max: 255 },
  { type: Int16Array, min: -32768, max: 32767 },
  { type: Uint16Array, min: 0, max: 65535 },
  { type: Int32Array, min: -(2 ** 31), max: 2 ** 31 - 1 },
  { type: Uint32Array, min: 0, max: 2 ** 32 - 1 },
];

type IntegerType = (typeof INTEGER_TYPES)[number]["type"];

function convertRows(rows: Rows, type: IntegerType) {
  const table = toFlatTable(rows);
  return { ...table, data: new type(table.data) };
}

/** Compares the fits and scores of `X` as `type` and as float64. Returns both models. */
function checkTable(Estimator: typeof LDA | typeof QDA, type: IntegerType, X: Rows, y: number[], options = {}) {
  const [model, expectedModel] = [convertRows(X, type), toFlatTable(X)].map((table) =>
    Estimator.fit(table, y, options),
  );
  expect(model.warnings).toEqual(expectedModel.warnings);
  expectClose(model.means, expectedModel.means, 1e-12, "means");
  const queries = X.slice(0, 300);
  const [table, float64Table] = [convertRows(queries, type), toFlatTable(queries)];
  expectClose(model.mahalanobis(table), expectedModel.mahalanobis(float64Table), 1e-9, "distances");
  expectClose(model.predictProba(table), model.predictProba(float64Table), 0, "posteriors");
  expectClose(
    model.predict(table),
    queries.map((row) => model.predictOne(row)),
    0,
    "labels",
  );
  return [model, expectedModel];
}

describe.each([LDA, QDA])("$kind", (Estimator) => {
  describe.each(INTEGER_TYPES)("$type.name", ({ type, min, max }) => {
    test.each([7, 8, 17])("the extremes of the type, in %i columns", (columnCount) => {
      const random = createRandom(columnCount);
      const y = createRange(901).map((i) => i % 3);
      const X = y.map((k) =>
        createRange(columnCount).map((j) => (random.nextUniform() < 0.3 + 0.2 * ((j + k) % 3) ? max : min)),
      );
      const [model, expectedModel] = checkTable(Estimator, type, X, y);
      // The exact sums of an 8-bit table round differently from the running means of any other.
      const hasSameBits = JSON.stringify(model) === JSON.stringify(expectedModel);
      expect(hasSameBits).toBe(type.BYTES_PER_ELEMENT > 1 || columnCount < 8);
    });

    test("constant columns, and a variance below 1 at each extreme", () => {
      const random = createRandom(1);
      const y = createRange(600).map((i) => i % 2);
      const X = y.map((k) => [
        min,
        max,
        ...createRange(8).map((j) => (j % 2 ? max - random.nextInteger(2 + k) : min + random.nextInteger(3))),
      ]);
      checkTable(Estimator, type, X, y);
    });
  });

  test.each(INTEGER_TYPES.slice(0, 2))(
    "$type.name with one different row among 100,000 equal rows",
    ({ type, min, max }) => {
      const y = createRange(100_001).map((i) => i % 2);
      const commonRow = createRange(9).map((j) => (j % 2 ? min : max));
      const differentRow = commonRow.map((value, j) => (j < 2 ? value : j % 2 ? value + 1 : j === 2 ? min : value - 1));
      for (const index of [0, 201])
        checkTable(
          Estimator,
          type,
          y.map((_, i) => (i === index ? differentRow : commonRow)),
          y,
          { shrinkage: 0.5, ...(Estimator === QDA && { pooling: 0.5 }) },
        );
    },
  );

  test.each(INTEGER_TYPES.slice(0, 2))(
    "$type.name with a column that is constant within each class",
    ({ type, min, max }) => {
      const random = createRandom(2);
      const y = createRange(500).map((i) => i % 2);
      checkTable(
        Estimator,
        type,
        y.map((k) => [k ? min : max, ...createRange(8).map(() => min + random.nextInteger(256))]),
        y,
      );
    },
  );
});

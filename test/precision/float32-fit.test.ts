// A float32 or float16 table may be fitted from float32 products, if that keeps the posteriors within 1e-4.
import { describe, expect, test } from "vitest";
import { LDA, QDA, type LDAOptions } from "../../src/index.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandom } from "../support/random.ts";
import { toRowArrays } from "../support/tables.ts";
import {
  computeMaxDifference,
  createBoundaryRows,
  createDistantRows,
  createTransformedTable,
  MAX_POSTERIOR_ERROR,
  TRANSFORM_NAMES,
} from "./support.ts";

type Table = ReturnType<typeof createTransformedTable>;

/** Compares the default fit with the float64 fit, both scored in float64. Returns the largest error of a posterior. */
function checkFit(
  Estimator: typeof LDA | typeof QDA,
  { X, y, queries }: Table,
  options?: LDAOptions,
  distanceFactor = 5,
): number {
  const model = Estimator.fit(X, y, options);
  const doubleModel = Estimator.fit(X, y, { ...options, precision: "double" });
  expect(model.warnings).toEqual(doubleModel.warnings);
  const distantRows = createDistantRows(queries, distanceFactor, Float32Array);
  const rows = [queries, distantRows].flatMap((group) => [...group, ...createBoundaryRows(doubleModel, group, 3)]);
  const [actual, expected] = [model, doubleModel].map((fitted) => fitted.predictProba(rows));
  expectClose(actual, expected, MAX_POSTERIOR_ERROR, "posteriors");
  return computeMaxDifference(actual, expected);
}

describe.each([LDA, QDA])("$kind", (Estimator) => {
  describe.each([Float32Array, Float16Array])("$name", (type) => {
    test.each(TRANSFORM_NAMES)("%s tables", (transformName) => {
      const table = createTransformedTable({ rowCount: 2400, columnCount: 33, classCount: 3 }, transformName, type);
      for (const options of [{}, { shrinkage: 0.01, priors: [0, 0.5, 0.5] }]) checkFit(Estimator, table, options);
    });

    test.each([NaN, Infinity, -Infinity])("%d is reported with its row and column", (received) => {
      const { X, y } = createTransformedTable(
        { rowCount: 600, columnCount: 33, classCount: 2 },
        "well-conditioned",
        type,
      );
      for (const [row, column] of [
        [0, 0],
        [300, 16],
        [599, 32],
      ]) {
        const data = X.data.with(row * X.cols + column, received);
        const rowViews = y.map((_, i) => data.subarray(i * X.cols, (i + 1) * X.cols));
        for (const precision of ["auto", "double"] as const)
          for (const table of [{ ...X, data }, rowViews])
            expectError(() => Estimator.fit(table, y, { precision }), "NON_FINITE", { row, column, received });
      }
    });
  });
});

test.each([
  { Estimator: LDA, type: Float32Array, rowCount: 1000, columnCount: 32, classCount: 2 },
  { Estimator: LDA, type: Float16Array, rowCount: 2000, columnCount: 47, classCount: 5 },
  { Estimator: LDA, type: Float32Array, rowCount: 6000, columnCount: 40, classCount: 200 },
  { Estimator: LDA, type: Float32Array, rowCount: 3000, columnCount: 600, classCount: 3 },
  { Estimator: QDA, type: Float32Array, rowCount: 6000, columnCount: 32, classCount: 2 },
  { Estimator: QDA, type: Float16Array, rowCount: 9000, columnCount: 33, classCount: 3 },
])(
  "$Estimator.kind fits $rowCount × $columnCount $type.name with $classCount classes in float32",
  ({ Estimator, type, ...shape }) => {
    // Float64 kernels differ from each other by less than 1e-11.
    expect(
      checkFit(Estimator, createTransformedTable(shape, "well-conditioned", type), { shrinkage: 0 }),
    ).toBeGreaterThan(1e-9);
  },
);

describe.each([LDA, QDA])("$kind", (Estimator) => {
  const createTable = () =>
    createTransformedTable({ rowCount: 6000, columnCount: 32, classCount: 2 }, "well-conditioned", Float32Array);
  const random = createRandom(1);

  test.each<[string, (i: number) => number]>([
    ["one outlier", (i) => (i === 3001 ? 100 : 1)],
    ["an outlier in the first row", (i) => (i === 0 ? 100 : 1)],
    ["an outlier in the last row", (i) => (i === 5999 ? 100 : 1)],
    ["a leading run of outliers", (i) => (i < 256 ? 100 : 1)],
    ["heavy tails", () => Math.abs(random.nextNormal()) ** -0.8],
  ])("a table with %s is fitted in float64", (_, getRowScale) => {
    const table = createTable();
    const scales = table.y.map((_label, i) => getRowScale(i));
    table.X.data.set(table.X.data.map((value, index) => value * scales[Math.floor(index / 32)]));
    expect(checkFit(Estimator, table, { shrinkage: 0 })).toBeLessThan(1e-10);
  });

  test.each([0.1, 0.05, 0.03, 0.02, 0.01])("two columns that differ by %d of their deviation", (fraction) => {
    const { X, y } = createTable();
    for (let start = 0; start < X.data.length; start += 32)
      X.data[start + 1] = X.data[start] + fraction * X.data[start + 1];
    checkFit(Estimator, { X, y, queries: toRowArrays(X) }, { shrinkage: 0 }, 1);
  });
});

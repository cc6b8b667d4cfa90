// Float32 and float16 rows may be scored in float32. Posteriors stay within 1e-4, and labels never change.
import { describe, expect, test } from "vitest";
import { LDA, QDA } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectClose, expectError, expectPosteriors } from "../support/expect.ts";
import { replaceElement, toRowArrays, type Rows } from "../support/tables.ts";
import {
  computeMaxDifference,
  convertRows,
  createBoundaryRows,
  createDistantRows,
  createTransformedTable,
  MAX_POSTERIOR_ERROR,
  TRANSFORM_NAMES,
  widenTable,
  type FloatType,
  type TransformName,
} from "./support.ts";

type Classifier = LDA<number> | QDA<number>;

/** Checks the posteriors and labels of `rows` as `type`. Returns the largest error of a posterior. */
function checkScores(model: Classifier, rows: Rows, type: FloatType): number {
  const table = convertRows(rows, type);
  const float64Table = widenTable(table);
  const posteriors = model.predictProba(table);
  const expected = model.with({ precision: "double" }).predictProba(table);
  expectPosteriors(posteriors);
  expectClose(posteriors, expected, MAX_POSTERIOR_ERROR, "posteriors");

  // A single row's label never comes from float32 scores.
  const labels = toRowArrays(float64Table).map((row) => model.predictOne(row));
  expectClose(model.predict(table), labels, 0, "labels");
  expectClose(model.predict(float64Table), labels, 0, "float64 labels");
  const abstainingModel = model.with({ abstain: { minProbability: 0.5 } });
  expect(abstainingModel.decide(table)).toEqual(abstainingModel.decide(float64Table));

  const rowViews = rows.map((_, i) => table.data.subarray(i * table.cols, (i + 1) * table.cols));
  expectClose(model.predictProba(rowViews), posteriors, 0, "list of rows");
  expectClose(model.predict(rowViews), labels, 0, "labels of a list of rows");
  expectClose(
    rowViews.map((row) => model.predictProbaOne(row)),
    posteriors,
    0,
    "predictProbaOne",
  );
  expectClose(
    rowViews.map((data) => model.predictProba({ data, rows: 1, cols: table.cols }).data),
    posteriors,
    0,
    "batch of one",
  );
  return computeMaxDifference(posteriors, expected);
}

/** Checks typical, near-boundary and distant rows. Returns the largest error of a posterior. */
function checkModel(model: Classifier, queries: Rows, type: FloatType): number {
  const distantRows = [30, 1e3, 1e7].flatMap((factor) => {
    const rows = createDistantRows(queries.slice(0, 7), factor, type);
    return [...rows, ...createBoundaryRows(model, rows, 1)];
  });
  // Typical rows are interleaved, since the labels of a batch skip float32 once most rows are ambiguous.
  const rows = [...createBoundaryRows(model, queries, 2), ...distantRows].flatMap((row, i) => [
    row,
    queries[i % queries.length],
  ]);
  return checkScores(model, [...queries, ...rows], type);
}

function createVariants(model: Classifier): Classifier[] {
  const indices = createRange(model.classes.length);
  const weights = indices.map((k) => (k % 3 === 0 ? 0 : k === 2 ? 1e-30 : 1));
  const total = weights.reduce((sum: number, weight) => sum + weight, 0);
  return [
    model.with({ priors: weights.map((weight) => weight / total) }),
    model.with({ temperature: 0.02 }),
    model.with({ temperature: 7, classOffsets: indices.map((k) => 1e4 + Math.sin(k)) }),
    model.with({ classOffsets: indices.map((k) => 40 * k) }),
  ];
}

function fitModel(
  Estimator: typeof LDA | typeof QDA,
  columnCount: number,
  classCount: number,
  transformName: TransformName,
  type: FloatType,
) {
  const rowCount = Estimator === QDA ? classCount * (columnCount + 40) : 2 * columnCount + 20 * classCount;
  const { X, y, queries } = createTransformedTable(
    { rowCount, columnCount, classCount, seed: columnCount },
    transformName,
    type,
  );
  return { model: Estimator.fit(X, y, { shrinkage: columnCount > 100 ? 0.1 : 1e-9 }), queries };
}

test("the estimate covers thousands of equal terms, whose rounding errors have the same sign", () => {
  const signs = createRange(6000).map((j) => (j < 3000 ? 1 : -1));
  const X = [-1, 1].flatMap((side) => [-1, 1].map((noise) => signs.map((sign) => 0.054 * side * sign + 0.99 * noise)));
  const model = LDA.fit(X, [0, 0, 1, 1], { diagonal: true, shrinkage: 0 });
  const table = convertRows(
    createRange(400).map((i) => signs.map((sign) => 0.02 + i / 8000 + 1e-4 * sign)),
    Float32Array,
  );
  expectClose(model.predictProba(table), model.with({ precision: "double" }).predictProba(table), MAX_POSTERIOR_ERROR);
});

describe.each([LDA, QDA])("$kind", (Estimator) => {
  describe.each([Float32Array, Float16Array])("$name", (type) => {
    test.each(TRANSFORM_NAMES)("%s tables", (transformName) => {
      for (const [columnCount, classCount] of [
        [8, 2],
        [35, 7],
      ]) {
        const { model, queries } = fitModel(Estimator, columnCount, classCount, transformName, type);
        checkModel(model, queries, type);
        if (type === Float32Array) for (const variant of createVariants(model)) checkModel(variant, queries, type);
      }
    });

    test.each([
      [8, 2],
      [9, 200],
      [66, 10],
      [600, 2],
    ])("%i columns and %i classes are scored in float32", (columnCount, classCount) => {
      const { model, queries } = fitModel(Estimator, columnCount, classCount, "well-conditioned", type);
      // Float64 kernels differ from each other by less than 1e-11.
      expect(checkModel(model, queries, type)).toBeGreaterThan(1e-9);
    });
  });

  test.each([1e-100, 1e-38, 1e-10, 1e10, 1e40, 1e100])("a temperature of %d", (temperature) => {
    const { model, queries } = fitModel(Estimator, 13, 7, "well-conditioned", Float32Array);
    checkModel(model.with({ temperature }), queries, Float32Array);
  });

  test("float64 rows and a model with precision double are not scored in float32", () => {
    const { model, queries } = fitModel(Estimator, 35, 7, "well-conditioned", Float32Array);
    const [table, doubleModel] = [convertRows(queries, Float32Array), model.with({ precision: "double" })];
    const expected = doubleModel.predictProba(widenTable(table));
    expectClose(doubleModel.predictProba(table), expected, 0);
    expectClose(model.predictProba(widenTable(table)), expected, 1e-11);
  });

  describe.each(["well-conditioned", "constant columns", "dependent columns"] as const)("%s", (transformName) => {
    test.each([NaN, Infinity, -Infinity])("%d is reported with its row and column", (received) => {
      const { model, queries } = fitModel(Estimator, 13, 3, transformName, Float32Array);
      // The rows span two windows.
      const validRows = createRange(700).map((i) => queries[i % queries.length]);
      for (const type of [Float32Array, Float16Array]) {
        for (const [row, column] of [
          [0, 0],
          [1, 2],
          [350, 3],
          [698, 12],
          [699, 5],
        ]) {
          const table = convertRows(replaceElement(validRows, row, column, received), type);
          const rowViews = validRows.map((_, i) => table.data.subarray(13 * i, 13 * (i + 1)));
          for (const scoringModel of [model, model.with({ precision: "double" })]) {
            for (const method of ["predict", "predictProba", "predictLogProba", "decide"] as const)
              for (const X of [table, rowViews])
                expectError(() => scoringModel[method](X), "NON_FINITE", { row, column, received });
            for (const method of ["predictOne", "predictProbaOne", "classify"] as const)
              expectError(() => scoringModel[method](rowViews[row]), "NON_FINITE", { column, received });
          }
        }
      }
    });
  });
});

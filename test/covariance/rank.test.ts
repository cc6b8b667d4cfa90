// A column with a small pivot is retained if it separates the classes, and dropped if it is rounding error.
import { afterAll, describe, expect, test } from "vitest";
import { ClassStats, crossValidate, Fisher, LDA, leaveOneOut, QDA } from "../../src/index.ts";
import { Pool } from "../../src/parallel.ts";
import { computeSum, createRange } from "../support/algebra.ts";
import { expectClose, expectError, expectWarning, getWarningCodes } from "../support/expect.ts";
import { loadTable } from "../support/fixtures.ts";
import { fitReferenceClassifier } from "../support/reference.ts";
import {
  computeMetrics,
  createSphericalGenerator,
  mapRows,
  sampleClasses,
  type RowGenerator,
} from "../support/samples.ts";

const pool = new Pool({ workers: 2 });
afterAll(() => pool.close());

/** Start and end times within a year, and a noise column. The mean durations differ by 5 deviations: Φ(2.5) = 99.4%. */
const generateInterval: RowGenerator = (k, random) => {
  const start = 1.7e9 + Math.round(3e7 * random.nextUniform());
  return [start, start + Math.round(600 + 300 * k + 60 * random.nextNormal()), random.nextNormal()];
};
const appendDuration = (row: number[]) => [...row, row[1] - row[0]];

describe.each([LDA, QDA] as (typeof LDA)[])("$kind", (Estimator) => {
  describe.each<[string, (row: number[], k: number) => number[], string[]]>([
    ["timestamps", (row) => row, []],
    ["timestamps in milliseconds", ([start, end, noise]) => [1000 * start, noise, 1000 * end], []],
    ["timestamps, then a duration", appendDuration, ["DEPENDENT_COLUMN"]],
    ["a duration, then timestamps", (row) => appendDuration(row).toReversed(), ["DEPENDENT_COLUMN"]],
    ["timestamps and a constant column", (row) => [3, ...row], ["CONSTANT_COLUMN"]],
  ])("%s", (_, transformRow, expectedCodes) => {
    const [training, heldOut] = [1, 2].map((seed) =>
      mapRows(sampleClasses([200, 200], generateInterval, seed), transformRow),
    );
    const { X, y } = training;

    test("fit, fromStats and pool.fit reach the Bayes accuracy", async () => {
      const stats = new ClassStats<number>();
      X.forEach((row, i) => stats.add([row], [y[i]]));
      for (const model of [Estimator.fit(X, y), Estimator.fromStats(stats), await pool.fit(Estimator, X, y)]) {
        expect(getWarningCodes(model)).toEqual(expectedCodes);
        expect(computeMetrics(model, heldOut).accuracy).toBeGreaterThan(0.975);
        expect(model.score(heldOut.X, heldOut.y)).toBeGreaterThan(0.975);
      }
    });

    test("crossValidate and leaveOneOut reach it", () => {
      expect(crossValidate(Estimator, X, y).accuracy).toBeGreaterThan(0.975);
      expect(leaveOneOut(Estimator, X, y).accuracy).toBeGreaterThan(0.975);
    });
  });

  test("timestamps give the posteriors of a start and a duration", () => {
    const sample = sampleClasses([200, 200], generateInterval);
    const { X, y } = mapRows(sample, ([start, end, noise]) => [start - 1.7e9, end - start, noise]);
    const expected = fitReferenceClassifier(Estimator.kind === "lda" ? "LDA" : "QDA", X, y).predictProba(X);
    expectClose(Estimator.fit(sample.X, y).predictProba(sample.X), expected, 1e-3);
  });

  test("timestamps separate the classes that a column constant within classes does not", () => {
    const generateRow: RowGenerator = (k, random) => [...generateInterval(k % 2, random), k >> 1];
    const [{ X, y }, heldOut] = [1, 2].map((seed) => sampleClasses([100, 100, 100, 100], generateRow, seed));
    for (const model of [Estimator.fit(X, y), Estimator.fromStats(new ClassStats<number>().add(X, y))]) {
      expectWarning(model, "CONSTANT_WITHIN_CLASSES", "column 3");
      expect(computeMetrics(model, heldOut).accuracy).toBeGreaterThan(0.96);
    }
  });

  test.each([1, 2, 3])("timestamps are used in a thin table (seed %i)", (seed) => {
    const generateRow: RowGenerator = (k, random) => [
      ...generateInterval(k, random),
      ...random.nextNormalRows(1, 12)[0],
    ];
    const { X, y } = sampleClasses([15, 15], generateRow, seed);
    const model = Estimator.fit(X, y);
    expectWarning(model, "AUTO_SHRINKAGE");
    expect(computeMetrics(model, sampleClasses([300, 300], generateRow, 9)).accuracy).toBeGreaterThan(0.85);
  });

  describe("one row with the same extreme value in every column", () => {
    const generateRow = createSphericalGenerator(3, 4, 2);
    const [{ X, y }, heldOut] = [1, 2].map((seed) => sampleClasses([60, 60, 60], generateRow, seed));
    const replaceRow = (rowIndex: number, value: number) => X.with(rowIndex, Array(4).fill(value));

    test.each([0, 77, 179])("of 999999 at row %i drops no column", (rowIndex) => {
      const model = Estimator.fit(replaceRow(rowIndex, 999999), y);
      expect(model.toJSON().ignored).toEqual([]);
      const reference = fitReferenceClassifier(
        Estimator.kind === "lda" ? "LDA" : "QDA",
        replaceRow(rowIndex, 999999),
        y,
      );
      if (model.warnings.length === 0)
        expectClose(model.predictProba(heldOut.X), reference.predictProba(heldOut.X), 1e-3);
      expect(computeMetrics(model, heldOut).accuracy).toBeGreaterThan(0.6);
    });

    test.each([1e9, 1e12, -1e15])("of %d is rejected", (value) => {
      expectError(() => Estimator.fit(replaceRow(77, value), y), "OUT_OF_RANGE", "extreme", { parameter: "X" });
    });

    test.each([1e9, 1e12])("of %d is rejected by fromStats", (value) => {
      const stats = new ClassStats<number>().add(replaceRow(77, value), y);
      expectError(() => Estimator.fromStats(stats), "OUT_OF_RANGE", "extreme");
    });

    test("of 999999 drops no column in fromStats", () => {
      const stats = new ClassStats<number>().add(replaceRow(77, 999999), y);
      expect(Estimator.fromStats(stats).toJSON().ignored).toEqual([]);
    });

    test.each([1e6, 1e9])("an exact total is dropped when one row has %d in one term", (value) => {
      const rows = X.with(77, X[77].with(1, value)).map((row) => [...row, computeSum(row)]);
      for (const model of [Estimator.fit(rows, y), Estimator.fromStats(new ClassStats<number>().add(rows, y))]) {
        expect(model.toJSON().ignored).toEqual([4]);
      }
    });
  });

  describe.each<[string, (total: number) => number]>([
    ["6 significant digits", (total) => Number(total.toPrecision(6))],
    ["8 significant digits", (total) => Number(total.toPrecision(8))],
    ["4 decimals", (total) => Number(total.toFixed(4))],
    ["float32", Math.fround],
  ])("a total rounded to %s", (_, roundTotal) => {
    test.each([40, 400, 4000])("is dropped with %i rows per class", (classSize) => {
      for (const seed of createRange(4)) {
        const sample = sampleClasses(Array(3).fill(classSize), createSphericalGenerator(3, 4, 1), seed);
        const { X, y } = mapRows(sample, (row) => [...row, roundTotal(computeSum(row))]);
        const model = Estimator.fit(X, y);
        expect(getWarningCodes(model), `seed ${seed}`).toEqual(["DEPENDENT_COLUMN"]);
        expectClose(
          model.predictLogProba(X.slice(0, 9)),
          Estimator.fit(sample.X, y).predictLogProba(sample.X.slice(0, 9)),
        );
      }
    });
  });
});

test("QDA retains timestamps whose durations differ only in variance", () => {
  // Deviations of 20 and 200 have a Bayes accuracy of 89.9%.
  const generateRow: RowGenerator = (k, random) => {
    const start = 1.7e9 + Math.round(3e7 * random.nextUniform());
    return [start, start + Math.round(1000 + (k ? 200 : 20) * random.nextNormal())];
  };
  const [{ X, y }, heldOut] = [1, 2].map((seed) => sampleClasses([500, 500], generateRow, seed));
  expect(computeMetrics(QDA.fit(X, y), heldOut).accuracy).toBeGreaterThan(0.87);
});

test("Fisher's axis of timestamps is the duration", () => {
  const { X, y } = sampleClasses([200, 200], generateInterval);
  const expected = Fisher.fit(
    X.map(([start, end, noise]) => [start, end - start, noise]),
    y,
  );
  expectClose(Fisher.fit(X, y).eigenvalues, expected.eigenvalues, 1e-3);
});

test("iris with a row of 999999 keeps its accuracy", () => {
  const { X, y } = loadTable("iris");
  const rows = X.with(20, Array(4).fill(999999));
  const model = LDA.fit(rows, y);
  expect(model.warnings).toEqual([]);
  expect(model.score(X, y)).toBeGreaterThan(0.9);
});

import { describe, expect, test } from "vitest";
import { ClassStats, LDA, QDA } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectClose, expectError, expectPosteriors, expectWarning } from "../support/expect.ts";
import {
  computeMean,
  computeMetrics,
  createSphericalGenerator,
  sampleClasses,
  type RowGenerator,
} from "../support/samples.ts";
import type { Rows } from "../support/tables.ts";

/** Returns a generator whose two means are 4 deviations apart, for a Bayes accuracy of Φ(2) = 97.7%. */
function createShiftedGenerator(columnCount: number): RowGenerator {
  return (k, random) => createRange(columnCount).map(() => (4 * k) / Math.sqrt(columnCount) + random.nextNormal());
}

test.each([
  { Estimator: QDA, columnCount: 8, classSize: 9, minAccuracy: 0.92 },
  { Estimator: QDA, columnCount: 3, classSize: 4, minAccuracy: 0.89 },
  { Estimator: LDA, columnCount: 8, classSize: 5, minAccuracy: 0.89 },
  { Estimator: LDA, columnCount: 20, classSize: 2, minAccuracy: 0.75 },
])("$Estimator.kind with $classSize rows per class of $columnCount columns exceeds $minAccuracy", (setup) => {
  const generateRow = createShiftedGenerator(setup.columnCount);
  const heldOut = sampleClasses([200, 200], generateRow, 99);
  const accuracies = createRange(12).map((seed) => {
    const { X, y } = sampleClasses([setup.classSize, setup.classSize], generateRow, seed);
    const model = (setup.Estimator as typeof LDA).fit(X, y);
    expectWarning(model, "AUTO_SHRINKAGE");
    return computeMetrics(model, heldOut).accuracy;
  });
  expect(computeMean(accuracies)).toBeGreaterThan(setup.minAccuracy);
});

describe.each([LDA, QDA] as (typeof LDA)[])("$kind", (Estimator) => {
  describe.each([3, 12])("with %i columns", (columnCount) => {
    test.each([[[2, 1]], [[2, 2]], [[3, 2]], [[2, 2, 2]], [[3, 1, 3]]])(
      "class sizes %j give posteriors invariant to units",
      (classSizes) => {
        const generateRow = createSphericalGenerator(classSizes.length, columnCount, 1);
        const changeUnits = (rows: Rows) =>
          rows.map((row) => row.map((value, j) => (value + j) * [1e-5, 37, 1e7][j % 3]));
        const fitFunctions = [
          (X: Rows, y: number[]) => Estimator.fit(X, y),
          (X: Rows, y: number[]) => Estimator.fromStats(new ClassStats<number>().add(X, y)),
        ];
        for (const seed of createRange(4)) {
          const [{ X, y }, { X: queries }] = [seed, 99].map((value) => sampleClasses(classSizes, generateRow, value));
          for (const fitModel of fitFunctions) {
            const expected = fitModel(X, y).predictProba(queries);
            expectPosteriors(expected);
            expectClose(fitModel(changeUnits(X), y).predictProba(changeUnits(queries)), expected, 1e-7, `seed ${seed}`);
          }
        }
      },
    );
  });
});

test("shrinkage: 0 rejects a QDA class of one row or without variance, which the default pools", () => {
  const { X, y } = sampleClasses([20, 20], createSphericalGenerator(2, 2, 1));
  for (const rowCount of [1, 3]) {
    const [rows, labels] = [
      [...X, ...Array(rowCount).fill([5, 5])],
      [...y, ...Array(rowCount).fill(2)],
    ];
    const stats = new ClassStats().add(rows, labels);
    expectError(() => QDA.fit(rows, labels, { shrinkage: 0 }), "SINGULAR_COVARIANCE", { label: 2 });
    expectError(() => QDA.fit(rows, labels, { shrinkage: 0, diagonal: true }), "SINGULAR_COVARIANCE", { label: 2 });
    expectError(() => QDA.fromStats(stats, { shrinkage: 0 }), "SINGULAR_COVARIANCE", { label: 2 });
    expectWarning(QDA.fit(rows, labels), "POOLED_CLASS");
  }
});

import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Fisher, LDA, leaveOneOut, QDA } from "../../src/index.ts";
import { expectClose, expectError, expectPosteriors, expectSamePosteriors } from "../support/expect.ts";
import { loadTable } from "../support/fixtures.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import type { ReferenceOptions } from "../support/reference.ts";
import { insertColumn, replaceElement, toFlatTable, toRecords, toRowArrays, type Rows } from "../support/tables.ts";
import {
  CLASSIFIER_NAMES,
  computeLeaveOneOutPosteriors,
  computeTunedLeaveOneOutPosteriors,
  ESTIMATORS,
  expectConsistentMetrics,
} from "./support.ts";

const { X, y } = createRandomTable({ rowCount: 45, columnCount: 5, classCount: 3 });
const COMMON_OPTIONS: ReferenceOptions[] = [
  {},
  { divisor: "mle", priors: [0.7, 0.2, 0.1] },
  { shrinkage: 0.3 },
  { shrinkage: 1e-6 },
  { shrinkage: 1 },
  { shrinkage: 0.2, target: "identity", divisor: "mle" },
  { diagonal: true },
  { diagonal: true, shrinkage: 0.4 },
];
const POOLING_OPTIONS: ReferenceOptions[] = [
  { pooling: 0.4 },
  { pooling: 1 },
  { pooling: 0.3, shrinkage: 0.2 },
  { pooling: 0.5, diagonal: true },
];

describe.each(CLASSIFIER_NAMES)("%s", (estimatorName) => {
  const Estimator = ESTIMATORS[estimatorName];
  const optionSets = estimatorName === "QDA" ? [...COMMON_OPTIONS, ...POOLING_OPTIONS] : COMMON_OPTIONS;
  const expectRefits = (rows: number[][], labels: number[], options: ReferenceOptions, tolerance?: number) =>
    expectSamePosteriors(
      leaveOneOut(Estimator, rows, labels, options).proba,
      computeLeaveOneOutPosteriors(estimatorName, rows, labels, options),
      tolerance,
    );

  test("equals n calls of fit, with the priors of the full fit", () => {
    const { priors } = Estimator.fit(X, y);
    const refits = X.map((x, i) => [
      ...Estimator.fit(X.toSpliced(i, 1), y.toSpliced(i, 1), { priors }).predictProbaOne(x),
    ]);
    expectSamePosteriors(leaveOneOut(Estimator, X, y).proba, refits);
  });

  describe.each(optionSets)("equals refits under %j", (options) => {
    test("on well-conditioned rows", () => expectRefits(X, y, options));

    test.each([1e2, 1e3, 1e6, 1e12])("with an outlier of %d", (value) =>
      expectRefits(replaceElement(X, 7, 2, value), y, options, 1e-8),
    );

    test("with outliers in two classes", () => {
      expectRefits(replaceElement(replaceElement(X, 7, 2, 1e8), 12, 0, -1e7), y, options, 1e-8);
    });

    test("with a class of one row", () => {
      const priors = options.priors && [0.4, 0.3, 0.2, 0.1];
      const args = [[...X, [1, 0, 2, -1, 0]], [...y, 3], { ...options, priors }] satisfies [Rows, number[], object];
      expectSamePosteriors(
        leaveOneOut(Estimator, ...args).proba,
        computeTunedLeaveOneOutPosteriors(estimatorName, ...args),
      );
    });

    test("with integer and fractional weights", () => {
      expectRefits(X, y, { ...options, weights: y.map((_, i) => [1, 0, 3, 0.25, 2.5, 0.9, 1][i % 7]) });
    });

    test("with widely separated classes", () => {
      expectRefits(
        X.map((row, i) => row.map((value) => value + (y[i] === 0 ? 1e6 : 0))),
        y,
        options,
        1e-7,
      );
    });
  });

  test("the single-pass path for a large table is bit-identical to the per-class path", () => {
    const largeTable = createRandomTable({ rowCount: 4001, columnCount: 9, classCount: 3 });
    const rows = replaceElement(largeTable.X, 3000, 1, 1e9);
    for (const options of optionSets) {
      const weightedResult = leaveOneOut(Estimator, rows, largeTable.y, {
        ...options,
        weights: largeTable.y.map(() => 1),
      });
      expectClose(leaveOneOut(Estimator, rows, largeTable.y, options).proba, weightedResult.proba, 0);
    }
  });

  test("uses the kurtosis target of the full fit", () => {
    // With γ = 1 the covariance equals the target, so only the mean of the held-out row's class changes.
    const options = { target: "kurtosis", shrinkage: 1 } as const;
    const model = Estimator.fit(X, y, options);
    const expected = toRowArrays(model.mahalanobis(X)).map((distances, i) => {
      const odds = distances.map((distance, k) => Math.exp((-distance / 2) * (k === y[i] ? (15 / 14) ** 2 : 1)));
      return odds.map((value) => value / (odds[0] + odds[1] + odds[2]));
    });
    expectSamePosteriors(leaveOneOut(Estimator, X, y, options).proba, expected);
  });

  test("equals refits on tables of any small shape", () => {
    const shapeArbitrary = fc.record({
      columnCount: fc.integer({ min: 1, max: 9 }),
      classCount: fc.integer({ min: 2, max: 5 }),
      seed: fc.nat(),
    });
    const property = fc.property(
      shapeArbitrary,
      fc.nat(9),
      fc.constantFrom(...optionSets),
      (shape, extraRowCount, options) => {
        const table = createRandomTable({
          ...shape,
          rowCount: shape.classCount * (shape.columnCount + 4) + extraRowCount,
        });
        // These tables can be thin, where the default is a tuned fit.
        expectRefits(table.X, table.y, { shrinkage: 0, ...options, priors: undefined }, 1e-8);
      },
    );
    return fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test("a weight of 3 equals three copies of the row", () => {
    const weightedResult = leaveOneOut(Estimator, X, y, { weights: y.map((_, i) => (i === 0 ? 3 : 1)) });
    const repeatedResult = leaveOneOut(Estimator, [...X, X[0], X[0]], [...y, y[0], y[0]]);
    expectClose(weightedResult.proba, toRowArrays(repeatedResult.proba).slice(0, X.length));
    expectClose([weightedResult.logLoss, weightedResult.confusion], [repeatedResult.logLoss, repeatedResult.confusion]);
  });

  test("ignores constant and dependent columns", () => {
    const paddedRows = insertColumn(
      insertColumn(X, 1, () => 0.1),
      6,
      (row) => row[0] - 2 * row[3],
    );
    expectSamePosteriors(
      leaveOneOut(Estimator, paddedRows, y).proba,
      computeLeaveOneOutPosteriors(estimatorName, X, y),
    );
  });

  test("returns the priors when every column is constant", () => {
    expectClose(leaveOneOut(Estimator, [[1], [1], [1], [1], [1]], [0, 0, 0, 1, 1]).proba, Array(5).fill([0.6, 0.4]));
  });

  test("is invariant to column scales and offsets", () => {
    const transformedRows = X.map((row) => row.map((value, j) => (value + 1e5) * 10 ** (20 * j - 40)));
    expectSamePosteriors(
      leaveOneOut(Estimator, transformedRows, y, { shrinkage: 0.1 }).proba,
      computeLeaveOneOutPosteriors(estimatorName, X, y, { shrinkage: 0.1 }),
      1e-8,
    );
  });

  test("uses the γ, λ and temperature that the full fit selected", () => {
    const options =
      estimatorName === "QDA" ? ({ shrinkage: "auto", pooling: "auto" } as const) : ({ shrinkage: "auto" } as const);
    expect(Estimator.fit(X, y, options).temperature).not.toBe(1);
    expectSamePosteriors(
      leaveOneOut(Estimator, X, y, options).proba,
      computeTunedLeaveOneOutPosteriors(estimatorName, X, y, options),
    );
  });

  test("returns the same result for every input form", () => {
    const expected = leaveOneOut(Estimator, X, y);
    expect(leaveOneOut(Estimator, toFlatTable(X), Int32Array.from(y))).toEqual(expected);
    expect(leaveOneOut(Estimator, toRecords(X), y)).toEqual(expected);
  });

  test("returns metrics that are consistent with its posteriors", () => {
    const vehicle = loadTable("vehicle");
    expectConsistentMetrics(leaveOneOut(Estimator, vehicle.X, vehicle.y), vehicle.y);
    const weights = y.map((_, i) => (i % 4) * 0.75);
    expectConsistentMetrics(leaveOneOut(Estimator, X, y, { weights }), y, weights);
  });

  test.each(["zoo", "digits"] as const)("returns posteriors for every row of %s, with default options", (table) => {
    const data = loadTable(table);
    const result = leaveOneOut(Estimator, data.X, data.y);
    expectPosteriors(result.proba);
    expect(result.accuracy).toBeGreaterThan(0.85);
  });

  test("rejects a wide table, with a hint to use crossValidate", () => {
    const wideRows = createRandom(1).nextNormalRows(20, 19);
    expectError(
      () =>
        leaveOneOut(
          Estimator,
          wideRows,
          wideRows.map((_, i) => i % 2),
        ),
      "TOO_FEW_ROWS",
      "crossValidate",
    );
  });

  test("reports the location of an invalid value", () => {
    expectError(
      () => leaveOneOut(Estimator, replaceElement(X, 31, 4, "3"), y),
      "NON_FINITE",
      { row: 31, column: 4, received: "3" },
      "row 31, column 4",
      '"3"',
    );
  });
});

test("LDA reproduces the three known misclassifications on iris", () => {
  const iris = loadTable("iris");
  expect(leaveOneOut(LDA, iris.X, iris.y).confusion).toEqual([
    [50, 0, 0],
    [0, 48, 2],
    [0, 1, 49],
  ]);
});

test("a column that varies in one row only is ignored in that row's fit", () => {
  const sparseRows = insertColumn(X, 5, (_, i) => Number(i === 4));
  const { priors } = LDA.fit(X, y);
  const refit = LDA.fit(X.toSpliced(4, 1), y.toSpliced(4, 1), { priors }).predictProbaOne(X[4]);
  expectClose(toRowArrays(leaveOneOut(LDA, sparseRows, y).proba)[4], refit);
});

test.each([{ shrinkage: 0.2 }, { pooling: 0.5 }, { shrinkage: 0.2, diagonal: true }])(
  "a QDA class with zero scatter after removal uses the pooled covariance, under %j",
  (options) => {
    const [a, b] = [
      [1, 0, 2, -1, 0],
      [0.5, 1, 1, 0, 1],
    ];
    for (const extraRows of [
      [a, b],
      [a, a, a, b],
    ]) {
      const [rows, labels] = [
        [...X, ...extraRows],
        [...y, ...extraRows.map(() => 3)],
      ];
      expectSamePosteriors(
        leaveOneOut(QDA, rows, labels, options).proba,
        computeTunedLeaveOneOutPosteriors("QDA", rows, labels, options),
      );
    }
  },
);

test("a QDA class that becomes singular gets the shrinkage of a refit, or is rejected with shrinkage 0", () => {
  const smallTable = createRandomTable({ rowCount: 6, columnCount: 2, classCount: 2 });
  const refits = smallTable.X.map((x, i) => [
    ...QDA.fit(smallTable.X.toSpliced(i, 1), smallTable.y.toSpliced(i, 1), { priors: "equal" }).predictProbaOne(x),
  ]);
  expectSamePosteriors(leaveOneOut(QDA, smallTable.X, smallTable.y).proba, refits, 1e-7);
  expectError(
    () => leaveOneOut(QDA, smallTable.X, smallTable.y, { shrinkage: 0 }),
    "SINGULAR_COVARIANCE",
    "without row 0",
  );
});

test("the only row of one of two classes is assigned to the other class", () => {
  const { proba, recall } = leaveOneOut(LDA, [[0], [1], [3], [9]], ["a", "a", "a", "b"], { priors: [0, 1] });
  expect(toRowArrays(proba)[3]).toEqual([1, 0]);
  expect(recall).toEqual([0, 0]);
});

test("rejects too few rows, unsupported estimators and unknown options", () => {
  expectError(
    () => leaveOneOut(LDA, [[0], [1]], [0, 1]),
    "TOO_FEW_ROWS",
    { expected: 3, received: 2 },
    "must exceed classCount (2)",
    "identifiers",
  );
  expectError(() => leaveOneOut(LDA, [[0], [1], [5]], [0, 0, 1]), "TOO_FEW_ROWS", "without row 0");
  expectError(() => leaveOneOut(Fisher as any, X, y), "INVALID_OPTION", "Fisher", "LDA or QDA");
  expectError(() => leaveOneOut(LDA.fit(X, y), X, y), "INVALID_OPTION", "a fitted model");
  expectError(
    () => leaveOneOut(LDA, X, y, { folds: 5 } as any),
    "INVALID_OPTION",
    { parameter: "folds" },
    'Unknown option "folds" for leaveOneOut',
  );
});

test.each(CLASSIFIER_NAMES)("%s accepts a wide table under diagonal: true with shrinkage: 0", (estimatorName) => {
  const wideTable = createRandomTable({ rowCount: 14, columnCount: 30, classCount: 2, separation: 0.3 });
  const options = { diagonal: true, shrinkage: 0 };
  expectSamePosteriors(
    leaveOneOut(ESTIMATORS[estimatorName], wideTable.X, wideTable.y, options).proba,
    computeLeaveOneOutPosteriors(estimatorName, wideTable.X, wideTable.y, options),
  );
});

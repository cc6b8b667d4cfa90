import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { groupIndices } from "../../src/data/matrix.ts";
import { readFitArguments } from "../../src/estimators/fit.ts";
import { crossValidate, LDA, QDA, type CrossValidation, type ErrorDetails, type QDAOptions } from "../../src/index.ts";
import {
  computeAllFoldMoments,
  createComplementMomentsGetter,
  createPartMomentsGetter,
} from "../../src/validation/complement-moments.ts";
import { computeSum, createRange } from "../support/algebra.ts";
import { expectClose, expectError, expectSamePosteriors } from "../support/expect.ts";
import { loadTable } from "../support/fixtures.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import {
  insertColumn,
  replaceElement,
  selectByIndex,
  toFlatTable,
  toRecords,
  toRowArrays,
  type Rows,
} from "../support/tables.ts";
import { CLASSIFIER_NAMES, ESTIMATORS, expectConsistentMetrics } from "./support.ts";

const { X, y } = createRandomTable({ rowCount: 90, columnCount: 5, classCount: 3 });

/** Returns each row's posteriors from `fit` on the other folds. */
function refitFolds(
  Estimator: typeof LDA | typeof QDA,
  rows: Rows,
  labels: any[],
  { fold, classes }: CrossValidation<any>,
  options: QDAOptions = {},
) {
  const models = createRange(Math.max(...fold) + 1).map((foldIndex) => {
    const trainingIndices = createRange(rows.length).filter((i) => fold[i] !== foldIndex);
    const weights = options.weights && selectByIndex(options.weights as number[], trainingIndices);
    return Estimator.fit(selectByIndex(rows, trainingIndices), selectByIndex(labels, trainingIndices), {
      ...options,
      weights,
    });
  });
  return rows.map((row, i) => {
    const { probabilities } = models[fold[i]].classify(row);
    return classes.map((label) => probabilities[label] ?? 0);
  });
}

/** Returns the row counts as [class][fold]. */
function countRowsByClassAndFold({ fold, classes }: CrossValidation<number>, labels: number[]) {
  return classes.map((k) =>
    createRange(Math.max(...fold) + 1).map(
      (foldIndex) => labels.filter((label, i) => label === k && fold[i] === foldIndex).length,
    ),
  );
}

const computeMaxDifference = (values: number[]) => Math.max(...values) - Math.min(...values);

describe.each(CLASSIFIER_NAMES)("%s", (estimatorName) => {
  const Estimator = ESTIMATORS[estimatorName];
  function expectRefits(rows: Rows, labels: any[], options: QDAOptions = {}, foldOptions = {}) {
    const result = crossValidate(Estimator, rows, labels, { ...options, ...foldOptions });
    expectSamePosteriors(result.proba, refitFolds(Estimator, rows, labels, result, options), 1e-7);
    return result;
  }

  test.each<QDAOptions>([
    {},
    { priors: [0.6, 0.3, 0.1], divisor: "mle" },
    { shrinkage: 0.3, target: "identity" },
    { shrinkage: "auto" },
    { shrinkage: "ledoit-wolf" },
    { shrinkage: "oas" },
    { diagonal: true },
    { weights: y.map((_, i) => (i % 5) * 0.75) },
  ])("equals a fit on the other folds (options %#)", (options) => {
    expectConsistentMetrics(expectRefits(X, y, options), y, options.weights as number[]);
  });

  test.each([{}, { diagonal: true }, { weights: createRange(4001).map((i) => i % 4) }])(
    "equals refits on a large table (options %#)",
    (options) => {
      const largeTable = createRandomTable({ rowCount: 4001, columnCount: 9, classCount: 3 });
      expectRefits(largeTable.X, largeTable.y, options);
      expectRefits(largeTable.X, largeTable.y.with(17, 9), options);
    },
  );

  test.each([2, 3, 7, 90])("equals refits with %d folds", (folds) => void expectRefits(X, y, {}, { folds }));

  test.each(["zoo", "sonar", "mayonnaise"] as const)("tunes inside each fold of %s", (table) => {
    const data = loadTable(table);
    expectRefits(data.X, data.y, {}, { folds: 3 });
  });

  test("loses no precision to an outlier in the held-out fold", () =>
    void expectRefits(replaceElement(X, 7, 2, 1e12), y));

  test("ignores a column that is constant without the fold", () => {
    expectRefits(
      insertColumn(X, 0, (_, i) => (i === 4 ? 5 : 0.1)),
      y,
    );
  });

  test("assigns a posterior of 0 to a class that is absent from the training subset", () => {
    const labels = y.map((label, i) => (i === 10 ? 1.5 : label));
    expect(toRowArrays(expectRefits(X, labels).proba)[10][2]).toBe(0);
    const { proba } = crossValidate(Estimator, X, labels, { priors: [0.2, 0.2, 0.4, 0.2] });
    expectClose(
      toRowArrays(proba)[10],
      toRowArrays(crossValidate(Estimator, X, labels, { priors: "equal" }).proba)[10],
    );
  });

  test("excludes a row of weight 0 from the fits and metrics, but predicts its label", () => {
    const paddedResult = crossValidate(Estimator, [X[3], ...X], [7, ...y], { weights: [0, ...y.map(() => 1)] });
    const baseResult = crossValidate(Estimator, X, y);
    expectClose(toRowArrays(paddedResult.proba).slice(1), baseResult.proba);
    expect(paddedResult.confusion).toEqual(baseResult.confusion);
    expect(paddedResult.classes).toContain(paddedResult.labels[0]);
  });

  test("fits each fold on the columns that select returns", () => {
    const namedResult = crossValidate(Estimator, toRecords(X), y, { select: () => ["x3", "x0"] });
    expectSamePosteriors(
      namedResult.proba,
      refitFolds(
        Estimator,
        X.map((row) => selectByIndex(row, [0, 3])),
        y,
        namedResult,
      ),
    );
    expect(crossValidate(Estimator, toFlatTable(X), y, { select: () => Int32Array.of(0, 3) })).toEqual(namedResult);
  });

  test("has chance accuracy on pure noise, with and without select", () => {
    const labels = createRange(20).map((i) => i % 2);
    function selectTopColumns(rows: Rows, trainY: number[]) {
      const rowsByClass = [0, 1].map((k) => rows.filter((_, i) => trainY[i] === k));
      const meanDifferences = rows[0]
        .map((_, j) => rowsByClass.map((classRows) => computeSum(classRows.map((row) => row[j])) / classRows.length))
        .map(([a, b]) => Math.abs(a - b));
      return createRange(meanDifferences.length)
        .sort((a, b) => meanDifferences[b] - meanDifferences[a])
        .slice(0, 5);
    }
    const accuraciesBySeed = createRange(8).map((seed) => {
      const noise = createRandom(seed).nextNormalRows(20, 5000);
      const leakedColumns = selectTopColumns(noise, labels);
      return [undefined, selectTopColumns, () => leakedColumns].map(
        (select) => crossValidate(Estimator, noise, labels, { select, seed }).accuracy,
      );
    });
    const [baseAccuracy, selectedAccuracy, leakedAccuracy] = createRange(3).map(
      (methodIndex) =>
        computeSum(accuraciesBySeed.map((accuracies) => accuracies[methodIndex])) / accuraciesBySeed.length,
    );
    // The mean of 160 Bernoulli(0.5) trials has a standard deviation of 0.04.
    expect(Math.abs(baseAccuracy - 0.5)).toBeLessThan(0.13);
    expect(Math.abs(selectedAccuracy - 0.5)).toBeLessThan(0.13);
    // Selecting columns on all rows exceeds that tolerance, so the assertions above would detect leakage.
    expect(leakedAccuracy).toBeGreaterThan(0.7);
  });
});

describe("folds", () => {
  test("are balanced in total size and per class", () => {
    const classSizesArbitrary = fc.array(fc.integer({ min: 4, max: 30 }), { minLength: 2, maxLength: 5 });
    const property = fc.property(
      classSizesArbitrary,
      fc.integer({ min: 2, max: 8 }),
      fc.nat(),
      (counts, folds, seed) => {
        const labels = counts.flatMap((count, k) => Array(count).fill(k));
        const table = countRowsByClassAndFold(
          crossValidate(LDA, createRandom(seed).nextNormalRows(labels.length, 1), labels, { folds, seed }),
          labels,
        );
        for (const classRowCounts of table) expect(computeMaxDifference(classRowCounts)).toBeLessThanOrEqual(1);
        expect(
          computeMaxDifference(
            createRange(folds).map((foldIndex) => computeSum(table.map((classRowCounts) => classRowCounts[foldIndex]))),
          ),
        ).toBeLessThanOrEqual(1);
      },
    );
    return fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test("are determined by the seed", () => {
    const getFoldAssignment = (seed?: number) => crossValidate(LDA, X, y, { seed }).fold.join();
    expect(getFoldAssignment()).toBe(getFoldAssignment(0));
    expect(new Set([0, 1, 2, 2 ** 32, 1_700_000_000_000].map(getFoldAssignment)).size).toBe(5);
  });

  test("assign each group to one fold, and balance the classes", () => {
    const groups = y.map((label, i) => `${label}-${Math.floor(i / 9)}`);
    const result = crossValidate(QDA, X, y, { groups, folds: 5 });
    groups.forEach((group, i) => expect(result.fold[i]).toBe(result.fold[groups.indexOf(group)]));
    expect(countRowsByClassAndFold(result, y)).toEqual(Array(3).fill([6, 6, 6, 6, 6]));
    expectSamePosteriors(result.proba, refitFolds(QDA, X, y, result));
  });

  test("by group prevent leakage between duplicate rows", () => {
    const subjectRows = createRandom(3).nextNormalRows(40, 60);
    const groups = createRange(200).map((i) => i % 40);
    const [rows, labels] = [selectByIndex(subjectRows, groups), groups.map((subjectIndex) => subjectIndex % 2)];
    expect(crossValidate(LDA, rows, labels, { shrinkage: 0.1 }).accuracy).toBeGreaterThan(0.95);
    expect(crossValidate(LDA, rows, labels, { shrinkage: 0.1, groups }).accuracy).toBeLessThan(0.7);
  });

  test("default to at most the group count", () => {
    expect(new Set(crossValidate(LDA, X, y, { groups: y.map((_, i) => i % 4) }).fold).size).toBe(4);
  });
});

test("select receives only the training rows of each fold, in the input form", () => {
  const weights = y.map((_, i) => i % 4);
  for (const table of [X, toFlatTable(X)]) {
    const receivedArguments: unknown[] = [];
    const { fold } = crossValidate(LDA, table, y, {
      weights,
      folds: 3,
      select: (...selectArguments) => (receivedArguments.push(selectArguments), [0]),
    });
    const expected = createRange(3).map((foldIndex) => {
      const trainingIndices = createRange(X.length).filter((i) => fold[i] !== foldIndex && weights[i] > 0);
      return [
        table === X ? selectByIndex(X, trainingIndices) : toFlatTable(selectByIndex(X, trainingIndices)),
        selectByIndex(y, trainingIndices),
        Float64Array.from(selectByIndex(weights, trainingIndices)),
      ];
    });
    expect(receivedArguments).toEqual(expected);
  }
});

test("complement moments are equal whether cached or recomputed from the rows", () => {
  const { dataset } = readFitArguments("qda", X, y, {});
  const foldIndices = Int32Array.from(y, (_, i) => i % 7);
  const foldMoments = computeAllFoldMoments(dataset, { foldIndices, foldCount: 7 }, "perClass");
  const getFoldRows = () => groupIndices(foldIndices, 7);
  const [getCachedMoments, getRecomputedMoments] = [foldMoments, undefined].map((cachedMoments) =>
    createComplementMomentsGetter(createPartMomentsGetter(dataset, "perClass", getFoldRows, cachedMoments), 7),
  );
  for (const foldIndex of [5, 0, 6, 3])
    expectClose(getRecomputedMoments(foldIndex).scatters, getCachedMoments(foldIndex).scatters, 1e-12);
});

test("errors report the absolute row index, or the fold index", () => {
  expectError(
    () => crossValidate(LDA, replaceElement(X, 77, 1, null), y),
    "NON_FINITE",
    { row: 77, column: 1, received: null },
    "row 77, column 1",
    "null",
  );
  expectError(() => crossValidate(LDA, X.with(50, [1]), y), "SHAPE_MISMATCH", { row: 50 }, "row 50");
  expectError(
    () => crossValidate(QDA, replaceElement(X, 61, 0, 1e200), y, { weights: y.map((_, i) => Number(i !== 61)) }),
    "OUT_OF_RANGE",
    { row: 61 },
    "row 61",
  );
  expectError(
    () =>
      crossValidate(
        LDA,
        X,
        y.map((label) => label > 0),
        { groups: y },
      ),
    "TOO_FEW_CLASSES",
    /without fold \d/,
  );
});

test.each<[object, ErrorDetails, string]>([
  [{ folds: 1 }, { parameter: "folds", received: 1 }, "folds"],
  [{ folds: 2.5 }, { parameter: "folds", received: 2.5 }, "folds"],
  [{ folds: 91 }, { parameter: "folds", received: 91 }, "number of rows (90)"],
  [{ folds: 4, groups: y }, { parameter: "folds", received: 4 }, "number of groups (3)"],
  [{ groups: y.map(() => "one") }, { parameter: "groups", received: 1 }, "at least 2 groups"],
  [{ groups: y.with(8, NaN) }, { parameter: "groups", row: 8 }, "row 8"],
  [{ groups: "site" }, { parameter: "groups", received: "site" }, "groups"],
  [{ seed: "1" }, { parameter: "seed", received: "1" }, "seed"],
  [{ select: [0, 1] }, { parameter: "select" }, "a function"],
  [{ select: () => [] }, { parameter: "select" }, "non-empty array of columns"],
  [{ select: () => [5] }, { parameter: "select", received: 5 }, "[0, 4]"],
  [{ select: () => [true, false] }, { parameter: "select", received: true }, "true"],
  [{ select: async () => [0] }, { parameter: "select" }, "a Promise"],
  [{ pooling: 0.5 }, { parameter: "pooling" }, 'Unknown option "pooling" for crossValidate'],
])("rejects invalid options (%#)", (options, details, fragment) => {
  expectError(() => crossValidate(LDA, X, y, options), "INVALID_OPTION", details, fragment);
});

test("rejects groups of the wrong length", () => {
  expectError(
    () => crossValidate(LDA, X, y, { groups: [1, 2] }),
    "SHAPE_MISMATCH",
    { parameter: "groups", expected: 90, received: 2 },
    "one entry per row",
  );
});

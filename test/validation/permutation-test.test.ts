import { afterAll, describe, expect, test } from "vitest";
import { crossValidate, LDA, permutationTest, QDA } from "../../src/index.ts";
import { Pool } from "../../src/parallel.ts";
import { computeSum, createRange } from "../support/algebra.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { loadFixture, loadTable } from "../support/fixtures.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { computeMean } from "../support/samples.ts";
import { insertColumn, type Rows } from "../support/tables.ts";
import { ESTIMATORS, type ClassifierName } from "./support.ts";

const { X, y } = createRandomTable({ rowCount: 120, columnCount: 10, classCount: 3, separation: 0.4 });

/** Returns the labels and folds of each permutation, from the training rows that `select` receives in 3 folds. */
function recordPermutations(rows: Rows, labels: number[], options: object) {
  const calls: Map<number[], number>[] = [];
  permutationTest(LDA, rows, labels, {
    ...options,
    select(trainX, trainY) {
      calls.push(new Map(trainX.map((row, i) => [row, trainY[i]])));
      return [0];
    },
  });
  return createRange(calls.length / 3 - 1).map((index) => {
    const labelMaps = calls.slice(3 * index + 3, 3 * index + 6);
    return {
      labels: rows.map((row, i) => labelMaps[0].get(row) ?? labelMaps[1].get(row) ?? labels[i]),
      folds: rows.map((row) => labelMaps.findIndex((labelByRow) => !labelByRow.has(row))),
    };
  });
}

const cases = loadFixture("validation").cases.filter(({ call }: any) => call === "permutationTest");
test.each<any>(cases)("$model on $table has the null distribution of scikit-learn", (entry) => {
  const table = loadTable(entry.table);
  const rows = table.X.map((row) => row.slice(entry.start, entry.start + entry.columnCount));
  const options = { folds: 5, divisor: "mle", shrinkage: 0 } as const;
  const estimator = ESTIMATORS[entry.model as ClassifierName];
  const { accuracy, nullAccuracies } = permutationTest(estimator, rows, table.y, options);
  expect(accuracy).toBe(crossValidate(estimator, rows, table.y, options).accuracy);
  expect(nullAccuracies).toHaveLength(999);
  // The tolerances are 4 standard errors of the difference between two samples of 1,000.
  const { mean, deviation } = entry.expected;
  expectClose(computeMean(nullAccuracies), mean, 4 * deviation * Math.sqrt(2 / 1000));
  const variance = computeMean(nullAccuracies.map((value) => (value - mean) ** 2));
  expectClose(Math.sqrt(variance), deviation, 4 * deviation * Math.sqrt(1 / 1000));
});

describe("each null accuracy is that of crossValidate on the permuted labels", () => {
  const SCENARIOS: [string, ClassifierName, Rows, object][] = [
    ["LDA", "LDA", X, {}],
    ["QDA", "QDA", X, {}],
    ["weights", "LDA", X, { weights: y.map((_, i) => (i % 4) / 2) }],
    ["tuned shrinkage", "LDA", X, { shrinkage: "auto" }],
    [
      "costs and components",
      "LDA",
      X,
      {
        components: 1,
        costs: [
          [0, 1, 3],
          [2, 0, 1],
          [1, 1, 0],
        ],
      },
    ],
    ["groups of one label", "LDA", X, { groups: y.map((_, i) => i % 60) }],
    ["groups of several labels", "LDA", X, { groups: y.map((_, i) => i % 20) }],
    ["few groups", "LDA", X, { groups: y.map((_, i) => i % 9) }],
    ["a large mean", "LDA", X.map((row) => row.map((value) => value + 1e9)), {}],
    ["an outlier", "LDA", X.with(5, X[5].with(2, 1e12)), {}],
    [
      "constant and redundant columns",
      "LDA",
      insertColumn(
        insertColumn(X, 0, () => 0.1),
        4,
        (row) => row[1] + row[2],
      ),
      {},
    ],
    ["a wide table", "LDA", createRandom(3).nextNormalRows(120, 150), { shrinkage: 0.5 }],
  ];
  test.each(SCENARIOS)("%s", (_, name, rows, options) => {
    const allOptions = { ...options, folds: 3, seed: 2, permutationCount: 8 };
    const result = permutationTest(ESTIMATORS[name], rows, y, allOptions);
    const expected = recordPermutations(rows, y, allOptions).map(
      ({ labels, folds }) => crossValidate(ESTIMATORS[name], rows, labels, { ...options, folds }).accuracy,
    );
    expectClose(result.nullAccuracies, expected, 1e-12);
    expect(result.p).toBe((1 + expected.filter((value) => value >= result.accuracy).length) / 9);
  });

  test("a column that equals the permuted labels", () => {
    const options = { folds: 3, permutationCount: 1 };
    const [{ labels }] = recordPermutations(X, y, options);
    const rows = insertColumn(X, 0, (_, i) => 1e3 + labels[i] / 3);
    expect(permutationTest(LDA, rows, y, options).nullAccuracies).toEqual([1]);
  });
});

describe("the permutations", () => {
  const record = (options: object) => recordPermutations(X, y, { ...options, folds: 3, permutationCount: 5 });

  test("move whole groups that have one label", () => {
    for (const { labels } of record({ groups: y.map((_, i) => i % 30) })) {
      expect(labels).toEqual(labels.map((_, i) => labels[i % 30]));
      expect(labels).not.toEqual(y);
      expect(labels.toSorted()).toEqual(y.toSorted());
    }
  });

  test("stay within groups that have several labels", () => {
    const listGroupLabels = (labels: number[]) => labels.map((label, i) => `${i % 20} ${label}`).sort();
    for (const { labels } of record({ groups: y.map((_, i) => i % 20) })) {
      expect(listGroupLabels(labels)).toEqual(listGroupLabels(y));
      expect(labels).not.toEqual(y);
    }
  });

  test("ignore rows of weight 0, and depend on the seed", () => {
    const options = { permutationCount: 20 };
    const weights = [...y.map(() => 1), 0, 0];
    const result = permutationTest(LDA, X, y, options);
    expect(permutationTest(LDA, [...X, X[0], X[1]], [...y, 2, 7], { ...options, weights })).toEqual(result);
    expect(permutationTest(LDA, X, y, { ...options, seed: 1 }).nullAccuracies).not.toEqual(result.nullAccuracies);
  });

  test("reach the minimum p when each row is a fold", () => {
    const table = createRandomTable({ rowCount: 24, columnCount: 2, classCount: 2, separation: 9 });
    for (const folds of [24, createRange(24)])
      expect(permutationTest(LDA, table.X, table.y, { folds, permutationCount: 49 }).p).toBe(0.02);
  });
});

test.each([
  ["independent rows", 40, 40],
  ["few rows", 12, 12],
  ["correlated groups of unequal size", 60, 14],
])("p is uniform without an effect: %s", (_, rowCount, groupCount) => {
  const pValues = createRange(150).map((seed) => {
    const random = createRandom(seed);
    const effects = random.nextNormalRows(groupCount, 2);
    const groups = createRange(rowCount).map((i) => i % groupCount);
    const rows = groups.map((group) => effects[group].map((effect) => effect + 0.3 * random.nextNormal()));
    const labels = groups.map((group) => group % 2);
    return permutationTest(LDA, rows, labels, { groups, folds: 4, seed, permutationCount: 19 }).p;
  });
  // 15 are expected, with a deviation of 3.7. Ties can only raise p.
  expect(computeSum(pValues.map((p) => Number(p <= 0.1)))).toBeLessThanOrEqual(25);
  expectClose(computeMean(pValues), 0.56, 0.08);
});

test("rejects invalid options", () => {
  for (const permutationCount of [0, 1.5, 1e7])
    expectError(() => permutationTest(LDA, X, y, { permutationCount }), "INVALID_OPTION", {
      parameter: "permutationCount",
    });
  expectError(() => permutationTest(LDA, X, y, { repeats: 2 } as object), "INVALID_OPTION", { parameter: "repeats" });
});

describe("the pool", () => {
  const pool = new Pool({ workers: 2 });
  afterAll(() => pool.close());
  const costs = [
    [0, 1, 3],
    [2, 0, 1],
    [1, 1, 0],
  ];

  test.each([{}, { groups: y.map((_, i) => i % 9), folds: 3 }, { select: () => [0, 3], costs }])(
    "returns the result of the plain call with %j",
    async (options) => {
      const fractions: number[] = [];
      const onProgress = (fraction: number) => void fractions.push(fraction);
      const testOptions = { ...options, permutationCount: 12 };
      expect(await pool.permutationTest(LDA, X, y, { ...testOptions, onProgress })).toEqual(
        permutationTest(LDA, X, y, testOptions),
      );
      expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
      expect(fractions.at(-1)).toBe(1);
      const repeatOptions = { ...options, repeats: 3 };
      expect(await pool.crossValidate(QDA, X, y, repeatOptions)).toEqual(crossValidate(QDA, X, y, repeatOptions));
    },
  );

  test("aborts a permutation test", async () => {
    const controller = new AbortController();
    const onProgress = (fraction: number) => void (fraction > 1e-5 && controller.abort());
    const promise = pool.permutationTest(LDA, X, y, { permutationCount: 1e6, signal: controller.signal, onProgress });
    await expect(promise).rejects.toMatchObject({ name: "AbortError" });
  });
});

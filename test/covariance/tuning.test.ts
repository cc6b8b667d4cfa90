// Estimated and cross-validated shrinkage, evaluated on held-out rows.
import { describe, expect, test } from "vitest";
import { LDA, QDA } from "../../src/index.ts";
import { computeSum, createRange } from "../support/algebra.ts";
import { ESTIMATORS } from "../support/configurations.ts";
import { expectClose, expectWarning } from "../support/expect.ts";
import { splitTable } from "../support/fixtures.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { fitReferenceClassifier } from "../support/reference.ts";
import { selectByIndex, toRowArrays, type Rows } from "../support/tables.ts";

describe.each([
  ["thin", createRandomTable({ rowCount: 45, columnCount: 24, classCount: 3, separation: 0.4 })],
  ["wide", createRandomTable({ rowCount: 24, columnCount: 70, classCount: 3, separation: 0.4 })],
])("on a %s table", (_, { X, y, queries }) => {
  test.each(["auto", "ledoit-wolf", "oas"] as const)(
    "LDA with %s matches the reference at its reported γ",
    (shrinkage) => {
      const model = LDA.fit(X, y, { shrinkage });
      expect(model.shrinkage).toBeGreaterThanOrEqual(1e-6);
      expect(model.shrinkage).toBeLessThanOrEqual(1);
      expectClose(
        model.logDensity(queries),
        fitReferenceClassifier("LDA", X, y, { shrinkage: model.shrinkage }).logDensity(queries),
        1e-7,
      );
    },
  );

  test.each(["auto", "ledoit-wolf", "oas"] as const)(
    "QDA with %s matches the reference at its reported γ and λ",
    (shrinkage) => {
      const model = QDA.fit(X, y, { shrinkage, pooling: shrinkage === "auto" ? "auto" : 0 });
      model.shrinkage.forEach((gamma, k) => {
        const reference = fitReferenceClassifier("QDA", X, y, { shrinkage: gamma, pooling: model.pooling });
        const getClassColumn = (rows: Rows) => rows.map((row) => row[k]);
        expectClose(
          getClassColumn(toRowArrays(model.logDensity(queries))),
          getClassColumn(reference.logDensity(queries)),
          1e-7,
        );
      });
    },
  );

  test("shrinkage and pooling default to auto, and the result is deterministic", () => {
    expectWarning(LDA.fit(X, y), "AUTO_SHRINKAGE");
    expect(LDA.fit(X, y).logDensity(queries)).toEqual(LDA.fit(X, y, { shrinkage: "auto" }).logDensity(queries));
    expect(QDA.fit(X, y).logDensity(queries)).toEqual(
      QDA.fit(X, y, { shrinkage: "auto", pooling: "auto" }).logDensity(queries),
    );
  });

  test("an explicit shrinkage or pooling is unchanged while the other is tuned", () => {
    expect(QDA.fit(X, y, { pooling: 0.37 }).pooling).toBe(0.37);
    expect(QDA.fit(X, y, { pooling: "auto", shrinkage: 0.37 }).shrinkage).toEqual([0.37, 0.37, 0.37]);
  });

  test.each(["LDA", "QDA"] as const)("the tuning of %s is invariant to column scale", (estimatorName) => {
    const rescaleColumns = (rows: Rows) => rows.map((row) => row.map((value, j) => (value + j) * 10 ** ((j % 13) - 6)));
    expectClose(
      ESTIMATORS[estimatorName].fit(rescaleColumns(X), y).predictProba(rescaleColumns(queries)),
      ESTIMATORS[estimatorName].fit(X, y).predictProba(queries),
      1e-6,
    );
  });
});

test("an estimated γ is at least 1e-6", () => {
  // With two rows per class, symmetric about the mean, the numerator of the Ledoit-Wolf formula is zero.
  const X = [
    [1, 2, 3],
    [-1, -2, -3],
    [6, 2, 4],
    [4, -2, -2],
  ];
  expect(LDA.fit(X, [0, 0, 1, 1], { shrinkage: "ledoit-wolf" }).shrinkage).toBe(1e-6);
});

test("a tie selects the larger γ", () => {
  // With one column, the model is independent of γ.
  const { X, y } = createRandomTable({ rowCount: 40, columnCount: 1, classCount: 2 });
  expect(LDA.fit(X, y, { shrinkage: "auto" }).shrinkage).toBe(1);
});

test("auto selects low shrinkage when correlations are informative, and high shrinkage when they are noise", () => {
  const random = createRandom(1);
  const y = createRange(60).map((i) => i % 2);
  const independent = random.nextNormalRows(60, 50).map((row, i) => row.map((value) => value + 0.4 * y[i]));
  const correlated = random
    .nextNormalRows(60, 51)
    .map(([commonFactor, ...row], i) => row.map((v, j) => commonFactor + 0.01 * (v + (j % 2) * y[i])));
  expect(LDA.fit(independent, y).shrinkage).toBeGreaterThan(0.2);
  expect(LDA.fit(correlated, y).shrinkage).toBeLessThan(0.01);
});

test("duplicate rows are assigned to one fold, so that they do not leak into validation", () => {
  const y = createRange(30).map((i) => i % 2);
  const X = createRandom(2)
    .nextNormalRows(30, 40)
    .map((row, i) => row.map((value) => value + 0.3 * y[i]));
  const repeatedIndices = createRange(30).flatMap((i) => [i, i, i]);
  expect(LDA.fit(selectByIndex(X, repeatedIndices), selectByIndex(y, repeatedIndices)).shrinkage).toBeGreaterThan(0.1);
});

test("on thin tables, mean accuracy is 10 percentage points higher by default than with shrinkage 0", () => {
  const accuracyGains = createRange(10).map((seed) => {
    const { X, y, queries, queryLabels } = createRandomTable({
      rowCount: 46,
      columnCount: 40,
      classCount: 3,
      seed,
      separation: 0.3,
      queryCount: 600,
    });
    return LDA.fit(X, y).score(queries, queryLabels) - LDA.fit(X, y, { shrinkage: 0 }).score(queries, queryLabels);
  });
  expect(computeSum(accuracyGains) / accuracyGains.length).toBeGreaterThan(0.1);
});

// Lower bounds that detect a large regression. scripts/accuracy compares these datasets with scikit-learn.
test.each([
  ["LDA", "mayonnaise", Infinity, 0.94],
  ["QDA", "mayonnaise", Infinity, 0.8],
  ["LDA", "digits", 60, 0.7],
  ["QDA", "digits", Infinity, 0.95],
  ["LDA", "zoo", Infinity, 0.87],
  ["QDA", "zoo", Infinity, 0.87],
  ["QDA", "sonar", Infinity, 0.75],
] as const)(
  "%s with default options meets the accuracy bound on %s (%d rows)",
  (estimatorName, name, trainingRowCount, minAccuracy) => {
    const { train, test: testSubset } = splitTable(name);
    const model = ESTIMATORS[estimatorName].fit(train.X.slice(0, trainingRowCount), train.y.slice(0, trainingRowCount));
    expect(model.score(testSubset.X, testSubset.y)).toBeGreaterThanOrEqual(minAccuracy);
  },
);

test.each([1, 2, 3])("a rare class in a large table contributes to the tuning objective (seed %i)", (seed) => {
  const table = createRandomTable({
    rowCount: 100_000,
    columnCount: 12,
    classCount: 2,
    queryCount: 3000,
    separation: 0.5,
    seed,
  });
  const retainedIndices = createRange(100_000).filter((i) => table.y[i] === 0 || i < 28);
  const computeAccuracy = (options: object) =>
    QDA.fit(selectByIndex(table.X, retainedIndices), selectByIndex(table.y, retainedIndices), {
      priors: "equal",
      ...options,
    }).score(table.queries, table.queryLabels);
  expect(computeAccuracy({})).toBeGreaterThan(computeAccuracy({ pooling: 1, shrinkage: 0 }) - 0.05);
});

test.each([2, 3, 5])("QDA with %i rows per class is within 0.05 of LDA's accuracy", (rowsPerClass) => {
  const shape = { rowCount: 50 * rowsPerClass, columnCount: 60, classCount: 50, queryCount: 600, separation: 0.8 };
  const { X, y, queries, queryLabels } = createRandomTable(shape);
  expect(QDA.fit(X, y).score(queries, queryLabels)).toBeGreaterThan(LDA.fit(X, y).score(queries, queryLabels) - 0.05);
});

describe("sparse columns", () => {
  // Five columns differ between the classes in variance. Each of 60 more is nonzero with probability 0.005.
  const random = createRandom(3);
  const sampleRow = (k: number) => [
    ...createRange(5).map(() => (1 + 2 * k) * random.nextNormal()),
    ...createRange(60).map(() => (random.nextUniform() < 0.005 ? 1 + random.nextUniform() : 0)),
  ];
  const [y, queryLabels] = [400, 2000].map((length) => createRange(length).map((i) => i % 2));
  const [X, queries] = [y.map(sampleRow), queryLabels.map(sampleRow)];

  test("make QDA select and report the kurtosis target, which is more accurate", () => {
    const model = QDA.fit(X, y);
    expect(model.target).toBe("kurtosis");
    expectWarning(model, "AUTO_SHRINKAGE", "kurtosis");
    const settings = { target: model.target, shrinkage: model.shrinkage[0], pooling: model.pooling };
    expectClose(QDA.fit(X, y, settings).logDensity(queries), model.logDensity(queries));
    expect(model.score(queries, queryLabels)).toBeGreaterThan(
      QDA.fit(X, y, { target: "diagonal" }).score(queries, queryLabels),
    );
  });

  test("do not override an explicit target", () => {
    expect(QDA.fit(X, y, { target: "diagonal" }).target).toBe("diagonal");
  });
});

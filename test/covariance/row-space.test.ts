// With more columns than rows, the library computes in row space. The reference builds the p × p matrix.
import { describe, expect, test } from "vitest";
import { LDA, QDA } from "../../src/index.ts";
import { computeDotProduct, createRange, multiplyMatrices, subtractVectors } from "../support/algebra.ts";
import { ESTIMATORS } from "../support/configurations.ts";
import { expectClose, expectWarning } from "../support/expect.ts";
import { createRandomTable, type RandomTable } from "../support/random.ts";
import { fitReferenceClassifier, type ReferenceOptions } from "../support/reference.ts";
import { findArgMax, insertColumn } from "../support/tables.ts";

const table = createRandomTable({ rowCount: 22, columnCount: 61, classCount: 3, separation: 0.3 });

function expectMatchesReference(
  estimatorName: "LDA" | "QDA",
  { X, y, queries }: RandomTable,
  options: ReferenceOptions,
  tolerance = 1e-9,
) {
  const model = ESTIMATORS[estimatorName].fit(X, y, options);
  const reference = fitReferenceClassifier(estimatorName, X, y, options);
  // Training rows lie in the row space; queries also have an orthogonal component.
  const rows = [...queries, ...X.slice(0, 3)];
  for (const method of ["mahalanobis", "logDensity", "predictLogProba"] as const) {
    expectClose(model[method](rows), reference[method](rows), tolerance, `${X.length} × ${X[0].length} ${method}`);
  }
  expect(model.predict(rows)).toEqual(reference.predictLogProba(rows).map(findArgMax));
}

describe.each(["LDA", "QDA"] as const)("wide %s", (estimatorName) => {
  test.each<ReferenceOptions>([
    { shrinkage: 0.01 },
    { shrinkage: 0.5 },
    { shrinkage: 1 },
    { shrinkage: 0.5, target: "identity" },
    { shrinkage: 0.5, target: "kurtosis" },
    { shrinkage: 0.5, target: "kurtosis", diagonal: true },
    { shrinkage: 0.5, divisor: "mle" },
    { shrinkage: 0.5, priors: [0.7, 0.2, 0.1] },
    { shrinkage: 0.5, weights: createRange(22).map((i) => (i % 4) * 0.75) },
    { shrinkage: 0.5, diagonal: true },
  ])("matches the reference with %j", (options) => expectMatchesReference(estimatorName, table, options));

  test("matches the reference at the minimum estimated shrinkage", () => {
    expectMatchesReference(estimatorName, table, { shrinkage: 1e-6 }, 1e-6);
  });

  test("matches the reference on both sides of the threshold between dense and row-space fits", () => {
    for (const columnCount of [12, 16, 17, 18, 19, 20, 21, 22, 23, 40, 41, 129]) {
      expectMatchesReference(
        estimatorName,
        createRandomTable({ rowCount: 20, columnCount, classCount: 3, separation: 0.3 }),
        { shrinkage: 0.3 },
      );
    }
  });

  test("matches the reference at every row count", () => {
    for (const rowCount of [...createRange(14).map((i) => i + 4), 31, 32, 33, 65]) {
      expectMatchesReference(
        estimatorName,
        createRandomTable({ rowCount, columnCount: 70, classCount: 2, separation: 0.3 }),
        { shrinkage: 0.3 },
      );
    }
  });

  test("matches the reference with duplicate rows", () => {
    const [X, y] = [table.X.concat(table.X.slice(0, 8)), table.y.concat(table.y.slice(0, 8))];
    expectMatchesReference(estimatorName, { ...table, X, y }, { shrinkage: 0.2 });
  });

  test.each(["ledoit-wolf", "oas", "auto"] as const)("a constant column does not change %s", (shrinkage) => {
    const baseModel = ESTIMATORS[estimatorName].fit(table.X, table.y, { shrinkage });
    const [X, queries] = [table.X, table.queries].map((rows) => insertColumn(rows, 30, () => 0.1));
    const paddedModel = ESTIMATORS[estimatorName].fit(X, table.y, { shrinkage });
    expectWarning(paddedModel, "CONSTANT_COLUMN", /\b30\b/);
    expectClose(paddedModel.shrinkage, baseModel.shrinkage);
    expectClose(paddedModel.logDensity(queries), baseModel.logDensity(table.queries), 1e-8);
  });
});

test.each([0.2, 0.9, 1])("wide QDA matches the reference with pooling %d", (pooling) => {
  expectMatchesReference("QDA", table, { pooling, shrinkage: 0.3 });
  expectMatchesReference("QDA", table, { pooling, shrinkage: 0.3, target: "identity", divisor: "mle" });
});

test("wide QDA with pooling 1 equals wide LDA", () => {
  const { X, y, queries } = table;
  const pooledModel = QDA.fit(X, y, { pooling: 1, shrinkage: 0.3 });
  expectClose(pooledModel.logDensity(queries), LDA.fit(X, y, { shrinkage: 0.3 }).logDensity(queries));
});

test("a wide boundary solves Σ w = μ_b − μ_a", () => {
  const { means, covariances, priors } = fitReferenceClassifier("LDA", table.X, table.y, { shrinkage: 0.3 });
  const { w, c } = LDA.fit(table.X, table.y, { shrinkage: 0.3 }).boundary(0, 2);
  expectClose(multiplyMatrices([w], covariances[0])[0], subtractVectors(means[2], means[0]));
  expectClose(
    c,
    (computeDotProduct(w, means[0]) + computeDotProduct(w, means[2])) / 2 + Math.log(priors[0] / priors[2]),
  );
});

test.each<ReferenceOptions>([
  { shrinkage: 0.01 },
  { shrinkage: 0.5, target: "identity", weights: createRange(260).map((i) => (i === 0 ? 0 : 1 + (i % 3))) },
])("a slightly wide LDA of many rows is dense, and matches the reference with %j", (options) => {
  const largeTable = createRandomTable({ rowCount: 260, columnCount: 270, classCount: 3, separation: 0.3 });
  expect(LDA.fit(largeTable.X, largeTable.y, options).toJSON()).toMatchObject({ covariance: { form: "dense" } });
  expectMatchesReference("LDA", largeTable, options);
});

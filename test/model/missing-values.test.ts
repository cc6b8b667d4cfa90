import { describe, expect, test, vi } from "vitest";
import { Fisher, LDA, QDA } from "../../src/index.ts";
import * as marginals from "../../src/model/marginals.ts";
import { Model } from "../../src/model/model.ts";
import { createRange, multiplyMatrices, subtractVectors, transposeMatrix } from "../support/algebra.ts";
import { CLASSIFIER_CONFIGURATIONS, createConfiguration } from "../support/configurations.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { computeReferenceScatters, createReferenceClassifier, fitReferenceClassifier } from "../support/reference.ts";
import {
  createColumnNames,
  findArgMax,
  insertColumn,
  replaceElement,
  selectByIndex,
  toFlatTable,
  toRecords,
  toRowArrays,
  type Rows,
} from "../support/tables.ts";

const MARGINALIZE = { missing: "marginalize" } as const;

function insertMissingValues(rows: Rows, missingFraction: number, seed = 3): Rows {
  const random = createRandom(seed);
  return rows.map((row) => row.map((value) => (random.nextUniform() < missingFraction ? NaN : value)));
}

/** Scores each row with the means and covariances restricted to its observed columns. */
function computeMarginalOutput(
  reference: Parameters<typeof createReferenceClassifier>[0],
  method: string,
  rows: Rows,
): Rows {
  return rows.map((row) => {
    const observedIndices = createRange(row.length).filter((j) => !Number.isNaN(row[j]));
    const marginalClassifier: any = createReferenceClassifier({
      priors: reference.priors,
      means: reference.means.map((mean) => selectByIndex(mean, observedIndices)),
      covariances: reference.covariances.map((matrix) =>
        selectByIndex(matrix, observedIndices).map((matrixRow) => selectByIndex(matrixRow, observedIndices)),
      ),
    });
    return marginalClassifier[method]([selectByIndex(row, observedIndices)])[0];
  });
}

/** Enough columns for one plan to score every pattern. */
const LARGE_TABLE = createRandomTable({
  rowCount: 300,
  columnCount: 23,
  classCount: 3,
  separation: 0.4,
  queryCount: 20,
});
const LARGE_CONFIGURATIONS = (["LDA", "QDA"] as const).flatMap((estimatorName) => [
  createConfiguration(estimatorName, { name: "23 columns", table: LARGE_TABLE, options: {} }),
  createConfiguration(estimatorName, {
    name: "23 columns, pooled",
    table: LARGE_TABLE,
    options: { shrinkage: 0.1 },
    qdaOptions: { pooling: 1 },
  }),
]);

describe.each([...CLASSIFIER_CONFIGURATIONS, ...LARGE_CONFIGURATIONS])(
  "$name",
  ({ estimatorName, fit, table, options }) => {
    const model = fit().with(MARGINALIZE);
    const reference = fitReferenceClassifier(estimatorName, table.X, table.y, options);
    const queries = [
      ...insertMissingValues(table.queries, 0.3),
      ...table.queries,
      ...insertMissingValues(table.queries, 0.9),
    ];

    test.each(["predictProba", "predictLogProba", "mahalanobis", "logDensity"])(
      "%s matches the marginal distribution",
      (method) => {
        expectClose(model[method](queries), computeMarginalOutput(reference, method, queries));
      },
    );

    test("batch and single-row calls match the marginal distribution", () => {
      const expected = computeMarginalOutput(reference, "predictProba", queries);
      expect(model.predict(toFlatTable(queries))).toEqual(expected.map(findArgMax));
      expect(queries.map((row) => model.predictOne(row))).toEqual(expected.map(findArgMax));
      expectClose(
        queries.map((row) => model.predictProbaOne(row)),
        expected,
      );
    });

    test("complete rows have bit-identical posteriors, and a fully missing row has the priors", () => {
      expect(model.predictProba(table.queries)).toEqual(fit().predictProba(table.queries));
      expectClose(model.predictProbaOne(table.X[0].map(() => null)), model.priors, 1e-15);
      expect(model.predictProba([]).rows).toBe(0);
    });

    test.each([null, undefined, NaN])(
      "%s is a missing value, and an error unless missing is marginalize",
      (missingValue) => {
        const rows = replaceElement(table.queries, 2, 1, missingValue);
        expect(model.predictProba(rows)).toEqual(model.predictProba(replaceElement(table.queries, 2, 1, NaN)));
        for (const strictModel of [fit(), model.with({ missing: "error" }), model.with({ missing: null })]) {
          expectError(() => strictModel.predict(rows), "NON_FINITE", { row: 2, column: 1 }, "row 2, column 1");
        }
      },
    );

    test.each(["", "3", Infinity, true])("%j is still an error", (invalidValue) => {
      const rows = replaceElement(replaceElement(table.queries, 2, 0, null), 2, 3, invalidValue);
      expectError(
        () => model.predict(rows),
        "NON_FINITE",
        { row: 2, column: 3, received: invalidValue },
        "row 2, column 3",
      );
      expectError(() => model.predictOne(rows[2]), "NON_FINITE", "column 3");
    });
  },
);

const smallTable = createRandomTable({ rowCount: 120, columnCount: 6, classCount: 4, separation: 0.8, queryCount: 30 });

test("with components, marginalizes the Gaussians whose means are projected onto those axes", () => {
  const A = toRowArrays(Fisher.fit(smallTable.X, smallTable.y, { components: 2 }).axes);
  const { center, covariance } = computeReferenceScatters(smallTable.X, smallTable.y);
  const reference = fitReferenceClassifier("LDA", smallTable.X, smallTable.y);
  const offsets = reference.means.map((mean) => subtractVectors(mean, center));
  const projectedOffsets = multiplyMatrices(
    multiplyMatrices(multiplyMatrices(offsets, A), transposeMatrix(A)),
    covariance,
  );
  const means = projectedOffsets.map((row) => row.map((value, j) => value + center[j]));
  const queries = insertMissingValues(smallTable.queries, 0.25);
  const model = LDA.fit(smallTable.X, smallTable.y).with({ components: 2, ...MARGINALIZE });
  expectClose(model.predictProba(queries), computeMarginalOutput({ ...reference, means }, "predictProba", queries));
});

test("an ignored column may be missing without affecting the indices of other columns", () => {
  const model = QDA.fit(
    insertColumn(smallTable.X, 1, () => 4),
    smallTable.y,
  ).with(MARGINALIZE);
  const queries = insertMissingValues(smallTable.queries, 0.25);
  const expected = computeMarginalOutput(
    fitReferenceClassifier("QDA", smallTable.X, smallTable.y),
    "logDensity",
    queries,
  );
  expectClose(model.logDensity(insertColumn(queries, 1, (_, i) => (i % 2 ? NaN : 4))), expected);
});

test("an absent key is missing, and a missing category makes all its indicators missing", () => {
  const features = [...createColumnNames(4), "size=m", "size=l"];
  const model = LDA.fit(smallTable.X, smallTable.y, { features }).with({
    categories: { size: ["s", "m", "l"] },
    ...MARGINALIZE,
  });
  const [{ x1: _, ...record }] = toRecords([[1, 2, 3, 4]]);
  for (const row of [record, { ...record, size: null }]) {
    expect(model.predictProbaOne(row)).toEqual(model.predictProbaOne([1, NaN, 3, 4, NaN, NaN]));
  }
  expect(model.predictProbaOne({ ...record, size: "l" })).toEqual(model.predictProbaOne([1, NaN, 3, 4, 0, 1]));
});

test("a table of several blocks preserves row order, and errors report absolute row indices", () => {
  const model = QDA.fit(smallTable.X, smallTable.y).with(MARGINALIZE);
  const distinctRows = insertMissingValues(smallTable.queries, 0.2);
  const repeatedRows = createRange(170_000).map((i) => distinctRows[i % distinctRows.length]);
  const labels = model.predict(distinctRows);
  expect(model.predict(repeatedRows)).toEqual(repeatedRows.map((_, i) => labels[i % distinctRows.length]));
  expectClose(
    toRowArrays(model.predictProba(repeatedRows)).slice(-20),
    repeatedRows.slice(-20).map((row) => model.predictProbaOne(row)),
  );
  expectError(
    () => model.predict(replaceElement(repeatedRows, 160_001, 2, "x")),
    "NON_FINITE",
    { row: 160_001, column: 2 },
    "row 160001",
  );
  expectError(
    () => model.predict(repeatedRows.with(160_001, [NaN, 1e200, 0, 0, 0, 0])),
    "OUT_OF_RANGE",
    { row: 160_001 },
    "row 160001",
  );
});

test("a missing-value pattern is factored once while cached, and the least recently used is evicted", () => {
  const { X, y } = createRandomTable({ rowCount: 400, columnCount: 130, classCount: 2 });
  const model = LDA.fit(X, y).with(MARGINALIZE);
  // With over half of the columns missing, each pattern has its own plan.
  const createIncompleteRow = (...missingColumns: number[]) =>
    X[0].map((value, j) => (j >= 60 || missingColumns.includes(j) ? NaN : value));
  const marginalSpy = vi.spyOn(marginals, "marginalizeGaussians");
  model.predictOne(createIncompleteRow(1));
  for (let i = 0; i < 400; i++) {
    model.predictProbaOne(createIncompleteRow(0));
    model.predictOne(createIncompleteRow(i % 50, 50 + Math.floor(i / 50)));
  }
  expect(marginalSpy).toHaveBeenCalledTimes(402);
  model.predictOne(createIncompleteRow(1));
  expect(marginalSpy).toHaveBeenCalledTimes(403);
  marginalSpy.mockRestore();
});

describe.each([
  ["LDA", LDA],
  ["QDA", QDA],
] as const)("%s with many patterns", (_, estimator) => {
  const { X, y } = LARGE_TABLE;
  const queries = insertMissingValues(X, 0.15);
  /** Explaining a row always factors its marginal. */
  function expectFactoredLogOdds(model, rows: Rows) {
    const logOdds = toRowArrays(model.predictLogProba(rows)).map(([a, b]) => b - a);
    expectClose(
      logOdds,
      rows.map((row) => model.explain(row, 0, 1).logOdds),
    );
  }

  test("no pattern is factored, and a row scores the same alone and in a batch", () => {
    const model = estimator.fit(X, y).with(MARGINALIZE);
    using marginalSpy = vi.spyOn(marginals, "marginalizeGaussians");
    expect(toRowArrays(model.predictProba(queries))).toEqual(queries.map((row) => [...model.predictProbaOne(row)]));
    expect(marginalSpy).not.toHaveBeenCalled();
  });

  test.each([{}, { powerTransform: true }, { select: 12 }])("calibration applies with %j", (options) => {
    const changes = { temperature: 1.7, classOffsets: [0.3, -2, 1], ...MARGINALIZE };
    expectFactoredLogOdds(estimator.fit(X, y, options).with(changes), queries);
  });

  test("a dependent column still stands in, and a shift or a separating column costs no digits", () => {
    const transforms = [
      (rows: Rows) => insertColumn(rows, 23, (row) => row[1] + row[2]),
      (rows: Rows) => rows.map((row) => row.map((value, j) => 1e4 * j + value)),
      (rows: Rows) => rows.map((row, i) => row.with(4, row[4] + 1e7 * y[i])),
    ];
    for (const rows of transforms.map((transformRows) => transformRows(X))) {
      const incomplete = insertMissingValues(rows, 0.15).map((row) => row.with(4, NaN));
      expectFactoredLogOdds(estimator.fit(rows, y).with(MARGINALIZE), incomplete);
    }
  });

  test("of two nearly equal columns, only a missing one is factored", () => {
    const random = createRandom(4);
    const rows = X.map((row) => row.with(1, row[0] + 3e-4 * random.nextNormal()));
    const model = estimator.fit(rows, y).with(MARGINALIZE);
    using marginalSpy = vi.spyOn(marginals, "marginalizeGaussians");
    model.predict(rows.map((row, i) => row.with(i % 23, NaN)));
    expect(marginalSpy.mock.calls.map(([, columns]) => [...columns])).toEqual([[0], [1]]);
  });

  test("a nearly singular covariance has one plan, which gives the distances of the marginals", () => {
    // Each row is 3 shared factors plus a little noise.
    const random = createRandom(5);
    const factors = multiplyMatrices(
      X.map((row) => row.slice(0, 3)),
      random.nextNormalRows(3, 23),
    );
    const rows = factors.map((row) => row.map((value) => value + 2e-3 * random.nextNormal()));
    const incomplete = insertMissingValues(rows.slice(0, 20), 0.15);
    const reference = fitReferenceClassifier(estimator === LDA ? "LDA" : "QDA", rows, y);
    const model = estimator.fit(rows, y, { shrinkage: 0 }).with(MARGINALIZE);
    using marginalSpy = vi.spyOn(marginals, "marginalizeGaussians");
    // The condition number is about 1e7, which also limits the reference.
    expectClose(model.mahalanobis(incomplete), computeMarginalOutput(reference, "mahalanobis", incomplete), 1e-7);
    expect(marginalSpy).not.toHaveBeenCalled();
  });

  test.each([false, true])("a huge value beside a missing one overflows; powerTransform: %s", (powerTransform) => {
    const small = X.map((row) => row.map((value) => value / 1000));
    const model = estimator.fit(small, y, { powerTransform }).with(MARGINALIZE);
    expectError(() => model.predict([small[0], small[1].with(0, NaN).with(3, 1.7e308)]), "OUT_OF_RANGE", { row: 1 });
  });

  test("the distance from a class mean is never negative", () => {
    const model = estimator.fit(X, y).with(MARGINALIZE);
    const means = insertMissingValues(
      createRange(60).map((i) => toRowArrays(model.means)[i % 3]),
      0.3,
    );
    const distances = toRowArrays(model.mahalanobis(means)).map((row, i) => row[i % 3]);
    expect(distances.every((distance) => distance >= 0 && distance < 1e-12)).toBe(true);
  });
});

test("under components, many patterns give the log-odds of their factored marginals", () => {
  const { X, y } = LARGE_TABLE;
  const model = LDA.fit(X, y).with({ components: 1, temperature: 1.7, ...MARGINALIZE });
  const queries = insertMissingValues(X, 0.15);
  const expected = queries.map((row) => model.explain(row, 0, 1).logOdds);
  expectClose(
    toRowArrays(model.predictLogProba(queries)).map(([a, b]) => b - a),
    expected,
  );
  expectClose(model.mahalanobis(queries), model.with({ components: null }).mahalanobis(queries));
});

test("transform requires every feature", () => {
  const model = LDA.fit(smallTable.X, smallTable.y).with(MARGINALIZE);
  expectError(() => model.transform(replaceElement(smallTable.queries, 1, 1, null)), "NON_FINITE");
  expectError(() => model.with({ missing: "impute" as any }), "INVALID_OPTION", "marginalize");
});

describe("a wide model", () => {
  const table = createRandomTable({ rowCount: 24, columnCount: 90, classCount: 3, separation: 0.1, queryCount: 6 });
  const queries = [...insertMissingValues(table.queries, 0.05), ...insertMissingValues(table.queries, 0.5)];

  test.each([
    ["LDA", { shrinkage: 0.2 }],
    ["LDA", { shrinkage: 1e-3 }],
    ["QDA", { shrinkage: 0.3, pooling: 0 }],
    ["QDA", { shrinkage: 0.3, pooling: 0.5 }],
  ] as const)("%s with %j scores every pattern with one plan", (estimatorName, options) => {
    const model = { LDA, QDA }[estimatorName].fit(table.X, table.y, options).with(MARGINALIZE);
    expect(Model.getParameters(model).gaussians.covariances.form).toBe("wide");
    const reference = fitReferenceClassifier(estimatorName, table.X, table.y, options);
    using spy = vi.spyOn(marginals, "marginalizeGaussians");
    for (const method of ["predictLogProba", "mahalanobis", "logDensity"])
      expectClose(model[method](queries), computeMarginalOutput(reference, method, queries));
    expect(queries.map((row) => [...model.predictProbaOne(row)])).toEqual(toRowArrays(model.predictProba(queries)));
    expect(spy).not.toHaveBeenCalled();
  });
});

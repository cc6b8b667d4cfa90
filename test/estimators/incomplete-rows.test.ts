import { describe, expect, test } from "vitest";
import { crossValidate, Fisher, LDA, QDA } from "../../src/index.ts";
import { computeSum, createRange } from "../support/algebra.ts";
import { expectClose, expectError, expectWarning, getWarningCodes } from "../support/expect.ts";
import { loadFixture, loadTable } from "../support/fixtures.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { createReferenceClassifier } from "../support/reference.ts";
import { computeMetrics, sampleClasses } from "../support/samples.ts";
import { insertColumn, replaceElement, toRecords, toRowArrays, type Rows } from "../support/tables.ts";

const missing = "marginalize";
const { X, y, queries } = createRandomTable({ rowCount: 300, columnCount: 4, classCount: 3 });

function removeValues(rows: Rows, fraction: number, seed = 3): Rows {
  const random = createRandom(seed);
  return rows.map((row) => row.map((value) => (random.nextUniform() < fraction ? NaN : value)));
}

test.each(loadFixture("iterative").cases as any[])("QDA equals R's norm on $name", ({ name, incomplete }) => {
  const table = loadTable(name);
  const rows = table.X.map((row, i) => row.map((value, j) => ((7 * (i + 1) + 3 * (j + 1)) % 11 < 2 ? NaN : value)));
  const model = QDA.fit(rows, table.y, { missing, divisor: "mle" });
  const [means, covariances] = ["mean", "covariance"].map((key) => incomplete.map((fit) => fit[key]));
  const reference = createReferenceClassifier({ means, covariances, priors: model.priors });
  expectClose(model.mahalanobis(table.X), reference.mahalanobis(table.X), 5e-4);
  expect(model.warnings).toEqual([]);
});

test("LDA equals the closed form for one incomplete column (Anderson 1957)", () => {
  const rows = X.map(([a, b]) => [a, a > 0.5 ? NaN : b]);
  const model = LDA.fit(rows, y, { missing, divisor: "mle" });
  const center = (indices: number[], j: number) => {
    const means = createRange(3)
      .map((k) => indices.filter((i) => y[i] === k))
      .map((members) => computeSum(members.map((i) => X[i][j])) / members.length);
    return { means, residuals: indices.map((i) => X[i][j] - means[y[i]]) };
  };
  const averageProducts = (a: number[], b: number[]) => computeSum(a.map((value, i) => value * b[i])) / a.length;
  const complete = createRange(X.length).filter((i) => X[i][0] <= 0.5);
  const [all, first, second] = [center(createRange(X.length), 0), center(complete, 0), center(complete, 1)];
  const slope = averageProducts(first.residuals, second.residuals) / averageProducts(first.residuals, first.residuals);
  const residualVariance =
    averageProducts(second.residuals, second.residuals) - slope * averageProducts(first.residuals, second.residuals);
  const variance = averageProducts(all.residuals, all.residuals);
  const reference = createReferenceClassifier({
    means: all.means.map((mean, k) => [mean, second.means[k] + slope * (mean - first.means[k])]),
    covariances: [
      [
        [variance, slope * variance],
        [slope * variance, residualVariance + slope ** 2 * variance],
      ],
    ],
    priors: model.priors,
  });
  const pairs = queries.map((row) => row.slice(0, 2));
  expectClose(model.mahalanobis(pairs), reference.mahalanobis(pairs), 1e-3);
});

test("a diagonal fit has the moments of the observed values", () => {
  const rows = removeValues(X, 0.3);
  const model = QDA.fit(rows, y, { missing, diagonal: true, divisor: "mle" });
  const column = QDA.fit(
    ...([
      rows.flatMap((row) => (Number.isNaN(row[2]) ? [] : [[row[2]]])),
      y.filter((_, i) => !Number.isNaN(rows[i][2])),
    ] as const),
    { divisor: "mle" },
  );
  expectClose(model.logDensity([[NaN, NaN, 0.7, NaN]]), column.logDensity([[0.7]]), 1e-8);
});

describe.each([LDA, QDA])("$kind", (estimator) => {
  test("a complete table gives the usual model, which then scores incomplete rows", () => {
    expect(estimator.fit(X, y, { missing }).toJSON()).toEqual(estimator.fit(X, y).with({ missing }).toJSON());
  });

  test("null, undefined and NaN are missing; any other invalid value is an error", () => {
    const expected = estimator.fit(replaceElement(X, 5, 1, NaN), y, { missing }).predictProba(queries);
    for (const value of [null, undefined]) {
      const model = estimator.fit(toRecords(replaceElement(X, 5, 1, value)), y, { missing });
      expect(model.predictProba(queries)).toEqual(expected);
    }
    for (const value of [Infinity, "2"])
      expectError(
        () => estimator.fit(replaceElement(removeValues(X, 0.1), 250, 1, value), y, { missing }),
        "NON_FINITE",
        { row: 250, column: 1 },
      );
  });

  test("keeps a class that never has some columns, and a column that no row has", () => {
    const hideColumns = (rows: Rows) =>
      rows.map((row, i) => [...(i % 3 === 2 ? [row[0], row[1], NaN, NaN] : row), NaN]);
    const model = estimator.fit(hideColumns(X), y, { missing });
    expectWarning(model, "UNOBSERVED_COLUMN", "columns 2, 3, 4");
    expect(model.selectedFeatures).toEqual([0, 1, 2, 3]);
    const narrow = estimator.fit(
      X.map((row) => row.slice(0, 2)),
      y,
    );
    const rows = queries.map((row) => [row[0], row[1], NaN, NaN, NaN]);
    expectClose(model.predictProba(rows), narrow.predictProba(queries.map((row) => row.slice(0, 2))), 1e-4);
  });

  test("finds a redundant column", () => {
    const model = estimator.fit(
      removeValues(
        insertColumn(X, 4, (row) => row[0] + row[1]),
        0.1,
      ),
      y,
      { missing },
    );
    expect(getWarningCodes(model)).toEqual(["DEPENDENT_COLUMN"]);
    expectClose(
      model.predictProba(insertColumn(queries, 4, (row) => row[0] + row[1])),
      estimator.fit(X, y).predictProba(queries),
      0.15,
    );
  });

  test.each([20, 200])(
    "imputation does not leak the labels of %d columns of noise into tuning or validation",
    (columnCount) => {
      const [training, test] = [1, 2].map((seed) =>
        sampleClasses([18, 18], (_, random) => random.nextNormalRows(1, columnCount)[0], seed),
      );
      const rows = removeValues(training.X, 0.4);
      expect(computeMetrics(estimator.fit(rows, training.y, { missing }), test).confidence).toBeLessThan(0.72);
      expect(crossValidate(estimator, rows, training.y, { missing, folds: 3 }).accuracy).toBeLessThan(0.72);
    },
  );
});

test("a QDA class whose observed values are constant is singular, as in a complete table", () => {
  const rows = removeValues(
    X.map((row, i) => (y[i] === 0 ? row.with(1, 4) : row)),
    0.1,
  );
  expect(getWarningCodes(QDA.fit(rows, y, { missing }))).toEqual(["AUTO_SHRINKAGE"]);
});

test("Fisher trains on incomplete rows", () => {
  const rows = removeValues(X, 0.2);
  const [fisher, linear] = [Fisher, LDA].map((estimator) => estimator.fit(rows, y, { missing }));
  expectClose(fisher.transform(queries), toRowArrays(linear.transform(queries)), 1e-12);
  expect(fisher.settings).toEqual({});
});

describe.each([
  [30, 2],
  [8, 20],
])("the only incomplete row of %i × %i", (rowCount, columnCount) => {
  const { X, y } = createRandomTable({ rowCount, columnCount, classCount: 2 });
  const incomplete = replaceElement(X, 0, 1, NaN);
  const weights = X.map((_, i) => Number(i > 0));

  test.each([{}, { robust: true }, { powerTransform: true }, { diagonal: true }])(
    "may have weight 0 or be held out, with %j",
    (rowOptions) => {
      const options = { ...rowOptions, shrinkage: 0.3, missing: "marginalize" } as const;
      // The robust iteration converges to 1e-5, and may take one more step.
      const tolerance = rowOptions.robust ? 1e-6 : 1e-9;
      const expected = LDA.fit(X.slice(1), y.slice(1), options).predictProba(X);
      for (const labels of [y, y.with(0, 2)])
        expectClose(LDA.fit(incomplete, labels, { ...options, weights }).predictProba(X), expected, tolerance);
      expect(crossValidate(LDA, incomplete, y, { ...options, folds: 4 }).logLoss).toBeLessThan(Infinity);
    },
  );
});

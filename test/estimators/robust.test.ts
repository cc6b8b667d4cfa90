import { describe, expect, test } from "vitest";
import { Fisher, LDA, QDA } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectClose, expectError, expectWarning, getWarningCodes } from "../support/expect.ts";
import { loadFixture, loadTable } from "../support/fixtures.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { computeClassMoments, createReferenceClassifier } from "../support/reference.ts";
import { insertColumn, replaceElement, toRowArrays } from "../support/tables.ts";

const { X, y, queries } = createRandomTable({ rowCount: 240, columnCount: 5, classCount: 3 });

describe.each(loadFixture("iterative").cases as any[])("on $name", ({ name, robust, ...posteriors }) => {
  const table = loadTable(name);
  const rows = table.X.filter((_, i) => i % 5 === 0);

  test("QDA equals MASS::cov.trob, iterated to convergence", () => {
    const model = QDA.fit(table.X, table.y, { robust: { degreesOfFreedom: 4 } });
    const [means, covariances] = ["mean", "covariance"].map((key) => robust.map((fit) => fit[key]));
    const reference = createReferenceClassifier({ means, covariances, priors: model.priors });
    expectClose(model.mahalanobis(rows), reference.mahalanobis(rows), 1e-4);
    expect([model.degreesOfFreedom, model.divisor, model.warnings]).toEqual([4, "mle", []]);
  });

  // MASS stops when no weight changes by 0.01. With vehicle's 18 columns, its scale is then still a tenth from the limit.
  test.each([LDA, QDA])('$kind is as close to MASS\'s method "t" as that is to its limit', (estimator) => {
    const model = estimator.fit(table.X, table.y, { robust: true });
    expectClose(model.predictProba(rows), posteriors[estimator.kind], name === "vehicle" ? 0.05 : 0.01);
  });
});

test.each([3, 5, 30])("LDA solves the likelihood equations of a t distribution with ν = %d", (degreesOfFreedom) => {
  const model = LDA.fit(X, y, { robust: { degreesOfFreedom } });
  const factor = degreesOfFreedom / (degreesOfFreedom - 2);
  const distances = toRowArrays(model.mahalanobis(X));
  const weights = y.map((k, i) => (degreesOfFreedom + 5) / (degreesOfFreedom + factor * distances[i][k]));
  const moments = computeClassMoments(X, y, weights);
  const covariance = createRange(5).map((i) =>
    createRange(5).map((j) => (factor * moments.reduce((sum, { scatter }) => sum + scatter[i][j], 0)) / X.length),
  );
  const reference = createReferenceClassifier({
    means: moments.map(({ mean }) => mean),
    covariances: [covariance],
    priors: model.priors,
  });
  expectClose(distances, reference.mahalanobis(X), 1e-4);
  expectClose(model.priors, [1 / 3, 1 / 3, 1 / 3], 1e-15);
});

describe.each([LDA, QDA])("$kind", (estimator) => {
  const fitRobust = (rows, options = {}) => estimator.fit(rows, y, { robust: true, ...options });
  const clean = fitRobust(X).predictProba(queries);

  test("approaches the maximum-likelihood Gaussian fit as ν grows", () => {
    const model = fitRobust(X, { robust: { degreesOfFreedom: 1e12 } });
    expectClose(model.predictProba(queries), estimator.fit(X, y, { divisor: "mle" }).predictProba(queries), 1e-9);
  });

  test.each([30, 1e6, 1e40])("is hardly moved by rows of %d", (value) => {
    const model = fitRobust(
      X.map((row, i) => (i === 7 || i === 11 ? row.map((_, j) => (j === i % 5 ? value : row[j])) : row)),
    );
    const { data } = model.predictProba(queries);
    expect(Math.max(...data.map((posterior, i) => Math.abs(posterior - clean.data[i])))).toBeLessThan(0.12);
    expect(model.warnings).toEqual([]);
  });

  test("does not depend on units, or on a redundant column", () => {
    const convert = (rows) =>
      insertColumn(rows, 5, (row) => row[0] - row[3]).map((row) => row.map((x, j) => 10 ** (3 * j - 6) * (x + 50)));
    const model = fitRobust(convert(X));
    expectClose(model.predictProba(convert(queries)), clean, 1e-4);
    expect(getWarningCodes(model)).toEqual(["DEPENDENT_COLUMN"]);
  });

  test("keeps the variance of a rare indicator, and names it", () => {
    const model = fitRobust(insertColumn(X, 5, (_, i) => Number(i % 20 < 1)));
    expect(getWarningCodes(model)).toEqual(["TIED_COLUMN"]);
    expectWarning(model, "TIED_COLUMN", "column 5");
    // A fraction of 1/20 puts the value 1 at a squared distance of about 19.
    expect(model.mahalanobis([toRowArrays(model.means)[0].with(5, 1)]).data[0]).toBeLessThan(60);
  });

  test("warns if nearly identical rows leave the likelihood without a maximum", () => {
    const random = createRandom(2);
    // No value is tied, so only the iteration can detect this.
    const rows = y.map((k, i) => createRange(12).map(() => k + (i % 30 < 21 ? 1e-9 : 1) * random.nextNormal()));
    const model = fitRobust(rows);
    expectWarning(model, "NOT_CONVERGED", "robust");
    expect(
      model.score(
        rows.filter((_, i) => i % 30 < 21),
        y.filter((_, i) => i % 30 < 21),
      ),
    ).toBe(1);
  });

  test("downweights an outlying row of a wide table", () => {
    const wide = createRandomTable({ rowCount: 30, columnCount: 200, classCount: 3 });
    const rows = wide.X.with(
      0,
      wide.X[0].map((value) => 1000 * value),
    );
    const [robust, plain] = [true, false].map((isRobust) =>
      estimator.fit(rows, wide.y, { robust: isRobust, shrinkage: 0.5 }),
    );
    const expected = estimator.fit(wide.X.slice(1), wide.y.slice(1), { shrinkage: 0.5 }).means.data;
    const computeError = ({ means }) => Math.max(...expected.map((mean, i) => Math.abs(mean - means.data[i])));
    expect(computeError(robust)).toBeLessThan(0.5);
    expect(computeError(plain)).toBeGreaterThan(100);
  });
});

test("Fisher's axes are those of the robust LDA", () => {
  const [fisher, linear] = [Fisher, LDA].map((estimator) => estimator.fit(X, y, { robust: true }));
  expectClose(fisher.transform(queries), linear.transform(queries), 1e-12);
});

test("invalid options and values are refused", () => {
  for (const robust of ["t", 5, { degreesOfFreedom: 2 }, { degreesOfFreedom: Infinity }, { degreesOfFreedom: "5" }])
    expectError(() => LDA.fit(X, y, { robust } as any), "INVALID_OPTION", { parameter: "robust" });
  expectError(() => LDA.fit(X, y, { robust: { nu: 5 } } as any), "INVALID_OPTION", { parameter: "nu" });
  expectError(() => LDA.fit(X, y, { robust: true, divisor: "unbiased" }), "INVALID_OPTION", { parameter: "divisor" });
  expectError(() => LDA.fit(replaceElement(X, 9, 2, NaN), y, { robust: true }), "NON_FINITE", { row: 9, column: 2 });
});

test("QDA does not take a repeated row for the whole class", () => {
  const table = createRandomTable({ rowCount: 600, columnCount: 5, classCount: 2, queryCount: 1000 });
  const rows = table.X.map((row, i) => (table.y[i] === 0 && i < 280 ? row.map(() => 0) : row));
  const model = QDA.fit(rows, table.y, { robust: true });
  expectWarning(model, "TIED_ROWS", "robust");
  expectClose(
    model.predictProba(table.queries),
    QDA.fit(rows, table.y, { divisor: "mle" }).predictProba(table.queries),
  );
});

test("tiny weights do not inflate the variance of missing values without bound", () => {
  const rows = [
    [1, 2],
    [1e12, 1e12],
    [NaN, -760],
    [1, 473],
    [1, -732],
    [1, 1e12],
    [1e12, 151],
    [NaN, 888],
    [NaN, 876],
    [1, 0],
  ];
  const model = QDA.fit(rows, [0, 1, 2, 0, 2, 2, 0, 1, 2, 0], {
    robust: true,
    diagonal: true,
    missing: "marginalize",
    powerTransform: true,
  });
  expect(model.predict([[1, 300]])).toEqual([0]);
});

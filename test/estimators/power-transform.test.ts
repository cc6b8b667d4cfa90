import { expect, test } from "vitest";
import { LDA, QDA } from "../../src/index.ts";
import { computeSum, createRange } from "../support/algebra.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { computeClassMoments, fitReferenceClassifier } from "../support/reference.ts";
import { computeMetrics, sampleClasses } from "../support/samples.ts";
import { replaceElement, toRowArrays, type Rows } from "../support/tables.ts";

/** Log-normal, skewed to the left, Gaussian with a large mean, counts, an indicator, and a constant. */
const sampleSkewed = (seed: number) =>
  sampleClasses(
    [200, 200],
    (k, { nextNormal, nextUniform }) => [
      Math.exp(6 + 2 * (k + nextNormal())),
      -Math.exp(0.4 * (k + nextNormal())),
      1e9 + k + nextNormal(),
      Math.floor(Math.exp(k + nextNormal())),
      Number(nextUniform() < 0.2),
      7,
    ],
    seed,
  );
const { X, y } = sampleSkewed(1);
const queries = sampleSkewed(2).X.slice(0, 30);

function computeYeoJohnson(u: number, lambda: number): number {
  return u >= 0 ? ((1 + u) ** lambda - 1) / lambda : -((1 - u) ** (2 - lambda) - 1) / (2 - lambda);
}

function transformRows(rows: Rows, { origin, scale, lambdas }): Rows {
  return rows.map((row) => row.map((x, j) => computeYeoJohnson((x - origin[j]) * scale[j], lambdas[j])));
}

test("λ maximizes the likelihood of Gaussian classes with one variance", () => {
  const { origin, scale, lambdas } = LDA.fit(X, y, { powerTransform: true }).powerTransform!;
  for (const j of createRange(4)) {
    const values = X.map((row) => (row[j] - origin[j]) * scale[j]);
    const computeLikelihood = (lambda: number) => {
      const moments = computeClassMoments(
        values.map((u) => [computeYeoJohnson(u, lambda)]),
        y,
      );
      const logSum = computeSum(values.map((u) => Math.sign(u) * Math.log1p(Math.abs(u))));
      return (
        (-X.length / 2) * Math.log(computeSum(moments.map(({ scatter }) => scatter[0][0]))) + (lambda - 1) * logSum
      );
    };
    for (const step of [-0.003, 0.003])
      expect(computeLikelihood(lambdas[j] + step)).toBeLessThan(computeLikelihood(lambdas[j]));
  }
  expectClose(lambdas[0], 0, 0.05);
  expectClose(lambdas[2], 1, 0.2);
  expect(lambdas.slice(4)).toEqual([1, 1]);
});

test.each([LDA, QDA])("$kind is the plain fit of the transformed rows", (estimator) => {
  const rows = X.map((row) => row.slice(0, 5));
  const model = estimator.fit(rows, y, { powerTransform: true });
  const name = estimator === LDA ? "LDA" : "QDA";
  const reference = fitReferenceClassifier(name, transformRows(rows, model.powerTransform!), y);
  const newRows = queries.map((row) => row.slice(0, 5));
  const transformed = transformRows(newRows, model.powerTransform!);
  expectClose(model.means, reference.means, 1e-10);
  expectClose(model.predictLogProba(newRows), reference.predictLogProba(transformed), 1e-9);
  expectClose(model.mahalanobis(newRows), reference.mahalanobis(transformed), 1e-9);
  expect(newRows.map((row) => [...model.predictProbaOne(row)])).toEqual(toRowArrays(model.predictProba(newRows)));
  const [first, second] = model.predictLogProba([newRows[0]]).data;
  expectClose(model.explain(newRows[0], 0, 1).logOdds, second - first, 1e-9);
});

test("logDensity integrates to 1 in the original units, also where a column is missing", () => {
  const model = QDA.fit(
    X.map((row) => [row[0], row[1], row[5]]),
    y,
    { powerTransform: true },
  ).with({ missing: "marginalize" });
  const step = 0.002;
  const grid = createRange(8000).map((i) => [NaN, -14 + step * i, 7]);
  const densities = toRowArrays(model.logDensity(grid));
  expectClose(
    [0, 1].map((k) => step * computeSum(densities.map((row) => Math.exp(row[k])))),
    [1, 1],
    1e-3,
  );
});

test.each([1e-9, 1e12])("posteriors do not depend on a unit of %d", (unit) => {
  const convert = (rows: Rows) => rows.map((row) => row.map((value) => value * unit));
  const [expected, actual] = [(rows: Rows) => rows, convert].map((map) =>
    LDA.fit(map(X), y, { powerTransform: true }).predictProba(map(queries)),
  );
  expectClose(actual, expected, 1e-5);
});

test("log-normal classes are separated nearly as well as by Bayes' rule, which has 84.1%", () => {
  const [training, test] = [1, 2].map((seed) =>
    sampleClasses([1500, 1500], (k, random) => createRange(4).map(() => Math.exp(2 * (k + random.nextNormal()))), seed),
  );
  const [plain, transformed] = [false, true].map(
    (powerTransform) => computeMetrics(LDA.fit(training.X, training.y, { powerTransform }), test).accuracy,
  );
  expect(plain).toBeLessThan(0.76);
  expect(transformed).toBeGreaterThan(0.825);
});

test("an invalid value is located, in training and in scoring", () => {
  expectError(() => LDA.fit(replaceElement(X, 3, 1, NaN), y, { powerTransform: true }), "NON_FINITE", {
    row: 3,
    column: 1,
  });
  const model = LDA.fit(X, y, { powerTransform: true });
  for (const value of [NaN, Infinity, -Infinity])
    for (const column of [0, 1, 5])
      expectError(() => model.predict(replaceElement(queries, 4, column, value)), "NON_FINITE", { row: 4, column });
  expectError(() => model.predict(replaceElement(queries, 4, 1, 1e300)), "OUT_OF_RANGE", { row: 4 });
});

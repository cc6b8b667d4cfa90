// Very wide tables are tuned after projection onto their row space. The projection must not degrade the tuning.
import { expect, test } from "vitest";
import { EstimationContext } from "../../src/covariance/estimation-context.ts";
import { projectOntoRowSpace, shouldProjectOntoRowSpace } from "../../src/covariance/row-space/projection.ts";
import { readValues } from "../../src/data/table.ts";
import { getScatterForm, readFitArguments } from "../../src/estimators/fit.ts";
import { LDA } from "../../src/index.ts";
import { computeMoments } from "../../src/statistics/moments.ts";
import { computeDotProduct, computeSum, createRange, subtractVectors } from "../support/algebra.ts";
import { expectClose, expectPosteriors } from "../support/expect.ts";
import { splitTable } from "../support/fixtures.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { selectByIndex, toFlatTable, toRowArrays, type Rows } from "../support/tables.ts";

const { X, y, queries } = createRandomTable({ rowCount: 48, columnCount: 240, classCount: 3, separation: 0.3 });

function createEstimationContext(rows: Rows, labels: (string | number)[], options = {}) {
  const fit = readFitArguments("lda", rows, labels, options);
  const moments = computeMoments(fit.dataset, getScatterForm(fit));
  return { dataset: fit.dataset, context: new EstimationContext(moments, fit.settings, []) };
}

test("projection requires enough rows, a high ratio of columns to rows, and a full covariance", () => {
  const usesProjection = (rows: Rows, options = {}) =>
    shouldProjectOntoRowSpace(createEstimationContext(rows, y.slice(0, rows.length), options).context);
  expect(usesProjection(X)).toBe(true);
  expect(usesProjection(X, { diagonal: true })).toBe(false);
  expect(usesProjection(X.slice(0, 20))).toBe(false);
  expect(usesProjection(X.map((row) => row.slice(0, 100)))).toBe(false);
});

test.each([
  ["distinct rows", X],
  ["repeated rows", X.map((_, i) => X[i % 40])],
  ["distant classes", X.map((row, i) => row.map((value) => value + 1e4 * Number(y[i] === y[0])))],
])("projection preserves the distances between %s, up to a common scale", (_, rows) => {
  const { context, dataset } = createEstimationContext(rows, y, { target: "identity", shrinkage: "auto" });
  const { table } = projectOntoRowSpace(context, dataset);
  const projectedRows = toRowArrays({ data: readValues(table), rows: table.rowCount, cols: table.columnCount });
  const computeSquaredDistances = (points: Rows) =>
    points.flatMap((a) => points.map((b) => computeDotProduct(subtractVectors(a, b), subtractVectors(a, b))));
  const expected = computeSquaredDistances(rows).map((distance) => distance / context.target[0]);
  // A distance from inner products has the rounding error of the largest distance. The jitter adds 1e-12 times the
  // squared norms of two residuals, each less than twice the column count.
  const roundingBound = 16 * Number.EPSILON * Math.max(...expected) + 4e-12 * rows[0].length;
  expect(
    computeSquaredDistances(projectedRows).filter(
      (actual, i) => !(Math.abs(actual - expected[i]) <= 1e-9 * expected[i] + roundingBound),
    ),
  ).toEqual([]);
});

test("tuning is invariant to column scale", () => {
  const rescaleColumns = (rows: Rows) => rows.map((row) => row.map((value, j) => (value + j) * 10 ** ((j % 13) - 6)));
  expectClose(
    LDA.fit(rescaleColumns(X), y).predictProba(rescaleColumns(queries)),
    LDA.fit(X, y).predictProba(queries),
    1e-6,
  );
});

test("accepts rows of weight 0, a constant column, and a column that determines the class", () => {
  const rows = X.map((row, i) => [7, Number(y[i] === y[0]), ...row]);
  const weights = createRange(rows.length).map((i) => (i % 8 === 7 ? 0 : 1));
  const retainedIndices = createRange(rows.length).filter((i) => weights[i] > 0);
  const proba = LDA.fit(toFlatTable(rows), y, { weights }).predictProba(rows);
  expectPosteriors(proba);
  expectClose(
    proba,
    LDA.fit(selectByIndex(rows, retainedIndices), selectByIndex(y, retainedIndices)).predictProba(rows),
    1e-6,
  );
});

test("tuning on 44 mayonnaise spectra selects low shrinkage, and classifies the test rows", () => {
  const { train, test: testSubset } = splitTable("mayonnaise");
  const sampleIndices = createRange(train.y.length).filter((i) => i % 5 < 2);
  const [rows, labels] = [selectByIndex(train.X, sampleIndices), selectByIndex(train.y, sampleIndices)];
  expect(shouldProjectOntoRowSpace(createEstimationContext(rows, labels).context)).toBe(true);
  const model = LDA.fit(rows, labels);
  expect(model.shrinkage).toBeLessThan(0.01);
  expect(model.score(testSubset.X, testSubset.y)).toBeGreaterThan(0.9);
});

test("tuning on independent columns selects high shrinkage", () => {
  const shrinkages = createRange(8).map((seed) => {
    const random = createRandom(seed + 1);
    const labels = createRange(60).map((i) => i % 3);
    const means = createRange(3).map(() => createRange(600).map(() => 0.17 * random.nextNormal()));
    const rows = labels.map((k) => means[k].map((mean) => mean + random.nextNormal()));
    return LDA.fit(rows, labels).shrinkage;
  });
  expect(computeSum(shrinkages) / shrinkages.length).toBeGreaterThan(0.5);
});

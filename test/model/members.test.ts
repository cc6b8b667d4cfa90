// counts, coefficients, covariances, predictTopK and compact.
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ClassStats, LDA, loadModel, QDA } from "../../src/index.ts";
import { computeDotProduct, createRange } from "../support/algebra.ts";
import { CLASSIFIER_CONFIGURATIONS, TALL_TABLE } from "../support/configurations.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { loadFixture, loadTable, splitTable } from "../support/fixtures.ts";
import { createRandomTable } from "../support/random.ts";
import { fitReferenceClassifier } from "../support/reference.ts";
import { toRowArrays } from "../support/tables.ts";

const iris = loadTable("iris");
const LINEAR_CONFIGURATIONS = CLASSIFIER_CONFIGURATIONS.filter(({ estimatorName }) => estimatorName === "LDA");
const SETTINGS = [
  {},
  { temperature: 2.5, classOffsets: [0.5, -1, 0], priors: [0.6, 0, 0.4] },
  { components: 1, abstain: { minProbability: 0.6 }, precision: "double" },
];

test("counts are the class weights, whatever the priors", () => {
  const weights = iris.y.map((_, i) => (i < 10 ? 2.5 : 1));
  const model = LDA.fit(iris.X, iris.y, { weights, priors: "equal" });
  for (const variant of [model, model.compact(), loadModel(JSON.stringify(model))])
    expect(variant.counts).toEqual([65, 50, 50]);
  expect(QDA.fromStats(new ClassStats().add(iris.X, iris.y)).counts).toEqual([50, 50, 50]);
  expect(LDA.fromParameters({ classes: [0, 1], means: [[0], [1]], covariance: [[1]] }).counts).toBeUndefined();
});

test.each(CLASSIFIER_CONFIGURATIONS)(
  "the covariances of a $name are the reference's, with zeros in an ignored column",
  ({ estimatorName, fit, table, options }) => {
    const model = fit(table.X.map((row) => row.toSpliced(1, 0, 7)));
    const expected = fitReferenceClassifier(estimatorName, table.X, table.y, options).covariances.map((rows) =>
      rows.map((row) => row.toSpliced(1, 0, 0)).toSpliced(1, 0, Array(rows.length + 1).fill(0)),
    );
    expectClose(model.covariances ?? [model.covariance], expected);
  },
);

test("a covariance beyond the size limit is TOO_LARGE", () => {
  const { X, y } = createRandomTable({ rowCount: 6, columnCount: 12_000, classCount: 2 });
  expectError(() => LDA.fit(X, y, { diagonal: true }).covariance, "TOO_LARGE");
});

test("coefficients equal coef_ of scikit-learn's default solver", () => {
  const { train } = splitTable("crabs");
  const { model } = loadFixture("sklearn-exports").cases.find(({ name }) => name === "LDA svd");
  expectClose(LDA.fit(train.X, train.y, { divisor: "mle" }).coefficients, model.coef_);
});

describe.each(LINEAR_CONFIGURATIONS)("$name", ({ fit, table: { queries } }) => {
  test.each(SETTINGS)("has posteriors softmax(coefficients·x + intercepts) under %j", (settings) => {
    const model = fit().with(settings);
    for (const { coefficients, intercepts } of [model, model.compact()]) {
      const posteriors = queries.map((row) => {
        const scores = toRowArrays(coefficients).map((weights, k) => computeDotProduct(weights, row) + intercepts[k]);
        return scores.map((score) => 1 / scores.reduce((sum, other) => sum + Math.exp(other - score || 0), 0));
      });
      expectClose(posteriors, model.predictProba(queries));
    }
  });

  test.each(SETTINGS)("keeps its bits, boundaries and log-odds when compact, under %j", (settings) => {
    const model = fit().with(settings);
    const compact: any = loadModel(model.compact().compact().toBytes());
    for (const method of ["predictProba", "predictLogProba", "decide"])
      expect(compact[method](queries)).toEqual(model[method](queries));
    expectClose(Object.values(compact.boundary(2, 0)), Object.values(model.boundary(2, 0)));
    expectClose(compact.explain(queries[0], 0, 2).logOdds, model.explain(queries[0], 0, 2).logOdds);
  });

  test.each(SETTINGS)("keeps its posteriors and Fisher's scores when compact with means, under %j", (settings) => {
    const model = fit().with(settings);
    const compact: any = loadModel(JSON.stringify(model.compact({ means: true })));
    for (const method of ["predictLogProba", "transform"])
      expectClose(compact[method](queries), model[method](queries));
    expect(compact.means).toEqual(model.means);
  });
});

describe("compact", () => {
  const model = LDA.fit(iris.X, iris.y);

  test("refuses each call and setting that needs what it dropped", () => {
    const compact = model.compact();
    for (const settings of [{ missing: "marginalize" }, { abstain: { maxDistance: 9 } }] as const) {
      expectError(() => model.with(settings).compact(), "INVALID_MODEL", "covariance");
      expectError(() => compact.with(settings), "INVALID_MODEL", "covariance");
    }
    for (const call of [() => compact.covariance, () => compact.mahalanobis(iris.X), () => compact.logDensity(iris.X)])
      expectError(call, "INVALID_MODEL", "covariance");
    for (const call of [
      () => compact.transform(iris.X),
      () => compact.with({ components: 1 }),
      () => compact.compact({ means: true }),
    ])
      expectError(call, "INVALID_MODEL", "means: true");
    expect(compact.means).toMatchObject({ rows: 0, cols: 4 });
  });

  test("takes about 8 bytes per weight", () => {
    const { X, y } = createRandomTable({ rowCount: 600, columnCount: 100, classCount: 20 });
    expect(LDA.fit(X, y).compact().toBytes().length).toBeLessThan(1.1 * 8 * 100 * 20);
  });

  test("still separates two close classes that are far from a third, and handles constant columns", () => {
    const X = iris.X.map((row, i) => [7, ...row.map((value) => (i < 50 ? value + 1e7 : value))]);
    const distant = LDA.fit(X, iris.y);
    expectClose(loadModel(distant.compact().toBytes(), "lda").predictProba(X), distant.predictProba(X), 1e-7);
    const constant = LDA.fit([[1], [1], [1], [1]], [0, 0, 0, 1]).compact();
    expectClose(loadModel(constant.toBytes(), "lda").predictProbaOne([1]), [0.75, 0.25]);
  });
});

describe("predictTopK", () => {
  test("is a stable sort of the posteriors, for any k, with ties and zero priors", async () => {
    const classCounts = fc.constantFrom(2, 3, 9, 140);
    const property = fc.property(classCounts, fc.integer({ min: 1, max: 200 }), fc.nat(), (classCount, k, seed) => {
      const classes = createRange(classCount);
      const { X, queries } = createRandomTable({ rowCount: classCount, columnCount: 1, classCount, seed });
      const weights = classes.map((label) => (label % 4 === 3 ? 0 : 1));
      const priors = weights.map((weight) => weight / weights.filter(Boolean).length);
      const model = LDA.fromParameters({ classes, means: X.map(([x]) => [Math.round(x)]), covariance: [[1]], priors });
      const posteriors = toRowArrays(model.predictProba(queries));
      const expected = posteriors.map((row) => classes.toSorted((a, b) => row[b] - row[a]).slice(0, k));
      const { labels, probabilities } = model.predictTopK(queries, k);
      expect(labels).toEqual(expected);
      expectClose(
        probabilities,
        expected.map((row, i) => row.map((label) => posteriors[i][label])),
        1e-14,
      );
      expect(model.predictTopKOne(queries[3], k)).toEqual({
        labels: labels[3],
        probabilities: toRowArrays(probabilities)[3],
      });
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test("ranks classes whose posteriors round to 0", () => {
    const model = LDA.fromParameters({ classes: [..."abc"], means: [[200], [0], [100]], covariance: [[1]] });
    expect(model.predictTopKOne([0], 3)).toEqual({ labels: [..."bca"], probabilities: [1, 0, 0] });
  });

  test("handles many rows, no rows and missing values, and checks k", () => {
    const model = QDA.fit(TALL_TABLE.X, TALL_TABLE.y).with({ missing: "marginalize" });
    const rows = createRange(5000).map((i) => TALL_TABLE.X[i % 91].with(i % 5, NaN));
    const { labels, probabilities } = model.predictTopK(rows, 1);
    expect(labels.flat()).toEqual(model.predict(rows));
    expectClose(
      probabilities.data,
      toRowArrays(model.predictProba(rows)).map((row) => Math.max(...row)),
    );
    expect(model.predictTopK([], 2)).toMatchObject({ labels: [], probabilities: { rows: 0, cols: 2 } });
    for (const k of [0, 1.5, NaN, "2", undefined])
      expectError(() => model.predictTopK(rows, k as number), "INVALID_OPTION", { parameter: "k" });
  });
});

import { describe, expect, test } from "vitest";
import { Fisher, LDA, QDA } from "../../src/index.ts";
import {
  computeCholeskyFactor,
  computeDotProduct,
  createRange,
  multiplyMatrices,
  subtractVectors,
  transposeMatrix,
} from "../support/algebra.ts";
import { ESTIMATORS } from "../support/configurations.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { computeClassMoments, fitReferenceClassifier } from "../support/reference.ts";
import { toRowArrays, type Rows } from "../support/tables.ts";

const table = createRandomTable({ rowCount: 80, columnCount: 4, classCount: 2, separation: 0.5, queryCount: 200 });
const { queries } = table;
// Class sizes of 40 and 25, so that the priors are unequal.
const isRetained = (_: unknown, i: number) => i < 50 || i % 2 === 0;
const [X, y] = [table.X.filter(isRetained), table.y.filter(isRetained)];

describe.each(["LDA", "QDA"] as const)("%s", (estimatorName) => {
  const ratios = fitReferenceClassifier(estimatorName, X, y)
    .logDensity(queries)
    .map(([first, second]) => second - first);

  test("the log-likelihood ratio is the difference of log densities, for any priors", () => {
    for (const priors of [undefined, [0.99, 0.01], [0, 1], [1, 0]]) {
      const ratio = ESTIMATORS[estimatorName].fit(X, y, { priors }).logLikelihoodRatio(queries);
      expect(ratio).toBeInstanceOf(Float64Array);
      expectClose(ratio, ratios);
    }
  });

  test.each([-2, 0, 0.5, 3])("a threshold of %d changes the labels but not the posteriors", (threshold) => {
    const baseModel = ESTIMATORS[estimatorName].fit(X, y);
    const model = baseModel.with({ threshold });
    const labels = ratios.map((ratio) => Number(ratio > threshold));
    expect(model.predict(queries)).toEqual(labels);
    expect(queries.map((row) => model.predictOne(row))).toEqual(labels);
    expect(queries.map((row) => model.classify(row).label)).toEqual(labels);
    expect(model.score(queries, labels)).toBe(1);
    expect(model.predictProba(queries)).toEqual(baseModel.predictProba(queries));
  });

  test("without a threshold, T is the log of the prior odds", () => {
    const labels = ratios.map((ratio) => Number(ratio > Math.log(40 / 25)));
    expect(ESTIMATORS[estimatorName].fit(X, y).predict(queries)).toEqual(labels);
  });

  test("a tie selects the lower class index", () => {
    const model = ESTIMATORS[estimatorName].fit([[1], [3], [-3], [-1]], ["b", "b", "a", "a"]);
    expect(model.predict([[0]])).toEqual(["a"]);
    expect(model.predictOne([0])).toBe("a");
    expect(model.with({ threshold: 0 }).predictOne([0])).toBe("a");
    expectClose(model.predictProba([[0]]), [[0.5, 0.5]], 1e-15);
  });

  test("logLikelihoodRatio and threshold require two classes", () => {
    const threeClassTable = createRandomTable({ rowCount: 30, columnCount: 2, classCount: 3 });
    const model = ESTIMATORS[estimatorName].fit(threeClassTable.X, threeClassTable.y);
    expectError(() => model.logLikelihoodRatio(threeClassTable.X), "INVALID_OPTION", /two classes/);
    expectError(() => model.with({ threshold: 0 }), "INVALID_OPTION", /two classes/);
  });
});

describe("LDA's boundary", () => {
  const { means, covariances } = fitReferenceClassifier("LDA", X, y);
  const projectMidpoint = (w: number[]) => (computeDotProduct(w, means[0]) + computeDotProduct(w, means[1])) / 2;

  test("is w = Σ⁻¹(μ₁ − μ₀) and c = ½ w·(μ₁ + μ₀) + T", () => {
    const model = LDA.fit(X, y);
    const { w, c } = model.boundary();
    expectClose(multiplyMatrices([w], covariances[0])[0], subtractVectors(means[1], means[0]));
    expectClose(c, projectMidpoint(w) + Math.log(40 / 25));
    expectClose(model.with({ priors: "equal" }).boundary().c, projectMidpoint(w));
    expectClose(model.with({ threshold: 1.5 }).boundary().c, projectMidpoint(w) + 1.5);
    expect(model.predict(queries)).toEqual(queries.map((x) => Number(computeDotProduct(w, x) > c)));
  });

  test("is negated, including the threshold, when the classes are swapped", () => {
    const model = LDA.fit(X, y).with({ threshold: 1.5 });
    const [forward, reverse] = [model.boundary(0, 1), model.boundary(1, 0)];
    expectClose(
      [...reverse.w, reverse.c],
      [...forward.w, forward.c].map((value) => -value),
    );
  });

  test("equals the log-odds of any two of several classes", () => {
    const fourClassTable = createRandomTable({ rowCount: 61, columnCount: 3, classCount: 4 });
    const model = LDA.fit(fourClassTable.X, fourClassTable.y);
    const { w, c } = model.boundary(3, 0);
    const logOdds = fitReferenceClassifier("LDA", fourClassTable.X, fourClassTable.y)
      .predictLogProba(fourClassTable.queries)
      .map((row) => row[0] - row[3]);
    expectClose(
      fourClassTable.queries.map((x) => computeDotProduct(w, x) - c),
      logOdds,
    );
    expectError(() => model.boundary(0, 9), "INVALID_LABEL", "9");
  });

  test("is parallel to Fisher's axis", () => {
    const normalizeVector = (v: number[]) => v.map((value) => value / Math.hypot(...v));
    expectClose(normalizeVector([...Fisher.fit(X, y).axes.data]), normalizeVector(LDA.fit(X, y).boundary().w));
  });
});

test("J equals n π₀ π₁ (m₁ − m₀)² / (S₀ + S₁)", () => {
  for (const w of createRandom(1).nextNormalRows(5, 4)) {
    const [first, second] = computeClassMoments(multiplyMatrices(X, transposeMatrix([w])), y);
    const classicCriterion = (second.mean[0] - first.mean[0]) ** 2 / (first.scatter[0][0] + second.scatter[0][0]);
    expectClose(Fisher.fit(X, y).criterion(w), ((40 * 25) / 65) * classicCriterion);
  }
});

describe("fromParameters", () => {
  const classes = ["noise", "signal"];
  const covariance = [
    [2, 1],
    [1, 2],
  ];
  const means = [
    [0, 0],
    [2, 2],
  ];

  function computeErrorRate(model: { score(X: Rows, y: string[]): number }, classMeans: Rows, covariances: Rows[]) {
    const factors = covariances.map(computeCholeskyFactor);
    const noise = createRandom(7).nextNormalRows(100_000, classMeans[0].length);
    const sample = noise.map((z, i) =>
      factors[i % 2].map((row, j) => classMeans[i % 2][j] + computeDotProduct(row, z)),
    );
    return (
      1 -
      model.score(
        sample,
        createRange(100_000).map((i) => classes[i % 2]),
      )
    );
  }

  test("matches the closed-form boundary and density", () => {
    const model = LDA.fromParameters({ classes, means, covariance });
    const { w, c } = model.boundary();
    expectClose([...w, c], [2 / 3, 2 / 3, 4 / 3], 1e-14);
    expectClose(model.priors, [0.5, 0.5], 0);
    expectClose(model.mahalanobis([[0, 0]]), [[0, 8 / 3]], 1e-14);
    expectClose(toRowArrays(model.logDensity([[0, 0]]))[0][0], -Math.log(2 * Math.PI * Math.sqrt(3)), 1e-14);
  });

  // The tolerance is four standard errors of a rate near 0.2 over 100,000 rows.
  test("LDA attains the Bayes error rate Φ(−Δ/2)", () => {
    const separatedMeans = [
      [0, 0],
      [Math.sqrt(6), 0],
    ];
    const model = LDA.fromParameters({ classes, means: separatedMeans, covariance });
    expectClose(computeErrorRate(model, separatedMeans, [covariance, covariance]), 0.158655, 0.005); // Δ = 2
  });

  test("QDA attains the Bayes error rate on concentric classes", () => {
    const classMeans = [
      [0, 0],
      [0, 0],
    ];
    const covariances = [covariance, covariance.map((row) => row.map((value) => 4 * value))];
    // The boundary is at a squared distance r = (8/3) ln 4, and in two dimensions P(distance² > r) = exp(−r/2).
    const r = (8 / 3) * Math.log(4);
    const bayesErrorRate = (Math.exp(-r / 2) + 1 - Math.exp(-r / 8)) / 2;
    const model = QDA.fromParameters({ classes, means: classMeans, covariances });
    expectClose(computeErrorRate(model, classMeans, covariances), bayesErrorRate, 0.005);
  });

  test("QDA with equal covariances equals LDA", () => {
    const [rows, priors] = [createRandom(2).nextNormalRows(50, 2), [0.3, 0.7]];
    const qdaModel = QDA.fromParameters({ classes, means, priors, covariances: [covariance, covariance] });
    const ldaModel = LDA.fromParameters({ classes, means, priors, covariance });
    expectClose(qdaModel.predictLogProba(rows), ldaModel.predictLogProba(rows), 1e-12);
    expectClose(QDA.fit(X, y, { pooling: 1 }).logDensity(queries), LDA.fit(X, y).logDensity(queries));
  });

  test("unsorted classes are sorted together with their means, covariances and priors", () => {
    const sortedParameters = {
      classes,
      means,
      priors: [0.2, 0.8],
      covariances: [
        covariance,
        [
          [1, 0],
          [0, 5],
        ],
      ],
    };
    const reversedParameters = Object.fromEntries(
      Object.entries(sortedParameters).map(([key, values]) => [key, values.toReversed()]),
    );
    const model = QDA.fromParameters(reversedParameters as typeof sortedParameters);
    expect(model.classes).toEqual(classes);
    expectClose(model.predictLogProba(means), QDA.fromParameters(sortedParameters).predictLogProba(means), 1e-14);
  });

  test("rejects invalid Gaussian parameters", () => {
    const createFactory = (overrides: object) => () => LDA.fromParameters({ classes, means, covariance, ...overrides });
    expectError(
      createFactory({
        covariance: [
          [1, 2],
          [2, 1],
        ],
      }),
      "SINGULAR_COVARIANCE",
    );
    expectError(
      createFactory({
        covariance: [
          [1, 1],
          [1, 1],
        ],
      }),
      "SINGULAR_COVARIANCE",
    );
    expectError(createFactory({ covariance: [[1]] }), "SHAPE_MISMATCH");
    expectError(createFactory({ means: [[0, 0]] }), "SHAPE_MISMATCH");
    expectError(
      createFactory({
        means: [
          [0, NaN],
          [1, 1],
        ],
      }),
      "NON_FINITE",
    );
    expectError(createFactory({ classes: ["same", "same"] }), "INVALID_LABEL");
    expectError(createFactory({ classes: ["only"], means: [[0, 0]] }), "TOO_FEW_CLASSES");
    expectError(createFactory({ prior: [0.5, 0.5] }), "INVALID_OPTION", "prior");
    expect(
      createFactory({
        covariance: [
          [2, 1],
          [0, 2],
        ],
      }),
    ).toThrow(/symmetric/);
    expectError(() => QDA.fromParameters({ classes, means, covariances: [covariance] }), "SHAPE_MISMATCH");
  });
});

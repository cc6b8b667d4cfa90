// The outputs that use the class score (log p(x | k) + classOffsets[k]) / temperature, and those that do not.
import { describe, expect, test } from "vitest";
import { LDA, loadModel } from "../../src/index.ts";
import { analyze } from "../../src/report/index.ts";
import { computeDotProduct, createRange, multiplyMatrices } from "../support/algebra.ts";
import { CLASSIFIER_CONFIGURATIONS, TALL_TABLE } from "../support/configurations.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { expectIdenticalModels } from "../support/models.ts";
import { createRandom } from "../support/random.ts";
import { createReferenceClassifier, fitReferenceClassifier } from "../support/reference.ts";
import { createSphericalGenerator, sampleClasses } from "../support/samples.ts";
import { findArgMax, toFlatTable, toRowArrays } from "../support/tables.ts";

describe.each(CLASSIFIER_CONFIGURATIONS)("$name", ({ estimatorName, fit, table, options }) => {
  const { X, y, queries } = table;
  const priors = [0.6, 0.1, 0.3];
  const calibration = { temperature: 3.5, classOffsets: [0.5, 4, -1] };
  const model = fit(X, y, { priors }).with(calibration);
  const reference = fitReferenceClassifier(estimatorName, X, y, { ...options, priors }, calibration);
  const logPosteriors = reference.predictLogProba(queries);

  test("posteriors, labels and explain use the class scores", () => {
    expectClose(model.predictLogProba(queries), logPosteriors);
    expectClose(
      queries.map((row) => model.predictProbaOne(row)),
      reference.predictProba(queries),
    );
    expect(model.predict(X)).toEqual(reference.predictLogProba(X).map(findArgMax));
    expectClose(
      queries.map((row) => model.explain(row, 2, 1).logOdds),
      logPosteriors.map((row) => row[1] - row[2]),
    );
    expectIdenticalModels(loadModel(JSON.stringify(model)), model, estimatorName, queries);
  });

  test("costs and minProbability use the calibrated posteriors", () => {
    const costs = [
      [0, 1, 2],
      [6, 0, 3],
      [1, 1, 0],
    ];
    const posteriors = reference.predictProba(X);
    const expectedLabels = multiplyMatrices(posteriors, costs).map((row) => row.indexOf(Math.min(...row)));
    expect(model.with({ costs }).predict(X)).toEqual(expectedLabels);
    expect(model.with({ abstain: { minProbability: 0.7 } }).decide(X)).toEqual(
      posteriors.map((row) => (Math.max(...row) < 0.7 ? null : findArgMax(row))),
    );
  });

  test("distances, densities, maxDistance and transform are not calibrated", () => {
    const plainModel = fit(X, y, { priors });
    for (const method of ["mahalanobis", "logDensity", "transform"])
      expect(model[method]?.(queries)).toEqual(plainModel[method]?.(queries));
    const distances = reference.mahalanobis(queries);
    const maxDistance = (1 + 1e-6) * distances.map((row) => Math.min(...row)).toSorted((a, b) => a - b)[5];
    const decisions = model.with({ abstain: { maxDistance } }).decide(queries);
    decisions.forEach((decision: number | null, i: number) => {
      if (Math.min(...distances[i]) > maxDistance) expect(decision).toBeNull();
      if (distances[i][findArgMax(logPosteriors[i])] <= maxDistance) expect(decision).not.toBeNull();
    });
  });

  test("under marginalization, the offsets are scaled by the observed fraction of the columns", () => {
    const columnCount = X[0].length;
    const marginalModel = model.with({ missing: "marginalize" });
    const marginal = createReferenceClassifier(
      {
        priors,
        means: reference.means.map((mean) => mean.slice(2)),
        covariances: reference.covariances.map((covariance) => covariance.slice(2).map((row) => row.slice(2))),
      },
      {
        ...calibration,
        classOffsets: calibration.classOffsets.map((offset) => (offset * (columnCount - 2)) / columnCount),
      },
    );
    const expected = marginal.predictLogProba(queries.map((row) => row.slice(2)));
    const incompleteRows = queries.map((row) => row.with(0, NaN).with(1, NaN));
    expectClose(marginalModel.predictLogProba(incompleteRows), expected);
    expectClose(marginalModel.explain(incompleteRows[0], 0, 1).logOdds, expected[0][1] - expected[0][0]);
    expectClose(marginalModel.predictProbaOne(Array(columnCount).fill(NaN)), priors);
  });

  test("logLikelihoodRatio, threshold and boundary use the class scores", () => {
    const labels = y.map((k) => Number(k > 0));
    const pairCalibration = { temperature: 0.4, classOffsets: [1, -0.5] };
    const pairModel = fit(X, labels).with(pairCalibration);
    const pairReference = fitReferenceClassifier(estimatorName, X, labels, options, pairCalibration);
    const ratios = pairReference.computeClassScores(queries).map(([first, second]) => second - first);
    const threshold = ratios.toSorted((a, b) => a - b)[4] + 1e-6;
    expectClose(pairModel.logLikelihoodRatio(queries), ratios);
    expect(pairModel.with({ threshold }).predict(queries)).toEqual(ratios.map((ratio) => Number(ratio > threshold)));
    if (estimatorName === "QDA") return;
    const { w, c } = pairModel.with({ threshold }).boundary();
    expectClose(
      queries.map((row) => computeDotProduct(w, row) - c),
      ratios.map((ratio) => ratio - threshold),
    );
    const pair = model.boundary(2, 1);
    expectClose(
      queries.map((row) => computeDotProduct(pair.w, row) - pair.c),
      logPosteriors.map((row) => row[1] - row[2]),
    );
  });

  test.each([1e-3, 3.5, 1e4])(
    "float32 batch labels equal single-row labels near a boundary at temperature %d",
    (temperature) => {
      const scaledModel = model.with({ temperature, priors: [0.50001, 0.49999, 0], classOffsets: [0, 0.3, 0] });
      const interpolateMeans = (t: number) =>
        reference.means[0].map((value, j) => value + t * (reference.means[1][j] - value));
      let [low, high] = [-1, 2];
      while (high - low > 1e-9) {
        if (scaledModel.predictOne(interpolateMeans((low + high) / 2)) === 0) low = (low + high) / 2;
        else high = (low + high) / 2;
      }
      const random = createRandom(3);
      const rows = createRange(1500).map((i) =>
        interpolateMeans(low + 10 ** -(i % 8) * random.nextNormal()).map(Math.fround),
      );
      const flatTable = toFlatTable(rows);
      const expected = rows.map((row) => scaledModel.predictOne(row));
      expect(new Set(expected).size).toBe(2);
      expect(scaledModel.predict({ ...flatTable, data: Float32Array.from(flatTable.data) })).toEqual(expected);
      expect(scaledModel.predict(flatTable)).toEqual(expected);
    },
  );
});

test("under components, the class scores are those of the reduced model", () => {
  const { X, y, queries } = TALL_TABLE;
  const model = LDA.fit(X, y, { priors: "equal" }).with({ components: 1 });
  const computeLogOdds = (variant: LDA) => toRowArrays(variant.predictLogProba(queries)).map((row) => row[1] - row[0]);
  expectClose(
    computeLogOdds(model.with({ temperature: 2, classOffsets: [0, 3, 0] })),
    computeLogOdds(model).map((logOdds) => (logOdds + 3) / 2),
  );
});

test("the report's classification functions give the posteriors of a calibrated fit", () => {
  const { X, y } = sampleClasses([14, 14, 4], createSphericalGenerator(3, 24, 0.5));
  const model = LDA.fit(X, y);
  const { weights, constants } = analyze(X, y, { validation: "none" }).classificationFunctions!;
  const subtractFirst = (row: number[]) => row.map((value) => value - row[0]);
  expect(model.settings).toEqual({ temperature: expect.any(Number), classOffsets: expect.any(Array) });
  expectClose(
    multiplyMatrices(X, weights).map((row) => subtractFirst(row.map((score, k) => score + constants[k]))),
    toRowArrays(model.predictLogProba(X)).map(subtractFirst),
  );
});

test("with() accepts offsets keyed by label, and rejects invalid values", () => {
  const model = LDA.fit(TALL_TABLE.X, TALL_TABLE.y);
  expect(model.with({ classOffsets: { 2: 3, 0: 1, 1: 2 } }).classOffsets).toEqual([1, 2, 3]);
  for (const temperature of [0, -1, NaN, Infinity, "2"] as number[])
    expectError(() => model.with({ temperature }), "INVALID_OPTION", { parameter: "temperature" });
  for (const classOffsets of [[1, 2], [1, 2, NaN], 1] as number[][])
    expectError(() => model.with({ classOffsets }), "INVALID_OPTION", "classOffsets");
});

// The properties of a fitted model that do not depend on the driver or the input form, for every configuration.
import { describe, expect, test } from "vitest";
import { toRows } from "../../src/index.ts";
import { computeSum } from "../support/algebra.ts";
import { computeModelOutput, ESTIMATORS, getBatchMethods } from "../support/configurations.ts";
import { expectClose, expectError, expectPosteriors, getWarningCodes } from "../support/expect.ts";
import { computeClassMoments } from "../support/reference.ts";
import { createColumnNames, findArgMax, mutateRecursively, toFlatTable, toRowArrays } from "../support/tables.ts";
import {
  CONFORMANCE_CONFIGURATIONS,
  fitReference,
  getExpectedWarningCodes,
  hasEstimatedShrinkage,
  isClassifier,
} from "./configurations.ts";

describe.each(CONFORMANCE_CONFIGURATIONS)("$name", (configuration) => {
  const { estimatorName, fit, options, table } = configuration;
  const { X, y, queries } = table;

  test("reports its kind, classes, options and moments", () => {
    const model = fit();
    const momentsByClass = computeClassMoments(X, y, options.weights);
    const counts = momentsByClass.map(({ count }) => count);
    const priors = counts.map((count) => count / computeSum(counts));
    const means = momentsByClass.map(({ mean }) => mean);
    const shrinkage = hasEstimatedShrinkage(configuration)
      ? expect.toSatisfy((gamma) => gamma >= 1e-6 && gamma <= 1)
      : (options.shrinkage ?? 0);
    expect(model.kind).toBe(estimatorName.toLowerCase());
    for (const [name, Estimator] of Object.entries(ESTIMATORS)) {
      expect(model instanceof Estimator).toBe(name === estimatorName);
    }
    expect(model.classes).toEqual([0, 1, 2]);
    expect(model.features).toBeUndefined();
    expect(model.divisor).toBe("unbiased");
    expect(getWarningCodes(model)).toEqual(getExpectedWarningCodes(configuration));
    expect(model.shrinkage).toEqual(estimatorName === "QDA" ? Array(3).fill(shrinkage) : shrinkage);
    expectClose(model.priors, priors, 1e-15);
    expectClose(model.means, means, 1e-13);
  });

  test("neither mutates nor retains the priors and features options", () => {
    const createOverrides = () => ({ priors: [0.5, 0.3, 0.2], features: createColumnNames(X[0].length) });
    const input = { X: toFlatTable(X), y: [...y], overrides: createOverrides() };
    const originalInput = structuredClone(input);
    const expectedModel = fit(X, y, createOverrides());
    const model = fit(input.X, input.y, input.overrides);
    for (const method of getBatchMethods(estimatorName)) model[method](queries);
    expect(input).toEqual(originalInput);
    mutateRecursively(input);
    expect(computeModelOutput(model, queries)).toEqual(computeModelOutput(expectedModel, queries));
    expect([model.features, model.priors]).toEqual([createOverrides().features, expectedModel.priors]);
  });

  test("is unaffected by mutation of its properties and results", () => {
    const model = fit(X, y, { features: createColumnNames(X[0].length) });
    const properties = ["classes", "features", "priors", "means", "shrinkage", "warnings", "axes", "eigenvalues"];
    const collectOutputs = () => [
      ...properties.map((name) => model[name]),
      ...getBatchMethods(estimatorName).map((method) => model[method](queries)),
    ];
    const expected = structuredClone(collectOutputs());
    mutateRecursively(collectOutputs());
    for (const name of properties.filter((name) => name in model)) Reflect.set(model, name, undefined);
    expect(collectOutputs()).toEqual(expected);
  });

  test("returns zero rows for an empty table", () => {
    const model = fit();
    for (const method of getBatchMethods(estimatorName)) {
      for (const emptyTable of [[], toFlatTable([], X[0].length)]) {
        const { cols } = model[method](queries);
        if (cols) expect(model[method](emptyTable)).toEqual({ data: new Float64Array(0), rows: 0, cols });
        else expect(model[method](emptyTable)).toHaveLength(0);
      }
    }
  });

  test("writes to `out`, within its bounds", () => {
    const model = fit();
    for (const method of estimatorName === "Fisher" ? ["transform"] : ["predictProba", "predictLogProba"]) {
      const { data } = model[method](queries);
      const paddedOutput = new Float64Array(data.length + 2).fill(-7);
      const out = paddedOutput.subarray(1, -1);
      expect(model[method](queries, out).data).toBe(out);
      expect([...paddedOutput]).toEqual([-7, ...data, -7]);
      expectError(() => model[method](queries, out.subarray(1)), "SHAPE_MISMATCH", `${data.length}`);
    }
  });
});

describe.each(CONFORMANCE_CONFIGURATIONS.filter(isClassifier))("$name", (configuration) => {
  const { fit, table } = configuration;
  const { X, y, queries, queryLabels } = table;
  const reference = fitReference(configuration, fit());
  const labels = reference.predictProba(queries).map(findArgMax);
  const scaleQueries = (scale: number) => queries.map((row) => row.map((value) => value * scale));

  test("posteriors are probability distributions, and labels are their arg-max", () => {
    const [model, out] = [fit(), new Int32Array(queries.length)];
    const correctCount = labels.filter((label, i) => label === queryLabels[i]).length;
    expectPosteriors(model.predictProba(queries));
    expect(model.predict(queries)).toEqual(labels);
    expect(model.predictIndex(queries)).toEqual(Int32Array.from(labels));
    expect(model.predictIndex(queries, out)).toBe(out);
    expect([...out]).toEqual(labels);
    expect(model.score(queries, queryLabels)).toBe(correctCount / labels.length);
  });

  test("predictProbaOne writes to `out`, and classify returns the same posteriors", () => {
    const [model, out] = [fit(), new Float64Array(3)];
    toRows(model.predictProba(queries)).forEach((proba, i) => {
      expect(model.predictProbaOne(queries[i], out)).toBe(out);
      expectClose(out, proba, 1e-12);
      expect(model.predictProbaOne(queries[i])).toEqual(out);
      const classification = JSON.parse(JSON.stringify(model.classify(queries[i])));
      expect(classification).toEqual({ label: labels[i], decision: labels[i], probabilities: { ...out } });
    });
  });

  test("the squared distance of a class mean to its class is non-negative and near 0", () => {
    const model = fit();
    toRowArrays(model.mahalanobis(model.means)).forEach((row, k) => {
      expect(row[k]).toBeGreaterThanOrEqual(0);
      expect(row[k]).toBeLessThan(1e-12);
    });
  });

  test("priors apply through with() and through fit, and with() does not change the original model", () => {
    const priors = [0.05, 0.15, 0.8];
    const [model, refittedModel] = [fit(), fit(X, y, { priors })];
    const derivedModel = model.with({ priors });
    const computeExpected = (source: unknown) =>
      fitReference(configuration, source, table, { priors }).predictLogProba(queries);
    expectClose(derivedModel.priors, priors, 1e-15);
    expectClose(derivedModel.predictLogProba(queries), computeExpected(model));
    expectClose(refittedModel.predictLogProba(queries), computeExpected(refittedModel));
    expect(derivedModel.predict(queries)).toEqual(computeExpected(model).map(findArgMax));
    expectClose(model.predictLogProba(queries), reference.predictLogProba(queries));
  });

  test.each([0, 1, 2])("class %i is never predicted with a prior of 0, and with() restores it", (classIndex) => {
    const priors = [0.5, 0.5].toSpliced(classIndex, 0, 0);
    const model = fit(X, y, { priors });
    const expected = fitReference(configuration, model, table, { priors });
    expectClose(model.predictLogProba(X), expected.predictLogProba(X));
    expectClose(model.predictProba(X), expected.predictProba(X));
    expect(model.predict(X)).not.toContain(classIndex);
    const restoredModel = model.with({ priors: reference.priors });
    expectClose(restoredModel.predictLogProba(X), fitReference(configuration, model).predictLogProba(X));
  });

  test("log-posteriors are accurate where the posteriors underflow", () => {
    const distantQueries = scaleQueries(1e4);
    const expected = reference.predictLogProba(distantQueries);
    expect(Math.min(...expected.flat())).toBeLessThan(-1000);
    expectClose(fit().predictLogProba(distantQueries), expected, 1e-7);
    expect(fit().predict(distantQueries)).toEqual(expected.map(findArgMax));
  });

  test.each([1e20, 1e45, 1e140])("a query scaled by %d has the label of the query scaled by 1e9", (scale) => {
    expectPosteriors(fit().predictProba(scaleQueries(scale)));
    expect(fit().predict(scaleQueries(scale))).toEqual(reference.predictLogProba(scaleQueries(1e9)).map(findArgMax));
  });

  test("labels match the reference at offsets from 1e-10 on both sides of a boundary", () => {
    const { means } = reference;
    const interpolateMeans = (t: number) => means[0].map((value, j) => value + t * (means[1][j] - value));
    let [low, high] = [0, 1];
    while (high - low > 1e-10) {
      const middle = (low + high) / 2;
      if (findArgMax(reference.predictLogProba([interpolateMeans(middle)])[0]) === 0) low = middle;
      else high = middle;
    }
    const boundaryRows = Array.from({ length: 600 }, (_, i) =>
      interpolateMeans(i % 2 ? high + 1e-10 * i : low - 1e-10 * (i + 1)),
    );
    expect(fit().predict(toFlatTable(boundaryRows))).toEqual(reference.predictLogProba(boundaryRows).map(findArgMax));
  });
});

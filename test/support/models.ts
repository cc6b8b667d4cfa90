/** Assertions on fitted models. */
import { expect } from "vitest";
import { createIdentityMatrix, multiplyMatrices, subtractVectors, transposeMatrix } from "./algebra.ts";
import { getBatchMethods, type EstimatorName } from "./configurations.ts";
import { expectClose } from "./expect.ts";
import { computeReferenceScatters, type ReferenceOptions } from "./reference.ts";
import { toRowArrays, type Rows } from "./tables.ts";

const PROPERTIES = [
  ...["kind", "classes", "features", "priors", "means", "divisor", "shrinkage", "pooling", "warnings", "settings"],
  ...["target", "counts", "axes", "eigenvalues", "explainedVarianceRatio"],
];

/** Asserts equal properties, outputs and JSON. `toEqual` distinguishes −0 from 0, so the comparison is bitwise. */
export function expectIdenticalModels(actual: any, expected: any, estimatorName: EstimatorName, queries: unknown) {
  for (const name of PROPERTIES) expect(actual[name], name).toEqual(expected[name]);
  for (const method of getBatchMethods(estimatorName)) {
    expect(actual[method](queries), method).toEqual(expected[method](queries));
  }
  expect(JSON.stringify(actual)).toBe(JSON.stringify(expected));
}

/** Asserts that a Fisher model solves S_B A = S_W A Λ for the reference scatters, with the documented normalization. */
export function expectFisherSolution(model: any, X: Rows, y: number[], options: ReferenceOptions = {}) {
  const { center, between, within, covariance } = computeReferenceScatters(X, y, options);
  const eigenvalues: number[] = model.eigenvalues;
  const A = toRowArrays(model.axes);
  const axisCount = Math.min(X[0].length, model.classes.length - 1);
  const scaledWithinAxes = multiplyMatrices(within, A).map((row) => row.map((value, c) => value * eigenvalues[c]));
  const projectedCovariance = multiplyMatrices(transposeMatrix(A), multiplyMatrices(covariance, A));
  const centeredRows = X.map((row) => subtractVectors(row, center));
  expectClose(multiplyMatrices(between, A), scaledWithinAxes, 1e-8, "S_B A");
  expectClose(projectedCovariance, createIdentityMatrix(axisCount), 1e-9, "AᵀΣ A");
  expectClose(model.transform(X), multiplyMatrices(centeredRows, A), 1e-10, "scores");
  expect(eigenvalues).toEqual(eigenvalues.toSorted((a, b) => b - a));
  expect(Math.min(...toRowArrays(model.transform(model.means)).at(-1)!)).toBeGreaterThan(0);
}

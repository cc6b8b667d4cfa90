import { expect } from "vitest";
import { LDA, QDA, type Validation } from "../../src/index.ts";
import {
  computeCholeskyFactor,
  computeDotProduct,
  computeSum,
  createRange,
  createSquareMatrix,
  solveLowerTriangular,
  subtractVectors,
} from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import {
  computeClassMoments,
  getRegularization,
  type Calibration,
  type ReferenceOptions,
} from "../support/reference.ts";
import { findArgMax, toRowArrays, type Rows } from "../support/tables.ts";

export const ESTIMATORS = { LDA, QDA };
export type ClassifierName = keyof typeof ESTIMATORS;
export const CLASSIFIER_NAMES = ["LDA", "QDA"] as const;

/** Returns the classes with nonzero weight, and their covariances before shrinkage. Labels are 0, 1, … */
function computeUnshrunkCovariances(
  estimatorName: ClassifierName,
  X: Rows,
  y: number[],
  weights: number[],
  { pooling = 0, divisor }: ReferenceOptions,
) {
  const divisorOffset = divisor === "mle" ? 0 : 1;
  const allMoments = computeClassMoments(X, y, weights);
  const momentsByClass = allMoments
    .map((classStatistics, k) => ({ ...classStatistics, k }))
    .filter(({ count }) => count > 0);
  const p = X[0].length;
  const degreesOfFreedom = computeSum(momentsByClass.map(({ count }) => count - divisorOffset));
  const pooled = createSquareMatrix(
    p,
    (i, j) => computeSum(momentsByClass.map(({ scatter }) => scatter[i][j])) / degreesOfFreedom,
  );
  const classes = momentsByClass.map(({ k, mean, scatter, count }) => {
    const hasClassScatter = estimatorName === "QDA" && scatter.some((row, j) => row[j] > 1e-20);
    const getCovarianceElement = (i: number, j: number) =>
      ((1 - pooling) * scatter[i][j]) / (count - divisorOffset) + pooling * pooled[i][j];
    return {
      k,
      mean,
      count,
      hasClassScatter,
      covariance: hasClassScatter ? createSquareMatrix(p, getCovarianceElement) : pooled,
    };
  });
  return { classes, pooled };
}

/** Leave-one-out by definition: n reference fits, with the priors, the scaled target and the calibration of the full fit. */
export function computeLeaveOneOutPosteriors(
  estimatorName: ClassifierName,
  X: Rows,
  y: number[],
  options: ReferenceOptions = {},
  { temperature = 1, classOffsets }: Calibration = {},
): Rows {
  const { weights = X.map(() => 1), shrinkage = 0, target, diagonal } = options;
  const p = X[0].length;
  const fullFit = computeUnshrunkCovariances(estimatorName, X, y, weights, options);
  const D = createRange(p).map((j) => (target === "identity" ? 1 : fullFit.pooled[j][j]));
  const priors = options.priors ?? fullFit.classes.map(({ count }) => count);
  return X.map((x, rowIndex) => {
    const scores = priors.map(() => -Infinity);
    const remainingWeights = weights.with(rowIndex, Math.max(0, weights[rowIndex] - 1));
    for (const { k, mean, covariance, hasClassScatter } of computeUnshrunkCovariances(
      estimatorName,
      X,
      y,
      remainingWeights,
      options,
    ).classes) {
      const targetScale =
        computeSum(D.map((d, j) => (hasClassScatter ? fullFit.classes[k].covariance : fullFit.pooled)[j][j] / d)) / p;
      const getUnshrunkElement = (i: number, j: number) =>
        diagonal && i !== j ? 0 : (1 - shrinkage) * covariance[i][j];
      const L = computeCholeskyFactor(
        createSquareMatrix(p, (i, j) => getUnshrunkElement(i, j) + (i === j ? shrinkage * targetScale * D[i] : 0)),
      );
      const z = solveLowerTriangular(L, subtractVectors(x, mean));
      const logDensity = -computeDotProduct(z, z) / 2 - computeSum(L.map((factorRow, j) => Math.log(factorRow[j])));
      scores[k] = Math.log(priors[k]) + (logDensity + (classOffsets?.[k] ?? 0)) / temperature;
    }
    const odds = scores.map((score) => Math.exp(score - Math.max(...scores)));
    return odds.map((value) => value / computeSum(odds));
  });
}

/** As `computeLeaveOneOutPosteriors`, with the γ, λ and calibration that the full fit selects under `options`. */
export function computeTunedLeaveOneOutPosteriors(
  estimatorName: ClassifierName,
  X: Rows,
  y: number[],
  options: object,
): Rows {
  const model = ESTIMATORS[estimatorName].fit(X, y, options);
  return computeLeaveOneOutPosteriors(estimatorName, X, y, { ...options, ...getRegularization(model) }, model);
}

/** Asserts that every metric of `result` is consistent with its posteriors. */
export function expectConsistentMetrics<L extends string | number>(
  result: Validation<L>,
  y: L[],
  weights = y.map(() => 1),
) {
  const { classes, labels } = result;
  const proba = toRowArrays(result.proba);
  const sumWeights = (isIncluded: (i: number) => boolean) => computeSum(weights.filter((_, i) => isIncluded(i)));
  const correctWeights = classes.map((label) => sumWeights((i) => y[i] === label && labels[i] === label));
  const recall = classes.map((label, k) => correctWeights[k] / sumWeights((i) => y[i] === label));
  const losses = y.map((label, i) => -Math.log(Math.max(proba[i][classes.indexOf(label)] ?? 1, 2 ** -52)));
  expect(labels).toEqual(proba.map((row) => classes[findArgMax(row)]));
  expectClose(
    result.confusion,
    classes.map((a) => classes.map((b) => sumWeights((i) => y[i] === a && labels[i] === b))),
  );
  expectClose(result.accuracy, computeSum(correctWeights) / computeSum(weights));
  expectClose(result.recall, recall);
  expectClose(result.balancedAccuracy, computeSum(recall) / classes.length);
  expectClose(
    result.precision,
    classes.map((label, k) => correctWeights[k] / (sumWeights((i) => labels[i] === label) || 1)),
  );
  expectClose(result.logLoss, computeDotProduct(losses, weights) / computeSum(weights));
}

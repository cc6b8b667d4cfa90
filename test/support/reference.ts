/** Naive implementations of the formulas in docs/method.md. They are tested against the NumPy fixtures. */
import {
  computeCholeskyFactor,
  computeDotProduct,
  computeSum,
  createRange,
  createSquareMatrix,
  solveLowerTriangular,
  subtractVectors,
  transposeMatrix,
} from "./algebra.ts";
import { selectByIndex, type Rows } from "./tables.ts";

export interface ReferenceOptions {
  shrinkage?: number;
  pooling?: number;
  target?: "diagonal" | "identity" | "kurtosis";
  divisor?: "unbiased" | "mle";
  diagonal?: boolean;
  weights?: number[];
  priors?: number[];
}

/** The class score is (log p(x | k) + classOffsets[k]) / temperature. A classifier satisfies this interface. */
export interface Calibration {
  temperature?: number;
  classOffsets?: number[];
}

export interface Moments {
  count: number;
  mean: number[];
  scatter: Rows;
}

export function computeMoments(X: Rows, weights = X.map(() => 1)): Moments {
  const count = computeSum(weights);
  const columns = transposeMatrix(X);
  const mean = columns.map((column) => computeDotProduct(column, weights) / count);
  const centered = columns.map((column, j) => column.map((value, i) => (value - mean[j]) * Math.sqrt(weights[i])));
  return {
    count,
    mean,
    scatter: createSquareMatrix(mean.length, (i, j) => computeDotProduct(centered[i], centered[j])),
  };
}

const getSortedClasses = (y: (string | number)[]) => [...new Set(y)].sort((a, b) => (a < b ? -1 : 1));

/** Returns the moments of each class, in sorted label order. */
export function computeClassMoments(X: Rows, y: (string | number)[], weights = X.map(() => 1)): Moments[] {
  const rowIndicesByClass = getSortedClasses(y).map((label) => createRange(y.length).filter((i) => y[i] === label));
  return rowIndicesByClass.map((rows) => computeMoments(selectByIndex(X, rows), selectByIndex(weights, rows)));
}

/** Returns the kurtosis of each column about the class means. */
function computeKurtoses(
  X: Rows,
  y: (string | number)[],
  momentsByClass: Moments[],
  weights = X.map(() => 1),
): number[] {
  const classes = getSortedClasses(y);
  const centered = X.map((row, i) => subtractVectors(row, momentsByClass[classes.indexOf(y[i])].mean));
  const computeCentralMoment = (column: number[], order: number) =>
    computeSum(column.map((v, i) => weights[i] * v ** order)) / computeSum(weights);
  return transposeMatrix(centered).map(
    (column) => computeCentralMoment(column, 4) / computeCentralMoment(column, 2) ** 2,
  );
}

function estimateGaussians(isQuadratic: boolean, X: Rows, y: (string | number)[], options: ReferenceOptions) {
  const { shrinkage = 0, pooling = 0, target = "diagonal", divisor = "unbiased", diagonal = false } = options;
  const momentsByClass = computeClassMoments(X, y, options.weights);
  const [p, divisorOffset] = [X[0].length, divisor === "mle" ? 0 : 1];
  const n = computeSum(momentsByClass.map(({ count }) => count));
  const degreesOfFreedom = n - divisorOffset * momentsByClass.length;
  const pooled = createSquareMatrix(
    p,
    (i, j) => computeSum(momentsByClass.map(({ scatter }) => scatter[i][j])) / degreesOfFreedom,
  );
  const kurtoses = target === "kurtosis" ? computeKurtoses(X, y, momentsByClass, options.weights) : undefined;
  const D = createRange(p).map((j) => (target === "identity" ? 1 : pooled[j][j] * (kurtoses?.[j] ?? 1)));
  function applyShrinkage(S: Rows) {
    const targetScale = computeSum(D.map((d, j) => (kurtoses ? pooled : S)[j][j] / d)) / p;
    const getUnshrunkElement = (i: number, j: number) => (diagonal && i !== j ? 0 : S[i][j]);
    return createSquareMatrix(
      p,
      (i, j) => (1 - shrinkage) * getUnshrunkElement(i, j) + (i === j ? shrinkage * targetScale * D[i] : 0),
    );
  }
  const applyPooling = ({ scatter, count }: Moments) =>
    createSquareMatrix(p, (i, j) => ((1 - pooling) * scatter[i][j]) / (count - divisorOffset) + pooling * pooled[i][j]);
  return {
    n,
    degreesOfFreedom,
    means: momentsByClass.map(({ mean }) => mean),
    priors: options.priors ?? momentsByClass.map(({ count }) => count / n),
    covariances: isQuadratic
      ? momentsByClass.map((classStatistics) => applyShrinkage(applyPooling(classStatistics)))
      : [applyShrinkage(pooled)],
  };
}

function computeLogSoftmax(scores: number[]): number[] {
  const maxScore = Math.max(...scores);
  const logTotal = Math.log(computeSum(scores.map((score) => Math.exp(score - maxScore))));
  return scores.map((score) => score - maxScore - logTotal);
}

export function fitReferenceClassifier(
  estimatorName: "LDA" | "QDA",
  X: Rows,
  y: (string | number)[],
  options: ReferenceOptions = {},
  calibration?: Calibration,
) {
  return createReferenceClassifier(estimateGaussians(estimatorName === "QDA", X, y, options), calibration);
}

/** Returns the classifier of these Gaussians. `covariances` has one shared matrix, or one per class. */
export function createReferenceClassifier(
  {
    means,
    priors,
    covariances,
  }: {
    means: Rows;
    priors: number[];
    covariances: Rows[];
  },
  { temperature = 1, classOffsets }: Calibration = {},
) {
  const distinctFactors = covariances.map(computeCholeskyFactor);
  const factors = means.map((_, k) => distinctFactors[k] ?? distinctFactors[0]);
  const logNormalizers = factors.map((L) => computeSum(L.map((row, j) => Math.log(2 * Math.PI * row[j] ** 2))));
  const mahalanobis = (queries: Rows) =>
    queries.map((x) =>
      means
        .map((mean, k) => solveLowerTriangular(factors[k], subtractVectors(x, mean)))
        .map((z) => computeDotProduct(z, z)),
    );
  const logDensity = (queries: Rows) =>
    mahalanobis(queries).map((row) => row.map((d, k) => -(d + logNormalizers[k]) / 2));
  const computeClassScores = (queries: Rows) =>
    logDensity(queries).map((row) => row.map((density, k) => (density + (classOffsets?.[k] ?? 0)) / temperature));
  const predictLogProba = (queries: Rows) =>
    computeClassScores(queries).map((row) => computeLogSoftmax(row.map((score, k) => score + Math.log(priors[k]))));
  const predictProba = (queries: Rows) => predictLogProba(queries).map((row) => row.map(Math.exp));
  return { means, priors, covariances, mahalanobis, logDensity, computeClassScores, predictLogProba, predictProba };
}

/** Returns the γ and λ of a model that has one γ for all classes. */
export function getRegularization(model: { shrinkage: number | number[]; pooling?: number }) {
  return { shrinkage: [model.shrinkage].flat()[0], pooling: model.pooling };
}

/** Returns the between-class and within-class scatter matrices of Fisher's eigenproblem. */
export function computeReferenceScatters(X: Rows, y: (string | number)[], options: ReferenceOptions = {}) {
  const { n, degreesOfFreedom, means, priors, covariances } = estimateGaussians(false, X, y, options);
  const center = transposeMatrix(means).map((column) => computeDotProduct(column, priors));
  const offsets = means.map((mean) => subtractVectors(mean, center));
  const between = createSquareMatrix(
    center.length,
    (i, j) => n * computeSum(offsets.map((d, k) => priors[k] * d[i] * d[j])),
  );
  const within = covariances[0].map((row) => row.map((value) => value * degreesOfFreedom));
  return { center, between, within, covariance: covariances[0] };
}

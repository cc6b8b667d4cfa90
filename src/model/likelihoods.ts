// The operations from a row to its distances, densities and log-likelihoods under each class.
import { multiplyTransposed } from "../backend/wasm/products.ts";
import { getForm } from "../covariance/forms.ts";
import { computeDotProduct, getRow, scatterColumns, subtractRow } from "../data/matrix.ts";
import { memoize } from "../data/memoize.ts";
import type { Operation } from "../plan/scoring-plan.ts";
import { computeEqualPriorAxes, type Axes } from "./axes.ts";
import { applyAxes, applyPrecision, gatherUsedColumns, requireCovariances } from "./gaussians.ts";
import type { Gaussians, LinearScores } from "./parameters.ts";

export const LOG_TWO_PI = 1.8378770664093453;
/**
 * A score relative to the first class has an error of 1e-16 times the squared distance from that class. Beyond this
 * distance, the error could confuse two other classes that are close to each other.
 */
const MAX_RELATIVE_SCORE_DISTANCE = 1e7;

/** Returns the operation that drops the ignored columns, if there are any. */
export function createGatherOperations({ usedColumns, columnCount }: Gaussians): Operation[] {
  return usedColumns.length < columnCount ? [{ type: "gather", columnIndices: usedColumns }] : [];
}

/** Squared Mahalanobis distances from each mean. */
export const getDistanceOperations = memoize((gaussians: Gaussians): Operation[] => {
  const { subspace, usedColumns, classCount } = gaussians;
  const form = requireCovariances(gaussians, "distances");
  const means = gatherUsedColumns(gaussians);
  if (!subspace) return [...createGatherOperations(gaussians), form.createDistanceOperation(means, classCount)];
  const [size, outputCount] = [usedColumns.length, subspace.length / usedColumns.length];
  const origin = getRow(means, size, 0);
  const centers = multiplyTransposed(subtractRow(means, origin), classCount, subspace, outputCount, size);
  return [
    ...createGatherOperations(gaussians),
    { type: "center", origin },
    { type: "project", matrix: subspace, outputCount },
    form.createDistanceOperation(centers, classCount),
  ];
});

/** log p(x | class). */
export const getDensityOperations = memoize((gaussians: Gaussians): Operation[] => {
  const logDeterminants = requireCovariances(gaussians, "densities").computeLogDeterminants();
  const constant = gaussians.covariances!.size * LOG_TWO_PI;
  const shifts = Float64Array.from(
    { length: gaussians.classCount },
    (_, k) => -0.5 * ((logDeterminants[k] ?? logDeterminants[0]) + constant),
  );
  return [...getDistanceOperations(gaussians), { type: "rescale", factor: -0.5, shifts }];
});

/** −½ the squared distance from each centroid on Fisher's axes. */
function createCentroidOperations(
  { columnCount, usedColumns, means, classCount }: Gaussians,
  { origin, variances, directions }: Axes,
): Operation[] {
  const rank = variances.length;
  const matrix = scatterColumns(directions, rank, columnCount, usedColumns);
  return [
    { type: "center", origin },
    { type: "project", matrix, outputCount: rank },
    {
      type: "diagonalDistance",
      centers: multiplyTransposed(subtractRow(means, origin), classCount, matrix, rank, columnCount),
      classCount,
    },
    { type: "rescale", factor: -0.5, shifts: new Float64Array(classCount) },
  ];
}

/** Returns the log-likelihoods under a shared covariance; on `axes` only, if they are set. */
export function computeLinearScores(gaussians: Gaussians, axes?: Axes): LinearScores {
  const { columnCount, usedColumns, classCount, means, linearScores } = gaussians;
  if (linearScores) return linearScores;
  const size = usedColumns.length;
  const usedMeans = gatherUsedColumns(gaussians);
  const differences = subtractRow(usedMeans.subarray(size), getRow(usedMeans, size, 0));
  const weights = axes ? applyAxes(axes.directions, size, differences) : applyPrecision(gaussians, differences);
  const biases = new Float64Array(classCount);
  for (let k = 1; k < classCount; k++)
    biases[k] = -0.5 * computeDotProduct(getRow(weights, size, k - 1), getRow(differences, size, k - 1));
  return { origin: getRow(means, columnCount, 0), weights, biases };
}

/** Returns whether the rounding error of the scores is too small to confuse two classes. */
export function areScoresAccurate({ biases }: LinearScores): boolean {
  return biases.length === 2 || !biases.some((bias) => -2 * bias > MAX_RELATIVE_SCORE_DISTANCE);
}

/** The log-likelihoods under a shared covariance, up to a term common to all classes; on `axes` only, if they are set. */
export function createLinearOperations(gaussians: Gaussians, axes?: Axes): Operation[] {
  const { columnCount, usedColumns, classCount, linearScores } = gaussians;
  const scores = computeLinearScores(gaussians, axes);
  if (!linearScores && !areScoresAccurate(scores))
    return createCentroidOperations(gaussians, axes ?? computeEqualPriorAxes(gaussians));
  return [
    { type: "affine", ...scores, weights: scatterColumns(scores.weights, classCount - 1, columnCount, usedColumns) },
  ];
}

/**
 * log p(x | class), up to a term common to all classes. If all covariances are equal the quadratic terms are omitted,
 * since their rounding error would dominate far from the data.
 */
export const getLikelihoodOperations = memoize((gaussians: Gaussians): Operation[] => {
  const form = gaussians.covariances && getForm(gaussians.covariances);
  if (!form || form.count === 1) return createLinearOperations(gaussians);
  const covariances = form.findShared();
  return covariances ? createLinearOperations({ ...gaussians, covariances }) : getDensityOperations(gaussians);
});

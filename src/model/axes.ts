// Fisher's axes solve S_B·a = λ·Σ·a. With S_B = MᵀM, where row k of M is √πₖ·(μₖ − m), they are Σ⁻¹Mᵀv / √λ for the
// eigenvectors v of M·Σ⁻¹·Mᵀ, which is only K × K.
import { factorCholesky } from "../backend/wasm/cholesky.ts";
import { solveEigenproblem } from "../backend/wasm/eigen.ts";
import {
  computeColumnGram,
  multiplyMatrices,
  multiplyTransposed,
  scaleColumns,
  scaleRows,
  sumMatrices,
  transposeMatrix,
} from "../backend/wasm/products.ts";
import {
  averageRows,
  findMaximum,
  gatherRows,
  getRow,
  mapValues,
  scatterColumns,
  subtractRow,
} from "../data/matrix.ts";
import { memoize } from "../data/memoize.ts";
import { applyPrecision, gatherUsedColumns, requireMeans } from "./gaussians.ts";
import type { Gaussians, ModelParameters } from "./parameters.ts";

/** One decomposition is accurate down to this fraction of its largest eigenvalue. Smaller ones are found by deflation. */
const MIN_ACCURATE_FRACTION = 1e-5;
/** Below these values, absolute and relative to the first, a variance is the rounding error of the means. */
const MIN_VARIANCE = 1e-16;
const MIN_RELATIVE_VARIANCE = 1e-26;
/** Up to this many classes, the K × K problem is cheap even with fewer columns. */
const MAX_UNCOMPRESSED_CLASS_COUNT = 64;

export interface Axes {
  /** m = Σπₖμₖ, on all columns. */
  readonly origin: Float64Array;
  /** μₖ − m, on the columns in use. */
  readonly centeredMeans: Float64Array;
  /** The variance of the class means along each axis, positive and descending. There may be fewer than K − 1. */
  readonly variances: readonly number[];
  /** One axis per row, on the columns in use, with aᵀΣa = 1. */
  readonly directions: Float64Array;
}

/** Returns a matrix of `size` rows with the same MᵀM. */
function compressRows(rows: Float64Array, rowCount: number, size: number): Float64Array {
  const between = computeColumnGram(rows, rowCount, size);
  return transposeMatrix(factorCholesky(between, size, { relativeTolerance: 1e-13 }).factor, size, size);
}

/** Signs each axis so that the last class with a nonzero centroid is on its positive side. */
function orientAxes(
  directions: Float64Array,
  rank: number,
  centeredMeans: Float64Array,
  classCount: number,
): Float64Array {
  const centroids = multiplyTransposed(directions, rank, centeredMeans, classCount, centeredMeans.length / classCount);
  const signs = Float64Array.from({ length: rank }, (_, axis) => {
    const scores = getRow(centroids, classCount, axis);
    const tolerance = 1e-8 * findMaximum(mapValues(scores, Math.abs));
    return Math.sign(scores.findLast((score) => Math.abs(score) > tolerance) ?? 1);
  });
  return scaleRows(directions, signs);
}

function computeFisherAxes(gaussians: Gaussians, priors: Float64Array): Axes {
  requireMeans(gaussians, "Fisher's axes");
  const { classCount } = gaussians;
  const size = gaussians.usedColumns.length;
  const origin = averageRows(gaussians.means, priors);
  const centeredMeans = subtractRow(gatherUsedColumns(gaussians), gatherUsedColumns(gaussians, origin));
  const rowCount = classCount > Math.max(size, MAX_UNCOMPRESSED_CLASS_COUNT) ? size : classCount;
  let residual = scaleRows(centeredMeans, mapValues(priors, Math.sqrt));
  if (rowCount < classCount) residual = compressRows(residual, classCount, size);

  const maxRank = Math.min(size, classCount - 1);
  const directions = new Float64Array(maxRank * size);
  const variances: number[] = [];
  while (variances.length < maxRank) {
    const solved = applyPrecision(gaussians, residual);
    const { values, vectors } = solveEigenproblem(
      multiplyTransposed(residual, rowCount, solved, rowCount, size),
      rowCount,
    );
    const largest = values[rowCount - 1];
    const minimum = Math.max(
      MIN_VARIANCE,
      MIN_RELATIVE_VARIANCE * (variances[0] ?? largest),
      MIN_ACCURATE_FRACTION * largest,
    );
    const accurateValues = values
      .filter((value) => value > minimum)
      .reverse()
      .subarray(0, maxRank - variances.length);
    const count = accurateValues.length;
    if (count === 0) break;

    const leadingVectors = gatherRows(
      vectors,
      rowCount,
      accurateValues.map((_, i) => rowCount - 1 - i),
    );
    const coefficients = scaleRows(
      leadingVectors,
      mapValues(accurateValues, (value) => 1 / Math.sqrt(value)),
    );
    const axes = multiplyMatrices(coefficients, count, solved, rowCount, size);
    directions.set(axes, variances.length * size);
    for (const value of accurateValues) variances.push(value);
    if (variances.length === maxRank) break;

    const images = multiplyMatrices(coefficients, count, residual, rowCount, size);
    const scores = multiplyTransposed(residual, rowCount, axes, count, size);
    residual = sumMatrices([residual, multiplyMatrices(scores, rowCount, images, count, size)], [1, -1]);
  }
  const rank = variances.length;
  return {
    origin,
    centeredMeans,
    variances,
    directions: orientAxes(directions.subarray(0, rank * size), rank, centeredMeans, classCount),
  };
}

/** Returns axes that span the differences of all class means, whatever the priors. */
export function computeEqualPriorAxes(gaussians: Gaussians): Axes {
  return computeFisherAxes(gaussians, new Float64Array(gaussians.classCount).fill(1 / gaussians.classCount));
}

/** Returns all of a model's axes, under its priors. */
export const getFisherAxes = memoize(({ gaussians, priors }: ModelParameters) => computeFisherAxes(gaussians, priors));

/** Returns the number of axes that a model projects on, including any that are zero. */
export function getAxisCount({ settings, gaussians }: ModelParameters): number {
  return settings.components ?? Math.min(gaussians.columnCount, gaussians.classCount - 1);
}

/** Returns the axes that a model projects on, without any that are zero. */
export function getLeadingAxes(parameters: ModelParameters): Axes {
  const axes = getFisherAxes(parameters);
  const variances = axes.variances.slice(0, getAxisCount(parameters));
  return {
    ...axes,
    variances,
    directions: axes.directions.subarray(0, variances.length * parameters.gaussians.usedColumns.length),
  };
}

/** Returns the axes that a model projects on, one per row on all columns, including any that are zero. */
export function getPaddedAxes(parameters: ModelParameters): Float64Array {
  const { columnCount, usedColumns } = parameters.gaussians;
  const { directions, variances } = getLeadingAxes(parameters);
  const padded = new Float64Array(getAxisCount(parameters) * columnCount);
  padded.set(scatterColumns(directions, variances.length, columnCount, usedColumns));
  return padded;
}

/**
 * LDA on some of Fisher's axes equals plain LDA with each mean moved to m + Σ·A·Aᵀ(μ − m). Since S_B·a = λ·Σ·a, each Σ·a
 * is a combination of the centered means, so the covariance is not needed.
 */
const getReducedMeans = memoize((parameters: ModelParameters) => {
  const { columnCount, usedColumns, classCount, redundant } = parameters.gaussians;
  const { origin, centeredMeans, variances, directions } = getLeadingAxes(parameters);
  const [size, rank] = [usedColumns.length, variances.length];
  const centroids = multiplyTransposed(directions, rank, centeredMeans, classCount, size);
  const coefficients = mapValues(
    scaleColumns(centroids, parameters.priors),
    (value, i) => value / variances[Math.floor(i / classCount)],
  );
  const images = multiplyMatrices(coefficients, rank, centeredMeans, classCount, size);
  const offsets = multiplyMatrices(transposeMatrix(centroids, rank, classCount), classCount, images, rank, size);
  const terms = [scatterColumns(offsets, classCount, columnCount, usedColumns)];
  if (redundant) {
    const implied = multiplyTransposed(offsets, classCount, redundant.coefficients, redundant.columns.length, size);
    terms.push(scatterColumns(implied, classCount, columnCount, redundant.columns));
  }
  return mapValues(sumMatrices(terms), (offset, i) => offset + origin[i % columnCount]);
});

/** Returns the Gaussians that classify, given the model's or a marginal of them. They differ only under `components`. */
export function getClassifyingGaussians(parameters: ModelParameters, gaussians: Gaussians): Gaussians {
  return parameters.settings.components === undefined
    ? gaussians
    : { ...gaussians, means: getReducedMeans(parameters) };
}

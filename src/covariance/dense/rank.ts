// Finds the columns that others determine. No threshold on the pivot can: the difference of two timestamps and the rounding
// error of a total both leave about 1e-11 of a variance. So a small pivot is kept if it separates the classes.
import { factorCholesky, invertFactor, solveCholesky } from "../../backend/wasm/cholesky.ts";
import { multiplyTransposed, sumLogs, sumMatrices } from "../../backend/wasm/products.ts";
import {
  complementIndices,
  computeDotProduct,
  findMaximum,
  gatherSubmatrix,
  getDiagonal,
  getRow,
  mapValues,
  normalizeWeights,
} from "../../data/matrix.ts";
import { computeBetweenScatter, getClassWeights } from "../../statistics/moments.ts";
import type { EstimationContext } from "../estimation-context.ts";
import type { DependentColumns } from "../scatter.ts";

/** A pivot is small if the earlier columns leave less than this fraction of its column's variance. */
export const SMALL_PIVOT = 1e-8;
/** A pivot is resolved if it exceeds the bound on its rounding error by this factor. */
const MIN_SIGNAL_TO_NOISE = 4;
/** Columns are retained in one step only if each has this fraction of its residual variance to itself. */
const MIN_INDEPENDENT_FRACTION = 1e-4;
/** A χ² statistic is significant if its upper tail bound (Laurent and Massart 2000) is e^−this; the tail is about 0.001. */
const TAIL_EXPONENT = 3;
/** QDA also retains a column whose residual variance differs between classes by this factor. */
const MIN_VARIANCE_RATIO = 4;

/** The regression of some columns on the others, under one covariance. */
interface Regression {
  /** One row per response. */
  readonly coefficients: Float64Array;
  /** The covariance of the residuals. */
  readonly residuals: Float64Array;
  /** A bound on the rounding error of each residual variance. */
  readonly noise: Float64Array;
}

/** Returns the standard deviation that rounding, of the values and of their sums, can add to each column. */
function computeRoundingDeviations(context: EstimationContext, variances: Float64Array): Float64Array {
  const relativeError = (4 + Math.sqrt(context.rowCount) / 16) * Number.EPSILON;
  return mapValues(variances, (variance, i) =>
    Math.sqrt(relativeError * Math.abs(variance) + context.roundingVariances[i]),
  );
}

function sumMagnitudes(coefficients: Float64Array, deviations: Float64Array): number {
  return computeDotProduct(mapValues(coefficients, Math.abs), deviations);
}

/** Returns whether every pivot of a covariance's factor is resolved. Row j of L⁻¹ is (−β, 1) over the pivot's root. */
export function arePivotsResolved(context: EstimationContext, factor: Float64Array, variances: Float64Array): boolean {
  const size = variances.length;
  const [inverse, deviations] = [invertFactor(factor, size), computeRoundingDeviations(context, variances)];
  return variances.every((_, j) => sumMagnitudes(getRow(inverse, size, j), deviations) < 1);
}

function regressColumns(
  context: EstimationContext,
  covariance: Float64Array,
  predictors: Int32Array,
  responses: Int32Array,
): Regression {
  const [size, rank, count] = [context.usedColumns.length, predictors.length, responses.length];
  const cross = gatherSubmatrix(covariance, size, responses, predictors);
  const { factor } = factorCholesky(gatherSubmatrix(covariance, size, predictors), rank, {
    relativeTolerance: Number.EPSILON,
  });
  const coefficients = rank > 0 ? solveCholesky(factor, rank, cross) : cross;
  const explained = multiplyTransposed(coefficients, count, cross, count, rank);
  const deviations = computeRoundingDeviations(context, getDiagonal(covariance, size));
  const predictorDeviations = mapValues(predictors, (i) => deviations[i]);
  const noise = mapValues(responses, (j, c) => {
    const deviation = deviations[j] + sumMagnitudes(getRow(coefficients, rank, c), predictorDeviations);
    return deviation * deviation;
  });
  return {
    coefficients,
    residuals: sumMatrices([gatherSubmatrix(covariance, size, responses), explained], [1, -1]),
    noise,
  };
}

function isSignificant(chiSquare: number, degreesOfFreedom: number): boolean {
  return chiSquare >= degreesOfFreedom + 2 * Math.sqrt(TAIL_EXPONENT * degreesOfFreedom) + 2 * TAIL_EXPONENT;
}

/** The tests of the columns with small pivots, given the retained ones. An index is a position in `candidates`. */
class CandidateTests {
  readonly within: Regression;
  readonly total: Regression;
  readonly #context: EstimationContext;
  readonly #retained: Int32Array;
  readonly #candidates: Int32Array;

  constructor(context: EstimationContext, within: Float64Array, total: Float64Array, candidates: Int32Array) {
    this.#context = context;
    this.#candidates = candidates;
    this.#retained = complementIndices(candidates, context.usedColumns.length);
    this.within = regressColumns(context, within, this.#retained, candidates);
    this.total = regressColumns(context, total, this.#retained, candidates);
  }

  getVariance({ residuals }: Regression, index: number): number {
    return Math.max(0, residuals[index * (this.#candidates.length + 1)]);
  }

  isResolved(index: number): boolean {
    return this.getVariance(this.within, index) > MIN_SIGNAL_TO_NOISE * this.within.noise[index];
  }

  /** Returns the `indices` that are not determined by the earlier ones among them. */
  selectIndependent({ residuals, noise }: Regression, indices: Int32Array): Int32Array {
    const matrix = gatherSubmatrix(residuals, this.#candidates.length, indices);
    const { skippedColumns } = factorCholesky(matrix, indices.length, {
      relativeTolerance: MIN_INDEPENDENT_FRACTION,
      absoluteTolerances: mapValues(indices, (index) => noise[index]),
    });
    return complementIndices(skippedColumns, indices.length).map((i) => indices[i]);
  }

  /** Rao's test that columns add to the separation of the means, in Bartlett's approximation. */
  separatesMeans(indices: Int32Array): boolean {
    const { rowCount, classCount } = this.#context;
    const [withinLog, totalLog] = [this.within, this.total].map(({ residuals, noise }, isTotal) => {
      const matrix = gatherSubmatrix(residuals, this.#candidates.length, indices);
      // The rounding error is counted against significance.
      const ridge = mapValues(indices, (index) => (isTotal ? -1 : 1) * noise[index]);
      const pivots = getDiagonal(factorCholesky(matrix, indices.length, { ridge }).factor, indices.length);
      return pivots.includes(0) ? NaN : 2 * sumLogs(pivots);
    });
    const multiplier = rowCount - 1 - this.#retained.length - (indices.length + classCount) / 2;
    return isSignificant(multiplier * (totalLog - withinLog), indices.length * (classCount - 1));
  }

  /**
   * Bartlett's test that a column's residual variance differs between classes. So does rounding error, with the magnitude
   * of the values, so the column itself must be distributed alike in all classes.
   */
  separatesVariances(index: number, scatters: readonly Float64Array[]): boolean {
    const { moments, within, total, usedColumns } = this.#context;
    const [size, rank, column] = [usedColumns.length, this.#retained.length, this.#candidates[index]];
    if (total[column] > 1.1 * within[column]) return false;
    const direction = new Float64Array(size).with(column, 1);
    this.#retained.forEach((j, i) => (direction[j] = -this.within.coefficients[index * rank + i]));
    const classes = moments.classes.flatMap(({ weight, rowCount }, k) => {
      if (rowCount <= rank + 1) return [];
      const residual = computeDotProduct(multiplyTransposed(direction, 1, scatters[k], size, size), direction);
      const variance = Math.max(residual / weight, this.within.noise[index]);
      return {
        degrees: rowCount - 1 - rank,
        variance,
        fraction: (variance * weight) / scatters[k][column * (size + 1)],
      };
    });
    const fractions = classes.map(({ fraction }) => fraction);
    if (!(findMaximum(fractions) * findMaximum(fractions.map((fraction) => 1 / fraction)) > MIN_VARIANCE_RATIO))
      return false;
    const [degrees, variances] = [classes.map((entry) => entry.degrees), classes.map((entry) => entry.variance)];
    const pooledVariance = computeDotProduct(normalizeWeights(degrees), variances);
    const logRatios = mapValues(variances, (variance) => sumLogs(Float64Array.of(pooledVariance / variance)));
    return isSignificant(computeDotProduct(degrees, logRatios), classes.length - 1);
  }
}

/** Returns the indices of `tests` that are retained next: those that are significant alone, or else all together. */
function selectCandidates(
  tests: CandidateTests,
  resolved: Int32Array,
  classScatters: readonly Float64Array[] | undefined,
): Int32Array {
  const significant = resolved.filter(
    (index) =>
      tests.separatesMeans(Int32Array.of(index)) || (classScatters && tests.separatesVariances(index, classScatters)),
  );
  const selected = tests.selectIndependent(tests.within, significant.length > 0 ? significant : resolved);
  return significant.length > 0 || (selected.length > 1 && tests.separatesMeans(selected)) ? selected : significant;
}

/** `pooled` is the sum of `scatters`, on the columns in use. The `requiredColumns` are retained if they are resolved. */
export function findDependentColumns(
  context: EstimationContext,
  pooled: Float64Array,
  scatters: readonly Float64Array[],
  requiredColumns: ReadonlySet<number>,
): DependentColumns {
  const { usedColumns, roundingVariances, totalWeight, settings } = context;
  const size = usedColumns.length;
  const within = sumMatrices([pooled], [1 / totalWeight]);
  const options = { relativeTolerance: SMALL_PIVOT, absoluteTolerances: roundingVariances };
  const { factor, skippedColumns } = factorCholesky(within, size, options);
  const inversePivots = mapValues(
    getDiagonal(factor, size),
    (root, j) => root && within[j * (size + 1)] / (root * root),
  );
  let minPivot = 1 / Math.max(1, findMaximum(inversePivots));
  const hasNoGap = minPivot < 100 * SMALL_PIVOT;
  if (skippedColumns.length === 0) return { withinClasses: [], minPivot };

  const total = sumMatrices([
    within,
    computeBetweenScatter(context.getUsedMeans(), normalizeWeights(getClassWeights(context.moments))),
  ]);
  let candidates = Int32Array.from(skippedColumns);
  let tests: CandidateTests;
  for (;;) {
    const current = (tests = new CandidateTests(context, within, total, candidates));
    const resolved = Int32Array.from(candidates.keys()).filter((index) => current.isResolved(index));
    const required = resolved.filter((index) => requiredColumns.has(usedColumns[candidates[index]]));
    const selected =
      required.length > 0
        ? tests.selectIndependent(tests.within, required)
        : selectCandidates(tests, resolved, settings.isPerClass ? scatters : undefined);
    if (selected.length === 0) break;
    for (const index of selected)
      minPivot = Math.min(minPivot, tests.getVariance(tests.within, index) / within[candidates[index] * (size + 1)]);
    candidates = candidates.filter((_, index) => !selected.includes(index));
    if (candidates.length === 0) return { withinClasses: [], minPivot };
  }

  // What is left either has no variance of its own within classes, or separates nothing.
  const separating = Int32Array.from(candidates.keys()).filter(
    (index) =>
      tests.getVariance(tests.total, index) >
        SMALL_PIVOT * total[candidates[index] * (size + 1)] + tests.total.noise[index] ||
      tests.separatesMeans(Int32Array.of(index)),
  );
  const constantWithinClasses = tests.selectIndependent(tests.total, separating);
  for (const index of constantWithinClasses)
    minPivot = Math.min(minPivot, tests.getVariance(tests.total, index) / total[candidates[index] * (size + 1)]);
  const withinClasses = constantWithinClasses.map((index) => candidates[index]);
  const redundant = candidates.filter((j) => !withinClasses.includes(j));
  const result = { withinClasses: Array.from(withinClasses, (j) => usedColumns[j]), minPivot };
  if (redundant.length === 0) return result;
  const { coefficients, residuals, noise } =
    withinClasses.length > 0
      ? regressColumns(context, total, complementIndices(redundant, size), redundant)
      : tests.total;
  const variances = mapValues(noise, (bound, c) => Math.max(bound, residuals[c * (redundant.length + 1)]));
  const isRankAmbiguous = hasNoGap && candidates.some((_, index) => tests.isResolved(index));
  return {
    ...result,
    isRankAmbiguous,
    redundant: { columns: redundant.map((j) => usedColumns[j]), coefficients, variances },
  };
}

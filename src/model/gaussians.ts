import { multiplyMatrices, multiplyTransposed } from "../backend/wasm/products.ts";
import type { CovarianceOperations } from "../covariance/covariances.ts";
import { getForm } from "../covariance/forms.ts";
import { createRange, gatherColumns } from "../data/matrix.ts";
import { DiscriminantError } from "../errors/error.ts";
import type { Gaussians } from "./parameters.ts";

/** Returns Gaussians on all columns, unless `distribution` has `usedColumns`. */
export function createGaussians(
  means: Float64Array,
  columnCount: number,
  distribution: Partial<Omit<Gaussians, "means" | "columnCount">>,
): Gaussians {
  const classCount = means.length / columnCount;
  return { classCount, columnCount, means, usedColumns: createRange(columnCount), ...distribution };
}

/** Returns the columns in use of some rows; by default, of the class means. */
export function gatherUsedColumns({ means, columnCount, usedColumns }: Gaussians, rows = means): Float64Array {
  return gatherColumns(rows, columnCount, usedColumns);
}

function createMissingParameterError(purpose: string, reason: string): DiscriminantError {
  return new DiscriminantError("INVALID_MODEL", `Cannot compute ${purpose}: the model has ${reason}.`);
}

/** Returns the functions of the covariances. Throws if there are none; `purpose` says what needs them. */
export function requireCovariances({ covariances }: Gaussians, purpose: string): CovarianceOperations {
  if (covariances) return getForm(covariances);
  throw createMissingParameterError(
    purpose,
    `no covariance. It is compact, or its source stored none that gives its scores. Use the full model, LDA.fit, or scikit-learn's "eigen" solver`,
  );
}

/** As `requireCovariances`, and throws also if they are not those of the model's own columns. */
export function requireColumnCovariances(gaussians: Gaussians, purpose: string): CovarianceOperations {
  if (!gaussians.subspace) return requireCovariances(gaussians, purpose);
  throw createMissingParameterError(purpose, "the covariance of its source's components only, not of its columns");
}

export function requireMeans({ linearScores }: Gaussians, purpose: string): void {
  if (linearScores) throw createMissingParameterError(purpose, "no class means. Use compact({ means: true })");
}

/** Throws unless all `values` are finite. Extreme means or variances overflow the weights of a linear model. */
export function requireFiniteWeights(values: Float64Array | number[], purpose: string): void {
  if (!values.every(Number.isFinite))
    throw new DiscriminantError("OUT_OF_RANGE", `Cannot compute ${purpose}: the model has no finite weights.`);
}

/** Returns A·transform(Aᵀx) for each row x of length `size`, given the rows of Aᵀ. */
export function applyAxes(
  axes: Float64Array,
  size: number,
  rows: Float64Array,
  transform = (scores: Float64Array): Float64Array => scores,
): Float64Array {
  const [rowCount, rank] = [rows.length / size || 0, axes.length / size || 0];
  return multiplyMatrices(transform(multiplyTransposed(rows, rowCount, axes, rank, size)), rowCount, axes, rank, size);
}

/** Returns Σ⁻¹x for each row x on the columns in use, under covariance `index` (default 0). */
export function applyPrecision(
  { covariances, precisionAxes, subspace, usedColumns }: Gaussians,
  rows: Float64Array,
  index?: number,
): Float64Array {
  if (!covariances) return applyAxes(precisionAxes!, usedColumns.length, rows);
  const solve = (values: Float64Array): Float64Array => getForm(covariances).solve(values, index);
  return subspace ? applyAxes(subspace, usedColumns.length, rows, solve) : solve(rows);
}

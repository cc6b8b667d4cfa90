// Fitted covariances as plain data, and the interface that each form implements.
import type { LowRankCovariance, Operation, PrecisionMatrix } from "../plan/scoring-plan.ts";

/** Σ = L·Lᵀ. Each factor is size × size, with zeros above the diagonal. */
export interface DenseCovariances {
  readonly form: "dense";
  readonly size: number;
  readonly factors: readonly Float64Array[];
}

export interface DiagonalCovariances {
  readonly form: "diagonal";
  readonly size: number;
  readonly variances: readonly Float64Array[];
}

/** The covariances of a wide table, without a p × p matrix. A shared covariance has one part, on all rows of `basis`. */
export interface RowSpaceCovariances {
  readonly form: "wide";
  readonly size: number;
  readonly scale: Float64Array;
  readonly basis: Float64Array;
  readonly parts: readonly LowRankCovariance[];
  /** False if `basis` is the training residuals, which must not be saved. */
  readonly isCanonical: boolean;
}

/** One covariance for all classes, or one per class, on `size` columns. They are immutable. */
export type Covariances = DenseCovariances | DiagonalCovariances | RowSpaceCovariances;

/** Columns that a fit omits because those in use determine them. They stand in for those that are missing. */
export interface RedundantColumns {
  /** Ascending. */
  readonly columns: Int32Array;
  /** For each, the coefficients of its regression on the columns in use. */
  readonly coefficients: Float64Array;
  /** The residual variance of each regression, or its rounding error if that is larger. */
  readonly variances: Float64Array;
}

/** A precision matrix, with what decides whether it is accurate. */
export interface ColumnPrecision extends PrecisionMatrix {
  /** The diagonal of the covariance. */
  readonly variances: Float64Array;
  /** The diagonal of the precision. */
  readonly diagonal: Float64Array;
  /** That diagonal, times the growth of the rounding error where it is a difference of rank + 1 terms. */
  readonly sensitivities: Float64Array;
  /** An estimate, from below, of the condition number that remains without a few of the columns. */
  readonly marginalCondition: number;
}

export interface Inversion {
  /** One per covariance. */
  readonly precisions: readonly ColumnPrecision[];
  /** For a row with more missing values than this, `marginalize` is cheaper than using the precisions. */
  readonly breakEvenCount: number;
}

/** The functions of one Covariances value. */
export interface CovarianceOperations {
  /** The number of covariances. */
  readonly count: number;
  /** Returns the approximate number of values needed to store them. */
  countValues(): number;
  computeLogDeterminants(): Float64Array;
  /** Returns the operation for squared Mahalanobis distances from each of `centers`. */
  createDistanceOperation(centers: Float64Array, classCount: number): Operation;
  /** Returns a single covariance if all are equal. */
  findShared(): Covariances | undefined;
  /** Returns Σ⁻¹x for each row x, under covariance `index` (default 0). */
  solve(rows: Float64Array, index?: number): Float64Array;
  /** Returns wᵀΣw for a shared Σ. */
  computeVariance(w: Float64Array): number;
  /** Returns the precisions, or undefined if they are too large or `marginalize` is always as cheap. */
  invert(): Inversion | undefined;
  /** Returns the covariances of the ascending `retainedIndices`, or undefined if one is numerically singular. */
  marginalize(retainedIndices: Int32Array): Covariances | undefined;
}

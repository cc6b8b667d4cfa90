import type { DistanceQueries, RidgePathInput } from "../backend/wasm/ridge-path.ts";
import type { Covariances, RedundantColumns } from "./covariances.ts";
import type { CovarianceCoefficients, ScatterCoefficients } from "./estimation-context.ts";

/** A covariance that could not be factored, and the columns that caused it, if they are known. */
export interface SingularCovariance {
  readonly form: "singular";
  readonly index: number;
  readonly columns: readonly number[];
}

/** Columns that are linear combinations of others: over the whole table, or only within classes. */
export interface DependentColumns {
  readonly redundant?: RedundantColumns;
  readonly withinClasses: number[];
  /** The smallest fraction of a retained column's variance that the others leave. */
  readonly minPivot: number;
  /** Whether the pivots decay with no gap between the retained and the redundant columns, as in a spectrum. */
  readonly isRankAmbiguous?: boolean;
}

/** The deviations of the rows from their class means, in the form that suits the table: dense, diagonal or row space. */
export interface ScatterRepresentation {
  /** Whether the size limit allows adding the pooled scatter to each class's. */
  readonly canPool: boolean;
  /** With `rejectsSmallPivots`, a covariance without a ridge is singular if `findDependentColumns` might omit a column. */
  factorCovariances(
    coefficients: readonly CovarianceCoefficients[],
    rejectsSmallPivots?: boolean,
  ): Covariances | SingularCovariance;
  /** The `requiredColumns` are retained unless their variance is rounding error. */
  findDependentColumns?(requiredColumns: ReadonlySet<number>): DependentColumns;
  /** Returns the sum of the squared elements of a matrix scaled by D^−½. */
  computeSquaredNorm(coefficients: ScatterCoefficients): number;
  /**
   * Takes queries scaled by D^−½, with one center per class. Returns a function that gives the ridge path of a matrix
   * scaled likewise, for all centers or for the center of its own class.
   */
  prepareRidgePaths(
    queries: DistanceQueries,
  ): (coefficients: ScatterCoefficients, usesAllCenters: boolean) => RidgePathInput;
}

/** Returns the queries with only center `index`, unless `usesAllCenters`. */
export function selectCenters(queries: DistanceQueries, index: number, usesAllCenters: boolean): DistanceQueries {
  if (usesAllCenters) return queries;
  const size = queries.centers.length / queries.centerCount;
  return { ...queries, centers: queries.centers.subarray(index * size, (index + 1) * size), centerCount: 1 };
}

// What a model computes from a row, as plain data. A back end compiles it; an exporter translates it.

/** Keeps the ascending `columnIndices`. The other values must still be finite. */
export interface GatherOperation {
  readonly type: "gather";
  readonly columnIndices: Int32Array;
}

/** x − origin. */
export interface CenterOperation {
  readonly type: "center";
  readonly origin: Float64Array;
}

/**
 * For each column, the Yeo-Johnson transform of u = (x − origin)·scale: ((1 + u)^λ − 1) / λ if u ≥ 0, and otherwise
 * −((1 − u)^(2 − λ) − 1) / (2 − λ). A power of 0 gives the logarithm. Each scale is positive.
 */
export interface PowerTransform {
  readonly origin: Float64Array;
  readonly scale: Float64Array;
  readonly lambdas: Float64Array;
}

export interface PowerTransformOperation extends PowerTransform {
  readonly type: "powerTransform";
}

/** The log densities that `operations` compute from the transformed row, plus the log Jacobian of `columnIndices`. */
export interface TransformedDensityOperation extends PowerTransform {
  readonly type: "transformedDensity";
  readonly columnIndices: Int32Array;
  readonly classCount: number;
  readonly operations: readonly Operation[];
}

/**
 * For rows with NaN in up to `maxMissingCount` of `columnIndices`, the set M: the result of `operations` on the row x with `origin`
 * for each NaN, plus factor·gᵀP_MM⁻¹g + logFactor·½·ln det P_MM + |M|·shifts[k]. Here g = (P·(x − origin) − gradients[k])_M, and
 * P is the precision of class k, or the only one. A `logFactor` of 0 means distances, which are at least 0.
 */
export interface MarginalOperation {
  readonly type: "marginal";
  /** Applied to the row first. */
  readonly transform?: PowerTransform;
  readonly operations: readonly Operation[];
  readonly origin: Float64Array;
  readonly columnIndices: Int32Array;
  readonly maxMissingCount: number;
  readonly classCount: number;
  readonly precisions: readonly PrecisionMatrix[];
  readonly gradients: Float64Array;
  readonly factor: number;
  readonly logFactor: number;
  readonly shifts: Float64Array;
  /** Whether to omit the term that is quadratic in x, and common to all classes. */
  readonly isRelative: boolean;
}

/** Σ⁻¹, as size × size values if `rank` is −1. Otherwise it is diag(d) − B·Bᵀ, and the values are B (size × rank), then d. */
export interface PrecisionMatrix {
  readonly values: Float64Array;
  readonly rank: number;
}

/** matrix·x. */
export interface ProjectOperation {
  readonly type: "project";
  readonly matrix: Float64Array;
  readonly outputCount: number;
}

/** biases[k] + weights[k]·(x − origin). If there are fewer weight rows than biases, the first rows are zero and omitted. */
export interface AffineOperation {
  readonly type: "affine";
  readonly weights: Float64Array;
  readonly biases: Float64Array;
  readonly origin: Float64Array;
}

/** Squared distances from one center per class. Each covariance is shared by all classes or listed per class. */
interface DistanceOperation {
  readonly centers: Float64Array;
  readonly classCount: number;
}

/** Σⱼ precisions[k][j]·(xⱼ − centers[k][j])². Without `precisions`, the distance is Euclidean. */
export interface DiagonalDistanceOperation extends DistanceOperation {
  readonly type: "diagonalDistance";
  readonly precisions?: Float64Array;
}

/** |Lₖ⁻¹(x − centers[k])|², for the Cholesky factors Lₖ. */
export interface TriangularDistanceOperation extends DistanceOperation {
  readonly type: "triangularDistance";
  readonly factors: readonly Float64Array[];
}

/**
 * The covariance S⁻¹(ridge·I + ZᵀR²Z)S⁻¹, where S = diag(scale), R = diag(roots), and Z is `roots.length` rows of the
 * basis from row `start`. `factor` is the Cholesky factor of H = ridge·I + RZZᵀR.
 */
export interface LowRankCovariance {
  readonly ridge: number;
  readonly start: number;
  readonly roots: Float64Array;
  readonly factor: Float64Array;
}

/** With u = S(x − centers[k]), Woodbury's identity gives (|u|² − |factor⁻¹·RZu|²) / ridge. */
export interface LowRankDistanceOperation extends DistanceOperation {
  readonly type: "lowRankDistance";
  readonly scale: Float64Array;
  readonly basis: Float64Array;
  readonly parts: readonly LowRankCovariance[];
}

/** factor·score[k] + shifts[k]. */
export interface RescaleOperation {
  readonly type: "rescale";
  readonly factor: number;
  readonly shifts: Float64Array;
}

/** A function of score[k] + offsets[k]. An offset may be −∞. `argMax` gives an index, the lowest in a tie. */
export interface ReduceOperation {
  readonly type: "softmax" | "logSoftmax" | "argMax";
  readonly offsets: Float64Array;
}

/** score[1] − score[0]. */
export interface DifferenceOperation {
  readonly type: "difference";
}

/** Operations and their arrays are immutable, so a back end may cache what it derives from them. */
export type Operation =
  | GatherOperation
  | CenterOperation
  | PowerTransformOperation
  | TransformedDensityOperation
  | MarginalOperation
  | ProjectOperation
  | AffineOperation
  | DiagonalDistanceOperation
  | TriangularDistanceOperation
  | LowRankDistanceOperation
  | RescaleOperation
  | ReduceOperation
  | DifferenceOperation;

/** Each operation reads the output of the previous one. The first reads a row of `inputCount` values. */
export interface ScoringPlan {
  readonly inputCount: number;
  readonly operations: readonly Operation[];
  /** Whether a back end may fuse multiplications with additions, which rounds differently from CPU to CPU. */
  readonly allowsFusion?: boolean;
  /** Whether it may compute the posteriors of float32 rows in float32, to within 1e-4. */
  readonly allowsFloat32?: boolean;
}

// The arithmetic that an export format provides. `translate.ts` expresses every plan operation in it.

/** Centering costs a pass. It is folded into the biases while the magnitude of the terms that cancel is within a limit. */
export interface FoldingLimits {
  /** The limit for a class score. */
  readonly score: number;
  /** The limit for a whitened value, whose error grows when it is squared. */
  readonly whitened: number;
}

/** Folding then changes a score by about 1e-11 in float64, and 1e-5 in float32. */
export const FOLDING_LIMITS = {
  float64: { score: 2 ** 14, whitened: 2 ** 8 },
  float32: { score: 2 ** 7, whitened: 2 ** 5 },
} satisfies Record<string, FoldingLimits>;

/** `Vector` is the format's reference to a vector that is computed for each row. */
export interface ExportTarget<Vector> {
  readonly foldingLimits: FoldingLimits;
  /** Throws TOO_LARGE if `weightCount` more weights exceed the format's limit. Precedes expensive preparation. */
  checkCapacity(weightCount: number): void;
  /** Keeps the ascending `columnIndices`. A row is still invalid if another value is not finite. */
  gather(x: Vector, columnIndices: Int32Array): Vector;
  /** Keeps the columns in [start, end). The caller must also use the others, which determine whether a row is valid. */
  slice(x: Vector, start: number, end: number): Vector;
  concatenate(vectors: readonly Vector[]): Vector;
  /** (x − origin) ∘ scale. */
  center(x: Vector, origin: Float64Array, scale?: Float64Array): Vector;
  /** factor·x + shifts. */
  rescale(x: Vector, factor: number, shifts: Float64Array): Vector;
  /** matrix·x + biases, with one row of `matrix` for each bias. */
  multiply(x: Vector, matrix: Float64Array, biases: Float64Array): Vector;
  add(x: Vector, y: Vector): Vector;
  /** x ∘ x. */
  square(x: Vector): Vector;
  /** |x|², as a vector of length 1. */
  sumSquares(x: Vector): Vector;
  /**
   * For each column, (exp(a·t) − 1) / a, where t = sign(x)·ln(1 + |x|) and a is the column's power for the sign of x.
   * No power is 0. No format has expm1 or log1p, so they are exp(y) − 1 = tanh(y / 2)·(exp(y) + 1), and
   * ln(1 + y) = ln(w) + (y − (w − 1)) / w for the rounded w = 1 + y.
   */
  applyPowers(x: Vector, positivePowers: Float64Array, negativePowers: Float64Array): Vector;
  /** softmax(x + offsets). An offset may be −∞. A row is invalid if x is not finite. */
  computeSoftmax(x: Vector, offsets: Float64Array): Vector;
  /** The lowest index of the maximum of x + offsets, as a vector of length 1. Otherwise as `computeSoftmax`. */
  findArgMax(x: Vector, offsets: Float64Array): Vector;
}

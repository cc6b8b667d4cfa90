// What an estimator asks of the rows. Requests and results are plain data keyed by label, so a driver can run a pass
// in memory or on workers. The results of separate chunks merge, except those of a `rows` pass.
import type { Dataset } from "../data/dataset.ts";
import type { Label } from "../data/types.ts";
import type { PowerTransform, ScoringPlan } from "./scoring-plan.ts";

/** One p × p scatter for all classes, one per class, or only the diagonal of each class's. */
export type ScatterForm = "pooled" | "perClass" | "diagonal";

export interface ClassMean<L extends Label = Label> {
  readonly label: L;
  readonly weight: number;
  /** Rows of positive weight. */
  readonly rowCount: number;
  /** The mean is origin + offset. They are separate so that a large mean loses no digits as rows are added. */
  readonly origin: Float64Array;
  readonly offset: Float64Array;
}

export interface Moments<L extends Label = Label> {
  readonly form: ScatterForm;
  readonly columnCount: number;
  /** Sorted by label. Each has a positive weight. */
  readonly classes: readonly ClassMean<L>[];
  /** Σ weight·(x − class mean)(x − class mean)ᵀ: one if pooled, otherwise one per class. */
  readonly scatters: readonly Float64Array[];
}

/** One class's moments on its observed values. */
export interface ObservedClass {
  readonly weight: number;
  /** Rows of positive weight, and those of them that lack a value. */
  readonly rowCount: number;
  readonly incompleteRowCount: number;
  /** For each column: the weight, the mean and the sum of squared deviations. */
  readonly columns: Float64Array;
}

export type ObservedMoments = Map<Label, ObservedClass>;

/** Replaces missing values by their conditional means. A `moments` pass adds their conditional covariances. */
export interface Imputation {
  /** Undefined for one Gaussian that serves all classes. */
  readonly classes: readonly Label[] | undefined;
  readonly means: Float64Array;
  readonly isDiagonal: boolean;
  /** If diagonal, p variances per class. Otherwise the inverse of each covariance, p × p. They are 0 in ignored columns. */
  readonly matrices: Float64Array;
}

/**
 * Multiplies a row's weight by classFactors[k]·min(maxWeight, (ν + q) / (ν + d²)), where d is its distance from its own
 * class k, and q the number of `columnIndices` that it has.
 */
export interface Reweighting {
  readonly classes: readonly Label[];
  /** K × p. */
  readonly means: Float64Array;
  /** The squared length of a row's difference from its class mean: one plan for all classes, or one for each. */
  readonly plans: readonly ScoringPlan[];
  readonly columnIndices: Int32Array;
  readonly degreesOfFreedom: number;
  readonly maxWeight: number;
  readonly classFactors: Float64Array;
}

/** What is done to each row, in this order, before a pass reads it. */
export interface Preparation {
  readonly transform?: PowerTransform;
  readonly imputation?: Imputation;
  readonly reweighting?: Reweighting;
}

/** The only pass that accepts missing values without an imputation. It checks all other values. */
export interface ObservedMomentsPass {
  readonly type: "observedMoments";
}

/** Class moments of all columns, or of the ascending `columnIndices`. */
export interface MomentsPass {
  readonly type: "moments";
  readonly form: ScatterForm;
  readonly columnIndices?: Int32Array;
  /** Whether the products of a dense scatter are float32. The means are always float64. */
  readonly isFloat32?: boolean;
}

/** With u = (x − class mean) ∘ scale: Σ weight·|u|⁴ per class or, if `isPerColumn`, Σ weight·uⱼ⁴ per class and column. */
export interface FourthMomentsPass {
  readonly type: "fourthMoments";
  readonly classes: readonly Label[];
  readonly means: Float64Array;
  readonly scale: Float64Array;
  readonly isPerColumn: boolean;
}

/** Hashes of each class's distinct rows of positive weight. The pass may stop once it has `limit` of them. */
export interface DistinctRowsPass {
  readonly type: "distinctRows";
  readonly limit: number;
}

/**
 * The rows themselves, in order. With `fractions`, a row is included if a hash of its index, in [0, 1), is below the
 * fraction of its class, so the sample does not depend on how the table is split into chunks.
 */
export interface RowsPass {
  readonly type: "rows";
  /** The classes of the result. Default: all that have weight. */
  readonly classes?: readonly Label[];
  readonly fractions?: Float64Array;
  /** Set if about this many typical rows, from anywhere in the table and of any classes, will do. */
  readonly typicalRowCount?: number;
  /** Set if rows will be held out, so that their preparation must not depend on their labels. */
  readonly isValidation?: boolean;
}

/** A driver never receives a `rows` pass with a preparation. */
export type Pass = (MomentsPass | ObservedMomentsPass | FourthMomentsPass | DistinctRowsPass | RowsPass) & {
  readonly preparation?: Preparation;
  /** Set on every pass of a fit that accepts missing values, for a driver that checks the rows that it copies. */
  readonly allowsMissing?: boolean;
};

interface ResultByType {
  moments: Moments;
  observedMoments: ObservedMoments;
  fourthMoments: Float64Array;
  distinctRows: Map<Label, Set<number>>;
  rows: Dataset;
}

export type PassResult<P extends Pass = Pass> = ResultByType[P["type"]];

/** A computation that yields each pass it needs, is resumed with the merged result, and returns a T. */
export type Estimator<T> = Generator<Pass, T, PassResult>;

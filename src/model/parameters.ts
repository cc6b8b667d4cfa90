// A model as plain, immutable data. Everything that a model computes is a function of its parameters.
import type { Covariances, RedundantColumns } from "../covariance/covariances.ts";
import type { Warning } from "../covariance/messages.ts";
import type { Divisor, Target } from "../covariance/settings.ts";
import type { UnknownLevels } from "../data/categories.ts";
import type { Label } from "../data/types.ts";
import type { CellFormat } from "../data/cell-format.ts";
import type { PowerTransform } from "../plan/scoring-plan.ts";
import { KINDS, type Kind } from "./kinds.ts";

/** LDA's log-likelihoods, relative to the first class: biases[k] + weights[k − 1]·(x − origin). */
export interface LinearScores {
  /** The mean of the first class, on all columns. */
  readonly origin: Float64Array;
  /** One row for each class but the first, on the columns in use. */
  readonly weights: Float64Array;
  readonly biases: Float64Array;
}

/**
 * The class distributions, which all models derived by `with` share. Exactly one of `covariances`, `precisionAxes` and
 * `linearScores` is set.
 */
export interface Gaussians {
  readonly classCount: number;
  readonly columnCount: number;
  /** classCount × columnCount, or empty with `linearScores`. */
  readonly means: Float64Array;
  /** The columns that the covariances cover, ascending. The others are ignored. */
  readonly usedColumns: Int32Array;
  readonly covariances?: Covariances;
  /** Only with dense covariances. */
  readonly redundant?: RedundantColumns;
  /** Only with dense covariances, which are then those of M·x: the rows of M, on the columns in use. */
  readonly subspace?: Float64Array;
  /** For a compact LDA. */
  readonly linearScores?: LinearScores;
  /** For an LDA without a covariance: the rows of Aᵀ, where Σ⁻¹ = A·Aᵀ on differences of the class means. */
  readonly precisionAxes?: Float64Array;
}

/** The transform of an imported model's source: (x − origin)·a for each row a of `axes`. */
export interface Projection {
  readonly origin: Float64Array;
  readonly axes: Float64Array;
}

/** The limits beyond which `decide` returns `null`. Exceeding either one suffices. */
export interface Abstention {
  /** The minimum posterior of the predicted label. */
  readonly minProbability?: number;
  /** The maximum squared Mahalanobis distance, as `mahalanobis` returns it, from the nearest class. */
  readonly maxDistance?: number;
  /** Whether a row that cannot be read or scored gets `null`, where it would fail the call. */
  readonly invalidRows?: boolean;
}

/** A model's settings, in the form that `with` takes. A setting that is not set has no key. */
export interface ModelSettings {
  components?: number;
  /** The class score is (log p(x | k) + classOffsets[k]) / temperature. */
  temperature?: number;
  classOffsets?: number[];
  threshold?: number;
  /** `costs[true][predicted]`, in class order. */
  costs?: number[][];
  abstain?: Abstention;
  missing?: "marginalize";
  /**
   * For each feature, the value that replaces a missing one before anything else is computed, or `null`. A missing level
   * of a categorical column makes each of its indicators missing.
   */
  impute?: (number | null)[];
  precision?: "double";
  categories?: Record<string, string[]>;
  /** Read it with `getUnknownLevelRule`. */
  unknownLevels?: UnknownLevels;
  cellFormat?: CellFormat;
}

export interface ModelParameters<L extends Label = Label> {
  readonly kind: Kind;
  readonly classes: readonly L[];
  readonly features: readonly string[] | undefined;
  readonly gaussians: Gaussians;
  readonly priors: Float64Array;
  /** The total weight of each class's training rows, if it is known. */
  readonly counts?: Float64Array;
  readonly settings: Readonly<ModelSettings>;
  readonly projection?: Projection;
  /** Applied to each row first. `gaussians` and `projection` are in its coordinates. */
  readonly powerTransform?: PowerTransform;
  /** The total weight divided by the divisor of the pooled covariance. It converts variances to Fisher's eigenvalues. */
  readonly scatterRatio: number;
  // A record of the fit. γ (one per covariance) and λ are already part of the covariances.
  readonly divisor: Divisor;
  readonly shrinkage: readonly number[];
  readonly target: Target;
  readonly pooling: number;
  /** ν of a robust fit. */
  readonly degreesOfFreedom?: number;
  readonly warnings: readonly Warning[];
}

/** Completes the parameters of a model that this library did not fit. */
export function createUnfittedParameters<L extends Label>(
  parameters: Pick<
    ModelParameters<L>,
    "kind" | "classes" | "features" | "gaussians" | "priors" | "divisor" | "projection"
  >,
): ModelParameters<L> {
  const shrinkage = KINDS[parameters.kind].isPerClass ? parameters.classes.map(() => 0) : [0];
  return { ...parameters, settings: {}, scatterRatio: 1, shrinkage, target: "diagonal", pooling: 0, warnings: [] };
}

/** `"unbiased"` divides scatter by n − K and nₖ − 1, as MASS does; `"mle"` by n and nₖ, as scikit-learn does. */
export type Divisor = "unbiased" | "mle";

/** γ in [0, 1], a formula that estimates it, or `"auto"` to choose it by cross-validation. */
export type Shrinkage = number | "ledoit-wolf" | "oas" | "auto";

/**
 * The matrix that shrinkage moves a covariance toward: the pooled variances; the identity; or, for columns that are mostly
 * one value such as pixels and counts, the pooled variances times the kurtosis, at one level for all classes.
 * Column units matter only under `"identity"`.
 */
export type Target = "diagonal" | "identity" | "kurtosis";

/** The checked options that determine the covariances. An undefined option is chosen from the data. */
export interface CovarianceSettings {
  /** Whether each class has its own covariance. */
  readonly isPerClass: boolean;
  readonly divisor: Divisor;
  readonly shrinkage: Shrinkage | undefined;
  readonly target: Target | undefined;
  readonly pooling: number | "auto" | undefined;
  readonly diagonal: boolean;
  /** Multiplies the pooled covariance. Default: 1. */
  readonly varianceFactor?: number;
  /** Set if the model is never returned to the user, so that it may keep its training rows. */
  readonly isTransient?: boolean;
  /** Column names, for messages. */
  readonly features: readonly string[] | undefined;
}

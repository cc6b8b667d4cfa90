// LDA, QDA and Fisher: the ways to create each model. They are objects separate from the model classes, so that a bundle
// that only loads and scores contains no fitting code.
import type { Data, Label, Labels } from "../data/types.ts";
import { FisherModel } from "../model/fisher.ts";
import { LinearModel } from "../model/lda.ts";
import { QuadraticModel } from "../model/qda.ts";
import { loadModel } from "../serialization/load-model.ts";
import type { ClassStats } from "../statistics/class-stats.ts";
import { fitRows, fitStats } from "./fit.ts";
import { readKnownGaussians, type LDAParameters, type QDAParameters } from "./known-gaussians.ts";
import type {
  ComponentOptions,
  FisherOptions,
  LDAOptions,
  PoolingOptions,
  QDAOptions,
  FromStatsOptions,
} from "./options.ts";

/** A fitted linear discriminant model. */
export type LDA<L extends Label = Label> = LinearModel<L>;
/** A fitted quadratic discriminant model. */
export type QDA<L extends Label = Label> = QuadraticModel<L>;
/** A fitted Fisher projection. */
export type Fisher<L extends Label = Label> = FisherModel<L>;

/** Linear discriminant analysis: one Gaussian per class, with a shared covariance. */
export const LDA = {
  kind: "lda",
  /** Fits rows X with labels y. */
  fit<L extends Label, D extends Data = Data>(X: D, y: Labels<L>, options?: LDAOptions<L, D>): LDA<L> {
    return new LinearModel(fitRows("lda", X, y, options));
  },
  /** Fits the rows that were added to `stats`. */
  fromStats<L extends Label>(stats: ClassStats<L>, options?: FromStatsOptions): LDA<L> {
    return new LinearModel(fitStats("lda", stats, options));
  },
  /** Returns the model of known Gaussians. */
  fromParameters<L extends Label>(parameters: LDAParameters<L>): LDA<L> {
    return new LinearModel(readKnownGaussians<L>("lda", parameters));
  },
  /** Loads a saved model, as text or parsed, and checks that it is of this kind. */
  fromJSON<L extends Label = Label>(stored: unknown): LDA<L> {
    return loadModel<L>(stored, "lda");
  },
  [Symbol.hasInstance]: (value: unknown): value is LDA => value instanceof LinearModel,
} as const;

/** Quadratic discriminant analysis: one Gaussian per class, each with its own covariance. */
export const QDA = {
  kind: "qda",
  /** Fits rows X with labels y. */
  fit<L extends Label, D extends Data = Data>(X: D, y: Labels<L>, options?: QDAOptions<L, D>): QDA<L> {
    return new QuadraticModel(fitRows("qda", X, y, options));
  },
  /** Fits the rows that were added to `stats`. It must not be pooled. */
  fromStats<L extends Label>(stats: ClassStats<L>, options?: FromStatsOptions & PoolingOptions): QDA<L> {
    return new QuadraticModel(fitStats("qda", stats, options));
  },
  /** Returns the model of known Gaussians. */
  fromParameters<L extends Label>(parameters: QDAParameters<L>): QDA<L> {
    return new QuadraticModel(readKnownGaussians<L>("qda", parameters));
  },
  /** Loads a saved model, as text or parsed, and checks that it is of this kind. */
  fromJSON<L extends Label = Label>(stored: unknown): QDA<L> {
    return loadModel<L>(stored, "qda");
  },
  [Symbol.hasInstance]: (value: unknown): value is QDA => value instanceof QuadraticModel,
} as const;

/** Fisher's projection: the axes that maximize the ratio of between-class to within-class variance. */
export const Fisher = {
  kind: "fisher",
  /** Fits rows X with labels y. */
  fit<L extends Label, D extends Data = Data>(X: D, y: Labels<L>, options?: FisherOptions<L, D>): Fisher<L> {
    return new FisherModel(fitRows("fisher", X, y, options));
  },
  /** Fits the rows that were added to `stats`. */
  fromStats<L extends Label>(stats: ClassStats<L>, options?: FromStatsOptions & ComponentOptions): Fisher<L> {
    return new FisherModel(fitStats("fisher", stats, options));
  },
  /** Loads a saved model, as text or parsed, and checks that it is of this kind. */
  fromJSON<L extends Label = Label>(stored: unknown): Fisher<L> {
    return loadModel<L>(stored, "fisher");
  },
  [Symbol.hasInstance]: (value: unknown): value is Fisher => value instanceof FisherModel,
} as const;

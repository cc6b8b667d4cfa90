import type { CovarianceSettings, Divisor, Shrinkage, Target } from "../covariance/settings.ts";
import { readBoolean, readChoice, readFeatures, readFraction, readOptions, readPrecision } from "../data/options.ts";
import type { Priors } from "../data/priors.ts";
import { isRecord, type Data, type Label, type Numbers, type Precision } from "../data/types.ts";
import { formatValue } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { KINDS, type Kind } from "../model/kinds.ts";
import type { Select } from "./select-function.ts";

/** As in MASS. */
export const DEFAULT_DEGREES_OF_FREEDOM = 5;

/** The options of every fit, from rows or from statistics. */
export interface ModelOptions {
  /** Default: each class's fraction of the total weight. Priors never change the covariance. */
  readonly priors?: Priors;
  /** Default: `"unbiased"`, or `"mle"` for statistics that have decayed. */
  readonly divisor?: Divisor;
  /** Σ becomes (1 − γ)·Σ + γ·(tr(D⁻¹Σ)/p)·D. Default: none, or `"auto"` on thin or singular data. */
  readonly shrinkage?: Shrinkage;
  /** D. Default: `"diagonal"`, but QDA's default shrinkage uses `"kurtosis"` where that validates clearly better. */
  readonly target?: Target;
  /** Keep only variances: diagonal LDA, or Gaussian naive Bayes. */
  readonly diagonal?: boolean;
  /** Default: `"auto"`. `"double"` fits, and then scores, with the same bits in every runtime. */
  readonly precision?: Precision;
}

/** The options that only a fit from rows has. */
export interface RowOptions<L extends Label = Label, D extends Data = Data> {
  /** Fit multivariate t distributions, which downweights outliers. `true` is 5 degrees of freedom. */
  readonly robust?: boolean | { readonly degreesOfFreedom?: number };
  /** Use only the best columns: this many, as many as validate best, or those that a function returns. */
  readonly select?: "auto" | number | Select<L, D>;
  /** `"marginalize"` trains on incomplete rows, and the model then scores them too. By default they are an error. */
  readonly missing?: "marginalize" | "error";
  /** Make each column closer to Gaussian by a Yeo-Johnson transform, which becomes part of the model. */
  readonly powerTransform?: boolean;
  /** A frequency for each row: 3 is three copies, and 0 omits the row. Like `groups`, it may name a column. */
  readonly weights?: Numbers | string;
  /** A name or number for each row. Tuning and cross-validation hold out rows with the same value together. */
  readonly groups?: ArrayLike<Label>;
  /** Column names; for records, the keys to use. */
  readonly features?: readonly string[];
}

/** The options of `fromStats`. */
export interface FromStatsOptions extends ModelOptions {
  /** Use only this many columns, the best ones. */
  readonly select?: number;
}

export interface PoolingOptions {
  /** λ: each class's Σ becomes (1 − λ)·Σ + λ·Σ_pooled before shrinkage. Default: 0, or `"auto"` when shrinkage defaults to it. */
  readonly pooling?: number | "auto";
}

export interface ComponentOptions {
  /** The number of axes to keep. The default is the maximum, min(p, K − 1). */
  readonly components?: number;
}

/** The options of `LDA.fit`. */
export interface LDAOptions<L extends Label = Label, D extends Data = Data> extends ModelOptions, RowOptions<L, D> {}
/** The options of `QDA.fit`. */
export interface QDAOptions<L extends Label = Label, D extends Data = Data> extends LDAOptions<L, D>, PoolingOptions {}
/** The options of `Fisher.fit`. */
export interface FisherOptions<L extends Label = Label, D extends Data = Data>
  extends LDAOptions<L, D>, ComponentOptions {}

/** The options of a fit after checking. The last two are checked once the classes are known. */
export interface FitSettings extends CovarianceSettings {
  readonly kind: Kind;
  readonly precision: "double" | undefined;
  /** Whether to try float32 moments first. */
  readonly triesFloat32?: boolean;
  /** ν, for a robust fit. */
  readonly degreesOfFreedom?: number;
  readonly select?: "auto" | number;
  /** The columns that a function as `select` omitted. */
  readonly excludedColumns?: readonly number[];
  readonly missing?: "marginalize";
  readonly powerTransform?: boolean;
  readonly priors: unknown;
  readonly components: unknown;
}

export function getOptionNames(kind: Kind, source: "rows" | "statistics"): string[] {
  const rowOptions = source === "rows" ? ["weights", "groups", "features"] : [];
  return [
    "priors",
    "divisor",
    "shrinkage",
    "target",
    "diagonal",
    "precision",
    "robust",
    "select",
    "missing",
    "powerTransform",
    ...KINDS[kind].fitOptions,
    ...rowOptions,
  ];
}

function readDegreesOfFreedom(robust: unknown): number | undefined {
  if (robust === undefined || typeof robust === "boolean") return robust ? DEFAULT_DEGREES_OF_FREEDOM : undefined;
  if (!isRecord(robust)) throw createInvalidValueError("robust", "true, false or { degreesOfFreedom }", robust);
  const { degreesOfFreedom: value = DEFAULT_DEGREES_OF_FREEDOM } = readOptions(robust, ["degreesOfFreedom"], "robust");
  if (typeof value === "number" && value > 2 && value < Infinity) return value;
  const options = { location: ".degreesOfFreedom", hint: "With 2 or fewer, a t distribution has no covariance." };
  throw createInvalidValueError("robust", "a finite number > 2", value, options);
}

/** Returns undefined for a function, which the caller applies. */
function readSelect(value: unknown): FitSettings["select"] {
  if (value === undefined || typeof value === "function") return undefined;
  if (value === "auto" || (Number.isInteger(value) && (value as number) > 0)) return value as "auto" | number;
  throw createInvalidValueError("select", `"auto", a column count >= 1, or a function that returns columns`, value);
}

/** Whether the fit changes its rows, so that their plain moments are of no use to it. */
export function preparesRows({ degreesOfFreedom, missing, powerTransform }: FitSettings): boolean {
  return Boolean(degreesOfFreedom || missing || powerTransform);
}

export function readFitSettings(kind: Kind, options: Record<string, unknown>): FitSettings {
  const degreesOfFreedom = readDegreesOfFreedom(options.robust);
  const divisor = readChoice("divisor", options.divisor, ["unbiased", "mle"]);
  if (degreesOfFreedom && divisor === "unbiased") {
    throw createInvalidValueError("divisor", `"mle"`, divisor, {
      hint: (formatOption) => `${formatOption("robust")} is a maximum-likelihood fit. Omit ${formatOption("divisor")}.`,
    });
  }
  return {
    degreesOfFreedom,
    select: readSelect(options.select),
    missing:
      readChoice("missing", options.missing, ["marginalize", "error"]) === "marginalize" ? "marginalize" : undefined,
    powerTransform: readBoolean("powerTransform", options.powerTransform),
    kind,
    precision: readPrecision(options.precision),
    isPerClass: KINDS[kind].isPerClass,
    divisor: divisor ?? (degreesOfFreedom ? "mle" : "unbiased"),
    shrinkage: readFraction("shrinkage", options.shrinkage, ["ledoit-wolf", "oas", "auto"]),
    target: readChoice("target", options.target, ["diagonal", "identity", "kurtosis"]),
    pooling: readFraction("pooling", options.pooling, ["auto"]),
    diagonal: readBoolean("diagonal", options.diagonal) ?? false,
    features: readFeatures(options.features),
    priors: options.priors,
    components: options.components,
  };
}

/** Returns the kind of an argument that must be `LDA`, `QDA` or, unless `requiresClassifier`, `Fisher`. */
export function readEstimatorKind(estimator: unknown, requiresClassifier: boolean): Kind {
  const { kind, fit } = (estimator ?? {}) as { kind?: Kind; fit?: unknown };
  const description = kind && Object.hasOwn(KINDS, kind) ? KINDS[kind] : undefined;
  if (description && typeof fit === "function" && (description.isClassifier || !requiresClassifier)) return kind!;
  const receivedText = description
    ? fit
      ? `${description.name}, which predicts no labels`
      : "a fitted model"
    : formatValue(estimator);
  throw createInvalidValueError("estimator", requiresClassifier ? "LDA or QDA" : "LDA, QDA or Fisher", estimator, {
    receivedText,
  });
}

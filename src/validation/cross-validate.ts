import { checkSize } from "../data/limits.ts";
import { readInteger, readOptions } from "../data/options.ts";
import { isList, type Data, type Label, type Labels } from "../data/types.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { getScatterForm, readFitArguments } from "../estimators/fit.ts";
import { getOptionNames, preparesRows, readEstimatorKind } from "../estimators/options.ts";
import { callSelectFunction, type Select } from "../estimators/select-function.ts";
import type { Kind } from "../model/kinds.ts";
import type { LinearChanges } from "../model/settings.ts";
import { readFixedOptions } from "../selection/select-model.ts";
import { readFolds, readSeed } from "../statistics/folds.ts";
import {
  averageMetrics,
  computeMetrics,
  copyMetrics,
  type HeldOutResults,
  type Metrics,
  type Validation,
} from "../statistics/metrics.ts";
import type { FoldInput } from "./fold-runner.ts";
import { getFoldSettingNames, readFoldSettings, type FoldSettingName } from "./fold-settings.ts";
import { runFoldSteps, type CrossValidationInput } from "./fold-steps.ts";
import type { ClassifierType, FitOptionsOf } from "./held-out.ts";

const MAX_REPEAT_COUNT = 1000;

/** The options of `crossValidate`, in addition to those of the fit. The settings of `with` apply to each fold's model. */
export interface FoldOptions<L extends Label = Label, D extends Data = Data> extends Pick<
  LinearChanges,
  FoldSettingName
> {
  /** The number of folds, or each row's fold. Default: 10, or the number of rows or groups if that is less. */
  readonly folds?: number | ArrayLike<number>;
  /** An integer that determines the folds. Default: 0. */
  readonly seed?: number;
  /** The number of cross-validations to average, with the seeds `seed`, `seed` + 1, … Default: 1. */
  readonly repeats?: number;
  /** Selects the columns in each fold, from its training rows only. */
  readonly select?: "auto" | number | Select<L, D>;
}

/** The result of `crossValidate`. With `repeats`, the metrics are means, and the per-row results are the first repeat's. */
export interface CrossValidation<L extends Label = Label> extends Validation<L> {
  /** The index of the fold in which each row was held out. */
  fold: Int32Array;
  /** The metrics of each repeat, if there are several. */
  repeats?: Metrics[];
}

/** Returns the kind of `LDA` or `QDA`, or `"auto"` itself. */
export function readValidatedKind(estimator: unknown): Kind | "auto" {
  return estimator === "auto" ? estimator : readEstimatorKind(estimator, true);
}

export function getFoldOptionNames(method: Kind | "auto"): string[] {
  const kind = method === "auto" ? "qda" : method;
  return ["folds", "seed", "repeats", ...getFoldSettingNames(kind), ...getOptionNames(kind, "rows")];
}

/** Returns `input` with the function that runs `select`, if it is one, on the labels and folds of `input`. */
export function addColumnSelection<L extends Label>(
  input: FoldInput<L>,
  X: unknown,
  select: unknown,
): CrossValidationInput<L> {
  const { dataset, foldIndices } = input;
  return {
    ...input,
    getExcludedColumns: (fold) =>
      typeof select === "function"
        ? callSelectFunction(select as Select, X, dataset, (row) => foldIndices[row] !== fold)
        : [],
  };
}

function readRepeatCount({ repeats, folds }: Record<string, unknown>, rowCount: number): number {
  const repeatCount = readInteger("repeats", repeats, 1, MAX_REPEAT_COUNT) ?? 1;
  if (repeatCount > 1 && isList(folds)) {
    const hint = "An array as folds gives the same result in every repeat: pass a fold count.";
    throw createInvalidValueError("repeats", 1, repeats, { hint });
  }
  checkSize("output", "the folds of all repeats", [repeatCount, rowCount], "Use fewer repeats.");
  return repeatCount;
}

/** Returns the input of each repeat. They differ only in their folds. */
export function readCrossValidationInputs<L extends Label>(
  method: Kind | "auto",
  X: unknown,
  y: Labels<L>,
  options: Record<string, unknown>,
): CrossValidationInput<L>[] {
  const { select } = options;
  const kind = method === "auto" ? "qda" : method;
  // `components` is a setting here, since a fold may have fewer classes.
  const fit = readFitArguments(kind, X, y, { ...options, components: undefined });
  const foldSettings = readFoldSettings(kind, fit.dataset, options);
  // Given only variances, a fit requests the scatter of just the columns that it uses.
  const form = typeof select === "function" && !preparesRows(fit.settings) ? "diagonal" : getScatterForm(fit);
  const fixed = method === "auto" ? readFixedOptions(options, fit.settings) : undefined;
  return Array.from({ length: readRepeatCount(options, fit.dataset.table.rowCount) }, (_, repeat) => {
    const seed = (readSeed(options.seed) + repeat) % 2 ** 53;
    const folds = readFolds(fit.dataset, { folds: options.folds, seed });
    return addColumnSelection({ ...fit, ...folds, form, foldSettings, fixed }, X, select);
  });
}

/** Yields the input of each repeat, is resumed with its held-out results, and returns the combined result. */
export function* validateRepeats<L extends Label>(
  inputs: readonly CrossValidationInput<L>[],
): Generator<CrossValidationInput<L>, CrossValidation<L>, HeldOutResults> {
  const [first, ...others] = inputs;
  const validation = computeMetrics(first.dataset, yield first);
  const fold = first.foldIds ?? first.foldIndices;
  if (others.length === 0) return Object.assign(validation, { fold });
  const repeats = [copyMetrics(validation)];
  for (const input of others) repeats.push(copyMetrics(computeMetrics(input.dataset, yield input)));
  return { ...validation, ...averageMetrics(repeats), fold, repeats };
}

/**
 * Returns each row's label and posteriors from a fit on the other folds, which are stratified by class. Everything that a
 * fit estimates, tunes or selects is repeated in each fold. With `"auto"` as the estimator, that fit is `selectModel`.
 */
export function crossValidate<
  L extends Label,
  D extends Data = Data,
  E extends ClassifierType | "auto" = ClassifierType,
>(estimator: E, X: D, y: Labels<L>, options?: FitOptionsOf<E> & FoldOptions<L, D>): CrossValidation<L> {
  const kind = readValidatedKind(estimator);
  const checkedOptions = readOptions(options, getFoldOptionNames(kind), "crossValidate");
  const repeats = validateRepeats(readCrossValidationInputs(kind, X, y, checkedOptions));
  let step = repeats.next();
  while (!step.done) step = repeats.next(runFoldSteps(step.value));
  return step.value;
}

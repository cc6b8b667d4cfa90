// Chooses, calibrates and refits the model with the least held-out log loss.
import { withPrecision } from "../backend/wasm/precision.ts";
import { computeClassOffsets } from "../covariance/calibration.ts";
import type { Target } from "../covariance/settings.ts";
import { selectWeightedRows, type Dataset } from "../data/dataset.ts";
import { MAX_ELEMENT_COUNTS } from "../data/limits.ts";
import { computeDotProduct } from "../data/matrix.ts";
import { readOptions } from "../data/options.ts";
import { resolvePriors } from "../data/priors.ts";
import type { Data, Label, Labels } from "../data/types.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import type { LDA, QDA } from "../estimators/estimators.ts";
import { getScatterForm, readFitArguments, type FitArguments } from "../estimators/fit.ts";
import { estimateModel } from "../estimators/gaussian.ts";
import {
  DEFAULT_DEGREES_OF_FREEDOM,
  getOptionNames,
  type FitSettings,
  type QDAOptions,
} from "../estimators/options.ts";
import { createModel } from "../model/create-model.ts";
import type { ModelParameters } from "../model/parameters.ts";
import { applyChanges } from "../model/settings.ts";
import { runEstimator, runPass } from "../statistics/passes.ts";
import { createSamplePass } from "../statistics/tuning-folds.ts";
import {
  chooseResult,
  getFamilySettings,
  searchFamilies,
  type Family,
  type FamilyResult,
  type SearchSpace,
} from "./families.ts";
import { SearchRunner, type SearchInput } from "./search-runner.ts";

/** QDA is not tried if its decompositions for one fold, K·min(n, p)³, exceed this. */
const MAX_QDA_WORK = 5e10;

/** The options of `selectModel`. One that it would search is held at its value. */
export interface SelectModelOptions extends Omit<QDAOptions, "shrinkage" | "select"> {
  readonly shrinkage?: number | "auto";
  readonly select?: number | "auto";
}

/** The options of `LDA.fit` or `QDA.fit` that the search sets. A default is omitted. */
export interface CandidateOptions {
  shrinkage: number;
  pooling?: number;
  target?: Target;
  diagonal?: true;
  select?: number;
  robust?: true | { degreesOfFreedom: number };
  powerTransform?: true;
}

/** One candidate and its held-out metrics. Those of the selected one are optimistic, since they chose it. */
export interface Candidate {
  kind: "lda" | "qda";
  options: CandidateOptions;
  /** What `with` then sets. */
  settings: { temperature: number; components?: number };
  accuracy: number;
  logLoss: number;
  logLossStandardError: number;
  isSelected: boolean;
}

/** The result of `selectModel`. */
export interface ModelSelection<L extends Label = Label> {
  model: LDA<L> | QDA<L>;
  /** In order of log loss. */
  candidates: Candidate[];
}

/** The checked arguments of a selection. `settings` are those of QDA. */
export interface SelectionArguments<L extends Label = Label> extends FitArguments<L> {
  readonly fixed: Partial<Family>;
}

/** Returns the options that the search must not vary. */
export function readFixedOptions(options: Record<string, unknown>, settings: FitSettings): Partial<Family> {
  if (typeof options.select === "function") {
    const hint = "A function would see the rows on which candidates are compared. Apply it to X first.";
    throw createInvalidValueError("select", `"auto" or a column count`, options.select, { hint });
  }
  if (settings.shrinkage === "ledoit-wolf" || settings.shrinkage === "oas")
    throw createInvalidValueError("shrinkage", `"auto" or a number in [0, 1] for model selection`, settings.shrinkage);
  const entries = Object.entries({
    powerTransform: settings.powerTransform,
    // A robust fit has no unbiased divisor.
    robust:
      options.robust === undefined && options.divisor !== "unbiased"
        ? undefined
        : settings.degreesOfFreedom !== undefined,
    diagonal: options.diagonal,
    target: settings.target,
    select: settings.select === "auto" ? undefined : settings.select,
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function readSelectionArguments<L extends Label>(
  X: unknown,
  y: Labels<L>,
  options: Record<string, unknown>,
): SelectionArguments<L> {
  const fit = readFitArguments("qda", X, y, options);
  return { ...fit, fixed: readFixedOptions(options, fit.settings) };
}

function countClassRows({
  classes,
  classIndices,
  weights,
}: Dataset): { label: Label; weight: number; rowCount: number }[] {
  const counts = classes.map((label) => ({ label, weight: 0, rowCount: 0 }));
  for (let i = 0; i < classIndices.length; i++) {
    counts[classIndices[i]].weight += weights?.[i] ?? 1;
    if (weights?.[i] !== 0) counts[classIndices[i]].rowCount++;
  }
  return counts;
}

/** Returns the sample to search on, and what to search. It reads no value of the table. */
export function createSearch({ dataset, settings, fixed }: SelectionArguments): [SearchInput, SearchSpace] {
  const { columnCount } = dataset.table;
  // Refuses a table that is too large even for LDA.
  getScatterForm({ dataset, settings: { ...settings, isPerClass: false } });
  const classes = countClassRows(dataset);
  const sample = selectWeightedRows(runPass(dataset, createSamplePass({ classes, columnCount })));
  const size = fixed.diagonal ? 0 : Math.min(sample.table.rowCount, columnCount);
  const triesQda =
    classes.length * size ** 3 <= MAX_QDA_WORK && 16 * classes.length * size ** 2 <= MAX_ELEMENT_COUNTS.covariances;
  const priors = resolvePriors(
    settings.priors,
    dataset.classes,
    classes.map(({ weight }) => weight),
  );
  return [
    { sample, priors, settings: { ...settings, isPerClass: triesQda } },
    {
      columnCount,
      classCount: classes.length,
      isWide: columnCount > sample.table.rowCount,
      kinds: triesQda ? ["lda", "qda"] : ["lda"],
      fixed,
    },
  ];
}

function createCandidate(result: FamilyResult, isSelected: boolean, { degreesOfFreedom }: FitSettings): Candidate {
  const { family, shrinkage, pooling, temperature, components, accuracy, logLoss, deviations } = result;
  const { kind, target, diagonal, select, robust, powerTransform } = family;
  const isDefaultRobust = (degreesOfFreedom ?? DEFAULT_DEGREES_OF_FREEDOM) === DEFAULT_DEGREES_OF_FREEDOM;
  return {
    kind,
    options: {
      shrinkage,
      ...(kind === "qda" && { pooling }),
      ...(target !== "diagonal" && { target }),
      ...(diagonal && { diagonal }),
      ...(select && { select }),
      ...(robust && { robust: isDefaultRobust || { degreesOfFreedom: degreesOfFreedom! } }),
      ...(powerTransform && { powerTransform }),
    },
    settings: { temperature, ...(components && { components }) },
    accuracy,
    logLoss,
    logLossStandardError: Math.sqrt(computeDotProduct(deviations, deviations)),
    isSelected,
  };
}

/** The outcome of a search: the fit to run on all rows, and how to complete its result. */
export interface SelectedCandidate<L extends Label> {
  readonly fit: FitArguments<L>;
  readonly candidates: Candidate[];
  calibrate(parameters: ModelParameters<L>): ModelParameters<L>;
}

/** Without results, as when no class has two distinct rows, the selected model is the default LDA. */
export function selectCandidate<L extends Label>(
  { dataset, settings }: SelectionArguments<L>,
  results: readonly FamilyResult[],
): SelectedCandidate<L> {
  if (results.length === 0) {
    const fit = { dataset, settings: { ...settings, kind: "lda", isPerClass: false, pooling: undefined } } as const;
    return { fit, candidates: [], calibrate: (parameters) => parameters };
  }
  const selected = chooseResult(results);
  const { family, shrinkage, pooling, temperature, components, hasOffsets } = selected;
  return {
    fit: {
      dataset,
      settings: {
        ...getFamilySettings(settings, family),
        shrinkage,
        pooling: family.kind === "qda" ? pooling : undefined,
      },
    },
    candidates: results
      .map((result) => createCandidate(result, result === selected, settings))
      .sort((a, b) => a.logLoss - b.logLoss),
    calibrate(parameters) {
      const { length } = parameters.gaussians.usedColumns;
      const classOffsets = hasOffsets ? computeClassOffsets(countClassRows(dataset), length) : undefined;
      return applyChanges(parameters, { temperature, classOffsets, components });
    },
  };
}

/** Runs a selection on the calling thread, in its precision. */
export function runSelection<L extends Label>(selection: SelectionArguments<L>): [ModelParameters<L>, Candidate[]] {
  const [input, space] = createSearch(selection);
  const runner = new SearchRunner(input);
  const search = searchFamilies(space);
  let step = search.next([]);
  while (!step.done) step = search.next(step.value.map((family) => runner.evaluateFamily(family)));
  const { fit, candidates, calibrate } = selectCandidate(selection, step.value);
  return [calibrate(runEstimator(estimateModel<L>(fit.settings, getScatterForm(fit)), () => fit.dataset)), candidates];
}

/**
 * Compares LDA, QDA and their regularized, transformed, robust and reduced variants by cross-validation, and returns the
 * best, calibrated and fitted on all rows. `crossValidate("auto", X, y)` estimates its accuracy.
 */
export function selectModel<L extends Label>(X: Data, y: Labels<L>, options?: SelectModelOptions): ModelSelection<L> {
  const selection = readSelectionArguments(X, y, readOptions(options, getOptionNames("qda", "rows"), "selectModel"));
  const [parameters, candidates] = withPrecision(selection.settings.precision, () => runSelection(selection));
  return { model: createModel(parameters) as LDA<L> | QDA<L>, candidates };
}

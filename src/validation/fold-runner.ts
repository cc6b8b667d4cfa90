// The tasks of a cross-validation. They run unchanged on the calling thread and on workers.
import { scoreByPlanIndex } from "../backend/wasm/bucket-scoring.ts";
import { compilePlan } from "../backend/wasm/compiled-plan.ts";
import { copyWeights, removeEmptyClasses, selectRows, type Dataset } from "../data/dataset.ts";
import { findClassIndices } from "../data/labels.ts";
import { groupIndices, scatterRows } from "../data/matrix.ts";
import { readPriors } from "../data/priors.ts";
import type { Label } from "../data/types.ts";
import { runWithErrorContext } from "../errors/error.ts";
import { getScatterForm, type FitArguments } from "../estimators/fit.ts";
import { estimateModel, estimateModelFromMoments } from "../estimators/gaussian.ts";
import { preparesRows, type FitSettings } from "../estimators/options.ts";
import type { ModelParameters } from "../model/parameters.ts";
import { createScoringPlan } from "../model/plans.ts";
import type { Moments, ScatterForm } from "../plan/pass.ts";
import { runSelection, type SelectionArguments } from "../selection/select-model.ts";
import type { Folds } from "../statistics/folds.ts";
import { allocatePosteriors, type HeldOutResults } from "../statistics/metrics.ts";
import { computeMoments, getClasses } from "../statistics/moments.ts";
import { runEstimator } from "../statistics/passes.ts";
import { computeAllFoldMoments, createComplementMomentsGetter, createPartMomentsGetter } from "./complement-moments.ts";
import { applyFoldSettings, hasDecisionRule, type FoldSettings } from "./fold-settings.ts";
import { createHeldOutScorer, predictHeldOutRows, restrictPriors, scoreHeldOutRows } from "./held-out.ts";

export interface FoldInput<L extends Label = Label> extends FitArguments<L>, Folds {
  readonly form: ScatterForm;
  readonly foldSettings: FoldSettings;
  /** Set if each fold runs `selectModel`: the options that its search must not vary. */
  readonly fixed?: SelectionArguments["fixed"];
}

/** Whether each fit starts from merged moments. Otherwise it reads its rows. */
export function usesFoldMoments({ settings, fixed }: FoldInput): boolean {
  return !fixed && !preparesRows(settings);
}

/** Returns the moments from which the fit without `fold` starts, given the merged moments of its rows. */
export type MomentsTransform = (moments: Moments, fold: number) => Moments;

export class FoldRunner {
  readonly #input: FoldInput;
  readonly #transformMoments: MomentsTransform;
  #foldRows: Int32Array[] | undefined;
  #getTrainingMoments: ((fold: number) => Moments) | undefined;

  constructor(input: FoldInput, transformMoments: MomentsTransform = (moments) => moments) {
    this.#transformMoments = transformMoments;
    this.#input = input;
  }

  /** Returns the moments of one fold or, without `fold`, those of every fold from one pass. */
  computeFoldMoments(fold?: number): Moments[] {
    const { dataset, form } = this.#input;
    if (fold === undefined) return computeAllFoldMoments(dataset, this.#input, form);
    return [computeMoments(selectRows(dataset, this.#getFoldRows()[fold]), form)];
  }

  /** Must precede scoring. Without `foldMoments`, which may be too large to keep, the fits reread the rows. */
  setFoldMoments(foldMoments: readonly Moments[] | undefined): void {
    const { dataset, form, foldCount } = this.#input;
    const getPartMoments = createPartMomentsGetter(dataset, form, () => this.#getFoldRows(), foldMoments);
    this.#getTrainingMoments = createComplementMomentsGetter(getPartMoments, foldCount);
  }

  /** Returns one fold's rows and their results. */
  scoreFold(fold: number, excludedColumns: readonly number[]): HeldOutResults & { rowIndices: Int32Array } {
    const { dataset, foldSettings } = this.#input;
    const rowIndices = this.#getFoldRows()[fold].slice();
    const parameters = this.#fitFold(fold, excludedColumns);
    return {
      rowIndices,
      posteriors: scoreHeldOutRows(createHeldOutScorer(parameters), dataset, rowIndices),
      predictions: hasDecisionRule(foldSettings) ? predictHeldOutRows(parameters, dataset, rowIndices) : undefined,
    };
  }

  /** Returns the posteriors of all rows from one pass, given the excluded columns of each fold. */
  scoreAllFolds(excludedColumns: readonly (readonly number[])[]): Float64Array {
    const { dataset, foldIndices } = this.#input;
    const fits = excludedColumns.map((columns, fold) => this.#fitFold(fold, columns));
    const posteriors = allocatePosteriors(dataset);
    if (fits.every(({ classes, settings }) => classes.length === dataset.classes.length && !settings.missing)) {
      const plans = fits.map((parameters) => compilePlan(createScoringPlan(parameters, "posteriors")));
      if (scoreByPlanIndex(dataset.table, foldIndices, plans, posteriors)) return posteriors;
    }
    this.#getFoldRows().forEach((rows, fold) =>
      scatterRows(posteriors, scoreHeldOutRows(createHeldOutScorer(fits[fold]), dataset, rows), rows),
    );
    return posteriors;
  }

  #getFoldRows(): Int32Array[] {
    return (this.#foldRows ??= groupIndices(this.#input.foldIndices, this.#input.foldCount));
  }

  #fitFold(fold: number, excludedColumns: readonly number[]): ModelParameters {
    const { dataset, foldSettings, foldIndices, foldIds } = this.#input;
    const foldId = foldIds?.find((_, i) => foldIndices[i] === fold && dataset.weights?.[i] !== 0) ?? fold;
    const parameters = runWithErrorContext(`In the fit without fold ${foldId}`, () =>
      usesFoldMoments(this.#input) ? this.#fitMoments(fold, excludedColumns) : this.#fitRows(fold, excludedColumns),
    );
    return applyFoldSettings(parameters, foldSettings, dataset.classes);
  }

  #fitMoments(fold: number, excludedColumns: readonly number[]): ModelParameters {
    const moments = this.#transformMoments(this.#getTrainingMoments!(fold), fold);
    const estimator = estimateModelFromMoments(this.#getSettings(getClasses(moments)), {
      moments,
      hasRows: true,
      excludedColumns,
    });
    return runEstimator(estimator, () => this.#createTrainingDataset(fold));
  }

  #fitRows(fold: number, excludedColumns: readonly number[]): ModelParameters {
    const { fixed } = this.#input;
    const dataset = this.#createTrainingDataset(fold);
    const fit = { dataset, settings: { ...this.#getSettings(dataset.classes), excludedColumns } };
    if (fixed) return runSelection({ ...fit, fixed })[0];
    return runEstimator(estimateModel(fit.settings, getScatterForm(fit)), () => dataset);
  }

  #getSettings(classes: readonly Label[]): FitSettings {
    const { dataset, settings } = this.#input;
    const classIndices = findClassIndices(dataset.classes, classes);
    const priors = settings.priors && restrictPriors(readPriors(settings.priors, dataset.classes), classIndices);
    return { ...settings, priors, isTransient: true };
  }

  #createTrainingDataset(fold: number): Dataset {
    const { dataset, foldIndices } = this.#input;
    const weights = copyWeights(dataset);
    for (let i = 0; i < foldIndices.length; i++) if (foldIndices[i] === fold) weights[i] = 0;
    return removeEmptyClasses({ ...dataset, weights });
  }
}

// The option `select`: keeps the best columns, and under "auto" chooses their number by cross-validation.
import { computeClassOffsets } from "../covariance/calibration.ts";
import { findUnselectedColumns, rankColumns } from "../covariance/column-ranking.ts";
import { selectColumns, type FitInput } from "../covariance/column-selection.ts";
import { estimateCovariances, type CovarianceEstimate } from "../covariance/estimate.ts";
import type { EstimationContext } from "../covariance/estimation-context.ts";
import { narrowFold, searchGrid, type Grid, type GridResult, type TrainingFold } from "../covariance/grid-search.ts";
import { findResultsWithinError, HeldOutSearch, type HeldOutMetrics } from "../covariance/held-out-search.ts";
import { createAutoShrinkageWarning } from "../covariance/messages.ts";
import { MIN_SHRINKAGE } from "../covariance/shrinkage-estimators.ts";
import { createShrinkageGrid, POOLING_GRID } from "../covariance/tuning.ts";
import { selectWeightedRows, type Dataset } from "../data/dataset.ts";
import { readInteger } from "../data/options.ts";
import { resolvePriors } from "../data/priors.ts";
import type { Estimator } from "../plan/pass.ts";
import { computeMoments, getClassWeights } from "../statistics/moments.ts";
import { requestPass } from "../statistics/passes.ts";
import { copyDataset } from "../statistics/preparation.ts";
import { createSamplePass } from "../statistics/tuning-folds.ts";
import type { FitSettings } from "./options.ts";

/** Up to this count, the candidates are also 1.5 times each power of 2. */
const MAX_FINE_COUNT = 32;
/** With enough rows, columns are dropped only if that reduces the loss by this many standard errors. */
const NOISE_STANDARD_ERRORS = 0.5;

/** Returns the counts to try, ascending. The last is `columnCount`. */
function listColumnCounts(columnCount: number): number[] {
  const counts: number[] = [];
  for (let count = 1; count < columnCount; count *= 2)
    counts.push(count, ...(count > 1 && count < MAX_FINE_COUNT ? [1.5 * count] : []));
  return [...counts.filter((count) => count < columnCount), columnCount];
}

/** Returns the values that the final fit may use. A formula for γ is represented by the best γ. */
function createGrid({ shrinkage, pooling, isPerClass }: FitSettings): Grid {
  return {
    shrinkages: typeof shrinkage === "string" ? createShrinkageGrid(1) : [shrinkage ?? MIN_SHRINKAGE],
    poolings: isPerClass && pooling === "auto" ? POOLING_GRID : [typeof pooling === "number" ? pooling : 0],
    allowsOffsets: shrinkage === "auto",
  };
}

type CountResult = GridResult & HeldOutMetrics & { readonly count: number };

/** Returns the result of each count that can be fitted, ascending. Each fold ranks the columns again. */
function evaluateCounts(context: EstimationContext, rows: Dataset, settings: FitSettings): CountResult[] {
  const { moments, constantColumns } = context;
  const sample = copyDataset(selectWeightedRows(rows));
  const priors = resolvePriors(settings.priors, sample.classes, getClassWeights(moments));
  const search = new HeldOutSearch(sample, priors);
  const folds = search.folds.map(({ trainingWeights }) => {
    const dataset = { ...sample, weights: trainingWeights };
    const foldMoments = computeMoments(dataset, "diagonal");
    return { dataset, moments: foldMoments, ranking: rankColumns(foldMoments, settings) };
  });
  if (folds.length === 0) return [];
  return listColumnCounts(Math.max(1, moments.columnCount - constantColumns.length)).flatMap((count) => {
    const getFold = (index: number): TrainingFold => narrowFold(folds[index], folds[index].ranking, count, settings);
    const result = searchGrid(search, getFold, settings, context, createGrid(settings));
    return result ? [{ ...result, ...search.computeMetrics(result), count }] : [];
  });
}

function estimateBestColumns(input: FitInput, settings: FitSettings, count: number): Estimator<CovarianceEstimate> {
  const excludedColumns = [...input.excludedColumns, ...findUnselectedColumns(input.moments, settings, count)];
  return estimateCovariances({ ...input, excludedColumns, selectedCount: input.hasRows ? count : undefined }, settings);
}

/** Estimates the covariances of the columns that `settings.select` keeps. */
export function* estimateSelectedColumns(input: FitInput, settings: FitSettings): Estimator<CovarianceEstimate> {
  const { moments } = input;
  const { select, shrinkage, isPerClass } = settings;
  if (select !== "auto")
    return yield* estimateBestColumns(input, settings, readInteger("select", select, 1, moments.columnCount)!);

  // The best of many columns look better than they are, so the fit is tuned if that of all columns would be.
  const [{ context, unshrunk }] = yield* selectColumns(input, settings);
  const isThin = !unshrunk || unshrunk.form === "singular" || moments.columnCount > context.rowCount;
  const isAutomatic = shrinkage === undefined && isThin;
  const pooling = settings.pooling ?? (isAutomatic && isPerClass ? "auto" : undefined);
  const searchSettings = { ...settings, shrinkage: isAutomatic ? "auto" : shrinkage, pooling } as const;
  const results = evaluateCounts(context, yield* requestPass(createSamplePass(moments)), searchSettings);
  if (results.length === 0) return yield* estimateCovariances(input, settings);

  const retainsAllColumns = !isThin && findResultsWithinError(results, NOISE_STANDARD_ERRORS).includes(results.at(-1)!);
  const selected = retainsAllColumns ? results.at(-1)! : findResultsWithinError(results, 0)[0];
  if (searchSettings.shrinkage !== "auto") return yield* estimateBestColumns(input, settings, selected.count);
  const tuned = { ...settings, shrinkage: selected.shrinkage, pooling: isPerClass ? selected.pooling : undefined };
  const estimate = yield* estimateBestColumns(input, tuned, selected.count);
  const classOffsets = selected.hasOffsets
    ? [...computeClassOffsets(moments.classes, estimate.context.usedColumns.length)]
    : undefined;
  const choice = {
    shrinkage: estimate.shrinkage,
    pooling: pooling === "auto" ? selected.pooling : undefined,
    isValidated: true,
  };
  const singular = unshrunk?.form === "singular" ? unshrunk : undefined;
  return {
    ...estimate,
    calibration: { temperature: selected.temperature, classOffsets },
    warnings: [...estimate.warnings, ...(isAutomatic ? [createAutoShrinkageWarning(context, singular, choice)] : [])],
  };
}

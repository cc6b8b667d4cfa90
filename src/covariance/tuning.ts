// Chooses shrinkage, pooling and calibration by cross-validation.
import { sumBrierScores, type HeldOutScores } from "../backend/wasm/metrics.ts";
import { countWeightedRows, type Dataset } from "../data/dataset.ts";
import { mapValues, normalizeWeights, sumValues } from "../data/matrix.ts";
import { computeLogPriors } from "../statistics/log-priors.ts";
import { computeMoments, getClassWeights } from "../statistics/moments.ts";
import { TuningFolds } from "../statistics/tuning-folds.ts";
import { computeFoldOffsets, fitTemperature } from "./calibration.ts";
import { findUnselectedColumns } from "./column-ranking.ts";
import { descendFromEnds } from "./descent.ts";
import { EstimationContext } from "./estimation-context.ts";
import { subtractHeldOutRows } from "./fold-moments.ts";
import { createFoldScorer, type ShrinkageValues } from "./fold-scorer.ts";
import { projectOntoRowSpace, shouldProjectOntoRowSpace } from "./row-space/projection.ts";
import { MIN_SHRINKAGE } from "./shrinkage-estimators.ts";

const SHRINKAGE_GRID = [MIN_SHRINKAGE, 1e-5, 1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.85, 1];
export const POOLING_GRID = [0, 0.125, 0.35, 0.65, 1];
/** Mean losses that differ by less are a tie. */
export const TIE_TOLERANCE = 1e-9;
/** A class's weight in the Brier score is proportional to min(distinctRowCount, FULL_WEIGHT_ROW_COUNT). */
const FULL_WEIGHT_ROW_COUNT = 20;

/**
 * Class offsets are dropped only if that reduces the loss by this factor and by one more error. They overcorrect where shrinkage leaves
 * far fewer effective dimensions than columns, as on spectra.
 */
const NO_OFFSETS_LOSS_FACTOR = 1.25;
/** The held-out scores of all candidates are kept up to this count. Above it, the best candidate is scored again. */
const MAX_RETAINED_SCORE_COUNT = 2 ** 22;

/** From this many rows and columns, each decomposition takes about a second, so tuning uses fewer folds and poolings. */
const MIN_LARGE_SIZE = 1000;

/** γ = MIN_SHRINKAGE would hide a direction with a smaller relative pivot, so the grid then continues below it. */
const SMALL_SHRINKAGE_GRID = [1e-13, 1e-12, 1e-11, 1e-10, 1e-9, 1e-8, 1e-7];

/** Returns the values of γ to try, ascending, given the smallest relative pivot of the pooled covariance. */
export function createShrinkageGrid(minPivot: number): number[] {
  return [...SMALL_SHRINKAGE_GRID.filter((gamma) => gamma >= minPivot / 100), ...SHRINKAGE_GRID];
}

export interface Regularization {
  readonly pooling: number;
  readonly shrinkage: ShrinkageValues;
}

/** The candidates are all combinations. */
export interface CandidateGrid {
  readonly poolings: readonly number[];
  readonly shrinkages: readonly ShrinkageValues[];
  /** Whether to apply class offsets. */
  readonly offsetChoices: readonly boolean[];
}

export interface TuningInput {
  /** The fit on all rows. */
  readonly context: EstimationContext;
  readonly sample: Dataset;
  /** False if `sample` is simulated. */
  readonly hasRows: boolean;
  readonly excludedColumns: readonly number[];
  /** If set, each fold selects this many columns itself. */
  readonly selectedCount?: number;
}

/** One candidate's results on the folds so far. */
interface CandidateResult extends Regularization {
  readonly hasOffsets: boolean;
  /** Each class's weighted sum of Brier scores. */
  readonly classLosses: Float64Array;
  /** Undefined if the scores of all candidates are too large to keep. */
  folds: HeldOutScores[] | undefined;
}

export interface TuningResult extends Regularization {
  readonly hasOffsets: boolean;
  /** The mean Brier score. */
  readonly loss: number;
  /** Fits the temperature on the candidate's held-out scores, with the class proportions as priors. */
  fitTemperature(): number;
}

function isLargeFit({ settings, rowCount, usedColumns }: EstimationContext): boolean {
  return !settings.diagonal && Math.min(rowCount, usedColumns.length) >= MIN_LARGE_SIZE;
}

/** A fold estimates its own target, unless the table is projected. */
function createFoldContext(
  { context, sample, hasRows, excludedColumns, selectedCount }: TuningInput,
  training: Dataset & { readonly weights: Float64Array },
  isProjected: boolean,
): EstimationContext {
  const { settings, moments } = context;
  if (isProjected)
    return new EstimationContext(computeMoments(training, "diagonal"), { ...settings, target: "identity" }, []);
  // The statistics of a wide table are dense, but its rows are faster to fit in their row space.
  // So is a large fold of QDA that is wide only without its held-out rows, since one Gram matrix serves every covariance.
  const rowCount = settings.isPerClass && isLargeFit(context) ? countWeightedRows(training) : training.table.rowCount;
  const isWide = training.table.columnCount > rowCount;
  const foldMoments =
    (hasRows && !isWide ? subtractHeldOutRows(moments, sample, training.weights) : undefined) ??
    computeMoments(training, isWide ? "diagonal" : moments.form);
  const excluded = selectedCount ? findUnselectedColumns(foldMoments, settings, selectedCount) : excludedColumns;
  return new EstimationContext(foldMoments, settings, excluded);
}

/**
 * Returns the candidate with the lowest Brier score on `sample`; a tie goes to the later shrinkage, then the later pooling.
 * The covariances must suit any priors that are set later, so classes have equal weight, as priors and in the score.
 */
export function tuneRegularization(
  input: TuningInput,
  { poolings, shrinkages, offsetChoices }: CandidateGrid,
): TuningResult {
  const { context, sample } = input;
  const { classCount } = context;
  const isLarge = isLargeFit(context);
  const folds = new TuningFolds(sample, { stopsEarly: isLarge });
  const isProjected = input.selectedCount === undefined && shouldProjectOntoRowSpace(context);
  const dataset = isProjected ? projectOntoRowSpace(context, sample) : sample;
  const classWeights = normalizeWeights(mapValues(folds.unitCounts, (count) => Math.min(count, FULL_WEIGHT_ROW_COUNT)));
  const logPriors = computeLogPriors(classWeights);
  const candidates = shrinkages.map((shrinkage) =>
    poolings.map((pooling) =>
      offsetChoices.map((hasOffsets): CandidateResult => ({
        pooling,
        shrinkage,
        hasOffsets,
        classLosses: new Float64Array(classCount),
        folds: [],
      })),
    ),
  );
  const fitCount = shrinkages.length * poolings.length;
  const heldOutWeights = new Float64Array(classCount);
  let rowCount = 0;
  /** The poolings that every fold so far has evaluated. */
  let poolingIndices = [...poolings.keys()];

  function computeLoss({ classLosses, hasOffsets }: CandidateResult): number {
    const mean = sumValues(
      mapValues(classLosses, (sum, k) => heldOutWeights[k] && (classWeights[k] * sum) / heldOutWeights[k]),
    );
    if (hasOffsets || offsetChoices.length === 1) return mean;
    // The classes that gain most from offsets are the ones that cannot be held out.
    return heldOutWeights.includes(0) ? Infinity : NO_OFFSETS_LOSS_FACTOR * mean + 2 / rowCount;
  }

  for (const fold of folds) {
    const { classIndices, weights } = fold;
    const training = { ...dataset, weights: fold.trainingWeights };
    const foldContext = createFoldContext(input, training, isProjected);
    // The ridge is a mean variance, and a projected table has the same total variance in fewer columns.
    const ridgeFactor = isProjected ? foldContext.usedColumns.length / context.usedColumns.length : 1;
    const scoreRows = createFoldScorer(foldContext, training, fold.rowIndices, context, ridgeFactor);
    const offsets = computeFoldOffsets(foldContext, context, context.usedColumns.length);
    const shifts = offsets.map((values) => mapValues(logPriors, (logPrior, k) => logPrior + values[k]));
    const isFirstFold = rowCount === 0;
    rowCount += weights.length;
    classIndices.forEach((k, i) => (heldOutWeights[k] += weights[i]));
    const retainsScores = fitCount === 1 || fitCount * classCount * rowCount <= MAX_RETAINED_SCORE_COUNT;
    /** Adds this fold to the candidates of one pooling, and returns their least loss. */
    const evaluatePooling = (poolingIndex: number): number => {
      scoreRows(poolings[poolingIndex], shrinkages).forEach((scores, i) => {
        for (const candidate of candidates[i][poolingIndex]) {
          const variant = Number(candidate.hasOffsets);
          const foldLosses = scores && sumBrierScores(scores, shifts[variant], classIndices, weights);
          for (let k = 0; k < classCount; k++) candidate.classLosses[k] += foldLosses?.[k] ?? Infinity;
          if (scores && retainsScores)
            candidate.folds?.push({ scores, offsets: offsets[variant], classIndices, weights });
          else candidate.folds = undefined;
        }
      });
      return Math.min(...candidates.flatMap((row) => row[poolingIndex].map(computeLoss)));
    };
    if (isLarge && isFirstFold) poolingIndices = descendFromEnds(poolings.length, evaluatePooling);
    else poolingIndices.forEach(evaluatePooling);
  }
  const results = candidates.flatMap((row) => poolingIndices.flatMap((index) => row[index]));
  const losses = results.map(computeLoss);
  const loss = Math.min(...losses);
  const {
    folds: bestFolds,
    pooling,
    shrinkage,
    hasOffsets,
  } = results[losses.findLastIndex((value) => value <= loss + TIE_TOLERANCE)];
  return {
    pooling,
    shrinkage,
    hasOffsets,
    loss,
    fitTemperature() {
      if (loss === Infinity || rowCount === 0) return 1;
      if (!bestFolds)
        return tuneRegularization(input, {
          poolings: [pooling],
          shrinkages: [shrinkage],
          offsetChoices: [hasOffsets],
        }).fitTemperature();
      const priors = normalizeWeights(getClassWeights(context.moments));
      const fractions = normalizeWeights(mapValues(priors, (prior, k) => heldOutWeights[k] && prior));
      const weightedFolds = bestFolds.map((fold) => ({
        ...fold,
        weights: mapValues(fold.classIndices, (k, i) => (fractions[k] * fold.weights[i]) / heldOutWeights[k]),
      }));
      return fitTemperature(weightedFolds, computeLogPriors(priors), Math.min(rowCount, sumValues(folds.unitCounts)));
    },
  };
}

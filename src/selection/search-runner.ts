// Evaluates families on one sample. It runs unchanged on the calling thread and on workers.
import { factorCholesky } from "../backend/wasm/cholesky.ts";
import { evaluateOperations } from "../backend/wasm/evaluate.ts";
import { rankColumns } from "../covariance/column-ranking.ts";
import { selectScatterForm } from "../covariance/create-scatter.ts";
import { EstimationContext } from "../covariance/estimation-context.ts";
import { narrowFold, searchGrid, type GridResult, type TrainingFold } from "../covariance/grid-search.ts";
import { HeldOutSearch, type FoldScores } from "../covariance/held-out-search.ts";
import { MIN_SHRINKAGE } from "../covariance/shrinkage-estimators.ts";
import { countWeightedRows, type Dataset } from "../data/dataset.ts";
import { gatherRows, getDiagonal, mapValues } from "../data/matrix.ts";
import { DiscriminantError } from "../errors/error.ts";
import { estimateExpectedMoments } from "../estimators/em.ts";
import { estimateModelFromMoments } from "../estimators/gaussian.ts";
import type { FitSettings } from "../estimators/options.ts";
import { estimatePowerTransform } from "../estimators/power-transform.ts";
import { POWER_SAMPLE_ROW_COUNT, requestCheckedSummary, summarizeTable } from "../estimators/prepared-fit.ts";
import { getVarianceFactor } from "../estimators/robust.ts";
import { createScoringPlan } from "../model/plans.ts";
import { computeMoments } from "../statistics/moments.ts";
import { runEstimator, runPass } from "../statistics/passes.ts";
import { copyDataset, prepareRows } from "../statistics/preparation.ts";
import { createUniformSamplePass } from "../statistics/tuning-folds.ts";
import { getFamilySettings, type Family, type FamilyResult } from "./families.ts";

const SHRINKAGES = [1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1];
const DIAGONAL_SHRINKAGES = [1e-3, 0.1, 0.4];
const POOLINGS = [0, 0.15, 0.45, 0.8];
/** QDA tries one pooling if its decompositions for one fold, K·min(n, p)³, exceed this. */
const MAX_FULL_GRID_WORK = 1e9;
/** The tolerance of the robust iteration in a large search, in pooled standard deviations. The final fit has the usual one. */
const LARGE_SEARCH_TOLERANCE = 0.05;
/** The transformed rows of all folds are kept up to this many elements. */
const MAX_CACHE_LENGTH = 2 ** 25;

export interface SearchInput {
  readonly sample: Dataset;
  readonly priors: Float64Array;
  /** The user's options, as for QDA if any family is one, and otherwise as for LDA. */
  readonly settings: FitSettings;
}

/** Returns the rows with their missing values imputed by one Gaussian, which knows nothing of the labels. */
function imputeWithoutLabels(sample: Dataset, settings: FitSettings): Dataset {
  const { rowCount, columnCount } = sample.table;
  const unlabeled = { ...sample, classes: sample.classes.slice(0, 1), classIndices: new Uint8Array(rowCount) };
  const plain = { ...settings, isPerClass: false, diagonal: false, degreesOfFreedom: undefined };
  const summary = runEstimator(summarizeTable(plain), () => unlabeled);
  const form = selectScatterForm(rowCount, columnCount, plain);
  const { preparation } = runEstimator(estimateExpectedMoments(plain, form, summary), () => unlabeled);
  return { ...sample, table: prepareRows(unlabeled, preparation).dataset.table };
}

/** Omits the values of γ that are far below the variance of every direction, since they all give the same fit. */
function listShrinkages(sample: Dataset): number[] {
  const { rowCount, columnCount } = sample.table;
  if (columnCount > rowCount) return SHRINKAGES.filter((gamma) => gamma >= MIN_SHRINKAGE);
  const [scatter] = computeMoments(sample, "pooled").scatters;
  const pivots = getDiagonal(factorCholesky(scatter, columnCount).factor, columnCount);
  const fractions = mapValues(pivots, (pivot, j) => (pivot * pivot) / scatter[j * (columnCount + 1)]);
  const minimum = Math.min(1e-3, ...fractions.filter((fraction) => fraction > 0).map((fraction) => fraction / 100));
  return SHRINKAGES.filter((gamma) => gamma >= minimum);
}

/** Returns the numbers of Fisher's axes to try, ascending. */
function listRanks(fullRank: number): number[] {
  const ranks = [];
  for (let rank = 1; rank < fullRank; rank = Math.ceil(1.3 * rank)) ranks.push(rank);
  return ranks;
}

export class SearchRunner {
  readonly #input: SearchInput;
  readonly #search: HeldOutSearch;
  readonly #sample: TrainingFold["dataset"];
  readonly #fullContext: EstimationContext;
  readonly #shrinkages: readonly number[];
  /** What families share, keyed by the fold and the options that it depends on. */
  readonly #cache = new Map<string, unknown>();

  constructor(input: SearchInput) {
    const { sample, settings, priors } = input;
    const { moments, observed } = runEstimator(requestCheckedSummary(settings), () => sample);
    this.#input = input;
    this.#sample = copyDataset(observed ? imputeWithoutLabels(sample, settings) : sample);
    this.#search = new HeldOutSearch(this.#sample, priors);
    this.#shrinkages = listShrinkages(this.#sample);
    this.#fullContext = new EstimationContext(moments, settings, []);
  }

  /** Returns undefined if no point of the family's grid can be fitted, or no row can be held out. */
  evaluateFamily(family: Family): FamilyResult | undefined {
    try {
      return this.#search.folds.length > 0 ? this.#searchFamily(family) : undefined;
    } catch (error) {
      // One fold's rows can be degenerate although the table is not. The final fit reports any fault of the table.
      if (error instanceof DiscriminantError) return undefined;
      throw error;
    }
  }

  #searchFamily(family: Family): FamilyResult | undefined {
    // The rows of a fold are already imputed and transformed, and have only the selected columns.
    const prepared = { select: undefined, missing: undefined, shrinkage: 1, isTransient: true };
    const familySettings = getFamilySettings(this.#input.settings, family);
    const settings = { ...familySettings, ...prepared, varianceFactor: getVarianceFactor(familySettings) };
    const best =
      family.rankShrinkage === undefined ? this.#searchGrid(family, settings) : this.#searchRanks(family, settings);
    if (!best) return undefined;
    const { shrinkage, pooling, components, hasOffsets, loss } = best;
    return { family, shrinkage, pooling, components, hasOffsets, loss, ...this.#search.computeMetrics(best) };
  }

  #searchGrid(family: Family, settings: FitSettings): (GridResult & { components?: number }) | undefined {
    const { rowCount, columnCount } = this.#sample.table;
    const { shrinkage, pooling = family.pooling } = this.#input.settings;
    const work = this.#sample.classes.length * Math.min(rowCount, family.select ?? columnCount) ** 3;
    const poolings = work > MAX_FULL_GRID_WORK && !family.diagonal ? [POOLINGS[1]] : POOLINGS;
    const diagonalShrinkages = settings.isPerClass ? DIAGONAL_SHRINKAGES : [1];
    const shrinkages = family.diagonal ? diagonalShrinkages : this.#shrinkages;
    return searchGrid(this.#search, (index) => this.#getFold(index, family, settings), settings, this.#fullContext, {
      shrinkages: typeof shrinkage === "number" ? [shrinkage] : shrinkages,
      poolings: settings.isPerClass ? (typeof pooling === "number" ? [pooling] : poolings) : [0],
      allowsOffsets: true,
    });
  }

  #searchRanks(family: Family, settings: FitSettings): (GridResult & { components: number }) | undefined {
    const shrinkage = family.rankShrinkage!;
    const { table, classes } = this.#sample;
    const offsets = new Float64Array(classes.length);
    const scorers = this.#search.folds.map(({ rowIndices }, index) => {
      const { dataset, moments } = this.#getFold(index, family, settings);
      const input = { moments, hasRows: true, excludedColumns: [] };
      const estimator = estimateModelFromMoments(
        { ...settings, shrinkage, pooling: undefined, priors: this.#input.priors },
        input,
      );
      const parameters = runEstimator(estimator, () => dataset);
      const rows = gatherRows(dataset.table.values as Float64Array, moments.columnCount, rowIndices);
      return (components: number): FoldScores => {
        const { operations } = createScoringPlan({ ...parameters, settings: { components } }, "logPosteriors");
        return { scores: evaluateOperations(operations.slice(0, -1), moments.columnCount, rows), offsets };
      };
    });
    let best: (GridResult & { components: number }) | undefined;
    const ranks = listRanks(Math.min(classes.length - 1, family.select ?? table.columnCount));
    const { isLarge } = this.#search;
    // A large search descends from the highest rank, and ends when the loss rises.
    for (const components of isLarge ? ranks.toReversed() : ranks) {
      const fit = this.#search.evaluateScores(scorers.map((scoreRows) => scoreRows(components)));
      if (fit && !(best && best.loss <= fit.loss))
        best = { ...fit, shrinkage, pooling: 0, hasOffsets: false, components };
      else if (isLarge) break;
    }
    return best;
  }

  #getCached<T>(key: unknown[], compute: () => T, isCached = true): T {
    if (!isCached) return compute();
    const name = key.join();
    if (!this.#cache.has(name)) this.#cache.set(name, compute());
    return this.#cache.get(name) as T;
  }

  /** Returns the rows of a fold, transformed as the family requires. */
  #getRows(index: number, { powerTransform }: Family): TrainingFold["dataset"] {
    const training = { ...this.#sample, weights: this.#search.folds[index].trainingWeights };
    if (!powerTransform) return training;
    const transform = this.#getCached(["transform", index], () =>
      estimatePowerTransform(
        runPass(training, createUniformSamplePass(this.#fullContext.moments, POWER_SAMPLE_ROW_COUNT)),
      ),
    );
    const isCached = this.#search.folds.length * training.table.values.length <= MAX_CACHE_LENGTH;
    return this.#getCached(
      ["rows", index],
      () => prepareRows(training, { transform }).dataset as typeof training,
      isCached,
    );
  }

  #getFold(index: number, family: Family, settings: FitSettings): TrainingFold {
    const { powerTransform, robust, kind, diagonal, select } = family;
    const rows = this.#getRows(index, family);
    const key = [index, powerTransform, robust && [kind, diagonal]];
    const { weights, moments } = this.#getCached(["moments", key], () => {
      const form = selectScatterForm(
        countWeightedRows(rows),
        rows.table.columnCount,
        robust ? settings : this.#input.settings,
      );
      if (!robust) return { weights: rows.weights, moments: computeMoments(rows, form) };
      const summary = { moments: computeMoments(rows, "diagonal") };
      const tolerance = this.#search.isLarge ? LARGE_SEARCH_TOLERANCE : 0;
      const expected = runEstimator(estimateExpectedMoments(settings, form, summary, tolerance), () => rows);
      return { weights: prepareRows(rows, expected.preparation).dataset.weights, moments: expected.moments };
    });
    const fold = { dataset: { ...rows, weights }, moments };
    if (select === undefined) return fold;
    const ranking = this.#getCached(["ranking", key, kind], () => rankColumns(moments, settings));
    return narrowFold(fold, ranking, select, settings);
  }
}

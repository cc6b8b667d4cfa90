// Compares fits by their held-out log loss, each at its best temperature. It serves `select: "auto"` and `selectModel`.
import { computeCalibrationSums, type HeldOutScores } from "../backend/wasm/metrics.ts";
import { evaluateOperations } from "../backend/wasm/evaluate.ts";
import { computeLog } from "../backend/wasm/products.ts";
import type { Dataset } from "../data/dataset.ts";
import { computeDotProduct, getRow, mapValues, normalizeWeights, sumValues } from "../data/matrix.ts";
import { computeLogPriors } from "../statistics/log-priors.ts";
import { TuningFolds, type TuningFold } from "../statistics/tuning-folds.ts";
import { fitTemperature } from "./calibration.ts";

/** A gain below this fraction of the loss, or below this loss, is not worth a more complex model, however consistent it is. */
const NEGLIGIBLE_LOSS_FRACTION = 0.02;
const NEGLIGIBLE_LOSS = 0.005;
/** The range of log₂ temperature. */
const MIN_EXPONENT = -2;
const MAX_EXPONENT = 40;
/** Above this many held-out rows × classes, evaluating every point of a grid costs more than fitting it. */
const MAX_EXHAUSTIVE_SCORE_COUNT = 2 ** 16;
/** Scores are evaluated in tiles of rows that stay in cache: about this many scores, and at least this many rows. */
const TILE_SCORE_COUNT = 2 ** 14;
const MIN_TILE_HEIGHT = 16;

/** The class scores of one fold's held-out rows as [class][row], and a term to add to each class's. */
export interface FoldScores {
  readonly scores: Float64Array;
  readonly offsets: Float64Array;
}

/** One fit's scores on all folds. */
export interface HeldOutFit {
  readonly tiles: readonly HeldOutScores[];
  /** The value to minimize. */
  readonly loss: number;
  /** log₂ of the temperature, to within about 1. */
  readonly exponent: number;
}

export interface HeldOutMetrics {
  readonly temperature: number;
  readonly accuracy: number;
  readonly logLoss: number;
  /** Each held-out row's deviation from the log loss, scaled so that their norm is its standard error. */
  readonly deviations: Float64Array;
}

/** Returns the first result of least loss, or undefined for no results. */
export function findLeastLoss<T extends { readonly loss: number }>(results: readonly T[]): T | undefined {
  return results.length > 0 ? results.reduce((a, b) => (b.loss < a.loss ? b : a)) : undefined;
}

/** Returns, in order, the results whose loss exceeds the least by at most `errorCount` standard errors of that difference. */
export function findResultsWithinError<T extends HeldOutMetrics & { readonly loss: number }>(
  results: readonly T[],
  errorCount: number,
): T[] {
  const best = findLeastLoss(results)!;
  return results.filter(({ loss, deviations }) => {
    const differences = mapValues(deviations, (value, i) => value - best.deviations[i]);
    const standardError = Math.sqrt(computeDotProduct(differences, differences));
    return (
      loss - best.loss <= Math.max(errorCount * standardError, NEGLIGIBLE_LOSS_FRACTION * best.loss, NEGLIGIBLE_LOSS)
    );
  });
}

export class HeldOutSearch {
  readonly folds: TuningFold[];
  /** Whether a search should descend to a local minimum, instead of evaluating every point. */
  readonly isLarge: boolean;
  readonly #classIndices: Int32Array;
  /** They sum to 1, and those of a class to its prior. */
  readonly #weights: Float64Array;
  readonly #logPriors: Float64Array;
  /** The number of independent held-out rows or groups. */
  readonly #unitCount: number;
  readonly #maxLogLoss: number;

  constructor(sample: Dataset, priors: Float64Array) {
    const folds = new TuningFolds(sample, { minimizesFoldCount: true });
    this.folds = [...folds];
    const rowCount = sumValues(this.folds.map(({ weights }) => weights.length));
    this.isLarge = rowCount * priors.length > MAX_EXHAUSTIVE_SCORE_COUNT;
    this.#unitCount = Math.min(rowCount, sumValues(folds.unitCounts));
    this.#classIndices = Int32Array.from(this.folds.flatMap(({ classIndices }) => [...classIndices]));
    const weights = this.folds.flatMap((fold) => [...fold.weights]);
    const classWeights = new Float64Array(priors.length);
    this.#classIndices.forEach((k, i) => (classWeights[k] += weights[i]));
    const hasPrior = priors.some((prior, k) => prior > 0 && classWeights[k] > 0);
    this.#weights = normalizeWeights(
      mapValues(this.#classIndices, (k, i) => ((hasPrior ? priors[k] : 1) * weights[i]) / classWeights[k]),
    );
    this.#logPriors = computeLogPriors(priors);
    this.#maxLogLoss = computeLog((this.#unitCount + 2) * priors.length);
  }

  /** Returns undefined if a fold has no scores, or one that is not finite. The search starts at the temperature 2^`exponent`. */
  evaluateScores(foldScores: readonly (FoldScores | undefined)[], exponent = 0): HeldOutFit | undefined {
    const tiles = this.#createTiles(foldScores);
    if (!tiles) return undefined;
    const computeLoss = (value: number): number => {
      if (value < MIN_EXPONENT || value > MAX_EXPONENT) return Infinity;
      const { logLoss, logMargin } = computeCalibrationSums(tiles, 2 ** value, this.#logPriors, this.#maxLogLoss);
      // As in `fitTemperature`: rows without an error do not show that errors are rarer than 1 / unitCount.
      return logLoss + logMargin / (this.#unitCount + 2);
    };
    let [lower, middle, upper] = [exponent - 1, exponent, exponent + 1].map(computeLoss);
    // The loss is flat where every error has the maximum, so a higher temperature is tried first.
    while (upper <= middle) [lower, middle, upper] = [middle, upper, computeLoss(++exponent + 1)];
    while (lower < middle) [lower, middle, upper] = [computeLoss(--exponent - 1), lower, middle];
    const gain = (upper - lower) ** 2 / (8 * (upper - 2 * middle + lower));
    return { tiles, exponent, loss: middle - (Number.isFinite(gain) ? gain : 0) };
  }

  computeMetrics({ tiles, exponent }: HeldOutFit): HeldOutMetrics {
    const weights = this.#weights;
    const temperature = fitTemperature(tiles, this.#logPriors, this.#unitCount, this.isLarge ? exponent : undefined);
    const classCount = this.#logPriors.length;
    const rowLosses = tiles.flatMap(({ scores, offsets, classIndices }) => {
      const logPosteriors = evaluateOperations(
        [
          { type: "rescale", factor: 1 / temperature, shifts: offsets },
          { type: "logSoftmax", offsets: this.#logPriors },
        ],
        classCount,
        scores,
      );
      return Array.from(classIndices, (k, i) => Math.min(-logPosteriors[i * classCount + k], this.#maxLogLoss));
    });
    const { logLoss, errorWeight } = computeCalibrationSums(tiles, temperature, this.#logPriors, this.#maxLogLoss);
    const factor = Math.sqrt(weights.length / this.#unitCount);
    const deviations = mapValues(rowLosses, (loss, i) => factor * weights[i] * (loss - logLoss));
    return { temperature, accuracy: Math.max(0, 1 - errorWeight), logLoss, deviations };
  }

  /** Returns the rows of all folds in order, with their offsets added, in tiles of equal height. */
  #createTiles(foldScores: readonly (FoldScores | undefined)[]): HeldOutScores[] | undefined {
    const classCount = this.#logPriors.length;
    const maxHeight = Math.max(MIN_TILE_HEIGHT, Math.floor(TILE_SCORE_COUNT / classCount));
    const zeros = new Float64Array(classCount);
    const tiles = Array.from({ length: Math.ceil(this.#weights.length / maxHeight) }, (_, index) => {
      const weights = getRow(this.#weights, maxHeight, index);
      const classIndices = this.#classIndices.subarray(index * maxHeight, (index + 1) * maxHeight);
      return { scores: new Float64Array(weights.length * classCount), offsets: zeros, classIndices, weights };
    });
    let [rowIndex, sum] = [0, 0];
    for (const fold of foldScores) {
      if (!fold) return undefined;
      const { scores, offsets } = fold;
      const foldHeight = scores.length / classCount;
      for (let start = 0, count = 0; start < foldHeight; start += count, rowIndex += count) {
        const { scores: target, weights } = tiles[Math.floor(rowIndex / maxHeight)];
        const [top, height] = [rowIndex % maxHeight, weights.length];
        count = Math.min(foldHeight - start, height - top);
        for (let k = 0; k < classCount; k++)
          for (let i = 0; i < count; i++)
            sum += target[k * height + top + i] = scores[k * foldHeight + start + i] + offsets[k];
      }
    }
    return Number.isFinite(sum) ? tiles : undefined;
  }
}

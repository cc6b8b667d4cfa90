// The two corrections of a default fit's class scores: (log p(x | k) + classOffsets[k]) / temperature.
import { computeCalibrationSums, type HeldOutScores } from "../backend/wasm/metrics.ts";
import { computeLog } from "../backend/wasm/products.ts";
import { findMaximum, mapValues } from "../data/matrix.ts";
import type { EstimationContext } from "./estimation-context.ts";

/** Offsets with a smaller range are not applied, so that ordinary fits stay the textbook's. */
const MIN_OFFSET_RANGE = 1;
/** The penalty on (log₂ temperature)², in units of one held-out row's log loss. It is larger for a handful of rows. */
const TEMPERATURE_PENALTY = 0.02;
/** The penalty for each held-out error beyond those at temperature 1, in the same units. */
const ERROR_PENALTY = 3;
/** The fraction of the rows on which a fold trains. */
const TRAINING_FRACTION = 0.8;
/** The values of log₂ temperature in the coarse search: −2 to 30. */
const COARSE_EXPONENTS = /* @__PURE__ */ Array.from({ length: 33 }, (_, i) => i - 2);
/** That search ends when this many doublings in a row have raised the log loss above the best loss. */
const MAX_RISE_COUNT = 3;

export interface Calibration {
  readonly temperature?: number;
  readonly classOffsets?: readonly number[];
}

/** Returns p / (2·nₖ): the error of a mean of nₖ rows adds about p / nₖ to the squared distance of a new row. */
export function computeClassOffsets(classes: readonly { rowCount: number }[], columnCount: number): Float64Array {
  return Float64Array.from(classes, ({ rowCount }) => columnCount / (2 * rowCount));
}

/**
 * Returns the offsets of a fold's fit, without and with class offsets. Without, it is still corrected for the rows that it holds
 * out, which the fit of all rows has.
 */
export function computeFoldOffsets(
  fold: EstimationContext,
  full: EstimationContext,
  columnCount: number,
): Float64Array[] {
  const [offsets, fullOffsets] = [fold, full].map(({ moments }) => computeClassOffsets(moments.classes, columnCount));
  return [mapValues(offsets, (offset, k) => offset - fullOffsets[k]), offsets];
}

/** Returns the offsets of a fit, if their range matters. */
export function findClassOffsets(
  context: EstimationContext,
  columnCount = context.usedColumns.length,
): number[] | undefined {
  const offsets = computeClassOffsets(context.moments.classes, columnCount);
  const range = findMaximum(offsets) + findMaximum(mapValues(offsets, (offset) => -offset));
  return range > MIN_OFFSET_RANGE ? [...offsets] : undefined;
}

/**
 * Returns the temperature of least log loss on `folds`, whose weights sum to 1 over `rowCount` independent rows.
 *
 * A row's loss is capped, so that one outlier cannot flatten every posterior. The margins are penalized as by one more
 * row, since rows without an error do not show that errors are rarer than about 1 / rowCount. A higher temperature gives the
 * priors more influence, so the errors that it adds are penalized too. `knownExponent` replaces the coarse search for log₂
 * temperature by that value and 0.
 */
export function fitTemperature(
  folds: readonly HeldOutScores[],
  logPriors: Float64Array,
  rowCount: number,
  knownExponent?: number,
): number {
  const maxLogLoss = computeLog((rowCount + 2) * logPriors.length);
  const uncalibrated = computeCalibrationSums(folds, 1, logPriors, maxLogLoss);
  const penaltyWeight = (TEMPERATURE_PENALTY * (1 + 12 / (rowCount * rowCount))) / rowCount;
  let best = { temperature: 1, loss: Infinity };
  /** Returns the log loss alone. */
  function tryTemperature(temperature: number): number {
    const exponent = computeLog(temperature) / Math.LN2;
    const penalty = penaltyWeight * exponent * exponent;
    if (penalty >= best.loss) return Infinity;
    const { logLoss, logMargin, errorWeight } =
      temperature === 1 ? uncalibrated : computeCalibrationSums(folds, temperature, logPriors, maxLogLoss);
    const addedErrorWeight = Math.max(0, errorWeight - uncalibrated.errorWeight);
    const loss = logLoss + logMargin / (rowCount + 2) + ERROR_PENALTY * addedErrorWeight + penalty;
    if (loss < best.loss) best = { temperature, loss };
    return logLoss;
  }
  const exponents = knownExponent === undefined ? COARSE_EXPONENTS : [0, knownExponent];
  for (let i = 0, previous = 0, count = 0; i < exponents.length && count < MAX_RISE_COUNT; i++) {
    const logLoss = tryTemperature(2 ** exponents[i]);
    count = logLoss > Math.max(previous, best.loss) ? count + 1 : 0;
    previous = logLoss;
  }
  for (let step = Math.SQRT2; step > 1.05; step = Math.sqrt(step)) {
    const { temperature } = best;
    tryTemperature(temperature / step);
    tryTemperature(temperature * step);
  }
  // The excess over 1 is estimation error, which is inversely proportional to the training rows.
  return 1 + TRAINING_FRACTION * (best.temperature - 1);
}

import { getElementAddress, getByteLength, loadFloat64, loadInt32, storeFloat64, storeInt32 } from "../core/memory";
import { computeLog } from "../core/log";

/** A running product below this value is moved into the sum of logarithms, to prevent underflow. */
const MIN_PRODUCT: f64 = 1e-280;

function computeSquaredError(posteriors: usize, classCount: i32, classIndex: i32): f64 {
  let squaredError: f64 = 0;
  for (let k = 0; k < classCount; k++) {
    const error = loadFloat64(posteriors, k) - f64(k === classIndex);
    squaredError += error * error;
  }
  return squaredError;
}

/**
 * Adds each row's weight to confusion[true][predicted], and replaces its true class in `classIndices` (int32) by the
 * predicted one: that in `predictions` (int32) or, if it is null, the most probable. Null `weights` are all 1.
 * Adds −Σ weight·log(max(posterior of the true class, `minPosterior`)) to losses[0], and Σ weight·|posteriors −
 * one-hot(class)|² to losses[1]. `minPosterior` must exceed 1e-28.
 */
export function accumulateMetrics(
  confusion: usize,
  losses: usize,
  posteriors: usize,
  rowCount: i32,
  classCount: i32,
  classIndices: usize,
  predictions: usize,
  weights: usize,
  minPosterior: f64,
): void {
  let loss: f64 = 0,
    brierSum: f64 = 0,
    product: f64 = 1;
  for (let i = 0; i < rowCount; i++, posteriors += getByteLength(classCount)) {
    // Non-negative doubles order as their bits do, and integers compare without a branch.
    let bestIndex = 0,
      best = load<i64>(posteriors);
    for (let k = 1; k < classCount; k++) {
      const bits = load<i64>(getElementAddress(posteriors, k));
      bestIndex = select(k, bestIndex, bits > best);
      best = select(bits, best, bits > best);
    }
    if (predictions) bestIndex = loadInt32(predictions, i);
    const classIndex = loadInt32(classIndices, i),
      confusionIndex = classIndex * classCount + bestIndex;
    const weight = weights ? loadFloat64(weights, i) : 1,
      posterior = max(loadFloat64(posteriors, classIndex), minPosterior);
    storeInt32(classIndices, i, bestIndex);
    storeFloat64(confusion, confusionIndex, loadFloat64(confusion, confusionIndex) + weight);
    brierSum += weight * computeSquaredError(posteriors, classCount, classIndex);
    if (weight !== 1) loss -= weight * computeLog(posterior);
    else if ((product *= posterior) < MIN_PRODUCT) {
      loss -= computeLog(product);
      product = 1;
    }
  }
  storeFloat64(losses, 0, loadFloat64(losses, 0) + (loss - computeLog(product)));
  storeFloat64(losses, 1, loadFloat64(losses, 1) + brierSum);
}

/** Adds each row's weight·|posteriors − one-hot(class)|² to losses[class]. `classIndices` is int32. */
export function addBrierScores(
  losses: usize,
  posteriors: usize,
  rowCount: i32,
  classCount: i32,
  classIndices: usize,
  weights: usize,
): void {
  for (let i = 0; i < rowCount; i++, posteriors += getByteLength(classCount)) {
    const classIndex = loadInt32(classIndices, i);
    const squaredError = computeSquaredError(posteriors, classCount, classIndex);
    storeFloat64(losses, classIndex, loadFloat64(losses, classIndex) + loadFloat64(weights, i) * squaredError);
  }
}

/**
 * With margin = a row's log-posterior of its class minus the largest other one, adds to `sums`, each times the row's
 * weight: min(−log-posterior, `maxLogLoss`); log(1 + max(margin, 0)); and 1 if margin <= 0. `classIndices` is int32.
 */
export function addCalibrationSums(
  sums: usize,
  logPosteriors: usize,
  rowCount: i32,
  classCount: i32,
  classIndices: usize,
  weights: usize,
  maxLogLoss: f64,
): void {
  for (let i = 0; i < rowCount; i++, logPosteriors += getByteLength(classCount)) {
    const classIndex = loadInt32(classIndices, i);
    const weight = loadFloat64(weights, i);
    let largestOther = -f64.MAX_VALUE;
    for (let k = 0; k < classCount; k++)
      if (k !== classIndex) largestOther = max(largestOther, loadFloat64(logPosteriors, k));
    const logPosterior = loadFloat64(logPosteriors, classIndex);
    const margin = logPosterior - largestOther;
    storeFloat64(sums, 0, loadFloat64(sums, 0) + weight * min(-logPosterior, maxLogLoss));
    if (margin > 0) storeFloat64(sums, 1, loadFloat64(sums, 1) + weight * computeLog(1 + margin));
    else storeFloat64(sums, 2, loadFloat64(sums, 2) + weight);
  }
}

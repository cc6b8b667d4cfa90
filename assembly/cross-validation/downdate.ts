// Leave-one-out log-likelihoods for rows of one class. With δ = row − class mean, removing the row moves that mean to
// row − residualScale·δ, and changes the covariance of class k to Bₖ − downdateCoefficients[k]·δδᵀ for a fixed Bₖ.
// Score layout is [class][row]. `minVarianceRatio[row]` is the minimum of downdated variance / original variance;
// values near 0 indicate catastrophic cancellation.
import { getElementAddress, getByteLength, loadFloat64, storeFloat64 } from "../core/memory";
import { computeLog } from "../core/log";
import { sumLanes } from "../core/vector";

/** A running product below this value is moved into the sum of logarithms, to prevent underflow. */
const MIN_PRODUCT: f64 = 1e-150;

/**
 * Computes one class's scores, −½(squared distance + shift), by the Sherman-Morrison formula. `distances` from the class
 * mean, `leverages` = δᵀB⁻¹δ and `meanDistance`, the squared distance between the two class means, are first multiplied by
 * `scale`. With `includesDeterminant`, the change in log det is added to `shift`.
 * Updates `minVarianceRatio`, including one extra element if `rowCount` is odd.
 */
export function downdateScores(
  scores: usize,
  minVarianceRatio: usize,
  distances: usize,
  leverages: usize,
  rowCount: i32,
  scale: f64,
  meanDistance: f64,
  downdateCoefficient: f64,
  residualScale: f64,
  shift: f64,
  includesDeterminant: bool,
): void {
  const scales = f64x2.splat(scale),
    meanDistances = f64x2.splat(meanDistance),
    downdateCoefficients = f64x2.splat(downdateCoefficient * scale);
  const squaredResidualScales = f64x2.splat(residualScale * residualScale),
    shifts = f64x2.splat(shift),
    half = f64x2.splat(0.5);
  for (let i = 0; i < rowCount; i += 2) {
    const distance = v128.load(getElementAddress(distances, i)),
      leverage = v128.load(getElementAddress(leverages, i));
    const varianceRatio = f64x2.sub(f64x2.splat(1), f64x2.mul(downdateCoefficients, leverage));
    // (row − mean)ᵀB⁻¹δ, by the law of cosines.
    const cross = f64x2.mul(half, f64x2.add(f64x2.sub(distance, meanDistances), leverage));
    const downdatedDistance = f64x2.add(
      distance,
      f64x2.mul(f64x2.div(f64x2.mul(downdateCoefficients, cross), varianceRatio), cross),
    );
    let total = f64x2.add(f64x2.mul(f64x2.mul(downdatedDistance, scales), squaredResidualScales), shifts);
    if (includesDeterminant) {
      total = f64x2.add(
        total,
        f64x2(computeLog(f64x2.extract_lane(varianceRatio, 0)), computeLog(f64x2.extract_lane(varianceRatio, 1))),
      );
    }
    const score = f64x2.neg(f64x2.mul(half, total));
    if (i + 1 < rowCount) v128.store(getElementAddress(scores, i), score);
    else v128.store64_lane(getElementAddress(scores, i), score, 0);
    v128.store(
      getElementAddress(minVarianceRatio, i),
      f64x2.pmin(v128.load(getElementAddress(minVarianceRatio, i)), varianceRatio),
    );
  }
}

/** Writes the downdated precisions of one row and updates `minVarianceRatio[0]`. Returns the change in log det, or 0. */
function downdateVariances(
  out: usize,
  minVarianceRatio: usize,
  row: usize,
  mean: usize,
  precisions: usize,
  columnCount: i32,
  downdateCoefficient: f64,
  includesDeterminant: bool,
): f64 {
  const one = f64x2.splat(1),
    downdateCoefficients = f64x2.splat(downdateCoefficient),
    pairedByteLength = getByteLength(columnCount & ~1);
  let minRatio = one,
    product = one,
    logs: f64 = 0;
  for (let j: usize = 0; j < getByteLength(columnCount); j += 16) {
    let deviation = f64x2.sub(v128.load(row + j), v128.load(mean + j)),
      precision = v128.load(precisions + j);
    if (j === pairedByteLength) {
      deviation = f64x2.replace_lane(deviation, 1, 0);
      precision = f64x2.replace_lane(precision, 1, 0);
    }
    const varianceRatio = f64x2.sub(
      one,
      f64x2.mul(f64x2.mul(f64x2.mul(deviation, precision), deviation), downdateCoefficients),
    );
    v128.store(out + j, f64x2.div(precision, varianceRatio));
    minRatio = f64x2.pmin(minRatio, varianceRatio);
    if (!includesDeterminant) continue;
    product = f64x2.mul(product, varianceRatio);
    if (v128.any_true(f64x2.lt(product, f64x2.splat(MIN_PRODUCT)))) {
      logs += computeLog(f64x2.extract_lane(product, 0)) + computeLog(f64x2.extract_lane(product, 1));
      product = one;
    }
  }
  storeFloat64(
    minVarianceRatio,
    0,
    min(loadFloat64(minVarianceRatio, 0), min(f64x2.extract_lane(minRatio, 0), f64x2.extract_lane(minRatio, 1))),
  );
  return includesDeterminant ? logs + computeLog(f64x2.extract_lane(product, 0) * f64x2.extract_lane(product, 1)) : 0;
}

function sumWeightedSquares(row: usize, mean: usize, weights: usize, columnCount: i32): f64 {
  const pairedByteLength = getByteLength(columnCount & ~1);
  let sum = f64x2.splat(0);
  for (let j: usize = 0; j < pairedByteLength; j += 16) {
    const deviation = f64x2.sub(v128.load(row + j), v128.load(mean + j));
    sum = f64x2.add(sum, f64x2.mul(f64x2.mul(deviation, v128.load(weights + j)), deviation));
  }
  if (!(columnCount & 1)) return sumLanes(sum);
  const last = load<f64>(row + pairedByteLength) - load<f64>(mean + pairedByteLength);
  return sumLanes(sum) + last * load<f64>(weights + pairedByteLength) * last;
}

/**
 * Computes all classes' scores under diagonal covariances, for rows of class `classIndex`. `precisions` holds 1/B: one
 * row if `isShared`, otherwise one per class. Updates `minVarianceRatio`. Scratch: columnCount + 1.
 */
export function downdateDiagonal(
  scores: usize,
  minVarianceRatio: usize,
  rows: usize,
  rowCount: i32,
  columnCount: i32,
  means: usize,
  classCount: i32,
  classIndex: i32,
  precisions: usize,
  isShared: bool,
  downdateCoefficients: usize,
  shifts: usize,
  residualScale: f64,
  scratch: usize,
): void {
  const classMean = getElementAddress(means, classIndex * columnCount);
  for (let i = 0; i < rowCount; i++, rows += getByteLength(columnCount)) {
    let weights = precisions,
      logDeterminantChange: f64 = 0;
    for (let k = 0; k < classCount; k++) {
      if (k === 0 || !isShared) {
        const downdateCoefficient = loadFloat64(downdateCoefficients, k),
          base = getElementAddress(precisions, k * columnCount);
        logDeterminantChange =
          downdateCoefficient > 0
            ? downdateVariances(
                scratch,
                getElementAddress(minVarianceRatio, i),
                rows,
                classMean,
                base,
                columnCount,
                downdateCoefficient,
                !isShared,
              )
            : 0;
        weights = downdateCoefficient > 0 ? scratch : base;
      }
      const distance = sumWeightedSquares(rows, getElementAddress(means, k * columnCount), weights, columnCount);
      storeFloat64(
        scores,
        k * rowCount + i,
        -0.5 *
          ((k === classIndex ? residualScale * residualScale : 1) * distance +
            logDeterminantChange +
            loadFloat64(shifts, k)),
      );
    }
  }
}

/**
 * Sets the scores to 0 and `minVarianceRatio` to −1 for each row where the ratio is below `ratioThreshold`, a score is not
 * finite, or `monitoredColumn` differs from `center` by at least a positive `maxDeviation`. Returns whether there is one.
 * `areScoresFinite` skips the check of the scores.
 */
export function rejectUnstableRows(
  scores: usize,
  minVarianceRatio: usize,
  rowCount: i32,
  classCount: i32,
  ratioThreshold: f64,
  monitoredColumn: usize,
  columnCount: i32,
  center: f64,
  maxDeviation: f64,
  areScoresFinite: bool,
): bool {
  let hasRejectedRow = false;
  for (let i = 0; i < rowCount; i++) {
    let isStable =
      loadFloat64(minVarianceRatio, i) >= ratioThreshold &&
      !(maxDeviation > 0 && abs(loadFloat64(monitoredColumn, i * columnCount) - center) >= maxDeviation);
    for (let k = 0; !areScoresFinite && k < classCount; k++)
      isStable = isStable && abs(loadFloat64(scores, k * rowCount + i)) < Infinity;
    if (isStable) continue;
    for (let k = 0; k < classCount; k++) storeFloat64(scores, k * rowCount + i, 0);
    storeFloat64(minVarianceRatio, i, -1);
    hasRejectedRow = true;
  }
  return hasRejectedRow;
}

/** Writes −1 as the first posterior of each row that `rejectUnstableRows` rejected. */
export function markRejectedRows(posteriors: usize, minVarianceRatio: usize, rowCount: i32, classCount: i32): void {
  for (let i = 0; i < rowCount; i++)
    if (loadFloat64(minVarianceRatio, i) < 0) storeFloat64(posteriors, i * classCount, -1);
}

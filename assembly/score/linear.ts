import { getElementAddress, loadFloat64 } from "../core/memory";
import { multiplyUnpacked } from "../product/multiply";
import { fillVector } from "../core/vector";
import { MAX_UNROLLED_COLUMN_COUNT, scoreUnrolledRows } from "./short-rows";

/**
 * scores[k][row] = biases[k] + weights[k − unweightedCount]·row, for k < outputCount. The first `unweightedCount` outputs
 * have no weights, which saves one product for scores that are relative to the first class.
 */
export function computeAffineScores(
  scores: usize,
  rows: usize,
  rowCount: i32,
  columnCount: i32,
  weights: usize,
  biases: usize,
  outputCount: i32,
  unweightedCount: i32,
): void {
  const isUnrolled = columnCount > 0 && columnCount <= MAX_UNROLLED_COLUMN_COUNT;
  const filledCount = isUnrolled ? unweightedCount : outputCount;
  for (let k = 0; k < filledCount; k++)
    inline.always(fillVector(getElementAddress(scores, k * rowCount), rowCount, loadFloat64(biases, k)));
  const out = getElementAddress(scores, unweightedCount * rowCount);
  const weightedCount = outputCount - unweightedCount;
  if (isUnrolled) scoreUnrolledRows(out, rows, rowCount, columnCount, weights, getElementAddress(biases, unweightedCount), weightedCount);
  // prettier-ignore
  else multiplyUnpacked(out, rowCount, weights, columnCount, weightedCount, rows, columnCount, rowCount, columnCount, 1, true, false);
}

/** out[row] = matrix·row on the first `depth` columns, for `outputCount` rows of the matrix. Strides are in elements. */
// prettier-ignore
export function projectRows(
  out: usize, outStride: i32, rows: usize, stride: i32, rowCount: i32, matrix: usize, outputCount: i32, depth: i32,
): void {
  multiplyUnpacked(out, outStride, rows, stride, rowCount, matrix, stride, outputCount, depth, 1, false, false);
}

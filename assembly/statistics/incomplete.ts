// Rows in which NaN is a missing value. `classIndices` is int32, and null `weights` are all 1.
import {
  getByteLength,
  getElementAddress,
  isMissing,
  loadFloat64,
  loadInt32,
  storeFloat64,
  storeInt32,
} from "../core/memory";
import { computeDotProduct } from "../core/vector";
import { factorSubmatrix } from "../factor/cholesky";
import { invertLower } from "../factor/triangular";
import { transposeMatrix } from "../pack/layout";
import { setProduct } from "../product/multiply";

/** Adds each observed value to records[class][column], which is its weight, mean and sum of squared deviations. */
export function accumulateObserved(
  records: usize,
  rows: usize,
  rowCount: i32,
  columnCount: i32,
  classIndices: usize,
  weights: usize,
): void {
  for (let i = 0; i < rowCount; i++, rows += getByteLength(columnCount)) {
    const weight = weights ? loadFloat64(weights, i) : 1;
    let record = getElementAddress(records, 3 * columnCount * loadInt32(classIndices, i));
    for (let j = 0; j < columnCount && weight > 0; j++, record += 24) {
      if (isMissing(getElementAddress(rows, j))) continue;
      const previousWeight = load<f64>(record);
      const deviation = loadFloat64(rows, j) - load<f64>(record, 8);
      const step = (weight / (previousWeight + weight)) * deviation;
      store<f64>(record, previousWeight + weight);
      store<f64>(record, load<f64>(record, 8) + step, 8);
      store<f64>(record, load<f64>(record, 16) + previousWeight * deviation * step, 16);
    }
  }
}

/** Writes the inverse of the submatrix of `precision` on `count` columns. `scratch` has count² + 9·count elements. */
function invertSubmatrix(
  inverse: usize,
  precision: usize,
  size: i32,
  columns: usize,
  count: i32,
  scratch: usize,
): void {
  factorSubmatrix(scratch, precision, size, columns, count, getElementAddress(scratch, count * count));
  invertLower(inverse, scratch, count);
  transposeMatrix(scratch, count, inverse, count, count, count);
  setProduct(inverse, count, scratch, count, count, scratch, count, count, count);
}

/**
 * Replaces the missing values M of each row by their conditional mean, μ_M − P_MM⁻¹·P_MO·(x_O − μ_O), and adds the row's
 * weight times their conditional covariance P_MM⁻¹ to `corrections`. `precisions` and `corrections` are one matrix, or one
 * per class. A column whose precision is 0 gets its mean. `scratch` has 2·size² + 11·size elements.
 */
// prettier-ignore
export function imputeRows(
  rows: usize, rowCount: i32, size: i32, classIndices: usize, weights: usize, means: usize, precisions: usize,
  corrections: usize, isPerClass: bool, scratch: usize,
): void {
  const residual = scratch;
  const columns = getElementAddress(residual, size);
  const covariance = getElementAddress(columns, size);
  const products = getElementAddress(covariance, size * size);
  let previousCount = 0, previousOffset = 0;
  for (let i = 0; i < rowCount; i++, rows += getByteLength(size)) {
    const classIndex = loadInt32(classIndices, i);
    const mean = getElementAddress(means, classIndex * size);
    const offset = isPerClass ? classIndex * size * size : 0;
    let count = 0, isRepeated = offset === previousOffset;
    for (let j = 0; j < size; j++) {
      const isAbsent = isMissing(getElementAddress(rows, j));
      storeFloat64(residual, j, isAbsent ? 0 : loadFloat64(rows, j) - loadFloat64(mean, j));
      if (!isAbsent) continue;
      if (loadInt32(columns, count) !== j) isRepeated = false;
      storeInt32(columns, count++, j);
    }
    if (count === 0) continue;
    const precision = getElementAddress(precisions, offset);
    if (!isRepeated || count !== previousCount) invertSubmatrix(covariance, precision, size, columns, count, products);
    previousCount = count;
    previousOffset = offset;
    for (let a = 0; a < count; a++)
      storeFloat64(products, a, computeDotProduct(getElementAddress(precision, size * loadInt32(columns, a)), residual, size));
    const weight = weights ? loadFloat64(weights, i) : 1;
    for (let a = 0; a < count; a++) {
      const j = loadInt32(columns, a);
      const row = getElementAddress(covariance, a * count);
      storeFloat64(rows, j, loadFloat64(mean, j) - computeDotProduct(row, products, count));
      const correction = getElementAddress(corrections, offset + j * size);
      for (let b = 0; b < count; b++) {
        const element = getElementAddress(correction, loadInt32(columns, b));
        store<f64>(element, load<f64>(element) + weight * loadFloat64(row, b));
      }
    }
  }
}

import type { FlatMatrix } from "../data.ts";
import { addScaled } from "./linalg.ts";

/** Class sizes, class means (K × p) and scatter matrices: one if pooled, else one per class. Lower triangles only. */
export interface Moments {
  counts: Float64Array;
  means: Float64Array;
  scatters: Float64Array[];
}

/** Makes two passes: one for the means and one for the scatter matrices. Labels must be in [0, classCount). */
export function computeClassMoments(
  { data, rows: rowCount, cols: columnCount }: FlatMatrix,
  y: Int32Array,
  classCount: number,
  isPooled: boolean,
): Moments {
  const counts = new Float64Array(classCount);
  const means = new Float64Array(classCount * columnCount);
  for (let i = 0; i < rowCount; i++) {
    counts[y[i]]++;
    addScaled(means, y[i] * columnCount, data, i * columnCount, columnCount, 1);
  }
  for (let j = 0; j < means.length; j++) means[j] /= counts[Math.floor(j / columnCount)];

  const scatters = Array.from({ length: isPooled ? 1 : classCount }, () => new Float64Array(columnCount * columnCount));
  const centered = new Float64Array(columnCount);
  for (let i = 0; i < rowCount; i++) {
    const rowOffset = i * columnCount;
    const meanOffset = y[i] * columnCount;
    for (let j = 0; j < columnCount; j++) centered[j] = data[rowOffset + j] - means[meanOffset + j];
    addOuterProduct(scatters[isPooled ? 0 : y[i]], centered, columnCount);
  }
  return { counts, means, scatters };
}

function addOuterProduct(scatter: Float64Array, centered: Float64Array, columnCount: number): void {
  for (let a = 0; a < columnCount; a++) {
    const rowOffset = a * columnCount;
    const value = centered[a];
    for (let b = 0; b <= a; b++) scatter[rowOffset + b] += value * centered[b];
  }
}

/** Divides the lower triangle of `scatter` by `divisor` and returns the full symmetric matrix. */
export function convertToCovariance(scatter: Float64Array, size: number, divisor: number): Float64Array {
  const symmetric = new Float64Array(size * size);
  for (let a = 0; a < size; a++) {
    for (let b = 0; b <= a; b++) symmetric[a * size + b] = symmetric[b * size + a] = scatter[a * size + b] / divisor;
  }
  return symmetric;
}

/** Returns the unbiased covariance of the columns. */
export function computeCovariance(X: FlatMatrix): Float64Array {
  return convertToCovariance(computeClassMoments(X, new Int32Array(X.rows), 1, true).scatters[0], X.cols, X.rows - 1);
}

// Indexing of row-major matrices, and arithmetic on vectors and class means. Larger arithmetic belongs in kernels.
import { createInvalidValueError } from "../errors/invalid.ts";
import type { IndexArray } from "./types.ts";

/** A row-major matrix: element (i, j) is `data[i * cols + j]`. Plain data that the caller owns. */
export interface Matrix {
  data: Float64Array;
  rows: number;
  cols: number;
}

/** Returns the rows of a flat matrix as arrays. */
export function toRows(matrix: Readonly<Omit<Matrix, "data"> & { data: ArrayLike<number> }>): number[][] {
  const { data, rows: rowCount, cols: columnCount } = matrix;
  if (data?.length !== rowCount * columnCount) {
    const expected = "{ data, rows, cols } with data.length equal to rows × cols";
    throw createInvalidValueError("matrix", expected, matrix, { code: "SHAPE_MISMATCH" });
  }
  const rows: number[][] = [];
  for (let i = 0; i < rowCount; i++) {
    const row: number[] = [];
    for (let j = 0; j < columnCount; j++) row.push(data[i * columnCount + j]);
    rows.push(row);
  }
  return rows;
}

/** Returns a view of one row. */
export function getRow(data: Float64Array, columnCount: number, rowIndex: number): Float64Array {
  return data.subarray(rowIndex * columnCount, (rowIndex + 1) * columnCount);
}

/** Returns 0, 1, …, length − 1. */
export function createRange(length: number): Int32Array {
  const indices = new Int32Array(length);
  for (let i = 0; i < length; i++) indices[i] = i;
  return indices;
}

/** Returns the indices below `length` that are not in `indices`, ascending. */
export function complementIndices(indices: Iterable<number>, length: number): Int32Array {
  const isExcluded = new Uint8Array(length);
  for (const index of indices) isExcluded[index] = 1;
  const remaining = new Int32Array(length);
  let count = 0;
  for (let index = 0; index < length; index++) if (!isExcluded[index]) remaining[count++] = index;
  return remaining.slice(0, count);
}

/** Returns, for each key below `keyCount`, the ascending indices that have it. They are consecutive views of one buffer. */
export function groupIndices(keys: IndexArray, keyCount: number): Int32Array[] {
  const next = new Int32Array(keyCount + 1);
  for (let i = 0; i < keys.length; i++) next[keys[i] + 1]++;
  const indices = new Int32Array(keys.length);
  const groups = Array.from({ length: keyCount }, (_, key) =>
    indices.subarray(next[key], (next[key + 1] += next[key])),
  );
  for (let i = 0; i < keys.length; i++) indices[next[keys[i]]++] = i;
  return groups;
}

/** Returns the rows `rowIndices`, in that order. */
export function gatherRows(data: Float64Array, columnCount: number, rowIndices: ArrayLike<number>): Float64Array {
  const result = new Float64Array(rowIndices.length * columnCount);
  for (let i = 0; i < rowIndices.length; i++) result.set(getRow(data, columnCount, rowIndices[i]), i * columnCount);
  return result;
}

/** Writes row i of `source` to row rowIndices[i] of `target`. */
export function scatterRows<T extends Float64Array | Int32Array>(
  target: T,
  source: T,
  rowIndices: ArrayLike<number>,
): void {
  const columnCount = source.length / rowIndices.length;
  for (let i = 0; i < rowIndices.length; i++) {
    const offset = rowIndices[i] * columnCount;
    for (let j = 0; j < columnCount; j++) target[offset + j] = source[i * columnCount + j];
  }
}

/** Returns the ascending `columnIndices` of each row, or `data` itself if they are all the columns. */
export function gatherColumns(data: Float64Array, columnCount: number, columnIndices: Int32Array): Float64Array {
  const width = columnIndices.length;
  if (width === columnCount) return data;
  const rowCount = data.length / columnCount;
  const result = new Float64Array(rowCount * width);
  for (let i = 0; i < rowCount; i++) {
    for (let j = 0; j < width; j++) result[i * width + j] = data[i * columnCount + columnIndices[j]];
  }
  return result;
}

/** Inverts `gatherColumns`, with zeros in the other columns. */
export function scatterColumns(
  data: Float64Array,
  rowCount: number,
  columnCount: number,
  columnIndices: Int32Array,
): Float64Array {
  const width = columnIndices.length;
  if (width === columnCount) return data;
  const result = new Float64Array(rowCount * columnCount);
  for (let i = 0; i < rowCount; i++) {
    for (let j = 0; j < width; j++) result[i * columnCount + columnIndices[j]] = data[i * width + j];
  }
  return result;
}

/** Returns the submatrix on the ascending `rowIndices` and `columnIndices`, or `data` itself if that is all of it. */
export function gatherSubmatrix(
  data: Float64Array,
  columnCount: number,
  rowIndices: Int32Array,
  columnIndices = rowIndices,
): Float64Array {
  const width = columnIndices.length;
  if (rowIndices.length * width === data.length) return data;
  const result = new Float64Array(rowIndices.length * width);
  for (let i = 0; i < rowIndices.length; i++) {
    for (let j = 0; j < width; j++) result[i * width + j] = data[rowIndices[i] * columnCount + columnIndices[j]];
  }
  return result;
}

export function getDiagonal(data: Float64Array, size: number): Float64Array {
  const diagonal = new Float64Array(size);
  for (let i = 0; i < size; i++) diagonal[i] = data[i * size + i];
  return diagonal;
}

/** Equivalent to `Float64Array.from(values, transform)`, and several times faster. */
export function mapValues(
  values: ArrayLike<number>,
  transform: (value: number, index: number) => number,
): Float64Array {
  const result = new Float64Array(values.length);
  for (let i = 0; i < result.length; i++) result[i] = transform(values[i], i);
  return result;
}

export function sumValues(values: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  return sum;
}

/** Returns the maximum, or −∞ for no values. Unlike `Math.max(...values)`, it accepts any length. */
export function findMaximum(values: ArrayLike<number>): number {
  let maximum = -Infinity;
  for (let i = 0; i < values.length; i++) maximum = Math.max(maximum, values[i]);
  return maximum;
}

/** Returns the weights divided by their sum. */
export function normalizeWeights(weights: ArrayLike<number>): Float64Array {
  const sum = sumValues(weights);
  return mapValues(weights, (weight) => weight / sum);
}

export function computeDotProduct(x: ArrayLike<number>, y: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < x.length; i++) sum += x[i] * y[i];
  return sum;
}

/** Returns each row minus `center`. */
export function subtractRow(data: Float64Array, center: Float64Array): Float64Array {
  const columnCount = center.length;
  const result = new Float64Array(data.length);
  for (let start = 0; start < data.length; start += columnCount) {
    for (let j = 0; j < columnCount; j++) result[start + j] = data[start + j] - center[j];
  }
  return result;
}

/** Returns Σ weights[k]·row k, for weights that sum to 1. It is exact in a column where all rows are equal. */
export function averageRows(data: Float64Array, weights: ArrayLike<number>): Float64Array {
  const columnCount = data.length / weights.length;
  const average = new Float64Array(columnCount);
  for (let k = 1; k < weights.length; k++) {
    for (let j = 0; j < columnCount; j++) average[j] += weights[k] * (data[k * columnCount + j] - data[j]);
  }
  for (let j = 0; j < columnCount; j++) average[j] += data[j];
  return average;
}

/** Returns the unweighted mean of `rowCount` rows. */
export function averageCenters(data: Float64Array, rowCount: number): Float64Array {
  return averageRows(data, new Float64Array(rowCount).fill(1 / rowCount));
}

/** Returns whether arrays of equal length all hold the same values. */
export function areAllEqual(arrays: readonly Float64Array[]): boolean {
  return arrays.every((array) => array === arrays[0] || array.every((value, i) => value === arrays[0][i]));
}

/** Writes `parts` consecutively from the start of `target`, and returns it. */
export function concatenateInto<T extends Float64Array | Int32Array | Uint8Array>(target: T, parts: Iterable<T>): T {
  let offset = 0;
  for (const part of parts) {
    target.set(part, offset);
    offset += part.length;
  }
  return target;
}

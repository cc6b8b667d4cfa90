import type { IndexArray, NumericArray } from "./types.ts";

/** One column of a columnar block. */
export interface Column {
  readonly values: NumericArray;
  /** A bitmap in Arrow's layout: bit `offset + i` is 0 where value i is missing, which is read as NaN. */
  readonly validity?: { readonly bitmap: Uint8Array; readonly offset: number };
}

/**
 * Consecutive rows as plain data: the only form in which kernels and workers receive a batch. Values are not checked;
 * anything other than a number is NaN, which a kernel detects in its results.
 */
export interface Block {
  /** The index of the first row in the user's table. */
  readonly rowOffset: number;
  readonly rowCount: number;
  /** Row-major values, or one entry per column. */
  readonly values: NumericArray | readonly Column[];
  /** The index of the first value in row-major `values`. Default: 0. */
  readonly valueOffset?: number;
  /** For a block of a Dataset: each row's index in its `classes`. */
  readonly classIndices?: IndexArray;
  /** Absent if all weights are 1. */
  readonly weights?: Float64Array;
  readonly groups?: IndexArray;
}

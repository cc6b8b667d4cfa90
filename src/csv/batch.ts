import type { Layout } from "./layout.ts";

/** Consecutive non-empty rows of a file, in any format. Column typing reads files through this interface alone. */
export interface Batch {
  readonly layout: Layout;
  /** The line on which each row starts, from 1; in a format without lines, the row's number. */
  readonly lines: readonly number[];
  /** The number of empty rows that were skipped so far. Blank lines after the last row do not count. */
  emptyRowCount?: number;
  /**
   * If set, each other column has one value in all rows of this batch and of the previous one, which is no shorter. So a
   * sparse file takes no time for the cells that it omits.
   */
  changedColumns?: readonly number[];
  /** Returns a cell as text. It is blank if the file stores a null. */
  getCell(row: number, column: number): string;
  /** Returns a column if the file stores it as numbers, with NaN for each null. */
  getNumbers?(column: number): ArrayLike<number> | undefined;
  /** Copies a column's numbers to `target`, with NaN for each unparsed cell. Returns false if it has none under that mark. */
  copyPlainDecimals?(column: number, markCode: number, target: Float64Array): boolean;
}

/** Receives a file's layout before its first batch, and returns the columns that will be read. */
export type ColumnSelector = (layout: Layout) => readonly number[];

/**
 * Returns the row count below which batches are inefficient. Decoding has a cost per column and batch, and a streamed
 * fit has one per pair of columns and batch.
 */
export function getMinBatchRowCount(columnCount: number): number {
  return Math.max(16, Math.min(columnCount, Math.floor(2 ** 19 / columnCount)));
}

/** A batch of parsed text. */
export class TextBatch implements Batch {
  readonly layout: Layout;
  readonly rows: string[][] = [];
  readonly lines: number[] = [];
  emptyRowCount = 0;

  constructor(layout: Layout) {
    this.layout = layout;
  }

  getCell(row: number, column: number): string {
    return this.rows[row][column];
  }
}

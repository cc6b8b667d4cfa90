import { getMinBatchRowCount, type Batch, type ColumnSelector } from "../csv/batch.ts";
import type { Layout } from "../csv/layout.ts";
import { copyNumbers, getBatchRowCount, ValueBatch } from "./value-batch.ts";

/** The slot of a column that is not selected, and of one that has no value in the current batch. */
const [UNSELECTED, UNSET] = [-2, -1];
/** With more columns than this per value, batches are short, so that most columns have no value in one. */
const MAX_DENSE_COLUMN_RATIO = 8;

export interface SparseRows {
  /** The value of each column in a row that does not set it. Default: missing. */
  readonly defaultValues?: readonly (number | string)[];
  /** The mean number of values that a row sets. Default: the column count. */
  readonly valueCount?: number;
}

/** Collects the values of a row-oriented format into batches of columns. A column without a value in a batch takes no time. */
export class BatchBuilder {
  /** The columns that are kept. */
  readonly columns: readonly number[];
  readonly #layout: Layout;
  readonly #defaultValues: readonly (number | string)[];
  readonly #capacity: number;
  /** The index of each column of the layout in `#setColumns`. */
  readonly #slots: Int32Array;
  /** The columns that have a value in the current batch, and those that had one in the previous batch. */
  #setColumns: number[] = [];
  #previousColumns: number[] | undefined;
  #lines: number[] = [];
  /** `#capacity` values for each slot. */
  readonly #numbers: Float64Array;
  /** Replaces `#numbers` for each slot that has another value than a number. */
  #mixedValues: (unknown[] | undefined)[] = [];

  constructor(
    layout: Layout,
    selectColumns: ColumnSelector,
    { defaultValues = [], valueCount = layout.names.length }: SparseRows = {},
  ) {
    [this.#layout, this.#defaultValues] = [layout, defaultValues];
    const { length } = (this.columns = [...new Set(selectColumns(layout))]);
    this.#slots = new Int32Array(layout.names.length).fill(UNSELECTED);
    for (const column of this.columns) this.#slots[column] = UNSET;
    const rowCount = getBatchRowCount(Math.max(length, valueCount));
    const isSparse = length > MAX_DENSE_COLUMN_RATIO * valueCount;
    // A stride that is a power of two would map the cells of a row to one cache set.
    this.#capacity = (isSparse ? Math.min(rowCount, getMinBatchRowCount(valueCount)) : rowCount) | 1;
    this.#numbers = new Float64Array(this.#capacity * length);
  }

  get isFull(): boolean {
    return this.#lines.length === this.#capacity;
  }

  startRow(line: number): void {
    this.#lines.push(line);
  }

  /** Sets a value of the current row. `null` is missing. */
  setValue(column: number, value: unknown): void {
    let slot = this.#slots[column];
    if (slot === UNSELECTED) return;
    if (slot === UNSET) slot = this.#addSlot(column);
    const row = this.#lines.length - 1;
    const start = slot * this.#capacity;
    if (!this.#mixedValues[slot] && (typeof value === "number" || value === null))
      this.#numbers[start + row] = value ?? NaN;
    else (this.#mixedValues[slot] ??= Array.from(this.#numbers.subarray(start, start + this.#capacity)))[row] = value;
  }

  /** Returns the rows since the previous call. */
  takeBatch(): Batch {
    const [lines, setColumns, capacity] = [this.#lines, this.#setColumns, this.#capacity];
    const numbers = this.#numbers.slice(0, setColumns.length * capacity);
    const columns: ArrayLike<unknown>[] = [];
    setColumns.forEach((column, slot) => {
      const mixedValues = this.#mixedValues[slot]?.slice(0, lines.length);
      columns[column] = mixedValues ?? numbers.subarray(slot * capacity, slot * capacity + lines.length);
      this.#slots[column] = UNSET;
    });
    const valuesByDefault = new Map<number | string, ArrayLike<unknown>>();
    const batch: Batch = new ValueBatch(this.#layout, lines, columns, (column) => {
      const value = this.#defaultValues[column] ?? NaN;
      if (!valuesByDefault.has(value)) {
        const values = Array<unknown>(lines.length).fill(value);
        valuesByDefault.set(value, copyNumbers(values) ?? values);
      }
      return valuesByDefault.get(value)!;
    });
    if (this.#previousColumns && setColumns.length < this.columns.length)
      batch.changedColumns = [...setColumns, ...this.#previousColumns.filter((column) => !columns[column])];
    [this.#lines, this.#setColumns, this.#previousColumns, this.#mixedValues] = [[], [], setColumns, []];
    return batch;
  }

  #addSlot(column: number): number {
    const slot = (this.#slots[column] = this.#setColumns.push(column) - 1);
    const value = this.#defaultValues[column] ?? NaN;
    if (typeof value === "number") this.#numbers.fill(value, slot * this.#capacity, (slot + 1) * this.#capacity);
    this.#mixedValues.push(typeof value === "number" ? undefined : Array<unknown>(this.#capacity).fill(value));
    return slot;
  }
}

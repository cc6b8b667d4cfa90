/** Conversions between the table forms that the library accepts, and non-mutating edits. */

export type Rows = number[][];

export interface FlatTable {
  data: Float64Array;
  rows: number;
  cols: number;
}

export function toFlatTable(rows: Rows, columnCount = rows[0].length): FlatTable {
  const data = new Float64Array(rows.length * columnCount);
  rows.forEach((row, i) => data.set(row, i * columnCount));
  return { data, rows: rows.length, cols: columnCount };
}

export function toRowArrays({ data, rows, cols }: { data: ArrayLike<number>; rows: number; cols: number }): Rows {
  return Array.from({ length: rows }, (_, i) => Array.from({ length: cols }, (_, j) => data[i * cols + j]));
}

/** Returns the names x0, x1, … */
export function createColumnNames(columnCount: number): string[] {
  return Array.from({ length: columnCount }, (_, j) => `x${j}`);
}

export function toRecords(rows: Rows, names = createColumnNames(rows[0].length)): Record<string, number>[] {
  return rows.map((row) => Object.fromEntries(row.map((value, j) => [names[j], value])));
}

export function selectByIndex<T>(items: readonly T[], indices: readonly number[]): T[] {
  return indices.map((i) => items[i]);
}

/** Returns a copy of `rows` with a column inserted at `columnIndex`. */
export function insertColumn(rows: Rows, columnIndex: number, getValue: (row: number[], i: number) => number): Rows {
  return rows.map((row, i) => row.toSpliced(columnIndex, 0, getValue(row, i)));
}

/** Returns a copy of `rows` with one element replaced by `value`, which may have any type. */
export function replaceElement(rows: Rows, rowIndex: number, columnIndex: number, value: unknown): Rows {
  return rows.with(rowIndex, rows[rowIndex].with(columnIndex, value as number));
}

export function findArgMax(values: readonly number[]): number {
  return values.reduce((maxIndex, value, i) => (value > values[maxIndex] ? i : maxIndex), 0);
}

/** Overwrites every writable primitive that is reachable from `value`. Frozen objects are unaffected. */
export function mutateRecursively(value: any): void {
  if (typeof value !== "object" || value === null) return;
  for (const key of Object.keys(value)) {
    if (typeof value[key] === "object") mutateRecursively(value[key]);
    else Reflect.set(value, key, 7);
  }
}

// Batches of the formats that store typed values.
import { getMinBatchRowCount, type Batch } from "../csv/batch.ts";
import { normalizeCell } from "../csv/cells.ts";
import type { Layout } from "../csv/layout.ts";
import { DiscriminantError } from "../errors/error.ts";

/** A batch has about this many cells, so that it stays in cache while its columns become rows. */
const BATCH_CELL_COUNT = 2 ** 16;
const UTF8_DECODER = new TextDecoder();

export function getBatchRowCount(columnCount: number): number {
  return Math.max(getMinBatchRowCount(columnCount), Math.floor(BATCH_CELL_COUNT / Math.max(1, columnCount)));
}

/** Returns the layout of a file that declares its column names. */
export function createLayout(names: readonly string[]): Layout {
  return { delimiter: ",", names: names.map(normalizeCell), headerLine: 0, dataLine: 1 };
}

/** Returns the numbers of `count` rows that follow `skippedCount` others, from 1. */
export function createRowNumbers(skippedCount: number, count: number): number[] {
  const numbers: number[] = [];
  for (let i = 1; i <= count; i++) numbers.push(skippedCount + i);
  return numbers;
}

/** Binary values are text if they are UTF-8, and otherwise hexadecimal, so that distinct values stay distinct. */
function formatBytes(bytes: Uint8Array): string {
  const text = UTF8_DECODER.decode(bytes);
  return /[[\p{Cc}\uFFFD]--[\t\n\r]]/v.test(text) ? `0x${bytes.toHex()}` : text;
}

function replaceNonJsonValue(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return ArrayBuffer.isView(value) ? [...(value as Float64Array)] : value;
}

function formatNestedValue(value: object): string {
  try {
    return JSON.stringify(value, replaceNonJsonValue);
  } catch (cause) {
    const message = "A nested value is too deep or too long to read as text. Exclude its column.";
    throw new DiscriminantError("TOO_LARGE", message, { cause });
  }
}

/** Returns a value as a CSV file would have it. */
export function formatCell(value: unknown): string {
  if (typeof value === "string") return value;
  if (value === null || value === undefined || Number.isNaN(value)) return "";
  // A spreadsheet stores a time of day on its day 0.
  if (value instanceof Date) return value.toJSON()?.replace(/^1899-12-30T([\d:]+)\.000Z|T00:00:00\.000Z/, "$1") ?? "";
  if (value instanceof Uint8Array) return formatBytes(value);
  return typeof value === "object" ? formatNestedValue(value) : String(value as number);
}

/** Returns values with NaN for each null, or `undefined` unless all are numbers that a double holds exactly. */
export function copyNumbers(values: ArrayLike<unknown>): Float64Array | undefined {
  if (ArrayBuffer.isView(values) && typeof values[0] === "number") return new Float64Array(values as ArrayLike<number>);
  if (typeof values[0] === "string") return undefined;
  const numbers = new Float64Array(values.length);
  for (let i = 0; i < numbers.length; i++) {
    const value = values[i];
    if (typeof value === "number") numbers[i] = value;
    else if (value === null || value === undefined) numbers[i] = NaN;
    else if (typeof value !== "bigint" || !Number.isSafeInteger((numbers[i] = Number(value)))) return undefined;
  }
  return numbers;
}

export class ValueBatch implements Batch {
  readonly layout: Layout;
  readonly lines: readonly number[];
  readonly #columns: readonly ArrayLike<unknown>[];
  readonly #getDefaultValues: (column: number) => ArrayLike<unknown>;

  /** `columns` has holes for those that are not selected, and for those that `getDefaultValues` returns. */
  constructor(
    layout: Layout,
    lines: readonly number[],
    columns: readonly ArrayLike<unknown>[],
    getDefaultValues = (_column: number): ArrayLike<unknown> => [],
  ) {
    [this.layout, this.lines, this.#columns, this.#getDefaultValues] = [layout, lines, columns, getDefaultValues];
  }

  getCell(row: number, column: number): string {
    return formatCell((this.#columns[column] ?? this.#getDefaultValues(column))[row]);
  }

  getNumbers(column: number): ArrayLike<number> | undefined {
    const values = this.#columns[column] ?? this.#getDefaultValues(column);
    const isNumeric = ArrayBuffer.isView(values) && typeof values[0] === "number";
    return isNumeric ? (values as ArrayLike<number>) : copyNumbers(values);
  }
}

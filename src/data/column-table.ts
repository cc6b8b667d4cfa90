import type { Block, Column } from "./block.ts";
import type { ColumnChunk, SourceColumn } from "./columns.ts";
import { toNumberOrNaN } from "./row-readers.ts";
import type { Schema } from "./schema.ts";
import { Table } from "./table.ts";

/** With fewer rows per window, creating a view of each column would cost more than copying it. */
const MIN_WINDOW_HEIGHT = 2040;
/** Rows that are copied a column at a time, so that they stay in cache. */
const BAND_HEIGHT = 64;

function findChunk({ chunks }: SourceColumn, row: number): ColumnChunk {
  let [low, high] = [0, chunks.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (chunks[middle].end <= row) low = middle + 1;
    else high = middle;
  }
  return chunks[low];
}

/** In a column, a boolean is 0 or 1. */
function readValue(column: SourceColumn, row: number): unknown {
  const { start, values, offset, stride, validity } = findChunk(column, row);
  const bit = validity && validity.offset + row - start;
  if (validity && !((validity.bitmap[bit! >> 3] >> (bit! & 7)) & 1)) return null;
  const value = values ? values[offset + (row - start) * stride] : column.getValue(row);
  return typeof value === "boolean" ? Number(value) : value;
}

/** The columns of the schema, in its order. */
export class ColumnTable extends Table {
  override readonly minWindowHeight: number;
  readonly #columns: readonly SourceColumn[];

  constructor(schema: Schema, columns: readonly SourceColumn[], rowCount: number) {
    super(schema, rowCount);
    this.#columns = columns;
    this.minWindowHeight = columns.every(({ chunks }) => chunks[0]?.values && chunks[0].stride === 1)
      ? MIN_WINDOW_HEIGHT
      : 0;
  }

  getRow(index: number): unknown[] {
    return this.#columns.map((column) => readValue(column, index));
  }

  copyRow(index: number, target: Float64Array, offset: number): void {
    const columns = this.#columns;
    for (let j = 0; j < columns.length; j++) target[offset + j] = toNumberOrNaN(readValue(columns[j], index));
  }

  override copyRows(start: number, rowCount: number, target: Float64Array, offset = 0): void {
    const { columnCount } = this;
    for (let top = start; top < start + rowCount; top += BAND_HEIGHT) {
      const end = Math.min(top + BAND_HEIGHT, start + rowCount);
      this.#columns.forEach((column, j) => {
        const chunk = findChunk(column, top);
        const { values, stride } = chunk;
        let index = offset + (top - start) * columnCount + j;
        if (typeof values?.[0] === "number" && !chunk.validity && chunk.end >= end) {
          let source = chunk.offset + (top - chunk.start) * stride;
          for (let row = top; row < end; row++, index += columnCount, source += stride)
            target[index] = values[source] as number;
        } else
          for (let row = top; row < end; row++, index += columnCount)
            target[index] = toNumberOrNaN(readValue(column, row));
      });
    }
  }

  /** The block ends early at the end of a chunk, if it can then be a view. */
  override readBlock(start: number, maxRowCount: number, target: Float64Array, offset: number): Block {
    const chunks = this.#columns.map((column) => findChunk(column, start));
    const [first] = chunks;
    const rowCount = chunks.reduce((count, { end }) => Math.min(count, end - start), maxRowCount);
    const rowOffset = this.rowOffset + start;
    const isRowMajor = (chunk: ColumnChunk, j: number): boolean => chunk.values === first.values && chunk.offset === j;
    if (first.values && first.stride === this.columnCount && !first.validity && chunks.every(isRowMajor))
      return { rowOffset, rowCount, values: first.values, valueOffset: (start - first.start) * first.stride };
    if (!chunks.every(({ values, stride }) => values && stride === 1))
      return super.readBlock(start, maxRowCount, target, offset);
    const values = chunks.map(({ start: chunkStart, values: chunkValues, validity }): Column => {
      const skippedCount = start - chunkStart;
      return {
        values: chunkValues!.subarray(skippedCount, skippedCount + rowCount),
        validity: validity && { bitmap: validity.bitmap, offset: validity.offset + skippedCount },
      };
    });
    return { rowOffset, rowCount, values };
  }
}

/** Columns that the schema reads by name from one record per row: it may have categories, or name absent columns. */
export class ColumnRecordTable extends Table {
  readonly #columns: readonly SourceColumn[];
  readonly #features: ReadonlySet<string>;

  constructor(schema: Schema, columns: readonly SourceColumn[], rowCount: number) {
    super(schema, rowCount);
    this.#columns = columns;
    this.#features = new Set(schema.features);
  }

  getRow(index: number): Record<string, unknown> {
    const features = this.#features;
    return Object.fromEntries(
      this.#columns.map((column) => [
        column.name,
        features.has(column.name) ? readValue(column, index) : column.getValue(index),
      ]),
    );
  }

  copyRow(index: number, target: Float64Array, offset: number): void {
    this.schema.copyRow(this.getRow(index), this.getSourceIndex(index), target, offset);
  }
}

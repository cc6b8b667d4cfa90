// Converts batches to objects of columns, which the library's functions accept.
import type { Batch } from "../csv/batch.ts";
import { CellParser } from "../csv/cells.ts";
import { createColumnFinder } from "../csv/columns.ts";
import type { Layout } from "../csv/layout.ts";
import type { CsvOptions } from "../csv/options.ts";
import { findCategoricalIndices } from "../csv/selection.ts";
import { ColumnTypeInference } from "../csv/type-inference.ts";
import type { Message } from "../errors/error.ts";

export interface TableOptions {
  /** The columns to read. Default: all that have a name. */
  columns?: readonly string[];
  /** Columns that are text even if their first values are numeric. */
  categorical?: readonly string[];
}

/** Consecutive rows of a file. A missing number is NaN, and missing text is null. */
export type ColumnBatch = Record<string, Float64Array | (string | null)[]>;

export function selectTableColumns(layout: Layout, { columns }: TableOptions): number[] {
  // The lookup throws for a duplicate name.
  return (columns ?? layout.names.filter((name) => name !== "")).map(createColumnFinder(layout));
}

/** Returns a converter. Its first batch determines the type of each column. */
export function createTableConverter(
  layout: Layout,
  options: CsvOptions & TableOptions,
): (batch: Batch) => ColumnBatch {
  const indices = selectTableColumns(layout, options);
  const textIndices = findCategoricalIndices(layout, options.categorical);
  const cellParser = new CellParser(
    options,
    indices.filter((index) => !textIndices.has(index)),
  );
  const columns = indices.map((index) => new ColumnTypeInference(layout, index));
  const hint: Message = "Correct the cell, add its value to the option missing, or add the column to categorical.";
  let isFirstBatch = true;
  function readColumn(column: ColumnTypeInference, batch: Batch): ColumnBatch[string] {
    const { index } = column;
    if (!textIndices.has(index)) column.readBatch(batch, cellParser);
    if (isFirstBatch && !column.isNumeric) textIndices.add(index);
    if (textIndices.has(index)) return batch.lines.map((_, i) => cellParser.parseText(batch.getCell(i, index)) ?? null);
    column.rejectText(hint);
    return column.values.slice(0, batch.lines.length);
  }
  return (batch) => {
    const table = Object.fromEntries(columns.map((column) => [column.name, readColumn(column, batch)]));
    isFirstBatch = false;
    return table;
  };
}

// Scores a table around the rows that cannot be read or scored.
import { sumValues } from "../data/matrix.ts";
import { SelectionTable, Table } from "../data/table.ts";
import { DiscriminantError, type ErrorCode } from "../errors/error.ts";
import { imputeRow, type MissingValuePolicy } from "./missing.ts";

/** A score overflow shows only when a row is scored. The other rows of its chunk are then scored one at a time. */
const CHUNK_HEIGHT = 256;

/** A row that cannot be scored, with the first error that it causes. */
export interface InvalidRow {
  /** Row index, from 0. */
  row: number;
  /** The index of the feature. Undefined if the whole row is at fault: it has the wrong shape, or its scores overflow. */
  column: number | undefined;
  code: ErrorCode;
  message: string;
}

/** Returns the error that `task` returns or throws, if it concerns one row. Any other error propagates. */
function catchRowError(task: () => DiscriminantError | void): DiscriminantError | void {
  try {
    return task();
  } catch (error) {
    if (error instanceof DiscriminantError && error.details.row !== undefined) return error;
    throw error;
  }
}

/** Copies a row to `values`. Returns the error that reading it causes, if any. */
function findRowError(
  table: Table,
  rowIndex: number,
  values: Float64Array,
  policy: MissingValuePolicy | undefined,
): DiscriminantError | void {
  return catchRowError(() => {
    table.copyRow(rowIndex, values, 0);
    return Number.isFinite(sumValues(values)) ? undefined : imputeRow(table, rowIndex, values, policy);
  });
}

/** A table whose invalid rows are copied as infinities, so that a copy has the same invalid rows and copying never fails. */
export class MarkedTable extends Table {
  readonly #source: Table;
  readonly #policy: MissingValuePolicy | undefined;
  readonly #values: Float64Array;

  constructor(source: Table, policy: MissingValuePolicy | undefined) {
    super(source.schema, source.rowCount);
    this.#source = source;
    this.#policy = policy;
    this.#values = new Float64Array(source.columnCount);
  }

  getRow(index: number): unknown {
    return this.#source.getRow(index);
  }

  copyRow(index: number, target: Float64Array, offset: number): void {
    if (findRowError(this.#source, index, this.#values, this.#policy)) this.#values.fill(Infinity);
    target.set(this.#values, offset);
  }

  override findInvalidValue(): undefined {
    return undefined;
  }
}

/**
 * Calls `scoreRows` on subsets of `table` that cover its valid rows, and `onInvalidRow` for each other row. A call of
 * `scoreRows` that throws must have had no effect. `getRowIndex` maps its rows to those of `table`.
 */
export function scoreValidRows(
  table: Table,
  policy: MissingValuePolicy | undefined,
  scoreRows: (rows: Table, getRowIndex: (index: number) => number) => void,
  onInvalidRow?: (rowIndex: number, error: DiscriminantError) => void,
): void {
  if (!catchRowError(() => scoreRows(table, (index) => index))) return;
  function scoreSubset(rowIndices: number[]): void {
    const rows = new SelectionTable(table, Int32Array.from(rowIndices));
    const error = catchRowError(() => scoreRows(rows, (index) => rowIndices[index]));
    if (!error) return;
    if (rowIndices.length === 1) onInvalidRow?.(rowIndices[0], error);
    else for (const rowIndex of rowIndices) scoreSubset([rowIndex]);
  }
  const values = new Float64Array(table.columnCount);
  for (let start = 0; start < table.rowCount; start += CHUNK_HEIGHT) {
    const rowIndices: number[] = [];
    for (let rowIndex = start; rowIndex < Math.min(start + CHUNK_HEIGHT, table.rowCount); rowIndex++) {
      const error = findRowError(table, rowIndex, values, policy);
      if (error) onInvalidRow?.(rowIndex, error);
      else rowIndices.push(rowIndex);
    }
    if (rowIndices.length > 0) scoreSubset(rowIndices);
  }
}

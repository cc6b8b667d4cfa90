// Adapters from the containers that users pass to blocks.
import type { DiscriminantError } from "../errors/error.ts";
import type { Block } from "./block.ts";
import { Schema } from "./schema.ts";
import { getTypedArrayName, isFloat32Array, type NumericArray } from "./types.ts";

/** Rows up to this length are copied faster by a loop than by `TypedArray#set` on a new view. */
const MAX_LOOP_COPY_LENGTH = 48;

/** Random access to the rows of one container. Values are checked only after a kernel reports one that is not finite. */
export abstract class Table {
  readonly schema: Schema;
  readonly rowCount: number;
  readonly columnCount: number;
  /** The index of row 0 in the user's table, if this table is one chunk of it. */
  rowOffset: number;
  /** The rows that `readBlock` needs per call to be efficient. */
  readonly minWindowHeight: number = 0;

  constructor(schema: Schema, rowCount: number, rowOffset = 0) {
    this.schema = schema;
    this.rowCount = rowCount;
    this.columnCount = schema.columnCount;
    this.rowOffset = rowOffset;
  }

  /** Whether every value is given as a float32 or a float16. */
  get isFloat32(): boolean {
    return false;
  }

  /** Returns a row with its original values, for error messages. */
  abstract getRow(index: number): unknown;

  /** Writes a row as float64 at `target[offset]`. A value that is not a number becomes NaN. */
  abstract copyRow(index: number, target: Float64Array, offset: number): void;

  /** As `copyRow`, for `rowCount` rows from `start`. */
  copyRows(start: number, rowCount: number, target: Float64Array, offset = 0): void {
    for (let i = 0; i < rowCount; i++) this.copyRow(start + i, target, offset + i * this.columnCount);
  }

  /** Returns from 1 to `rowCount` rows from `start`. An adapter that must convert them writes them at `target[offset]`. */
  readBlock(start: number, rowCount: number, target: Float64Array, offset: number): Block {
    this.copyRows(start, rowCount, target, offset);
    return { rowOffset: this.rowOffset + start, rowCount, values: target, valueOffset: offset };
  }

  /** Returns the index that a row has in the user's table. */
  getSourceIndex(index: number): number {
    return this.rowOffset + index;
  }

  /** Returns the error for the first value in rows [start, end) that is not a finite number, if there is one. */
  findInvalidValue(start = 0, end = this.rowCount, allowsMissing = false): DiscriminantError | undefined {
    for (let i = start; i < end; i++) {
      const error = this.schema.findInvalidValue(this.getRow(i), this.getSourceIndex(i), allowsMissing);
      if (error) return error;
    }
    return undefined;
  }
}

/** A row-major typed array. */
export class DenseTable extends Table {
  readonly values: NumericArray;

  constructor(schema: Schema, values: NumericArray, rowCount: number, rowOffset = 0) {
    super(schema, rowCount, rowOffset);
    this.values = values;
  }

  override get isFloat32(): boolean {
    return isFloat32Array(this.values);
  }

  getRow(index: number): NumericArray {
    return this.values.subarray(index * this.columnCount, (index + 1) * this.columnCount);
  }

  copyRow(index: number, target: Float64Array, offset: number): void {
    const { columnCount } = this;
    const values = this.values as Float64Array;
    if (columnCount > MAX_LOOP_COPY_LENGTH) target.set(this.getRow(index) as Float64Array, offset);
    else for (let j = 0, start = index * columnCount; j < columnCount; j++) target[offset + j] = values[start + j];
  }

  override copyRows(start: number, rowCount: number, target: Float64Array, offset = 0): void {
    const { columnCount } = this;
    target.set(this.values.subarray(start * columnCount, (start + rowCount) * columnCount) as Float64Array, offset);
  }

  /** Returns a view of rows [start, end). */
  sliceRows(start: number, end: number): DenseTable {
    const values = this.values.subarray(start * this.columnCount, end * this.columnCount);
    return new DenseTable(this.schema, values, end - start, this.rowOffset + start);
  }

  override readBlock(start: number, rowCount: number): Block {
    return { rowOffset: this.rowOffset + start, rowCount, values: this.values, valueOffset: start * this.columnCount };
  }
}

/** An array of arrays, typed arrays or records. */
export class RowListTable extends Table {
  readonly #rows: readonly unknown[];
  #isFloat32: boolean | undefined;

  constructor(schema: Schema, rows: readonly unknown[]) {
    super(schema, rows.length);
    this.#rows = rows;
  }

  override get isFloat32(): boolean {
    return (this.#isFloat32 ??= isFloat32Array(this.#rows[0]) && this.#rows.every(isFloat32Array));
  }

  getRow(index: number): unknown {
    return this.#rows[index];
  }

  copyRow(index: number, target: Float64Array, offset: number): void {
    this.schema.copyRow(this.#rows[index], this.rowOffset + index, target, offset);
  }
}

/** A view of some rows of another table, in the order of `rowIndices`. */
export class SelectionTable extends Table {
  readonly source: Table;
  readonly rowIndices: Int32Array;

  constructor(source: Table, rowIndices: Int32Array) {
    super(source.schema, rowIndices.length);
    this.source = source;
    this.rowIndices = rowIndices;
  }

  getRow(index: number): unknown {
    return this.source.getRow(this.rowIndices[index]);
  }

  copyRow(index: number, target: Float64Array, offset: number): void {
    this.source.copyRow(this.rowIndices[index], target, offset);
  }

  override getSourceIndex(index: number): number {
    return this.source.getSourceIndex(this.rowIndices[index]);
  }
}

/** Returns a table without feature names over row-major `values`. */
export function createDenseTable(values: NumericArray, rowCount: number, columnCount: number): DenseTable {
  return new DenseTable(new Schema(columnCount, undefined), values, rowCount);
}

/** Returns the type of array that holds a copy of the table's values, and is computed in the same way. */
export function getCopyType(table: Table): Float64ArrayConstructor {
  // By name, because the constructor of a subclass such as Buffer may take other arguments.
  const typeName =
    table instanceof DenseTable ? getTypedArrayName(table.values) : table.isFloat32 ? "Float32Array" : "Float64Array";
  return globalThis[typeName as "Float64Array"];
}

/** Returns a flat copy that is computed in the same way. Throws for a value that the copy could not name in an error. */
export function copyTable(table: Table, allowsMissing = false): DenseTable {
  const { schema, rowCount, columnCount } = table;
  const values = new (getCopyType(table))(rowCount * columnCount);
  table.copyRows(0, rowCount, values);
  // The copy has NaN for every value that is not a number.
  const error =
    !(table instanceof DenseTable) && values.includes(NaN) && table.findInvalidValue(0, rowCount, allowsMissing);
  if (error) throw error;
  return new DenseTable(schema, values, rowCount);
}

/** Returns a row-major copy of all values. Throws if one is not a finite number or, with `allowsMissing`, missing. */
export function readValues(table: Table, allowsMissing = false): Float64Array {
  const values = new Float64Array(table.rowCount * table.columnCount);
  table.copyRows(0, table.rowCount, values);
  // A finite sum proves that every value is finite.
  let sum = values.length % 2 ? values[0] : 0;
  for (let i = values.length % 2; i < values.length; i += 2) sum += values[i] + values[i + 1];
  const error = Number.isFinite(sum) ? undefined : table.findInvalidValue(0, table.rowCount, allowsMissing);
  if (error) throw error;
  return values;
}

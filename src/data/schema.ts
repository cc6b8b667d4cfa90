import type { DiscriminantError } from "../errors/error.ts";
import { formatColumns, formatValue, formatValues } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { copyArray, RecordReader } from "./row-readers.ts";
import { convertBigInt, isList, isRecord, unwrapTensor } from "./types.ts";

/** Returns whether a value means "unknown". Text and infinities do not. */
export function isMissing(value: unknown): boolean {
  return value === null || value === undefined || Number.isNaN(value);
}

/** The columns that rows must have. Reads one row in any form. */
export class Schema {
  readonly columnCount: number;
  readonly features: readonly string[] | undefined;
  /** The name of the table argument, for error messages. */
  readonly parameter: string;
  /** Set if `features` were taken from the data, so that any other key would be dropped without notice. */
  readonly allowedKeys: ReadonlySet<string> | undefined;
  /** Every key that is read from a record. */
  keys: readonly string[] | undefined;
  readonly #recordReader: RecordReader | undefined;

  /** With `reservedKeys`, a record may have only those and `features`. */
  constructor(
    columnCount: number,
    features: readonly string[] | undefined,
    parameter = "X",
    reservedKeys?: readonly string[],
  ) {
    this.columnCount = columnCount;
    this.features = features;
    this.parameter = parameter;
    this.keys = features;
    this.allowedKeys = features && reservedKeys && new Set([...features, ...reservedKeys]);
    this.#recordReader = features && new RecordReader(features, this.allowedKeys);
  }

  /** Writes `row` at `target[offset]`. A value that is not a number becomes NaN. `rowIndex` is for error messages. */
  copyRow(row: unknown, rowIndex: number, target: Float64Array, offset: number): void {
    if (Array.isArray(row)) {
      if (row.length === this.columnCount) return copyArray(row, this.columnCount, target, offset);
    } else if (ArrayBuffer.isView(row)) {
      const values = row as Float64Array;
      if (values.length === this.columnCount) {
        if (typeof values[0] === "number") target.set(values, offset);
        else copyArray(values as unknown as bigint[], this.columnCount, target, offset);
        return;
      }
    } else if (unwrapTensor(row) !== row) {
      return this.copyRow(unwrapTensor(row), rowIndex, target, offset);
    } else if (this.#recordReader && typeof row === "object" && row !== null) {
      const extraKey = this.#recordReader.copyRecord(row as Record<string, unknown>, target, offset);
      if (extraKey === undefined) return;
      throw createInvalidValueError(this.parameter, "only the keys of the first record", extraKey, {
        code: "SHAPE_MISMATCH",
        location: ` at row ${rowIndex}`,
        hint: "Add that key to every record, or set features to the keys to use.",
        row: rowIndex,
      });
    }
    throw this.#createShapeError(row, rowIndex);
  }

  /** Returns the error for the first value of `row` that is not a finite number, if there is one. */
  findInvalidValue(row: unknown, rowIndex: number, allowsMissing = false): DiscriminantError | undefined {
    row = unwrapTensor(row);
    const keysError = allowsMissing && isRecord(row) && this.findKeysError(row, rowIndex);
    if (keysError) return keysError;
    for (let column = 0; column < this.columnCount; column++) {
      const value = isList(row) ? row[column] : (row as Record<string, unknown>)[this.features![column]];
      if (Number.isFinite(convertBigInt(value)) || (allowsMissing && isMissing(value))) continue;
      const isConvertible = ["string", "bigint", "boolean"].includes(typeof value);
      return createInvalidValueError(this.parameter, "a finite number", value, {
        code: "NON_FINITE",
        location: ` at row ${rowIndex}, ${formatColumns([column], this.features)}`,
        hint: isConvertible ? "Convert it to a number, or remove the column." : "Impute the value, or remove the row.",
        row: rowIndex,
        column,
      });
    }
    return undefined;
  }

  /** Returns an error if `record` has none of the keys: it is more likely a mistake than a row with every value missing. */
  protected findKeysError(record: object, rowIndex: number): DiscriminantError | undefined {
    const keys = this.keys!;
    // The `size` of a collection is not a feature.
    const isCollection = record instanceof Map || record instanceof Set;
    if (!isCollection && keys.some((key) => key in record)) return undefined;
    const ownKeys = Object.keys(record);
    return createInvalidValueError(this.parameter, `a record with one of the keys ${formatValues(keys)}`, record, {
      code: "SHAPE_MISMATCH",
      location: ` at row ${rowIndex}`,
      receivedText: ownKeys.length > 0 ? `the keys ${formatValues(ownKeys)}` : formatValue(record),
      hint: "If every feature is missing, set one to null.",
      row: rowIndex,
    });
  }

  #createShapeError(row: unknown, rowIndex: number): DiscriminantError {
    const { parameter, columnCount } = this;
    const options = { code: "SHAPE_MISMATCH", location: ` at row ${rowIndex}`, row: rowIndex } as const;
    if (isList(row)) return createInvalidValueError(parameter, `${columnCount} columns`, row.length, options);
    const hint = isRecord(row)
      ? "Records need named columns: fit with the option features."
      : "A batch of one row is [row].";
    const expected = `an array of ${columnCount} numbers${this.features ? " or a record" : ""}`;
    return createInvalidValueError(parameter, expected, row, { ...options, hint });
  }
}

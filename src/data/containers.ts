// Recognizes the containers that users pass as a table, and returns the adapter for each.
import { formatValue, formatValues } from "../errors/format.ts";
import { createInvalidValueError, createLengthError } from "../errors/invalid.ts";
import { ColumnRecordTable, ColumnTable } from "./column-table.ts";
import { getColumnValues, readColumns, unwrapVector, type SourceColumn } from "./columns.ts";
import { createRowListTable } from "./record-table.ts";
import { Schema } from "./schema.ts";
import { DenseTable, Table } from "./table.ts";
import { getTypedArrayName, isList, isRecord, readTensorData, unwrapTensor, type NumericArray } from "./types.ts";

const EXPECTED_TABLE =
  "an array of rows or records, { data, rows, cols }, a tensor, an object of columns or an Arrow table";

interface FlatValues {
  readonly values: NumericArray;
  readonly rowCount: number;
  readonly columnCount: number;
}

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

/** Returns undefined for an object that does not claim to be flat, and whose keys are therefore columns. */
function readFlatValues(input: Record<string, unknown>, parameter: string): FlatValues | undefined {
  const { rows, cols, dims } = input;
  const isTensor = isList(dims) && (dims.length === 2 || typeof input.type === "string");
  if (!("data" in input) || !(isTensor || (!isList(rows) && !isList(cols) && (rows ?? cols) !== undefined)))
    return undefined;
  const options = { code: "SHAPE_MISMATCH" } as const;
  const data = readTensorData(input);
  if (!(data instanceof Float64Array) && !(getTypedArrayName(data) && isList(data))) {
    const hint = "Convert it with Float64Array.from(data).";
    throw createInvalidValueError(parameter, "a typed array of numbers", data, { ...options, location: ".data", hint });
  }
  const values = data as NumericArray;
  const shape = isTensor ? Array.from(dims) : [rows, cols];
  const [rowCount, columnCount] = shape;
  if (shape.length === 2 && isCount(rowCount) && isCount(columnCount) && rowCount * columnCount === values.length)
    return { values, rowCount, columnCount };
  const expected = `${isTensor ? "two integer dims" : "integers rows and cols"} whose product is data.length (${values.length})`;
  throw createInvalidValueError(parameter, expected, input, {
    ...options,
    receivedText: shape.map(String).join(" × "),
  });
}

function readFlatOrColumns(input: unknown, parameter: string): FlatValues | SourceColumn[] {
  const result = isRecord(input) && (readFlatValues(input, parameter) ?? readColumns(input, parameter));
  if (result) return result;
  throw createInvalidValueError(parameter, EXPECTED_TABLE, input, { code: "SHAPE_MISMATCH" });
}

function createFlatTable({ values, rowCount, columnCount }: FlatValues, schema: Schema): Table {
  if (columnCount !== schema.columnCount && rowCount > 0) {
    const options = {
      code: "SHAPE_MISMATCH",
      location: ".cols",
      hint: "Pass the same columns as in the fit.",
    } as const;
    throw createInvalidValueError(schema.parameter, schema.columnCount, columnCount, options);
  }
  if (typeof values[0] !== "bigint") return new DenseTable(schema, values, rowCount);
  // DenseTable copies by assignment, which cannot convert a bigint.
  const columns = Array.from({ length: columnCount }, (_, offset): SourceColumn => ({
    name: "",
    length: rowCount,
    chunks: [{ start: 0, end: rowCount, values, offset, stride: columnCount }],
    getValue: (row) => values[row * columnCount + offset],
  }));
  return new ColumnTable(schema, columns, rowCount);
}

/** Returns the values of `columns` if they are exactly one list column in one chunk, as an embedding usually is. */
function findRowMajorValues(columns: readonly SourceColumn[], rowCount: number): NumericArray | undefined {
  const { values, stride, end } = columns[0]?.chunks[0] ?? {};
  const isRowMajor =
    stride === columns.length &&
    columns.every(({ chunks: [chunk] }, j) => chunk.values === values && chunk.offset === j && !chunk.validity);
  return isRowMajor && end === rowCount ? values?.subarray(0, rowCount * columns.length) : undefined;
}

function createColumnTable(columns: readonly SourceColumn[], schema: Schema): Table {
  const { features, parameter, allowedKeys } = schema;
  const rowCount = columns[0].length;
  const columnByName = new Map(columns.map((column) => [column.name, column]));
  const extraName = allowedKeys && columns.find(({ name }) => !allowedKeys.has(name))?.name;
  if (extraName !== undefined) {
    const hint = "Set features to the columns to use.";
    throw createInvalidValueError(parameter, "only the columns of the first table", extraName, {
      code: "SHAPE_MISMATCH",
      hint,
    });
  }
  const selected = features?.map((name) => columnByName.get(name)) ?? columns;
  if (!selected.every((column) => column !== undefined)) {
    return new ColumnRecordTable(
      schema,
      schema.keys!.flatMap((name) => columnByName.get(name) ?? []),
      rowCount,
    );
  }
  // The elements of one list have an order, which named columns do not.
  const isOneList = columns.every(({ name }, j) => name === columns[0].name.replace(/\[0\]$/, "") + `[${j}]`);
  if (!features && !(isOneList && columns.length === schema.columnCount)) {
    const hint = "Named columns need a model with features: fit on named columns, or with the option features.";
    const receivedText = `the columns ${formatValues(columns.map(({ name }) => name))}`;
    throw createInvalidValueError(parameter, `rows of ${schema.columnCount} numbers`, columns, {
      code: "SHAPE_MISMATCH",
      receivedText,
      hint,
    });
  }
  const values = findRowMajorValues(selected, rowCount);
  return values
    ? createFlatTable({ values, rowCount, columnCount: selected.length }, schema)
    : new ColumnTable(schema, selected, rowCount);
}

/** Returns the adapter for a container whose columns must match `schema`. */
export function readTable(input: unknown, schema: Schema): Table {
  if (Array.isArray(input)) return createRowListTable(schema, input);
  if (input instanceof Table) return input;
  const source = readFlatOrColumns(input, schema.parameter);
  return Array.isArray(source) ? createColumnTable(source, schema) : createFlatTable(source, schema);
}

/** Returns the adapter for a container whose columns are `features`, or else its own apart from `reservedNames`. */
export function inferTable(
  input: unknown,
  features: readonly string[] | undefined,
  parameter = "X",
  reservedNames: readonly string[] = [],
): Table {
  const source = Array.isArray(input) ? undefined : readFlatOrColumns(input, parameter);
  const firstRow: unknown = Array.isArray(input) ? unwrapTensor(input[0]) : undefined;
  const ownNames = Array.isArray(source)
    ? source.map(({ name }) => name)
    : isRecord(firstRow)
      ? Object.keys(firstRow)
      : undefined;
  const names = features ?? ownNames?.filter((name) => !reservedNames.includes(name));
  const columnCount = isList(firstRow) ? firstRow.length : Array.isArray(source) ? undefined : source?.columnCount;
  if (names && columnCount !== undefined && columnCount !== names.length) {
    throw createLengthError("features", columnCount, names.length, "column");
  }
  const reservedFeature = features?.find((name) => reservedNames.includes(name));
  if (reservedFeature !== undefined)
    throw createInvalidValueError("features", "columns other than the label, weights and groups", reservedFeature);
  const table = readTable(
    input,
    new Schema(names?.length ?? columnCount ?? 0, names, parameter, names === features ? undefined : reservedNames),
  );
  if (table.columnCount > 0 || table.rowCount === 0) return table;
  const hint = "Pass each row as an array of numbers or a record; one column is [[x], [x], …].";
  throw createInvalidValueError(parameter, "at least 1 column", 0, { code: "SHAPE_MISMATCH", hint });
}

/** Returns those of the per-row `arguments` that name a column. */
export function getColumnNames(...values: unknown[]): string[] {
  return values.filter((value) => typeof value === "string");
}

/** Returns a per-row argument as a list: the column of `table` that it names, or the values of an Arrow vector or a tensor. */
export function readPerRowArgument(table: unknown, value: unknown, parameter: string): unknown {
  if (typeof value !== "string") return unwrapTensor(unwrapVector(value));
  if (Array.isArray(table) && (table.length === 0 || (isRecord(table[0]) && value in table[0])))
    return table.map((row) => (isRecord(row) ? row[value] : undefined));
  const source = Array.isArray(table) ? undefined : readFlatOrColumns(table, "X");
  const column = Array.isArray(source) ? source.find(({ name }) => name === value) : undefined;
  if (column) return getColumnValues(column);
  const names = Array.isArray(source)
    ? source.map(({ name }) => name)
    : Array.isArray(table) && isRecord(table[0])
      ? Object.keys(table[0])
      : [];
  const hint =
    names.length > 0
      ? `The columns are ${formatValues(names)}.`
      : `The table has no column named ${formatValue(value)}.`;
  const code = parameter === "y" || parameter === "label" ? "INVALID_LABEL" : "INVALID_OPTION";
  throw createInvalidValueError(parameter, "an array with one entry per row, or the name of a column", value, {
    code,
    hint,
  });
}

// Named columns as plain views: those of an object of columns, or of an Arrow table of apache-arrow or flechette.
import { createInvalidValueError } from "../errors/invalid.ts";
import type { Column } from "./block.ts";
import { isList, isRecord, type NumericArray } from "./types.ts";

/** Consecutive values of a column, which end before row `end`. */
export interface ColumnChunk {
  readonly start: number;
  readonly end: number;
  /** Undefined if they must be read by `getValue`. */
  readonly values?: NumericArray;
  /** Row `start + i` is at index `offset + i·stride` of `values`. */
  readonly offset: number;
  readonly stride: number;
  readonly validity?: Column["validity"];
}

export interface SourceColumn {
  readonly name: string;
  readonly length: number;
  /** Non-empty, in order. */
  readonly chunks: readonly ColumnChunk[];
  getValue(row: number): unknown;
}

// The members of both libraries' objects that are read here.
interface ArrowType {
  readonly typeId: number;
  readonly precision?: number;
  readonly listSize?: number;
  readonly stride?: number;
}
interface ArrowChunk {
  readonly type: ArrowType;
  readonly length: number;
  readonly nullCount: number;
  readonly values?: NumericArray;
  readonly offset?: number;
  readonly nullBitmap?: Uint8Array;
  readonly validity?: Uint8Array;
  readonly children?: readonly ArrowChunk[];
}
interface ArrowVector {
  readonly type: ArrowType;
  readonly length: number;
  readonly data: readonly ArrowChunk[];
  get(row: number): unknown;
}
interface ArrowTable {
  readonly schema: { readonly fields: readonly { readonly name: string }[] };
  getChildAt(index: number): ArrowVector;
}

const ARROW_TYPE_IDS = { int: 2, float: 3, fixedSizeList: 16 };

function isArrowVector(value: unknown): value is ArrowVector {
  return isRecord(value) && Array.isArray(value.data) && typeof value.get === "function" && isRecord(value.type);
}

function isArrowTable(value: object): value is ArrowTable {
  return typeof (value as ArrowTable).getChildAt === "function" && Array.isArray((value as ArrowTable).schema?.fields);
}

/** Returns a chunk's values if they are numbers in a typed array. Arrow holds float16 as its bits. */
function getArrowValues({ type, values }: ArrowChunk): NumericArray | undefined {
  if (type.typeId !== ARROW_TYPE_IDS.int && type.typeId !== ARROW_TYPE_IDS.float) return undefined;
  if (type.typeId === ARROW_TYPE_IDS.int || !(values instanceof Uint16Array)) return values;
  return new Float16Array(values.buffer, values.byteOffset, values.length) as unknown as NumericArray;
}

function createChunks(vector: ArrowVector, describe: (chunk: ArrowChunk) => Partial<ColumnChunk>): ColumnChunk[] {
  let end = 0;
  return vector.data
    .filter(({ length }) => length > 0)
    .map((chunk) => ({ start: end, end: (end += chunk.length), offset: 0, stride: 1, ...describe(chunk) }));
}

/** A fixed-size list becomes one column per element, named `name[0]`, `name[1]` and so on. */
function readArrowVector(name: string, vector: ArrowVector): SourceColumn[] {
  const { type, length } = vector;
  if (type.typeId !== ARROW_TYPE_IDS.fixedSizeList) {
    const chunks = createChunks(vector, (chunk) => {
      const bitmap = chunk.nullCount > 0 ? (chunk.nullBitmap ?? chunk.validity) : undefined;
      return { values: getArrowValues(chunk), validity: bitmap && { bitmap, offset: chunk.offset ?? 0 } };
    });
    return [{ name, length, chunks, getValue: (row) => vector.get(row) }];
  }
  const stride = (type.listSize ?? type.stride)!;
  const chunks = createChunks(vector, ({ nullCount, children: [child] = [] }) =>
    nullCount > 0 || child.nullCount > 0 ? {} : { values: getArrowValues(child), stride },
  );
  let last: { row: number; elements: unknown[] } | undefined;
  function getElements(row: number): unknown[] {
    if (last?.row !== row) last = { row, elements: Array.from((vector.get(row) ?? []) as Iterable<unknown>) };
    return last.elements;
  }
  return Array.from({ length: stride }, (_, offset) => ({
    name: `${name}[${offset}]`,
    length,
    chunks: chunks.map((chunk) => ({ ...chunk, offset })),
    getValue: (row) => getElements(row)[offset] ?? null,
  }));
}

function readColumn(name: string, value: unknown): SourceColumn[] | undefined {
  if (isArrowVector(value)) return readArrowVector(name, value);
  if (!isList(value)) return undefined;
  const { length } = value;
  const values = Array.isArray(value) ? undefined : (value as NumericArray);
  return [
    {
      name,
      length,
      chunks: length > 0 ? [{ start: 0, end: length, values, offset: 0, stride: 1 }] : [],
      getValue: (row) => value[row],
    },
  ];
}

/** Returns the columns of an Arrow table or an object of columns, which must have one length; otherwise undefined. */
export function readColumns(input: object, parameter: string): SourceColumn[] | undefined {
  const entries: [string, unknown][] = isArrowTable(input)
    ? input.schema.fields.map(({ name }, j) => [name, input.getChildAt(j)])
    : Object.entries(input);
  const columnsByEntry = entries.map(([name, value]) => readColumn(name, value));
  if (entries.length === 0 || columnsByEntry.includes(undefined)) return undefined;
  const columns = columnsByEntry.flat() as SourceColumn[];
  const names = new Set<string>();
  for (const [column, { name, length }] of columns.entries()) {
    const options = { code: "SHAPE_MISMATCH", location: `[${JSON.stringify(name)}]`, column } as const;
    if (names.has(name)) throw createInvalidValueError(parameter, "a unique column name", name, options);
    names.add(name);
    if (length === columns[0].length) continue;
    throw createInvalidValueError(parameter, `${columns[0].length} values, as in the first column`, length, options);
  }
  return columns;
}

/** Returns all values of a column; a view of them if they are one typed array without nulls. */
export function getColumnValues(column: SourceColumn): ArrayLike<unknown> {
  const { values, stride, validity, end } = column.chunks[0] ?? {};
  if (values && end === column.length && stride === 1 && !validity) return values.subarray(0, end);
  return Array.from({ length: column.length }, (_, row) => column.getValue(row));
}

/** Returns the values of an Arrow vector, and any other argument unchanged. */
export function unwrapVector(value: unknown): unknown {
  return isArrowVector(value) && value.type.typeId !== ARROW_TYPE_IDS.fixedSizeList
    ? getColumnValues(readArrowVector("", value)[0])
    : value;
}

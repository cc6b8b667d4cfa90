/** A class label. All labels of one fit have the same type. */
export type Label = string | number | boolean;

/** Numbers in an array or a typed array. */
export type Numbers = ArrayLike<number>;

/** `"double"` has the same bits in every runtime. `"auto"` may fuse operations, and compute float32 input in float32. */
export type Precision = "auto" | "double";

/**
 * The element types that kernels convert. A 64-bit integer that is not a safe integer is read as NaN. A
 * Float16Array is accepted too, but not named, since users may compile without its declaration.
 */
export type NumericArray =
  | Float64Array
  | Float32Array
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array;

/** A Float16Array, for users who compile without its declaration. */
interface Float16Values extends ArrayBufferView, ArrayLike<number> {
  readonly [Symbol.toStringTag]: "Float16Array";
}

/** A flat row-major table. */
export interface FlatTable {
  readonly data: NumericArray | Float16Values;
  readonly rows: number;
  readonly cols: number;
}

/** Numbers in the order of the model's columns, or a record keyed by feature name. */
export type Row = Numbers | object;

/** A tensor, as of onnxruntime or transformers.js. */
export interface Tensor {
  readonly data: unknown;
  readonly dims: ArrayLike<number>;
}

/** A column of an Arrow table of apache-arrow or flechette. */
export interface ArrowVector<T = unknown> {
  readonly length: number;
  get(index: number): T | null;
}

/** A table of apache-arrow or flechette. */
export interface ArrowTable {
  readonly schema: object;
  getChildAt(index: never): unknown;
}

/** Columns of one length, keyed by name. */
export type Columns = Readonly<Record<string, ArrayLike<unknown> | ArrowVector>>;

/** A table in any form. The library never modifies it. */
export type Data = FlatTable | Tensor | readonly Row[] | Columns | ArrowTable;

/** One label per row, or the name of their column. */
export type Labels<L extends Label> = ArrayLike<L> | ArrowVector<L> | ArrayLike<bigint> | Tensor;

/** Non-negative indices, stored in bytes if they all fit. */
export type IndexArray = Uint8Array | Int32Array;

/** Returns a bigint as a number if it is a safe integer, and any other value unchanged. */
export function convertBigInt(value: unknown): unknown {
  return typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** Returns whether `value` is an array or a typed array. */
export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** Returns whether `value` is an object other than a list. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !isList(value);
}

/** A tensor may hold float16 as its bits. */
export function readTensorData({ data, type }: Record<string, unknown>): unknown {
  return type === "float16" && data instanceof Uint16Array
    ? new Float16Array(data.buffer, data.byteOffset, data.length)
    : data;
}

/** Returns the values of a tensor that is one row or one column, and any other argument unchanged. */
export function unwrapTensor(value: unknown): unknown {
  if (!isRecord(value) || !Array.isArray(value.dims)) return value;
  const data = readTensorData(value);
  return isList(data) && value.dims.includes(data.length) ? data : value;
}

/** Returns the type name of a typed array from any realm, such as "Float64Array". */
export function getTypedArrayName(value: unknown): string | undefined {
  return ArrayBuffer.isView(value) ? (value as Float64Array)[Symbol.toStringTag] : undefined;
}

/** Returns whether `value` is a Float32Array or a Float16Array. */
export function isFloat32Array(value: unknown): boolean {
  const typeName = getTypedArrayName(value);
  return typeName === "Float32Array" || typeName === "Float16Array";
}

/** Returns a zeroed array for `length` indices below `indexCount`. */
export function createIndexArray(length: number, indexCount: number): IndexArray {
  return indexCount <= 256 ? new Uint8Array(length) : new Int32Array(length);
}

import { createInvalidValueError } from "../errors/invalid.ts";
import { checkSize, MAX_ELEMENT_COUNTS } from "./limits.ts";
import { DenseTable, type Table } from "./table.ts";
import { getTypedArrayName } from "./types.ts";

export interface OutputType<T> {
  new (lengthOrBuffer: number | ArrayBufferLike): T;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

/** From this length, not clearing a result saves more than the slower allocation costs. */
const MIN_UNINITIALIZED_LENGTH = 2 ** 14;

/** Throws if writing `out` could overwrite rows of `table` that have not been read yet. */
function rejectOverlap(out: ArrayBufferView, table: Table): void {
  if (!(table instanceof DenseTable) || table.values.buffer !== out.buffer) return;
  const { byteOffset, byteLength } = table.values;
  if (out.byteOffset >= byteOffset + byteLength || byteOffset >= out.byteOffset + out.byteLength) return;
  throw createInvalidValueError("out", "memory separate from X.data", out, { receivedText: "an overlapping array" });
}

/** Returns the array for a result of `length` elements: the argument `out` after checking, or a new one. Either may hold anything. */
export function readOutput<T extends Float64Array | Int32Array>(
  out: T | undefined,
  type: OutputType<T>,
  length: number,
  table?: Table,
): T {
  if (out === undefined) {
    if (length > MAX_ELEMENT_COUNTS.output) checkSize("output", "the result", [length], "Score smaller batches.");
    const allocator = length < MIN_UNINITIALIZED_LENGTH ? undefined : globalThis.Buffer;
    return new type(allocator?.allocUnsafeSlow(length * type.BYTES_PER_ELEMENT).buffer ?? length);
  }
  if (!(out instanceof type) && getTypedArrayName(out) !== type.name) {
    throw createInvalidValueError("out", `a ${type.name} of length ${length}`, out);
  }
  if (table) rejectOverlap(out, table);
  if (out.length === length) return out;
  throw createInvalidValueError("out", length, out.length, { code: "SHAPE_MISMATCH", location: " length" });
}

/** Returns an unfilled array for one label per row. */
export function createLabelArray<T>(rowCount: number): T[] {
  if (rowCount > MAX_ELEMENT_COUNTS.labels)
    checkSize("labels", "the labels", [rowCount], "Use predictIndex, or smaller batches.");
  const labels: T[] = [];
  labels.length = rowCount;
  return labels;
}

// Copies one array or record to float64. A value that is not a number becomes NaN.
import { convertBigInt } from "./types.ts";

/** Engines store objects with more keys as hash tables, which are slow to enumerate. */
const MAX_LAYOUT_KEY_COUNT = 127;
/** The layout is recomputed after this many records that do not match it. */
const LAYOUT_REFRESH_INTERVAL = 1000;

/** The keys of a record in enumeration order, and the column index of each, or −1. */
interface RecordLayout {
  readonly keys: string[];
  readonly columnIndices: number[];
}

export function toNumberOrNaN(value: unknown): number {
  if (typeof value === "number") return value;
  const converted = convertBigInt(value);
  return typeof converted === "number" ? converted : NaN;
}

/** Unrolled by four, which is twice as fast in V8. */
export function copyArray(row: readonly unknown[], columnCount: number, target: Float64Array, offset: number): void {
  let j = 0;
  for (; j + 3 < columnCount; j += 4) {
    const a = row[j];
    const b = row[j + 1];
    const c = row[j + 2];
    const d = row[j + 3];
    if (typeof a !== "number" || typeof b !== "number" || typeof c !== "number" || typeof d !== "number") break;
    target[offset + j] = a;
    target[offset + j + 1] = b;
    target[offset + j + 2] = c;
    target[offset + j + 3] = d;
  }
  for (; j < columnCount; j++) target[offset + j] = toNumberOrNaN(row[j]);
}

/** Reads features by name. Enumerating keys in a known order is twice as fast as looking up each one. */
export class RecordReader {
  readonly #features: readonly string[];
  /** Set if a record may have no other keys. */
  readonly #allowedKeys: ReadonlySet<string> | undefined;
  #layout: RecordLayout | undefined;
  #mismatchCount = 0;

  constructor(features: readonly string[], allowedKeys: ReadonlySet<string> | undefined) {
    this.#features = features;
    this.#allowedKeys = allowedKeys;
  }

  /** Returns the first key that has a value and is not allowed. */
  copyRecord(record: Record<string, unknown>, target: Float64Array, offset: number): string | undefined {
    if (this.#layout && this.#copyByLayout(record, this.#layout, target, offset)) return undefined;
    const features = this.#features;
    for (let j = 0; j < features.length; j++) target[offset + j] = toNumberOrNaN(record[features[j]]);
    const allowedKeys = this.#allowedKeys;
    if (allowedKeys) {
      const keys = Object.keys(record);
      // With no more keys than are allowed, a missing one is reported instead.
      if (keys.length > allowedKeys.size) return keys.find((key) => !allowedKeys.has(key) && record[key] !== undefined);
    }
    if (this.#mismatchCount++ % LAYOUT_REFRESH_INTERVAL > 0) return undefined;
    const keys = Object.keys(record);
    const isCompact = keys.length <= Math.min(MAX_LAYOUT_KEY_COUNT, 2 * features.length + 2);
    this.#layout = isCompact ? { keys, columnIndices: keys.map((key) => features.indexOf(key)) } : undefined;
    return undefined;
  }

  /** Returns whether the record matches the layout and has a number for every feature. */
  #copyByLayout(record: Record<string, unknown>, layout: RecordLayout, target: Float64Array, offset: number): boolean {
    const { keys, columnIndices } = layout;
    let keyIndex = 0;
    let copiedCount = 0;
    for (const key in record) {
      if (keyIndex === keys.length || key !== keys[keyIndex]) return false;
      const column = columnIndices[keyIndex++];
      if (column < 0) continue;
      const value = record[key];
      if (typeof value !== "number") return false;
      target[offset + column] = value;
      copiedCount++;
    }
    return copiedCount === this.#features.length;
  }
}

// The binary form of a stored model: the signature, the byte length of a JSON header as a uint32, that header in UTF-8, and
// float64 values. Numbers are little-endian. In the header, { "#": n } stands for an array of the next n values.
import * as json from "../data/json.ts";

/** The bytes 0x89 "DSC". The first cannot start UTF-8 text, so JSON never matches. */
const SIGNATURE = 0x43_53_44_89;
const HEADER_OFFSET = 8;
/** The keys that hold the fitted numbers, in the order of their values. They contain no user's text. */
const NUMERIC_KEYS = ["priors", "means", "covariance", "redundant", "projection", "powerTransform"];
/** Bounds the recursion. A stored model has at most 5 levels below a key. */
const MAX_DEPTH = 8;

/** Replaces, in place, each value under NUMERIC_KEYS for which `convert` has a result. */
function convertVectors(stored: json.JsonObject, convert: (value: object) => unknown): void {
  function convertMembers(parent: json.JsonObject, keys: string[], depth: number): void {
    json.assertValid(depth < MAX_DEPTH, "its header is nested too deeply");
    for (const key of keys) {
      const value = parent[key];
      if (typeof value !== "object" || value === null) continue;
      const converted = convert(value);
      if (converted) parent[key] = converted;
      else convertMembers(value as json.JsonObject, Object.keys(value), depth + 1);
    }
  }
  convertMembers(stored, NUMERIC_KEYS, 0);
}

/** Returns the bytes of a stored model, which it consumes. */
export function encodeBinary(stored: object): Uint8Array<ArrayBuffer> {
  const vectors: (number | "-0")[][] = [];
  let valueCount = 0;
  convertVectors(stored as json.JsonObject, (value) => {
    if (!Array.isArray(value) || typeof value[0] === "object" || value.length === 0) return undefined;
    vectors.push(value);
    valueCount += value.length;
    return { "#": value.length };
  });
  const header = new TextEncoder().encode(JSON.stringify(stored));
  // Trailing spaces align the values.
  const valuesOffset = HEADER_OFFSET + 8 * Math.ceil(header.length / 8);
  const bytes = new Uint8Array(valuesOffset + 8 * valueCount).fill(0x20, 0, valuesOffset);
  new Uint32Array(bytes.buffer).set([SIGNATURE, valuesOffset - HEADER_OFFSET]);
  bytes.set(header, HEADER_OFFSET);
  const values = new Float64Array(bytes.buffer, valuesOffset);
  let offset = 0;
  for (const vector of vectors) {
    // A typed array converts the string "-0" to negative zero.
    values.set(vector as number[], offset);
    offset += vector.length;
  }
  return bytes;
}

/** Returns the stored model in `input`, whose arrays may be views of it. Undefined unless `input` is bytes with the signature. */
export function decodeBinary(input: unknown): json.JsonObject | undefined {
  if (!(input instanceof ArrayBuffer || ArrayBuffer.isView(input)) || input.byteLength < HEADER_OFFSET)
    return undefined;
  const { buffer, byteOffset, byteLength } = ArrayBuffer.isView(input) ? input : new Uint8Array(input);
  const prefix = new DataView(buffer, byteOffset, HEADER_OFFSET);
  if (prefix.getUint32(0, true) !== SIGNATURE) return undefined;
  json.checkJsonByteLength(byteLength);
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  const valuesOffset = HEADER_OFFSET + prefix.getUint32(4, true);
  const valueCount = (byteLength - valuesOffset) / 8;
  json.assertValid(Number.isInteger(valueCount) && valueCount >= 0, "it is truncated");
  const stored = json.readDocument(bytes.slice(HEADER_OFFSET, valuesOffset), "the header");
  const payload = (byteOffset + valuesOffset) % 8 ? bytes.slice(valuesOffset) : bytes.subarray(valuesOffset);
  const values = new Float64Array(payload.buffer, payload.byteOffset, valueCount);
  let offset = 0;
  convertVectors(stored, (value) => {
    if (!("#" in value)) return undefined;
    const length = json.readInteger(value["#"], "an array length", 1, Infinity);
    json.assertValid(offset + length <= valueCount, "it is truncated");
    return values.subarray(offset, (offset += length));
  });
  json.assertValid(offset === valueCount, "it has bytes after its last value");
  return stored;
}

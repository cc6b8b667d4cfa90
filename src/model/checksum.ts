/** Bounds the recursion. It is well above the depth of a stored model, in which each object counts twice. */
const MAX_DEPTH = 32;

const NUMBER = new Float64Array(1);
const NUMBER_WORDS = new Int32Array(NUMBER.buffer);

function mixWord(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

function mixNumber(hash: number, value: number): number {
  // JSON writes −0 as 0.
  NUMBER[0] = value + 0;
  return mixWord(mixWord(hash, NUMBER_WORDS[1]), NUMBER_WORDS[0]);
}

/** A vector of the binary form has the checksum of its JSON array, in which negative zero is a string. */
function mixVector(hash: number, values: Float64Array): number {
  const words = new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
  hash = mixWord(hash, ~values.length);
  for (let i = 0; i < words.length; i += 2) {
    const isNegativeZero = words[i] === 0 && words[i + 1] === 1 << 31;
    hash = isNegativeZero ? mixValue(hash, "-0", 0) : mixWord(mixWord(hash, words[i + 1]), words[i]);
  }
  return hash;
}

function mixValue(hash: number, value: unknown, depth: number): number {
  if (typeof value === "number") return mixNumber(hash, value);
  if (typeof value !== "object" || value === null) {
    const text = typeof value === "string" ? `"${value}"` : String(value);
    for (let i = 0; i < text.length; i++) hash = mixWord(hash, text.charCodeAt(i));
    return hash;
  }
  if (depth >= MAX_DEPTH) return hash;
  if (value instanceof Float64Array) return mixVector(hash, value);
  const items = Array.isArray(value) ? value : Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  hash = mixWord(hash, ~items.length);
  for (let i = 0; i < items.length; i++) hash = mixValue(hash, items[i], depth + 1);
  return hash;
}

/**
 * Returns eight hex digits that depend on every value of JSON data, but not on its layout or key order. They detect
 * accidents, such as a store that rounds numbers; they are not a signature. Stored models contain them: never change this.
 */
export function computeChecksum(data: unknown): string {
  return (mixValue(0, data, 0) >>> 0).toString(16).padStart(8, "0");
}

/** The typed arrays that a Block may hold, with the extreme values of each. */

const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);

export const ELEMENT_TYPES = [
  { type: Float64Array, extremes: [-Number.MAX_VALUE, Number.MAX_VALUE, Number.MIN_VALUE, -0, 0.1, -Infinity, NaN] },
  { type: Float32Array, extremes: [2 ** 104 - 2 ** 128, 2 ** 128 - 2 ** 104, 2 ** -149, -0, 0.1, -Infinity, NaN] },
  { type: Int8Array, extremes: [-128, 127, -1, 0, 1] },
  { type: Uint8Array, extremes: [255, 128, 127, 0, 1] },
  { type: Uint8ClampedArray, extremes: [255, 128, 127, 0, 1] },
  { type: Int16Array, extremes: [-32768, 32767, -1, 0, 1] },
  { type: Uint16Array, extremes: [65535, 32768, 32767, 0, 1] },
  { type: Int32Array, extremes: [-(2 ** 31), 2 ** 31 - 1, -1, 0, 1] },
  { type: Uint32Array, extremes: [2 ** 32 - 1, 2 ** 31, 2 ** 31 - 1, 0, 1] },
  {
    type: BigInt64Array,
    extremes: [
      -(2n ** 63n),
      -MAX_SAFE,
      -MAX_SAFE - 1n,
      -1n,
      0n,
      MAX_SAFE + 1n,
      MAX_SAFE,
      MAX_SAFE + 2n,
      2n ** 63n - 1n,
    ],
  },
  {
    type: BigUint64Array,
    extremes: [2n ** 64n - 1n, MAX_SAFE, 2n ** 63n, 0n, MAX_SAFE + 1n, 2n ** 32n, MAX_SAFE + 2n],
  },
].map((entry) => ({ name: entry.type.name, ...entry }));

export type ElementType = (typeof ELEMENT_TYPES)[number];

/** Returns `length` elements that cycle through the extremes from index `start`, as a view with a nonzero byteOffset. */
export function createExtremeValues({ type, extremes }: ElementType, length: number, start = 0) {
  const values = new type(length + 2).subarray(1, -1);
  for (let i = 0; i < length; i++) values[i] = extremes[(start + i) % extremes.length];
  return values;
}

/** Returns the float64 values of `elements`. A 64-bit integer that is not a safe integer is NaN. */
export function convertToNumbers(elements: ArrayLike<number | bigint>): number[] {
  return Array.from(elements, (value) =>
    typeof value === "bigint" && (value > MAX_SAFE || value < -MAX_SAFE) ? NaN : Number(value),
  );
}

/** Returns a validity bitmap in Arrow's layout, with `isValid[i]` at bit `offset + i` and `paddingBit` in every other bit. */
export function createBitmap(isValid: readonly boolean[], offset: number, paddingBit: 0 | 1): Uint8Array {
  const bitmap = new Uint8Array(Math.ceil((offset + isValid.length) / 8));
  for (let bit = 0; bit < 8 * bitmap.length; bit++)
    bitmap[Math.floor(bit / 8)] += Number(isValid[bit - offset] ?? paddingBit) * 2 ** (bit % 8);
  return bitmap;
}

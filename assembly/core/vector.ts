import { getElementAddress, getByteLength, loadFloat64 } from "./memory";
import { computeLog } from "./log";

export function sumLanes(pair: v128): f64 {
  return f64x2.extract_lane(pair, 0) + f64x2.extract_lane(pair, 1);
}

/** The sum of the lanes of each of four vectors of floats. */
export function sumLanesOfFour(w: v128, x: v128, y: v128, z: v128): v128 {
  const low = f32x4.add(v128.shuffle<f32>(w, x, 0, 4, 1, 5), v128.shuffle<f32>(w, x, 2, 6, 3, 7));
  const high = f32x4.add(v128.shuffle<f32>(y, z, 0, 4, 1, 5), v128.shuffle<f32>(y, z, 2, 6, 3, 7));
  return f32x4.add(v128.shuffle<f64>(low, high, 0, 2), v128.shuffle<f64>(low, high, 1, 3));
}

export function sumElements(x: usize, length: i32): f64 {
  const end = getElementAddress(x, length & ~1);
  let total = length & 1 ? v128.load64_zero(end) : f64x2.splat(0);
  for (; x < end; x += 16) total = f64x2.add(total, v128.load(x));
  return sumLanes(total);
}

export function computeDotProduct(x: usize, y: usize, length: i32): f64 {
  let total = f64x2.splat(0);
  const pairedByteLength = getByteLength(length & ~1);
  for (let i: usize = 0; i < pairedByteLength; i += 16)
    total = f64x2.add(total, f64x2.mul(v128.load(x + i), v128.load(y + i)));
  return sumLanes(total) + (length & 1 ? load<f64>(x + pairedByteLength) * load<f64>(y + pairedByteLength) : 0);
}

/** y += factor·x. */
export function addScaled(y: usize, x: usize, length: i32, factor: f64): void {
  const factors = f64x2.splat(factor);
  const pairedByteLength = getByteLength(length & ~1);
  for (let i: usize = 0; i < pairedByteLength; i += 16) {
    v128.store(y + i, f64x2.add(v128.load(y + i), f64x2.mul(factors, v128.load(x + i))));
  }
  if (length & 1)
    store<f64>(y + pairedByteLength, load<f64>(y + pairedByteLength) + factor * load<f64>(x + pairedByteLength));
}

/** y = factor·x + shift. y may be x. */
export function setAffine(y: usize, x: usize, length: i32, factor: f64, shift: f64): void {
  const factors = f64x2.splat(factor);
  const shifts = f64x2.splat(shift);
  const pairedByteLength = getByteLength(length & ~1);
  for (let i: usize = 0; i < pairedByteLength; i += 16)
    v128.store(y + i, f64x2.add(f64x2.mul(factors, v128.load(x + i)), shifts));
  if (length & 1) store<f64>(y + pairedByteLength, factor * load<f64>(x + pairedByteLength) + shift);
}

export function fillVector(x: usize, length: i32, value: f64): void {
  const values = f64x2.splat(value);
  const end = getElementAddress(x, length & ~1);
  for (; x < end; x += 16) v128.store(x, values);
  if (length & 1) store<f64>(x, value);
}

/** Tests the exponent bits, because the optimizer would fold an arithmetic test such as x − x. */
export function isAllFinite(x: usize, length: i32): bool {
  const end = getElementAddress(x, length);
  let maxBits = i32x4.splat(0);
  for (; x + 32 <= end; x += 32) {
    maxBits = i32x4.max_u(maxBits, i32x4.shl(v128.shuffle<i32>(v128.load(x), v128.load(x + 16), 1, 3, 5, 7), 1));
  }
  for (; x < end; x += 8) maxBits = i32x4.max_u(maxBits, i32x4.shl(v128.load32_zero(x + 4), 1));
  return i32x4.all_true(i32x4.lt_u(maxBits, i32x4.splat(0x7ff00000 << 1)));
}

export function sumLogs(x: usize, length: i32): f64 {
  let total: f64 = 0;
  for (let i = 0; i < length; i++) total += computeLog(loadFloat64(x, i));
  return total;
}

import { multiplyAdd, usesFusion } from "./arithmetic";
import { getElementAddress } from "./memory";

// The constants are in memory because V8 otherwise rebuilds each vector in every iteration.
// prettier-ignore
const CONSTANTS = memory.data<f64>([
  // Below this, eˣ rounds to zero.
  -745.2,
  // Adding this rounds a double to an integer n, and leaves n + 1023 + 64 in its low bits: the exponent of 2ⁿ⁺⁶⁴.
  6755399441056831,
  // 2⁻⁶⁴, applied last, so that results underflow gradually.
  5.421010862427522e-20,
  // 1/ln 2, and −ln 2 in two parts; the first has trailing zeros, so that its multiples are exact.
  1.4426950408889634, -0.6931471803691238, -1.9082149292705877e-10,
  // 1/k! for k from 1 to 13.
  1.0, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800,
  1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800.0,
], 16);
const MIN_EXPONENT = 0;
const ROUNDING_OFFSET = 1;
const SUBNORMAL_SCALE = 2;
const LOG2_E = 3;
const LN2_HIGH = 4;
const LN2_LOW = 5;

function loadConstant(index: i32): v128 {
  return v128.load64_splat(CONSTANTS + 8 * index);
}

/** Returns n plus the rounding offset, for the integer n that is nearest to x/ln 2. */
function roundExponent(x: v128): v128 {
  return f64x2.add(loadConstant(ROUNDING_OFFSET), f64x2.mul(x, loadConstant(LOG2_E)));
}

/** Returns r = x − n·ln 2. */
function reduceArgument(x: v128, rounded: v128): v128 {
  const n = f64x2.sub(rounded, loadConstant(ROUNDING_OFFSET));
  return f64x2.add(f64x2.add(x, f64x2.mul(n, loadConstant(LN2_HIGH))), f64x2.mul(n, loadConstant(LN2_LOW)));
}

/** 1/k! + r/(k + 1)! */
function evaluateTermPair(r: v128, k: i32): v128 {
  return multiplyAdd<f64>(false, loadConstant(LN2_LOW + k), r, loadConstant(LN2_LOW + k + 1));
}

/** 1/k! + r/(k + 1)! + r²/(k + 2)! + r³/(k + 3)! */
function evaluateFourTerms(r: v128, r2: v128, k: i32): v128 {
  return multiplyAdd<f64>(false, inline.always(evaluateTermPair(r, k)), r2, inline.always(evaluateTermPair(r, k + 2)));
}

/** Returns eʳ − 1 by Estrin's scheme, which has the shortest latency for one vector. */
function evaluateSeries(r: v128): v128 {
  const r2 = f64x2.mul(r, r);
  const r4 = f64x2.mul(r2, r2);
  const from2 = inline.always(evaluateFourTerms(r, r2, 2));
  const from6 = inline.always(evaluateFourTerms(r, r2, 6));
  const from10 = inline.always(evaluateFourTerms(r, r2, 10));
  return multiplyAdd<f64>(false, r, r2, multiplyAdd<f64>(false, from2, r4, multiplyAdd<f64>(false, from6, r4, from10)));
}

/** Returns eˣ − 1 for two values, to 2 ulp. It is not finite for NaN, or above 665.1. */
export function computeExpMinusOne(x: v128): v128 {
  const value = f64x2.pmin(f64x2.pmax(x, f64x2.splat(-64)), f64x2.splat(665.5));
  const rounded = roundExponent(value);
  const power = f64x2.mul(i64x2.shl(rounded, 52), loadConstant(SUBNORMAL_SCALE));
  const series = inline.always(evaluateSeries(inline.always(reduceArgument(value, rounded))));
  return multiplyAdd<f64>(false, f64x2.sub(power, loadConstant(LN2_LOW + 1)), power, series);
}

/** Returns the r of `input`, and stores its 2ⁿ⁺⁶⁴ at `power`. Both are zero below MIN_EXPONENT, which avoids subnormals. */
function splitExponent(power: usize, input: v128): v128 {
  const isInRange = f64x2.gt(input, loadConstant(MIN_EXPONENT));
  const value = v128.and(input, isInRange);
  const rounded = roundExponent(value);
  v128.store(power, v128.and(i64x2.shl(rounded, 52), isInRange));
  return inline.always(reduceArgument(value, rounded));
}

/**
 * x ← eˣ for x ≤ 664, including −∞, to about 1 ulp: x = n·ln 2 + r, with the degree-13 Taylor series in r. Four vectors
 * share each coefficient, and hide the latency of Horner's scheme. An odd `length` also overwrites the next element.
 */
// prettier-ignore
export function computeExpInPlace(x: usize, length: i32): void {
  const end = getElementAddress(x, length), last = getElementAddress(x, (length - 1) & ~1), first = CONSTANTS + 8 * (LN2_LOW + 1);
  for (; x < end; x += 64) {
    // Past the last vector, the addresses repeat it.
    const x1 = min(x + 16, last), x2 = min(x + 32, last), x3 = min(x + 48, last);
    let r0 = v128.load(x), r1 = v128.load(x1), r2 = v128.load(x2), r3 = v128.load(x3);
    r0 = inline.always(splitExponent(x, r0)); r1 = inline.always(splitExponent(x1, r1));
    r2 = inline.always(splitExponent(x2, r2)); r3 = inline.always(splitExponent(x3, r3));
    let coefficient = first + 96, s0 = v128.load64_splat(coefficient), s1 = s0, s2 = s0, s3 = s0;
    if (usesFusion()) do {
      const c = v128.load64_splat(coefficient -= 8);
      s0 = multiplyAdd<f64>(true, c, s0, r0); s1 = multiplyAdd<f64>(true, c, s1, r1); s2 = multiplyAdd<f64>(true, c, s2, r2); s3 = multiplyAdd<f64>(true, c, s3, r3);
    } while (coefficient > first);
    else do {
      const c = v128.load64_splat(coefficient -= 8);
      s0 = multiplyAdd<f64>(false, c, s0, r0); s1 = multiplyAdd<f64>(false, c, s1, r1); s2 = multiplyAdd<f64>(false, c, s2, r2); s3 = multiplyAdd<f64>(false, c, s3, r3);
    } while (coefficient > first);
    s0 = inline.always(applyPower(x, s0, r0)); s1 = inline.always(applyPower(x1, s1, r1));
    s2 = inline.always(applyPower(x2, s2, r2)); s3 = inline.always(applyPower(x3, s3, r3));
    v128.store(x, s0); v128.store(x1, s1); v128.store(x2, s2); v128.store(x3, s3);
  }
}

/** Returns (1 + series·r)·2ⁿ. */
function applyPower(power: usize, series: v128, r: v128): v128 {
  const exponential = multiplyAdd<f64>(false, loadConstant(LN2_LOW + 1), series, r);
  return f64x2.mul(f64x2.mul(exponential, v128.load(power)), loadConstant(SUBNORMAL_SCALE));
}

// As CONSTANTS: the minimum exponent, the rounding offset, 1/ln 2, −ln 2, and 1/k! for k from 6 down to 1.
const FLOAT32_CONSTANTS = memory.data<f32>(
  [-80, 12583039, 1.442695, -0.6931472, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1],
  16,
);

function loadFloat32Constant(index: i32): v128 {
  return v128.load32_splat(FLOAT32_CONSTANTS + 4 * index);
}

/** Returns eˣ for four floats x ≤ 0, with an absolute error below 3e-7. It is 0 for x ≤ −80 and for NaN. */
export function computeExpFloat32(x: v128): v128 {
  const isInRange = f32x4.gt(x, loadFloat32Constant(0));
  const value = v128.and(x, isInRange);
  const rounded = multiplyAdd<f32>(true, loadFloat32Constant(1), value, loadFloat32Constant(2));
  const r = multiplyAdd<f32>(true, value, f32x4.sub(rounded, loadFloat32Constant(1)), loadFloat32Constant(3));
  let series = multiplyAdd<f32>(true, loadFloat32Constant(5), r, loadFloat32Constant(4));
  series = multiplyAdd<f32>(true, loadFloat32Constant(7), r, multiplyAdd<f32>(true, loadFloat32Constant(6), r, series));
  series = multiplyAdd<f32>(true, loadFloat32Constant(9), r, multiplyAdd<f32>(true, loadFloat32Constant(8), r, series));
  series = multiplyAdd<f32>(true, loadFloat32Constant(9), r, series);
  return v128.and(f32x4.mul(series, i32x4.shl(rounded, 23)), isInRange);
}

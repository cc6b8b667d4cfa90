// Converts the elements of a Block to float64.
import { getByteLength, getElementAddress, storeFloat64 } from "../core/memory";

// The element types that kernels also read without conversion; 2 is uint8.
export const FLOAT64: i32 = -1;
export const FLOAT32: i32 = 0;
export const INT8: i32 = 1;

const MAX_SAFE_INTEGER: f64 = 9007199254740991;

/** Loads two elements as float64. A 64-bit integer that is not a safe integer becomes NaN. */
function loadPair<T>(source: usize): v128 {
  if (isFloat<T>()) return f64x2.promote_low_f32x4(v128.load64_zero(source));
  if (sizeof<T>() === 8) {
    const pair = f64x2(load<T>(source) as f64, load<T>(source, 8) as f64);
    return v128.or(pair, f64x2.gt(f64x2.abs(pair), f64x2.splat(MAX_SAFE_INTEGER)));
  }
  if (sizeof<T>() === 4) {
    return isSigned<T>()
      ? f64x2.convert_low_i32x4_s(v128.load64_zero(source))
      : f64x2.convert_low_i32x4_u(v128.load64_zero(source));
  }
  const shorts = sizeof<T>() === 2 ? v128.load64_zero(source) : v128.load_ext<T>(source);
  return f64x2.convert_low_i32x4_s(isSigned<T>() ? i32x4.extend_low_i16x8_s(shorts) : i32x4.extend_low_i16x8_u(shorts));
}

function convertElements<T>(x: usize, length: i32): void {
  let source = x + getByteLength(length) - length * sizeof<T>();
  for (const end = getElementAddress(x, length & ~3); x < end; x += 32, source += 4 * sizeof<T>()) {
    const low = inline.always(loadPair<T>(source));
    const high = inline.always(loadPair<T>(source + 2 * sizeof<T>()));
    v128.store(x, low);
    v128.store(x, high, 16);
  }
  for (let i = 0; i < (length & 3); i++, source += sizeof<T>()) {
    storeFloat64(x, i, f64x2.extract_lane(inline.always(loadPair<T>(source)), 0));
  }
}

/**
 * Converts `length` elements to float64 in place; they are stored at the end of the space for the result. `elementType`
 * indexes [f32, i8, u8, i16, u16, i32, u32, i64, u64]. Reads up to 8 bytes past the end.
 */
export function convertToFloat64(x: usize, length: i32, elementType: i32): void {
  if (elementType === 0) convertElements<f32>(x, length);
  else if (elementType === 1) convertElements<i8>(x, length);
  else if (elementType === 2) convertElements<u8>(x, length);
  else if (elementType === 3) convertElements<i16>(x, length);
  else if (elementType === 4) convertElements<u16>(x, length);
  else if (elementType === 5) convertElements<i32>(x, length);
  else if (elementType === 6) convertElements<u32>(x, length);
  else if (elementType === 7) convertElements<i64>(x, length);
  else convertElements<u64>(x, length);
}

/** Sets x[i] to NaN where bit `bitOffset + i` of `validity` is 0. Bits count from the least significant, as in Arrow. */
export function applyValidity(x: usize, length: i32, validity: usize, bitOffset: i32): void {
  for (let i = 0, bit = bitOffset; i < length; i++, bit++) {
    if (!((load<u8>(validity + (bit >> 3)) >> ((bit & 7) as u8)) & 1)) storeFloat64(x, i, NaN);
  }
}

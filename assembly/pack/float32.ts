// Converts rows for float32 scoring. A row becomes u = (x − origin) ∘ scale, zero-padded to a multiple of four columns.
import { multiplyAdd } from "../core/arithmetic";
import { sumLanesOfFour } from "../core/vector";
import { FLOAT32, FLOAT64, INT8 } from "./convert";
import { storeTransposed, TERM_BYTES } from "./row-tiles";

export function roundUpToLanes(count: i32): i32 {
  return (count + 3) & ~3;
}

/** Rounds two vectors of float64 to one of float32. */
export function demotePairs(low: v128, high: v128): v128 {
  return v128.shuffle<f64>(f32x4.demote_f64x2_zero(low), f32x4.demote_f64x2_zero(high), 0, 2);
}

/** Rounds float64 elements to float32, for `length` rounded up to four. */
export function demoteElements(target: usize, source: usize, length: i32): void {
  for (const end = target + 4 * length; target < end; target += 16, source += 32)
    v128.store(target, demotePairs(v128.load(source), v128.load(source, 16)));
}

/** Returns x − origin for four elements. The origin is float64 for float64 rows, and otherwise float32. */
function loadCentered<T>(x: usize, low: v128, high: v128): v128 {
  if (sizeof<T>() === 8) return demotePairs(f64x2.sub(v128.load(x), low), f64x2.sub(v128.load(x + 16), high));
  if (sizeof<T>() === 4) return f32x4.sub(v128.load(x), low);
  const shorts = isSigned<T>() ? v128.load8x8_s(x) : v128.load8x8_u(x);
  return f32x4.sub(f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_s(shorts)), low);
}

/** Four rows share each load of the origin and the scale. Past the last row, they repeat it. */
// prettier-ignore
function convertRows<T>(target: usize, norms: usize, rows: usize, rowCount: i32, columnCount: i32, origin: usize, scale: usize): void {
  const step = (roundUpToLanes(columnCount) as usize) << 2, rowStep = sizeof<T>() * columnCount;
  const tailMask = i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(columnCount & 3));
  for (let top = 0; rowCount > 0; top += 4, rowCount -= 4, rows += 4 * rowStep, norms += 16) {
    let x0 = rows, x1 = rowCount > 1 ? x0 + rowStep : x0, x2 = rowCount > 2 ? x1 + rowStep : x1, x3 = rowCount > 3 ? x2 + rowStep : x2;
    let u = target + (scale ? step * (top & ~7) + 4 * (top & 4) : step * top), center = origin, factor = scale;
    let sum0 = f32x4.splat(0), sum1 = sum0, sum2 = sum0, sum3 = sum0;
    for (let remaining = columnCount; remaining > 0; remaining -= 4) {
      const low = v128.load(center), high = sizeof<T>() === 8 ? v128.load(center + 16) : low;
      let u0 = inline.always(loadCentered<T>(x0, low, high)), u1 = inline.always(loadCentered<T>(x1, low, high));
      let u2 = inline.always(loadCentered<T>(x2, low, high)), u3 = inline.always(loadCentered<T>(x3, low, high));
      if (remaining < 4) {
        // The last load reads past the row.
        u0 = v128.and(u0, tailMask); u1 = v128.and(u1, tailMask); u2 = v128.and(u2, tailMask); u3 = v128.and(u3, tailMask);
      }
      if (scale) {
        const factors = v128.load(factor);
        u0 = f32x4.mul(u0, factors); u1 = f32x4.mul(u1, factors); u2 = f32x4.mul(u2, factors); u3 = f32x4.mul(u3, factors);
        sum0 = multiplyAdd<f32>(true, sum0, u0, u0); sum1 = multiplyAdd<f32>(true, sum1, u1, u1);
        sum2 = multiplyAdd<f32>(true, sum2, u2, u2); sum3 = multiplyAdd<f32>(true, sum3, u3, u3);
        inline.always(storeTransposed(u, u0, u1, u2, u3));
        u += 4 * TERM_BYTES; factor += 16;
      } else {
        v128.store(u, u0); v128.store(u + step, u1); v128.store(u + 2 * step, u2); v128.store(u + 3 * step, u3);
        u += 16;
      }
      x0 += 4 * sizeof<T>(); x1 += 4 * sizeof<T>(); x2 += 4 * sizeof<T>(); x3 += 4 * sizeof<T>();
      center += sizeof<T>() === 8 ? 32 : 16;
    }
    if (scale) v128.store(norms, f32x4.sqrt(inline.always(sumLanesOfFour(sum0, sum1, sum2, sum3))));
  }
}

/**
 * Writes each row's u as tiles of row-tiles.ts, and |u|, for rowCount rounded up to four. With a null `scale`, it writes only
 * x − origin, as rows. `elementType` is FLOAT64, FLOAT32, INT8 or UINT8.
 */
// prettier-ignore
export function convertRowsToFloat32(
  target: usize, norms: usize, rows: usize, elementType: i32, rowCount: i32, columnCount: i32, origin: usize, scale: usize,
): void {
  if (elementType === FLOAT64) convertRows<f64>(target, norms, rows, rowCount, columnCount, origin, scale);
  else if (elementType === FLOAT32) convertRows<f32>(target, norms, rows, rowCount, columnCount, origin, scale);
  else if (elementType === INT8) convertRows<i8>(target, norms, rows, rowCount, columnCount, origin, scale);
  else convertRows<u8>(target, norms, rows, rowCount, columnCount, origin, scale);
}

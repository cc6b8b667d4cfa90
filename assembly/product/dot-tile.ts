// The register tile for float64 scoring and for narrow products. It computes dot products of rows with rows, a vector of
// terms at a time, so neither operand needs packing. The bits of a dot product do not depend on its position in the tile.
import { multiplyAdd, usesFusion } from "../core/arithmetic";

/** [sum of x's lanes, sum of y's lanes] */
function sumLanePairs(x: v128, y: v128): v128 {
  return f64x2.add(v128.shuffle<f64>(x, y, 0, 2), v128.shuffle<f64>(x, y, 1, 3));
}

/** Stores min(columnCount, 4) results, added to the existing elements if `accumulate`. */
export function storeTile(c: usize, low: v128, high: v128, columnCount: i32, accumulate: bool): void {
  if (columnCount >= 4) {
    v128.store(c, accumulate ? f64x2.add(v128.load(c), low) : low);
    v128.store(c, accumulate ? f64x2.add(v128.load(c, 16), high) : high, 16);
    return;
  }
  store<f64>(c, (accumulate ? load<f64>(c) : 0) + f64x2.extract_lane(low, 0));
  if (columnCount > 1) store<f64>(c, (accumulate ? load<f64>(c, 8) : 0) + f64x2.extract_lane(low, 1), 8);
  if (columnCount > 2) store<f64>(c, (accumulate ? load<f64>(c, 16) : 0) + f64x2.extract_lane(high, 0), 16);
}

// prettier-ignore
function multiplyStrip(
  isFused: bool, hasTwoRows: bool, c: usize, cStep: usize, a: usize, aStep: usize, b: usize, bStep: usize,
  columnCount: i32, depth: i32, alpha: f64, accumulate: bool,
): void {
  const pairedByteLength = ((depth & ~1) as usize) << 3;
  const end = a + pairedByteLength;
  for (; columnCount > 0; columnCount -= 4, b += bStep << 2, c += 32) {
    let a0 = a, a1 = a + aStep;
    // Past the last row of B, the tile repeats a row and drops the result.
    let b0 = b;
    let b1 = columnCount > 1 ? b0 + bStep : b0;
    let b2 = columnCount > 2 ? b1 + bStep : b0;
    let b3 = columnCount > 3 ? b2 + bStep : b0;
    let s0 = f64x2.splat(0), s1 = s0, s2 = s0, s3 = s0, t0 = s0, t1 = s0, t2 = s0, t3 = s0;
    if (depth & 1) {
      const y0 = v128.load64_zero(b0 + pairedByteLength), y1 = v128.load64_zero(b1 + pairedByteLength);
      const y2 = v128.load64_zero(b2 + pairedByteLength), y3 = v128.load64_zero(b3 + pairedByteLength);
      const x = v128.load64_zero(end);
      s0 = f64x2.mul(x, y0); s1 = f64x2.mul(x, y1); s2 = f64x2.mul(x, y2); s3 = f64x2.mul(x, y3);
      if (hasTwoRows) {
        const z = v128.load64_zero(a1 + pairedByteLength);
        t0 = f64x2.mul(z, y0); t1 = f64x2.mul(z, y1); t2 = f64x2.mul(z, y2); t3 = f64x2.mul(z, y3);
      }
    }
    // Unrolling this loop makes V8 spill registers.
    if (pairedByteLength) do {
      const x = v128.load(a0), z = hasTwoRows ? v128.load(a1) : x;
      const y0 = v128.load(b0);
      s0 = multiplyAdd<f64>(isFused, s0, x, y0); if (hasTwoRows) t0 = multiplyAdd<f64>(isFused, t0, z, y0);
      const y1 = v128.load(b1);
      s1 = multiplyAdd<f64>(isFused, s1, x, y1); if (hasTwoRows) t1 = multiplyAdd<f64>(isFused, t1, z, y1);
      const y2 = v128.load(b2);
      s2 = multiplyAdd<f64>(isFused, s2, x, y2); if (hasTwoRows) t2 = multiplyAdd<f64>(isFused, t2, z, y2);
      const y3 = v128.load(b3);
      s3 = multiplyAdd<f64>(isFused, s3, x, y3); if (hasTwoRows) t3 = multiplyAdd<f64>(isFused, t3, z, y3);
      a0 += 16; a1 += 16; b0 += 16; b1 += 16; b2 += 16; b3 += 16;
    } while (a0 < end);
    const scale = f64x2.splat(alpha);
    inline.always(storeTile(c, f64x2.mul(scale, sumLanePairs(s0, s1)), f64x2.mul(scale, sumLanePairs(s2, s3)), columnCount, accumulate));
    if (hasTwoRows) {
      inline.always(storeTile(c + cStep, f64x2.mul(scale, sumLanePairs(t0, t1)), f64x2.mul(scale, sumLanePairs(t2, t3)), columnCount, accumulate));
    }
  }
}

/** Two rows of C = alpha·A·Bᵀ (+ C if `accumulate`), for `columnCount` rows of B. Steps are in bytes. */
// prettier-ignore
export function multiplyTile2x4(
  c: usize, cStep: usize, a: usize, aStep: usize, b: usize, bStep: usize, columnCount: i32, depth: i32, alpha: f64, accumulate: bool,
): void {
  if (usesFusion()) inline.always(multiplyStrip(true, true, c, cStep, a, aStep, b, bStep, columnCount, depth, alpha, accumulate));
  else inline.always(multiplyStrip(false, true, c, cStep, a, aStep, b, bStep, columnCount, depth, alpha, accumulate));
}

/** As above, for one row. */
export function multiplyTile1x4(
  c: usize,
  a: usize,
  b: usize,
  bStep: usize,
  columnCount: i32,
  depth: i32,
  alpha: f64,
  accumulate: bool,
): void {
  if (usesFusion())
    inline.always(multiplyStrip(true, false, c, 0, a, 0, b, bStep, columnCount, depth, alpha, accumulate));
  else inline.always(multiplyStrip(false, false, c, 0, a, 0, b, bStep, columnCount, depth, alpha, accumulate));
}

// The register tile under every large product: a sum of outer products of packed panels, for float64, float32 and pairs of
// 16-bit integers. Each element is summed in the order of its terms, so its bits do not depend on the tile's shape.
//
// A panel is divided into strips of STRIP_BYTES: 8 float64 or 16 32-bit elements. A strip holds those elements of the first
// term, then of the second, and so on.
import { hasWideVectors, multiplyAdd, usesFusion } from "../core/arithmetic";
import { STRIP_BYTES } from "../core/block-sizes";
import { getByteLength, getElementAddress, loadSplat } from "../core/memory";

/** A tile's results: six rows of STRIP_BYTES. V8 widens a loop only if its results leave by adjacent stores, with no load. */
const RESULTS = memory.data(6 * 64, 64);
/** Bytes of the right panel that stay in cache while a product iterates over the left one. */
const RIGHT_BLOCK_BYTES: usize = 196608;

/** Multiplies the pairs of elements at `a0`, `a1` and perhaps `a2` by two or four vectors at `b`, over `depth` >= 1 terms. */
// prettier-ignore
function multiplyTile<T>(isFused: bool, hasSixRows: bool, isWide: bool, out: usize, a0: usize, a1: usize, a2: usize, b: usize, depth: i32): void {
  let c00 = i32x4.splat(0), c01 = c00, c02 = c00, c03 = c00, c10 = c00, c11 = c00, c12 = c00, c13 = c00;
  let c20 = c00, c21 = c00, c22 = c00, c23 = c00, c30 = c00, c31 = c00, c32 = c00, c33 = c00;
  let c40 = c00, c41 = c00, c42 = c00, c43 = c00, c50 = c00, c51 = c00, c52 = c00, c53 = c00;
  const end = b + STRIP_BYTES * depth;
  do {
    const b0 = v128.load(b), b1 = v128.load(b, 16), b2 = isWide ? v128.load(b, 32) : b0, b3 = isWide ? v128.load(b, 48) : b0;
    let x = inline.always(loadSplat<T>(a0, 0));
    c00 = multiplyAdd<T>(isFused, c00, x, b0); c01 = multiplyAdd<T>(isFused, c01, x, b1);
    if (isWide) { c02 = multiplyAdd<T>(isFused, c02, x, b2); c03 = multiplyAdd<T>(isFused, c03, x, b3); }
    x = inline.always(loadSplat<T>(a0, 1));
    c10 = multiplyAdd<T>(isFused, c10, x, b0); c11 = multiplyAdd<T>(isFused, c11, x, b1);
    if (isWide) { c12 = multiplyAdd<T>(isFused, c12, x, b2); c13 = multiplyAdd<T>(isFused, c13, x, b3); }
    x = inline.always(loadSplat<T>(a1, 0));
    c20 = multiplyAdd<T>(isFused, c20, x, b0); c21 = multiplyAdd<T>(isFused, c21, x, b1);
    if (isWide) { c22 = multiplyAdd<T>(isFused, c22, x, b2); c23 = multiplyAdd<T>(isFused, c23, x, b3); }
    x = inline.always(loadSplat<T>(a1, 1));
    c30 = multiplyAdd<T>(isFused, c30, x, b0); c31 = multiplyAdd<T>(isFused, c31, x, b1);
    if (isWide) { c32 = multiplyAdd<T>(isFused, c32, x, b2); c33 = multiplyAdd<T>(isFused, c33, x, b3); }
    if (hasSixRows) {
      x = inline.always(loadSplat<T>(a2, 0));
      c40 = multiplyAdd<T>(isFused, c40, x, b0); c41 = multiplyAdd<T>(isFused, c41, x, b1);
      if (isWide) { c42 = multiplyAdd<T>(isFused, c42, x, b2); c43 = multiplyAdd<T>(isFused, c43, x, b3); }
      x = inline.always(loadSplat<T>(a2, 1));
      c50 = multiplyAdd<T>(isFused, c50, x, b0); c51 = multiplyAdd<T>(isFused, c51, x, b1);
      if (isWide) { c52 = multiplyAdd<T>(isFused, c52, x, b2); c53 = multiplyAdd<T>(isFused, c53, x, b3); }
    }
    a0 += STRIP_BYTES; a1 += STRIP_BYTES; a2 += STRIP_BYTES; b += STRIP_BYTES;
  } while (b < end);
  v128.store(out, c00, 0); v128.store(out, c01, 16); if (isWide) { v128.store(out, c02, 32); v128.store(out, c03, 48); }
  v128.store(out, c10, 64); v128.store(out, c11, 80); if (isWide) { v128.store(out, c12, 96); v128.store(out, c13, 112); }
  v128.store(out, c20, 128); v128.store(out, c21, 144); if (isWide) { v128.store(out, c22, 160); v128.store(out, c23, 176); }
  v128.store(out, c30, 192); v128.store(out, c31, 208); if (isWide) { v128.store(out, c32, 224); v128.store(out, c33, 240); }
  if (!hasSixRows) return;
  v128.store(out, c40, 256); v128.store(out, c41, 272); if (isWide) { v128.store(out, c42, 288); v128.store(out, c43, 304); }
  v128.store(out, c50, 320); v128.store(out, c51, 336); if (isWide) { v128.store(out, c52, 352); v128.store(out, c53, 368); }
}

/** Float32 is fused wherever that is possible. Integer and unfused tiles need a spare register, and so have four rows. */
function isFusedType<T>(): bool {
  return isFloat<T>() && (sizeof<T>() === 4 ? ASC_FEATURE_RELAXED_SIMD : usesFusion());
}

// prettier-ignore
function dispatchTile<T>(hasSixRows: bool, isWide: bool, out: usize, a0: usize, a1: usize, a2: usize, b: usize, depth: i32): void {
  if (!isFusedType<T>()) {
    if (isWide) inline.always(multiplyTile<T>(false, false, true, out, a0, a1, a2, b, depth));
    else inline.always(multiplyTile<T>(false, false, false, out, a0, a1, a2, b, depth));
  } else if (isWide) inline.always(multiplyTile<T>(true, true, true, out, a0, a1, a2, b, depth));
  else if (hasSixRows) inline.always(multiplyTile<T>(true, true, false, out, a0, a1, a2, b, depth));
  else inline.always(multiplyTile<T>(true, false, false, out, a0, a1, a2, b, depth));
}

function loadResultPair<T>(source: usize): v128 {
  if (sizeof<T>() === 8) return v128.load(source);
  const pair = v128.load64_zero(source);
  return isFloat<T>() ? f64x2.promote_low_f32x4(pair) : f64x2.convert_low_i32x4_s(pair);
}

/** Adds alpha times the first rowCount × columnCount results to C. */
function addResults<T>(c: usize, cStep: usize, rowCount: i32, columnCount: i32, alpha: f64): void {
  const factors = f64x2.splat(alpha);
  for (let i = 0; i < rowCount; i++, c += cStep) {
    let source = RESULTS + STRIP_BYTES * i;
    let target = c;
    for (const end = getElementAddress(c, columnCount & ~1); target < end; target += 16, source += 2 * getLaneSize<T>())
      v128.store(target, f64x2.add(v128.load(target), f64x2.mul(factors, inline.always(loadResultPair<T>(source)))));
    if (columnCount & 1)
      store<f64>(target, load<f64>(target) + alpha * f64x2.extract_lane(inline.always(loadResultPair<T>(source)), 0));
  }
}

function getLaneSize<T>(): usize {
  return sizeof<T>() === 8 ? 8 : 4;
}

/** Returns the offset of a panel's element `index` in its first term. */
function getPanelOffset<T>(index: i32, stripStep: usize): usize {
  const byteIndex = getLaneSize<T>() * index;
  return (byteIndex / STRIP_BYTES) * stripStep + (byteIndex % STRIP_BYTES);
}

/**
 * C += alpha·AᵀB in float64, for panels A of depth × m and B of depth × n whose strips are `stripStep` bytes apart. With
 * `isLowerTriangle`, elements above the diagonal become unspecified. The padding of a strip may hold anything.
 */
// prettier-ignore
export function addPanelProduct<T>(
  c: usize, cStride: i32, a: usize, m: i32, b: usize, n: i32, stripStep: usize, depth: i32, alpha: f64, isLowerTriangle: bool,
): void {
  const stripWidth = (STRIP_BYTES / getLaneSize<T>()) as i32;
  const blockWidth = stripWidth * max(1, (RIGHT_BLOCK_BYTES / (STRIP_BYTES * depth)) as i32);
  const allowsSixRows = isFusedType<T>();
  for (let left = 0; left < n; left += blockWidth) {
    for (let i = isLowerTriangle ? left : 0, height = 0; i < m; i += height) {
      const hasSixRows = allowsSixRows && (hasWideVectors || (m - i > 4 && m - i !== 8));
      height = min(m - i, hasSixRows ? 6 : 4);
      const a0 = a + getPanelOffset<T>(i, stripStep);
      const a1 = height > 2 ? a + getPanelOffset<T>(i + 2, stripStep) : a0;
      const a2 = height > 4 ? a + getPanelOffset<T>(i + 4, stripStep) : a0;
      const end = min(left + blockWidth, isLowerTriangle ? min(n, i + height) : n);
      for (let j = left; j < end; j += stripWidth) {
        const strip = b + getPanelOffset<T>(j, stripStep);
        const width = min(stripWidth, end - j);
        if (hasWideVectors) dispatchTile<T>(hasSixRows, true, RESULTS, a0, a1, a2, strip, depth);
        else for (let column = j, offset: usize = 0; column < j + width; column += stripWidth >> 1, offset += 32) {
          // The first two rows may lie above the diagonal.
          if (isLowerTriangle && hasSixRows && column > i + 1) dispatchTile<T>(false, false, RESULTS + 128 + offset, a1, a2, a2, strip + offset, depth);
          else dispatchTile<T>(hasSixRows, false, RESULTS + offset, a0, a1, a2, strip + offset, depth);
        }
        addResults<T>(getElementAddress(c, i * cStride + j), getByteLength(cStride), height, width, alpha);
      }
    }
  }
}

// |M·x + b|² for a lower-triangular M, in float64 or float32: the dominant cost of QDA scoring. The tile multiplies a panel of
// pack/triangle.ts by a tile of rows of pack/row-tiles.ts, and squares its results in registers. Each lane holds one row, so
// the bits of its result do not depend on its position.
import { multiplyAdd, usesFusion } from "../core/arithmetic";
import { TRIANGLE_PANEL_HEIGHT } from "../core/block-sizes";
import { loadSplat } from "../core/memory";
import { TERM_BYTES } from "../pack/row-tiles";

/** a² + b² + c² */
function sumSquares<T>(isFused: bool, a: v128, b: v128, c: v128): v128 {
  return multiplyAdd<T>(isFused, multiplyAdd<T>(isFused, v128.mul<T>(a, a), b, b), c, c);
}

/**
 * Adds the squares of three rows of a panel, over `depth` columns, to the sums of every tile. With `hasSixRows`, it adds
 * those of the next three rows too, over three more columns.
 */
// prettier-ignore
function addSquares<T>(isFused: bool, hasSixRows: bool, sums: usize, sumsEnd: usize, tile: usize, tileStep: usize, panel: usize, depth: i32): void {
  const columnStep: usize = TRIANGLE_PANEL_HEIGHT * sizeof<T>();
  for (; sums < sumsEnd; sums += TERM_BYTES, tile += tileStep) {
    let s0 = inline.always(loadSplat<T>(panel, 0)), s1 = inline.always(loadSplat<T>(panel, 1)), s2 = inline.always(loadSplat<T>(panel, 2)), t0 = s0, t1 = s1, t2 = s2;
    let s3 = hasSixRows ? inline.always(loadSplat<T>(panel, 3)) : s0, s4 = hasSixRows ? inline.always(loadSplat<T>(panel, 4)) : s0, s5 = hasSixRows ? inline.always(loadSplat<T>(panel, 5)) : s0, t3 = s3, t4 = s4, t5 = s5;
    let term = tile, column = panel + columnStep;
    const end = tile + TERM_BYTES * depth;
    do {
      const low = v128.load(term), high = v128.load(term, 16);
      let m = inline.always(loadSplat<T>(column, 0)); s0 = multiplyAdd<T>(isFused, s0, m, low); t0 = multiplyAdd<T>(isFused, t0, m, high);
      m = inline.always(loadSplat<T>(column, 1)); s1 = multiplyAdd<T>(isFused, s1, m, low); t1 = multiplyAdd<T>(isFused, t1, m, high);
      m = inline.always(loadSplat<T>(column, 2)); s2 = multiplyAdd<T>(isFused, s2, m, low); t2 = multiplyAdd<T>(isFused, t2, m, high);
      if (hasSixRows) {
        m = inline.always(loadSplat<T>(column, 3)); s3 = multiplyAdd<T>(isFused, s3, m, low); t3 = multiplyAdd<T>(isFused, t3, m, high);
        m = inline.always(loadSplat<T>(column, 4)); s4 = multiplyAdd<T>(isFused, s4, m, low); t4 = multiplyAdd<T>(isFused, t4, m, high);
        m = inline.always(loadSplat<T>(column, 5)); s5 = multiplyAdd<T>(isFused, s5, m, low); t5 = multiplyAdd<T>(isFused, t5, m, high);
      }
      term += TERM_BYTES; column += columnStep;
    } while (term < end);
    let lowSum = inline.always(sumSquares<T>(isFused, s0, s1, s2)), highSum = inline.always(sumSquares<T>(isFused, t0, t1, t2));
    if (hasSixRows) {
      do {
        const low = v128.load(term), high = v128.load(term, 16);
        let m = inline.always(loadSplat<T>(column, 3)); s3 = multiplyAdd<T>(isFused, s3, m, low); t3 = multiplyAdd<T>(isFused, t3, m, high);
        m = inline.always(loadSplat<T>(column, 4)); s4 = multiplyAdd<T>(isFused, s4, m, low); t4 = multiplyAdd<T>(isFused, t4, m, high);
        m = inline.always(loadSplat<T>(column, 5)); s5 = multiplyAdd<T>(isFused, s5, m, low); t5 = multiplyAdd<T>(isFused, t5, m, high);
        term += TERM_BYTES; column += columnStep;
      } while (term < end + 3 * TERM_BYTES);
      lowSum = v128.add<T>(lowSum, inline.always(sumSquares<T>(isFused, s3, s4, s5))); highSum = v128.add<T>(highSum, inline.always(sumSquares<T>(isFused, t3, t4, t5)));
    }
    lowSum = v128.add<T>(lowSum, v128.load(sums)); highSum = v128.add<T>(highSum, v128.load(sums, 16));
    v128.store(sums, lowSum); v128.store(sums, highSum, 16);
  }
}

/** Moves the second lane to the first. */
function shiftLanes<T>(x: v128): v128 {
  return sizeof<T>() === 8 ? v128.shuffle<f64>(x, x, 1, 1) : v128.shuffle<f32>(x, x, 1, 1, 3, 3);
}

/** As `addSquares`, with the same bits, for a whole panel and only the first row of a tile. The sum is in the first lane. */
// prettier-ignore
function addRowSquares<T>(isFused: bool, sum: v128, term: usize, panel: usize, depth: i32): v128 {
  const isDouble = sizeof<T>() === 8, end = term + TERM_BYTES * depth;
  let s0 = v128.load(panel), s1 = isDouble ? v128.load(panel, 16) : v128.load(panel, 8), s2 = isDouble ? v128.load(panel, 32) : s0;
  do {
    const x = v128.load_splat<T>(term);
    panel += TRIANGLE_PANEL_HEIGHT * sizeof<T>();
    s0 = multiplyAdd<T>(isFused, s0, v128.load(panel), x);
    s1 = multiplyAdd<T>(isFused, s1, isDouble ? v128.load(panel, 16) : v128.load(panel, 8), x);
    if (isDouble) s2 = multiplyAdd<T>(isFused, s2, v128.load(panel, 32), x);
  } while ((term += TERM_BYTES) < end);
  // The lanes of s0, s1 and s2 are the panel's rows 0 and 1, 2 and 3, 4 and 5; in float32, those of s0 and s1 are 0 to 3 and 2 to 5.
  const low = inline.always(sumSquares<T>(isFused, s0, shiftLanes<T>(s0), s1));
  const last = isDouble ? s2 : v128.shuffle<f64>(s1, s1, 1, 1);
  const high = inline.always(sumSquares<T>(isFused, shiftLanes<T>(s1), last, shiftLanes<T>(last)));
  return isFused ? v128.add<T>(v128.add<T>(low, high), sum) : v128.add<T>(high, v128.add<T>(low, sum));
}

/** out[row] = |M·row + b|², for tiles of rows that are `tileStep` bytes apart. Scratch: rowCount, rounded up to a tile. */
// prettier-ignore
export function sumTriangularSquares<T>(out: usize, tiles: usize, tileStep: usize, rowCount: i32, size: i32, panel: usize, scratch: usize): void {
  const sumBytes = (sizeof<T>() * rowCount + TERM_BYTES - 1) & -TERM_BYTES, end = scratch + sumBytes;
  // Without fusion, six rows would leave no register for the products.
  const allowsFusion = sizeof<T>() === 4 ? ASC_FEATURE_RELAXED_SIMD : usesFusion();
  let rowSum = i32x4.splat(0);
  if (rowCount > 1) memory.fill(scratch, 0, sumBytes);
  for (let bottom = (size - 1) % TRIANGLE_PANEL_HEIGHT + 1; size > 0 && bottom <= size; bottom += TRIANGLE_PANEL_HEIGHT) {
    const isFused = allowsFusion && bottom > 3;
    if (rowCount === 1) {
      if (isFused) rowSum = inline.always(addRowSquares<T>(true, rowSum, tiles, panel, bottom));
      else rowSum = inline.always(addRowSquares<T>(false, rowSum, tiles, panel, bottom));
    } else if (isFused) inline.always(addSquares<T>(true, true, scratch, end, tiles, tileStep, panel, bottom - 3));
    else for (let half = i32(bottom <= 3); half < 2; half++)
      inline.always(addSquares<T>(false, false, scratch, end, tiles, tileStep, panel + 3 * sizeof<T>() * half, bottom - 3 * (1 - half)));
    panel += TRIANGLE_PANEL_HEIGHT * sizeof<T>() * (1 + bottom);
  }
  if (rowCount === 1) store<T>(out, v128.extract_lane<T>(rowSum, 0));
  else memory.copy(out, scratch, sizeof<T>() * rowCount);
}

/** `sumTriangularSquares` in float64, for tiles of `columnCount` terms. */
// prettier-ignore
export function computeTriangularDistances(out: usize, tiles: usize, columnCount: i32, rowCount: i32, size: i32, packed: usize, scratch: usize): void {
  sumTriangularSquares<f64>(out, tiles, TERM_BYTES * columnCount, rowCount, size, packed, scratch);
}

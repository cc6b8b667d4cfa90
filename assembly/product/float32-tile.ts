// The register tile for float32 linear scores: dot products of unpacked rows with the weights of pack/weights.ts. The bits
// of a dot product do not depend on the row's position.
import { multiplyAdd } from "../core/arithmetic";
import { sumLanesOfFour } from "../core/vector";
import { getGroupHeight, getPaddingLength, getSegmentLength } from "../pack/weights";

/** The sums of the 256-bit tile. V8 widens a loop only if its results leave by adjacent stores to a variable address. */
const WIDE_SUMS = memory.data(7 * 64, 64);
const ALL_BITS: i32 = -1;
const MAGNITUDE_BITS: i32 = 0x7fffffff;

function addStoredVectors(address: usize): v128 {
  return f32x4.add(v128.load(address), v128.load(address, 16));
}

/** Stores two rows' sums for each of two rows of weights. */
function storeSums(out: usize, outStep: usize, sums: v128): void {
  v128.store64_lane(out, sums, 0);
  v128.store64_lane(out + outStep, sums, 1);
}

/** Multiplies the rows `x` and `z` by one group of weights, whose first row sees only their bits in `mask`. */
// prettier-ignore
function multiplyTile(
  hasFiveRows: bool, hasTwoVectors: bool, out: usize, outStep: usize, x: usize, z: usize, step: usize, weights: usize, end: usize, mask: i32,
): void {
  let s0 = f32x4.splat(0), s1 = s0, s2 = s0, s3 = s0, s4 = s0, s5 = s0, s6 = s0, s7 = s0, s8 = s0, s9 = s0;
  let t0 = s0, t1 = s0, t2 = s0, t3 = s0, t4 = s0, t5 = s0, t6 = s0, t7 = s0, t8 = s0, t9 = s0;
  const masks = i32x4.splat(mask), segment: usize = hasTwoVectors ? 32 : 16;
  do {
    const x0 = v128.load(x), x1 = hasTwoVectors ? v128.load(x, 16) : x0, z0 = v128.load(z), z1 = hasTwoVectors ? v128.load(z, 16) : z0;
    let w = x0;
    if (hasFiveRows) {
      w = hasTwoVectors ? v128.load(weights, 128) : v128.load(weights, 64); s8 = multiplyAdd<f32>(true, s8, x0, w); t8 = multiplyAdd<f32>(true, t8, z0, w);
      if (hasTwoVectors) { w = v128.load(weights, 144); s9 = multiplyAdd<f32>(true, s9, x1, w); t9 = multiplyAdd<f32>(true, t9, z1, w); }
      w = hasTwoVectors ? v128.load(weights, 96) : v128.load(weights, 48); s6 = multiplyAdd<f32>(true, s6, x0, w); t6 = multiplyAdd<f32>(true, t6, z0, w);
      if (hasTwoVectors) { w = v128.load(weights, 112); s7 = multiplyAdd<f32>(true, s7, x1, w); t7 = multiplyAdd<f32>(true, t7, z1, w); }
      w = hasTwoVectors ? v128.load(weights, 64) : v128.load(weights, 32); s4 = multiplyAdd<f32>(true, s4, x0, w); t4 = multiplyAdd<f32>(true, t4, z0, w);
      if (hasTwoVectors) { w = v128.load(weights, 80); s5 = multiplyAdd<f32>(true, s5, x1, w); t5 = multiplyAdd<f32>(true, t5, z1, w); }
    }
    w = hasTwoVectors ? v128.load(weights, 32) : v128.load(weights, 16); s2 = multiplyAdd<f32>(true, s2, x0, w); t2 = multiplyAdd<f32>(true, t2, z0, w);
    if (hasTwoVectors) { w = v128.load(weights, 48); s3 = multiplyAdd<f32>(true, s3, x1, w); t3 = multiplyAdd<f32>(true, t3, z1, w); }
    w = v128.load(weights); s0 = multiplyAdd<f32>(true, s0, v128.and(x0, masks), w); t0 = multiplyAdd<f32>(true, t0, v128.and(z0, masks), w);
    if (hasTwoVectors) { w = v128.load(weights, 16); s1 = multiplyAdd<f32>(true, s1, v128.and(x1, masks), w); t1 = multiplyAdd<f32>(true, t1, v128.and(z1, masks), w); }
    x += step; z += step; step = segment;
    weights += segment * (hasFiveRows ? 5 : 2);
  } while (weights < end);
  if (hasFiveRows && hasTwoVectors) {
    const sums = WIDE_SUMS + (end & 32);
    v128.store(sums, s0, 0); v128.store(sums, s1, 16); v128.store(sums, t0, 32); v128.store(sums, t1, 48);
    v128.store(sums, s2, 64); v128.store(sums, s3, 80); v128.store(sums, t2, 96); v128.store(sums, t3, 112);
    v128.store(sums, s4, 128); v128.store(sums, s5, 144); v128.store(sums, t4, 160); v128.store(sums, t5, 176);
    v128.store(sums, s6, 192); v128.store(sums, s7, 208); v128.store(sums, t6, 224); v128.store(sums, t7, 240);
    v128.store(sums, s8, 256); v128.store(sums, s9, 272); v128.store(sums, t8, 288); v128.store(sums, t9, 304);
    for (let pair = sums; pair < sums + 320; pair += 128, out += 2 * outStep)
      storeSums(out, outStep, inline.always(sumLanesOfFour(addStoredVectors(pair), addStoredVectors(pair + 32), addStoredVectors(pair + 64), addStoredVectors(pair + 96))));
    return;
  }
  if (hasTwoVectors) { s0 = f32x4.add(s0, s1); t0 = f32x4.add(t0, t1); s2 = f32x4.add(s2, s3); t2 = f32x4.add(t2, t3); }
  storeSums(out, outStep, inline.always(sumLanesOfFour(s0, t0, s2, t2)));
  if (!hasFiveRows) return;
  storeSums(out + 2 * outStep, outStep, inline.always(sumLanesOfFour(s4, t4, s6, t6)));
  v128.store64_lane(out + 4 * outStep, inline.always(sumLanesOfFour(s8, t8, s8, t8)), 0);
}

// prettier-ignore
function multiplyGroup(
  hasFiveRows: bool, hasTwoVectors: bool, out: usize, outStep: usize, x: usize, rowStep: usize, lastRow: usize, step: usize, weights: usize, end: usize, mask: i32,
): void {
  do {
    inline.always(multiplyTile(hasFiveRows, hasTwoVectors, out, outStep, x, min(x + rowStep, lastRow), step, weights, end, mask));
    x += 2 * rowStep; out += 8;
  } while (x <= lastRow);
}

/**
 * out[k][row] = weights[k]·row, except that out[0][row] = weights[0]·|row|. There is at least one row, of at least eight
 * columns. Steps are in bytes. It also overwrites three more rows of `out`, and rounds rowCount up to even.
 */
// prettier-ignore
export function multiplyPackedWeights(
  out: usize, outStep: usize, rows: usize, rowStep: usize, rowCount: i32, columnCount: i32, weights: usize, weightCount: i32,
): void {
  const lastRow = rows + rowStep * (rowCount - 1);
  for (let mask = MAGNITUDE_BITS; weightCount > 0; mask = ALL_BITS) {
    const height = getGroupHeight(weightCount), length = getSegmentLength(height, columnCount);
    const paddingLength = getPaddingLength(length, columnCount), step: usize = 4 * (length - paddingLength);
    const end = weights + 4 * height * (columnCount + paddingLength);
    if (length === 4) inline.always(multiplyGroup(true, false, out, outStep, rows, rowStep, lastRow, step, weights, end, mask));
    else if (height === 2) inline.always(multiplyGroup(false, true, out, outStep, rows, rowStep, lastRow, step, weights, end, mask));
    else inline.always(multiplyGroup(true, true, out, outStep, rows, rowStep, lastRow, step, weights, end, mask));
    weights = end; weightCount -= height; out += outStep * height;
  }
}

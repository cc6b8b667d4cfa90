// The innermost loop of a matrix product with nothing around it: no packing, no edges, and both panels in L1.

const DEPTH: usize = 192;
const LEFT: usize = memory.data(192 * 64, 64);
const RIGHT: usize = memory.data(192 * 64, 64);
const OUTPUT: usize = memory.data(2 * 384, 64);

function multiplyAdd<T>(sum: v128, a: v128, b: v128): v128 {
  if (isFloat<T>()) return v128.relaxed_madd<T>(a, b, sum);
  else return i32x4.add(sum, i32x4.dot_i16x8_s(a, b));
}

function loadSplat<T>(address: usize): v128 {
  return sizeof<T>() === 8 ? v128.load64_splat(address) : v128.load32_splat(address);
}

/**
 * Adds the panels' product to two or four vectors in each of six rows, or of four for integers. V8 widens the loop only if
 * the sums leave by adjacent stores to a variable address.
 */
// prettier-ignore
function multiplyPanels<T>(isWide: bool, out: usize): void {
  let c00 = i32x4.splat(0), c01 = c00, c02 = c00, c03 = c00, c10 = c00, c11 = c00, c12 = c00, c13 = c00;
  let c20 = c00, c21 = c00, c22 = c00, c23 = c00, c30 = c00, c31 = c00, c32 = c00, c33 = c00;
  let c40 = c00, c41 = c00, c42 = c00, c43 = c00, c50 = c00, c51 = c00, c52 = c00, c53 = c00;
  let left = LEFT, right = RIGHT;
  do {
    const b0 = v128.load(right), b1 = v128.load(right, 16), b2 = v128.load(right, 32), b3 = v128.load(right, 48);
    let x = loadSplat<T>(left);
    c00 = multiplyAdd<T>(c00, x, b0); c01 = multiplyAdd<T>(c01, x, b1);
    if (isWide) { c02 = multiplyAdd<T>(c02, x, b2); c03 = multiplyAdd<T>(c03, x, b3); }
    x = loadSplat<T>(left + 8);
    c10 = multiplyAdd<T>(c10, x, b0); c11 = multiplyAdd<T>(c11, x, b1);
    if (isWide) { c12 = multiplyAdd<T>(c12, x, b2); c13 = multiplyAdd<T>(c13, x, b3); }
    x = loadSplat<T>(left + 16);
    c20 = multiplyAdd<T>(c20, x, b0); c21 = multiplyAdd<T>(c21, x, b1);
    if (isWide) { c22 = multiplyAdd<T>(c22, x, b2); c23 = multiplyAdd<T>(c23, x, b3); }
    x = loadSplat<T>(left + 24);
    c30 = multiplyAdd<T>(c30, x, b0); c31 = multiplyAdd<T>(c31, x, b1);
    if (isWide) { c32 = multiplyAdd<T>(c32, x, b2); c33 = multiplyAdd<T>(c33, x, b3); }
    if (isFloat<T>()) {
      x = loadSplat<T>(left + 32);
      c40 = multiplyAdd<T>(c40, x, b0); c41 = multiplyAdd<T>(c41, x, b1);
      if (isWide) { c42 = multiplyAdd<T>(c42, x, b2); c43 = multiplyAdd<T>(c43, x, b3); }
      x = loadSplat<T>(left + 40);
      c50 = multiplyAdd<T>(c50, x, b0); c51 = multiplyAdd<T>(c51, x, b1);
      if (isWide) { c52 = multiplyAdd<T>(c52, x, b2); c53 = multiplyAdd<T>(c53, x, b3); }
    }
    left += 64; right += 64;
  } while (left < LEFT + 64 * DEPTH);
  v128.store(out, c00, 0); v128.store(out, c01, 16); if (isWide) { v128.store(out, c02, 32); v128.store(out, c03, 48); }
  v128.store(out, c10, 64); v128.store(out, c11, 80); if (isWide) { v128.store(out, c12, 96); v128.store(out, c13, 112); }
  v128.store(out, c20, 128); v128.store(out, c21, 144); if (isWide) { v128.store(out, c22, 160); v128.store(out, c23, 176); }
  v128.store(out, c30, 192); v128.store(out, c31, 208); if (isWide) { v128.store(out, c32, 224); v128.store(out, c33, 240); }
  if (!isFloat<T>()) return;
  v128.store(out, c40, 256); v128.store(out, c41, 272); if (isWide) { v128.store(out, c42, 288); v128.store(out, c43, 304); }
  v128.store(out, c50, 320); v128.store(out, c51, 336); if (isWide) { v128.store(out, c52, 352); v128.store(out, c53, 368); }
}

/** Returns the operation count. */
function repeatTile<T>(isWide: bool, iterationCount: i32): i32 {
  for (let iteration = 0; iteration < iterationCount; iteration++)
    inline.always(multiplyPanels<T>(isWide, OUTPUT + 384 * (iteration & 1)));
  return iterationCount * i32(DEPTH * (isFloat<T>() ? 6 : 4) * (isWide ? 4 : 2) * 2 * (16 / sizeof<T>()));
}

/** A function of its own, or the optimizer would merge both widths into one loop with branches. */
function repeatWideTile<T>(iterationCount: i32): i32 {
  return inline.always(repeatTile<T>(true, iterationCount));
}

/** Fills the panels with values that are normal as float64 and as float32. */
export function fillPanels(): void {
  memory.fill(LEFT, 0x3f, 64 * DEPTH);
  memory.fill(RIGHT, 0x3f, 64 * DEPTH);
}

export function multiplyFloat64(iterationCount: i32, isWide: bool): i32 {
  return isWide ? repeatWideTile<f64>(iterationCount) : inline.always(repeatTile<f64>(false, iterationCount));
}

export function multiplyFloat32(iterationCount: i32, isWide: bool): i32 {
  return isWide ? repeatWideTile<f32>(iterationCount) : inline.always(repeatTile<f32>(false, iterationCount));
}

export function multiplyInt16(iterationCount: i32, isWide: bool): i32 {
  return isWide ? repeatWideTile<i16>(iterationCount) : inline.always(repeatTile<i16>(false, iterationCount));
}

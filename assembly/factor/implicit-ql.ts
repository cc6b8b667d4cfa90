// The rotations are logged, and then applied to one strip of eight columns at a time, which stays in cache. For each sweep,
// the log holds its first and last row as int32, padded to 16 bytes, and then the cosine and sine of each rotation.
import { STRIP_BYTES } from "../core/block-sizes";
import { getByteLength, getElementAddress, loadFloat64, storeFloat64 } from "../core/memory";

/** Iteration limit per eigenvalue. Convergence typically takes two. */
const MAX_SWEEPS: i32 = 100;
/** Elements of the log, which stays in the last-level cache. */
const MAX_LOG_LENGTH: i32 = 262144;

/** Stores s·x + c·y at `target`, and returns c·x − s·y. */
function rotatePair(target: usize, x: v128, y: v128, c: v128, s: v128): v128 {
  v128.store(target, f64x2.add(f64x2.mul(s, x), f64x2.mul(c, y)));
  return f64x2.sub(f64x2.mul(c, x), f64x2.mul(s, y));
}

// prettier-ignore
function rotateStrip(strip: usize, log: usize, logEnd: usize): void {
  while (log < logEnd) {
    const first = strip + STRIP_BYTES * load<i32>(log);
    let row = strip + STRIP_BYTES * load<i32>(log, 4);
    let y0 = v128.load(row), y1 = v128.load(row, 16), y2 = v128.load(row, 32), y3 = v128.load(row, 48);
    for (log += 16; row > first; log += 16) {
      const c = v128.load64_splat(log), s = v128.load64_splat(log, 8);
      row -= STRIP_BYTES;
      y0 = inline.always(rotatePair(row + 64, v128.load(row), y0, c, s)); y1 = inline.always(rotatePair(row + 80, v128.load(row, 16), y1, c, s));
      y2 = inline.always(rotatePair(row + 96, v128.load(row, 32), y2, c, s)); y3 = inline.always(rotatePair(row + 112, v128.load(row, 48), y3, c, s));
    }
    v128.store(row, y0); v128.store(row, y1, 16); v128.store(row, y2, 32); v128.store(row, y3, 48);
  }
}

function applyRotations(strips: usize, size: i32, log: usize, logEnd: usize): void {
  for (let left = 0; left < size; left += 8) rotateStrip(getElementAddress(strips, left * size), log, logEnd);
}

/** Chases one bulge, with Wilkinson's shift, from row `last` up to row `first` of an unreduced block. */
function runSweep(diagonal: usize, offDiagonal: usize, first: i32, last: i32, log: usize): void {
  store<i32>(log, first);
  store<i32>(log, last, 4);
  const gap = (loadFloat64(diagonal, first + 1) - loadFloat64(diagonal, first)) / (2 * loadFloat64(offDiagonal, first));
  const shift =
    loadFloat64(diagonal, first) - loadFloat64(offDiagonal, first) / (gap + copysign(sqrt(gap * gap + 1), gap));
  let leadingElement = loadFloat64(diagonal, last) - shift;
  let cosine: f64 = 1;
  let sine: f64 = 1;
  let diagonalChange: f64 = 0;
  for (let i = last - 1; i >= first; i--) {
    const bulge = sine * loadFloat64(offDiagonal, i);
    const coupling = cosine * loadFloat64(offDiagonal, i);
    const length = sqrt(bulge * bulge + leadingElement * leadingElement);
    if (i + 1 < last) storeFloat64(offDiagonal, i + 1, length);
    cosine = length === 0 ? 1 : leadingElement / length;
    sine = length === 0 ? 0 : bulge / length;
    const nextDiagonal = loadFloat64(diagonal, i + 1) - diagonalChange;
    const rotationTerm = (loadFloat64(diagonal, i) - nextDiagonal) * sine + 2 * cosine * coupling;
    diagonalChange = sine * rotationTerm;
    storeFloat64(diagonal, i + 1, nextDiagonal + diagonalChange);
    leadingElement = cosine * rotationTerm - coupling;
    log += 16;
    store<f64>(log, cosine);
    store<f64>(log, sine, 8);
  }
  storeFloat64(diagonal, first, loadFloat64(diagonal, first) - diagonalChange);
  storeFloat64(offDiagonal, first, leadingElement);
}

/**
 * The implicit QL method on a tridiagonal matrix of norm about 1. Leaves the eigenvalues, unordered, in `diagonal`, and
 * applies each rotation to the rows of a matrix that is stored as `strips` of size × 8. Returns false if it does not
 * converge. Scratch: size².
 */
export function iterateImplicitQl(diagonal: usize, offDiagonal: usize, strips: usize, size: i32, scratch: usize): bool {
  const logLimit = getElementAddress(scratch, min(size * size, MAX_LOG_LENGTH));
  let logEnd = scratch;
  let norm: f64 = 0;
  for (let i = 0; i < size; i++) norm = max(norm, abs(loadFloat64(diagonal, i)) + abs(loadFloat64(offDiagonal, i)));
  const tolerance = 0.5 * f64.EPSILON * norm;
  for (let first = 0; first < size; first++) {
    for (let sweepCount = 0; ; sweepCount++) {
      let last = first;
      while (last < size - 1 && abs(loadFloat64(offDiagonal, last)) > tolerance) last++;
      storeFloat64(offDiagonal, last, 0);
      if (last === first) break;
      if (sweepCount === MAX_SWEEPS) return false;
      const sweepBytes = getByteLength(2 * (last - first + 1));
      if (logEnd + sweepBytes > logLimit) {
        applyRotations(strips, size, scratch, logEnd);
        logEnd = scratch;
      }
      runSweep(diagonal, offDiagonal, first, last, logEnd);
      logEnd += sweepBytes;
    }
  }
  applyRotations(strips, size, scratch, logEnd);
  return true;
}

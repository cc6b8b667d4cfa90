import { getElementAddress, getByteLength, loadFloat64, storeFloat64 } from "../core/memory";
import { addScaled, computeDotProduct, fillVector, sumLanes, setAffine } from "../core/vector";

/** A tail with a smaller sum of squares is treated as zero; the matrix has a norm of about 1. */
const MIN_TAIL_SQUARED_NORM: f64 = 1e-280;

/**
 * Processes one row of the upper triangle, from its diagonal element: applies the previous reflector's update
 * row −= v₀·w + w₀·v, and adds the row's terms to the symmetric product p += A·u.
 */
function updateAndMultiply(row: usize, length: i32, v: usize, w: usize, u: usize, p: usize): void {
  const v0 = f64x2.splat(load<f64>(v));
  const w0 = f64x2.splat(load<f64>(w));
  const u0 = f64x2.splat(load<f64>(u));
  const initialProduct = load<f64>(p);
  let sum = f64x2.splat(0);
  const pairedByteLength = getByteLength(length & ~1);
  for (let j: usize = 0; j < pairedByteLength; j += 16) {
    const change = f64x2.add(f64x2.mul(v0, v128.load(w + j)), f64x2.mul(w0, v128.load(v + j)));
    const elements = f64x2.sub(v128.load(row + j), change);
    v128.store(row + j, elements);
    sum = f64x2.add(sum, f64x2.mul(elements, v128.load(u + j)));
    v128.store(p + j, f64x2.add(v128.load(p + j), f64x2.mul(elements, u0)));
  }
  let total = sumLanes(sum);
  if (length & 1) {
    const last = length - 1;
    const element =
      loadFloat64(row, last) - (load<f64>(v) * loadFloat64(w, last) + load<f64>(w) * loadFloat64(v, last));
    storeFloat64(row, last, element);
    total += element * loadFloat64(u, last);
    storeFloat64(p, last, loadFloat64(p, last) + element * load<f64>(u));
  }
  store<f64>(p, initialProduct + total);
}

/** Overwrites x with u such that I − u·uᵀ maps x to a multiple of the first axis. Returns that multiple. */
export function computeReflector(x: usize, length: i32): f64 {
  const first = load<f64>(x);
  const tail = computeDotProduct(x + 8, x + 8, length - 1);
  if (tail < MIN_TAIL_SQUARED_NORM) {
    fillVector(x, length, 0);
    return first;
  }
  const norm = copysign(sqrt(first * first + tail), first);
  store<f64>(x, first + norm);
  setAffine(x, x, length, 1 / sqrt(norm * (first + norm)), 0);
  return -norm;
}

/**
 * Householder reduction QᵀAQ = T of a symmetric A with elements up to about 1e100. Reads the upper triangle. Writes T's
 * `diagonal` and `offDiagonal` (`size` elements each; the last off-diagonal is 0), and stores in row i of A the vector uᵢ
 * of Q = ∏(I − uᵢuᵢᵀ). Scratch: 2·size.
 */
export function tridiagonalize(a: usize, size: i32, diagonal: usize, offDiagonal: usize, scratch: usize): void {
  let w = scratch;
  let p = getElementAddress(scratch, size);
  let v = w;
  fillVector(w, size, 0);
  for (let i = 0; i < size; i++) {
    const u = getElementAddress(a, i * size);
    const next = i + 1;
    const remainingCount = size - next;
    addScaled(getElementAddress(u, i), getElementAddress(w, i), size - i, -loadFloat64(v, i));
    addScaled(getElementAddress(u, i), getElementAddress(v, i), size - i, -loadFloat64(w, i));
    storeFloat64(diagonal, i, loadFloat64(u, i));
    storeFloat64(offDiagonal, i, remainingCount > 0 ? computeReflector(getElementAddress(u, next), remainingCount) : 0);
    fillVector(u, next, 0);
    fillVector(getElementAddress(p, next), remainingCount, 0);
    for (let r = next; r < size; r++) {
      updateAndMultiply(
        getElementAddress(a, r * size + r),
        size - r,
        getElementAddress(v, r),
        getElementAddress(w, r),
        getElementAddress(u, r),
        getElementAddress(p, r),
      );
    }
    addScaled(
      getElementAddress(p, next),
      getElementAddress(u, next),
      remainingCount,
      -0.5 * computeDotProduct(getElementAddress(p, next), getElementAddress(u, next), remainingCount),
    );
    const previousW = w;
    w = p;
    p = previousW;
    v = u;
  }
}

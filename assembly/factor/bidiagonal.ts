// With S = Q·T·Qᵀ known, scale·S + ridge·I has the factor Q·L·D·Lᵀ·Qᵀ, where L is unit bidiagonal: O(size) for each ridge.
import { getElementAddress, loadFloat64, storeFloat64 } from "../core/memory";

/** Without a ridge, a pivot below this fraction of the largest diagonal element is rounding error. */
const MIN_RELATIVE_PIVOT: f64 = 1e-12;

/**
 * Factors scale·T + ridge·I. Writes L's `multipliers` (the first is 0) and the reciprocals of D as `weights`.
 * Returns false if the matrix is not positive definite.
 */
export function factorTridiagonal(
  multipliers: usize,
  weights: usize,
  diagonal: usize,
  offDiagonal: usize,
  size: i32,
  scale: f64,
  ridge: f64,
): bool {
  let maxDiagonal: f64 = 0;
  for (let i = 0; i < size; i++) maxDiagonal = max(maxDiagonal, scale * loadFloat64(diagonal, i) + ridge);
  const minPivot = ridge > 0 ? 0 : MIN_RELATIVE_PIVOT * maxDiagonal;
  for (let i = 0; i < size; i++) {
    const coupling = i > 0 ? scale * loadFloat64(offDiagonal, i - 1) : 0;
    const multiplier = i > 0 ? coupling * loadFloat64(weights, i - 1) : 0;
    const pivot = scale * loadFloat64(diagonal, i) + ridge - multiplier * coupling;
    if (pivot <= minPivot) return false;
    storeFloat64(multipliers, i, multiplier);
    storeFloat64(weights, i, 1 / pivot);
  }
  return true;
}

/** Sets each row of `target` to L⁻¹ times that row of `source`. Rows are paired to hide the latency of the recurrence. */
export function solveBidiagonal(target: usize, source: usize, rowCount: i32, size: i32, multipliers: usize): void {
  for (let row = 0; row < rowCount; row += 2) {
    const secondRow = min(row + 1, rowCount - 1);
    const source0 = getElementAddress(source, row * size);
    const source1 = getElementAddress(source, secondRow * size);
    const target0 = getElementAddress(target, row * size);
    const target1 = getElementAddress(target, secondRow * size);
    let x0: f64 = 0;
    let x1: f64 = 0;
    for (let i = 0; i < size; i++) {
      x0 = loadFloat64(source0, i) - loadFloat64(multipliers, i) * x0;
      x1 = loadFloat64(source1, i) - loadFloat64(multipliers, i) * x1;
      storeFloat64(target0, i, x0);
      storeFloat64(target1, i, x1);
    }
  }
}

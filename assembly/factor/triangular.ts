// Triangular solves. Each right-hand side is a row, and is overwritten by its solution.
import { PANEL_WIDTH, TILE_WIDTH } from "../core/block-sizes";
import { getElementAddress, getByteLength, loadFloat64, storeFloat64 } from "../core/memory";
import { mirrorLower, setIdentity } from "../pack/layout";
import { addProduct } from "../product/multiply";

export function invertPivot(pivot: f64): f64 {
  return pivot === 0 ? 0 : 1 / pivot;
}

/**
 * Substitution within one diagonal block of up to four columns, for `rowCount` rows. `l` and `x` point at the first
 * unknown; `direction` is 1 to go forward and −1 to go back. The unknown of a zero pivot becomes zero.
 */
function substituteBlock(l: usize, stride: i32, width: i32, direction: i32, x: usize, rowCount: i32): void {
  const rowStep = stride * direction;
  if (width < TILE_WIDTH) {
    for (let row = 0; row < rowCount; row++, x += getByteLength(stride)) {
      for (let i = 0; i < width; i++) {
        let residual = loadFloat64(x, i * direction);
        for (let j = 0; j < i; j++)
          residual -= loadFloat64(l, i * rowStep + j * direction) * loadFloat64(x, j * direction);
        storeFloat64(x, i * direction, residual * invertPivot(loadFloat64(l, i * (rowStep + direction))));
      }
    }
    return;
  }
  const step = getByteLength(direction);
  const l1 = getElementAddress(l, rowStep);
  const l2 = getElementAddress(l1, rowStep);
  const l3 = getElementAddress(l2, rowStep);
  const r0 = invertPivot(load<f64>(l));
  const r1 = invertPivot(load<f64>(l1 + step));
  const r2 = invertPivot(load<f64>(l2 + 2 * step));
  const r3 = invertPivot(load<f64>(l3 + 3 * step));
  const l10 = load<f64>(l1);
  const l20 = load<f64>(l2);
  const l21 = load<f64>(l2 + step);
  const l30 = load<f64>(l3);
  const l31 = load<f64>(l3 + step);
  const l32 = load<f64>(l3 + 2 * step);
  for (let row = 0; row < rowCount; row++, x += getByteLength(stride)) {
    const x0 = load<f64>(x) * r0;
    const x1 = (load<f64>(x + step) - l10 * x0) * r1;
    const x2 = (load<f64>(x + 2 * step) - l20 * x0 - l21 * x1) * r2;
    const x3 = (load<f64>(x + 3 * step) - l30 * x0 - l31 * x1 - l32 * x2) * r3;
    store<f64>(x, x0);
    store<f64>(x + step, x1);
    store<f64>(x + 2 * step, x2);
    store<f64>(x + 3 * step, x3);
  }
}

/** x ← L⁻¹x for `rowCount` rows x. Reads the lower triangle of L. */
export function solveLower(l: usize, size: i32, x: usize, rowCount: i32): void {
  for (let top = 0; top < rowCount; top += 2 * PANEL_WIDTH) {
    const rows = getElementAddress(x, top * size);
    const height = min(2 * PANEL_WIDTH, rowCount - top);
    for (let j = 0; j < size; j += TILE_WIDTH) {
      const width = min(TILE_WIDTH, size - j);
      if (j > 0)
        addProduct(
          getElementAddress(rows, j),
          size,
          rows,
          size,
          height,
          getElementAddress(l, j * size),
          size,
          width,
          j,
          -1,
        );
      substituteBlock(getElementAddress(l, j * size + j), size, width, 1, getElementAddress(rows, j), height);
    }
  }
}

/** Back substitution with the first `leadingSize` rows and columns of an upper triangle. */
function solveUpper(u: usize, size: i32, leadingSize: i32, x: usize, rowCount: i32): void {
  for (let end = leadingSize; end > 0; end -= TILE_WIDTH) {
    const j = max(0, end - TILE_WIDTH);
    if (end < leadingSize) {
      addProduct(
        getElementAddress(x, j),
        size,
        getElementAddress(x, end),
        size,
        rowCount,
        getElementAddress(u, j * size + end),
        size,
        end - j,
        leadingSize - end,
        -1,
      );
    }
    substituteBlock(
      getElementAddress(u, (end - 1) * (size + 1)),
      size,
      end - j,
      -1,
      getElementAddress(x, end - 1),
      rowCount,
    );
  }
}

/** x ← L⁻ᵀx for `rowCount` rows x. Overwrites the upper triangle of L. */
export function solveTransposed(l: usize, size: i32, x: usize, rowCount: i32): void {
  mirrorLower(l, size);
  for (let top = 0; top < rowCount; top += 2 * PANEL_WIDTH) {
    solveUpper(l, size, size, getElementAddress(x, top * size), min(2 * PANEL_WIDTH, rowCount - top));
  }
}

/** inverse = L⁻¹, with zeros above the diagonal. Overwrites the upper triangle of L. */
export function invertLower(inverse: usize, l: usize, size: i32): void {
  mirrorLower(l, size);
  setIdentity(inverse, size);
  for (let top = 0; top < size; top += PANEL_WIDTH) {
    const bottom = min(size, top + PANEL_WIDTH);
    solveUpper(l, size, bottom, getElementAddress(inverse, top * size), bottom - top);
  }
}

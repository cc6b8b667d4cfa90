// The factorization works on strips of eight rows, each transposed in place into a panel of the outer-product tile. So no
// operand is packed twice, and the stride of the matrix cannot cause cache conflicts.
import { STRIP_BYTES } from "../core/block-sizes";
import { getByteLength, getElementAddress, loadFloat64, loadInt32, storeFloat64 } from "../core/memory";
import { fillVector } from "../core/vector";
import { transposeMatrix } from "../pack/layout";
import { addPanelProduct } from "../product/outer-tile";
import { invertPivot } from "./triangular";

const STRIP_HEIGHT: i32 = 8;
/** Rows that stay in cache while they are updated by all earlier rows. */
const BAND_HEIGHT: i32 = 64;

/**
 * Substitutes in `width` columns of a strip, by the transposed `diagonal` block of those columns. If it is that block, this
 * factors it, and returns the number of skipped columns.
 */
// prettier-ignore
function substituteColumns(block: usize, diagonal: usize, width: i32, minPivots: usize): i32 {
  let skippedCount = 0;
  for (let j = 0, column = block; j < width; j++, column += STRIP_BYTES) {
    let x0 = v128.load(column), x1 = v128.load(column, 16), x2 = v128.load(column, 32), x3 = v128.load(column, 48);
    let element = getElementAddress(diagonal, j);
    for (let earlier = block; earlier < column; earlier += STRIP_BYTES, element += STRIP_BYTES) {
      const factor = v128.load64_splat(element);
      x0 = f64x2.sub(x0, f64x2.mul(factor, v128.load(earlier))); x1 = f64x2.sub(x1, f64x2.mul(factor, v128.load(earlier, 16)));
      x2 = f64x2.sub(x2, f64x2.mul(factor, v128.load(earlier, 32))); x3 = f64x2.sub(x3, f64x2.mul(factor, v128.load(earlier, 48)));
    }
    if (block === diagonal) { v128.store(column, x0); v128.store(column, x1, 16); v128.store(column, x2, 32); v128.store(column, x3, 48); }
    let pivot = load<f64>(element);
    if (block === diagonal) {
      const isRetained = pivot > loadFloat64(minPivots, j);
      pivot = isRetained ? sqrt(pivot) : 0;
      if (!isRetained) skippedCount++;
    }
    const scale = f64x2.splat(invertPivot(pivot));
    v128.store(column, f64x2.mul(x0, scale)); v128.store(column, f64x2.mul(x1, scale), 16);
    v128.store(column, f64x2.mul(x2, scale), 32); v128.store(column, f64x2.mul(x3, scale), 48);
    store<f64>(element, pivot);
  }
  return skippedCount;
}

/** Returns the address of the strip of the rows from `top`. The last one is in `scratch`, since it may need padding. */
function getStrip(a: usize, size: i32, top: i32, scratch: usize): usize {
  return top + STRIP_HEIGHT < size ? getElementAddress(a, top * size) : scratch;
}

function packStrips(a: usize, size: i32, scratch: usize): void {
  for (let top = 0; top < size; top += STRIP_HEIGHT) {
    const rows = getElementAddress(a, top * size);
    const height = min(STRIP_HEIGHT, size - top);
    // Stale padding could be subnormal, which is slow.
    if (height < STRIP_HEIGHT) fillVector(scratch, STRIP_HEIGHT * size, 0);
    transposeMatrix(scratch, STRIP_HEIGHT, rows, size, height, top + height);
    if (top + height < size) memory.copy(rows, scratch, STRIP_BYTES * (top + height));
  }
}

function unpackStrips(a: usize, size: i32, scratch: usize): void {
  for (let top = (size - 1) & -STRIP_HEIGHT; top >= 0; top -= STRIP_HEIGHT) {
    const rows = getElementAddress(a, top * size);
    const bottom = min(top + STRIP_HEIGHT, size);
    if (bottom < size) memory.copy(scratch, rows, STRIP_BYTES * bottom);
    transposeMatrix(rows, size, scratch, STRIP_HEIGHT, bottom, bottom - top);
    for (let i = top; i < bottom; i++) fillVector(getElementAddress(a, i * size + i + 1), size - i - 1, 0);
  }
}

/**
 * A = L·Lᵀ in place. Reads the lower triangle of A and leaves zeros above it. Scratch: 8·size.
 *
 * Reveals the rank without pivoting: a column whose squared pivot is at most its element of `minPivots` is skipped. Its
 * column of L is zero, so the other rows and columns are the factor of A without it. Returns the number skipped.
 */
export function factorCholesky(a: usize, size: i32, minPivots: usize, scratch: usize): i32 {
  let skippedCount = 0;
  packStrips(a, size, scratch);
  for (let bandTop = 0; bandTop < size; bandTop += BAND_HEIGHT) {
    const bandBottom = min(size, bandTop + BAND_HEIGHT);
    for (let left = 0; left < bandBottom; left += STRIP_HEIGHT) {
      const width = min(STRIP_HEIGHT, size - left);
      const pivotStrip = getStrip(a, size, left, scratch);
      const offset = STRIP_BYTES * left;
      for (let top = max(bandTop, left); top < bandBottom; top += STRIP_HEIGHT) {
        const strip = getStrip(a, size, top, scratch);
        if (left > 0)
          addPanelProduct<f64>(
            strip + offset,
            STRIP_HEIGHT,
            pivotStrip,
            width,
            strip,
            min(STRIP_HEIGHT, size - top),
            0,
            left,
            -1,
            false,
          );
        skippedCount += substituteColumns(strip + offset, pivotStrip + offset, width, minPivots + getByteLength(left));
      }
    }
  }
  unpackStrips(a, size, scratch);
  return skippedCount;
}

/** Writes the factor of the submatrix of a size × size A on `count` int32 `columns`. Scratch: 9·count. */
export function factorSubmatrix(l: usize, a: usize, size: i32, columns: usize, count: i32, scratch: usize): void {
  for (let i = 0; i < count; i++) {
    const row = getElementAddress(a, size * loadInt32(columns, i));
    for (let j = 0; j <= i; j++) storeFloat64(l, i * count + j, loadFloat64(row, loadInt32(columns, j)));
  }
  fillVector(scratch, count, 0);
  factorCholesky(l, count, scratch, getElementAddress(scratch, count));
}

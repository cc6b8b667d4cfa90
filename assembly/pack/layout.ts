import { getElementAddress, getByteLength, loadFloat64, loadInt32, storeFloat64 } from "../core/memory";
import { fillVector } from "../core/vector";

/** Rows per band, so that a transposition reads and writes whole cache lines. */
const BAND_HEIGHT: i32 = 8;

/** target = sourceᵀ, for a source of rowCount × columnCount. They must not overlap. */
export function transposeMatrix(
  target: usize,
  targetStride: i32,
  source: usize,
  sourceStride: i32,
  rowCount: i32,
  columnCount: i32,
): void {
  if (rowCount === 1 && targetStride === 1) {
    memory.copy(target, source, getByteLength(columnCount));
    return;
  }
  const sourceStep = getByteLength(sourceStride);
  const targetStep = getByteLength(targetStride);
  for (let top = 0; top < (rowCount & ~1); top += BAND_HEIGHT) {
    const height = getByteLength(min(BAND_HEIGHT, (rowCount & ~1) - top));
    for (let j = 0; j < (columnCount & ~1); j += 2) {
      let sourcePointer = getElementAddress(source, top * sourceStride + j);
      let targetPointer = getElementAddress(target, j * targetStride + top);
      for (
        const end = targetPointer + height;
        targetPointer < end;
        targetPointer += 16, sourcePointer += sourceStep << 1
      ) {
        const upper = v128.load(sourcePointer);
        const lower = v128.load(sourcePointer + sourceStep);
        v128.store(targetPointer, v128.shuffle<f64>(upper, lower, 0, 2));
        v128.store(targetPointer + targetStep, v128.shuffle<f64>(upper, lower, 1, 3));
      }
    }
  }
  if (rowCount & 1)
    for (let j = 0; j < columnCount; j++)
      storeFloat64(target, j * targetStride + rowCount - 1, loadFloat64(source, (rowCount - 1) * sourceStride + j));
  if (columnCount & 1)
    for (let i = 0; i < rowCount; i++)
      storeFloat64(
        target,
        (columnCount - 1) * targetStride + i,
        loadFloat64(source, i * sourceStride + columnCount - 1),
      );
}

/** Copies the lower triangle over the upper. */
export function mirrorLower(a: usize, size: i32): void {
  for (let top = 0; top < size; top += BAND_HEIGHT) {
    const bottom = min(size, top + BAND_HEIGHT);
    transposeMatrix(getElementAddress(a, top), size, getElementAddress(a, top * size), size, bottom - top, top);
    for (let i = top; i < bottom; i++)
      for (let j = top; j < i; j++) storeFloat64(a, j * size + i, loadFloat64(a, i * size + j));
  }
}

/** Returns whether the two triangles have the same bits. */
export function isSymmetric(a: usize, size: i32): bool {
  const step = getByteLength(size);
  let differences = i32x4.splat(0);
  for (let top = 0; top < size; top += 2) {
    // An odd last row is compared together with the one before it.
    const i = max(0, min(top, size - 2));
    let upper = getElementAddress(a, i);
    for (let lower = a + step * i, end = getElementAddress(lower, i); lower < end; lower += 16, upper += 2 * step) {
      const first = v128.load(upper);
      const second = v128.load(upper + step);
      differences = v128.or(differences, v128.xor(v128.load(lower), v128.shuffle<f64>(first, second, 0, 2)));
      differences = v128.or(differences, v128.xor(v128.load(lower + step), v128.shuffle<f64>(first, second, 1, 3)));
    }
    const diagonal = getElementAddress(a, i * (size + 1));
    if (size > 1 && load<u64>(diagonal, 8) !== load<u64>(diagonal + step)) return false;
  }
  return !v128.any_true(differences);
}

export function setIdentity(a: usize, size: i32): void {
  fillVector(a, size * size, 0);
  for (let i = 0; i < size; i++) storeFloat64(a, i * size + i, 1);
}

/** Sets each row of `target` to (source row − center) ∘ scale. A null `scale` is all 1. `target` may be `source`. */
export function centerRows(
  target: usize,
  source: usize,
  sourceStride: i32,
  rowCount: i32,
  columnCount: i32,
  center: usize,
  scale: usize,
): void {
  const pairedByteLength = getByteLength(columnCount & ~1);
  for (
    let row = 0;
    row < rowCount;
    row++, target += getByteLength(columnCount), source += getByteLength(sourceStride)
  ) {
    for (let j: usize = 0; j < pairedByteLength; j += 16) {
      const centered = f64x2.sub(v128.load(source + j), v128.load(center + j));
      v128.store(target + j, scale ? f64x2.mul(centered, v128.load(scale + j)) : centered);
    }
    if (columnCount & 1) {
      const centered = load<f64>(source + pairedByteLength) - load<f64>(center + pairedByteLength);
      store<f64>(target + pairedByteLength, scale ? centered * load<f64>(scale + pairedByteLength) : centered);
    }
  }
}

/** Copies the ascending `columnIndices` (int32) of each row. `target` may be `source`. */
export function gatherColumns(
  target: usize,
  source: usize,
  rowCount: i32,
  columnCount: i32,
  columnIndices: usize,
  selectedCount: i32,
): void {
  for (
    let row = 0;
    row < rowCount;
    row++, target += getByteLength(selectedCount), source += getByteLength(columnCount)
  ) {
    for (let j = 0; j < selectedCount; j++) storeFloat64(target, j, loadFloat64(source, loadInt32(columnIndices, j)));
  }
}

/** aᵢⱼ ← (rowScale[i]·columnScale[j])·aᵢⱼ. A null scale is all 1. Equal scales preserve symmetry exactly. */
export function scaleMatrix(a: usize, rowCount: i32, columnCount: i32, rowScale: usize, columnScale: usize): void {
  const pairedByteLength = getByteLength(columnCount & ~1);
  for (let i = 0; i < rowCount; i++, a += getByteLength(columnCount)) {
    const rowFactor = rowScale ? loadFloat64(rowScale, i) : 1;
    const rowFactors = f64x2.splat(rowFactor);
    for (let j: usize = 0; j < pairedByteLength; j += 16) {
      const factors = columnScale ? f64x2.mul(rowFactors, v128.load(columnScale + j)) : rowFactors;
      v128.store(a + j, f64x2.mul(factors, v128.load(a + j)));
    }
    if (columnCount & 1) {
      const factor = columnScale ? rowFactor * load<f64>(columnScale + pairedByteLength) : rowFactor;
      store<f64>(a + pairedByteLength, factor * load<f64>(a + pairedByteLength));
    }
  }
}

/** sums[j] += Σᵢ aᵢⱼ², and maxima[j] = max(maxima[j], maxᵢ |aᵢⱼ|). */
export function accumulateColumnNorms(sums: usize, maxima: usize, a: usize, rowCount: i32, columnCount: i32): void {
  for (let i = 0; i < rowCount; i++, a += getByteLength(columnCount)) {
    for (let j = 0; j < columnCount; j++) {
      const value = loadFloat64(a, j);
      storeFloat64(sums, j, loadFloat64(sums, j) + value * value);
      if (abs(value) > loadFloat64(maxima, j)) storeFloat64(maxima, j, abs(value));
    }
  }
}

import { getElementAddress, getByteLength, loadFloat64, loadInt32, storeFloat64 } from "../core/memory";

/** 2⁶⁴ divided by the golden ratio. */
const MULTIPLIER: u64 = ((0x9e3779b9 as u64) << 32) | 0x7f4a7c15;

function mixHash(hash: u64, bits: u64): u64 {
  const product = (hash ^ bits ^ (bits >> 32)) * MULTIPLIER;
  return product ^ (product >> 29);
}

/** Writes a 53-bit hash of each row, as a float64. −0 hashes as 0. */
export function hashRows(hashes: usize, rows: usize, rowCount: i32, columnCount: i32): void {
  for (let i = 0; i < rowCount; i++, rows += getByteLength(columnCount)) {
    let hash = MULTIPLIER;
    for (let j = 0; j < columnCount; j++) {
      const bits = load<u64>(getElementAddress(rows, j));
      hash = mixHash(hash, bits << 1 ? bits : 0);
    }
    storeFloat64(hashes, i, (mixHash(hash, 0) >> 11) as f64);
  }
}

/**
 * With u = (row − class mean) ∘ scale, adds weight·(Σu²)² to sums[class] or, if `isPerColumn`, weight·uⱼ⁴ to
 * sums[class][j]. Null `weights` are all 1.
 */
export function addFourthMoments(
  sums: usize,
  rows: usize,
  rowCount: i32,
  columnCount: i32,
  classIndices: usize,
  weights: usize,
  means: usize,
  scale: usize,
  isPerColumn: bool,
): void {
  for (let i = 0; i < rowCount; i++, rows += getByteLength(columnCount)) {
    const weight = weights ? loadFloat64(weights, i) : 1;
    if (weight === 0) continue;
    const classIndex = loadInt32(classIndices, i);
    const mean = getElementAddress(means, classIndex * columnCount);
    let total: f64 = 0;
    for (let j = 0; j < columnCount; j++) {
      const u = (loadFloat64(rows, j) - loadFloat64(mean, j)) * loadFloat64(scale, j);
      if (isPerColumn)
        storeFloat64(
          sums,
          classIndex * columnCount + j,
          loadFloat64(sums, classIndex * columnCount + j) + weight * (u * u) * (u * u),
        );
      else total += u * u;
    }
    if (!isPerColumn) storeFloat64(sums, classIndex, loadFloat64(sums, classIndex) + weight * total * total);
  }
}

// Squared distances of rows from class centers, in the layout [class][row].
import { getElementAddress, getByteLength, loadFloat64, storeFloat64 } from "../core/memory";
import { sumLanes } from "../core/vector";

/** Σ weights·(row − center)² for each of `classCount` centers. A `weightStride` of 0 shares one row of weights. */
export function computeDiagonalDistances(
  distances: usize,
  rows: usize,
  rowCount: i32,
  columnCount: i32,
  centers: usize,
  classCount: i32,
  weights: usize,
  weightStride: i32,
): void {
  const pairedByteLength = getByteLength(columnCount & ~1);
  for (
    let k = 0;
    k < classCount;
    k++,
      centers += getByteLength(columnCount),
      weights += getByteLength(weightStride),
      distances += getByteLength(rowCount)
  ) {
    // Two rows share each load of the center and the weights. An odd last row is computed twice.
    for (let i = 0; i < rowCount; i += 2) {
      const secondRow = min(i + 1, rowCount - 1);
      const first = getElementAddress(rows, i * columnCount),
        second = getElementAddress(rows, secondRow * columnCount);
      let sum0 = f64x2.splat(0),
        sum1 = sum0;
      for (let j: usize = 0; j < pairedByteLength; j += 16) {
        const center = v128.load(centers + j),
          weight = v128.load(weights + j);
        const d0 = f64x2.sub(v128.load(first + j), center),
          d1 = f64x2.sub(v128.load(second + j), center);
        sum0 = f64x2.add(sum0, f64x2.mul(f64x2.mul(d0, weight), d0));
        sum1 = f64x2.add(sum1, f64x2.mul(f64x2.mul(d1, weight), d1));
      }
      let total0 = sumLanes(sum0),
        total1 = sumLanes(sum1);
      if (columnCount & 1) {
        const center = load<f64>(centers + pairedByteLength),
          weight = load<f64>(weights + pairedByteLength);
        const d0 = load<f64>(first + pairedByteLength) - center,
          d1 = load<f64>(second + pairedByteLength) - center;
        total0 += d0 * weight * d0;
        total1 += d1 * weight * d1;
      }
      storeFloat64(distances, i, total0);
      storeFloat64(distances, secondRow, total1);
    }
  }
}

/**
 * Completes Woodbury's identity in place: `distances` ← max(0, `euclidean` − scale·`distances`) / ridge. A difference that
 * is not finite is not clamped.
 */
export function applyWoodbury(distances: usize, euclidean: usize, length: i32, scale: f64, ridge: f64): void {
  for (let i = 0; i < length; i++) {
    const residual = loadFloat64(euclidean, i) - scale * loadFloat64(distances, i);
    storeFloat64(distances, i, (isFinite(residual) ? max(0, residual) : residual) / ridge);
  }
}

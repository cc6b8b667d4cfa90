// Packs a lower-triangular M and a bias vector b for score/quadratic.ts. A panel holds the elements of b of its rows, then
// their elements of M by column, up to the diagonal of its last row. Only the first panel may be short; zeros precede its rows.
import { TRIANGLE_PANEL_HEIGHT } from "../core/block-sizes";
import { getElementAddress, loadFloat64, storeFloat64 } from "../core/memory";

/** Returns the size in bytes of a packed triangle whose elements have `elementSize` bytes. */
export function getPackedByteLength(size: i32, elementSize: i32): i32 {
  let columnCount = 0;
  for (let bottom = size; bottom > 0; bottom -= TRIANGLE_PANEL_HEIGHT) columnCount += 1 + bottom;
  return TRIANGLE_PANEL_HEIGHT * elementSize * columnCount;
}

function packPanels<T>(packed: usize, lower: usize, biases: usize, size: i32): void {
  const columnStep = TRIANGLE_PANEL_HEIGHT * sizeof<T>();
  const byteLength = getPackedByteLength(size, sizeof<T>() as i32);
  memory.fill(packed, 0, byteLength);
  packed += byteLength;
  for (let bottom = size; bottom > 0; bottom -= TRIANGLE_PANEL_HEIGHT) {
    const top = bottom - TRIANGLE_PANEL_HEIGHT;
    packed -= columnStep * (1 + bottom);
    for (let i = max(0, top); i < bottom; i++) {
      const element = packed + (i - top) * sizeof<T>();
      const row = getElementAddress(lower, i * size);
      store<T>(element, loadFloat64(biases, i) as T);
      for (let j = 0; j <= i; j++) store<T>(element + columnStep * (j + 1), loadFloat64(row, j) as T);
    }
  }
}

/** Packs `lower` (size × size) and `biases` as float32 if `elementSize` is 4, otherwise as float64. */
export function packTriangle(packed: usize, lower: usize, biases: usize, size: i32, elementSize: i32): void {
  if (elementSize === 4) packPanels<f32>(packed, lower, biases, size);
  else packPanels<f64>(packed, lower, biases, size);
}

/** biases = −lower·center. Returns maxᵢ Σⱼ |lowerᵢⱼ·centerⱼ|, which scales their rounding error. */
export function computeTriangleBiases(biases: usize, lower: usize, center: usize, size: i32): f64 {
  let maxMagnitude: f64 = 0;
  for (let i = 0; i < size; i++) {
    let bias: f64 = 0;
    let magnitude: f64 = 0;
    for (let j = 0; j <= i; j++) {
      const term = loadFloat64(lower, i * size + j) * loadFloat64(center, j);
      bias -= term;
      magnitude += abs(term);
    }
    storeFloat64(biases, i, bias);
    maxMagnitude = max(maxMagnitude, magnitude);
  }
  return maxMagnitude;
}

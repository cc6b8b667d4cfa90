// Matrices are flat and row-major, and every inner loop accesses memory sequentially.

/** Returns the lower triangular L with LLᵀ = A. Reads the lower triangle of the positive definite `a`. */
export function factorCholesky(a: Float64Array, size: number): Float64Array {
  const factor = new Float64Array(size * size);
  for (let i = 0; i < size; i++) {
    const rowOffset = i * size;
    for (let j = 0; j <= i; j++) {
      const pivotOffset = j * size;
      let sum = a[rowOffset + j];
      for (let k = 0; k < j; k++) sum -= factor[rowOffset + k] * factor[pivotOffset + k];
      factor[rowOffset + j] = i === j ? Math.sqrt(sum) : sum / factor[pivotOffset + j];
    }
  }
  return factor;
}

/** Computes target[targetOffset + j] += scale · source[sourceOffset + j] for j in [0, length). */
export function addScaled(
  target: Float64Array,
  targetOffset: number,
  source: Float64Array,
  sourceOffset: number,
  length: number,
  scale: number,
): void {
  for (let j = 0; j < length; j++) target[targetOffset + j] += scale * source[sourceOffset + j];
}

/** Returns L⁻¹B, for B with `size` rows. */
export function solveLower(factor: Float64Array, size: number, b: Float64Array): Float64Array {
  const x = b.slice();
  const columnCount = b.length / size;
  for (let i = 0; i < size; i++) {
    for (let k = 0; k < i; k++) addScaled(x, i * columnCount, x, k * columnCount, columnCount, -factor[i * size + k]);
    const reciprocal = 1 / factor[i * size + i];
    for (let j = i * columnCount; j < (i + 1) * columnCount; j++) x[j] *= reciprocal;
  }
  return x;
}

/** Returns L⁻ᵀB, for B with `size` rows. */
export function solveLowerTransposed(factor: Float64Array, size: number, b: Float64Array): Float64Array {
  const x = b.slice();
  const columnCount = b.length / size;
  for (let i = size - 1; i >= 0; i--) {
    const reciprocal = 1 / factor[i * size + i];
    for (let j = i * columnCount; j < (i + 1) * columnCount; j++) x[j] *= reciprocal;
    for (let k = 0; k < i; k++) addScaled(x, k * columnCount, x, i * columnCount, columnCount, -factor[i * size + k]);
  }
  return x;
}

/** Returns (LLᵀ)⁻¹B, for B with `size` rows. */
export function solveCholesky(factor: Float64Array, size: number, b: Float64Array): Float64Array {
  return solveLowerTransposed(factor, size, solveLower(factor, size, b));
}

/** Returns the transpose of `a`, which has `rowCount` rows. */
export function transposeMatrix(a: Float64Array, rowCount: number): Float64Array {
  const columnCount = a.length / rowCount;
  const transposed = new Float64Array(a.length);
  for (let i = 0; i < rowCount; i++) {
    for (let j = 0; j < columnCount; j++) transposed[j * rowCount + i] = a[i * columnCount + j];
  }
  return transposed;
}

/** Returns the `size` × `size` identity matrix. */
export function createIdentity(size: number): Float64Array {
  const matrix = new Float64Array(size * size);
  for (let i = 0; i < size; i++) matrix[i * size + i] = 1;
  return matrix;
}

/** Returns the sum of a[aOffset + j] · b[bOffset + j] for j in [0, length). */
export function computeDot(a: Float64Array, aOffset: number, b: Float64Array, bOffset: number, length: number): number {
  let sum = 0;
  for (let j = 0; j < length; j++) sum += a[aOffset + j] * b[bOffset + j];
  return sum;
}

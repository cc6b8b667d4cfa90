import {
  addScaled,
  computeDot,
  createIdentity,
  factorCholesky,
  solveLower,
  solveLowerTransposed,
  transposeMatrix,
} from "./linalg.ts";

/** Eigenvalues in ascending order, and one eigenvector per row of `vectors`. */
export interface EigenDecomposition {
  values: Float64Array;
  vectors: Float64Array;
}

interface Tridiagonal {
  diagonal: Float64Array;
  offDiagonal: Float64Array;
  /** One basis vector per row. */
  basis: Float64Array;
}

/** Householder reduction. The vector v of each reflector I − vvᵀ is stored in the row that it zeroes. */
function reduceToTridiagonal(matrix: Float64Array, size: number): Tridiagonal {
  const a = matrix.slice();
  const offDiagonal = new Float64Array(size);
  const w = new Float64Array(size);
  for (let k = 0; k < size - 1; k++) {
    const length = size - k - 1;
    const vOffset = k * size + k + 1;
    const norm = Math.sqrt(computeDot(a, vOffset, a, vOffset, length)) * (a[vOffset] < 0 ? -1 : 1);
    if (norm === 0) continue;
    offDiagonal[k] = -norm;
    a[vOffset] += norm;
    const scale = 1 / Math.sqrt(norm * a[vOffset]);
    for (let j = 0; j < length; j++) a[vOffset + j] *= scale;
    for (let i = 0; i < length; i++) w[i] = computeDot(a, vOffset + (i + 1) * size, a, vOffset, length);
    addScaled(w, 0, a, vOffset, length, -0.5 * computeDot(w, 0, a, vOffset, length));
    for (let i = 0; i < length; i++) {
      const rowOffset = vOffset + (i + 1) * size;
      const vi = a[vOffset + i];
      const wi = w[i];
      for (let j = 0; j < length; j++) a[rowOffset + j] -= vi * w[j] + wi * a[vOffset + j];
    }
  }
  const basis = createIdentity(size);
  for (let k = size - 2; k >= 0; k--) {
    const length = size - k - 1;
    const vOffset = k * size + k + 1;
    for (let rowOffset = vOffset + size; rowOffset < basis.length; rowOffset += size) {
      addScaled(basis, rowOffset, a, vOffset, length, -computeDot(basis, rowOffset, a, vOffset, length));
    }
  }
  return { diagonal: Float64Array.from(w, (_, i) => a[i * size + i]), offDiagonal, basis };
}

/** Applies one implicit QR step with a Wilkinson shift to the unreduced block [firstIndex, lastIndex]. */
function applyQrStep({ diagonal: d, offDiagonal: e, basis }: Tridiagonal, firstIndex: number, lastIndex: number): void {
  const size = d.length;
  const halfDifference = (d[lastIndex - 1] - d[lastIndex]) / 2;
  const root = (halfDifference < 0 ? -1 : 1) * Math.hypot(halfDifference, e[lastIndex - 1]);
  const shift = d[lastIndex] - e[lastIndex - 1] ** 2 / (halfDifference + root);
  let x = d[firstIndex] - shift;
  let bulge = e[firstIndex];
  for (let k = firstIndex; k < lastIndex; k++) {
    const radius = Math.sqrt(x * x + bulge * bulge);
    const cos = x / radius;
    const sin = bulge / radius;
    if (k > firstIndex) e[k - 1] = radius;
    const rotationTerm = sin * (d[k + 1] - d[k]) + 2 * cos * e[k];
    d[k] += sin * rotationTerm;
    d[k + 1] -= sin * rotationTerm;
    x = e[k] = cos * rotationTerm - e[k];
    if (k + 1 < lastIndex) {
      bulge = sin * e[k + 1];
      e[k + 1] *= cos;
    }
    for (let j = k * size; j < (k + 1) * size; j++) {
      const upper = basis[j];
      const lower = basis[j + size];
      basis[j] = cos * upper + sin * lower;
      basis[j + size] = cos * lower - sin * upper;
    }
  }
}

/** Returns the eigendecomposition of the symmetric matrix `a`. */
export function solveSymmetricEigenproblem(a: Float64Array, size: number): EigenDecomposition {
  const reduced = reduceToTridiagonal(a, size);
  const { diagonal, offDiagonal, basis } = reduced;
  const deflationTolerance = Number.EPSILON * Math.max(...diagonal.map(Math.abs), ...offDiagonal.map(Math.abs));
  for (let lastIndex = size - 1; lastIndex > 0;) {
    let firstIndex = lastIndex;
    while (firstIndex > 0 && Math.abs(offDiagonal[firstIndex - 1]) > deflationTolerance) firstIndex--;
    if (firstIndex === lastIndex) lastIndex--;
    else applyQrStep(reduced, firstIndex, lastIndex);
  }
  const sortedIndices = [...diagonal.keys()].sort((i, j) => diagonal[i] - diagonal[j]);
  const vectors = new Float64Array(size * size);
  sortedIndices.forEach((sourceIndex, targetIndex) =>
    vectors.set(basis.subarray(sourceIndex * size, (sourceIndex + 1) * size), targetIndex * size),
  );
  return { values: Float64Array.from(sortedIndices, (i) => diagonal[i]), vectors };
}

/** Solves Av = λBv, for a symmetric A and a positive definite B. */
export function solveGeneralizedEigenproblem(a: Float64Array, b: Float64Array, size: number): EigenDecomposition {
  const factor = factorCholesky(b, size);
  const whitened = solveLower(factor, size, transposeMatrix(solveLower(factor, size, a), size));
  const { values, vectors } = solveSymmetricEigenproblem(whitened, size);
  return { values, vectors: transposeMatrix(solveLowerTransposed(factor, size, transposeMatrix(vectors, size)), size) };
}

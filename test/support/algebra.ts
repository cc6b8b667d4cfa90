/** Naive linear algebra on arrays of rows, independent of the kernels. */
import type { Random } from "./random.ts";
import type { Rows } from "./tables.ts";

export const computeSum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);
export const subtractVectors = (a: readonly number[], b: readonly number[]) => a.map((value, i) => value - b[i]);
export const createRange = (length: number) => Array.from({ length }, (_, i) => i);
export const createSquareMatrix = (size: number, getElement: (i: number, j: number) => number): Rows =>
  createRange(size).map((i) => createRange(size).map((j) => getElement(i, j)));
export const createDiagonalMatrix = (values: readonly number[]) =>
  createSquareMatrix(values.length, (i, j) => (i === j ? values[i] : 0));
export const createIdentityMatrix = (size: number) => createSquareMatrix(size, (i, j) => Number(i === j));
export const transposeMatrix = (A: Rows) => A[0].map((_, j) => A.map((row) => row[j]));

/** Returns the sum of a[i] · b[i] for i in [0, length). */
export function computeDotProduct(a: readonly number[], b: readonly number[], length = a.length): number {
  let total = 0;
  for (let i = 0; i < length; i++) total += a[i] * b[i];
  return total;
}

export function multiplyMatrices(A: Rows, B: Rows): Rows {
  const columns = transposeMatrix(B);
  return A.map((row) => columns.map((column) => computeDotProduct(row, column)));
}

/** Returns the lower triangular L with L Lᵀ = A. */
export function computeCholeskyFactor(A: Rows): Rows {
  const L = createSquareMatrix(A.length, () => 0);
  for (let i = 0; i < A.length; i++) {
    for (let j = 0; j <= i; j++) {
      const residual = A[i][j] - computeDotProduct(L[i], L[j], j);
      L[i][j] = i === j ? Math.sqrt(residual) : residual / L[j][j];
    }
  }
  return L;
}

/** Returns z with L z = b, by forward substitution. */
export function solveLowerTriangular(L: Rows, b: readonly number[]): number[] {
  const z: number[] = [];
  b.forEach((value, i) => z.push((value - computeDotProduct(L[i], z, i)) / L[i][i]));
  return z;
}

/** Returns a symmetric matrix with these eigenvalues, by applying four random Householder reflections. */
export function createSymmetricMatrix(eigenvalues: readonly number[], random: Random): Rows {
  let A = createDiagonalMatrix(eigenvalues);
  for (const direction of random.nextNormalRows(4, eigenvalues.length)) {
    const norm = Math.hypot(...direction);
    const v = direction.map((value) => value / norm);
    const Av = A.map((row) => computeDotProduct(row, v));
    const vAv = computeDotProduct(v, Av);
    A = A.map((row, i) => row.map((value, j) => value - 2 * (v[i] * Av[j] + Av[i] * v[j]) + 4 * vAv * (v[i] * v[j])));
  }
  return A;
}

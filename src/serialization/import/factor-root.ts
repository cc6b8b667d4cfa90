import { factorCholesky } from "../../backend/wasm/cholesky.ts";
import { computeGram, scaleColumns } from "../../backend/wasm/products.ts";
import * as json from "../../data/json.ts";
import { computeDotProduct, getDiagonal, getRow, mapValues } from "../../data/matrix.ts";

/** Forming R·Rᵀ squares the condition number. Below this fraction of its variance, a squared pivot would lose 1e-11. */
const MIN_RELATIVE_PIVOT = 1e-5;

/** Returns the L of R = L·Q by modified Gram-Schmidt, which is backward stable for L. */
function orthogonalizeRows(root: Float64Array, size: number): Float64Array {
  const [basis, factor] = [root.slice(), new Float64Array(size * size)];
  for (let i = 0; i < size; i++) {
    const row = getRow(basis, size, i);
    for (let j = 0; j < i; j++) {
      const direction = getRow(basis, size, j);
      const coordinate = (factor[i * size + j] = computeDotProduct(row, direction));
      for (let k = 0; k < size; k++) row[k] -= coordinate * direction[k];
    }
    const norm = (factor[i * (size + 1)] = Math.sqrt(computeDotProduct(row, row)));
    json.assertValid(norm > 0 && norm < Infinity, `the covariance is singular or overflows in column ${i}`);
    for (let k = 0; k < size; k++) row[k] /= norm;
  }
  return factor;
}

/** Returns the Cholesky factor of R·Rᵀ for a square `root` R, even if that product is singular to float64. */
export function factorRoot(root: Float64Array, size: number): Float64Array {
  const isTriangular = root.every((value, i) =>
    i % (size + 1) === 0 ? value !== 0 : value === 0 || i % size < i / size,
  );
  if (isTriangular) return scaleColumns(root, mapValues(getDiagonal(root, size), Math.sign));
  const { factor, skippedColumns } = factorCholesky(computeGram(root, size, size), size, {
    relativeTolerance: MIN_RELATIVE_PIVOT,
  });
  return skippedColumns.length === 0 ? factor : orthogonalizeRows(root, size);
}

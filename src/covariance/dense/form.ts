import { factorCholesky, invertFactor, solveCholesky } from "../../backend/wasm/cholesky.ts";
import { computeColumnGram, computeGram, multiplyMatrices, sumLogs } from "../../backend/wasm/products.ts";
import {
  areAllEqual,
  computeDotProduct,
  createRange,
  gatherRows,
  getDiagonal,
  getRow,
  mapValues,
} from "../../data/matrix.ts";
import type { ColumnPrecision, CovarianceOperations, DenseCovariances } from "../covariances.ts";

/** Returns the covariances R·Rᵀ for the rows `rowIndices` of each of `roots`, or undefined if one is singular. */
export function factorRows(
  roots: readonly Float64Array[],
  columnCount: number,
  rowIndices: Int32Array,
): DenseCovariances | undefined {
  const size = rowIndices.length;
  const options = { relativeTolerance: 4 * Number.EPSILON };
  const results = roots.map((root) =>
    factorCholesky(computeGram(gatherRows(root, columnCount, rowIndices), size, columnCount), size, options),
  );
  if (results.some(({ skippedColumns }) => skippedColumns.length > 0)) return undefined;
  return { form: "dense", size, factors: results.map(({ factor }) => factor) };
}

/** Returns the squared norm of each row of `matrix`. */
export function sumRowSquares(matrix: Float64Array, rowCount: number, length: number): Float64Array {
  return mapValues(createRange(rowCount), (i) =>
    computeDotProduct(getRow(matrix, length, i), getRow(matrix, length, i)),
  );
}

function invertCovariance(factor: Float64Array, size: number): ColumnPrecision {
  const values = computeColumnGram(invertFactor(factor, size), size, size);
  const diagonal = getDiagonal(values, size);
  const variances = sumRowSquares(factor, size, size);
  // Removing a column removes at most one near dependence, and each of those has a small pivot. So the median remains.
  const inversePivots = mapValues(getDiagonal(factor, size), (root, j) => variances[j] / (root * root)).sort();
  return {
    values,
    rank: -1,
    variances,
    diagonal,
    sensitivities: diagonal,
    marginalCondition: inversePivots[size >> 1],
  };
}

export function createDenseForm({ form, size, factors }: DenseCovariances): CovarianceOperations {
  return {
    count: factors.length,
    countValues: () => (factors.length * size * (size + 1)) / 2,
    computeLogDeterminants: () => Float64Array.from(factors, (factor) => 2 * sumLogs(getDiagonal(factor, size))),
    createDistanceOperation: (centers, classCount) => ({ type: "triangularDistance", centers, classCount, factors }),
    findShared: () => (areAllEqual(factors) ? { form, size, factors: [factors[0]] } : undefined),
    solve: (rows, index = 0) => solveCholesky(factors[index], size, rows),
    computeVariance(w) {
      const image = multiplyMatrices(w, 1, factors[0], size, size);
      return computeDotProduct(image, image);
    },
    invert: () => ({ precisions: factors.map((factor) => invertCovariance(factor, size)), breakEvenCount: size >> 1 }),
    marginalize: (retainedIndices) => factorRows(factors, size, retainedIndices),
  };
}

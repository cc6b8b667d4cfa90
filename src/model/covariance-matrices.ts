import { computeGram, scaleRows, transposeMatrix } from "../backend/wasm/products.ts";
import type { Covariances } from "../covariance/covariances.ts";
import { checkSize } from "../data/limits.ts";
import { mapValues, scatterColumns, scatterRows, type Matrix } from "../data/matrix.ts";
import { requireColumnCovariances } from "./gaussians.ts";
import type { Gaussians } from "./parameters.ts";

/** Returns covariance `index` as a size × size matrix. */
function expandCovariance(covariances: Covariances, index: number): Float64Array {
  const { form, size } = covariances;
  if (form === "dense") return computeGram(covariances.factors[index], size, size);
  if (form === "diagonal") {
    const matrix = new Float64Array(size * size);
    covariances.variances[index].forEach((variance, j) => (matrix[j * (size + 1)] = variance));
    return matrix;
  }
  const { scale, basis, parts } = covariances;
  const { ridge, start, roots } = parts[index];
  const weightedBasis = scaleRows(basis.subarray(start * size, (start + roots.length) * size), roots);
  const root = scaleRows(
    transposeMatrix(weightedBasis, roots.length, size),
    mapValues(scale, (value) => 1 / value),
  );
  const matrix = computeGram(root, size, roots.length);
  scale.forEach((value, j) => (matrix[j * (size + 1)] += ridge / value / value));
  return matrix;
}

/** Returns each covariance as a p × p matrix, with zeros in the ignored columns. */
export function computeCovarianceMatrices(gaussians: Gaussians): Matrix[] {
  const { columnCount, usedColumns, covariances } = gaussians;
  const { count } = requireColumnCovariances(gaussians, "the covariance");
  checkSize("covariances", "the covariances", [count, columnCount, columnCount], "Use mahalanobis for distances.");
  return Array.from({ length: count }, (_, index) => {
    const data = new Float64Array(columnCount * columnCount);
    const rows = scatterColumns(expandCovariance(covariances!, index), usedColumns.length, columnCount, usedColumns);
    scatterRows(data, rows, usedColumns);
    return { data, rows: columnCount, cols: columnCount };
  });
}

// The marginal of a Gaussian is a Gaussian, so each set of missing columns has a smaller model.
import { factorCholesky } from "../backend/wasm/cholesky.ts";
import { computeGram, multiplyMatrices, sumMatrices } from "../backend/wasm/products.ts";
import type { DenseCovariances, RedundantColumns } from "../covariance/covariances.ts";
import { factorRows } from "../covariance/dense/form.ts";
import { createRange, gatherRows, mapValues } from "../data/matrix.ts";
import { requireCovariances } from "./gaussians.ts";
import type { Gaussians } from "./parameters.ts";

/** A redundant column stands in if the observed columns leave this many times the variance that all columns leave. */
const MIN_VARIANCE_RATIO = 100;

/** Returns the marginal on the used columns `retainedIndices`, and on each observed redundant column that adds to them. */
function substituteColumns(
  gaussians: Gaussians,
  { columns, coefficients, variances }: RedundantColumns,
  retainedIndices: Int32Array,
  missingColumns: ReadonlySet<number>,
): Gaussians | undefined {
  const { size, factors } = gaussians.covariances as DenseCovariances;
  // With Σ = L·Lᵀ, the rows of [L; β·L] factor the covariance of the used and the redundant columns.
  const roots = factors.map((factor) => {
    const root = new Float64Array((size + columns.length) * size);
    root.set(factor);
    root.set(multiplyMatrices(coefficients, columns.length, factor, size, size), factor.length);
    return root;
  });
  const allColumns = Int32Array.from([...gaussians.usedColumns, ...columns]);
  const substitutes = createRange(allColumns.length).filter((i) => i >= size && !missingColumns.has(allColumns[i]));
  const observed = Int32Array.from([...retainedIndices, ...substitutes]);
  const sum = sumMatrices(roots.map((root) => computeGram(gatherRows(root, size, observed), observed.length, size)));
  const absoluteTolerances = mapValues(observed, (i) => MIN_VARIANCE_RATIO * roots.length * (variances[i - size] ?? 0));
  const { skippedColumns } = factorCholesky(sum, observed.length, { absoluteTolerances });
  const indices = observed
    .filter((i, position) => i < size || !skippedColumns.includes(position))
    .sort((i, j) => allColumns[i] - allColumns[j]);
  const covariances = factorRows(roots, size, indices);
  return (
    covariances && { ...gaussians, usedColumns: indices.map((i) => allColumns[i]), covariances, redundant: undefined }
  );
}

/** Returns the Gaussians without `missingColumns`, or undefined if a covariance is numerically singular. */
export function marginalizeGaussians(gaussians: Gaussians, missingColumns: ReadonlySet<number>): Gaussians | undefined {
  const { usedColumns, redundant } = gaussians;
  const retainedIndices = createRange(usedColumns.length).filter((i) => !missingColumns.has(usedColumns[i]));
  const substituted =
    redundant?.columns.some((column) => !missingColumns.has(column)) &&
    substituteColumns(gaussians, redundant, retainedIndices, missingColumns);
  if (substituted) return substituted;
  const covariances =
    retainedIndices.length > 0
      ? requireCovariances(gaussians, "marginal distributions").marginalize(retainedIndices)
      : ({ form: "diagonal", size: 0, variances: [new Float64Array(0)] } as const);
  return (
    covariances && {
      ...gaussians,
      usedColumns: retainedIndices.map((i) => usedColumns[i]),
      covariances,
      redundant: undefined,
    }
  );
}

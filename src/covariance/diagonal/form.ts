import { sumLogs } from "../../backend/wasm/products.ts";
import { areAllEqual, gatherColumns, mapValues, sumValues } from "../../data/matrix.ts";
import type { CovarianceOperations, DiagonalCovariances } from "../covariances.ts";

export function createDiagonalForm({ form, size, variances }: DiagonalCovariances): CovarianceOperations {
  return {
    count: variances.length,
    countValues: () => variances.length * size,
    computeLogDeterminants: () => Float64Array.from(variances, sumLogs),
    createDistanceOperation(centers, classCount) {
      const precisions = new Float64Array(variances.length * size);
      variances.forEach((row, k) =>
        precisions.set(
          mapValues(row, (variance) => 1 / variance),
          k * size,
        ),
      );
      return { type: "diagonalDistance", centers, classCount, precisions };
    },
    findShared: () => (areAllEqual(variances) ? { form, size, variances: [variances[0]] } : undefined),
    solve: (rows, index = 0) => mapValues(rows, (value, i) => value / variances[index][i % size]),
    computeVariance: (w) => sumValues(mapValues(w, (value, j) => value * value * variances[0][j])),
    invert: () => undefined,
    marginalize: (retainedIndices) => ({
      form,
      size: retainedIndices.length,
      variances: variances.map((row) => gatherColumns(row, size, retainedIndices)),
    }),
  };
}

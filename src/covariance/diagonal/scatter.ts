import { computeSquaredNorm } from "../../backend/wasm/products.ts";
import { mapValues } from "../../data/matrix.ts";
import type { EstimationContext, ScatterCoefficients } from "../estimation-context.ts";
import { selectCenters, type ScatterRepresentation } from "../scatter.ts";

/** Scatter as variances only. */
export function createDiagonalScatter(context: EstimationContext): ScatterRepresentation {
  const { usedColumns, roundingVariances } = context;
  const computeScaledVariances = (coefficients: ScatterCoefficients): Float64Array =>
    mapValues(context.computeVariances(coefficients), (variance, i) => variance / context.target[i]);
  return {
    canPool: true,
    factorCovariances(allCoefficients) {
      const variances = allCoefficients.map((coefficients) => context.computeVariances(coefficients));
      for (const [k, { index, ridge }] of allCoefficients.entries()) {
        const columns = usedColumns.filter((_, i) =>
          ridge > 0 ? 1 / variances[k][i] === Infinity : variances[k][i] <= roundingVariances[i],
        );
        if (columns.length > 0) return { form: "singular", index, columns: [...columns] };
      }
      return { form: "diagonal", size: usedColumns.length, variances };
    },
    computeSquaredNorm: (coefficients) => computeSquaredNorm({ matrices: [computeScaledVariances(coefficients)] }),
    prepareRidgePaths: (queries) => (coefficients, usesAllCenters) => ({
      matrix: computeScaledVariances(coefficients),
      queries: selectCenters(queries, coefficients.index, usesAllCenters),
    }),
  };
}

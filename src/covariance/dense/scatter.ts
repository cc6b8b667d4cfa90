import { factorCholesky, type Cholesky } from "../../backend/wasm/cholesky.ts";
import { computeSquaredNorm, sumMatrices, type MatrixExpression } from "../../backend/wasm/products.ts";
import { mapValues } from "../../data/matrix.ts";
import type { CovarianceCoefficients, EstimationContext, ScatterCoefficients } from "../estimation-context.ts";
import { selectCenters, type ScatterRepresentation } from "../scatter.ts";
import { arePivotsResolved, findDependentColumns, SMALL_PIVOT } from "./rank.ts";

/** With a ridge, a pivot below this fraction of its variance is rounding error. */
const RIDGE_TOLERANCE = 1e-14;

/** With γ = 1 a covariance is diagonal, and needs no O(p³) factorization. */
function factorDiagonal(variances: Float64Array): Cholesky {
  const size = variances.length;
  const factor = new Float64Array(size * size);
  variances.forEach((variance, j) => (factor[j * (size + 1)] = Math.sqrt(variance)));
  return {
    factor,
    skippedColumns: [...variances.keys()].filter((j) => !(variances[j] > 0 && variances[j] < Infinity)),
  };
}

/** Scatter as p × p matrices. `scatters` are on the columns in use. */
export function createDenseScatter(
  context: EstimationContext,
  scatters: readonly Float64Array[],
): ScatterRepresentation {
  const size = context.usedColumns.length;
  let pooledSum: Float64Array | undefined;
  const getPooledScatter = (): Float64Array =>
    (pooledSum ??= scatters.length === 1 ? scatters[0] : sumMatrices(scatters));

  function createExpression(
    { index, classScatter, pooledScatter }: ScatterCoefficients,
    scale?: Float64Array,
  ): MatrixExpression {
    if (pooledScatter === 0) return { matrices: [scatters[index]], coefficients: [classScatter], scale };
    const pooled = getPooledScatter();
    return {
      matrices: classScatter === 0 ? [pooled] : [pooled, scatters[index]],
      coefficients: [pooledScatter, classScatter],
      scale,
    };
  }

  function factorCovariance(coefficients: CovarianceCoefficients, rejectsSmallPivots: boolean): Cholesky {
    const [expression, { classScatter, pooledScatter }] = [createExpression(coefficients), coefficients];
    if (coefficients.ridge > 0) {
      const ridge = mapValues(context.target, (value) => coefficients.ridge * value);
      if (classScatter === 0 && pooledScatter === 0) return factorDiagonal(ridge);
      return factorCholesky(expression, size, { ridge, relativeTolerance: RIDGE_TOLERANCE });
    }
    const absoluteTolerances = context.roundingVariances;
    const strict = factorCholesky(expression, size, { relativeTolerance: SMALL_PIVOT, absoluteTolerances });
    if (rejectsSmallPivots || strict.skippedColumns.length === 0) return strict;
    const full = factorCholesky(expression, size, { relativeTolerance: Number.EPSILON, absoluteTolerances });
    if (full.skippedColumns.length > 0) return full;
    return arePivotsResolved(context, full.factor, context.computeVariances(coefficients)) ? full : strict;
  }

  const toTableColumns = (indices: readonly number[]): number[] => indices.map((i) => context.usedColumns[i]);

  return {
    canPool: true,
    factorCovariances(allCoefficients, rejectsSmallPivots = false) {
      const factors: Float64Array[] = [];
      for (const coefficients of allCoefficients) {
        const { factor, skippedColumns } = factorCovariance(coefficients, rejectsSmallPivots);
        if (skippedColumns.length > 0)
          return { form: "singular", index: coefficients.index, columns: toTableColumns(skippedColumns) };
        factors.push(factor);
      }
      return { form: "dense", size, factors };
    },
    findDependentColumns: (requiredColumns) =>
      findDependentColumns(context, getPooledScatter(), scatters, requiredColumns),
    computeSquaredNorm: (coefficients) => computeSquaredNorm(createExpression(coefficients, context.computeScale())),
    prepareRidgePaths: (queries) => (coefficients, usesAllCenters) => ({
      matrix: createExpression(coefficients, context.computeScale()),
      queries: selectCenters(queries, coefficients.index, usesAllCenters),
    }),
  };
}

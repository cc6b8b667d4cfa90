// Scores one fold's held-out rows under a range of covariances.
import { scaleColumns } from "../backend/wasm/products.ts";
import { computeRidgePath, type DistanceQueries } from "../backend/wasm/ridge-path.ts";
import { computeResiduals } from "../backend/wasm/rows.ts";
import type { Dataset } from "../data/dataset.ts";
import { getRow, subtractRow } from "../data/matrix.ts";
import { runEstimator } from "../statistics/passes.ts";
import { createScatterRepresentation } from "./create-scatter.ts";
import type { EstimationContext } from "./estimation-context.ts";

/** One γ for all covariances, or one for each. */
export type ShrinkageValues = readonly number[];

function createQueries(context: EstimationContext, { table }: Dataset, rowIndices: Int32Array): DistanceQueries {
  const means = context.getUsedMeans();
  const scale = context.computeScale();
  const origin = getRow(means, scale.length, 0);
  return {
    rows: computeResiduals({ table, rowIndices, columnIndices: context.usedColumns, centers: origin, scale }),
    rowCount: rowIndices.length,
    centers: scaleColumns(subtractRow(means, origin), scale),
    centerCount: context.classCount,
  };
}

/** Returns the log-likelihoods of the held-out rows as [class][row] for each of `shrinkages`; undefined if singular. */
export type FoldScorer = (pooling: number, shrinkages: readonly ShrinkageValues[]) => (Float64Array | undefined)[];

/** `context` is the fit of `training`, in which the rows `rowIndices` have weight 0. `ridgeFactor` multiplies each ridge. */
export function createFoldScorer(
  context: EstimationContext,
  training: Dataset,
  rowIndices: Int32Array,
  fullContext: EstimationContext,
  ridgeFactor = 1,
): FoldScorer {
  if (context.usedColumns.length === 0)
    return (_, shrinkages) => shrinkages.map(() => new Float64Array(context.classCount * rowIndices.length));
  if (context.settings.target === "kurtosis") runEstimator(context.applyKurtoses(), () => training);
  const scatter = runEstimator(createScatterRepresentation(context), () => training);
  const getRidgePathInput = scatter.prepareRidgePaths(createQueries(context, training, rowIndices));

  return (pooling, shrinkages) => {
    const isShared = context.covarianceCount === 1 || (pooling === 1 && shrinkages[0].length === 1);
    const scores: (Float64Array | undefined)[] = shrinkages.map(
      () => new Float64Array(context.classCount * rowIndices.length),
    );
    for (let index = 0; index < (isShared ? 1 : context.classCount); index++) {
      let coefficients = context.getScatterCoefficients(index, pooling);
      // A class that has no variance only in this fold must not use the pooled covariance, since the final fit will not.
      if (
        context.settings.isPerClass &&
        context.usesPooledCovariance(index) &&
        !fullContext.usesPooledCovariance(index)
      ) {
        coefficients = { ...coefficients, pooledScatter: pooling * coefficients.pooledScatter };
      }
      const ridgeScale = ridgeFactor * context.computeRidgeScale(coefficients);
      const ridges = shrinkages
        // With one row per class, γ would only scale the scores.
        .map((values) => (context.rowCount === context.classCount ? 1 : (values[index] ?? values[0])))
        .map((gamma) => ({ scale: 1 - gamma, ridge: gamma * ridgeScale }));
      computeRidgePath(getRidgePathInput(coefficients, isShared), ridges).forEach((classScores, i) => {
        if (classScores) scores[i]?.set(classScores, index * rowIndices.length);
        else scores[i] = undefined;
      });
    }
    return scores;
  };
}

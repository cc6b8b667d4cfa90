// Fisher's axes, and the tables that relate them to the features.
import type { Covariances } from "../../covariance/covariances.ts";
import { computeDotProduct, getRow, mapValues, normalizeWeights, sumValues } from "../../data/matrix.ts";
import { LDA, toRows, type Label, type Matrix } from "../../index.ts";
import { FisherModel } from "../../model/fisher.ts";
import { Model } from "../../model/model.ts";
import type { Analysis } from "../analysis.ts";
import type { MethodOptions } from "../options.ts";
import { computeColumnStatistics, computeStructure } from "./columns.ts";
import type { ModelSpace } from "./model-space.ts";
import { countByClass, decodeRowLabels, type Sample } from "./sample.ts";

type AxisTables = Pick<
  Analysis,
  | "groups"
  | "univariate"
  | "structure"
  | "eigenvalues"
  | "explainedVarianceRatio"
  | "coefficients"
  | "centroids"
  | "distances"
>;

/** Returns the model itself or, since the axes require a pooled covariance, the LDA that corresponds to a QDA. */
export function getPooledModel<L extends Label>({ model, sample }: ModelSpace<L>, options: MethodOptions): LDA<L> {
  if (model.kind === "lda") return model;
  const { X, features, weights, groups } = sample;
  // The sample is already transformed and has only the selected columns, and the axes do not depend on the priors.
  const omitted = { priors: undefined, pooling: undefined, select: undefined, powerTransform: undefined };
  return LDA.fit(X, decodeRowLabels(sample), { ...options, ...omitted, features, weights, groups });
}

/** Returns the diagonal of a shared covariance. */
function computeVariances(covariances: Covariances): Float64Array {
  if (covariances.form === "diagonal") return covariances.variances[0];
  const { size } = covariances;
  if (covariances.form === "dense") {
    const getFactorRow = (j: number): Float64Array => getRow(covariances.factors[0], size, j);
    return Float64Array.from({ length: size }, (_, j) => computeDotProduct(getFactorRow(j), getFactorRow(j)));
  }
  const {
    scale,
    basis,
    parts: [{ ridge, roots }],
  } = covariances;
  return mapValues(
    scale,
    (factor, j) => roots.reduce((sum, root, i) => sum + (root * basis[i * size + j]) ** 2, ridge) / factor ** 2,
  );
}

/**
 * Returns the within-class deviations, and the correlations of features and scores, under the model's covariance Σ. Since
 * S_B·a = λ·Σ·a for an axis a, Σ·a is the regression of the class means on their scores.
 */
function computeModelStructure(
  fisher: FisherModel,
  centroids: number[][],
): { deviations: Float64Array; structure: number[][] } {
  const {
    gaussians: { covariances, usedColumns, columnCount, means },
    priors,
  } = Model.getParameters(fisher);
  const deviations = new Float64Array(columnCount);
  computeVariances(covariances!).forEach((variance, i) => (deviations[usedColumns[i]] = Math.sqrt(variance)));
  const computeSlope = (j: number, axis: number): number =>
    sumValues(mapValues(priors, (prior, k) => prior * centroids[k][axis] * (means[k * columnCount + j] - means[j]))) /
    sumValues(mapValues(priors, (prior, k) => prior * centroids[k][axis] ** 2));
  const structure = Array.from(deviations, (deviation, j) =>
    centroids[0].map((_, axis) => (deviation > 0 ? computeSlope(j, axis) / deviation : NaN)),
  );
  return { deviations, structure };
}

/** Returns the tables, and the scores of `completeSample`, which has the rows of `sample` that lack no value. */
export function computeAxisTables(
  lda: LDA,
  sample: Sample,
  completeSample: Sample,
): { tables: AxisTables; scores: Matrix } {
  const parameters = Model.getParameters(lda);
  const priors = normalizeWeights(countByClass(sample, sample.weights));
  const fisher = new FisherModel({
    ...parameters,
    kind: "fisher",
    priors,
    settings: { precision: parameters.settings.precision },
  });
  const scores = fisher.transform(completeSample.X);
  const [raw, centroids] = [toRows(fisher.axes), toRows(fisher.transform(fisher.means))];
  const { groups, univariate, withinScatters } = computeColumnStatistics(sample);
  const df = sample.totalWeight - (lda.divisor === "mle" ? 0 : priors.length);
  // The plain scatter of the rows does not describe a robust fit.
  const { deviations, structure } =
    completeSample === sample && !lda.degreesOfFreedom
      ? {
          deviations: withinScatters.map((scatter) => Math.sqrt(scatter / df)),
          structure: computeStructure(sample, scores),
        }
      : computeModelStructure(fisher, centroids);
  const tables = {
    groups,
    univariate,
    structure,
    eigenvalues: fisher.eigenvalues,
    explainedVarianceRatio: fisher.explainedVarianceRatio,
    coefficients: {
      raw,
      constants: [...fisher.transform([new Float64Array(sample.X.cols)]).data],
      standardized: raw.map((row, j) => row.map((weight) => weight * deviations[j])),
    },
    centroids,
    distances: toRows(lda.mahalanobis(lda.means)).map((row, k) => row.with(k, 0)),
  };
  return { tables, scores };
}

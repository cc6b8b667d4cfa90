// The multivariate tests, which require the unregularized pooled covariance.
import { formatValue } from "../../errors/format.ts";
import type { LDA, Matrix } from "../../index.ts";
import { factorCholesky } from "../../backend/wasm/cholesky.ts";
import { getDiagonal, sumValues } from "../../data/matrix.ts";
import { Model } from "../../model/model.ts";
import type { Analysis } from "../analysis.ts";
import { computeChiSquareTest } from "./distributions.ts";
import { computeClassStats, countByClass, gatherMatrixColumns, type Sample } from "./sample.ts";

/** A column is dependent if the preceding columns leave less than this fraction of its variance. */
const DEPENDENCE_TOLERANCE = 1e-8;

type Inference = Pick<Analysis, "canonicalCorrelations" | "wilks" | "boxM" | "omitted">;
type FitState = Record<"diagonal" | "isIncomplete", boolean>;

/** Returns why the model's covariance is not the textbook's pooled one, if it is not. */
function describeCovariance(model: LDA, { diagonal, isIncomplete }: FitState): string | undefined {
  if (model.selectedFeatures.length === 0) return "zero";
  if (diagonal) return "diagonal";
  if (model.shrinkage > 0) return "shrunk";
  if (model.degreesOfFreedom) return "robust";
  return isIncomplete ? "estimated from incomplete rows" : undefined;
}

export function computeInference(sample: Sample, model: LDA, eigenvalues: number[], fitState: FitState): Inference {
  const { usedColumns } = Model.getParameters(model).gaussians;
  const state = describeCovariance(model, fitState);
  if (state) {
    const reason = `omitted, because the pooled covariance is ${state}.`;
    return {
      omitted: [
        { part: "canonicalCorrelations", reason: `Canonical correlations are ${reason}` },
        { part: "wilks", reason: `Wilks' lambda is ${reason}` },
        { part: "boxM", reason: `Box's M is ${reason}` },
      ],
    };
  }
  const boxM = computeBoxM(gatherMatrixColumns(sample.X, usedColumns), sample);
  return {
    canonicalCorrelations: eigenvalues.map((eigenvalue) => Math.sqrt(eigenvalue / (1 + eigenvalue))),
    wilks: computeWilksTests(eigenvalues, usedColumns.length, sample),
    ...(typeof boxM === "string"
      ? { omitted: [{ part: "boxM", reason: `Box's M is omitted: ${boxM}.` }] }
      : { boxM, omitted: [] }),
  };
}

/** Returns Wilks' lambda of the axes from each index on, with Bartlett's approximation. */
function computeWilksTests(eigenvalues: number[], rank: number, { totalWeight, classes }: Sample): Analysis["wilks"] {
  const logTerms = eigenvalues.slice(0, rank).map(Math.log1p);
  return logTerms.map((_, axis) => {
    const negativeLogLambda = sumValues(logTerms.slice(axis));
    const chiSquare = (totalWeight - 1 - (rank + classes.length) / 2) * negativeLogLambda;
    const df = (rank - axis) * (classes.length - 1 - axis);
    return { lambda: Math.exp(-negativeLogLambda), ...computeChiSquareTest(chiSquare, df) };
  });
}

/** Returns Box's M on independent columns, with its chi-square approximation, or the reason why it is undefined. */
function computeBoxM(X: Matrix, sample: Sample): NonNullable<Analysis["boxM"]> | string {
  const { classes, totalWeight, weights } = sample;
  const [p, classCount] = [X.cols, classes.length];
  const classWeights = countByClass(sample, weights);
  const smallIndex = countByClass(sample).findIndex((rowCount, k) => Math.min(rowCount, classWeights[k]) - 1 < p);
  if (smallIndex >= 0) return `class ${formatValue(classes[smallIndex])} needs more rows than the ${p} features`;

  const stats = computeClassStats(X, sample);
  const dfs = stats.counts.map((count) => count - 1);
  const logDeterminants = dfs.map((df, k) => computeLogDeterminant(stats.scatter(k), df));
  const singularIndex = logDeterminants.indexOf(-Infinity);
  if (singularIndex >= 0) return `a feature is constant or dependent in class ${formatValue(classes[singularIndex])}`;
  const pooledLogDeterminant = computeLogDeterminant(stats.scatter(), totalWeight - classCount);
  const m = Math.max(0, sumValues(dfs.map((df, k) => df * (pooledLogDeterminant - logDeterminants[k]))));
  const reciprocalSum = sumValues(dfs.map((df) => 1 / df)) - 1 / (totalWeight - classCount);
  const correction = 1 - (reciprocalSum * (2 * p * p + 3 * p - 1)) / (6 * (p + 1) * (classCount - 1));
  return { m, ...computeChiSquareTest(m * correction, (p * (p + 1) * (classCount - 1)) / 2) };
}

/** Returns log det(scatter / divisor), or −∞ if `scatter` is singular. */
function computeLogDeterminant(scatter: Matrix, divisor: number): number {
  const { factor, skippedColumns } = factorCholesky(scatter.data, scatter.cols, {
    relativeTolerance: DEPENDENCE_TOLERANCE,
  });
  if (skippedColumns.length > 0) return -Infinity;
  return sumValues(getDiagonal(factor, scatter.cols).map((root) => Math.log((root * root) / divisor)));
}

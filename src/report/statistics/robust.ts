// The weights that a robust fit gives its rows.
import { createRange, getRow, mapValues } from "../../data/matrix.ts";
import { estimateExpectedMoments } from "../../estimators/em.ts";
import { getScatterForm } from "../../estimators/fit.ts";
import { readFitSettings } from "../../estimators/options.ts";
import { requestCheckedSummary } from "../../estimators/prepared-fit.ts";
import { getVarianceFactor } from "../../estimators/robust.ts";
import type { Label } from "../../index.ts";
import { runEstimator } from "../../statistics/passes.ts";
import { prepareRows } from "../../statistics/preparation.ts";
import type { Analysis, Method } from "../analysis.ts";
import { locateRow, toDataset, type Sample } from "./sample.ts";

const MAX_DOWNWEIGHTED_WEIGHT = 0.5;
const MAX_LISTED_ROW_COUNT = 20;

export interface RobustWeights {
  readonly weights: Float64Array;
  /** Returns the squared distance of a row from its class, if the row's weight is below 1. */
  getDistance(row: number): number;
}

/** Repeats the fit's iteration on `sample`, which has all columns after any power transform, and returns its last weights. */
export function computeRobustWeights(sample: Sample, method: Method): RobustWeights {
  const [{ model, diagonal, missing }, degreesOfFreedom] = [method, method.degreesOfFreedom!];
  const settings = readFitSettings(model, { robust: { degreesOfFreedom }, diagonal, missing });
  const dataset = toDataset(sample);
  const summary = runEstimator(requestCheckedSummary(settings), () => dataset);
  const iteration = estimateExpectedMoments(settings, getScatterForm({ dataset, settings }), summary);
  const { imputation, reweighting } = runEstimator(iteration, () => dataset).preparation;
  if (!reweighting) return { weights: mapValues(sample.classIndices, () => 1), getDistance: () => 0 };
  const preparation = {
    imputation,
    reweighting: { ...reweighting, classFactors: mapValues(reweighting.classFactors, () => 1) },
  };
  const weights = prepareRows({ ...dataset, weights: undefined }, preparation).dataset.weights!;
  return {
    weights,
    // Inverts weight = (ν + q) / (ν + d²), and converts d² from the scale matrix to the model's covariance.
    getDistance(row) {
      const values = getRow(sample.X.data, sample.X.cols, row);
      const observedCount = reweighting.columnIndices.filter((j) => !Number.isNaN(values[j])).length;
      return ((degreesOfFreedom + observedCount) / weights[row] - degreesOfFreedom) / getVarianceFactor(settings);
    },
  };
}

export function listDownweightedRows<L extends Label>(
  { weights, getDistance }: RobustWeights,
  sample: Sample<L>,
  lines: ArrayLike<number> | undefined,
): Analysis<L>["downweighted"] {
  const indices = createRange(weights.length).filter((i) => weights[i] < MAX_DOWNWEIGHTED_WEIGHT);
  indices.sort((a, b) => weights[a] - weights[b] || a - b);
  const rows = Array.from(indices.subarray(0, MAX_LISTED_ROW_COUNT), (i) => ({
    ...locateRow(sample, i, lines),
    label: sample.classes[sample.classIndices[i]],
    distance: getDistance(i),
    weight: weights[i],
  }));
  return { count: indices.length, rows };
}

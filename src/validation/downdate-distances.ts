// Distances under the full covariances B that leave-one-out downdates, for the rows of one class at a time.
import { compilePlan } from "../backend/wasm/compiled-plan.ts";
import type { FullMetric } from "../backend/wasm/downdate.ts";
import type { CovarianceOperations } from "../covariance/covariances.ts";
import { computeDotProduct, createRange, getRow, mapValues, subtractRow } from "../data/matrix.ts";
import { Schema } from "../data/schema.ts";
import type { Operation } from "../plan/scoring-plan.ts";

/** `prefix` is applied to the rows first. `needsLeverages` says whether the covariances of other classes change too. */
export type MetricGetter = (
  classIndex: number,
  needsLeverages: boolean,
) => Omit<FullMetric, "scales"> & { prefix: Operation[] };

/** With g = class mean − another mean, |δ + g|² = |δ|² + 2·δᵀB⁻¹g + |g|², so only |δ|² is quadratic. */
function createSharedMetricGetter(form: CovarianceOperations, means: Float64Array, classCount: number): MetricGetter {
  const size = means.length / classCount;
  const zeros = new Float64Array(size);
  const commonDistance = [form.createDistanceOperation(zeros, 1)];
  const solved = form.solve(subtractRow(means, getRow(means, size, 0)));
  return (classIndex) => {
    const origin = getRow(means, size, classIndex);
    const [differences, weights] = [subtractRow(means, origin), subtractRow(solved, getRow(solved, size, classIndex))];
    const meanDistances = mapValues(createRange(classCount), (k) =>
      computeDotProduct(getRow(differences, size, k), getRow(weights, size, k)),
    );
    const crossTerms: Operation = {
      type: "affine",
      weights: mapValues(weights, (weight) => -2 * weight),
      biases: meanDistances,
      origin: zeros,
    };
    return { prefix: [{ type: "center", origin }], distances: [crossTerms], commonDistance, meanDistances };
  };
}

function createPerClassMetricGetter(form: CovarianceOperations, means: Float64Array, classCount: number): MetricGetter {
  const size = means.length / classCount;
  const distances = [form.createDistanceOperation(means, classCount)];
  const squaredNorms = form.createDistanceOperation(new Float64Array(means.length), classCount);
  const plan = compilePlan({ inputCount: size, operations: distances });
  return (classIndex, needsLeverages) => {
    const origin = getRow(means, size, classIndex);
    const meanDistances = new Float64Array(classCount).fill(Infinity);
    plan.scoreRow(new Schema(size, undefined), origin, meanDistances);
    return {
      prefix: [],
      distances,
      meanDistances,
      leverages: needsLeverages ? [{ type: "center", origin }, squaredNorms] : undefined,
    };
  };
}

export function createMetricGetter(form: CovarianceOperations, means: Float64Array, classCount: number): MetricGetter {
  return (form.count === 1 ? createSharedMetricGetter : createPerClassMetricGetter)(form, means, classCount);
}

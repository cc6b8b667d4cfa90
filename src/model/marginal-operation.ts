// One plan for all patterns of missing values. For m missing values and p columns, a row costs O(m·p + m³) more, and a new
// plan O(p³). For a wide model of rank r, they cost O(p·r + m²·r + m³) and O(p·r + r³).
import { getForm } from "../covariance/forms.ts";
import { averageCenters, getRow, mapValues, subtractRow } from "../data/matrix.ts";
import { memoize } from "../data/memoize.ts";
import type { MarginalOperation, Operation, RescaleOperation } from "../plan/scoring-plan.ts";
import { getClassifyingGaussians } from "./axes.ts";
import { applyPrecision, gatherUsedColumns } from "./gaussians.ts";
import { LOG_TWO_PI } from "./likelihoods.ts";
import type { Gaussians, ModelParameters } from "./parameters.ts";

/** Fewer columns have so few patterns that each can have a plan. */
const MIN_COLUMN_COUNT = 9;
/** The terms cancel by a column's mean square about the origin, over its variance given the others. This keeps ten digits. */
const MAX_CANCELLATION = 1e6;
/** Factoring a nearly singular marginal loses digits too, and is no more accurate up to this multiple of its condition number. */
const MAX_CANCELLATION_RATIO = 1000;

type MarginalConstants = Pick<MarginalOperation, "origin" | "precisions" | "gradients" | "maxMissingCount"> & {
  /** For each column in use, whether a row without it needs its own plan: the terms cancel, or a redundant column stands in. */
  readonly requiresOwnPlan: boolean[];
};

/** Returns Σ⁻¹(mean − origin) for each class, under the first `covarianceCount` covariances. */
function computeGradients(gaussians: Gaussians, origin: Float64Array, covarianceCount: number): Float64Array {
  const gradients = gatherUsedColumns(gaussians, subtractRow(gaussians.means, origin));
  for (let k = 0; k < covarianceCount; k++) {
    const offsets = getRow(gradients, gradients.length / covarianceCount, k);
    offsets.set(applyPrecision(gaussians, offsets, k));
  }
  return gradients;
}

/** Returns null if each pattern needs its own plan. */
export const getMarginalConstants = memoize((gaussians: Gaussians): MarginalConstants | null => {
  const { covariances, classCount, means, redundant, subspace } = gaussians;
  if (!covariances || covariances.size < MIN_COLUMN_COUNT || subspace) return null;
  const { size } = covariances;
  const inversion = getForm(getForm(covariances).findShared() ?? covariances).invert();
  if (!inversion) return null;
  const { precisions, breakEvenCount } = inversion;
  const origin = averageCenters(means, classCount);
  const offsets = gatherUsedColumns(gaussians, subtractRow(means, origin));
  const gradients = computeGradients(gaussians, origin, precisions.length);
  const length = gradients.length / precisions.length;
  const requiresOwnPlan: boolean[] = [];
  for (const [k, { variances, diagonal, sensitivities, marginalCondition }] of precisions.entries()) {
    const limit = Math.max(MAX_CANCELLATION, MAX_CANCELLATION_RATIO * marginalCondition);
    for (let i = k * length; i < (k + 1) * length; i++) {
      const j = i % size;
      const cancellation = (offsets[i] ** 2 + variances[j]) * sensitivities[j] + gradients[i] ** 2 / diagonal[j];
      requiresOwnPlan[j] ||= !(cancellation < limit);
    }
    redundant?.coefficients.forEach(
      (value, i) =>
        (requiresOwnPlan[i % size] ||= value * value * variances[i % size] > redundant.variances[Math.floor(i / size)]),
    );
  }
  return {
    origin,
    precisions,
    gradients,
    requiresOwnPlan,
    maxMissingCount: Math.min(size - 1, Math.max(64, breakEvenCount)),
  };
});

/**
 * Extends `operations` to rows with NaN. They give distances, log densities, or class scores under `calibration`, whose shifts
 * count only the observed columns.
 */
export function createMarginalOperation(
  parameters: ModelParameters,
  operations: Operation[],
  calibration?: RescaleOperation,
): MarginalOperation {
  const { gaussians, powerTransform: transform } = parameters;
  const { classCount, usedColumns: columnIndices } = gaussians;
  const constants = getMarginalConstants(gaussians)!;
  const scored = calibration ? getClassifyingGaussians(parameters, gaussians) : gaussians;
  const isDistance = operations.at(-1)!.type.endsWith("Distance");
  const { factor = 1, shifts = new Float64Array(classCount) } = calibration ?? {};
  return {
    type: "marginal",
    ...constants,
    // Under `components`, class scores use other means.
    gradients: scored === gaussians ? constants.gradients : computeGradients(scored, constants.origin, 1),
    transform,
    columnIndices,
    classCount,
    operations,
    factor: isDistance ? -1 : factor / 2,
    logFactor: isDistance ? 0 : -factor,
    shifts: mapValues(shifts, (shift) => (isDistance ? 0 : (factor * LOG_TWO_PI) / 2 - shift / columnIndices.length)),
    isRelative: calibration !== undefined && constants.precisions.length === 1,
  };
}

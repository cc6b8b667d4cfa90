// Applies `temperature` and `classOffsets` to log-likelihoods.
import { mapValues } from "../data/matrix.ts";
import type { AffineOperation, Operation, RescaleOperation } from "../plan/scoring-plan.ts";
import type { Gaussians, ModelParameters } from "./parameters.ts";

/** Returns the map from log-likelihoods to class scores. For a marginal, the offsets count only its columns. */
export function getCalibration(
  { settings: { temperature = 1, classOffsets }, gaussians }: ModelParameters,
  { usedColumns } = gaussians,
): RescaleOperation {
  const observedFraction =
    usedColumns.length / gaussians.usedColumns.length || Number(usedColumns === gaussians.usedColumns);
  const shifts = classOffsets
    ? mapValues(classOffsets, (offset) => (observedFraction * offset) / temperature)
    : new Float64Array(gaussians.classCount);
  return { type: "rescale", factor: 1 / temperature, shifts };
}

/** Folds the calibration into the last operation of `likelihoods`, so that it costs nothing per row. */
export function calibrateOperations(
  parameters: ModelParameters,
  gaussians: Gaussians,
  likelihoods: Operation[],
): Operation[] {
  if (parameters.settings.temperature === undefined && !parameters.settings.classOffsets) return likelihoods;
  const { factor, shifts } = getCalibration(parameters, gaussians);
  const calibrate = (terms: Float64Array): Float64Array => mapValues(terms, (term, k) => factor * term + shifts[k]);
  const last = likelihoods.at(-1) as AffineOperation | RescaleOperation;
  return likelihoods.with(
    -1,
    last.type === "affine"
      ? { ...last, weights: mapValues(last.weights, (weight) => factor * weight), biases: calibrate(last.biases) }
      : { ...last, factor: factor * last.factor, shifts: calibrate(last.shifts) },
  );
}

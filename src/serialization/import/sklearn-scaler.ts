// Reads the attributes of a StandardScaler.
import * as json from "../../data/json.ts";
import { averageRows, mapValues } from "../../data/matrix.ts";
import type { ImportedClasses } from "./common.ts";
import type { ScalerFlags } from "./sklearn-missing-step.ts";

/** The rounding error allowed in a mean of scaled rows, even in float32. */
const TOLERANCE = 1e-5;

/** The model was fitted on (x − center) / scale. */
interface Scaler {
  readonly center: Float64Array;
  readonly scale: Float64Array;
}

/**
 * A scaler with with_mean=False still has a mean_, which it does not subtract. If the export omits that parameter, the
 * class means decide: their average is mean_ / scale_ if it was not subtracted, and they surround 0 if it was.
 */
function inferWithMean({ center, scale }: Scaler, { means, columnCount, priors }: ImportedClasses): boolean {
  const uncenteredMean = mapValues(center, (mean, j) => mean / scale[j]);
  const isWithinClassMeans = uncenteredMean.every((value, j) => {
    const tolerance = TOLERANCE * (1 + Math.abs(value));
    const classMeans = mapValues(priors, (_, k) => means[k * columnCount + j]);
    return classMeans.some((mean) => mean <= value + tolerance) && classMeans.some((mean) => mean >= value - tolerance);
  });
  const average = averageRows(means, priors);
  const isAverage = (point: Float64Array): boolean =>
    point.every((value, j) => Math.abs(value - average[j]) <= TOLERANCE * (1 + Math.abs(value)));
  if (isAverage(new Float64Array(columnCount)) || !isWithinClassMeans) return true;
  json.assertValid(
    isAverage(uncenteredMean),
    "scaler.with_mean is missing, and the class means do not show whether mean_ was subtracted",
  );
  return false;
}

export function readScaler(
  { mean_, scale_, with_mean, n_samples_seen_ }: json.JsonObject,
  classes: ImportedClasses,
): Scaler & ScalerFlags {
  const { columnCount } = classes;
  json.assertValid(
    mean_ !== undefined && scale_ !== undefined,
    "the scaler has no mean_ or scale_, so it is not a fitted StandardScaler",
  );
  const withMean = with_mean === undefined ? undefined : json.readKeyword(with_mean, "scaler.with_mean", [true, false]);
  const scaler = {
    center: mean_ === null ? new Float64Array(columnCount) : json.readVector(mean_, "scaler.mean_", columnCount),
    scale:
      scale_ === null
        ? new Float64Array(columnCount).fill(1)
        : json.readPositiveVector(scale_, "scaler.scale_", columnCount),
  };
  const isCentered = mean_ !== null && (withMean ?? inferWithMean(scaler, classes));
  if (!isCentered) scaler.center.fill(0);
  return { ...scaler, isCentered, isScaled: scale_ !== null, rowCount: n_samples_seen_ };
}

// A fit of a float32 table from float32 products, kept only if their estimated effect on the posteriors is negligible.
import { MAX_PANEL_DEPTH } from "../backend/wasm/moments.ts";
import { computeSquaredNorm, scaleColumns } from "../backend/wasm/products.ts";
import { estimateCovariances, type CovarianceEstimate } from "../covariance/estimate.ts";
import { getForm } from "../covariance/forms.ts";
import type { Dataset } from "../data/dataset.ts";
import { averageCenters, computeDotProduct, getRow, mapValues, subtractRow } from "../data/matrix.ts";
import { DiscriminantError } from "../errors/error.ts";
import type { Estimator, ScatterForm } from "../plan/pass.ts";
import { rejectUnderflow } from "../statistics/moments.ts";
import { requestPass } from "../statistics/passes.ts";
import { createNormalGenerator } from "../statistics/random.ts";
import type { FitSettings } from "./options.ts";

// With fewer columns the products are a small part of a fit, and with fewer rows the estimate would rarely pass.
const MIN_COLUMN_COUNT = 32;
const MIN_ROWS_PER_COLUMN = 4;
/** The typical error of a score. A posterior's is at most a quarter of it, which leaves a factor of 10 to 1e-4. */
const MAX_SCORE_ERROR = 4e-5;
/** Smaller squares lose digits to underflow in float32. */
const MIN_VARIANCE = 1e-28;
/** Random vectors that estimate the trace of an inverse. */
const PROBE_COUNT = 4;
/** The squared deviation, in variances, that the estimate allows a row along the direction of least variance. */
const MAX_SQUARED_DEVIATION = 8;

export function shouldTryFloat32({ table, classes, weights }: Dataset, settings: FitSettings): boolean {
  const { precision, shrinkage, pooling, target, isPerClass } = settings;
  const requestsRows = typeof shrinkage === "string" || typeof pooling === "string" || target === "kurtosis";
  const minRowCount = MIN_ROWS_PER_COLUMN * table.columnCount * (isPerClass ? classes.length : 1);
  return (
    !precision &&
    !requestsRows &&
    !weights &&
    table.columnCount >= MIN_COLUMN_COUNT &&
    table.rowCount >= minRowCount &&
    table.isFloat32
  );
}

/**
 * Returns the typical error of a score under covariance `index`. In units of the standard deviations, each element of the
 * covariance C has an independent error e, which changes aᵀC⁻¹b by e·|C⁻¹a|·|C⁻¹b|. For a row, |C⁻¹a|² is about tr C⁻¹,
 * but often several times that if one eigenvalue dominates the trace. √(tr C⁻²) bounds that eigenvalue.
 */
function estimateScoreError({ context, covariances, coefficients }: CovarianceEstimate, index: number): number {
  const { classCount, usedColumns, moments, settings } = context;
  const size = usedColumns.length;
  const variances = context.computeVariances(coefficients[index]);
  if (variances.some((variance) => variance < MIN_VARIANCE)) return Infinity;
  const deviations = mapValues(variances, Math.sqrt);
  const form = getForm(covariances);
  const probes = scaleColumns(mapValues(new Float64Array(PROBE_COUNT * size), createNormalGenerator()), deviations);
  // A direction that the probes miss is at least one that the factor's pivots show.
  const pivots =
    covariances.form === "dense"
      ? mapValues(variances, (variance, j) => variance / covariances.factors[index][j * (size + 1)] ** 2)
      : [];
  const solutions = form.solve(probes, index);
  const inverseNorm = Math.sqrt(computeSquaredNorm({ matrices: [scaleColumns(solutions, deviations)] }) / PROBE_COUNT);
  const trace = Math.max(
    computeDotProduct(probes, solutions) / PROBE_COUNT,
    MAX_SQUARED_DEVIATION * Math.max(inverseNorm, ...pivots),
  );
  const means = context.getUsedMeans();
  const origin = settings.isPerClass ? getRow(means, size, index) : averageCenters(means, classCount);
  const weights = scaleColumns(form.solve(subtractRow(means, origin), index), deviations);
  const squaredNorm = computeSquaredNorm({ matrices: [weights] }) / classCount;
  // A panel of d rows sums to about d with an error of d^1.5·2⁻²⁴/4, and the errors of n/d panels average out.
  const rowCount = settings.isPerClass ? moments.classes[index].rowCount : context.rowCount;
  const elementError = (2 ** -24 * MAX_PANEL_DEPTH) / (4 * Math.sqrt(Math.max(rowCount, MAX_PANEL_DEPTH)));
  return (
    elementError *
    (settings.isPerClass ? (trace + squaredNorm / 4) / 2 : Math.sqrt(2 * squaredNorm * (trace + squaredNorm)))
  );
}

/** Returns the estimate from float32 moments, or undefined if the fit must be repeated in float64. */
export function* estimateInFloat32(
  settings: FitSettings,
  form: ScatterForm,
): Estimator<CovarianceEstimate | undefined> {
  const moments = yield* requestPass({ type: "moments", form, isFloat32: true });
  try {
    rejectUnderflow(moments, settings.features);
    // A request for another pass means degenerate data, whose rules need every digit.
    const { done, value } = estimateCovariances({ moments, hasRows: true, excludedColumns: [] }, settings).next();
    if (!done || value.context.withinConstantColumns.length > 0 || value.context.usedColumns.length === 0)
      return undefined;
    return value.coefficients.every((_, index) => estimateScoreError(value, index) <= MAX_SCORE_ERROR)
      ? value
      : undefined;
  } catch (error) {
    if (error instanceof DiscriminantError) return undefined;
    throw error;
  }
}

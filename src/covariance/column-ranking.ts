// Ranks columns by how well each one alone separates the classes.
import { exponentiateInPlace } from "../backend/wasm/exponential.ts";
import { computeLogs } from "../backend/wasm/products.ts";
import { complementIndices, createRange, mapValues, sumValues } from "../data/matrix.ts";
import type { Moments } from "../plan/pass.ts";
import { getScatterDiagonals } from "../statistics/moments.ts";
import { EstimationContext } from "./estimation-context.ts";
import type { CovarianceSettings } from "./settings.ts";

/** A class's variance is moved toward the pooled one as by this many more rows. */
const PRIOR_ROW_COUNT = 4;

/**
 * Returns the pooled variances, with their logarithms moved toward the mean by the fraction of their dispersion that sampling
 * explains. Columns in different units have a far larger dispersion, and so stay as they are.
 */
function moderateVariances({ target, rowCount, classCount }: EstimationContext): Float64Array {
  const logs = computeLogs(target);
  const mean = sumValues(logs) / logs.length;
  const dispersion = sumValues(mapValues(logs, (log) => (log - mean) * (log - mean)));
  const samplingVariance = 2 / Math.max(1, rowCount - classCount - 1);
  const fraction = Math.min(1, (Math.max(0, logs.length - 3) * samplingVariance) / dispersion || 0);
  const factors = mapValues(logs, (log) => fraction * (mean - log));
  exponentiateInPlace(factors);
  return mapValues(target, (variance, i) => variance * factors[i]);
}

/** Returns 2 / n times the log-likelihood that each column gains from a variance per class. */
function computeVarianceGains({ moments, usedColumns, within, totalWeight }: EstimationContext): Float64Array {
  const gains = new Float64Array(usedColumns.length);
  getScatterDiagonals(moments).forEach((diagonal, k) => {
    const { weight, rowCount } = moments.classes[k];
    const fraction = (rowCount - 1) / (rowCount - 1 + PRIOR_ROW_COUNT);
    const ratios = mapValues(within, (scatter, i) =>
      scatter > 0 ? 1 + fraction * ((diagonal[usedColumns[i]] * totalWeight) / (weight * scatter) - 1) : 1,
    );
    computeLogs(ratios).forEach((log, i) => (gains[i] += (weight / totalWeight) * (ratios[i] - 1 - log)));
  });
  return gains;
}

/** Returns all columns, the best first: by a moderated F statistic and, for QDA, by the likelihood ratio of the variances too. */
export function rankColumns(moments: Moments, settings: CovarianceSettings): Int32Array {
  const context = new EstimationContext(moments, { ...settings, shrinkage: 0, target: undefined }, []);
  const { usedColumns, total, within, totalWeight } = context;
  const variances = moderateVariances(context);
  const ratios = mapValues(total, (scatter, i) => (scatter - within[i]) / totalWeight / variances[i]);
  const gains = settings.isPerClass ? computeVarianceGains(context) : undefined;
  const scores = gains
    ? mapValues(computeLogs(mapValues(ratios, (ratio) => 1 + ratio)), (log, i) => log + gains[i])
    : ratios;
  const order = createRange(scores.length).sort((a, b) => scores[b] - scores[a] || a - b);
  return Int32Array.from([...order.map((i) => usedColumns[i]), ...context.constantColumns]);
}

/** Returns the columns other than the best `count`. */
export function findUnselectedColumns(moments: Moments, settings: CovarianceSettings, count: number): number[] {
  return [...complementIndices(rankColumns(moments, settings).subarray(0, count), moments.columnCount)];
}

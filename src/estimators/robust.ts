// The parts of a multivariate t fit: its start, the weights of one iteration, and their normalization.
import { factorCholesky } from "../backend/wasm/cholesky.ts";
import { sumMatrices } from "../backend/wasm/products.ts";
import { hashRows } from "../backend/wasm/rows.ts";
import type { Covariances } from "../covariance/covariances.ts";
import { SMALL_PIVOT } from "../covariance/dense/rank.ts";
import { getForm } from "../covariance/forms.ts";
import { selectWeightedRows, type Dataset } from "../data/dataset.ts";
import { findMaximum, gatherSubmatrix, getRow, groupIndices, mapValues, sumValues } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import { createGatherOperations } from "../model/likelihoods.ts";
import type { Gaussians } from "../model/parameters.ts";
import type { Moments, Reweighting } from "../plan/pass.ts";
import type { ScoringPlan } from "../plan/scoring-plan.ts";
import { getClassWeights } from "../statistics/moments.ts";
import { copyDataset } from "../statistics/preparation.ts";
import type { FitSettings } from "./options.ts";

/**
 * Where nearly all rows of a class share one value, the t likelihood is unbounded: the other rows lose all weight, and the
 * variance goes to 0. So a column in which at least this fraction do is left out of the distances.
 */
const MAX_TIED_FRACTION = 0.75;
/** That quantile of |x − median| for a Gaussian of unit variance. */
const GAUSSIAN_QUANTILE = 1.15;
/** The ties of a single class count from this many rows. */
const MIN_TIED_CLASS_SIZE = 5;
const DOMINANT_ROW_MARGIN = 0.7;

/** As in MASS, LDA has the covariance of the t distribution, and QDA its scale matrix. */
export function getVarianceFactor({ degreesOfFreedom, isPerClass }: FitSettings): number {
  return degreesOfFreedom && !isPerClass ? degreesOfFreedom / (degreesOfFreedom - 2) : 1;
}

/** Class medians and robust variances, which no outlier moves. */
export interface RobustStart {
  /** K × p. */
  readonly medians: Float64Array;
  /** 0 for a column that has too many ties. */
  readonly variances: Float64Array;
}

/** `sample` has a row of every class, and NaN for each missing value. `defaults` replace the medians that it lacks. */
export function computeRobustStart(sample: Dataset, defaults: Float64Array, isPerClass: boolean): RobustStart {
  const { table, classes, classIndices } = copyDataset(selectWeightedRows(sample));
  const { rowCount, columnCount } = table;
  const values = table.values as Float64Array;
  const classRows = groupIndices(classIndices, classes.length);
  const medians = defaults.slice();
  const deviations = new Float64Array(rowCount);
  const variances = mapValues(getRow(defaults, columnCount, 0), (_, j) => {
    let [count, hasTiedClass] = [0, false];
    classRows.forEach((rows, k) => {
      let end = count;
      for (const row of rows) if (!Number.isNaN((deviations[end] = values[row * columnCount + j]))) end++;
      const sorted = deviations.subarray(count, end).sort();
      if (sorted.length === 0) return;
      const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
      medians[k * columnCount + j] = median;
      const tiedCount = sorted.lastIndexOf(median) - sorted.indexOf(median) + 1;
      hasTiedClass ||= sorted.length >= MIN_TIED_CLASS_SIZE && tiedCount >= MAX_TIED_FRACTION * sorted.length;
      for (let i = count; i < end; i++) deviations[i] = Math.abs(deviations[i] - median);
      if (sorted.length > 1) count = end;
    });
    if (count === 0 || (isPerClass && hasTiedClass)) return 0;
    const deviation =
      deviations.subarray(0, count).sort()[Math.ceil(MAX_TIED_FRACTION * count) - 1] / GAUSSIAN_QUANTILE;
    return deviation * deviation;
  });
  return { medians, variances };
}

/**
 * Returns whether so many rows of a class are one row that the fit would take all others for outliers. The likelihood is
 * unbounded from a fraction ν / (ν + p), and the variances shrink well before that.
 */
export function hasDominantRow(
  sample: Dataset,
  { degreesOfFreedom, isPerClass }: FitSettings,
  columnCount: number,
): boolean {
  const { table, classes, classIndices } = selectWeightedRows(sample);
  const hashes = hashRows(table, 0, table.rowCount);
  const maxFraction = (DOMINANT_ROW_MARGIN * degreesOfFreedom!) / (degreesOfFreedom! + columnCount);
  const classRows = groupIndices(classIndices, classes.length);
  const counts = classRows.map((rows) => {
    const count = findMaximum(Array.from(Map.groupBy(rows, (row) => hashes[row]).values(), ({ length }) => length));
    return count >= MIN_TIED_CLASS_SIZE ? count : 0;
  });
  return isPerClass
    ? counts.some((count, k) => count > maxFraction * classRows[k].length)
    : sumValues(counts) > maxFraction * table.rowCount;
}

/** Returns those of `columns` that are linear combinations of the others, and so are no dimensions of the distribution. */
export function findRedundantColumns({ form, scatters, columnCount }: Moments, columns: Int32Array): number[] {
  if (form === "diagonal") return [];
  const scatter = gatherSubmatrix(sumMatrices(scatters), columnCount, columns);
  return factorCholesky(scatter, columns.length, { relativeTolerance: SMALL_PIVOT }).skippedColumns.map(
    (i) => columns[i],
  );
}

function splitCovariances(covariances: Covariances): Covariances[] {
  if (covariances.form === "dense") return covariances.factors.map((factor) => ({ ...covariances, factors: [factor] }));
  if (covariances.form === "diagonal")
    return covariances.variances.map((row) => ({ ...covariances, variances: [row] }));
  return [covariances];
}

/** Returns, for each covariance, the plan from a row minus its class mean to its squared Mahalanobis distance. */
export function createDistancePlans(gaussians: Gaussians): ScoringPlan[] {
  const origin = new Float64Array(gaussians.usedColumns.length);
  return splitCovariances(gaussians.covariances!).map((covariance) => ({
    inputCount: gaussians.columnCount,
    operations: [...createGatherOperations(gaussians), getForm(covariance).createDistanceOperation(origin, 1)],
  }));
}

/** Returns the weights for the distances from `gaussians`. */
export function createReweighting(
  classes: readonly Label[],
  gaussians: Gaussians,
  { degreesOfFreedom, maxWeight }: Pick<Reweighting, "degreesOfFreedom" | "maxWeight">,
): Reweighting {
  const { means, usedColumns } = gaussians;
  const plans = createDistancePlans(gaussians);
  const classFactors = new Float64Array(classes.length).fill(1);
  return { classes, means, plans, columnIndices: usedColumns, degreesOfFreedom, maxWeight, classFactors };
}

/**
 * Scales reweighted moments so that each covariance has its original weight, and returns the factors. They are 1 at the
 * maximum of the likelihood, and speed up convergence before it (Kent, Tyler and Vardi 1994).
 */
export function normalizeMoments(
  moments: Moments,
  classWeights: readonly number[],
  isPerClass: boolean,
): [Moments, Float64Array] {
  const weights = getClassWeights(moments);
  const pooledFactor = sumValues(classWeights) / sumValues(weights);
  const factors = mapValues(weights, (weight, k) => (isPerClass ? classWeights[k] / weight : pooledFactor));
  const classes = moments.classes.map((mean, k) => ({ ...mean, weight: factors[k] * mean.weight }));
  const scatters = moments.scatters.map((scatter, k) => sumMatrices([scatter], [factors[k]]));
  return [{ ...moments, classes, scatters }, factors];
}

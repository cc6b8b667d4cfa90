// What an estimator's attributes show about the arithmetic of its fit.
import { factorCholesky } from "../../backend/wasm/cholesky.ts";
import * as json from "../../data/json.ts";
import { createRange, findMaximum, getDiagonal, getRow, mapValues } from "../../data/matrix.ts";
import { formatColumns } from "../../errors/format.ts";
import type { ImportedClasses } from "./common.ts";

const FLOAT32_EPSILON = 2 ** -23;
/** The scores of a column whose mean is this many standard deviations have lost ten digits. */
const MAX_STANDARDIZED_MEAN = 1e5;

/** Returns the machine epsilon of the fit. Float32 means have 24 bits; the exact means of a few integers have far fewer. */
export function getRoundingError({ means }: Pick<ImportedClasses, "means">): number {
  const bits = new Int32Array(Float32Array.from(means).buffer);
  const isFloat32 = means.every((mean) => Math.fround(mean) === mean) && bits.some((word) => word & 0xf);
  return isFloat32 ? FLOAT32_EPSILON : Number.EPSILON;
}

/** Returns the relative size below which a quantity is accumulated rounding error. */
function getNoiseLevel(classes: ImportedClasses): number {
  return getRoundingError(classes) ** 0.75;
}

/** Returns the columns that have no variance, apart from that of earlier ones. */
export function findDependentColumns(covariance: Float64Array, classes: ImportedClasses): number[] {
  return factorCholesky(covariance, classes.columnCount, { relativeTolerance: getNoiseLevel(classes) }).skippedColumns;
}

/** Returns the within-class standard deviations of an LDA. Without `covariance_`, it returns their order of magnitude. */
function estimateDeviations(source: json.JsonObject, columnCount: number, covariance?: Float64Array): Float64Array {
  if (covariance) return getDiagonal(covariance, columnCount).map(Math.sqrt);
  const { data, cols } = json.readRows(source.scalings_, "scalings_", columnCount);
  return mapValues(createRange(columnCount), (j) => 1 / findMaximum(getRow(data, cols, j).map(Math.abs)));
}

/** Returns the property of an LDA's training rows that made its scores rounding error, with the fix, if there is one. */
function findFailureCause(source: json.JsonObject, classes: ImportedClasses): string | undefined {
  if ("rotations_" in source || (source.covariance_ ?? source.scalings_) === undefined) return undefined;
  const { means, columnCount, priors } = classes;
  const covariance =
    source.covariance_ === undefined
      ? undefined
      : json.readRows(source.covariance_, "covariance_", columnCount, columnCount).data;
  const deviations = estimateDeviations(source, columnCount, covariance);
  const names = json.readNames(source.feature_names_in_, "feature_names_in_", columnCount);
  const findColumns = (minStandardizedMean: number): number[] =>
    [...createRange(columnCount)].filter((j) =>
      priors.some((_, k) => Math.abs(means[k * columnCount + j]) > minStandardizedMean * deviations[j]),
    );
  const constantColumns = findColumns(1 / getNoiseLevel(classes));
  if (constantColumns.length > 0)
    return `the estimator's rows are constant within each class in ${formatColumns(constantColumns, names)}: remove that from the fit, or set shrinkage to a number`;
  const dependentColumns = covariance ? findDependentColumns(covariance, classes) : [];
  if (dependentColumns.length > 0)
    return `the covariance is singular in ${formatColumns(dependentColumns, names)}: fit with shrinkage, or with the solver "svd"`;
  const uncenteredColumns = findColumns(MAX_STANDARDIZED_MEAN);
  if (uncenteredColumns.length === 0) return undefined;
  return `the mean is far larger than the standard deviation in ${formatColumns(uncenteredColumns, names)}: center the columns before the fit`;
}

/** Asserts `condition`. The reason is `failure` with the result of `findFailureCause`, or else with `defaultCause`. */
export function assertConsistentFit(
  condition: boolean,
  source: json.JsonObject,
  classes: ImportedClasses,
  failure: string,
  defaultCause: string,
): void {
  if (!condition) json.assertValid(false, `${failure}, because ${findFailureCause(source, classes) ?? defaultCause}`);
}

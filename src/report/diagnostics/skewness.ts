// Finds the columns that are skewed within their classes.
import { groupIndices } from "../../data/matrix.ts";
import type { Diagnostics } from "../analysis.ts";
import { computeChiSquareTest, getQuantile } from "../statistics/distributions.ts";
import { sampleRowIndices, type Sample } from "../statistics/sample.ts";

const SAMPLE_ROW_COUNT = 4096;
/** The probability of reporting any column of a table whose columns are all symmetric. */
const SIGNIFICANCE_LEVEL = 0.01;
/** A smaller moment skewness hardly affects a fit. */
const MIN_SKEWNESS = 1;
/** The quantile skewness compares this quantile and its complement with the median. Fewer outliers do not affect it. */
const TAIL_FRACTION = 0.1;
/** That of an exponential distribution is 0.46. */
const MIN_QUANTILE_SKEWNESS = 0.2;
/** n times its variance is 1.08 for a Gaussian, and 2 for Student's t with 3 degrees of freedom. */
const QUANTILE_SKEWNESS_VARIANCE = 1.5;
/** A column is discrete if at least this fraction of some class have one value, or it has no more values than this. */
const MAX_TIED_FRACTION = 0.5;
const MAX_DISCRETE_VALUE_COUNT = 5;
/** A smaller class is not examined. */
const MIN_CLASS_SIZE = 5;

interface ColumnShapes extends Pick<Diagnostics, "skewedColumns"> {
  /** The continuous columns that are not skewed. */
  symmetricColumns: number[];
}

function hasFewValues(classValues: readonly Float64Array[]): boolean {
  const distinctValues = new Set<number>();
  return classValues.every((values) =>
    values.every((value) => distinctValues.add(value).size <= MAX_DISCRETE_VALUE_COUNT),
  );
}

function isMostlyTied(sorted: Float64Array): boolean {
  const median = sorted[sorted.length >> 1];
  return sorted.lastIndexOf(median) - sorted.indexOf(median) + 1 > MAX_TIED_FRACTION * sorted.length;
}

/** Returns the skewness of the deviations from the class means. */
function computeMomentSkewness(classValues: readonly Float64Array[], count: number): number {
  // Dividing by a range keeps the cubes from overflowing.
  const scale = Math.max(...classValues.map((sorted) => sorted.at(-1)! - sorted[0]));
  let [squares, cubes] = [0, 0];
  for (const values of classValues) {
    const mean = values.reduce((sum, value) => sum + value) / values.length;
    for (const value of values) {
      const deviation = (value - mean) / scale;
      squares += deviation * deviation;
      cubes += deviation * deviation * deviation;
    }
  }
  return cubes / count / (squares / count) ** 1.5;
}

/** Returns the classes' mean quantile skewness, which is in [−1, 1], weighted by their sizes. */
function computeQuantileSkewness(classValues: readonly Float64Array[], count: number): number {
  return classValues.reduce((sum, sorted) => {
    const [lower, median, upper] = [TAIL_FRACTION, 0.5, 1 - TAIL_FRACTION].map((fraction) =>
      getQuantile(sorted, fraction),
    );
    return sum + (sorted.length / count) * ((upper - median - (median - lower)) / (upper - lower) || 0);
  }, 0);
}

export function classifyColumnShapes(sample: Sample): ColumnShapes {
  const { X, classes, classIndices } = sample;
  const rowIndices = sampleRowIndices(sample, SAMPLE_ROW_COUNT);
  const classRows = groupIndices(
    rowIndices.map((row) => classIndices[row]),
    classes.length,
  );
  const buffer = new Float64Array(rowIndices.length);
  const shapes: ColumnShapes = { skewedColumns: [], symmetricColumns: [] };
  for (let column = 0; column < X.cols; column++) {
    const classValues: Float64Array[] = [];
    let count = 0;
    for (const rows of classRows) {
      let end = count;
      for (const i of rows) if (!Number.isNaN((buffer[end] = X.data[rowIndices[i] * X.cols + column]))) end++;
      if (end - count >= MIN_CLASS_SIZE) classValues.push(buffer.subarray(count, (count = end)).sort());
    }
    if (hasFewValues(classValues)) continue;
    const skewness = computeMomentSkewness(classValues, count);
    const quantileSkewness =
      Math.abs(skewness) >= MIN_SKEWNESS ? Math.sign(skewness) * computeQuantileSkewness(classValues, count) : 0;
    const chiSquare = (count * quantileSkewness ** 2) / QUANTILE_SKEWNESS_VARIANCE;
    if (
      quantileSkewness >= MIN_QUANTILE_SKEWNESS &&
      computeChiSquareTest(chiSquare, 1).p / 2 < SIGNIFICANCE_LEVEL / X.cols
    )
      shapes.skewedColumns.push({ column, skewness });
    else if (!classValues.some(isMostlyTied)) shapes.symmetricColumns.push(column);
  }
  shapes.skewedColumns.sort((a, b) => Math.abs(b.skewness) - Math.abs(a.skewness));
  return shapes;
}

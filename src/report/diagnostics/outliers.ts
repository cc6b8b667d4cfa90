// Finds the rows that are too far from their class for a Gaussian.
import { scoreByPlanIndex } from "../../backend/wasm/bucket-scoring.ts";
import { compilePlan } from "../../backend/wasm/compiled-plan.ts";
import { reindexClasses } from "../../data/dataset.ts";
import { createRange, groupIndices, mapValues } from "../../data/matrix.ts";
import { createDistancePlans } from "../../estimators/robust.ts";
import { DiscriminantError, LDA, QDA } from "../../index.ts";
import { Model } from "../../model/model.ts";
import { createSquareRangeError } from "../../statistics/moments.ts";
import type { Diagnostics } from "../analysis.ts";
import { computeFTest, getQuantile } from "../statistics/distributions.ts";
import {
  countByClass,
  findCompleteRows,
  locateRow,
  sampleRowIndices,
  selectSampleRows,
  toDataset,
  type Sample,
} from "../statistics/sample.ts";

/** The probability of reporting any row of a Gaussian table, before DISTANCE_MARGIN. */
const SIGNIFICANCE_LEVEL = 0.01;
/** An outlier's squared distance exceeds the critical one by this factor, since no real class is exactly Gaussian. */
const DISTANCE_MARGIN = 1.5;
/** The second fit omits this fraction of each class, so that the outliers cannot mask each other. */
const TRIMMED_FRACTION = 0.1;
/** The degrees of freedom that a covariance needs: this many per column, and a constant. */
const MIN_DEGREES_PER_COLUMN = 3;
const MIN_DEGREES = 20;
/** The fits use a sample of this many rows, or of this many per column and per class. */
const FIT_ROW_COUNT = 8192;
const FIT_ROWS_PER_COLUMN = 10;
/** Only a sample is examined if its distances would need more multiplications than this. */
const MAX_OPERATION_COUNT = 2 ** 30;
const MAX_LISTED_ROW_COUNT = 10;

/** Returns each row's squared distance from its own class only, for a model whose labels are class indices. */
function computeClassDistances(model: LDA<number> | QDA<number>, sample: Sample): Float64Array {
  const { gaussians, classes } = Model.getParameters(model);
  const distances = new Float64Array(sample.X.rows);
  if (gaussians.usedColumns.length === 0) return distances;
  const plans = createDistancePlans(gaussians).map(compilePlan);
  const { table, classIndices } = reindexClasses(
    { ...toDataset(sample), classes: [...sample.classes.keys()] },
    classes,
  );
  if (scoreByPlanIndex(table, classIndices, plans, distances, gaussians.means)) return distances;
  throw createSquareRangeError("overflow");
}

/** Returns the value of F whose upper tail is `p`, by bisection on its logarithm. */
function findCriticalF(p: number, df1: number, df2: number): number {
  let [lower, upper] = [1e-3, 1e9];
  while (upper > 1.001 * lower) {
    const middle = Math.sqrt(lower * upper);
    if (computeFTest(middle, df1, df2).p > p) lower = middle;
    else upper = middle;
  }
  return upper;
}

/** Returns each row's distance from a fit without the farthest rows, relative to the limit for an outlier. */
function computeRelativeDistances(sample: Sample, fitSample: Sample, isPerClass: boolean): Float64Array {
  const { X, classes, classIndices } = fitSample;
  const classRows = groupIndices(classIndices, classes.length);
  const fitModel = (weights?: Float64Array): LDA<number> | QDA<number> =>
    (isPerClass ? QDA : LDA).fit(X, classIndices, { weights, shrinkage: 0, precision: "double" });
  function computeClassQuantiles(distances: Float64Array, fraction: number): number[] {
    return classRows.map((rows) => getQuantile(mapValues(rows, (row) => distances[row]).sort(), fraction));
  }

  const initialDistances = computeClassDistances(fitModel(), fitSample);
  const trimLimits = computeClassQuantiles(initialDistances, 1 - TRIMMED_FRACTION);
  const model = fitModel(mapValues(initialDistances, (distance, i) => Number(distance <= trimLimits[classIndices[i]])));
  const fitDistances = computeClassDistances(model, fitSample);
  const rank = model.selectedFeatures.length;
  const getCriticalValues = (degrees: number): number[] => [
    (degrees / (degrees - rank + 1)) * findCriticalF(SIGNIFICANCE_LEVEL / sample.X.rows, rank, degrees - rank + 1),
    findCriticalF(0.5, rank, degrees),
  ];
  const criticalValuesByDegrees = new Map<number, number[]>();
  // A row outside a fit has a distance proportional to F. Its scale follows from the median, which trimming would bias.
  const limits = computeClassQuantiles(fitDistances, 0.5).map((median, k) => {
    const { length } = classRows[k];
    if (length === 0) return NaN;
    const degrees = (1 - TRIMMED_FRACTION) * (isPerClass ? length - 1 : X.rows - model.classes.length);
    if (!criticalValuesByDegrees.has(degrees)) criticalValuesByDegrees.set(degrees, getCriticalValues(degrees));
    const [critical, medianF] = criticalValuesByDegrees.get(degrees)!;
    return DISTANCE_MARGIN * (1 + 1 / length) * critical * Math.max(rank, median / medianF);
  });
  const distances = sample === fitSample ? fitDistances : computeClassDistances(model, sample);
  return mapValues(distances, (distance, i) => distance / limits[sample.classIndices[i]]);
}

/** Examines the complete rows, or a sample of a very large table. Returns undefined if they give no covariance. */
export function findOutliers(fullSample: Sample, lines: ArrayLike<number> | undefined): Diagnostics["outliers"] {
  const { cols } = fullSample.X;
  const minDegrees = MIN_DEGREES + MIN_DEGREES_PER_COLUMN * cols;
  const completeSample = selectSampleRows(fullSample, findCompleteRows(fullSample));
  const classCount = fullSample.classes.length;
  const fitRowCount = Math.max(FIT_ROW_COUNT, FIT_ROWS_PER_COLUMN * Math.max(cols, classCount));
  const maxRowCount = Math.max(fitRowCount, MAX_OPERATION_COUNT / (classCount * cols ** 2));
  const sample = selectSampleRows(completeSample, sampleRowIndices(completeSample, maxRowCount));
  const fitSample = selectSampleRows(sample, sampleRowIndices(sample, fitRowCount));
  const classSizes = countByClass(fitSample).filter((size) => size > 0);
  if (cols === 0 || fitSample.X.rows - classSizes.length < minDegrees) return undefined;
  for (const isPerClass of classSizes.every((size) => size > minDegrees) ? [true, false] : [false]) {
    try {
      const distances = computeRelativeDistances(sample, fitSample, isPerClass);
      const indices = [...createRange(distances.length).filter((i) => distances[i] > 1)].sort(
        (a, b) => distances[b] - distances[a],
      );
      const rows = indices.slice(0, MAX_LISTED_ROW_COUNT).map((i) => locateRow(sample, i, lines));
      return { count: indices.length, checkedCount: distances.length, rows };
    } catch (error) {
      // A covariance is singular.
      if (!(error instanceof DiscriminantError)) throw error;
    }
  }
  return undefined;
}

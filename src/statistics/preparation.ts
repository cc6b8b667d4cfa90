// Applies a `Preparation` to rows: transforms them, imputes their missing values, and reweights them.
import { scoreByPlanIndex } from "../backend/wasm/bucket-scoring.ts";
import { compilePlan } from "../backend/wasm/compiled-plan.ts";
import { imputeRows } from "../backend/wasm/incomplete.ts";
import { evaluateOperations } from "../backend/wasm/evaluate.ts";
import { reindexClasses, type Dataset } from "../data/dataset.ts";
import { findClassIndices } from "../data/labels.ts";
import { createRange, getRow } from "../data/matrix.ts";
import { DenseTable } from "../data/table.ts";
import type { Estimator, Imputation, Moments, PassResult, Preparation, Reweighting } from "../plan/pass.ts";
import type { PowerTransform } from "../plan/scoring-plan.ts";
import { createSquareRangeError, getClasses } from "./moments.ts";

/** Elements that are transformed at a time, so that they stay in the L2 cache. */
const TRANSFORM_LENGTH = 2 ** 13;

export interface PreparedRows {
  readonly dataset: Dataset;
  /** The weighted sums of the imputed values' conditional covariances, in the layout of the imputation's `matrices`. */
  readonly corrections?: Float64Array;
}

function transformInPlace(values: Float64Array, transform: PowerTransform): void {
  const operations = [{ type: "powerTransform", ...transform }] as const;
  const columnCount = transform.lambdas.length;
  const length = columnCount * Math.ceil(TRANSFORM_LENGTH / columnCount);
  for (let start = 0; start < values.length; start += length) {
    const rows = values.subarray(start, start + length);
    rows.set(evaluateOperations(operations, columnCount, rows));
  }
}

/** Modifies a float64 table. Returns the corrections. */
function imputeInPlace(source: Dataset & { table: DenseTable }, imputation: Imputation): Float64Array {
  const values = source.table.values as Float64Array;
  const { classes, means, matrices, isDiagonal } = imputation;
  const { rowCount, columnCount } = source.table;
  const dataset = classes ? reindexClasses(source, classes) : { ...source, classIndices: new Uint8Array(rowCount) };
  if (!isDiagonal) return imputeRows(dataset, means, matrices, values);
  const corrections = new Float64Array(matrices.length);
  for (let i = 0; i < rowCount; i++) {
    const [row, offset] = [getRow(values, columnCount, i), dataset.classIndices[i] * columnCount];
    for (let j = row.findIndex(Number.isNaN); j >= 0 && j < columnCount; j++) {
      if (!Number.isNaN(row[j])) continue;
      row[j] = means[offset + j];
      corrections[offset + j] += (dataset.weights?.[i] ?? 1) * matrices[offset + j];
    }
  }
  return corrections;
}

function countObservedValues(values: Float64Array, columnCount: number, columnIndices: Int32Array): Int32Array {
  const counts = new Int32Array(values.length / columnCount);
  for (let i = 0; i < counts.length; i++)
    for (let j = 0; j < columnIndices.length; j++)
      if (!Number.isNaN(values[i * columnCount + columnIndices[j]])) counts[i]++;
  return counts;
}

function computeRobustWeights(source: Dataset, reweighting: Reweighting, observedCounts?: Int32Array): Float64Array {
  const { classes, columnIndices, degreesOfFreedom, maxWeight, classFactors } = reweighting;
  const { table, classIndices, weights } = reindexClasses(source, classes);
  const plans = reweighting.plans.map(compilePlan);
  // The squared distances, and then the weights.
  const values = new Float64Array(table.rowCount);
  if (table.rowCount > 0 && !scoreByPlanIndex(table, classIndices, plans, values, reweighting.means))
    throw createSquareRangeError("overflow");
  for (let i = 0; i < values.length; i++) {
    const weight = (degreesOfFreedom + (observedCounts?.[i] ?? columnIndices.length)) / (degreesOfFreedom + values[i]);
    values[i] = (weights?.[i] ?? 1) * classFactors[classIndices[i]] * Math.min(weight, maxWeight);
  }
  return values;
}

/** Returns rows [start, end) of a dataset as a float64 copy. */
export function copyDataset(
  dataset: Dataset,
  start = 0,
  end = dataset.table.rowCount,
): Dataset & { table: DenseTable } {
  const { table, classes, classIndices, weights, groups } = dataset;
  const values = new Float64Array((end - start) * table.columnCount);
  table.copyRows(start, end - start, values);
  return {
    table: new DenseTable(table.schema, values, end - start, table.rowOffset + start),
    classes,
    classIndices: classIndices.subarray(start, end),
    weights: weights?.subarray(start, end),
    groups: groups?.subarray(start, end),
  };
}

/** Prepares rows [start, end), whose values have been checked. Rows that are only reweighted are not copied. */
export function prepareRows(
  source: Dataset,
  { transform, imputation, reweighting }: Preparation,
  start = 0,
  end = source.table.rowCount,
): PreparedRows {
  if (!transform && !imputation && end - start === source.table.rowCount)
    return { dataset: reweighting ? { ...source, weights: computeRobustWeights(source, reweighting) } : source };
  const dataset = copyDataset(source, start, end);
  const values = dataset.table.values as Float64Array;
  if (transform) transformInPlace(values, transform);
  if (!reweighting) return { dataset, corrections: imputation && imputeInPlace(dataset, imputation) };
  if (!imputation) return { dataset: { ...dataset, weights: computeRobustWeights(dataset, reweighting) } };
  // The weights come from imputed rows, and apply to the corrections too: otherwise normalizing them could diverge.
  const observedCounts = countObservedValues(values, dataset.table.columnCount, reweighting.columnIndices);
  const imputed = copyDataset(dataset);
  imputeInPlace(imputed, imputation);
  const reweighted = { ...dataset, weights: computeRobustWeights(imputed, reweighting, observedCounts) };
  return { dataset: reweighted, corrections: imputeInPlace(reweighted, imputation) };
}

/** Adds `corrections` to the scatters of imputed rows, in place. They are on `columnIndices`, by default all. */
export function correctScatters(
  moments: Moments,
  corrections: Float64Array,
  { classes, means, isDiagonal }: Imputation,
  columnIndices = createRange(moments.columnCount),
): void {
  const { form, columnCount, scatters } = moments;
  const tableWidth = means.length / classes!.length;
  const classIndices = findClassIndices(classes!, getClasses(moments));
  if (isDiagonal) {
    const step = form === "diagonal" ? 1 : columnCount + 1;
    classIndices.forEach((k, i) => {
      const scatter = scatters[form === "pooled" ? 0 : i];
      columnIndices.forEach((column, j) => (scatter[j * step] += corrections[k * tableWidth + column]));
    });
    return;
  }
  scatters.forEach((scatter, i) => {
    const correction = getRow(corrections, scatter.length, form === "pooled" ? 0 : classIndices[i]);
    for (let j = 0; j < scatter.length; j++) scatter[j] += correction[j];
  });
}

/** Runs `estimator` on prepared rows. A sample for validation gets `validationPreparation`. */
export function* withPreparation<T>(
  estimator: Estimator<T>,
  preparation: Preparation,
  getValidationPreparation = (): Preparation => preparation,
): Estimator<T> {
  let step = estimator.next();
  while (!step.done) {
    const pass = step.value;
    const result: PassResult =
      pass.type === "rows"
        ? prepareRows((yield pass) as Dataset, pass.isValidation ? getValidationPreparation() : preparation).dataset
        : yield { ...pass, preparation: { ...preparation, ...pass.preparation } };
    step = estimator.next(result);
  }
  return step.value;
}

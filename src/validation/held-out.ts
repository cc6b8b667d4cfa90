// The code that cross-validation and leave-one-out share.
import { createCopySink, type CompiledPlan } from "../backend/wasm/compiled-plan.ts";
import type { Dataset } from "../data/dataset.ts";
import { findClassIndices } from "../data/labels.ts";
import { mapValues, normalizeWeights, scatterColumns, sumValues } from "../data/matrix.ts";
import { SelectionTable } from "../data/table.ts";
import type { Label } from "../data/types.ts";
import type { LDAOptions, QDAOptions } from "../estimators/options.ts";
import type { ModelParameters } from "../model/parameters.ts";
import { Scorer } from "../model/scorer.ts";

// The limits of `isSinglePassFaster`.
const MAX_COLUMN_COUNT = 64;
const MAX_PART_COUNT = 256;
const MIN_PART_ROW_COUNT = 32;
const MAX_SCATTERS_LENGTH = 2 ** 19;

/** `LDA` or `QDA`. */
export interface ClassifierType {
  readonly kind: "lda" | "qda";
}

/** The options of an estimator's `fit`, without `select`. */
export type FitOptionsOf<E extends ClassifierType | "auto"> = [E] extends [{ kind: "lda" }]
  ? Omit<LDAOptions, "select">
  : Omit<QDAOptions, "select">;

/** The compiled posteriors of a fit on part of the rows, which may lack some classes. */
export interface HeldOutScorer {
  readonly plan: Pick<CompiledPlan, "scoreTable">;
  readonly classes: readonly Label[];
}

export function createHeldOutScorer(parameters: ModelParameters): HeldOutScorer {
  const scorer = new Scorer(parameters);
  return {
    plan: { scoreTable: (table, sink) => scorer.scoreTable("posteriors", table, sink) },
    classes: parameters.classes,
  };
}

/** Returns the labels of some rows under the model's decision rule, as indices of the dataset's classes. */
export function predictHeldOutRows(parameters: ModelParameters, dataset: Dataset, rowIndices: Int32Array): Int32Array {
  const predictions = new Int32Array(rowIndices.length);
  const table = new SelectionTable(dataset.table, rowIndices);
  new Scorer(parameters).scoreTable("classIndex", table, createCopySink(predictions, 1));
  const classIndices = findClassIndices(dataset.classes, parameters.classes);
  return predictions.map((k) => classIndices[k]);
}

/** Returns the posteriors of some rows for all classes of the dataset, with 0 for those that the scorer lacks. */
export function scoreHeldOutRows(
  { plan, classes }: HeldOutScorer,
  dataset: Dataset,
  rowIndices: Int32Array,
): Float64Array {
  const posteriors = new Float64Array(rowIndices.length * classes.length);
  plan.scoreTable(new SelectionTable(dataset.table, rowIndices), createCopySink(posteriors, classes.length));
  return scatterColumns(
    posteriors,
    rowIndices.length,
    dataset.classes.length,
    Int32Array.from(findClassIndices(dataset.classes, classes)),
  );
}

/** Returns the priors of `classIndices`, renormalized. If they are all zero, they become equal. */
export function restrictPriors(priors: Float64Array, classIndices: ArrayLike<number>): Float64Array {
  const remaining = mapValues(classIndices, (k) => priors[k]);
  return normalizeWeights(sumValues(remaining) > 0 ? remaining : remaining.fill(1));
}

/**
 * Returns whether `partCount` parts of a dataset are best processed together, in row order. Gathering short rows costs more
 * than their arithmetic, but one pass needs cache space for a scatter and a panel per class and part.
 */
export function isSinglePassFaster({ table: { rowCount, columnCount }, classes }: Dataset, partCount: number): boolean {
  if (columnCount > MAX_COLUMN_COUNT || partCount > MAX_PART_COUNT || rowCount < MIN_PART_ROW_COUNT * partCount)
    return false;
  return partCount * classes.length * columnCount * Math.max(columnCount, MIN_PART_ROW_COUNT) <= MAX_SCATTERS_LENGTH;
}

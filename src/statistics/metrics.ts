import type { ResultSink } from "../backend/wasm/compiled-plan.ts";
import { accumulateMetrics, type MetricSums } from "../backend/wasm/metrics.ts";
import type { Dataset } from "../data/dataset.ts";
import { createLabelDecoder } from "../data/labels.ts";
import { checkSize } from "../data/limits.ts";
import { getDiagonal, sumValues, toRows, type Matrix } from "../data/matrix.ts";
import { createLabelArray } from "../data/output.ts";
import { createDenseTable } from "../data/table.ts";
import type { Label } from "../data/types.ts";
import { computeEffectiveRowCount, computeWilsonInterval } from "./accuracy-interval.ts";
import { computeAuc, type ScoredRows } from "./roc.ts";

/** With more posteriors, `auc` is computed when it is first read, since the sort can take as long as the validation. */
const MAX_EAGER_AUC_LENGTH = 2 ** 16;

/** Performance on held-out rows. Every metric counts a row by its weight. */
export interface Metrics {
  /** The fraction of rows whose label is correct. */
  accuracy: number;
  /** A 95% interval for `accuracy`. It is approximate, since the fits share training rows. */
  accuracyInterval: [number, number];
  /** The mean of `recall`. */
  balancedAccuracy: number;
  /** The mean of −ln(posterior of the true class). As in scikit-learn, a posterior is at least 2⁻⁵². */
  logLoss: number;
  /** The mean squared error of the posteriors: of the second of two classes, or else summed over all classes. */
  brier: number;
  /** The area under the ROC curve: of the second of two classes, or else the mean of each class against the rest. */
  auc: number;
  /** Row counts, as `confusion[true][predicted]`. */
  confusion: number[][];
  /** For each class, the fraction of its predictions that are correct; 0 if it is never predicted. */
  precision: number[];
  /** For each class, the fraction of its rows that are predicted correctly. */
  recall: number[];
}

/** The metrics, and the predictions behind them. */
export interface Validation<L extends Label = Label> extends Metrics {
  /** The labels, sorted. They order `proba`, `confusion`, `precision` and `recall`. */
  classes: L[];
  /** Each row's label from a fit without it. */
  labels: L[];
  /** Each row's posteriors from a fit without it, n × K. */
  proba: Matrix;
}

/** What the fits give for their held-out rows. */
export interface HeldOutResults {
  readonly posteriors: Float64Array;
  /** Class indices, if a decision rule may choose another class than the most probable. */
  readonly predictions?: Int32Array;
  /** The weight that was held out with each row, if that is not its whole weight. */
  readonly removedWeights?: Float64Array;
}

/** Allocates every row's posteriors, after checking the size of the whole result. */
export function allocatePosteriors({ table: { rowCount }, classes }: Dataset): Float64Array {
  const hint = "Validate on a sample of the rows.";
  checkSize("labels", "the labels", [rowCount], hint);
  checkSize("output", "the posteriors", [rowCount, classes.length], hint);
  checkSize("means", "the confusion matrix", [classes.length, classes.length], "Use fewer classes.");
  return new Float64Array(rowCount * classes.length);
}

function sumMetrics(
  dataset: Dataset,
  { posteriors, predictions }: HeldOutResults,
  onPredictions?: ResultSink<Int32Array>,
): MetricSums & { totalWeight: number; accuracy: number } {
  const classCount = dataset.classes.length;
  const table = createDenseTable(posteriors, dataset.table.rowCount, classCount);
  const sums = accumulateMetrics({ ...dataset, table }, predictions, Number.EPSILON, onPredictions);
  const totalWeight = sumValues(sums.confusion);
  return { ...sums, totalWeight, accuracy: sumValues(getDiagonal(sums.confusion, classCount)) / totalWeight };
}

export function computeAccuracy(dataset: Dataset, results: HeldOutResults): number {
  return sumMetrics(dataset, results).accuracy;
}

/** Replaces the property `auc` by a getter that computes it once. */
function deferAuc(metrics: Metrics, rows: ScoredRows): void {
  let auc: number | undefined;
  const snapshot = { ...rows, weights: rows.weights?.slice() };
  Object.defineProperty(metrics, "auc", {
    get: () => (auc ??= computeAuc(snapshot)),
    set(value: number) {
      auc = value;
    },
  });
}

/** Spreading the result reads `auc`, so extend it with `Object.assign`. */
export function computeMetrics<L extends Label>(dataset: Dataset<L>, results: HeldOutResults): Validation<L> {
  const { classes, classIndices, weights } = dataset;
  const { posteriors, removedWeights } = results;
  const [rowCount, classCount] = [dataset.table.rowCount, classes.length];
  const labels = createLabelArray<L>(rowCount);
  const { accuracy, totalWeight, ...sums } = sumMetrics(dataset, results, createLabelDecoder(labels, classes));
  const confusion = toRows({ data: sums.confusion, rows: classCount, cols: classCount });
  const correctWeights = confusion.map((row, k) => row[k]);
  const recall = correctWeights.map((weight, k) => weight / sumValues(confusion[k]));
  const scoredRows = { scores: posteriors, classCount, classIndices, weights };
  const isAucDeferred = posteriors.length > MAX_EAGER_AUC_LENGTH;
  const validation = {
    classes: classes.slice(),
    labels,
    proba: { data: posteriors, rows: rowCount, cols: classCount },
    accuracy,
    accuracyInterval: computeWilsonInterval(
      accuracy,
      computeEffectiveRowCount(dataset, labels, accuracy, removedWeights),
    ),
    balancedAccuracy: sumValues(recall) / classCount,
    logLoss: sums.logLoss / totalWeight,
    brier: sums.brier / totalWeight / (classCount === 2 ? 2 : 1),
    auc: isAucDeferred ? NaN : computeAuc(scoredRows),
    confusion,
    precision: correctWeights.map((weight, k) => weight && weight / sumValues(confusion.map((row) => row[k]))),
    recall,
  };
  if (isAucDeferred) deferAuc(validation, scoredRows);
  return validation;
}

/** Returns a copy of only the metrics. */
export function copyMetrics(source: Metrics): Metrics {
  const { accuracy, accuracyInterval, balancedAccuracy, logLoss, brier, auc, confusion, precision, recall } = source;
  return structuredClone({
    accuracy,
    accuracyInterval,
    balancedAccuracy,
    logLoss,
    brier,
    auc,
    confusion,
    precision,
    recall,
  });
}

type NestedNumbers = number | NestedNumbers[];

function averageNested(values: readonly NestedNumbers[]): NestedNumbers {
  const [first] = values;
  if (typeof first === "number") return sumValues(values as number[]) / values.length;
  return first.map((_, i) => averageNested(values.map((value) => (value as NestedNumbers[])[i])));
}

/** Returns the elementwise mean of each metric. */
export function averageMetrics(results: readonly Metrics[]): Metrics {
  const names = Object.keys(results[0]) as (keyof Metrics)[];
  const entries = names.map((name) => [name, averageNested(results.map((metrics) => metrics[name]))]);
  return Object.fromEntries(entries);
}

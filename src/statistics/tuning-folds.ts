// The sample and the folds on which shrinkage is tuned.
import { hashRows } from "../backend/wasm/rows.ts";
import { copyWeights, type Dataset } from "../data/dataset.ts";
import { groupIndices, mapValues, sumValues } from "../data/matrix.ts";
import type { ClassMean, Moments, RowsPass } from "../plan/pass.ts";
import { assignGroupFolds, findGroupRows } from "./folds.ts";
import { getClasses } from "./moments.ts";

const FOLD_COUNT = 5;
/** About this many held-out rows suffice, in one fold or over several. */
const TARGET_VALIDATION_ROW_COUNT = 1000;
/** With many classes a fold holds out fewer rows, so that rows × classes stays below this. */
const MAX_SCORE_COUNT = 250_000;
const MIN_VALIDATION_ROW_COUNT = 16;
/** A table of over twice this many rows is sampled down to it, or to SAMPLE_ROWS_PER_COLUMN per class and column. */
const SAMPLE_ROW_COUNT = 50_000;
const SAMPLE_ROWS_PER_COLUMN = 20;
/** A sampled class is empty with a probability under e⁻⁴⁰. */
const MIN_SAMPLED_CLASS_SIZE = 40;

interface TableShape {
  readonly columnCount: number;
  readonly classes: readonly Pick<ClassMean, "label" | "rowCount">[];
}

/** Returns the pass for the rows to tune on, whose number does not grow with the table. */
export function createSamplePass(moments: TableShape): RowsPass {
  const rowCounts = moments.classes.map(({ rowCount }) => rowCount);
  const maxClassSize = Math.max(
    SAMPLE_ROW_COUNT / rowCounts.length,
    SAMPLE_ROWS_PER_COLUMN * moments.columnCount,
    MIN_SAMPLED_CLASS_SIZE,
  );
  const isSampled = sumValues(rowCounts) > 2 * SAMPLE_ROW_COUNT && rowCounts.some((count) => count > maxClassSize);
  return {
    type: "rows",
    classes: moments.classes.map(({ label }) => label),
    fractions: isSampled ? mapValues(rowCounts, (count) => maxClassSize / count) : undefined,
    isValidation: true,
  };
}

/** Returns the pass for about `rowCount` rows in the proportions of the classes, with enough of each. */
export function createUniformSamplePass(moments: Moments, rowCount: number): RowsPass {
  const rowCounts = moments.classes.map((mean) => mean.rowCount);
  const fraction = rowCount / sumValues(rowCounts);
  const fractions = mapValues(rowCounts, (count) => Math.max(fraction, MIN_SAMPLED_CLASS_SIZE / count));
  return { type: "rows", classes: getClasses(moments), fractions };
}

/** Returns, for each row, the index of the first row with the same values and class; −1 for a row of weight 0. */
function findFirstDuplicates({ table, classIndices, weights }: Dataset): Int32Array {
  const hashes = hashRows(table, 0, table.rowCount);
  const capacity = 2 ** (32 - Math.clz32(table.rowCount) + 1);
  const slots = new Int32Array(capacity).fill(-1);
  const firstIndices = new Int32Array(table.rowCount).fill(-1);
  for (let i = 0; i < table.rowCount; i++) {
    if (weights?.[i] === 0) continue;
    let slot = (hashes[i] + classIndices[i]) & (capacity - 1);
    while (slots[slot] >= 0 && (hashes[slots[slot]] !== hashes[i] || classIndices[slots[slot]] !== classIndices[i])) {
      slot = (slot + 1) & (capacity - 1);
    }
    if (slots[slot] < 0) slots[slot] = i;
    firstIndices[i] = slots[slot];
  }
  return firstIndices;
}

export interface TuningFold {
  /** The weights of all rows, with 0 for those held out. */
  readonly trainingWeights: Float64Array;
  /** The held-out rows to score. */
  readonly rowIndices: Int32Array;
  readonly classIndices: Int32Array;
  /** The total weight of each with its duplicates. */
  readonly weights: Float64Array;
}

export interface TuningFoldOptions {
  /** With many classes, holds out about as many rows in fewer, larger folds, each of which is a fit. */
  readonly minimizesFoldCount?: boolean;
  /** Skips the remaining folds after half as many rows. */
  readonly stopsEarly?: boolean;
}

/** Which rows each fold holds out and scores. */
interface FoldAssignment {
  /** Each class's number of distinct rows, or of groups. */
  readonly unitCounts: Int32Array;
  /** The fold of each row. A value outside [0, FOLD_COUNT) is never held out. */
  readonly foldIndices: Int32Array;
  /** For each row, the row that is scored in its place, or −1. */
  readonly scoredIndices: Int32Array;
  /** The number of rows to score in each class, after which the remaining folds are skipped. */
  readonly targetCounts: Int32Array;
  /** If set, they are also skipped after this many rows of any classes. */
  readonly targetRowCount?: number;
}

/** Returns the maximum number of rows of one class that one fold scores. */
function getClassFoldSize(classCount: number, maxScoreCount = MAX_SCORE_COUNT): number {
  const foldSize = Math.max(MIN_VALIDATION_ROW_COUNT, maxScoreCount / classCount);
  return Math.min(TARGET_VALIDATION_ROW_COUNT, foldSize) / classCount;
}

/**
 * Assigns stratified folds in row order; identical rows share a fold. It stops once every class has had enough rows held
 * out. Stopping when two folds agree would halve the time on a wide table, but loses up to 1.5 points on digits.
 */
function assignRows(dataset: Dataset, { minimizesFoldCount, stopsEarly }: TuningFoldOptions): FoldAssignment {
  const { classes, classIndices } = dataset;
  const firstIndices = findFirstDuplicates(dataset);
  const counts = new Int32Array(classes.length);
  for (let i = 0; i < firstIndices.length; i++) if (firstIndices[i] === i) counts[classIndices[i]]++;

  // Start each class at the cumulative row count of the preceding classes, so that small classes get different fold indices.
  let cumulativeCount = 0;
  const next = counts.map((count) => (cumulativeCount += count) - count);
  const isEnlarged = minimizesFoldCount && classes.length * TARGET_VALIDATION_ROW_COUNT > MAX_SCORE_COUNT;
  const classFoldSize = getClassFoldSize(classes.length, (isEnlarged ? FOLD_COUNT : 1) * MAX_SCORE_COUNT);
  const periods = counts.map((count) => Math.max(FOLD_COUNT, Math.ceil(count / classFoldSize)));
  const foldIndices = new Int32Array(firstIndices.length).fill(-1);
  firstIndices.forEach((first, i) => {
    const k = classIndices[i];
    if (first >= 0 && counts[k] > 1) foldIndices[i] = first === i ? next[k]++ % periods[k] : foldIndices[first];
  });
  const classTarget = Math.ceil(((stopsEarly ? 0.4 : 0.8) * TARGET_VALIDATION_ROW_COUNT) / classes.length);
  const targetCounts = counts.map((count) => (count > 1 ? Math.min(count, classTarget) : 0));
  const targetRowCount = isEnlarged ? 0.8 * classFoldSize * classes.length : undefined;
  return { unitCounts: counts, foldIndices, scoredIndices: firstIndices, targetCounts, targetRowCount };
}

/** Assigns whole groups to folds. Returns undefined if there are no groups, or no class has rows in two folds. */
function assignGroups(dataset: Dataset): FoldAssignment | undefined {
  const { classes, classIndices, weights, groups } = dataset;
  // In order of first weighted row, so that the fit depends neither on the group ids nor on the rows of weight 0.
  const findFirstRow = (rows: Int32Array): number => rows.find((row) => weights?.[row] !== 0)!;
  const groupRows = findGroupRows(dataset)?.sort((a, b) => findFirstRow(a) - findFirstRow(b));
  if (!groupRows) return undefined;
  const foldIndices = assignGroupFolds(dataset, groupRows, FOLD_COUNT, 0);
  const scoredIndices = new Int32Array(foldIndices.length).fill(-1);
  const [unitCounts, targetCounts] = [new Int32Array(classes.length), new Int32Array(classes.length)];
  const classLimit = FOLD_COUNT * getClassFoldSize(classes.length);
  groupIndices(classIndices, classes.length).forEach((allRows, k) => {
    const rows = allRows.filter((row) => weights?.[row] !== 0);
    unitCounts[k] = new Set(rows.map((row) => groups![row])).size;
    if (rows.every((row) => foldIndices[row] === foldIndices[rows[0]])) {
      for (const row of rows) foldIndices[row] = -1;
      return;
    }
    // A fold holds out whole groups, and scores evenly spaced rows of them.
    targetCounts[k] = Math.min(rows.length, Math.ceil((k + 1) * classLimit) - Math.ceil(k * classLimit));
    for (let i = 0; i < targetCounts[k]; i++) {
      const row = rows[Math.floor((i * rows.length) / targetCounts[k])];
      scoredIndices[row] = row;
    }
  });
  return targetCounts.some((count) => count > 0) ? { unitCounts, foldIndices, scoredIndices, targetCounts } : undefined;
}

/** The folds of a sample. A class with only one distinct row or group is never held out, so every fold trains on every class. */
export class TuningFolds {
  readonly #dataset: Dataset;
  readonly #assignment: FoldAssignment;

  constructor(dataset: Dataset, options: TuningFoldOptions = {}) {
    this.#dataset = dataset;
    this.#assignment = assignGroups(dataset) ?? assignRows(dataset, options);
  }

  /** Each class's number of distinct rows, or of groups. */
  get unitCounts(): Int32Array {
    return this.#assignment.unitCounts;
  }

  *[Symbol.iterator](): Generator<TuningFold> {
    const { foldIndices, scoredIndices, targetCounts, targetRowCount = Infinity } = this.#assignment;
    let rowCount = 0;
    const remainingCounts = targetCounts.slice();
    for (let fold = 0; fold < FOLD_COUNT && remainingCounts.some((count) => count > 0); fold++) {
      const trainingWeights = copyWeights(this.#dataset);
      const weightByRow = new Map<number, number>();
      scoredIndices.forEach((scored, i) => {
        if (foldIndices[i] !== fold) return;
        if (scored === i) remainingCounts[this.#dataset.classIndices[i]]--;
        if (scored >= 0) weightByRow.set(scored, (weightByRow.get(scored) ?? 0) + trainingWeights[i]);
        trainingWeights[i] = 0;
      });
      if (weightByRow.size === 0) continue;
      const rowIndices = Int32Array.from(weightByRow.keys());
      const classIndices = rowIndices.map((row) => this.#dataset.classIndices[row]);
      yield { trainingWeights, rowIndices, classIndices, weights: Float64Array.from(weightByRow.values()) };
      if ((rowCount += rowIndices.length) >= targetRowCount) return;
    }
  }
}

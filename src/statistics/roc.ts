// The ROC curve of one class against the rest, and the area under it.
import { withSortedPairs } from "../backend/wasm/metrics.ts";
import type { IndexArray } from "../data/types.ts";

/** A score for each row and class, row-major, with each row's class and weight. */
export interface ScoredRows {
  readonly scores: Float64Array;
  readonly classCount: number;
  readonly classIndices: IndexArray;
  readonly weights: Float64Array | undefined;
}

/** Receives a distinct score, with the weights of the rows that score at least that. */
export type ThresholdVisitor = (threshold: number, positiveWeight: number, negativeWeight: number) => void;

/** Calls `visit` for each distinct score of class `classIndex`, descending. */
function forEachThreshold(
  { scores, classCount, classIndices, weights }: ScoredRows,
  classIndex: number,
  visit: ThresholdVisitor,
): void {
  const rowCount = classIndices.length;
  // The value of a pair is the row's weight, negated for the other classes.
  function writePairs(pairs: Float64Array): void {
    for (let i = 0; i < rowCount; i++) {
      pairs[2 * i] = scores[i * classCount + classIndex];
      pairs[2 * i + 1] = (2 * Number(classIndices[i] === classIndex) - 1) * (weights ? weights[i] : 1);
    }
  }
  withSortedPairs(rowCount, writePairs, (pairs) => {
    let [positiveWeight, negativeWeight, hasWeight] = [0, 0, false];
    for (let i = 2 * rowCount - 2; i >= 0; i -= 2) {
      positiveWeight += Math.max(0, pairs[i + 1]);
      negativeWeight += Math.max(0, -pairs[i + 1]);
      hasWeight ||= pairs[i + 1] !== 0;
      if (!hasWeight || (i > 0 && pairs[i - 2] === pairs[i])) continue;
      visit(pairs[i], positiveWeight, negativeWeight);
      hasWeight = false;
    }
  });
}

/** Returns the probability that a row of the class outscores another row. A tie counts as one half. */
export function computeClassAuc(rows: ScoredRows, classIndex: number, visit?: ThresholdVisitor): number {
  let [area, positiveTotal, negativeTotal] = [0, 0, 0];
  forEachThreshold(rows, classIndex, (threshold, positiveWeight, negativeWeight) => {
    visit?.(threshold, positiveWeight, negativeWeight);
    // The area is kept divided by the positive weight so far, so that no product of weights overflows.
    const ratio = positiveWeight && positiveTotal / positiveWeight;
    area = area * ratio + (positiveWeight && ((negativeWeight - negativeTotal) * (1 + ratio)) / 2);
    positiveTotal = positiveWeight;
    negativeTotal = negativeWeight;
  });
  return Math.min(1, area / negativeTotal);
}

/** Returns the area for the second of two classes, or else the mean over all classes. */
export function computeAuc(rows: ScoredRows): number {
  if (rows.classCount === 2) return computeClassAuc(rows, 1);
  let sum = 0;
  for (let k = 0; k < rows.classCount; k++) sum += computeClassAuc(rows, k);
  return sum / rows.classCount;
}

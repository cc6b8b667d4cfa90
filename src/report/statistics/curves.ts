// The ROC and calibration curves of held-out posteriors.
import { createRange, groupIndices, mapValues } from "../../data/matrix.ts";
import { readPerRow, readWeights } from "../../data/options.ts";
import { isList } from "../../data/types.ts";
import { createInvalidValueError } from "../../errors/invalid.ts";
import type { Label, Matrix } from "../../index.ts";
import { computeWilsonInterval } from "../../statistics/accuracy-interval.ts";
import { computeClassAuc, type ScoredRows } from "../../statistics/roc.ts";
import type { CalibrationBin, ClassRoc } from "../analysis.ts";
import { countByClass, type Sample } from "./sample.ts";

/** A point is retained once the two rates have together changed by this much. */
const MIN_POINT_DISTANCE = 0.005;
/** With fewer classes, sorting all rows for each class is faster than `mergeRowsByRank`. */
const MIN_MERGED_CLASS_COUNT = 100;
const BIN_COUNT = 10;

/** A whole ROC curve. Entry i of the weights is for the i greatest thresholds: the first is 0, and the last the total. */
export interface RocCurve {
  /** The distinct scores, descending. */
  thresholds: number[];
  falsePositives: number[];
  truePositives: number[];
  auc: number;
}

/** Returns the ROC curve of any scores, of which a greater one suggests a positive row. `isPositive` holds booleans, or 0 and 1. */
export function computeRocCurve(
  scores: ArrayLike<number>,
  isPositive: ArrayLike<boolean | number>,
  weights?: ArrayLike<number>,
): RocCurve {
  if (!isList(scores)) throw createInvalidValueError("scores", "an array of numbers", scores);
  const values = Float64Array.from(scores, (score, row) => {
    if (typeof score === "number" && !Number.isNaN(score)) return score;
    throw createInvalidValueError("scores", "a number", score, { location: ` at row ${row}`, row });
  });
  const classIndices = Int32Array.from(readPerRow("isPositive", isPositive, scores.length), (value, row) => {
    if (typeof value === "boolean" || value === 0 || value === 1) return value ? 0 : 1;
    throw createInvalidValueError("isPositive", "a boolean, 0 or 1", value, { location: ` at row ${row}`, row });
  });
  const rows = { scores: values, classCount: 1, classIndices, weights: readWeights(weights, scores.length) };
  const [thresholds, falsePositives, truePositives]: number[][] = [[], [0], [0]];
  const auc = computeClassAuc(rows, 0, (threshold, positiveWeight, negativeWeight) => {
    thresholds.push(threshold);
    falsePositives.push(negativeWeight);
    truePositives.push(positiveWeight);
  });
  if (falsePositives.at(-1) && truePositives.at(-1)) return { thresholds, falsePositives, truePositives, auc };
  const options = { code: "TOO_FEW_CLASSES", receivedText: "only one kind" } as const;
  throw createInvalidValueError("isPositive", "positive and negative rows of positive weight", isPositive, options);
}

/** Returns 2i + 1 if `score` first equals the ascending `scores` at index i, and 2i if it lies just before that index. */
function findScoreRank(scores: Float64Array, score: number): number {
  if (score < scores[0]) return 0;
  let index = 0;
  for (let length = scores.length; length > 1; length -= length >> 1)
    index += (length >> 1) & -Number(scores[index + (length >> 1) - 1] < score);
  index += Number(scores[index] < score);
  return 2 * index + Number(index < scores.length && scores[index] === score);
}

/**
 * Returns, for each class, weighted rows that have its ROC curve against the rest, with class index 0 for its own. The other
 * rows between two consecutive posteriors of the class become one, so that about 2n rows are sorted in total, instead of K·n.
 */
function mergeRowsByRank(
  { data, rows: rowCount, cols: classCount }: Matrix,
  { classIndices, weights }: Sample,
): ScoredRows[] {
  const classScores = groupIndices(classIndices, classCount).map((rows, k) =>
    mapValues(rows, (row) => data[row * classCount + k]).sort(),
  );
  // Entry 2·rank is the weight of the other classes, and the next entry that of the class.
  const rankWeights = classScores.map(({ length }) => new Float64Array(2 * (2 * length + 1)));
  for (let row = 0; row < rowCount; row++) {
    const [weight, classIndex] = [weights ? weights[row] : 1, classIndices[row]];
    for (let k = 0; k < classCount; k++)
      rankWeights[k][2 * findScoreRank(classScores[k], data[row * classCount + k]) + Number(k === classIndex)] +=
        weight;
  }
  return rankWeights.map((sums) => {
    const entries = createRange(sums.length).filter((entry) => sums[entry] > 0);
    return {
      scores: mapValues(entries, (entry) => entry >> 1),
      classCount: 1,
      classIndices: entries.map((entry) => 1 - (entry & 1)),
      weights: mapValues(entries, (entry) => sums[entry]),
    };
  });
}

/** Returns each class's curve against the rest. */
export function computeClassRocs(proba: Matrix, sample: Sample): ClassRoc[] {
  const { classIndices, weights, totalWeight } = sample;
  const classWeights = countByClass(sample, weights);
  const rows = { scores: proba.data, classCount: proba.cols, classIndices, weights };
  if (proba.cols >= MIN_MERGED_CLASS_COUNT)
    return mergeRowsByRank(proba, sample).map((merged, k) => computeClassRoc(merged, 0, classWeights[k], totalWeight));
  if (proba.cols > 2)
    return Array.from(classWeights, (classWeight, k) => computeClassRoc(rows, k, classWeight, totalWeight));
  // With two classes, one curve is the reflection of the other.
  const { auc, points } = computeClassRoc(rows, 1, classWeights[1], totalWeight);
  return [
    { auc, points: points.map(([x, y]): [number, number] => [1 - y, 1 - x]).reverse() },
    { auc, points },
  ];
}

function computeClassRoc(rows: ScoredRows, classIndex: number, classWeight: number, totalWeight: number): ClassRoc {
  const points: ClassRoc["points"] = [[0, 0]];
  let [previousX, previousY, retainedSum] = [0, 0, 0];
  const auc = computeClassAuc(rows, classIndex, (_, positiveWeight, negativeWeight) => {
    const [x, y] = [negativeWeight / (totalWeight - classWeight), positiveWeight / classWeight];
    if (x + y - retainedSum >= MIN_POINT_DISTANCE) {
      // The start of a long segment is retained too, so that the corner stays in position.
      if (previousX + previousY > retainedSum && x + y - previousX - previousY >= MIN_POINT_DISTANCE)
        points.push([previousX, previousY]);
      points.push([x, y]);
      retainedSum = x + y;
    }
    previousX = x;
    previousY = y;
  });
  if (retainedSum < 2) points.push([1, 1]);
  return { auc, points };
}

/** Returns the non-empty bins of equal width, as scikit-learn's `calibration_curve` does. */
export function computeCalibrationBins(proba: Matrix, labels: readonly Label[], sample: Sample): CalibrationBin[] {
  const { classes, classIndices, weights, totalWeight } = sample;
  const sums = Array.from({ length: BIN_COUNT }, () => ({ count: 0, squares: 0, posterior: 0, observed: 0 }));
  for (let i = 0; i < proba.rows; i++) {
    let posterior = proba.data[i * proba.cols + 1];
    if (proba.cols > 2)
      for (let k = 0; k < proba.cols; k++) posterior = Math.max(posterior, proba.data[i * proba.cols + k]);
    const isObserved = proba.cols === 2 ? classIndices[i] === 1 : labels[i] === classes[classIndices[i]];
    const [bin, weight] = [sums[Math.max(0, Math.ceil(posterior * BIN_COUNT) - 1)], weights ? weights[i] : 1];
    bin.count += weight;
    bin.squares += (weight / totalWeight) ** 2;
    bin.posterior += weight * posterior;
    if (isObserved) bin.observed += weight;
  }
  return sums
    .filter(({ count }) => count > 0)
    .map(({ count, squares, posterior, observed }) => ({
      count,
      meanPosterior: posterior / count,
      observed: observed / count,
      interval: computeWilsonInterval(observed / count, (count / totalWeight) ** 2 / squares),
    }));
}

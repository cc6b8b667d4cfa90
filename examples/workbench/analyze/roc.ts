// The confusion table of two classes as a function of a cutoff. A worker builds a curve, and the page searches it.

/** The library's ROC curve in typed arrays, which the page receives without a copy. The second class is predicted for a score above the cutoff. */
export interface RocCurve {
  /** The distinct scores, descending. */
  scores: Float64Array;
  /** Entry i is the weight of the first class among the i highest scores. The last entry is its total. */
  falsePositives: Float64Array;
  /** Likewise, for the second class. */
  truePositives: Float64Array;
}

/** Returns the number of the descending `scores` that exceed `cutoff`. */
function countScoresAbove(scores: Float64Array, cutoff: number): number {
  let [low, high] = [0, scores.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (scores[middle] > cutoff) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Returns `confusion[true][predicted]` at `cutoff`. */
export function computeConfusion({ scores, falsePositives, truePositives }: RocCurve, cutoff: number): number[][] {
  const index = countScoresAbove(scores, cutoff);
  return [falsePositives, truePositives].map((sums) => [sums[scores.length] - sums[index], sums[index]]);
}

/** A point of the plotted curve, with a finite cutoff that gives it. */
export interface RocPoint {
  falsePositiveRate: number;
  truePositiveRate: number;
  cutoff: number;
}

/** The minimum distance between plotted points, as the sum of the changes in both rates. */
const MIN_POINT_DISTANCE = 0.004;

/** Returns at most about 2 / MIN_POINT_DISTANCE points, including both ends. */
export function sampleRocCurve({ scores, falsePositives, truePositives }: RocCurve): RocPoint[] {
  const count = scores.length;
  const points: RocPoint[] = [];
  let previousSum = -Infinity;
  for (let i = 0; i <= count; i++) {
    const falsePositiveRate = falsePositives[i] / falsePositives[count];
    const truePositiveRate = truePositives[i] / truePositives[count];
    if (i < count && falsePositiveRate + truePositiveRate - previousSum < MIN_POINT_DISTANCE) continue;
    previousSum = falsePositiveRate + truePositiveRate;
    const cutoff = i === 0 ? scores[0] + 1 : i === count ? scores[i - 1] - 1 : (scores[i - 1] + scores[i]) / 2;
    points.push({ falsePositiveRate, truePositiveRate, cutoff });
  }
  return points;
}

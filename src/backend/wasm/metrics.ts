import type { Dataset } from "../../data/dataset.ts";
import { forEachWindow } from "./blocks.ts";
import type { ResultSink } from "./compiled-plan.ts";
import { withFittingWorkspace } from "./fitting.ts";

/** The weights as confusion[true][predicted], and the weighted sums of the log loss and the Brier score. */
export interface MetricSums {
  readonly confusion: Float64Array;
  readonly logLoss: number;
  readonly brier: number;
}

/**
 * Compares a dataset of posteriors with its labels. `onPredictions` receives `predictions` or, without them, the most
 * probable class indices.
 */
export function accumulateMetrics(
  posteriors: Dataset,
  predictions: Int32Array | undefined,
  minPosterior: number,
  onPredictions?: ResultSink<Int32Array>,
): MetricSums {
  return withFittingWorkspace((workspace, kernels) => {
    const classCount = posteriors.classes.length;
    const [confusion, losses] = [workspace.allocateZeros(classCount * classCount), workspace.allocateZeros(2)];
    forEachWindow(workspace, posteriors, ({ start, rows, rowCount, classIndices, weights }) => {
      const { top } = workspace;
      const predicted = workspace.copyIn(predictions?.subarray(start, start + rowCount));
      // prettier-ignore
      kernels.accumulateMetrics(confusion, losses, rows, rowCount, classCount, classIndices, predicted, weights, minPosterior);
      onPredictions?.(workspace.int32, classIndices / 4, rowCount, start);
      workspace.top = top;
    });
    const [logLoss, brier] = workspace.getView(losses, 2);
    return { confusion: workspace.copyOut(confusion, classCount * classCount), logLoss, brier };
  });
}

/** Sorts the (key, value) pairs that `writePairs` provides by ascending key, and returns the result of `readPairs` on them. */
export function withSortedPairs<T>(
  pairCount: number,
  writePairs: (pairs: Float64Array) => void,
  readPairs: (pairs: Float64Array) => T,
): T {
  return withFittingWorkspace((workspace, kernels) => {
    const [pairs, scratch] = [
      workspace.allocate(2 * pairCount),
      workspace.allocate(kernels.getSortScratchLength(pairCount)),
    ];
    const view = workspace.getView(pairs, 2 * pairCount);
    writePairs(view);
    kernels.sortPairs(pairs, pairCount, scratch);
    return readPairs(view);
  });
}

/** Returns each class's weighted sum of Brier scores for `scores` in the layout [class][row]; ∞ if one is not finite. */
export function sumBrierScores(
  scores: Float64Array,
  logPriors: Float64Array,
  classIndices: Int32Array,
  weights: Float64Array,
): Float64Array {
  return withFittingWorkspace((workspace, kernels) => {
    const [rowCount, classCount] = [weights.length, logPriors.length];
    const [posteriors, losses] = [workspace.allocate(scores.length), workspace.allocateZeros(classCount)];
    if (
      !kernels.computeSoftmax(posteriors, workspace.copyIn(scores), rowCount, classCount, workspace.copyIn(logPriors))
    ) {
      return new Float64Array(classCount).fill(Infinity);
    }
    kernels.addBrierScores(
      losses,
      posteriors,
      rowCount,
      classCount,
      workspace.copyIn(classIndices),
      workspace.copyIn(weights),
    );
    return workspace.copyOut(losses, classCount);
  });
}

/** Log-likelihoods of held-out rows as [class][row], with each row's class and weight. */
export interface HeldOutScores {
  readonly scores: Float64Array;
  /** Added to each class's scores. */
  readonly offsets: Float64Array;
  readonly classIndices: Int32Array;
  readonly weights: Float64Array;
}

/** The weighted sums of the kernel `addCalibrationSums`. */
export interface CalibrationSums {
  readonly logLoss: number;
  readonly logMargin: number;
  readonly errorWeight: number;
}

/** Evaluates the posteriors softmax((scores + offsets) / temperature + logPriors) of all `folds`. */
export function computeCalibrationSums(
  folds: readonly HeldOutScores[],
  temperature: number,
  logPriors: Float64Array,
  maxLogLoss: number,
): CalibrationSums {
  return withFittingWorkspace((workspace, kernels) => {
    const classCount = logPriors.length;
    const [sums, priors] = [workspace.allocateZeros(3), workspace.copyIn(logPriors)];
    const { top } = workspace;
    for (const { scores, offsets, classIndices, weights } of folds) {
      const [values, rowCount] = [workspace.copyIn(scores), weights.length];
      const [output, scratch] = [workspace.allocate(scores.length), workspace.allocate(scores.length + 1)];
      kernels.rescaleScores(values, values, rowCount, classCount, 1, workspace.copyIn(offsets));
      kernels.setAffine(values, values, scores.length, 1 / temperature, 0);
      kernels.computeLogSoftmax(output, values, rowCount, classCount, priors, scratch);
      const [classes, rowWeights] = [workspace.copyIn(classIndices), workspace.copyIn(weights)];
      kernels.addCalibrationSums(sums, output, rowCount, classCount, classes, rowWeights, maxLogLoss);
      workspace.top = top;
    }
    const [logLoss, logMargin, errorWeight] = workspace.getView(sums, 3);
    return { logLoss, logMargin, errorWeight };
  });
}

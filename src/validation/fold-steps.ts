// One cross-validation as sets of independent tasks, and the driver that runs them on the calling thread.
import { withPrecision } from "../backend/wasm/precision.ts";
import { scatterRows } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import type { Moments } from "../plan/pass.ts";
import { allocatePosteriors, type HeldOutResults } from "../statistics/metrics.ts";
import { canCacheMoments } from "./complement-moments.ts";
import { FoldRunner, usesFoldMoments, type FoldInput, type MomentsTransform } from "./fold-runner.ts";
import { hasDecisionRule } from "./fold-settings.ts";
import { isSinglePassFaster } from "./held-out.ts";

/** One assignment of the rows to folds, with everything else that its fits need. */
export interface CrossValidationInput<L extends Label = Label> extends FoldInput<L> {
  getExcludedColumns(fold: number): number[];
}

type FoldMethod = "computeFoldMoments" | "scoreFold" | "scoreAllFolds";

/** Independent calls of one FoldRunner method, which a driver may distribute. */
export interface FoldStep<Method extends FoldMethod = FoldMethod> {
  readonly method: Method;
  readonly taskCount: number;
  /** The argument of `setFoldMoments`, which each runner needs before its first task. */
  readonly foldMoments?: readonly Moments[];
  getArguments(task: number): Parameters<FoldRunner[Method]>;
  onResult(result: ReturnType<FoldRunner[Method]>, task: number): void;
}

/** The steps of a cross-validation. A parallel driver sets `onProgress`, and then gets one scoring task per fold. */
export function* createFoldSteps(
  input: CrossValidationInput,
  onProgress?: (fraction: number) => void,
): Generator<FoldStep, HeldOutResults, void> {
  const { dataset, form, foldCount, foldSettings, getExcludedColumns } = input;
  let posteriors = allocatePosteriors(dataset);
  const predictions = hasDecisionRule(foldSettings) ? new Int32Array(dataset.table.rowCount) : undefined;
  const isSinglePass = isSinglePassFaster(dataset, foldCount);
  const foldMoments: Moments[] | undefined =
    usesFoldMoments(input) && canCacheMoments(dataset, foldCount, form) ? [] : undefined;
  const momentsTaskCount = foldMoments ? (isSinglePass ? 1 : foldCount) : 0;
  let completedCount = 0;
  const reportTask = (): void => onProgress?.(++completedCount / (momentsTaskCount + foldCount + 1));

  yield {
    method: "computeFoldMoments",
    taskCount: momentsTaskCount,
    getArguments: (fold) => [isSinglePass ? undefined : fold],
    onResult(results, fold) {
      results.forEach((moments, i) => (foldMoments![fold + i] = moments));
      reportTask();
    },
  } satisfies FoldStep<"computeFoldMoments">;
  if (isSinglePass && !onProgress && !predictions) {
    yield {
      method: "scoreAllFolds",
      taskCount: 1,
      foldMoments,
      getArguments: () => [Array.from({ length: foldCount }, (_, fold) => getExcludedColumns(fold))],
      onResult: (result) => void (posteriors = result),
    } satisfies FoldStep<"scoreAllFolds">;
  } else {
    yield {
      method: "scoreFold",
      taskCount: foldCount,
      foldMoments,
      getArguments: (fold) => [fold, getExcludedColumns(fold)],
      onResult(result) {
        scatterRows(posteriors, result.posteriors, result.rowIndices);
        if (predictions) scatterRows(predictions, result.predictions!, result.rowIndices);
        reportTask();
      },
    } satisfies FoldStep<"scoreFold">;
  }
  return { posteriors, predictions };
}

/** Runs the steps of one cross-validation on the calling thread. */
export function runFoldSteps(input: CrossValidationInput, transformMoments?: MomentsTransform): HeldOutResults {
  const runner = new FoldRunner(input, transformMoments);
  const steps = createFoldSteps(input);
  for (;;) {
    const { done, value: step } = steps.next();
    if (done) return step;
    runner.setFoldMoments(step.foldMoments);
    for (let task = 0; task < step.taskCount; task++) {
      const args = step.getArguments(task);
      step.onResult(
        withPrecision(input.settings.precision, () => Reflect.apply(runner[step.method], runner, args)),
        task,
      );
    }
  }
}

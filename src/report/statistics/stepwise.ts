import { readFraction, readOptions } from "../../data/options.ts";
import { createInvalidValueError } from "../../errors/invalid.ts";
import { DiscriminantError, type Data, type ErrorCode, type Label, type Labels } from "../../index.ts";
import { sumMatrices } from "../../backend/wasm/products.ts";
import { withSweptMatrices, type SweptMatrices } from "../../backend/wasm/sweep.ts";
import { createRange, mapValues } from "../../data/matrix.ts";
import { computeBetweenScatter } from "../../statistics/moments.ts";
import type { Step, Stepwise } from "../analysis.ts";
import type { StepwiseLevels, StepwiseOptions } from "../options.ts";
import { computeFTest } from "./distributions.ts";
import { computeClassStats, getFeatureNames, readSample, type Sample } from "./sample.ts";

const MAX_CANDIDATE_COUNT = 4096;
/** A column is dependent if the selected columns leave less than this fraction of its scatter. */
const DEPENDENCE_TOLERANCE = 1e-8;

/**
 * Selects columns by Wilks' lambda. Each step removes a column that is no longer significant or else adds the column
 * that lowers lambda most. The best column always enters, so the selection is never empty.
 */
export function stepwise<L extends Label>(X: Data, y: Labels<L>, options: StepwiseOptions = {}): Stepwise {
  readOptions(options, ["enter", "remove", "features", "weights"], "stepwise");
  return selectFeatures(readSample(X, y, options), { enter: options.enter, remove: options.remove });
}

/** Returns the selection function for the option `stepwise` of `analyze`. */
export function createSelector(
  option: boolean | StepwiseLevels | undefined,
): ((sample: Sample) => Stepwise) | undefined {
  return option ? (sample) => selectFeatures(sample, option === true ? {} : option) : undefined;
}

function selectFeatures(sample: Sample, rawLevels: StepwiseLevels): Stepwise {
  const levels = readLevels(rawLevels);
  return withSweptMatrices(computeScatters(sample), sample.X.cols, (scatters) =>
    searchFeatures(sample, levels, scatters),
  );
}

/** `scatters` are swept on the selected columns, so that their diagonals give every partial lambda. */
function searchFeatures(
  sample: Sample,
  { enter, remove }: Required<StepwiseLevels>,
  scatters: SweptMatrices,
): Stepwise {
  const { rows, cols } = sample.X;
  const classCount = sample.classes.length;
  const [getWithin, getTotal] = [0, 1].map((index) => (j: number) => scatters.getDiagonalElement(index, j));
  const initialDiagonal = mapValues(createRange(cols), getTotal);
  const features = getFeatureNames(sample);
  const selected = new Set<number>();
  const steps: Step[] = [];

  function createStep(action: Step["action"], column: number, partialLambda: number): Step {
    const previousLambda = steps.at(-1)?.lambda ?? 1;
    const lambda = action === "enter" ? previousLambda * partialLambda : previousLambda / partialLambda;
    const df1 = classCount - 1;
    const df2 = sample.totalWeight - classCount - selected.size + (action === "enter" ? 0 : 1);
    const test = computeFTest(((1 / partialLambda - 1) * df2) / df1, df1, df2);
    return { action, column, feature: features[column], lambda, ...test };
  }

  function findRemovalStep(): Step | undefined {
    if (selected.size < 2) return undefined;
    const getPartialLambda = (j: number): number => Math.min(1, getTotal(j) / getWithin(j));
    const column = [...selected].reduce((a, b) => (getPartialLambda(b) > getPartialLambda(a) ? b : a));
    const step = createStep("remove", column, getPartialLambda(column));
    return step.p > remove ? step : undefined;
  }

  function findEntryStep(): Step | undefined {
    if (Math.min(rows, sample.totalWeight) - classCount - selected.size < 1) return undefined;
    let [column, minLambda] = [-1, Infinity];
    for (const j of createRange(cols)) {
      const [withinPivot, totalPivot] = [getWithin(j), getTotal(j)];
      if (selected.has(j) || !(totalPivot > DEPENDENCE_TOLERANCE * initialDiagonal[j])) continue;
      const hasScatter = withinPivot > Number.EPSILON * cols * initialDiagonal[j];
      const partialLambda = hasScatter ? Math.min(1, withinPivot / totalPivot) : 0;
      // Rounding must not decide between two copies of one column.
      if (partialLambda < minLambda * (1 - 1e-10)) [column, minLambda] = [j, partialLambda];
    }
    const step = column < 0 ? undefined : createStep("enter", column, minLambda);
    return step && step.p > enter && steps.length > 0 ? undefined : step;
  }

  // With remove >= enter, a cycle is very unlikely; the step limit guarantees termination. Lambda cannot fall below 0.
  while (steps.length < 3 * cols && steps.at(-1)?.lambda !== 0) {
    const step = findRemovalStep() ?? findEntryStep();
    if (!step) break;
    steps.push(step);
    if (!selected.delete(step.column)) selected.add(step.column);
    scatters.sweepColumn(step.column, step.action === "enter" ? 1 : -1);
  }
  if (steps.length === 0)
    throw new DiscriminantError("SINGULAR_COVARIANCE", "Cannot select a column: all are constant.");
  return { selected: [...selected].sort((a, b) => a - b), steps, candidates: cols };
}

function readLevels(levels: StepwiseLevels): Required<StepwiseLevels> {
  readOptions(levels, ["enter", "remove"], "stepwise");
  const enter = readFraction("enter", levels.enter) ?? 0.05;
  const remove = readFraction("remove", levels.remove) ?? Math.min(1, 2 * enter);
  if (remove < enter) throw createInvalidValueError("remove", `at least the level to enter (${enter})`, remove);
  return { enter, remove };
}

/** Returns the within-class and the total scatter matrix. */
function computeScatters(sample: Sample): [within: Float64Array, total: Float64Array] {
  const { X, classes, totalWeight } = sample;
  const createSizeError = (code: ErrorCode, expected: string, received: number, hint?: string): DiscriminantError =>
    createInvalidValueError(code === "TOO_FEW_CLASSES" ? "y" : "X", expected, received, {
      code,
      location: " for stepwise selection",
      hint,
    });
  if (classes.length < 2) throw createSizeError("TOO_FEW_CLASSES", "at least 2 classes", classes.length);
  if (totalWeight - classes.length < 1) throw createSizeError("TOO_FEW_ROWS", "more rows than classes", totalWeight);
  if (X.cols > MAX_CANDIDATE_COUNT) {
    throw createSizeError("TOO_LARGE", `at most ${MAX_CANDIDATE_COUNT} columns`, X.cols, "Use shrinkage instead.");
  }
  const stats = computeClassStats(X, sample, true);
  const within = stats.scatter().data;
  return [within, sumMatrices([within, computeBetweenScatter(stats.means.data, stats.counts)])];
}

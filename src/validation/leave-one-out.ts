import { scoreByPlanIndex } from "../backend/wasm/bucket-scoring.ts";
import { withPrecision } from "../backend/wasm/precision.ts";
import { EstimationContext } from "../covariance/estimation-context.ts";
import { groupIndices, scatterRows } from "../data/matrix.ts";
import { readOptions } from "../data/options.ts";
import type { Data, Label, Labels } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { getScatterForm, readFitArguments } from "../estimators/fit.ts";
import { createParameters, estimateFromMoments } from "../estimators/gaussian.ts";
import { getOptionNames, readEstimatorKind } from "../estimators/options.ts";
import { allocatePosteriors, computeMetrics, type Validation } from "../statistics/metrics.ts";
import { computeMoments } from "../statistics/moments.ts";
import { runEstimator } from "../statistics/passes.ts";
import { ClosedForm } from "./closed-form.ts";
import { isSinglePassFaster, scoreHeldOutRows, type ClassifierType, type FitOptionsOf } from "./held-out.ts";
import { refitRows, type LeaveOneOutInput } from "./refit.ts";

/** The options that only a refit can honor. */
const FOLD_OPTION_NAMES = ["groups", "robust", "select", "missing", "powerTransform"] as const;

/** Rows of one class that lose the same weight, and so share one downdate. */
interface DowndateBatch {
  readonly classIndex: number;
  readonly removedWeight: number;
  readonly rowIndices: Int32Array;
}

/** Returns the batches in order of `removedWeight`, on which the factored covariances may depend. */
function createBatches({ dataset, removedWeights }: LeaveOneOutInput): DowndateBatch[] {
  const batches = groupIndices(dataset.classIndices, dataset.classes.length).flatMap((rowIndices, classIndex) => {
    if (!removedWeights) return [{ classIndex, removedWeight: 1, rowIndices }];
    const rowsByWeight = Map.groupBy(rowIndices, (row) => removedWeights[row]);
    return Array.from(rowsByWeight, ([removedWeight, rows]) => ({
      classIndex,
      removedWeight,
      rowIndices: Int32Array.from(rows),
    }));
  });
  return batches.sort((a, b) => a.removedWeight - b.removedWeight);
}

/** Writes every row's posteriors, with −1 as the first where the row needs a refit. */
function scoreInClosedForm(closedForm: ClosedForm, input: LeaveOneOutInput, posteriors: Float64Array): void {
  const { dataset } = input;
  const { table, classes, classIndices, weights } = dataset;
  if (!weights && isSinglePassFaster(dataset, classes.length)) {
    const plans = classes.map((_, classIndex) => closedForm.compilePosteriors(classIndex, 1));
    if (plans.every((plan) => plan !== undefined) && scoreByPlanIndex(table, classIndices, plans, posteriors)) return;
  }
  for (const { classIndex, removedWeight, rowIndices } of createBatches(input)) {
    const plan = closedForm.compilePosteriors(classIndex, removedWeight);
    if (plan) scatterRows(posteriors, scoreHeldOutRows({ plan, classes }, dataset, rowIndices), rowIndices);
    else for (const row of rowIndices) posteriors[row * classes.length] = -1;
  }
}

function rejectWideTable({ rowCount, classCount, usedColumns, settings }: EstimationContext): void {
  if (settings.diagonal && settings.shrinkage === 0) return;
  // With one row per class no validation is possible, which the fit reports.
  if (rowCount - classCount >= usedColumns.length || rowCount === classCount) return;
  const message = `leaveOneOut requires rowCount − classCount >= featureCount; received ${rowCount} − ${classCount} < ${usedColumns.length}. The full-data shrinkage target would leak the held-out label. Use crossValidate.`;
  throw new DiscriminantError("TOO_FEW_ROWS", message, {
    expected: usedColumns.length + classCount,
    received: rowCount,
  });
}

/**
 * Returns each row's label and posteriors from the fit without it, in closed form. The priors, γ, λ, the scaled target
 * and the calibration are those of the full fit. A row of weight above 1 counts as that many copies, of which one is left out.
 */
export function leaveOneOut<L extends Label, E extends ClassifierType = ClassifierType>(
  estimator: E,
  X: Data,
  y: Labels<L>,
  rawOptions?: Omit<FitOptionsOf<E>, (typeof FOLD_OPTION_NAMES)[number]>,
): Validation<L> {
  return leaveWeightOut(estimator, X, y, rawOptions, 1);
}

/** As `leaveOneOut`, removing up to `maxRemovedWeight` of each row. ∞ holds out whole rows. */
export function leaveWeightOut<L extends Label>(
  estimator: ClassifierType,
  X: Data,
  y: Labels<L>,
  rawOptions: unknown,
  maxRemovedWeight: number,
): Validation<L> {
  const kind = readEstimatorKind(estimator, true);
  const options = readOptions(rawOptions, getOptionNames(kind, "rows"), "leaveOneOut");
  for (const name of FOLD_OPTION_NAMES) {
    if (options[name] === undefined || options[name] === false || (name === "missing" && options[name] === "error"))
      continue;
    const hint = "leaveOneOut removes single rows from one fit, in closed form: use crossValidate.";
    throw createInvalidValueError(name, "no value", options[name], { hint });
  }
  const fit = readFitArguments(kind, X, y, options);
  const removedWeights = fit.dataset.weights?.map((weight) => Math.min(weight, maxRemovedWeight));
  const posteriors = withPrecision(fit.settings.precision, () => computePosteriors({ ...fit, removedWeights }));
  return computeMetrics(fit.dataset, { posteriors, removedWeights });
}

function computePosteriors(input: LeaveOneOutInput): Float64Array {
  const { dataset, settings } = input;
  const posteriors = allocatePosteriors(dataset);
  const moments = computeMoments(dataset, getScatterForm(input));
  rejectWideTable(new EstimationContext(moments, settings, []));
  const estimate = runEstimator(
    estimateFromMoments(settings, { moments, hasRows: true, excludedColumns: [] }),
    () => dataset,
  );
  const parameters = createParameters(settings, estimate);

  scoreInClosedForm(new ClosedForm(estimate, parameters, dataset), input, posteriors);
  const rejectedRows: number[] = [];
  for (let row = 0; row < dataset.table.rowCount; row++)
    if (posteriors[row * dataset.classes.length] < 0) rejectedRows.push(row);
  if (rejectedRows.length > 0) refitRows(input, estimate, parameters.priors, Int32Array.from(rejectedRows), posteriors);
  return posteriors;
}

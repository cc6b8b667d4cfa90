// The estimator of every model. Each driver runs this generator.
import type { FitInput } from "../covariance/column-selection.ts";
import { checkClassCount, estimateCovariances, type CovarianceEstimate } from "../covariance/estimate.ts";
import { createOffsetWarnings } from "../covariance/messages.ts";
import { resolvePriors } from "../data/priors.ts";
import type { Label } from "../data/types.ts";
import { KINDS } from "../model/kinds.ts";
import type { ModelParameters } from "../model/parameters.ts";
import { readComponents } from "../model/settings.ts";
import type { Estimator, Moments, ScatterForm } from "../plan/pass.ts";
import { getClassWeights, getClasses, rejectUnderflow } from "../statistics/moments.ts";
import { requestPass, runEstimator } from "../statistics/passes.ts";
import { estimateSelectedColumns } from "./column-count.ts";
import { estimateInFloat32 } from "./float32.ts";
import { preparesRows, type FitSettings } from "./options.ts";
import { estimatePreparedModel } from "./prepared-fit.ts";

export function* estimateFromMoments(settings: FitSettings, input: FitInput): Estimator<CovarianceEstimate> {
  checkClassCount(getClasses(input.moments));
  if (input.hasRows) rejectUnderflow(input.moments, settings.features);
  return yield* (settings.select === undefined ? estimateCovariances : estimateSelectedColumns)(input, settings);
}

export function createParameters<L extends Label>(
  settings: FitSettings,
  estimate: CovarianceEstimate,
): ModelParameters<L> {
  const { context, covariances, redundant, shrinkage, pooling, warnings } = estimate;
  const { moments, means, usedColumns, classCount } = context;
  const classes = getClasses(moments) as L[];
  const components = readComponents(settings.components, moments.columnCount, classCount);
  const calibration = KINDS[settings.kind].isClassifier ? estimate.calibration : {};
  const { temperature = 1, classOffsets } = calibration;
  return {
    kind: settings.kind,
    classes,
    features: settings.features,
    gaussians: { classCount, columnCount: moments.columnCount, means, usedColumns, covariances, redundant },
    priors: resolvePriors(settings.priors, classes, getClassWeights(moments)),
    counts: Float64Array.from(getClassWeights(moments)),
    settings: {
      ...(components !== undefined && { components }),
      ...(temperature !== 1 && { temperature }),
      ...(classOffsets && { classOffsets: [...classOffsets] }),
      ...(settings.precision && { precision: settings.precision }),
    },
    scatterRatio: context.totalWeight / context.pooledDivisor,
    divisor: settings.divisor,
    shrinkage,
    target: context.settings.target ?? "diagonal",
    pooling,
    warnings: [...warnings, ...createOffsetWarnings(context, calibration)],
  };
}

/** Fits a model whose first pass is done. It cannot prepare rows; see `preparesRows`. */
export function* estimateModelFromMoments<L extends Label>(
  settings: FitSettings,
  input: FitInput,
): Estimator<ModelParameters<L>> {
  return createParameters(settings, yield* estimateFromMoments(settings, input));
}

function* estimateFromRows<L extends Label>(settings: FitSettings, form: ScatterForm): Estimator<ModelParameters<L>> {
  const { excludedColumns = [] } = settings;
  const estimateFromRowMoments = (adjustedSettings: FitSettings, moments: Moments): Estimator<ModelParameters<L>> =>
    estimateModelFromMoments<L>(adjustedSettings, { moments, hasRows: true, excludedColumns });
  if (preparesRows(settings)) return yield* estimatePreparedModel(settings, form, estimateFromRowMoments);
  const estimate = settings.triesFloat32 && form !== "diagonal" && (yield* estimateInFloat32(settings, form));
  if (estimate) return createParameters(settings, estimate);
  return yield* estimateFromRowMoments(settings, yield* requestPass({ type: "moments", form }));
}

/** Fits a model to the rows that its passes read. `form` is the result of `selectScatterForm`. */
export function* estimateModel<L extends Label>(
  settings: FitSettings,
  form: ScatterForm,
): Estimator<ModelParameters<L>> {
  const estimator = estimateFromRows<L>(settings, form);
  const allowsMissing = settings.missing !== undefined;
  if (form === "diagonal" && !settings.diagonal) {
    // The fit of a wide table needs all its rows, so it requests them once and runs every other pass in memory.
    const rows = yield* requestPass({ type: "rows", allowsMissing });
    return runEstimator(estimator, () => rows);
  }
  let step = estimator.next();
  while (!step.done) step = estimator.next(yield { ...step.value, allowsMissing });
  return step.value;
}

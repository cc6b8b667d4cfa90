// The options that change the rows of a fit: `powerTransform`, `missing` and `robust`.
import { checkDegreesOfFreedom } from "../covariance/column-selection.ts";
import { checkClassCount } from "../covariance/estimate.ts";
import { EstimationContext } from "../covariance/estimation-context.ts";
import { normalizeWeights } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import { KINDS } from "../model/kinds.ts";
import type { ModelParameters } from "../model/parameters.ts";
import type { Estimator, Moments, ScatterForm } from "../plan/pass.ts";
import { getClasses, getClassWeights, rejectUnderflow } from "../statistics/moments.ts";
import { completeObservedMoments } from "../statistics/observed-moments.ts";
import { requestPass } from "../statistics/passes.ts";
import { withPreparation } from "../statistics/preparation.ts";
import { createUniformSamplePass } from "../statistics/tuning-folds.ts";
import { estimateExpectedMoments, type TableSummary } from "./em.ts";
import type { FitSettings } from "./options.ts";
import { estimatePowerTransform } from "./power-transform.ts";
import { getVarianceFactor } from "./robust.ts";

/** The standard error of λ is then about 0.02. */
export const POWER_SAMPLE_ROW_COUNT = 4096;

type MomentsEstimator<L extends Label> = (settings: FitSettings, moments: Moments) => Estimator<ModelParameters<L>>;

export function* summarizeTable({ missing, isPerClass }: FitSettings): Estimator<TableSummary> {
  if (!missing) return { moments: yield* requestPass({ type: "moments", form: "diagonal" }) };
  const observed = yield* requestPass({ type: "observedMoments" });
  const isIncomplete = observed.values().some(({ incompleteRowCount }) => incompleteRowCount > 0);
  return { moments: completeObservedMoments(observed, isPerClass), observed: isIncomplete ? observed : undefined };
}

export function* requestCheckedSummary(settings: FitSettings): Estimator<TableSummary> {
  const summary = yield* summarizeTable(settings);
  checkClassCount(getClasses(summary.moments));
  checkDegreesOfFreedom(new EstimationContext(summary.moments, settings, []));
  rejectUnderflow(summary.moments, settings.features);
  return summary;
}

function* estimateIteratively<L extends Label>(
  settings: FitSettings,
  form: ScatterForm,
  estimateFromMoments: MomentsEstimator<L>,
): Estimator<ModelParameters<L>> {
  const { degreesOfFreedom, missing } = settings;
  if (!degreesOfFreedom && !missing)
    return yield* estimateFromMoments(settings, yield* requestPass({ type: "moments", form }));
  const summary = yield* requestCheckedSummary(settings);
  const expected = yield* estimateExpectedMoments(settings, form, summary);
  const { preparation } = expected;
  const adjustedSettings = preparation.reweighting && {
    ...settings,
    priors: settings.priors ?? normalizeWeights(getClassWeights(summary.moments)),
    varianceFactor: getVarianceFactor(settings),
  };
  const parameters = yield* withPreparation(
    estimateFromMoments(adjustedSettings ?? settings, expected.moments),
    preparation,
    expected.createValidationPreparation,
  );
  return {
    ...parameters,
    counts: Float64Array.from(getClassWeights(summary.moments)),
    degreesOfFreedom,
    settings: { ...parameters.settings, ...(missing && KINDS[settings.kind].isClassifier && { missing }) },
    warnings: [...expected.warnings, ...parameters.warnings],
  };
}

/** Fits a model to the transformed, imputed and reweighted rows. */
export function* estimatePreparedModel<L extends Label>(
  settings: FitSettings,
  form: ScatterForm,
  estimateFromMoments: MomentsEstimator<L>,
): Estimator<ModelParameters<L>> {
  const estimator = estimateIteratively(settings, form, estimateFromMoments);
  if (!settings.powerTransform) return yield* estimator;
  const { moments } = yield* requestCheckedSummary(settings);
  const transform = estimatePowerTransform(
    yield* requestPass(createUniformSamplePass(moments, POWER_SAMPLE_ROW_COUNT)),
  );
  return { ...(yield* withPreparation(estimator, { transform })), powerTransform: transform };
}

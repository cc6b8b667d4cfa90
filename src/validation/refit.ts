// Leave-one-out for the rows where the closed form is unstable.
import { createScatterRepresentation } from "../covariance/create-scatter.ts";
import { estimateCovariances, type CovarianceEstimate } from "../covariance/estimate.ts";
import { EstimationContext } from "../covariance/estimation-context.ts";
import { copyWeights, removeEmptyClasses, selectRows, type Dataset } from "../data/dataset.ts";
import { findClassIndices } from "../data/labels.ts";
import { complementIndices, gatherColumns, mapValues, scatterColumns } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import { runWithErrorContext } from "../errors/error.ts";
import type { FitArguments } from "../estimators/fit.ts";
import { createParameters } from "../estimators/gaussian.ts";
import type { FitSettings } from "../estimators/options.ts";
import type { Estimator, Moments } from "../plan/pass.ts";
import { computeMoments, getClasses } from "../statistics/moments.ts";
import { runEstimator } from "../statistics/passes.ts";
import { canCacheMoments, createComplementMomentsGetter, createPartMomentsGetter } from "./complement-moments.ts";
import { createHeldOutScorer, restrictPriors, scoreHeldOutRows } from "./held-out.ts";

export interface LeaveOneOutInput<L extends Label = Label> extends FitArguments<L> {
  /** The weight that leaving out each row removes. Undefined if the rows have no weights. */
  readonly removedWeights: Float64Array | undefined;
}

/** Fits with the columns, γ, λ and scaled target of `fullEstimate`. If that is singular, fits with `settings` instead. */
function* refitMoments(
  fullEstimate: CovarianceEstimate,
  settings: FitSettings,
  moments: Moments,
  classIndices: number[],
): Estimator<CovarianceEstimate> {
  const { usedColumns, target, pooledDivisor } = fullEstimate.context;
  const { columnCount } = moments;
  const context = new EstimationContext(
    moments,
    fullEstimate.context.settings,
    complementIndices(usedColumns, columnCount),
  );
  if (context.rowCount > context.classCount && context.pooledDivisor > 0) {
    context.target = gatherColumns(
      scatterColumns(target, 1, columnCount, usedColumns),
      columnCount,
      context.usedColumns,
    );
    const pooledRidgeScale = fullEstimate.context.computeRidgeScale({
      index: 0,
      classScatter: 0,
      pooledScatter: 1 / pooledDivisor,
    });
    const coefficients = (settings.isPerClass ? classIndices : [0]).map((fullIndex, index) => {
      const gamma = fullEstimate.shrinkage[fullIndex];
      const ridge = context.usesPooledCovariance(index)
        ? gamma * pooledRidgeScale
        : fullEstimate.coefficients[fullIndex].ridge;
      return { ...context.getCovarianceCoefficients(index, fullEstimate.pooling, gamma), ridge };
    });
    const covariances = (yield* createScatterRepresentation(context)).factorCovariances(coefficients);
    const { temperature, classOffsets } = fullEstimate.calibration;
    const calibration = { temperature, classOffsets: classOffsets && classIndices.map((k) => classOffsets[k]) };
    if (covariances.form !== "singular")
      return { ...fullEstimate, context, covariances, redundant: undefined, coefficients, calibration };
  }
  return yield* estimateCovariances({ moments, hasRows: true, excludedColumns: [] }, settings);
}

/** Writes the posteriors of `rowIndices`, each from a fit without it. The other rows are read once for all of them. */
export function refitRows(
  { dataset, settings, removedWeights }: LeaveOneOutInput,
  fullEstimate: CovarianceEstimate,
  priors: Float64Array,
  rowIndices: Int32Array,
  posteriors: Float64Array,
): void {
  const { form } = fullEstimate.context.moments;
  function removeRows(rows: Iterable<number>): Dataset {
    const weights = copyWeights(dataset);
    for (const row of rows) weights[row] -= removedWeights?.[row] ?? 1;
    return removeEmptyClasses({ ...dataset, weights });
  }
  const removed = {
    ...selectRows(dataset, rowIndices),
    weights: mapValues(rowIndices, (row) => removedWeights?.[row] ?? 1),
  };
  const parts = Array.from(rowIndices, (_, part) => Int32Array.of(part));
  const cachedMoments = canCacheMoments(dataset, parts.length, form)
    ? parts.map((rows) => computeMoments(selectRows(removed, rows), form))
    : undefined;
  const getPartMoments = createPartMomentsGetter(removed, form, () => parts, cachedMoments);
  const getMoments = createComplementMomentsGetter(getPartMoments, parts.length, [
    computeMoments(removeRows(rowIndices), form),
  ]);

  rowIndices.forEach((row, part) => {
    const moments = getMoments(part);
    const classIndices = findClassIndices(dataset.classes, getClasses(moments));
    const estimator = refitMoments(fullEstimate, settings, moments, classIndices);
    const estimate = runWithErrorContext(`In the fit without row ${row}`, () =>
      runEstimator(estimator, () => removeRows([row])),
    );
    const scorer = createHeldOutScorer(
      createParameters({ ...settings, priors: restrictPriors(priors, classIndices) }, estimate),
    );
    posteriors.set(scoreHeldOutRows(scorer, dataset, Int32Array.of(row)), row * priors.length);
  });
}

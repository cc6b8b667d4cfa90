// Shrinkage estimated by formula, on class-centered rows scaled by D^−½. Each function returns one γ per covariance.
import { getRow, sumValues } from "../data/matrix.ts";
import type { Estimator } from "../plan/pass.ts";
import type { EstimationContext } from "./estimation-context.ts";
import type { ScatterRepresentation } from "./scatter.ts";

/** The minimum γ that is estimated or tried. It makes a singular covariance safe to factor. */
export const MIN_SHRINKAGE = 1e-6;

/** Statistics of one covariance S with the divisor n. */
interface CovarianceSummary {
  /** Undefined for the pooled covariance. */
  readonly classIndex: number | undefined;
  readonly n: number;
  readonly trace: number;
  /** tr(S²). */
  readonly squaredNorm: number;
  /** The squared distance of S from the nearest multiple of the identity. */
  readonly dispersion: number;
}

function applyFormula(
  context: EstimationContext,
  scatter: ScatterRepresentation,
  formula: (summary: CovarianceSummary) => number,
): number[] {
  const size = context.usedColumns.length;
  function estimateShrinkage(classIndex?: number): number {
    const isPooled = classIndex === undefined;
    const n = isPooled ? context.totalWeight : context.moments.classes[classIndex].weight;
    const coefficients = {
      index: classIndex ?? 0,
      classScatter: isPooled ? 0 : 1 / n,
      pooledScatter: isPooled ? 1 / n : 0,
    };
    const trace = context.computeMeanVariance(coefficients) * size;
    const squaredNorm = scatter.computeSquaredNorm(coefficients);
    const dispersion = Math.max(0, squaredNorm - (trace * trace) / size);
    // With one column, γ has no effect.
    return size < 2
      ? MIN_SHRINKAGE
      : Math.min(1, Math.max(MIN_SHRINKAGE, formula({ classIndex, n, trace, squaredNorm, dispersion })));
  }
  let pooledShrinkage: number | undefined;
  return Array.from({ length: context.covarianceCount }, (_, index) =>
    context.usesPooledCovariance(index) ? (pooledShrinkage ??= estimateShrinkage()) : estimateShrinkage(index),
  );
}

/** Ledoit and Wolf (2004). */
export function* estimateLedoitWolf(context: EstimationContext, scatter: ScatterRepresentation): Estimator<number[]> {
  const sums = yield* context.requestFourthMoments(context.computeScale(), context.settings.diagonal);
  return applyFormula(context, scatter, ({ classIndex, n, squaredNorm, dispersion }) => {
    const terms = classIndex === undefined ? sums : getRow(sums, sums.length / context.classCount, classIndex);
    const variance = (sumValues(terms) / n - squaredNorm) / n;
    // If S is already a multiple of the identity, γ has no effect.
    return dispersion > 1e-14 * squaredNorm ? variance / dispersion : 0;
  });
}

/** Oracle approximating shrinkage (Chen and others 2010), as scikit-learn computes it. */
export function estimateOas(context: EstimationContext, scatter: ScatterRepresentation): number[] {
  return applyFormula(
    context,
    scatter,
    ({ n, trace, squaredNorm, dispersion }) => (squaredNorm + trace * trace) / ((n + 1) * dispersion),
  );
}

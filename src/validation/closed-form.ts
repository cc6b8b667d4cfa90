// The fit without one row, as a rank-one downdate of the fit with it. A covariance is classScatter·Wₖ + pooledScatter·W +
// ridge·D. Removing a row lowers the divisors in both coefficients, and subtracts a multiple of δδᵀ from Wₖ and from W.
import type { CompiledPlan } from "../backend/wasm/compiled-plan.ts";
import { compileDowndate, type Downdate, type DowndateStabilityCheck } from "../backend/wasm/downdate.ts";
import { computeLog, sumLogs } from "../backend/wasm/products.ts";
import type { CovarianceOperations } from "../covariance/covariances.ts";
import { createScatterRepresentation } from "../covariance/create-scatter.ts";
import type { CovarianceEstimate } from "../covariance/estimate.ts";
import type { CovarianceCoefficients, EstimationContext } from "../covariance/estimation-context.ts";
import { getForm } from "../covariance/forms.ts";
import type { ScatterRepresentation } from "../covariance/scatter.ts";
import type { Dataset } from "../data/dataset.ts";
import { createRange, findMaximum, getRow, mapValues, scatterColumns } from "../data/matrix.ts";
import { getCalibration } from "../model/calibration.ts";
import { createGatherOperations } from "../model/likelihoods.ts";
import type { ModelParameters } from "../model/parameters.ts";
import type { Operation } from "../plan/scoring-plan.ts";
import { computeLogPriors } from "../statistics/log-priors.ts";
import { WEIGHT_TOLERANCE } from "../statistics/merge.ts";
import { runEstimator } from "../statistics/passes.ts";
import { createMetricGetter, type MetricGetter } from "./downdate-distances.ts";
import { restrictPriors } from "./held-out.ts";

/** A downdate that leaves less than this fraction of the variance in some direction has cancelled too many digits. */
const MIN_VARIANCE_RATIO = 1e-3;
/** Under shrinkage a refit is no better conditioned than the downdate, so the limit is lower. */
const MIN_VARIANCE_RATIO_WITH_RIDGE = 1e-10;

/** The effect of removing a weight from one class, for any of its rows. */
interface Removal extends Pick<Downdate, "classIndex" | "residualScale" | "coefficients"> {
  /** Each covariance with the new divisors, for a row of another class. */
  readonly otherCovariances: readonly CovarianceCoefficients[];
  /** The covariance of the row's class. */
  readonly classCovariance: CovarianceCoefficients;
}

type RemovalMetric = Pick<Downdate, "logDeterminants" | "metric"> & { readonly prefix: Operation[] };

/** Factored covariances for all classes. */
interface Factorization {
  readonly covariances: readonly CovarianceCoefficients[];
  readonly logDeterminants: Float64Array;
  readonly getMetric: MetricGetter;
}

/** Returns c such that the covariance `to` equals c times `from`, if there is one. */
function findScaleFactor(from: CovarianceCoefficients, to: CovarianceCoefficients): number | undefined {
  if (from.classScatter === to.classScatter && from.pooledScatter === to.pooledScatter) return 1;
  if (from.ridge > 0 || (from.classScatter > 0 && from.pooledScatter > 0)) return undefined;
  return (to.classScatter + to.pooledScatter) / (from.classScatter + from.pooledScatter);
}

export class ClosedForm {
  readonly #estimate: CovarianceEstimate;
  readonly #context: EstimationContext;
  readonly #parameters: ModelParameters;
  readonly #dataset: Dataset;
  readonly #means: Float64Array;
  #scatter: ScatterRepresentation | undefined;
  #lastFactorization: Factorization | undefined;

  constructor(estimate: CovarianceEstimate, parameters: ModelParameters, dataset: Dataset) {
    this.#estimate = estimate;
    this.#context = estimate.context;
    this.#parameters = parameters;
    this.#dataset = dataset;
    this.#means = estimate.context.getUsedMeans();
  }

  /**
   * Compiles the posteriors of rows of one class, each under the fit with `removedWeight` less of it. A first posterior of
   * −1 marks a row that needs a refit. Returns undefined if all rows do.
   */
  compilePosteriors(classIndex: number, removedWeight: number): CompiledPlan | undefined {
    const { usedColumns, moments, settings, classCount } = this.#context;
    const { weight, rowCount } = moments.classes[classIndex];
    const removesClass = rowCount === 1 && weight - removedWeight <= WEIGHT_TOLERANCE * weight;
    const removal = this.#computeRemoval(classIndex, removedWeight, removesClass);
    const isDiagonal = settings.diagonal || usedColumns.length === 0;
    const metric = removal && (isDiagonal ? this.#createDiagonalMetric(removal) : this.#createFullMetric(removal));
    if (!metric) return undefined;
    const remainingClasses = createRange(classCount).filter((k) => k !== classIndex || !removesClass);
    const priors = scatterColumns(
      restrictPriors(this.#parameters.priors, remainingClasses),
      1,
      classCount,
      remainingClasses,
    );
    const prefix = {
      inputCount: moments.columnCount,
      operations: [...createGatherOperations(this.#parameters.gaussians), ...metric.prefix],
    };
    const check = this.#createStabilityCheck(classIndex, removedWeight * removal.residualScale);
    const { factor, shifts } = getCalibration(this.#parameters);
    const offsets = mapValues(computeLogPriors(priors), (logPrior, k) => logPrior + shifts[k]);
    return compileDowndate(prefix, { ...removal, ...metric }, check, factor, offsets);
  }

  #computeRemoval(classIndex: number, removedWeight: number, removesClass: boolean): Removal | undefined {
    const { moments, settings, pooledDivisor } = this.#context;
    const { weight } = moments.classes[classIndex];
    const divisorOffset = Number(settings.divisor === "unbiased");
    const newPooledDivisor = pooledDivisor - removedWeight + (removesClass ? divisorOffset : 0);
    const newClassDivisor = weight - divisorOffset - removedWeight;
    const hasClassScatter = !this.#context.usesPooledCovariance(classIndex);
    const residualScale = removesClass ? 1 : weight / (weight - removedWeight);
    // A row with nearly all of its class's weight leaves too few digits in the mean of the others.
    if (!(residualScale > 0 && residualScale * MIN_VARIANCE_RATIO < 1)) return undefined;
    if (
      newPooledDivisor <= WEIGHT_TOLERANCE * pooledDivisor ||
      (hasClassScatter && newClassDivisor <= WEIGHT_TOLERANCE * weight)
    )
      return undefined;

    const otherCovariances = this.#estimate.coefficients.map((covariance) => ({
      ...covariance,
      pooledScatter: covariance.pooledScatter * (pooledDivisor / newPooledDivisor),
    }));
    const previous = otherCovariances[classIndex] ?? otherCovariances[0];
    const classScatter = hasClassScatter ? previous.classScatter * ((weight - divisorOffset) / newClassDivisor) : 0;
    const coefficients = mapValues(this.#parameters.priors, (_, k) => {
      const coefficient =
        k === classIndex ? classScatter + previous.pooledScatter : (otherCovariances[k] ?? previous).pooledScatter;
      return removesClass ? 0 : removedWeight * residualScale * coefficient;
    });
    return {
      classIndex,
      residualScale,
      coefficients,
      otherCovariances,
      classCovariance: { ...previous, classScatter },
    };
  }

  #createDiagonalMetric({ otherCovariances, classCovariance }: Removal): RemovalMetric {
    const size = this.#context.usedColumns.length;
    const precisions = new Float64Array(otherCovariances.length * size);
    const logDeterminants = new Float64Array(this.#context.classCount);
    otherCovariances.with(classCovariance.index, classCovariance).forEach((covariance, k) => {
      const classPrecisions = mapValues(this.#context.computeVariances(covariance), (variance) => 1 / variance);
      precisions.set(classPrecisions, k * size);
      if (otherCovariances.length > 1) logDeterminants[k] = -sumLogs(classPrecisions);
    });
    return { prefix: [], logDeterminants, metric: { means: this.#means, precisions } };
  }

  #createFullMetric({
    classIndex,
    coefficients,
    otherCovariances,
    classCovariance,
  }: Removal): RemovalMetric | undefined {
    const size = this.#context.usedColumns.length;
    const isShared = otherCovariances.length === 1;
    const factorization = this.#getFactorization(otherCovariances);
    if (!factorization) return undefined;
    const classFactor = findScaleFactor(factorization.covariances[classCovariance.index], classCovariance);
    const classForm = classFactor === undefined ? this.#factorCovariances([classCovariance]) : undefined;
    if (classFactor === undefined && !classForm) return undefined;

    const scaleFactors = mapValues(coefficients, (_, k) =>
      k === classIndex || isShared
        ? (classFactor ?? 1)
        : findScaleFactor(factorization.covariances[k], otherCovariances[k])!,
    );
    const logDeterminants = mapValues(scaleFactors, (factor, k) => {
      if (isShared) return 0;
      return (
        size * computeLog(factor) +
        (k === classIndex && classForm ? classForm.computeLogDeterminants()[0] : factorization.logDeterminants[k])
      );
    });
    const { prefix, ...metric } = factorization.getMetric(
      classIndex,
      coefficients.some((coefficient, k) => k !== classIndex && coefficient > 0),
    );
    const classLeverage = classForm && [classForm.createDistanceOperation(getRow(this.#means, size, classIndex), 1)];
    return {
      prefix,
      logDeterminants,
      metric: { ...metric, classLeverage, scales: mapValues(scaleFactors, (factor) => 1 / factor) },
    };
  }

  /** Returns multiples of the `requested` covariances: the previous ones or the fit's, if they qualify. */
  #getFactorization(requested: readonly CovarianceCoefficients[]): Factorization | undefined {
    const areMultiples = (covariances: readonly CovarianceCoefficients[]): boolean =>
      covariances.every((covariance, k) => findScaleFactor(covariance, requested[k]));
    if (this.#lastFactorization && areMultiples(this.#lastFactorization.covariances)) return this.#lastFactorization;
    const usesFit = areMultiples(this.#estimate.coefficients);
    const form = usesFit ? getForm(this.#estimate.covariances) : this.#factorCovariances(requested);
    if (!form) return undefined;
    return (this.#lastFactorization = {
      covariances: usesFit ? this.#estimate.coefficients : requested,
      logDeterminants: form.computeLogDeterminants(),
      getMetric: createMetricGetter(form, this.#means, this.#context.classCount),
    });
  }

  #factorCovariances(coefficients: readonly CovarianceCoefficients[]): CovarianceOperations | undefined {
    this.#scatter ??= runEstimator(createScatterRepresentation(this.#context), () => this.#dataset);
    const covariances = this.#scatter.factorCovariances(coefficients);
    return covariances.form === "singular" ? undefined : getForm(covariances);
  }

  /** The class's scatter loses coefficient·δδᵀ. A QDA class that is left with none needs a refit, which pools it. */
  #createStabilityCheck(classIndex: number, coefficient: number): DowndateStabilityCheck {
    const context = this.#context;
    const minVarianceRatio = this.#estimate.coefficients.every(({ ridge }) => ridge > 0)
      ? MIN_VARIANCE_RATIO_WITH_RIDGE
      : MIN_VARIANCE_RATIO;
    if (context.usesPooledCovariance(classIndex) || coefficient === 0)
      return { minVarianceRatio, column: 0, center: 0, maxDeviation: 0 };
    const scatter = context.computeVariances({ index: classIndex, classScatter: 1, pooledScatter: 0 });
    const relativeScatter = mapValues(scatter, (value, j) => value / context.target[j]);
    const column = relativeScatter.indexOf(findMaximum(relativeScatter));
    const maxDeviation = Math.sqrt(((1 - MIN_VARIANCE_RATIO) * scatter[column]) / coefficient);
    return { minVarianceRatio, column, center: this.#means[classIndex * scatter.length + column], maxDeviation };
  }
}

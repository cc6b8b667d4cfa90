// Expectation-maximization: the moments of a robust fit, of incomplete rows, or of both. Each iteration is one pass.
import { createCovarianceCoefficients, MIN_DEGREES_PER_COLUMN } from "../covariance/column-selection.ts";
import { createScatterRepresentation } from "../covariance/create-scatter.ts";
import { EstimationContext } from "../covariance/estimation-context.ts";
import { createColumnWarnings, createSingularError, type Warning } from "../covariance/messages.ts";
import type { ScatterRepresentation } from "../covariance/scatter.ts";
import { estimateOas } from "../covariance/shrinkage-estimators.ts";
import { complementIndices, gatherColumns, sumValues } from "../data/matrix.ts";
import { createGaussians } from "../model/gaussians.ts";
import type { Gaussians } from "../model/parameters.ts";
import type {
  Estimator,
  Imputation,
  Moments,
  ObservedMoments,
  Preparation,
  Reweighting,
  ScatterForm,
} from "../plan/pass.ts";
import { getClasses, getClassWeights, MIN_SQUARE } from "../statistics/moments.ts";
import { computeObservedFraction } from "../statistics/observed-moments.ts";
import { requestPass } from "../statistics/passes.ts";
import { createUniformSamplePass } from "../statistics/tuning-folds.ts";
import { areMomentsClose, arePrecisionsClose, hasCollapsed } from "./convergence.ts";
import { createImputation, createUnobservedWarnings, ignoreClasses, restoreZeroVariances } from "./imputation.ts";
import type { FitSettings } from "./options.ts";
import {
  computeRobustStart,
  createReweighting,
  findRedundantColumns,
  hasDominantRow,
  normalizeMoments,
} from "./robust.ts";

/** The iteration ends when no mean or covariance changes by more than this, in pooled standard deviations. */
const TOLERANCE = 1e-5;
/** The same for a thin table, whose regularized estimate is far less precise and converges slowly. */
const THIN_TOLERANCE = 1e-3;
const MAX_ITERATION_COUNT = 200;
const START_ROW_COUNT = 256;
/** The shrinkage that keeps a singular covariance invertible during the iteration. */
const MIN_ITERATION_SHRINKAGE = 1e-10;
const THIN_POOLING = 0.5;

const TIED_ROWS_MESSAGE =
  "So many rows of a class are identical that robust would take the others for outliers, so no row is downweighted.";
const COLLAPSE_MESSAGE =
  "The iteration for robust drove a variance toward 0, as many nearly identical rows do. The weights come from the distances to the class medians instead.";

/** The variances of a table and, if it has missing values, the moments from which they were completed. */
export interface TableSummary {
  readonly moments: Moments;
  readonly observed?: ObservedMoments;
}

export interface ExpectedMoments {
  readonly moments: Moments;
  /** What gives those moments. */
  readonly preparation: Preparation;
  /** Returns the same, with an imputation that does not depend on the labels. */
  createValidationPreparation(): Preparation;
  readonly warnings: Warning[];
}

/** Returns the Gaussians for the next iteration. They do not depend on the shrinkage of the fit, which applies afterwards. */
function fitGaussians(
  moments: Moments,
  { isPerClass, features }: FitSettings,
  isThin: boolean,
  excludedColumns: readonly number[],
): Gaussians {
  const settings = {
    isPerClass,
    features,
    divisor: "mle",
    diagonal: moments.form === "diagonal",
    shrinkage: undefined,
    target: undefined,
    pooling: undefined,
  } as const;
  const context = new EstimationContext(moments, settings, excludedColumns);
  // Moments in the form that the settings require need no pass.
  const scatter = createScatterRepresentation(context).next().value as ScatterRepresentation;
  const shrinkage = isThin && context.usedColumns.length > 0 ? estimateOas(context, scatter) : [0];
  const covariances = scatter.factorCovariances(
    createCovarianceCoefficients(context, {
      pooling: isThin ? THIN_POOLING : 0,
      shrinkage: shrinkage.map((gamma) => Math.max(gamma, MIN_ITERATION_SHRINKAGE)),
    }),
  );
  if (covariances.form === "singular") throw createSingularError(context, covariances);
  return createGaussians(context.means, moments.columnCount, { usedColumns: context.usedColumns, covariances });
}

/** The likelihood of a thin table may have no maximum, so its iteration is regularized. */
function isThinTable({ moments, observed }: TableSummary, form: ScatterForm, settings: FitSettings): boolean {
  if (form === "diagonal") return !settings.diagonal;
  // A covariance comes from the rows that have both of its columns.
  const fraction = observed ? computeObservedFraction(observed) ** 2 : 1;
  const degrees = moments.classes.map(({ rowCount }) => fraction * (rowCount - 1));
  const required = MIN_DEGREES_PER_COLUMN * moments.columnCount;
  return settings.isPerClass ? degrees.some((count) => count < required) : sumValues(degrees) < required;
}

/** One table's iteration. */
class Iteration {
  readonly warnings: Warning[];
  readonly isThin: boolean;
  readonly #settings: FitSettings;
  readonly #summary: TableSummary;
  readonly #context: EstimationContext;
  /** Columns without variance within classes. They are imputed by the class mean, and are in no distance. */
  readonly #fixedColumns: number[];
  #distanceColumns: Int32Array = new Int32Array(0);
  #first: { moments: Moments; reweighting: Reweighting | undefined } | undefined;
  #hasCollapsed = false;

  constructor(settings: FitSettings, form: ScatterForm, summary: TableSummary) {
    [this.#settings, this.#summary] = [settings, summary];
    this.isThin = isThinTable(summary, form, settings);
    this.warnings = summary.observed ? createUnobservedWarnings(summary.observed, settings.features) : [];
    this.#context = new EstimationContext(summary.moments, settings, []);
    this.#fixedColumns = [...this.#context.constantColumns, ...this.#context.withinConstantColumns];
  }

  /** Imputes by class means, and measures distances from class medians. */
  *createFirstPreparation(): Estimator<Preparation> {
    const { degreesOfFreedom, isPerClass, features, excludedColumns = [] } = this.#settings;
    const { moments } = this.#summary;
    const { columnCount } = moments;
    const imputation = this.#createImputation(moments, false);
    if (!degreesOfFreedom) return { imputation };
    const sample = yield* requestPass(createUniformSamplePass(moments, START_ROW_COUNT));
    const { medians, variances } = computeRobustStart(sample, this.#context.means, isPerClass);
    const columns = complementIndices([...this.#fixedColumns, ...excludedColumns], columnCount);
    const usedColumns = columns.filter((j) => variances[j] > MIN_SQUARE);
    if (usedColumns.length > 0 && hasDominantRow(sample, this.#settings, usedColumns.length)) {
      this.warnings.push({ code: "TIED_ROWS", message: TIED_ROWS_MESSAGE });
      return { imputation };
    }
    this.#distanceColumns = usedColumns;
    const tiedColumns = columns.filter((j) => !(variances[j] > MIN_SQUARE));
    this.warnings.push(...createColumnWarnings("TIED_COLUMN", [...tiedColumns], features));
    const usedVariances = gatherColumns(variances, columnCount, usedColumns);
    const covariances = { form: "diagonal", size: usedColumns.length, variances: [usedVariances] } as const;
    return {
      imputation,
      reweighting: this.#createReweighting(createGaussians(medians, columnCount, { usedColumns, covariances })),
    };
  }

  /** The expectation step. Returns the moments, and the preparation that gives them without normalization. */
  *requestMoments(form: ScatterForm, preparation: Preparation): Estimator<[Moments, Preparation]> {
    const { observed, moments: plainMoments } = this.#summary;
    const { reweighting } = preparation;
    const moments = yield* requestPass({ type: "moments", form, preparation });
    if (observed) restoreZeroVariances(moments, observed);
    if (!reweighting) return [moments, preparation];
    const [normalized, classFactors] = normalizeMoments(
      moments,
      getClassWeights(plainMoments),
      this.#settings.isPerClass,
    );
    this.#first ??= { moments: normalized, reweighting };
    return [normalized, { ...preparation, reweighting: { ...reweighting, classFactors } }];
  }

  /** The maximization step. */
  createPreparation(moments: Moments): Preparation {
    const imputation = this.#createImputation(moments, this.isThin);
    if (this.#distanceColumns.length === 0) return { imputation };
    const first = this.#first!;
    if (!this.#hasCollapsed && hasCollapsed(first.moments, moments, this.#distanceColumns, this.#settings.isPerClass)) {
      this.#hasCollapsed = true;
      this.warnings.push({ code: "NOT_CONVERGED", message: COLLAPSE_MESSAGE });
    }
    if (this.#hasCollapsed) return { imputation, reweighting: first.reweighting };
    if (moments === first.moments && !this.isThin) {
      const redundant = new Set(findRedundantColumns(moments, this.#distanceColumns));
      this.#distanceColumns = this.#distanceColumns.filter((j) => !redundant.has(j));
    }
    const otherColumns = [...complementIndices(this.#distanceColumns, moments.columnCount)];
    return {
      imputation,
      reweighting: this.#createReweighting(fitGaussians(moments, this.#settings, this.isThin, otherColumns)),
    };
  }

  #createImputation(moments: Moments, isThin: boolean): Imputation | undefined {
    if (!this.#summary.observed) return undefined;
    return createImputation(getClasses(moments), fitGaussians(moments, this.#settings, isThin, this.#fixedColumns));
  }

  #createReweighting(gaussians: Gaussians): Reweighting | undefined {
    if (gaussians.usedColumns.length === 0) return undefined;
    // In a thin table a class mean can converge to one row, unless weights are limited.
    const limits = { degreesOfFreedom: this.#settings.degreesOfFreedom!, maxWeight: this.isThin ? 1 : Infinity };
    return createReweighting(getClasses(this.#summary.moments), gaussians, limits);
  }
}

function createNotConvergedWarning({ imputation, reweighting }: Preparation): Warning {
  const options = [...(reweighting ? ["robust"] : []), ...(imputation ? [`missing: "marginalize"`] : [])];
  const cause = imputation ? "columns that few rows have together" : "many identical rows";
  const message = `The iteration for ${options.join(" and ")} did not converge in ${MAX_ITERATION_COUNT} passes, and its last estimate is used. Look for ${cause}.`;
  return { code: "NOT_CONVERGED", message };
}

/** `minTolerance` ends the iteration earlier, for an estimate that is only compared with others. */
export function* estimateExpectedMoments(
  settings: FitSettings,
  form: ScatterForm,
  summary: TableSummary,
  minTolerance = 0,
): Estimator<ExpectedMoments> {
  const iteration = new Iteration(settings, form, summary);
  const { isThin, warnings } = iteration;
  const tolerance = Math.max(minTolerance, isThin ? THIN_TOLERANCE : TOLERANCE);
  let [moments, preparation] = yield* iteration.requestMoments(form, yield* iteration.createFirstPreparation());
  let isConverged = !preparation.imputation && !preparation.reweighting;
  for (let count = 1; !isConverged && count < MAX_ITERATION_COUNT; count++) {
    const previous = { moments, preparation };
    [moments, preparation] = yield* iteration.requestMoments(form, iteration.createPreparation(moments));
    isConverged =
      areMomentsClose(previous.moments, moments, tolerance) &&
      arePrecisionsClose(previous.preparation.imputation, preparation.imputation, tolerance);
  }
  if (!isConverged) warnings.push(createNotConvergedWarning(preparation));
  function createValidationPreparation(): Preparation {
    if (!preparation.imputation) return preparation;
    const gaussian = fitGaussians(ignoreClasses(moments), { ...settings, isPerClass: false }, isThin, []);
    return { ...preparation, imputation: createImputation(undefined, gaussian) };
  }
  return { moments, preparation, createValidationPreparation, warnings };
}

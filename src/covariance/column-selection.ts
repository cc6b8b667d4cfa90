// The rules for degenerate data: which columns a fit uses, and whether it can do without shrinkage.
import { DiscriminantError } from "../errors/error.ts";
import { formatValue } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import type { Estimator } from "../plan/pass.ts";
import type { TotalMoments } from "../statistics/extreme-rows.ts";
import { WEIGHT_TOLERANCE } from "../statistics/merge.ts";
import { countDistinctRows, requestPass } from "../statistics/passes.ts";
import type { Covariances } from "./covariances.ts";
import { createScatterRepresentation } from "./create-scatter.ts";
import { EstimationContext, type CovarianceCoefficients } from "./estimation-context.ts";
import { findMaskedColumns, findMaskedColumnsInMoments } from "./masked-columns.ts";
import * as messages from "./messages.ts";
import type { DependentColumns, ScatterRepresentation, SingularCovariance } from "./scatter.ts";
import type { CovarianceSettings } from "./settings.ts";
import type { Regularization } from "./tuning.ts";

/** From this many columns, a covariance with fewer than MIN_DEGREES_PER_COLUMN is thin. */
const MIN_THIN_COLUMN_COUNT = 3;
export const MIN_DEGREES_PER_COLUMN = 2;
/** Where the rank is ambiguous, the smallest retained directions are noise, and need more. */
const MIN_DEGREES_PER_AMBIGUOUS_COLUMN = 5;

export interface FitInput {
  readonly moments: TotalMoments;
  /** False for statistics. The estimator then requests no pass. */
  readonly hasRows: boolean;
  readonly excludedColumns: readonly number[];
  /** Set if `excludedColumns` leave the best-ranked columns, which each tuning fold then selects anew. */
  readonly selectedCount?: number;
}

/** One choice of columns and target. */
export interface CandidateFit {
  readonly input: FitInput;
  readonly context: EstimationContext;
  readonly scatter: ScatterRepresentation;
  /** The covariances without shrinkage, if the options and the table's shape allow them. */
  readonly unshrunk?: Covariances | SingularCovariance;
}

export function checkDegreesOfFreedom({
  moments,
  settings,
  rowCount,
  classCount,
  totalWeight,
  pooledDivisor,
}: EstimationContext): void {
  if (rowCount <= classCount) {
    const message = `Cannot estimate a covariance: rowCount (${rowCount}) must exceed classCount (${classCount}). Add rows, or check that the labels are not unique identifiers.`;
    throw new DiscriminantError("TOO_FEW_ROWS", message, { expected: classCount + 1, received: rowCount });
  }
  if (settings.divisor === "mle") return;
  const underweightClass = moments.classes.find(({ weight }) => weight < 1 - WEIGHT_TOLERANCE);
  if (!underweightClass && pooledDivisor > WEIGHT_TOLERANCE * totalWeight) return;
  const { label, weight } = underweightClass ?? moments.classes[0];
  throw createInvalidValueError("weights", `a sum >= 1 per class and a total > classCount (${classCount})`, weight, {
    location: ` for class ${formatValue(label)}`,
    hint: (formatOption) =>
      `The unbiased divisor reads weights as frequencies: scale them to a mean of 1, and set ${formatOption("divisor")} to "mle".`,
    label,
  });
}

function isThin(
  { usedColumns, rowCount, classCount, moments, settings }: EstimationContext,
  isRankAmbiguous = false,
): boolean {
  if (settings.diagonal || usedColumns.length < MIN_THIN_COLUMN_COUNT) return false;
  const required = (isRankAmbiguous ? MIN_DEGREES_PER_AMBIGUOUS_COLUMN : MIN_DEGREES_PER_COLUMN) * usedColumns.length;
  return settings.isPerClass
    ? moments.classes.some((mean) => mean.rowCount - 1 < required)
    : rowCount - classCount < required;
}

export function createCovarianceCoefficients(
  context: EstimationContext,
  { pooling, shrinkage }: Regularization,
): CovarianceCoefficients[] {
  const coefficients: CovarianceCoefficients[] = [];
  for (let k = 0; k < context.covarianceCount; k++)
    coefficients.push(context.getCovarianceCoefficients(k, pooling, shrinkage[k] ?? shrinkage[0]));
  return coefficients;
}

/** `dependent` is set once the columns with small pivots have been examined. */
export function* createCandidate(
  input: FitInput,
  settings: CovarianceSettings,
  dependent?: DependentColumns,
): Estimator<CandidateFit> {
  const context = new EstimationContext(input.moments, settings, input.excludedColumns);
  if (settings.target === "kurtosis") yield* context.applyKurtoses();
  checkDegreesOfFreedom(context);
  const scatter = yield* createScatterRepresentation(context);
  const { shrinkage, pooling } = settings;
  if (shrinkage !== 0 && (shrinkage !== undefined || isThin(context, dependent?.isRankAmbiguous)))
    return { input, context, scatter };
  const coefficients = createCovarianceCoefficients(context, {
    pooling: typeof pooling === "number" ? pooling : 0,
    shrinkage: [0],
  });
  return { input, context, scatter, unshrunk: scatter.factorCovariances(coefficients, !dependent) };
}

function* findDependentColumns({ input, context, scatter }: CandidateFit): Estimator<DependentColumns | undefined> {
  // With fewer distinct rows than this, columns are dependent whatever they measure.
  const limit = context.usedColumns.length + context.classCount;
  const dependent = context.rowCount >= limit ? scatter.findDependentColumns?.(new Set()) : undefined;
  if (!dependent || (!dependent.redundant && dependent.withinClasses.length === 0)) return dependent;
  if (input.hasRows && countDistinctRows(yield* requestPass({ type: "distinctRows", limit })) < limit) return undefined;
  if (!dependent.redundant) return dependent;
  const maskedColumns = input.hasRows
    ? yield* findMaskedColumns(context, dependent.redundant.columns)
    : findMaskedColumnsInMoments(context, dependent.redundant.columns, input.moments.withoutExtremeRows);
  if (maskedColumns.length === 0) return dependent;
  const corrected = scatter.findDependentColumns!(new Set(maskedColumns));
  const lostColumn = maskedColumns.find((column) => corrected.redundant?.columns.includes(column));
  if (lostColumn !== undefined) throw messages.createExtremeValueError(lostColumn, context.settings.features);
  return corrected;
}

/** Tries the unshrunk fit. If it fails or does not apply, removes the redundant columns and tries again. */
export function* selectColumns(
  input: FitInput,
  settings: CovarianceSettings,
): Estimator<[CandidateFit, DependentColumns | undefined, messages.Warning[]]> {
  const first = yield* createCandidate(input, settings);
  const isSingular = first.unshrunk?.form === "singular";
  const dependent = first.unshrunk && !isSingular ? undefined : yield* findDependentColumns(first);
  const [redundant, withinClasses] = [[...(dependent?.redundant?.columns ?? [])], dependent?.withinClasses ?? []];
  const excludedColumns = [...input.excludedColumns, ...redundant];
  const isRetried = redundant.length > 0 || (isSingular && dependent !== undefined);
  const candidate = isRetried ? yield* createCandidate({ ...input, excludedColumns }, settings, dependent) : first;
  const withinConstantColumns = [...new Set([...candidate.context.withinConstantColumns, ...withinClasses])].sort(
    (a, b) => a - b,
  );
  const warnings = [
    ...messages.createColumnWarnings("CONSTANT_COLUMN", first.context.constantColumns, settings.features),
    ...messages.createColumnWarnings("DEPENDENT_COLUMN", redundant, settings.features),
    ...messages.createColumnWarnings("CONSTANT_WITHIN_CLASSES", withinConstantColumns, settings.features),
    ...messages.createPooledClassWarnings(candidate.context),
  ];
  return [candidate, dependent, warnings];
}

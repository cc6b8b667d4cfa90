// From moments to covariances: the choice of regularization and calibration, on the columns that a fit selects.
import type { Label } from "../data/types.ts";
import { formatValue } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import type { Estimator } from "../plan/pass.ts";
import { requestPass } from "../statistics/passes.ts";
import { createSamplePass } from "../statistics/tuning-folds.ts";
import { findClassOffsets, type Calibration } from "./calibration.ts";
import {
  createCandidate,
  createCovarianceCoefficients,
  selectColumns,
  type CandidateFit,
  type FitInput,
} from "./column-selection.ts";
import type { Covariances, RedundantColumns } from "./covariances.ts";
import type { CovarianceCoefficients, EstimationContext } from "./estimation-context.ts";
import type { ShrinkageValues } from "./fold-scorer.ts";
import * as messages from "./messages.ts";
import type { CovarianceSettings, Shrinkage } from "./settings.ts";
import { estimateLedoitWolf, estimateOas } from "./shrinkage-estimators.ts";
import { simulateRows } from "./simulation.ts";
import {
  createShrinkageGrid,
  POOLING_GRID,
  tuneRegularization,
  type CandidateGrid,
  type TuningResult,
} from "./tuning.ts";

/** The kurtosis target is tried if a column's kurtosis exceeds this. */
const HEAVY_TAIL_KURTOSIS = 100;
/** It is used if it reduces the loss to less than this fraction. */
const MAX_KURTOSIS_LOSS_RATIO = 0.8;

export interface CovarianceEstimate {
  readonly context: EstimationContext;
  readonly covariances: Covariances;
  readonly redundant: RedundantColumns | undefined;
  readonly coefficients: readonly CovarianceCoefficients[];
  /** γ for each covariance. */
  readonly shrinkage: number[];
  readonly pooling: number;
  readonly calibration: Calibration;
  readonly warnings: messages.Warning[];
}

export function checkClassCount(classes: readonly Label[], parameter = "y"): void {
  if (classes.length > 1) return;
  if (classes.length === 0)
    throw createInvalidValueError("X", "rows of at least 2 classes", 0, {
      code: "TOO_FEW_ROWS",
      receivedText: "no rows",
    });
  const options = {
    code: "TOO_FEW_CLASSES",
    receivedText: `only class ${formatValue(classes[0])}`,
    label: classes[0],
  } as const;
  throw createInvalidValueError(parameter, "at least 2 classes", 1, options);
}

/** The textbook fit has no covariance for a QDA class of one row or without variance. */
function rejectPooledClass(context: EstimationContext): void {
  if (!context.settings.isPerClass || context.usedColumns.length === 0) return;
  const pooledClass = context.moments.classes.find((_, k) => context.usesPooledCovariance(k));
  if (pooledClass) throw messages.createPooledClassError(pooledClass);
}

function* listShrinkages(
  shrinkage: Shrinkage,
  { context, scatter }: CandidateFit,
  minPivot = 1,
): Estimator<ShrinkageValues[]> {
  if (typeof shrinkage === "number") return [[shrinkage]];
  if (shrinkage === "auto") return createShrinkageGrid(minPivot).map((gamma) => [gamma]);
  return [shrinkage === "ledoit-wolf" ? yield* estimateLedoitWolf(context, scatter) : estimateOas(context, scatter)];
}

/**
 * A column that rarely differs from one value has a tiny variance, which underestimates how far it can move. Under the
 * diagonal target such columns dominate QDA's labels: on handwritten digits, accuracy is 86% instead of 95%.
 */
function* createKurtosisTargetCandidate({ input, context }: CandidateFit): Estimator<CandidateFit | undefined> {
  const { settings } = context;
  if (!settings.isPerClass || settings.target !== undefined || !input.hasRows) return undefined;
  if (!(yield* context.computeKurtoses()).some((kurtosis) => kurtosis > HEAVY_TAIL_KURTOSIS)) return undefined;
  return yield* createCandidate(input, { ...settings, shrinkage: "auto", target: "kurtosis" });
}

/** Cross-validates the grid and, if `tunesTarget`, the target too. */
function* tuneCandidates(
  candidate: CandidateFit,
  grid: CandidateGrid,
  tunesTarget: boolean,
): Estimator<[CandidateFit, TuningResult]> {
  const { moments, excludedColumns, selectedCount, hasRows } = candidate.input;
  const sample = hasRows ? yield* requestPass(createSamplePass(moments)) : simulateRows(candidate.context);
  const tune = ({ context }: CandidateFit): TuningResult =>
    tuneRegularization({ context, sample, hasRows, excludedColumns, selectedCount }, grid);
  const result = tune(candidate);
  const kurtosisCandidate =
    tunesTarget && result.loss > 0 ? yield* createKurtosisTargetCandidate(candidate) : undefined;
  const kurtosisResult = kurtosisCandidate && tune(kurtosisCandidate);
  return kurtosisResult && kurtosisResult.loss < MAX_KURTOSIS_LOSS_RATIO * result.loss
    ? [kurtosisCandidate, kurtosisResult]
    : [candidate, result];
}

export function* estimateCovariances(input: FitInput, settings: CovarianceSettings): Estimator<CovarianceEstimate> {
  const [first, dependent, warnings] = yield* selectColumns(input, settings);
  const { unshrunk } = first;
  if (settings.shrinkage === 0 && !settings.pooling) rejectPooledClass(first.context);
  const singular = unshrunk?.form === "singular" ? unshrunk : undefined;
  const isAutomatic = settings.shrinkage === undefined && (!unshrunk || singular !== undefined);
  const requestedShrinkage = isAutomatic ? "auto" : (settings.shrinkage ?? 0);
  const requestedPooling =
    settings.pooling ?? (isAutomatic && settings.isPerClass && first.scatter.canPool ? "auto" : 0);

  const poolings = requestedPooling === "auto" ? POOLING_GRID : [requestedPooling];
  // Any other shrinkage, and plain Gaussian naive Bayes, give exactly their formula.
  const isCalibrated =
    requestedShrinkage === "auto" || (settings.shrinkage === undefined && !(settings.diagonal && settings.isPerClass));
  const classOffsets = isCalibrated ? findClassOffsets(first.context) : undefined;
  const shrinkages = yield* listShrinkages(requestedShrinkage, first, dependent?.minPivot);
  const grid = { poolings, shrinkages, offsetChoices: classOffsets ? [false, true] : [false] };
  const [{ context, scatter }, tuning] =
    poolings.length * shrinkages.length > 1 ? yield* tuneCandidates(first, grid, isAutomatic) : [first];
  const choice = tuning ?? { pooling: poolings[0], shrinkage: shrinkages[0] };
  const calibration = {
    temperature: isCalibrated ? tuning?.fitTemperature() : undefined,
    classOffsets: tuning?.hasOffsets === false ? undefined : classOffsets,
  };
  const coefficients = createCovarianceCoefficients(context, choice);
  const covariances =
    unshrunk && requestedShrinkage === 0 && requestedPooling !== "auto"
      ? unshrunk
      : scatter.factorCovariances(coefficients);
  if (covariances.form === "singular") throw messages.createSingularError(context, covariances);

  const shrinkage = coefficients.map(({ index }) => choice.shrinkage[index] ?? choice.shrinkage[0]);
  if (isAutomatic) {
    const pooling = requestedPooling === "auto" ? choice.pooling : undefined;
    const target = context === first.context ? undefined : context.settings.target;
    warnings.push(
      messages.createAutoShrinkageWarning(context, singular, {
        shrinkage,
        pooling,
        target,
        isValidated: input.hasRows,
      }),
    );
  }
  if (tuning && !input.hasRows) warnings.push(messages.createNotValidatedWarning(shrinkage));
  return {
    context,
    covariances,
    redundant: dependent?.redundant,
    coefficients,
    shrinkage,
    pooling: choice.pooling,
    calibration,
    warnings,
  };
}

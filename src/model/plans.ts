// The scoring plan behind each output of a model.
import type { Operation, RescaleOperation, ScoringPlan } from "../plan/scoring-plan.ts";
import { computeLogPriors } from "../statistics/log-priors.ts";
import { getClassifyingGaussians, getFisherAxes, getLeadingAxes, getPaddedAxes } from "./axes.ts";
import { calibrateOperations, getCalibration } from "./calibration.ts";
import { createDecisionOperations } from "./decision.ts";
import {
  createLinearOperations,
  getDensityOperations,
  getDistanceOperations,
  getLikelihoodOperations,
} from "./likelihoods.ts";
import { createMarginalOperation } from "./marginal-operation.ts";
import type { Gaussians, ModelParameters } from "./parameters.ts";

/** `classIndex` is one index per row, and `logRatio` one number. `scores` are Fisher's; the others have one value per class. */
export type Output =
  | "classIndex"
  | "posteriors"
  | "float64Posteriors"
  | "logPosteriors"
  | "logRatio"
  | "distances"
  | "densities"
  | "scores";

function createLikelihoodOperations(parameters: ModelParameters, gaussians: Gaussians): Operation[] {
  const isReducedRank = parameters.settings.components !== undefined && gaussians === parameters.gaussians;
  if (isReducedRank) return createLinearOperations(gaussians, getLeadingAxes(parameters));
  return getLikelihoodOperations(getClassifyingGaussians(parameters, gaussians));
}

function createProjectionOperation(parameters: ModelParameters): Operation {
  const { projection, settings, gaussians } = parameters;
  const weights =
    projection?.axes.subarray(0, (settings.components ?? Infinity) * gaussians.columnCount) ??
    getPaddedAxes(parameters);
  const { origin } = projection ?? getFisherAxes(parameters);
  return { type: "affine", weights, biases: new Float64Array(weights.length / gaussians.columnCount), origin };
}

function createOperations(
  parameters: ModelParameters,
  output: Output,
  gaussians: Gaussians,
  acceptsNaN: boolean,
): Operation[] {
  const extend = (operations: Operation[], calibration?: RescaleOperation): Operation[] =>
    acceptsNaN ? [createMarginalOperation(parameters, operations, calibration)] : operations;
  if (output === "distances") return extend(getDistanceOperations(gaussians));
  if (output === "densities") return extend(getDensityOperations(gaussians));
  if (output === "scores") return [createProjectionOperation(parameters)];
  const likelihoods = extend(
    calibrateOperations(parameters, gaussians, createLikelihoodOperations(parameters, gaussians)),
    getCalibration(parameters),
  );
  if (output === "classIndex") return [...likelihoods, ...createDecisionOperations(parameters)];
  if (output === "logRatio") return [...likelihoods, { type: "difference" }];
  return [
    ...likelihoods,
    { type: output === "logPosteriors" ? "logSoftmax" : "softmax", offsets: computeLogPriors(parameters.priors) },
  ];
}

/** Extends `operations` to untransformed rows. */
function addPowerTransform(
  { powerTransform }: ModelParameters,
  output: Output,
  gaussians: Gaussians,
  operations: Operation[],
): Operation[] {
  if (!powerTransform) return operations;
  if (output !== "densities") return [{ type: "powerTransform", ...powerTransform }, ...operations];
  const { usedColumns: columnIndices, classCount } = gaussians;
  return [{ type: "transformedDensity", ...powerTransform, columnIndices, classCount, operations }];
}

/**
 * Returns the plan for one output. `gaussians` may be a marginal of the model's; the plan still reads whole rows.
 * With `acceptsNaN`, the plan marginalizes each row itself; see `getMarginalConstants`.
 */
export function createScoringPlan(
  parameters: ModelParameters,
  output: Output,
  gaussians = parameters.gaussians,
  acceptsNaN = false,
): ScoringPlan {
  const { precision, missing, impute } = parameters.settings;
  const operations = createOperations(parameters, output, gaussians, acceptsNaN);
  return {
    inputCount: gaussians.columnCount,
    operations: acceptsNaN ? operations : addPowerTransform(parameters, output, gaussians, operations),
    allowsFusion: !precision,
    // Rows with missing values are grouped as float64, and a row must score the same alone and in a batch.
    allowsFloat32: !precision && !missing && !impute && output === "posteriors",
  };
}

import type { Operation } from "../../../plan/scoring-plan.ts";
import { createDiagonalDistanceStage, createLowRankDistanceStage, createTriangularDistanceStage } from "./distances.ts";
import { createAffineStage, createCenterStage, createGatherStage, createProjectStage } from "./linear.ts";
import { createMarginalStage } from "./marginal.ts";
import { createPowerStage, createTransformedDensityStage } from "./power.ts";
import { createDifferenceStage, createReduceStage, createRescaleStage, createTransposeStage } from "./softmax.ts";
import { chainStages, type Stage } from "./stage.ts";

/** Plans that share an operation share its stage, and so its packed constants. */
const stageByOperation = new WeakMap<Operation, Stage>();

function compileOperation(operation: Operation, inputCount: number): Stage {
  switch (operation.type) {
    case "gather":
      return createGatherStage(inputCount, operation.columnIndices);
    case "center":
      return createCenterStage(operation.origin);
    case "powerTransform":
      return createPowerStage(operation);
    case "transformedDensity":
      return createTransformedDensityStage(operation, compileOperations(inputCount, operation.operations));
    case "marginal":
      return createMarginalStage(operation, compileOperations(inputCount, operation.operations));
    case "project":
      return createProjectStage(operation.matrix, operation.outputCount, inputCount);
    case "affine":
      return createAffineStage(operation);
    case "diagonalDistance":
      return createDiagonalDistanceStage(operation.centers, operation.classCount, operation.precisions);
    case "triangularDistance":
      return createTriangularDistanceStage(operation);
    case "lowRankDistance":
      return createLowRankDistanceStage(operation);
    case "rescale":
      return createRescaleStage(operation);
    case "softmax":
    case "logSoftmax":
    case "argMax":
      return createReduceStage(operation);
    case "difference":
      return createDifferenceStage();
  }
}

/** Compiles one or more operations. */
export function compileOperations(inputCount: number, operations: readonly Operation[]): Stage {
  const stages: Stage[] = [];
  for (const operation of operations) {
    let stage = stageByOperation.get(operation);
    if (!stage)
      stageByOperation.set(operation, (stage = compileOperation(operation, stages.at(-1)?.outputCount ?? inputCount)));
    stages.push(stage);
  }
  return chainStages(stages[0], ...stages.slice(1));
}

/** As `compileOperations`, with row-major results. */
export function compileRowMajor(inputCount: number, operations: readonly Operation[]): Stage {
  const last = operations.at(-1)!;
  if (last.type === "affine" && operations.length === 1) return createAffineStage(last, true);
  const stage = compileOperations(inputCount, operations);
  const isClassMajor = "classCount" in last || last.type === "affine" || last.type === "rescale";
  return isClassMajor ? chainStages(stage, createTransposeStage(stage.outputCount)) : stage;
}

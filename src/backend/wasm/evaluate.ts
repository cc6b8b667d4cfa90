import type { Operation } from "../../plan/scoring-plan.ts";
import { compileOperations } from "./operations/compile.ts";
import { evaluateStage } from "./operations/stage.ts";

/**
 * Runs part of a plan once, without checking the values. Scores and distances have the layout [class][row], as input and as
 * output.
 */
export function evaluateOperations(
  operations: readonly Operation[],
  inputCount: number,
  rows: Float64Array,
): Float64Array {
  return evaluateStage(compileOperations(inputCount, operations), rows, rows.length / inputCount);
}

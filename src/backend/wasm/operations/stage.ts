import type { ScoringKernels, Pointer } from "../abi.generated.ts";
import { withWorkspace, type UploadConstant } from "../workspace.ts";

/** Processes `rowCount` rows without modifying `input`. Returns 0 if it finds a value that is not finite. */
export type RunStage<K = ScoringKernels> = (
  kernels: K,
  input: Pointer,
  rowCount: number,
  output: Pointer,
  scratch: Pointer,
) => number;

/**
 * A compiled operation. Rows and final results are row-major; scores and distances have the layout [class][row], which
 * lets kernels vectorize over rows. Sizes are float64 elements per row.
 */
export interface Stage {
  readonly inputCount: number;
  readonly outputCount: number;
  readonly scratchLength: number;
  /** The type of the input, if it is not float64. See `getNativeType`. */
  readonly elementType?: number;
  /** Uploads the stage's constants, and returns the function that uses them. */
  bind(upload: UploadConstant): RunStage;
}

export function createStage(
  inputCount: number,
  outputCount: number,
  scratchLength: number,
  bind: Stage["bind"],
): Stage {
  return { inputCount, outputCount, scratchLength, bind };
}

/** Returns the stage that passes the output of each stage to the next. */
export function chainStages(first: Stage, ...rest: Stage[]): Stage {
  if (rest.length === 0) return first;
  const second = chainStages(rest[0], ...rest.slice(1));
  const intermediateCount = first.outputCount;
  const scratchLength = intermediateCount + Math.max(first.scratchLength, second.scratchLength);
  return createStage(first.inputCount, second.outputCount, scratchLength, (upload) => {
    const runFirst = first.bind(upload);
    const runSecond = second.bind(upload);
    return (kernels, input, rowCount, output, scratch) => {
      const rest = scratch + rowCount * intermediateCount * 8;
      return runFirst(kernels, input, rowCount, scratch, rest) && runSecond(kernels, scratch, rowCount, output, rest);
    };
  });
}

/** Runs a stage once on `rowCount` finite rows, without caching its constants. */
export function evaluateStage(stage: Stage, rows: Float64Array, rowCount: number): Float64Array {
  return withWorkspace((workspace, kernels) => {
    const run = stage.bind((values) => workspace.copyIn(values));
    const output = workspace.allocate(rowCount * stage.outputCount);
    run(kernels, workspace.copyIn(rows), rowCount, output, workspace.allocate(rowCount * stage.scratchLength));
    return workspace.copyOut(output, rowCount * stage.outputCount);
  });
}

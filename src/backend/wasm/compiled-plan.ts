import type { Schema } from "../../data/schema.ts";
import type { Table } from "../../data/table.ts";
import { isFloat32Array } from "../../data/types.ts";
import { DiscriminantError } from "../../errors/error.ts";
import type { ScoringPlan } from "../../plan/scoring-plan.ts";
import { FLOAT64, getElementSize, getNativeType, getWindowHeight, loadNativeRows, loadRows } from "./blocks.ts";
import { compileRowMajor } from "./operations/compile.ts";
import { createScreenedStage } from "./operations/screen.ts";
import type { RunStage, Stage } from "./operations/stage.ts";
import { acquireWorkspace, releaseWorkspace, type Workspace } from "./workspace.ts";

/** A smaller batch never builds or uses the float32 screen. */
const MIN_SCREENED_BATCH_ROWS = 32;

/**
 * Receives the results of `rowCount` rows from `start`, at `buffer[offset]`: class indices after `argMax`, otherwise
 * row-major values. They are valid only during the call.
 */
export type ResultSink<T> = (buffer: T, offset: number, rowCount: number, start: number) => void;

/** Returns a sink that copies the results to `target`. */
export function createCopySink<T extends Float64Array | Int32Array>(target: T, outputCount: number): ResultSink<T> {
  return (buffer, offset, rowCount, start) =>
    target.set(buffer.subarray(offset, offset + rowCount * outputCount), start * outputCount);
}

export function createScoreOverflowError(row: number): DiscriminantError {
  const message = `Score overflow at row ${row}: the log-likelihood is not finite in float64. Check that the features use the same units as the training data.`;
  return new DiscriminantError("OUT_OF_RANGE", message, { row });
}

/** Runs a stage on rows. Its constants stay in WebAssembly memory between calls. */
export class CompiledPlan {
  readonly stage: Stage;
  /** Undefined for a stage that is not a whole plan. It then has the precision of its caller. */
  readonly #plan: ScoringPlan | undefined;
  readonly #isLabel: boolean;
  /** Keyed by element type. The value is this plan where there is no screen. */
  #screenedPlans: Map<number, CompiledPlan> | undefined;
  #batchRowCount = 0;
  #epoch = 0;
  #boundRun: RunStage | undefined;

  constructor(stage: Stage, plan?: ScoringPlan) {
    this.stage = stage;
    this.#plan = plan;
    this.#isLabel = plan?.operations.at(-1)!.type === "argMax";
  }

  get outputCount(): number {
    return this.stage.outputCount;
  }

  /**
   * Scores one row without allocating. Fills `out` and returns 0 or, without `out`, returns the class index.
   * Returns −1 if a value or a score is not finite.
   */
  scoreRow(schema: Schema, row: unknown, out?: Float64Array): number {
    const plan = this.#plan?.allowsFloat32 && isFloat32Array(row) ? this.#getScreenedPlan(FLOAT64, true) : this;
    return plan.#runRow(schema, row, out);
  }

  #runRow(schema: Schema, row: unknown, out: Float64Array | undefined): number {
    const { inputCount, outputCount, scratchLength } = this.stage;
    const workspace = acquireWorkspace(this.#plan?.allowsFusion);
    try {
      const run = this.#epoch === workspace.epoch ? this.#boundRun! : this.#bindStage(workspace);
      const input = workspace.allocate(inputCount + outputCount + scratchLength);
      const output = input + inputCount * 8;
      schema.copyRow(row, 0, workspace.float64, input / 8);
      if (!run(workspace.kernels, input, 1, output, output + outputCount * 8)) return -1;
      if (!out) return Math.max(0, workspace.int32[output / 4]);
      const { float64 } = workspace;
      for (let k = 0, start = output / 8; k < outputCount; k++) out[k] = float64[start + k];
      return 0;
    } finally {
      releaseWorkspace(workspace);
    }
  }

  /** Scores all rows, a window at a time. Throws for the first row whose values or scores are not finite. */
  scoreTable<T extends Float64Array | Int32Array>(table: Table, sink: ResultSink<T>): void {
    const plan = this.#selectBatchPlan(table);
    const { inputCount, outputCount, scratchLength, elementType = FLOAT64 } = plan.stage;
    const [loadWindow, elementSize] = [
      elementType === FLOAT64 ? loadRows : loadNativeRows,
      getElementSize(elementType),
    ];
    const workspace = acquireWorkspace(this.#plan?.allowsFusion);
    try {
      const { kernels } = workspace;
      const run = plan.#epoch === workspace.epoch ? plan.#boundRun! : plan.#bindStage(workspace);
      const height = getWindowHeight(table, inputCount + outputCount + scratchLength, elementSize);
      const input = workspace.allocate(height * inputCount);
      const output = workspace.allocate(height * outputCount);
      const scratch = workspace.allocate(height * scratchLength);
      for (let start = 0; start < table.rowCount; start += height) {
        const rowCount = Math.min(height, table.rowCount - start);
        loadWindow(workspace, table, start, rowCount, input);
        if (!run(kernels, input, rowCount, output, scratch)) {
          let i = 0;
          while (i < rowCount - 1 && run(kernels, input + i * inputCount * elementSize, 1, output, scratch)) i++;
          throw (
            table.findInvalidValue(start + i, start + i + 1) ??
            createScoreOverflowError(table.getSourceIndex(start + i))
          );
        }
        if (this.#isLabel) sink(workspace.int32 as T, output / 4, rowCount, start);
        else sink(workspace.float64 as T, output / 8, rowCount, start);
      }
    } finally {
      releaseWorkspace(workspace);
    }
  }

  #selectBatchPlan(table: Table): CompiledPlan {
    // The screen for labels is built once batches have had more rows than columns, since it costs as much as scoring those.
    const isScreened = this.#isLabel
      ? table.rowCount >= MIN_SCREENED_BATCH_ROWS && (this.#batchRowCount += table.rowCount) > this.stage.inputCount
      : this.#plan?.allowsFloat32 && table.isFloat32;
    if (!isScreened) return this;
    const elementType = getNativeType(table);
    return this.#getScreenedPlan(elementType, !this.#isLabel || elementType !== FLOAT64);
  }

  #getScreenedPlan(elementType: number, isFloat32: boolean): CompiledPlan {
    let screenedPlan = (this.#screenedPlans ??= new Map()).get(elementType);
    if (screenedPlan) return screenedPlan;
    const stage = createScreenedStage(this.#plan!, { elementType, isFloat32 });
    this.#screenedPlans.set(elementType, (screenedPlan = stage ? new CompiledPlan(stage, this.#plan) : this));
    return screenedPlan;
  }

  #bindStage(workspace: Workspace): RunStage {
    this.#boundRun = workspace.cacheConstants((upload) => this.stage.bind(upload));
    this.#epoch = workspace.epoch;
    return this.#boundRun;
  }
}

export function compilePlan(plan: ScoringPlan): CompiledPlan {
  return new CompiledPlan(compileRowMajor(plan.inputCount, plan.operations), plan);
}

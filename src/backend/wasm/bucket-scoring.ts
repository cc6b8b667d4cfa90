import type { Table } from "../../data/table.ts";
import type { IndexArray } from "../../data/types.ts";
import { getWindowHeight, loadRows } from "./blocks.ts";
import type { CompiledPlan } from "./compiled-plan.ts";
import { withFittingWorkspace } from "./fitting.ts";

/** Elements per sorted block, so that it stays in the L2 cache. */
const BLOCK_LENGTH = 2 ** 14;
const MIN_ROWS_PER_PLAN = 32;

/**
 * Scores row i by plans[planIndices[i]] into row i of `out`. It reads the table once and in order, which for short rows is
 * several times faster than gathering each plan's rows. Returns false if a score is not finite.
 * With `centers`, row planIndices[i] of those is subtracted first, and `plans` may be one plan for all rows.
 */
export function scoreByPlanIndex(
  table: Table,
  planIndices: IndexArray,
  plans: readonly CompiledPlan[],
  out: Float64Array,
  centers?: Float64Array,
): boolean {
  const { inputCount, outputCount } = plans[0].stage;
  const scratchLength = Math.max(...plans.map(({ stage }) => stage.scratchLength));
  return withFittingWorkspace((workspace, kernels) => {
    const runs = workspace.cacheConstants((upload) => plans.map(({ stage }) => stage.bind(upload)));
    const [centersPointer, bucketCount] = [
      workspace.copyIn(centers),
      centers ? centers.length / inputCount : plans.length,
    ];
    const blockHeight = Math.min(
      table.rowCount,
      Math.max(Math.ceil(BLOCK_LENGTH / inputCount), MIN_ROWS_PER_PLAN * bucketCount),
    );
    const windowHeight = Math.min(blockHeight, getWindowHeight(table, inputCount + outputCount + scratchLength));
    const unsorted = workspace.allocate(blockHeight * Math.max(inputCount, outputCount));
    const [input, output] = [
      workspace.allocate(blockHeight * inputCount),
      workspace.allocate(blockHeight * outputCount),
    ];
    const [positions, bucketEnds] = [workspace.allocate(blockHeight), workspace.allocate(bucketCount)];
    const scratch = workspace.allocate(windowHeight * scratchLength);
    for (let start = 0; start < table.rowCount; start += blockHeight) {
      const rowCount = Math.min(blockHeight, table.rowCount - start);
      loadRows(workspace, table, start, rowCount, unsorted);
      workspace.int32.set(planIndices.subarray(start, start + rowCount), positions / 4);
      kernels.sortRows(input, unsorted, rowCount, inputCount, positions, bucketEnds, bucketCount);
      for (let bucket = 0, row = 0; bucket < bucketCount; bucket++) {
        for (const end = workspace.int32[bucketEnds / 4 + bucket]; row < end;) {
          const height = Math.min(windowHeight, end - row);
          const rows = input + row * inputCount * 8;
          if (centers)
            kernels.centerRows(rows, rows, inputCount, height, inputCount, centersPointer + bucket * inputCount * 8, 0);
          if (!(runs[bucket] ?? runs[0])(kernels, rows, height, output + row * outputCount * 8, scratch)) return false;
          row += height;
        }
      }
      kernels.unsortRows(unsorted, output, rowCount, outputCount, positions);
      out.set(workspace.getView(unsorted, rowCount * outputCount), start * outputCount);
    }
    return true;
  });
}

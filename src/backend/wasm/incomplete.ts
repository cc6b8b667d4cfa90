// Rows in which NaN is a missing value.
import type { Dataset } from "../../data/dataset.ts";
import { forEachWindow } from "./blocks.ts";
import { withFittingWorkspace } from "./fitting.ts";

/**
 * Returns the weight, mean and sum of squared deviations of the observed values, as [class][column][3]. `onIncomplete` is
 * called for each row that has a value that is not finite.
 */
export function accumulateObserved(dataset: Dataset, onIncomplete: (row: number) => void): Float64Array {
  const { columnCount } = dataset.table;
  const length = 3 * columnCount * dataset.classes.length;
  return withFittingWorkspace((workspace, kernels) => {
    const records = workspace.allocateZeros(length);
    forEachWindow(workspace, dataset, ({ start, rows, rowCount, classIndices, weights }) => {
      for (let i = 0; i < rowCount; i++)
        if (!kernels.isAllFinite(rows + i * columnCount * 8, columnCount)) onIncomplete(start + i);
      kernels.accumulateObserved(records, rows, rowCount, columnCount, classIndices, weights);
    });
    return workspace.copyOut(records, length);
  });
}

/**
 * Writes the rows to `values`, with each missing value at its conditional mean. Returns the weighted sum of the conditional
 * covariances, in the layout of `precisions`: one p × p matrix, or one per class.
 */
export function imputeRows(
  dataset: Dataset,
  means: Float64Array,
  precisions: Float64Array,
  values: Float64Array,
): Float64Array {
  const size = dataset.table.columnCount;
  return withFittingWorkspace((workspace, kernels) => {
    const [meansPointer, precisionsPointer] = [workspace.copyIn(means), workspace.copyIn(precisions)];
    const corrections = workspace.allocateZeros(precisions.length);
    const scratch = workspace.allocate(2 * size * size + 11 * size);
    const isPerClass = Number(precisions.length > size * size);
    forEachWindow(workspace, dataset, ({ start, rows, rowCount, classIndices, weights }) => {
      // prettier-ignore
      kernels.imputeRows(rows, rowCount, size, classIndices, weights, meansPointer, precisionsPointer, corrections, isPerClass, scratch);
      values.set(workspace.getView(rows, rowCount * size), start * size);
    });
    return workspace.copyOut(corrections, precisions.length);
  });
}

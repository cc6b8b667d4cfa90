// The moments of an 8-bit table, from exact integer sums.
import type { Dataset } from "../../data/dataset.ts";
import { DenseTable } from "../../data/table.ts";
import type { Label } from "../../data/types.ts";
import type { ClassMean, Moments, MomentsPass } from "../../plan/pass.ts";
import { ELEMENT_TYPES, forEachWindow, getNativeType } from "./blocks.ts";
import { withFittingWorkspace, type FittingWorkspace } from "./fitting.ts";

/** Terms per panel; each holds two rows. */
const MAX_PANEL_DEPTH = 128;
/** The kernel's int32 sums hold this many rows. */
const MAX_ROW_COUNT = 2 ** 23;
// Below these sizes, float64 is as fast: centering costs as much as a few rows per class.
const MIN_COLUMN_COUNT = 8;
const MIN_ROWS_PER_CLASS = 32;

export function canAccumulateBytes(
  { table, classes, weights }: Dataset,
  { form, columnIndices }: Omit<MomentsPass, "type">,
): boolean {
  if (
    !(table instanceof DenseTable) ||
    weights ||
    columnIndices ||
    form === "diagonal" ||
    table.values.BYTES_PER_ELEMENT > 1
  )
    return false;
  const { rowCount, columnCount } = table;
  return (
    columnCount >= MIN_COLUMN_COUNT && rowCount >= MIN_ROWS_PER_CLASS * classes.length && rowCount <= MAX_ROW_COUNT
  );
}

/**
 * Converts Σxxᵀ at `products` to the scatter. With a class's rounded mean m and r = Σx − n·m, subtracting m·(Σx)ᵀ + r·mᵀ is
 * exact in integers, and leaves only the small term r·rᵀ/n to round.
 */
function centerProducts(
  workspace: FittingWorkspace,
  products: number,
  classes: readonly ClassMean[],
  size: number,
): Float64Array {
  const { kernels, top } = workspace;
  const count = classes.length;
  const [left, right, remainders] = [2, 2, 1].map((factor) => workspace.allocate(factor * count * size) / 8);
  const { float64 } = workspace;
  classes.forEach(({ rowCount, origin, offset }, k) => {
    for (let j = 0; j < size; j++) {
      const [index, remainder] = [2 * (j * count + k), Math.round(offset[j] * rowCount)];
      float64[left + index] = float64[right + index + 1] = origin[j];
      float64[left + index + 1] = remainder;
      float64[right + index] = rowCount * origin[j] + remainder;
      float64[remainders + index / 2] = remainder / Math.sqrt(rowCount);
    }
  });
  kernels.addProduct(products, size, left * 8, 2 * count, size, right * 8, 2 * count, size, 2 * count, -1);
  kernels.addGram(products, remainders * 8, count, size, count, -1);
  kernels.mirrorLower(products, size);
  workspace.top = top;
  return workspace.copyOut(products, size * size);
}

/** As `accumulateMoments`, for a dataset that `canAccumulateBytes`. */
export function accumulateByteMoments<L extends Label>(dataset: Dataset<L>, form: Moments["form"]): Moments<L> {
  return withFittingWorkspace((workspace, kernels) => {
    const { table } = dataset;
    const [size, classCount] = [table.columnCount, dataset.classes.length];
    const groupCount = form === "pooled" ? 1 : classCount;
    const stride = Math.ceil(size / 16) * 16;
    const depth = Math.min(MAX_PANEL_DEPTH, Math.ceil(table.rowCount / groupCount));
    const [rowCounts, pendingCounts] = [workspace.allocateZeros(classCount), workspace.allocateZeros(groupCount)];
    const sums = workspace.allocateZeros((classCount * stride) / 2);
    const products = workspace.allocateZeros(groupCount * size * size);
    const panels = workspace.allocate((groupCount * (depth + 1) * stride) / 2);
    const [isSigned, isPerClass] = [
      Number(getNativeType(table) === ELEMENT_TYPES.Int8Array),
      Number(form === "perClass"),
    ];
    forEachWindow(
      workspace,
      dataset,
      ({ rows, rowCount, classIndices }) =>
        // prettier-ignore
        kernels.accumulateByteProducts(rows, isSigned, rowCount, size, classIndices, rowCounts, sums, products, panels, depth, pendingCounts, isPerClass),
      true,
    );

    const classes: ClassMean<L>[] = [];
    const scatters: Float64Array[] = [];
    const finishGroup = (group: number, groupClasses: readonly ClassMean[]): void => {
      kernels.flushBytePanel(group, size, products, panels, depth, pendingCounts);
      scatters.push(centerProducts(workspace, products + group * size * size * 8, groupClasses, size));
    };
    dataset.classes.forEach((label, k) => {
      const rowCount = workspace.int32[rowCounts / 4 + k];
      if (rowCount === 0) return;
      const [origin, offset] = [new Float64Array(size), new Float64Array(size)];
      for (let j = 0; j < size; j++) {
        const sum = workspace.int32[sums / 4 + k * stride + j];
        origin[j] = Math.round(sum / rowCount) + 0;
        offset[j] = (sum - rowCount * origin[j]) / rowCount;
      }
      classes.push({ label, weight: rowCount, rowCount, origin, offset });
      if (isPerClass) finishGroup(k, classes.slice(-1));
    });
    if (!isPerClass) finishGroup(0, classes);
    return { form, columnCount: size, classes, scatters };
  });
}

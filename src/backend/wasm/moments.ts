import type { Dataset } from "../../data/dataset.ts";
import type { Label } from "../../data/types.ts";
import type { ClassMean, FourthMomentsPass, Moments, MomentsPass } from "../../plan/pass.ts";
import type { Pointer } from "./abi.generated.ts";
import { forEachWindow, type RowWindow } from "./blocks.ts";
import { accumulateByteMoments, canAccumulateBytes } from "./byte-moments.ts";
import { isAutoPrecision } from "./precision.ts";
import { withFittingWorkspace, type FittingWorkspace } from "./fitting.ts";

/** Rows that a panel buffers before they are added to the scatter. */
export const MAX_PANEL_DEPTH = 128;
/** Preferred total length of all panels. */
const PANELS_LENGTH = 2 ** 17;

/** Adds windows to class records and scatters. */
interface ScatterAccumulator {
  addWindow(window: RowWindow): number;
  /** Completes a scatter after the last window. Returns 0 if it must be accumulated again in float64. */
  finishScatter?(index: number): number;
}

function createDenseAccumulator(
  workspace: FittingWorkspace,
  records: Pointer,
  scatters: Pointer,
  scatterCount: number,
  size: number,
  totalRowCount: number,
  isFloat32: boolean,
): ScatterAccumulator {
  const { kernels } = workspace;
  const termLength = 8 * Math.ceil(size / (isFloat32 ? 16 : 8));
  const preferredDepth = Math.max(size, Math.floor(PANELS_LENGTH / (scatterCount * termLength)));
  const depth = Math.min(totalRowCount, MAX_PANEL_DEPTH, preferredDepth);
  // Stale padding could be subnormal, which is slow.
  const panels = workspace.allocateZeros(scatterCount * termLength * (depth + 1));
  const pendingCounts = workspace.allocateZeros(scatterCount);
  const float32Counts = isFloat32 ? workspace.allocateZeros(scatterCount) : 0;
  const isPerClass = Number(scatterCount > 1);
  return {
    addWindow: ({ rows, rowCount, classIndices, weights }) =>
      // prettier-ignore
      kernels.accumulateScatter(rows, rowCount, size, classIndices, weights, records, scatters, panels, depth, pendingCounts, isPerClass, float32Counts),
    finishScatter(index) {
      const isAccurate = kernels.flushPanel(index, size, scatters, panels, depth, pendingCounts, float32Counts);
      kernels.mirrorLower(scatters + index * size * size * 8, size);
      return isAccurate;
    },
  };
}

/** Returns the moments of the classes that have weight, or undefined if a value or a mean is not finite. */
export function accumulateMoments<L extends Label>(
  dataset: Dataset<L>,
  pass: Omit<MomentsPass, "type">,
): Moments<L> | undefined {
  if (isAutoPrecision() && canAccumulateBytes(dataset, pass)) return accumulateByteMoments(dataset, pass.form);
  const float32Moments = pass.isFloat32 ? accumulateFloatMoments(dataset, pass, true) : undefined;
  return float32Moments ?? accumulateFloatMoments(dataset, pass, false);
}

/** As `accumulateMoments`. With `isFloat32`, it also returns undefined if the rows have outliers. */
function accumulateFloatMoments<L extends Label>(
  dataset: Dataset<L>,
  { form, columnIndices }: Omit<MomentsPass, "type">,
  isFloat32: boolean,
): Moments<L> | undefined {
  return withFittingWorkspace((workspace, kernels) => {
    const { table } = dataset;
    const classCount = dataset.classes.length;
    const size = columnIndices?.length ?? table.columnCount;
    const recordLength = 2 * size + 2;
    const scatterCount = form === "pooled" ? 1 : classCount;
    const scatterLength = form === "diagonal" ? size : size * size;
    const recordsPointer = workspace.allocateZeros(classCount * recordLength);
    const scattersPointer = workspace.allocateZeros(scatterCount * scatterLength);
    const columnsPointer = workspace.copyIn(columnIndices);
    const accumulator: ScatterAccumulator =
      form === "diagonal"
        ? {
            addWindow: ({ rows, rowCount, classIndices, weights }) =>
              kernels.accumulateVariances(rows, rowCount, size, classIndices, weights, recordsPointer, scattersPointer),
          }
        : createDenseAccumulator(
            workspace,
            recordsPointer,
            scattersPointer,
            scatterCount,
            size,
            table.rowCount,
            isFloat32,
          );
    const isFinite = forEachWindow(workspace, dataset, (window) => {
      const { rows, rowCount } = window;
      if (columnsPointer) kernels.gatherColumns(rows, rows, rowCount, table.columnCount, columnsPointer, size);
      return accumulator.addWindow(window);
    });
    if (!isFinite || !kernels.isAllFinite(recordsPointer, classCount * recordLength)) return undefined;

    const records = workspace.copyOut(recordsPointer, classCount * recordLength);
    const classes: ClassMean<L>[] = [];
    const scatters: Float64Array[] = [];
    for (let k = 0, start = 0; k < Math.max(classCount, scatterCount); k++, start += recordLength) {
      const hasWeight = records[start] > 0;
      if (hasWeight) {
        const origin = records.subarray(start + 2, start + 2 + size);
        const offset = records.subarray(start + 2 + size, start + recordLength);
        classes.push({
          label: dataset.classes[k],
          weight: records[start],
          rowCount: records[start + 1],
          origin,
          offset,
        });
      }
      if (form === "pooled" ? k > 0 : !hasWeight) continue;
      if (accumulator.finishScatter?.(k) === 0) return undefined;
      scatters.push(workspace.copyOut(scattersPointer + k * scatterLength * 8, scatterLength));
    }
    return { form, columnCount: size, classes, scatters };
  });
}

/** Runs the pass on a dataset that is indexed by `pass.classes`. */
export function accumulateFourthMoments(
  dataset: Dataset,
  { classes, means, scale, isPerColumn }: FourthMomentsPass,
): Float64Array {
  return withFittingWorkspace((workspace, kernels) => {
    const length = isPerColumn ? means.length : classes.length;
    const sums = workspace.allocateZeros(length);
    const [meansPointer, scalePointer] = [workspace.copyIn(means), workspace.copyIn(scale)];
    forEachWindow(workspace, dataset, ({ rows, rowCount, classIndices, weights }) =>
      // prettier-ignore
      kernels.addFourthMoments(sums, rows, rowCount, scale.length, classIndices, weights, meansPointer, scalePointer, Number(isPerColumn)),
    );
    return workspace.copyOut(sums, length);
  });
}

/** scatter += sign·(other + Σ ddᵀ) in place, over the rows d of `deviations`. */
export function mergeScatter(
  scatter: Float64Array,
  other: Float64Array,
  deviations: Float64Array,
  size: number,
  sign: 1 | -1,
): void {
  withFittingWorkspace((workspace, kernels) => {
    const rowCount = deviations.length / size;
    const result = workspace.copyIn(scatter);
    const columns = workspace.allocate(deviations.length);
    kernels.addScaled(result, workspace.copyIn(other), scatter.length, sign);
    kernels.transposeMatrix(columns, rowCount, workspace.copyIn(deviations), size, rowCount, size);
    kernels.addGram(result, columns, rowCount, size, rowCount, sign);
    kernels.mirrorLower(result, size);
    scatter.set(workspace.getView(result, scatter.length));
  });
}

// Loads blocks into a fixed window of row-major float64, so that memory use does not depend on the row count.
import type { Block, Column } from "../../data/block.ts";
import type { Dataset } from "../../data/dataset.ts";
import { DenseTable, type Table } from "../../data/table.ts";
import { getTypedArrayName, type NumericArray } from "../../data/types.ts";
import type { Pointer } from "./abi.generated.ts";
import type { Workspace } from "./workspace.ts";

/** Input elements per window. It stays in the L2 cache; one that fits L1 is slower, because of the calls. */
const WINDOW_LENGTH = 8192;
/** With fewer rows per window, a large model would be reread too often. */
const MIN_WINDOW_HEIGHT = 32;
// Elements of a window together with everything computed from it. The preferred count stays in the L2 cache.
const PREFERRED_WINDOW_FOOTPRINT = 2 ** 15;
const MAX_WINDOW_FOOTPRINT = 2 ** 19;

/** The `elementType` argument of `convertToFloat64`. */
export const ELEMENT_TYPES: Record<string, number> = {
  Float32Array: 0,
  Int8Array: 1,
  Uint8Array: 2,
  Uint8ClampedArray: 2,
  Int16Array: 3,
  Uint16Array: 4,
  Int32Array: 5,
  Uint32Array: 6,
  BigInt64Array: 7,
  BigUint64Array: 8,
};

export const FLOAT64 = -1;

/** Returns the type of a float32 or 8-bit flat table, which some kernels read without conversion; otherwise FLOAT64. */
export function getNativeType(table: Table): number {
  const elementType = table instanceof DenseTable ? ELEMENT_TYPES[getTypedArrayName(table.values)!] : FLOAT64;
  return elementType <= ELEMENT_TYPES.Uint8Array ? elementType : FLOAT64;
}

/** Returns the size in bytes of a result of `getNativeType`. */
export function getElementSize(elementType: number): number {
  return elementType === FLOAT64 ? 8 : elementType === ELEMENT_TYPES.Float32Array ? 4 : 1;
}

/** Returns the rows per window, when each row needs `rowFootprint` elements in total. */
export function getWindowHeight(
  { rowCount, columnCount, minWindowHeight }: Table,
  rowFootprint: number,
  elementSize = 8,
): number {
  const preferredHeight = Math.max(
    MIN_WINDOW_HEIGHT,
    minWindowHeight,
    Math.min(
      (WINDOW_LENGTH * Math.min(2, 8 / elementSize)) / (columnCount || 1),
      PREFERRED_WINDOW_FOOTPRINT / (rowFootprint || 1),
    ),
  );
  return Math.min(rowCount, Math.max(4, Math.min(preferredHeight, MAX_WINDOW_FOOTPRINT / (rowFootprint || 1)) & ~3));
}

function copyBytes(workspace: Workspace, values: NumericArray, start: number, length: number, target: Pointer): void {
  const elementSize = values.BYTES_PER_ELEMENT;
  workspace.uint8.set(
    new Uint8Array(values.buffer, values.byteOffset + start * elementSize, length * elementSize),
    target,
  );
}

function loadValues(workspace: Workspace, values: NumericArray, start: number, length: number, target: Pointer): void {
  const elementType = values instanceof Float64Array ? undefined : ELEMENT_TYPES[getTypedArrayName(values)!];
  if (elementType === undefined) {
    const view = length === values.length ? values : values.subarray(start, start + length);
    return workspace.float64.set(view as Float64Array, target / 8);
  }
  copyBytes(workspace, values, start, length, target + length * (8 - values.BYTES_PER_ELEMENT));
  workspace.kernels.convertToFloat64(target, length, elementType);
}

function loadColumns(workspace: Workspace, columns: readonly Column[], rowCount: number, target: Pointer): void {
  const { kernels, top } = workspace;
  const staging = workspace.allocate(columns.length * rowCount);
  const bitmapPointer = workspace.allocate(Math.ceil(rowCount / 64) + 1);
  columns.forEach(({ values, validity }, j) => {
    loadValues(workspace, values, 0, rowCount, staging + j * rowCount * 8);
    if (!validity) return;
    const { bitmap, offset } = validity;
    workspace.uint8.set(bitmap.subarray(offset >> 3, (offset + rowCount + 7) >> 3), bitmapPointer);
    kernels.applyValidity(staging + j * rowCount * 8, rowCount, bitmapPointer, offset & 7);
  });
  kernels.transposeMatrix(target, columns.length, staging, rowCount, columns.length, rowCount);
  workspace.top = top;
}

/** Writes a block's values at `target`, unless its adapter has already written them there. */
export function loadBlock(workspace: Workspace, block: Block, columnCount: number, target: Pointer): void {
  const { values, valueOffset = 0, rowCount } = block;
  if (!ArrayBuffer.isView(values)) loadColumns(workspace, values, rowCount, target);
  else if (values !== workspace.float64) loadValues(workspace, values, valueOffset, rowCount * columnCount, target);
}

export function loadRows(workspace: Workspace, table: Table, start: number, rowCount: number, target: Pointer): void {
  for (const end = start + rowCount; start < end;) {
    const block = table.readBlock(start, end - start, workspace.float64, target / 8);
    loadBlock(workspace, block, table.columnCount, target);
    start += block.rowCount;
    target += block.rowCount * table.columnCount * 8;
  }
}

/** As `loadRows`, without conversion, for a table that has a native type. */
export function loadNativeRows(
  workspace: Workspace,
  table: Table,
  start: number,
  rowCount: number,
  target: Pointer,
): void {
  const { columnCount, values } = table as DenseTable;
  copyBytes(workspace, values, start * columnCount, rowCount * columnCount, target);
}

/** One block in WebAssembly memory. `classIndices` is int32, and `weights` is null if all are 1. */
export interface RowWindow {
  readonly start: number;
  readonly rowCount: number;
  readonly rows: Pointer;
  readonly classIndices: Pointer;
  readonly weights: Pointer;
}

/** Calls `visit` for each window of a dataset. Stops and returns false as soon as `visit` returns 0. With `isNative`, rows are not converted. */
export function forEachWindow(
  workspace: Workspace,
  dataset: Dataset,
  visit: (window: RowWindow) => number | void,
  isNative = false,
): boolean {
  const { table } = dataset;
  const height = getWindowHeight(table, table.columnCount);
  const rows = workspace.allocate(height * table.columnCount);
  const classIndices = workspace.allocate(height);
  const weights = dataset.weights ? workspace.allocate(height) : 0;
  for (let start = 0; start < table.rowCount; start += height) {
    const rowCount = Math.min(height, table.rowCount - start);
    (isNative ? loadNativeRows : loadRows)(workspace, table, start, rowCount, rows);
    workspace.int32.set(dataset.classIndices.subarray(start, start + rowCount), classIndices / 4);
    if (dataset.weights) workspace.float64.set(dataset.weights.subarray(start, start + rowCount), weights / 8);
    if (visit({ start, rowCount, rows, classIndices, weights }) === 0) return false;
  }
  return true;
}

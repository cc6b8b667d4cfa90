// Per-row results for tuning and for wide tables.
import type { Table } from "../../data/table.ts";
import type { IndexArray } from "../../data/types.ts";
import type { Pointer } from "./abi.generated.ts";
import { getWindowHeight, loadRows } from "./blocks.ts";
import { readGram } from "./products.ts";
import { withFittingWorkspace } from "./fitting.ts";
import { withWorkspace, type Workspace } from "./workspace.ts";

/** Returns a 53-bit hash of each of the rows [start, end). */
export function hashRows(table: Table, start: number, end: number): Float64Array {
  return withFittingWorkspace((workspace, kernels) => {
    const hashes = new Float64Array(end - start);
    const height = getWindowHeight(table, table.columnCount);
    const [rows, output] = [workspace.allocate(height * table.columnCount), workspace.allocate(height)];
    for (let first = start; first < end; first += height) {
      const rowCount = Math.min(height, end - first);
      loadRows(workspace, table, first, rowCount, rows);
      kernels.hashRows(output, rows, rowCount, table.columnCount);
      hashes.set(workspace.getView(output, rowCount), first - start);
    }
    return hashes;
  });
}

/** The matrix with one row (x[columnIndices] − center) ∘ scale for each of `rowIndices`. */
export interface Residuals {
  readonly table: Table;
  readonly rowIndices: Int32Array;
  readonly columnIndices: Int32Array;
  readonly centers: Float64Array;
  /** The index in `centers` for each row of the table. Default: 0. */
  readonly centerIndices?: IndexArray;
  readonly scale: Float64Array;
}

/** Allocates the residuals, followed by `extraLength` uninitialized elements. */
function loadResiduals(workspace: Workspace, residuals: Residuals, extraLength: number): Pointer {
  const { kernels } = workspace;
  const { table, rowIndices, columnIndices, centerIndices } = residuals;
  const size = columnIndices.length;
  const [centers, scale, columns] = [residuals.centers, residuals.scale, columnIndices].map((values) =>
    workspace.copyIn(values),
  );
  const row = workspace.allocate(table.columnCount);
  const result = workspace.allocate(rowIndices.length * size + extraLength);
  for (let i = 0; i < rowIndices.length; i++) {
    table.copyRow(rowIndices[i], workspace.float64, row / 8);
    if (size < table.columnCount) kernels.gatherColumns(row, row, 1, table.columnCount, columns, size);
    const center = centers + (centerIndices?.[rowIndices[i]] ?? 0) * size * 8;
    kernels.centerRows(result + i * size * 8, row, size, 1, size, center, scale);
  }
  return result;
}

export function computeResiduals(residuals: Residuals): Float64Array {
  const length = residuals.rowIndices.length * residuals.columnIndices.length;
  return withWorkspace((workspace) => workspace.copyOut(loadResiduals(workspace, residuals, 0), length));
}

/** Returns Z·Zᵀ, where Z stacks the residuals and the rows of each of `extraRows`. */
export function computeResidualGram(residuals: Residuals, extraRows: readonly Float64Array[] = []): Float64Array {
  const size = residuals.columnIndices.length;
  const extraLength = extraRows.reduce((length, rows) => length + rows.length, 0);
  return withWorkspace((workspace) => {
    const stacked = loadResiduals(workspace, residuals, extraLength);
    let length = residuals.rowIndices.length * size;
    for (const rows of extraRows) {
      workspace.float64.set(rows, stacked / 8 + length);
      length += rows.length;
    }
    return readGram(workspace, stacked, length / size, size);
  });
}

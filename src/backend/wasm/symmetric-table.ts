import type { Table } from "../../data/table.ts";
import { loadRows } from "./blocks.ts";
import { factorLoadedMatrix, type Cholesky } from "./cholesky.ts";
import { withFittingWorkspace } from "./fitting.ts";

/** Factors a square table without an intermediate copy. Returns undefined unless it is finite and exactly symmetric. */
export function factorSymmetricTable(table: Table): Cholesky | undefined {
  const size = table.rowCount;
  return withFittingWorkspace((workspace, kernels) => {
    const matrix = workspace.allocate(size * size);
    loadRows(workspace, table, 0, size, matrix);
    if (!kernels.isAllFinite(matrix, size * size) || !kernels.isSymmetric(matrix, size)) return undefined;
    return factorLoadedMatrix(workspace, matrix, size);
  });
}

import type { Pointer } from "./abi.generated.ts";
import { loadExpression, type MatrixExpression } from "./products.ts";
import { withWorkspace, type Workspace } from "./workspace.ts";

export interface Cholesky {
  /** Lower triangular, with zeros above the diagonal and in each skipped column. */
  readonly factor: Float64Array;
  /** The columns that depend on earlier ones, ascending. */
  readonly skippedColumns: number[];
}

export interface CholeskyOptions {
  /** Added to the diagonal first. */
  readonly ridge?: Float64Array;
  /** A column is skipped unless its squared pivot exceeds relativeTolerance·|diagonal| + absoluteTolerances[j]. */
  readonly relativeTolerance?: number;
  readonly absoluteTolerances?: Float64Array;
}

/** Factors the symmetric matrix at `matrix`. By default it skips only pivots that are rounding error. */
export function factorLoadedMatrix(
  workspace: Workspace,
  matrix: Pointer,
  size: number,
  options: CholeskyOptions = {},
): Cholesky {
  const { ridge, relativeTolerance = size * Number.EPSILON, absoluteTolerances } = options;
  const [minPivots, scratch] = [workspace.allocate(size), workspace.allocate(8 * size)];
  const { float64, kernels } = workspace;
  for (let j = 0; j < size; j++) {
    const diagonal = (float64[matrix / 8 + j * (size + 1)] += ridge?.[j] ?? 0);
    float64[minPivots / 8 + j] = relativeTolerance * Math.abs(diagonal) + (absoluteTolerances?.[j] ?? 0);
  }
  const skippedCount = kernels.factorCholesky(matrix, size, minPivots, scratch);
  const factor = workspace.copyOut(matrix, size * size);
  const skippedColumns: number[] = [];
  for (let j = 0; skippedColumns.length < skippedCount; j++) if (factor[j * (size + 1)] === 0) skippedColumns.push(j);
  return { factor, skippedColumns };
}

/** Evaluates and factors a symmetric matrix in one call. */
export function factorCholesky(
  input: Float64Array | MatrixExpression,
  size: number,
  options?: CholeskyOptions,
): Cholesky {
  return withWorkspace((workspace) => {
    const matrix = "matrices" in input ? loadExpression(workspace, input) : workspace.copyIn(input);
    return factorLoadedMatrix(workspace, matrix, size, options);
  });
}

/** Returns (L·Lᵀ)⁻¹x for each row x. */
export function solveCholesky(factor: Float64Array, size: number, rows: Float64Array): Float64Array {
  return withWorkspace((workspace, kernels) => {
    const [lower, solution] = [workspace.copyIn(factor), workspace.copyIn(rows)];
    kernels.solveLower(lower, size, solution, rows.length / size);
    kernels.solveTransposed(lower, size, solution, rows.length / size);
    return workspace.copyOut(solution, rows.length);
  });
}

/** Allocates L⁻¹·diag(columnScale). */
export function loadInverse(
  workspace: Workspace,
  factor: Float64Array,
  size: number,
  columnScale?: Float64Array,
): Pointer {
  const inverse = workspace.allocate(size * size);
  workspace.kernels.invertLower(inverse, workspace.copyIn(factor), size);
  if (columnScale) workspace.kernels.scaleMatrix(inverse, size, size, 0, workspace.copyIn(columnScale));
  return inverse;
}

/** Returns L⁻¹·diag(columnScale). */
export function invertFactor(factor: Float64Array, size: number, columnScale?: Float64Array): Float64Array {
  return withWorkspace((workspace) =>
    workspace.copyOut(loadInverse(workspace, factor, size, columnScale), size * size),
  );
}

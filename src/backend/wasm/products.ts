// Matrix arithmetic on JavaScript arrays. Each function copies its operands in and its result out.
import type { Pointer } from "./abi.generated.ts";
import { withWorkspace, type Workspace } from "./workspace.ts";

/** Columns of B that `multiplyMatrices` transposes at a time. */
const STRIP_WIDTH = 128;

/** S·(Σ coefficients[i]·matrices[i])·S, where S = diag(scale). It is evaluated inside the call that consumes it. */
export interface MatrixExpression {
  readonly matrices: readonly Float64Array[];
  /** Default: all 1. */
  readonly coefficients?: readonly number[];
  /** Only for square matrices. Default: all 1. */
  readonly scale?: Float64Array;
}

/** Allocates and evaluates an expression. */
export function loadExpression(workspace: Workspace, { matrices, coefficients, scale }: MatrixExpression): Pointer {
  const { kernels } = workspace;
  const { length } = matrices[0];
  const result = workspace.copyIn(matrices[0]);
  const { top } = workspace;
  if (coefficients) kernels.setAffine(result, result, length, coefficients[0], 0);
  for (let i = 1; i < matrices.length; i++) {
    kernels.addScaled(result, workspace.copyIn(matrices[i]), length, coefficients?.[i] ?? 1);
    workspace.top = top;
  }
  if (scale) {
    const scalePointer = workspace.copyIn(scale);
    kernels.scaleMatrix(result, scale.length, scale.length, scalePointer, scalePointer);
  }
  return result;
}

/** Returns Σ coefficients[i]·matrices[i], or the plain sum. */
export function sumMatrices(matrices: readonly Float64Array[], coefficients?: readonly number[]): Float64Array {
  return withWorkspace((workspace) =>
    workspace.copyOut(loadExpression(workspace, { matrices, coefficients }), matrices[0].length),
  );
}

/** Returns the sum of the squared elements. */
export function computeSquaredNorm(expression: MatrixExpression): number {
  return withWorkspace((workspace, kernels) => {
    const matrix = loadExpression(workspace, expression);
    return kernels.computeDotProduct(matrix, matrix, expression.matrices[0].length);
  });
}

function scaleMatrix(
  a: Float64Array,
  rowCount: number,
  rowScale?: Float64Array,
  columnScale?: Float64Array,
): Float64Array {
  return withWorkspace((workspace, kernels) => {
    const matrix = workspace.copyIn(a);
    kernels.scaleMatrix(
      matrix,
      rowCount,
      a.length / rowCount,
      workspace.copyIn(rowScale),
      workspace.copyIn(columnScale),
    );
    return workspace.copyOut(matrix, a.length);
  });
}

/** Returns diag(scale)·A. */
export function scaleRows(a: Float64Array, scale: Float64Array): Float64Array {
  return scaleMatrix(a, scale.length, scale);
}

/** Returns A·diag(scale). */
export function scaleColumns(a: Float64Array, scale: Float64Array): Float64Array {
  return scaleMatrix(a, a.length / scale.length, undefined, scale);
}

/** Returns A·Aᵀ for the matrix at `a`. */
export function readGram(workspace: Workspace, a: Pointer, rowCount: number, columnCount: number): Float64Array {
  const result = workspace.allocateZeros(rowCount * rowCount);
  workspace.kernels.addGram(result, a, columnCount, rowCount, columnCount, 1);
  workspace.kernels.mirrorLower(result, rowCount);
  return workspace.copyOut(result, rowCount * rowCount);
}

/** Returns A·Aᵀ. */
export function computeGram(a: Float64Array, rowCount: number, columnCount: number): Float64Array {
  return withWorkspace((workspace) => readGram(workspace, workspace.copyIn(a), rowCount, columnCount));
}

/** Returns Aᵀ·A. */
export function computeColumnGram(a: Float64Array, rowCount: number, columnCount: number): Float64Array {
  return computeGram(transposeMatrix(a, rowCount, columnCount), columnCount, rowCount);
}

/** Returns A·Bᵀ, for A of m × depth and B of n × depth. */
export function multiplyTransposed(
  a: Float64Array,
  m: number,
  b: Float64Array,
  n: number,
  depth: number,
): Float64Array {
  return withWorkspace((workspace, kernels) => {
    const result = workspace.allocate(m * n);
    kernels.setProduct(result, n, workspace.copyIn(a), depth, m, workspace.copyIn(b), depth, n, depth);
    return workspace.copyOut(result, m * n);
  });
}

/** Returns A·B, for A of m × depth and B of depth × n. */
export function multiplyMatrices(a: Float64Array, m: number, b: Float64Array, depth: number, n: number): Float64Array {
  return withWorkspace((workspace, kernels) => {
    const result = workspace.allocate(m * n);
    const [left, right] = [workspace.copyIn(a), workspace.copyIn(b)];
    const strip = workspace.allocate(Math.min(STRIP_WIDTH, n) * depth);
    for (let j = 0; j < n; j += STRIP_WIDTH) {
      const width = Math.min(STRIP_WIDTH, n - j);
      kernels.transposeMatrix(strip, depth, right + j * 8, n, depth, width);
      kernels.setProduct(result + j * 8, n, left, depth, m, strip, depth, width, depth);
    }
    return workspace.copyOut(result, m * n);
  });
}

export function transposeMatrix(a: Float64Array, rowCount: number, columnCount: number): Float64Array {
  return withWorkspace((workspace, kernels) => {
    const result = workspace.allocate(a.length);
    kernels.transposeMatrix(result, rowCount, workspace.copyIn(a), columnCount, rowCount, columnCount);
    return workspace.copyOut(result, a.length);
  });
}

/** Returns the natural logarithm. Unlike `Math.log`, it has the same bits in every engine. */
export function computeLog(value: number): number {
  return withWorkspace((_, kernels) => kernels.computeLog(value));
}

export function computeLogs(values: Float64Array): Float64Array {
  return withWorkspace((_, kernels) => values.map((value) => kernels.computeLog(value)));
}

export function sumLogs(values: Float64Array): number {
  return withWorkspace((workspace, kernels) => kernels.sumLogs(workspace.copyIn(values), values.length));
}

export function isAllFinite(values: Float64Array): boolean {
  return withWorkspace((workspace, kernels) => kernels.isAllFinite(workspace.copyIn(values), values.length) !== 0);
}

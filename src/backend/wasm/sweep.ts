import { withFittingWorkspace } from "./fitting.ts";

/** Symmetric matrices that are swept together. */
export interface SweptMatrices {
  getDiagonalElement(matrixIndex: number, column: number): number;
  /** Applies Dempster's sweep on `column` if `direction` is 1, and its inverse if −1. */
  sweepColumn(column: number, direction: 1 | -1): void;
}

/** Runs `search` on copies of `matrices`, which stay in WebAssembly memory until it returns. */
export function withSweptMatrices<T>(
  matrices: readonly Float64Array[],
  size: number,
  search: (swept: SweptMatrices) => T,
): T {
  return withFittingWorkspace((workspace, kernels) => {
    const pointers = matrices.map((matrix) => workspace.copyIn(matrix));
    const scratch = workspace.allocate(size);
    return search({
      getDiagonalElement: (matrixIndex, column) => workspace.float64[pointers[matrixIndex] / 8 + column * (size + 1)],
      sweepColumn(column, direction) {
        for (const matrix of pointers) kernels.sweepPivot(matrix, size, column, direction, scratch);
      },
    });
  });
}

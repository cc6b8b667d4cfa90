import { createRange, gatherRows, mapValues } from "../../data/matrix.ts";
import { DiscriminantError } from "../../errors/error.ts";
import { withWorkspace } from "./workspace.ts";

export interface Eigenpairs {
  /** Ascending. */
  readonly values: Float64Array;
  /** One eigenvector per row. */
  readonly vectors: Float64Array;
}

/** Solves A·v = λ·B·v with vᵀBv = 1, for a symmetric A. B is given by its Cholesky `factor`, and defaults to I. */
export function solveEigenproblem(a: Float64Array, size: number, factor?: Float64Array): Eigenpairs {
  return withWorkspace((workspace, kernels) => {
    const matrix = workspace.copyIn(a);
    const valuesPointer = workspace.allocate(size);
    const scratch = workspace.allocate(kernels.getEigenScratchLength(size));
    const hasConverged = factor
      ? kernels.solveGeneralizedEigenproblem(matrix, workspace.copyIn(factor), size, valuesPointer, scratch)
      : kernels.solveSymmetricEigenproblem(matrix, size, valuesPointer, scratch);
    if (!hasConverged)
      throw new DiscriminantError("OUT_OF_RANGE", "The eigenvalues overflow float64. Rescale the data.");
    const values = workspace.getView(valuesPointer, size);
    const order = createRange(size).sort((i, j) => values[i] - values[j] || i - j);
    return {
      values: mapValues(order, (index) => values[index]),
      vectors: gatherRows(workspace.getView(matrix, size * size), size, order),
    };
  });
}

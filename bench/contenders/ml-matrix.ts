import { CholeskyDecomposition, covariance, EigenvalueDecomposition, inverse, Matrix } from "ml-matrix";
import type { FlatMatrix } from "../data.ts";
import { type Contender, createSyncContender, type Output } from "../measure.ts";
import type { KernelName } from "./kernels.ts";

/** ml-matrix has no generalized solver, so this reduces the problem to a symmetric one by Cholesky factorization. */
function solveGeneralizedEigenproblem(A: Matrix, B: Matrix): { values: number[]; vectors: Matrix } {
  const inverseFactor = inverse(new CholeskyDecomposition(B).lowerTriangularMatrix);
  const inverseFactorTransposed = inverseFactor.transpose();
  const eigen = new EigenvalueDecomposition(inverseFactor.mmul(A).mmul(inverseFactorTransposed), {
    assumeSymmetric: true,
  });
  return { values: eigen.realEigenvalues, vectors: inverseFactorTransposed.mmul(eigen.eigenvectorMatrix) };
}

/** Runs a kernel's job in ml-matrix. Converting the operands to `Matrix` is not timed. */
export function createMlMatrixContender(kernel: KernelName, operands: FlatMatrix[]): Contender {
  const [A, B] = operands.map(({ data, rows, cols }) => Matrix.from1DArray(rows, cols, data));
  const flattenMatrix = (matrix: Matrix): Output => matrix.to1DArray();
  if (kernel === "Covariance") return createSyncContender(() => covariance(A), flattenMatrix);
  if (kernel === "Cholesky") {
    return createSyncContender(() => new CholeskyDecomposition(A).lowerTriangularMatrix, flattenMatrix);
  }
  if (kernel === "Generalized eigen") {
    return createSyncContender(
      () => solveGeneralizedEigenproblem(A, B),
      ({ values }) => values,
    );
  }
  const factor = new CholeskyDecomposition(A);
  return createSyncContender(() => factor.solve(B), flattenMatrix);
}

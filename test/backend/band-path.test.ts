import { expect, test } from "vitest";
import { reduceToBlocks, solveBlocks } from "../../src/backend/wasm/band-path.ts";
import { computeRidgePath, MIN_BLOCKED_SIZE } from "../../src/backend/wasm/ridge-path.ts";
import { withFittingWorkspace } from "../../src/backend/wasm/fitting.ts";
import {
  computeCholeskyFactor,
  computeDotProduct,
  computeSum,
  createSquareMatrix,
  solveLowerTriangular,
  subtractVectors,
} from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { createRandom } from "../support/random.ts";
import { toRowArrays } from "../support/tables.ts";

/** Returns the Gram matrix of `size` random vectors, and the Cholesky formulas for scale·S + ridge·I. */
function createProblem(size: number, rank: number, { scale, ridge }: { scale: number; ridge: number }) {
  const random = createRandom(size);
  const root = random.nextNormalRows(size, rank);
  const S = createSquareMatrix(size, (i, j) => computeDotProduct(root[i], root[j]) / rank);
  const L = computeCholeskyFactor(createSquareMatrix(size, (i, j) => scale * S[i][j] + (i === j ? ridge : 0)));
  return {
    matrix: Float64Array.from(S.flat()),
    points: random.nextNormalRows(3, size),
    logDeterminant: computeSum(L.map((row, j) => 2 * Math.log(row[j]))),
    computeDistance: (x: number[]) => computeSum(solveLowerTriangular(L, x).map((value) => value ** 2)),
  };
}

test.each([1, 31, 32, 33, 34, 64, 65, 230].flatMap((size) => [3, 2 * size].map((rank) => ({ size, rank }))))(
  "the block form of size $size and rank $rank gives Cholesky's distances and determinant",
  ({ size, rank }) => {
    const ridge = { scale: 0.7, ridge: 0.01, minPivot: 0 };
    const problem = createProblem(size, rank, ridge);
    withFittingWorkspace((workspace, kernels) => {
      const [matrix, points] = [problem.matrix, Float64Array.from(problem.points.flat())].map((values) =>
        workspace.copyIn(values),
      );
      const [solved, scratch] = [3 * size, kernels.getReflectorScratchLength(size)].map((n) => workspace.allocate(n));
      const blocks = reduceToBlocks(workspace, matrix, size);
      kernels.applyReflectors(matrix, size, points, 3, scratch);
      expectClose(solveBlocks(workspace, blocks, ridge, points, 3, solved)!, problem.logDeterminant, 1e-11);
      expectClose(
        toRowArrays({ data: workspace.getView(solved, 3 * size), rows: 3, cols: size }).map((z) =>
          computeDotProduct(z, z),
        ),
        problem.points.map(problem.computeDistance),
        1e-11,
      );
    });
  },
);

test("the ridge path of a large singular matrix matches Cholesky's, and is undefined without a ridge", () => {
  const ridge = { scale: 0.9, ridge: 0.1 };
  const { matrix, points, logDeterminant, computeDistance } = createProblem(MIN_BLOCKED_SIZE + 1, 40, ridge);
  const [center, ...rows] = points;
  const queries = {
    rows: Float64Array.from(rows.flat()),
    rowCount: 2,
    centers: Float64Array.from(center),
    centerCount: 1,
  };
  const [singular, scores] = computeRidgePath({ matrix: { matrices: [matrix] }, queries }, [
    { scale: 1, ridge: 0 },
    ridge,
  ]);
  expect(singular).toBeUndefined();
  expectClose(
    scores!,
    rows.map((row) => -0.5 * (computeDistance(subtractVectors(row, center)) + logDeterminant)),
    1e-11,
  );
});

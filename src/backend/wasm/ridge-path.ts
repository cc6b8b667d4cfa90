import { findMaximum, getDiagonal } from "../../data/matrix.ts";
import type { Pointer } from "./abi.generated.ts";
import { reduceToBlocks, solveBlocks } from "./band-path.ts";
import { loadExpression, type MatrixExpression } from "./products.ts";
import { withFittingWorkspace, type FittingWorkspace } from "./fitting.ts";

/** From this size, the block tridiagonal form is faster than the tridiagonal one. */
export const MIN_BLOCKED_SIZE = 1000;
/** From this many points per column, it is faster to form Q and multiply by it than to apply its reflectors. */
const MIN_POINTS_PER_COLUMN = 4;
/** As in the kernel `factorTridiagonal`. */
const MIN_RELATIVE_PIVOT = 1e-12;

/** The covariance scale·S + ridge·I. */
export interface Ridge {
  readonly scale: number;
  readonly ridge: number;
}

/** Rows whose distances from each center are needed. */
export interface DistanceQueries {
  readonly rows: Float64Array;
  readonly rowCount: number;
  readonly centers: Float64Array;
  readonly centerCount: number;
}

export interface RidgePathInput {
  /** S, or only its diagonal. */
  readonly matrix: MatrixExpression | Float64Array;
  readonly queries: DistanceQueries;
  /**
   * Set if S is the Gram matrix ZZᵀ of a covariance ZᵀZ with `nullity` more columns than rows, and the queries were
   * multiplied by Zᵀ. `euclideanDistances` are those of the original queries, as [center][row].
   */
  readonly lowRank?: { readonly euclideanDistances: Float64Array; readonly nullity: number };
}

interface SolverBuffers {
  readonly size: number;
  readonly points: Pointer;
  readonly pointCount: number;
  readonly solved: Pointer;
  readonly weights: Pointer;
}

/**
 * Reduces S, and rotates the points likewise. The result writes `solved` and `weights`, so that a squared distance under a
 * ridge is Σ weights·(difference of solved points)². It returns the log determinant, or undefined for a singular matrix.
 */
function createSolver(
  workspace: FittingWorkspace,
  matrix: RidgePathInput["matrix"],
  { size, points, pointCount, solved, weights }: SolverBuffers,
): (ridge: Ridge) => number | undefined {
  const { kernels } = workspace;
  const isDense = "matrices" in matrix;
  const diagonal = isDense ? workspace.allocate(size) : workspace.copyIn(matrix);
  const [offDiagonal, multipliers] = [0, 1].map(() => workspace.allocateZeros(size));
  if (isDense) {
    const reflectors = loadExpression(workspace, matrix);
    const scratch = workspace.allocate(kernels.getReflectorScratchLength(size));
    if (size >= MIN_BLOCKED_SIZE) {
      const maxVariance = findMaximum(getDiagonal(workspace.getView(reflectors, size * size), size));
      const blocks = reduceToBlocks(workspace, reflectors, size);
      kernels.applyReflectors(reflectors, size, points, pointCount, scratch);
      kernels.fillVector(weights, size, 1);
      return ({ scale, ridge }) => {
        const minPivot = ridge > 0 ? 0 : MIN_RELATIVE_PIVOT * scale * maxVariance;
        return solveBlocks(workspace, blocks, { scale, ridge, minPivot }, points, pointCount, solved);
      };
    }
    kernels.tridiagonalize(reflectors, size, diagonal, offDiagonal, scratch);
    if (pointCount < MIN_POINTS_PER_COLUMN * size)
      kernels.applyReflectors(reflectors, size, points, pointCount, scratch);
    else {
      const rotation = workspace.allocateZeros(size * size);
      for (let j = 0; j < size; j++) workspace.float64[rotation / 8 + j * (size + 1)] = 1;
      kernels.applyReflectors(reflectors, size, rotation, size, scratch);
      kernels.transposeMatrix(reflectors, size, rotation, size, size, size);
      kernels.setProduct(solved, size, points, size, pointCount, reflectors, size, size, size);
      workspace.float64.copyWithin(points / 8, solved / 8, solved / 8 + pointCount * size);
    }
  }
  return ({ scale, ridge }) => {
    if (!kernels.factorTridiagonal(multipliers, weights, diagonal, offDiagonal, size, scale, ridge)) return undefined;
    if (isDense) kernels.solveBidiagonal(solved, points, pointCount, size, multipliers);
    return -kernels.sumLogs(weights, size);
  };
}

/**
 * Returns −½(squared distance + log det) as [center][row] for each of `ridges`, from one reduction of S. An
 * entry is undefined where the covariance is not positive definite.
 */
export function computeRidgePath(
  { matrix, queries, lowRank }: RidgePathInput,
  ridges: readonly Ridge[],
): (Float64Array | undefined)[] {
  const { rowCount, centerCount } = queries;
  const size = queries.centers.length / centerCount;
  const [pointCount, scoreCount] = [rowCount + centerCount, rowCount * centerCount];
  return withFittingWorkspace((workspace, kernels) => {
    const [points, weights] = [workspace.allocate(pointCount * size), workspace.allocate(size)];
    const solved = "matrices" in matrix ? workspace.allocate(pointCount * size) : points;
    const scores = workspace.allocate(scoreCount);
    const euclideanDistances = workspace.copyIn(lowRank?.euclideanDistances);
    workspace.float64.set(queries.rows, points / 8);
    workspace.float64.set(queries.centers, points / 8 + rowCount * size);
    const solve = createSolver(workspace, matrix, { size, points, pointCount, solved, weights });
    return ridges.map(({ scale, ridge }) => {
      let logDeterminant = lowRank && ridge === 0 ? undefined : solve({ scale, ridge });
      if (logDeterminant === undefined) return undefined;
      kernels.computeDiagonalDistances(
        scores,
        solved,
        rowCount,
        size,
        solved + rowCount * size * 8,
        centerCount,
        weights,
        0,
      );
      if (lowRank) {
        kernels.applyWoodbury(scores, euclideanDistances, scoreCount, scale, ridge);
        logDeterminant += lowRank.nullity * kernels.computeLog(ridge);
      }
      kernels.setAffine(scores, scores, scoreCount, -0.5, -0.5 * logDeterminant);
      return workspace.copyOut(scores, scoreCount);
    });
  });
}

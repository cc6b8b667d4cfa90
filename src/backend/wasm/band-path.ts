// The ridge path of a large matrix. Tridiagonalization reads the whole matrix for each column, which is slow once that leaves
// the cache. A block tridiagonal form takes only matrix products, and a ridge then costs O(size·BLOCK_SIZE) per row.
import type { Pointer } from "./abi.generated.ts";
import type { FittingWorkspace } from "./fitting.ts";

const BLOCK_SIZE = 32;
/** Rows of the trailing matrix that one product updates, from their diagonal. */
const STRIP_HEIGHT = 192;

/** The blocks of QᵀSQ. Block i of `couplings` is the one below block i of `diagonals`; each has BLOCK_SIZE² elements. */
export interface BlockTridiagonal {
  readonly size: number;
  readonly diagonals: Pointer;
  readonly couplings: Pointer;
}

function getBlock(blocks: Pointer, firstColumn: number): Pointer {
  return blocks + firstColumn * BLOCK_SIZE * 8;
}

/** Replaces the symmetric `length` × `length` block A at `trailing` by QᵀAQ, for the `count` reflectors at `reflectors`. */
function updateTrailing(
  workspace: FittingWorkspace,
  trailing: Pointer,
  length: number,
  reflectors: Pointer,
  count: number,
  stride: number,
): void {
  const { kernels, top } = workspace;
  const [images, left, right] = [1, 2, 2].map((factor) => workspace.allocate(factor * count * length));
  kernels.setProduct(images, length, reflectors, stride, count, trailing, stride, length, length);
  // Each image A·u becomes the w for which A − u·wᵀ − w·uᵀ applies u after the earlier reflectors.
  for (let i = 0; i < count; i++) {
    const [u, w] = [reflectors + i * stride * 8, images + i * length * 8];
    for (let k = 0; k < i; k++) {
      const [earlierU, earlierW] = [reflectors + k * stride * 8, images + k * length * 8];
      kernels.addScaled(w, earlierU, length, -kernels.computeDotProduct(earlierW, u, length));
      kernels.addScaled(w, earlierW, length, -kernels.computeDotProduct(earlierU, u, length));
    }
    kernels.addScaled(w, u, length, -0.5 * kernels.computeDotProduct(w, u, length));
  }
  const depth = 2 * count;
  for (const target of [left, right + count * 8])
    kernels.transposeMatrix(target, depth, reflectors, stride, count, length);
  for (const target of [left + count * 8, right]) kernels.transposeMatrix(target, depth, images, length, count, length);
  for (let row = 0; row < length; row += STRIP_HEIGHT) {
    const height = Math.min(STRIP_HEIGHT, length - row);
    const [strip, offset] = [trailing + row * (stride + 1) * 8, row * depth * 8];
    kernels.addProduct(strip, stride, left + offset, depth, height, right + offset, depth, length - row, depth, -1);
    const remainingCount = length - row - height;
    kernels.transposeMatrix(strip + height * stride * 8, stride, strip + height * 8, stride, height, remainingCount);
  }
  workspace.top = top;
}

/** Reduces the symmetric S at `matrix`, and leaves there the reflectors of Q, as `tridiagonalize` does. */
export function reduceToBlocks(workspace: FittingWorkspace, matrix: Pointer, size: number): BlockTridiagonal {
  const { kernels } = workspace;
  const [diagonals, couplings] = [0, 1].map(() => workspace.allocateZeros((size + BLOCK_SIZE) * BLOCK_SIZE));
  for (let first = 0; first < size; first += BLOCK_SIZE) {
    const width = Math.min(BLOCK_SIZE, size - first);
    const [next, length] = [first + width, size - first - width];
    const [panel, coupling] = [matrix + (first * size + next) * 8, getBlock(couplings, first)];
    const count = Math.min(width, length);
    kernels.transposeMatrix(getBlock(diagonals, first), width, panel - width * 8, size, width, width);
    for (let i = 0; i < width; i++) {
      const row = panel + i * size * 8;
      const retainedCount = Math.min(i, count);
      kernels.transposeMatrix(coupling + i * 8, width, row, size, 1, retainedCount);
      kernels.fillVector(row - next * 8, next + retainedCount, 0);
      if (i >= count) continue;
      workspace.float64[coupling / 8 + i * (width + 1)] = kernels.computeReflector(row + i * 8, length - i);
      for (let other = row + size * 8; other < panel + width * size * 8; other += size * 8)
        kernels.addScaled(other, row, length, -kernels.computeDotProduct(other, row, length));
    }
    if (length > 0) updateTrailing(workspace, panel + width * size * 8, length, panel, count, size);
  }
  return { size, diagonals, couplings };
}

/**
 * With L·Lᵀ = scale·QᵀSQ + ridge·I, writes L⁻¹x to `solved` for each of the rotated `points`. Returns the log determinant, or
 * undefined if a squared pivot is at most `minPivot`.
 */
export function solveBlocks(
  workspace: FittingWorkspace,
  { size, diagonals, couplings }: BlockTridiagonal,
  { scale, ridge, minPivot }: { scale: number; ridge: number; minPivot: number },
  points: Pointer,
  pointCount: number,
  solved: Pointer,
): number | undefined {
  const { kernels, top } = workspace;
  const [factor, coupling, scratch] = [0, 1, 2].map(() => workspace.allocate(BLOCK_SIZE * BLOCK_SIZE));
  const [minPivots, zeros] = [0, 1].map(() => workspace.allocateZeros(BLOCK_SIZE));
  const segments = workspace.allocate(pointCount * BLOCK_SIZE);
  const { float64 } = workspace;
  // Nothing below allocates, so the scratch can be freed here, ahead of both returns.
  workspace.top = top;
  kernels.fillVector(minPivots, BLOCK_SIZE, minPivot);
  let logDeterminant = 0;
  for (let first = 0; first < size; first += BLOCK_SIZE) {
    const width = Math.min(BLOCK_SIZE, size - first);
    kernels.centerRows(segments, points + first * 8, size, pointCount, width, zeros, 0);
    if (first > 0) {
      kernels.setAffine(coupling, getBlock(couplings, first - BLOCK_SIZE), width * BLOCK_SIZE, scale, 0);
      kernels.solveLower(factor, BLOCK_SIZE, coupling, width);
    }
    kernels.setAffine(factor, getBlock(diagonals, first), width * width, scale, 0);
    if (first > 0) {
      const previous = solved + (first - BLOCK_SIZE) * 8;
      kernels.addGram(factor, coupling, BLOCK_SIZE, width, BLOCK_SIZE, -1);
      kernels.addProduct(segments, width, previous, size, pointCount, coupling, BLOCK_SIZE, width, BLOCK_SIZE, -1);
    }
    for (let j = 0; j < width; j++) float64[factor / 8 + j * (width + 1)] += ridge;
    if (kernels.factorCholesky(factor, width, minPivots, scratch) > 0) return undefined;
    for (let j = 0; j < width; j++) logDeterminant += 2 * kernels.computeLog(float64[factor / 8 + j * (width + 1)]);
    kernels.solveLower(factor, width, segments, pointCount);
    for (let i = 0, start = segments / 8; i < pointCount; i++, start += width)
      float64.copyWithin(solved / 8 + i * size + first, start, start + width);
  }
  return logDeterminant;
}

import { DEPTH_BLOCK_LENGTH, RIGHT_BLOCK_LENGTH } from "../core/block-sizes";
import { getElementAddress, getByteLength } from "../core/memory";
import { fillVector } from "../core/vector";
import { multiplyTile1x4, multiplyTile2x4 } from "./dot-tile";
import { addPackedProduct } from "./packed";

/** With fewer rows in an operand, or fewer terms, packing costs more than it saves. */
const MIN_PACKED_SIZE: i32 = 24;

/**
 * C = alpha·A·Bᵀ (+ C if `accumulate`), where the bits of an element depend only on its two rows, as scoring requires. With
 * `isLowerTriangle`, writes at most one element past the diagonal of C.
 */
export function multiplyUnpacked(
  c: usize,
  cStride: i32,
  a: usize,
  aStride: i32,
  m: i32,
  b: usize,
  bStride: i32,
  n: i32,
  depth: i32,
  alpha: f64,
  accumulate: bool,
  isLowerTriangle: bool,
): void {
  let depthOffset = 0;
  do {
    const termCount = min(DEPTH_BLOCK_LENGTH, depth - depthOffset);
    const addsToC = accumulate || depthOffset > 0;
    if (n === 1 && cStride === 1) {
      // For one column, swap the operands so that the tile is 4 rows of A wide.
      multiplyTile1x4(
        c,
        getElementAddress(b, depthOffset),
        getElementAddress(a, depthOffset),
        getByteLength(aStride),
        m,
        termCount,
        alpha,
        addsToC,
      );
    } else {
      const width = n * termCount <= RIGHT_BLOCK_LENGTH ? n : (RIGHT_BLOCK_LENGTH / termCount) & ~3;
      for (let j = 0; j < n; j += width) {
        const right = getElementAddress(b, j * bStride + depthOffset);
        for (let i = isLowerTriangle ? j : 0; i < m; i += 2) {
          const columnCount = min(width, (isLowerTriangle ? min(n, i + 2) : n) - j);
          const out = getElementAddress(c, i * cStride + j),
            left = getElementAddress(a, i * aStride + depthOffset);
          if (i + 1 < m)
            multiplyTile2x4(
              out,
              getByteLength(cStride),
              left,
              getByteLength(aStride),
              right,
              getByteLength(bStride),
              columnCount,
              termCount,
              alpha,
              addsToC,
            );
          else multiplyTile1x4(out, left, right, getByteLength(bStride), columnCount, termCount, alpha, addsToC);
        }
      }
    }
    depthOffset += termCount;
  } while (depthOffset < depth);
}

// prettier-ignore
function multiplyBlocked(
  c: usize, cStride: i32, a: usize, aStride: i32, m: i32, b: usize, bStride: i32, n: i32, depth: i32, alpha: f64,
  accumulate: bool, isLowerTriangle: bool,
): void {
  if (min(min(m, n), depth) < MIN_PACKED_SIZE) {
    multiplyUnpacked(c, cStride, a, aStride, m, b, bStride, n, depth, alpha, accumulate, isLowerTriangle);
    return;
  }
  if (!accumulate) for (let i = 0; i < m; i++) fillVector(getElementAddress(c, i * cStride), n, 0);
  addPackedProduct(c, cStride, a, aStride, m, b, bStride, n, depth, alpha, isLowerTriangle);
}

/** C = A·Bᵀ, for A of m × depth and B of n × depth. */
export function setProduct(
  c: usize,
  cStride: i32,
  a: usize,
  aStride: i32,
  m: i32,
  b: usize,
  bStride: i32,
  n: i32,
  depth: i32,
): void {
  multiplyBlocked(c, cStride, a, aStride, m, b, bStride, n, depth, 1, false, false);
}

/** C += alpha·A·Bᵀ. */
export function addProduct(
  c: usize,
  cStride: i32,
  a: usize,
  aStride: i32,
  m: i32,
  b: usize,
  bStride: i32,
  n: i32,
  depth: i32,
  alpha: f64,
): void {
  multiplyBlocked(c, cStride, a, aStride, m, b, bStride, n, depth, alpha, true, false);
}

/** The lower triangle of C += alpha·A·Aᵀ, for A of size × depth. Elements above the diagonal become unspecified. */
export function addGram(c: usize, a: usize, aStride: i32, size: i32, depth: i32, alpha: f64): void {
  multiplyBlocked(c, size, a, aStride, size, a, aStride, size, depth, alpha, true, true);
}

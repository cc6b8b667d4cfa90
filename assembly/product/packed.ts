// Products that are large enough to repay packing their operands for the outer-product tile.
import { PACKED_DEPTH, STRIP_BYTES } from "../core/block-sizes";
import { getElementAddress } from "../core/memory";
import { transposeMatrix } from "../pack/layout";
import { addPanelProduct } from "./outer-tile";

/** Rows of an operand per panel. */
const BLOCK_HEIGHT: i32 = 192;
const STRIP_STEP: usize = 64 * (PACKED_DEPTH + 1);
const LEFT_PANEL = memory.data(24 * 64 * (PACKED_DEPTH + 1), 64);
const RIGHT_PANEL = memory.data(24 * 64 * (PACKED_DEPTH + 1), 64);

/** Transposes each eight rows into a strip of depth × 8. Strips are `stripStep` bytes apart. */
export function packPanel(panel: usize, stripStep: usize, rows: usize, stride: i32, rowCount: i32, depth: i32): void {
  for (let top = 0; top < rowCount; top += 8, panel += stripStep) {
    // Stale padding could be subnormal, which is slow.
    if (rowCount - top < 8) memory.fill(panel, 0, STRIP_BYTES * depth);
    transposeMatrix(panel, 8, getElementAddress(rows, top * stride), stride, min(8, rowCount - top), depth);
  }
}

/** C += alpha·A·Bᵀ. With `isLowerTriangle`, B is A, and the elements above the diagonal become unspecified. */
// prettier-ignore
export function addPackedProduct(
  c: usize, cStride: i32, a: usize, aStride: i32, m: i32, b: usize, bStride: i32, n: i32, depth: i32, alpha: f64, isLowerTriangle: bool,
): void {
  for (let first = 0; first < depth; first += PACKED_DEPTH) {
    const termCount = min(PACKED_DEPTH, depth - first);
    for (let j = 0; j < n; j += BLOCK_HEIGHT) {
      const width = min(BLOCK_HEIGHT, n - j);
      packPanel(RIGHT_PANEL, STRIP_STEP, getElementAddress(b, j * bStride + first), bStride, width, termCount);
      for (let i = isLowerTriangle ? j : 0; i < m; i += BLOCK_HEIGHT) {
        const height = min(BLOCK_HEIGHT, m - i);
        const isDiagonalBlock = isLowerTriangle && i === j;
        if (!isDiagonalBlock) packPanel(LEFT_PANEL, STRIP_STEP, getElementAddress(a, i * aStride + first), aStride, height, termCount);
        const left = isDiagonalBlock ? RIGHT_PANEL : LEFT_PANEL;
        addPanelProduct<f64>(getElementAddress(c, i * cStride + j), cStride, left, height, RIGHT_PANEL, width, STRIP_STEP, termCount, alpha, isDiagonalBlock);
      }
    }
  }
}

import { PANEL_WIDTH } from "../core/block-sizes";
import { getElementAddress, loadFloat64, storeFloat64 } from "../core/memory";
import { transposeMatrix } from "../pack/layout";
import { addProduct, setProduct } from "../product/multiply";
import { computeDotProduct } from "../core/vector";

/** Returns the scratch length of `applyReflectors`. */
export function getReflectorScratchLength(size: i32): i32 {
  return PANEL_WIDTH * (size + 2 * PANEL_WIDTH);
}

/** x ← Qᵀx for `rowCount` rows x, with Q as stored by `tridiagonalize`. Reflectors are applied in blocks. */
export function applyReflectors(reflectors: usize, size: i32, x: usize, rowCount: i32, scratch: usize): void {
  const innerProducts = scratch;
  const coefficients = getElementAddress(innerProducts, PANEL_WIDTH * PANEL_WIDTH);
  const transposed = getElementAddress(coefficients, PANEL_WIDTH * PANEL_WIDTH);
  for (let first = 0; first < size - 2; first += PANEL_WIDTH) {
    const width = min(PANEL_WIDTH, size - 2 - first);
    const length = size - first;
    const panel = getElementAddress(reflectors, first * size + first);
    setProduct(innerProducts, PANEL_WIDTH, panel, size, width, panel, size, width, length);
    transposeMatrix(transposed, PANEL_WIDTH, panel, size, width, length);
    for (let top = 0; top < rowCount; top += PANEL_WIDTH) {
      const rows = getElementAddress(x, top * size + first);
      const height = min(PANEL_WIDTH, rowCount - top);
      setProduct(coefficients, PANEL_WIDTH, rows, size, height, panel, size, width, length);
      // Correct each coefficient for the preceding reflectors of the block.
      for (let i = 1; i < width; i++) {
        for (let row = 0; row < height; row++) {
          const rowCoefficients = getElementAddress(coefficients, row * PANEL_WIDTH);
          storeFloat64(
            rowCoefficients,
            i,
            loadFloat64(rowCoefficients, i) -
              computeDotProduct(rowCoefficients, getElementAddress(innerProducts, i * PANEL_WIDTH), i),
          );
        }
      }
      addProduct(rows, size, coefficients, PANEL_WIDTH, height, transposed, PANEL_WIDTH, length, width, -1);
    }
  }
}

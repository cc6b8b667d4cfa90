// A tile of rows is transposed: its term j holds column j of four rows in float64, or of eight in float32.
import { getByteLength } from "../core/memory";

export const TERM_BYTES: usize = 32;

/** Writes row − center as float64 tiles. Past the last row, a tile repeats it. An odd columnCount overwrites one more term. */
// prettier-ignore
export function packRowTiles(tiles: usize, rows: usize, stride: i32, rowCount: i32, columnCount: i32, center: usize): void {
  const step = getByteLength(stride), rowBytes = getByteLength(columnCount);
  for (; rowCount > 0; rowCount -= 4, rows += 4 * step, tiles += 4 * rowBytes) {
    const row1 = rowCount > 1 ? rows + step : rows, row2 = rowCount > 2 ? row1 + step : row1, row3 = rowCount > 3 ? row2 + step : row2;
    for (let offset: usize = 0, term = tiles; offset < rowBytes; offset += 16, term += 2 * TERM_BYTES) {
      const origin = v128.load(center + offset);
      const x0 = f64x2.sub(v128.load(rows + offset), origin), x1 = f64x2.sub(v128.load(row1 + offset), origin);
      const x2 = f64x2.sub(v128.load(row2 + offset), origin), x3 = f64x2.sub(v128.load(row3 + offset), origin);
      v128.store(term, v128.shuffle<f64>(x0, x1, 0, 2)); v128.store(term, v128.shuffle<f64>(x2, x3, 0, 2), 16);
      v128.store(term, v128.shuffle<f64>(x0, x1, 1, 3), 32); v128.store(term, v128.shuffle<f64>(x2, x3, 1, 3), 48);
    }
  }
}

/** Stores four columns of four float32 rows in one half of four terms. */
export function storeTransposed(term: usize, x0: v128, x1: v128, x2: v128, x3: v128): void {
  const low01 = v128.shuffle<f32>(x0, x1, 0, 4, 1, 5);
  const low23 = v128.shuffle<f32>(x2, x3, 0, 4, 1, 5);
  const high01 = v128.shuffle<f32>(x0, x1, 2, 6, 3, 7);
  const high23 = v128.shuffle<f32>(x2, x3, 2, 6, 3, 7);
  v128.store(term, v128.shuffle<f64>(low01, low23, 0, 2));
  v128.store(term, v128.shuffle<f64>(low01, low23, 1, 3), 32);
  v128.store(term, v128.shuffle<f64>(high01, high23, 0, 2), 64);
  v128.store(term, v128.shuffle<f64>(high01, high23, 1, 3), 96);
}

// Affine maps of rows that are so short that the dot-product tile would mostly sum lanes. Each lane holds one result, summed
// in the order of its terms, so its bits do not depend on the row's position.
import { multiplyAdd, usesFusion } from "../core/arithmetic";
import { getByteLength } from "../core/memory";
import { storeTile } from "../product/dot-tile";

export const MAX_UNROLLED_COLUMN_COUNT: i32 = 4;

/** Never fused, which halves the code and costs nothing beside the loads. */
function addTerm(sum: v128, weight: v128, values: v128): v128 {
  return multiplyAdd<f64>(false, sum, weight, values);
}

// prettier-ignore
function scoreRowPairs(columnCount: i32, out: usize, x: usize, rowCount: i32, weights: usize, bias: v128): void {
  const w0 = v128.load64_splat(weights), w1 = v128.load64_splat(weights, 8), w2 = v128.load64_splat(weights, 16), w3 = v128.load64_splat(weights, 24);
  const end = out + getByteLength(rowCount);
  for (; out < end; out += 16, x += 16 * columnCount) {
    const z = x + 8 * columnCount, x01 = v128.load(x), z01 = columnCount > 1 ? v128.load(z) : x01;
    let sum = addTerm(bias, w0, columnCount > 1 ? v128.shuffle<f64>(x01, z01, 0, 2) : x01);
    if (columnCount > 1) sum = addTerm(sum, w1, v128.shuffle<f64>(x01, z01, 1, 3));
    if (columnCount > 2) {
      const x23 = v128.load(x, 16), z23 = v128.load(z, 16);
      sum = addTerm(sum, w2, v128.shuffle<f64>(x23, z23, 0, 2));
      if (columnCount > 3) sum = addTerm(sum, w3, v128.shuffle<f64>(x23, z23, 1, 3));
    }
    if (out + 8 === end) v128.store64_lane(out, sum, 0);
    else v128.store(out, sum);
  }
}

/** scores[k][row] = biases[k] + weights[k]·row, for 1 to MAX_UNROLLED_COLUMN_COUNT columns. Reads up to 32 bytes past the rows. */
// prettier-ignore
export function scoreUnrolledRows(scores: usize, rows: usize, rowCount: i32, columnCount: i32, weights: usize, biases: usize, outputCount: i32): void {
  for (; outputCount > 0; outputCount--, scores += getByteLength(rowCount), weights += getByteLength(columnCount), biases += 8) {
    const bias = v128.load64_splat(biases);
    if (columnCount === 1) inline.always(scoreRowPairs(1, scores, rows, rowCount, weights, bias));
    else if (columnCount === 2) inline.always(scoreRowPairs(2, scores, rows, rowCount, weights, bias));
    else if (columnCount === 3) inline.always(scoreRowPairs(3, scores, rows, rowCount, weights, bias));
    else inline.always(scoreRowPairs(4, scores, rows, rowCount, weights, bias));
  }
}

// prettier-ignore
function mapRowBlocks(isFused: bool, out: usize, rows: usize, rowCount: i32, columnCount: i32, matrix: usize, outputCount: i32): void {
  const rowStep = getByteLength(columnCount), outStep = getByteLength(outputCount);
  for (; rowCount > 0; rowCount -= 4, rows += 4 * rowStep, out += 4 * outStep) {
    // Past the last row, the tile repeats it.
    const i1 = min(1, rowCount - 1), i2 = min(2, rowCount - 1), i3 = min(3, rowCount - 1);
    for (let width = outputCount, c = out, strip = matrix; width > 0; width -= 4, c += 32) {
      let s0 = v128.load(strip), s1 = s0, s2 = s0, s3 = s0, t0 = v128.load(strip, 16), t1 = t0, t2 = t0, t3 = t0;
      let x0 = rows, x1 = x0 + rowStep * i1, x2 = x0 + rowStep * i2, x3 = x0 + rowStep * i3;
      const end = (strip += 32) + 4 * rowStep;
      do {
        const low = v128.load(strip), high = v128.load(strip, 16);
        let x = v128.load64_splat(x0); s0 = multiplyAdd<f64>(isFused, s0, x, low); t0 = multiplyAdd<f64>(isFused, t0, x, high);
        x = v128.load64_splat(x1); s1 = multiplyAdd<f64>(isFused, s1, x, low); t1 = multiplyAdd<f64>(isFused, t1, x, high);
        x = v128.load64_splat(x2); s2 = multiplyAdd<f64>(isFused, s2, x, low); t2 = multiplyAdd<f64>(isFused, t2, x, high);
        x = v128.load64_splat(x3); s3 = multiplyAdd<f64>(isFused, s3, x, low); t3 = multiplyAdd<f64>(isFused, t3, x, high);
        x0 += 8; x1 += 8; x2 += 8; x3 += 8;
      } while ((strip += 32) < end);
      inline.always(storeTile(c, s0, t0, width, false)); inline.always(storeTile(c + outStep * i1, s1, t1, width, false));
      inline.always(storeTile(c + outStep * i2, s2, t2, width, false)); inline.always(storeTile(c + outStep * i3, s3, t3, width, false));
    }
  }
}

/**
 * out[row][k] = bias k + weights k·row, for at least one column. For each four outputs, `matrix` holds their biases and
 * then their weights of each column.
 */
// prettier-ignore
export function mapShortRows(out: usize, rows: usize, rowCount: i32, columnCount: i32, matrix: usize, outputCount: i32): void {
  if (usesFusion()) inline.always(mapRowBlocks(true, out, rows, rowCount, columnCount, matrix, outputCount));
  else inline.always(mapRowBlocks(false, out, rows, rowCount, columnCount, matrix, outputCount));
}

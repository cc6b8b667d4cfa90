// Detects the rows for which float32 products are too inaccurate: their rounding errors do not average out, and their own
// scores are the most sensitive to errors in the scatter.
import { STRIP_BYTES } from "../core/block-sizes";
import { loadFloat64 } from "../core/memory";

/** The limit on a row's squared norm, in units of the standard deviations, relative to the mean of all rows. */
const MAX_NORM_RATIO: f64 = 12;
/** A panel of at least MIN_AVERAGED_COUNT rows whose mean ratio is below this shows that earlier rows were outliers. */
const MIN_MEAN_NORM_RATIO: f64 = 0.2;
const MIN_AVERAGED_COUNT: i32 = 32;

/**
 * Returns whether the `termCount` deviations of a float32 panel show an outlier. `scatter` is the sum over `rowCount`
 * deviations, including these. Overwrites the panel's spare term, at index `depth`.
 */
// prettier-ignore
export function hasOutliers(panel: usize, termCount: i32, depth: i32, scatter: usize, columnCount: i32, rowCount: i32): bool {
  const stripStep = STRIP_BYTES * (depth + 1), scales = panel + STRIP_BYTES * depth;
  const stripCount = (columnCount + 15) >> 4;
  let varyingCount = 0;
  for (let j = 0; j < 16 * stripCount; j++) {
    const squareSum = j < columnCount ? loadFloat64(scatter, j * (columnCount + 1)) : 0;
    varyingCount += i32(squareSum > 0);
    store<f32>(scales + stripStep * (j >> 4) + 4 * (j & 15), squareSum > 0 ? 1 / sqrt(squareSum as f32) : 0);
  }
  let maxNorm: f32 = 0, normSum: f32 = 0;
  for (let term = 0; term < termCount; term++, panel += STRIP_BYTES) {
    let sums = f32x4.splat(0);
    for (let offset: usize = 0; offset < stripStep * stripCount; offset += stripStep) {
      const values = panel + offset, factors = scales + offset;
      const low = f32x4.add(inline.always(squareScaled(values, factors)), inline.always(squareScaled(values + 16, factors + 16)));
      const high = f32x4.add(inline.always(squareScaled(values + 32, factors + 32)), inline.always(squareScaled(values + 48, factors + 48)));
      sums = f32x4.add(sums, f32x4.add(low, high));
    }
    const norm = f32x4.extract_lane(sums, 0) + f32x4.extract_lane(sums, 1) + f32x4.extract_lane(sums, 2) + f32x4.extract_lane(sums, 3);
    maxNorm = max(maxNorm, norm);
    normSum += norm;
  }
  const meanNorm = (varyingCount as f64) / rowCount;
  return maxNorm > MAX_NORM_RATIO * meanNorm || (termCount >= MIN_AVERAGED_COUNT && normSum < MIN_MEAN_NORM_RATIO * meanNorm * termCount);
}

/** Returns (value·factor)² for four floats. It is 0 in place of NaN, since the padding of a strip may hold anything. */
function squareScaled(values: usize, factors: usize): v128 {
  const scaled = f32x4.mul(v128.load(values), v128.load(factors));
  return f32x4.pmax(f32x4.splat(0), f32x4.mul(scaled, scaled));
}

// Class means and scatter in one pass, by Welford's update: a row of weight w, at δ from the mean of the weight n
// before it, moves that mean by δ·w/(n + w) and adds δδᵀ·w·n/(n + w) to the scatter.
//
// A class record holds float64 weight, rowCount, origin (the first row) and offset (mean − origin). A large common offset
// therefore costs no accuracy, and a constant column has a scatter of exactly zero.
// A value that is not finite makes its column's offset NaN or infinite.
import { getElementAddress, getByteLength, loadFloat64, loadInt32, storeInt32 } from "../core/memory";
import { STRIP_BYTES } from "../core/block-sizes";
import { addPanelProduct } from "../product/outer-tile";
import { isAllFinite } from "../core/vector";
import { hasOutliers } from "./outliers";

/** Updates two elements of a mean, and writes their scaled deviations as in `accumulateRow`. */
// prettier-ignore
function accumulatePair<T>(isDiagonal: bool, row: usize, origin: usize, offset: usize, out: usize, pair: i32, fractions: v128, scales: v128): void {
  const mean = v128.load(offset + 16 * pair);
  const deviation = f64x2.sub(f64x2.sub(v128.load(row + 16 * pair), v128.load(origin + 16 * pair)), mean);
  v128.store(offset + 16 * pair, f64x2.add(mean, f64x2.mul(deviation, fractions)));
  const scaled = f64x2.mul(deviation, scales);
  if (isDiagonal) v128.store(out + 16 * pair, f64x2.add(v128.load(out + 16 * pair), f64x2.mul(scaled, scaled)));
  else if (sizeof<T>() === 8) v128.store(out + 16 * pair, scaled);
  else store<f64>(out + 8 * pair, f64x2.extract_lane(f32x4.demote_f64x2_zero(scaled), 0));
}

/**
 * Updates a class mean with one row. Writes the scaled deviation as T to a term of a panel whose strips are `stripStep`
 * bytes apart or, if `isDiagonal`, adds its squares to `out`.
 */
function accumulateRow<T>(
  isDiagonal: bool,
  row: usize,
  columnCount: i32,
  weight: f64,
  record: usize,
  out: usize,
  stripStep: usize,
): void {
  let origin = record + 16;
  let offset = getElementAddress(origin, columnCount);
  const previousWeight = load<f64>(record);
  if (previousWeight === 0) memory.copy(origin, row, getByteLength(columnCount));
  store<f64>(record, previousWeight + weight);
  store<f64>(record, load<f64>(record, 8) + 1, 8);
  const fraction = weight / (previousWeight + weight);
  const scale = sqrt(previousWeight * fraction);
  const fractions = f64x2.splat(fraction);
  const scales = f64x2.splat(scale);
  for (let j = 8; j <= columnCount; j += 8, row += 64, origin += 64, offset += 64) {
    inline.always(accumulatePair<T>(isDiagonal, row, origin, offset, out, 0, fractions, scales));
    inline.always(accumulatePair<T>(isDiagonal, row, origin, offset, out, 1, fractions, scales));
    inline.always(accumulatePair<T>(isDiagonal, row, origin, offset, out, 2, fractions, scales));
    inline.always(accumulatePair<T>(isDiagonal, row, origin, offset, out, 3, fractions, scales));
    // Eight floats fill half a strip.
    out += isDiagonal ? 64 : sizeof<T>() === 8 ? stripStep : j & 8 ? 32 : stripStep - 32;
  }
  for (let j = 2; j <= (columnCount & 7); j += 2, row += 16, origin += 16, offset += 16, out += 2 * sizeof<T>())
    inline.always(accumulatePair<T>(isDiagonal, row, origin, offset, out, 0, fractions, scales));
  if (columnCount & 1) {
    const mean = load<f64>(offset);
    const deviation = load<f64>(row) - load<f64>(origin) - mean;
    store<f64>(offset, mean + deviation * fraction);
    const scaled = deviation * scale;
    store<T>(out, (isDiagonal ? load<f64>(out) + scaled * scaled : scaled) as T);
  }
}

/** Returns the address of a group's panel. */
function getPanel<T>(panels: usize, group: i32, columnCount: i32, depth: i32): usize {
  const stripCount = (sizeof<T>() * columnCount + STRIP_BYTES - 1) / STRIP_BYTES;
  return panels + STRIP_BYTES * (depth + 1) * stripCount * group;
}

function flushTypedPanel<T>(
  group: i32,
  columnCount: i32,
  scatters: usize,
  panels: usize,
  depth: i32,
  pendingCounts: usize,
): void {
  const termCount = loadInt32(pendingCounts, group);
  const scatter = getElementAddress(scatters, group * columnCount * columnCount);
  const panel = getPanel<T>(panels, group, columnCount, depth);
  if (termCount > 0)
    addPanelProduct<T>(
      scatter,
      columnCount,
      panel,
      columnCount,
      panel,
      columnCount,
      STRIP_BYTES * (depth + 1),
      termCount,
      1,
      true,
    );
  storeInt32(pendingCounts, group, 0);
}

/**
 * Adds a group's pending deviations to the lower triangle of its scatter. The panels are float32 unless `float32Counts` is
 * null; it counts each group's flushed deviations, as int32. Returns false if float32 deviations show an outlier.
 */
export function flushPanel(
  group: i32,
  columnCount: i32,
  scatters: usize,
  panels: usize,
  depth: i32,
  pendingCounts: usize,
  float32Counts: usize,
): bool {
  if (!float32Counts) {
    flushTypedPanel<f64>(group, columnCount, scatters, panels, depth, pendingCounts);
    return true;
  }
  const termCount = loadInt32(pendingCounts, group);
  const rowCount = loadInt32(float32Counts, group) + termCount;
  storeInt32(float32Counts, group, rowCount);
  flushTypedPanel<f32>(group, columnCount, scatters, panels, depth, pendingCounts);
  const scatter = getElementAddress(scatters, group * columnCount * columnCount);
  return !hasOutliers(
    getPanel<f32>(panels, group, columnCount, depth),
    termCount,
    depth,
    scatter,
    columnCount,
    rowCount,
  );
}

/**
 * Adds rows to their class `records` and to the scatter of their group: the class if `isPerClass`, otherwise group 0.
 * Each group buffers up to `depth` deviations in a panel of `depth` + 1 terms. With `float32Counts`, they are rounded to
 * float32 and multiplied in it, and each panel's sums are added in float64. `pendingCounts` and `classIndices` are int32.
 * Null `weights` are all 1. Stops and returns false if a row of weight 0 is not finite, or if `flushPanel` does.
 */
// prettier-ignore
export function accumulateScatter(
  rows: usize, rowCount: i32, columnCount: i32, classIndices: usize, weights: usize, records: usize, scatters: usize,
  panels: usize, depth: i32, pendingCounts: usize, isPerClass: bool, float32Counts: usize,
): bool {
  const isFloat32 = float32Counts !== 0;
  const stripStep = STRIP_BYTES * (depth + 1);
  const panelStep = isFloat32 ? getPanel<f32>(0, 1, columnCount, depth) : getPanel<f64>(0, 1, columnCount, depth);
  for (let i = 0; i < rowCount; i++, rows += getByteLength(columnCount)) {
    const weight = weights ? loadFloat64(weights, i) : 1;
    if (weight === 0) {
      if (!isAllFinite(rows, columnCount)) return false;
      continue;
    }
    const classIndex = loadInt32(classIndices, i);
    const group = isPerClass ? classIndex : 0;
    const pendingCount = loadInt32(pendingCounts, group);
    const record = getElementAddress(records, classIndex * (2 * columnCount + 2));
    // The first row of a class has a deviation of zero, which is not buffered.
    const nextPendingCount = pendingCount + i32(load<f64>(record) > 0);
    const term = panels + panelStep * group + STRIP_BYTES * pendingCount;
    if (isFloat32) inline.always(accumulateRow<f32>(false, rows, columnCount, weight, record, term, stripStep));
    else inline.always(accumulateRow<f64>(false, rows, columnCount, weight, record, term, stripStep));
    storeInt32(pendingCounts, group, nextPendingCount);
    if (nextPendingCount === depth && !flushPanel(group, columnCount, scatters, panels, depth, pendingCounts, float32Counts)) return false;
  }
  return true;
}

/** As `accumulateScatter`, for the diagonal of each class's scatter. */
export function accumulateVariances(
  rows: usize,
  rowCount: i32,
  columnCount: i32,
  classIndices: usize,
  weights: usize,
  records: usize,
  scatters: usize,
): bool {
  for (let i = 0; i < rowCount; i++, rows += getByteLength(columnCount)) {
    const weight = weights ? loadFloat64(weights, i) : 1;
    const classIndex = loadInt32(classIndices, i);
    if (weight > 0) {
      inline.always(
        accumulateRow<f64>(
          true,
          rows,
          columnCount,
          weight,
          getElementAddress(records, classIndex * (2 * columnCount + 2)),
          getElementAddress(scatters, classIndex * columnCount),
          0,
        ),
      );
    } else if (!isAllFinite(rows, columnCount)) return false;
  }
  return true;
}

// Converts scores[class][row] to per-row results. `offsets[k]` is a log prior and may be −∞.
// A kernel that returns false found a score that is not finite, and its output is unspecified.
import { getElementAddress, getByteLength, loadFloat64, storeFloat64 } from "../core/memory";
import { isAllFinite, setAffine, sumElements } from "../core/vector";
import { computeLogOnePlus } from "../core/log";
import { computeExpInPlace } from "../core/exp";

/** out[k][row] = factor·scores[k][row] + shifts[k]. */
export function rescaleScores(
  out: usize,
  scores: usize,
  rowCount: i32,
  classCount: i32,
  factor: f64,
  shifts: usize,
): void {
  for (let k = 0; k < classCount; k++)
    setAffine(
      getElementAddress(out, k * rowCount),
      getElementAddress(scores, k * rowCount),
      rowCount,
      factor,
      loadFloat64(shifts, k),
    );
}

/**
 * Writes the int32 index of each row's maximum score + offset; ties go to the lower index. With two classes, the result
 * is 1 exactly when scores[1] − scores[0] > offsets[0] − offsets[1]. An odd `rowCount` writes one extra index.
 */
export function computeArgMax(indices: usize, scores: usize, rowCount: i32, classCount: i32, offsets: usize): bool {
  const step = getByteLength(rowCount);
  const end = scores + step;
  if (classCount === 2) {
    const threshold = f64x2.splat(loadFloat64(offsets, 0) - loadFloat64(offsets, 1));
    for (let element = scores; element < end; element += 16, indices += 8) {
      const isBest = f64x2.gt(f64x2.sub(v128.load(element + step), v128.load(element)), threshold);
      v128.store64_lane(indices, i32x4.neg(v128.shuffle<i32>(isBest, isBest, 0, 2, 0, 2)), 0);
    }
  } else {
    for (let first = scores; first < end; first += 16, indices += 8) {
      let best = f64x2.splat(-Infinity);
      let bestIndex = i32x4.splat(0);
      for (let k = 0, element = first; k < classCount; k++, element += step) {
        const score = f64x2.add(v128.load(element), v128.load64_splat(getElementAddress(offsets, k)));
        bestIndex = i32x4.max_s(bestIndex, v128.and(i32x4.splat(k), f64x2.gt(score, best)));
        best = f64x2.pmax(best, score);
      }
      v128.store64_lane(indices, v128.shuffle<i32>(bestIndex, bestIndex, 0, 2, 0, 2), 0);
    }
  }
  return isAllFinite(scores, rowCount * classCount);
}

/** out[row][k] = score + offset − the row's maximum of score + offset. */
function subtractRowMaximum(out: usize, scores: usize, rowCount: i32, classCount: i32, offsets: usize): void {
  const step = getByteLength(rowCount);
  for (let i = 0; i < rowCount; i += 2) {
    let best = f64x2.splat(-Infinity);
    let element = getElementAddress(scores, i);
    for (let k = 0; k < classCount; k++, element += step) {
      best = f64x2.pmax(best, f64x2.add(v128.load(element), v128.load64_splat(getElementAddress(offsets, k))));
    }
    const first = getElementAddress(out, i * classCount);
    const second = getElementAddress(out, min(i + 1, rowCount - 1) * classCount);
    element = getElementAddress(scores, i);
    for (let k = 0; k < classCount; k++, element += step) {
      const shiftedScores = f64x2.sub(
        f64x2.add(v128.load(element), v128.load64_splat(getElementAddress(offsets, k))),
        best,
      );
      // For an odd last row both addresses are equal, so lane 0 must be stored last.
      v128.store64_lane(getElementAddress(second, k), shiftedScores, 1);
      v128.store64_lane(getElementAddress(first, k), shiftedScores, 0);
    }
  }
}

/** As `computeSoftmax`, with the same bits, from one exponential per row. They are staged in the second half of `out`. */
function computeTwoClassSoftmax(out: usize, scores: usize, rowCount: i32, offsets: usize): void {
  const step = getByteLength(rowCount);
  const ratios = out + (step & ~15);
  for (let i: usize = 0; i < step; i += 16)
    v128.store(ratios + i, f64x2.neg(f64x2.abs(inline.always(subtractScores(scores + i, step, offsets)))));
  computeExpInPlace(ratios, rowCount);
  for (let i: usize = 0; i < step; i += 16) {
    const isSecondBest = f64x2.gt(inline.always(subtractScores(scores + i, step, offsets)), f64x2.splat(0));
    const ratio = v128.load(ratios + i);
    const larger = f64x2.div(f64x2.splat(1), f64x2.add(f64x2.splat(1), ratio));
    const smaller = f64x2.mul(larger, ratio);
    const first = v128.bitselect(smaller, larger, isSecondBest);
    const second = v128.bitselect(larger, smaller, isSecondBest);
    v128.store(out + 2 * i, v128.shuffle<f64>(first, second, 0, 2));
    if (i + 8 < step) v128.store(out + 2 * i, v128.shuffle<f64>(first, second, 1, 3), 16);
  }
}

/** Returns the second class's score + offset minus the first's, for two rows. */
function subtractScores(scores: usize, step: usize, offsets: usize): v128 {
  const first = f64x2.add(v128.load(scores), v128.load64_splat(offsets));
  return f64x2.sub(f64x2.add(v128.load(scores + step), v128.load64_splat(offsets, 8)), first);
}

/** Writes posteriors as out[row][k]. `out` needs one extra element. */
export function computeSoftmax(out: usize, scores: usize, rowCount: i32, classCount: i32, offsets: usize): bool {
  if (classCount === 2) {
    computeTwoClassSoftmax(out, scores, rowCount, offsets);
    return isAllFinite(scores, 2 * rowCount);
  }
  subtractRowMaximum(out, scores, rowCount, classCount, offsets);
  computeExpInPlace(out, rowCount * classCount);
  for (let i = 0; i < rowCount; i++, out += getByteLength(classCount)) {
    inline.always(setAffine(out, out, classCount, 1 / inline.always(sumElements(out, classCount)), 0));
  }
  return isAllFinite(scores, rowCount * classCount);
}

/** Writes log-posteriors as out[row][k], accurate even for a posterior near 1. Scratch: rowCount·classCount + 1. */
export function computeLogSoftmax(
  out: usize,
  scores: usize,
  rowCount: i32,
  classCount: i32,
  offsets: usize,
  scratch: usize,
): bool {
  subtractRowMaximum(out, scores, rowCount, classCount, offsets);
  memory.copy(scratch, out, getByteLength(rowCount * classCount));
  computeExpInPlace(scratch, rowCount * classCount);
  for (let i = 0; i < rowCount; i++, out += getByteLength(classCount), scratch += getByteLength(classCount)) {
    let bestCount = 0;
    let otherSum: f64 = 0;
    for (let k = 0; k < classCount; k++) {
      const bits = load<u64>(getElementAddress(scratch, k));
      const isBest = bits === reinterpret<u64>(1.0);
      bestCount += i32(isBest);
      otherSum += reinterpret<f64>(select<u64>(0, bits, isBest));
    }
    const logTotal = f64x2.extract_lane(computeLogOnePlus(f64x2.splat(otherSum + ((bestCount - 1) as f64))), 0);
    for (let k = 0; k < classCount; k++) storeFloat64(out, k, loadFloat64(out, k) - logTotal);
  }
  return isAllFinite(scores, rowCount * classCount);
}

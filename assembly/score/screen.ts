// Scores in float32, at twice the speed of float64, with a bound on each row's error. A row whose result the bound does not
// settle is marked AMBIGUOUS and rescored in float64, so no label changes.
//
// Scores have the layout [class][row], with the row count rounded up to four, and follow a norm of each converted row u
// (pack/float32.ts): Σⱼ maxₖ|weights[k][j]|·|uⱼ| for affine scores, and the Euclidean norm for distances.
// `bounds` holds four floats: slope, intercept, relative and absolute. With e = slope·norm + intercept, the error of an affine
// score is at most e + absolute, and that of half a squared distance d is at most e·(√d + e) + relative·d + absolute.
import { multiplyAdd } from "../core/arithmetic";
import { computeExpFloat32 } from "../core/exp";
import { getByteLength, loadInt32 } from "../core/memory";
import { FLOAT64 } from "../pack/convert";
import { convertRowsToFloat32, demoteElements, demotePairs, roundUpToLanes } from "../pack/float32";
import { TERM_BYTES } from "../pack/row-tiles";
import { multiplyPackedWeights } from "../product/float32-tile";
import { sumTriangularSquares } from "./quadratic";

const AMBIGUOUS: i32 = -1;
const MAX_POSTERIOR_ERROR: f32 = 8e-5;
/** Up to this score error, the first-order bound on a posterior's error holds within the margin to 1e-4. */
const MAX_SCORE_ERROR: f32 = 0.05;

/**
 * Writes the norms and affine scores. The first class has no weights; its row of `weights` holds each column's largest
 * absolute weight. `weights` are packed by pack/weights.ts. With a null `origin`, floating-point rows are not centered.
 * Overwrites three more rows of scores. Scratch: the rows as floats, with rowCount and columnCount rounded up to four.
 */
// prettier-ignore
export function screenLinear(
  norms: usize, rows: usize, elementType: i32, rowCount: i32, columnCount: i32, classCount: i32, origin: usize,
  weights: usize, scratch: usize,
): void {
  const scoreStep = (roundUpToLanes(rowCount) as usize) << 2, scores = norms + scoreStep;
  if (origin) convertRowsToFloat32(scratch, 0, rows, elementType, rowCount, columnCount, origin, 0);
  else if (elementType === FLOAT64) demoteElements(scratch, rows, rowCount * columnCount);
  const floatRows = origin || elementType === FLOAT64 ? scratch : rows;
  multiplyPackedWeights(scores, scoreStep, floatRows, 4 * (origin ? roundUpToLanes(columnCount) : columnCount), rowCount, columnCount, weights, classCount);
  memory.copy(norms, scores, scoreStep);
  memory.fill(scores, 0, scoreStep);
}

/** Writes the norms and triangular distances; packed factors are `factorBytes` apart. Scratch: as above for one more column, with rowCount rounded up to eight. */
// prettier-ignore
export function screenQuadratic(
  norms: usize, rows: usize, elementType: i32, rowCount: i32, columnCount: i32, classCount: i32, origin: usize, scale: usize,
  factors: usize, factorBytes: usize, scratch: usize,
): void {
  const scoreStep = (roundUpToLanes(rowCount) as usize) << 2, tileStep = TERM_BYTES * roundUpToLanes(columnCount);
  const tiles = scratch + ((scoreStep + 16) & -TERM_BYTES);
  convertRowsToFloat32(tiles, norms, rows, elementType, rowCount, columnCount, origin, scale);
  for (let k = 0; k < classCount; k++)
    sumTriangularSquares<f32>(norms + scoreStep * (k + 1), tiles, tileStep, rowCount, columnCount, factors + factorBytes * k, scratch);
}

/** Returns the bound on the error of four rows' scores. `distance` is their largest squared distance that matters. */
function computeErrorBound(isQuadratic: bool, norms: v128, distance: v128, bounds: usize): v128 {
  let error = multiplyAdd<f32>(true, v128.load32_splat(bounds, 4), v128.load32_splat(bounds), norms);
  if (isQuadratic) {
    const relativeError = f32x4.mul(v128.load32_splat(bounds, 8), distance);
    error = multiplyAdd<f32>(true, relativeError, error, f32x4.add(f32x4.sqrt(distance), error));
  }
  return f32x4.add(error, v128.load32_splat(bounds, 12));
}

/**
 * Writes each row's int32 class index, for rowCount rounded up to four, from offsets[k] + score, or offsets[k] − ½·distance
 * if `isQuadratic`. The index is AMBIGUOUS if the best score leads by less than twice the bound, or is not finite.
 */
// prettier-ignore
export function selectScreenedClasses(
  indices: usize, norms: usize, rowCount: i32, classCount: i32, isQuadratic: bool, offsets: usize, bounds: usize,
): void {
  const step = (roundUpToLanes(rowCount) as usize) << 2;
  const factor = f32x4.splat(isQuadratic ? -0.5 : 1), one = i32x4.splat(1), lowest = f32x4.splat(-Infinity);
  for (let i: usize = 0; i < step; i += 16) {
    let best = lowest, second = lowest, maxRawScore = f32x4.splat(0), bestIndex = maxRawScore, index = maxRawScore;
    for (let k = 0, element = norms + step + i; k < classCount; k++, element += step, index = i32x4.add(index, one)) {
      const raw = v128.load(element);
      const score = multiplyAdd<f32>(true, v128.load32_splat(offsets + 4 * k), raw, factor);
      bestIndex = i32x4.max_s(bestIndex, v128.and(index, f32x4.gt(score, best)));
      second = f32x4.pmax(second, f32x4.pmin(best, score));
      best = f32x4.pmax(best, score);
      maxRawScore = f32x4.pmax(maxRawScore, raw);
    }
    const error = inline.always(computeErrorBound(isQuadratic, v128.load(norms + i), maxRawScore, bounds));
    const isCertain = f32x4.gt(f32x4.sub(best, second), f32x4.add(error, error));
    v128.store(indices + i, v128.or(bestIndex, v128.not(isCertain)));
  }
}

/**
 * Writes the float64 posteriors[row][k] of factor·score + offsets[k], for offsets <= 0, and overwrites the scores. The
 * bounds apply before `factor`, which is negative for distances. An int32 flag, for rowCount rounded up to four, is AMBIGUOUS
 * if the posteriors may be wrong by MAX_POSTERIOR_ERROR, and otherwise 0. `flags` may be `norms`.
 */
// prettier-ignore
export function computeScreenedPosteriors(
  posteriors: usize, flags: usize, norms: usize, rowCount: i32, classCount: i32, factor: f32, offsets: usize, bounds: usize,
): void {
  const step = (roundUpToLanes(rowCount) as usize) << 2, rowStep = getByteLength(classCount);
  const factors = f32x4.splat(factor), isQuadratic = factor < 0;
  for (let row = 0; row < rowCount; row += 4, norms += 16, flags += 16, posteriors += 4 * rowStep) {
    const first = norms + step, end = first + step * classCount;
    let best = f32x4.splat(-Infinity);
    for (let element = first, offset = offsets; element < end; element += step, offset += 4) {
      const score = multiplyAdd<f32>(true, v128.load32_splat(offset), v128.load(element), factors);
      v128.store(element, score);
      best = f32x4.pmax(best, score);
    }
    let lowSum = f64x2.splat(0), highSum = lowSum;
    for (let element = first; element < end; element += step) {
      v128.store(element, inline.always(computeExpFloat32(f32x4.sub(v128.load(element), best))));
      lowSum = f64x2.add(lowSum, f64x2.promote_low_f32x4(v128.load64_zero(element)));
      highSum = f64x2.add(highSum, f64x2.promote_low_f32x4(v128.load64_zero(element + 8)));
    }
    const lowScale = f64x2.div(f64x2.splat(1), lowSum), highScale = f64x2.div(f64x2.splat(1), highSum);
    // Past the last row, the addresses repeat it, so the lanes are stored in descending order.
    const step1 = rowStep * min(1, rowCount - 1 - row), step2 = rowStep * min(2, rowCount - 1 - row), step3 = rowStep * min(3, rowCount - 1 - row);
    for (let element = first, out = posteriors; element < end; element += step, out += 8) {
      const low = f64x2.mul(lowScale, f64x2.promote_low_f32x4(v128.load64_zero(element)));
      const high = f64x2.mul(highScale, f64x2.promote_low_f32x4(v128.load64_zero(element + 8)));
      store<f64>(out + step3, f64x2.extract_lane(high, 1)); store<f64>(out + step2, f64x2.extract_lane(high, 0));
      store<f64>(out + step1, f64x2.extract_lane(low, 1)); store<f64>(out, f64x2.extract_lane(low, 0));
    }
    // A class whose score is 16 below the best has no effect. Score errors e move a posterior p by at most 2e·p(1 − p).
    const distance = f32x4.div(f32x4.sub(best, f32x4.splat(16)), factors);
    const bound = inline.always(computeErrorBound(isQuadratic, v128.load(norms), distance, bounds));
    const error = f32x4.mul(bound, f32x4.splat(isQuadratic ? -2 * factor : factor));
    const largest = demotePairs(lowScale, highScale);
    const variance = f32x4.min(f32x4.splat(0.25), f32x4.sub(f32x4.splat(1), largest));
    const isAccurate = f32x4.lt(f32x4.mul(error, variance), f32x4.splat(MAX_POSTERIOR_ERROR / 2));
    v128.store(flags, v128.not(v128.and(isAccurate, f32x4.lt(error, f32x4.splat(MAX_SCORE_ERROR)))));
  }
}

export function markAmbiguousRows(flags: usize, rowCount: i32): void {
  memory.fill(flags, AMBIGUOUS as u8, 4 * rowCount);
}

/** Returns the number of AMBIGUOUS `flags`. */
export function countAmbiguousRows(flags: usize, rowCount: i32): i32 {
  let ambiguousCount = 0;
  for (let i = 0; i < rowCount; i++) ambiguousCount += i32(loadInt32(flags, i) === AMBIGUOUS);
  return ambiguousCount;
}

/** Copies each AMBIGUOUS row of `rows` to the next row of `compact`; the reverse if `isScatter`. `rows` may be `flags`. */
export function copyAmbiguousRows(
  compact: usize,
  rows: usize,
  rowCount: i32,
  rowBytes: usize,
  flags: usize,
  isScatter: bool,
): void {
  for (let i = 0; i < rowCount; i++, rows += rowBytes) {
    if (loadInt32(flags, i) !== AMBIGUOUS) continue;
    memory.copy(isScatter ? rows : compact, isScatter ? compact : rows, rowBytes);
    compact += rowBytes;
  }
}

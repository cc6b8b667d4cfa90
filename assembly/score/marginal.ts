// What missing values change in a squared distance. With r = x − origin, zero on the missing columns M, and P = Σ⁻¹, the
// marginal distance from a center c is the distance of the filled row minus |h − hₖ|², where C·Cᵀ = P_MM, h = C⁻¹(P·r)_M and
// hₖ = C⁻¹(P·(c − origin))_M. The marginal covariance has the determinant det Σ · det P_MM.
//
// P is size × size if `rank` is DENSE. Otherwise P = diag(d) − B·Bᵀ, stored as B (size × rank) and then d.
import { computeLog } from "../core/log";
import {
  getByteLength,
  getElementAddress,
  isMissing,
  loadFloat64,
  loadInt32,
  storeFloat64,
  storeInt32,
} from "../core/memory";
import { addScaled, computeDotProduct, fillVector } from "../core/vector";
import { factorCholesky, factorSubmatrix } from "../factor/cholesky";
import { solveLower } from "../factor/triangular";
import { addGram } from "../product/multiply";

const DENSE: i32 = -1;

/** Copies `values`, with the element of `origin` wherever `rows` has NaN. */
// prettier-ignore
export function fillMissingValues(output: usize, values: usize, rows: usize, rowCount: i32, columnCount: i32, origin: usize): void {
  for (let i = 0; i < rowCount; i++)
    for (let j = 0; j < columnCount; j++, values += 8, rows += 8, output += 8)
      store<f64>(output, load<f64>(isMissing(rows) ? getElementAddress(origin, j) : values));
}

/** Writes the factor of P_MM for a low-rank P, given `count` int32 indices. Scratch: count·max(9, rank). */
// prettier-ignore
function factorLowRankSubmatrix(lower: usize, precision: usize, size: i32, rank: i32, missing: usize, count: i32, scratch: usize): void {
  fillVector(lower, count * count, 0);
  for (let a = 0; a < count; a++) {
    const j = loadInt32(missing, a);
    storeFloat64(lower, a * (count + 1), loadFloat64(precision, size * rank + j));
    memory.copy(getElementAddress(scratch, a * rank), getElementAddress(precision, j * rank), getByteLength(rank));
  }
  addGram(lower, scratch, rank, count, rank, -1);
  fillVector(scratch, count, 0);
  factorCholesky(lower, count, scratch, getElementAddress(scratch, count));
}

/** h = (P·r)_M. Scratch: rank. */
// prettier-ignore
function multiplyMissingRows(h: usize, precision: usize, size: i32, rank: i32, missing: usize, count: i32, r: usize, scratch: usize): void {
  const length = rank === DENSE ? size : rank;
  if (rank !== DENSE) {
    // The term of d is zero, since r is zero on M.
    fillVector(scratch, rank, 0);
    for (let j = 0; j < size; j++) addScaled(scratch, getElementAddress(precision, j * rank), rank, -loadFloat64(r, j));
    r = scratch;
  }
  for (let a = 0; a < count; a++) storeFloat64(h, a, computeDotProduct(getElementAddress(precision, length * loadInt32(missing, a)), r, length));
}

/**
 * For `centerCount` centers that share the `precision`, on `columns` of the `filled` rows, writes
 * terms[k][row] = factor·|h − hₖ|² + logFactor·½·ln det P_MM + |M|·shifts[k]. `gradients` has the rows P·(c − origin). With
 * `isRelative`, |h|² is omitted. Scratch: 2·size + m·(m + centerCount + 10), for at most m missing values in a row, and
 * (m + 1)·(rank + 1) more for a low-rank P.
 */
// prettier-ignore
export function computeMarginalTerms(
  terms: usize, filled: usize, rows: usize, rowCount: i32, columnCount: i32, origin: usize, columns: usize, size: i32, precision: usize,
  rank: i32, gradients: usize, centerCount: i32, factor: f64, logFactor: f64, shifts: usize, isRelative: bool, scratch: usize,
): void {
  const missing = getElementAddress(scratch, size);
  const h = getElementAddress(missing, size);
  let previousCount = -1, logTerm: f64 = 0;
  for (let i = 0; i < rowCount; i++) {
    let count = 0;
    for (let j = 0; j < size; j++) {
      const column = loadInt32(columns, j);
      storeFloat64(scratch, j, loadFloat64(filled, i * columnCount + column) - loadFloat64(origin, column));
      if (!isMissing(getElementAddress(rows, i * columnCount + column))) continue;
      if (loadInt32(missing, count) !== j) previousCount = -1;
      storeInt32(missing, count++, j);
    }
    const centers = getElementAddress(h, count), lower = getElementAddress(centers, centerCount * count);
    const rest = getElementAddress(lower, count * count);
    if (count !== previousCount) {
      previousCount = count;
      if (rank === DENSE) factorSubmatrix(lower, precision, size, missing, count, rest);
      else factorLowRankSubmatrix(lower, precision, size, rank, missing, count, rest);
      logTerm = 0;
      for (let a = 0; a < count; a++) {
        logTerm += logFactor * computeLog(loadFloat64(lower, a * (count + 1)));
        for (let k = 0; k < centerCount; k++) storeFloat64(centers, k * count + a, loadFloat64(gradients, k * size + loadInt32(missing, a)));
      }
      solveLower(lower, count, centers, centerCount);
    }
    multiplyMissingRows(h, precision, size, rank, missing, count, scratch, rest);
    solveLower(lower, count, h, 1);
    const common = isRelative ? 0 : computeDotProduct(h, h, count);
    for (let k = 0; k < centerCount; k++) {
      let square = common;
      for (let a = 0; a < count; a++) {
        const center = loadFloat64(centers, k * count + a);
        square += center * (center - 2 * loadFloat64(h, a));
      }
      storeFloat64(terms, k * rowCount + i, factor * square + logTerm + count * loadFloat64(shifts, k));
    }
  }
}

// With Σ = S⁻¹(ridge·I + ZᵀR²Z)S⁻¹ as in LowRankCovariance, Woodbury's identity gives Σ⁻¹ = S(I − ZᵀR·H⁻¹·RZ)S / ridge,
// where H = ridge·I + RZZᵀR has only as many rows as Z.
import { factorCholesky, invertFactor, solveCholesky } from "../../backend/wasm/cholesky.ts";
import {
  computeGram,
  computeLog,
  multiplyMatrices,
  multiplyTransposed,
  scaleColumns,
  scaleRows,
  sumLogs,
  sumMatrices,
  transposeMatrix,
  type MatrixExpression,
} from "../../backend/wasm/products.ts";
import {
  areAllEqual,
  complementIndices,
  computeDotProduct,
  createRange,
  gatherColumns,
  gatherSubmatrix,
  getDiagonal,
  mapValues,
  sumValues,
} from "../../data/matrix.ts";
import { memoize } from "../../data/memoize.ts";
import type { LowRankCovariance } from "../../plan/scoring-plan.ts";
import type { ColumnPrecision, CovarianceOperations, RowSpaceCovariances } from "../covariances.ts";
import { sumRowSquares } from "../dense/form.ts";
import { canonicalizeBasis, type Basis, type RowRange } from "./canonical.ts";

/** A pivot below this fraction of its diagonal element of H is rounding error. */
const MIN_RELATIVE_PIVOT = 1e-14;
/** Elements that the precisions may have beyond two copies of the basis, which they repeat for each class. */
const MAX_EXTRA_LENGTH = 2 ** 24;

const getGram = memoize(({ basis, size }: RowSpaceCovariances) => computeGram(basis, basis.length / size, size));

export function getRangeIndices({ start, roots }: RowRange): Int32Array {
  return createRange(start + roots.length).subarray(start);
}

/** Returns RZZᵀR, given the Gram matrix of the whole basis. */
export function getWeightedGram(gram: Float64Array, gramSize: number, range: RowRange): MatrixExpression {
  return { matrices: [gatherSubmatrix(gram, gramSize, getRangeIndices(range))], scale: range.roots };
}

/** Factors H. Returns undefined if the covariance is singular. */
function factorLowRank(
  gram: Float64Array,
  gramSize: number,
  { start, roots }: RowRange,
  ridge: number,
): LowRankCovariance | undefined {
  const options = { ridge: mapValues(roots, () => ridge), relativeTolerance: MIN_RELATIVE_PIVOT };
  const { factor, skippedColumns } = factorCholesky(
    getWeightedGram(gram, gramSize, { start, roots }),
    roots.length,
    options,
  );
  return ridge > 0 && skippedColumns.length === 0 ? { ridge, start, roots, factor } : undefined;
}

/** Returns the covariances on a basis, or the index of the first that is singular. */
export function factorBasis(
  { rows, gram, ranges }: Basis,
  ridges: readonly number[],
  scale: Float64Array,
  isCanonical: boolean,
): RowSpaceCovariances | number {
  const parts = ranges.map((range, k) => factorLowRank(gram, Math.sqrt(gram.length), range, ridges[k]));
  if (!parts.every((part) => part !== undefined)) return parts.indexOf(undefined);
  return { form: "wide", size: scale.length, scale, basis: rows, parts, isCanonical };
}

/** Returns the same covariances on a canonical basis, or undefined if rounding makes one singular. */
export function canonicalizeCovariances(covariances: RowSpaceCovariances): RowSpaceCovariances | undefined {
  const { size, scale, basis, parts } = covariances;
  const canonical = canonicalizeBasis({ rows: basis, gram: getGram(covariances), ranges: parts }, size);
  const result = factorBasis(
    canonical,
    parts.map(({ ridge }) => ridge),
    scale,
    true,
  );
  return typeof result === "number" ? undefined : result;
}

/** Returns Σ⁻¹ as a diagonal minus B·Bᵀ. */
function invertPart(
  { size, scale, basis }: RowSpaceCovariances,
  { ridge, start, roots, factor }: LowRankCovariance,
): ColumnPrecision {
  const rank = roots.length;
  const columns = scaleColumns(transposeMatrix(basis.subarray(start * size, (start + rank) * size), rank, size), roots);
  const columnScale = mapValues(scale, (value) => value / Math.sqrt(ridge));
  const ridgePrecisions = mapValues(columnScale, (value) => value * value);
  const values = new Float64Array(size * (rank + 1));
  values.set(scaleRows(multiplyTransposed(columns, size, invertFactor(factor, rank), rank, rank), columnScale));
  values.set(ridgePrecisions, size * rank);
  const diagonal = mapValues(sumRowSquares(values, size, rank), (sum, j) => Math.abs(ridgePrecisions[j] - sum));
  const squares = sumRowSquares(columns, size, rank);
  return {
    values,
    rank,
    marginalCondition: 1 + squares.toSorted()[size >> 1] / ridge,
    variances: mapValues(squares, (sum, j) => (ridge + sum) / (scale[j] * scale[j])),
    diagonal,
    sensitivities: mapValues(diagonal, (value, j) => ((rank + 1) * ridgePrecisions[j] ** 2) / value),
  };
}

export function createRowSpaceForm(covariances: RowSpaceCovariances): CovarianceOperations {
  const { form, size, scale, basis, parts, isCanonical } = covariances;
  const basisRowCount = basis.length / size;
  return {
    count: parts.length,
    countValues: () =>
      size + basis.length + sumValues(parts.map(({ factor, roots }) => factor.length / 2 + 2 * roots.length)),
    computeLogDeterminants() {
      const scaleTerm = -2 * sumLogs(scale);
      return Float64Array.from(
        parts,
        ({ ridge, roots, factor }) =>
          scaleTerm + 2 * sumLogs(getDiagonal(factor, roots.length)) + (size - roots.length) * computeLog(ridge),
      );
    },
    createDistanceOperation: (centers, classCount) => ({
      type: "lowRankDistance",
      centers,
      classCount,
      scale,
      basis,
      parts,
    }),
    findShared() {
      const isShared = parts.every(({ ridge, roots }) => ridge === parts[0].ridge && roots.length === basisRowCount);
      return isShared && areAllEqual(parts.map(({ roots }) => roots))
        ? { form, size, scale, basis, parts: [parts[0]], isCanonical }
        : undefined;
    },
    solve(rows, index = 0) {
      const { ridge, start, roots, factor } = parts[index];
      const [rowCount, rank] = [rows.length / size, roots.length];
      const partBasis = basis.subarray(start * size, (start + rank) * size);
      const scaled = scaleColumns(rows, scale);
      const projected = scaleColumns(multiplyTransposed(scaled, rowCount, partBasis, rank, size), roots);
      const explained = multiplyMatrices(
        scaleColumns(solveCholesky(factor, rank, projected), roots),
        rowCount,
        partBasis,
        rank,
        size,
      );
      return mapValues(scaled, (value, i) => ((value - explained[i]) / ridge) * scale[i % size]);
    },
    computeVariance(w) {
      const { ridge, roots } = parts[0];
      const unscaled = mapValues(w, (value, j) => value / scale[j]);
      const image = scaleColumns(multiplyTransposed(unscaled, 1, basis, basisRowCount, size), roots);
      return ridge * computeDotProduct(unscaled, unscaled) + computeDotProduct(image, image);
    },
    invert() {
      if (size * sumValues(parts.map(({ roots }) => roots.length)) > 2 * basis.length + MAX_EXTRA_LENGTH)
        return undefined;
      return {
        precisions: parts.map((part) => invertPart(covariances, part)),
        breakEvenCount: Math.floor(5 * Math.cbrt(basis.length)),
      };
    },
    marginalize(retainedIndices) {
      const rows = gatherColumns(basis, size, retainedIndices);
      const dropped = complementIndices(retainedIndices, size);
      const computePartialGram = (columns: Int32Array): Float64Array =>
        computeGram(gatherColumns(basis, size, columns), basisRowCount, columns.length);
      // Subtracting a few columns is faster than summing the others, and cancels little.
      const gram =
        dropped.length < size / 4
          ? sumMatrices([getGram(covariances), computePartialGram(dropped)], [1, -1])
          : computePartialGram(retainedIndices);
      const ridges = parts.map(({ ridge }) => ridge);
      const result = factorBasis(
        { rows, gram, ranges: parts },
        ridges,
        gatherColumns(scale, size, retainedIndices),
        false,
      );
      return typeof result === "number" ? undefined : result;
    },
  };
}

// Rotates the basis of a wide covariance, which starts as the training residuals, into one that depends only on their
// scatter. The rotation is by the eigenvectors of a Gram matrix, which any rotation of the rows changes in the same way.
import { solveEigenproblem } from "../../backend/wasm/eigen.ts";
import {
  computeGram,
  multiplyMatrices,
  multiplyTransposed,
  scaleColumns,
  scaleRows,
  sumMatrices,
  transposeMatrix,
} from "../../backend/wasm/products.ts";
import {
  createRange,
  findMaximum,
  gatherRows,
  gatherSubmatrix,
  getRow,
  mapValues,
  sumValues,
} from "../../data/matrix.ts";
import type { LowRankCovariance } from "../../plan/scoring-plan.ts";
import { hashInteger } from "../../statistics/random.ts";

/** An eigenvalue below this fraction of the largest is rounding error, as for the direction that centering removes. */
const MIN_RELATIVE_EIGENVALUE = 1e-15;
/** Eigenvalues with a smaller relative difference do not determine their eigenvectors. */
const MIN_RELATIVE_GAP = 1e-8;
/** Normalized roots that differ by less are equal. */
const ROOT_TOLERANCE = 1e-12;

/** The rows of the basis that make up one covariance. */
export type RowRange = Pick<LowRankCovariance, "start" | "roots">;

/** Rows with their Gram matrix, and the range of them that makes up each covariance. */
export interface Basis {
  readonly rows: Float64Array;
  readonly gram: Float64Array;
  readonly ranges: readonly RowRange[];
}

/** Consecutive rows whose roots are proportional in all covariances, so that they can be rotated together. */
interface Segment {
  readonly start: number;
  /** Each row's largest root. */
  readonly weights: number[];
  /** For each covariance, a row's root divided by its weight. */
  readonly roots: Float64Array;
}

function findSegments(ranges: readonly RowRange[], rowCount: number): Segment[] {
  const edges = new Set(ranges.flatMap(({ start, roots }) => [start, start + roots.length]));
  const segments: Segment[] = [];
  for (let row = 0; row < rowCount; row++) {
    const rowRoots = Float64Array.from(ranges, ({ start, roots }) => Math.abs(roots[row - start] ?? 0));
    const weight = findMaximum(rowRoots);
    const roots = mapValues(rowRoots, (root) => root && root / weight);
    const last = segments.at(-1);
    if (last && !edges.has(row) && roots.every((root, k) => Math.abs(root - last.roots[k]) < ROOT_TOLERANCE))
      last.weights.push(weight);
    else segments.push({ start: row, weights: [weight], roots });
  }
  return segments;
}

/** Returns the rows times a fixed, sparse, pseudorandom matrix of as many columns as there are rows. */
function sketchRows(rows: Float64Array, rowCount: number): Float64Array {
  const size = rows.length / rowCount;
  const multipliers = mapValues(createRange(size), (j) => hashInteger(j + 1) / 2 ** 31);
  const sketch = new Float64Array(rowCount * rowCount);
  for (let i = 0; i < rowCount; i++) {
    for (let start = 0; start < size; start += rowCount) {
      const width = Math.min(rowCount, size - start);
      for (let j = 0; j < width; j++) sketch[i * rowCount + j] += multipliers[start + j] * rows[i * size + start + j];
    }
  }
  return sketch;
}

/** Returns the eigenvectors of the nonzero eigenvalues, descending, and whether two of those eigenvalues are equal. */
function findLeadingVectors(matrix: Float64Array, size: number): { vectors: Float64Array; hasTie: boolean } {
  const { values, vectors } = solveEigenproblem(matrix, size);
  const retained = createRange(size)
    .filter((i) => values[i] > MIN_RELATIVE_EIGENVALUE * values[size - 1])
    .reverse();
  return {
    vectors: gatherRows(vectors, size, retained),
    hasTie: retained.some((i) => values[i + 1] - values[i] < MIN_RELATIVE_GAP * values[i]),
  };
}

/** Returns the Gram matrix under fixed, pseudorandom column weights. Unlike a sketch, that keeps the rank of sparse rows. */
function computeReweightedGram(rows: Float64Array, weights: Float64Array): Float64Array {
  const size = rows.length / weights.length;
  const multipliers = mapValues(createRange(size), (j) => 1 + Math.abs(hashInteger(j + 1)) / 2 ** 31);
  return computeGram(scaleColumns(scaleRows(rows, weights), multipliers), weights.length, size);
}

/** Returns the matrix that maps a segment's rows to their canonical form. It has at least one row. */
function computeRotation(rows: Float64Array, gram: Float64Array, weights: Float64Array): Float64Array {
  const rowCount = weights.length;
  // The sketch separates equal eigenvalues, whose eigenvectors would otherwise depend on the rows, and fixes the signs.
  const sketch = scaleRows(sketchRows(rows, rowCount), weights);
  const matrix = sumMatrices([
    scaleColumns(scaleRows(gram, weights), weights),
    computeGram(sketch, rowCount, rowCount),
  ]);
  const { vectors, hasTie } = findLeadingVectors(matrix, rowCount);
  const rotation = hasTie ? findLeadingVectors(computeReweightedGram(rows, weights), rowCount).vectors : vectors;
  if (rotation.length === 0) return new Float64Array(rowCount);
  const sums = mapValues(weights, (_, i) => sumValues(getRow(sketch, rowCount, i)));
  const signs = mapValues(multiplyTransposed(sums, 1, rotation, rotation.length / rowCount, rowCount), (sum) =>
    sum < 0 ? -1 : 1,
  );
  return scaleColumns(scaleRows(rotation, signs), weights);
}

/** Returns a basis for the same covariances, from which the original rows cannot be recovered beyond their scatter. */
export function canonicalizeBasis({ rows, gram, ranges }: Basis, size: number): Basis {
  const rowCount = rows.length / size;
  const segments = findSegments(ranges, rowCount).map((segment) => {
    const [start, end] = [segment.start, segment.start + segment.weights.length];
    const segmentGram = gatherSubmatrix(gram, rowCount, createRange(end).subarray(start));
    const rotation = computeRotation(
      rows.subarray(start * size, end * size),
      segmentGram,
      Float64Array.from(segment.weights),
    );
    return { ...segment, end, rotation, rank: rotation.length / (end - start) };
  });
  const newRowCount = sumValues(segments.map(({ rank }) => rank));

  function rotateRows(matrix: Float64Array): Float64Array {
    const width = matrix.length / rowCount;
    const blocks = segments.map(({ start, end, rotation, rank }) =>
      multiplyMatrices(rotation, rank, matrix.subarray(start * width, end * width), end - start, width),
    );
    if (blocks.length === 1) return blocks[0];
    const result = new Float64Array(newRowCount * width);
    blocks.reduce((offset, block) => (result.set(block, offset), offset + block.length), 0);
    return result;
  }

  return {
    rows: rotateRows(rows),
    gram: rotateRows(transposeMatrix(rotateRows(gram), newRowCount, rowCount)),
    ranges: ranges.map(({ start, roots }, k) => ({
      start: sumValues(segments.map(({ end, rank }) => (end <= start ? rank : 0))),
      roots: Float64Array.from(
        segments
          .filter((segment) => segment.start >= start && segment.end <= start + roots.length)
          .flatMap((segment) => Array.from({ length: segment.rank }, () => segment.roots[k])),
      ),
    })),
  };
}

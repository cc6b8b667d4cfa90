// Rows to tune on when there are only moments. Given its class moments, a Gaussian sample is a uniformly random rotation
// of any other sample with those moments, so tuning on a seeded rotation is equivalent to tuning on the rows themselves.
import { factorCholesky, invertFactor } from "../backend/wasm/cholesky.ts";
import { computeGram, multiplyMatrices, scaleColumns, sumMatrices, transposeMatrix } from "../backend/wasm/products.ts";
import type { Dataset } from "../data/dataset.ts";
import {
  computeDotProduct,
  createRange,
  gatherRows,
  gatherSubmatrix,
  getRow,
  mapValues,
  sumValues,
} from "../data/matrix.ts";
import { createDenseTable } from "../data/table.ts";
import { createIndexArray } from "../data/types.ts";
import type { ClassMean } from "../plan/pass.ts";
import { getClasses } from "../statistics/moments.ts";
import { createNormalGenerator } from "../statistics/random.ts";
import type { EstimationContext } from "./estimation-context.ts";

// A scatter of more rows is simulated with about this many per column, or fewer if that exceeds SAMPLE_LENGTH elements.
const MAX_ROWS_PER_COLUMN = 20;
const MIN_ROWS_PER_COLUMN = 3;
const SAMPLE_LENGTH = 2 ** 23;
const MIN_ROW_LIMIT = 1000;
/** Directions beyond the rank that the row count allows are rounding error if they hold less of the variance than this. */
const MAX_NEGLIGIBLE_FRACTION = 1e-6;

/** Returns R with RᵀR = scatter, without the rows beyond `maxRank` if those are rounding error. */
function factorScatter(scatter: Float64Array, scale: Float64Array, maxRank: number): Float64Array {
  const size = scale.length;
  const root = transposeMatrix(factorCholesky({ matrices: [scatter], scale }, size).factor, size, size);
  const norms = mapValues(scale, (_, i) => computeDotProduct(getRow(root, size, i), getRow(root, size, i)));
  const order = createRange(size)
    .filter((i) => norms[i] > 0)
    .sort((i, j) => norms[j] - norms[i] || i - j);
  const excess = sumValues(mapValues(order.subarray(maxRank), (i) => norms[i]));
  const rowIndices =
    excess <= MAX_NEGLIGIBLE_FRACTION * sumValues(norms) ? order.slice(0, maxRank).sort() : order.sort();
  return scaleColumns(
    gatherRows(root, size, rowIndices),
    mapValues(scale, (value) => 1 / value),
  );
}

/**
 * Returns `rank` random vectors that sum to zero in each class, one per row. They are orthonormal if that is possible, and
 * otherwise on average, as for decayed statistics, whose rank can exceed their effective row count.
 */
function createRotation(rank: number, classSizes: readonly number[], nextNormal: () => number): Float64Array {
  const rowCount = sumValues(classSizes);
  const vectors = mapValues(new Float64Array(rank * rowCount), nextNormal);
  for (let start = 0; start < vectors.length;) {
    for (const size of classSizes) {
      const values = vectors.subarray(start, (start += size));
      const mean = sumValues(values) / size;
      for (let i = 0; i < size; i++) values[i] -= mean;
    }
  }
  const degreesOfFreedom = rowCount - classSizes.length;
  if (rank > degreesOfFreedom) return sumMatrices([vectors], [1 / Math.sqrt(degreesOfFreedom)]);
  const ridge = new Float64Array(rank).fill(1e-13 * rowCount);
  const { factor } = factorCholesky(computeGram(vectors, rank, rowCount), rank, { ridge, relativeTolerance: 0 });
  return multiplyMatrices(invertFactor(factor, rank), rank, vectors, rank, rowCount);
}

function countRows(classes: readonly ClassMean[], rowLimit: number): number[] {
  const classLimit = Math.max(MIN_ROWS_PER_COLUMN, Math.ceil(rowLimit / classes.length));
  const totalCount = sumValues(classes.map(({ rowCount }) => rowCount));
  const fraction = Math.min(1, rowLimit / totalCount);
  return classes.map(({ rowCount }) => Math.round(Math.max(Math.min(rowCount, classLimit), fraction * rowCount)));
}

/** Returns unweighted rows with the means and covariances of the context's moments. The same moments give the same rows. */
export function simulateRows(context: EstimationContext): Dataset {
  const { moments, usedColumns, means } = context;
  const { columnCount, classes, scatters } = moments;
  const size = usedColumns.length;
  // LDA depends only on the sum, so pooled and per-class statistics give the same model.
  const parts = context.settings.isPerClass
    ? classes.map((mean, k) => ({ partClasses: [mean], scatter: scatters[k] }))
    : [{ partClasses: classes, scatter: sumMatrices(scatters) }];
  const rowsPerColumn = Math.min(MAX_ROWS_PER_COLUMN, SAMPLE_LENGTH / (parts.length * size * columnCount));
  const rowLimit = Math.max(MIN_ROW_LIMIT / parts.length, Math.max(MIN_ROWS_PER_COLUMN, rowsPerColumn) * size);
  const partSizes = parts.map(({ partClasses }) => countRows(partClasses, rowLimit));
  const classSizes = partSizes.flat();
  const classIndices = createIndexArray(sumValues(classSizes), classes.length);
  const values = new Float64Array(classIndices.length * columnCount);
  for (let k = 0, row = 0; k < classes.length; k++) {
    for (let i = 0; i < classSizes[k]; i++, row++) {
      classIndices[row] = k;
      values.set(getRow(means, columnCount, k), row * columnCount);
    }
  }

  const nextNormal = createNormalGenerator();
  let start = 0;
  parts.forEach(({ partClasses, scatter }, index) => {
    const rowCount = sumValues(partSizes[index]);
    const degreesOfFreedom = rowCount - partClasses.length;
    const root = factorScatter(
      gatherSubmatrix(scatter, columnCount, usedColumns),
      context.computeScale(),
      degreesOfFreedom,
    );
    const rank = degreesOfFreedom > 0 ? root.length / size : 0;
    if (rank > 0) {
      const rotation = transposeMatrix(createRotation(rank, partSizes[index], nextNormal), rank, rowCount);
      const deviations = multiplyMatrices(rotation, rowCount, root, rank, size);
      const sourceDegrees = sumValues(partClasses.map((mean) => mean.weight * (1 - 1 / mean.rowCount)));
      const factor = Math.sqrt(degreesOfFreedom / sourceDegrees);
      for (let i = 0; i < rowCount; i++) {
        for (let j = 0; j < size; j++)
          values[(start + i) * columnCount + usedColumns[j]] += factor * deviations[i * size + j];
      }
    }
    start += rowCount;
  });
  const table = createDenseTable(values, classIndices.length, columnCount);
  return { table, classes: getClasses(moments), classIndices, weights: undefined };
}

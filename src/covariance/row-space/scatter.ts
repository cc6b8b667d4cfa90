import { computeColumnGram, computeSquaredNorm, scaleColumns, scaleRows } from "../../backend/wasm/products.ts";
import { computeResidualGram, computeResiduals, type Residuals } from "../../backend/wasm/rows.ts";
import { findWeightedRows, type Dataset } from "../../data/dataset.ts";
import { checkSize, MAX_ELEMENT_COUNTS } from "../../data/limits.ts";
import { createRange, gatherSubmatrix, getRow, mapValues, sumValues } from "../../data/matrix.ts";
import { createDenseScatter } from "../dense/scatter.ts";
import type { EstimationContext, ScatterCoefficients } from "../estimation-context.ts";
import type { ScatterRepresentation } from "../scatter.ts";
import { canonicalizeBasis, type RowRange } from "./canonical.ts";
import { factorBasis, getRangeIndices, getWeightedGram } from "./form.ts";

// From this many rows, with at most this many columns per row, a pooled covariance is returned dense. Stored, that is no larger
// than its basis and factor, and avoids the eigendecomposition that makes a basis canonical.
const MIN_DENSE_ROW_COUNT = 256;
const MAX_DENSE_COLUMNS_PER_ROW = 2.4;

/** Scatter as the scaled residual rows Z, for more columns than rows. All computation uses ZZᵀ. */
export function createRowSpaceScatter(context: EstimationContext, dataset: Dataset): ScatterRepresentation {
  const { table, classIndices, weights } = dataset;
  const rowIndices = findWeightedRows(dataset).sort((i, j) => classIndices[i] - classIndices[j] || i - j);
  const [size, rowCount] = [context.usedColumns.length, rowIndices.length];
  const residuals: Residuals = {
    table,
    rowIndices,
    columnIndices: context.usedColumns,
    centers: context.getUsedMeans(),
    centerIndices: classIndices,
    scale: context.computeScale(),
  };
  const classStarts = [0];
  for (const mean of context.moments.classes) classStarts.push(classStarts.at(-1)! + mean.rowCount);
  let cachedGram: Float64Array | undefined;
  const getGram = (): Float64Array => (cachedGram ??= computeResidualGram(residuals));

  /** Returns the rows of Z in a matrix, with the square root of each one's coefficient. */
  function getRowRange({ index, classScatter, pooledScatter }: ScatterCoefficients): RowRange {
    const isSingleClass = pooledScatter === 0 && context.covarianceCount > 1;
    const [start, end] = isSingleClass ? [classStarts[index], classStarts[index + 1]] : [0, rowCount];
    const roots = mapValues(rowIndices.subarray(start, end), (i) =>
      Math.sqrt((weights?.[i] ?? 1) * (pooledScatter + (classIndices[i] === index ? classScatter : 0))),
    );
    return { start, roots };
  }

  const prefersDenseForm =
    !context.settings.isPerClass &&
    !context.settings.isTransient &&
    rowCount >= MIN_DENSE_ROW_COUNT &&
    size <= MAX_DENSE_COLUMNS_PER_ROW * rowCount &&
    size * size <= MAX_ELEMENT_COUNTS.covariances;

  function computePooledScatter(): Float64Array {
    const { roots } = getRowRange({ index: 0, classScatter: 0, pooledScatter: 1 });
    const rows = scaleRows(computeResiduals({ ...residuals, scale: new Float64Array(size).fill(1) }), roots);
    return computeColumnGram(rows, rowCount, size);
  }

  return {
    canPool: context.covarianceCount * rowCount * rowCount <= MAX_ELEMENT_COUNTS.covariances,
    factorCovariances(allCoefficients) {
      if (allCoefficients.some(({ ridge }) => ridge === 0)) return { form: "singular", index: 0, columns: [] };
      // With γ = 1 the covariances are diagonal, so the basis is one row of zeros.
      const isDiagonal = allCoefficients.every(({ classScatter, pooledScatter }) => classScatter + pooledScatter === 0);
      if (prefersDenseForm && !isDiagonal) {
        const dense = createDenseScatter(context, [computePooledScatter()]).factorCovariances(allCoefficients);
        if (dense.form === "dense") return dense;
      }
      const zero = new Float64Array(1);
      const ranges = allCoefficients.map(isDiagonal ? () => ({ start: 0, roots: zero }) : getRowRange);
      const length = sumValues(ranges.map(({ roots }) => roots.length ** 2));
      checkSize(
        "covariances",
        "the covariances of a wide table",
        [length],
        (formatOption) => `Set ${formatOption("pooling")} to 0, or use LDA.`,
      );
      const basis = isDiagonal
        ? { rows: new Float64Array(size), gram: zero, ranges }
        : { rows: computeResiduals(residuals), gram: getGram(), ranges };
      const isCanonical = !context.settings.isTransient;
      const ridges = allCoefficients.map(({ ridge }) => ridge);
      const result = factorBasis(
        isCanonical ? canonicalizeBasis(basis, size) : basis,
        ridges,
        residuals.scale,
        isCanonical,
      );
      return typeof result === "number" ? { form: "singular", index: result, columns: [] } : result;
    },
    computeSquaredNorm: (coefficients) =>
      computeSquaredNorm(getWeightedGram(getGram(), rowCount, getRowRange(coefficients))),
    prepareRidgePaths(queries) {
      const firstCenter = rowCount + queries.rowCount;
      const gramSize = firstCenter + queries.centerCount;
      const gram = computeResidualGram(residuals, [queries.rows, queries.centers]);
      const [queryIndices, centerIndices] = [
        createRange(firstCenter).subarray(rowCount),
        createRange(gramSize).subarray(firstCenter),
      ];
      const allDistances = mapValues(gatherSubmatrix(gram, gramSize, centerIndices, queryIndices), (product, i) => {
        const [center, query] = [centerIndices[Math.floor(i / queries.rowCount)], queryIndices[i % queries.rowCount]];
        return gram[query * (gramSize + 1)] - 2 * product + gram[center * (gramSize + 1)];
      });
      return (coefficients, usesAllCenters) => {
        const { index } = coefficients;
        const range = getRowRange(coefficients);
        const project = (indices: Int32Array): Float64Array =>
          scaleColumns(gatherSubmatrix(gram, gramSize, indices, getRangeIndices(range)), range.roots);
        const selectedCenters = usesAllCenters ? centerIndices : centerIndices.subarray(index, index + 1);
        return {
          matrix: getWeightedGram(gram, gramSize, range),
          queries: {
            ...queries,
            rows: project(queryIndices),
            centers: project(selectedCenters),
            centerCount: selectedCenters.length,
          },
          lowRank: {
            euclideanDistances: usesAllCenters ? allDistances : getRow(allDistances, queries.rowCount, index),
            nullity: size - range.roots.length,
          },
        };
      };
    },
  };
}

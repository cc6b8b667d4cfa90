// Projects a very wide table onto the span of its rows, so that tuning reads its columns once instead of once per fold.
import { factorCholesky } from "../../backend/wasm/cholesky.ts";
import { scaleColumns } from "../../backend/wasm/products.ts";
import { computeResidualGram } from "../../backend/wasm/rows.ts";
import { findWeightedRows, type Dataset } from "../../data/dataset.ts";
import { getRow, mapValues, subtractRow } from "../../data/matrix.ts";
import { createDenseTable } from "../../data/table.ts";
import type { EstimationContext } from "../estimation-context.ts";

// From these sizes, the projection saves time and its target is close enough to that of the fit.
const MIN_COLUMNS_PER_ROW = 4;
const MIN_DEGREES_OF_FREEDOM = 30;
/** Relative increase of each residual's squared norm, which keeps the Cholesky factorization stable on dependent rows. */
const JITTER = 1e-12;

/** Only a covariance that all classes share is unaffected by the directions outside the row space. */
export function shouldProjectOntoRowSpace({ settings, usedColumns, rowCount, classCount }: EstimationContext): boolean {
  const isVeryWide =
    usedColumns.length >= MIN_COLUMNS_PER_ROW * rowCount && rowCount - classCount >= MIN_DEGREES_OF_FREEDOM;
  return isVeryWide && !settings.isPerClass && !settings.diagonal;
}

/**
 * Returns D^−½ for all folds. The within-class variance depends on the held-out labels, so it uses the total variance,
 * capped at 1 + (√(K − 1) + 3)² / (n − K) times the within-class variance, so that a discriminating column keeps its weight.
 */
function computeLabelIndependentScale(context: EstimationContext): Float64Array {
  if (context.settings.target === "identity") return context.computeScale();
  const { rowCount, classCount, target, within, total } = context;
  const root = Math.sqrt(classCount - 1) + 3;
  const maxRatio = 1 + (root * root) / (rowCount - classCount);
  return mapValues(target, (variance, i) => 1 / Math.sqrt(variance * Math.min(maxRatio, total[i] / within[i])));
}

/** Returns the rows, scaled so that the target is the identity, in an orthonormal basis of their span. */
export function projectOntoRowSpace(context: EstimationContext, dataset: Dataset): Dataset {
  const { table, classIndices } = dataset;
  const { usedColumns } = context;
  const rowIndices = findWeightedRows(dataset);
  const centers = context.getUsedMeans();
  const scale = computeLabelIndependentScale(context);
  // The residuals come first and separately from the means, so that distant classes cost them no digits.
  const meanDifferences = scaleColumns(subtractRow(centers, getRow(centers, usedColumns.length, 0)), scale);
  const residuals = { table, rowIndices, columnIndices: usedColumns, centers, centerIndices: classIndices, scale };
  const gram = computeResidualGram(residuals, [meanDifferences]);
  const size = rowIndices.length + context.classCount;
  for (let i = 0; i < rowIndices.length; i++) gram[i * (size + 1)] *= 1 + JITTER;
  const { factor } = factorCholesky(gram, size);
  const values = new Float64Array(table.rowCount * size);
  rowIndices.forEach((row, i) => {
    const meanStart = (rowIndices.length + classIndices[row]) * size;
    for (let j = 0; j < size; j++) values[row * size + j] = factor[i * size + j] + factor[meanStart + j];
  });
  return { ...dataset, table: createDenseTable(values, table.rowCount, size) };
}

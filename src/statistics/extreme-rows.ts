// Finds the rows whose squares would erase the digits of the others if they were added to a scatter and subtracted again.
import type { Dataset } from "../data/dataset.ts";
import { findWeightedRows } from "../data/dataset.ts";
import { averageRows, createRange, mapValues, normalizeWeights, sumValues } from "../data/matrix.ts";
import { createDenseTable, readValues, SelectionTable } from "../data/table.ts";
import { encodeLabels } from "../data/labels.ts";
import type { Label } from "../data/types.ts";
import type { Moments } from "../plan/pass.ts";
import { computeColumnSums, computeMeans, getClassWeights, getScatterDiagonals } from "./moments.ts";

/** A row is extreme if it would multiply a column's sum of squares by this. A smaller one costs under 5 of 16 digits. */
const EXTREME_RATIO = 2 ** 16;
const SAMPLE_ROW_COUNT = 33;
/** The quantile of a sample's deviations that stands for its spread. */
const SPREAD_QUANTILE = 0.85;

export interface WeightedRow<L extends Label = Label> {
  readonly label: L;
  readonly weight: number;
  readonly values: Float64Array;
}

/** The moments of all rows. Running statistics that keep extreme rows apart also provide the moments of the other rows. */
export interface TotalMoments<L extends Label = Label> extends Moments<L> {
  readonly withoutExtremeRows?: Moments<L>;
}

/** A row is extreme if weight·(value − center)² exceeds `maxSquares` in a column where that is positive. */
export interface Limits {
  readonly center: Float64Array;
  readonly maxSquares: Float64Array;
}

export function computeLimits(moments: Moments): Limits {
  const means = computeMeans(moments);
  const { total } = computeColumnSums(moments, means, getScatterDiagonals(moments));
  return {
    center: averageRows(means, normalizeWeights(getClassWeights(moments))),
    maxSquares: mapValues(total, (sum) => EXTREME_RATIO * sum),
  };
}

/** Returns limits that a few extreme rows of the batch itself do not affect. */
export function estimateLimits(dataset: Dataset, moments: Moments): Limits {
  const rows = findWeightedRows(dataset);
  const count = Math.min(rows.length, SAMPLE_ROW_COUNT);
  const values = readValues(
    new SelectionTable(
      dataset.table,
      createRange(count).map((i) => rows[Math.floor((i * rows.length) / count)]),
    ),
  );
  const { columnCount } = moments;
  const [center, maxSquares, column] = [columnCount, columnCount, count].map((length) => new Float64Array(length));
  const scale = EXTREME_RATIO * sumValues(getClassWeights(moments));
  for (let j = 0; j < columnCount; j++) {
    for (let i = 0; i < count; i++) column[i] = values[i * columnCount + j];
    center[j] = column.sort()[count >> 1];
    for (let i = 0; i < count; i++) column[i] = (column[i] - center[j]) * (column[i] - center[j]);
    maxSquares[j] = scale * column.sort()[Math.floor(SPREAD_QUANTILE * (count - 1))];
  }
  return { center, maxSquares };
}

export function isExtreme({ center, maxSquares }: Limits, values: Float64Array, weight: number): boolean {
  for (let j = 0; j < center.length; j++) {
    const deviation = values[j] - center[j];
    if (weight * deviation * deviation > maxSquares[j] && maxSquares[j] > 0) return true;
  }
  return false;
}

/** Returns false if no row of these moments can be extreme. */
export function mayHaveExtremeRow(
  { center, maxSquares }: Limits,
  { classes, scatters, columnCount }: Moments,
): boolean {
  for (let j = 0; j < columnCount; j++) {
    let sum = 0;
    for (const scatter of scatters) sum += scatter[j * (columnCount + 1)];
    for (const { weight, origin, offset } of classes) {
      const deviation = origin[j] + offset[j] - center[j];
      sum += weight * deviation * deviation;
    }
    if (sum > maxSquares[j] && maxSquares[j] > 0) return true;
  }
  return false;
}

export function copyRow<L extends Label>(
  { table, classes, classIndices, weights }: Dataset<L>,
  row: number,
): WeightedRow<L> {
  const values = new Float64Array(table.columnCount);
  table.copyRow(row, values, 0);
  return { label: classes[classIndices[row]], weight: weights?.[row] ?? 1, values };
}

/** Returns the indices of the extreme rows. It stops at `maxCount`. */
export function findExtremeRows(limits: Limits, { table, weights }: Dataset, maxCount: number): number[] {
  const values = new Float64Array(table.columnCount);
  const rowIndices: number[] = [];
  for (let row = 0; row < table.rowCount && rowIndices.length < maxCount; row++) {
    table.copyRow(row, values, 0);
    if (isExtreme(limits, values, weights?.[row] ?? 1)) rowIndices.push(row);
  }
  return rowIndices;
}

export function createDataset<L extends Label>(rows: readonly WeightedRow<L>[], columnCount: number): Dataset<L> {
  const values = new Float64Array(rows.length * columnCount);
  rows.forEach((row, i) => values.set(row.values, i * columnCount));
  return {
    ...encodeLabels(rows.map(({ label }) => label)),
    table: createDenseTable(values, rows.length, columnCount),
    weights: Float64Array.from(rows, ({ weight }) => weight),
  };
}

// One row of 999999 in every column makes the columns look dependent, although they are not on the other rows.
import { factorCholesky } from "../backend/wasm/cholesky.ts";
import { sumMatrices } from "../backend/wasm/products.ts";
import { selectWeightedRows, type Dataset } from "../data/dataset.ts";
import { gatherColumns, gatherSubmatrix, mapValues } from "../data/matrix.ts";
import { readValues } from "../data/table.ts";
import type { Estimator, Moments } from "../plan/pass.ts";
import { computeMoments, getClasses } from "../statistics/moments.ts";
import { requestPass } from "../statistics/passes.ts";
import { SMALL_PIVOT } from "./dense/rank.ts";
import type { EstimationContext } from "./estimation-context.ts";

/** The sample that shows a column's typical deviation. */
const SAMPLE_ROW_COUNT = 32;
/** The sample that shows the rank has this many more rows per column. */
const ROWS_PER_COLUMN = 4;
/** A deviation is extreme if it exceeds the median deviation by this factor. */
const EXTREME_RATIO = 1000;

function* requestSample({ moments, rowCount }: EstimationContext, sampleSize: number): Estimator<Dataset> {
  const fractions = new Float64Array(moments.classes.length).fill(sampleSize / rowCount);
  const sample = yield* requestPass({
    type: "rows",
    classes: getClasses(moments),
    fractions,
    typicalRowCount: sampleSize,
  });
  return selectWeightedRows(sample);
}

function findMedian(values: Float64Array): number {
  return values.toSorted()[values.length >> 1];
}

/** Returns each row's absolute deviation from the median of one column. */
function computeDeviations(values: Float64Array, columnCount: number, column: number): Float64Array {
  const columnValues = gatherColumns(values, columnCount, Int32Array.of(column));
  const median = findMedian(columnValues);
  return mapValues(columnValues, (value) => Math.abs(value - median));
}

/** Returns those of `columns` that are independent in `scatter`, which is on the columns in use. */
function selectIndependentColumns(
  { usedColumns }: EstimationContext,
  scatter: Float64Array,
  columns: Int32Array,
): number[] {
  const { skippedColumns } = factorCholesky(scatter, usedColumns.length, { relativeTolerance: SMALL_PIVOT });
  return [...columns].filter((column) => !skippedColumns.includes(usedColumns.indexOf(column)));
}

/** As `findMaskedColumns`, given the moments of all rows but the extreme ones. */
export function findMaskedColumnsInMoments(
  context: EstimationContext,
  redundant: Int32Array,
  moments: Moments | undefined,
): number[] {
  if (!moments?.classes.length) return [];
  const scatter = gatherSubmatrix(sumMatrices(moments.scatters), moments.columnCount, context.usedColumns);
  return selectIndependentColumns(context, scatter, redundant);
}

/** Returns those of the `redundant` columns that are independent without the rows that have extreme values in them. */
export function* findMaskedColumns(context: EstimationContext, redundant: Int32Array): Estimator<number[]> {
  const { usedColumns, total, totalWeight, classCount } = context;
  const { columnCount } = context.moments;
  const firstValues = readValues((yield* requestSample(context, SAMPLE_ROW_COUNT)).table);
  const dominated = redundant.filter((column) => {
    const limit = EXTREME_RATIO * findMedian(computeDeviations(firstValues, columnCount, column));
    return limit > 0 && limit * limit * totalWeight < total[usedColumns.indexOf(column)];
  });
  if (dominated.length === 0) return [];

  const sample = yield* requestSample(context, SAMPLE_ROW_COUNT + ROWS_PER_COLUMN * (usedColumns.length + classCount));
  const values = readValues(sample.table);
  const weights = new Float64Array(sample.table.rowCount).fill(1);
  for (const column of dominated) {
    const deviations = computeDeviations(values, columnCount, column);
    const limit = EXTREME_RATIO * findMedian(deviations);
    deviations.forEach((deviation, row) => deviation > limit && (weights[row] = 0));
  }
  const [scatter] = computeMoments({ ...sample, weights }, "pooled", usedColumns).scatters;
  return selectIndependentColumns(context, scatter, dominated);
}

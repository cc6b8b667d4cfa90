// Class moments from rows, and the quantities derived from them.
import { accumulateMoments } from "../backend/wasm/moments.ts";
import { computeColumnGram, scaleRows } from "../backend/wasm/products.ts";
import type { Dataset } from "../data/dataset.ts";
import { checkMomentsSize } from "../data/limits.ts";
import { averageRows, getDiagonal, mapValues, normalizeWeights, subtractRow } from "../data/matrix.ts";
import { SelectionTable } from "../data/table.ts";
import type { Label } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatColumns } from "../errors/format.ts";
import type { Moments, ScatterForm } from "../plan/pass.ts";

/** A smaller sum of squares has lost digits to underflow, and its reciprocal is near overflow. */
export const MIN_SQUARE = 1e-290;

export function createSquareRangeError(
  kind: "overflow" | "underflow",
  column?: number,
  features?: readonly string[],
): DiscriminantError {
  const subject = column === undefined ? "a column or the weights" : formatColumns([column], features);
  const message = `The squares of ${subject} ${kind} float64. Rescale the values to a standard deviation between 1e-140 and 1e140.`;
  return new DiscriminantError("OUT_OF_RANGE", message, { column });
}

/** Returns the moments of a dataset. Throws for the first value of the source table that is not a finite number. */
export function computeMoments<L extends Label>(
  dataset: Dataset<L>,
  form: ScatterForm,
  columnIndices?: Int32Array,
  isFloat32?: boolean,
): Moments<L> {
  const { table, classes } = dataset;
  checkMomentsSize(form, columnIndices?.length ?? table.columnCount, classes.length);
  const moments = accumulateMoments(dataset, { form, columnIndices, isFloat32 });
  if (moments) return moments;
  throw (
    (table instanceof SelectionTable ? table.source : table).findInvalidValue() ?? createSquareRangeError("overflow")
  );
}

export function getClasses<L extends Label>({ classes }: Moments<L>): L[] {
  return classes.map(({ label }) => label);
}

export function getClassWeights({ classes }: Moments): number[] {
  return classes.map(({ weight }) => weight);
}

export function getScatterDiagonals({ form, columnCount, scatters }: Moments): readonly Float64Array[] {
  return form === "diagonal" ? scatters : scatters.map((scatter) => getDiagonal(scatter, columnCount));
}

/** Returns the class means, K × p. */
export function computeMeans({ classes, columnCount }: Moments): Float64Array {
  const means = new Float64Array(classes.length * columnCount);
  classes.forEach(({ origin, offset }, k) => {
    for (let j = 0; j < columnCount; j++) means[k * columnCount + j] = origin[j] + offset[j];
  });
  return means;
}

/** Returns Σ weights[k]·(μₖ − m)(μₖ − m)ᵀ, where m is the weighted average of the class `means`. */
export function computeBetweenScatter(means: Float64Array, weights: ArrayLike<number>): Float64Array {
  const size = means.length / weights.length;
  const deviations = scaleRows(
    subtractRow(means, averageRows(means, normalizeWeights(weights))),
    mapValues(weights, Math.sqrt),
  );
  return computeColumnGram(deviations, weights.length, size);
}

/** Each column's within-class and total sum of squares, and the maximum magnitude of its class means. */
export interface ColumnSums {
  readonly within: Float64Array;
  readonly total: Float64Array;
  readonly magnitude: Float64Array;
}

export function computeColumnSums(
  { classes, columnCount }: Moments,
  means: Float64Array,
  diagonals: readonly Float64Array[],
): ColumnSums {
  const [within, total, magnitude, grandMean] = [0, 1, 2, 3].map(() => new Float64Array(columnCount));
  let cumulativeWeight = 0;
  classes.forEach(({ weight }, k) => {
    const fraction = weight / (cumulativeWeight + weight);
    for (let j = 0; j < columnCount; j++) {
      const deviation = means[k * columnCount + j] - grandMean[j];
      grandMean[j] += deviation * fraction;
      total[j] += cumulativeWeight * fraction * deviation * deviation;
      magnitude[j] = Math.max(magnitude[j], Math.abs(means[k * columnCount + j]));
    }
    cumulativeWeight += weight;
  });
  for (const diagonal of diagonals) for (let j = 0; j < columnCount; j++) within[j] += diagonal[j];
  for (let j = 0; j < columnCount; j++) total[j] += within[j];
  return { within, total, magnitude };
}

export function rejectOverflow({ scatters, columnCount }: Moments, features: readonly string[] | undefined): void {
  for (const scatter of scatters) {
    for (let j = 0; j < columnCount; j++)
      if (!Number.isFinite(scatter[j * (columnCount + 1)])) throw createSquareRangeError("overflow", j, features);
  }
}

/** Throws for a column that varies but whose squares underflow, since it would be mistaken for a constant. */
export function rejectUnderflow(moments: Moments, features: readonly string[] | undefined): void {
  const { classes, columnCount } = moments;
  const diagonals = getScatterDiagonals(moments);
  for (let j = 0; j < columnCount; j++) {
    if (diagonals.some((diagonal) => diagonal[j] >= MIN_SQUARE)) continue;
    const differences = classes.map(({ origin }) => origin[j] - classes[0].origin[j]);
    const isVarying =
      classes.some(({ offset }, k) => offset[j] !== 0 || differences[k] !== 0) ||
      diagonals.some((diagonal) => diagonal[j] > 0);
    if (isVarying && differences.every((difference) => difference * difference < MIN_SQUARE)) {
      throw createSquareRangeError("underflow", j, features);
    }
  }
}

/** Sets row and column `column` of a scatter to zero, in place. */
export function zeroScatterColumn(scatter: Float64Array, size: number, column: number): void {
  for (let i = 0; i < size; i++) scatter[i * size + column] = scatter[column * size + i] = 0;
}

// Compares consecutive estimates of an iteration.
import { sumMatrices } from "../backend/wasm/products.ts";
import { mapValues, sumValues } from "../data/matrix.ts";
import type { Imputation, Moments } from "../plan/pass.ts";
import { computeColumnSums, computeMeans, getClassWeights, getScatterDiagonals } from "../statistics/moments.ts";

/** A variance below this fraction of the squared mean is rounding error, which never settles. */
const MIN_RELATIVE_VARIANCE = 1e-20;

/** Weights that shrink a variance below this fraction of its first estimate would take it to 0. */
const MIN_VARIANCE_RATIO = 1e-4;

/** Returns whether the variance of one of `columns` is vanishing: in any class if `isPerClass`, and otherwise pooled. */
export function hasCollapsed(first: Moments, current: Moments, columns: Int32Array, isPerClass: boolean): boolean {
  const [before, after] = [first, current].map((moments) =>
    isPerClass ? getScatterDiagonals(moments) : [sumMatrices(getScatterDiagonals(moments))],
  );
  return after.some((diagonal, k) => columns.some((j) => diagonal[j] < MIN_VARIANCE_RATIO * before[k][j]));
}

/** Returns whether no mean or covariance differs by more than `tolerance`, in pooled standard deviations. */
export function areMomentsClose(previous: Moments, current: Moments, tolerance: number): boolean {
  const { form, columnCount, classes } = current;
  const [previousMeans, means] = [previous, current].map(computeMeans);
  const totalWeight = sumValues(getClassWeights(current));
  const { within, magnitude } = computeColumnSums(current, means, getScatterDiagonals(current));
  const scale = mapValues(within, (scatter, j) =>
    scatter / totalWeight > MIN_RELATIVE_VARIANCE * magnitude[j] ** 2 ? Math.sqrt(totalWeight / scatter) : 0,
  );
  if (means.some((mean, i) => Math.abs(mean - previousMeans[i]) * scale[i % columnCount] > tolerance)) return false;
  return current.scatters.every((scatter, k) => {
    const limit = tolerance * (form === "pooled" ? totalWeight : classes[k].weight);
    return scatter.every((value, i) => {
      const column = i % columnCount;
      const row = form === "diagonal" ? column : (i - column) / columnCount;
      return Math.abs(value - previous.scatters[k][i]) * scale[row] * scale[column] <= limit;
    });
  });
}

/** Compares the diagonals of the inverse covariances, which show changes in directions of very small variance. */
export function arePrecisionsClose(
  previous: Imputation | undefined,
  current: Imputation | undefined,
  tolerance: number,
): boolean {
  if (!previous || !current || current.isDiagonal) return true;
  if (previous.isDiagonal) return false;
  const { means, classes, matrices } = current;
  const size = means.length / classes!.length;
  for (let row = 0; row < matrices.length / size; row++) {
    const index = row * size + (row % size);
    if (Math.abs(matrices[index] - previous.matrices[index]) > tolerance * matrices[index]) return false;
  }
  return true;
}

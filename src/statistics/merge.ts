// Chan's formula, which adds or subtracts the moments of two sets of rows. Classes are matched by label.
import { checkMomentsSize } from "../data/limits.ts";
import { mergeScatter } from "../backend/wasm/moments.ts";
import { compareLabels, findClassIndices } from "../data/labels.ts";
import { getRow } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import type { ClassMean, Moments } from "../plan/pass.ts";
import { getClasses } from "./moments.ts";

/** A remaining weight below this fraction of the original is rounding error. */
export const WEIGHT_TOLERANCE = 1e-9;

/** `"addDecayed"` is for rows whose weights have decayed: it combines row counts as Kish's effective count. */
export type MergeMode = "add" | "addDecayed" | "subtract";

function mergeRowCounts(target: ClassMean, source: ClassMean, weight: number, mode: MergeMode): number {
  if (mode === "add") return target.rowCount + source.rowCount;
  if (mode === "subtract") return Math.max(1, target.rowCount - source.rowCount);
  const fraction = target.weight / weight;
  return Math.max(
    1,
    1 / ((fraction * fraction) / target.rowCount + ((1 - fraction) * (1 - fraction)) / source.rowCount),
  );
}

/** Returns the merged class, with weight 0 if nothing is left. Writes the `deviation` d, which adds ±ddᵀ to the scatter. */
function mergeClass<L extends Label>(
  target: ClassMean<L>,
  source: ClassMean<L>,
  mode: MergeMode,
  deviation: Float64Array,
): ClassMean<L> {
  const sign = mode === "subtract" ? -1 : 1;
  const weight = target.weight + sign * source.weight;
  // While rows remain, only the last digits of a weight can be rounding error.
  const tolerance = target.rowCount + sign * source.rowCount <= 0 ? WEIGHT_TOLERANCE : 1e-13;
  if (weight <= tolerance * target.weight) return { ...target, weight: 0 };

  const [origin, offset] = [new Float64Array(deviation.length), new Float64Array(deviation.length)];
  const fraction = source.weight / weight;
  const scale = Math.sqrt(target.weight * fraction);
  for (let j = 0; j < deviation.length; j++) {
    const difference = source.origin[j] - target.origin[j] + (source.offset[j] - target.offset[j]);
    const newOffset = target.offset[j] + sign * fraction * difference;
    // The origin tracks the mean, so that a drifting stream loses no digits.
    origin[j] = target.origin[j] + newOffset;
    offset[j] = target.origin[j] - origin[j] + newOffset;
    deviation[j] = scale * difference;
  }
  return { label: target.label, weight, rowCount: mergeRowCounts(target, source, weight, mode), origin, offset };
}

/** A merge that can be checked before it modifies anything. Each list has one entry per scatter of the source. */
export interface PendingMerge<L extends Label> {
  /** The scatters that `applyMerge` will modify. */
  readonly scatters: readonly Float64Array[];
  /** Their diagonals after the merge. */
  readonly diagonals: readonly Float64Array[];
  /** Returns the merged moments, which reuse the scatters of the target. The target is invalid afterwards. */
  applyMerge(): Moments<L>;
}

/** Prepares to merge `source` into `target`, which has the same form. */
export function prepareMerge<L extends Label>(
  target: Moments<L>,
  source: Moments<L>,
  mode: MergeMode,
): PendingMerge<L> {
  const { form, columnCount } = target;
  const sign = mode === "subtract" ? -1 : 1;
  const isPooled = form === "pooled";
  const targetIndices = findClassIndices(getClasses(target), getClasses(source));
  const newClassCount = targetIndices.filter((index) => index < 0).length;
  if (newClassCount > 0) checkMomentsSize(form, columnCount, target.classes.length + newClassCount);
  const deviations = new Float64Array(source.classes.length * columnCount);
  const mergedClasses = source.classes.map((mean, k) =>
    targetIndices[k] < 0
      ? mean
      : mergeClass(target.classes[targetIndices[k]], mean, mode, getRow(deviations, columnCount, k)),
  );
  const getDeviations = (k: number): Float64Array => (isPooled ? deviations : getRow(deviations, columnCount, k));
  const scatters = source.scatters.map(
    ({ length }, k) => target.scatters[isPooled ? 0 : targetIndices[k]] ?? new Float64Array(length),
  );
  const step = form === "diagonal" ? 1 : columnCount + 1;
  const diagonals = scatters.map((scatter, k) => {
    const [rows, diagonal] = [getDeviations(k), new Float64Array(columnCount)];
    for (let j = 0; j < columnCount; j++) {
      let change = source.scatters[k][j * step];
      for (let i = j; i < rows.length; i += columnCount) change += rows[i] * rows[i];
      diagonal[j] = scatter[j * step] + sign * change;
    }
    return diagonal;
  });

  function applyMerge(): Moments<L> {
    scatters.forEach((scatter, k) => {
      if (form === "diagonal") scatter.set(diagonals[k]);
      else if (source.classes.length > 0)
        mergeScatter(scatter, source.scatters[k], getDeviations(k), columnCount, sign);
    });
    const entries = target.classes.map((mean, k) => ({ mean, scatter: target.scatters[k] }));
    mergedClasses.forEach(
      (mean, k) => (entries[targetIndices[k] < 0 ? entries.length : targetIndices[k]] = { mean, scatter: scatters[k] }),
    );
    if (newClassCount > 0) entries.sort((a, b) => compareLabels(a.mean.label, b.mean.label));
    return removeEmptyMoments({
      form,
      columnCount,
      classes: entries.map(({ mean }) => mean),
      scatters: isPooled ? scatters : entries.map(({ scatter }) => scatter),
    });
  }
  return { scatters, diagonals, applyMerge };
}

export function createEmptyMoments<L extends Label>(form: Moments["form"], columnCount: number): Moments<L> {
  checkMomentsSize(form, columnCount, 1);
  return {
    form,
    columnCount,
    classes: [],
    scatters: form === "pooled" ? [new Float64Array(columnCount * columnCount)] : [],
  };
}

/** Returns the moments without the classes of weight 0. */
export function removeEmptyMoments<L extends Label>(moments: Moments<L>): Moments<L> {
  const { form, columnCount, scatters } = moments;
  const classes = moments.classes.filter(({ weight }) => weight > 0);
  if (classes.length === moments.classes.length) return moments;
  if (classes.length === 0) return createEmptyMoments(form, columnCount);
  return {
    form,
    columnCount,
    classes,
    scatters: scatters.filter((_, k) => form === "pooled" || moments.classes[k].weight > 0),
  };
}

/** Returns the moments of the rows of both. It reuses the scatters of `target`, which is invalid afterwards. */
export function mergeMomentsInPlace<L extends Label>(target: Moments<L>, source: Moments<L>): Moments<L> {
  return prepareMerge(target, source, "add").applyMerge();
}

/** Returns the moments of the rows of all `parts`, which are not modified. */
export function mergeMoments<L extends Label>([first, ...rest]: readonly Moments<L>[]): Moments<L> {
  return rest.reduce(mergeMomentsInPlace, { ...first, scatters: first.scatters.map((scatter) => scatter.slice()) });
}

// Moments that rows are added to and subtracted from. An update that throws leaves them unchanged.
import { sumMatrices } from "../backend/wasm/products.ts";
import { findClassIndices } from "../data/labels.ts";
import { getDiagonal, mapValues } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatColumns, formatValue } from "../errors/format.ts";
import type { Moments } from "../plan/pass.ts";
import type { TotalMoments } from "./extreme-rows.ts";
import { prepareMerge, removeEmptyMoments, WEIGHT_TOLERANCE } from "./merge.ts";
import { createSquareRangeError, getClasses } from "./moments.ts";

/** A negative scatter beyond this fraction of its peak cannot be rounding error. */
const MAX_NEGATIVE_FRACTION = 1e-4;
/** A class whose weight decays below this is removed, well before its scatter underflows. */
export const MIN_WEIGHT = 1e-100;

export class MomentAccumulator<L extends Label = Label> {
  moments: TotalMoments<L>;
  /** For a scatter that has had rows subtracted: its maximum diagonal before that, which scales its rounding error. */
  readonly peakByScatter = new WeakMap<Float64Array, Float64Array>();

  constructor(moments: Moments<L>) {
    this.moments = moments;
  }

  /** Adds `other`, which is not modified. Per-class scatters are summed if these moments are pooled. */
  add(other: MomentAccumulator<L>, isDecayed: boolean, features: readonly string[] | undefined): void {
    const source = this.moments.form === other.moments.form ? other : other.#poolScatters();
    const merge = prepareMerge(this.moments, source.moments, isDecayed ? "addDecayed" : "add");
    for (const diagonal of merge.diagonals) {
      const column = diagonal.findIndex((value) => !Number.isFinite(value));
      if (column >= 0) throw createSquareRangeError("overflow", column, features);
    }
    source.moments.scatters.forEach((scatter, k) => {
      const peak = source.peakByScatter.get(scatter);
      if (peak) this.peakByScatter.set(merge.scatters[k], this.#raisePeak(merge.scatters[k], peak));
    });
    this.moments = merge.applyMerge();
  }

  subtract(source: Moments<L>, features: readonly string[] | undefined): void {
    const { classes, columnCount } = this.moments;
    const classIndices = findClassIndices(getClasses(this.moments), getClasses(source));
    source.classes.forEach(({ label, weight: received }, k) => {
      const expected = classes[classIndices[k]]?.weight ?? 0;
      if (received <= expected * (1 + WEIGHT_TOLERANCE)) return;
      const message = `Cannot remove a weight of ${received} from class ${formatValue(label)}, whose weight is ${expected}. Remove only rows that were added.`;
      throw new DiscriminantError("TOO_FEW_ROWS", message, { label, expected, received });
    });
    const merge = prepareMerge(this.moments, source, "subtract");
    const peaks = merge.scatters.map((scatter, k) => {
      const peak = this.#raisePeak(scatter, getDiagonal(scatter, columnCount));
      const { origin } = classes[classIndices[k]];
      const column = merge.diagonals[k].findIndex(
        (value, j) => !(value >= -MAX_NEGATIVE_FRACTION * peak[j] - 1e-20 * origin[j] * origin[j]),
      );
      if (column < 0) return peak;
      const message = `Cannot remove these rows: ${formatColumns([column], features)} would have a negative variance. Remove only rows that were added, with their current weights.`;
      throw new DiscriminantError("INVALID_OPTION", message, { column });
    });
    merge.scatters.forEach((scatter, k) => this.peakByScatter.set(scatter, peaks[k]));
    this.moments = merge.applyMerge();
  }

  /** Multiplies the weight of each class for which `isSelected` is true. Pooled moments must select all classes. */
  decay(factor: number, isSelected: (label: L) => boolean): void {
    const { scatters } = this.moments;
    const classes = this.moments.classes.map((mean, k) => {
      if (!isSelected(mean.label)) return mean;
      for (const values of [scatters[k], this.peakByScatter.get(scatters[k])]) {
        if (values) for (let i = 0; i < values.length; i++) values[i] *= factor;
      }
      return { ...mean, weight: mean.weight * factor < MIN_WEIGHT ? 0 : mean.weight * factor };
    });
    this.moments = removeEmptyMoments({ ...this.moments, classes });
  }

  #raisePeak(scatter: Float64Array, diagonal: Float64Array): Float64Array {
    const peak = this.peakByScatter.get(scatter);
    return mapValues(diagonal, (value, j) => Math.max(value, peak?.[j] ?? 0));
  }

  #poolScatters(): MomentAccumulator<L> {
    const scatter = sumMatrices(this.moments.scatters);
    const pooled = new MomentAccumulator({ ...this.moments, form: "pooled", scatters: [scatter] });
    const peaks = this.moments.scatters.flatMap((classScatter) => this.peakByScatter.get(classScatter) ?? []);
    if (peaks.length > 0) pooled.peakByScatter.set(scatter, sumMatrices(peaks));
    return pooled;
  }
}

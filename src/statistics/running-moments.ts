// The state of ClassStats: the moments of the ordinary rows, and the extreme rows apart. An update that throws changes nothing.
import { hashRows } from "../backend/wasm/rows.ts";
import { copyWeights, countWeightedRows, findWeightedRows, type Dataset } from "../data/dataset.ts";
import { sumValues } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import type { Moments } from "../plan/pass.ts";
import { MIN_WEIGHT, MomentAccumulator } from "./accumulator.ts";
import {
  computeLimits,
  copyRow,
  createDataset,
  estimateLimits,
  findExtremeRows,
  isExtreme,
  mayHaveExtremeRow,
  type Limits,
  type WeightedRow,
} from "./extreme-rows.ts";
import { createEmptyMoments, WEIGHT_TOLERANCE } from "./merge.ts";
import { computeMoments, rejectOverflow } from "./moments.ts";
import { RowWeights } from "./row-weights.ts";

/** More extreme rows than this, or than a quarter of the rows, are a change of scale, and join the others. */
const MAX_EXTREME_ROW_COUNT = 256;
/** With fewer rows, none can be called extreme. */
const MIN_ROW_COUNT = 8;
/** The limits are recomputed after this many rows are added or removed. */
const LIMITS_REFRESH_INTERVAL = 32;

/** What an update needs to know about the statistics. */
export interface UpdateContext {
  readonly decayed: boolean;
  readonly features: readonly string[] | undefined;
}

/** Returns whether a row is large enough to overflow the total with later rows. Checking the total costs a copy of it. */
function canOverflow({ values, weight }: WeightedRow<Label>): boolean {
  return values.some((value) => Math.max(1, weight) * value * value > 1e250);
}

function countRows({ classes }: Moments): number {
  return sumValues(classes.map(({ rowCount }) => rowCount));
}

export class RunningMoments<L extends Label = Label> {
  ordinary: MomentAccumulator<L>;
  extremeRows: readonly WeightedRow<L>[];
  readonly #rowWeights = new RowWeights();
  /** The rows so far, while there are too few to tell which are extreme. */
  #firstRows: WeightedRow<L>[] | undefined;
  #limits: Limits | undefined;
  #limitsAge = 0;

  constructor(ordinary: MomentAccumulator<L>, extremeRows: readonly WeightedRow<L>[] = []) {
    this.ordinary = ordinary;
    this.extremeRows = extremeRows;
    if (this.isEmpty) this.#firstRows = [];
    if (ordinary.moments.classes.some(({ weight, rowCount }) => weight !== rowCount)) this.#rowWeights.clear();
  }

  get columnCount(): number {
    return this.ordinary.moments.columnCount;
  }

  get isEmpty(): boolean {
    return this.firstLabel === undefined;
  }

  get firstLabel(): L | undefined {
    return this.ordinary.moments.classes[0]?.label ?? this.extremeRows[0]?.label;
  }

  /** Returns the accumulator of all rows, which must not be modified. */
  getTotal(context: UpdateContext): MomentAccumulator<L> {
    if (this.extremeRows.length === 0) return this.ordinary;
    const total = this.#copyTotal(context);
    total.moments = { ...total.moments, withoutExtremeRows: this.ordinary.moments };
    return total;
  }

  /** Adds `dataset`, whose moments are `moments`. */
  add(dataset: Dataset<L>, moments: Moments<L>, context: UpdateContext): void {
    rejectOverflow(moments, context.features);
    const rowCount = countRows(moments);
    const firstRows = this.#firstRows;
    if (firstRows && firstRows.length + rowCount < MIN_ROW_COUNT) {
      this.ordinary.add(new MomentAccumulator(moments), context.decayed, context.features);
      for (const row of findWeightedRows(dataset)) firstRows.push(copyRow(dataset, row));
    } else {
      const limits = this.#getLimits(dataset, moments, rowCount);
      const maxCount = Math.min(MAX_EXTREME_ROW_COUNT, Math.ceil((countRows(this.ordinary.moments) + rowCount) / 4));
      const rowIndices =
        limits && mayHaveExtremeRow(limits, moments) ? findExtremeRows(limits, dataset, maxCount + 1) : [];
      const hasExtremeFirstRow = limits && firstRows?.some(({ values, weight }) => isExtreme(limits, values, weight));
      const addsExtremeRow = rowIndices.length > 0 || hasExtremeFirstRow;
      if (addsExtremeRow || this.extremeRows.some(canOverflow))
        this.#rejectTotalOverflow(new MomentAccumulator(moments), context);
      if (addsExtremeRow) this.#addWithExtremeRows(dataset, rowIndices, limits!, maxCount, context);
      else this.ordinary.add(new MomentAccumulator(moments), context.decayed, context.features);
      this.#firstRows = undefined;
    }
    this.#rowWeights.addRows(dataset);
  }

  remove(dataset: Dataset<L>, moments: Moments<L>, features: readonly string[] | undefined): void {
    const [rest, extremeRows] = this.#matchExtremeRows(dataset);
    const restMoments = rest === dataset ? moments : computeMoments(rest, moments.form);
    if (restMoments.classes.length > 0) {
      this.#rowWeights.removeRows(rest, restMoments, this.ordinary.moments, (removed) =>
        this.ordinary.subtract(removed, features),
      );
    }
    this.extremeRows = extremeRows;
    this.#firstRows = undefined;
    this.#limitsAge += dataset.table.rowCount;
  }

  /** Adds the rows of `other`, which is not modified. */
  merge(other: RunningMoments<L>, context: UpdateContext): void {
    if (other.#firstRows?.length) {
      const dataset = createDataset(other.#firstRows, this.columnCount);
      return this.add(dataset, computeMoments(dataset, this.ordinary.moments.form), context);
    }
    // The first rows have not been tested for extreme values, so they are added again after those of `other`.
    const rows = [...(this.#firstRows ?? this.extremeRows), ...other.extremeRows];
    if (rows.length > 0) this.#rejectTotalOverflow(other.getTotal(context), context);
    if (this.#firstRows) this.ordinary = this.#createAccumulator();
    if (other.ordinary.moments.classes.length > 0) this.ordinary.add(other.ordinary, context.decayed, context.features);
    this.#retainExtremeRows(rows, MAX_EXTREME_ROW_COUNT, context);
    this.#rowWeights.merge(other.#rowWeights);
    this.#firstRows = undefined;
  }

  decay(factor: number, isSelected: (label: L) => boolean, context: UpdateContext): void {
    this.ordinary.decay(factor, isSelected);
    const rows = this.extremeRows.map((row) => (isSelected(row.label) ? { ...row, weight: row.weight * factor } : row));
    this.#retainExtremeRows(
      rows.filter(({ weight }) => weight >= MIN_WEIGHT),
      MAX_EXTREME_ROW_COUNT,
      context,
    );
    this.#rowWeights.clear();
    this.#firstRows = undefined;
  }

  #createAccumulator(): MomentAccumulator<L> {
    return new MomentAccumulator(createEmptyMoments<L>(this.ordinary.moments.form, this.columnCount));
  }

  #copyTotal(context: UpdateContext): MomentAccumulator<L> {
    const total = this.#createAccumulator();
    if (this.ordinary.moments.classes.length > 0) total.add(this.ordinary, context.decayed, context.features);
    this.#addRows(total, this.extremeRows, context);
    return total;
  }

  /** Throws if adding `addend` overflows the total. Extreme rows are otherwise not squared until the total is read. */
  #rejectTotalOverflow(addend: MomentAccumulator<L>, context: UpdateContext): void {
    this.#copyTotal(context).add(addend, context.decayed, context.features);
  }

  #addRows(target: MomentAccumulator<L>, rows: readonly WeightedRow<L>[], { decayed, features }: UpdateContext): void {
    if (rows.length === 0) return;
    target.add(
      new MomentAccumulator(computeMoments(createDataset(rows, this.columnCount), target.moments.form)),
      decayed,
      features,
    );
  }

  /** Returns the limits from the rows so far or, if there are too few, from the batch. */
  #getLimits(dataset: Dataset<L>, moments: Moments<L>, rowCount: number): Limits | undefined {
    if (this.#firstRows || countRows(this.ordinary.moments) < MIN_ROW_COUNT) {
      this.#limits = undefined;
      if (rowCount >= MIN_ROW_COUNT) return estimateLimits(dataset, moments);
      if (!this.#firstRows) return undefined;
      const rows = [...this.#firstRows, ...Array.from(findWeightedRows(dataset), (row) => copyRow(dataset, row))];
      const allRows = createDataset(rows, this.columnCount);
      return estimateLimits(allRows, computeMoments(allRows, "diagonal"));
    }
    if (!this.#limits || (this.#limitsAge += rowCount) > LIMITS_REFRESH_INTERVAL) {
      this.#limits = computeLimits(this.ordinary.moments);
      this.#limitsAge = 0;
    }
    return this.#limits;
  }

  #addWithExtremeRows(
    dataset: Dataset<L>,
    rowIndices: number[],
    limits: Limits,
    maxCount: number,
    context: UpdateContext,
  ): void {
    const weights = copyWeights(dataset);
    for (const row of rowIndices) weights[row] = 0;
    const rows = [...this.extremeRows, ...rowIndices.map((row) => copyRow(dataset, row))];
    let { ordinary } = this;
    if (this.#firstRows) {
      const { true: extreme = [], false: others = [] } = Object.groupBy(this.#firstRows, ({ values, weight }) =>
        String(isExtreme(limits, values, weight)),
      );
      this.#addRows((ordinary = this.#createAccumulator()), others, context);
      rows.push(...extreme);
    }
    const rest = { ...dataset, weights };
    if (countWeightedRows(rest) > 0)
      ordinary.add(
        new MomentAccumulator(computeMoments(rest, ordinary.moments.form)),
        context.decayed,
        context.features,
      );
    this.ordinary = ordinary;
    this.#retainExtremeRows(rows, maxCount, context);
  }

  /** Keeps those of `rows` apart that are still extreme, unless there are more than `maxCount`. */
  #retainExtremeRows(rows: readonly WeightedRow<L>[], maxCount: number, context: UpdateContext): void {
    const limits = rows.length > 0 && this.ordinary.moments.classes.length > 0 && computeLimits(this.ordinary.moments);
    const extremeRows = rows.filter(({ values, weight }) => limits && isExtreme(limits, values, weight));
    const retained = new Set(extremeRows.length > maxCount ? [] : extremeRows);
    this.#addRows(
      this.ordinary,
      rows.filter((row) => !retained.has(row)),
      context,
    );
    this.extremeRows = [...retained];
    this.#limits = undefined;
  }

  /** Returns the dataset and the extreme rows, each without the weight that they have in common. */
  #matchExtremeRows(dataset: Dataset<L>): [Dataset<L>, readonly WeightedRow<L>[]] {
    if (this.extremeRows.length === 0) return [dataset, this.extremeRows];
    const rows = this.extremeRows.map((row) => ({ ...row }));
    const hashes = hashRows(createDataset(rows, this.columnCount).table, 0, rows.length);
    const rowsByHash = Map.groupBy(rows, (_, i) => hashes[i]);
    const weights = copyWeights(dataset);
    let hasMatch = false;
    hashRows(dataset.table, 0, weights.length).forEach((hash, i) => {
      for (const row of rowsByHash.get(hash) ?? []) {
        if (row.label !== dataset.classes[dataset.classIndices[i]]) continue;
        const excess = weights[i] - row.weight;
        const isEqual = Math.abs(excess) <= WEIGHT_TOLERANCE * row.weight;
        [weights[i], row.weight] = isEqual ? [0, 0] : [Math.max(0, excess), Math.max(0, -excess)];
        hasMatch = true;
      }
    });
    return [hasMatch ? { ...dataset, weights } : dataset, rows.filter(({ weight }) => weight > 0)];
  }
}

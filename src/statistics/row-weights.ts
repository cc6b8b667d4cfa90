// Tells whether removing a weight removes its row, or only part of it. Moments alone cannot, and the rules for thin data
// need the number of rows.
import { hashRows } from "../backend/wasm/rows.ts";
import type { Dataset } from "../data/dataset.ts";
import { findClassIndices } from "../data/labels.ts";
import type { Label } from "../data/types.ts";
import type { ClassMean, Moments } from "../plan/pass.ts";
import { WEIGHT_TOLERANCE } from "./merge.ts";
import { getClasses } from "./moments.ts";

/** With more weighted rows than this, row counts are estimated. */
const MAX_ENTRY_COUNT = 2 ** 16;
// Without a record, this many rows with less than this fraction of their class's mean weight are partial removals.
const MIN_PARTIAL_BATCH_SIZE = 8;
const MAX_PARTIAL_FRACTION = 0.75;

/** Identical rows of one class. */
interface Entry {
  readonly weight: number;
  readonly rowCount: number;
}

/** Calls `visit` for each row of positive weight, with a key for its values and class. */
function forEachRow(dataset: Dataset, visit: (key: string, weight: number, classIndex: number) => void): void {
  const { table, classes, classIndices, weights } = dataset;
  hashRows(table, 0, table.rowCount).forEach((hash, i) => {
    if (weights?.[i] !== 0) visit(`${hash} ${classes[classIndices[i]]}`, weights?.[i] ?? 1, classIndices[i]);
  });
}

function estimateRemovedCount(target: ClassMean, removed: ClassMean): number {
  const removedFraction = removed.weight / target.weight;
  const proportionalCount = Math.floor(target.rowCount * removedFraction * (1 + 1e-12));
  const isLarge = removed.rowCount >= Math.min(MIN_PARTIAL_BATCH_SIZE, target.rowCount);
  if (isLarge && target.rowCount * removedFraction < MAX_PARTIAL_FRACTION * removed.rowCount) return 0;
  return removedFraction > 1 - WEIGHT_TOLERANCE ? target.rowCount : Math.min(removed.rowCount, proportionalCount);
}

/** The current weights of the rows whose weight is not 1. They are not stored with the statistics. */
export class RowWeights {
  /** Undefined once there are weighted rows without an entry. */
  #entries: Map<string, Entry> | undefined = new Map();

  /** Makes all later counts estimates. */
  clear(): void {
    this.#entries = undefined;
  }

  addRows(dataset: Dataset): void {
    if (!this.#entries || !dataset.weights) return;
    if (dataset.weights.reduce((count, weight) => count + Number(weight !== 1), 0) > MAX_ENTRY_COUNT)
      return this.clear();
    forEachRow(dataset, (key, weight) => weight !== 1 && this.#addEntry(key, { weight, rowCount: 1 }));
  }

  merge(other: RowWeights): void {
    if (!other.#entries) return this.clear();
    for (const [key, entry] of Array.from(other.#entries)) this.#addEntry(key, entry);
  }

  /**
   * Calls `subtract` with the moments of `dataset`, counting only the rows that lose all their weight. If that returns,
   * records the removal.
   */
  removeRows<L extends Label>(
    dataset: Dataset<L>,
    moments: Moments<L>,
    target: Moments<L>,
    subtract: (moments: Moments<L>) => void,
  ): void {
    const entries = this.#entries;
    if (entries?.size === 0 && !dataset.weights) return subtract(moments);
    const changes = new Map<string, Entry>();
    let counts: number[];
    if (entries) {
      const countByClass = dataset.classes.map(() => 0);
      forEachRow(dataset, (key, removedWeight, classIndex) => {
        const recorded = changes.get(key) ?? entries.get(key);
        const isRecorded = recorded && recorded.weight >= removedWeight * (1 - WEIGHT_TOLERANCE);
        const { weight, rowCount } = isRecorded ? recorded : { weight: 1, rowCount: 1 };
        const remainder = weight - removedWeight;
        const isEmpty = remainder <= WEIGHT_TOLERANCE * weight;
        const count = isEmpty ? rowCount : Math.min(rowCount - 1, Math.round((rowCount * removedWeight) / weight));
        countByClass[classIndex] += count;
        if (isRecorded || !isEmpty) changes.set(key, { weight: isEmpty ? 0 : remainder, rowCount: rowCount - count });
      });
      counts = findClassIndices(dataset.classes, getClasses(moments)).map((k) => countByClass[k]);
    } else {
      counts = findClassIndices(getClasses(target), getClasses(moments)).map((index, k) =>
        index < 0 ? 0 : estimateRemovedCount(target.classes[index], moments.classes[k]),
      );
    }
    subtract({ ...moments, classes: moments.classes.map((mean, k) => ({ ...mean, rowCount: counts[k] })) });
    for (const [key, entry] of changes) {
      entries!.delete(key);
      if (entry.weight > 0) this.#addEntry(key, entry);
    }
  }

  #addEntry(key: string, entry: Entry): void {
    const { weight = 0, rowCount = 0 } = this.#entries?.get(key) ?? {};
    this.#entries?.set(key, { weight: weight + entry.weight, rowCount: rowCount + entry.rowCount });
    if (this.#entries && this.#entries.size > MAX_ENTRY_COUNT) this.clear();
  }
}

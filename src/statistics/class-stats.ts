import { sumMatrices } from "../backend/wasm/products.ts";
import { findLabelKeys, readLabeledTable, type Dataset } from "../data/dataset.ts";
import { findClassIndex, readLabel } from "../data/labels.ts";
import type { Matrix } from "../data/matrix.ts";
import { readBoolean, readFeatures, readFraction, readOptions } from "../data/options.ts";
import { Schema } from "../data/schema.ts";
import { inferTable, readTable } from "../data/containers.ts";
import { isList, type Data, type Label, type Labels, type Numbers } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import type { Moments } from "../plan/pass.ts";
import { MomentAccumulator } from "./accumulator.ts";
import { zeroCancelledVariances } from "./cancellation.ts";
import { readExternalMoments, type GivenMoments } from "./external-moments.ts";
import { createEmptyMoments } from "./merge.ts";
import { computeMeans, computeMoments, getClassWeights, getClasses, rejectUnderflow } from "./moments.ts";
import { RunningMoments } from "./running-moments.ts";
import { parseStats, serializeStats, type StatsState, type StoredStats } from "./stored.ts";

export interface StatsOptions {
  /** Column names; for records, the keys to use. */
  readonly features?: readonly string[];
  /** Keep one scatter for all classes. That suffices for LDA and Fisher, in O(p² + Kp) memory. */
  readonly pooled?: boolean;
}

export interface BatchOptions {
  /** A frequency for each row. */
  readonly weights?: Numbers;
}

function createPooledError(problem: string, hint = "Create the statistics with pooled: false."): DiscriminantError {
  return new DiscriminantError("INVALID_OPTION", `${problem} ${hint}`, { parameter: "pooled" });
}

/** The running count, mean and scatter of each class. A call that throws changes nothing. */
export class ClassStats<L extends Label = Label> {
  #state: StatsState<L>;

  constructor(options?: StatsOptions) {
    const { features, pooled } = readOptions(options, ["features", "pooled"], "ClassStats");
    this.#state = {
      pooled: readBoolean("pooled", pooled) ?? false,
      decayed: false,
      features: readFeatures(features),
    };
  }

  /**
   * Returns the state of an argument, after checking that it is a ClassStats.
   * @internal
   */
  static readState<L extends Label>(stats: ClassStats<L>, parameter: string): Readonly<StatsState<L>> {
    if (stats instanceof ClassStats) return stats.#state;
    throw createInvalidValueError(parameter, "a ClassStats", stats, {
      hint: "Load stored statistics with ClassStats.fromJSON.",
    });
  }

  /** Loads the output of `toJSON`, parsed or as text. */
  static fromJSON<L extends Label = Label>(stored: unknown): ClassStats<L> {
    const stats = new ClassStats<L>();
    stats.#state = parseStats(stored) as StatsState<L>;
    return stats;
  }

  /** Creates statistics from counts, means and covariances computed elsewhere, such as in a SQL engine. */
  static fromMoments<L extends Label>(input: GivenMoments<L>): ClassStats<L> {
    const { moments, features } = readExternalMoments(input);
    const stats = new ClassStats<L>({ features, pooled: moments.form === "pooled" });
    stats.#state.running = new RunningMoments(new MomentAccumulator(moments));
    return stats;
  }

  /** The labels that have a positive weight, sorted. */
  get classes(): L[] {
    return getClasses(this.#getMoments());
  }

  /** The column names, if there are any. */
  get features(): string[] | undefined {
    return this.#state.features?.slice();
  }

  /** The total weight of each class. */
  get counts(): number[] {
    return getClassWeights(this.#getMoments());
  }

  /** The class means, K × p. */
  get means(): Matrix {
    const moments = this.#getMoments();
    return { data: computeMeans(moments), rows: moments.classes.length, cols: moments.columnCount };
  }

  /** Returns Σ(x − class mean)(x − class mean)ᵀ, p × p, over one class or, without `label`, over all. */
  scatter(label?: L): Matrix {
    const { running, pooled } = this.#state;
    if (!running || running.isEmpty)
      throw new DiscriminantError("TOO_FEW_ROWS", "The statistics have no rows. Call add first.");
    if (pooled && label !== undefined) throw createPooledError("Pooled statistics have no scatter of one class.");
    const { scatters, columnCount } = zeroCancelledVariances(running.getTotal(this.#state)).moments;
    const terms = label === undefined ? scatters : [scatters[findClassIndex(this.classes, label, "label")]];
    return { data: sumMatrices(terms), rows: columnCount, cols: columnCount };
  }

  /** Adds rows. A new class may appear at any time. */
  add(X: Data, y: Labels<L>, options?: BatchOptions): this {
    const { dataset, moments } = this.#readBatch(X, y, options, "add");
    if (!moments) return this;
    const { features, allowedKeys } = dataset.table.schema;
    if (!this.#state.running) rejectUnderflow(moments, features);
    const labelKeys = allowedKeys ? findLabelKeys(dataset, this.#state.labelKeys ?? features!) : undefined;
    const state = { ...this.#state, features, labelKeys, running: this.#getRunningMoments(moments.columnCount) };
    state.running.add(dataset, moments, state);
    this.#state = state;
    return this;
  }

  /** Subtracts rows that were added, or part of their weight. A class with no weight left is removed from `classes`. */
  remove(X: Data, y: Labels<L>, options?: BatchOptions): this {
    const { dataset, moments } = this.#readBatch(X, y, options, "remove");
    if (moments) this.#getRunningMoments(moments.columnCount).remove(dataset, moments, this.#state.features);
    return this;
  }

  /** Adds the rows of `other`, which is not modified. */
  merge(other: ClassStats<L>): this {
    const { running, pooled, decayed, features, labelKeys } = ClassStats.readState(other, "other");
    if (!running || running.isEmpty) return this;
    if (pooled && !this.#state.pooled) {
      throw createPooledError(
        "Cannot merge statistics with pooled: true into statistics with pooled: false.",
        "Call other.merge(this) instead.",
      );
    }
    this.#checkColumns(running.columnCount, features);
    this.#readLabel(running.firstLabel, 0);
    const previous = this.#state;
    const state = {
      pooled: previous.pooled,
      decayed: previous.decayed || decayed,
      features: previous.features ?? features,
      labelKeys: previous.features ? previous.labelKeys?.filter((key) => labelKeys?.includes(key)) : labelKeys,
      running: this.#getRunningMoments(running.columnCount),
    };
    state.running.merge(running, state);
    this.#state = state;
    return this;
  }

  /** Multiplies the weight of all rows so far, or of those in `classes`, by a factor in [0, 1]. */
  decay(factor: number, options?: { readonly classes?: ArrayLike<L> }): this {
    const { classes } = readOptions(options, ["classes"], "decay");
    readFraction("factor", factor ?? null);
    if (classes !== undefined && !isList(classes))
      throw createInvalidValueError("classes", "an array of labels", classes);
    const selectedLabels = classes && new Set(Array.from(classes, (label, i) => this.#readLabel(label, i, "classes")));
    const isSelected = (label: L): boolean => selectedLabels?.has(label) ?? true;
    const { pooled, running } = this.#state;
    if (!running || factor === 1 || (selectedLabels && !this.classes.some(isSelected))) return this;
    if (pooled && !this.classes.every(isSelected))
      throw createPooledError("Pooled statistics cannot decay a subset of the classes.");
    this.#state.decayed = true;
    running.decay(factor, isSelected, this.#state);
    return this;
  }

  /** Returns plain, versioned data for `ClassStats.fromJSON`. */
  toJSON(): StoredStats<L> {
    return serializeStats(this.#state);
  }

  #getMoments(): Moments<L> {
    return this.#getRunningMoments(0).getTotal(this.#state).moments;
  }

  #getRunningMoments(columnCount: number): RunningMoments<L> {
    const { running, pooled } = this.#state;
    return (
      running ??
      new RunningMoments(new MomentAccumulator(createEmptyMoments<L>(pooled ? "pooled" : "perClass", columnCount)))
    );
  }

  /** `moments` is undefined if every row has weight 0. */
  #readBatch(X: Data, y: Labels<L>, options: unknown, method: string): { dataset: Dataset<L>; moments?: Moments<L> } {
    const { weights } = readOptions(options, ["weights"], method);
    const { pooled, features, labelKeys, running } = this.#state;
    const dataset = readLabeledTable(X, y, { weights }, (reservedNames) =>
      running
        ? readTable(X, new Schema(running.columnCount, features, "X", labelKeys && reservedNames))
        : inferTable(X, features, "X", reservedNames),
    );
    if (dataset.classes.length > 0) {
      this.#readLabel(dataset.classes[0], 0);
      return { dataset, moments: computeMoments(dataset, pooled ? "pooled" : "perClass") };
    }
    const error = dataset.table.findInvalidValue();
    if (error) throw error;
    return { dataset };
  }

  #readLabel(label: unknown, index: number, parameter?: string): Label {
    return readLabel(label, index, this.#state.running?.firstLabel, parameter);
  }

  #checkColumns(otherColumnCount: number, otherFeatures: readonly string[] | undefined): void {
    const { features, running } = this.#state;
    const columnCount = running?.columnCount ?? features?.length ?? otherColumnCount;
    const options = {
      code: "SHAPE_MISMATCH",
      hint: "Merge statistics that have the same columns in the same order.",
    } as const;
    if (columnCount !== otherColumnCount)
      throw createInvalidValueError("other", `${columnCount} columns`, otherColumnCount, options);
    const column = features && otherFeatures ? features.findIndex((name, j) => name !== otherFeatures[j]) : -1;
    if (column < 0) return;
    const location = `.features[${column}]`;
    throw createInvalidValueError("other", JSON.stringify(features![column]), otherFeatures![column], {
      ...options,
      location,
      column,
    });
  }
}

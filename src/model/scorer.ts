import {
  compilePlan,
  createCopySink,
  createScoreOverflowError,
  type CompiledPlan,
  type ResultSink,
} from "../backend/wasm/compiled-plan.ts";
import { createSchema } from "../data/categories.ts";
import { scatterRows, type Matrix } from "../data/matrix.ts";
import { readOutput } from "../data/output.ts";
import type { Schema } from "../data/schema.ts";
import { readTable } from "../data/containers.ts";
import { readValues, type Table } from "../data/table.ts";
import type { Label } from "../data/types.ts";
import {
  ANY_PATTERN,
  COMPLETE_PATTERN,
  createMarginal,
  getPatternCapacity,
  groupRowsByPattern,
  type MissingPattern,
  type MissingValuePolicy,
} from "./missing.ts";
import type { Gaussians, ModelParameters } from "./parameters.ts";
import { createScoringPlan, type Output } from "./plans.ts";

/** Elements of rows and results that are grouped by pattern together. A larger chunk factors each pattern less often. */
const CHUNK_LENGTH = 2 ** 20;

/** The Gaussians of one missing-value pattern, and the plans compiled for them so far. */
interface PatternEntry {
  readonly gaussians: Gaussians;
  readonly plans: Map<Output, CompiledPlan>;
  readonly acceptsNaN?: boolean;
}

/** Computes a model's outputs for users' rows. It compiles each plan on first use. */
export class Scorer<L extends Label = Label> {
  readonly parameters: ModelParameters<L>;
  readonly schema: Schema;
  readonly #completeEntry: PatternEntry;
  #anyPatternEntry: PatternEntry | undefined;
  #lastOutput: Output | undefined;
  #lastPlan: CompiledPlan | undefined;
  /** Ordered from the least to the most recently used. */
  #marginalEntries: Map<MissingPattern, PatternEntry> | undefined;

  constructor(parameters: ModelParameters<L>) {
    const { gaussians, features, settings } = parameters;
    this.parameters = parameters;
    this.schema = createSchema(gaussians.columnCount, features, settings.categories, settings.unknownLevels);
    this.#completeEntry = { gaussians, plans: new Map() };
  }

  /** Returns undefined if every missing value is an error for `output`. */
  getMissingValuePolicy(output: Output): MissingValuePolicy | undefined {
    const { missing, impute } = this.parameters.settings;
    // Fisher's scores need every feature.
    const marginalizes = missing !== undefined && output !== "scores";
    return marginalizes || impute ? { impute, marginalizes } : undefined;
  }

  /** Scores one row. Fills `out` or, without it, returns the class index. A complete row allocates nothing. */
  scoreRow(output: Output, row: unknown, out?: Float64Array): number {
    let result = this.#getCompletePlan(output).scoreRow(this.schema, row, out);
    if (result >= 0) return result;
    const { values, entry } = this.readRow(row, this.#allowsAnyPattern(output));
    result = this.#getPlan(entry, output).scoreRow(this.schema, values, out);
    if (result < 0) throw createScoreOverflowError(0);
    return result;
  }

  /** Returns a row's checked values, as `groupRowsByPattern` does, and the entry of its pattern. */
  readRow(row: unknown, allowsAnyPattern = false): { values: Float64Array; entry: PatternEntry } {
    const table = readTable([row], this.schema);
    const policy = this.getMissingValuePolicy("posteriors");
    if (!policy) return { values: readValues(table), entry: this.#completeEntry };
    const values = new Float64Array(table.columnCount);
    const [[pattern]] = groupRowsByPattern(table, 0, 1, this.parameters.gaussians, values, policy, allowsAnyPattern);
    return { values, entry: this.#getEntry(pattern) };
  }

  /** Passes the results of all rows to `sink`, in order. */
  scoreTable<T extends Float64Array | Int32Array>(output: Output, table: Table, sink: ResultSink<T>): void {
    const completePlan = this.#getCompletePlan(output);
    const policy = this.getMissingValuePolicy(output);
    if (!policy) return completePlan.scoreTable(table, sink);
    const { outputCount } = completePlan;
    const chunkHeight = Math.min(table.rowCount, Math.ceil(CHUNK_LENGTH / (table.columnCount + outputCount)));
    const buffer = new Float64Array(chunkHeight * table.columnCount);
    const results = new (output === "classIndex" ? Int32Array : Float64Array)(chunkHeight * outputCount) as T;
    for (let start = 0; start < table.rowCount; start += chunkHeight) {
      const rowCount = Math.min(chunkHeight, table.rowCount - start);
      for (const [pattern, rows] of groupRowsByPattern(
        table,
        start,
        rowCount,
        this.parameters.gaussians,
        buffer,
        policy,
        this.#allowsAnyPattern(output),
      )) {
        this.#getPlan(this.#getEntry(pattern), output).scoreTable<T>(rows, (values, offset, count, first) =>
          scatterRows(
            results,
            values.subarray(offset, offset + count * outputCount) as T,
            rows.rowIndices.subarray(first, first + count),
          ),
        );
      }
      sink(results, 0, rowCount, start);
    }
  }

  /** Returns the results for a table argument, in `out` or a new array. */
  scoreMatrix(output: Output, X: unknown, out: Float64Array | undefined): Matrix {
    const { outputCount } = this.#getCompletePlan(output);
    const table = readTable(X, this.schema);
    const data = readOutput<Float64Array>(out, Float64Array, table.rowCount * outputCount, table);
    this.scoreTable(output, table, createCopySink(data, outputCount));
    return { data, rows: table.rowCount, cols: outputCount };
  }

  /** Remembers the last plan, since a map lookup is a measurable part of scoring one row. */
  #getCompletePlan(output: Output): CompiledPlan {
    if (output !== this.#lastOutput) {
      this.#lastPlan = this.#getPlan(this.#completeEntry, output);
      this.#lastOutput = output;
    }
    return this.#lastPlan!;
  }

  /** The Jacobian of a transform covers the observed columns only. */
  #allowsAnyPattern(output: Output): boolean {
    return !(this.parameters.powerTransform && output === "densities");
  }

  #getPlan({ gaussians, plans, acceptsNaN }: PatternEntry, output: Output): CompiledPlan {
    let plan = plans.get(output);
    if (!plan)
      plans.set(output, (plan = compilePlan(createScoringPlan(this.parameters, output, gaussians, acceptsNaN))));
    return plan;
  }

  #getEntry(pattern: MissingPattern): PatternEntry {
    if (pattern === COMPLETE_PATTERN) return this.#completeEntry;
    if (pattern === ANY_PATTERN)
      return (this.#anyPatternEntry ??= { ...this.#completeEntry, plans: new Map(), acceptsNaN: true });
    const entries = (this.#marginalEntries ??= new Map<MissingPattern, PatternEntry>());
    const entry = entries.get(pattern) ?? { gaussians: createMarginal(this.parameters, pattern), plans: new Map() };
    const isNew = !entries.delete(pattern);
    if (isNew && entries.size >= getPatternCapacity(this.parameters.gaussians))
      entries.delete(entries.keys().next().value!);
    entries.set(pattern, entry);
    return entry;
  }
}

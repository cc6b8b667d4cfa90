// Answers a pass from consecutive chunks of rows. Its intermediate result is plain data, so processes can share a pass.
import { withPrecision } from "../backend/wasm/precision.ts";
import { reindexClasses, type Dataset } from "../data/dataset.ts";
import type { Schema } from "../data/schema.ts";
import { SelectionTable } from "../data/table.ts";
import type { Precision } from "../data/types.ts";
import type { Pass, PassResult } from "../plan/pass.ts";
import { PassAccumulator, runPass } from "../statistics/passes.ts";
import { DatasetBuilder, type CopiedRows } from "./dataset-builder.ts";
import type { StreamChunk } from "./stream-reader.ts";

/** The result of a pass on some of the chunks. It is undefined if they have no row of positive weight. */
export type PartialResult = PassResult | CopiedRows | undefined;

export class StreamAccumulator {
  readonly #pass: Pass;
  readonly #precision: Precision | undefined;
  readonly #accumulator: PassAccumulator;
  readonly #builder: DatasetBuilder;

  constructor(pass: Pass, precision: Precision | undefined) {
    [this.#pass, this.#precision, this.#accumulator] = [pass, precision, new PassAccumulator(pass)];
    this.#builder = new DatasetBuilder(pass.allowsMissing);
  }

  /** Whether further chunks cannot affect the estimator. */
  get isComplete(): boolean {
    return this.#accumulator.isComplete;
  }

  get partialResult(): PartialResult {
    return this.#pass.type === "rows" ? this.#builder.rows : this.#accumulator.result;
  }

  addChunk(chunk: Dataset & Partial<StreamChunk>): void {
    const pass = this.#pass;
    if (pass.type === "rows") {
      const rows = runPass(chunk, pass);
      const rowIndices = rows.table instanceof SelectionTable ? rows.table.rowIndices : undefined;
      this.#builder.addRows(rows, chunk.groupLabels, rowIndices);
    } else if (chunk.classes.length > 0) {
      withPrecision(this.#precision, () => this.#accumulator.addResult(runPass(chunk, pass)));
    } else {
      // Rows that all have weight 0 have no class, but their values are checked too.
      const error = chunk.table.findInvalidValue(0, chunk.table.rowCount, pass.allowsMissing);
      if (error) throw error;
    }
  }

  /** Merges the `partialResult` of the chunks that follow those added so far. */
  addPartialResult(result: PartialResult): void {
    if (this.#pass.type === "rows") this.#builder.addCopiedRows(result as CopiedRows);
    else if (result && !this.isComplete)
      withPrecision(this.#precision, () => this.#accumulator.addResult(result as PassResult));
  }

  /** Returns the value with which to resume the estimator. Call it once, after a row of positive weight. */
  createResult(schema: Schema): PassResult {
    const pass = this.#pass;
    if (pass.type !== "rows") return this.#accumulator.result!;
    const rows = this.#builder.createDataset(schema);
    return pass.classes ? reindexClasses(rows, pass.classes) : rows;
  }
}

import { readBoolean, readInteger } from "../data/options.ts";
import { formatCount } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import type { Fisher, LDA, Matrix, QDA } from "../index.ts";
import type { Batch, ColumnSelector } from "./batch.ts";
import { createColumnFinder } from "./columns.ts";
import type { Layout } from "./layout.ts";
import { MissingCellCounter, RowTally } from "./row-counters.ts";
import { ModelInput } from "./model-input.ts";
import type { CsvSource, PredictOptions, ProjectOptions, ScoringOptions } from "./options.ts";
import { checkCsvOptions, SCORING_OPTIONS } from "./check-options.ts";
import { CsvReader, readChunks } from "./reader.ts";
import { createCsvWriter, createJsonWriter, type OutputValue, type TableWriter } from "./write.ts";

interface ScoringTask {
  model: LDA | QDA | Fisher;
  resultNames: string[];
  /** Whether incomplete rows are scored. */
  partial?: boolean;
  /** Whether an invalid row has empty results, instead of failing the file. */
  skipsInvalidRows?: boolean;
  /** A row's results are its label, if any, and then as many of its scores as `resultNames` has left. */
  scoreRows(X: Matrix): { labels?: OutputValue[]; scores?: Matrix };
}

/** The data behind one chunk of a scorer's output. */
export interface ScoredBatch {
  /** The line of each row. */
  lines: readonly number[];
  /** Returns a row's cells in the `id` columns. It is valid only during the callback. */
  getIds(row: number): string[];
  /** The rows that were scored. `X`, `labels` and `scores` have one row for each. */
  rowIndices: readonly number[];
  /** The model's features. */
  X: Matrix;
  labels?: OutputValue[];
  /** The posteriors under `proba`, or Fisher's scores. */
  scores?: Matrix;
}

/** The part of a scorer that depends on the file's header. */
interface ScoringState {
  input: ModelInput;
  idIndices: number[];
  writer: TableWriter;
}

/** Scores a file chunk by chunk: one output row per input row, in order. */
export class CsvScorer {
  readonly #task: ScoringTask;
  readonly #options: ScoringOptions;
  readonly #reader: CsvReader;
  readonly #missingCells = new MissingCellCounter();
  readonly #invalidRows = new RowTally();
  #state: ScoringState | undefined;
  #emptyRowCount = 0;

  private constructor(task: ScoringTask, options: ScoringOptions) {
    this.#task = task;
    this.#options = options;
    this.#reader = new CsvReader(options);
  }

  /** Returns a scorer that writes the column `predicted` and, under `proba`, the posteriors. */
  static predict(classifier: LDA | QDA, options: PredictOptions = {}): CsvScorer {
    checkCsvOptions(options, [...SCORING_OPTIONS, "proba", "partial"], "CsvScorer.predict");
    const { proba } = options;
    const partial = readBoolean("partial", options.partial) ?? classifier.settings.missing !== undefined;
    const model = partial ? classifier.with({ missing: "marginalize" }) : classifier;
    const resultNames = ["predicted", ...(proba ? model.classes.map((label) => `p_${label}`) : [])];
    const scoreRows: ScoringTask["scoreRows"] = (X) => ({
      labels: model.decide(X),
      scores: proba ? model.predictProba(X) : undefined,
    });
    const skipsInvalidRows = model.settings.abstain?.invalidRows;
    return new CsvScorer({ model, resultNames, partial, skipsInvalidRows, scoreRows }, options);
  }

  /** Returns a scorer that writes Fisher scores as `LD1`, `LD2` and so on. */
  static project(model: LDA | Fisher, options: ProjectOptions = {}): CsvScorer {
    checkCsvOptions(options, [...SCORING_OPTIONS, "components"], "CsvScorer.project");
    const axisCount = model.transform(model.means).cols;
    const length = readInteger("components", options.components, 1, axisCount) ?? axisCount;
    const resultNames = Array.from({ length }, (_, axis) => `LD${axis + 1}`);
    return new CsvScorer({ model, resultNames, scoreRows: (X) => ({ scores: model.transform(X) }) }, options);
  }

  /** Appends a chunk of the file, and returns the output for the rows that it completes. */
  push(chunk: string | Uint8Array): string {
    const batch = this.#reader.push(chunk);
    return batch ? this.#scoreBatch(batch) : "";
  }

  /** Ends the file, and returns the remaining output. */
  end(): string {
    return this.#scoreBatch(this.#reader.end()) + this.#state?.writer.footer;
  }

  /** Returns the output for a whole file. */
  run(source: CsvSource): string {
    return Array.from(readChunks(source), (chunk) => this.push(chunk)).join("") + this.end();
  }

  /** Yields the output for a whole file of any format, from `openFile` of `discriminant/files`. */
  async *stream(
    file: { readBatches(selectColumns: ColumnSelector): AsyncIterable<Batch> },
    onBatch?: (batch: ScoredBatch) => void,
  ): AsyncGenerator<string> {
    const selectColumns: ColumnSelector = (layout) => {
      const { input, idIndices } = this.#createState(layout);
      return [...idIndices, ...input.sources.map(({ column }) => column.index)];
    };
    for await (const batch of file.readBatches(selectColumns)) yield this.#scoreBatch(batch, onBatch);
    yield (this.#state as ScoringState).writer.footer;
  }

  /** Sentences about the incomplete, invalid and empty rows read so far. */
  get notes(): string[] {
    const notes: string[] = [];
    const emptyRowCount = this.#emptyRowCount;
    if (this.#missingCells.incompleteRowCount > 0) {
      const outcome = this.#task.partial ? "the observed cells were used" : "their results are empty";
      notes.push(
        `Cells are missing in ${this.#missingCells.formatRows()}; ${outcome}. By column: ${this.#missingCells.formatColumns()}.`,
      );
    }
    if (this.#invalidRows.count > 0) {
      const rows = this.#invalidRows.formatRows(this.#missingCells.rowCount);
      notes.push(`Cells are invalid in ${rows}; their results are empty.`);
    }
    if (emptyRowCount > 0) {
      notes.push(`Skipped ${formatCount(emptyRowCount, "empty line")}; the output has no row there.`);
    }
    return notes;
  }

  /** Decodes a batch, and returns the indices of the rows to score. */
  #selectRows(batch: Batch, input: ModelInput): number[] {
    const { model, partial, skipsInvalidRows } = this.#task;
    const isInvalid = skipsInvalidRows ? new Uint8Array(batch.lines.length) : undefined;
    input.readBatch(batch, isInvalid);
    const completeIndices = this.#missingCells.findCompleteRows(batch, input.requiredColumns);
    const rowIndices = partial ? [...batch.lines.keys()] : completeIndices;
    input.checkLevels(batch, rowIndices, isInvalid);
    if (!isInvalid) return rowIndices;
    for (const { row } of model.findInvalidRows(input.encodeRows(rowIndices))) isInvalid[rowIndices[row]] = 1;
    batch.lines.forEach((line, i) => isInvalid[i] && this.#invalidRows.addRow(line));
    return rowIndices.filter((i) => !isInvalid[i]);
  }

  #scoreBatch(batch: Batch, onBatch?: (batch: ScoredBatch) => void): string {
    const header = this.#state ? "" : (this.#state = this.#createState(batch.layout)).writer.header;
    const { input, idIndices, writer } = this.#state as ScoringState;
    const { resultNames, scoreRows } = this.#task;
    this.#emptyRowCount = batch.emptyRowCount ?? 0;
    const rowIndices = this.#selectRows(batch, input);
    // The callback may keep X.
    const X = input.encodeRows(rowIndices, onBatch !== undefined);
    const { labels, scores } = scoreRows(X);
    const getIds = (row: number): string[] => idIndices.map((j) => batch.getCell(row, j));
    onBatch?.({ lines: batch.lines, getIds, rowIndices, X, labels, scores });
    const scoreCount = resultNames.length - (labels ? 1 : 0);
    const values: OutputValue[] = [];
    const rows: string[] = [];
    for (let i = 0, scoredCount = 0; i < batch.lines.length; i++) {
      const isScored = rowIndices[scoredCount] === i;
      let k = 0;
      for (; k < idIndices.length; k++) values[k] = batch.getCell(i, idIndices[k]);
      if (labels) values[k++] = isScored ? labels[scoredCount] : null;
      for (let j = 0; scores && j < scoreCount; j++)
        values[k++] = isScored ? scores.data[scoredCount * scores.cols + j] : null;
      if (isScored) scoredCount++;
      rows.push(writer.formatRow(values));
    }
    return header + rows.join("");
  }

  #createState(layout: Layout): ScoringState {
    const idIndices = (this.#options.id ?? []).map(createColumnFinder(layout));
    const names = [...idIndices.map((j) => layout.names[j]), ...this.#task.resultNames];
    const duplicateName = names.find((name, j) => names.indexOf(name) !== j);
    if (duplicateName !== undefined) throw createInvalidValueError("id", "a unique output column name", duplicateName);
    const writer = (this.#options.format === "json" ? createJsonWriter : createCsvWriter)(names);
    return { input: new ModelInput(layout, this.#task.model, this.#options), idIndices, writer };
  }
}

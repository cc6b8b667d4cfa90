import type { Batch, ColumnSelector } from "../csv/batch.ts";
import {
  concatenateBlocks,
  DatasetPass,
  TABLE_LOADER,
  type BlockSink,
  type Dataset,
  type DatasetConsumer,
  type SinkFactory,
  type StreamResult,
} from "../csv/dataset.ts";
import { TableDescriber, type TableDescription } from "../csv/describe.ts";
import type { CsvOptions, DatasetOptions } from "../csv/options.ts";
import { checkOptions, DATASET_OPTIONS } from "../csv/check-options.ts";
import { getColumnIndices } from "../csv/selection.ts";
import { addErrorContext, DiscriminantError } from "../errors/error.ts";
import type { ByteSource, Chunks } from "./bytes.ts";
import type { FileOptions } from "./batch-reader.ts";
import { readAnyFormat } from "./formats.ts";
import { createTableConverter, selectTableColumns, type ColumnBatch, type TableOptions } from "./column-batches.ts";

/** The options of `readDataset` that do not describe the file's format. */
export type ColumnRoles = Omit<DatasetOptions, keyof CsvOptions>;

/** A table in a file of any supported format. Each method reads the file from its start. */
export class TableFile {
  readonly #source: ByteSource;
  readonly #options: FileOptions;

  /** @internal */
  constructor(source: ByteSource, options: FileOptions) {
    [this.#source, this.#options] = [source, options];
  }

  /** Yields the rows as objects of columns, for `fitStream` and for scoring. */
  async *readTables(options: TableOptions = {}): AsyncGenerator<ColumnBatch> {
    checkOptions(options, ["columns", "categorical"], "readTables");
    let convertBatch: ((batch: Batch) => ColumnBatch) | undefined;
    for await (const batch of this.readBatches((layout) => selectTableColumns(layout, options))) {
      if (batch.lines.length > 0)
        yield (convertBatch ??= createTableConverter(batch.layout, { ...this.#options, ...options }))(batch);
    }
  }

  /** As `describeCsv` of `discriminant/csv`. `onPreview` receives the description of the first rows. */
  async describe(onPreview?: (preview: TableDescription) => void): Promise<TableDescription> {
    const describer = new TableDescriber(this.#options);
    for await (const batch of this.readBatches(({ names }) => [...names.keys()])) {
      describer.addBatch(batch);
      if (batch.lines.length === 0) continue;
      onPreview?.(describer.getDescription());
      onPreview = undefined;
    }
    return describer.getDescription();
  }

  /** As `readDataset` of `discriminant/csv`. */
  async readDataset(options: ColumnRoles): Promise<Dataset> {
    return concatenateBlocks(await this.consumeDataset(options, TABLE_LOADER));
  }

  /** As `streamDataset` of `discriminant/csv`. */
  async streamDataset<Sink extends BlockSink>(
    roles: ColumnRoles,
    createSink: SinkFactory<Sink>,
  ): Promise<StreamResult<Sink>> {
    return this.consumeDataset(roles, { createSink });
  }

  /** @internal */
  async consumeDataset<Sink extends BlockSink>(
    roles: ColumnRoles,
    consumer: DatasetConsumer<Sink>,
  ): Promise<StreamResult<Sink>> {
    checkOptions(roles, DATASET_OPTIONS, "a dataset");
    const options = { ...this.#options, ...roles };
    let state: DatasetPass<Sink> | StreamResult<Sink> = new DatasetPass(options, consumer);
    for (; state instanceof DatasetPass; state = state.end()) await this.#readPass(state, options);
    return state;
  }

  async #readPass(pass: DatasetPass<BlockSink>, options: DatasetOptions): Promise<void> {
    const source = this.#source;
    let [byteCount, rowCount] = [0, 0];
    async function* countBytes(): AsyncGenerator<Uint8Array> {
      for await (const chunk of source.readChunks()) {
        byteCount += chunk.length;
        yield chunk;
      }
    }
    for await (const batch of this.#readBatches((layout) => getColumnIndices(layout, options), countBytes())) {
      const { maxRowCount } = batch.layout;
      rowCount += batch.lines.length;
      // A stream has no known length, and cannot be read twice.
      if (!source.randomAccess || rowCount === 0) pass.addBatch(batch);
      else pass.addBatch(batch, maxRowCount ? rowCount / maxRowCount : byteCount / source.randomAccess.byteLength);
    }
  }

  /** Yields the cells, for `CsvScorer#stream`. Only the selected columns can be read from a batch. */
  readBatches(selectColumnIndices: ColumnSelector): AsyncGenerator<Batch> {
    return this.#readBatches(selectColumnIndices, this.#source.readChunks());
  }

  async *#readBatches(selectColumnIndices: ColumnSelector, chunks: Chunks): AsyncGenerator<Batch> {
    const [{ name, randomAccess }, options] = [this.#source, this.#options];
    const request = { chunks, randomAccess, options, selectColumns: selectColumnIndices };
    try {
      if (!options.transpose) return yield* readAnyFormat(request);
      const { transposeBatches } = await import("./transpose.ts");
      const rereadBatches = (): AsyncGenerator<Batch> =>
        readAnyFormat({
          chunks: this.#source.readChunks(),
          randomAccess,
          options: { ...options, transpose: false },
          selectColumns: () => [],
        });
      yield await transposeBatches(
        readAnyFormat({ ...request, selectColumns: ({ names }) => [...names.keys()] }),
        randomAccess && rereadBatches,
      );
    } catch (error) {
      // Errors about the file as a whole have no line to identify it by.
      const isAboutFile =
        error instanceof DiscriminantError && (error.details.parameter === "source" || error.code === "TOO_LARGE");
      throw name !== undefined && isAboutFile ? addErrorContext(`Cannot read ${JSON.stringify(name)}`, error) : error;
    }
  }
}

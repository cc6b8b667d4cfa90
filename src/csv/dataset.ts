import { findSizeError } from "../data/limits.ts";
import { concatenateInto } from "../data/matrix.ts";
import { addErrorContext, type DiscriminantError } from "../errors/error.ts";
import { formatCount } from "../errors/format.ts";
import type { Batch } from "./batch.ts";
import type { CsvSource, DatasetOptions } from "./options.ts";
import { checkCsvOptions, DATASET_OPTIONS } from "./check-options.ts";
import { readBatches } from "./reader.ts";
import { DatasetScan, type Block, type DatasetSize, type EncodingPlan } from "./scan.ts";
import { createEmptyDatasetError, summarizeScan, type DatasetSummary } from "./summary.ts";

/** With more indicator columns than this, rows are encoded only once the plan is final and the row count is known. */
const MAX_PROVISIONAL_INDICATOR_COUNT = 1000;

/** A file as the input of a fit. */
export interface Dataset extends Block, DatasetSummary {}

/** A consumer of a file's blocks. */
export interface BlockSink {
  add(block: Block): void;
}

/** Creates the sink of one pass. `size` is set if an earlier pass has determined it. With `isPartial`, values may be NaN. */
export type SinkFactory<Sink> = (features: string[], size: DatasetSize | undefined, isPartial: boolean) => Sink;

/** The receiver of a file's rows. */
export interface DatasetConsumer<Sink> {
  readonly createSink: SinkFactory<Sink>;
  /**
   * Returns an error if no table of at least this size can be used. It is called before each batch is encoded, so that an
   * oversized file is not read to its end.
   */
  readonly findSizeError?: (size: DatasetSize, featureCount: number) => DiscriminantError | undefined;
}

export interface StreamResult<Sink> {
  sink: Sink;
  summary: DatasetSummary;
}

/** One pass over a file. It sends the rows to use to a sink, a block at a time. */
export class DatasetPass<Sink extends BlockSink> {
  readonly #options: DatasetOptions;
  readonly #consumer: DatasetConsumer<Sink>;
  readonly #plan: EncodingPlan | undefined;
  readonly #size: DatasetSize | undefined;
  #scan: DatasetScan | undefined;
  #sink: Sink | undefined;
  /** If so, the remaining rows are only counted, so that a refusal takes no memory for them. */
  #isLikelyTooLarge = false;

  /** `plan` and `size` are what the previous pass found. */
  constructor(options: DatasetOptions, consumer: DatasetConsumer<Sink>, plan?: EncodingPlan, size?: DatasetSize) {
    [this.#options, this.#consumer, this.#plan, this.#size] = [options, consumer, plan, size];
  }

  /** `readFraction` estimates how much of the file the batches so far are. */
  addBatch(batch: Batch, readFraction = 1): void {
    const scan = (this.#scan ??= new DatasetScan(batch.layout, this.#options, this.#plan));
    const rowIndices = scan.readBatch(batch);
    this.#checkSize(scan, readFraction);
    if (!this.#isEncoding(scan)) return;
    const block = scan.createBlock(batch, rowIndices);
    if (block.X.data.length === 0) return;
    this.#sink ??= this.#consumer.createSink([...scan.features], this.#size, this.#options.partial === true);
    this.#sink.add(block);
  }

  /** Returns the result, or the next pass if later rows changed the features, as a new level does. */
  end(): StreamResult<Sink> | DatasetPass<Sink> {
    const scan = this.#scan as DatasetScan;
    const plan = scan.inferPlan();
    scan.validateCells(plan);
    if (!this.#isEncoding(scan) || JSON.stringify(plan) !== JSON.stringify(scan.plan))
      return new DatasetPass(this.#options, this.#consumer, plan, scan.getSize(plan));
    if (scan.requiresIncompleteRows(plan))
      return new DatasetPass({ ...this.#options, partial: true }, this.#consumer, plan);
    const summary = summarizeScan(scan, plan);
    if (!this.#sink) throw createEmptyDatasetError(summary);
    return { sink: this.#sink, summary };
  }

  /** Throws if the rows so far exceed a limit, and predicts whether the whole file will. */
  #checkSize(scan: DatasetScan, readFraction: number): void {
    const { findSizeError: findError } = this.#consumer;
    if (!findError) return;
    const [classCount, featureCount] = [this.#size?.classCount ?? scan.countClasses(), scan.countFeatures()];
    // An earlier pass's size includes the rows of weight 0, which count toward no limit.
    const rowCount = (scan.columns.weights ? undefined : this.#size?.rowCount) ?? scan.activeRowCount;
    const error = findError({ rowCount, classCount }, featureCount);
    if (error) {
      const shape = `${formatCount(rowCount, "row")} and ${formatCount(featureCount, "feature")}`;
      const remark = scan.countLevels() > 0 ? ", with one for each level of a text column" : "";
      throw addErrorContext(`The table has at least ${shape}${remark}`, error);
    }
    const predictedSize = { rowCount: Math.floor(scan.activeRowCount / readFraction), classCount };
    this.#isLikelyTooLarge ||= findError(predictedSize, featureCount) !== undefined;
  }

  #isEncoding(scan: DatasetScan): boolean {
    if (this.#size) return true;
    return scan.countLevels() <= MAX_PROVISIONAL_INDICATOR_COUNT && !this.#isLikelyTooLarge && !scan.isReplanned;
  }
}

function consumeDataset<Sink extends BlockSink>(
  source: CsvSource,
  options: DatasetOptions,
  consumer: DatasetConsumer<Sink>,
): StreamResult<Sink> {
  checkCsvOptions(options, DATASET_OPTIONS, "a dataset");
  let state: DatasetPass<Sink> | StreamResult<Sink> = new DatasetPass(options, consumer);
  for (; state instanceof DatasetPass; state = state.end())
    for (const batch of readBatches(source, options)) state.addBatch(batch);
  return state;
}

/**
 * Sends a file's rows to a sink, a block at a time. If later rows change the features, as a new level does,
 * the file is read again into a new sink. Returns the last sink.
 */
export function streamDataset<Sink extends BlockSink>(
  source: CsvSource,
  options: DatasetOptions,
  createSink: SinkFactory<Sink>,
): StreamResult<Sink> {
  return consumeDataset(source, options, { createSink });
}

/** Reads a whole file as the input of a fit. Text columns become indicator columns; by default, incomplete rows are dropped. */
export function readDataset(source: CsvSource, options: DatasetOptions): Dataset {
  return concatenateBlocks(consumeDataset(source, options, TABLE_LOADER));
}

/** A sink that keeps every block. */
export class BlockList implements BlockSink {
  readonly blocks: Block[] = [];

  add(block: Block): void {
    this.blocks.push(block);
  }
}

/** Keeps a table that fits in one matrix. */
export const TABLE_LOADER = {
  createSink: (): BlockList => new BlockList(),
  findSizeError: ({ rowCount }: DatasetSize, featureCount: number): DiscriminantError | undefined =>
    findSizeError("output", "the table", [rowCount, featureCount], "Use fewer columns."),
};

export function concatenateBlocks({ sink: { blocks }, summary }: StreamResult<BlockList>): Dataset {
  const [rows, cols] = [summary.rows, summary.features.length];
  const concatenate = <T extends Float64Array | Int32Array>(target: T, getPart: (block: Block) => T): T =>
    concatenateInto(target, blocks.map(getPart));
  return {
    ...summary,
    X: { data: concatenate<Float64Array>(new Float64Array(rows * cols), (block) => block.X.data), rows, cols },
    y: blocks.flatMap((block) => block.y),
    lines: blocks.flatMap((block) => block.lines),
    weights: blocks[0].weights && concatenate<Float64Array>(new Float64Array(rows), (block) => block.weights!),
    groups: blocks[0].groups && concatenate<Int32Array>(new Int32Array(rows), (block) => block.groups!),
  };
}

// Size limits, checked from the shape of a table before it is encoded or fitted.
import {
  BlockList,
  concatenateBlocks,
  TABLE_LOADER,
  type Dataset,
  type DatasetConsumer,
  type SinkFactory,
} from "../csv/dataset.ts";
import type { Block, DatasetSize } from "../csv/scan.ts";
import { checkModelNumberCount, findModelSizeError, findMomentsSizeError, findSizeError } from "../data/limits.ts";
import type { Matrix } from "../data/matrix.ts";
import type { DiscriminantError, Message } from "../errors/error.ts";
import type { ColumnRoles, TableFile } from "../files/table-file.ts";
import type { AnalyzeOptions } from "../report/index.ts";

/** Keeps blocks, and counts the columns that vary in them. */
class VariationBlockList extends BlockList {
  varyingCount = 0;
  readonly #variation = new ColumnVariation();

  override add(block: Block): void {
    super.add(block);
    this.varyingCount = this.#variation.countVaryingColumns(block.X);
  }
}

/** Tracks which columns have more than one value. */
class ColumnVariation {
  #firstRow: Float64Array | undefined;
  #constantColumns: number[] = [];

  /** Adds rows, and returns the count for all rows so far. */
  countVaryingColumns({ data, rows, cols }: Matrix): number {
    if (!this.#firstRow) this.#constantColumns = [...Array(cols).keys()];
    const firstRow = (this.#firstRow ??= data.slice(0, cols));
    this.#constantColumns = this.#constantColumns.filter((j) => {
      for (let i = 0; i < rows; i++) if (data[i * cols + j] !== firstRow[j]) return false;
      return true;
    });
    return cols - this.#constantColumns.length;
  }
}

/**
 * Returns a consumer that refuses a table once its rows so far exceed a limit that more rows cannot satisfy. It keeps the
 * table, unless `createStreamingSink` returns a sink.
 */
export function createLimitedConsumer<Sink = never>(
  options: AnalyzeOptions,
  checksModelSize: boolean,
  createStreamingSink?: SinkFactory<Sink | undefined>,
): DatasetConsumer<Sink | BlockList> {
  let blockList: VariationBlockList | undefined;
  return {
    createSink(...args) {
      blockList = undefined;
      return createStreamingSink?.(...args) ?? (blockList = new VariationBlockList());
    },
    findSizeError(size, featureCount) {
      const isLoaded = blockList || !createStreamingSink;
      // A covariance is stored as rows or, with enough rows, as a triangle.
      const varyingCount = checksModelSize && !options.diagonal ? (blockList?.varyingCount ?? 0) : 0;
      return (
        (isLoaded ? TABLE_LOADER.findSizeError(size, featureCount) : undefined) ??
        findFitSizeError(size, featureCount, options) ??
        findModelSizeError(Math.min(size.rowCount, Math.floor(varyingCount / 2)) * varyingCount)
      );
    },
  };
}

/** Reads a whole file into memory. */
export async function loadDataset(
  file: TableFile,
  roles: ColumnRoles,
  options: AnalyzeOptions,
  checksModelSize = false,
): Promise<Dataset> {
  return concatenateBlocks(await file.consumeDataset(roles, createLimitedConsumer(options, checksModelSize)));
}

function findFitSizeError(
  { rowCount, classCount }: DatasetSize,
  columnCount: number,
  options: AnalyzeOptions,
): DiscriminantError | undefined {
  if (options.diagonal || options.stepwise) return undefined;
  const hint: Message = (formatOption) => `Use fewer columns, or set ${formatOption("diagonal")}.`;
  return columnCount > rowCount
    ? findSizeError("wideTable", "a wide table", [rowCount, columnCount], hint)
    : findMomentsSizeError(options.model === "qda" ? "perClass" : "pooled", columnCount, classCount);
}

/** Throws if the model would be too large to save. Its covariance covers only the `varyingCount` columns that vary. */
export function checkModelSize(
  { rowCount, classCount }: DatasetSize,
  columnCount: number,
  varyingCount: number,
  { model, diagonal }: AnalyzeOptions,
): void {
  const covarianceCount = model === "qda" ? classCount : 1;
  const denseCount = varyingCount > rowCount ? rowCount - classCount : (covarianceCount * (varyingCount + 1)) / 2;
  checkModelNumberCount(classCount * columnCount + (diagonal ? covarianceCount : denseCount) * varyingCount);
}

/** As `checkModelSize`, for a table in memory. */
export function checkDatasetModelSize({ X, y, weights }: Dataset, options: AnalyzeOptions): void {
  const labels = weights ? y.filter((_, i) => weights[i] > 0) : y;
  const varyingCount = new ColumnVariation().countVaryingColumns(X);
  checkModelSize({ rowCount: labels.length, classCount: new Set(labels).size }, X.cols, varyingCount, options);
}

// The contract of a file format.
import type { Batch, ColumnSelector } from "../csv/batch.ts";
import type { CsvOptions } from "../csv/options.ts";
import type { Chunks, RandomAccess } from "./bytes.ts";

/** How to read a file. `delimiter` applies to delimited text; `skip` and `header` to that and to xlsx. */
export interface FileOptions extends CsvOptions {
  /** The sheet of an xlsx file: its name, or its number from 1. Default: the only sheet with the needed columns. */
  sheet?: string | number;
  /** `true` if each column is a sample, and each row a variable. */
  transpose?: boolean;
}

export interface ReadRequest {
  /** All bytes, from the start. */
  readonly chunks: Chunks;
  readonly randomAccess: RandomAccess | undefined;
  readonly options: FileOptions;
  readonly selectColumns: ColumnSelector;
}

/**
 * Yields at least one batch, so that a file without rows still has a layout. Except under `transpose`, a batch is valid
 * until the next is requested.
 */
export type BatchReader = (request: ReadRequest) => AsyncIterable<Batch>;

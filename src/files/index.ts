// `discriminant/files`: opens a table in any supported format. It runs in Node, pages and workers.
import { checkCsvOptions } from "../csv/check-options.ts";
import { createByteSource, type FileSource } from "./bytes.ts";
import type { FileOptions } from "./batch-reader.ts";
import { TableFile } from "./table-file.ts";

export type { FileOptions, FileSource, TableFile };
export type { ColumnRoles } from "./table-file.ts";
export type { ColumnBatch, TableOptions } from "./column-batches.ts";

/** Opens a CSV, Parquet, Arrow, Feather, xlsx, JSON Lines or ARFF file, gzipped or not. Its content determines the format. */
export async function openFile(source: FileSource, options: FileOptions = {}): Promise<TableFile> {
  checkCsvOptions(options, ["sheet", "transpose"], "openFile");
  return new TableFile(await createByteSource(source), { ...options });
}

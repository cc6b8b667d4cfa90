import {
  parquetMetadataAsync,
  parquetScan,
  parquetSchema,
  type ColumnMetaData,
  type FileMetaData,
  type SchemaTree,
} from "hyparquet/src/index.js";
import type { Batch } from "../csv/batch.ts";
import { readAllBytes, type RandomAccess } from "./bytes.ts";
import { readFields, type Field, type ValueChunk } from "./columnar.ts";
import type { ReadRequest } from "./batch-reader.ts";
import { assembleLists, findNumberListPath } from "./parquet-lists.ts";
import { checkDecodedSize, compressors, PageReader } from "./parquet-pages.ts";

const TICKS_PER_SECOND: Partial<Record<string, number>> = { TIME_MILLIS: 1e3, TIME_MICROS: 1e6, TIME_NANOS: 1e9 };

function getTicksPerSecond({
  element: { logical_type: type, converted_type: legacyType },
}: SchemaTree): number | undefined {
  return TICKS_PER_SECOND[type?.type === "TIME" ? `TIME_${type.unit}` : (legacyType ?? "")];
}

interface ParquetFile {
  readonly file: RandomAccess;
  readonly metadata: FileMetaData;
  readonly root: SchemaTree;
  readonly chunksByName: ReadonlyMap<string, ColumnMetaData[]>;
  readonly pageReader: PageReader;
}

function createField({ file, metadata, root, chunksByName, pageReader }: ParquetFile, column: SchemaTree): Field {
  const { name, repetition_type: repetition } = column.element;
  const chunks = chunksByName.get(name) ?? [];
  async function* readFlatChunks(): AsyncGenerator<ValueChunk> {
    for await (const { values } of pageReader.readColumn(chunks, [root, column])) yield values;
  }
  async function* readNestedChunks(): AsyncGenerator<ValueChunk> {
    for (const chunk of chunks) checkDecodedSize(chunk.total_uncompressed_size, chunk.num_values);
    const scan = await parquetScan({ file, metadata, compressors, columns: [name] });
    for (const range of scan.ranges) yield scan.readColumn({ column: name, ...range });
  }
  if (column.children.length === 0 && repetition !== "REPEATED")
    return { name, ticksPerSecond: getTicksPerSecond(column), readChunks: readFlatChunks };
  const listPath = findNumberListPath(column);
  if (!listPath) return { name, readChunks: readNestedChunks };
  const readChunks = (): AsyncGenerator<ValueChunk> =>
    assembleLists(pageReader.readColumn(chunks, [root, ...listPath]), listPath);
  return { name, isNested: true, readChunks };
}

export async function* readParquet({
  chunks,
  randomAccess,
  options,
  selectColumns,
}: ReadRequest): AsyncGenerator<Batch> {
  const file = randomAccess ?? (await readAllBytes(chunks));
  const metadata = await parquetMetadataAsync(file);
  const root = parquetSchema(metadata);
  // A transposed table keeps its batches.
  const pageReader = new PageReader(file, options.transpose === true);
  const columnChunks = metadata.row_groups.flatMap(({ columns }) =>
    columns.flatMap(({ meta_data: chunk }) => chunk ?? []),
  );
  const chunksByName = Map.groupBy(columnChunks, (chunk) => chunk.path_in_schema[0]);
  const parquetFile = { file, metadata, root, chunksByName, pageReader };
  const fields = root.children.map((column) => createField(parquetFile, column));
  const rowCount = Number(metadata.num_rows);
  yield* readFields([{ fields, rowCount }], selectColumns, rowCount);
}

// Reads a Parquet column a page at a time, because one row group is often the whole file.
import { snappyUncompress, type ColumnMetaData, type Compressors, type SchemaTree } from "hyparquet/src/index.js";
import { compressors as portableCompressors } from "hyparquet-compressors";
import { parquetHeader, readPage } from "hyparquet/src/column.js";
import { convert, DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { allocateBuffer, createSizeError, type RandomAccess } from "./bytes.ts";
import { decompressZstd, getNativeDecompressor } from "./codecs.ts";
import { copyNumbers } from "./value-batch.ts";

/** A page header is a few dozen bytes, unless its statistics have long strings. */
const [INITIAL_HEADER_LENGTH, MAX_HEADER_LENGTH] = [2 ** 8, 2 ** 24];
/** Writers end a page at about 1 MB. Other nested columns than lists of numbers are decoded a row group at a time, so the limit applies to that. */
const MAX_DECODED_BYTES = 2 ** 30;
/** pandas gives each column of measurements a 1 MB dictionary. Past this total, one is decoded again for each page. */
const MAX_CACHED_DICTIONARY_BYTES = 2 ** 28;
/** A dictionary below this fraction of that total is always cached: it is no larger than the page of values beside it. */
const MIN_EVICTED_FRACTION = 2 ** -11;

/** The WebAssembly decoder copies a page three times, which is all the work if the page barely compresses. */
function decompressSnappy(input: Uint8Array, length: number): Uint8Array {
  if (input.length < 0.95 * length) return portableCompressors.SNAPPY!(input, length);
  // The values end the page. If they are aligned, the library does not copy them again.
  const padding = -length & 7;
  const bytes = new Uint8Array(allocateBuffer(padding + length), padding);
  snappyUncompress(input, bytes);
  return bytes;
}

export const compressors: Compressors = {
  ...portableCompressors,
  SNAPPY: decompressSnappy,
  GZIP: getNativeDecompressor("gunzipSync") ?? portableCompressors.GZIP,
  ZSTD: decompressZstd,
  BROTLI: getNativeDecompressor("brotliDecompressSync") ?? portableCompressors.BROTLI,
};

type Decoder = Parameters<typeof readPage>[2];
type Values = NonNullable<Parameters<typeof readPage>[3]>;

/** The values of a flat column have nulls; those of a nested column have levels instead. */
export interface DecodedPage {
  readonly values: Values;
  readonly definitionLevels?: Uint8Array | Uint32Array;
  readonly repetitionLevels?: Uint8Array | Uint32Array;
}

interface Page {
  readonly header: ReturnType<typeof parquetHeader>;
  /** The position of the page's data in the file. */
  readonly start: number;
  readonly end: number;
}

export function checkDecodedSize(byteCount: number | bigint, valueCount: number | bigint): void {
  if (Math.max(Number(byteCount), 8 * Number(valueCount)) > MAX_DECODED_BYTES)
    throw createSizeError(
      "A decoded Parquet page or nested column chunk",
      MAX_DECODED_BYTES,
      "Write the file with smaller row groups.",
    );
}

/** Frees memory at once. Dead pages would otherwise take hundreds of megabytes before a garbage collection. */
function releaseValues(values: unknown): void {
  const buffer = ArrayBuffer.isView(values) ? (values.buffer as ArrayBuffer) : undefined;
  if (buffer && !buffer.detached) buffer.transfer(0);
}

/** Returns the value of each index as a byte, unless one is null or is no small integer. Tables of counts can be very wide. */
function lookUpBytes(indices: Values, dictionary: Values): Int8Array | undefined {
  if (!(dictionary instanceof Float64Array) || !dictionary.every((value) => Object.is(value, (value << 24) >> 24)))
    return undefined;
  const values = new Int8Array(indices.length);
  for (let i = 0; i < indices.length; i++) {
    const index = indices[i] as number | null;
    if (index === null || index >>> 0 >= dictionary.length) return undefined;
    values[i] = dictionary[index];
  }
  return values;
}

/** Returns the value of each index, with NaN for each null. */
function lookUpValues(indices: Values, dictionary: Values): Values {
  const isNumeric = dictionary instanceof Float64Array;
  const values = isNumeric ? new Float64Array(allocateBuffer(8 * indices.length)) : Array<unknown>(indices.length);
  for (let i = 0; i < indices.length; i++) {
    const index = indices[i] as number | null;
    if (index === null) values[i] = NaN;
    else if (index >>> 0 < dictionary.length) values[i] = dictionary[index];
    else throw new Error("invalid dictionary index");
  }
  return values;
}

/** Reads the columns of one file, in memory that grows by one page per column. */
export class PageReader {
  readonly #file: RandomAccess;
  readonly #retainsPages: boolean;
  readonly #cacheCapacity: number;
  #cachedByteCount = 0;

  /** Unless `retainsPages`, a column's page is valid until its next is requested. */
  constructor(file: RandomAccess, retainsPages: boolean, cacheCapacity = MAX_CACHED_DICTIONARY_BYTES) {
    [this.#file, this.#retainsPages, this.#cacheCapacity] = [file, retainsPages, cacheCapacity];
  }

  async *readColumn(chunks: readonly ColumnMetaData[], schemaPath: SchemaTree[]): AsyncGenerator<DecodedPage> {
    let { element } = schemaPath.at(-1)!;
    // The library refuses these types, so they are read as binary.
    if (element.converted_type === "INTERVAL" || element.converted_type === "BSON")
      element = { ...element, converted_type: undefined };
    for (const chunk of chunks) {
      // Without `utf8: false`, the library would decode binary values as text, and lose invalid bytes.
      const decoder = {
        ...chunk,
        pathInSchema: chunk.path_in_schema,
        element,
        schemaPath,
        parsers: DEFAULT_PARSERS,
        utf8: false,
      };
      yield* this.#readChunk(chunk, decoder);
    }
  }

  async *#readChunk(chunk: ColumnMetaData, decoder: Decoder): AsyncGenerator<DecodedPage> {
    if (!(chunk.num_values > 0)) return;
    const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
    const firstPage = await this.#readHeader(start);
    const dictionaryPage = firstPage.header.type === "DICTIONARY_PAGE" ? firstPage : undefined;
    const dictionarySize = dictionaryPage?.header.uncompressed_page_size ?? 0;
    let dictionary: Values | undefined;
    const dropDictionary = (): void => {
      if (dictionary) this.#cachedByteCount -= dictionarySize;
      if (dictionary instanceof Float64Array) releaseValues(dictionary);
      dictionary = undefined;
    };
    try {
      for (let valueCount = 0, offset = dictionaryPage?.end ?? start; valueCount < chunk.num_values;) {
        const page = await this.#readHeader(offset);
        offset = page.end;
        const { encoding, num_values: pageLength = 0 } =
          page.header.data_page_header ?? page.header.data_page_header_v2 ?? {};
        if (!encoding?.endsWith("_DICTIONARY")) dropDictionary();
        // The library would return the indices as values.
        else if (!dictionaryPage) throw new Error("a page has no dictionary");
        else if (!dictionary) {
          dictionary = (await this.#decodePage(dictionaryPage, decoder)).values;
          this.#cachedByteCount += dictionarySize;
        }
        const decodedPage = await this.#decodePage(page, decoder, dictionary);
        const { values, definitionLevels } = decodedPage;
        if ((definitionLevels ?? values).length !== pageLength) throw new Error("invalid page length");
        if (this.#cachedByteCount > this.#cacheCapacity && dictionarySize >= MIN_EVICTED_FRACTION * this.#cacheCapacity)
          dropDictionary();
        valueCount += pageLength;
        yield decodedPage;
        if (values instanceof Float64Array && !this.#retainsPages) releaseValues(values);
      }
    } finally {
      dropDictionary();
    }
  }

  async #readBytes(start: number, end: number): Promise<{ view: DataView; offset: number }> {
    return { view: new DataView(await this.#file.slice(start, Math.min(end, this.#file.byteLength))), offset: 0 };
  }

  async #readHeader(offset: number, maxLength = INITIAL_HEADER_LENGTH): Promise<Page> {
    const reader = await this.#readBytes(offset, offset + maxLength);
    let header: Page["header"];
    try {
      header = parquetHeader(reader);
    } catch (error) {
      if (maxLength >= MAX_HEADER_LENGTH) throw error;
      return this.#readHeader(offset, 16 * maxLength);
    }
    const { num_values: valueCount = 0 } =
      header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header ?? {};
    checkDecodedSize(header.uncompressed_page_size, valueCount);
    const { data_page_header_v2: v2 } = header;
    const levelLengths = v2 ? [v2.repetition_levels_byte_length, v2.definition_levels_byte_length] : [];
    // With an absent length, the library would read one byte forever.
    if (![header.compressed_page_size, ...levelLengths].every((length) => Number.isInteger(length) && length >= 0))
      throw new Error("invalid page size");
    releaseValues(reader.view);
    return { header, start: offset + reader.offset, end: offset + reader.offset + header.compressed_page_size };
  }

  /** Returns numbers as a typed array with a buffer of its own. */
  async #decodePage({ header, start, end }: Page, decoder: Decoder, dictionary?: Values): Promise<DecodedPage> {
    const reader = await this.#readBytes(start, end);
    let pageBytes: Uint8Array | undefined;
    const decompress = compressors[decoder.codec];
    const trackedCompressors: Compressors = {
      [decoder.codec]: decompress && ((input: Uint8Array, length: number) => (pageBytes = decompress(input, length))),
    };
    // Without a dictionary and a logical type, the library returns the indices. Its own lookup has no bounds check.
    const element = dictionary ? { name: decoder.element.name } : decoder.element;
    const {
      data = [],
      definitionLevels,
      repetitionLevels,
    } = readPage(reader, header, { ...decoder, element, compressors: trackedCompressors }, undefined, 0);
    let values = header.type === "DICTIONARY_PAGE" ? convert(data, decoder) : data;
    if (dictionary) values = (lookUpBytes(data, dictionary) as Values | undefined) ?? lookUpValues(data, dictionary);
    const numbers = values instanceof Float64Array || values instanceof Int8Array ? values : copyNumbers(values);
    for (const temporary of numbers ? [reader.view, pageBytes, data, values] : [])
      if (ArrayBuffer.isView(temporary) && temporary.buffer !== numbers?.buffer) releaseValues(temporary);
    return { values: numbers ?? values, definitionLevels, repetitionLevels };
  }
}

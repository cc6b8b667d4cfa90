// Selects the reader of a file by its first bytes. Each reader, with its library, loads on demand.
import type { Batch } from "../csv/batch.ts";
import { CHUNK_SIZE, CsvReader } from "../csv/reader.ts";
import { DiscriminantError } from "../errors/error.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { splitChunks, type Chunks } from "./bytes.ts";
import type { BatchReader, FileOptions, ReadRequest } from "./batch-reader.ts";

interface Format {
  readonly name: string;
  /** Matches the first bytes, read as Latin-1 characters. */
  readonly signature: RegExp;
  /** Absent for a format that is only named in an error. */
  readonly load?: () => Promise<BatchReader>;
}

/** Long enough for the comments that open an ARFF file. */
const HEAD_LENGTH = 2 ** 16;

/* oxlint-disable no-control-regex -- Signatures contain control characters. */
const FORMATS: readonly Format[] = [
  {
    name: "Parquet",
    signature: /^PAR1(?![\w ,;|\t\r\n.-])/,
    load: async () => (await import("./parquet.ts")).readParquet,
  },
  { name: "Arrow", signature: /^ARROW1\0/, load: async () => (await import("./arrow.ts")).readArrowFile },
  { name: "Arrow", signature: /^\xff{4}/, load: async () => (await import("./arrow.ts")).readArrowStream },
  { name: "OpenDocument", signature: /^PK\x03\x04.{26}mimetypeapplication\/vnd\.oasis/s },
  { name: "xlsx", signature: /^PK\x03\x04/, load: async () => (await import("./xlsx.ts")).readXlsx },
  { name: "gzip", signature: /^\x1f\x8b/, load: async () => readGzip },
  // What pandas's `to_json` writes by default: one line, with an object per column.
  { name: "JSON document", signature: /^\{"[^"]*":\{"0":[^\n]*$/ },
  {
    name: "JSON Lines",
    // The reader names a comment or a code fence above the rows.
    signature: /^(?:\xef\xbb\xbf)?\s*(?:(?:#|\/\/|```)[^\n,;\t]*\n)*(?:\{\}\s*)*\{[ \t]*"/,
    load: async () => (await import("./json-lines.ts")).readJsonLines,
  },
  {
    name: "ARFF",
    signature: /^(?:\xef\xbb\xbf)?\s*(?:%.*[\r\n]\s*)*@relation\s/i,
    load: async () => (await import("./arff.ts")).readArff,
  },
  { name: "JSON document", signature: /^(?:\xef\xbb\xbf)?\s*(?:\[\s*[{[]|\{\s*")/ },
  { name: "old Excel (xls) or password-protected Office", signature: /^\xd0\xcf\x11\xe0/ },
  { name: "SPSS", signature: /^\$FL[23]/ },
  { name: "Stata", signature: /^(?:<stata_dta>|[\x71-\x73][\x01\x02]\x01\0)/ },
  { name: "SAS", signature: /^(?:\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB)/ },
  { name: "R data (rds or RData)", signature: /^(?:RD[XA][23]\n)?X\n\0\0\0/ },
  { name: "Feather version 1", signature: /^FEA1(?![\w ,;|\t\r\n.-])/ },
  { name: "MATLAB", signature: /^MATLAB \d\.\d MAT-file/ },
  { name: "HDF5", signature: /^\x89HDF/ },
  { name: "NumPy", signature: /^\x93NUMPY/ },
  { name: "Python pickle", signature: /^\x80[\x02-\x05]/ },
  { name: "SQLite", signature: /^SQLite format 3\0/ },
  { name: "Avro", signature: /^Obj\x01/ },
  { name: "PDF", signature: /^%PDF-/ },
  { name: "bzip2", signature: /^BZh[1-9]1AY&SY/ },
  { name: "xz", signature: /^\xfd7zXZ/ },
  { name: "Zstandard", signature: /^\x28\xb5\x2f\xfd/ },
];

/** The options that only some formats have. */
const FORMAT_NAMES_BY_OPTION = [
  ["sheet", ["xlsx"]],
  ["skip", ["delimited text", "xlsx"]],
  ["delimiter", ["delimited text"]],
] satisfies [keyof FileOptions, string[]][];

async function* readDelimitedText({ chunks, options }: ReadRequest): AsyncGenerator<Batch> {
  const reader = new CsvReader(options, options.transpose);
  for await (const chunk of splitChunks(chunks, CHUNK_SIZE)) {
    const batch = reader.push(chunk);
    if (batch) yield batch;
  }
  yield reader.end();
}

async function* readGzip(request: ReadRequest): AsyncGenerator<Batch> {
  const { decompressGzip } = await import("./gzip.ts");
  yield* readAnyFormat({ ...request, chunks: decompressGzip(request.chunks), randomAccess: undefined }, true);
}

/** Returns the first bytes as text, and all chunks. */
async function peekHead(
  chunks: Chunks,
): Promise<[head: string, chunks: AsyncGenerator<Uint8Array>, close: () => Promise<unknown>]> {
  const iterator = splitChunks(chunks, HEAD_LENGTH);
  const copies: Uint8Array[] = [];
  let head = "";
  while (head.length < HEAD_LENGTH) {
    const { value, done } = await iterator.next();
    if (done) break;
    copies.push(new Uint8Array(value));
    for (let i = 0; i < value.length; i += 4096)
      head += Reflect.apply(String.fromCharCode, undefined, value.subarray(i, i + 4096));
  }
  async function* replayChunks(): AsyncGenerator<Uint8Array> {
    yield* copies;
    yield* iterator;
  }
  return [head, replayChunks(), () => iterator.return(undefined)];
}

export async function* readAnyFormat(request: ReadRequest, isDecompressed = false): AsyncGenerator<Batch> {
  const [head, chunks, close] = await peekHead(request.chunks);
  // In UTF-16, an ASCII character is its byte and a zero.
  const text = /^(?:\xff\xfe|\xfe\xff)/.test(head) ? head.slice(2).replaceAll("\0", "") : head;
  const format = FORMATS.find(({ signature }) => signature.test(text));
  const name = format?.name ?? "delimited text";
  try {
    if (format && (!format.load || (isDecompressed && name === "gzip"))) {
      const message = `The format ${isDecompressed ? `gzipped ${name}` : name} is not supported. Save the table as CSV, Parquet, Arrow, xlsx, JSON Lines or ARFF.`;
      throw new DiscriminantError("SHAPE_MISMATCH", message, { parameter: "source", received: name });
    }
    for (const [option, formatNames] of FORMAT_NAMES_BY_OPTION) {
      const value = request.options[option];
      if (value !== undefined && name !== "gzip" && !formatNames.includes(name))
        throw createInvalidValueError(option, `no value for ${name}`, value);
    }
    yield* ((await format?.load?.()) ?? readDelimitedText)({ ...request, chunks });
  } catch (cause) {
    // The libraries throw errors of any type for damaged input.
    if (!format || cause instanceof DiscriminantError) throw cause;
    const { message: reason, cause: inner } = cause as Error;
    const message = `The ${name} data is damaged or incomplete (${reason || (inner as Error | undefined)?.message}). Save or copy the file again.`;
    throw new DiscriminantError("SHAPE_MISMATCH", message, { parameter: "source", cause });
  } finally {
    await close();
  }
}

import { DiscriminantError } from "../errors/error.ts";
import { getMinBatchRowCount, TextBatch, type Batch } from "./batch.ts";
import { ChunkDecoder } from "./decoder.ts";
import { IndexBuffers, indexRows } from "./indexed-batch.ts";
import { detectLayout, type Layout } from "./layout.ts";
import type { CsvOptions, CsvSource } from "./options.ts";
import { countLines, isNonBlank, parseRows, replaceBackslashEscapes, skipLines } from "./parse.ts";
import {
  checkLineLengths,
  checkRowLength,
  MAX_ROW_LENGTH,
  rejectMergedRows,
  removeSurplusFields,
} from "./row-checks.ts";

/** Chunks of this size keep a batch's cells in the garbage collector's young generation. */
export const CHUNK_SIZE = 1 << 16;
/** Layout detection reads this many lines, or CHUNK_SIZE characters if that is more, up to MAX_HEAD_LENGTH. */
const HEAD_LINE_COUNT = 50;
const MAX_HEAD_LENGTH = 1 << 22;

/** Converts a file's chunks to batches of rows, in constant memory. */
export class CsvReader {
  #emptyRowCount = 0;
  /** Blank lines count as empty rows only once a row follows them. */
  #trailingBlankLineCount = 0;
  #layout: Layout | undefined;
  #pendingText = "";
  #line = 1;
  #isAfterCarriageReturn = false;
  /** Doubles while no row completes, so that a long row is not parsed once per chunk. */
  #minParseLength = CHUNK_SIZE;
  readonly #decoder: ChunkDecoder;
  readonly #options: CsvOptions;
  readonly #buffers: IndexBuffers | undefined;

  /** Unless `retainsBatches`, a batch is valid until the next call. */
  constructor(options: CsvOptions, retainsBatches = false) {
    this.#buffers = retainsBatches ? undefined : new IndexBuffers();
    this.#options = options;
    this.#decoder = new ChunkDecoder(options.encoding);
  }

  /** Appends a chunk, and returns the completed rows, if any. */
  push(chunk: string | Uint8Array): Batch | undefined {
    this.#appendText(typeof chunk === "string" ? chunk : this.#decoder.decodeChunk(chunk));
    if (this.#pendingText.length < this.#minParseLength) return undefined;

    checkLineLengths(this.#pendingText, this.#line);
    const headLength = this.#layout ? undefined : this.#findHeadLength();
    const layout = headLength === undefined ? this.#layout : this.#readLayout(headLength);
    const parsedLength = this.#pendingText.length;
    const batch = layout && this.#parseBatch(layout, false);
    const { length } = this.#pendingText;
    this.#minParseLength = 2 * length;
    if (!batch) return undefined;
    checkRowLength(length, this.#line);
    const rowLength = (parsedLength - length) / (batch.lines.length || Infinity);
    const batchLength = getMinBatchRowCount(layout.names.length) * rowLength - CHUNK_SIZE;
    this.#minParseLength = Math.min(Math.max(2 * length, batchLength), MAX_ROW_LENGTH + 1);
    return batch;
  }

  /** Ends the file, and returns the remaining rows. */
  end(): Batch {
    this.#appendText(this.#decoder.decodeChunk());
    checkLineLengths(this.#pendingText, this.#line);
    const layout = this.#layout ?? this.#readLayout(this.#findHeadLength() ?? this.#pendingText.length);
    return this.#parseBatch(layout, true);
  }

  /** Appends `text`, with `\n` line endings. */
  #appendText(text: string): void {
    if (text === "") return;
    const newText = this.#isAfterCarriageReturn && text[0] === "\n" ? text.slice(1) : text;
    this.#isAfterCarriageReturn = text.endsWith("\r");
    this.#pendingText += newText.includes("\r") ? newText.replace(/\r\n?/g, "\n") : newText;
  }

  /** Returns the length of the lines that determine the layout, once they are complete. No chunk size affects it. */
  #findHeadLength(): number | undefined {
    const text = this.#pendingText;
    const linesLength = text.length - skipLines(text, HEAD_LINE_COUNT + (this.#options.skip ?? 0)).length;
    const lineEnd = text.indexOf("\n", Math.min(Math.max(linesLength, CHUNK_SIZE), MAX_HEAD_LENGTH));
    return lineEnd < 0 ? undefined : lineEnd + 1;
  }

  /** Detects the layout from the first `headLength` characters, and consumes the lines above the data. */
  #readLayout(headLength: number): Layout {
    this.#layout = detectLayout(this.#pendingText.slice(0, headLength).replace(/^\uFEFF/, ""), this.#options);
    this.#line = this.#layout.dataLine;
    this.#pendingText = skipLines(this.#pendingText.replace(/^\uFEFF/, ""), this.#line - 1);
    return this.#layout;
  }

  /** Parses and consumes the complete rows of the pending text. */
  #parseBatch(layout: Layout, isFinal: boolean): Batch {
    // The CSV library takes as long for a blank line as for a row.
    const blankLineCount = this.#pendingText.search(/[^\n]|$/);
    this.#pendingText = this.#pendingText.slice(blankLineCount);
    this.#line += blankLineCount;
    this.#trailingBlankLineCount += blankLineCount;
    const length = isFinal ? this.#pendingText.length : this.#pendingText.lastIndexOf("\n") + 1;
    const text = this.#pendingText.slice(0, length);
    const batch = this.#indexRows(text, layout) ?? this.#parseRows(text, layout, isFinal);
    batch.emptyRowCount = this.#emptyRowCount;
    return batch;
  }

  #indexRows(text: string, layout: Layout): Batch | undefined {
    const isPlain = layout.blankField !== "padding" && !layout.hasBackslashEscapes;
    const batch = isPlain ? indexRows(text, layout, this.#line, this.#buffers) : undefined;
    if (!batch) return undefined;
    this.#countBlankLines();
    this.#line += batch.lines.length;
    this.#pendingText = this.#pendingText.slice(text.length);
    return batch;
  }

  #countBlankLines(): void {
    this.#emptyRowCount += this.#trailingBlankLineCount;
    this.#trailingBlankLineCount = 0;
  }

  #parseRows(text: string, layout: Layout, isFinal: boolean): Batch {
    const { delimiter, names } = layout;
    const isPadded = layout.blankField === "padding";
    if (isPadded && delimiter === " ") text = text.replaceAll("\t", " ");
    if (layout.hasBackslashEscapes) text = replaceBackslashEscapes(text);
    const { rows, consumedLength, invalidQuoteIndex } = parseRows(text, delimiter, isFinal);
    const hasQuotes = text.includes('"');
    const firstLine = this.#line;
    let lines: string[] | undefined;
    const batch = new TextBatch(layout);
    for (const fields of rows.slice(0, invalidQuoteIndex)) {
      const lineCount = hasQuotes ? countLines(fields) : 1;
      if (lineCount > 1) {
        checkRowLength(fields.join(delimiter).length, this.#line);
        rejectMergedRows(fields, this.#line, layout);
      }
      const row = isPadded ? fields.filter(isNonBlank) : fields;
      if (row.some(isNonBlank)) {
        batch.rows.push(row.length === names.length ? row : removeSurplusFields(row, this.#line, layout));
        batch.lines.push(this.#line);
        this.#countBlankLines();
      } else if (row.length > 1 || isNonBlank((lines ??= text.split("\n"))[this.#line - firstLine])) {
        // Bare delimiters, or `""`, are a row without values.
        this.#emptyRowCount++;
      } else this.#trailingBlankLineCount++;
      this.#line += lineCount;
    }
    if (invalidQuoteIndex !== undefined) {
      const message = `Invalid quoting at line ${this.#line}. Close the quote at the end of its field, and double any quote inside.`;
      throw new DiscriminantError("SHAPE_MISMATCH", message, { line: this.#line });
    }
    this.#pendingText = this.#pendingText.slice(consumedLength);
    return batch;
  }
}

export function* readChunks(source: CsvSource): Generator<string | Uint8Array> {
  if (typeof source === "function") return yield* source();
  for (let offset = 0; offset < source.length; offset += CHUNK_SIZE) yield source.slice(offset, offset + CHUNK_SIZE);
}

/** Yields at least one batch, so that a file without rows still has a layout. */
export function* readBatches(source: CsvSource, options: CsvOptions): Generator<Batch> {
  const reader = new CsvReader(options);
  for (const chunk of readChunks(source)) {
    const batch = reader.push(chunk);
    if (batch) yield batch;
  }
  yield reader.end();
}

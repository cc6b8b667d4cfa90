import { readInteger } from "../data/options.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatNumber } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { createSample, detectDelimiter, removeBlankFields, type SampleRow } from "./delimiter.ts";
import { findFirstDataRow, findHeaderRow, hasQuotedRowNames, readColumnNames, validateHeader } from "./header.ts";
import type { CsvOptions } from "./options.ts";
import { countLines, detectBackslashEscapes, isNonBlank, replaceBackslashEscapes, skipLines } from "./parse.ts";

/** The position of a file's table, and its column names. */
export interface Layout {
  delimiter: string;
  /** One name per column; `""` where the header has none. */
  names: string[];
  /** The line of the header, from 1; 0 in a file without one. */
  headerLine: number;
  /** The first line of data. */
  dataLine: number;
  /**
   * What a blank field is. Default: `"cell"`. Under `"unknown"`, for tabs or spaces with no blank field in the sample,
   * the blank fields of a row are padding if it has too many fields.
   */
  blankField?: "cell" | "padding" | "unknown";
  /** Whether a quote inside quotes is written `\"`. */
  hasBackslashEscapes?: boolean;
  /** The columns that the file declares to be categorical, although their values may be numbers. */
  categoricalIndices?: readonly number[];
  /** An upper bound on the row count, where the format gives one. It is Infinity for sparse rows, which are counted before any is kept. */
  maxRowCount?: number;
}

/** Excel's declaration of the delimiter, such as `sep=;`. */
const SEPARATOR_LINE_PATTERN = /^"?sep=([^"\n])"?[\t ,;]*\n/i;

/** Each column takes about 1 kB of heap. */
const MAX_COLUMN_COUNT = 2_000_000;

/** Throws if a table has at least `columnCount` columns, and those are too many. */
export function checkColumnCount(columnCount: number): void {
  if (columnCount <= MAX_COLUMN_COUNT) return;
  const message = `The table has over ${formatNumber(MAX_COLUMN_COUNT)} columns. Save it with fewer.`;
  throw new DiscriminantError("TOO_LARGE", message, { expected: MAX_COLUMN_COUNT, received: columnCount });
}

/** Detects the layout from the first lines of a file. */
export function detectLayout(head: string, options: CsvOptions): Layout {
  // oxlint-disable-next-line no-control-regex -- In UTF-16, an ASCII character is its byte and a zero.
  const [, utf16le, utf16be] = /^(?:([^\0]\0){2}|(\0[^\0]){2})/.exec(head) ?? [];
  if (utf16le ?? utf16be) {
    const hint = "The file is UTF-16 without a byte order mark.";
    throw createInvalidValueError("encoding", utf16le ? '"utf-16le"' : '"utf-16be"', options.encoding, { hint });
  }
  const skip = readInteger("skip", options.skip, 0, Infinity) ?? 0;
  const declaredDelimiter = SEPARATOR_LINE_PATTERN.exec(head)?.[1];
  const firstLine = Math.max(skip, declaredDelimiter ? 1 : 0) + 1;
  const hasBackslashEscapes = detectBackslashEscapes(head);
  const text = skipLines(hasBackslashEscapes ? replaceBackslashEscapes(head) : head, firstLine - 1);
  const knownDelimiter = options.delimiter ?? declaredDelimiter;
  if (knownDelimiter !== undefined && !/^[^"\r\n]$/.test(knownDelimiter))
    throw createInvalidValueError("delimiter", "one character other than a quote or a line break", knownDelimiter);
  const sample = knownDelimiter ? createSample(text, knownDelimiter, firstLine) : detectDelimiter(text, firstLine);
  if (sample.rows.length === 0)
    throw new DiscriminantError("TOO_FEW_ROWS", "The file is empty: expected a header and rows.");

  const { delimiter } = sample;
  const start = options.skip === undefined ? (options.header === false ? findFirstDataRow : findHeaderRow)(sample) : 0;
  const rows = sample.rows.slice(start);
  const isAligned = sample.isPadded && /^ | {2}|\t/m.test(text);
  const blankField = isAligned ? "padding" : classifyBlankFields(rows, delimiter);
  const table = blankField === "padding" ? removeBlankFields(rows) : rows;
  const syntax = { delimiter, blankField, hasBackslashEscapes };
  const [{ cells, line }] = table;
  checkColumnCount(cells.length);
  if (options.header === false) {
    const names = cells.map((_, j) => `column${j + 1}`);
    return { ...syntax, names, headerLine: 0, dataLine: start === 0 ? firstLine : line };
  }
  const names = readColumnNames(table, delimiter, options.decimal);
  if (options.header === undefined && names.length <= cells.length) validateHeader(table);
  return { ...syntax, names, headerLine: line, dataLine: line + countLines(cells) };
}

/** Repeated tabs are padding if the rows differ in their field counts, and agree in their value counts. */
function classifyBlankFields(rows: readonly SampleRow[], delimiter: string): Layout["blankField"] {
  if (isNonBlank(delimiter)) return "cell";
  // Delimiters at the end of a row are allowed in any file, so they are no evidence.
  const fieldCounts = rows.map(({ cells }) => cells.findLastIndex(isNonBlank) + 1);
  const valueCounts = rows.map(({ cells }) => cells.filter(isNonBlank).length);
  if (fieldCounts.every((fieldCount, i) => fieldCount === valueCounts[i])) return "unknown";
  if (hasQuotedRowNames(rows)) return "cell";
  const isRectangular = new Set(rows.map(({ cells }) => cells.length)).size === 1 || new Set(fieldCounts).size === 1;
  return !isRectangular && new Set(valueCounts).size === 1 ? "padding" : "cell";
}

// Splits the first lines of a file into sample rows, and detects the delimiter from them.
import { isNumericText } from "./cells.ts";
import { countLines, isNonBlank, parseRows, skipLines } from "./parse.ts";

/** A non-empty row of a file's first lines. */
export interface SampleRow {
  readonly cells: readonly string[];
  /** The line on which the row starts, from 1. */
  readonly line: number;
  /** Whether the row's first field is in quotes. */
  readonly isQuoted: boolean;
}

export interface LineSample {
  readonly delimiter: string;
  readonly rows: readonly SampleRow[];
  /** Whether the blank fields were padding, and are removed from `rows`. */
  readonly isPadded: boolean;
}

/** In order of preference. A comma that splits the rows no better than another delimiter is a decimal mark. */
const DELIMITERS = ["\t", ";", "|", ","];
const SAMPLE_ROW_COUNT = 200;
const LAST_ROW_COUNT = 3;
/** The sample ends after this many lines with invalid quoting, as each one costs another parse. */
const MAX_INVALID_LINE_COUNT = 10;

/** Returns the most frequent value, the greatest if several tie, and its frequency. */
export function findMode(values: readonly number[]): [value: number, frequency: number] {
  const [mode] = [...Map.groupBy(values, Number).values()].sort((a, b) => b.length - a.length || b[0] - a[0]);
  return mode ? [mode[0], mode.length] : [0, 0];
}

export function removeBlankFields(rows: readonly SampleRow[]): SampleRow[] {
  return rows.map((row) => ({ ...row, cells: row.cells.filter(isNonBlank) }));
}

/** Returns the number of rows that have the most frequent field count, or 0 if that count is 1. */
function countConsistentRows(rows: readonly SampleRow[]): number {
  const [fieldCount, rowCount] = findMode(rows.map(({ cells }) => cells.length));
  return fieldCount > 1 ? rowCount : 0;
}

/** A line with invalid quoting, such as the title `"Field" survey`, is split as if quotes were ordinary characters. */
function parseSampleRows(text: string, delimiter: string, firstLine: number): SampleRow[] {
  const lines = text.split("\n");
  const sampleRows: SampleRow[] = [];
  let lineIndex = 0;
  const appendRow = (cells: string[]): void => {
    const isQuoted = lines[lineIndex].trimStart().startsWith('"');
    if (cells.some(isNonBlank)) sampleRows.push({ cells, line: firstLine + lineIndex, isQuoted });
    lineIndex += countLines(cells);
  };
  for (let invalidLineCount = 0; invalidLineCount < MAX_INVALID_LINE_COUNT; invalidLineCount++) {
    const { rows, invalidQuoteIndex } = parseRows(skipLines(text, lineIndex), delimiter);
    rows.slice(0, invalidQuoteIndex).forEach(appendRow);
    if (invalidQuoteIndex === undefined) break;
    appendRow(lines[lineIndex].split(delimiter));
  }
  return sampleRows.slice(0, SAMPLE_ROW_COUNT);
}

/** Splits `text`, which starts at `firstLine`. A run of spaces is one delimiter, unless single spaces fit more rows. */
export function createSample(text: string, delimiter: string, firstLine: number): LineSample {
  const rows = parseSampleRows(text, delimiter, firstLine);
  // The parser does not distinguish a quoted empty value from padding.
  if (delimiter !== " " || /(?:^| )""(?: |$)/m.test(text)) return { delimiter, rows, isPadded: false };
  const compactRows = removeBlankFields(parseSampleRows(text.replaceAll("\t", " "), delimiter, firstLine));
  const isPadded = countConsistentRows(compactRows) >= countConsistentRows(rows);
  return { delimiter, rows: isPadded ? compactRows : rows, isPadded };
}

function getFieldCount(rows: readonly SampleRow[]): number {
  return findMode(rows.map(({ cells }) => cells.length))[0];
}

function scoreSample({ delimiter, rows }: LineSample): number {
  return Math.max(countConsistentRows(rows), delimiter === "\t" ? countConsistentRows(removeBlankFields(rows)) : 0);
}

function scoreLastRows(sample: LineSample): number {
  return scoreSample({ ...sample, rows: sample.rows.slice(-LAST_ROW_COUNT) });
}

/** Whether `delimiter` occurs only in quotes, or as the decimal comma of a number between spaces. */
function isDelimiterIncidental(text: string, delimiter: string): boolean {
  const unquotedText = text.replace(/"[^"]*"/g, "q");
  return !unquotedText.replace(/(?<!\S)[+-]?\d+,\d+(?:e[+-]?\d+)?(?!\S)/gi, "").includes(delimiter);
}

/** Whether rows that were split at spaces are one name above values such as `New York` or `1 200`. */
function isSingleColumn([first, ...rows]: readonly SampleRow[]): boolean {
  if (first.cells.length > 1 || first.isQuoted) return false;
  // Below a one-word title, a header has no numbers, and the rows have some.
  return rows.findIndex(({ cells }) => cells.some(isNumericText)) < 1;
}

/** Returns the sample for the delimiter that splits the most rows into the same number of fields. */
export function detectDelimiter(text: string, firstLine: number): LineSample {
  const samples = DELIMITERS.filter((delimiter) => text.includes(delimiter)).map((delimiter) =>
    createSample(text, delimiter, firstLine),
  );
  const scores = samples.map(scoreSample);
  const bestScore = Math.max(0, ...scores);
  const best = bestScore > 0 ? samples[scores.indexOf(bestScore)] : createSample(text, ",", firstLine);
  if (!text.includes(" ")) return best;
  const isIncidental = isDelimiterIncidental(text, best.delimiter);
  if (bestScore === best.rows.length && !isIncidental) return best;

  const spaced = createSample(text, " ", firstLine);
  const spacedScore = scoreSample(spaced);
  if (spacedScore < Math.max(bestScore, 1) || isSingleColumn(spaced.rows)) return best;
  if (isIncidental) return spaced;
  // An editor may have expanded some tabs. Otherwise spaces must split the last rows better, as titles have spaces too.
  const hasExpandedTabs =
    best.delimiter === "\t" &&
    /\S {2,}\S/.test(text) &&
    getFieldCount(spaced.rows) === getFieldCount(removeBlankFields(best.rows));
  return spacedScore > bestScore && (hasExpandedTabs || scoreLastRows(spaced) > scoreLastRows(best)) ? spaced : best;
}

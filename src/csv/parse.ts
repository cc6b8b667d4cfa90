import Papa from "papaparse";

interface ParsedRows {
  rows: string[][];
  /** The number of characters that `rows` occupy. */
  consumedLength: number;
  /** The index of the first row with an unclosed quote, or with text after a closing quote. */
  invalidQuoteIndex: number | undefined;
}

/** Splits text with `\n` line endings into rows. Unless `isFinal`, an unterminated last row is not consumed. */
export function parseRows(text: string, delimiter: string, isFinal = true): ParsedRows {
  // Papa's fast mode is no faster, and counts an unterminated row as consumed.
  const parser = new Papa.Parser({ delimiter, newline: "\n", fastMode: false });
  const { data, errors, meta } = parser.parse(text, 0, !isFinal) as Papa.ParseResult<string[]>;
  return { rows: data, consumedLength: meta.cursor, invalidQuoteIndex: errors[0]?.row };
}

/** Whether a quoted field has `\"` where no standard field could, as R's `write.table` and Spark write a quote. */
export function detectBackslashEscapes(text: string): boolean {
  return /(?:^|[\s,;|])"[^"\n]*\\"(?:[^\s,;|"]|"(?:$|[\s,;|]))/m.test(text);
}

/** Returns text of the same length, with doubled quotes. */
export function replaceBackslashEscapes(text: string): string {
  return text.replaceAll('\\"', '""');
}

export function isNonBlank(cell: string): boolean {
  return cell.trim() !== "";
}

/** Returns the number of lines that a row occupies in the file. */
export function countLines(row: readonly string[]): number {
  let lineCount = 1;
  for (const cell of row) if (cell.includes("\n")) lineCount += cell.split("\n").length - 1;
  return lineCount;
}

/** Returns the text after the first `lineCount` lines. */
export function skipLines(text: string, lineCount: number): string {
  let offset = 0;
  for (let line = 0; line < lineCount; line++) {
    offset = text.indexOf("\n", offset) + 1;
    if (offset === 0) return "";
  }
  return text.slice(offset);
}

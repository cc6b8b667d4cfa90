// Checks of a row. Only one that is very long, has another field count or has a line break needs them.
import { DiscriminantError, type Message } from "../errors/error.ts";
import { formatValue } from "../errors/format.ts";
import { isNumericText } from "./cells.ts";
import type { Layout } from "./layout.ts";
import { isNonBlank } from "./parse.ts";

/** In characters. It applies to every text format. */
export const MAX_ROW_LENGTH = 2 ** 24;

export function checkRowLength(length: number, line: number): void {
  if (length <= MAX_ROW_LENGTH) return;
  const message = `The row at line ${line} exceeds 16 MB. Check for an unclosed quote, and write one row per line.`;
  throw new DiscriminantError("TOO_LARGE", message, { line, expected: MAX_ROW_LENGTH });
}

/** Checks the length of each line of `text`, which starts at `firstLine`. */
export function checkLineLengths(text: string, firstLine: number): void {
  for (let start = 0, line = firstLine; text.length - start > MAX_ROW_LENGTH; line++) {
    const end = text.indexOf("\n", start);
    checkRowLength((end < 0 ? text.length : end) - start, line);
    start = end + 1;
  }
}

/** Returns a row of another field count than the header's, without its surplus blank fields. Throws for any other. */
export function removeSurplusFields(row: string[], line: number, layout: Layout): string[] {
  const [expected, received] = [layout.names.length, row.length];
  if (received > expected && !row.slice(expected).some(isNonBlank)) return row.slice(0, expected);
  const values = row.filter(isNonBlank);
  if (layout.blankField === "unknown" && values.length === expected) return values;
  const message: Message = (formatOption) =>
    `Invalid field count at line ${line}: expected ${expected} as at line ${layout.headerLine || layout.dataLine}, received ${received}. ` +
    (received > expected
      ? `Quote values that contain ${formatValue(layout.delimiter)}, name every column (for row names, start the header with the delimiter), or set ${formatOption("skip")} if the table starts later.`
      : "Add the missing fields, and remove any notes below the table.");
  throw new DiscriminantError("SHAPE_MISMATCH", message, { line, expected, received });
}

/** Throws if each line of a multi-line row is a whole row: two stray quotes, such as inch marks, have merged them. */
export function rejectMergedRows(row: readonly string[], line: number, { delimiter, names }: Layout): void {
  const lines = row.join(delimiter).split("\n");
  const splitLines = lines.filter(isNonBlank).map((text) => text.split(delimiter));
  if (splitLines.length < 2 || splitLines.some((fields) => fields.length < names.length)) return;
  // Prose has commas and spaces on every line, but neither tabs nor a column of numbers.
  if (delimiter !== "\t" && !names.some((_, j) => splitLines.every((fields) => isNumericText(fields[j])))) return;
  const message =
    `Invalid quoting at line ${line}: a quoted value extends to line ${line + lines.length - 1}, across whole rows. ` +
    'If the quotes are data, enclose each such value in quotes and double its own: "12""" for 12".';
  throw new DiscriminantError("SHAPE_MISMATCH", message, { line });
}

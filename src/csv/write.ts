import Papa from "papaparse";

/** A value of an output table; `null` where there is none. */
export type OutputValue = string | number | boolean | null;

/** Formats a table a row at a time. */
export interface TableWriter {
  header: string;
  formatRow(values: readonly OutputValue[]): string;
  footer: string;
}

const MAX_CACHED_TEXT_COUNT = 2000;
const PLAIN_TEXT_PATTERN = /^\w(?:[\w .-]*\w)?$/;
/** Text that a spreadsheet evaluates. A signed number is safe, and so are signs without an operand, such as `+/-`. */
const FORMULA_PATTERN = /^(?! *(?:[+-]?[.,]?\d[\d.,]*(?:e[+-]?\d+)?%?|[+\-/]+) *$)(?:\s*[=+\-@]|[\t\r])/i;

/** Returns a CSV writer. It prefixes an apostrophe to text that a spreadsheet would evaluate as a formula. */
export function createCsvWriter(names: readonly string[]): TableWriter {
  // Labels repeat, and escaping one takes longer than scoring its row.
  const cellByText = new Map<string, string>();
  function formatValue(value: OutputValue): string {
    if (typeof value !== "string") return value === null ? "" : String(value);
    if (cellByText.size >= MAX_CACHED_TEXT_COUNT) return escapeCsvCell(value);
    return cellByText.get(value) ?? cellByText.set(value, escapeCsvCell(value)).get(value)!;
  }
  function formatRow(values: readonly OutputValue[]): string {
    let row = formatValue(values[0]);
    for (let j = 1; j < values.length; j++) row += `,${formatValue(values[j])}`;
    // A single empty cell is quoted, or the row would parse as a blank line.
    return `${row || '""'}\n`;
  }
  return { header: formatRow(names), formatRow, footer: "" };
}

/** Returns a writer of one JSON array, with one record per line. */
export function createJsonWriter(names: readonly string[]): TableWriter {
  const keys = names.map((name) => `${JSON.stringify(name)}:`);
  let rowCount = 0;
  const formatRow = (values: readonly OutputValue[]): string =>
    `${rowCount++ > 0 ? "," : ""}\n{${values.map((value, j) => keys[j] + JSON.stringify(value)).join(",")}}`;
  return { header: "[", formatRow, footer: "\n]\n" };
}

function escapeCsvCell(value: string): string {
  if (PLAIN_TEXT_PATTERN.test(value)) return value;
  // Quoting keeps the text in one cell if a spreadsheet splits at semicolons or tabs.
  return Papa.unparse([[value]], { escapeFormulae: FORMULA_PATTERN, quotes: /[;\t]/.test(value) });
}

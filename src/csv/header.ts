// Finds the first row of the table among the sample rows, and reads the column names.
import { DiscriminantError, type Message } from "../errors/error.ts";
import { formatValues } from "../errors/format.ts";
import { isNumericText, normalizeCell } from "./cells.ts";
import { findMode, type LineSample, type SampleRow } from "./delimiter.ts";
import type { DecimalMark } from "./numbers.ts";
import { isNonBlank } from "./parse.ts";
import { isCounterName } from "./patterns.ts";

/** Fewer values may count from 1 by chance. */
const MIN_COUNTER_LENGTH = 5;

function hasNumber({ cells }: SampleRow): boolean {
  return cells.some(isNumericText);
}

function getColumn(rows: readonly SampleRow[], column: number): string[] {
  return rows.map(({ cells }) => normalizeCell(cells[column] ?? ""));
}

/** Returns the index of the first row of a table without a header. A row that may be data is never skipped. */
export function findFirstDataRow({ rows, isPadded }: LineSample): number {
  const [fieldCount] = findMode(rows.map(({ cells }) => cells.length));
  return rows.findIndex(
    (row) => hasNumber(row) || (isPadded ? row.cells.length === fieldCount : row.cells.length >= fieldCount),
  );
}

/** Returns the header's index: after titles and metadata, which fill few cells, and after a row of group names. */
export function findHeaderRow({ rows, isPadded }: LineSample): number {
  const cellCounts = rows.map(({ cells }) => cells.filter(isNonBlank).length);
  // Between spaces, a title has one field per word, and no row has an empty cell.
  const width = Math.max(isPadded ? 0 : cellCounts[0], findMode(cellCounts)[0]);
  const minCellCount = Math.min(width, Math.max(3, Math.floor(width / 2) + 1));
  const start = rows.findIndex(({ cells }, i) =>
    isPadded ? cellCounts[i] === width : cellCounts[i] + (isNonBlank(cells[0]) ? 0 : 1) >= minCellCount,
  );
  // R writes no name above the row names.
  const isBelowShortRow = cellCounts[start - 1] === width - 1 && (width > 2 || rows[start - 1].isQuoted);
  if (isBelowShortRow) {
    const isAboveFirstNumber = !hasNumber(rows[start - 1]) && hasNumber(rows[start]);
    if (isAboveFirstNumber || hasQuotedRowNames(rows.slice(start - 1))) return start - 1;
  }
  const isGroupRow = start + 2 < rows.length && cellCounts[start + 1] > cellCounts[start];
  return isGroupRow && !hasNumber(rows[start + 1]) && hasNumber(rows[start + 2]) ? start + 1 : start;
}

/** Returns the first cells, if they are unique and each row has one field more than the header. */
function findRowNames([header, ...rows]: readonly SampleRow[]): string[] | undefined {
  const nameCount = header.cells.length;
  if (rows.some(({ cells }) => cells.length !== nameCount + 1)) return undefined;
  const rowNames = getColumn(rows, 0);
  return new Set(rowNames).size === rows.length && getColumn(rows, nameCount).some(isNonBlank) ? rowNames : undefined;
}

/** Whether `table` is as R's `write.table` writes it by default: quoted names, and quoted row names without a header. */
export function hasQuotedRowNames(table: readonly SampleRow[]): boolean {
  const rowNames = table.every(({ isQuoted }) => isQuoted) ? findRowNames(table) : undefined;
  return rowNames !== undefined && (rowNames.every((name) => /^\d+$/.test(name)) || !rowNames.every(isNumericText));
}

/** Whether `table` is as R writes it under `quote = FALSE`: the row names are text, or count from 1. */
function hasUnquotedRowNames(table: readonly SampleRow[], delimiter: string, mark?: DecimalMark): boolean {
  const [header, ...rows] = table;
  const rowNames = findRowNames(table);
  if (!rowNames) return false;
  const isCounter = rowNames.every((name, i) => name === String(i + 1));
  // The extra field may be the second half of 3,750; or of 3,5, unless there are decimal points or a counter lacks a name.
  const isNamelessCounter = isCounter && rows.length >= MIN_COUNTER_LENGTH && !isCounterName(header.cells[0]);
  const hasDecimalPoint = rows.some(({ cells }) => cells.some((cell) => cell.includes(".") && isNumericText(cell)));
  const numberPattern =
    mark === "." || hasDecimalPoint || isNamelessCounter ? /^[+-]?\d+,\d{3}(?:\.\d*)?$/ : /^[+-]?\d+,\d+$/;
  const isSplitNumber = (_: string, j: number): boolean =>
    j > 0 && rows.every(({ cells }) => numberPattern.test(`${cells[j]},${cells[j + 1]}`));
  if (delimiter === "," && header.cells.some(isSplitNumber)) return false;
  return isCounter || !rowNames.some(isNumericText);
}

/** Returns one name per column of `table`, whose first row is the header. */
export function readColumnNames(table: readonly SampleRow[], delimiter: string, mark?: DecimalMark): string[] {
  const [header, ...rows] = table;
  const names = header.cells.map(normalizeCell);
  if (hasQuotedRowNames(table) || hasUnquotedRowNames(table, delimiter, mark)) return ["", ...names];
  while (names.at(-1) === "" && !getColumn(rows, names.length - 1).some(isNonBlank)) names.pop();
  return names;
}

/** Whether the number `name` is farther from the range of `cells` than that range is wide, as a wavelength is. */
function isOutOfRange(name: string, cells: readonly string[]): boolean {
  const parseLeadingNumber = (text: string): number => Number.parseFloat(text.replace(",", "."));
  const values = cells.map(parseLeadingNumber).filter(Number.isFinite);
  const [min, max] = [Math.min(...values), Math.max(...values)];
  return (
    values.length === 0 || parseLeadingNumber(name) < min - (max - min) || parseLeadingNumber(name) > max + (max - min)
  );
}

/** Throws if the header may be a row of data: it has numbers, and any text in it also occurs in its column. */
export function validateHeader([header, ...rows]: readonly SampleRow[]): void {
  const names = header.cells.map(normalizeCell);
  if (!hasNumber(header)) return;
  if (names.some((name, j) => name !== "" && !isNumericText(name) && !getColumn(rows, j).includes(name))) return;
  if (names.every((name, j) => name === "" || (isNumericText(name) && isOutOfRange(name, getColumn(rows, j))))) return;
  const message: Message = (formatOption) =>
    `Ambiguous header at line ${header.line}: expected column names, received values like those below it (${formatValues(names, 4)}). ` +
    (formatOption("header") === "header"
      ? "Set header to false if the line is data, or to true if it has the names."
      : "Use --no-header if the line is data, or --header if it has the names.");
  throw new DiscriminantError("INVALID_OPTION", message, { parameter: "header", line: header.line });
}

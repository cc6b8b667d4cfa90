import { readChoice } from "../data/options.ts";
import type { CellFormat } from "../data/cell-format.ts";
import type { Batch } from "./batch.ts";
import { detectDecimalMark, type MarkedCell } from "./decimal-mark.ts";
import { MissingValues } from "./missing-values.ts";
import { isNumberUnder, parseNumber, parseNumberLeniently, parsePlainDecimal, type DecimalMark } from "./numbers.ts";
import type { CsvOptions } from "./options.ts";

/** ASCII without spaces, which normalization leaves unchanged. */
const PLAIN_CELL_PATTERN = /^[!-~]*$/;

/** Returns a cell's text, trimmed and in Unicode NFC, so that equivalent values compare equal. */
export function normalizeCell(cell: string): string {
  if (PLAIN_CELL_PATTERN.test(cell)) return cell;
  const text = cell.trim();
  // After a leading space, the parser treats quotes as part of the value.
  const isQuoted = text.length > 1 && cell[0] === " " && text[0] === '"' && text.endsWith('"');
  return (isQuoted ? text.slice(1, -1).replaceAll('""', '"').trim() : text).normalize("NFC");
}

/** Whether a cell is a number under either decimal mark. */
export function isNumericText(cell: string): boolean {
  const text = normalizeCell(cell);
  return isNumberUnder(text, ".") || isNumberUnder(text, ",");
}

/** Parses the cells of one file. The first batch that has a decimal mark determines it for the file. */
export class CellParser {
  readonly missingValues: MissingValues;
  readonly #numericColumnIndices: readonly number[];
  readonly #modelFormat: CellFormat;
  #decimalMark: DecimalMark | undefined;

  /** The decimal mark is detected from the columns `numericColumnIndices`. The options override `modelFormat`. */
  constructor(options: CsvOptions, numericColumnIndices: readonly number[], modelFormat: CellFormat = {}) {
    const { missing = [], notMissing = [], decimal } = options;
    this.missingValues = new MissingValues(missing.map(normalizeCell), notMissing.map(normalizeCell), modelFormat);
    this.#numericColumnIndices = numericColumnIndices;
    this.#modelFormat = modelFormat;
    this.#decimalMark = readChoice("decimal", decimal, [".", ","]);
  }

  /** Undefined while neither the options nor a cell have determined it. */
  get decimalMark(): DecimalMark | undefined {
    return this.#decimalMark;
  }

  /** Determines from the first batch with rows what a missing value such as `-99,9` means. */
  resolveMissingValues(batch: Batch): void {
    if (this.missingValues.isResolved || batch.lines.length === 0) return;
    const cellTexts = new Set(this.#findMarkedCells(batch).map(({ received }) => received));
    this.#decimalMark ??= this.#detectDecimalMark(batch);
    this.missingValues.resolve(this.#decimalMark ?? this.#modelFormat.decimal ?? ".", cellTexts);
  }

  /** Returns a cell's normalized text, or `undefined` if it is missing. With `keepsNumbers`, no number is missing. */
  parseText(cell: string, keepsNumbers = false): string | undefined {
    const text = normalizeCell(cell);
    return this.missingValues.texts.has(text) || (!keepsNumbers && this.isMissingNumber(text)) ? undefined : text;
  }

  isMissingNumber(text: string): boolean {
    const { missingValues } = this;
    return (
      missingValues.numbers.size > 0 && missingValues.hasNumber(parseNumberLeniently(text, this.#decimalMark ?? "."))
    );
  }

  /**
   * Writes one column of a batch to `target`, with no finite value for a cell that is missing or is text. Returns true only if
   * every value is finite.
   */
  parseNumbers(batch: Batch, column: number, target: Float64Array): boolean {
    const rowCount = batch.lines.length;
    const numbers = batch.getNumbers?.(column);
    const markCode = this.#decimalMark?.charCodeAt(0) ?? -1;
    if (numbers) target.set(numbers);
    else if (!batch.copyPlainDecimals?.(column, markCode, target))
      for (let i = 0; i < rowCount; i++) target[i] = parsePlainDecimal(batch.getCell(i, column), markCode);
    if (this.missingValues.numbers.size === 0 && areFinite(target, rowCount)) return true;
    for (let i = 0; !numbers && i < rowCount; i++)
      if (Number.isNaN(target[i])) target[i] = this.#parseFormattedNumber(batch.getCell(i, column), batch);
    this.missingValues.markNumbers(target, rowCount);
    return false;
  }

  #parseFormattedNumber(cell: string, batch: Batch): number {
    if (startsWithLetter(cell)) return NaN;
    const text = isNumberUnder(cell, ".") ? cell : normalizeCell(cell);
    if (text.includes(",") && this.missingValues.texts.has(text)) return NaN;
    if (!this.#decimalMark && /[.,]/.test(text) && isNumericText(text))
      this.#decimalMark = this.#detectDecimalMark(batch) ?? ".";
    this.missingValues.rejectContradiction(text, this.#decimalMark);
    return parseNumber(text, this.#decimalMark ?? ".");
  }

  #detectDecimalMark(batch: Batch): DecimalMark | undefined {
    // A missing value such as `9,999` is not ambiguous: it is missing under either mark.
    const isEvidence = ({ received }: MarkedCell): boolean =>
      !this.missingValues.hasText(received) || isNumberUnder(received, ".") !== isNumberUnder(received, ",");
    return detectDecimalMark(batch, this.#findMarkedCells(batch).filter(isEvidence), this.#modelFormat);
  }

  *#findMarkedCells(batch: Batch): Generator<MarkedCell> {
    const textColumns = this.#numericColumnIndices.filter((column) => !batch.getNumbers?.(column));
    for (const [i, line] of batch.lines.entries()) {
      for (const column of textColumns) {
        const cell = batch.getCell(i, column);
        if (/[.,]/.test(cell)) yield { line, column, received: normalizeCell(cell) };
      }
    }
  }
}

function areFinite(values: Float64Array, count: number): boolean {
  let i = 0;
  while (i + 4 <= count && Number.isFinite(values[i] + values[i + 1] + (values[i + 2] + values[i + 3]))) i += 4;
  // A sum also fails if it overflows.
  for (; i < count; i++) if (!Number.isFinite(values[i])) return false;
  return true;
}

function startsWithLetter(cell: string): boolean {
  const lowerCaseCode = cell.charCodeAt(0) | 0x20;
  return lowerCaseCode >= 0x61 && lowerCaseCode <= 0x7a;
}

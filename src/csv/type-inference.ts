import type { Message } from "../errors/error.ts";
import { formatCount, formatNumber, formatValue } from "../errors/format.ts";
import { isNumericText, type CellParser } from "./cells.ts";
import { ColumnDecoder, type Cell } from "./columns.ts";
import type { Batch } from "./batch.ts";
import { isDateText, isQuantityText, matchIdentifierName } from "./patterns.ts";

/** A text column with more distinct values than this is not inferred to be categorical. */
export const MAX_INFERRED_LEVEL_COUNT = 50;

/** Currency, percentages, and digits with inconsistent marks. They count as numeric, never as levels. */
const FORMATTED_NUMBER_PATTERN =
  /^[(+\-−]?\s?\p{Sc}?\s?[+\-−]?(?=[.,]?\d)(?:\d{0,3}(?:[.,\s]\d{3})+|\d*)(?:[.,]\d+)?\s?[%\p{Sc}]?\)?$/u;
const MIN_ROW_COUNTER_LENGTH = 20;

type CellType = "number" | "missing" | "text" | "formattedNumber";

/** The distinct values of a column, up to a little over MAX_INFERRED_LEVEL_COUNT of each type. */
class DistinctValues {
  readonly numbers = new Set<number>();
  /** The value is whether the text is a formatted number. */
  readonly texts = new Map<string, boolean>();
  dateCount = 0;
  quantityCount = 0;

  /** Returns whether `text` is a formatted number. */
  addText(text: string): boolean {
    const isFormattedNumber = FORMATTED_NUMBER_PATTERN.test(text);
    if (this.texts.size > MAX_INFERRED_LEVEL_COUNT || this.texts.has(text)) return isFormattedNumber;
    this.texts.set(text, isFormattedNumber);
    if (isDateText(text)) this.dateCount++;
    if (isQuantityText(text)) this.quantityCount++;
    return isFormattedNumber;
  }
}

/** Decodes a column as numbers, and infers its type from all cells read so far. */
export class ColumnTypeInference extends ColumnDecoder {
  missingCount = 0;
  /** The first cell that is neither a number nor missing. */
  #firstTextCell: Cell | undefined;
  #numberCount = 0;
  #textCount = 0;
  #formattedNumberCount = 0;
  readonly #identifierMatch = matchIdentifierName(this.name);
  /** Collected only after a text cell or under an identifier's name, so that other columns avoid the cost. */
  #distinct = this.#identifierMatch && new DistinctValues();
  #isInteger = true;
  #isRowCounter = true;
  #previousValue: number | undefined;
  /** The type of the last batch's cells, if they are all equal. */
  #lastCellType: CellType = "number";

  get isEmpty(): boolean {
    return this.#numberCount + this.#textCount === 0;
  }

  /** Whether the inferred type is numeric. A text cell in such a column is an error. */
  get isNumeric(): boolean {
    if (!this.#distinct) return true;
    const { numbers, texts } = this.#distinct;
    const hasFewTexts = numbers.size > 10 * texts.size;
    return hasFewTexts || this.#hasUnits || this.#numberCount + 2 * this.#formattedNumberCount >= this.#textCount;
  }

  /** Two quantities are one indicator, which is equivalent to their numbers. One other text is allowed. */
  get #hasUnits(): boolean {
    const { quantityCount = 0, texts } = this.#distinct ?? {};
    return quantityCount > 2 && quantityCount >= texts!.size - 1;
  }

  /** Why a fit excludes the column unless it is requested; `undefined` if it is usable. */
  get exclusionReason(): string | undefined {
    const { name, missingCount } = this;
    const valueCount = this.#numberCount + this.#textCount;
    if (this.isEmpty) return "it is empty";
    if (name === "") return "it has no name, like a row index";
    if (missingCount > valueCount) {
      return `it is missing in ${formatCount(missingCount, "row")} of ${formatNumber(missingCount + valueCount)}`;
    }
    if (this.isNumeric && !this.#isInteger) return undefined;
    const { numbers, texts, dateCount = 0 } = this.#distinct ?? {};
    const distinctCount = (texts?.size ?? 0) + (numbers?.size ?? 0);
    const hasManyValues = distinctCount > Math.min(MAX_INFERRED_LEVEL_COUNT, valueCount / 2);
    // Two values are a flag, such as `has_valid_id`.
    if (this.#identifierMatch && (hasManyValues || this.#identifierMatch === "certain") && distinctCount > 2)
      return "it is named like an identifier";
    if (this.isNumeric)
      return this.#isRowCounter && valueCount >= MIN_ROW_COUNTER_LENGTH ? "it is a row counter" : undefined;
    // One other value is allowed, such as "unknown".
    if (dateCount > 1 && dateCount >= distinctCount - 1) return "it has dates or times";
    if (hasManyValues) {
      return `it is text with too many distinct values, like an identifier (${formatValue(this.#firstTextCell?.text)}, …)`;
    }
    return distinctCount === 1 ? "it has only one value" : undefined;
  }

  /** Throws if any cell read so far is neither a number nor missing. */
  rejectText(hint?: Message): void {
    const cell = this.#firstTextCell;
    if (!cell) return;
    let expected = isQuantityText(cell.text) ? "a number without a unit" : "a number";
    if (isNumericText(cell.text)) expected = "a finite number with the file's decimal mark";
    throw this.createCellError("NON_FINITE", cell, expected, hint);
  }

  /** Counts the last cell again until there are `rowCount` cells. It stands for the batches in which the column is unchanged. */
  repeatLastCell(rowCount: number): void {
    this.#countCells(this.#lastCellType, rowCount - this.missingCount - this.#numberCount - this.#textCount);
  }

  protected decodeBatch(batch: Batch, cellParser: CellParser): void {
    const { values, index } = this;
    const rowCount = batch.lines.length;
    this.isComplete = cellParser.parseNumbers(batch, index, values);
    this.#numberCount += rowCount;
    this.#lastCellType = "number";
    // Among stored numbers, NaN is never text.
    const isStored = !this.isComplete && batch.getNumbers?.(index) !== undefined;
    for (let i = 0; !this.isComplete && i < rowCount; i++) {
      if (Number.isFinite(values[i])) continue;
      const isNull = isStored && Number.isNaN(values[i]);
      this.#lastCellType = isNull ? "missing" : this.#addCell(batch.getCell(i, index), batch.lines[i], cellParser);
      this.#numberCount--;
      this.#countCells(this.#lastCellType, 1);
      values[i] = NaN;
    }
    this.#isInteger &&= areIntegers(values, rowCount);
    for (let i = 0; i < rowCount && this.#isRowCounter; i++) {
      this.#isRowCounter = values[i] === (this.#previousValue ?? values[i] - 1) + 1;
      this.#previousValue = values[i];
    }
    const numbers = this.#distinct?.numbers;
    for (let i = 0; numbers && i < rowCount && numbers.size <= MAX_INFERRED_LEVEL_COUNT; i++) {
      if (!Number.isNaN(values[i])) numbers.add(values[i]);
    }
  }

  /** Records a cell that is no number, and returns its type. */
  #addCell(cell: string, line: number, cellParser: CellParser): CellType {
    let isFormattedNumber = this.#distinct?.texts.get(cell);
    if (isFormattedNumber === undefined) {
      const text = cellParser.parseText(cell);
      if (text === undefined) return "missing";
      this.#firstTextCell ??= { line, text };
      isFormattedNumber = (this.#distinct ??= new DistinctValues()).addText(text);
    }
    return isFormattedNumber ? "formattedNumber" : "text";
  }

  #countCells(type: CellType, count: number): void {
    if (type === "number") this.#numberCount += count;
    else if (type === "missing") this.missingCount += count;
    else this.#textCount += count;
    if (type === "formattedNumber") this.#formattedNumberCount += count;
  }
}

/** Whether each of the first `count` values is an integer or NaN. */
function areIntegers(values: Float64Array, count: number): boolean {
  for (let i = 0; i < count; i++) if (Math.floor(values[i]) < values[i]) return false;
  return true;
}

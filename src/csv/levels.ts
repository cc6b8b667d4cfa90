import { DiscriminantError, type ErrorCode, type Message } from "../errors/error.ts";
import { formatValue } from "../errors/format.ts";
import { isNumericText, type CellParser } from "./cells.ts";
import { ColumnDecoder, type Cell } from "./columns.ts";
import type { Batch } from "./batch.ts";

const MAX_CACHED_CELL_COUNT = 10_000;
const TOTAL_PATTERN = /^(?:(?:grand )?totals?|sum|mean|average):?$/i;

/** A distinct value of a column, with the line of its first occurrence. */
export interface Level extends Cell {
  rowCount: number;
  /** Whether it occurs in a complete row. */
  isUsed: boolean;
}

/** Decodes a column as codes, which are indices into `levels`. */
export class LevelDictionary extends ColumnDecoder {
  /** In order of first occurrence. */
  readonly levels: Level[] = [];
  /** The maps are created on first use, because each numeric column of a wide file has an unused dictionary. */
  #codeByText: Map<string, number> | undefined;
  /** Avoids normalizing a repeated cell. */
  #codeByCell: Map<string, number> | undefined;

  /** Marks the levels of some rows of the current batch as used. */
  markUsed(rowIndices: readonly number[]): void {
    for (const i of rowIndices) if (this.values[i] >= 0) this.levels[this.values[i]].isUsed = true;
  }

  /** Sets the rows of the current batch that have one of `texts` to NaN. */
  markMissing(texts: readonly string[]): void {
    if (texts.length === 0) return;
    const codes = new Set(texts.map((text) => this.#codeByText?.get(text)));
    for (let i = 0; i < this.values.length; i++) if (codes.has(this.values[i])) this.values[i] = NaN;
  }

  /** Throws if there are more than `maxCount` levels. */
  limitLevelCount(maxCount: number, code: ErrorCode, hint: string): void {
    if (this.levels.length <= maxCount) return;
    const message = `Column ${formatValue(this.name)} has over ${maxCount} distinct values. ${hint}`;
    throw new DiscriminantError(code, message, { column: this.index, line: this.levels[maxCount].line });
  }

  /** Throws for two of `levels` that differ only in spelling, and for a single row that summarizes the table. */
  validateLevels(levels: readonly Level[] = this.levels): void {
    const hint: Message = (formatOption) => `Correct the cell, or set ${formatOption("exactValues")} to accept it.`;
    const groups = [...Map.groupBy(levels, ({ text }) => getSpellingKey(text)).values()];
    for (const group of groups) {
      const [mostFrequent, ...variants] = group.toSorted((a, b) => b.rowCount - a.rowCount);
      const misspelling = variants.find((variant) => !this.isDistinctValue(variant, mostFrequent, groups));
      if (!misspelling) continue;
      const expected = `the spelling ${formatValue(mostFrequent.text)} of line ${mostFrequent.line}`;
      throw this.createCellError("INVALID_LABEL", misspelling, expected, hint);
    }
    const total = levels.find(({ text, rowCount }) => rowCount === 1 && TOTAL_PATTERN.test(text));
    if (total) throw this.createCellError("INVALID_LABEL", total, "data instead of a row of totals", hint);
  }

  /** Whether `variant` is no misspelling of `mostFrequent`. `groups` has the levels of each spelling key. */
  protected isDistinctValue(_variant: Level, _mostFrequent: Level, _groups: readonly Level[][]): boolean {
    return false;
  }

  protected parseCell(cell: string, cellParser: CellParser): string | undefined {
    return cellParser.parseText(cell);
  }

  protected decodeBatch(batch: Batch, cellParser: CellParser): void {
    const { lines } = batch;
    const { values, index, levels } = this;
    for (let i = 0; i < lines.length; i++) {
      const cell = batch.getCell(i, index);
      const code = (values[i] =
        this.#codeByCell?.get(cell) ?? this.#addCell(cell, this.parseCell(cell, cellParser), lines[i]));
      if (code >= 0) levels[code].rowCount++;
    }
  }

  #addCell(cell: string, text: string | undefined, line: number): number {
    this.#codeByText ??= new Map();
    this.#codeByCell ??= new Map();
    let code = text === undefined ? NaN : this.#codeByText.get(text);
    if (code === undefined) {
      code = this.levels.push({ text: copyString(text as string), line, rowCount: 0, isUsed: false }) - 1;
      this.#codeByText.set(this.levels[code].text, code);
    }
    if (this.#codeByCell.size < MAX_CACHED_CELL_COUNT) this.#codeByCell.set(copyString(cell), code);
    return code;
  }
}

/** Returns a copy that does not retain the chunk that `text` is a slice of. */
function copyString(text: string): string {
  return JSON.parse(JSON.stringify(text)) as string;
}

/** Returns a key that ignores case, width, invisible characters, curly apostrophes, a final period and zeros after the decimal mark. */
function getSpellingKey(text: string): string {
  if (isNumericText(text)) return text.replace(/[.,]0{1,2}$/, "");
  // Single letters are codes, so "a" and "A" are distinct.
  if (text.length === 1) return text;
  const visibleText = text.normalize("NFKC").replace(/[\p{Cc}\p{Cf}\s]+/gu, " ");
  return visibleText.trim().replace(/[‘’]/g, "'").replace(/\.$/, "").toLowerCase();
}

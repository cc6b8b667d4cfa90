import type { CellFormat } from "../data/cell-format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { isNumberUnder, parseNumber, parseNumberLeniently, type DecimalMark } from "./numbers.ts";

const DEFAULT_MISSING_TEXTS = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "?", "."];

function splitList(text: string): string[] {
  return text.split(",").map((item) => item.trim());
}

/** A large integer is not rounded, as the result would be another plausible value: 99999999 becomes 100000000. */
function roundSentinel(sentinel: number): number {
  return Number.isSafeInteger(sentinel) ? sentinel : Math.fround(sentinel) || sentinel;
}

/** The values that mean "missing" in one file: the defaults, then those of a model, then those of the options. */
export class MissingValues {
  readonly texts = new Set(["", ...DEFAULT_MISSING_TEXTS]);
  /** Each matches any spelling of the number. */
  readonly numbers = new Set<number>();
  /** Values such as `9,999` and `-99.9`, whose meaning depends on the file. `resolve` removes them. */
  readonly #unresolvedTexts = new Set<string>();
  /** Values that could be one number, and were read as a list. */
  readonly #listTexts = new Set<string>();

  /** `missing` and `notMissing` are normalized text. */
  constructor(missing: readonly string[], notMissing: readonly string[], modelFormat: CellFormat = {}) {
    for (const text of modelFormat.notMissing ?? []) this.texts.delete(text);
    for (const value of modelFormat.missing ?? []) {
      if (typeof value === "number") this.numbers.add(value);
      else this.texts.add(value);
    }
    for (const text of notMissing.flatMap(splitList)) {
      if (text !== "") this.texts.delete(text);
      this.numbers.delete(parseNumber(text, "."));
    }
    for (const text of missing) {
      const isNumber = isNumberUnder(text, ".") || isNumberUnder(text, ",");
      if (isNumber && /[.,]/.test(text)) this.#unresolvedTexts.add(text);
      else for (const item of [text, ...splitList(text)]) this.#addValue(item, ".");
    }
  }

  /** Also matches the value that a float32 column has for a number such as -99.9. */
  hasNumber(value: number): boolean {
    for (const sentinel of this.numbers) if (value === sentinel || value === roundSentinel(sentinel)) return true;
    return false;
  }

  /** Sets each of the first `count` values that is missing to NaN. */
  markNumbers(values: Float64Array, count: number): void {
    for (const sentinel of this.numbers) {
      const rounded = roundSentinel(sentinel);
      for (let i = 0; i < count; i++) if (values[i] === sentinel || values[i] === rounded) values[i] = NaN;
    }
  }

  get isResolved(): boolean {
    return this.#unresolvedTexts.size === 0;
  }

  /** Whether `text` is missing as it is spelled. */
  hasText(text: string): boolean {
    return this.texts.has(text) || this.#unresolvedTexts.has(text);
  }

  /** Throws if a later cell, or the mark, shows that a value that was read as a list may be one number. */
  rejectContradiction(cellText: string, mark: DecimalMark | undefined): void {
    if (this.#listTexts.size === 0 || (mark !== "," && !this.#listTexts.has(cellText))) return;
    const hint = "Give each value separately, and write numbers with a decimal point and no thousands separator.";
    throw createInvalidValueError("missing", "either a list or one number", [...this.#listTexts][0], { hint });
  }

  /** Reads each unresolved value as one number if the mark is a comma or `cellTexts` has it, and otherwise as a list. */
  resolve(mark: DecimalMark, cellTexts: ReadonlySet<string>): void {
    for (const text of this.#unresolvedTexts) {
      const hasDecimalComma = isNumberUnder(text, ",");
      const isList = text.includes(",") && !cellTexts.has(text) && !(mark === "," && hasDecimalComma);
      if (isList && hasDecimalComma) this.#listTexts.add(text);
      for (const item of isList ? splitList(text) : [text]) this.#addValue(item, mark);
      if (cellTexts.has(text) && text.includes(",")) this.texts.add(text);
    }
    this.#unresolvedTexts.clear();
  }

  /** Returns the differences from the defaults, in a form that does not depend on the file. */
  getFormat(): CellFormat {
    const customTexts = this.texts.difference(new Set(["", ...DEFAULT_MISSING_TEXTS]));
    return {
      missing: [...this.numbers, ...customTexts],
      notMissing: DEFAULT_MISSING_TEXTS.filter((text) => !this.texts.has(text)),
    };
  }

  #addValue(text: string, mark: DecimalMark): void {
    const value = parseNumberLeniently(text, mark);
    if (Number.isNaN(value)) this.texts.add(text);
    else this.numbers.add(value);
  }
}

import { formatValue, formatValues } from "../errors/format.ts";
import type { CellParser } from "./cells.ts";
import type { Layout } from "./layout.ts";
import { LevelDictionary, type Level } from "./levels.ts";
import { isNumberUnder, parseNumberLeniently, type DecimalMark } from "./numbers.ts";

/** Codes that resemble numbers: `007`, `3E5`, `12 345`. */
const CODE_PATTERN = /^[+\-−]?0\d|^\d+e\d+$|\s/i;
/** A label that differs from another only in case is a class if it has this many rows, and this fraction of the other's. */
const MIN_VARIANT_ROW_COUNT = 5;
const MIN_VARIANT_FRACTION = 0.1;

/** How the cells of the label column become classes. */
export interface LabelPlan {
  /** The decimal mark of the labels if they are numbers; `undefined` if they are text. */
  mark: DecimalMark | undefined;
  /** The numeric cells that mean "missing". */
  missingTexts: string[];
}

/** Returns a label's value, or NaN if it is text, a code, or an integer that a double would round. */
export function parseNumericLabel(text: string, mark: DecimalMark): number {
  const value = CODE_PATTERN.test(text) ? NaN : parseNumberLeniently(text, mark);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER || String(value) === text ? value + 0 : NaN;
}

/** The label column. Whether its values are numbers, and which numbers are missing, depends on all of them. */
export class LabelDictionary extends LevelDictionary {
  readonly #isCommaSeparated: boolean;

  constructor(layout: Layout, index: number) {
    super(layout, index);
    this.#isCommaSeparated = layout.delimiter === ",";
  }

  /** Returns the plan that the rows read so far imply. Under `exactValues`, `1` and `1.0` are not merged. */
  inferPlan(cellParser: CellParser, exactValues = false): LabelPlan {
    const allTexts = this.levels.map(({ text }) => text);
    const requiresComma = allTexts.some((text) => isNumberUnder(text, ",") && !isNumberUnder(text, "."));
    const mark = cellParser.decimalMark ?? (requiresComma && !this.#isCommaSeparated ? "," : ".");
    const parseLabel = (text: string): number => parseNumericLabel(text, mark);
    const texts = allTexts.filter((text) => !cellParser.isMissingNumber(text));
    const values = new Set(texts.map(parseLabel));
    const isNumeric = !values.has(NaN) && !(exactValues && values.size < texts.length);
    // A missing value is usually meant for the features. Among numeric labels, 0 is a class, and so is -1 beside 1 alone.
    const isClass = (text: string): boolean => isNumeric && (parseLabel(text) === 0 || values.size < 2);
    const missingTexts = allTexts.filter((text) => cellParser.isMissingNumber(text) && !isClass(text));
    // If no label has a mark, detecting one in a later batch must not change the plan.
    const hasMark = allTexts.some((text) => /[.,]/.test(text));
    return { mark: isNumeric ? (hasMark ? mark : ".") : undefined, missingTexts };
  }

  /** Returns the class of each code. A text label invalidates a numeric plan; until the next scan it becomes 0. */
  getClasses({ mark }: LabelPlan): (string | number)[] {
    return this.levels.map(({ text }) => (mark ? parseNumericLabel(text, mark) || 0 : text));
  }

  /** Throws for a misspelled class. */
  validateClasses({ mark, missingTexts }: LabelPlan): void {
    if (!mark) this.validateLevels(this.levels.filter(({ text }) => !missingTexts.includes(text)));
  }

  /** Returns sentences about classes that may be unintended. */
  createNotes(plan: LabelPlan, cellParser: CellParser): string[] {
    const classes = this.getClasses(plan);
    const isClass = ({ text }: Level): boolean => !plan.missingTexts.includes(text);
    const groups = [...Map.groupBy(this.levels, (_, code) => classes[code]).values()];
    const singletons = groups.flatMap((group) => (group.length === 1 && group[0].rowCount === 1 ? group : []));
    const notes = groups
      .filter(([level]) => isClass(level) && cellParser.isMissingNumber(level.text))
      .map(
        ([{ text }]) => `The label ${formatValue(text)} is a class, although that value is missing in other columns.`,
      );
    if (!singletons.some(isClass)) return notes;
    const list = formatValues(singletons.filter(isClass), 5, ({ text, line }) => `${formatValue(text)} (line ${line})`);
    return [...notes, `Only one row has the label ${list}.`];
  }

  protected override isDistinctValue(variant: Level, mostFrequent: Level, groups: readonly Level[][]): boolean {
    // With `Yes`, `yes`, `No` and `no`, two sources spell the same classes differently.
    if (groups.length > 1 && groups.every((group) => group.length > 1)) return false;
    const isFrequent =
      variant.rowCount >= Math.max(MIN_VARIANT_ROW_COUNT, MIN_VARIANT_FRACTION * mostFrequent.rowCount);
    return isFrequent && variant.text.toLowerCase() === mostFrequent.text.toLowerCase();
  }

  protected override parseCell(cell: string, cellParser: CellParser): string | undefined {
    return cellParser.parseText(cell, true);
  }
}

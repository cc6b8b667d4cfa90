// The setting `cellFormat`. The model only stores it; CsvScorer applies it.
import { readCategories } from "./categories.ts";
import { readChoice, readOptions } from "./options.ts";
import { createInvalidValueError } from "../errors/invalid.ts";

/** How the cells of the training file were read. */
export interface CellFormat {
  /** Additional missing values. A number matches any spelling of it. */
  missing?: (string | number)[];
  /** Default missing values that are data. */
  notMissing?: string[];
  /** The decimal mark for a file whose numbers are valid under both marks. */
  decimal?: "." | ",";
  /** The field separator that `decimal` was used with. */
  delimiter?: string;
  /** The levels of each categorical column that occurred only in dropped rows. They are read as missing. */
  unusedLevels?: Record<string, string[]>;
}

const isString = (value: unknown): value is string => typeof value === "string";

function readList<T>(name: string, value: unknown, isValid: (entry: unknown) => boolean): T[] | undefined {
  if (value === undefined) return undefined;
  if (Array.isArray(value) && [...value].every(isValid)) return value.length > 0 ? [...value] : undefined;
  throw createInvalidValueError(`cellFormat.${name}`, "an array of cell values", value);
}

/** Returns a copy without empty entries, or `undefined` if no entry is left. */
export function readCellFormat(value: unknown): CellFormat | undefined {
  const names = ["missing", "notMissing", "decimal", "delimiter", "unusedLevels"];
  const { missing, notMissing, decimal, delimiter, unusedLevels } = readOptions(value, names, "cellFormat");
  if (delimiter !== undefined && !isString(delimiter))
    throw createInvalidValueError("cellFormat.delimiter", "a string", delimiter);
  const levels = unusedLevels === undefined ? {} : readCategories(unusedLevels);
  const format: CellFormat = {
    missing: readList("missing", missing, (entry) => isString(entry) || Number.isFinite(entry)),
    notMissing: readList("notMissing", notMissing, isString),
    decimal: readChoice("cellFormat.decimal", decimal, [".", ","]),
    delimiter,
    unusedLevels: Object.keys(levels).length > 0 ? levels : undefined,
  };
  const entries = Object.entries(format).filter(([, entry]) => entry !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

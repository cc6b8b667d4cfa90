// Checks the options at each entry point. Those that depend on the file are checked where they are used.
import { readBoolean, readChoice, readOptions } from "../data/options.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import type { DatasetOptions, PredictOptions, ProjectOptions } from "./options.ts";

type OptionName = keyof (DatasetOptions & PredictOptions & ProjectOptions) | "sheet" | "transpose";

function checkString(parameter: string, value: unknown): void {
  if (typeof value !== "string") throw createInvalidValueError(parameter, "a string", value);
}

function checkStrings(parameter: string, value: unknown): void {
  if (!Array.isArray(value)) throw createInvalidValueError(parameter, "an array of strings", value);
  for (const entry of value) checkString(parameter, entry);
}

const CHECKS: Partial<Record<OptionName, (parameter: string, value: unknown) => unknown>> = {
  delimiter: checkString,
  header: readBoolean,
  transpose: readBoolean,
  sheet: (parameter, value) => Number.isInteger(value) || checkString(parameter, value),
  missing: checkStrings,
  notMissing: checkStrings,
  columns: checkStrings,
  exclude: checkStrings,
  categorical: checkStrings,
  weights: checkString,
  groups: checkString,
  exactValues: readBoolean,
  id: checkStrings,
  format: (parameter, value) => readChoice(parameter, value, ["csv", "json"]),
  proba: readBoolean,
  partial: (parameter, value) => readChoice(parameter, value, [true, false, "auto"]),
};

const FORMAT_OPTIONS = ["delimiter", "decimal", "encoding", "skip", "header", "missing", "notMissing"] as const;
export const DATASET_OPTIONS = [
  "label",
  "columns",
  "exclude",
  "categorical",
  "weights",
  "groups",
  "exactValues",
  "partial",
] as const;
export const SCORING_OPTIONS = ["id", "columns", "format"] as const;

/** Throws unless `options` has only valid values for `optionNames`. */
export function checkOptions(options: unknown, optionNames: readonly OptionName[], functionName: string): void {
  const values = readOptions(options, optionNames, functionName);
  if (optionNames.includes("label")) checkString("label", values.label);
  for (const [name, value] of Object.entries(values))
    if (value !== undefined) CHECKS[name as OptionName]?.(name, value);
}

/** As `checkOptions`, for a function that also takes the format options. */
export function checkCsvOptions(options: unknown, optionNames: readonly OptionName[], functionName: string): void {
  checkOptions(options, [...FORMAT_OPTIONS, ...optionNames], functionName);
}

// Validators for option values. Each returns `undefined` for an option that is not set.
import { DiscriminantError } from "../errors/error.ts";
import { formatValue, formatValues } from "../errors/format.ts";
import { createInvalidValueError, createLengthError } from "../errors/invalid.ts";
import { convertBigInt, isList, isRecord, type Label } from "./types.ts";

/** Returns `rawOptions` after checking that it is an object whose keys are all in `optionNames`. */
export function readOptions(
  rawOptions: unknown,
  optionNames: readonly string[],
  functionName: string,
): Record<string, unknown> {
  if (rawOptions === undefined) return {};
  if (!isRecord(rawOptions)) {
    throw createInvalidValueError("options", "an object", rawOptions, { location: ` of ${functionName}` });
  }
  for (const parameter of Object.keys(rawOptions)) {
    if (optionNames.includes(parameter) || rawOptions[parameter] === undefined) continue;
    const message = `Unknown option ${formatValue(parameter)} for ${functionName}: expected one of ${optionNames.join(", ")}.`;
    throw new DiscriminantError("INVALID_OPTION", message, { parameter });
  }
  return rawOptions;
}

export function readChoice<const T extends string | boolean>(
  parameter: string,
  value: unknown,
  choices: readonly T[],
): T | undefined {
  if (value === undefined || choices.includes(value as T)) return value as T | undefined;
  throw createInvalidValueError(parameter, choices.map(formatValue).join(" or "), value);
}

export function readBoolean(parameter: string, value: unknown): boolean | undefined {
  return readChoice(parameter, value, [true, false]);
}

/** Returns undefined for "auto", the default. */
export function readPrecision(value: unknown): "double" | undefined {
  return readChoice("precision", value, ["auto", "double"]) === "double" ? "double" : undefined;
}

/** Reads a number in [0, 1], or one of `keywords`. */
export function readFraction<const T extends string = never>(
  parameter: string,
  value: unknown,
  keywords: readonly T[] = [],
): number | T | undefined {
  if (value === undefined || keywords.includes(value as T)) return value as T | undefined;
  if (typeof value === "number" && value >= 0 && value <= 1) return value;
  throw createInvalidValueError(parameter, ["a number in [0, 1]", ...keywords.map(formatValue)].join(" or "), value);
}

export function readInteger(parameter: string, value: unknown, minimum: number, maximum: number): number | undefined {
  if (value === undefined) return undefined;
  if (typeof value === "number" && Number.isInteger(value) && value >= minimum && value <= maximum) return value;
  throw createInvalidValueError(parameter, `an integer in [${minimum}, ${maximum}]`, value);
}

/** Reads the option `features` into a new array of distinct names. */
export function readFeatures(value: unknown): string[] | undefined {
  if (value === undefined) return undefined;
  if (!Array.isArray(value) || value.length === 0) {
    throw createInvalidValueError("features", "a non-empty array of column names", value);
  }
  const names = new Set<string>();
  for (const [column, name] of value.entries()) {
    if (typeof name !== "string" || names.has(name)) {
      throw createInvalidValueError("features", "a unique string", name, { location: `[${column}]`, column });
    }
    names.add(name);
  }
  return [...names];
}

/** Reads a list with one entry per row. */
export function readPerRow(parameter: string, value: unknown, rowCount: number): ArrayLike<unknown> {
  if (!isList(value)) throw createInvalidValueError(parameter, "an array with one entry per row", value);
  if (value.length !== rowCount) throw createLengthError(parameter, rowCount, value.length, "row");
  return value;
}

/** Reads the option `weights`. A Float64Array is returned without a copy. */
export function readWeights(value: unknown, rowCount: number): Float64Array | undefined {
  if (value === undefined) return undefined;
  const weights = readPerRow("weights", value, rowCount);
  for (let row = 0; row < rowCount; row++) {
    const weight = convertBigInt(weights[row]);
    if (typeof weight === "number" && weight >= 0 && weight < Infinity) continue;
    throw createInvalidValueError("weights", "a finite number >= 0", weight, { location: ` at row ${row}`, row });
  }
  if (weights instanceof Float64Array) return weights;
  const copy = new Float64Array(rowCount);
  for (let row = 0; row < rowCount; row++) copy[row] = Number(weights[row]);
  return copy;
}

/** Reads one entry per class, from an array in class order or an object keyed by label. */
export function readPerClass(parameter: string, value: unknown, classes: readonly Label[]): unknown[] {
  if (isList(value)) {
    if (value.length === classes.length) return Array.from(value);
    const unit = `class, in the order ${formatValues(classes)}`;
    throw createLengthError(parameter, classes.length, value.length, unit, "INVALID_OPTION");
  }
  if (!isRecord(value)) {
    throw createInvalidValueError(parameter, "an array in class order or an object keyed by label", value);
  }
  const classKeys = new Set(classes.map(String));
  const unknownKey = Object.keys(value).find((key) => !classKeys.has(key));
  if (unknownKey !== undefined) {
    throw createInvalidValueError(parameter, `one of ${formatValues(classes)}`, unknownKey, { location: " key" });
  }
  return classes.map((label) => {
    if (Object.hasOwn(value, String(label))) return value[String(label)];
    throw createInvalidValueError(parameter, `an entry for class ${formatValue(label)}`, undefined, { label });
  });
}

// Checks and quotes users' text: the names of tables and columns, labels and levels.
import type { Label } from "../../data/types.ts";
import type { ErrorCode } from "../../errors/error.ts";
import { formatValue } from "../../errors/format.ts";
import { createInvalidValueError } from "../../errors/invalid.ts";
import { requireEncodable } from "../text.ts";
import type { Dialect } from "./dialects.ts";

/** Quotes a label or a level. */
export function quoteText(dialect: Dialect, text: string): string {
  return dialect.quoteString(requireEncodable(text));
}

/** Returns the first name that the engine cannot read, or cannot distinguish from an earlier one, and the reason. */
function findInvalidName(dialect: Dialect, names: readonly string[]): { name: string; expected: string } | undefined {
  const nameByKey = new Map<string, string>();
  for (const name of names) {
    if (!dialect.isValidIdentifier(name)) return { name, expected: `a name that is valid in ${dialect.engineName}` };
    const key = dialect.normalizeIdentifier(name);
    if (nameByKey.has(key))
      return {
        name,
        expected: `a name that ${dialect.engineName} distinguishes from ${formatValue(nameByKey.get(key))}`,
      };
    nameByKey.set(key, name);
  }
  return undefined;
}

/** Returns the name of each class's posterior: p_LABEL, or p_INDEX if the engine would reject or confuse those. */
export function createPosteriorNames(dialect: Dialect, classes: readonly Label[]): string[] {
  const names = classes.map((label) => `p_${label}`);
  return findInvalidName(dialect, names) ? classes.map((_, k) => `p_${k}`) : names;
}

/** Throws unless `names` are valid and distinct in the engine. */
export function checkNames(dialect: Dialect, parameter: string, names: readonly string[]): void {
  const invalid = findInvalidName(dialect, names);
  if (!invalid) return;
  const code: ErrorCode = parameter === "model" ? "INVALID_MODEL" : "INVALID_OPTION";
  throw createInvalidValueError(parameter, invalid.expected, invalid.name, {
    code,
    location: parameter === "model" ? " column" : "",
    hint:
      parameter === "model"
        ? (formatOption) => `Rename it in the table, and list the names in ${formatOption("columns")}.`
        : undefined,
  });
}

/** Reads an option that is one name or an array of names. */
export function readNameList(parameter: string, value: unknown): string[] | undefined {
  if (value === undefined) return undefined;
  const names: unknown[] = Array.isArray(value) ? [...value] : [value];
  if (names.every((name) => typeof name === "string")) return names;
  throw createInvalidValueError(parameter, "a string or an array of strings", value);
}

/** Reads the option `table`, and returns the quoted name. */
export function readTableName(dialect: Dialect, value: unknown = "input"): string {
  const parts = readNameList("table", typeof value === "string" ? value.split(".") : value)!;
  if (parts.length === 0) throw createInvalidValueError("table", "at least 1 name", value);
  for (const part of parts) checkNames(dialect, "table", [part]);
  return parts.map(dialect.quoteIdentifier).join(".");
}

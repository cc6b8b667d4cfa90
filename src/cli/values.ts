// Parsers of flag values. Each takes the text and the flag's previous value.
import { normalizeCell } from "../csv/cells.ts";
import { parseRows } from "../csv/parse.ts";
import { formatValue } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import type { Priors } from "../index.ts";
import { UsageError } from "./errors.ts";

/** Returns a parser of case-insensitive keywords. */
export function createKeywordParser(flag: string, keywords: string[]): (text: string) => string {
  return (text) =>
    keywords.find((keyword) => keyword === text.toLowerCase()) ?? rejectValue(flag, keywords.map(formatValue), text);
}

/** Returns a parser of finite numbers and case-insensitive keywords. */
export function createNumberParser(flag: string, keywords: string[] = []): (text: string) => number | string {
  return (text) =>
    keywords.find((keyword) => keyword === text.toLowerCase()) ??
    parseNumber(text) ??
    rejectValue(flag, ["a number", ...keywords.map(formatValue)], text);
}

export function appendValue(text: string, previous: string[] = []): string[] {
  return [...previous, text];
}

/** Appends comma-separated names. A name that contains a comma is in double quotes. */
export function appendNames(text: string, previous: string[] = []): string[] {
  return [...previous, ...parseRows(text, ",").rows.flat().map(normalizeCell)];
}

export function parseDelimiter(text: string): string {
  if (text === "space") return " ";
  return text === "tab" || text === "\\t" ? "\t" : text;
}

export function parsePriors(text: string): Priors {
  if (text === "equal") return text;
  const rejectPriors = (): never =>
    rejectValue("--priors", ['"equal"', 'a list like "0.2,0.8"', '"no=0.2,yes=0.8"'], text);
  const items = appendNames(text);
  const priors = items.map((item) => parseNumber(item.slice(item.lastIndexOf("=") + 1)) ?? rejectPriors());
  const labels = items.filter((item) => item.includes("=")).map((item) => item.slice(0, item.lastIndexOf("=")).trim());
  if (labels.length === 0) return priors;
  if (new Set(labels).size < items.length) rejectPriors();
  return Object.fromEntries(labels.map((label, k) => [label, priors[k]]));
}

function parseNumber(text: string): number | undefined {
  return text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

function rejectValue(flag: string, choices: string[], text: string): never {
  throw new UsageError(createInvalidValueError(flag, choices.join(" or "), text).message);
}

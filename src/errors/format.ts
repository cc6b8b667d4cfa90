// Formats users' values for messages, warnings and notes.

const MAX_TEXT_LENGTH = 60;
const MAX_LIST_LENGTH = 8;

/** Returns a one-line literal for a primitive, with text quoted, escaped and truncated; otherwise the value's type. */
export function formatValue(value: unknown): string {
  if (typeof value === "string") {
    return JSON.stringify(value.length > MAX_TEXT_LENGTH ? `${value.slice(0, MAX_TEXT_LENGTH)}…` : value);
  }
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `an array of length ${value.length}`;
  const typeName = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return typeName === "Object" ? "an object" : `${/^[AEIO]/.test(typeName) ? "an" : "a"} ${typeName}`;
}

/** Returns the first `maxLength` values, formatted and separated by commas, and the count of the others. */
export function formatValues<T>(
  values: readonly T[],
  maxLength = MAX_LIST_LENGTH,
  formatItem: (value: T) => string = formatValue,
): string {
  const omittedCount = values.length - maxLength;
  return values.slice(0, maxLength).map(formatItem).join(", ") + (omittedCount > 0 ? ` and ${omittedCount} more` : "");
}

/** Returns `column "width"` or `columns 2, 5`: names if there are `features`, otherwise indices. */
export function formatColumns(columnIndices: readonly number[], features: readonly string[] | undefined): string {
  const names = columnIndices.map((index) => features?.[index] ?? index);
  return `${names.length === 1 ? "column" : "columns"} ${formatValues(names)}`;
}

let numberFormat: Intl.NumberFormat | undefined;

/** Returns a number with digit grouping and at most two decimals. */
export function formatNumber(value: number): string {
  // The first use of Intl costs about 15 ms, which a short run of the command can avoid.
  if (Number.isInteger(value) && Math.abs(value) < 1000) return String(value);
  return (numberFormat ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 })).format(value);
}

/** Returns "1 row" or "1,200 rows". */
export function formatCount(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}

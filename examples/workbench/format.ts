export function formatNumber(value: number): string {
  return value.toLocaleString("en", { maximumFractionDigits: 2 });
}

/** Formats "1 row" or "2,000 rows". */
export function formatCount(count: number, noun: string, plural: string = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** Formats a fraction with one decimal. Only exactly 0 and 1 become "0.0%" and "100.0%". */
export function formatPercent(fraction: number): string {
  if (fraction >= 0.9995 && fraction < 1) return ">99.9%";
  return fraction > 0 && fraction < 0.0005 ? "<0.1%" : `${(100 * fraction).toFixed(1)}%`;
}

/** Formats the first few of `values` in quotes. */
export function formatList(values: readonly unknown[], maxCount: number = 5): string {
  const list = values.slice(0, maxCount).map((value) => JSON.stringify(String(value)));
  return list.join(", ") + (values.length > maxCount ? ` and ${formatNumber(values.length - maxCount)} more` : "");
}

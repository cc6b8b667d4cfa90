function formatNumber(value: number, significantDigits: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: significantDigits });
}

/** Formats milliseconds in s, ms, µs or ns, as in "22.4 ms". */
export function formatTime(ms: number): string {
  if (ms >= 1000) return `${formatNumber(ms / 1000, 3)} s`;
  if (ms >= 1) return `${formatNumber(ms, 3)} ms`;
  return ms >= 0.001 ? `${formatNumber(ms * 1e3, 3)} µs` : `${formatNumber(ms * 1e6, 3)} ns`;
}

/** Formats a ratio as in "4.06×". */
export function formatRatio(ratio: number): string {
  return `${formatNumber(ratio, ratio < 1 ? 2 : 3)}×`;
}

/** Formats a fraction as in "85%". */
export function formatPercent(fraction: number): string {
  return `${formatNumber(fraction * 100, 3)}%`;
}

/** Formats a memory size as in "72 MB". */
export function formatMegabytes(megabytes: number): string {
  return `${Math.round(megabytes)} MB`;
}

/** Formats `ms` and the ratio `ms / baseMs`, as in "91 ms (4.06×)". */
export function formatRelativeTime(ms: number, baseMs: number): string {
  return `${formatTime(ms)} (${formatRatio(ms / baseMs)})`;
}

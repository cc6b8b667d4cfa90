import { formatCount } from "../../errors/format.ts";

/** Formats with three decimals or, for small and very large magnitudes, three significant digits. */
export function formatStatistic(value: number): string {
  if (Number.isNaN(value)) return "–";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "-∞";
  const magnitude = Math.abs(value);
  if (magnitude === 0 || (magnitude >= 0.1 && magnitude < 1e9)) return value.toFixed(3);
  return magnitude >= 1e-4 && magnitude < 1 ? value.toPrecision(3) : value.toExponential(2);
}

/** Formats a number of unit scale, such as a correlation, with three decimals. */
export function formatFixed(value: number): string {
  return Math.abs(value) < 1e9 ? value.toFixed(3).replace(/^-(?=0\.000$)/, "") : formatStatistic(value);
}

/** Formats a p-value without rounding it to 0. */
export function formatPValue(p: number): string {
  if (p < 1e-300) return "<1e-300";
  return p < 0.001 ? p.toExponential(1) : formatFixed(p);
}

/** Formats a fraction as a percentage without rounding it up to 100%. */
export function formatPercent(fraction: number): string {
  if (Number.isNaN(fraction)) return "–";
  return fraction < 1 - 1e-12 && fraction >= 0.9995 ? ">99.9%" : `${(100 * fraction).toFixed(1)}%`;
}

export function formatAxisName(axisIndex: number): string {
  return `LD${axisIndex + 1}`;
}

/** Returns "333 rows, 8 features, 3 classes". */
export function formatShape(rowCount: number, featureCount: number, classCount: number): string {
  return `${formatCount(rowCount, "row")}, ${formatCount(featureCount, "feature")}, ${classCount} classes`;
}

/** Returns the sentence, with a leading space, that a plot of rows needs if some are incomplete. */
export function formatIncompleteNote(incompleteRows: number | undefined): string {
  return incompleteRows ? ` ${formatCount(incompleteRows, "incomplete row is", "incomplete rows are")} not shown.` : "";
}

// Formats the comparison with the reference build. A ratio above 1 means that the current build is faster.
import { formatMegabytes, formatRatio, formatTime } from "../format.ts";
import type { Comparison } from "../harness.ts";
import { formatTable } from "./markdown.ts";

const SUMMARY_ROW_COUNT = 10;

const formatPeak = (megabytes?: number): string | undefined => (megabytes ? formatMegabytes(megabytes) : undefined);

/** Formats one row per job, with each build's time and, where it was measured, peak memory. */
export function formatComparisonTable(comparisons: readonly Comparison[]): Promise<string> {
  return formatTable(
    comparisons.map((comparison) => ({
      cells: {
        Job: comparison.title,
        discriminant: formatTime(comparison.currentMs),
        reference: formatTime(comparison.referenceMs),
        Ratio: formatRatio(comparison.ratio),
        "95% interval": comparison.interval?.map(formatRatio).join(" to "),
        "Peak memory": formatPeak(comparison.currentPeakMegabytes),
        "Reference peak memory": formatPeak(comparison.referencePeakMegabytes),
      },
    })),
  );
}

/** Formats the geometric mean of the ratios and, for a long run, the jobs with the lowest ones. */
export async function formatComparisonSummary(comparisons: readonly Comparison[]): Promise<string> {
  const logRatioSum = comparisons.reduce((sum, { ratio }) => sum + Math.log(ratio), 0);
  const meanRatio = formatRatio(Math.exp(logRatioSum / comparisons.length));
  const summary = `Geometric mean of reference time / current time: ${meanRatio} (n = ${comparisons.length}).\n`;
  if (comparisons.length <= SUMMARY_ROW_COUNT) return summary;
  const slowest = comparisons.toSorted((a, b) => a.ratio - b.ratio).slice(0, SUMMARY_ROW_COUNT);
  return `${summary}The ${SUMMARY_ROW_COUNT} lowest ratios:\n\n${await formatComparisonTable(slowest)}`;
}

import type { Analysis, Diagnostics } from "../analysis.ts";
import { gatherMatrixColumns, type Sample } from "../statistics/sample.ts";
import { findLeak } from "./leak.ts";
import { findOutliers } from "./outliers.ts";
import { classifyColumnShapes } from "./skewness.ts";

interface DiagnosticsInput extends Pick<Analysis, "groups" | "univariate"> {
  /** A robust fit lists its downweighted rows instead of outliers. */
  readonly isRobust: boolean;
  readonly lines: ArrayLike<number> | undefined;
}

/** Examines the rows as the model sees them, after any transform. Each row counts once, whatever its weight. */
export function computeDiagnostics(sample: Sample, input: DiagnosticsInput): Diagnostics {
  const { skewedColumns, symmetricColumns } = classifyColumnShapes(sample);
  // The tail of a skewed column and the rare value of an indicator are not outliers.
  const outliers = input.isRobust
    ? undefined
    : findOutliers({ ...sample, X: gatherMatrixColumns(sample.X, symmetricColumns) }, input.lines);
  const leak = findLeak(sample, input);
  return { skewedColumns, ...(outliers && { outliers }), ...(leak && { leak }) };
}

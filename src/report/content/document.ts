/** A table of formatted cells. */
export interface Table {
  caption?: string;
  head: string[];
  rows: string[][];
  /** The number of leading columns that hold names instead of numbers. Default: 1. */
  nameColumnCount?: number;
  /** Says which rows were truncated. */
  note?: string;
}

/** The plots of a report. */
export type PlotName = "scores" | "histogram" | "regions" | "loadings" | "confusion" | "roc" | "calibration";

/** One rendered plot. */
export interface Figure {
  /** A complete `<svg>` element. Its foreground is `currentColor`, so it suits light and dark pages. */
  svg: string;
  caption: string;
}

/** One topic of a report, independent of the renderer. */
export interface Section {
  title: string;
  paragraphs?: string[];
  tables?: Table[];
  plots?: PlotName[];
}

/** Describes the source of a report's data. */
export interface ReportOptions {
  /** Default: "Discriminant analysis". */
  title?: string;
  /** Sentences about the data, such as the `notes` of `readDataset`. */
  notes?: readonly string[];
}

/** The maximum counts that a table or a plot displays. The analysis itself is not truncated. */
export const DISPLAY_LIMITS = { classes: 30, axes: 6, features: 100, briefFeatures: 20 };

import type { QDAOptions } from "../index.ts";

/** The fit options that do not describe the table. `pooling` is for QDA only. */
export interface MethodOptions extends Omit<QDAOptions, keyof TableOptions | "groups" | "select"> {
  readonly select?: "auto" | number;
}

/** The significance levels of stepwise selection. */
export interface StepwiseLevels {
  /** A column enters if the p-value of its partial F is at most this. Default: 0.05. */
  enter?: number;
  /** A column is removed if that p-value exceeds this. Default: twice `enter`. 1 gives forward selection. */
  remove?: number;
}

/** Column names and row weights. */
export interface TableOptions {
  /** Column names; for records, which keys to use. */
  features?: readonly string[];
  /** A frequency for each row. */
  weights?: ArrayLike<number>;
}

/** Options of `stepwise`. */
export interface StepwiseOptions extends StepwiseLevels, TableOptions {}

/** Options of `analyze`. */
export interface AnalyzeOptions extends MethodOptions, TableOptions {
  /** Default: `"lda"`. `"auto"` is the winner of `selectModel`. */
  model?: "lda" | "qda" | "auto";
  /**
   * How to measure accuracy on held-out rows: a number of folds, `"leave-one-out"` or `"none"`. By default it is
   * leave-one-out where that is exact, and ten folds where the fit tunes or selects, or the rows have groups or weights.
   */
  validation?: number | "leave-one-out" | "none";
  /** Rows with equal values share a fold, in tuning and in validation. */
  groups?: ArrayLike<string | number>;
  /** The seed of the fold assignment. */
  seed?: number;
  /** Selects columns by Wilks' lambda first, and again inside each fold. */
  stepwise?: boolean | StepwiseLevels;
  /** Each row's line in its file, which identifies the row in the report. */
  lines?: ArrayLike<number>;
}

import type { Dataset, FlatMatrix } from "./data.ts";
import type { Output } from "./measure.ts";

/** The public calls that the peers also implement, keyed by their command-line name. */
export const JOBS = {
  "lda-fit": { title: "LDA fit", model: "lda", operation: "fit" },
  "qda-fit": { title: "QDA fit", model: "qda", operation: "fit" },
  "fisher-fit": { title: "Fisher fit", model: "fisher", operation: "fit" },
  "lda-labels": { title: "LDA labels", model: "lda", operation: "predict" },
  "qda-labels": { title: "QDA labels", model: "qda", operation: "predict" },
  "lda-posteriors": { title: "LDA posteriors", model: "lda", operation: "predictProba" },
  "qda-posteriors": { title: "QDA posteriors", model: "qda", operation: "predictProba" },
  "fisher-scores": { title: "Fisher scores", model: "fisher", operation: "transform" },
  "lda-one": { title: "LDA, one row", model: "lda", operation: "predictOne" },
  "qda-one": { title: "QDA, one row", model: "qda", operation: "predictOne" },
} as const;

export type JobName = keyof typeof JOBS;
export type Job = (typeof JOBS)[JobName];

/** The containers in which a dataset is passed. "bytes" is the dataset quantized to uint8, and "strings" is a flat float64 matrix with string labels. */
export const INPUT_FORMATS = ["doubles", "floats", "bytes", "rows", "records", "columns", "strings"] as const;
export type InputFormat = (typeof INPUT_FORMATS)[number];

/** A job with its input. */
export interface Task {
  job: Job;
  dataset: Dataset;
  inputFormat: InputFormat;
  /** The number of leading rows that a scoring call reads. */
  batchSize: number;
}

/**
 * A fit is checked by its model's output on this many rows. A one-row job cycles through the same number of rows, so
 * that the branch predictor cannot memorize the result.
 */
export const QUERY_ROW_COUNT = 64;

/** Returns absolute differences from the first row's Fisher scores, which are invariant to axis sign and center. */
export function normalizeScores(scores: Pick<FlatMatrix, "data" | "cols">): Output {
  return scores.data.map((score, index) => Math.abs(score - scores.data[index % scores.cols]));
}

import type { Candidate, Label, Metrics, Target } from "../index.ts";

/** A chi-square test. `p` is the upper tail. */
export interface ChiSquareTest {
  chiSquare: number;
  df: number;
  p: number;
}

/** An F test. `p` is the upper tail. */
export interface FTest {
  f: number;
  df1: number;
  df2: number;
  p: number;
}

/** The size of one class, and each feature's mean and standard deviation in it (NaN for a class of one row). */
export interface Group {
  count: number;
  means: number[];
  deviations: number[];
}

/** The agreement of predictions with labels. */
export interface Performance {
  accuracy: number;
  /** Counts, as `confusion[true][predicted]`. */
  confusion: number[][];
}

/** Performance on held-out rows. */
export interface Validation extends Metrics {
  method: "leave-one-out" | "cross-validation";
  /** For cross-validation. */
  folds?: number;
  /** The accuracy of always predicting the largest class. */
  baselineAccuracy: number;
  /** Set if `model: "auto"` was repeated inside each fold. */
  isNested?: true;
}

/** Identifies a row of the input. */
export interface RowLocation {
  /** Its index in the input, from 0. */
  row: number;
  /** Its line in the file, if `lines` is set. */
  line?: number;
}

/** A row that is misclassified when it is held out. */
export interface Suspect<L> extends RowLocation {
  label: L;
  predicted: L;
  /** The posterior of the predicted class. */
  probability: number;
  /** The posterior of the row's own label. */
  labelProbability: number;
}

/** A row that has little influence on a robust fit. */
export interface DownweightedRow<L> extends RowLocation {
  label: L;
  /** The squared Mahalanobis distance from its class, before any shrinkage. */
  distance: number;
  /** The factor on its weight, which is about 1 for a typical row. */
  weight: number;
}

/** One step of stepwise selection. Its F test is of that column alone, given the others in the model. */
export interface Step extends FTest {
  action: "enter" | "remove";
  column: number;
  feature: string;
  /** Wilks' lambda of the model after the step. */
  lambda: number;
}

/** The outcome of stepwise selection. */
export interface Stepwise {
  /** The indices of the selected columns, ascending. */
  selected: number[];
  steps: Step[];
  /** The number of candidate columns. */
  candidates: number;
}

/** The effective settings of a fit. */
export interface Method {
  model: "lda" | "qda";
  divisor: "unbiased" | "mle";
  priors: number[];
  /** One for each class in QDA. */
  shrinkage: number | number[];
  target: Target;
  pooling: number;
  diagonal: boolean;
  /** Divides the class scores. Absent if it is 1. */
  temperature?: number;
  /** The term added to each class's log-likelihood. Absent if the model has none. */
  classOffsets?: number[];
  /** ν, if the fit is robust. */
  degreesOfFreedom?: number;
  /** The Yeo-Johnson λ of each feature, if they are transformed. */
  powerTransform?: number[];
  /** The number of features that `select` retained. */
  select?: number;
  /** The number of Fisher's axes that classify, if not all. */
  components?: number;
  missing?: "marginalize";
  /** Set if `model: "auto"` chose these settings. */
  isSelected?: true;
}

/** Rows in two dimensions, for the plots. */
export interface Plane {
  /** The names of the two dimensions. */
  names: [string, string];
  /** `[x, y, class index]` of every row or, in a large table, of a sample from each class. */
  points: [number, number, number][];
  sampled: boolean;
  /** Each class's centroid, and its covariance as `[xx, xy, yy]`, from all rows. */
  clouds: { centre: [number, number]; covariance: [number, number, number] }[];
  /** A serialized model, fitted on these two dimensions only. */
  model?: string;
}

/** Scores on the only axis: `counts[class][bin]` between `edges[bin]` and `edges[bin + 1]`. */
export interface Histogram {
  edges: number[];
  counts: number[][];
}

/** The ROC curve of one class against the rest, on held-out rows. */
export interface ClassRoc {
  auc: number;
  /** `[false positive rate, true positive rate]`, thinned to a few hundred points. */
  points: [number, number][];
}

/** Held-out rows with similar posteriors: of the second of two classes, or else of the predicted class. */
export interface CalibrationBin {
  /** With weights, their sum. */
  count: number;
  meanPosterior: number;
  /** The fraction of the rows that are in that class, and a 95% interval for it. */
  observed: number;
  interval: [number, number];
}

/** The evidence for the report's advice. `column` indexes `Analysis.features`. */
export interface Diagnostics {
  /** Columns that are clearly skewed within the classes, most skewed first. */
  skewedColumns: { column: number; skewness: number }[];
  /** Rows too far from their class for a Gaussian. Absent if there are too few rows to tell, or the fit is robust. */
  outliers?: {
    count: number;
    checkedCount: number;
    /** The ten farthest. */
    rows: RowLocation[];
  };
  /** Columns that probably leak the label: they nearly determine it, or they number rows that are sorted by it. */
  leak?: { kind: "copy" | "rowNumber"; columns: number[] };
}

/** A part of the analysis that the data cannot support. */
export interface Omission {
  part: "wilks" | "boxM" | "canonicalCorrelations" | "classificationFunctions" | "validation" | "figures";
  reason: string;
}

/** A full discriminant analysis, as plain data. Tables over features and axes are `[feature][axis]`. */
export interface Analysis<L extends Label = Label> {
  method: Method;
  /** The number of rows; with weights, their sum. */
  rows: number;
  /** The number of rows that lack a value of `features`, if there are any. */
  incompleteRows?: number;
  classes: L[];
  /** With `stepwise` or `select`, the selected ones. */
  features: string[];
  warnings: { code: string; message: string }[];
  groups: Group[];
  /** One-way analysis of variance of each feature. A constant feature has NaN for `lambda`, `f` and `p`. */
  univariate: (FTest & { lambda: number })[];
  eigenvalues: number[];
  explainedVarianceRatio: number[];
  canonicalCorrelations?: number[];
  /** Entry i tests the axes from i on, with Bartlett's chi-square. */
  wilks?: (ChiSquareTest & { lambda: number })[];
  /** The test of equal class covariances. */
  boxM?: ChiSquareTest & { m: number };
  /** A score is `constants[axis] + Σ raw[feature][axis] · x[feature]`. */
  coefficients: { raw: number[][]; constants: number[]; standardized: number[][] };
  /** Pooled within-class correlations between features and scores. */
  structure: number[][];
  /** Mean scores, `[class][axis]`. */
  centroids: number[][];
  /** Squared Mahalanobis distances between class means, under the pooled covariance. */
  distances: number[][];
  /** LDA predicts the class with the greatest `constants[class] + Σ weights[feature][class] · x[feature]`. */
  classificationFunctions?: { weights: number[][]; constants: number[] };
  /** Performance on the training rows. */
  resubstitution: Performance;
  validation?: Validation;
  /** The rows most likely mislabeled, by ascending `labelProbability`. */
  suspects: Suspect<L>[];
  diagnostics: Diagnostics;
  /** For a robust fit: the number of rows whose weight is below 0.5, and the twenty of least weight. */
  downweighted?: {
    count: number;
    rows: DownweightedRow<L>[];
  };
  stepwise?: Stepwise;
  /** Under `select`: the indices of the selected columns, ascending, and the number of all columns. */
  columnSelection?: { selected: number[]; columnCount: number };
  /** Under `model: "auto"`, as `selectModel` returns them. */
  candidates?: Candidate[];
  /** Why each absent part is absent. */
  omitted: Omission[];
  /** The data of the plots. With one axis, `plane` holds the two features with the greatest F. */
  figures: { plane?: Plane; histogram?: Histogram; roc?: ClassRoc[]; calibration?: CalibrationBin[] };
}

// The findings that say what to try next. Each names an option of the library and its flag.
import { findMaximum, sumValues } from "../../data/matrix.ts";
import { formatColumns, formatCount, formatNumber, formatValue, formatValues } from "../../errors/format.ts";
import type { Analysis, RowLocation } from "../analysis.ts";
import { formatPercent } from "./format.ts";

/** The conventional level for Box's M, which rejects too often at 0.05. */
export const BOX_M_SIGNIFICANCE_LEVEL = 0.001;
/** A smaller excess of Box's chi-square per row is too small to matter, however significant it is. */
const MIN_COVARIANCE_EFFECT = 0.05;
/** The minimum excess of the mean posterior over the accuracy: absolute, and in radii of the accuracy's interval. */
const MIN_OVERCONFIDENCE = 0.05;
const MIN_OVERCONFIDENCE_RADII = 2.5;
/** A class is neglected if it has less than this fraction of the largest prior, and less than this recall. */
const MAX_PRIOR_RATIO = 1 / 3;
const MAX_NEGLECTED_RECALL = 0.5;
/** The recall of a smaller class is mostly noise. */
const MIN_NEGLECTED_CLASS_SIZE = 10;
const MAX_NAMED_COUNT = 3;

/** Returns one paragraph for each change that the data suggests, with its evidence. */
export function listAdvice(analysis: Analysis): string[] {
  // Model selection has already compared the options of the fit.
  const advisers = analysis.method.isSelected
    ? [adviseOnPriors]
    : [adviseOnSkewness, adviseOnOutliers, adviseOnCovariances, adviseOnPriors, adviseOnCalibration];
  const advice = advisers.flatMap((advise) => advise(analysis) ?? []);
  const hasAlternatives = advice.length > 1 && !analysis.stepwise;
  return hasAlternatives
    ? [...advice, `Try model: "auto" (--model auto) to compare the fits by cross-validation.`]
    : advice;
}

export function describeLeak({ diagnostics: { leak }, features }: Analysis): string | undefined {
  if (!leak) return undefined;
  const isSingle = leak.columns.length === 1;
  const evidence =
    leak.kind === "rowNumber"
      ? `${isSingle ? "numbers" : "number"} the rows, whose order follows the label`
      : `nearly ${isSingle ? "determines" : "determine"} the label`;
  return (
    `Probable label leak: ${formatColumns(leak.columns, features)} ${evidence}. If that will not hold for new rows, this accuracy ` +
    `is too high: omit ${isSingle ? "it" : "them"} from features (--exclude).`
  );
}

function formatRowLocations(rows: readonly RowLocation[]): string {
  const numbers = rows.slice(0, MAX_NAMED_COUNT).map(({ row, line = row }) => line);
  const unit = `${rows[0].line === undefined ? "row" : "line"}${numbers.length > 1 ? "s" : ""}`;
  return `${unit} ${numbers.join(", ")}${rows[0].line === undefined ? " (from 0)" : ""}`;
}

function adviseOnSkewness({ diagnostics: { skewedColumns }, features, method }: Analysis): string | undefined {
  if (skewedColumns.length === 0 || method.powerTransform) return undefined;
  const names = formatValues(
    skewedColumns,
    MAX_NAMED_COUNT,
    ({ column, skewness }) => `${formatValue(features[column])} (skewness ${skewness.toFixed(1)})`,
  );
  return (
    `Try powerTransform: true (--power-transform). ${formatCount(skewedColumns.length, "feature is", "features are")} skewed ` +
    `within the classes, which the model assumes to be Gaussian: ${names}.`
  );
}

function adviseOnOutliers({ diagnostics: { outliers } }: Analysis): string | undefined {
  if (!outliers?.count) return undefined;
  const { count, checkedCount, rows } = outliers;
  return (
    `Try robust: true (--robust). Outliers distort the means and covariances, and ${formatNumber(count)} of ${formatNumber(checkedCount)} ` +
    `rows examined ${count === 1 ? "is too far from its" : "are too far from their"} class for a Gaussian. Check ${formatRowLocations(rows)} first.`
  );
}

function adviseOnCovariances({ boxM, method, rows, diagnostics }: Analysis): string | undefined {
  if (!boxM || method.model !== "lda" || boxM.p >= BOX_M_SIGNIFICANCE_LEVEL) return undefined;
  if (boxM.chiSquare - boxM.df < MIN_COVARIANCE_EFFECT * rows) return undefined;
  const isGaussian = diagnostics.skewedColumns.length === 0 && !diagnostics.outliers?.count;
  const evidence = isGaussian
    ? "shows that they do not"
    : "suggests that they do not, although skewness and outliers inflate it too";
  return `Try model: "qda" (--model qda). LDA assumes that the classes share one covariance, and Box's M ${evidence}.`;
}

function adviseOnPriors({ validation, method: { priors }, classes, groups }: Analysis): string | undefined {
  if (!validation) return undefined;
  const { recall } = validation;
  const maxPrior = MAX_PRIOR_RATIO * findMaximum(priors);
  const isNeglected = (k: number): boolean =>
    priors[k] < maxPrior && recall[k] < MAX_NEGLECTED_RECALL && groups[k].count >= MIN_NEGLECTED_CLASS_SIZE;
  const [k] = [...classes.keys()].filter(isNeglected).sort((a, b) => recall[a] - recall[b]);
  if (k === undefined) return undefined;
  return (
    `Try priors: "equal" (--priors equal) if the rare classes matter as much as the others. ${formatValue(classes[k])} has a ` +
    `prior of ${formatPercent(priors[k])}, and only ${formatPercent(recall[k])} of its held-out rows are found.`
  );
}

function adviseOnCalibration({
  validation,
  figures: { calibration },
  classes,
  rows,
  method,
}: Analysis): string | undefined {
  if (!validation || !calibration || method.temperature !== undefined) return undefined;
  const getConfidence = (posterior: number): number =>
    classes.length === 2 ? Math.max(posterior, 1 - posterior) : posterior;
  const confidence =
    sumValues(calibration.map(({ count, meanPosterior }) => count * getConfidence(meanPosterior))) / rows;
  const { accuracy, accuracyInterval } = validation;
  if (confidence - accuracy < Math.max(MIN_OVERCONFIDENCE, MIN_OVERCONFIDENCE_RADII * (accuracyInterval[1] - accuracy)))
    return undefined;
  return (
    `Try shrinkage: "auto" (--shrinkage auto), which also calibrates the posteriors. They are overconfident: the predicted ` +
    `class averages ${formatPercent(confidence)}, but is correct for ${formatPercent(accuracy)} of held-out rows.`
  );
}

// The warnings and errors of a fit on degenerate data.
import { findMaximum } from "../data/matrix.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatColumns, formatCount, formatValue, formatValues } from "../errors/format.ts";
import type { ClassMean } from "../plan/pass.ts";
import { getClasses } from "../statistics/moments.ts";
import type { Calibration } from "./calibration.ts";
import type { EstimationContext } from "./estimation-context.ts";
import type { SingularCovariance } from "./scatter.ts";

export type WarningCode =
  | "CONSTANT_COLUMN"
  | "DEPENDENT_COLUMN"
  | "CONSTANT_WITHIN_CLASSES"
  | "AUTO_SHRINKAGE"
  | "SHRINKAGE_NOT_VALIDATED"
  | "CLASS_OFFSETS"
  | "POOLED_CLASS"
  | "ZERO_AXIS"
  | "CANCELLED_COLUMN"
  | "TIED_COLUMN"
  | "TIED_ROWS"
  | "UNOBSERVED_COLUMN"
  | "NOT_CONVERGED";

/** An adjustment that a fit made for its data. The library never prints. */
export interface Warning {
  readonly code: WarningCode;
  readonly message: string;
}

const COLUMN_MESSAGES = {
  CONSTANT_COLUMN: "Ignored because the value is constant",
  DEPENDENT_COLUMN: "Ignored as a linear combination of other columns",
  CONSTANT_WITHIN_CLASSES:
    "Constant within each class, alone or combined with other columns, and used with a minimum variance; check for a label leak",
  CANCELLED_COLUMN: "Removing rows left only rounding error as the variance, which is taken to be zero",
  TIED_COLUMN: "Used in the model, but not by robust to find outliers, since most rows of a class have one value",
} satisfies Partial<Record<WarningCode, string>>;

/** Returns one warning, or none if there are no `columns`. */
export function createColumnWarnings(
  code: keyof typeof COLUMN_MESSAGES,
  columns: readonly number[],
  features: readonly string[] | undefined,
): Warning[] {
  return columns.length === 0
    ? []
    : [{ code, message: `${COLUMN_MESSAGES[code]}: ${formatColumns(columns, features)}.` }];
}

export function createPooledClassWarnings(context: EstimationContext): Warning[] {
  const labels = context.settings.isPerClass
    ? getClasses(context.moments).filter((_, k) => context.usesPooledCovariance(k))
    : [];
  if (labels.length === 0) return [];
  const subject = `${labels.length === 1 ? "class" : "classes"} ${formatValues(labels)}`;
  return [
    {
      code: "POOLED_CLASS",
      message: `The pooled covariance is used where there is one row or no variance: ${subject}.`,
    },
  ];
}

export function createPooledClassError({ label, rowCount }: ClassMean): DiscriminantError {
  const reason = `Class ${formatValue(label)} has ${rowCount < 2 ? "one row" : "no variance"}, so its covariance is singular`;
  return new DiscriminantError(
    "SINGULAR_COVARIANCE",
    (formatOption) => `${reason}. Omit ${formatOption("shrinkage")} to give it the pooled covariance, or add rows.`,
    { parameter: "shrinkage", label },
  );
}

export function createExtremeValueError(column: number, features: readonly string[] | undefined): DiscriminantError {
  const message = `A few rows have values in ${formatColumns([column], features)} so extreme that float64 loses the variance of the other rows. Correct or remove those rows; such a value is often a code for "missing".`;
  return new DiscriminantError("OUT_OF_RANGE", message, { parameter: "X", column });
}

/** Returns why the unregularized covariance is unusable, as a sentence without its period. */
function formatRegularizationReason(context: EstimationContext, singular: SingularCovariance | undefined): string {
  const { settings, moments, usedColumns, rowCount, classCount } = context;
  const smallestClass = moments.classes.reduce((a, b) => (b.rowCount < a.rowCount ? b : a));
  const { label, rowCount: classRowCount } = singular?.columns.length ? moments.classes[singular.index] : smallestClass;
  const degreesOfFreedom = settings.isPerClass ? classRowCount - 1 : rowCount - classCount;
  if (!singular || (degreesOfFreedom < usedColumns.length && !settings.diagonal)) {
    const rows = settings.isPerClass
      ? `Class ${formatValue(label)} has ${Math.round(classRowCount)} rows`
      : `There are ${Math.round(rowCount)} rows in ${classCount} classes`;
    return `${rows}, too few for a full covariance of ${usedColumns.length} columns`;
  }
  const subject = settings.isPerClass ? `The covariance of class ${formatValue(label)}` : "The pooled covariance";
  const cause = singular.columns.length
    ? `: it has no independent variance in ${formatColumns(singular.columns, settings.features)}`
    : "";
  return `${subject} is singular${cause}`;
}

export function createSingularError(context: EstimationContext, singular: SingularCovariance): DiscriminantError {
  const reason = formatRegularizationReason(context, singular);
  const label =
    context.settings.isPerClass && singular.columns.length > 0
      ? context.moments.classes[singular.index].label
      : undefined;
  return new DiscriminantError(
    "SINGULAR_COVARIANCE",
    (formatOption) => `${reason}. Omit ${formatOption("shrinkage")}, or set it to "auto" or a larger number.`,
    { parameter: "shrinkage", column: singular.columns[0], label },
  );
}

function formatShrinkage(shrinkage: readonly number[]): string {
  const [minimum, maximum] = [-findMaximum(shrinkage.map((gamma) => -gamma)), findMaximum(shrinkage)].map((gamma) =>
    Number(gamma.toPrecision(3)),
  );
  return minimum === maximum ? `γ = ${minimum}` : `γ from ${minimum} to ${maximum}`;
}

/** `choice` has only the values that the fit chose. */
export function createAutoShrinkageWarning(
  context: EstimationContext,
  singular: SingularCovariance | undefined,
  choice: { shrinkage: readonly number[]; pooling?: number; target?: string; isValidated: boolean },
): Warning {
  const description =
    formatShrinkage(choice.shrinkage) +
    (choice.target ? ` toward the target "${choice.target}"` : "") +
    (choice.pooling === undefined ? "" : ` and pooling λ = ${choice.pooling}`) +
    (choice.isValidated ? ", chosen by cross-validation" : "");
  return {
    code: "AUTO_SHRINKAGE",
    message: `${formatRegularizationReason(context, singular)}, so the fit uses shrinkage ${description}.`,
  };
}

export function createNotValidatedWarning(shrinkage: readonly number[]): Warning {
  const message = `Shrinkage ${formatShrinkage(shrinkage)} was tuned on Gaussian rows simulated from the statistics, which have no rows of their own. Check it on held-out rows, or set a number.`;
  return { code: "SHRINKAGE_NOT_VALIDATED", message };
}

/** Returns the warnings that a classifier's calibration needs. */
export function createOffsetWarnings(context: EstimationContext, { classOffsets }: Calibration): Warning[] {
  if (!classOffsets) return [];
  const { label, rowCount } = context.moments.classes[classOffsets.indexOf(findMaximum(classOffsets))];
  const reason = `The mean of class ${formatValue(label)} has only ${formatCount(Math.round(rowCount), "row")} for ${context.usedColumns.length} columns, which inflates its distances`;
  return [{ code: "CLASS_OFFSETS", message: `${reason}, so the class scores are corrected by classOffsets.` }];
}

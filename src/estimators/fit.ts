// Checks the arguments of `fit` and `fromStats`, and drives the estimator synchronously.
import { withPrecision } from "../backend/wasm/precision.ts";
import { selectScatterForm } from "../covariance/create-scatter.ts";
import { checkClassCount } from "../covariance/estimate.ts";
import { createColumnWarnings } from "../covariance/messages.ts";
import { countWeightedRows, findLabelKeys, readLabeledTable, rejectLabelKeys, type Dataset } from "../data/dataset.ts";
import { readInteger, readOptions, readPerClass } from "../data/options.ts";
import { readPriors } from "../data/priors.ts";
import { inferTable } from "../data/containers.ts";
import { DenseTable, readValues } from "../data/table.ts";
import type { Label, Labels } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatColumns } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { KINDS, type Kind } from "../model/kinds.ts";
import type { ModelParameters } from "../model/parameters.ts";
import { readComponents } from "../model/settings.ts";
import type { ScatterForm } from "../plan/pass.ts";
import { zeroCancelledVariances } from "../statistics/cancellation.ts";
import { ClassStats } from "../statistics/class-stats.ts";
import { rejectUnderflow } from "../statistics/moments.ts";
import { runEstimator } from "../statistics/passes.ts";
import { shouldTryFloat32 } from "./float32.ts";
import { estimateModel, estimateModelFromMoments } from "./gaussian.ts";
import { getOptionNames, preparesRows, readFitSettings, type FitSettings } from "./options.ts";
import { callSelectFunction, type Select } from "./select-function.ts";

/** The checked arguments of a fit. Only the values of the table are still unchecked. */
export interface FitArguments<L extends Label = Label> {
  readonly dataset: Dataset<L>;
  /** Plain data, with the table's own `features`. */
  readonly settings: FitSettings;
}

const MAX_COPY_LENGTH = 2 ** 22;

/** For each option, whether a value needs rows, and the values that do not. */
const ROW_OPTION_VALUES: [string, (value: unknown) => boolean, string][] = [
  ["shrinkage", (value) => value === "ledoit-wolf", `"oas" or a number`],
  ["target", (value) => value === "kurtosis", `"diagonal" or "identity"`],
  ["select", (value) => value === "auto" || typeof value === "function", "a column count"],
  ["robust", Boolean, "false"],
  ["powerTransform", Boolean, "false"],
  ["missing", (value) => value === "marginalize", `"error"`],
];

export function readFitArguments<L extends Label>(
  kind: Kind,
  X: unknown,
  y: Labels<L>,
  options: Record<string, unknown>,
): FitArguments<L> {
  const settings = readFitSettings(kind, options);
  const dataset = readLabeledTable(X, y, options, (reservedNames) =>
    inferTable(X, settings.features, "X", reservedNames),
  );
  const { table } = dataset;
  const { features } = table.schema;
  let { priors } = settings;
  checkClassCount(dataset.classes);
  if (features && !settings.features) rejectLabelKeys(findLabelKeys(dataset, features));
  if (priors !== undefined) readPriors(priors, dataset.classes);
  if (typeof priors === "object") priors = readPerClass("priors", priors, dataset.classes);
  readComponents(settings.components, table.columnCount, dataset.classes.length);
  if (settings.select !== "auto") readInteger("select", settings.select, 1, table.columnCount);
  const triesFloat32 = options.select === undefined && shouldTryFloat32(dataset, settings);
  return { dataset, settings: { ...settings, features, priors, triesFloat32 } };
}

/** Returns the arguments with the columns that `select` chooses from all rows of `X`, if it is a function. */
export function applySelectFunction<T extends FitArguments>(fit: T, X: unknown, select: unknown): T {
  if (typeof select !== "function") return fit;
  return {
    ...fit,
    settings: { ...fit.settings, excludedColumns: callSelectFunction(select as Select, X, fit.dataset) },
  };
}

export function getScatterForm({ dataset, settings }: FitArguments): ScatterForm {
  return selectScatterForm(countWeightedRows(dataset), dataset.table.columnCount, settings, dataset.classes.length);
}

/** Returns the dataset with a flat copy of its table, if that is small and the fit reads it many times. */
function getIterationDataset({ dataset, settings }: FitArguments): Dataset {
  const { table } = dataset;
  const isCopied =
    preparesRows(settings) && !(table instanceof DenseTable) && table.rowCount * table.columnCount <= MAX_COPY_LENGTH;
  if (!isCopied) return dataset;
  return {
    ...dataset,
    table: new DenseTable(table.schema, readValues(table, settings.missing !== undefined), table.rowCount),
  };
}

export function fitRows<L extends Label>(
  kind: Kind,
  X: unknown,
  y: Labels<L>,
  rawOptions: unknown,
): ModelParameters<L> {
  const options = readOptions(rawOptions, getOptionNames(kind, "rows"), `${KINDS[kind].name}.fit`);
  const fit = applySelectFunction(readFitArguments(kind, X, y, options), X, options.select);
  const estimator = estimateModel<L>(fit.settings, getScatterForm(fit));
  return withPrecision(fit.settings.precision, () => runEstimator(estimator, () => getIterationDataset(fit)));
}

export function fitStats<L extends Label>(kind: Kind, stats: ClassStats<L>, rawOptions: unknown): ModelParameters<L> {
  const { running, pooled, decayed, features, labelKeys } = ClassStats.readState(stats, "stats");
  const options = readOptions(rawOptions, getOptionNames(kind, "statistics"), `${KINDS[kind].name}.fromStats`);
  const divisor = options.divisor === undefined && decayed ? "mle" : options.divisor;
  const settings = { ...readFitSettings(kind, { ...options, divisor }), features };
  for (const [name, requiresRows, expected] of ROW_OPTION_VALUES) {
    if (!requiresRows(options[name])) continue;
    const hint = `This value of ${name} requires rows, and fromStats has only moments. Use fit or fitStream.`;
    throw createInvalidValueError(name, expected, options[name], { hint });
  }
  if (settings.isPerClass && pooled) {
    const hint = "Create the statistics with pooled: false, or use LDA.";
    throw createInvalidValueError("stats", "a scatter per class", stats, { receivedText: "pooled statistics", hint });
  }
  checkClassCount(stats.classes);
  rejectLabelKeys(labelKeys ?? []);
  const { moments, cancelledColumns, excludedColumns, lostColumns } = zeroCancelledVariances(
    running!.getTotal({ decayed, features }),
  );
  if (lostColumns.length > 0) {
    const message = `Removing rows with far larger values lost the variance of ${formatColumns(lostColumns, features)} to rounding. Rebuild the statistics from the current rows.`;
    throw new DiscriminantError("OUT_OF_RANGE", message, { parameter: "stats", column: lostColumns[0] });
  }
  // Decay and removal can leave a constant column with a tiny sum of squares.
  if (!decayed && cancelledColumns.length === 0) rejectUnderflow(moments, features);
  // Without rows, the estimator requests no pass.
  const estimator = estimateModelFromMoments<L>(settings, { moments, hasRows: false, excludedColumns });
  const { value } = withPrecision(settings.precision, () => estimator.next());
  const parameters = value as ModelParameters<L>;
  return {
    ...parameters,
    warnings: [...createColumnWarnings("CANCELLED_COLUMN", cancelledColumns, features), ...parameters.warnings],
  };
}

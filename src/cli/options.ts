// Converts parsed flags to the options of the library.
import type { CsvOptions, Dataset, DatasetOptions, PredictOptions, ProjectOptions } from "../csv/index.ts";
import { parseNumericLabel } from "../csv/labels.ts";
import { isRecord, type Label } from "../data/types.ts";
import type { ColumnRoles, FileOptions } from "../files/index.ts";
import type { AnalyzeOptions, MethodOptions, StepwiseLevels } from "../report/index.ts";
import { UsageError } from "./errors.ts";

/** The flags of all commands. A flag has the name of its option, where there is one. */
export interface Flags
  extends
    Omit<DatasetOptions, "partial">,
    FileOptions,
    PredictOptions,
    ProjectOptions,
    Omit<MethodOptions, "missing" | "robust">,
    StepwiseLevels {
  model?: AnalyzeOptions["model"];
  robust?: boolean;
  degreesOfFreedom?: number;
  stepwise?: boolean;
  cv?: number | "loo" | "none";
  seed?: number;
  out?: string;
  json?: boolean;
  title?: string;
  quiet?: boolean;
}

export function getCsvOptions({ delimiter, decimal, encoding, skip, header, missing, notMissing }: Flags): CsvOptions {
  return { delimiter, decimal, encoding, skip, header, missing, notMissing };
}

export function getFileOptions(flags: Flags): FileOptions {
  return { ...getCsvOptions(flags), sheet: flags.sheet, transpose: flags.transpose };
}

/** Returns `options` with priors such as `1.0=0.2` keyed by the class 1, if the labels are numbers like `firstLabel`. */
export function matchPriorLabels(options: AnalyzeOptions, firstLabel: Label): AnalyzeOptions {
  const { priors } = options;
  if (typeof firstLabel !== "number" || !isRecord(priors)) return options;
  const entries = Object.entries(priors).map(([key, prior]) => {
    const label = parseNumericLabel(key, key.includes(",") ? "," : ".");
    return [Number.isNaN(label) ? key : label, prior];
  });
  return { ...options, priors: Object.fromEntries(entries) };
}

/** Returns `options` for the rows that were read: with priors keyed as the labels are, and for any incomplete rows. */
export function adaptOptions(options: AnalyzeOptions, { y, incomplete }: Dataset): AnalyzeOptions {
  return { ...matchPriorLabels(options, y[0]), ...(incomplete && { missing: "marginalize" }) };
}

/** Validates the flags of `fit` and `report` before the file is read, and returns their options. */
export function getFitOptions(flags: Flags): { roles: ColumnRoles; options: AnalyzeOptions } {
  const { label, columns, exclude, categorical, weights, groups, exactValues } = flags;
  const { model, priors, divisor, shrinkage, target, pooling, diagonal, precision, cv, seed, enter, remove } = flags;
  if (flags.json && flags.out === "-") throw new UsageError("--json and --out - cannot both write to standard output.");
  if (pooling !== undefined && (model ?? "lda") === "lda") throw new UsageError("--pooling requires --model qda.");
  if (!flags.stepwise && (enter ?? remove) !== undefined)
    throw new UsageError("--enter and --remove require --stepwise.");
  const { select, powerTransform, degreesOfFreedom } = flags;
  if (degreesOfFreedom !== undefined && !flags.robust) throw new UsageError("--degrees-of-freedom requires --robust.");
  const robust = flags.robust && { degreesOfFreedom };
  const missing = flags.partial ? "marginalize" : undefined;
  // Stepwise selection needs complete rows.
  const partial = flags.partial ?? (flags.stepwise ? false : "auto");
  const validation = cv === "loo" ? "leave-one-out" : cv;
  const stepwise = flags.stepwise && { enter, remove };
  return {
    roles: { label, columns, exclude, categorical, weights, groups, exactValues, partial },
    options: {
      model,
      priors,
      divisor,
      shrinkage,
      target,
      pooling,
      diagonal,
      precision,
      robust,
      select,
      missing,
      powerTransform,
      validation,
      seed,
      stepwise,
    },
  };
}

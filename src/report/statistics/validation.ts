import { findMaximum, normalizeWeights, sumValues } from "../../data/matrix.ts";
import { readInteger } from "../../data/options.ts";
import { createInvalidValueError } from "../../errors/invalid.ts";
import {
  crossValidate,
  DiscriminantError,
  LDA,
  QDA,
  type Label,
  type Matrix,
  type Validation as RowValidation,
} from "../../index.ts";
import { copyMetrics } from "../../statistics/metrics.ts";
import { leaveWeightOut } from "../../validation/leave-one-out.ts";
import type { ClassRoc, Validation } from "../analysis.ts";
import { computeClassRocs } from "./curves.ts";
import { getMethodOptions, type ReportFitOptions } from "./model.ts";
import { decodeRowLabels, readSample, type Sample } from "./sample.ts";

/** Held-out performance, with each row's predicted label and posteriors. */
export interface HeldOutResult<L extends Label> {
  validation: Validation;
  labels: L[];
  proba: Matrix;
  roc: ClassRoc[];
}

/** Returns the name of an option that leave-one-out cannot repeat for each row, if one is set. */
function findFoldOption({ groups }: Sample, options: ReportFitOptions): string | undefined {
  const { selectFeatures: stepwise, select, robust, powerTransform } = options;
  const [model, missing] = [options.model === "auto", options.missing === "marginalize"];
  return Object.entries({ groups, stepwise, model, select, robust, missing, powerTransform }).find(
    ([, value]) => value,
  )?.[0];
}

/** Measures a model on held-out rows. If `validation` is unset and the data supports no method, returns the reason. */
export function validateModel<L extends Label>(
  sample: Sample<L>,
  model: LDA<L> | QDA<L>,
  options: ReportFitOptions,
): HeldOutResult<L> | string {
  const { validation, shrinkage, pooling = 0, seed } = options;
  const foldOption = findFoldOption(sample, options);
  const requiresFolds = foldOption !== undefined;
  if (validation === "none") return "Held-out accuracy was not requested.";
  if (typeof validation === "number") {
    return runValidation(sample, options, readInteger("validation", validation, 2, Infinity));
  }
  if (validation === "leave-one-out" && !requiresFolds) return runValidation(sample, options, validation);
  if (validation !== undefined) {
    const expected = `a number of folds${requiresFolds ? "" : ', "leave-one-out"'} or "none"`;
    const hint =
      foldOption &&
      ((formatOption: (name: string) => string): string =>
        `Leave-one-out does not support this ${formatOption(foldOption)}.`);
    throw createInvalidValueError("validation", expected, validation, { hint });
  }

  const tryValidation = (method?: "leave-one-out"): HeldOutResult<L> | string => {
    try {
      return runValidation(sample, options, method);
    } catch (error) {
      if (!(error instanceof DiscriminantError) || error.code === "INVALID_OPTION") throw error;
      return `Held-out accuracy is omitted. ${error.message}`;
    }
  };
  // Leave-one-out reuses the shrinkage of the full fit, so tuning would leak the held-out row.
  const isTuned =
    typeof pooling !== "number" || (typeof shrinkage !== "number" && [model.shrinkage].flat().some(Boolean));
  // Its cost also grows with the number of distinct weights.
  const result =
    requiresFolds || isTuned || sample.weights || seed !== undefined ? undefined : tryValidation("leave-one-out");
  return typeof result === "object" ? result : tryValidation();
}

/** `folds` of `undefined` is the default fold count. */
function runValidation<L extends Label>(
  sample: Sample<L>,
  options: ReportFitOptions,
  folds: number | "leave-one-out" | undefined,
): HeldOutResult<L> {
  const { X, features, weights, groups } = sample;
  const { seed, selectFeatures } = options;
  const estimator = options.model === "qda" ? QDA : LDA;
  const fitOptions = { ...getMethodOptions(options), features, weights };
  if (folds === "leave-one-out") {
    const result = leaveWeightOut(estimator, X, decodeRowLabels(sample), fitOptions, Infinity);
    return summarizeResult(result, sample, { method: folds });
  }
  const select =
    selectFeatures &&
    ((foldX: Matrix, foldY: L[], weights?: Float64Array) =>
      selectFeatures(readSample(foldX, foldY, { weights })).selected);
  const foldOptions = { ...fitOptions, folds, seed, groups, select: select ?? options.select };
  const isNested = options.model === "auto";
  const result = crossValidate(isNested ? "auto" : estimator, X, decodeRowLabels(sample), foldOptions);
  return summarizeResult(result, sample, {
    method: "cross-validation",
    folds: 1 + findMaximum(result.fold),
    ...(isNested && { isNested }),
  });
}

function summarizeResult<L extends Label>(
  result: RowValidation<L>,
  sample: Sample<L>,
  method: Pick<Validation, "method" | "folds" | "isNested">,
): HeldOutResult<L> {
  const { labels, proba, confusion } = result;
  const roc = computeClassRocs(proba, sample);
  // Reading `auc` first would sort the posteriors of a large table again.
  result.auc = sumValues(roc.map(({ auc }) => auc)) / roc.length;
  const baselineAccuracy = findMaximum(normalizeWeights(confusion.map(sumValues)));
  return { validation: { ...method, ...copyMetrics(result), baselineAccuracy }, labels, proba, roc };
}

import { readChoice } from "../../data/options.ts";
import type { Message } from "../../errors/error.ts";
import {
  DiscriminantError,
  LDA,
  QDA,
  selectModel,
  type Candidate,
  type Label,
  type SelectModelOptions,
} from "../../index.ts";
import { Model } from "../../model/model.ts";
import type { Method, Stepwise } from "../analysis.ts";
import type { AnalyzeOptions, MethodOptions } from "../options.ts";
import { decodeRowLabels, selectSampleColumns, type Sample } from "./sample.ts";

/** The caller supplies the selection function, so that a fit without one does not load the F distribution. */
export interface ReportFitOptions extends AnalyzeOptions {
  selectFeatures?: (sample: Sample) => Stepwise;
}

export interface FittedModel<L extends Label> {
  model: LDA<L> | QDA<L>;
  /** With stepwise selection, it has only the selected columns. */
  sample: Sample<L>;
  /** The options of the fit: under `model: "auto"`, those of the winner. */
  methodOptions: MethodOptions;
  stepwise?: Stepwise;
  candidates?: Candidate[];
}

export function getMethodOptions(options: MethodOptions): MethodOptions {
  const { priors, divisor, shrinkage, target, pooling, diagonal, precision, robust, select, missing, powerTransform } =
    options;
  return { priors, divisor, shrinkage, target, pooling, diagonal, precision, robust, select, missing, powerTransform };
}

/** Returns the effective settings of a fit. */
export function getMethod(model: LDA | QDA, options: AnalyzeOptions): Method {
  const { kind, divisor, priors, shrinkage, target, temperature, classOffsets, degreesOfFreedom, powerTransform } =
    model;
  const {
    gaussians: { covariances, usedColumns },
    settings: { components, missing },
  } = Model.getParameters(model);
  return {
    model: kind,
    divisor,
    priors,
    shrinkage,
    target,
    pooling: kind === "qda" ? model.pooling : 0,
    diagonal: options.diagonal ?? (covariances?.form === "diagonal" && usedColumns.length > 0),
    ...(temperature !== 1 && { temperature }),
    ...(classOffsets && { classOffsets }),
    ...(degreesOfFreedom && { degreesOfFreedom }),
    ...(powerTransform && { powerTransform: powerTransform.lambdas }),
    ...(options.select !== undefined && { select: usedColumns.length }),
    ...(components && { components }),
    ...(missing && { missing }),
    ...(options.model === "auto" && { isSelected: true }),
  };
}

/** Stepwise selection needs complete rows, and would undo another selection. */
function checkStepwiseOptions({ model, select, missing }: AnalyzeOptions): void {
  const parameter =
    model === "auto" ? "model" : select !== undefined ? "select" : missing === "marginalize" && "missing";
  if (!parameter) return;
  const valueText = { model: ' "auto"', select: "", missing: ' "marginalize"' }[parameter];
  const message: Message = (formatOption) =>
    `${formatOption("stepwise")} cannot be combined with ${formatOption(parameter)}${valueText}. Use ${formatOption("select")} to choose the columns instead.`;
  throw new DiscriminantError("INVALID_OPTION", message, { parameter: "stepwise" });
}

/** Fits the model, after stepwise selection if that is set. */
export function fitModel<L extends Label>(fullSample: Sample<L>, options: ReportFitOptions): FittedModel<L> {
  const kind = readChoice("model", options.model, ["lda", "qda", "auto"]);
  if (options.selectFeatures) checkStepwiseOptions(options);
  const stepwise = options.selectFeatures?.(fullSample);
  const sample = stepwise ? selectSampleColumns(fullSample, stepwise.selected) : fullSample;
  const { X, features, weights, groups } = sample;
  const methodOptions = getMethodOptions(options);
  const fitOptions = { ...methodOptions, features, weights, groups };
  if (kind !== "auto")
    return {
      model: (kind === "qda" ? QDA : LDA).fit(X, decodeRowLabels(sample), fitOptions),
      sample,
      methodOptions,
      stepwise,
    };
  const { model, candidates } = selectModel(X, decodeRowLabels(sample), fitOptions as SelectModelOptions);
  const winner = candidates.find(({ isSelected }) => isSelected);
  return { model, sample, methodOptions: { ...methodOptions, select: undefined, ...winner?.options }, candidates };
}

import { mapValues } from "../data/matrix.ts";
import { readOptions } from "../data/options.ts";
import type { Data, Label, Labels } from "../index.ts";
import type { Analysis, Omission } from "./analysis.ts";
import { computeDiagnostics } from "./diagnostics/index.ts";
import type { AnalyzeOptions } from "./options.ts";
import { computeAxisTables, getPooledModel } from "./statistics/axes.ts";
import {
  computeClassificationFunctions,
  computeResubstitution,
  findMisclassifiedRows,
} from "./statistics/classification.ts";
import { computeColumnStatistics } from "./statistics/columns.ts";
import { computeCalibrationBins } from "./statistics/curves.ts";
import { computeFigureData, MIN_PLOTTED_ROW_COUNT } from "./statistics/figures.ts";
import { computeInference } from "./statistics/inference.ts";
import { createModelSpace } from "./statistics/model-space.ts";
import { fitModel, getMethod, getMethodOptions } from "./statistics/model.ts";
import { computeRobustWeights, listDownweightedRows } from "./statistics/robust.ts";
import {
  findCompleteRows,
  getFeatureNames,
  readSample,
  selectSampleColumns,
  selectSampleRows,
} from "./statistics/sample.ts";
import { createSelector } from "./statistics/stepwise.ts";
import { validateModel } from "./statistics/validation.ts";

const OPTION_NAMES = [
  ...["model", ...Object.keys(getMethodOptions({})), "features", "weights"],
  ...["validation", "groups", "seed", "stepwise", "lines"],
];

/**
 * Returns a full discriminant analysis as plain data. Priors affect classification only: the axes and their tests
 * weight each class by its size. A part that the data cannot support is absent, with its reason in `omitted`.
 */
export function analyze<L extends Label>(X: Data, y: Labels<L>, options: AnalyzeOptions = {}): Analysis<L> {
  readOptions(options, OPTION_NAMES, "analyze");
  const { lines } = options;
  const fullSample = readSample(X, y, options);
  const modelOptions = { ...options, selectFeatures: createSelector(options.stepwise) };
  const { model, sample: inputSample, methodOptions, stepwise, candidates } = fitModel(fullSample, modelOptions);
  const heldOut = validateModel(fullSample, model, modelOptions);
  const method = getMethod(model, { ...options, ...methodOptions });
  const selected = method.select ? model.selectedFeatures : undefined;
  if (selected && method.powerTransform) method.powerTransform = selected.map((j) => method.powerTransform![j]);

  const space = createModelSpace(model, inputSample, selected);
  const { sample } = space;
  const completeRows = findCompleteRows(sample);
  const incompleteRows = sample.X.rows - completeRows.length;
  const completeSample = selectSampleRows(sample, completeRows);
  const lda = getPooledModel(space, methodOptions);
  const { tables, scores } = computeAxisTables(lda, sample, completeSample);
  const inference = computeInference(sample, lda, tables.eigenvalues, { ...method, isIncomplete: incompleteRows > 0 });
  const robustWeights = method.degreesOfFreedom
    ? computeRobustWeights(selected ? createModelSpace(model, inputSample).sample : sample, method)
    : undefined;
  const hasPlots = incompleteRows === 0 || completeRows.length >= MIN_PLOTTED_ROW_COUNT;
  const reasons = {
    validation: typeof heldOut === "string" && heldOut,
    classificationFunctions: model.kind === "qda" && "QDA has no linear functions.",
    figures: !hasPlots && `The plots of rows are omitted: they need ${MIN_PLOTTED_ROW_COUNT} complete rows.`,
  };
  const omitted = Object.entries(reasons).flatMap(([part, reason]) => (reason ? ({ part, reason } as Omission) : []));
  const axisWarnings = lda.warnings
    .filter((warning) => !model.warnings.some(({ message }) => message === warning.message))
    .map((warning) => ({ ...warning, message: `For the axes: ${warning.message}` }));
  const rowFactors = robustWeights && mapValues(completeRows, (i) => robustWeights.weights[i]);

  return {
    method,
    rows: sample.totalWeight,
    ...(incompleteRows > 0 && { incompleteRows }),
    classes: sample.classes.slice(),
    features: getFeatureNames(sample),
    warnings: [...model.warnings, ...axisWarnings],
    ...tables,
    // Class means are of more use in the original units.
    ...(method.powerTransform && {
      groups: computeColumnStatistics(selected ? selectSampleColumns(inputSample, selected) : inputSample).groups,
    }),
    resubstitution: computeResubstitution(model, inputSample),
    ...inference,
    omitted: [...inference.omitted, ...omitted],
    ...(model.kind === "lda" && { classificationFunctions: computeClassificationFunctions(lda) }),
    ...(typeof heldOut === "string"
      ? { suspects: [] }
      : { suspects: findMisclassifiedRows(heldOut, sample, lines), validation: heldOut.validation }),
    diagnostics: computeDiagnostics(sample, { ...tables, isRobust: robustWeights !== undefined, lines }),
    ...(robustWeights && { downweighted: listDownweightedRows(robustWeights, sample, lines) }),
    ...(stepwise && { stepwise }),
    ...(selected && { columnSelection: { selected, columnCount: inputSample.X.cols } }),
    ...(candidates && { candidates }),
    figures: {
      ...(hasPlots && computeFigureData(completeSample, scores, { ...tables, method, rowFactors })),
      ...(typeof heldOut === "object" && {
        roc: heldOut.roc,
        calibration: computeCalibrationBins(heldOut.proba, heldOut.labels, sample),
      }),
    },
  };
}

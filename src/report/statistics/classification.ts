import type { Label, LDA, QDA } from "../../index.ts";
import { computeDotProduct, createRange, getRow, scatterColumns, sumValues, toRows } from "../../data/matrix.ts";
import { sumMatrices, transposeMatrix } from "../../backend/wasm/products.ts";
import { getClassifyingGaussians } from "../../model/axes.ts";
import { getCalibration } from "../../model/calibration.ts";
import { applyPrecision, gatherUsedColumns } from "../../model/gaussians.ts";
import { Model } from "../../model/model.ts";
import type { Analysis, Performance, Suspect } from "../analysis.ts";
import { locateRow, type Sample } from "./sample.ts";
import type { HeldOutResult } from "./validation.ts";

const MAX_MISCLASSIFIED_ROW_COUNT = 10;

/** Returns a model's performance on its training rows. */
export function computeResubstitution(model: LDA | QDA, sample: Sample): Performance {
  const { X, classes, classIndices, weights, totalWeight } = sample;
  const confusion = classes.map(() => classes.map(() => 0));
  model.predictIndex(X).forEach((predicted, i) => (confusion[classIndices[i]][predicted] += weights?.[i] ?? 1));
  return { accuracy: sumValues(confusion.map((row, k) => row[k])) / totalWeight, confusion };
}

/** Returns the misclassified held-out rows whose label has the lowest posterior. */
export function findMisclassifiedRows<L extends Label>(
  { labels, proba }: HeldOutResult<L>,
  sample: Sample<L>,
  lines: ArrayLike<number> | undefined,
): Suspect<L>[] {
  const { classes, classIndices } = sample;
  const getPosterior = (i: number, classIndex = classIndices[i]): number => proba.data[i * proba.cols + classIndex];
  const indices = createRange(labels.length).filter((i) => labels[i] !== classes[classIndices[i]]);
  indices.sort((a, b) => getPosterior(a) - getPosterior(b) || a - b);
  return Array.from(indices.subarray(0, MAX_MISCLASSIFIED_ROW_COUNT), (i) => ({
    ...locateRow(sample, i, lines),
    label: classes[classIndices[i]],
    predicted: labels[i],
    probability: getPosterior(i, classes.indexOf(labels[i])),
    labelProbability: getPosterior(i),
  }));
}

/** Returns Σ⁻¹μ and ln π − ½μᵀΣ⁻¹μ for each class, with the model's Σ and calibration. An ignored column has weight 0. */
export function computeClassificationFunctions(model: LDA): Analysis["classificationFunctions"] {
  const parameters = Model.getParameters(model);
  const gaussians = getClassifyingGaussians(parameters, parameters.gaussians);
  const { factor, shifts } = getCalibration(parameters);
  const { columnCount, usedColumns, classCount, means } = gaussians;
  const weights = scatterColumns(
    sumMatrices([applyPrecision(gaussians, gatherUsedColumns(gaussians))], [factor]),
    classCount,
    columnCount,
    usedColumns,
  );
  return {
    weights: toRows({ data: transposeMatrix(weights, classCount, columnCount), rows: columnCount, cols: classCount }),
    constants: model.priors.map(
      (prior, k) =>
        Math.log(prior) +
        shifts[k] -
        computeDotProduct(getRow(weights, columnCount, k), getRow(means, columnCount, k)) / 2,
    ),
  };
}

// The table as a model's Gaussians see it: after the power transform, and without the columns that `select` omitted.
import type { DenseTable } from "../../data/table.ts";
import type { Label, LDA, QDA } from "../../index.ts";
import { createModel } from "../../model/create-model.ts";
import { createGaussians, gatherUsedColumns } from "../../model/gaussians.ts";
import { Model } from "../../model/model.ts";
import type { PowerTransform } from "../../plan/scoring-plan.ts";
import { prepareRows } from "../../statistics/preparation.ts";
import { selectSampleColumns, toDataset, type Sample } from "./sample.ts";

/** A model without a transform, and the rows on which it gives the scores of the original one. */
export interface ModelSpace<L extends Label> {
  readonly model: LDA<L> | QDA<L>;
  readonly sample: Sample<L>;
}

/** A missing value stays missing. */
function transformSample<L extends Label>(sample: Sample<L>, transform: PowerTransform): Sample<L> {
  const { values } = prepareRows(toDataset(sample), { transform }).dataset.table as DenseTable;
  return { ...sample, X: { ...sample.X, data: values as Float64Array } };
}

/** With `selectedColumns`, which are the model's columns in use, the result has only those. */
export function createModelSpace<L extends Label>(
  model: LDA<L> | QDA<L>,
  fullSample: Sample<L>,
  selectedColumns?: readonly number[],
): ModelSpace<L> {
  const { powerTransform, ...parameters } = Model.getParameters(model);
  if (!powerTransform && !selectedColumns) return { model, sample: fullSample };
  const transformed = powerTransform ? transformSample(fullSample, powerTransform) : fullSample;
  if (!selectedColumns) return { model: createModel(parameters) as LDA<L>, sample: transformed };
  const sample = selectSampleColumns(transformed, selectedColumns);
  const { covariances } = parameters.gaussians;
  const gaussians = createGaussians(gatherUsedColumns(parameters.gaussians), selectedColumns.length, { covariances });
  return { model: createModel({ ...parameters, features: sample.features, gaussians }) as LDA<L>, sample };
}

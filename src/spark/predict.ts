// Scores the batches of a partition, one reply per batch.
import { inferTable, readTable } from "../data/containers.ts";
import { getRow } from "../data/matrix.ts";
import type { Table } from "../data/table.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { DIALECTS } from "../export/sql/dialects.ts";
import { createPosteriorNames } from "../export/sql/names.ts";
import type { Classifier } from "../model/classifier.ts";
import type { AnyModel } from "../model/create-model.ts";
import { scoreValidRows } from "../model/invalid-rows.ts";
import { Model } from "../model/model.ts";
import { loadModel } from "../serialization/load-model.ts";
import { addPartitionContext, decodeBatch } from "./batches.ts";
import { readFrame, readFrames, readJson, writeFrame, writeJson } from "./frames.ts";

interface PredictRequest {
  readonly proba: boolean;
  readonly partition: number;
}

function getScoreNames(model: AnyModel, proba: boolean): string[] {
  if (model.kind !== "fisher") return proba ? createPosteriorNames(DIALECTS.spark, model.classes) : [];
  if (!proba) return Array.from({ length: model.axes.cols }, (_, axis) => `LD${axis + 1}`);
  throw createInvalidValueError("proba", "False for a Fisher model, which has no posteriors", proba);
}

/** Under `abstain.invalidRows`, the posteriors of an invalid row are NaN. */
function computePosteriors(model: Classifier, table: Table): Float64Array {
  const scorer = Model.getScorer(model);
  const { classes, settings } = scorer.parameters;
  if (!settings.abstain?.invalidRows) return scorer.scoreMatrix("posteriors", table, undefined).data;
  const posteriors = new Float64Array(table.rowCount * classes.length).fill(NaN);
  scoreValidRows(table, scorer.getMissingValuePolicy("posteriors"), (rows, getRowIndex) => {
    const { data } = scorer.scoreMatrix("posteriors", rows, undefined);
    for (let i = 0; i < rows.rowCount; i++)
      posteriors.set(getRow(data, classes.length, i), getRowIndex(i) * classes.length);
  });
  return posteriors;
}

/** Writes a classifier's class indices as int32, with −1 where it abstains; then any scores as row-major float64. */
function scoreTable(model: AnyModel, table: Table, proba: boolean): void {
  if (model.kind === "fisher") return writeFrame(model.transform(table as never).data);
  const indexByLabel = new Map(model.classes.map((label, index) => [label, index]));
  const decisions = model.decide(table as never);
  const indices = new Int32Array(decisions.length);
  decisions.forEach((label, row) => (indices[row] = label === null ? -1 : indexByLabel.get(label)!));
  writeFrame(indices);
  if (proba) writeFrame(computePosteriors(model, table));
}

/** Reads a stored model and a PredictRequest, and writes the model's input and output columns. Then scores batches. */
export function scoreBatches(): void {
  const model = loadModel(readFrame());
  const { proba, partition } = readJson<PredictRequest>();
  const { schema } = Model.getScorer(model);
  writeJson({
    input_names: schema.keys ?? null,
    column_count: schema.columnCount,
    categories: Object.keys(model.categories ?? {}),
    classes: model.kind === "fisher" ? null : model.classes,
    score_names: getScoreNames(model, proba),
  });
  let rowOffset = 0;
  try {
    for (const bytes of readFrames()) {
      const batch = decodeBatch(bytes);
      // A model without names reads the columns by position.
      const table = schema.keys ? readTable(batch, schema) : inferTable(batch, undefined);
      table.rowOffset = rowOffset;
      rowOffset += table.rowCount;
      scoreTable(model, table, proba);
    }
  } catch (error) {
    throw addPartitionContext(partition, error);
  }
}

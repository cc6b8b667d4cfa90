// The code that the importers share.
import { transposeMatrix } from "../../backend/wasm/products.ts";
import { readClassList, type ClassList } from "../../data/class-list.ts";
import * as json from "../../data/json.ts";
import { gatherRows, mapValues, normalizeWeights, sumValues } from "../../data/matrix.ts";
import { readFeatures } from "../../data/options.ts";
import type { Label } from "../../data/types.ts";
import { createInvalidValueError, createLengthError } from "../../errors/invalid.ts";
import { createModel } from "../../model/create-model.ts";
import type { LinearModel } from "../../model/lda.ts";
import type { ModelParameters } from "../../model/parameters.ts";
import type { QuadraticModel } from "../../model/qda.ts";

/** An imported model. Narrow it by `kind` for the members that only LDA has. */
export type Imported<L extends Label = Label> = LinearModel<L> | QuadraticModel<L>;

/** A source's classes, priors and means, in sorted class order. */
export interface ImportedClasses<L extends Label = Label> extends ClassList<L> {
  readonly priors: Float64Array;
  readonly means: Float64Array;
  readonly columnCount: number;
}

/** The parameters that depend on the kind of the source model. */
export type ImportedDistribution = Pick<ModelParameters, "kind" | "gaussians" | "projection">;

/** A program that models are imported from. */
export interface ImportSource {
  readonly name: string;
  /** The fix for data that is not one of its models. */
  readonly hint: string;
}

export function readClasses<L extends Label>(
  fields: json.JsonObject,
  labelsKey: string,
  priorsKey: string,
  meansKey: string,
): ImportedClasses<L> {
  const labels = json.readArray(fields[labelsKey], labelsKey);
  json.assertField(labels.length >= 2, labelsKey, "at least 2 classes", labels.length);
  // JSON.parse has rounded such a label, so it may name another class.
  const unsafeIndex = labels.findIndex((label) => Number.isInteger(label) && !Number.isSafeInteger(label));
  json.assertValid(
    unsafeIndex < 0,
    `${labelsKey}[${unsafeIndex}] is an integer beyond ±(2^53 − 1), which would be rounded: fit with strings as labels`,
  );
  const { classes, sourceIndices } = readClassList<L>(labels, labelsKey);
  const priors = json.readVector(fields[priorsKey], priorsKey, classes.length);
  const sum = sumValues(priors);
  json.assertValid(
    priors.every((prior) => prior >= 0) && sum > 0 && sum < Infinity,
    `${priorsKey} must be non-negative, with a positive sum`,
  );
  const { data, cols: columnCount } = json.readRows(fields[meansKey], meansKey, classes.length);
  json.assertValid(columnCount > 0, `${meansKey} has no columns`);
  const sortedPriors = normalizeWeights(mapValues(sourceIndices, (index) => priors[index]));
  return {
    classes,
    sourceIndices,
    priors: sortedPriors,
    means: gatherRows(data, columnCount, sourceIndices),
    columnCount,
  };
}

/** Reads a matrix with one axis per column. Returns it with one axis per row. */
export function readAxes(value: unknown, path: string, columnCount: number): Float64Array {
  const { data, cols: axisCount } = json.readRows(value, path, columnCount);
  json.assertField(axisCount > 0 && axisCount <= columnCount, path, `1 to ${columnCount} axes`, axisCount);
  return transposeMatrix(data, columnCount, axisCount);
}

/** Returns the option `features`, which renames the source's columns in order, or else the source's names. */
function resolveFeatures(
  value: unknown,
  { features: sourceNames, gaussians, settings }: ModelParameters,
): readonly string[] | undefined {
  const features = readFeatures(value);
  if (!features) return sourceNames;
  if (settings.categories)
    throw createInvalidValueError("features", "no value for a pipeline with one-hot columns", value, {
      hint: "Fit it on a DataFrame with those names.",
    });
  if (features.length !== gaussians.columnCount)
    throw createLengthError("features", gaussians.columnCount, features.length, "column", "INVALID_OPTION");
  const sourceIndexByName = new Map(sourceNames?.map((name, j) => [name, j]));
  const column = features.findIndex((name, j) => (sourceIndexByName.get(name) ?? j) !== j);
  if (column < 0) return features;
  const hint = `That is column ${sourceIndexByName.get(features[column])} in the source.`;
  throw createInvalidValueError("features", "the source's column order", features[column], {
    location: `[${column}]`,
    column,
    hint,
  });
}

export function importModel<L extends Label>(
  source: ImportSource,
  rawFeatures: unknown,
  parse: () => ModelParameters<L>,
): Imported<L> {
  const imported = json.parseWithErrorContext(`Cannot import the model from ${source.name}`, source.hint, parse);
  return createModel({ ...imported, features: resolveFeatures(rawFeatures, imported) }) as Imported<L>;
}

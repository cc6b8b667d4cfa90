// Imports scikit-learn's LinearDiscriminantAnalysis and QuadraticDiscriminantAnalysis.
import { scaleColumns } from "../../backend/wasm/products.ts";
import * as json from "../../data/json.ts";
import { mapValues } from "../../data/matrix.ts";
import { readOptions } from "../../data/options.ts";
import type { Label } from "../../data/types.ts";
import { createGaussians } from "../../model/gaussians.ts";
import { createUnfittedParameters, type ModelParameters } from "../../model/parameters.ts";
import {
  importModel,
  readClasses,
  type Imported,
  type ImportedClasses,
  type ImportedDistribution,
  type ImportSource,
} from "./common.ts";
import { factorRoot } from "./factor-root.ts";
import { createScalingMap, foldLinearMap } from "./linear-map.ts";
import { readLinearModel } from "./sklearn-linear.ts";
import { checkColumnNames, checkMoments } from "./sklearn-missing-step.ts";
import { readPipeline } from "./sklearn-pipeline.ts";
import { readScaler } from "./sklearn-scaler.ts";

const SOURCE: ImportSource = {
  name: "scikit-learn",
  hint: "Export the fitted estimator or pipeline with discriminant_sklearn, as in docs/saving.md.",
};

/** The options of `fromSklearn`. */
export interface SklearnOptions {
  /** With an estimator's attributes: those of the StandardScaler that preceded it. The model then takes unscaled rows. */
  readonly scaler?: unknown;
  /** A name for each column, in the source's order. Default: `feature_names_in_` of the scaler or the estimator. */
  readonly features?: readonly string[];
}

/** Each covariance is R·diag(s)·Rᵀ. */
function readQuadraticModel(
  source: json.JsonObject,
  { classes, sourceIndices, means, columnCount: size }: ImportedClasses,
): ImportedDistribution {
  const variances = json.readEntries(source.scalings_, "scalings_", classes.length, (entry, path) =>
    json.readPositiveVector(entry, path, size),
  );
  const rotations = json.readEntries(source.rotations_, "rotations_", classes.length, (entry, path) =>
    json.readRows(entry, path, size, size),
  );
  const factors = sourceIndices.map((index) =>
    factorRoot(scaleColumns(rotations[index].data, mapValues(variances[index], Math.sqrt)), size),
  );
  return { kind: "qda", gaussians: createGaussians(means, size, { covariances: { form: "dense", size, factors } }) };
}

/** Python's json module writes −Infinity, as in the intercept of a class with a prior of 0. It becomes null. */
function readPythonDocument(input: unknown, path?: string): json.JsonObject {
  const text = json.decodeText(input);
  if (typeof text !== "string") return json.readDocument(text, path);
  let isInString = false;
  const converted = text.replaceAll(/\\.|"|-?Infinity|NaN/g, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' || token[0] === "\\" ? token : "null";
  });
  return json.readDocument(converted, path);
}

function readEstimator<L extends Label>(source: json.JsonObject, classes: ImportedClasses<L>): ModelParameters<L> {
  json.assertValid("coef_" in source || "rotations_" in source, "it has neither coef_ (LDA) nor rotations_ (QDA)");
  return createUnfittedParameters({
    ...("rotations_" in source ? readQuadraticModel : readLinearModel)(source, classes),
    classes: classes.classes,
    priors: classes.priors,
    features: json.readNames(source.feature_names_in_, "feature_names_in_", classes.columnCount),
    divisor: "mle",
  });
}

/** Reads the attributes of an estimator and, optionally, of the StandardScaler before it. */
function readAttributes<L extends Label>(source: json.JsonObject, rawScaler: unknown): ModelParameters<L> {
  const classes = readClasses<L>(source, "classes_", "priors_", "means_");
  const estimator = readEstimator(source, classes);
  const fields = rawScaler === undefined ? undefined : readPythonDocument(rawScaler, "scaler");
  checkColumnNames(source, fields, classes.columnCount);
  const scaler = fields && readScaler(fields, classes);
  checkMoments(estimator, scaler);
  if (!scaler) return estimator;
  return {
    ...estimator,
    ...foldLinearMap(estimator, createScalingMap(scaler.center, scaler.scale)),
    features: json.readNames(fields.feature_names_in_, "feature_names_in_", classes.columnCount) ?? estimator.features,
  };
}

/**
 * Imports a scikit-learn LDA or QDA, as JSON text, its bytes, or parsed: a whole pipeline from `export_model` of the Python
 * module `discriminant_sklearn`, or an estimator's attributes that end in "_". The model gives the source's posteriors.
 */
export function fromSklearn<L extends Label = Label>(exported: unknown, options?: SklearnOptions): Imported<L> {
  const { features, scaler } = readOptions(options, ["scaler", "features"], "fromSklearn");
  return importModel(SOURCE, features, () => {
    const document = readPythonDocument(exported);
    if ("classes_" in document || !("format" in document)) return readAttributes<L>(document, scaler ?? undefined);
    json.readFormatVersion(document, json.PIPELINE_FORMAT, 1);
    json.assertValid(
      scaler === undefined || scaler === null,
      "it is a whole pipeline, so the option scaler must not be set",
    );
    const source = json.readObject(document.estimator, "estimator");
    const classes = readClasses<L>(source, "classes_", "priors_", "means_");
    return readPipeline(document, readEstimator(source, classes), classes);
  });
}

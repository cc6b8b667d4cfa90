// Reads what model/stored.ts writes.
import type { RedundantColumns, RowSpaceCovariances } from "../covariance/covariances.ts";
import type { Warning, WarningCode } from "../covariance/messages.ts";
import * as json from "../data/json.ts";
import { complementIndices, sumValues, type Matrix } from "../data/matrix.ts";
import { readChoice } from "../data/options.ts";
import type { Label } from "../data/types.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { decodeBinary } from "../model/binary.ts";
import { computeChecksum } from "../model/checksum.ts";
import { createModel, type AnyModel } from "../model/create-model.ts";
import type { FisherModel } from "../model/fisher.ts";
import { createGaussians } from "../model/gaussians.ts";
import { KINDS, type Kind } from "../model/kinds.ts";
import type { LinearModel } from "../model/lda.ts";
import type { Gaussians, ModelParameters, Projection } from "../model/parameters.ts";
import type { QuadraticModel } from "../model/qda.ts";
import { applyChanges, SETTING_READERS } from "../model/settings.ts";
import { MODEL_FORMAT_VERSION } from "../model/stored.ts";
import type { PowerTransform } from "../plan/scoring-plan.ts";

function checkFormat(stored: json.JsonObject): void {
  json.assertValid(stored.format !== json.STATS_FORMAT, "it holds statistics, which ClassStats.fromJSON reads");
  json.assertValid(
    !("classes_" in stored || stored.format === json.PIPELINE_FORMAT),
    "it is from scikit-learn, which fromSklearn reads",
  );
  json.assertValid(!("lev" in stored), "it is from MASS, which fromMASS reads");
  json.readFormatVersion(stored, json.MODEL_FORMAT, MODEL_FORMAT_VERSION);
}

function readNonEmptyRows(value: unknown, path: string, columnCount: number): Matrix {
  const matrix = json.readRows(value, path, undefined, columnCount);
  json.assertValid(matrix.data.length > 0, `${path} is empty`);
  return matrix;
}

function readRowSpace(fields: json.JsonObject, size: number, count: number): RowSpaceCovariances {
  const basis = readNonEmptyRows(fields.basis, "covariance.basis", size);
  const parts = json.readEntries(fields.parts, "covariance.parts", count, (entry, path) => {
    const part = json.readObject(entry, path);
    const roots = json.readVector(part.roots, `${path}.roots`, count === 1 ? basis.rows : undefined);
    json.assertValid(roots.length > 0, `${path}.roots is empty`);
    return {
      ridge: json.readPositiveNumber(part.ridge, `${path}.ridge`),
      start: json.readInteger(part.start, `${path}.start`, 0, basis.rows - roots.length),
      roots,
      factor: json.readTriangle(part.factor, `${path}.factor`, roots.length),
    };
  });
  return {
    form: "wide",
    size,
    scale: json.readPositiveVector(fields.scale, "covariance.scale", size),
    basis: basis.data,
    parts,
    isCanonical: fields.canonical === true,
  };
}

function readCovariance(
  fields: json.JsonObject,
  kind: Kind,
  size: number,
  classCount: number,
): Pick<Gaussians, "covariances" | "subspace" | "precisionAxes" | "linearScores"> {
  const form = json.readKeyword(fields.form, "covariance.form", ["dense", "diagonal", "wide", "axes", "linear"]);
  const count = KINDS[kind].isPerClass ? classCount : 1;
  const readEach = (key: string, readEntry: typeof json.readTriangle, length = size): Float64Array[] =>
    json.readEntries(fields[key], `covariance.${key}`, count, (entry, path) => readEntry(entry, path, length));
  if (form === "dense") {
    const subspace =
      fields.subspace === undefined ? undefined : readNonEmptyRows(fields.subspace, "covariance.subspace", size);
    const rank = subspace?.rows ?? size;
    return {
      covariances: { form, size: rank, factors: readEach("factors", json.readTriangle, rank) },
      subspace: subspace?.data,
    };
  }
  if (form === "diagonal")
    return { covariances: { form, size, variances: readEach("variances", json.readPositiveVector) } };
  if (form === "wide") return { covariances: readRowSpace(fields, size, count) };
  json.assertValid(kind === "lda" && size > 0, `the form "${form}" requires an LDA with a column in use`);
  if (form === "axes") return { precisionAxes: json.readRows(fields.axes, "covariance.axes", undefined, size).data };
  return {
    linearScores: {
      origin: json.readVector(fields.origin, "covariance.origin"),
      weights: json.readRows(fields.weights, "covariance.weights", classCount - 1, size).data,
      biases: json.readVector(fields.biases, "covariance.biases", classCount),
    },
  };
}

function readRedundantColumns(
  stored: json.JsonObject,
  ignored: readonly number[],
  size: number,
): RedundantColumns | undefined {
  if (stored.redundant === undefined) return undefined;
  const { form, subspace } = stored.covariance as json.JsonObject;
  json.assertValid(form === "dense" && !subspace, 'redundant requires covariance.form "dense" without subspace');
  const fields = json.readObject(stored.redundant, "redundant");
  const columns = json.readEntries(fields.columns, "redundant.columns", undefined, json.readNumber);
  const ignoredSet = new Set(ignored);
  const isValid = columns.every((column, i) => ignoredSet.has(column) && !(column <= columns[i - 1]));
  json.assertValid(isValid && columns.length > 0, "redundant.columns must be ascending entries of ignored");
  return {
    columns: Int32Array.from(columns),
    coefficients: json.readRows(fields.coefficients, "redundant.coefficients", columns.length, size).data,
    variances: json.readPositiveVector(fields.variances, "redundant.variances", columns.length),
  };
}

function readProjection(value: unknown, columnCount: number): Projection {
  const fields = json.readObject(value, "projection");
  const axes = readNonEmptyRows(fields.axes, "projection.axes", columnCount).data;
  return { origin: json.readVector(fields.origin, "projection.origin", columnCount), axes };
}

export function readPowerTransform(value: unknown, columnCount: number): PowerTransform {
  const fields = json.readObject(value, "powerTransform");
  return {
    origin: json.readVector(fields.origin, "powerTransform.origin", columnCount),
    scale: json.readPositiveVector(fields.scale, "powerTransform.scale", columnCount),
    lambdas: json.readVector(fields.lambdas, "powerTransform.lambdas", columnCount),
  };
}

function readWarning(value: unknown, path: string): Warning {
  const { code, message } = json.readObject(value, path);
  // Any code is accepted, so that a later release can add one without a new format version.
  return {
    code: json.readString(code, `${path}.code`) as WarningCode,
    message: json.readString(message, `${path}.message`),
  };
}

function readParameters(stored: json.JsonObject): ModelParameters {
  const kind = json.readKeyword(stored.kind, "kind", Object.keys(KINDS) as Kind[]);
  const classes = json.readSortedLabels(stored.classes, "classes");
  json.assertField(classes.length >= 2, "classes", "at least 2 entries", classes.length);
  const covarianceCount = KINDS[kind].isPerClass ? classes.length : 1;
  const covariance = json.readObject(stored.covariance, "covariance");
  const { data: means, cols: columnCount } =
    covariance.form === "linear"
      ? json.readRows(stored.means, "means", 0, json.readArray(covariance.origin, "covariance.origin").length)
      : json.readRows(stored.means, "means", classes.length);
  json.assertValid(columnCount > 0, "means has no columns");
  const priors = json.readVector(stored.priors, "priors", classes.length);
  json.assertValid(
    priors.every((prior) => prior >= 0) && Math.abs(sumValues(priors) - 1) < 1e-9,
    "priors must be non-negative and sum to 1",
  );
  const ignored = json.readEntries(stored.ignored, "ignored", undefined, (j, path) =>
    json.readInteger(j, path, 0, columnCount - 1),
  );
  const usedColumns = complementIndices(ignored, columnCount);
  const parameters: ModelParameters = {
    kind,
    classes,
    features: json.readNames(stored.features, "features", columnCount),
    gaussians: createGaussians(means, columnCount, {
      classCount: classes.length,
      usedColumns,
      redundant: readRedundantColumns(stored, ignored, usedColumns.length),
      ...readCovariance(covariance, kind, usedColumns.length, classes.length),
    }),
    priors,
    counts: stored.counts === undefined ? undefined : json.readVector(stored.counts, "counts", classes.length),
    settings: {},
    projection: stored.projection === undefined ? undefined : readProjection(stored.projection, columnCount),
    powerTransform:
      stored.powerTransform === undefined ? undefined : readPowerTransform(stored.powerTransform, columnCount),
    degreesOfFreedom:
      stored.degreesOfFreedom === undefined
        ? undefined
        : json.readNumber(stored.degreesOfFreedom, "degreesOfFreedom", 2),
    scatterRatio: json.readPositiveNumber(stored.scatterRatio, "scatterRatio"),
    divisor: json.readKeyword(stored.divisor, "divisor", ["unbiased", "mle"]),
    shrinkage: json.readEntries(stored.shrinkage, "shrinkage", covarianceCount, (gamma, path) =>
      json.readNumber(gamma, path, 0, 1),
    ),
    target:
      stored.target === undefined ? "diagonal" : json.readKeyword(stored.target, "target", ["identity", "kurtosis"]),
    pooling: json.readNumber(stored.pooling, "pooling", 0, 1),
    warnings: json.readEntries(stored.warnings, "warnings", undefined, readWarning),
  };
  return applyChanges(parameters, Object.fromEntries(Object.keys(SETTING_READERS).map((name) => [name, stored[name]])));
}

/**
 * Loads the output of `model.toBytes()`, or of `JSON.stringify(model)` as text, as UTF-8 bytes, or parsed. The model gives
 * the same bits as the one that was saved. With `kind`, any other kind is an error, and the result has the narrow type.
 */
export function loadModel<L extends Label = Label>(stored: unknown, kind: "lda"): LinearModel<L>;
export function loadModel<L extends Label = Label>(stored: unknown, kind: "qda"): QuadraticModel<L>;
export function loadModel<L extends Label = Label>(stored: unknown, kind: "fisher"): FisherModel<L>;
export function loadModel<L extends Label = Label>(stored: unknown): AnyModel<L>;
export function loadModel(input: unknown, rawKind?: unknown): AnyModel {
  // As the callback of Array#map, this function receives an index.
  const kind = typeof rawKind === "string" && readChoice("kind", rawKind, Object.keys(KINDS) as Kind[]);
  return json.parseWithErrorContext(
    "Cannot load the model",
    "Pass the unmodified output of JSON.stringify(model) or model.toBytes().",
    () => {
      const stored = json.readDocument(decodeBinary(input) ?? input);
      checkFormat(stored);
      const parameters = readParameters(stored);
      if (kind && parameters.kind !== kind) {
        throw createInvalidValueError("model", JSON.stringify(kind), parameters.kind, {
          code: "INVALID_MODEL",
          location: " kind",
          hint: "loadModel reads any kind.",
        });
      }
      const { checksum, ...contents } = stored;
      const isIntact = json.readString(checksum, "checksum") === computeChecksum(contents);
      json.assertValid(isIntact, "its checksum does not match, so it was edited or rounded");
      return createModel(parameters);
    },
  );
}

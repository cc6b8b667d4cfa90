// Writes the stored form of a model, which docs/model-format.md describes and serialization/load-model.ts reads. It holds the
// parameters exactly. Later releases must open every version written here.
import { getForm } from "../covariance/forms.ts";
import type { Warning } from "../covariance/messages.ts";
import { canonicalizeCovariances } from "../covariance/row-space/form.ts";
import type { Divisor, Target } from "../covariance/settings.ts";
import { MODEL_FORMAT } from "../data/json.ts";
import { checkModelNumberCount } from "../data/limits.ts";
import { complementIndices, getRow } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { computeChecksum } from "./checksum.ts";
import type { Kind } from "./kinds.ts";
import type { Gaussians, ModelParameters, ModelSettings } from "./parameters.ts";

/** The latest version. A model that has none of its keys is written as version 1, which earlier releases open too. */
export const MODEL_FORMAT_VERSION = 2;

/** JSON drops the sign of zero, so −0 is written as a string. */
type StoredVector = (number | "-0")[];

/** Each factor is a lower triangle, by rows. */
type StoredCovariance =
  | { form: "dense"; factors: StoredVector[][]; subspace?: StoredVector[] }
  | { form: "diagonal"; variances: StoredVector[] }
  | {
      form: "wide";
      canonical: true;
      scale: StoredVector;
      basis: StoredVector[];
      parts: { ridge: number; start: number; roots: StoredVector; factor: StoredVector[] }[];
    }
  | { form: "axes"; axes: StoredVector[] }
  | { form: "linear"; origin: StoredVector; weights: StoredVector[]; biases: StoredVector };

/** A model as JSON data. */
export interface StoredModel<L extends Label = Label> extends ModelSettings {
  format: typeof MODEL_FORMAT;
  version: 1 | typeof MODEL_FORMAT_VERSION;
  kind: Kind;
  classes: L[];
  features: string[] | null;
  priors: StoredVector;
  counts?: StoredVector;
  means: StoredVector[];
  /** The columns that `covariance` omits, ascending. */
  ignored: number[];
  covariance: StoredCovariance;
  redundant?: { columns: number[]; coefficients: StoredVector[]; variances: StoredVector };
  projection?: { origin: StoredVector; axes: StoredVector[] };
  powerTransform?: { origin: StoredVector; scale: StoredVector; lambdas: StoredVector };
  divisor: Divisor;
  shrinkage: number[];
  /** Absent for the diagonal target. */
  target?: Target;
  pooling: number;
  degreesOfFreedom?: number;
  scatterRatio: number;
  warnings: Warning[];
  checksum: string;
}

function serializeVector(values: Float64Array): StoredVector {
  const stored: StoredVector = [];
  for (let i = 0; i < values.length; i++) stored.push(Object.is(values[i], -0) ? "-0" : values[i]);
  return stored;
}

function serializeRows(data: Float64Array, columnCount: number): StoredVector[] {
  return Array.from({ length: data.length / columnCount }, (_, i) => serializeVector(getRow(data, columnCount, i)));
}

function serializeTriangle(factor: Float64Array, size: number): StoredVector[] {
  return Array.from({ length: size }, (_, i) => serializeVector(factor.subarray(i * size, i * size + i + 1)));
}

function serializeCovariance({
  covariances,
  subspace,
  precisionAxes,
  linearScores,
  usedColumns,
}: Gaussians): StoredCovariance {
  const size = usedColumns.length;
  if (linearScores) {
    return {
      form: "linear",
      origin: serializeVector(linearScores.origin),
      weights: serializeRows(linearScores.weights, size),
      biases: serializeVector(linearScores.biases),
    };
  }
  if (!covariances) return { form: "axes", axes: serializeRows(precisionAxes!, size) };
  const { form } = covariances;
  if (form === "dense") {
    const factors = covariances.factors.map((factor) => serializeTriangle(factor, covariances.size));
    return { form, factors, ...(subspace && { subspace: serializeRows(subspace, size) }) };
  }
  if (form === "diagonal") return { form, variances: covariances.variances.map(serializeVector) };
  // A file from release 0.1 has the training residuals as its basis.
  const canonical = covariances.isCanonical ? covariances : canonicalizeCovariances(covariances);
  if (!canonical) {
    const message = "Cannot save the model: its covariance is numerically singular. Fit it with more shrinkage.";
    throw new DiscriminantError("SINGULAR_COVARIANCE", message, { parameter: "shrinkage" });
  }
  const parts = canonical.parts.map(({ ridge, start, roots, factor }) => ({
    ridge,
    start,
    roots: serializeVector(roots),
    factor: serializeTriangle(factor, roots.length),
  }));
  return {
    form,
    canonical: true,
    scale: serializeVector(canonical.scale),
    basis: serializeRows(canonical.basis, size),
    parts,
  };
}

function countNumbers({ gaussians, projection }: ModelParameters): number {
  const { covariances, subspace, precisionAxes, linearScores, redundant, means } = gaussians;
  const matrices = [means, subspace, precisionAxes, linearScores?.weights, projection?.axes, redundant?.coefficients];
  const covarianceCount = covariances ? Math.ceil(getForm(covariances).countValues()) : 0;
  return matrices.reduce((count, matrix) => count + (matrix?.length ?? 0), covarianceCount);
}

/** Whether a reader of version 1, which ignores unknown keys, would return wrong scores. */
function requiresVersion2({ gaussians, settings, powerTransform }: ModelParameters): boolean {
  return [
    gaussians.redundant,
    gaussians.subspace,
    gaussians.linearScores,
    powerTransform,
    settings.temperature,
    settings.classOffsets,
    settings.impute,
    settings.unknownLevels,
    settings.abstain?.invalidRows,
    settings.cellFormat?.missing,
    settings.cellFormat?.notMissing,
    settings.cellFormat?.decimal,
  ].some(Boolean);
}

export function serializeModel<L extends Label>(parameters: ModelParameters<L>): StoredModel<L> {
  checkModelNumberCount(countNumbers(parameters));
  const { gaussians, projection, powerTransform, degreesOfFreedom, target, settings } = parameters;
  const { columnCount, redundant } = gaussians;
  const contents: Omit<StoredModel<L>, "checksum"> = {
    format: MODEL_FORMAT,
    version: requiresVersion2(parameters) ? MODEL_FORMAT_VERSION : 1,
    kind: parameters.kind,
    classes: parameters.classes.slice(),
    features: parameters.features?.slice() ?? null,
    ...structuredClone(settings),
    priors: serializeVector(parameters.priors),
    ...(parameters.counts && { counts: serializeVector(parameters.counts) }),
    means: serializeRows(gaussians.means, columnCount),
    ignored: [...complementIndices(gaussians.usedColumns, columnCount)],
    covariance: serializeCovariance(gaussians),
    ...(redundant && {
      redundant: {
        columns: [...redundant.columns],
        coefficients: serializeRows(redundant.coefficients, gaussians.usedColumns.length),
        variances: serializeVector(redundant.variances),
      },
    }),
    ...(projection && {
      projection: { origin: serializeVector(projection.origin), axes: serializeRows(projection.axes, columnCount) },
    }),
    ...(powerTransform && {
      powerTransform: {
        origin: serializeVector(powerTransform.origin),
        scale: serializeVector(powerTransform.scale),
        lambdas: serializeVector(powerTransform.lambdas),
      },
    }),
    divisor: parameters.divisor,
    shrinkage: parameters.shrinkage.slice(),
    ...(target !== "diagonal" && { target }),
    pooling: parameters.pooling,
    ...(degreesOfFreedom && { degreesOfFreedom }),
    scatterRatio: parameters.scatterRatio,
    warnings: parameters.warnings.map((warning) => ({ ...warning })),
  };
  return { ...contents, checksum: computeChecksum(contents) };
}

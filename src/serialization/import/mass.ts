// Imports models fitted by `lda` and `qda` of R's MASS.
import { invertFactor } from "../../backend/wasm/cholesky.ts";
import { transposeMatrix } from "../../backend/wasm/products.ts";
import { getForm } from "../../covariance/forms.ts";
import * as json from "../../data/json.ts";
import { averageRows, createRange, mapValues } from "../../data/matrix.ts";
import { readOptions } from "../../data/options.ts";
import { formatValue } from "../../errors/format.ts";
import { createGaussians } from "../../model/gaussians.ts";
import { createUnfittedParameters } from "../../model/parameters.ts";
import {
  importModel,
  readAxes,
  readClasses,
  type Imported,
  type ImportedClasses,
  type ImportedDistribution,
  type ImportSource,
} from "./common.ts";
import { factorRoot } from "./factor-root.ts";

const SOURCE: ImportSource = {
  name: "MASS",
  hint: "Export it with digits = I(17), as in docs/saving.md.",
};
/** By default jsonlite rounds to four decimals, except for magnitudes up to this. */
const MAX_UNROUNDED_MAGNITUDE = 1e-5;
/** From this magnitude, a float64 has so few decimals that they do not show rounding. */
const MIN_COARSE_MAGNITUDE = 1e7;
const LOG_DETERMINANT_TOLERANCE = 1e-6;

/** The options of `fromMASS`. */
export interface MASSOptions {
  /** A name for each column, in the source's order. Default: the field `features`, if there is one. */
  readonly features?: readonly string[];
}

/** The elements of a fitted scaling do not all end at the fourth decimal, unless they are as short as 0.25. */
function rejectRoundedScalings(scalings: readonly Float64Array[]): void {
  const hasAtMostDecimals = (count: number): boolean =>
    scalings.every((scaling) =>
      scaling.every(
        (x) =>
          Math.abs(x) <= MAX_UNROUNDED_MAGNITUDE ||
          Math.abs(x) >= MIN_COARSE_MAGNITUDE ||
          Number(x.toFixed(count)) === x,
      ),
    );
  const isRounded =
    scalings.some((scaling) => scaling.every((x) => x === 0)) || (hasAtMostDecimals(4) && !hasAtMostDecimals(2));
  json.assertValid(!isRounded, "scaling was rounded to four decimals, which is the default of jsonlite");
}

function readLinearModel(
  fields: json.JsonObject,
  { means, columnCount, priors }: ImportedClasses,
): ImportedDistribution {
  const axes = readAxes(fields.scaling, "scaling", columnCount);
  rejectRoundedScalings([axes]);
  const gaussians = createGaussians(means, columnCount, { precisionAxes: axes });
  return { kind: "lda", gaussians, projection: { origin: averageRows(means, priors), axes } };
}

/** Returns the Cholesky factor of Σ, given S with S·Sᵀ = Σ⁻¹. For an upper-triangular S, that is S⁻ᵀ. */
function convertScalingToFactor(scaling: Float64Array, size: number): Float64Array {
  // Reversing the elements reverses both rows and columns, which turns a lower factor into an upper one.
  const upper = factorRoot(scaling.toReversed(), size).reverse();
  return invertFactor(transposeMatrix(upper, size, size), size);
}

function readQuadraticModel(
  fields: json.JsonObject,
  { classes, sourceIndices, means, columnCount: size }: ImportedClasses,
): ImportedDistribution {
  const classCount = classes.length;
  const slices = json.readEntries(
    fields.scaling,
    "scaling",
    size,
    (slice, path) => json.readRows(slice, path, size, classCount).data,
  );
  const scalings = sourceIndices.map((k) =>
    mapValues(createRange(size * size), (i) => slices[Math.floor(i / size)][(i % size) * classCount + k]),
  );
  rejectRoundedScalings(scalings);
  const covariances = {
    form: "dense",
    size,
    factors: scalings.map((scaling) => convertScalingToFactor(scaling, size)),
  } as const;
  const expected = json.readVector(fields.ldet, "ldet", classCount);
  for (const [k, logDeterminant] of getForm(covariances).computeLogDeterminants().entries()) {
    const isConsistent = Math.abs(logDeterminant - expected[sourceIndices[k]]) <= LOG_DETERMINANT_TOLERANCE;
    json.assertValid(isConsistent, `ldet is inconsistent with scaling for class ${formatValue(classes[k])}`);
  }
  return { kind: "qda", gaussians: createGaussians(means, size, { covariances }) };
}

/** Returns undefined if the names do not identify the columns. R allows duplicates, and `cbind` names an expression "". */
function readColumnNames(value: unknown, columnCount: number): string[] | undefined {
  if (value === undefined || value === null) return undefined;
  const names = json.readEntries(value, "features", columnCount, json.readString);
  return new Set(names).size === columnCount ? names : undefined;
}

/**
 * Imports the fields `prior`, `means`, `scaling`, `lev` and, for qda, `ldet` of a MASS fit, as JSON text or parsed.
 * The model gives the posteriors and scores of R's `predict`.
 */
export function fromMASS(fields: unknown, options?: MASSOptions): Imported<string> {
  return importModel(SOURCE, readOptions(options, ["features"], "fromMASS").features, () => {
    const source = json.readDocument(fields);
    const hasUnusedLevels = json.readArray(source.lev, "lev").length > json.readArray(source.prior, "prior").length;
    json.assertValid(!hasUnusedLevels, "lev has levels without rows, which names(fit$prior) omits");
    const classes = readClasses<string>(source, "lev", "prior", "means");
    const [firstRow] = json.readArray(source.scaling, "scaling", classes.columnCount);
    const isQuadratic = Array.isArray(json.readArray(firstRow, "scaling[0]")[0]);
    const distribution = (isQuadratic ? readQuadraticModel : readLinearModel)(source, classes);
    const parameters = createUnfittedParameters({
      ...distribution,
      classes: classes.classes,
      priors: classes.priors,
      features: readColumnNames(source.features, classes.columnCount),
      divisor: "unbiased",
    });
    if (source.counts === undefined) return parameters;
    const counts = json.readPositiveVector(source.counts, "counts", classes.classes.length);
    return { ...parameters, counts: mapValues(classes.sourceIndices, (index) => counts[index]) };
  });
}

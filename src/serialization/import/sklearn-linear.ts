// scikit-learn's LDA scores with coef_ and intercept_ only. Its other attributes are used where they give the same scores.
import { factorCholesky } from "../../backend/wasm/cholesky.ts";
import { solveEigenproblem } from "../../backend/wasm/eigen.ts";
import {
  computeLog,
  multiplyMatrices,
  multiplyTransposed,
  scaleRows,
  sumMatrices,
  transposeMatrix,
} from "../../backend/wasm/products.ts";
import * as json from "../../data/json.ts";
import * as matrix from "../../data/matrix.ts";
import { applyPrecision, createGaussians, gatherUsedColumns } from "../../model/gaussians.ts";
import type { Gaussians, Projection } from "../../model/parameters.ts";
import { readAxes, type ImportedClasses, type ImportedDistribution } from "./common.ts";
import { assertConsistentFit, findDependentColumns, getRoundingError } from "./sklearn-diagnosis.ts";

/** A covariance is kept if it reproduces the source's weights to this relative error. */
const FLOAT64_TOLERANCE = 1e-7;
/** The same for a fit in float32. Attributes with a larger relative inconsistency are rejected. */
const CONSISTENCY_TOLERANCE = 1e-4;
/** A score of this size has a rounding error of 0.01. */
const MAX_INTERCEPT = 1e14;
/** An eigenvalue below this fraction of the largest is rounding error. */
const MIN_RELATIVE_EIGENVALUE = 1e-13;

/** Returns the rows after the first, each minus the first. */
function subtractFirstRow(rows: Float64Array, columnCount: number): Float64Array {
  return matrix.subtractRow(rows.subarray(columnCount), matrix.getRow(rows, columnCount, 0));
}

/** Returns coefficients or intercepts relative to the first sorted class. For two classes the source stores one difference. */
function computeClassContrasts(
  data: Float64Array,
  columnCount: number,
  sourceIndices: readonly number[],
): Float64Array {
  const rows = new Float64Array(sourceIndices.length * columnCount);
  rows.set(data, rows.length - data.length);
  return subtractFirstRow(matrix.gatherRows(rows, columnCount, sourceIndices), columnCount);
}

/** Returns the error of the Gaussians' weights, relative to the score of a row that deviates by `deviations`. */
function computeWeightError(gaussians: Gaussians, expectedWeights: Float64Array, deviations: Float64Array): number {
  const { columnCount, usedColumns, classCount, means } = gaussians;
  const differences = subtractFirstRow(means, columnCount);
  const weights = matrix.scatterColumns(
    applyPrecision(gaussians, gatherUsedColumns(gaussians, differences)),
    classCount - 1,
    columnCount,
    usedColumns,
  );
  const sumMagnitudes = (values: Float64Array): number =>
    matrix.sumValues(
      matrix.mapValues(
        values,
        (value, i) => Math.abs(value) * (Math.abs(differences[i]) + deviations[i % columnCount]),
      ),
    );
  return sumMagnitudes(sumMatrices([weights, expectedWeights], [1, -1])) / (1 + sumMagnitudes(expectedWeights));
}

/** Returns the Gaussians of a covariance, without the columns in which it is singular. */
function createDenseGaussians({ means, columnCount }: ImportedClasses, covariance: Float64Array): Gaussians {
  const { factor, skippedColumns } = factorCholesky(covariance, columnCount);
  const usedColumns = matrix.complementIndices(skippedColumns, columnCount);
  const factors = [matrix.gatherSubmatrix(factor, columnCount, usedColumns)];
  return createGaussians(means, columnCount, {
    usedColumns,
    covariances: { form: "dense", size: usedColumns.length, factors },
  });
}

/** Returns Aᵀ for A = Wᵀ(G·Wᵀ)^−½, so that A·Aᵀ maps the mean differences G to the weights W. */
function computePrecisionAxes({ means, columnCount, classes }: ImportedClasses, weights: Float64Array): Float64Array {
  const size = classes.length - 1;
  const products = multiplyTransposed(subtractFirstRow(means, columnCount), size, weights, size, columnCount);
  const { values, vectors } = solveEigenproblem(
    sumMatrices([products, transposeMatrix(products, size, size)], [0.5, 0.5]),
    size,
  );
  const retainedValues = values.filter((value) => value > Math.max(0, MIN_RELATIVE_EIGENVALUE * values[size - 1]));
  const rank = retainedValues.length;
  const coefficients = scaleRows(
    vectors.subarray((size - rank) * size),
    matrix.mapValues(retainedValues, (value) => 1 / Math.sqrt(value)),
  );
  return multiplyMatrices(coefficients, rank, weights, size, columnCount);
}

function checkIntercepts(source: json.JsonObject, classes: ImportedClasses, weights: Float64Array): void {
  const { means, columnCount, priors, sourceIndices } = classes;
  // A prior of 0 gives an intercept of −∞, which JSON cannot represent.
  if (priors.includes(0)) return;
  const isBinary = priors.length === 2;
  const intercepts = json.readVector(source.intercept_, "intercept_", isBinary ? 1 : priors.length);
  const maxIntercept = Math.max(1, matrix.findMaximum(matrix.mapValues(intercepts, Math.abs)));
  // Rounding cannot confuse two classes. With more, it hides the differences among those on one side.
  assertConsistentFit(
    isBinary || maxIntercept < MAX_INTERCEPT,
    source,
    classes,
    `its intercepts reach ${maxIntercept.toPrecision(2)} and its own posteriors are rounding error`,
    "the covariance is nearly singular: the fit needs shrinkage",
  );
  computeClassContrasts(intercepts, 1, sourceIndices).forEach((intercept, i) => {
    const w = matrix.getRow(weights, columnCount, i);
    const midpoint = sumMatrices(
      [matrix.getRow(means, columnCount, 0), matrix.getRow(means, columnCount, i + 1)],
      [0.5, 0.5],
    );
    const scale = maxIntercept + matrix.computeDotProduct(w.map(Math.abs), midpoint.map(Math.abs));
    const error = Math.abs(
      computeLog(priors[i + 1]) - computeLog(priors[0]) - matrix.computeDotProduct(w, midpoint) - intercept,
    );
    assertConsistentFit(
      error <= (CONSISTENCY_TOLERANCE / 10) * scale,
      source,
      classes,
      "intercept_ is inconsistent with coef_, means_ and priors_",
      "one of them was edited (to move a boundary, import the unmodified fit and call with)",
    );
  });
}

/** Returns the source's `transform`. The svd solver centers the rows, and the eigen solver does not. */
function readProjection(
  source: json.JsonObject,
  axes: Float64Array,
  { columnCount, classes }: ImportedClasses,
): Projection {
  const { xbar_, explained_variance_ratio_: ratios } = source;
  const axisCount =
    ratios === undefined ? classes.length - 1 : json.readArray(ratios, "explained_variance_ratio_").length;
  json.assertValid(axisCount > 0, "explained_variance_ratio_ is empty");
  const origin = xbar_ === undefined ? new Float64Array(columnCount) : json.readVector(xbar_, "xbar_", columnCount);
  return { origin, axes: axes.slice(0, axisCount * columnCount) };
}

export function readLinearModel(source: json.JsonObject, classes: ImportedClasses): ImportedDistribution {
  const { means, columnCount, sourceIndices } = classes;
  const coefficients = json.readRows(
    source.coef_,
    "coef_",
    sourceIndices.length === 2 ? 1 : sourceIndices.length,
    columnCount,
  ).data;
  const weights = computeClassContrasts(coefficients, columnCount, sourceIndices);
  const axes = source.scalings_ === undefined ? undefined : readAxes(source.scalings_, "scalings_", columnCount);
  const covariance =
    source.covariance_ === undefined
      ? undefined
      : json.readRows(source.covariance_, "covariance_", columnCount, columnCount).data;
  const deviations = covariance
    ? matrix.getDiagonal(covariance, columnCount).map(Math.sqrt)
    : new Float64Array(columnCount);

  const createAxesGaussians = (precisionAxes: Float64Array): Gaussians =>
    createGaussians(means, columnCount, { precisionAxes });
  const getError = (candidate: Gaussians): number => computeWeightError(candidate, weights, deviations);
  let gaussians = covariance && createDenseGaussians(classes, covariance);
  const tolerance = getRoundingError(classes) === Number.EPSILON ? FLOAT64_TOLERANCE : CONSISTENCY_TOLERANCE;
  if (!gaussians || !(getError(gaussians) <= tolerance)) gaussians = axes && createAxesGaussians(axes);
  // The axes of a singular fit amplify rounding error, so that only coef_ itself gives its scores.
  if (
    !gaussians ||
    (covariance && !(getError(gaussians) <= tolerance) && findDependentColumns(covariance, classes).length > 0)
  )
    gaussians = createAxesGaussians(computePrecisionAxes(classes, weights));
  assertConsistentFit(
    getError(gaussians) <= CONSISTENCY_TOLERANCE,
    source,
    classes,
    "coef_ is inconsistent with the other attributes",
    "they were edited",
  );
  checkIntercepts(source, classes, weights);
  return { kind: "lda", gaussians, projection: axes && readProjection(source, axes, classes) };
}

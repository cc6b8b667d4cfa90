// An estimator's attributes alone omit the steps before it. These checks detect such a step from column names and moments.
import {
  multiplyMatrices,
  multiplyTransposed,
  scaleColumns,
  scaleRows,
  sumMatrices,
  transposeMatrix,
} from "../../backend/wasm/products.ts";
import * as json from "../../data/json.ts";
import {
  averageRows,
  computeDotProduct,
  createRange,
  getRow,
  mapValues,
  subtractRow,
  sumValues,
} from "../../data/matrix.ts";
import { formatValues } from "../../errors/format.ts";
import type { ModelParameters } from "../../model/parameters.ts";
import { getRoundingError } from "./sklearn-diagnosis.ts";

/** The names of the outputs of a decomposition, and of a ColumnTransformer with a default or customary transformer name. */
const OUTPUT_NAME_PATTERN =
  /^(?:(?:\w*pca|truncatedsvd)\d+$|(?:remainder|num|cat|pipeline|\w+(?:scaler|encoder|imputer|transformer))(?:-\d+)?__)/;
/** A scaler that was fitted on other rows of the same population leaves a smaller mean, and less variance than this. */
const MAX_SCALED_MEAN = 0.25;
const MAX_SCALED_VARIANCE = 1.5;
/** A covariance that is shrunk further is nearly diagonal, whatever its columns. */
const MIN_UNSHRUNK_FRACTION = 0.1;

/** What a StandardScaler says about its output. */
export interface ScalerFlags {
  readonly isCentered: boolean;
  readonly isScaled: boolean;
  readonly rowCount: unknown;
}

function assertComplete(condition: boolean, evidence: string): void {
  json.assertValid(condition, `the export lacks a step of the pipeline, since ${evidence}`);
}

export function checkColumnNames(
  estimator: json.JsonObject,
  scaler: json.JsonObject | undefined,
  columnCount: number,
): void {
  const names = json.readNames(estimator.feature_names_in_, "feature_names_in_", columnCount);
  const scalerNames = json.readNames(scaler?.feature_names_in_, "scaler.feature_names_in_");
  const isRenamed = names && scalerNames && JSON.stringify(names) !== JSON.stringify(scalerNames);
  const firstNames = isRenamed ? names : (scalerNames ?? names);
  assertComplete(
    !isRenamed && !firstNames?.every((name) => OUTPUT_NAME_PATTERN.test(name)),
    `it reads the columns ${formatValues(firstNames ?? [])}, which another step produced`,
  );
  const scalerColumnCount = scaler?.n_features_in_ ?? columnCount;
  assertComplete(
    scalerColumnCount === columnCount,
    `the scaler has ${scalerColumnCount} columns and the estimator ${columnCount}`,
  );
}

/** Some directions a, one per row, with Σ·a and B·a, for the covariances Σ within the classes and B of their means. */
interface CovarianceImages {
  readonly directions: Float64Array;
  readonly within: Float64Array;
  readonly between: Float64Array;
}

function computeCovarianceImages(
  { gaussians, priors }: ModelParameters,
  centeredMeans: Float64Array,
): CovarianceImages {
  const { columnCount: size, classCount, covariances, precisionAxes } = gaussians;
  // With a covariance, any three directions in general position will do.
  const directions = precisionAxes ?? mapValues(createRange(3 * size), (i) => 2 + Math.sin(i * i));
  const count = directions.length / size;
  const centroids = multiplyTransposed(directions, count, centeredMeans, classCount, size);
  const between = multiplyMatrices(scaleColumns(centroids, priors), count, centeredMeans, classCount, size);
  if (covariances?.form !== "dense") {
    // Each of Fisher's axes has Σ·a = B·a / aᵀBa.
    const factors = mapValues(
      createRange(count),
      (i) => 1 / computeDotProduct(getRow(directions, size, i), getRow(between, size, i)),
    );
    return { directions, between, within: scaleRows(between, factors) };
  }
  const { factors } = covariances;
  const images = factors.map((factor) =>
    multiplyTransposed(multiplyMatrices(directions, count, factor, size, size), count, factor, size, size),
  );
  return { directions, between, within: sumMatrices(images, factors.length > 1 ? [...priors] : undefined) };
}

/** Returns whether the estimator's columns are principal components: uncorrelated, with variances that no scaler gives. */
function hasPrincipalComponents(
  estimator: ModelParameters,
  centeredMeans: Float64Array,
  scaler: ScalerFlags | undefined,
  tolerance: number,
): boolean {
  const { columnCount: size, usedColumns, covariances } = estimator.gaussians;
  if (size < 2 || usedColumns.length < size) return false;
  const { directions, within, between } = computeCovarianceImages(estimator, centeredMeans);
  const isNear = (a: number, b: number): boolean => Math.abs(a - b) <= tolerance * Math.abs(b);
  // The quotient of a diagonal matrix's image by the direction is its diagonal, for every direction.
  const [withinRatios, betweenRatios] = [within, between].map((image) =>
    mapValues(image, (value, i) => value / directions[i]),
  );
  const getRatios = (weight: number): Float64Array => sumMatrices([withinRatios, betweenRatios], [1, weight]);
  const isDiagonal = (ratios: Float64Array): boolean => ratios.every((ratio, i) => isNear(ratio, ratios[i % size]));
  const totalRatios = getRatios(1);
  const variances = getRow(totalRatios, size, 0);
  const whitenedVariance = 1 - 1 / Number(scaler?.rowCount);
  if (totalRatios.every((variance) => isNear(variance, whitenedVariance))) return !isNear(1, whitenedVariance);
  const isDescending =
    variances.every((variance, j) => j === 0 || variance < variances[j - 1]) &&
    !isNear(variances[0], variances[size - 1]);
  // One axis cannot show a diagonal. But a rotation keeps the total variance, which a scaler has set to the column count.
  if (directions.length === size)
    return isDescending && scaler?.isScaled === true && isNear(sumValues(variances), size);
  if (isDiagonal(totalRatios)) return isDescending;
  // Shrinkage by γ leaves Σ + (1 − γ)·B diagonal. With two columns, some γ always does.
  const weight = (withinRatios[size] - withinRatios[0]) / (betweenRatios[0] - betweenRatios[size]);
  return (
    covariances !== undefined &&
    size > 2 &&
    weight > MIN_UNSHRUNK_FRACTION &&
    weight < 1 &&
    isDiagonal(getRatios(weight))
  );
}

/** Throws if the estimator's moments are not those of the output of `scaler`, or without one, if they are those of PCA. */
export function checkMoments(estimator: ModelParameters, scaler: ScalerFlags | undefined): void {
  const { priors, gaussians } = estimator;
  const { means, columnCount, classCount } = gaussians;
  const average = averageRows(means, priors);
  const centeredMeans = subtractRow(means, average);
  const classMeansByColumn = transposeMatrix(means, classCount, columnCount);
  const getClassMeans = (column: number): Float64Array => getRow(classMeansByColumn, classCount, column);
  if (scaler?.isCentered && scaler.isScaled) {
    // Whatever the priors, the mean of all rows lies between the class means.
    const isOneSided = (j: number): boolean => getClassMeans(j).every((mean) => mean * average[j] > 0);
    const isShifted =
      createRange(columnCount).every(isOneSided) && average.some((mean) => Math.abs(mean) > MAX_SCALED_MEAN);
    assertComplete(!isShifted, "the estimator's columns are not centered, as the scaler's output is");
  }
  const tolerance = Math.sqrt(getRoundingError(gaussians)) * 10;
  const betweenVariances = averageRows(
    mapValues(centeredMeans, (value) => value * value),
    priors,
  );
  // A mean of exactly 0 shows that the priors are the class proportions, on which the remaining checks depend.
  const maxDeviation = Math.sqrt(sumValues(betweenVariances));
  if (!average.every((mean) => Math.abs(mean) <= tolerance * maxDeviation)) return;
  const column = scaler?.isScaled ? betweenVariances.findIndex((variance) => variance > MAX_SCALED_VARIANCE) : -1;
  assertComplete(column < 0, `the estimator's column ${column} has more variance than the scaler's output`);
  assertComplete(
    !hasPrincipalComponents(estimator, centeredMeans, scaler, tolerance),
    "the estimator's columns are principal components",
  );
}

// The distance operations of a plan, as matrix products and sums of squares.
import { invertFactor } from "../backend/wasm/cholesky.ts";
import { multiplyTransposed, scaleColumns } from "../backend/wasm/products.ts";
import {
  averageCenters,
  computeDotProduct,
  createRange,
  findMaximum,
  gatherColumns,
  getRow,
  mapValues,
  subtractRow,
} from "../data/matrix.ts";
import type {
  DiagonalDistanceOperation,
  LowRankDistanceOperation,
  TriangularDistanceOperation,
} from "../plan/scoring-plan.ts";
import { foldOrigin } from "./affine.ts";
import type { ExportTarget } from "./target.ts";

const MIN_BAND_HEIGHT = 16;
const MAX_BAND_COUNT = 4;

/** The class centers, classCount × size. */
type Centers = Pick<DiagonalDistanceOperation, "centers" | "classCount">;

/** The metric |factor⁻¹·diag(roots)·x|² on `size` columns from `start`. */
interface Metric {
  readonly start: number;
  readonly size: number;
  readonly factor: Float64Array;
  readonly roots?: Float64Array;
}

/** Returns the mean of the centers, and each center minus that mean. */
function splitCenters({ centers, classCount }: Centers): { origin: Float64Array; offsets: Float64Array } {
  const origin = averageCenters(centers, classCount);
  return { origin, offsets: subtractRow(centers, origin) };
}

export function translateDiagonalDistance<Vector>(
  target: ExportTarget<Vector>,
  x: Vector,
  operation: Omit<DiagonalDistanceOperation, "type">,
): Vector {
  const { centers, classCount } = operation;
  const size = centers.length / classCount;
  target.checkCapacity(centers.length);
  const precisions = mapValues(centers, (_, i) => operation.precisions?.[i % operation.precisions.length] ?? 1);
  const { origin, offsets } = splitCenters(operation);
  const gradients = mapValues(offsets, (offset, i) => precisions[i] * offset);
  const norms = mapValues(createRange(classCount), (k) =>
    computeDotProduct(getRow(gradients, size, k), getRow(offsets, size, k)),
  );
  if (findMaximum(norms) > target.foldingLimits.score) {
    const distances = Array.from(norms, (_, k) =>
      target.sumSquares(target.center(x, getRow(centers, size, k), mapValues(getRow(precisions, size, k), Math.sqrt))),
    );
    return target.concatenate(distances);
  }
  // Σ w(u − c)² = Σ w·u² − Σ 2wc·u + Σ wc² takes two products for all classes. The scale keeps u² in range.
  const scale = mapValues(getRow(precisions, size, 0), Math.sqrt);
  const centered = target.center(x, origin, scale);
  const quadraticWeights = mapValues(precisions, (precision, i) => precision / precisions[i % size]);
  const linearWeights = mapValues(gradients, (gradient, i) => (-2 * gradient) / scale[i % size]);
  return target.add(
    target.multiply(target.square(centered), quadraticWeights, norms),
    target.multiply(centered, linearWeights, new Float64Array(classCount)),
  );
}

/** Returns |weights·x + biases|² for lower triangular weights. Each band of rows skips the zeros to its right. */
function sumTriangleSquares<Vector>(
  target: ExportTarget<Vector>,
  x: Vector,
  weights: Float64Array,
  biases: Float64Array,
): Vector {
  const size = biases.length;
  const bandHeight = MIN_BAND_HEIGHT * Math.ceil(size / MIN_BAND_HEIGHT / MAX_BAND_COUNT);
  const sums = Array.from({ length: Math.ceil(size / bandHeight) }, (_, band) => {
    const [top, bottom] = [band * bandHeight, Math.min(size, (band + 1) * bandHeight)];
    const bandWeights = gatherColumns(weights.subarray(top * size, bottom * size), size, createRange(bottom));
    return target.sumSquares(target.multiply(target.slice(x, 0, bottom), bandWeights, biases.subarray(top, bottom)));
  });
  return sums.reduce((total, sum) => target.add(total, sum));
}

/** `metrics` has one entry for each class, or one for all. */
function translateMetrics<Vector>(
  target: ExportTarget<Vector>,
  x: Vector,
  classes: Centers,
  metrics: readonly Metric[],
): Vector {
  const { centers, classCount } = classes;
  const inputCount = centers.length / classCount;
  target.checkCapacity(metrics.reduce((count, { size }) => count + (size * size) / 2, 0));
  const { origin, offsets } = splitCenters(classes);
  const centered = target.center(x, origin);
  const distances = metrics.map(({ start, size, factor, roots }, k) => {
    // A class with one distinct row spans no direction.
    if (size === 0) return target.multiply(centered, new Float64Array(inputCount), new Float64Array(1));
    const columnIndices = createRange(start + size).subarray(start);
    const selectValues = (rows: Float64Array): Float64Array => gatherColumns(rows, inputCount, columnIndices);
    const selectInputs = (row: Vector): Vector => target.slice(row, start, start + size);
    const weights = invertFactor(factor, size, roots);
    const biases = new Float64Array(size);
    if (metrics.length < classCount) {
      const whitenedCenters = multiplyTransposed(selectValues(offsets), classCount, weights, size, size);
      const whitened = target.multiply(selectInputs(centered), weights, biases);
      return translateDiagonalDistance(target, whitened, { centers: whitenedCenters, classCount });
    }
    const offset = selectValues(getRow(offsets, inputCount, k));
    const foldedBiases = foldOrigin({ weights, biases, origin: offset }, target.foldingLimits.whitened);
    const input = foldedBiases
      ? selectInputs(centered)
      : target.center(selectInputs(x), selectValues(getRow(centers, inputCount, k)));
    return sumTriangleSquares(target, input, weights, foldedBiases ?? biases);
  });
  return target.concatenate(distances);
}

export function translateTriangularDistance<Vector>(
  target: ExportTarget<Vector>,
  x: Vector,
  operation: TriangularDistanceOperation,
): Vector {
  const size = operation.centers.length / operation.classCount;
  return translateMetrics(
    target,
    x,
    operation,
    operation.factors.map((factor) => ({ start: 0, size, factor })),
  );
}

/** The division by each ridge is part of the weights of both terms. */
export function translateLowRankDistance<Vector>(
  target: ExportTarget<Vector>,
  x: Vector,
  operation: LowRankDistanceOperation,
): Vector {
  const { centers, classCount, scale, basis, parts } = operation;
  const [size, rank] = [scale.length, basis.length / scale.length];
  const { origin, offsets } = splitCenters(operation);
  const projected = target.multiply(target.center(x, origin, scale), basis, new Float64Array(rank));
  const projectedCenters = multiplyTransposed(scaleColumns(offsets, scale), classCount, basis, rank, size);
  const metrics = parts.map(({ start, factor, roots, ridge }) => ({
    start,
    size: roots.length,
    factor,
    roots: mapValues(roots, (root) => root / Math.sqrt(ridge)),
  }));
  const precisions = mapValues(
    centers,
    (_, i) => scale[i % size] ** 2 / (parts[Math.floor(i / size)] ?? parts[0]).ridge,
  );
  const explained = translateMetrics(target, projected, { centers: projectedCenters, classCount }, metrics);
  return target.add(
    translateDiagonalDistance(target, x, { centers, classCount, precisions }),
    target.rescale(explained, -1, new Float64Array(classCount)),
  );
}

// Packs an operation for float32, with the bounds on its error that assembly/score/screen.ts describes.
//
// A dot product whose terms pass through at most m roundings has an error of at most m·2⁻²⁴·Σ|w||u|, to first order, and the
// kernels' norms bound that sum. Each m below includes the rounding of w and u. BOUND_MARGIN covers the higher orders, the
// rounding of the bound itself and the error of the float64 path. Labels use that bound. Posteriors use an estimate, in which
// rounding errors have independent signs: 2√m in place of m, and the largest row of a matrix in place of its Frobenius norm.
import {
  averageCenters,
  computeDotProduct,
  findMaximum,
  getRow,
  mapValues,
  subtractRow,
} from "../../../data/matrix.ts";
import type { AffineOperation, TriangularDistanceOperation } from "../../../plan/scoring-plan.ts";
import { invertFactor } from "../cholesky.ts";
import { withWorkspace } from "../workspace.ts";

const UNIT_ROUNDOFF = 2 ** -24;
const BOUND_MARGIN = 1.05;
/** Equal terms round in the same direction, so the estimate for an affine score is at least this fraction of the bound. */
const CORRELATED_ERROR_FRACTION = 1 / 6;
/** Added to every bound, for underflow, for the exponential, and for the float64 error on a row near the origin. */
const MIN_ERROR_BOUND = 1e-5;
/** A column scale beyond this, or its reciprocal, could overflow or underflow float32. */
const MAX_COLUMN_SCALE = 1e18;

// Affine scores skip centering if that adds less than this to their bounds, so that few more rows are ambiguous.
const MAX_LABEL_ORIGIN_ERROR = 5e-3;
const MAX_POSTERIOR_ORIGIN_ERROR = 8e-5;

/** An operation as float32. Its result is a score or, if `factorBytes` is set, a squared distance. */
export interface PackedOperation {
  /** Undefined for zero. */
  readonly origin?: Float64Array | Float32Array;
  /** Only for distances. */
  readonly scale?: Float32Array;
  readonly weights: Float32Array;
  readonly factorBytes?: number;
  /** Terms that the result omits. */
  readonly biases?: Float64Array;
  /** Slope, intercept and relative. */
  readonly bounds: readonly [number, number, number];
}

export interface PackingOptions {
  /** Whether rows are centered in float32, so that the origin must be a float32 too. */
  readonly roundsOrigin: boolean;
  readonly isEstimate: boolean;
  /** Whether the kernels can skip centering, which they can for floating-point rows. */
  readonly allowsZeroOrigin: boolean;
}

/** The root mean square over the matrices of each column's norm, and its largest absolute value. */
interface ColumnNorms {
  readonly norms: Float64Array;
  readonly maxima: Float64Array;
}

/** Returns undefined if a column is out of range for float32. */
function computeColumnNorms(matrices: readonly Float64Array[], size: number): ColumnNorms | undefined {
  const sums = withWorkspace((workspace, kernels) => {
    const pointer = workspace.allocateZeros(2 * size);
    const { top } = workspace;
    for (const matrix of matrices) {
      kernels.accumulateColumnNorms(pointer, pointer + size * 8, workspace.copyIn(matrix), matrix.length / size, size);
      workspace.top = top;
    }
    return workspace.copyOut(pointer, 2 * size);
  });
  const norms = mapValues(sums.subarray(0, size), (sum) => Math.sqrt(sum / matrices.length));
  const maxima = sums.subarray(size);
  const isInRange = norms.every(
    (norm, j) => (norm > 1 / MAX_COLUMN_SCALE && norm < MAX_COLUMN_SCALE) || norm + maxima[j] === 0,
  );
  return isInRange ? { norms, maxima } : undefined;
}

function getRelativeError(roundingCount: number, isEstimate: boolean): number {
  return BOUND_MARGIN * UNIT_ROUNDOFF * (isEstimate ? 2 * Math.sqrt(roundingCount) : roundingCount);
}

/** Returns the offsets as float32 relative to their maximum, and a bound on the error of storing and adding them. */
export function convertOffsets(offsets: Float64Array): { floatOffsets: Float32Array; offsetError: number } {
  const finiteOffsets = offsets.filter(Number.isFinite);
  const maximum = findMaximum(finiteOffsets);
  const range = findMaximum(mapValues(finiteOffsets, (offset) => maximum - offset));
  const offsetError = MIN_ERROR_BOUND + 4 * UNIT_ROUNDOFF * range + 1e-12 * Math.abs(maximum);
  return { floatOffsets: Float32Array.from(offsets, (offset) => offset - maximum), offsetError };
}

/** Returns undefined unless exactly the first class has no weights, and the weights fit float32. */
export function packAffine(
  { weights, biases, origin }: AffineOperation,
  { roundsOrigin, isEstimate, allowsZeroOrigin }: PackingOptions,
): PackedOperation | undefined {
  const [size, classCount] = [origin.length, biases.length];
  const maxima = weights.length === (classCount - 1) * size && computeColumnNorms([weights], size)?.maxima;
  if (!maxima) return undefined;
  const roundingCount = size / 4 + 12;
  const correlatedError = CORRELATED_ERROR_FRACTION * getRelativeError(roundingCount, false);
  const slope = Math.max(getRelativeError(roundingCount, isEstimate), correlatedError);
  const originError = slope * computeDotProduct(maxima, mapValues(origin, Math.abs));
  const isCentered =
    !allowsZeroOrigin || !(originError < (isEstimate ? MAX_POSTERIOR_ORIGIN_ERROR : MAX_LABEL_ORIGIN_ERROR));
  const packedOrigin = isCentered ? (roundsOrigin ? Float32Array.from(origin) : origin) : undefined;
  const originShift = mapValues(origin, (value, j) => (packedOrigin?.[j] ?? 0) - value);
  const packed = withWorkspace((workspace, kernels) => {
    const length = Math.ceil(((classCount + 2) * (size + 7)) / 2);
    const [output, matrix] = [workspace.allocateZeros(length), workspace.allocate(classCount * size)];
    workspace.float64.set(maxima, matrix / 8);
    workspace.float64.set(weights, matrix / 8 + size);
    kernels.packWeights(output, matrix, classCount, size);
    return new Float32Array(workspace.copyOut(output, length).buffer);
  });
  return {
    origin: packedOrigin,
    weights: packed,
    biases: mapValues(biases, (bias, k) => bias + (k && computeDotProduct(getRow(weights, size, k - 1), originShift))),
    bounds: [slope, 0, 0],
  };
}

/** Returns undefined unless each class has its own factor, and their inverses fit float32. */
export function packTriangular(
  { centers, classCount, factors }: TriangularDistanceOperation,
  options: PackingOptions,
): PackedOperation | undefined {
  if (factors.length < classCount) return undefined;
  const size = centers.length / classCount;
  const inverses = factors.map((factor) => invertFactor(factor, size));
  const norms = computeColumnNorms(inverses, size)?.norms;
  if (!norms) return undefined;
  const scale = new Float32Array((size + 3) & ~3);
  scale.set(norms);
  const inverseScale = mapValues(scale.subarray(0, size), (value) => value && 1 / value);
  const average = averageCenters(centers, classCount);
  const origin = options.roundsOrigin ? Float32Array.from(average) : average;
  const centerOffsets = subtractRow(centers, Float64Array.from(origin));
  const factorBytes = withWorkspace((_, kernels) => kernels.getPackedByteLength(size, 4));
  const packed = new Float32Array((classCount * factorBytes) / 4);
  let [maxFactorNorm, maxBiasNorm] = [0, 0];
  inverses.forEach((inverse, k) =>
    withWorkspace((workspace, kernels) => {
      const [lower, biases, output] = [
        workspace.copyIn(inverse),
        workspace.allocate(size),
        workspace.allocate(factorBytes / 8),
      ];
      const magnitude = kernels.computeTriangleBiases(
        biases,
        lower,
        workspace.copyIn(getRow(centerOffsets, size, k)),
        size,
      );
      kernels.scaleMatrix(lower, size, size, 0, workspace.copyIn(inverseScale));
      kernels.packTriangle(output, lower, biases, size, 4);
      packed.set(workspace.float32.subarray(output / 4, (output + factorBytes) / 4), (k * factorBytes) / 4);
      const height = options.isEstimate ? 1 : size;
      for (let top = 0; top < size; top += height) {
        const [rows, rowBiases] = [lower + top * size * 8, biases + top * 8];
        maxFactorNorm = Math.max(maxFactorNorm, Math.sqrt(kernels.computeDotProduct(rows, rows, height * size)));
        maxBiasNorm = Math.max(
          maxBiasNorm,
          Math.sqrt(kernels.computeDotProduct(rowBiases, rowBiases, height)) + 1e-6 * magnitude,
        );
      }
    }),
  );
  // The largest row and the largest distance rarely coincide, so the estimate needs less margin than an affine one.
  const error = getRelativeError(size + 12, options.isEstimate) * (options.isEstimate ? 0.6 : 1);
  // A distance adds the squares of six rows at a time, of which the score takes half.
  const sumError = options.isEstimate ? getRelativeError(size / 6 + 4, true) / 2 : error;
  return {
    origin,
    scale,
    weights: packed,
    factorBytes,
    bounds: [error * maxFactorNorm, error * maxBiasNorm, sumError],
  };
}

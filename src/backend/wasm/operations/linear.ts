// Stages that are linear in the row.
import type { AffineOperation } from "../../../plan/scoring-plan.ts";
import { createTransposeStage } from "./softmax.ts";
import { chainStages, createStage, type Stage } from "./stage.ts";

/** Rows of a triangular matrix that are multiplied together. */
const BAND_HEIGHT = 8;
// Within these sizes, row-major scores are faster to compute directly than to transpose.
const MAX_SHORT_ROW_LENGTH = 32;
const MIN_SHORT_ROW_OUTPUT_COUNT = 3;
/** While Σ|weight·origin| is below this, folding the origin into the bias changes a score by less than 1e-11. */
const MAX_FOLDED_MAGNITUDE = 2 ** 14;

export function createGatherStage(inputCount: number, columnIndices: Int32Array): Stage {
  const outputCount = columnIndices.length;
  return createStage(inputCount, outputCount, 0, (upload) => {
    const columns = upload(columnIndices);
    return (kernels, input, rowCount, output) => {
      kernels.gatherColumns(output, input, rowCount, inputCount, columns, outputCount);
      return kernels.isAllFinite(input, rowCount * inputCount);
    };
  });
}

export function createCenterStage(origin: Float64Array, scale?: Float64Array): Stage {
  const size = origin.length;
  return createStage(size, size, 0, (upload) => {
    const [originPointer, scalePointer] = [upload(origin), scale ? upload(scale) : 0];
    return (kernels, input, rowCount, output) => {
      kernels.centerRows(output, input, size, rowCount, size, originPointer, scalePointer);
      return 1;
    };
  });
}

export function createProjectStage(
  matrix: Float64Array,
  outputCount: number,
  inputCount: number,
  isLowerTriangular = false,
): Stage {
  const bandHeight = isLowerTriangular ? BAND_HEIGHT : outputCount;
  return createStage(inputCount, outputCount, 0, (upload) => {
    const matrixPointer = upload(matrix);
    return (kernels, input, rowCount, output) => {
      for (let top = 0; top < outputCount; top += bandHeight) {
        const height = Math.min(bandHeight, outputCount - top);
        const band = matrixPointer + top * inputCount * 8;
        const depth = isLowerTriangular ? top + height : inputCount;
        kernels.projectRows(output + top * 8, outputCount, input, inputCount, rowCount, band, height, depth);
      }
      return 1;
    };
  });
}

function createScoreStage(weights: Float64Array, biases: Float64Array, inputCount: number): Stage {
  const outputCount = biases.length;
  const unweightedCount = outputCount - weights.length / inputCount;
  return createStage(inputCount, outputCount, 0, (upload) => {
    const [weightsPointer, biasesPointer] = [upload(weights), upload(biases)];
    return (kernels, input, rowCount, output) => {
      kernels.computeAffineScores(
        output,
        input,
        rowCount,
        inputCount,
        weightsPointer,
        biasesPointer,
        outputCount,
        unweightedCount,
      );
      return 1;
    };
  });
}

/** As `createScoreStage`, with row-major results, which it checks. */
function createRowMajorScoreStage(weights: Float64Array, biases: Float64Array, inputCount: number): Stage {
  const outputCount = biases.length;
  if (inputCount > MAX_SHORT_ROW_LENGTH || outputCount < MIN_SHORT_ROW_OUTPUT_COUNT)
    return chainStages(createScoreStage(weights, biases, inputCount), createTransposeStage(outputCount));
  const strips = new Float64Array((outputCount + 3) * (inputCount + 1));
  biases.forEach((bias, k) => {
    const start = (k & ~3) * (inputCount + 1) + (k & 3);
    // Negative for an output without weights.
    const weightStart = weights.length - (outputCount - k) * inputCount;
    strips[start] = bias;
    for (let j = 0; j < inputCount; j++) strips[start + 4 * (j + 1)] = weights[weightStart + j] ?? 0;
  });
  return createStage(inputCount, outputCount, 0, (upload) => {
    const matrix = upload(strips);
    return (kernels, input, rowCount, output) => {
      kernels.mapShortRows(output, input, rowCount, inputCount, matrix, outputCount);
      return kernels.isAllFinite(output, rowCount * outputCount);
    };
  });
}

/** Folds the origin into the biases, which saves a centering pass, unless that would lose digits. */
export function createAffineStage({ weights, biases, origin }: AffineOperation, isRowMajor = false): Stage {
  const createProductStage = isRowMajor ? createRowMajorScoreStage : createScoreStage;
  const size = origin.length;
  const foldedBiases = biases.slice();
  for (let start = 0, k = biases.length - weights.length / size; start < weights.length; start += size, k++) {
    let magnitude = 0;
    let originScore = 0;
    for (let j = 0; j < size; j++) {
      const term = weights[start + j] * origin[j];
      magnitude += Math.abs(term);
      originScore += term;
    }
    if (magnitude > MAX_FOLDED_MAGNITUDE)
      return chainStages(createCenterStage(origin), createProductStage(weights, biases, size));
    foldedBiases[k] -= originScore;
  }
  return createProductStage(weights, foldedBiases, size);
}

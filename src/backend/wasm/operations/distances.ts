// Stages that write squared distances from each class center.
import { averageCenters, getRow, mapValues, subtractRow } from "../../../data/matrix.ts";
import type { LowRankDistanceOperation, TriangularDistanceOperation } from "../../../plan/scoring-plan.ts";
import { invertFactor, loadInverse } from "../cholesky.ts";
import { withWorkspace } from "../workspace.ts";
import { createCenterStage, createProjectStage } from "./linear.ts";
import { chainStages, createStage, evaluateStage, type Stage } from "./stage.ts";

/**
 * Rows are centered once for all classes, which adds an error of 1e-16·Σ|inverse|·|center − origin| to each whitened
 * value. A class for which that sum exceeds this limit centers the rows separately.
 */
const MAX_SHARED_ORIGIN_MAGNITUDE = 256;

/** The metric |factor⁻¹·diag(roots)·x|² on `size` columns from `start`. */
interface Metric {
  readonly start: number;
  readonly size: number;
  readonly factor: Float64Array;
  readonly roots?: Float64Array;
}

export function createDiagonalDistanceStage(
  centers: Float64Array,
  classCount: number,
  precisions?: Float64Array,
): Stage {
  const size = centers.length / classCount;
  const weights = precisions ?? new Float64Array(size).fill(1);
  const weightStride = weights.length > size ? size : 0;
  return createStage(size, classCount, 0, (upload) => {
    const [centersPointer, weightsPointer] = [upload(centers), upload(weights)];
    return (kernels, input, rowCount, output) => {
      kernels.computeDiagonalDistances(
        output,
        input,
        rowCount,
        size,
        centersPointer,
        classCount,
        weightsPointer,
        weightStride,
      );
      return 1;
    };
  });
}

/** Inverts and packs a metric in one call, with biases for `centerOffset` if they are small enough. */
function packMetric(
  { size, factor, roots }: Metric,
  centerOffset: Float64Array,
): { packed: Float64Array; usesSharedOrigin: boolean } {
  return withWorkspace((workspace, kernels) => {
    const inverse = loadInverse(workspace, factor, size, roots);
    const length = kernels.getPackedByteLength(size, 8) / 8;
    const [packed, biases] = [workspace.allocate(length), workspace.allocate(size)];
    const magnitude = kernels.computeTriangleBiases(biases, inverse, workspace.copyIn(centerOffset), size);
    const usesSharedOrigin = magnitude <= MAX_SHARED_ORIGIN_MAGNITUDE;
    if (!usesSharedOrigin) kernels.fillVector(biases, size, 0);
    kernels.packTriangle(packed, inverse, biases, size, 8);
    return { packed: workspace.copyOut(packed, length), usesSharedOrigin };
  });
}

function createPerClassStage(centers: Float64Array, metrics: readonly Metric[]): Stage {
  const classCount = metrics.length;
  const inputCount = centers.length / classCount;
  const origin = averageCenters(centers, classCount);
  const centerOffsets = subtractRow(centers, origin);
  const parts = metrics.map((metric, k) => {
    const { start, size } = metric;
    const centerOffset = getRow(centerOffsets, inputCount, k).subarray(start, start + size);
    return { k, start, size, ...packMetric(metric, centerOffset) };
  });
  // A class that centers the rows separately overwrites the shared tiles.
  parts.sort((a, b) => Number(b.usesSharedOrigin) - Number(a.usesSharedOrigin));
  // A window of one row is padded to a tile of four.
  return createStage(inputCount, classCount, 4 * (inputCount + 2), (upload) => {
    const [originPointer, centersPointer] = [upload(origin), upload(centers)];
    const factors = parts.map(({ packed }) => upload(packed));
    return (kernels, input, rowCount, output, sums) => {
      const tiles = sums + ((rowCount + 3) & ~3) * 8;
      kernels.packRowTiles(tiles, input, inputCount, rowCount, inputCount, originPointer);
      for (let i = 0; i < classCount; i++) {
        const { k, start, size, usesSharedOrigin } = parts[i];
        const distances = output + k * rowCount * 8;
        if (usesSharedOrigin) {
          kernels.computeTriangularDistances(
            distances,
            tiles + start * 32,
            inputCount,
            rowCount,
            size,
            factors[i],
            sums,
          );
        } else {
          const center = centersPointer + (k * inputCount + start) * 8;
          kernels.packRowTiles(tiles, input + start * 8, inputCount, rowCount, size, center);
          kernels.computeTriangularDistances(distances, tiles, size, rowCount, size, factors[i], sums);
        }
      }
      return 1;
    };
  });
}

/** With one metric for all classes, each row is whitened once after `mapping`, and the distances are Euclidean. */
function createSharedStage(
  mapping: Stage,
  { size, factor, roots }: Metric,
  centers: Float64Array,
  classCount: number,
): Stage {
  const whitening = chainStages(mapping, createProjectStage(invertFactor(factor, size, roots), size, size, true));
  return chainStages(whitening, createDiagonalDistanceStage(evaluateStage(whitening, centers, classCount), classCount));
}

export function createTriangularDistanceStage({ centers, classCount, factors }: TriangularDistanceOperation): Stage {
  const size = centers.length / classCount;
  const metrics = factors.map((factor) => ({ start: 0, size, factor }));
  if (factors.length === classCount) return createPerClassStage(centers, metrics);
  return createSharedStage(createCenterStage(getRow(centers, size, 0)), metrics[0], centers, classCount);
}

export function createLowRankDistanceStage({
  centers,
  classCount,
  scale,
  basis,
  parts,
}: LowRankDistanceOperation): Stage {
  const size = scale.length;
  const metrics = parts.map((part) => ({ ...part, size: part.roots.length }));
  const toRowSpace = chainStages(
    createCenterStage(getRow(centers, size, 0), scale),
    createProjectStage(basis, basis.length / size, size),
  );
  const explained =
    parts.length === 1
      ? createSharedStage(toRowSpace, metrics[0], centers, classCount)
      : chainStages(toRowSpace, createPerClassStage(evaluateStage(toRowSpace, centers, classCount), metrics));
  const euclidean = createDiagonalDistanceStage(
    centers,
    classCount,
    mapValues(scale, (value) => value * value),
  );
  return createStage(size, classCount, classCount + explained.scratchLength, (upload) => {
    const [runExplained, runEuclidean] = [explained.bind(upload), euclidean.bind(upload)];
    return (kernels, input, rowCount, output, scratch) => {
      runExplained(kernels, input, rowCount, output, scratch);
      runEuclidean(kernels, input, rowCount, scratch, 0);
      for (let k = 0, offset = 0; k < classCount; k++, offset += rowCount * 8) {
        kernels.applyWoodbury(output + offset, scratch + offset, rowCount, 1, (parts[k] ?? parts[0]).ridge);
      }
      return 1;
    };
  });
}

// Stages of the Yeo-Johnson transform.
import { gatherColumns, mapValues, scatterColumns } from "../../../data/matrix.ts";
import type { PowerTransform, TransformedDensityOperation } from "../../../plan/scoring-plan.ts";
import { sumLogs } from "../products.ts";
import { createStage, type Stage } from "./stage.ts";

/** The signed logarithms stay at element 1 of the scratch, where an overrun of the output by one element cannot reach them. */
export function createPowerStage({ origin, scale, lambdas }: PowerTransform): Stage {
  const size = origin.length;
  return createStage(size, size, size + 2, (upload) => {
    const [originPointer, scalePointer, lambdasPointer] = [origin, scale, lambdas].map(upload);
    return (kernels, input, rowCount, output, scratch) => {
      kernels.computeSignedLogs(scratch + 8, input, rowCount, size, originPointer, scalePointer);
      kernels.applyPowers(output, scratch + 8, rowCount, size, lambdasPointer);
      return 1;
    };
  });
}

/** The log Jacobian of a column is ln(scale) + (λ − 1)·t, for its signed logarithm t. */
export function createTransformedDensityStage(operation: TransformedDensityOperation, density: Stage): Stage {
  const { scale, lambdas, columnIndices, classCount } = operation;
  const size = scale.length;
  const power = createPowerStage(operation);
  const weights = scatterColumns(
    mapValues(columnIndices, (j) => lambdas[j] - 1),
    1,
    size,
    columnIndices,
  );
  const bias = Float64Array.of(sumLogs(gatherColumns(scale, size, columnIndices)));
  const scratchLength = size + 2 + Math.max(power.scratchLength, density.scratchLength);
  return createStage(size, classCount, scratchLength, (upload) => {
    const [runPower, runDensity] = [power.bind(upload), density.bind(upload)];
    const [weightsPointer, biasPointer] = [upload(weights), upload(bias)];
    return (kernels, input, rowCount, output, transformed) => {
      const jacobians = transformed + rowCount * size * 8;
      const scratch = jacobians + rowCount * 16;
      runPower(kernels, input, rowCount, transformed, scratch);
      kernels.computeAffineScores(jacobians, scratch + 8, rowCount, size, weightsPointer, biasPointer, 1, 0);
      if (!runDensity(kernels, transformed, rowCount, output, scratch)) return 0;
      for (let k = 0; k < classCount; k++) kernels.addScaled(output + k * rowCount * 8, jacobians, rowCount, 1);
      return 1;
    };
  });
}

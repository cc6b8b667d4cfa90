import { findMaximum } from "../../../data/matrix.ts";
import type { MarginalOperation } from "../../../plan/scoring-plan.ts";
import { createPowerStage } from "./power.ts";
import { createStage, type Stage } from "./stage.ts";

/** `complete` is the stage of the operation's own `operations`. */
export function createMarginalStage(operation: MarginalOperation, complete: Stage): Stage {
  const { origin, columnIndices, precisions, gradients, factor, logFactor, shifts, classCount, maxMissingCount } =
    operation;
  const maxRank = findMaximum(Float64Array.from(precisions, ({ rank }) => rank));
  const [inputCount, size, centerCount] = [origin.length, columnIndices.length, classCount / precisions.length];
  // It is uploaded like a constant because its length does not depend on the row count.
  const work = new Float64Array(2 * size + (maxMissingCount + 1) * (maxMissingCount + centerCount + maxRank + 11));
  // The raw rows tell what is missing, since the transform of a huge value is NaN too.
  const power = operation.transform && createPowerStage(operation.transform);
  return createStage(inputCount, classCount, 2 * inputCount + classCount + 4 + complete.scratchLength, (upload) => {
    const [runPower, runComplete] = [power?.bind(upload), complete.bind(upload)];
    const [originPointer, columns, gradientsPointer, shiftsPointer, workPointer, ...precisionPointers] = [
      origin,
      columnIndices,
      gradients,
      shifts,
      work,
      ...precisions.map(({ values }) => values),
    ].map(upload);
    return (kernels, input, rowCount, output, filled) => {
      const values = filled + rowCount * inputCount * 8;
      runPower?.(kernels, input, rowCount, filled, values);
      kernels.fillMissingValues(filled, power ? filled : input, input, rowCount, inputCount, originPointer);
      if (!runComplete(kernels, filled, rowCount, values, values + rowCount * (classCount + 2) * 8)) return 0;
      // prettier-ignore
      precisionPointers.forEach((precision, k) => kernels.computeMarginalTerms(
        output + k * rowCount * 8, filled, input, rowCount, inputCount, originPointer, columns, size, precision, precisions[k].rank, gradientsPointer + k * size * 8,
        centerCount, factor, logFactor, shiftsPointer + k * 8, Number(operation.isRelative), workPointer,
      ));
      if (logFactor === 0) kernels.applyWoodbury(output, values, rowCount * classCount, -1, 1);
      else kernels.addScaled(output, values, rowCount * classCount, 1);
      return 1;
    };
  });
}

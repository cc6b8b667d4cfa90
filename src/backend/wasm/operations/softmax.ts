// Stages that read scores in the layout [class][row]. Those that write final results reject scores that are not finite.
import type { ReduceOperation, RescaleOperation } from "../../../plan/scoring-plan.ts";
import { createStage, type RunStage, type Stage } from "./stage.ts";

export function createRescaleStage({ factor, shifts }: RescaleOperation): Stage {
  const classCount = shifts.length;
  return createStage(classCount, classCount, 0, (upload) => {
    const shiftsPointer = upload(shifts);
    return (kernels, input, rowCount, output) => {
      kernels.rescaleScores(output, input, rowCount, classCount, factor, shiftsPointer);
      return 1;
    };
  });
}

/** Returns the stage that writes the scores in row-major order. */
export function createTransposeStage(classCount: number): Stage {
  return createStage(classCount, classCount, 0, () => (kernels, input, rowCount, output) => {
    kernels.transposeMatrix(output, classCount, input, rowCount, classCount, rowCount);
    return kernels.isAllFinite(input, rowCount * classCount);
  });
}

export function createReduceStage({ type, offsets }: ReduceOperation): Stage {
  const classCount = offsets.length;
  const scratchLength = { argMax: 0, softmax: 1, logSoftmax: classCount + 1 }[type];
  return createStage(classCount, type === "argMax" ? 1 : classCount, scratchLength, (upload): RunStage => {
    const offsetsPointer = upload(offsets);
    if (type === "argMax") {
      return (kernels, input, rowCount, output) =>
        kernels.computeArgMax(output, input, rowCount, classCount, offsetsPointer);
    }
    if (type === "softmax") {
      return (kernels, input, rowCount, output) =>
        kernels.computeSoftmax(output, input, rowCount, classCount, offsetsPointer);
    }
    return (kernels, input, rowCount, output, scratch) =>
      kernels.computeLogSoftmax(output, input, rowCount, classCount, offsetsPointer, scratch);
  });
}

export function createDifferenceStage(): Stage {
  return createStage(2, 1, 0, () => (kernels, input, rowCount, output) => {
    kernels.centerRows(output, input + rowCount * 8, rowCount, 1, rowCount, input, 0);
    return kernels.isAllFinite(output, rowCount);
  });
}

// Leave-one-out posteriors for the rows of one class. assembly/cross-validation/downdate.ts has the formulas.
import type { Operation, ScoringPlan } from "../../plan/scoring-plan.ts";
import { CompiledPlan } from "./compiled-plan.ts";
import { createFittingStage } from "./fitting.ts";
import { compileOperations } from "./operations/compile.ts";
import { chainStages, type Stage } from "./operations/stage.ts";

/** Diagonal covariances B. `precisions` has one row for all classes, or one per class. */
export interface DiagonalMetric {
  readonly means: Float64Array;
  readonly precisions: Float64Array;
}

/** Operations that give squared distances under each full covariance B, up to `scales`. */
export interface FullMetric {
  /** From each class mean. */
  readonly distances: readonly Operation[];
  /** One value that is added to every distance. It is set if and only if all classes share one B. */
  readonly commonDistance?: readonly Operation[];
  /** δᵀB⁻¹δ per class, if the covariances of other classes change too. */
  readonly leverages?: readonly Operation[];
  /** δᵀB⁻¹δ for the rows' class, if `distances` does not give it. */
  readonly classLeverage?: readonly Operation[];
  readonly scales: Float64Array;
  /** The distance between the mean of the rows' class and each class mean. */
  readonly meanDistances: Float64Array;
}

/** The conditions under which the closed form rejects a row. */
export interface DowndateStabilityCheck {
  readonly minVarianceRatio: number;
  /** A row is rejected if its value in `column` differs from `center` by at least a positive `maxDeviation`. */
  readonly column: number;
  readonly center: number;
  readonly maxDeviation: number;
}

/** The effect of removing a row, for δ = row − class mean. Each array has one element per class. */
export interface Downdate {
  readonly classIndex: number;
  /** The row is residualScale·δ from the new class mean. */
  readonly residualScale: number;
  /** A covariance becomes B − coefficient·δδᵀ. */
  readonly coefficients: Float64Array;
  /** log det B. */
  readonly logDeterminants: Float64Array;
  readonly metric: DiagonalMetric | FullMetric;
}

// The next two stages write K scores, followed by each row's minimum variance ratio.

function createFullStage(downdate: Downdate, metric: FullMetric, size: number): Stage {
  const { classIndex, residualScale, coefficients, logDeterminants } = downdate;
  const { scales, meanDistances, commonDistance } = metric;
  const classCount = coefficients.length;
  const stages = [metric.distances, commonDistance, metric.leverages, metric.classLeverage].map(
    (operations) => operations && compileOperations(size, operations),
  );
  const scratchLength = 2 * classCount + 1 + Math.max(...stages.map((stage) => stage?.scratchLength ?? 0));
  return createFittingStage(size, classCount + 1, scratchLength, (upload) => {
    const [runDistances, runCommon, runLeverages, runClassLeverage] = stages.map((stage) => stage?.bind(upload));
    return (kernels, input, rowCount, output, distances) => {
      const step = rowCount * 8;
      const [leverages, scratch] = [distances + classCount * step, distances + (2 * classCount + 1) * step];
      const classLeverage = runClassLeverage ? scratch - step : distances + classIndex * step;
      const varianceRatios = output + classCount * step;
      runDistances!(kernels, input, rowCount, distances, scratch);
      (runCommon ?? runLeverages)?.(kernels, input, rowCount, leverages, scratch);
      runClassLeverage?.(kernels, input, rowCount, classLeverage, scratch);
      if (runCommon)
        for (let k = 0; k < classCount; k++) kernels.addScaled(distances + k * step, leverages, rowCount, 1);
      kernels.fillVector(varianceRatios, rowCount, 1);
      for (let k = 0; k < classCount; k++) {
        const isRowClass = k === classIndex;
        kernels.downdateScores(
          output + k * step,
          varianceRatios,
          isRowClass ? classLeverage : distances + k * step,
          runLeverages && !isRowClass ? leverages + k * step : classLeverage,
          rowCount,
          scales[k],
          isRowClass ? 0 : meanDistances[k],
          coefficients[k],
          isRowClass ? residualScale : 1,
          logDeterminants[k],
          Number(!runCommon && coefficients[k] > 0),
        );
      }
      return 1;
    };
  });
}

function createDiagonalStage(downdate: Downdate, { means, precisions }: DiagonalMetric, size: number): Stage {
  const { classIndex, residualScale, coefficients, logDeterminants } = downdate;
  const classCount = coefficients.length;
  const isShared = Number(precisions.length === size);
  return createFittingStage(size, classCount + 1, size + 1, (upload) => {
    const [meansPointer, precisionsPointer, coefficientsPointer, shifts] = [
      means,
      precisions,
      coefficients,
      logDeterminants,
    ].map(upload);
    return (kernels, input, rowCount, output, scratch) => {
      const varianceRatios = output + classCount * rowCount * 8;
      kernels.fillVector(varianceRatios, rowCount, 1);
      // prettier-ignore
      kernels.downdateDiagonal(
        output, varianceRatios, input, rowCount, size, meansPointer, classCount, classIndex,
        precisionsPointer, isShared, coefficientsPointer, shifts, residualScale, scratch,
      );
      return 1;
    };
  });
}

/**
 * Compiles softmax(scoreFactor·log-likelihoods + offsets) for rows mapped by `prefix`. The first posterior of a row that
 * fails `check` is −1.
 */
export function compileDowndate(
  prefix: ScoringPlan,
  downdate: Downdate,
  check: DowndateStabilityCheck,
  scoreFactor: number,
  offsets: Float64Array,
): CompiledPlan {
  const { minVarianceRatio, column, center, maxDeviation } = check;
  const { metric } = downdate;
  const classCount = offsets.length;
  const mapping = prefix.operations.length > 0 ? compileOperations(prefix.inputCount, prefix.operations) : undefined;
  const size = mapping?.outputCount ?? prefix.inputCount;
  const scoring =
    "precisions" in metric ? createDiagonalStage(downdate, metric, size) : createFullStage(downdate, metric, size);
  const stage = createFittingStage(size, classCount, classCount + 2 + scoring.scratchLength, (upload) => {
    const [runScoring, offsetsPointer] = [scoring.bind(upload), upload(offsets)];
    return (kernels, input, rowCount, output, scores) => {
      const varianceRatios = scores + classCount * rowCount * 8;
      runScoring(kernels, input, rowCount, scores, varianceRatios + 2 * rowCount * 8);
      const isFinite = kernels.isAllFinite(scores, classCount * rowCount);
      // prettier-ignore
      const hasRejectedRow = kernels.rejectUnstableRows(
        scores, varianceRatios, rowCount, classCount, minVarianceRatio, input + column * 8, size, center, maxDeviation, isFinite,
      );
      if (scoreFactor !== 1) kernels.setAffine(scores, scores, classCount * rowCount, scoreFactor, 0);
      kernels.computeSoftmax(output, scores, rowCount, classCount, offsetsPointer);
      if (hasRejectedRow) kernels.markRejectedRows(output, varianceRatios, rowCount, classCount);
      return 1;
    };
  });
  return new CompiledPlan(mapping ? chainStages(mapping, stage) : stage);
}

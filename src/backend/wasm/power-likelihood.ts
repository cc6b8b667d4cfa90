import type { Dataset } from "../../data/dataset.ts";
import { mapValues } from "../../data/matrix.ts";
import type { PowerTransform } from "../../plan/scoring-plan.ts";
import { withFittingWorkspace } from "./fitting.ts";

/** Each column's log-likelihood, up to a constant, under the Yeo-Johnson transform with one of `lambdas`. */
export type PowerLikelihood = (lambdas: Float64Array) => Float64Array;

/**
 * Calls `search` with the likelihood of Gaussian classes that share a variance.
 * `values` are the dataset's rows, with NaN where one is missing.
 */
export function withPowerLikelihood<T>(
  { table: { rowCount, columnCount }, classes, classIndices, weights }: Dataset,
  values: Float64Array,
  { origin, scale }: Omit<PowerTransform, "lambdas">,
  search: (computeLikelihoods: PowerLikelihood) => T,
): T {
  return withFittingWorkspace((workspace, kernels) => {
    const [rows, logs] = [workspace.copyIn(values), workspace.allocate(values.length)];
    const [classesPointer, weightsPointer] = [
      workspace.copyIn(Int32Array.from(classIndices)),
      workspace.copyIn(weights),
    ];
    const recordsLength = 3 * columnCount * classes.length;
    const [records, lambdasPointer] = [workspace.allocate(recordsLength), workspace.allocate(columnCount)];
    kernels.computeSignedLogs(logs, rows, rowCount, columnCount, workspace.copyIn(origin), workspace.copyIn(scale));

    /** Returns, for each column, the sum over the classes of `getTerm`. */
    function sumRecords(matrix: number, ...getTerms: ((record: number) => number)[]): Float64Array[] {
      kernels.fillVector(records, recordsLength, 0);
      kernels.accumulateObserved(records, matrix, rowCount, columnCount, classesPointer, weightsPointer);
      return getTerms.map((getTerm) =>
        mapValues(origin, (_, j) => {
          let sum = 0;
          for (let i = 3 * j; i < recordsLength; i += 3 * columnCount) sum += getTerm(records / 8 + i);
          return sum;
        }),
      );
    }

    const { float64 } = workspace;
    const [totalWeights, logSums] = sumRecords(
      logs,
      (record) => float64[record],
      (record) => float64[record] * float64[record + 1],
    );
    const logScales = mapValues(scale, (value) => kernels.computeLog(value));
    return search((lambdas) => {
      float64.set(lambdas, lambdasPointer / 8);
      kernels.applyPowers(rows, logs, rowCount, columnCount, lambdasPointer);
      const [scatters] = sumRecords(rows, (record) => float64[record + 2]);
      return mapValues(
        scatters,
        (scatter, j) =>
          totalWeights[j] * (logScales[j] - 0.5 * kernels.computeLog(scatter)) + (lambdas[j] - 1) * logSums[j],
      );
    });
  });
}

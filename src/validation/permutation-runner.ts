// Cross-validates one permutation of the labels. It runs unchanged on the calling thread and on workers.
import { withPrecision } from "../backend/wasm/precision.ts";
import { sumMatrices } from "../backend/wasm/products.ts";
import { createIndexArray } from "../data/types.ts";
import { runWithErrorContext } from "../errors/error.ts";
import type { Moments } from "../plan/pass.ts";
import { computeAccuracy } from "../statistics/metrics.ts";
import { computeBetweenScatter, getClassWeights } from "../statistics/moments.ts";
import { canCacheMoments, computeAllFoldMoments, createComplementMomentsGetter } from "./complement-moments.ts";
import { usesFoldMoments, type FoldInput } from "./fold-runner.ts";
import { runFoldSteps } from "./fold-steps.ts";
import type { Permutation } from "./permutations.ts";

/** A subtraction that leaves less than this fraction of a column's sum of squares has lost too many digits. */
const MIN_WITHIN_FRACTION = 1e-2;
/** With fewer columns, the pooled scatter costs no more than the variances. */
const MIN_REUSE_COLUMN_COUNT = 8;

export interface PermutationTask extends Permutation {
  readonly index: number;
  /** For each fold. */
  readonly excludedColumns: readonly number[][];
}

/** Returns the total scatter of each fold's training rows, which does not depend on the labels. */
function computeTotalScatters(input: FoldInput): Float64Array[] {
  const { dataset, foldCount } = input;
  const unlabeled = { ...dataset, classes: [0], classIndices: createIndexArray(dataset.table.rowCount, 1) };
  const foldMoments = computeAllFoldMoments(unlabeled, input, "pooled");
  const getTrainingMoments = createComplementMomentsGetter((start, end) => foldMoments.slice(start, end), foldCount);
  return foldMoments.map((_, fold) => getTrainingMoments(fold).scatters[0]);
}

/**
 * Returns pooled moments from diagonal ones, as the total scatter minus that between the classes. If that is inaccurate,
 * it returns the diagonal moments, so that the fit reads the rows.
 */
function derivePooledMoments(moments: Moments, totalScatter: Float64Array): Moments {
  const { classes, columnCount } = moments;
  // Relative to one origin, so that a large mean loses no digits.
  const means = new Float64Array(classes.length * columnCount);
  classes.forEach(({ origin, offset }, k) => {
    for (let j = 0; j < columnCount; j++) means[k * columnCount + j] = origin[j] - classes[0].origin[j] + offset[j];
  });
  const scatter = sumMatrices([totalScatter, computeBetweenScatter(means, getClassWeights(moments))], [1, -1]);
  for (let i = 0; i < scatter.length; i += columnCount + 1)
    if (!(scatter[i] >= MIN_WITHIN_FRACTION * totalScatter[i])) return moments;
  return { ...moments, form: "pooled", scatters: [scatter] };
}

export class PermutationRunner {
  readonly #input: FoldInput;
  #totalScatters: Float64Array[] | undefined;

  constructor(input: FoldInput) {
    this.#input = input;
  }

  /** Returns the cross-validated accuracy. With a shared covariance it reads the rows in O(np), instead of O(np²). */
  scorePermutation({ index, classIndices, folds, excludedColumns }: PermutationTask): number {
    const { dataset: observed, form, foldCount, settings } = this.#input;
    const dataset = { ...observed, classIndices };
    const input = { ...this.#input, ...folds, dataset, getExcludedColumns: (fold: number) => excludedColumns[fold] };
    const reusesScatters =
      form === "pooled" &&
      !folds &&
      usesFoldMoments(input) &&
      dataset.table.columnCount >= MIN_REUSE_COLUMN_COUNT &&
      canCacheMoments(dataset, foldCount, form);
    const results = runWithErrorContext(`In permutation ${index} of the labels`, () => {
      if (!reusesScatters) return runFoldSteps(input);
      const scatters = (this.#totalScatters ??= withPrecision(settings.precision, () => computeTotalScatters(input)));
      return runFoldSteps({ ...input, form: "diagonal" }, (moments, fold) =>
        derivePooledMoments(moments, scatters[fold]),
      );
    });
    return computeAccuracy(dataset, results);
  }
}

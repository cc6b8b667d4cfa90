import { readInteger, readOptions } from "../data/options.ts";
import type { Data, Label, Labels } from "../data/types.ts";
import { readEstimatorKind } from "../estimators/options.ts";
import type { Kind } from "../model/kinds.ts";
import { readSeed } from "../statistics/folds.ts";
import { computeAccuracy } from "../statistics/metrics.ts";
import {
  addColumnSelection,
  getFoldOptionNames,
  readCrossValidationInputs,
  type FoldOptions,
} from "./cross-validate.ts";
import { runFoldSteps, type CrossValidationInput } from "./fold-steps.ts";
import type { ClassifierType, FitOptionsOf } from "./held-out.ts";
import { PermutationRunner, type PermutationTask } from "./permutation-runner.ts";
import { createPermutationGenerator } from "./permutations.ts";

const DEFAULT_PERMUTATION_COUNT = 999;
const MAX_PERMUTATION_COUNT = 1_000_000;
/** Accuracies that differ by less are equal sums of weights in different orders. */
const TIE_TOLERANCE = 1e-12;

/** The options of `permutationTest`, in addition to those of the fit. `seed` also determines the permutations. */
export interface PermutationOptions<L extends Label = Label, D extends Data = Data> extends Omit<
  FoldOptions<L, D>,
  "repeats"
> {
  /** Default: 999. */
  readonly permutationCount?: number;
}

/** The result of `permutationTest`. */
export interface PermutationTest {
  /** (1 + the number of null accuracies that reach `accuracy`) / (1 + `permutationCount`). */
  p: number;
  /** The accuracy that `crossValidate` returns. */
  accuracy: number;
  /** The cross-validated accuracy under each permutation of the labels. */
  nullAccuracies: number[];
}

export interface PermutationInput {
  readonly observed: CrossValidationInput;
  readonly permutationCount: number;
  /** Must be called for the indices 0, 1, … in order. */
  createTask(index: number): PermutationTask;
}

export function getPermutationOptionNames(kind: Kind): string[] {
  return ["permutationCount", ...getFoldOptionNames(kind).filter((name) => name !== "repeats")];
}

/** `observed` is the result of `readCrossValidationInputs` for `X` and `options`. */
export function readPermutationInput(
  observed: CrossValidationInput,
  X: unknown,
  options: Record<string, unknown>,
): PermutationInput {
  const { select } = options;
  const permutationCount =
    readInteger("permutationCount", options.permutationCount, 1, MAX_PERMUTATION_COUNT) ?? DEFAULT_PERMUTATION_COUNT;
  const createPermutation = createPermutationGenerator(observed.dataset, observed, readSeed(options.seed));
  return {
    observed,
    permutationCount,
    createTask(index) {
      const { classIndices, folds } = createPermutation();
      const permuted = { ...observed, ...folds, dataset: { ...observed.dataset, classIndices } };
      const { foldCount, getExcludedColumns } = addColumnSelection(permuted, X, select);
      const excludedColumns = Array.from({ length: foldCount }, (_, fold) => getExcludedColumns(fold));
      return { index, classIndices, folds, excludedColumns };
    },
  };
}

export function summarizePermutations(accuracy: number, nullAccuracies: number[]): PermutationTest {
  const reachingCount = nullAccuracies.filter((value) => value >= accuracy - TIE_TOLERANCE).length;
  return { p: (1 + reachingCount) / (1 + nullAccuracies.length), accuracy, nullAccuracies };
}

/** Tests whether the cross-validated accuracy exceeds chance, by repeating the cross-validation on permuted labels. */
export function permutationTest<L extends Label, D extends Data = Data, E extends ClassifierType = ClassifierType>(
  estimator: E,
  X: D,
  y: Labels<L>,
  rawOptions?: FitOptionsOf<E> & PermutationOptions<L, D>,
): PermutationTest {
  const kind = readEstimatorKind(estimator, true);
  const options = readOptions(rawOptions, getPermutationOptionNames(kind), "permutationTest");
  const [observed] = readCrossValidationInputs(kind, X, y, options);
  const { permutationCount, createTask } = readPermutationInput(observed, X, options);
  const runner = new PermutationRunner(observed);
  return summarizePermutations(
    computeAccuracy(observed.dataset, runFoldSteps(observed)),
    Array.from({ length: permutationCount }, (_, index) => runner.scorePermutation(createTask(index))),
  );
}

// The label permutations of a permutation test.
import { computeLog } from "../backend/wasm/products.ts";
import { findWeightedRows, type Dataset } from "../data/dataset.ts";
import { sumValues } from "../data/matrix.ts";
import type { IndexArray } from "../data/types.ts";
import { findGroupRows, readFolds, type Folds } from "../statistics/folds.ts";
import { createShuffler, hashInteger } from "../statistics/random.ts";

/** Labels stay within their folds if that leaves this fraction of the logarithm of the number of permutations. */
const MIN_ENTROPY_FRACTION = 2 / 3;

export interface Permutation {
  readonly classIndices: IndexArray;
  /** Undefined if the folds are those of the observed labels. */
  readonly folds?: Folds;
}

/** Returns the logarithm of the number of distinct label permutations within `strata`. */
function computeEntropy(strata: readonly Int32Array[], { classIndices }: Dataset): number {
  return sumValues(
    strata.map((rows) => {
      const classSizes = new Map<number, number>();
      return rows.reduce((sum, row, i) => {
        const classSize = (classSizes.get(classIndices[row]) ?? 0) + 1;
        classSizes.set(classIndices[row], classSize);
        return sum + computeLog((i + 1) / classSize);
      }, 0);
    }),
  );
}

/**
 * Returns a function that gives the next permutation of the labels of positive weight. If a group has several labels,
 * they move within their groups. Otherwise they move between units: rows, or whole groups.
 *
 * The folds are balanced for the observed labels. Unbalanced folds lower the accuracy, so they would make every result
 * look significant. Labels therefore move only between units of equal size in the same fold. If that leaves too few
 * permutations, they move freely, and the folds are assigned again.
 */
export function createPermutationGenerator(dataset: Dataset, folds: Folds, seed: number): () => Permutation {
  const { classIndices: observed, weights } = dataset;
  const groupRows = findGroupRows(dataset)?.map((rows) => rows.filter((row) => weights?.[row] !== 0));
  const shuffle = createShuffler(hashInteger(seed + 1) >>> 0);
  function permuteLabels(strata: readonly Int32Array[]): IndexArray {
    const classIndices = observed.slice();
    for (const rows of strata) {
      const sourceRows = shuffle(rows.slice());
      for (let i = 0; i < rows.length; i++) classIndices[rows[i]] = observed[sourceRows[i]];
    }
    return classIndices;
  }
  if (groupRows?.some((rows) => rows.some((row) => observed[row] !== observed[rows[0]])))
    return () => ({ classIndices: permuteLabels(groupRows) });

  // A group is represented by its first row.
  const units = groupRows ? Int32Array.from(groupRows, (rows) => rows[0]) : findWeightedRows(dataset);
  const getStratumKey = (row: number, unit: number): number =>
    folds.foldIndices[row] + folds.foldCount * (groupRows?.[unit].length ?? 0);
  const foldStrata = Array.from(Map.groupBy(units, getStratumKey).values(), (rows) => Int32Array.from(rows));
  const isRestricted = computeEntropy(foldStrata, dataset) >= MIN_ENTROPY_FRACTION * computeEntropy([units], dataset);
  return () => {
    const classIndices = permuteLabels(isRestricted ? foldStrata : [units]);
    for (const rows of groupRows ?? []) for (const row of rows) classIndices[row] = classIndices[rows[0]];
    if (isRestricted || folds.foldIds) return { classIndices };
    return { classIndices, folds: readFolds({ ...dataset, classIndices }, { folds: folds.foldCount, seed }) };
  };
}

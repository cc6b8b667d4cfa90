// For each part of a dataset, the moments of all other rows. They are merged, never subtracted: subtraction loses every
// digit when the part has an outlier, and leaves noise in a column that is constant without it.
import { sumMatrices } from "../backend/wasm/products.ts";
import { selectRows, type Dataset } from "../data/dataset.ts";
import { createRange } from "../data/matrix.ts";
import { createIndexArray } from "../data/types.ts";
import type { Moments, ScatterForm } from "../plan/pass.ts";
import type { Folds } from "../statistics/folds.ts";
import { mergeMoments } from "../statistics/merge.ts";
import { computeMoments } from "../statistics/moments.ts";

/** The moments of all parts are cached if they need fewer float64 elements than this. */
const MAX_CACHE_LENGTH = 2 ** 26;
/** The objects of one class's moments need about as much memory as this many elements. */
const CLASS_OVERHEAD_LENGTH = 32;

/** Returns moments whose merge equals the moments of parts [start, end). */
export type PartMomentsGetter = (start: number, end: number) => readonly Moments[];

/** Returns the moments of every fold from one pass, which treats each class of each fold as a separate class. */
export function computeAllFoldMoments(
  dataset: Dataset,
  { foldIndices, foldCount }: Folds,
  form: ScatterForm,
): Moments[] {
  const { classes, classIndices } = dataset;
  const classCount = classes.length;
  const pairIndices = createIndexArray(foldIndices.length, foldCount * classCount);
  for (let i = 0; i < pairIndices.length; i++) pairIndices[i] = foldIndices[i] * classCount + classIndices[i];
  const pairs = { ...dataset, classes: [...createRange(foldCount * classCount)], classIndices: pairIndices };
  const all = computeMoments(pairs, form === "pooled" ? "perClass" : form);
  const indicesByFold = Map.groupBy(all.classes.keys(), (index) => Math.floor(all.classes[index].label / classCount));
  return Array.from(indicesByFold.values(), (indices) => {
    const scatters = indices.map((index) => all.scatters[index]);
    return {
      form,
      columnCount: all.columnCount,
      classes: indices.map((index) => ({
        ...all.classes[index],
        label: classes[all.classes[index].label % classCount],
      })),
      scatters: form === "pooled" ? [sumMatrices(scatters)] : scatters,
    };
  });
}

export function canCacheMoments(
  { table: { columnCount: p }, classes }: Dataset,
  partCount: number,
  form: ScatterForm,
): boolean {
  const scattersLength = { pooled: p * p, perClass: classes.length * p * p, diagonal: classes.length * p }[form];
  return partCount * (scattersLength + classes.length * (2 * p + CLASS_OVERHEAD_LENGTH)) <= MAX_CACHE_LENGTH;
}

/** Uses `cachedMoments` if they are set, and otherwise reads the rows of the parts on every call. */
export function createPartMomentsGetter(
  dataset: Dataset,
  form: ScatterForm,
  getPartRows: () => readonly Int32Array[],
  cachedMoments: readonly Moments[] | undefined,
): PartMomentsGetter {
  if (cachedMoments) return (start, end) => cachedMoments.slice(start, end);
  return (start, end) => [
    computeMoments(
      selectRows(
        dataset,
        Int32Array.from(
          getPartRows()
            .slice(start, end)
            .flatMap((rows) => [...rows]),
        ),
      ),
      form,
    ),
  ];
}

/**
 * Returns a function that gives the merge of `otherMoments` and all parts but one. It merges along a binary search path,
 * so m calls in order need m·log m merges, and no result depends on the earlier calls.
 */
export function createComplementMomentsGetter(
  getPartMoments: PartMomentsGetter,
  partCount: number,
  otherMoments: readonly Moments[] = [],
): (part: number) => Moments {
  const path = [{ start: 0, end: partCount, complement: otherMoments }];
  return (part) => {
    while (part < path.at(-1)!.start || part >= path.at(-1)!.end) path.pop();
    for (let node = path.at(-1)!; node.end - node.start > 1; node = path.at(-1)!) {
      const middle = (node.start + node.end) >>> 1;
      const [start, end] = part < middle ? [node.start, middle] : [middle, node.end];
      const sibling = part < middle ? getPartMoments(middle, node.end) : getPartMoments(node.start, middle);
      path.push({ start, end, complement: [mergeMoments([...node.complement, ...sibling])] });
    }
    return path.at(-1)!.complement[0];
  };
}

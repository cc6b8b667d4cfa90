// Assigns each row to the fold of a cross-validation in which it is held out.
import { countWeightedRows, type Dataset } from "../data/dataset.ts";
import { createRange, findMaximum, groupIndices } from "../data/matrix.ts";
import { readInteger, readPerRow } from "../data/options.ts";
import { convertBigInt, isList } from "../data/types.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { createShuffler } from "./random.ts";

const DEFAULT_FOLD_COUNT = 10;
const MAX_FOLD_ID = 2 ** 31 - 1;

export interface Folds {
  readonly foldCount: number;
  /** The fold of each row. */
  readonly foldIndices: Int32Array;
  /** The user's number for each row's fold, if the user assigned the folds. */
  readonly foldIds?: Int32Array;
}

/** Assigns folds round-robin, class after class, and shuffles them within each class. Rows of weight 0 come last. */
function assignStratifiedFolds(
  { classes, classIndices, weights }: Dataset,
  foldCount: number,
  seed: number,
): Int32Array {
  const strata = weights
    ? Int32Array.from(classIndices, (k, i) => (weights[i] > 0 ? k : classes.length))
    : classIndices;
  const next = new Int32Array(classes.length + 2);
  for (let i = 0; i < strata.length; i++) next[strata[i] + 1]++;
  const sequence = new Int32Array(strata.length);
  for (let i = 0, fold = 0; i < sequence.length; i++, fold = fold + 1 === foldCount ? 0 : fold + 1) sequence[i] = fold;
  const shuffle = createShuffler(seed);
  for (let k = 0; k <= classes.length; k++) shuffle(sequence.subarray(next[k], (next[k + 1] += next[k])));
  const foldIndices = new Int32Array(strata.length);
  for (let i = 0; i < strata.length; i++) foldIndices[i] = sequence[next[strata[i]]++];
  return foldIndices;
}

/** Returns the row indices of each group that has a row of positive weight. */
export function findGroupRows({ groups, weights }: Dataset): Int32Array[] | undefined {
  return (
    groups && groupIndices(groups, findMaximum(groups) + 1).filter((rows) => rows.some((row) => weights?.[row] !== 0))
  );
}

/** Assigns each group, largest first, to the fold with the least of its classes; in a tie, to the smallest fold. */
export function assignGroupFolds(
  { classes, classIndices, weights }: Dataset,
  groups: readonly Int32Array[],
  foldCount: number,
  seed: number,
): Int32Array {
  const weightedGroups = groups.map((rows) => (weights ? rows.filter((row) => weights[row] > 0) : rows));
  const classSizes = new Float64Array(classes.length);
  for (const rows of weightedGroups) for (const row of rows) classSizes[classIndices[row]]++;
  const order = createShuffler(seed)(createRange(groups.length));
  const assignedCounts = classes.map(() => new Float64Array(foldCount));
  const foldSizes = new Int32Array(foldCount);
  const costs = new Float64Array(foldCount);
  const foldIndices = new Int32Array(classIndices.length);
  for (const group of [...order].sort((a, b) => weightedGroups[b].length - weightedGroups[a].length)) {
    const countByClass = new Map<number, number>();
    for (const row of weightedGroups[group])
      countByClass.set(classIndices[row], (countByClass.get(classIndices[row]) ?? 0) + 1);
    costs.fill(0);
    for (const [k, count] of countByClass) {
      for (let fold = 0; fold < foldCount; fold++)
        costs[fold] += (count * assignedCounts[k][fold]) / classSizes[k] ** 2;
    }
    let best = 0;
    for (let fold = 1; fold < foldCount; fold++)
      if ((costs[fold] - costs[best] || foldSizes[fold] - foldSizes[best]) < 0) best = fold;
    for (const [k, count] of countByClass) assignedCounts[k][best] += count;
    foldSizes[best] += weightedGroups[group].length;
    for (const row of groups[group]) foldIndices[row] = best;
  }
  return foldIndices;
}

export function readSeed(value: unknown): number {
  return readInteger("seed", value, 0, Number.MAX_SAFE_INTEGER) ?? 0;
}

/** Reads a fold number for each row. The numbers need not be consecutive. */
function readAssignedFolds({ table, weights, groups }: Dataset, value: unknown): Folds {
  const values = readPerRow("folds", value, table.rowCount);
  const foldIds = new Int32Array(table.rowCount);
  const weightedIds = new Set<number>();
  const firstRows = new Int32Array(groups ? table.rowCount : 0).fill(-1);
  for (let row = 0; row < table.rowCount; row++) {
    const id = convertBigInt(values[row]);
    if (typeof id !== "number" || !Number.isInteger(id) || id < 0 || id > MAX_FOLD_ID)
      throw createInvalidValueError("folds", `an integer in [0, ${MAX_FOLD_ID}]`, id, {
        location: ` at row ${row}`,
        row,
      });
    foldIds[row] = id;
    if (weights?.[row] === 0) continue;
    weightedIds.add(id);
    if (!groups) continue;
    if (firstRows[groups[row]] < 0) firstRows[groups[row]] = row;
    const firstRow = firstRows[groups[row]];
    if (foldIds[firstRow] === id) continue;
    const hint = `Row ${firstRow} has the same value in groups, and a group must stay in one fold.`;
    throw createInvalidValueError("folds", foldIds[firstRow], id, { location: ` at row ${row}`, row, hint });
  }
  if (weightedIds.size < 2) throw createInvalidValueError("folds", "at least 2 distinct folds", weightedIds.size);
  const indexById = new Map(Array.from(Int32Array.from(weightedIds).sort(), (id, index) => [id, index]));
  // Every fit excludes a row of weight 0, so a fold of only such rows can join any other.
  return { foldCount: indexById.size, foldIndices: foldIds.map((id) => indexById.get(id) ?? 0), foldIds };
}

/** Returns the folds for the options `folds` and `seed`: as assigned, or stratified. Each has a row of positive weight. */
export function readFolds(dataset: Dataset, options: Record<string, unknown>): Folds {
  const seed = readSeed(options.seed);
  if (isList(options.folds)) return readAssignedFolds(dataset, options.folds);
  const groups = findGroupRows(dataset);
  const unitCount = groups?.length ?? countWeightedRows(dataset);
  if (unitCount < 2) throw createInvalidValueError("groups", "at least 2 groups", unitCount);
  if (typeof options.folds === "number" && options.folds > unitCount) {
    throw createInvalidValueError(
      "folds",
      `at most the number of ${groups ? "groups" : "rows"} (${unitCount})`,
      options.folds,
    );
  }
  const foldCount = readInteger("folds", options.folds, 2, unitCount) ?? Math.min(DEFAULT_FOLD_COUNT, unitCount);
  const foldIndices = groups
    ? assignGroupFolds(dataset, groups, foldCount, seed)
    : assignStratifiedFolds(dataset, foldCount, seed);
  return { foldCount, foldIndices };
}

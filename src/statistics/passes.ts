// Runs passes on a dataset, merges the results of chunks, and drives an estimator synchronously.
import { accumulateFourthMoments } from "../backend/wasm/moments.ts";
import { sumMatrices } from "../backend/wasm/products.ts";
import { hashRows } from "../backend/wasm/rows.ts";
import { reindexClasses, selectRows, type Dataset } from "../data/dataset.ts";
import type { Label } from "../data/types.ts";
import type { Estimator, Moments, Pass, PassResult, RowsPass } from "../plan/pass.ts";
import { hashInteger } from "./random.ts";
import { mergeMomentsInPlace } from "./merge.ts";
import { computeMoments } from "./moments.ts";
import { computeObservedMoments, mergeObservedMoments } from "./observed-moments.ts";
import { correctScatters, prepareRows } from "./preparation.ts";

/** Rows are transformed and imputed in chunks of this many elements, and of enough rows to make merging cheap. */
const CHUNK_LENGTH = 2 ** 18;
const MIN_ROWS_PER_SCATTER = 1024;

type RowHashes = Map<Label, Set<number>>;

interface PassHandler<P extends Pass> {
  run(dataset: Dataset, pass: P): PassResult<P>;
  /** Merges the result of the next chunk into `total`, which may be modified. */
  merge?(total: PassResult<P>, result: PassResult<P>): PassResult<P>;
}

export function countDistinctRows(hashes: RowHashes): number {
  return hashes.values().reduce((count, classHashes) => count + classHashes.size, 0);
}

/** Hashes ranges of increasing length, so that it typically reads only the first rows. */
function findDistinctRows({ table, classes, classIndices, weights }: Dataset, limit: number): RowHashes {
  const sets = classes.map(() => new Set<number>());
  const hashes: RowHashes = new Map(classes.map((label, k) => [label, sets[k]]));
  for (let start = 0, end = 0; end < table.rowCount && countDistinctRows(hashes) < limit; start = end) {
    end = Math.min(table.rowCount, start + 2 * limit + Math.min(start, 2 ** 16));
    hashRows(table, start, end).forEach(
      (hash, i) => weights?.[start + i] !== 0 && sets[classIndices[start + i]].add(hash),
    );
  }
  return hashes;
}

/** Returns a hash of a row index in [0, 1). */
function getSamplePriority(rowIndex: number): number {
  return (hashInteger(rowIndex + 1) >>> 0) / 2 ** 32;
}

function sampleRows(source: Dataset, { classes, fractions }: RowsPass): Dataset {
  const dataset = classes ? reindexClasses(source, classes) : source;
  if (!fractions) return dataset;
  const { table, classIndices, weights } = dataset;
  const rowIndices: number[] = [];
  for (let i = 0; i < table.rowCount; i++) {
    if (getSamplePriority(table.rowOffset + i) < fractions[classIndices[i]] && weights?.[i] !== 0) rowIndices.push(i);
  }
  return selectRows(dataset, Int32Array.from(rowIndices));
}

const HANDLERS: { [P in Pass as P["type"]]: PassHandler<P> } = {
  moments: {
    run: (dataset, { form, columnIndices, isFloat32 }) => computeMoments(dataset, form, columnIndices, isFloat32),
    merge: mergeMomentsInPlace,
  },
  observedMoments: { run: computeObservedMoments, merge: mergeObservedMoments },
  fourthMoments: {
    run: (dataset, pass) => accumulateFourthMoments(reindexClasses(dataset, pass.classes), pass),
    merge: (total, sums) => sumMatrices([total, sums]),
  },
  distinctRows: {
    run: (dataset, { limit }) => findDistinctRows(dataset, limit),
    merge(total, hashes) {
      for (const [label, classHashes] of hashes) total.set(label, total.get(label)?.union(classHashes) ?? classHashes);
      return total;
    },
  },
  rows: { run: sampleRows },
};

export function runPass<P extends Pass>(dataset: Dataset, pass: P): PassResult<P> {
  const handler = HANDLERS[pass.type] as PassHandler<P>;
  const { preparation } = pass;
  if (!preparation) return handler.run(dataset, pass);
  const { rowCount, columnCount } = dataset.table;
  const { transform, imputation } = preparation;
  const isDense = pass.type === "moments" && pass.form !== "diagonal";
  const minHeight = isDense ? MIN_ROWS_PER_SCATTER * (pass.form === "pooled" ? 1 : dataset.classes.length) : 1;
  const height = transform || imputation ? Math.max(minHeight, Math.ceil(CHUNK_LENGTH / columnCount)) : rowCount;
  const accumulator = new PassAccumulator(pass);
  for (let start = 0; start === 0 || (start < rowCount && !accumulator.isComplete); start += height || 1) {
    const rows = prepareRows(dataset, preparation, start, Math.min(rowCount, start + height));
    const result = handler.run(rows.dataset, pass);
    if (pass.type === "moments" && imputation)
      correctScatters(result as Moments, rows.corrections!, imputation, pass.columnIndices);
    accumulator.addResult(result);
  }
  return accumulator.result as PassResult<P>;
}

/** Merges the results of consecutive chunks, in order. */
export class PassAccumulator {
  readonly pass: Pass;
  result: PassResult | undefined;

  constructor(pass: Pass) {
    this.pass = pass;
  }

  /** Whether further chunks cannot affect the estimator. */
  get isComplete(): boolean {
    const { pass, result } = this;
    return pass.type === "distinctRows" && result !== undefined && countDistinctRows(result as RowHashes) >= pass.limit;
  }

  addResult(result: PassResult): void {
    this.result = this.result ? (HANDLERS[this.pass.type] as PassHandler<Pass>).merge!(this.result, result) : result;
  }
}

/** Yields `pass`, and returns its result with the matching type. Use it with `yield*`. */
export function* requestPass<const P extends Pass>(pass: P): Estimator<PassResult<P>> {
  return (yield pass) as PassResult<P>;
}

/** Runs an estimator on an in-memory dataset. `getDataset` is called only if the estimator requests a pass. */
export function runEstimator<T>(estimator: Estimator<T>, getDataset: () => Dataset): T {
  let dataset: Dataset | undefined;
  let step = estimator.next();
  while (!step.done) step = estimator.next(runPass((dataset ??= getDataset()), step.value));
  return step.value;
}

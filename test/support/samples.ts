/** Seeded samples from a row generator, and the metrics of a classifier on them. Labels are 0, 1, … */
import { computeSum, createRange } from "./algebra.ts";
import { createRandom, type Random } from "./random.ts";
import { findArgMax, toRowArrays, type FlatTable, type Rows } from "./tables.ts";

export interface Sample {
  X: Rows;
  y: number[];
}

export type RowGenerator = (classIndex: number, random: Random) => number[];

interface Classifier {
  predictProba(X: Rows): FlatTable;
}

/** Returns `classSizes[k]` rows of each class k, with the classes interleaved. */
export function sampleClasses(classSizes: number[], generateRow: RowGenerator, seed = 1): Sample {
  const random = createRandom(seed);
  const y = createRange(Math.max(...classSizes)).flatMap((i) =>
    createRange(classSizes.length).filter((k) => i < classSizes[k]),
  );
  return { X: y.map((k) => generateRow(k, random)), y };
}

/** Returns a generator of independent unit-variance columns. `separation` is the deviation of the means' coordinates. */
export function createSphericalGenerator(classCount: number, columnCount: number, separation: number): RowGenerator {
  const means = createRandom(101).nextNormalRows(classCount, columnCount);
  return (k, random) => means[k].map((mean) => separation * mean + random.nextNormal());
}

export function computeMean(values: number[]): number {
  return computeSum(values) / values.length;
}

export function computeMetrics(model: Classifier, { X, y }: Sample) {
  const posteriors = toRowArrays(model.predictProba(X));
  const hits = posteriors.map((row, i) => Number(findArgMax(row) === y[i]));
  return {
    accuracy: computeMean(hits),
    recalls: posteriors[0].map((_, k) => computeMean(hits.filter((_, i) => y[i] === k))),
    confidence: computeMean(posteriors.map((row) => Math.max(...row))),
    logLoss: computeMean(posteriors.map((row, i) => -Math.log(Math.max(row[y[i]], 1e-300)))),
  };
}

/** Returns the sample with `transformRow` applied to each row. */
export function mapRows({ X, y }: Sample, transformRow: (row: number[], classIndex: number) => number[]): Sample {
  return { X: X.map((row, i) => transformRow(row, y[i])), y };
}

/** Returns CSV text with the columns x0, x1, …, followed by `extraColumns`. */
export function formatCsv(X: Rows, extraColumns: Record<string, (string | number)[]>): string {
  const header = [...X[0].map((_, j) => `x${j}`), ...Object.keys(extraColumns)];
  const rows = X.map((row, i) => [...row, ...Object.values(extraColumns).map((column) => column[i])]);
  return [header, ...rows].map((cells) => `${cells.join(",")}\n`).join("");
}

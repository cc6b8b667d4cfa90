// With many classes the search descends to a local minimum, on few folds.
import { expect, test } from "vitest";
import { readFitArguments } from "../../src/estimators/fit.ts";
import { selectModel, type SelectModelOptions } from "../../src/index.ts";
import { TuningFolds } from "../../src/statistics/tuning-folds.ts";
import { createRange } from "../support/algebra.ts";
import { createRandom, createRandomTable } from "../support/random.ts";

const FIXED_OPTIONS = { powerTransform: false, robust: false, diagonal: false, target: "diagonal", select: 3 } as const;
const { X, y } = createRandomTable({ rowCount: 800, columnCount: 3, classCount: 100, separation: 2 });

/** Returns the best candidate of a kind, on all axes. */
function findCandidate(kind: string, rows: number[][], options?: SelectModelOptions) {
  const { candidates } = selectModel(rows, y, { ...FIXED_OPTIONS, ...options });
  return candidates.find((candidate) => candidate.kind === kind && !candidate.settings.components)!;
}

test("the descent does as well as the best fixed shrinkage", () => {
  const losses = [0.001, 0.03, 0.2, 0.6].map(
    (shrinkage) => findCandidate("lda", X, { shrinkage, pooling: 0.8 }).logLoss,
  );
  expect(Math.max(...losses)).toBeGreaterThan(Math.min(...losses) + 0.02);
  expect(findCandidate("lda", X).logLoss).toBeLessThan(Math.min(...losses) + 0.002);
});

test("it finds classes that differ only in a direction of tiny variance", () => {
  const { nextNormal } = createRandom(1);
  const rows = y.map((k) => {
    const common = nextNormal();
    return [common, common + 1e-2 * (k / 10 + 0.01 * nextNormal()), nextNormal()];
  });
  expect(findCandidate("lda", rows).accuracy).toBeGreaterThan(0.95);
});

test("it lowers the pooling where the covariances differ", () => {
  const { nextNormal } = createRandom(1);
  const rows = y.map((k) => createRange(3).map((j) => 10 ** (Math.floor(k / 5 ** j) % 5) * nextNormal()));
  expect(findCandidate("qda", rows).options.pooling).toBe(0);
});

test("one fold holds out as many rows as five, and at most one row of a class", () => {
  const table = createRandomTable({ rowCount: 8000, columnCount: 1, classCount: 2000 });
  const { dataset } = readFitArguments("lda", table.X, table.y, {});
  const folds = [...new TuningFolds(dataset, { minimizesFoldCount: true })];
  // The limit is 1,250,000 scores.
  expect(folds.map(({ classIndices }) => [classIndices.length, new Set(classIndices).size])).toEqual([[616, 616]]);
});

/** The statistics in test/fixtures/stats. Each holds the rows of iris under `weights`, and `extremeRow` if there is one. */
import type { ClassStats } from "../../src/index.ts";
import { loadTable } from "../support/fixtures.ts";

interface StatsCase {
  name: string;
  version: number;
  pooled: boolean;
  weights: number[];
  extremeRow?: { values: number[]; label: string; weight: number };
  addRows(stats: ClassStats): unknown;
}

const { X, y, features } = loadTable("iris");
const records = X.map((row) => Object.fromEntries(features.map((name, j) => [name, row[j]])));
const unequalWeights = y.map((_, i) => 1 + (i % 4) / 2);
const unitWeights = y.map(() => 1);
const extremeValues = [5, 99999999, 1.5, 0.25];

export const STATS_CASES: StatsCase[] = [
  { name: "v1-empty", version: 1, pooled: false, weights: y.map(() => 0), addRows() {} },
  { name: "v1-records", version: 1, pooled: false, weights: unitWeights, addRows: (stats) => stats.add(records, y) },
  {
    name: "v1-pooled-decayed",
    version: 1,
    pooled: true,
    weights: unequalWeights.map((weight) => 1 + weight / 2),
    addRows: (stats) => stats.add(X, y, { weights: unequalWeights }).decay(0.5).add(X, y),
  },
  {
    name: "v1-removed",
    version: 1,
    pooled: false,
    weights: y.map((_, i) => Number(i >= 20)),
    addRows: (stats) => stats.add(X, y).remove(X.slice(0, 20), y.slice(0, 20)),
  },
  {
    name: "v2-pooled-decayed",
    version: 2,
    pooled: true,
    weights: unequalWeights.map((weight) => weight / 2),
    extremeRow: { values: extremeValues, label: "setosa", weight: 1.5 },
    addRows: (stats) =>
      stats
        .add(X, y, { weights: unequalWeights })
        .add([extremeValues], ["setosa"], { weights: [3] })
        .decay(0.5),
  },
  {
    name: "v2-extreme-class",
    version: 2,
    pooled: false,
    weights: unitWeights,
    extremeRow: { values: extremeValues, label: "other", weight: 1 },
    addRows: (stats) => stats.add(records, y).add([extremeValues], ["other"]),
  },
];

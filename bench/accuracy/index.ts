// `npm run bench:accuracy -- [--write]`: compares `selectModel`, `select` and `robust` with scikit-learn (`$PYTHON`, or `python`)
// and with R (`$RSCRIPT`, or `Rscript`), on one thread and on the same folds.
import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { LDA, QDA, selectModel } from "../../src/index.ts";
import { formatRelativeTime, formatTime } from "../format.ts";
import { formatTable, writeSection } from "../report/markdown.ts";
import type { ResultRow } from "../suite.ts";

const FOLD_COUNT = 5;
const MIN_POSTERIOR = 1e-15;
const TIMING_RUN_COUNT = 200;

interface Result {
  accuracy: number;
  logLoss: number;
  /** The mean time of one fold's fit. */
  ms: number;
}

interface Table {
  X: number[][];
  y: number[];
  folds: number[];
}

interface RResults {
  tableNames: string[];
  versions: string[];
  select: Record<string, Record<string, Result>>;
  robust: Record<string, Record<"lda" | "qda", number>>;
}

const { values: flags } = parseArgs({ options: { write: { type: "boolean" } } });
using directory = mkdtempDisposableSync(join(tmpdir(), "discriminant-bench-"));
const getTablePath = (name: string): string => join(directory.path, `${name}.csv`);

function runPeer<T>(executable: string, script: string, argument: string): T {
  const env = { ...process.env, OPENBLAS_NUM_THREADS: "1" };
  return JSON.parse(execFileSync(executable, [join(import.meta.dirname, script), argument], { encoding: "utf8", env }));
}

function readTable(name: string): Table {
  const lines = readFileSync(getTablePath(name), "utf8").trim().split("\n");
  const rows = lines.map((line) => line.split(",").map(Number));
  return {
    X: rows.map((row) => row.slice(0, -2)),
    y: rows.map((row) => row.at(-1)!),
    folds: rows.map((row) => row.at(-2)!),
  };
}

function evaluateFolds({ X, y, folds }: Table, fitModel: (X: number[][], y: number[]) => LDA | QDA): Result {
  const result = { accuracy: 0, logLoss: 0, ms: 0 };
  for (let fold = 0; fold < FOLD_COUNT; fold++) {
    const isTraining = (_: unknown, i: number): boolean => folds[i] !== fold;
    const start = performance.now();
    const model = fitModel(X.filter(isTraining), y.filter(isTraining));
    result.ms += (performance.now() - start) / FOLD_COUNT;
    X.forEach((row, i) => {
      if (folds[i] !== fold) return;
      const { label, probabilities } = model.classify(row);
      result.accuracy += Number(label === y[i]) / y.length;
      result.logLoss -= Math.log(Math.max(probabilities[`${y[i]}`] ?? 0, MIN_POSTERIOR)) / y.length;
    });
  }
  return result;
}

const formatResult = ({ accuracy, logLoss }: Result): string => `${(100 * accuracy).toFixed(1)}; ${logLoss.toFixed(3)}`;
const formatShape = (name: string, { X, y }: Table): string =>
  `${name}, ${X.length} × ${X[0].length}, ${new Set(y).size}`;

function averageResults(results: Result[]): Result {
  const average = (key: keyof Result): number => results.reduce((sum, result) => sum + result[key], 0) / results.length;
  return { accuracy: average("accuracy"), logLoss: average("logLoss"), ms: average("ms") };
}

function createSelectionRow(title: string, results: Record<string, Result>): ResultRow {
  const { selectModel: own, "Grid search": grid } = results;
  const cells = Object.fromEntries(Object.entries(results).map(([name, result]) => [name, formatResult(result)]));
  return {
    cells: {
      Table: title,
      ...cells,
      Time: formatTime(own.ms),
      "Grid search time": grid && formatRelativeTime(grid.ms, own.ms),
    },
  };
}

/** Returns the means of each method that ran on all of `tables`. */
function averageTables(tables: Record<string, Result>[]): Record<string, Result> {
  const names = Object.keys(tables[0]).filter((name) => tables.every((results) => name in results));
  return Object.fromEntries(names.map((name) => [name, averageResults(tables.map((results) => results[name]))]));
}

function measureBestTime(task: () => void, runCount: number): number {
  const times = Array.from({ length: runCount }, () => {
    const start = performance.now();
    task();
    return performance.now() - start;
  });
  return Math.min(...times);
}

async function reportSection(name: string, rows: ResultRow[], versions: string[]): Promise<void> {
  console.log(await formatTable(rows));
  if (flags.write)
    await writeSection(
      name,
      rows,
      "npm run bench:accuracy",
      [`Node ${process.versions.node}`, ...versions],
      "docs/accuracy.md",
    );
}

const peers = runPeer<RResults>(process.env.RSCRIPT ?? "Rscript", "peers.R", directory.path);

const robustRows = Object.entries(peers.robust).flatMap(([name, peerTimes]) => {
  const table = readTable(name);
  return [LDA, QDA].map((estimator) => {
    const ms = measureBestTime(
      () => estimator.fit(table.X, table.y, { robust: true }),
      name === "noise" ? 3 : TIMING_RUN_COUNT,
    );
    const peer = formatRelativeTime(peerTimes[estimator.kind], ms);
    return {
      cells: { Table: formatShape(name, table), Model: estimator.kind.toUpperCase(), Time: formatTime(ms), MASS: peer },
    };
  });
});
await reportSection("robust", robustRows, peers.versions.slice(0, 1));

const selectRows = Object.entries(peers.select).map(([name, peerResults]) => {
  const table = readTable(name);
  const own = evaluateFolds(table, (X, y) => LDA.fit(X, y, { select: "auto" }));
  const cells = Object.entries({ '`select: "auto"`': own, ...peerResults }).map(([method, result]) => [
    method,
    `${formatResult(result)}; ${formatTime(result.ms)}`,
  ]);
  return { cells: { Table: formatShape(name, table), ...Object.fromEntries(cells) } };
});
await reportSection("select", selectRows, peers.versions.slice(1));

let version = "";
const tables = peers.tableNames.map((name) => {
  const table = readTable(name);
  const peer = runPeer<{ version: string; results: Record<string, Result> }>(
    process.env.PYTHON ?? "python",
    "peers.py",
    getTablePath(name),
  );
  version = peer.version;
  const own = evaluateFolds(table, (X, y) => selectModel(X, y, { missing: "marginalize" }).model);
  return { title: formatShape(name, table), results: { selectModel: own, ...peer.results } };
});
const allResults: Record<string, Result>[] = tables.map(({ results }) => results);
const selectionRows = [
  ...tables.map(({ title, results }) => createSelectionRow(title, results)),
  createSelectionRow("**Mean**", averageTables(allResults)),
  createSelectionRow(
    "**Mean where the grid ran**",
    averageTables(allResults.filter((results) => "Grid search" in results)),
  ),
];
await reportSection("selection", selectionRows, [version]);

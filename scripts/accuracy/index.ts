// Prints the accuracy and log loss tables of docs/accuracy.md. Needs `python` with scikit-learn and pandas, and `Rscript`
// with mlbench and pls. Their results are cached in build/accuracy; delete that directory to recompute them.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { LDA, QDA } from "../../src/index.ts";

type ModelName = "LDA" | "QDA";

interface Metrics {
  accuracy: number;
  logLoss: number;
}

interface Dataset {
  name: string;
  X: number[][];
  y: number[];
  /** Each row's sample index, if the rows are replicates. */
  groups: number[] | null;
  splits: [train: number[], test: number[]][];
  /** scikit-learn's mean metrics by setting; null where the fit raises an exception. */
  metrics: Record<ModelName, Record<string, Metrics | null>>;
}

const CACHE_DIRECTORY = "build/accuracy";
/** The lower bound on a posterior in scikit-learn's `log_loss`. */
const MIN_POSTERIOR = Number.EPSILON;
const OPTIONS_BY_TITLE = {
  "No options": {},
  '`"identity"`': { target: "identity" },
  '`"ledoit-wolf"`': { shrinkage: "ledoit-wolf" },
  "`diagonal`": { diagonal: true },
} as const;

function loadPeerResults(): { version: string; tables: Dataset[] } {
  if (!existsSync(`${CACHE_DIRECTORY}/peer.json`)) {
    mkdirSync(CACHE_DIRECTORY, { recursive: true });
    execFileSync("Rscript", ["scripts/accuracy/tables.R", CACHE_DIRECTORY], { stdio: "inherit" });
    execFileSync("python", ["scripts/accuracy/peer.py", CACHE_DIRECTORY], { stdio: "inherit" });
  }
  return JSON.parse(readFileSync(`${CACHE_DIRECTORY}/peer.json`, "utf8"));
}

function computeMean(values: number[]): number {
  return values.reduce((sum, value) => sum + value) / values.length;
}

function computeMeanMetrics(modelName: ModelName, options: object, { X, y, groups, splits }: Dataset): Metrics {
  const metrics = splits.map(([train, test]): Metrics => {
    const [trainX, trainY] = [train.map((i) => X[i]), train.map((i) => y[i])];
    const [testX, testY] = [test.map((i) => X[i]), test.map((i) => y[i])];
    const fitOptions = groups ? { ...options, groups: train.map((i) => groups[i]) } : options;
    const model = { LDA, QDA }[modelName].fit(trainX, trainY, fitOptions);
    const { data, cols } = model.predictProba(testX);
    const posteriors = testY.map((label, i) => data[i * cols + model.classes.indexOf(label)]);
    const losses = posteriors.map((posterior) => -Math.log(Math.max(posterior, MIN_POSTERIOR)));
    return { accuracy: model.score(testX, testY), logLoss: computeMean(losses) };
  });
  return {
    accuracy: computeMean(metrics.map(({ accuracy }) => accuracy)),
    logLoss: computeMean(metrics.map(({ logLoss }) => logLoss)),
  };
}

function formatMetrics(metrics: Metrics | null): string {
  return metrics ? `${(100 * metrics.accuracy).toFixed(1)} (${metrics.logLoss.toFixed(2)})` : "error";
}

function printRow(cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

const { version, tables: datasets } = loadPeerResults();
// A table with replicates has two rows: without `groups`, and with it. scikit-learn's results are in the first.
const tableRows = datasets.flatMap((dataset) => [{ ...dataset, groups: null }, ...(dataset.groups ? [dataset] : [])]);
for (const modelName of ["LDA", "QDA"] as const) {
  const peerSettings = Object.keys(datasets[0].metrics[modelName]).map((setting) => `scikit-learn: ${setting}`);
  const header = ["Table", "n × p, K", ...Object.keys(OPTIONS_BY_TITLE), ...peerSettings];
  console.log(`\n${modelName}, compared with scikit-learn ${version}\n`);
  printRow(header);
  printRow(header.map((_, columnIndex) => (columnIndex < 2 ? "---" : "--:")));
  for (const dataset of tableRows) {
    const { name, groups } = dataset;
    const shape = `${dataset.splits[0][0].length} × ${dataset.X[0].length}, ${new Set(dataset.y).size}`;
    const libraryCells = Object.values(OPTIONS_BY_TITLE).map((options) =>
      formatMetrics(computeMeanMetrics(modelName, options, dataset)),
    );
    const peerCells = Object.values(dataset.metrics[modelName]).map((metrics) =>
      groups ? "" : formatMetrics(metrics),
    );
    printRow([groups ? `${name}, \`groups\`` : name, shape, ...libraryCells, ...peerCells]);
  }
}

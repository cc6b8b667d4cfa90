/** The public code paths that fit, cross-validate and score. Each is wrapped in an async function of one signature. */
import { execFile } from "node:child_process";
import { mkdtempDisposable, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect } from "vitest";
import { ClassStats, crossValidate, fitStream, loadModel, type CrossValidation } from "../../src/index.ts";
import { Pool } from "../../src/parallel.ts";
import { createRange } from "../support/algebra.ts";
import { ESTIMATORS, getBatchMethods, type EstimatorName } from "../support/configurations.ts";
import { createColumnNames, type Rows } from "../support/tables.ts";
import {
  hasEstimatedShrinkage,
  isClassifier,
  requiresRows,
  type ConformanceConfiguration,
  type FitOptions,
} from "./configurations.ts";
import type { InputForm } from "./input-forms.ts";

export interface Driver {
  name: string;
  usesWorkers?: boolean;
  /** True if each call receives one row, so that an error has no row index. */
  isSingleRow?: boolean;
}

export interface TrainingDriver<Result> extends Driver {
  supportsConfiguration(configuration: ConformanceConfiguration): boolean;
  /** `X` is in any input form. */
  run(estimatorName: EstimatorName, X: any, y: number[], options: FitOptions): Promise<Result>;
}

export interface FitDriver extends TrainingDriver<any> {
  /** The maximum relative difference from the output of `fit` on arrays. */
  tolerance: number;
  /** True if `run` writes `X`, an array of rows, to a file. The checks of in-memory input forms then do not apply. */
  usesFile?: boolean;
}

export interface ScoringDriver extends Driver {
  /** Returns the batch methods for which the driver has an equivalent. */
  getMethods(estimatorName: EstimatorName): string[];
  run(model: any, method: string, table: any, form: InputForm): Promise<any>;
}

/** Shared by all pool drivers. The test file closes it. */
export const pool: any = new Pool({ workers: 2 });

const COMMAND_PATH = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
/** The file size from which `discriminant fit` streams, according to docs/cli.md. */
const MIN_STREAMED_BYTES = 16e6;

function fitFromStats(estimatorName: EstimatorName, X: any, y: number[], fitOptions: FitOptions, pooled: boolean) {
  const { weights, ...options } = fitOptions;
  return (ESTIMATORS[estimatorName] as any).fromStats(new ClassStats({ pooled }).add(X, y, { weights }), options);
}

/** Runs `discriminant fit` and loads its model. If `isStreamed`, an unused column pads the file to the streamed size. */
async function fitWithCommand(
  estimatorName: EstimatorName,
  X: Rows,
  y: number[],
  { weights, ...options }: FitOptions,
  isStreamed: boolean,
) {
  await using directory = await mkdtempDisposable(join(tmpdir(), "discriminant-"));
  const [dataPath, modelPath] = ["data.csv", "model.json"].map((name) => join(directory.path, name));
  const features = createColumnNames(X[0].length);
  const padding = "p".repeat(isStreamed ? Math.ceil(MIN_STREAMED_BYTES / X.length) : 1);
  const lines = X.map((row, i) => `${row},${y[i]},${weights?.[i] ?? 1},${padding}\n`);
  await writeFile(dataPath, `${features},label,weight,padding\n${lines.join("")}`);

  const flags = {
    ...options,
    ...(weights && { weights: "weight" }),
    model: estimatorName.toLowerCase(),
    label: "label",
    columns: features,
    out: modelPath,
    json: true,
  };
  const args = Object.entries(flags).map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));
  const { stdout } = await promisify(execFile)(process.execPath, [COMMAND_PATH, "fit", dataPath, ...args]);
  // Only an in-memory fit measures accuracy by default.
  expect("validation" in JSON.parse(stdout), "the summary has a validation result").toBe(!isStreamed);
  return loadModel(await readFile(modelPath));
}

export const FIT_DRIVERS: FitDriver[] = [
  {
    name: "fit",
    tolerance: 1e-12,
    supportsConfiguration: () => true,
    run: async (estimatorName, X, y, options) => (ESTIMATORS[estimatorName] as any).fit(X, y, options),
  },
  {
    name: "pool.fit",
    usesWorkers: true,
    tolerance: 1e-12,
    supportsConfiguration: () => true,
    run: (estimatorName, X, y, options) => pool.fit(ESTIMATORS[estimatorName], X, y, options),
  },
  {
    name: "fitStream",
    tolerance: 1e-12,
    supportsConfiguration: () => true,
    run: (estimatorName, X, y, { weights, ...options }) =>
      fitStream(ESTIMATORS[estimatorName] as any, [{ X, y, weights }], options),
  },
  {
    name: "fromStats",
    tolerance: 1e-9,
    supportsConfiguration: (configuration) => !requiresRows(configuration),
    run: async (...args) => fitFromStats(...args, false),
  },
  {
    name: "pooled fromStats",
    tolerance: 1e-9,
    supportsConfiguration: (configuration) => !requiresRows(configuration) && configuration.estimatorName !== "QDA",
    run: async (...args) => fitFromStats(...args, true),
  },
  {
    name: "the command",
    tolerance: 1e-9,
    usesFile: true,
    supportsConfiguration: isClassifier,
    run: (...args) => fitWithCommand(...args, false),
  },
  {
    name: "the streaming command",
    tolerance: 1e-9,
    usesFile: true,
    supportsConfiguration: (configuration) =>
      isClassifier(configuration) && !requiresRows(configuration) && !hasEstimatedShrinkage(configuration),
    run: (...args) => fitWithCommand(...args, true),
  },
];

export const FOLD_COUNT = 3;

export const VALIDATION_DRIVERS: TrainingDriver<CrossValidation<number>>[] = [
  {
    name: "crossValidate",
    supportsConfiguration: isClassifier,
    run: async (estimatorName, X, y, options) =>
      crossValidate(ESTIMATORS[estimatorName] as any, X, y, { ...options, folds: FOLD_COUNT }),
  },
  {
    name: "pool.crossValidate",
    usesWorkers: true,
    supportsConfiguration: isClassifier,
    run: (estimatorName, X, y, options) =>
      pool.crossValidate(ESTIMATORS[estimatorName], X, y, { ...options, folds: FOLD_COUNT }),
  },
];

const SINGLE_ROW_METHODS: Record<string, string> = {
  predict: "predictOne",
  decide: "decideOne",
  predictProba: "predictProbaOne",
};

export const SCORING_DRIVERS: ScoringDriver[] = [
  { name: "batch methods", getMethods: getBatchMethods, run: async (model, method, table) => model[method](table) },
  {
    name: "pool methods",
    usesWorkers: true,
    getMethods: getBatchMethods,
    run: (model, method, table) => pool[method](model, table),
  },
  {
    name: "single-row methods",
    isSingleRow: true,
    getMethods: (estimatorName) => getBatchMethods(estimatorName).filter((method) => method in SINGLE_ROW_METHODS),
    run: async (model, method, table, form) =>
      createRange(table.rows ?? (table.x0 ?? table).length).map((i) =>
        model[SINGLE_ROW_METHODS[method]](form.getRow(table, i)),
      ),
  },
];

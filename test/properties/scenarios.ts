/** Random fits: a degenerate, tiny, wide or badly scaled table, an estimator, and a combination of its options. */
import { Fisher, LDA, QDA, selectModel, type ErrorCode } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import type { Random } from "../support/random.ts";
import type { Rows } from "../support/tables.ts";
import { pickItem } from "./seeds.ts";

export interface Scenario {
  estimatorName: keyof typeof FIT_FUNCTIONS;
  X: Rows;
  y: number[];
  options: Record<string, any>;
}

export const FIT_FUNCTIONS = {
  LDA: LDA.fit,
  QDA: QDA.fit,
  Fisher: Fisher.fit,
  selectModel: (X: any, y: any, options: any) => selectModel(X, y, options).model,
} as Record<"LDA" | "QDA" | "Fisher" | "selectModel", (X: any, y: any, options?: any) => any>;

/** Returns a column's value in a row of class `k`. `row` holds the values of the preceding columns. */
type ColumnGenerator = (random: Random, k: number, row: number[]) => number;

const COLUMN_GENERATORS: ColumnGenerator[] = [
  (random, k) => k + random.nextNormal(),
  (random, k) => Math.exp(k + 2 * random.nextNormal()),
  (random) => random.nextNormal() / random.nextNormal(),
  (random) => random.nextInteger(3),
  (random) => Number(random.nextUniform() < 0.05),
  (random, k) => (k === 0 ? 0 : random.nextNormal()),
  (random, k) => 1e6 * k + random.nextNormal(),
  (random) => (random.nextUniform() < 0.03 ? 999_999 : random.nextNormal()),
  (random, _, row) => (row[0] ?? 0) + 1e-6 * random.nextNormal(),
  (_, __, row) => (row[0] ?? 0) - (row[1] ?? 1),
  (_, k) => k,
  () => 0.1,
];

const OPTION_VALUES: Record<string, unknown[]> = {
  robust: [true, true, { degreesOfFreedom: 2.1 }, { degreesOfFreedom: 1000 }],
  powerTransform: [true],
  missing: ["marginalize"],
  select: ["auto", "auto", 1, 2],
};

const COVARIANCE_OPTION_VALUES: Record<string, unknown[]> = {
  shrinkage: [0, 1e-3, 1, "auto", "ledoit-wolf", "oas"],
  target: ["identity", "kurtosis"],
  diagonal: [true],
  divisor: ["mle"],
  priors: ["equal"],
  precision: ["double"],
};

function sampleOptions(random: Random, valuesByName: Record<string, unknown[]>, probability: number) {
  const entries = Object.entries(valuesByName).filter(() => random.nextUniform() < probability);
  return Object.fromEntries(entries.map(([name, values]) => [name, pickItem(random, values)]));
}

function sampleRows(random: Random, y: number[], columnCount: number): Rows {
  const degenerateFraction = pickItem(random, [0, 0.3, 1]);
  const maxExponent = pickItem(random, [0, 0, 8, 100]);
  const columns = createRange(columnCount).map(() => ({
    generate: random.nextUniform() < degenerateFraction ? pickItem(random, COLUMN_GENERATORS) : COLUMN_GENERATORS[0],
    scale: 10 ** Math.round(maxExponent * (2 * random.nextUniform() - 1)),
    offset: pickItem(random, [0, 0, 0, 0, -50, 1e9]),
  }));
  const duplicateFraction = pickItem(random, [0, 0, 0, 0.5, 0.9]);
  const lastRows: Rows = [];
  return y.map((k) => {
    if (lastRows[k] && random.nextUniform() < duplicateFraction) return [...lastRows[k]];
    const row: number[] = [];
    for (const { generate } of columns) row.push(generate(random, k, row));
    lastRows[k] = row.map((value, j) => (value + columns[j].offset) * columns[j].scale);
    return [...lastRows[k]];
  });
}

/** Returns a copy with NaN at random, and possibly in a whole row, a whole column, or one class's part of a column. */
function removeValues(random: Random, X: Rows, y: number[]): Rows {
  const fraction = pickItem(random, [0.02, 0.2, 0.7]);
  const isRemoved = pickItem<(i: number, j: number) => boolean>(random, [
    () => false,
    (i) => i === 1,
    (_, j) => j === 1,
    (i, j) => y[i] === 0 && j === 0,
    (i, j) => j < 2 && i % 2 === j,
  ]);
  return X.map((row, i) => row.map((value, j) => (isRemoved(i, j) || random.nextUniform() < fraction ? NaN : value)));
}

export function sampleScenario(random: Random): Scenario {
  const classCount = pickItem(random, [2, 2, 3, 5]);
  const rowCount = classCount + pickItem(random, [1, 2, 4, 9, 20, 50, 150]);
  const columnCount = pickItem(random, [1, 2, 3, 5, 9, 33]);
  const imbalance = pickItem(random, [0, 0, 0.8]);
  const y = createRange(rowCount).map((i) =>
    i >= classCount && random.nextUniform() < imbalance ? 0 : i % classCount,
  );
  const estimatorName = pickItem(random, ["LDA", "LDA", "QDA", "QDA", "Fisher", "selectModel"]);
  const options: Scenario["options"] = {
    ...sampleOptions(random, OPTION_VALUES, 0.4),
    ...sampleOptions(random, COVARIANCE_OPTION_VALUES, 0.12),
    ...(estimatorName === "QDA" && sampleOptions(random, { pooling: [0.5, 1, "auto"] }, 0.2)),
  };
  if (typeof options.select === "number") options.select = Math.min(options.select, columnCount);
  if (options.robust) delete options.divisor;
  if (estimatorName === "selectModel")
    for (const name of ["shrinkage", "select"]) if (typeof options[name] === "string") delete options[name];
  if (random.nextUniform() < 0.25) {
    const values = pickItem(random, [
      [0, 1, 3],
      [1, 1.5, 1e6],
      [1e-3, 1, 1],
    ]);
    options.weights = y.map((_, i) => (i < classCount ? 2 : pickItem(random, values)));
  }
  if (random.nextUniform() < 0.2) {
    const getGroup = pickItem<(k: number, i: number) => number>(random, [() => 0, (k) => k, (_, i) => i >> 2]);
    options.groups = y.map(getGroup);
  }
  const X = sampleRows(random, y, columnCount);
  return { estimatorName, X: options.missing ? removeValues(random, X, y) : X, y, options };
}

/** Returns the errors that the docs list for a valid table under `options`. */
export function getFitErrorCodes(options: Scenario["options"]): ErrorCode[] {
  return ["TOO_FEW_ROWS", "OUT_OF_RANGE", ...(options.shrinkage === 0 ? ["SINGULAR_COVARIANCE" as const] : [])];
}

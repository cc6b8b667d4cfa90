// The public calls that have no peer, each as a function of a dataset.
import { toONNX } from "discriminant/export";
import { analyze, renderHtml, stepwise } from "discriminant/report";
import type { Library } from "./checkout.ts";
import { createRowViews, type Dataset, type FlatMatrix, sliceRows } from "./data.ts";

/** Prepares a call's input, which is not timed, and returns the call. */
export type PrepareCall = (library: Library, dataset: Dataset) => () => unknown;

/** Returns a copy with about 1% of the elements missing, in mostly distinct patterns. */
function removeValues(X: FlatMatrix): FlatMatrix {
  return { ...X, data: X.data.map((value, i) => ((Math.imul(i, i + 0x9e3779b1) >>> 8) % 100 === 0 ? NaN : value)) };
}

function splitDataset({ X, y }: Dataset, tableCount: number): { X: FlatMatrix; y: Int32Array }[] {
  const height = Math.ceil(X.rows / tableCount);
  return Array.from({ length: Math.ceil(X.rows / height) }, (_, i) => ({
    X: sliceRows(X, i * height, (i + 1) * height),
    y: y.subarray(i * height, (i + 1) * height),
  }));
}

const FIT_OPTIONS = {
  "no options": {},
  'shrinkage: "auto"': { shrinkage: "auto" },
  'shrinkage: "ledoit-wolf"': { shrinkage: "ledoit-wolf" },
  robust: { robust: true },
  'select: "auto"': { select: "auto" },
  powerTransform: { powerTransform: true },
  missing: { missing: "marginalize" },
  "all four": { robust: true, select: "auto", powerTransform: true, missing: "marginalize" },
} as const;

function createEstimatorCalls(name: "LDA" | "QDA"): Record<string, PrepareCall> {
  // The two estimators take the same arguments here.
  const getEstimator = ({ main }: Library): Library["main"]["LDA"] => main[name] as Library["main"]["LDA"];
  type Model = ReturnType<Library["main"]["LDA"]["fit"]>;
  const prepareModelCall =
    (prepare: (model: Model, dataset: Dataset, library: Library) => () => unknown): PrepareCall =>
    (library, dataset) =>
      prepare(getEstimator(library).fit(dataset.X, dataset.y), dataset, library);
  const calls: Record<string, PrepareCall> = {};
  for (const [title, options] of Object.entries(FIT_OPTIONS)) {
    const getTable = (X: FlatMatrix): FlatMatrix => ("missing" in options ? removeValues(X) : X);
    calls[`fit, ${title}`] = (library, { X, y }) => {
      const table = getTable(X);
      return () => getEstimator(library).fit(table, y, options);
    };
    if (!["no options", "all four"].includes(title)) continue;
    calls[`fitStream, ${title}`] = (library, dataset) => {
      const tables = splitDataset({ ...dataset, X: getTable(dataset.X) }, 10);
      return () => library.main.fitStream(getEstimator(library), () => tables, options);
    };
    calls[`crossValidate, ${title}`] = (library, { X, y }) => {
      const table = getTable(X);
      return () => library.main.crossValidate(getEstimator(library), table, y, options);
    };
  }
  Object.assign(calls, {
    leaveOneOut: (library, { X, y }) => library.main.leaveOneOut.bind(null, getEstimator(library), X, y),
    fromStats(library, { X, y }) {
      const stats = new library.main.ClassStats<number>().add(X, y);
      return () => getEstimator(library).fromStats(stats);
    },
    predictProba: prepareModelCall((model, { X }) => model.predictProba.bind(model, X, undefined)),
    "predictProba, 1% missing": prepareModelCall((model, { X }) => {
      const table = removeValues(X);
      return () => model.with({ missing: "marginalize" }).predictProba(table);
    }),
    "decide, abstaining": prepareModelCall((model, { X }) => {
      const abstaining = model.with({ abstain: { minProbability: 0.9, maxDistance: 2 * X.cols, invalidRows: true } });
      return () => abstaining.decide(X);
    }),
    predictTopK: prepareModelCall((model, { X }) => model.predictTopK.bind(model, X, 2)),
    "explain, 100 rows": prepareModelCall((model, { X }) => {
      const rows = createRowViews(sliceRows(X, 0, 100));
      return () => rows.map((row) => model.explain(row));
    }),
    "toJSON and loadModel": prepareModelCall(
      (model, _, library) => () => library.main.loadModel(JSON.stringify(model)),
    ),
    toONNX: prepareModelCall((model) => () => toONNX(model)),
    "toBytes and loadModel": prepareModelCall((model, _, library) => () => library.main.loadModel(model.toBytes())),
  } satisfies Record<string, PrepareCall>);
  return Object.fromEntries(Object.entries(calls).map(([title, prepare]) => [`${name} ${title}`, prepare]));
}

export const CALLS: Record<string, PrepareCall> = {
  ...createEstimatorCalls("LDA"),
  ...createEstimatorCalls("QDA"),
  selectModel:
    ({ main }, { X, y }) =>
    () =>
      main.selectModel(X, y),
  "pool.selectModel, a new pool":
    ({ parallel }, { X, y }) =>
    async () => {
      const pool = new parallel.Pool();
      await pool.selectModel(X, y).finally(() => pool.close());
    },
  "analyze and renderHtml":
    (_, { X, y }) =>
    () =>
      renderHtml(analyze(X, y)),
  stepwise:
    (_, { X, y }) =>
    () =>
      stepwise(X, y),
};

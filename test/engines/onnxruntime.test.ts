import { InferenceSession, Tensor } from "onnxruntime-node";
import { describe, expect, test } from "vitest";
import { toONNX, type ONNXOptions } from "../../src/export/index.ts";
import { Fisher, LDA, QDA } from "../../src/index.ts";
import { EXPORT_CASES, expectLibraryResult, toRecords, type CaseResult, type InputRecord } from "../export/cases.ts";
import { CONFIGURATIONS, TALL_TABLE } from "../support/configurations.ts";
import { toRowArrays } from "../support/tables.ts";

const { X, y, queries } = TALL_TABLE;

const formatLevel = (value: unknown) => (Number.isNaN(value) ? "" : String(value ?? ""));

/** Returns the inputs for `records`, whose keys are in the order of the model's columns. */
function createFeeds(model: any, records: InputRecord[], { dtype = "float64" }: ONNXOptions) {
  const { categorical, numeric } = Object.groupBy(Object.keys(records[0]), (name) =>
    Object.hasOwn(model.categories ?? {}, name) ? "categorical" : "numeric",
  );
  const createTensor = (type: any, names: string[]) =>
    new Tensor(
      type,
      records.flatMap((record) =>
        names.map((name) => (type === "string" ? formatLevel(record[name]) : (record[name] ?? NaN))),
      ) as any,
      [records.length, names.length],
    );
  return {
    ...(numeric && { X: createTensor(dtype, numeric) }),
    ...(categorical && { categories: createTensor("string", categorical) }),
  };
}

async function runGraph(model: any, feeds: Record<string, Tensor>, options?: ONNXOptions) {
  const session = await InferenceSession.create(toONNX(model, options), { intraOpNumThreads: 1 });
  return session.run(feeds).finally(() => session.release());
}

async function scoreRecords(model: any, records: InputRecord[], options: ONNXOptions = {}): Promise<CaseResult> {
  const { label, accepted, probabilities, scores } = await runGraph(
    model,
    createFeeds(model, records, options),
    options,
  );
  const matrix = probabilities ?? scores;
  const values = matrix
    ? toRowArrays({ data: matrix.data as Float64Array, rows: matrix.dims[0], cols: matrix.dims[1] })
    : records.map(() => []);
  if (!label) return { values };
  const convertLabel = { bool: Boolean, string: String }[label.type as string] ?? Number;
  return { values, labels: records.map((_, i) => (accepted.data[i] ? convertLabel(label.data[i]) : null)) };
}

test.each(EXPORT_CASES)("equals the library for $name", async (exportCase) => {
  const { model, records, output } = exportCase;
  expectLibraryResult(exportCase, await scoreRecords(model, records, { output }));
});

test.each(CONFIGURATIONS)("float32 is within 1e-4 for $name", async ({ name, fit, table }) => {
  const exportCase = { name, model: fit(), records: toRecords(table.queries) };
  expectLibraryResult(exportCase, await scoreRecords(exportCase.model, exportCase.records, { dtype: "float32" }), 1e-4);
});

describe.each(["float64", "float32"] as const)("invalid rows in %s", (dtype) => {
  const withConstant = (rows: number[][]) => rows.map((row) => [...row, 7]);
  const [record] = toRecords(withConstant(queries));
  const invalidRecords = [NaN, Infinity, -Infinity].flatMap((value) =>
    ["x0", "x4", "x5"].map((name) => ({ ...record, [name]: value })),
  );

  test.each(Object.entries({ LDA, QDA, Fisher }))(
    "%s marks NaN and ±∞, also in an ignored column",
    async (_, estimator) => {
      const model = estimator.fit(withConstant(X), y).with({ priors: [0, 0.5, 0.5] });
      const { labels, values } = await scoreRecords(model, [record, ...invalidRecords], { dtype });
      const expected = [true, ...invalidRecords.map(() => false)];
      expect(values.map((row) => row.some(Number.isFinite))).toEqual(expected);
      if (labels) expect(labels.map((label) => label !== null)).toEqual(expected);
    },
  );
});

test("labels and levels stay text, and an unknown level is not accepted", async () => {
  const levels = [`it's "a"`, "🐧", "X"];
  const rows = y.map((k, i) => [1, 2].map((level) => Number((i < 9 ? i % 2 : k) === level)));
  const features = levels.slice(1).map((level) => `X=${level}`);
  const model = LDA.fit(
    rows,
    y.map((k) => levels[k]),
    { features, shrinkage: 0.1 },
  ).with({ categories: { X: levels } });
  const { labels } = await scoreRecords(
    model,
    [...levels, "other"].map((level) => ({ X: level })),
  );
  expect(labels).toEqual([...levels, null]);
});

test.each(Object.entries({ LDA, QDA }))("%s scores an empty batch", async (_, estimator) => {
  const { label, probabilities } = await runGraph(estimator.fit(X, y), { X: new Tensor(new Float64Array(), [0, 5]) });
  expect([label.dims, probabilities.dims]).toEqual([[0], [0, 3]]);
});

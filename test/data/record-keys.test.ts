// A record key is never dropped without notice, and an object without any of a model's keys is never scored.
import { afterAll, describe, expect, test } from "vitest";
import { ClassStats, crossValidate, Fisher, LDA, leaveOneOut, QDA } from "../../src/index.ts";
import { Pool } from "../../src/parallel.ts";
import { analyze } from "../../src/report/index.ts";
import { TALL_TABLE } from "../support/configurations.ts";
import { expectClose, expectError, expectRejection } from "../support/expect.ts";
import { createColumnNames, toRecords } from "../support/tables.ts";

const pool = new Pool({ workers: 1 });
afterAll(() => pool.close());

const { X, y } = TALL_TABLE;
const records = toRecords(X);
const features = createColumnNames(5);

describe.each<[string, (rows: any, options: { features?: string[] }) => unknown]>([
  ["LDA.fit", (rows, options) => LDA.fit(rows, y, options)],
  ["QDA.fit", (rows, options) => QDA.fit(rows, y, options)],
  ["Fisher.fit", (rows, options) => Fisher.fit(rows, y, options)],
  ["crossValidate", (rows, options) => crossValidate(LDA, rows, y, options)],
  ["leaveOneOut", (rows, options) => leaveOneOut(LDA, rows, y, options)],
  ["analyze", (rows, options) => analyze(rows, y, options)],
  ["pool.fit", (rows, options) => pool.fit(LDA, rows, y, options)],
  ["ClassStats.add", (rows, options) => new ClassStats(options).add(rows, y)],
])("%s", (_, run) => {
  test.each([1, 40, 90])("rejects a key that appears only in record %i, unless features is set", async (row) => {
    const rows = records.map((record, i) => (i === row ? { ...record, extra: i } : record));
    await expectRejection(Promise.try(run, rows, {}), "SHAPE_MISMATCH", "extra", { row });
    await run(rows, { features });
  });

  test("accepts records in any key order, and a later key whose value is undefined", async () => {
    await run(
      records.map((record, i) =>
        i % 2 ? { extra: undefined, ...Object.fromEntries(Object.entries(record).reverse()) } : record,
      ),
      {},
    );
  });
});

test("ClassStats rejects a new key in a later batch, also after a JSON round trip and a merge", () => {
  const stats = new ClassStats().add(records, y);
  for (const copy of [stats, ClassStats.fromJSON(JSON.stringify(stats)), new ClassStats().merge(stats)]) {
    expectError(() => copy.add([{ ...records[0], extra: 1 }], [0]), "SHAPE_MISMATCH", "extra");
  }
});

test("a key that has held the label in every row is rejected by fromStats after a JSON round trip", () => {
  const stats = ClassStats.fromJSON(
    JSON.stringify(
      new ClassStats().add(
        records.map((record, i) => ({ ...record, outcome: y[i] })),
        y,
      ),
    ),
  );
  expectError(() => LDA.fromStats(stats), "INVALID_OPTION", "outcome");
  stats.add([{ ...records[0], outcome: 1 }], [0]);
  expect(LDA.fromStats(stats).features).toContain("outcome");
});

test("a fitted model ignores keys that are not features", () => {
  const model = LDA.fit(records, y);
  expect(model.predict(records.map((record) => ({ id: 1, ...record })))).toEqual(model.predict(X));
});

describe.each([
  { name: "numeric", model: LDA.fit(records, y) },
  { name: "size-keyed", model: LDA.fit(X, y, { features: features.with(1, "size") }) },
  {
    name: "categorical",
    model: LDA.fit(
      records.map((record, i) => ({ ...record, "width=large": i % 2 })),
      y,
    ).with({ categories: { width: ["small", "large"] } }),
  },
])("a $name model under marginalization", ({ model: strictModel }) => {
  const model = strictModel.with({ missing: "marginalize" });

  test.each<[string, any]>([
    ["a misspelled record", { X0: 1, X1: 2 }],
    ["an empty record", {}],
    ["a Map", new Map(Object.entries(records[0]))],
    ["a Promise", Promise.resolve(records[0])],
    ["a Date", new Date(0)],
  ])("rejects %s", async (_, row) => {
    for (const method of ["predictOne", "predictProbaOne", "decideOne", "classify", "explain"] as const)
      expectError(() => model[method](row), "SHAPE_MISMATCH");
    expectError(() => model.predict([records[0], row]), "SHAPE_MISMATCH", { row: 1 });
    await expectRejection(pool.predict(model, [records[0], row]), "SHAPE_MISMATCH", { row: 1 });
  });

  test("gives the priors to a record whose only key is null", () => {
    expectClose(model.predictProbaOne({ x0: null }), model.priors);
  });
});

// A pool copies options and small inputs when it is called, so the caller may reuse them at once.
import { afterAll, expect, test } from "vitest";
import { crossValidate, LDA } from "../../src/index.ts";
import { Pool } from "../../src/parallel.ts";
import { TALL_TABLE } from "../support/configurations.ts";
import { expectClose, expectRejection } from "../support/expect.ts";
import { mutateRecursively, toFlatTable, toRecords } from "../support/tables.ts";
import { LARGE_FLAT_TABLE, LARGE_TABLE } from "./support.ts";

const pool = new Pool({ workers: 2 });
afterAll(() => pool.close());

const { X, y, queries } = TALL_TABLE;
const model = LDA.fit(toRecords(X), y);

test("one row array can be refilled between calls", async () => {
  const row = Array(5);
  const results = queries.map((query) => pool.predictProba(model, [Object.assign(row, query)]));
  expect(await Promise.all(results)).toEqual(queries.map((query) => model.predictProba([query])));
});

test.each([
  ["arrays", () => structuredClone(X)],
  ["records", () => toRecords(X)],
  ["a flat table", () => toFlatTable(X)],
])("%s, labels and options can be overwritten once a call has returned", async (_, createTable) => {
  const createArguments = () => {
    const options = {
      shrinkage: "auto" as const,
      priors: [0.2, 0.3, 0.5],
      weights: y.map((_, i) => 1 + (i % 4)),
      groups: y.map((_, i) => i >> 2),
    };
    return [createTable(), [...y], options] as const;
  };
  const args = createArguments();
  const pending = Promise.all([pool.fit(LDA, ...args), pool.crossValidate(LDA, ...args), pool.predict(model, args[0])]);
  mutateRecursively(args);
  const [fitted, validation, labels] = await pending;
  expectClose(fitted.predictLogProba(queries), LDA.fit(...createArguments()).predictLogProba(queries));
  expect(validation).toEqual(crossValidate(LDA, ...createArguments()));
  expect(labels).toEqual(model.predict(X));
});

test("a small table can be detached once a call has returned", async () => {
  const table = toFlatTable(X);
  const pending = pool.predict(model, table);
  (table.data.buffer as ArrayBuffer).transfer();
  expect(await pending).toEqual(model.predict(X));
});

test("detaching a large table or out during a call gives a typed error, and the pool stays usable", async () => {
  const largeModel = LDA.fit(LARGE_FLAT_TABLE, LARGE_TABLE.y);
  const [table, out] = [structuredClone(LARGE_FLAT_TABLE), new Float64Array(3 * X.length)];
  const calls = [
    pool.fit(LDA, table, LARGE_TABLE.y),
    pool.crossValidate(LDA, table, LARGE_TABLE.y),
    pool.predict(largeModel, table),
    pool.predictProba(model, X, { out }),
  ];
  for (const { buffer } of [table.data, out]) (buffer as ArrayBuffer).transfer();
  await Promise.all(calls.map((call) => expectRejection(call, "SHAPE_MISMATCH")));
  expect(await pool.predict(model, X)).toEqual(model.predict(X));
});

test.each([TALL_TABLE, LARGE_TABLE])("a Buffer is read as bytes (%#)", async (source) => {
  const { data, rows, cols } = toFlatTable(source.X);
  const table = { data: Buffer.from(data.map((value) => 128 + 15 * value) as ArrayLike<number>), rows, cols };
  const expected = LDA.fit({ ...table, data: Float64Array.from(table.data) }, source.y);
  expectClose((await pool.fit(LDA, table, source.y)).means, expected.means);
  expect(await pool.predict(expected, table)).toEqual(expected.predict(table));
});

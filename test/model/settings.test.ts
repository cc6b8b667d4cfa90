import { expect, test } from "vitest";
import { LDA, loadModel } from "../../src/index.ts";
import { TALL_TABLE } from "../support/configurations.ts";
import { expectError } from "../support/expect.ts";
import { toFlatTable, toRecords } from "../support/tables.ts";

const { X, y } = TALL_TABLE;
const model = LDA.fit(X, y);

test("classify returns the result of decideOne as decision, and always a label", () => {
  const abstainingModel = model.with({ abstain: { minProbability: 0.8, maxDistance: 8 } });
  const results = X.map((row) => abstainingModel.classify(row));
  expect(results.map(({ decision }) => decision)).toEqual(abstainingModel.decide(X));
  expect(results.map(({ label }) => label)).toEqual(model.predict(X));
  expect(new Set(results.map(({ decision }) => decision))).toEqual(new Set([0, 1, 2, null]));
});

test("with() merges the limits of abstain, and null removes one or all", () => {
  const merged = model.with({ abstain: { minProbability: 0.8 } }).with({ abstain: { maxDistance: 8 } });
  expect(merged.settings).toEqual({ abstain: { minProbability: 0.8, maxDistance: 8 } });
  expect(merged.with({ abstain: { minProbability: 0.6 } }).settings.abstain).toEqual({
    minProbability: 0.6,
    maxDistance: 8,
  });
  const reduced = loadModel(JSON.stringify(merged), "lda").with({ abstain: { maxDistance: null } });
  expect(reduced.settings).toEqual({ abstain: { minProbability: 0.8 } });
  expect(reduced.with({ abstain: { minProbability: null } }).settings).toEqual({});
  expect(model.with({ abstain: { maxDistance: null } }).settings).toEqual({});
  expect(merged.with({ abstain: null }).settings).toEqual({});
});

test("with() merges the columns of categories, and null removes one or all", () => {
  const records = toRecords(X).map((record, i) => ({ ...record, "size=large": i % 2, "color=red": Number(i % 5 < 2) }));
  const [size, color] = [
    ["small", "large"],
    ["blue", "red"],
  ];
  const merged = LDA.fit(records, y).with({ categories: { size } }).with({ categories: { color } });
  expect(merged.settings.categories).toEqual({ size, color });
  expect(merged.predictProbaOne({ ...toRecords(X)[1], size: "large", color: "red" })).toEqual(
    merged.predictProbaOne(records[1]),
  );
  expect(merged.with({ categories: { size: null } }).settings.categories).toEqual({ color });
  expect(merged.with({ categories: null }).settings).toEqual({});
});

test("out is rejected if it overlaps X.data, and accepted beside it in the same buffer", () => {
  const buffer = new Float64Array(8 * X.length);
  buffer.set(toFlatTable(X).data);
  const table = { data: buffer.subarray(0, 5 * X.length), rows: X.length, cols: 5 };
  for (const start of [0, 5 * X.length - 1])
    expectError(() => model.predictProba(table, buffer.subarray(start, start + 3 * X.length)), "INVALID_OPTION", {
      parameter: "out",
    });
  expect(model.predictProba(table, buffer.subarray(5 * X.length))).toEqual(model.predictProba(X));
});

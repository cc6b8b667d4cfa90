import { describe, expect, test } from "vitest";
import { LDA, toRows } from "../../src/index.ts";
import {
  CLASSIFIER_CONFIGURATIONS,
  computeModelOutput,
  CONFIGURATIONS,
  getBatchMethods,
} from "../support/configurations.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { createColumnNames, insertColumn, replaceElement, toFlatTable, toRecords } from "../support/tables.ts";

const INVALID_VALUES = [NaN, Infinity, -Infinity, null, undefined, "", "3", true, 2n ** 53n, [3], {}];

describe.each(CONFIGURATIONS)("$name", ({ estimatorName, fit, table: { X, y, queries } }) => {
  const p = X[0].length;

  test("matches records by name, and ignores other keys", () => {
    const model = fit(toRecords(X));
    const reordered = toRecords(queries).map((row) => ({
      note: "text",
      ...Object.fromEntries(Object.entries(row).reverse()),
    }));
    expect(model.features).toEqual(createColumnNames(p));
    expect(computeModelOutput(model, reordered)).toEqual(computeModelOutput(model, queries));
  });

  test("a non-finite value is detected in an ignored column", () => {
    const model = fit(insertColumn(X, 2, () => 0.1));
    for (const value of [NaN, Infinity]) {
      const invalidTable = toFlatTable(insertColumn(queries, 2, (_, i) => (i === 5 ? value : 0.1)));
      for (const method of getBatchMethods(estimatorName))
        expectError(() => model[method](invalidTable), "NON_FINITE", /row 5\b/i, /column 2\b/i);
    }
  });

  test("rejects tables of the wrong shape", () => {
    const model = fit(X);
    expectError(() => fit(X.with(6, X[6].slice(1))), "SHAPE_MISMATCH", /row 6\b/i);
    expectError(() => fit(X.with(6, [...X[6], 1])), "SHAPE_MISMATCH", /row 6\b/i);
    expectError(() => fit(X, y.slice(1)), "SHAPE_MISMATCH", `${X.length}`, `${X.length - 1}`);
    expectError(
      () =>
        computeModelOutput(
          model,
          insertColumn(queries, 0, () => 1),
        ),
      "SHAPE_MISMATCH",
      `${p}`,
      `${p + 1}`,
    );
    expectError(() => computeModelOutput(model, toFlatTable(queries.map((row) => row.slice(1)))), "SHAPE_MISMATCH");
    expectError(() => computeModelOutput(model, toRecords(queries)), "SHAPE_MISMATCH", "features");
  });
});

describe.each(CLASSIFIER_CONFIGURATIONS)("one row for $name", ({ fit, table: { X, queries } }) => {
  const methods = ["predictOne", "predictProbaOne", "classify"];
  const row = queries[0].map(Math.fround);

  test("may be an array, a typed array or a record", () => {
    const model = fit(toRecords(X)).with({ precision: "double" });
    for (const method of methods) {
      for (const inputRow of [Float64Array.from(row), Float32Array.from(row), toRecords([row])[0]]) {
        expect(model[method](inputRow)).toEqual(model[method](row));
      }
    }
  });

  test("is validated as a batch is, including ignored columns", () => {
    const model = fit(insertColumn(X, 0, () => 1));
    for (const method of methods) {
      for (const value of INVALID_VALUES) {
        expectError(() => model[method]([value, ...row]), "NON_FINITE", /column 0\b/i);
        expectError(() => model[method]([1, ...row.with(2, value as number)]), "NON_FINITE", /column 3\b/i);
      }
      expectError(() => model[method](Float64Array.of(NaN, ...row)), "NON_FINITE");
      for (const invalidRow of [row, [1, 1, ...row], null, 3])
        expectError(() => model[method](invalidRow), "SHAPE_MISMATCH");
    }
    expectError(
      () => model.predictProbaOne([1, ...row], new Float64Array(2)),
      "SHAPE_MISMATCH",
      { parameter: "out", expected: model.classes.length, received: 2 },
      "out length",
    );
  });
});

describe("tables", () => {
  const { X, y } = createRandomTable({ rowCount: 30, columnCount: 3, classCount: 2 });
  const fitModel = (table: any, options?: object) => LDA.fit(table, y, options);

  test.each<[string, unknown]>([
    ["null", null],
    ["undefined", undefined],
    ["a string", "1,2,3"],
    ["a one-dimensional array", y],
    ["a typed array without a shape", Float64Array.from(y)],
    ["rows that are strings", X.map(() => "123")],
    ["no columns", X.map(() => [])],
    ["a missing row", X.with(4, null as any)],
    ["data shorter than rows × cols", { ...toFlatTable(X), cols: 4 }],
    ["a fractional cols", { data: new Float64Array(45), rows: 30, cols: 1.5 }],
    ["a missing cols", { data: toFlatTable(X).data, rows: 30 }],
  ])("rejects %s", (_, table) => expectError(() => fitModel(table), "SHAPE_MISMATCH"));

  test("a non-finite value in a later block is reported with its absolute row index", () => {
    const largeTable = createRandomTable({ rowCount: 70_000, columnCount: 3, classCount: 2 });
    const invalidTable = replaceElement(largeTable.X, 69_001, 1, NaN);
    for (const table of [invalidTable, toFlatTable(invalidTable)]) {
      expectError(() => LDA.fit(table, largeTable.y), "NON_FINITE", /69,?001/);
      expectError(() => fitModel(X).predict(table), "NON_FINITE", /69,?001/);
    }
  });

  test("`features` selects and orders the keys of records", () => {
    const rows = toRecords(X).map((row, i) => ({ ...row, label: y[i], note: "text" }));
    const model = fitModel(rows, { features: ["x2", "x0"] });
    expect(model.features).toEqual(["x2", "x0"]);
    expectClose(model.means, fitModel(X.map(([x0, , x2]) => [x2, x0])).means, 0);
  });

  test("records that contain the label are rejected", () => {
    expectError(
      () => fitModel(toRecords(X).map((row, i) => ({ ...row, kind: y[i] }))),
      "INVALID_OPTION",
      "kind",
      "features",
    );
    const names = y.map((k) => "ab"[k]);
    const labeledRecords = toRecords(X).map((row, i) => ({ ...row, kind: names[i] }));
    expectError(() => LDA.fit(labeledRecords as any, names), "INVALID_OPTION", "kind", "features");
  });

  test("a missing record key is reported with the row index and the feature name", () => {
    const rows = toRecords(X).with(8, { x0: 1, x2: 1 });
    expectError(() => fitModel(rows), "NON_FINITE", /row 8\b/i, "x1");
    expectError(() => fitModel(toRecords(X)).predict(rows), "NON_FINITE", /row 8\b/i, "x1");
  });

  test("features may have any name", () => {
    for (const names of [
      ["length", "data", "rows"],
      ["__proto__", "constructor", "a.b"],
      ['"]);', "", "\n"],
    ]) {
      const rows = toRecords(X, names);
      const model = fitModel(rows);
      expect(model.predictProba(rows)).toEqual(fitModel(X).predictProba(X));
      expect(model.predictProbaOne(rows[0])).toEqual(fitModel(X).predictProbaOne(X[0]));
    }
  });

  test("toRows returns nested arrays", () => {
    expect(toRows(toFlatTable(X))).toEqual(X);
    expect(toRows(toFlatTable([], 3))).toEqual([]);
  });
});

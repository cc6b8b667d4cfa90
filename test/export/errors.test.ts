import { describe, expect, test } from "vitest";
import { toONNX, toSQL } from "../../src/export/index.ts";
import { Fisher, fromMASS, LDA, QDA } from "../../src/index.ts";
import { TALL_TABLE } from "../support/configurations.ts";
import { expectError } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";

const { X, y } = TALL_TABLE;
const lda = LDA.fit(X, y);

function fitDiagonal(columnCount: number, classCount: number) {
  const table = createRandomTable({ rowCount: 3 * classCount, columnCount, classCount });
  return LDA.fit(table.X, table.y, { diagonal: true, shrinkage: 0 });
}

describe.each([
  ["toSQL", (model: any, options = {}) => toSQL(model, { dialect: "duckdb", ...options })],
  ["toONNX", (model: any, options = {}) => toONNX(model, options)],
])("%s", (_, exportModel) => {
  test("refuses marginalization, and names the fix", () => {
    expectError(() => exportModel(lda.with({ missing: "marginalize" })), "INVALID_MODEL", "with({ missing: null })");
  });

  test.each(["a\0", "\ud800"])("refuses the label or level %j", (text) => {
    expectError(
      () =>
        exportModel(
          LDA.fit(
            X,
            y.map((k) => text + k),
          ),
        ),
      "INVALID_MODEL",
      "NUL characters",
    );
    const model = LDA.fit(X, y, { features: ["a=b", "c", "d", "e", "f"] }).with({ categories: { a: [text, "b"] } });
    expectError(() => exportModel(model), "INVALID_MODEL", { received: text });
  });

  test("refuses invalid arguments", () => {
    expectError(() => exportModel(lda.toJSON()), "INVALID_OPTION", { parameter: "model" }, "loadModel");
    expectError(() => exportModel(lda, { proba: true }), "INVALID_OPTION", { parameter: "proba" });
    expectError(() => exportModel(QDA.fit(X, y), { output: "scores" }), "INVALID_OPTION", { parameter: "output" });
    expectError(() => exportModel(Fisher.fit(X, y), { output: "labels" }), "INVALID_OPTION", { parameter: "output" });
  });
});

test.each([
  ["dialect", { dialect: undefined }],
  ["dialect", { dialect: "mysql" }],
  ["table", { table: "a..b" }],
  ["table", { table: [] }],
  ["table", { table: 1 }],
  ["id", { id: ["key", "KEY"] }],
  ["id", { id: "predicted" }],
  ["id", { id: "a\0v1" }],
  ["columns", { columns: ["a"] }],
  ["columns", { columns: ["a", "b", "c", "d", "a"] }],
  ["selectedOnly", { selectedOnly: 1 }],
])("toSQL refuses an invalid %s: %j", (parameter, options: any) => {
  expectError(() => toSQL(lda, { dialect: "sqlite", ...options }), "INVALID_OPTION", { parameter });
});

test("a table name is split at dots, unless it is an array", () => {
  expect(toSQL(lda, { dialect: "postgresql", table: "a.b" })).toContain('FROM "a"."b" ');
  expect(toSQL(lda, { dialect: "spark", table: ["a.b"] })).toContain("FROM `a.b` ");
});

test.each([
  ["duckdb", "mass", "Mass"],
  ["sqlite", "mass", ""],
  ["postgresql", `${"x".repeat(63)}1`, `${"x".repeat(63)}2`],
  ["spark", "mass", "${name}"],
] as const)("%s cannot read the columns %j and %j, unless they are renamed", (dialect, first, second) => {
  const model = LDA.fit(X, y, { features: [first, second, "c", "d", "e"] });
  expectError(() => toSQL(model, { dialect }), "INVALID_MODEL", { received: second }, "columns");
  expect(toSQL(model, { dialect, columns: ["renamed", "b", "c", "d", "e"] })).toContain("renamed");
});

test.each([
  ["postgresql", 1664, 2, 1664],
  ["postgresql", 2, 1664, 1664],
  ["sqlite", 2000, 2, 2000],
  ["duckdb", 1100, 1000, 2 ** 20],
  ["spark", 400, 100, 2 ** 15],
] as const)("%s refuses %i columns and %i classes", (dialect, columnCount, classCount, expected) => {
  expectError(() => toSQL(fitDiagonal(columnCount, classCount), { dialect }), "TOO_LARGE", { expected });
});

test("SQL refuses weights that overflow", () => {
  const model = fromMASS({ lev: ["a", "b"], prior: [1, 1], means: [[0], [1]], scaling: [[1e160]] });
  expectError(() => toSQL(model, { dialect: "sqlite" }), "INVALID_MODEL", "float64");
});

test("float32 refuses parameters that it cannot hold", () => {
  const model = LDA.fit(
    X.map((row) => row.map((value) => value * 1e-60)),
    y,
  );
  expectError(() => toONNX(model, { dtype: "float32" }), "INVALID_MODEL", "float64");
});

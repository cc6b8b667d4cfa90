// Tables of other libraries must give the result of plain rows.
import * as flechette from "@uwdata/flechette";
import * as arrow from "apache-arrow";
import { Tensor } from "onnxruntime-common";
import { describe, expect, test } from "vitest";
import { ClassStats, crossValidate, LDA, QDA } from "../../src/index.ts";
import { ELEMENT_TYPES } from "../support/element-types.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { loadTable } from "../support/fixtures.ts";

const { y, features, ...iris } = loadTable("iris");
const X = iris.X.map((row) => row.map((value) => Math.round(10 * value)));
const expected = LDA.fit(X, y).predictProba(X);
const createColumns = (rows, convert = (values) => values) =>
  Object.fromEntries(features.map((name, j) => [name, convert(rows.map((row) => row[j]))]));
const createTypedArray = (type, values) => type.from(values, type.name.startsWith("Big") ? BigInt : Number);

function expectSameFit(table, labels = y) {
  expectClose(LDA.fit(table, labels, { precision: "double" }).predictProba(table), expected, 1e-11);
}

describe.each([...ELEMENT_TYPES.map(({ type }) => type), Float16Array])("$name", (type) => {
  test("as a flat table", () => expectSameFit({ data: createTypedArray(type, X.flat()), rows: 150, cols: 4 }));
  test("as columns", () => expectSameFit(createColumns(X, (values) => createTypedArray(type, values))));
  test("as rows", () => expectSameFit(X.map((row) => createTypedArray(type, row))));
});

describe("tensors", () => {
  test.each([
    ["float32", Float32Array],
    ["uint8", Uint8Array],
    ["int64", BigInt64Array],
  ])("onnxruntime %s", (name, type) => expectSameFit(new Tensor(name, createTypedArray(type, X.flat()), [150, 4])));

  test("float16 stored as bits", () =>
    expectSameFit({ type: "float16", data: new Uint16Array(Float16Array.from(X.flat()).buffer), dims: [150, 4] }));

  test("one row, and the labels, may be tensors", () => {
    const createRow = (values: number[], dims = [4]) => new Tensor("float64", values, dims);
    const model = LDA.fit(
      X.map((row) => createRow(row)),
      new Tensor("string", y, [150]),
    );
    const expected = LDA.fit(X, y);
    expect(model.predictProba(X)).toEqual(expected.predictProba(X));
    expect(model.classify(createRow(X[70], [1, 4]))).toEqual(expected.classify(X[70]));
    expectError(() => model.predictOne(createRow([1, NaN, 2, 3])), "NON_FINITE", { row: 0, column: 1 });
    expectError(() => model.predictOne(createRow([1, 2, 3, 4], [2, 2])), "SHAPE_MISMATCH");
  });

  test("three dimensions are refused", () =>
    expectError(() => LDA.fit(new Tensor("float32", X.flat(), [150, 2, 2]), y), "SHAPE_MISMATCH", "150 × 2 × 2"));
});

describe("columns", () => {
  const columns = { ...createColumns(X), species: y };

  test("weights may be a column of 64-bit integers", () => {
    const weights = y.map((_, i) => i % 3);
    const model = LDA.fit({ ...columns, count: BigInt64Array.from(weights, BigInt) }, "species", { weights: "count" });
    expectClose(model.means, LDA.fit(X, y, { weights }).means);
  });

  test("name the label, the weights and the groups", () => {
    const [weights, groups] = [X.map((_, i) => i % 3), X.map((_, i) => i % 10)];
    const table = { ...columns, weights, groups };
    const model = LDA.fit(table, "species", { weights: "weights", groups: "groups" });
    expect(model.features).toEqual(features);
    expectClose(model.predictProba(table), LDA.fit(X, y, { weights }).predictProba(X));
    const { proba } = crossValidate(QDA, table, "species", { weights: "weights", groups: "groups", folds: 3 });
    expectClose(proba, crossValidate(QDA, X, y, { weights, groups, folds: 3 }).proba);
    expectClose(new ClassStats().add(columns, "species").means, LDA.fit(X, y).means);
  });

  test("are matched by name in scoring", () => {
    const reversed = Object.fromEntries(Object.entries(columns).reverse());
    expectClose(LDA.fit(columns, "species").predictProba(reversed), expected);
  });

  test("are named when they are invalid", () => {
    expectError(() => LDA.fit({ ...columns, short: [1] }, "species"), "SHAPE_MISMATCH", '"short"');
    expectError(() => LDA.fit(columns, "kind"), "INVALID_LABEL", '"species"');
    expectError(() => LDA.fit(columns, y), "INVALID_OPTION", "species");
    expectError(() => LDA.fit(X, y).predict(createColumns(X)), "SHAPE_MISMATCH", "features");
    const key = BigInt64Array.from(X, (_, i) => (i === 9 ? 2n ** 53n + 1n : BigInt(i)));
    expectError(() => LDA.fit({ ...columns, key }, "species"), "NON_FINITE", { row: 9, column: 4 });
  });

  test("bigint labels are numbers", () => {
    expect(
      LDA.fit(
        X,
        X.map((_, i) => [0, 1n, 1, 300n][i % 4]),
      ).classes,
    ).toEqual([0, 1, 300]);
    expectError(
      () =>
        LDA.fit(
          X,
          X.map((_, i) => 2n ** 53n + BigInt(i % 2)),
        ),
      "INVALID_LABEL",
      { row: 0 },
    );
  });
});

/** Returns three record batches that are slices of one, so that their bitmaps start inside a byte. */
function createArrowTable(vectors) {
  const table = new arrow.Table(vectors);
  return table.slice(0, 13).concat(table.slice(13, 101), table.slice(101));
}

describe.each([
  ["apache-arrow", (table) => table],
  ["flechette", (table) => flechette.tableFromIPC(arrow.tableToIPC(table))],
])("%s", (_, convertTable) => {
  const species = arrow.vectorFromArray(y, new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32()));
  const types = [new arrow.Float64(), new arrow.Float16(), new arrow.Int64(), new arrow.Uint8()];
  function createTable(rows) {
    const vectors = features.map((name, j) => {
      const values = rows.map((row) => (j === 2 && row[j] !== null ? BigInt(row[j]) : row[j]));
      return [name, arrow.vectorFromArray(values, types[j])];
    });
    return convertTable(createArrowTable({ ...Object.fromEntries(vectors), species }));
  }
  const createEmbeddingTable = (rows) => {
    const type = new arrow.FixedSizeList(4, new arrow.Field("item", new arrow.Float32(), true));
    return convertTable(createArrowTable({ embedding: arrow.vectorFromArray(rows, type), species }));
  };

  test("chunks of mixed types, with dictionary labels", () => {
    const table = createTable(X);
    expectSameFit(table, "species");
    expectClose(LDA.fit(table, table.getChild("species"), { features }).predictProba(table), expected);
  });

  test("a null is an error at its location, or a missing value under marginalize", () => {
    const rows = X.map((row, i) => (i > 16 && i % 17 === 0 ? row.with(i % 4, null) : row));
    expectError(() => LDA.fit(createTable(rows), "species"), "NON_FINITE", { row: 17, column: 1 });
    const model = LDA.fit(X, y, { features }).with({ missing: "marginalize" });
    expectClose(model.predictProba(createTable(rows)), model.predictProba(rows), 1e-12);
  });

  test("a fixed-size list is an embedding", () => {
    expectSameFit(createEmbeddingTable(X), "species");
    expectClose(
      LDA.fit(X, y, { precision: "double" }).predictProba(createEmbeddingTable(X).select(["embedding"])),
      expected,
      1e-11,
    );
    expectError(() => LDA.fit(createEmbeddingTable(X.with(20, null)), "species"), "NON_FINITE", { row: 20, column: 0 });
  });
});

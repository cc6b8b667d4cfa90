// What real writers produce beyond the common table. These use the build, which patches the libraries.
import { openFile } from "discriminant/files";
import { expect, test } from "vitest";
import { getFixtureUrl } from "../support/fixtures.ts";

async function readColumns(source, options = {}) {
  const tables = await Array.fromAsync((await openFile(source)).readTables(options));
  return Object.fromEntries(Object.keys(tables[0]).map((name) => [name, tables.flatMap((table) => [...table[name]])]));
}
const expectRejection = (promise, code, text) =>
  expect(promise).rejects.toMatchObject({ code, message: expect.stringContaining(text) });
const readFixture = (name) => readColumns(getFixtureUrl(`files/${name}`));

test("a Feather file from Polars has its dictionary after its rows", async () => {
  expect(await readFixture("polars.feather")).toEqual({ x: [1.5, NaN], site: ["north", "south"], text: [null, "a"] });
});

test("a Parquet interval from DuckDB is binary: months, days and milliseconds", async () => {
  const wait = ["0x000000000000000000000000", "0x000000000100000000000000"];
  expect(await readFixture("duckdb.parquet")).toEqual({ x: [0, 0.5], wait });
});

test.each(["late.parquet", "late.arrows"])(
  "%s has a list after 120 nulls, and distinct binary values",
  async (name) => {
    const columns = await readFixture(name);
    const lastRows = Object.fromEntries(Object.entries(columns).map(([key, values]) => [key, values.slice(-2)]));
    expect(lastRows).toEqual({ "list[0]": [NaN, 1.5], "list[1]": [NaN, 2.5], digest: ["0xfe", "0xff"] });
  },
);

test("Parquet pages may be incompressible, and have long statistics", async () => {
  const { x, text } = await readFixture("noise.parquet");
  x.forEach((value, i) => expect(value).toBeCloseTo(Math.sin(i), 15));
  expect(text).toEqual(Array.from({ length: 200 }, (_, i) => (i % 2 ? "é".repeat(500) : "a".repeat(1000))));
});

test("a workbook may have a chart sheet, times of day and a far cell", async () => {
  const expected = { x: [1.5, 2.5, NaN], time: ["09:30:00", "10:00:00", null], class: ["a", "b", null] };
  expect(await readFixture("chart.xlsx")).toEqual(expected);
});

test("JSON Lines keeps the digits of 64-bit integers", async () => {
  const ids = ["1234567890123456789", "1234567890123456788", "7"];
  const source = new Blob(ids.map((id) => `{"id":${id},"x":1e300}\n`));
  expect(await readColumns(source, { categorical: ["id"] })).toEqual({ id: ids, x: [1e300, 1e300, 1e300] });
});

test("Python's Infinity in JSON Lines is an error only in a column that is read", async () => {
  const source = new Blob(['{}\n{"x":1,"y":"Infinity"}\n{"x":-Infinity,"y":"b"}\n{"x":2}\n']);
  expect(await readColumns(source, { columns: ["y"] })).toEqual({ y: [null, "Infinity", "b", null] });
  await expectRejection(readColumns(source), "NON_FINITE", 'line 3, column "x"');
});

test("a nominal ARFF attribute with numeric levels is categorical", async () => {
  const header = "@relation r\n@attribute a {1,2,3}\n@attribute b {0,1}\n@attribute y {0,1,2}\n@data\n";
  const file = await openFile(new Blob([header, "1,0,0\n2,1,1\n3,1,2\n"]));
  const { features, X, y } = await file.readDataset({ label: "y" });
  expect([features, [...X.data], y]).toEqual([
    ["a=2", "a=3", "b"],
    [0, 0, 0, 1, 0, 1, 0, 1, 1],
    [0, 1, 2],
  ]);
});

test("the default output of pandas's to_json is named as a JSON document", () =>
  expectRejection(readColumns(new Blob(['{"x":{"0":1.5,"1":2.5}}'])), "SHAPE_MISMATCH", "JSON document"));

test("UTF-16 without a byte order mark, as R writes it, is named", () =>
  expectRejection(readColumns(Buffer.from('"x","y"\n1,2\n', "utf16le")), "INVALID_OPTION", '"utf-16le"'));

test.each([{ skip: 1 }, { delimiter: ";" }])("the option %j is refused for JSON Lines", async (options) =>
  expectRejection((await openFile(new Blob(['{"x":1}']), options)).describe(), "INVALID_OPTION", "JSON Lines"),
);

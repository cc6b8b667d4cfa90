// Files written by pyarrow, pandas and openpyxl must give the result of their CSV export.
import { createReadStream, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { openFile as openFileFromBuild } from "discriminant/files";
import { unzipSync, zipSync } from "fflate";
import { parquetMetadata, parquetSchema } from "hyparquet";
import { describe, expect, test } from "vitest";
import { CsvScorer, describeCsv, readDataset } from "../../src/csv/index.ts";
import { openFile } from "../../src/files/index.ts";
import { assembleLists } from "../../src/files/parquet-lists.ts";
import { PageReader } from "../../src/files/parquet-pages.ts";
import { fitStream, LDA } from "../../src/index.ts";
import { expectClose, expectRejection } from "../support/expect.ts";
import { getFixtureUrl, loadTable } from "../support/fixtures.ts";
import { createRandom } from "../support/random.ts";

const getPath = (name) => fileURLToPath(getFixtureUrl(`files/${name}`));
const encodeText = (text) => new TextEncoder().encode(text);
const csv = readFileSync(getPath("table.csv"), "utf8");
const expected = readDataset(csv, { label: "class" });
const model = LDA.fit(expected.X, expected.y, { features: expected.features }).with({
  categories: expected.categories,
});
const FILE_NAMES = readdirSync(getPath("")).filter((name) => name.startsWith("table."));

async function readFileDataset(source, options = {}, roles = { label: "class" }) {
  return (await openFile(source, options)).readDataset(roles);
}

async function readColumns(source, options = {}, tableOptions = {}) {
  const tables = await Array.fromAsync((await openFile(source, options)).readTables(tableOptions));
  return Object.fromEntries(Object.keys(tables[0]).map((name) => [name, tables.flatMap((table) => [...table[name]])]));
}

function expectSameDataset({ X, y, features, categories, dropped }) {
  expect({ X, y, features, categories }).toEqual({
    X: expected.X,
    y: expected.y,
    features: expected.features,
    categories: expected.categories,
  });
  expect(dropped).toBe(3);
}

describe.each(FILE_NAMES)("%s", (name) => {
  const bytes = readFileSync(getPath(name));

  test("gives the dataset of the CSV file from a path, a Blob, bytes and gzipped bytes", async () => {
    for (const source of [getPath(name), getFixtureUrl(`files/${name}`), new Blob([bytes]), bytes, gzipSync(bytes)])
      expectSameDataset(await readFileDataset(source));
  });

  test("gives the predictions of the CSV file from a stream of small chunks", async () => {
    const options = { proba: true, id: ["site"] };
    const file = await openFile(createReadStream(getPath(name), { highWaterMark: 7 }));
    const output = await Array.fromAsync(CsvScorer.predict(model, options).stream(file));
    expect(output.join("")).toBe(CsvScorer.predict(model, options).run(csv));
  });

  test("is described as the CSV file is, after one preview", async () => {
    const previews = [];
    const file = await openFile(bytes, name.endsWith("xlsx") ? { sheet: "Data" } : {});
    const { rows, columns } = await file.describe((preview) => previews.push(preview));
    const getTypes = (list) => list.map(({ name, kind, missing, leftOut }) => ({ name, kind, missing, leftOut }));
    expect(rows).toBe(150);
    expect(getTypes(columns)).toEqual(getTypes(describeCsv(csv).columns));
    expect(previews.map((preview) => preview.columns.length)).toEqual([5]);
  });

  test("passes the features and labels of the complete rows to onBatch", async () => {
    const [values, labels, ids] = [[], [], []];
    const output = CsvScorer.predict(model, { id: ["class"] }).stream(await openFile(bytes), (batch) => {
      values.push(...batch.X.data);
      labels.push(...batch.labels);
      ids.push(...batch.rowIndices.flatMap(batch.getIds));
    });
    await Array.fromAsync(output);
    const { X, y } = await readFileDataset(bytes);
    expect({ values, labels, ids }).toEqual({ values: [...X.data], labels: model.predict(X), ids: y });
  });

  test("is a source for fitStream", async () => {
    const { X, y } = loadTable("iris");
    const file = await openFile(bytes);
    const fitted = await fitStream(LDA, () => file.readTables({ columns: ["Sepal_Length", "class"] }), {
      label: "class",
    });
    const rows = X.map(([length]) => [length]);
    expect(fitted.features).toEqual(["sepal length"]);
    expectClose(fitted.predictProba(rows), LDA.fit(rows, y).predictProba(rows));
  });

  test("names a column that is absent", () =>
    expectRejection(readFileDataset(bytes, {}, { label: "kind" }), "SHAPE_MISMATCH", '"kind"', '"site"'));
});

describe.each(["types.parquet", "types.feather"])("%s", (name) => {
  test("expands a list, and converts each type", async () => {
    expect(await readColumns(getPath(name), {}, { categorical: ["key"] })).toEqual({
      "embedding[0]": [0.5, NaN, 2.5],
      "embedding[1]": [1.5, NaN, NaN],
      key: ["4611686018427387905", "2", null],
      price: [1.25, NaN, -3.5],
      flag: ["true", "false", null],
      day: ["2020-05-01", null, "1969-12-31"],
      half: [0.5, NaN, -2],
    });
  });
});

test("the option decimal does not apply to stored numbers", async () => {
  for (const name of ["table.snappy.parquet", "table.xlsx", "table.jsonl", "table.arff"])
    expectSameDataset(await readFileDataset(getPath(name), { decimal: "," }));
});

test.each(["table.csv", "table.jsonl", "table.arff"])("%s is recognized in UTF-16", async (name) =>
  expectSameDataset(await readFileDataset(Buffer.from(`\uFEFF${readFileSync(getPath(name), "utf8")}`, "utf16le"))),
);

test("a Parquet column that is not needed is not decoded", async () => {
  const bytes = readFileSync(getPath("table.snappy.parquet")).fill(255, 4, 40);
  await expectRejection(readFileDataset(bytes), "SHAPE_MISMATCH", "Parquet data is damaged");
  const { features, rows } = await readFileDataset(bytes, {}, { label: "class", exclude: ["sepal length"] });
  expect({ first: features[0], rows }).toEqual({ first: "sepal_width", rows: 147 });
});

test("a file without rows is refused by a fit, and gives a header when it is scored", async () => {
  const file = await openFile(getPath("empty.parquet"));
  await expectRejection(file.readDataset({ label: "class" }), "TOO_FEW_ROWS");
  expect((await Array.fromAsync(CsvScorer.predict(model).stream(file))).join("")).toBe("predicted\n");
});

test("Parquet pages with nulls, dictionary indices and plain values are read in order", async () => {
  const indices = [...Array(600).keys()];
  const columns = { count: indices.map((i) => (i % 97 === 5 ? NaN : i * i)), half: indices.map((i) => i / 2) };
  expect(await readColumns(getPath("fallback.parquet"))).toEqual(columns);
  // Transposing keeps every page until the end.
  const transposed = await readColumns(getPath("fallback.parquet"), { transpose: true }, { columns: ["4", "358801"] });
  expect(transposed).toEqual({ 4: [1], 358801: [299.5] });
});

test.each(["fallback", "noise", "iris", "late", "table.pages", "table.snappy"])(
  "the build's patched Parquet decoder reads %s.parquet as the library's own does",
  async (name) => {
    const readTables = async (openSource) =>
      Array.fromAsync((await openSource(getPath(`${name}.parquet`))).readTables());
    expect(await readTables(openFileFromBuild)).toEqual(await readTables(openFile));
  },
);

test.each([21, 1100])(
  "a scorer that reuses its memory gives the model's output for %i columns",
  async (columnCount) => {
    const names = Array.from({ length: columnCount }, (_, j) => `x${j}`);
    const random = createRandom(1);
    const rows = Array.from({ length: Math.ceil(400_000 / columnCount) }, () => [
      ...names.map(() => Math.round(1000 * random.nextUniform()) / 8),
      +(random.nextUniform() < 0.5),
    ]);
    const y = rows.map((_, i) => i % 2);
    const classifier = LDA.fit(rows, y, { features: [...names, "site=b"], diagonal: true }).with({
      categories: { site: ["a", "b"] },
    });
    const text = `${names.join()},site\n${rows.map((row) => `${row.slice(0, -1).join()},${"ab"[row.at(-1)]}\n`).join("")}`;
    const output = JSON.parse(CsvScorer.predict(classifier, { proba: true, format: "json" }).run(text));
    expect(output.flatMap(({ p_0, p_1 }) => [p_0, p_1])).toEqual([...classifier.predictProba(rows).data]);
  },
);

test("a Parquet dictionary that the cache cannot hold is decoded for each page, and each page is freed", async () => {
  const file = new Uint8Array(readFileSync(getPath("fallback.parquet"))).buffer;
  const metadata = parquetMetadata(file);
  const root = parquetSchema(metadata);
  const chunks = metadata.row_groups.map(({ columns }) => columns[1].meta_data);
  const [pages, values] = [[], []];
  for await (const { values: page } of new PageReader(file, false, 0).readColumn(chunks, [root, root.children[1]])) {
    pages.push(page);
    values.push(...page);
  }
  expect(values).toEqual(Array.from({ length: 600 }, (_, i) => i / 2));
  expect(pages.filter(({ buffer }) => !buffer.detached)).toEqual([]);
});

test.each(["filtered.parquet", "filtered.feather"])(
  "%s: an index, a float32 missing value, times and bytes",
  async (name) => {
    const { digest, ...columns } = await readColumns(getPath(name), { missing: ["-99.9"] });
    expect(columns).toEqual({ level: [1.5, NaN, 2.5], time: ["09:30:00", null, "23:59:59.250"] });
    expect(new Set(digest).size).toBe(3);
  },
);

test("a Parquet list may span pages, and be null, be empty or have nulls", async () => {
  const path = ["OPTIONAL", "REPEATED", "OPTIONAL"].map((type) => ({ element: { repetition_type: type } }));
  // The levels of [[1, null, 2], null, [], [3]], by the format's specification.
  const pages = [
    { values: [1], definitionLevels: [3], repetitionLevels: [0] },
    { values: [], definitionLevels: [2], repetitionLevels: [1] },
    { values: [2], definitionLevels: [3, 0], repetitionLevels: [1, 0] },
    { values: [3n], definitionLevels: [1, 3], repetitionLevels: [0, 0] },
  ];
  const rows = (await Array.fromAsync(assembleLists(pages, path))).flat();
  expect(rows.map((row) => row && [...row])).toEqual([[1, NaN, 2], null, [], [3]]);
});

test("a gzip file of several members is read to its end", async () => {
  const members = [csv.slice(0, 1000), csv.slice(1000), ""].map((text) => gzipSync(text));
  expectSameDataset(await readFileDataset(Buffer.concat(members)));
});

test("a bare NaN in JSON Lines is a missing number, and stays text in a string", async () => {
  const text = String.raw`{"x": NaN, "note": "a \"NaN\" NaN"}` + '\n{"x": 2, "note": "b"}\n';
  expect(await readColumns(encodeText(text))).toEqual({ x: [NaN, 2], note: ['a "NaN" NaN', "b"] });
});

describe("xlsx", () => {
  test("the build reads a sheet of over 512 kB, for which the ZIP library would start a Web Worker", async () => {
    const entries = unzipSync(readFileSync(getPath("table.xlsx")));
    const name = "xl/worksheets/sheet2.xml";
    entries[name] = encodeText(
      new TextDecoder().decode(entries[name]).replace("<sheetData>", `$&${" ".repeat(2 ** 20)}`),
    );
    expectSameDataset(await (await openFileFromBuild(zipSync(entries))).readDataset({ label: "class" }));
  });

  const path = getPath("sheets.xlsx");

  test("requires a choice between sheets that both have the columns", async () => {
    await expectRejection(readFileDataset(path), "INVALID_OPTION", '"Train", "Test"', { parameter: "sheet" });
    await expectRejection(readFileDataset(path, { sheet: "Other" }), "INVALID_OPTION", '"Train", "Test"');
    await expectRejection(readFileDataset(getPath("table.csv"), { sheet: 1 }), "INVALID_OPTION", {
      parameter: "sheet",
    });
  });

  test.each(["test", 2, "2"])("selects the sheet %j, and numbers rows as the sheet does", async (sheet) => {
    const { y, lines } = await readFileDataset(path, { sheet });
    expect(y).toEqual(Array(49).fill("virginica"));
    expect(lines.slice(8, 10)).toEqual([10, 12]);
  });
});

describe("JSON Lines", () => {
  test("accepts absent keys, any key order, blank lines, lists and each line ending", async () => {
    const text = '\uFEFF{"a":1,"v":[1,2]}\r\n\r\n{"v":[3,4],"b":"x"}\r{"a":3,"v":null,"b":"y"}';
    expect(await readColumns(encodeText(text))).toEqual({
      a: [1, NaN, 3],
      "v[0]": [1, 3, NaN],
      "v[1]": [2, 4, NaN],
      b: [null, "x", "y"],
    });
  });

  test.each([
    ['{"a":1}\n{"a":', 2],
    ['{"a":1}\n\n[1]', 3],
    [`${'{"a":1}\n'.repeat(30_000)}{"a":1,"b":2}`, 30_001],
  ])("names the line of an invalid row %#", (text, line) =>
    expectRejection(readColumns(encodeText(text)), "SHAPE_MISMATCH", { line }),
  );
});

describe("ARFF", () => {
  const header = "@RELATION r\n@attribute a numeric\n@attribute 'b c' real % comment\n@attribute k {no, yes}\n@data\n";

  test("fills a sparse row with 0 and the first level", async () => {
    const text = `${header}{1 2.5, 2 yes}\n{}\n% comment\n{0 ?}\n1, 2, "yes"`;
    expect(await readColumns(encodeText(text))).toEqual({
      a: [0, 0, NaN, 1],
      "b c": [2.5, 0, 0, 2],
      k: ["yes", "no", "no", "yes"],
    });
  });

  test.each(["1,2", "1,2,'no", "{3 1}", "{0 1", "{0}", "1,2,no,{5}"])("names the line of the invalid row %s", (row) =>
    expectRejection(readColumns(encodeText(header + row)), "SHAPE_MISMATCH", { line: 6 }),
  );
});

test("transpose reads samples from columns", async () => {
  const text = "gene,s1,s2,s3\ng1,1.5,2,3\ng2,4,,6\nclass,a,b,a\n";
  const columns = await readColumns(encodeText(text), { transpose: true });
  expect(columns).toEqual({ gene: ["s1", "s2", "s3"], g1: [1.5, 2, 3], g2: [4, NaN, 6], class: ["a", "b", "a"] });
});

test("readTables reports text that follows the first rows of a numeric column", async () => {
  const bytes = encodeText(`a,b\n${"1,2\n".repeat(40_000)}1,x\n`);
  await expectRejection(readColumns(bytes), "NON_FINITE", "categorical", { line: 40_002, column: 1 });
  expect((await readColumns(bytes, {}, { categorical: ["b"] })).b.at(-1)).toBe("x");
});

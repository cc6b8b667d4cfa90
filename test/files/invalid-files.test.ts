import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { parquetMetadata } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { expect, test } from "vitest";
import { DiscriminantError } from "discriminant";
import { openFile as openFileFromBuild } from "discriminant/files";
import { openFile } from "../../src/files/index.ts";
import { expectRejection } from "../support/expect.ts";
import { getFixtureUrl } from "../support/fixtures.ts";
import { createRandom } from "../support/random.ts";

const readFixture = (name) => readFileSync(getFixtureUrl(`files/${name}`));
const readBytes = async (bytes, openSource = openFile) =>
  (await openSource(new File([bytes], "input.dat"))).readDataset({ label: "class" });

const BINARY_FILES = {
  Parquet: readFixture("table.snappy.parquet"),
  Arrow: readFixture("table.lz4.feather"),
  xlsx: readFixture("table.xlsx"),
  gzip: gzipSync(readFixture("table.csv")),
};

test.each(Object.entries(BINARY_FILES))("a truncated %s file is named with its format", async (format, bytes) => {
  for (const fraction of [0.1, 0.5, 0.9])
    await expectRejection(
      readBytes(bytes.subarray(0, fraction * bytes.length)),
      "SHAPE_MISMATCH",
      '"input.dat"',
      `${format} data is damaged`,
    );
});

test("an LZ4 block that claims to exceed its frame is refused", async () => {
  const bytes = readFixture("table.lz4.feather");
  bytes.writeUInt32LE(2 ** 30, bytes.indexOf(Buffer.from("04224d18", "hex")) + 7);
  await expectRejection(readBytes(bytes), "SHAPE_MISMATCH", "damaged");
});

test("a dictionary-encoded Parquet page without its dictionary is refused", async () => {
  const bytes = readFixture("table.snappy.parquet");
  const { row_groups: rowGroups } = parquetMetadata(new Uint8Array(bytes).buffer);
  const { dictionary_page_offset: start, data_page_offset: end } = rowGroups[0].columns[0].meta_data;
  // Moves the data page to the dictionary's position.
  bytes.copyWithin(Number(start), Number(end), Number(2n * end - start));
  await expectRejection(readBytes(bytes), "SHAPE_MISMATCH", "a page has no dictionary");
});

test("a Parquet run that is longer than its page is refused", async () => {
  const bytes = readFixture("table.pages.parquet");
  const view = new DataView(new Uint8Array(bytes).buffer);
  const reader = {
    view,
    offset: Number(parquetMetadata(view.buffer).row_groups[0].columns[0].meta_data.data_page_offset),
  };
  parquetHeader(reader);
  // A version 2 page starts with its uncompressed levels. This is the header of a run of 2²⁷ − 1 values.
  bytes.set([0xfe, 0xff, 0xff, 0x7f], reader.offset);
  await expect(readBytes(bytes, openFileFromBuild)).rejects.toThrow(/damaged .*invalid run length/);
});

test("an Arrow dictionary that claims more values than its buffers have is refused", async () => {
  const bytes = readFixture("table.uncompressed.feather");
  // The dictionary's field node: 3 values and no null, as 64-bit integers after the vector's length.
  const offset = bytes.indexOf(Buffer.from(`0100000003${"00".repeat(15)}`, "hex"));
  bytes.writeUInt32LE(2 ** 28, offset + 4);
  await expect(readBytes(bytes, openFileFromBuild)).rejects.toThrow(/damaged .*invalid column length/);
});

test("an Arrow stream that ends inside a record batch is refused", async () => {
  const bytes = readFixture("table.arrows");
  for (const length of [bytes.length - 100, bytes.length >> 1])
    await expectRejection(readBytes(bytes.subarray(0, length)), "SHAPE_MISMATCH", "damaged");
});

test.each([
  ...Object.entries(BINARY_FILES),
  ["Parquet version 2", readFixture("table.pages.parquet")],
  ["ARFF", readFixture("table.arff")],
  ["JSON Lines", readFixture("table.jsonl")],
])("a corrupted %s file never gives an untyped error", async (_, original) => {
  const random = createRandom(1);
  const errors = [];
  for (let trial = 0; trial < 100; trial++) {
    const bytes = Uint8Array.from(original);
    for (let i = 0; i < 3; i++) bytes[Math.floor(random.nextUniform() * bytes.length)] = 256 * random.nextUniform();
    // The build adds a bounds check to the Arrow library.
    await readBytes(bytes, openFileFromBuild).catch((error) => errors.push(error));
  }
  expect(errors.length).toBeGreaterThan(20);
  expect(errors.filter((error) => !(error instanceof DiscriminantError))).toEqual([]);
});

test.each([
  ["SPSS", "$FL2@(#) SPSS DATA FILE"],
  ["old Excel", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"],
  ["Stata", "<stata_dta><header>"],
  ["JSON document", '[\n {"class": "a"}]'],
  ["HDF5", "\x89HDF\r\n"],
])("%s is named as unsupported", (name, head) =>
  expectRejection(readBytes(Buffer.from(head, "latin1")), "SHAPE_MISMATCH", name, '"input.dat"'),
);

test("the content of an archive is named", async () => {
  await expectRejection(readBytes(zipSync({ "data.csv": new Uint8Array(1) })), "SHAPE_MISMATCH", "ZIP", '"data.csv"');
  await expectRejection(readBytes(gzipSync(Buffer.from("X\n\0\0\0\x03"))), "SHAPE_MISMATCH", "R data");
});

test.each(["PAR1", "FEA1", "PAR1x", "X", "%x"])("a CSV file whose first column is %s is text", async (name) => {
  expect((await readBytes(`${name},class\n1,a\n3,b\n`)).features).toEqual([name]);
});

test("data that expands past its limit is refused", async () => {
  await expectRejection(
    readBytes(gzipSync(`x,class\n${`1,a${" ".repeat(2 ** 16)}\n`.repeat(600)}`)),
    "TOO_LARGE",
    '"input.dat"',
    "400 times",
  );
  const workbook = Buffer.from(zipSync({ "xl/workbook.xml": new Uint8Array(1) }, { level: 0 }));
  // The uncompressed size in the first entry of the ZIP directory.
  workbook.writeUInt32LE(2 ** 30, workbook.indexOf("PK\x01\x02") + 24);
  await expectRejection(readBytes(workbook), "TOO_LARGE", "512 MB");
});

test("a stream is refused only when it is read again", async () => {
  const file = await openFile(new Blob([readFixture("table.csv")]).stream());
  expect((await file.readDataset({ label: "class" })).rows).toBe(147);
  await expectRejection(file.readDataset({ label: "class" }), "INVALID_OPTION", "read twice");
});

test("an invalid source or option is named", async () => {
  await expectRejection(openFile(3), "INVALID_OPTION", { parameter: "source" });
  await expectRejection(openFile(new Blob([]), { transpose: "yes" }), "INVALID_OPTION", { parameter: "transpose" });
  await expectRejection(readBytes(""), "TOO_FEW_ROWS");
});

test("JSON Lines with a very deep value, or with other keys in each row, is refused", async () => {
  await expectRejection(readBytes(`{"class":"a","x":${"[".repeat(1e5)}${"]".repeat(1e5)}}`), "TOO_LARGE", "too deep");
  const lines = Array.from({ length: 10_000 }, (_, i) => `{"a${i}":1,"b${i}":1,"c${i}":1}\n`);
  await expectRejection(readBytes(lines.join("")), "TOO_LARGE", "30,000 distinct columns");
});

test("a megabyte of digits in ARFF is an invalid number", () =>
  expectRejection(
    readBytes(`@relation r\n@attribute x real\n@attribute class {a}\n@data\n1,a\n${"1".repeat(1e6)}x,a`),
    "NON_FINITE",
    "line 6",
  ));

test("a comment above JSON Lines is named", () =>
  expectRejection(readBytes('// rows\n{"class":"a"}\n'), "SHAPE_MISMATCH", "line 1", "JSON object"));

test("a curly apostrophe in one cell is a misspelling", () =>
  expectRejection(readBytes("x,class\n1,o'a\n2,o'a\n3,o’a\n4,b\n"), "INVALID_LABEL", "line 4"));

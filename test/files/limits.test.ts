// An oversized file is refused after little work, which these tests measure in bytes read and rows kept.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gzipSync, zstdCompressSync } from "node:zlib";
import { CompressionType, setCompressionCodec, tableFromArrays, tableToIPC } from "@uwdata/flechette";
import { describe, expect, test, vi } from "vitest";
import { loadDataset } from "../../src/cli/limits.ts";
import { BlockList } from "../../src/csv/dataset.ts";
import { readDataset } from "../../src/csv/index.ts";
import { decompressGzip } from "../../src/files/gzip.ts";
import { openFile } from "../../src/files/index.ts";
import { TableFile } from "../../src/files/table-file.ts";
import { DiscriminantError } from "../../src/index.ts";
import { expectErrorDetails } from "../csv/support.ts";
import { expectRejection } from "../support/expect.ts";
import { getFixtureUrl } from "../support/fixtures.ts";

const MAX_ROW_LENGTH = 2 ** 24;
const createList = <T>(length: number, getValue: (i: number) => T) => Array.from({ length }, (_, i) => getValue(i));
const readContent = async (content, options = {}) =>
  (await openFile(new Blob([content]), options)).readDataset({ label: "y" });

/** Returns a file, and the fraction of its bytes that each pass has read. */
function openCountedFile(text: string, options = {}) {
  const bytes = new TextEncoder().encode(text);
  const readFractions: number[] = [];
  function* readChunks() {
    const passIndex = readFractions.push(0) - 1;
    for (let start = 0; start < bytes.length; start += 2 ** 14) {
      readFractions[passIndex] = Math.min(1, (start + 2 ** 14) / bytes.length);
      yield bytes.subarray(start, start + 2 ** 14);
    }
  }
  return { file: new TableFile({ readChunks, randomAccess: bytes.buffer }, options), readFractions };
}

/** Returns a consumer of at most `maxRowCount` rows, and the row count that its sinks have received. */
function createRowLimitedConsumer(maxRowCount: number) {
  const sinks: BlockList[] = [];
  return {
    createSink: () => sinks[sinks.push(new BlockList()) - 1],
    findSizeError: ({ rowCount }) =>
      rowCount > maxRowCount ? new DiscriminantError("TOO_LARGE", "Too many rows.") : undefined,
    countReceivedRows: () => sinks.flatMap(({ blocks }) => blocks).reduce((count, { y }) => count + y.length, 0),
  };
}

function formatSparseArff(columnCount: number, rowCount: number, getLabel: (i: number) => string) {
  const attributes = createList(columnCount, (j) => `@attribute a${j} numeric\n`).join("");
  const rows = createList(rowCount, (i) => `{${i % columnCount} 2,${columnCount} ${getLabel(i)}}\n`).join("");
  return `@relation r\n${attributes}@attribute y {a,b}\n@data\n${rows}`;
}

describe("a row of 16 MB", () => {
  const pad = (row: string, length: number) => row.replace("_", " ".repeat(length - row.length + 1));

  test.each([
    ["CSV", "x,y\n1,a\n", "2,b_", "\n"],
    ["CSV without a final line break", "x,y\r\n1,a\r\n", "2,b_", ""],
    ["JSON Lines", '\n{"x":1,"y":"a"}\n', '{"x":2,"y":"b"}_', "\n"],
    ["ARFF", "@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n1,a\n", "2,b_", "\n"],
  ])("is read, and a longer one is refused, in %s", async (_, head, row, tail) => {
    expect((await readContent(head + pad(row, MAX_ROW_LENGTH) + tail)).y).toEqual(["a", "b"]);
    const line = head.split("\n").length;
    await expectRejection(readContent(head + pad(row, MAX_ROW_LENGTH + 1) + tail), "TOO_LARGE", { line });
  });

  test.each([
    ["one line", "a".repeat(MAX_ROW_LENGTH)],
    ["several lines", `"${`${"a".repeat(2 ** 14)}\n`.repeat(2 ** 10)}"`],
  ])("of %s is refused inside a single chunk", (_, cell) => {
    const bytes = new TextEncoder().encode(`x,note,y\n${"1,a,a\n".repeat(20_000)}2,${cell},b\n3,a,b\n`);
    expectErrorDetails(() => readDataset(() => [bytes], { label: "y" }), "TOO_LARGE", { line: 20_002 });
  });
});

test("a sparse ARFF file is refused before its end", async () => {
  const { file, readFractions } = openCountedFile(formatSparseArff(30_000, 200_000, (i) => "ab"[i % 2]));
  await expectRejection(loadDataset(file, { label: "y", partial: "auto" }, {}), "TOO_LARGE", "a wide table");
  await expectRejection(file.readDataset({ label: "y" }), "TOO_LARGE", "30,000 features");
  expect(Math.max(...readFractions)).toBeLessThan(0.6);
});

test("rows without a label count toward no limit", async () => {
  const { file } = openCountedFile(formatSparseArff(100, 5000, (i) => (i < 700 ? "ab"[i % 2] : "?")));
  const { sink, summary } = await file.consumeDataset({ label: "y" }, createRowLimitedConsumer(700));
  expect([summary.rows, summary.dropped]).toEqual([700, 4300]);
  expect(sink.blocks.flatMap(({ X }) => [...X.data])).toEqual(
    createList(700 * 100, (k) => (k % 100 === Math.floor(k / 100) % 100 ? 2 : 0)),
  );
});

describe("labeled rows count toward no limit", () => {
  const y = createList(100_000, (i) => i % 2);
  const createColumn = (rowCount: number) => Float64Array.from(y, (_, i) => (i < rowCount ? (i % 7) + 0.5 : NaN));
  const openArrow = (columns) => openFile(tableToIPC(tableFromArrays({ ...columns, y }), { format: "file" })!);

  test("if they are dropped as incomplete", async () => {
    const file = await openArrow({ x: createColumn(100) });
    const { summary } = await file.consumeDataset({ label: "y", columns: ["x"] }, createRowLimitedConsumer(100));
    expect([summary.rows, summary.dropped]).toEqual([100, 99_900]);
  });

  test("with the columns that only the first rows have", async () => {
    const file = await openArrow({ x: createColumn(Infinity), early: createColumn(30_000) });
    const findSizeError = ({ rowCount }, featureCount) =>
      rowCount >= y.length / 2 && featureCount > 1 ? new DiscriminantError("TOO_LARGE", "") : undefined;
    const consumer = { createSink: () => new BlockList(), findSizeError };
    const { summary } = await file.consumeDataset({ label: "y", partial: "auto" }, consumer);
    expect([summary.rows, summary.features]).toEqual([100_000, ["x"]]);
  });
});

describe("if the length of a file predicts a refusal", () => {
  const formatRows = (getLabel) => `x,y\n${createList(100_000, (i) => `${i % 7}.5,${getLabel(i)}\n`).join("")}`;

  test("its rows are not kept", async () => {
    const consumer = createRowLimitedConsumer(80_000);
    const { file } = openCountedFile(formatRows((i) => "ab"[i % 2]));
    await expectRejection(file.consumeDataset({ label: "y" }, consumer), "TOO_LARGE");
    expect(consumer.countReceivedRows()).toBe(0);
  });

  test("wrongly, it is read again", async () => {
    const text = formatRows((i) => (i < 50_000 ? "ab"[i % 2] : "?"));
    const { file, readFractions } = openCountedFile(text);
    const { sink } = await file.consumeDataset({ label: "y" }, createRowLimitedConsumer(80_000));
    expect(sink.blocks.flatMap(({ X }) => [...X.data])).toEqual(createList(50_000, (i) => (i % 7) + 0.5));
    expect(readFractions).toEqual([1, 1]);
  });
});

test("a table with too many indicators is refused before its end", async () => {
  const rows = createList(50, (i) => `${createList(80, (j) => `v${(i + j) % 50}`).join()},${i % 10}\n`).join("");
  const { file, readFractions } = openCountedFile(`${createList(80, (j) => `c${j}`).join()},y\n${rows.repeat(1000)}`);
  await expectRejection(loadDataset(file, { label: "y" }, { model: "qda" }), "TOO_LARGE", "10 × 3920 × 3920");
  expect(readFractions).toEqual([expect.closeTo(0.2, 1)]);
});

test("compressed Arrow data is refused by its declared lengths, before any is decompressed", async () => {
  // The data is not Zstandard, so decompressing any buffer would throw another error.
  setCompressionCodec(CompressionType.ZSTD, { encode: () => Buffer.from("invalid!"), decode: (bytes) => bytes });
  const values = new Float64Array(100);
  const table = tableFromArrays({ a: values, b: values, y: values });
  const bytes = Buffer.from(tableToIPC(table, { codec: CompressionType.ZSTD }));
  for (let offset = 0; (offset = bytes.indexOf("invalid!", offset + 1)) >= 0;)
    bytes.writeBigInt64LE(2n ** 30n, offset - 8);
  await expectRejection(readContent(bytes), "TOO_LARGE", "decompressed Arrow data");
});

test("a Parquet page is refused by its declared length", async () => {
  const bytes = readFileSync(getFixtureUrl("files/table.snappy.parquet"));
  // The first page's header, in Thrift: a data page of 2³⁰ + 1 bytes that is compressed to one.
  bytes.set(Buffer.from("1500158280808008150200", "hex"), 4);
  await expectRejection((await openFile(bytes)).describe(), "TOO_LARGE", "Parquet page", "1024 MB");
});

test.each(["ARROW1\0\0", "PK\x03\x04"])("a file of over 2 GB that starts with %j is refused unread", async (head) => {
  const slice = vi.fn();
  const source = { readChunks: () => [Buffer.from(head)], randomAccess: { byteLength: 2 ** 31 + 1, slice } };
  await expectRejection(new TableFile(source, {}).describe(), "TOO_LARGE", "2048 MB");
  expect(slice).not.toHaveBeenCalled();
});

test("gzip data that expands too far is not passed on, unless it is short", async () => {
  const countBytes = async (length: number) => {
    let byteCount = 0;
    const readAll = async () => {
      for await (const chunk of decompressGzip([gzipSync(new Uint8Array(length))])) byteCount += chunk.length;
    };
    return [await readAll().catch(({ code }) => code), byteCount];
  };
  expect(await countBytes(2 ** 25)).toEqual([undefined, 2 ** 25]);
  const [code, byteCount] = await countBytes(2 ** 26);
  expect(code).toBe("TOO_LARGE");
  expect(byteCount).toBeLessThan(2 ** 21);
});

test("a table that is too large to transpose is refused before it is kept", async () => {
  const header = `name,${createList(999, (j) => `s${j}`).join()}\n`;
  const { file, readFractions } = openCountedFile(header + `g${",1".repeat(999)}\n`.repeat(51_000), {
    transpose: true,
  });
  await expectRejection(file.describe(), "TOO_LARGE", "50,000,000 cells");
  expect(readFractions[0]).toBeLessThan(0.1);
});

test.each([
  ["CSV", `y${",a".repeat(2e6)}\n`, {}],
  ["a list in JSON Lines", `{"y":1,"v":[${"1,".repeat(2e6)}1]}\n`, {}],
  ["a transposed file", `name,a\n${"g,1\n".repeat(2e6)}`, { transpose: true }],
])("too many columns are refused in %s", (_, text, options) =>
  expectRejection(readContent(text, options), "TOO_LARGE", "2,000,000 columns"),
);

describe("Zstandard without node:zlib", () => {
  /** Returns the row count or the error code of each file, as the build reads it where a page would. */
  function readInPortableMode(files: Buffer[]) {
    const script = `
      const input = await Array.fromAsync(process.stdin);
      const files = JSON.parse(input.join("")).map((text) => Uint8Array.fromBase64(text));
      process.getBuiltinModule = undefined;
      const { openFile } = await import("discriminant/files");
      const readFile = async (bytes) => (await (await openFile(bytes)).describe()).rows;
      console.log(JSON.stringify(await Array.fromAsync(files, (bytes) => readFile(bytes).catch(({ code }) => code))));`;
    const input = JSON.stringify(files.map((bytes) => bytes.toString("base64")));
    return JSON.parse(spawnSync(process.execPath, ["--input-type=module", "-e", script], { input }).stdout);
  }

  function writeArrow(encode: (bytes: Uint8Array) => Uint8Array) {
    setCompressionCodec(CompressionType.ZSTD, { encode, decode: (bytes) => bytes });
    const table = tableFromArrays({ x: Float64Array.from({ length: 1000 }, (_, i) => i % 3) });
    return Buffer.from(tableToIPC(table, { codec: CompressionType.ZSTD }));
  }

  test("reads valid data, and refuses a wrong length or a window that it would misread", () => {
    const compressParts = (bytes) =>
      Buffer.concat([zstdCompressSync(bytes.subarray(0, 800)), zstdCompressSync(bytes.subarray(800))]);
    // A frame with a window of 2²⁶ bytes, and one block of 8,000 zeros.
    const wideFrame = Buffer.from("28b52ffd008003fa0000", "hex");
    const files = [
      readFileSync(getFixtureUrl("files/table.zstd.feather")),
      readFileSync(getFixtureUrl("files/table.zstd.parquet")),
      writeArrow(compressParts),
      writeArrow((bytes) => zstdCompressSync(bytes.subarray(8))),
      writeArrow((bytes) => zstdCompressSync(Buffer.concat([bytes, bytes]))),
      writeArrow(() => wideFrame),
    ];
    expect(readInPortableMode(files)).toEqual([150, 150, 1000, "SHAPE_MISMATCH", "SHAPE_MISMATCH", "TOO_LARGE"]);
  });
});

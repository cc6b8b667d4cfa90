import { tableFromArrays, tableToIPC } from "@uwdata/flechette";
import { expect, test } from "vitest";
import { openFile } from "../../src/files/index.ts";
import { expectRejection } from "../support/expect.ts";

const END_MARKER_LENGTH = 8;

/** Returns a stream of `rowCount` rows from `firstRow`, in batches of 50,000. Its labels are a dictionary. */
function writeStream(firstRow: number, rowCount: number, labels: string) {
  const x = Float64Array.from({ length: rowCount }, (_, i) => firstRow + i + 0.5);
  const y = Array.from(x, (_, i) => labels[i % 2]);
  const table = tableFromArrays({ x, a: x, b: x, c: x, d: x, y }, { maxBatchRows: 50_000 });
  return Buffer.from(tableToIPC(table, { format: "stream" })!);
}

async function* splitBytes(bytes: Uint8Array, chunkLength: number) {
  for (let start = 0; start < bytes.length; start += chunkLength) yield bytes.subarray(start, start + chunkLength);
}

test("an endless stream is read as it arrives, with the dictionary of each batch", async () => {
  async function* writeForever() {
    for (let i = 0; ; i++) yield writeStream(250_000 * i, 250_000, i % 2 ? "cd" : "ab").subarray(0, -END_MARKER_LENGTH);
  }
  let [row, errorCount] = [0, 0];
  for await (const { x, y } of (await openFile(writeForever())).readTables({ columns: ["x", "y"] })) {
    for (let i = 0; i < x.length; i++, row++)
      if (x[i] !== row + 0.5 || y[i] !== (Math.floor(row / 250_000) % 2 ? "cd" : "ab")[row % 2]) errorCount++;
    if (row >= 750_000) break;
  }
  expect([row >= 750_000, errorCount]).toEqual([true, 0]);
});

test.each([1, 7, 4096])("chunks of %i bytes give the same rows", async (chunkLength) => {
  const file = await openFile(splitBytes(writeStream(0, 3, "ab"), chunkLength));
  const tables = await Array.fromAsync(file.readTables({ columns: ["x", "y"] }));
  expect(tables).toEqual([{ x: Float64Array.of(0.5, 1.5, 2.5), y: ["a", "b", "a"] }]);
});

test("a stream that ends inside a message is refused", async () => {
  const file = await openFile(writeStream(0, 3, "ab").subarray(0, -END_MARKER_LENGTH - 1));
  await expectRejection(file.describe(), "SHAPE_MISMATCH", "truncated");
});

test("a record batch is refused by its declared length", async () => {
  const bytes = Buffer.from(tableToIPC(tableFromArrays({ x: new Float64Array(1001) }), { format: "stream" })!);
  // The body and its only buffer have this length.
  const length = Buffer.from(BigInt64Array.of(8008n).buffer);
  for (let offset; (offset = bytes.indexOf(length)) >= 0;) bytes.writeBigInt64LE(2n ** 31n, offset);
  await expectRejection((await openFile(splitBytes(bytes, 4096))).describe(), "TOO_LARGE", "record batch");
});

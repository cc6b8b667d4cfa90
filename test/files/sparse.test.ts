// Files that omit most cells give the results of their dense form, in work that follows the cells that they store.
import { afterEach, describe, expect, test, vi } from "vitest";
import { ColumnDecoder } from "../../src/csv/columns.ts";
import { CsvScorer } from "../../src/csv/index.ts";
import { MissingCellCounter } from "../../src/csv/row-counters.ts";
import { openFile } from "../../src/files/index.ts";
import { LDA } from "../../src/index.ts";
import { createRandom } from "../support/random.ts";

type Cell = string | number | null | undefined;

const createList = <T>(length: number, getValue: (i: number) => T) => Array.from({ length }, (_, i) => getValue(i));
const openText = (text: string) => openFile(new Blob([text]));

afterEach(() => vi.restoreAllMocks());

/** Returns columns of every type, each of which is stored rarely, in one range of rows, or nearly always. */
function createColumns(seed: number, rowCount: number, columnCount: number): Cell[][] {
  const { nextInteger } = createRandom(seed);
  return createList(columnCount, (j) => {
    const [start, end] = [nextInteger(2) * nextInteger(rowCount), nextInteger(2 * rowCount)];
    const isStored = (i: number) => (j < 6 ? i >= start && i < start + end : nextInteger(400) === 0);
    const getValue = [(i) => i + 1, () => nextInteger(9) + 0.5, () => "uvw"[nextInteger(3)]][j % 3];
    return createList(rowCount, (i) => (isStored(i) ? (nextInteger(500) === 0 ? null : getValue(i)) : undefined));
  });
}

async function readAll(text: string) {
  const file = await openText(text);
  const readDataset = (options) => file.readDataset({ label: "y", ...options }).catch(({ message }) => message);
  const roles = [{}, { partial: "auto" }, { partial: true }, { columns: ["c1", "c2", "c7"], partial: true }];
  return [await file.describe(), ...(await Array.fromAsync(roles, readDataset))];
}

describe.each([1, 2, 3])("with seed %i", (seed) => {
  test("absent keys in JSON Lines equal nulls", async () => {
    const columns = createColumns(seed, 600, 120);
    // The first row fixes the order of the columns.
    const formatRows = (absentValue?: null) =>
      createList(600, (i) => {
        const entries = columns.map((cells, j) => [`c${j}`, cells[i] ?? (i === 0 ? null : absentValue)]);
        return JSON.stringify({ y: "ab"[i % 2], x: i % 5, ...Object.fromEntries(entries) });
      }).join("\n");
    expect(await readAll(formatRows())).toEqual(await readAll(formatRows(null)));
  });

  test("sparse ARFF equals dense ARFF", async () => {
    const columns = createColumns(seed, 700, 300);
    const types = columns.map((_, j) => (j % 3 < 2 ? "numeric" : j % 2 ? "string" : "{u,v,w}"));
    const defaults = { numeric: 0, string: "?", "{u,v,w}": "u" };
    const attributes = types.map((type, j) => `@attribute c${j} ${type}\n`).join("");
    const formatFile = (formatRow: (cells: Cell[]) => string) =>
      `@relation r\n${attributes}@attribute y {a,b}\n@data\n` +
      createList(700, (i) => formatRow([...columns.map((cells) => cells[i]), "ab"[i % 2]])).join("\n");
    const sparse = formatFile(
      (row) => `{${row.flatMap((x, j) => (x === undefined ? [] : `${j} ${x ?? "?"}`)).join()}}`,
    );
    const dense = formatFile((row) => row.map((x, j) => (x === undefined ? defaults[types[j]] : (x ?? "?"))).join());
    expect(JSON.stringify(await readAll(sparse))).toBe(JSON.stringify(await readAll(dense)));
  });
});

test("columns that only the first rows have are not checked in most other rows", async () => {
  const earlyValues = Object.fromEntries(createList(1000, (j) => [`c${j}`, 0.5]));
  const rows = createList(5000, (i) => JSON.stringify({ x: i % 5, y: "ab"[i % 2], ...(i < 40 && earlyValues) }));
  const spy = vi.spyOn(MissingCellCounter.prototype, "findCompleteRows");
  const { X, dropped, leftOut } = await (await openText(rows.join("\n"))).readDataset({ label: "y" });
  expect([[...X.data], dropped, leftOut.length]).toEqual([createList(5000, (i) => i % 5), 0, 1000]);
  const cellCount = spy.mock.calls.reduce((count, [{ lines }, columns]) => count + lines.length * columns.length, 0);
  expect(cellCount).toBeLessThan(200 * 1000);
});

describe("of 10,000 rows and 5,000 rarely stored columns", () => {
  const [rowCount, columnCount] = [10_000, 5000];
  const jsonLines = createList(rowCount, (i) =>
    JSON.stringify({ x: i % 5, y: "ab"[i % 2], [`c${i % columnCount}`]: i % 3 ? 1 : "u" }),
  ).join("\n");
  const arff = [
    "@relation r\n@attribute x numeric\n@attribute y {a,b}",
    ...createList(columnCount, (j) => `@attribute c${j} numeric`),
    "@data",
    ...createList(rowCount, (i) => `{0 ${i % 5},1 ${"ab"[i % 2]},${2 + (i % columnCount)} 1}`),
  ].join("\n");

  /** Returns the result of `task`, after checking that it decodes at most 300 cells per row: those of two batches per value. */
  async function expectSparseWork<T>(task: () => Promise<T>): Promise<T> {
    const { readBatch } = ColumnDecoder.prototype;
    let cellCount = 0;
    vi.spyOn(ColumnDecoder.prototype, "readBatch").mockImplementation(function (batch, cellParser) {
      cellCount += batch.lines.length;
      readBatch.call(this, batch, cellParser);
    });
    const result = await task();
    expect(cellCount).toBeLessThan(300 * rowCount);
    return result;
  }

  test("a dataset decodes few cells, and has few notes", async () => {
    const file = await openText(jsonLines);
    const { X, leftOut, notes } = await expectSparseWork(() => file.readDataset({ label: "y" }));
    expect([X.rows, X.cols, leftOut.length, notes.length]).toEqual([rowCount, 1, columnCount, 21]);
    expect(new Set(leftOut.map(({ reason }) => reason))).toEqual(new Set(["it is missing in 9,998 rows of 10,000"]));
    expect(notes[20]).toMatch(/^Excluded 4,980 more columns: "c20", /);
  });

  describe.each([
    ["JSON Lines", jsonLines, rowCount - 2],
    ["ARFF", arff, 0],
  ])("in %s", (_, text, missingCount) => {
    test("a description decodes few cells", async () => {
      const { rows, columns } = await expectSparseWork(async () => (await openText(text)).describe());
      expect([rows, ...new Set(columns.slice(2).map(({ missing }) => missing))]).toEqual([rowCount, missingCount]);
    });

    test("a model of one column decodes few cells", async () => {
      const model = LDA.fit([[0], [1], [4], [5]], ["a", "a", "b", "b"], { features: ["x"] });
      const file = await openText(text);
      const chunks = await expectSparseWork(() => Array.fromAsync(CsvScorer.predict(model).stream(file)));
      expect(chunks.join("")).toBe(`predicted\n${"a\na\na\nb\nb\n".repeat(rowCount / 5)}`);
    });
  });
});

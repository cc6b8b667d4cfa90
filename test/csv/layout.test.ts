import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { indexRows } from "../../src/csv/indexed-batch.ts";
import { parseRows } from "../../src/csv/parse.ts";
import type { CsvOptions, CsvSource } from "../../src/csv/options.ts";
import { readBatches } from "../../src/csv/reader.ts";
import { readLines } from "../../src/files/lines.ts";
import { expectErrorDetails } from "./support.ts";

interface Table {
  names: string[];
  rows: string[][];
}

const names = ["x", "z", "kind"];
const rows = [
  ["-1.5", "20", "a"],
  ["0.25", "3", "a"],
  ["10", "7.5", "b"],
  ["4", "100", "b"],
];
const numberedNames = ["column1", "column2", "column3"];

function formatTable(formatRow: (cells: string[], index: number) => string, table = [names, ...rows]): string {
  return table.map((cells, i) => `${formatRow(cells, i)}\n`).join("");
}

function quoteText(cell: string): string {
  return /^[\d.-]+$/.test(cell) ? cell : `"${cell}"`;
}

function readTable(source: CsvSource, options: CsvOptions = {}): Table {
  const batches = [...readBatches(source, options)];
  const { layout } = batches[0];
  const tableRows = batches.flatMap((batch) =>
    batch.lines.map((_, i) => layout.names.map((_name, j) => batch.getCell(i, j).trim())),
  );
  return { names: layout.names, rows: tableRows };
}

function splitBytes(bytes: Uint8Array, chunkSize: number): () => Generator<Uint8Array> {
  return function* readChunks() {
    for (let offset = 0; offset < bytes.length; offset += chunkSize) yield bytes.subarray(offset, offset + chunkSize);
  };
}

const csv = formatTable((cells) => cells.join(","));
const spaced = formatTable((cells) => cells.join(" "));
const tsv = formatTable((cells) => cells.join("\t"));

describe("each variant has the clean file's cells", () => {
  const variants = Object.entries<(cells: string[], index: number) => string>({
    "single spaces": (cells) => cells.join(" "),
    "left-aligned columns": (cells) => cells.map((cell) => cell.padEnd(7)).join(""),
    "right-aligned columns": (cells) => cells.map((cell) => cell.padStart(7)).join(""),
    "two spaces": (cells) => cells.join("  "),
    "a trailing space": (cells) => `${cells.join(" ")} `,
    "spaces and tabs": (cells, i) => cells.join(i % 3 ? "  " : " \t"),
    "tabs that an editor expanded in the first row": (cells, i) => cells.join(i ? "\t" : "    "),
    "doubled tabs in some rows": (cells, i) => cells.join(i % 2 ? "\t\t" : "\t"),
    "doubled tabs in the first row": (cells, i) => cells.join(i ? "\t" : "\t\t"),
    "doubled tabs in all other rows": (cells, i) => cells.join(i ? "\t\t" : "\t"),
    "a comma and a space": (cells) => cells.join(", "),
  });

  test.each(variants)("%s", (_, formatRow) => {
    expect(readTable(formatTable(formatRow))).toEqual({ names, rows });
    expect(readTable(formatTable(formatRow, rows), { header: false })).toEqual({ names: numberedNames, rows });
  });

  test.each(
    Object.entries({
      "a sep= line": `sep=^\n${csv.replaceAll(",", "^")}`,
      "a quoted sep= line after a byte order mark": `\uFEFF"SEP=:"\r\n${csv.replaceAll(",", ":")}`,
      "a title that starts with a quoted word": `"Field" survey 2009\n${csv}`,
      "a title with an unclosed quote": `"Field survey\n${formatTable((cells) => cells.map(quoteText).join(","))}`,
      "a long title above spaces": `Field survey of the spring of 2009\n\n${spaced}`,
      "a one-word title above spaces": `Survey\n${spaced}`,
      "a title with one word per column": `My field survey\n${csv.replaceAll(",", ", ")}`,
    }),
  )("%s", (_, text) => expect(readTable(text)).toEqual({ names, rows }));

  test("a title above a table without a header", () => {
    const text = `|1x3 Cross validator\n${formatTable((cells) => cells.join(", "), rows)}\n`;
    expect(readTable(text, { header: false }).rows).toEqual(rows);
  });

  test("metadata lines that outnumber the rows are not a space-separated table", () => {
    const text = "# key value\n".repeat(20) + csv;
    expectErrorDetails(() => readTable(text), "SHAPE_MISMATCH", { line: 21, expected: 1 }, "set skip");
  });

  test("quoted commas between spaces", () => {
    expect(readTable('"x" "name"\n1 "Ng, A"\n2 "Li, B"\n3 "Wu, C"\n').rows[2]).toEqual(["3", "Wu, C"]);
  });

  test("decimal commas between spaces", () => {
    expect(readTable("x z kind\n1,5 2,5 a\n3,5 4,5 b\n").rows[1]).toEqual(["3,5", "4,5", "b"]);
    expect(readTable("1,5 2,5 a\n3,5 4,5 b\n", { header: false }).rows[1]).toEqual(["3,5", "4,5", "b"]);
  });

  test.each([
    ["\t", tsv],
    [" ", spaced],
  ])("a repeated %j after the sample is padding only in a row with too many fields", (delimiter, head) => {
    const tail = "1,2,a\n".repeat(20_000) + "5,,6,b\n7,,b\n";
    expect(readTable(head + tail.replaceAll(",", delimiter)).rows.slice(-2)).toEqual([
      ["5", "6", "b"],
      ["7", "", "b"],
    ]);
  });
});

describe("empty cells and spaces are kept", () => {
  const sparseRows = [
    ["1", "", "a"],
    ["", "2", "b"],
    ["3", "4", ""],
  ];

  test.each(["\t", " "])("empty cells between %j", (delimiter) => {
    const text = formatTable((cells) => cells.join(delimiter), [names, ...sparseRows, ...rows]);
    expect(readTable(text)).toEqual({ names, rows: [...sparseRows, ...rows] });
  });

  test("one empty cell in every row of a TSV without a header", () => {
    const text = formatTable((cells) => cells.join("\t"), sparseRows);
    expect(readTable(text, { header: false }).rows).toEqual(sparseRows);
  });

  test("a doubled tab is an error in a file that has empty cells", () => {
    expectErrorDetails(() => readTable(`${tsv}1\t\ta\n2\t\t3\tb\n`), "SHAPE_MISMATCH", { line: 7, received: 4 });
  });

  test.each([[["New York", "San Jose"]], [["1 200", "2 400"]]])("one column of %j", (values) => {
    expect(readTable(`value\n${values.join("\n")}\n`).rows.flat()).toEqual(values);
  });
});

describe("byte order marks", () => {
  const littleEndian = Buffer.from(`\uFEFF${csv.replaceAll("\n", "\r\n")}`, "utf16le");

  test.each([1, 2, 3, 1000])("UTF-16 in chunks of %i bytes", (chunkSize) => {
    for (const bytes of [littleEndian, Buffer.from(littleEndian).swap16()])
      expect(readTable(splitBytes(bytes, chunkSize))).toEqual({ names, rows });
  });

  test("the line reader decodes UTF-16", async () => {
    const request = { chunks: splitBytes(littleEndian, 1)(), options: {}, selectColumns: () => [] };
    const lines = (await Array.fromAsync(readLines(request))).flat();
    expect(lines.map(({ text }) => text)).toEqual(csv.trim().split("\n"));
  });

  test("a truncated UTF-16 file is an error", () => {
    expectErrorDetails(() => readTable(littleEndian.subarray(0, -1)), "INVALID_OPTION", { received: "utf-16le" });
  });
});

test("indexed rows equal those of the CSV library", async () => {
  const layout = { delimiter: ",", names: ["a", "b"], headerLine: 1, dataLine: 2 };
  const field = fc.string({ unit: fc.constantFrom(...'11-.ex ,"\n\u00a0'), maxLength: 3 });
  const quotedField = field.map((text) => `"${text}"`);
  const line = fc.tuple(fc.oneof(field, quotedField), fc.oneof(field, quotedField)).map((row) => `${row.join()}\n`);
  let indexedCount = 0;
  const property = fc.property(fc.array(line, { maxLength: 2 }), (lines) => {
    const batch = indexRows(lines.join(""), layout, 2);
    if (!batch) return;
    indexedCount++;
    const cells = batch.lines.map((_, i) => [batch.getCell(i, 0), batch.getCell(i, 1)]);
    expect(parseRows(lines.join(""), ",", false)).toMatchObject({ rows: cells, invalidQuoteIndex: undefined });
    expect(cells.every((row) => row.join("").trim() !== "")).toBe(true);
    const values = new Float64Array(cells.length);
    expect(batch.copyPlainDecimals!(1, ".".charCodeAt(0), values)).toBe(true);
    values.forEach((value, i) => Number.isNaN(value) || expect(value).toBe(Number(cells[i][1] || NaN)));
  });
  await fc.assert(property, { seed: 1, numRuns: 5000 });
  expect(indexedCount).toBeGreaterThan(200);
});

test("the chunk size does not affect the layout", () => {
  // The unnamed column has its only value after the first 64 KB, and within the first 200 rows.
  const text = `x,note,\n${`1,${"n".repeat(2000)},\n`.repeat(150)}2,n,3\n`;
  for (const chunkSize of [1000, 2 ** 20]) {
    const action = (): Table => readTable(splitBytes(Buffer.from(text), chunkSize));
    expectErrorDetails(action, "SHAPE_MISMATCH", { line: 152, expected: 2 });
  }
});

describe("row names", () => {
  const addRowNames = (rowNames: string[], table = rows): string[][] => table.map((row, i) => [rowNames[i], ...row]);

  test.each([" ", "\t", ",", ";"])("write.table with sep = %j", (delimiter) => {
    const expectedRows = addRowNames(["7", "2", "30", "4"]);
    expectedRows[0][3] = "a b, c";
    const formatRow = ([first, ...cells]: string[]): string => [`"${first}"`, ...cells.map(quoteText)].join(delimiter);
    const expected = { names: ["", ...names], rows: expectedRows };
    expect(readTable(formatTable(formatRow, [names, ...expectedRows]))).toEqual(expected);

    for (const row of expectedRows) row[2] = "";
    expect(readTable(formatTable(formatRow, [names, ...expectedRows]))).toEqual(expected);
  });

  test.each([[["1", "2", "3", "4"]], [["w", "x", "y", "z"]]])("the unquoted row names %j", (rowNames) => {
    const table = [names, ...addRowNames(rowNames)];
    for (const formatRow of [
      (cells: string[]) => cells.join(","),
      (cells: string[]) => cells.map((cell) => cell.padStart(6)).join(""),
    ])
      expect(readTable(formatTable(formatRow, table))).toEqual({ names: ["", ...names], rows: table.slice(1) });
  });

  test("unquoted row names before integer columns, in a file with decimal points", () => {
    expect(readTable("m,n,x\n1,3,5,0.5\n2,4,25,1.5\n").names).toEqual(["", "m", "n", "x"]);
  });

  test("unquoted row numbers before integer columns, unless the header may name them", () => {
    const body = [3, 4, 12, 7, 9].map((value, i) => `${i + 1},${value},${5 * i},a\n`).join("");
    expect(readTable(`m,n,kind\n${body}`).rows[2]).toEqual(["3", "12", "10", "a"]);
    for (const name of ["id", "No.", "day"]) {
      expectErrorDetails(() => readTable(`${name},x,kind\n${body}`), "SHAPE_MISMATCH", { line: 2 }, "row names");
      expect(readTable(`${name},x,kind\n${body}`, { decimal: "." }).names).toEqual(["", name, "x", "kind"]);
    }
  });

  test.each([" ", ","])("write.table with sep = %j escapes a quote with a backslash", (delimiter) => {
    const text = String.raw`"x";"note"|"1";5;"a, \"b\" c"|"2";6;"12\""|`.replaceAll(";", delimiter);
    expect(readTable(text.replaceAll("|", "\n")).rows.map((row) => row[2])).toEqual(['a, "b" c', '12"']);
  });

  test("a backslash before a closing or doubled quote is data", () => {
    const text = `x,path\n1,"C:\\data\\"\n2,"{""a"": ""b\\""c""}"\n`;
    expect(readTable(text).rows.map((row) => row[1])).toEqual(["C:\\data\\", '{"a": "b\\"c"}']);
  });

  test("write.table of one column", () => {
    expect(readTable('"x"\n"1" 2.5\n"2" 3\n').names).toEqual(["", "x"]);
  });

  test.each([
    ["thousands separators", "x,z\n1.5,3,750\n6.5,4,500\n"],
    ["thousands separators after a counter", "n,z\n1,3,750\n2,4,500\n"],
    ["thousands separators before a decimal point", "name,z\nAda,3,750.5\nBo,4,500.25\n"],
    ["decimal commas after a name", "name,z\nAda,3,5\nBo,4,25\n"],
    ["an unnamed last column", "x\tz\n15\t3\ta\n8\t4\tb\n"],
  ])("%s are not row names", (_, text) => {
    expectErrorDetails(() => readTable(text), "SHAPE_MISMATCH", { line: 2, expected: 2, received: 3 });
  });
});

describe("the first line", () => {
  test.each(["-1.5,1\n0.5,1\n2.5,2\n", "5.1,3.5,a\n4.9,3,a\n6,2,b\n"])("of %j is not taken for a header", (text) => {
    expectErrorDetails(() => readTable(text), "INVALID_OPTION", { parameter: "header", line: 1 }, "Set header");
    expect(readTable(text, { header: true }).rows).toHaveLength(2);
    expect(readTable(text, { header: false }).rows).toHaveLength(3);
  });

  test.each(["1100,1102,kind\n1101,1103,a\n1099,1100,b\n", "1100,1102\n0.25,0.5\n0.75,0.5\n"])(
    "of %j has wavelengths as names",
    (text) => expect(readTable(text).names.slice(0, 2)).toEqual(["1100", "1102"]),
  );

  test.each(["5,6,,", ",,,6", "red,,,", "NA,,,"])("%j is a row under header: false", (line) => {
    const text = `${line}\n1,2,2,5\n6,6,6,8\n1,1,2,4\n`;
    expect(readTable(text, { header: false }).rows[0]).toEqual(line.split(","));
  });

  test("a short first row of numbers is an error under header: false", () => {
    expectErrorDetails(() => readTable("5\n1,2,5\n6,6,8\n", { header: false }), "SHAPE_MISMATCH", { line: 2 });
  });
});

describe("no row is lost silently", () => {
  test.each([
    'x\tnote\n0\t"\n1\tplain\n2\t12"\n3\tplain\n',
    'x\tnote\nlow\t"\n\nhigh\t"\n',
    'note,x\n",0\nplain,1\n12",2\n',
  ])("stray quotes in %j", (text) => {
    expectErrorDetails(() => readTable(text), "SHAPE_MISMATCH", { line: 2 }, "extends to line 4");
  });

  test("inch marks inside values, and quoted line breaks, are data", () => {
    expect(readTable('x\tnote\n0\t12"\n1\t3" nail\n2\t"a\nb"\n').rows.map(([, note]) => note)).toEqual([
      '12"',
      '3" nail',
      "a\nb",
    ]);
    expect(readTable('x,address\n1,"Main St\nSalem, OR"\n').rows).toEqual([["1", "Main St\nSalem, OR"]]);
  });

  test.each([
    [`${csv},,\n`, 1],
    [`${tsv}\t\t`, 1],
    ['x\n1\n""\n', 1],
    [`${csv}\n1,2,a\n,,\n\n`, 2],
    [`${csv}\n  \n`, 0],
    [`${spaced}   \n`, 0],
  ])("%j has %i empty rows", (text, emptyRowCount) => {
    expect([...readBatches(text, {})].at(-1)?.emptyRowCount).toBe(emptyRowCount);
  });
});

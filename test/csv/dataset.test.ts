import * as fc from "fast-check";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readDataset } from "../../src/csv/dataset.ts";
import { describeCsv } from "../../src/csv/describe.ts";
import { expectErrorDetails } from "./support.ts";

const penguins = readFileSync(new URL("../../data/penguins.csv", import.meta.url), "utf8");
const cleanCsv = "a,b,color,y\n1.5,-2,red,p\n2.25,1200,blue,q\n0.5,7,red,p\n4,8.5,blue,q\n";
const expectedValues = [1.5, -2, 1, 2.25, 1200, 0, 0.5, 7, 1, 4, 8.5, 0];
const readCsv = (text: string | Uint8Array, options = {}) => readDataset(text, { label: "y", ...options });
const mapLines = (transform: (line: string, i: number) => string) =>
  cleanCsv.trim().split("\n").map(transform).join("\n");
const createCsv = (header: string, rowCount: number, formatRow: (i: number) => string) =>
  `${header}\n${Array.from({ length: rowCount }, (_, i) => formatRow(i)).join("\n")}\n`;

describe("format variants produce the clean file's result", () => {
  test.each(
    Object.entries({
      clean: cleanCsv,
      "byte-order mark": `\uFEFF${cleanCsv}`,
      CRLF: cleanCsv.replaceAll("\n", "\r\n"),
      CR: cleanCsv.replaceAll("\n", "\r"),
      "mixed line endings": cleanCsv.replace("\n", "\r\n"),
      tabs: cleanCsv.replaceAll(",", "\t"),
      pipes: cleanCsv.replaceAll(",", "|"),
      "semicolons and decimal commas": cleanCsv.replaceAll(",", ";").replaceAll(".", ","),
      "thousands under decimal commas": cleanCsv.replaceAll(",", ";").replaceAll(".", ",").replace("1200", "1.200"),
      "quoted decimal commas": cleanCsv.replace(/(\d+)\.(\d+)/g, '"$1,$2"'),
      "quoted thousands": cleanCsv.replace("1200", '"1,200"'),
      "thin-space thousands and a Unicode minus": cleanCsv.replace("1200", "1\u202F200").replace("-", "−"),
      exponents: cleanCsv.replace("1200", "1.2E+03"),
      "all quoted": cleanCsv.replace(/[^,\n]+/g, '"$&"'),
      "spaces before quotes": cleanCsv.replace(/[^,\n]+/g, '"$&"').replaceAll(",", ", "),
      spaces: cleanCsv.replace(/[^,\n]+/g, " $& "),
      "empty rows": `\n${cleanCsv.replace("p\n", "p\n\n  \n,,,\n")}\n,,,\n`,
      "a title": `Results, spring\n\n${cleanCsv}`,
      "padded metadata": `Survey,,,\nExported,2024-01-02,,\n,,,\n${cleanCsv}`,
      "group names above the header": `,Size,,Class\n${cleanCsv}`,
      "Excel's sep line": `sep=;\n${cleanCsv.replaceAll(",", ";")}`,
      "write.csv's index": mapLines((line, i) => `"${i || ""}",${line}`),
      "write.table's index": mapLines((line, i) => (i ? `"r${i}",${line}` : line)),
      "trailing separators": mapLines((line) => `${line},`),
      "trailing separators in the data only": mapLines((line, i) => (i ? `${line},` : line)),
      "different case in the label's name": cleanCsv.replace(",y", ",Y"),
    }),
  )("%s", (_, text) => {
    for (const source of [text, new TextEncoder().encode(text)]) {
      const { X, y, features, categories, dropped } = readCsv(source);
      expect([...X.data]).toEqual(expectedValues);
      expect({ y, features, categories, dropped }).toEqual({
        y: ["p", "q", "p", "q"],
        features: ["a", "b", "color=red"],
        categories: { color: ["blue", "red"] },
        dropped: 0,
      });
    }
  });

  test("composed and decomposed accents are one label", () => {
    expect(new Set(readCsv(cleanCsv.replace(",p", ",é").replace(",p", ",e\u0301")).y)).toEqual(new Set(["é", "q"]));
  });

  test("other encodings require the encoding option", () => {
    const text = cleanCsv.replaceAll(",p", ",é");
    expectErrorDetails(
      () => readCsv(Buffer.from(text, "latin1")),
      "INVALID_OPTION",
      { parameter: "encoding" },
      "not UTF-8",
      "set encoding",
    );
    expect(readCsv(Buffer.from(text, "latin1"), { encoding: "windows-1252" }).y[0]).toBe("é");
    expect(readCsv(Buffer.from(`\uFEFF${text}`, "utf16le"), { encoding: "utf-16le" }).y[0]).toBe("é");
  });

  test("without a header, columns are numbered", () => {
    const { features, rows } = readDataset(cleanCsv.replace(/.*\n/, ""), { label: "column4", header: false });
    expect([features, rows]).toEqual([["column1", "column2", "column3=red"], 4]);
  });

  test("a header of numbers is still the header", () => {
    expect(readCsv("1100,1102,y\n1,2,p\n3,5,q\n").features).toEqual(["1100", "1102"]);
  });
});

describe("errors report their location", () => {
  const replaceCell = (text: string) => cleanCsv.replace("0.5", text);

  test.each([
    ["text", "about 3", "expected a number"],
    ["hexadecimal", "0x10", "expected a number"],
    ["infinity", "Infinity", "expected a number"],
    ["an overflow", "1e999", "expected a finite number"],
    ["the other decimal mark", "0,5", "decimal mark"],
  ])("%s in a numeric column", (_, received, expectedText) => {
    const texts = ['line 4, column "a"', `received "${received}"`, expectedText];
    const details = { line: 4, column: 0, received };
    expectErrorDetails(() => readCsv(replaceCell(`"${received}"`)), "NON_FINITE", details, ...texts);
  });

  // prettier-ignore
  test.each([
    ["a currency column", "a,b,y\n$1,1,p\n$1,2,q\n$2,3,p\n$2,5,q\n", "NON_FINITE", { line: 2, received: "$1" }, '"$1"'],
    ["a row of units", cleanCsv.replace("\n", "\ncm,kg,,\n"), "NON_FINITE", { line: 2, column: 0 }, 'line 2, column "a": expected a number, received "cm"'],
    ["an ambiguous comma", 'a,y\n"1,200",p\n950,q\n', "INVALID_OPTION", { parameter: "decimal", received: "1,200" }, "Set decimal"],
    ["an ambiguous point", "a;y\n1.200;p\n950;q\n", "INVALID_OPTION", { line: 2, column: 0 }, 'line 2, column "a"'],
    ["a short row", cleanCsv.replace("7,red,", ""), "SHAPE_MISMATCH", { line: 4, expected: 4, received: 2 }, "line 4: expected 4 as at line 1, received 2"],
    ["a long row", replaceCell("0,5"), "SHAPE_MISMATCH", { line: 4, expected: 4, received: 5 }, "line 4: expected 4 as at line 1, received 5"],
    ["an unclosed quote", replaceCell('"0.5'), "SHAPE_MISMATCH", { line: 4 }, "Invalid quoting at line 4"],
    ["a line after a quoted line break", 'a,y\n1,"p\nq"\n2,r\nx,r\n', "NON_FINITE", { line: 5 }, "line 5"],
    ["a duplicate column name", cleanCsv.replace("a,b", "a,a"), "SHAPE_MISMATCH", { column: 0, received: "a" }, "Columns 1, 2"],
    ["an absent label column", cleanCsv.replace(",y", ",z"), "SHAPE_MISMATCH", { line: 1, received: "y" }, 'no column "y"'],
    ["two spellings of a label", "a,y\n1,cat\n2,Cat\n3,dog\n", "INVALID_LABEL", { line: 3, column: 1 }, 'line 3, column "y": expected the spelling "cat" of line 2, received "Cat"'],
    ["two spellings of a numeric label", "a,y\n1,1\n2,1.0\n3,other\n", "INVALID_LABEL", { received: "1.0" }, '"1.0"'],
    ["a row of totals", `${cleanCsv}8.25,1213.5,,Total\n`, "INVALID_LABEL", { line: 6, column: 3 }, "line 6"],
    ["an empty file", " \n", "TOO_FEW_ROWS", {}, "empty"],
    ["a header without rows", "a,b,y\n", "TOO_FEW_ROWS", {}, "no rows"],
    ["no usable column", "name,y\nAda,p\nBo,q\n", "SHAPE_MISMATCH", {}, '"name"'],
    ["a continuous label", createCsv("a,y", 1500, (i) => `${i % 7},${i / 8}`), "INVALID_LABEL", { column: 1, line: 1002 }, "over 1000"],
  ] as const)("%s", (_, text, code, details, expectedText) => expectErrorDetails(() => readCsv(text), code, details, expectedText));

  test.each([
    ["skip", -1],
    ["delimiter", "ab"],
    ["decimal", ";"],
    ["encoding", "utf-9"],
  ])("an invalid %s", (parameter, received) => {
    const action = () => readCsv(cleanCsv, { [parameter]: received });
    expectErrorDetails(action, "INVALID_OPTION", { parameter, received }, `Invalid ${parameter}: expected`);
  });

  test("the options that the hints name resolve the errors", () => {
    expect([...readCsv('a,y\n"1,200",p\n950,q\n', { decimal: "," }).X.data]).toEqual([1.2, 950]);
    expect([...readCsv('a,y\n"1,200",p\n950,q\n', { decimal: "." }).X.data]).toEqual([1200, 950]);
    expect(readCsv(cleanCsv.replace("0.5", "lost"), { missing: ["lost"] }).lines).toEqual([2, 3, 5]);
    expect(readCsv(cleanCsv.replace("0.5", "-999.0"), { missing: ["-999"] }).lines).toEqual([2, 3, 5]);
    expect(readCsv("a,y\n1,cat\n2,Cat\n", { exactValues: true }).y).toEqual(["cat", "Cat"]);
    expect(readCsv("a,y\n1,NA\n2,EU\n", { notMissing: ["NA"] }).y).toEqual(["NA", "EU"]);
    expect(readCsv(`w,x,y,z\n${cleanCsv}`, { skip: 1 }).lines).toEqual([3, 4, 5, 6]);
    expect(readCsv(cleanCsv.replace("a,b", "a,a"), { exclude: ["a"] }).features).toEqual(["color=red"]);
  });

  test("an unclosed quote in a large file stops at the row length limit", () => {
    const text = createCsv("a,y", 20_000, (i) => `${i % 5},p`) + '1,"' + "1,p\n".repeat(9e6);
    expectErrorDetails(() => readCsv(text), "TOO_LARGE", { line: 20_002 }, "line 20002");
  });
});

describe("columns", () => {
  test("penguins: R's na.omit keeps 333 rows", () => {
    const data = readDataset(penguins, { label: "species" });
    expect([data.rows, data.dropped]).toEqual([333, 11]);
    expect(data.categories).toEqual({ island: ["Biscoe", "Dream", "Torgersen"], sex: ["female", "male"] });
    expect([...data.X.data.subarray(0, 8)]).toEqual([0, 1, 39.1, 18.7, 181, 3750, 1, 2007]);
    expect(data.notes.join(" ")).toMatch(/Dropped 11 rows of 344 .*lines 5, 10,.*"sex" in 11/);
  });

  test("only missing cells in selected columns drop a row", () => {
    expect(readDataset(penguins, { label: "species", exclude: ["SEX"] }).dropped).toBe(2);
    const { features } = readDataset(penguins, { label: "species", columns: ["year"], categorical: ["year"] });
    expect(features).toEqual(["year=2008", "year=2009"]);
  });

  test("identifiers, row counters and mostly missing columns are excluded and reported, unless requested", () => {
    const text = createCsv(
      "name,user_id,n,remark,blank,x,y",
      40,
      (i) => `p${i},${i * 7},${i + 1},${i % 9 ? "" : "ok"},,${i % 3},${i % 2}`,
    );
    const { features, leftOut, y, rows } = readCsv(text);
    expect([features, rows]).toEqual([["x"], 40]);
    expect(leftOut.map(({ column }) => column)).toEqual(["name", "user_id", "n", "remark", "blank"]);
    expect(y.slice(0, 2)).toEqual([0, 1]);
    expect(readCsv(text, { columns: ["n", "user_id"] }).features).toEqual(["n", "user_id"]);
  });

  test("names match across case and word separators, and a single-row class is reported", () => {
    const { features, notes } = readCsv("Bill length,y\n1,p\n2,p\n3,pp\n", { columns: ["bill_length"] });
    expect([features, notes]).toEqual([["Bill length"], ['Only one row has the label "pp" (line 4).']]);
  });

  test("a level that only dropped rows have is not a column", () => {
    expect(readCsv(`${cleanCsv},1,green,p\n${cleanCsv.replace(/.*\n/, "")}`).categories).toEqual({
      color: ["blue", "red"],
    });
  });

  test("rows in later batches change the encoding plan", () => {
    const formatRow = (i: number) =>
      `${i % 11},${i < 29_990 ? "mn"[i % 2] : "a"},${i < 9000 ? "" : i % 5},${i < 29_999 ? i % 2 : "other"}`;
    const { features, X, y, rows } = readCsv(createCsv("x,kind,late,y", 30_000, formatRow));
    expect([features, rows]).toEqual([["x", "kind=m", "kind=n", "late"], 21_000]);
    expect([...X.data.subarray(0, 4), ...X.data.subarray(-4)]).toEqual([9000 % 11, 1, 0, 0, 29_999 % 11, 0, 0, 4]);
    expect([y[0], y.at(-1)]).toEqual(["0", "other"]);
  });

  test("weights and groups are excluded from the features", () => {
    const data = readCsv(cleanCsv, { weights: "a", groups: "color" });
    expect([data.features, [...data.weights!], [...data.groups!]]).toEqual([["b"], [1.5, 2.25, 0.5, 4], [0, 1, 0, 1]]);
    expectErrorDetails(
      () => readCsv(cleanCsv, { weights: "b" }),
      "INVALID_OPTION",
      { line: 2, column: 1 },
      "line 2",
      "negative",
    );
  });

  test("describeCsv reports column types, missing counts and values", () => {
    const { rows, columns } = describeCsv(penguins);
    expect(rows).toBe(344);
    expect(columns[0]).toMatchObject({ name: "species", kind: "text", values: ["Adelie", "Chinstrap", "Gentoo"] });
    expect(columns[2]).toMatchObject({ kind: "number", missing: 2, values: undefined });
  });
});

describe("properties", () => {
  test("numbers parse as by Number, under either decimal mark", () => {
    const finite = fc.double({ noNaN: true, noDefaultInfinity: true }).map(String);
    const short = fc.tuple(fc.double({ min: -1e7, max: 1e7, noNaN: true }), fc.nat(12)).map(([v, d]) => v.toFixed(d));
    const property = fc.property(fc.array(fc.oneof(finite, short), { minLength: 1, maxLength: 19 }), (cells) => {
      const text = createCsv("a;y", cells.length, (i) => `${cells[i]};p`);
      expect([...readCsv(text, { decimal: "." }).X.data]).toEqual(cells.map(Number));
      expect([...readCsv(text.replaceAll(".", ","), { decimal: "," }).X.data]).toEqual(cells.map(Number));
    });
    return fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("chunk boundaries do not affect the result", () => {
    const labels = ["é", '"two\r\nlines"', '"say ""hi"", then"', "漢"];
    const text = createCsv("x,y", 12_000, (i) => `${(i % 97) / 8},${labels[i % 4]}\r`);
    const bytes = new TextEncoder().encode(text);
    const property = fc.property(fc.integer({ min: 1, max: 70_000 }), (size) => {
      function* readChunks() {
        for (let offset = 0; offset < bytes.length; offset += size) yield bytes.subarray(offset, offset + size);
      }
      const { X, y, lines } = readDataset(readChunks, { label: "y" });
      expect(X.data.every((value, i) => value === (i % 97) / 8)).toBe(true);
      expect(y.every((label, i) => label === ["é", "two\nlines", 'say "hi", then', "漢"][i % 4])).toBe(true);
      expect([X.rows, lines.at(-1)]).toEqual([12_000, 15_001]);
    });
    return fc.assert(property, { seed: 2, numRuns: 25 });
  });
});

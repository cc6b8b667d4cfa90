// Seeded fuzz tests of the parsers. Valid input gives its values exactly; any other gives finite values or a typed error.
import { readFileSync } from "node:fs";
import { DiscriminantError } from "discriminant";
import { openFile } from "discriminant/files";
import { describe, expect, test } from "vitest";
import { indexRows } from "../../src/csv/indexed-batch.ts";
import { parsePlainDecimal } from "../../src/csv/numbers.ts";
import { readFields } from "../../src/files/columnar.ts";
import { getFixtureUrl } from "../support/fixtures.ts";
import { createRandom } from "../support/random.ts";

const TRIAL_COUNT = 150;
const createList = <T>(length: number, getValue: (i: number) => T) => Array.from({ length }, (_, i) => getValue(i));

function createGenerator(seed: number) {
  const random = createRandom(seed);
  const { nextInteger, nextNormal } = random;
  const pickItem = <T>(items: readonly T[]) => items[nextInteger(items.length)];
  const createNumber = () => Number((nextNormal() * 10 ** (nextInteger(12) - 6)).toPrecision(4 + nextInteger(14)));
  /** Rows of numbers that end with a label. */
  function createTable(labels: readonly string[]) {
    const names = createList(1 + nextInteger(5), (j) => `x${j}`);
    const rows = createList(3 + nextInteger(20), () => names.map(createNumber));
    return { names, rows, y: rows.map(() => pickItem(labels)) };
  }
  /** Replaces a few short ranges of `text` with tokens. */
  function mutateText(text: string, tokens: readonly string[]) {
    for (let count = 1 + nextInteger(4); count > 0; count--) {
      const start = nextInteger(text.length);
      text = text.slice(0, start) + pickItem(tokens) + text.slice(start + nextInteger(4));
    }
    return text;
  }
  return { ...random, pickItem, createNumber, createTable, mutateText };
}
type Generator = ReturnType<typeof createGenerator>;
type Table = ReturnType<Generator["createTable"]>;

function writeDelimitedText({ names, rows, y }: Table, { pickItem }: Generator) {
  const [delimiter, mark] = pickItem([",.", ";.", ";,", "\t.", "\t,", "|.", " .", " ,"]);
  const lineEnd = pickItem(["\n", "\r\n", "\r"]);
  const quoteText = (text: string) => (/\W/.test(text) || pickItem([0, 1]) ? `"${text.replaceAll('"', '""')}"` : text);
  const formatNumber = (value: number) => pickItem([String(value), value.toExponential()]).replace(".", mark);
  const lines = rows.map((row, i) => [...row.map(formatNumber), quoteText(y[i])].join(delimiter));
  const header = [...names, "class"].map(quoteText).join(delimiter);
  return pickItem(["", "\uFEFF", lineEnd]) + [header, ...lines].join(lineEnd) + pickItem(["", lineEnd]);
}

function writeArff({ names, rows, y }: Table, { pickItem }: Generator) {
  const quoteText = (text: string) => `'${text.replace(/['"\\%]/g, "\\$&")}'`;
  const attributes = names.map((name) => `@attribute ${name} ${pickItem(["numeric", "REAL"])}\n`).join("");
  const lines = rows.map((row, i) => {
    const values = [...row, quoteText(y[i])];
    const sparseRow = `{${values.map((value, j) => `${j} ${value}`).join()}}`;
    return pickItem([values.join(), values.join(" , "), `${values.join("\t")} % note`, sparseRow]);
  });
  const levels = [...new Set(y)].map(quoteText).join();
  return `% title\n@relation r\n${attributes}@attribute class {${levels}}\n@data\n${lines.join("\n")}`;
}

function writeJsonLines({ names, rows, y }: Table, { pickItem }: Generator) {
  const lines = rows.map((row, i) => {
    const entries = [...row.map((value, j) => [names[j], value]), ["class", y[i]]];
    return JSON.stringify(Object.fromEntries(i > 0 && pickItem([0, 1]) ? entries.reverse() : entries));
  });
  return lines.join(pickItem(["\n", "\r\n", "\n\n"]));
}

const LABELS = ["a", "b c", "süd", "o'x", 'q"r', "5%,x", "{NaN}"];
const TOKENS = [
  ...`,;|\t \n\r"'\\{}[]%?:.-e0\0\uFEFF\u00a0`,
  ...`NA NaN Infinity 1e999 1,234 null [1,2] {} __proto__ @data @attribute sep=; ${"9".repeat(400)}`.split(" "),
  "",
];

/** Returns the error of reading `source`, after checking that it is typed, or that the dataset is well formed. */
async function findReadError(source: Blob, label: string): Promise<DiscriminantError | undefined> {
  try {
    const { X, y, features, lines } = await (await openFile(source)).readDataset({ label });
    expect([X.data.length, lines.length]).toEqual([y.length * features.length, y.length]);
    expect(X.data.every(Number.isFinite) && !y.includes(NaN)).toBe(true);
    return undefined;
  } catch (error) {
    if (error instanceof DiscriminantError) return error;
    throw error;
  }
}

describe.each([
  ["delimited text", writeDelimitedText],
  ["ARFF", writeArff],
  ["JSON Lines", writeJsonLines],
])("%s", (_, writeTable) => {
  test("a random table is read exactly", async () => {
    for (let seed = 0; seed < TRIAL_COUNT; seed++) {
      const generator = createGenerator(seed);
      const table = generator.createTable(LABELS);
      const text = writeTable(table, generator);
      const file = await openFile(new Blob([text]));
      const { X, y } = await file.readDataset({ label: "class", columns: table.names });
      expect({ data: [...X.data], y }, text).toEqual({ data: table.rows.flat(), y: table.y });
    }
  });

  test("a mutated table gives finite values or an error from a check", async () => {
    let errorCount = 0;
    for (let seed = 0; seed < 2 * TRIAL_COUNT; seed++) {
      const generator = createGenerator(seed);
      const text = generator.mutateText(writeTable(generator.createTable(LABELS), generator), TOKENS);
      const error = await findReadError(new Blob([text]), "class");
      // A reader wraps any other exception, such as a TypeError, as damage.
      expect(error?.message ?? "", text).not.toMatch(/damaged/);
      if (error) errorCount++;
    }
    expect(errorCount).toBeGreaterThan(TRIAL_COUNT / 2);
    expect(errorCount).toBeLessThan(2 * TRIAL_COUNT);
  });
});

test.each([
  ["fallback.parquet", "count"],
  ["types.parquet", "flag"],
  ["late.parquet", "digest"],
  ["noise.parquet", "text"],
])("%s with mutated pages gives finite values or a typed error", async (name, label) => {
  const original = readFileSync(getFixtureUrl(`files/${name}`));
  const pagesLength = original.length - 12 - original.readUInt32LE(original.length - 8);
  let errorCount = 0;
  for (let seed = 0; seed < TRIAL_COUNT / 3; seed++) {
    const { nextInteger, pickItem } = createGenerator(seed);
    const bytes = Uint8Array.from(original);
    for (let i = 0; i < 3; i++) bytes[5 + nextInteger(pagesLength)] = pickItem([0, 1, 127, 255, nextInteger(256)]);
    if ((await findReadError(new Blob([bytes]), label))?.message.includes("damaged")) errorCount++;
  }
  expect(errorCount).toBeGreaterThan(0);
});

test("both number parsers round as Number does, also next to a tie", () => {
  const { nextInteger, nextUniform, pickItem, createNumber } = createGenerator(1);
  function createNearTie() {
    // The midpoint of two doubles in [1, 2), to between 15 and 22 decimals.
    const [mantissa, length] = [BigInt(Math.floor((1 + nextUniform()) * 2 ** 52)), 15 + nextInteger(8)];
    const digits = String((((2n * mantissa + 1n) * 10n ** BigInt(length)) >> 53n) + BigInt(nextInteger(2)));
    return `1.${digits.slice(1)}`;
  }
  const createDigits = () => createList(nextInteger(14), () => nextInteger(10)).join("");
  const generators = [
    createNearTie,
    () => `${2n ** 53n + BigInt(nextInteger(9) - 4)}${pickItem(["", ".0", ".5", ".000001"])}`,
    () => `${pickItem(["", "-"])}${createDigits()}.${createDigits()}`,
    () => createNumber().toExponential(nextInteger(20)),
    () => String(nextUniform()),
  ];
  const texts = createList(200 * TRIAL_COUNT, () => pickItem(generators)());
  const values = new Float64Array(texts.length);
  const layout = { delimiter: ",", names: ["x"], headerLine: 0, dataLine: 1 };
  indexRows(`${texts.join("\n")}\n`, layout, 1)!.copyPlainDecimals!(0, 46, values);
  for (const results of [[...values], texts.map((text) => parsePlainDecimal(text, 46))]) {
    expect(texts.filter((text, i) => !Number.isNaN(results[i]) && !Object.is(results[i], Number(text)))).toEqual([]);
    expect(results.filter(Number.isFinite).length).toBeGreaterThan(texts.length / 2);
  }
});

test("columns whose chunks end at different rows give batches of the minimum length", async () => {
  const { nextInteger } = createGenerator(1);
  const [rowCount, columnCount] = [500, 40];
  const fields = createList(columnCount, (j) => ({
    name: `x${j}`,
    *readChunks() {
      for (let start = 0, length; start < rowCount; start += length)
        yield Float64Array.from({ length: (length = nextInteger(60)) }, (_, i) => (start + i) * columnCount + j);
    },
  }));
  const batches = await Array.fromAsync(readFields([{ fields, rowCount }], ({ names }) => [...names.keys()]));
  const cells = batches.flatMap((batch) => batch.lines.flatMap((_, i) => fields.map((_f, j) => batch.getCell(i, j))));
  expect(cells).toEqual(createList(rowCount * columnCount, String));
  expect(batches.length).toBe(Math.ceil(rowCount / columnCount));
});

import { describe, expect, test } from "vitest";
import { CsvScorer, readDataset, type DatasetOptions, type PredictOptions } from "../../src/csv/index.ts";
import { LDA, loadModel } from "../../src/index.ts";
import { loadFixture } from "../support/fixtures.ts";
import { expectErrorDetails } from "./support.ts";

type Options = Partial<DatasetOptions>;

const readCsv = (text: string, options: Options = {}) => readDataset(text, { label: "y", ...options });
const createCsv = (header: string, rowCount: number, formatRow: (i: number) => string) =>
  `${header}\n${Array.from({ length: rowCount }, (_, i) => formatRow(i)).join("\n")}\n`;
const readLabels = (labels: string[], options?: Options) =>
  readCsv(
    createCsv("x;y", labels.length, (i) => `${(i % 3) + 5};${labels[i]}`),
    options,
  ).y;
const repeatLabels = (counts: Record<string, number>) =>
  Object.entries(counts).flatMap(([label, count]) => Array<string>(count).fill(label));

function fitAndReload(text: string, options?: Options): LDA {
  const { X, y, features, categories, cellFormat } = readCsv(text, options);
  return loadModel(JSON.stringify(LDA.fit(X, y, { features }).with({ categories, cellFormat })), "lda");
}

const predictLabels = (model: LDA, text: string, options?: PredictOptions) =>
  JSON.parse(CsvScorer.predict(model, { ...options, format: "json" }).run(text)).map((row: any) => row.predicted);

describe("labels", () => {
  test.each([
    ["1.0 2.0 10.0 1", [1, 2, 10, 1]],
    ["1,0 2,5 10,0 1", [1, 2.5, 10, 1]],
    ["+1 -1 -0.0 1.000000e+01", [1, -1, 0, 10]],
    ["01 007 7", ["01", "007", "7"]],
    ["1E5 2E5", ["1E5", "2E5"]],
    ["9007199254740993 9007199254740992", ["9007199254740993", "9007199254740992"]],
  ])("%s", (labels, expected) => expect(readLabels(labels.split(" "))).toEqual(expected));

  test("exactValues keeps two spellings of a number distinct, and other numbers numeric", () => {
    expect(readLabels(["1.1", "1.10"], { exactValues: true })).toEqual(["1.1", "1.10"]);
    expect(readLabels(["2.0", "10.0"], { exactValues: true })).toEqual([2, 10]);
  });

  test("frequent labels that differ in case are classes", () => {
    const labels = repeatLabels({ hid: 12, hId: 11, hEd: 12 });
    expect(readLabels(labels)).toEqual(labels);
  });

  test.each([
    [{ Cat: 2, cat: 12, dog: 12 }, "Cat"],
    [{ cat: 200, Cat: 6, dog: 12 }, "Cat"],
    [{ cat: 12, "cat.": 11, dog: 12 }, "cat."],
    [{ yes: 12, Yes: 11, no: 12, No: 11 }, "Yes"],
  ])("%j has a misspelling", (counts, received) =>
    expectErrorDetails(() => readLabels(repeatLabels(counts)), "INVALID_LABEL", { received }, "exactValues"),
  );
});

describe("identifiers and dates", () => {
  const readFeatures = (name: string, formatCell: (i: number) => string | number) =>
    readCsv(createCsv(`${name};x;y`, 24, (i) => `${formatCell(i)};${i % 5};${i % 2}`)).features;

  test.each(["ID_Number", "IDNumber", "patientId", "Patient ID No.", "id_patient", "Sample code number", "case_no"])(
    "%s is excluded",
    (name) => expect(readFeatures(name, (i) => 800 + 7 * i)).toEqual(["x"]),
  );

  test.each([
    ["has_valid_id", 2],
    ["id_count", 4],
    ["humid", 24],
    ["number_of_cases", 24],
  ])("%s is a feature", (name, count) => expect(readFeatures(name, (i) => (7 * i) % count)).toEqual([name, "x"]));

  test.each([
    "2020-05-0#",
    "2020-05-0#T10:00:00.000Z",
    "5/#/20 3:15 PM",
    "0#.05.2020",
    "#-May-20",
    "May #, 2020",
    "2020-0#",
    "1#:30",
  ])("%s is excluded", (form) =>
    expect(readFeatures("seen", (i) => form.replace("#", String(1 + (i % 3))))).toEqual(["x"]),
  );

  test.each([
    ["10-19", "20-29"],
    ["jun", "may"],
  ])("%s and %s are levels", (...levels) =>
    expect(readFeatures("v", (i) => levels[i % 2])).toEqual([`v=${levels[1]}`, "x"]),
  );
});

describe("missing values", () => {
  // prettier-ignore
  test.each([
    ["-99,9", "x;y\n1,5;a\n-99,90;a\n9;b\n-99;b\n", [1.5, 9, -99]],
    ["-99.9", "x;y\n1,5;a\n-99,9;a\n9;b\n", [1.5, 9]],
    ["-99,9", "x;y\n1,5;a\n9;b\n", [1.5, 9]],
    ["9.999", "x;y\n1,5;a\n9.999;a\n9;b\n", [1.5, 9]],
    ["-999,-888, lost", "x,y\n1,a\n-999,a\n-888.0,b\nlost,b\n2,b\n7,a\n", [1, 2, 7]],
    ["99,998,999", "x;y\n1,5;a\n998;a\n9;b\n", [1.5, 9]],
    ["9,999", "x,y\n1.5,a\n9,a\n999,b\n2,b\n", [1.5, 2]],
    ["9,999", 'x,y\n1,a\n"9,999",a\n9,b\n', [1, 9]],
    ["no answer, refused", 'x,y\n1,a\n"no answer, refused",a\n9,b\n', [1, 9]],
  ])("%s in %j", (value, text, expected) => expect([...readCsv(text, { missing: [value] }).X.data]).toEqual(expected));

  test("a value that was read as a list and later occurs as a number is an error", () => {
    const text = createCsv("x,y", 40_000, (i) => `${i < 39_999 ? (i % 10) / 2 : '"9,999"'},a`);
    expectErrorDetails(
      () => readCsv(text, { missing: ["9,999"] }),
      "INVALID_OPTION",
      { parameter: "missing" },
      "9,999",
    );
  });

  test.each([
    ["0", "0 1 2", [0, 1, 2]],
    ["-1", "-1 1", [-1, 1]],
    ["-999", "1 -999 2 -999.0", [1, 2]],
    ["0", "a 0 b", ["a", "b"]],
  ])("%s among the labels %s", (value, labels, expected) =>
    expect(readLabels(labels.split(" "), { missing: [value] })).toEqual(expected),
  );

  test("0 is missing in a feature while it is a class", () => {
    expect(readCsv("x,y\n0,1\n3,0\n5,1\n", { missing: ["0"] }).lines).toEqual([3, 4]);
  });
});

describe("a saved model", () => {
  // The boundary is at x = 2000.
  const pointCsv = "x,y\n999.5,low\n1000.5,low\n2999.5,high\n3000.5,high\n";
  const commaCsv = pointCsv.replaceAll(",", ";").replaceAll(".", ",");

  test("is version 2 only if the cell format changes its scores", () => {
    const models = [fitAndReload(pointCsv), fitAndReload(commaCsv), fitAndReload(pointCsv, { missing: ["-9"] })];
    expect(models.map((model) => model.toJSON().version)).toEqual([1, 2, 2]);
    expect(models[1].with({ cellFormat: null }).toJSON()).toEqual(models[0].toJSON());
  });

  test("keeps its missing values under either mark, and options extend or remove them", () => {
    const model = fitAndReload(commaCsv, { missing: ["-99,9", "lost"] });
    expect(predictLabels(model, "x\n-99.9\nlost\n9\n5\n", { missing: ["5"] })).toEqual([null, null, "low", null]);
    expect(predictLabels(model, "x\n-99.9\n", { notMissing: ["-99.9"] })).toEqual(["low"]);
  });

  test("keeps notMissing", () => {
    const text = "x,area,y\n1,NA,a\n2,EU,a\n1,EU,a\n8,NA,b\n9,EU,b\n9,NA,b\n";
    expect(predictLabels(fitAndReload(text, { notMissing: ["NA"] }), text)).toEqual([..."aaabbb"]);
  });

  test("applies its decimal mark only where the file's is ambiguous", () => {
    const model = fitAndReload(commaCsv);
    expect(predictLabels(model, "x\n3.350\n")).toEqual(["high"]);
    expect(predictLabels(model, "x;z\n3,350;1\n")).toEqual(["low"]);
    expect(predictLabels(model, "x\n3.350\n2500.5\n")).toEqual(["low", "high"]);
    expect(predictLabels(model, "x\n3.350\n", { decimal: "." })).toEqual(["low"]);
    expectErrorDetails(() => predictLabels(model, "x,z\n3.350,1\n"), "INVALID_OPTION", {
      parameter: "decimal",
      line: 2,
    });
  });

  test("reads a level of dropped rows as missing, and rejects a new level", () => {
    const text = "x,soil,y\n1,clay,a\n2,sand,a\n1,sand,a\n8,clay,b\n9,sand,b\n9,clay,b\nNA,peat,b\n9,silt,\n";
    const model = fitAndReload(text);
    expect(predictLabels(model, text)).toEqual([..."aaabbb", null, null]);
    expect(predictLabels(model, "x,soil\n9,silt\n", { partial: true })).toEqual(["b"]);
    expect(predictLabels(model.with({ cellFormat: null }), "x,soil\nNA,peat\n")).toEqual([null]);
    expectErrorDetails(() => predictLabels(model, "x,soil\nNA,loam\n1,loam\n"), "INVALID_LABEL", { line: 3 }, "loam");
  });

  test.each([{ missing: "NA" }, { missing: [NaN] }, { decimal: ";" }, { delimiter: 1 }, { skip: 1 }])(
    "rejects the cell format %j",
    (cellFormat: any) => expectErrorDetails(() => fitAndReload(pointCsv).with({ cellFormat }), "INVALID_OPTION", {}),
  );
});

test("signs and ids are written unchanged, and formulas as text", () => {
  const scorer = CsvScorer.predict(fitAndReload("x,y\n1,-\n2,-\n8,+\n9,+\n"), { id: ["id"] });
  const ids = ["e\u0301", " a ", "+/-", "-1,5", "-1+2", " =A1"];
  const rows = scorer.run(createCsv("id,x", ids.length, (i) => `"${ids[i]}",${i % 2 ? 9 : 1}`)).split("\n");
  expect(rows.slice(1, -1)).toEqual(["e\u0301,-", '" a ",+', "+/-,-", '"-1,5",+', `"'-1+2",-`, `"' =A1",+`]);
});

test("rows longer than a chunk keep their values and lines", () => {
  const [rowCount, columnCount] = [70, 2500];
  const formatRow = (i: number) => Array.from({ length: columnCount }, (_, j) => i * columnCount + j + 0.5).join();
  const header = Array.from({ length: columnCount }, (_, j) => `c${j}`).join();
  const { X, lines } = readCsv(createCsv(`${header},y`, rowCount, (i) => `${formatRow(i)},a`));
  expect(X.data.findIndex((value, index) => value !== index + 0.5)).toBe(-1);
  expect(lines).toEqual(Array.from({ length: rowCount }, (_, i) => i + 2));
});

describe("numbers with a unit", () => {
  const createTable = (values: string[]) =>
    createCsv("x;size;y", 60, (i) => `${i % 7};${values[i % values.length]};${i % 2}`);

  test.each([
    [["11 mm", "12 mm", "13 mm"]],
    [["1,5kg", "900 g", "2kg", "unknown"]],
    [Array.from({ length: 60 }, (_, i) => `${i}.5 mg/dL`)],
  ])("are neither levels nor identifiers (%#)", (values) => {
    const details = { line: 2, column: 1, received: values[0] };
    expectErrorDetails(() => readCsv(createTable(values)), "NON_FINITE", details, "without a unit", "categorical");
    expect(readCsv(createTable(values), { categorical: ["size"] }).categories.size).toEqual(values.toSorted());
  });

  test.each(["36 months|60 months", "1st|2nd|3rd", "1A|2A|3A", "10 mg|20 mg|30 mg|none|placebo"])(
    "%s are levels",
    (list) => expect(readCsv(createTable(list.split("|"))).categories.size).toEqual(list.split("|")),
  );
});

test.each([{}, { columns: ["x", "blank"] }, { categorical: ["blank"] }])(
  "an empty column drops no row under %j",
  (options) => {
    const { rows, features, leftOut } = readCsv(
      createCsv("x,blank,y", 9, (i) => `${i % 4},,${i % 2}`),
      options,
    );
    expect([rows, features, leftOut]).toEqual([9, ["x"], [{ column: "blank", reason: "it is empty" }]]);
  },
);

test("the note on incomplete rows names a column that is empty in the scored file", () => {
  const scorer = CsvScorer.predict(fitAndReload(createCsv("x,z,y", 12, (i) => `${i % 5},${i % 3},${i % 2}`)));
  scorer.run("x,z\n1,\n2,\n");
  expect(scorer.notes).toEqual([expect.stringContaining('By column: "z" in 2.')]);
});

test("a boolean level matches in any letter case, and no other level does", () => {
  const model = fitAndReload(
    createCsv(
      "x,flag,site,y",
      40,
      (i) => `${i % 7},${i % 2 ? "True" : "False"},${i % 3 ? "North" : "South"},${(i + Number(i < 3)) % 2}`,
    ),
  );
  expect(predictLabels(model, "x,flag,site\n3,true,North\n3,FALSE,North\n")).toEqual([1, 0]);
  expectErrorDetails(() => predictLabels(model, "x,flag,site\n3,true,north\n"), "INVALID_LABEL", { received: "north" });
});

test("a stored version 2 model still applies its cell format", () => {
  const model = loadModel(loadFixture("models/v2/lda-cell-format"), "lda");
  const rows = ["5;3;1.400;0", "5;3;1;0", "-99,9;3;1;0", "lost;3;1;0"];
  const scoreRow = (row: string) => predictLabels(model, `${model.features!.join(";")}\n${row}\n`)[0];
  expect(rows.map(scoreRow)).toEqual(["virginica", "setosa", null, null]);
  expectErrorDetails(() => scoreRow("NA;3;1;0"), "NON_FINITE", { received: "NA" });
});

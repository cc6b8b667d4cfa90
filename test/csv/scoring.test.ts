import { expect, test } from "vitest";
import { CsvScorer, readDataset } from "../../src/csv/index.ts";
import { LDA } from "../../src/index.ts";
import { expectClose } from "../support/expect.ts";
import { expectErrorDetails } from "./support.ts";

// Class means 0 and 4, pooled variance 2: the log-odds of "high" are 2x − 4, and the score is (x − 2)/√2.
const fitUnivariateModel = (labels = ["high", "low"]) =>
  LDA.fit(
    [[3], [5], [-1], [1]],
    [0, 0, 1, 1].map((k) => labels[k]),
    { features: ["x"] },
  );
const parseCells = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((row) => row.split(","));

function fitCategoricalModel() {
  const text = "x,color,y\n1,red,a\n2,red,a\n1,blue,a\n5,blue,b\n6,blue,b\n7,red,b\n";
  const { X, y, features, categories } = readDataset(text, { label: "y" });
  return LDA.fit(X, y, { features }).with({ categories });
}

test("each row gets its label and posteriors, and an incomplete row gets none", () => {
  const scorer = CsvScorer.predict(fitUnivariateModel(), { proba: true, id: ["NAME"] });
  const [header, first, incomplete, last] = parseCells(scorer.run("other;X;name\n?;2,5;007\nz;NA;b\n\nz;0;c\n"));
  expect([header, incomplete]).toEqual([
    ["name", "predicted", "p_high", "p_low"],
    ["b", "", "", ""],
  ]);
  expect([first.slice(0, 2), last.slice(0, 2)]).toEqual([
    ["007", "high"],
    ["c", "low"],
  ]);
  expectClose([+first[2], +last[2]], [1 / (1 + Math.exp(-1)), 1 / (1 + Math.exp(4))]);
  expect(scorer.notes.join(" ")).toMatch(/1 row of 3 \(line 3\).* Skipped 1 empty line/);
});

test("an empty result is never a blank line", () => {
  expect(CsvScorer.predict(fitUnivariateModel()).run("x,z\nNA,1\n9,1\n")).toBe('predicted\n""\nhigh\n');
});

test("JSON has a record for each row, and is valid with none", () => {
  const predictJson = (text: string) =>
    JSON.parse(CsvScorer.predict(fitUnivariateModel(), { format: "json" }).run(text));
  expect(predictJson("x\n9\nNA\n")).toEqual([{ predicted: "high" }, { predicted: null }]);
  expect(predictJson("x\n")).toEqual([]);
});

test("scores follow the formula", () => {
  const [header, [score]] = parseCells(CsvScorer.project(fitUnivariateModel()).run("x\n5\n"));
  expect(header).toEqual(["LD1"]);
  expectClose(+score, -3 / Math.SQRT2);
  expectErrorDetails(
    () => CsvScorer.project(fitUnivariateModel(), { components: 2 }),
    "INVALID_OPTION",
    { parameter: "components", received: 2 },
    "[1, 1]",
  );
});

test("a formula stays text, and a negative number stays a number", () => {
  const text = CsvScorer.predict(fitUnivariateModel(["=1+1", "-1"]), { id: ["id"] }).run(
    'id,x\n@a,9\n"b,""c",0\nd;=e,0\n',
  );
  expect(text).toBe(`id,predicted\n"'@a","'=1+1"\n"b,""c",-1\n"d;=e",-1\n`);
});

test("text columns are encoded by their levels", () => {
  const model = fitCategoricalModel();
  const rows = parseCells(CsvScorer.predict(model, { proba: true }).run("color,x\nred,4\nblue,4\n")).slice(1);
  expectClose(
    rows.map((row) => row.slice(1).map(Number)),
    model.predictProba([
      [4, 1],
      [4, 0],
    ]),
    0,
  );
  expectErrorDetails(
    () => CsvScorer.predict(model).run("color,x\nred,4\ngreen,4\n"),
    "INVALID_LABEL",
    { line: 3, column: 0, received: "green" },
    "line 3",
    '"green"',
  );
});

test("partial predicts incomplete rows from their observed cells", () => {
  const [, row] = parseCells(
    CsvScorer.predict(fitCategoricalModel(), { proba: true, partial: true }).run("color,x\n,4\n"),
  );
  const marginalModel = LDA.fit([[1], [2], [1], [5], [6], [7]], [..."aaabbb"]);
  expectClose(row.slice(1).map(Number), marginalModel.predictProbaOne([4]));
});

test("a model that abstains leaves the label empty", () => {
  const model = fitUnivariateModel().with({ abstain: { minProbability: 0.9 } });
  expect(CsvScorer.predict(model, { id: ["x"] }).run("x\n2.1\n9\n")).toBe("x,predicted\n2.1,\n9,high\n");
});

test("errors identify the column or option", () => {
  expectErrorDetails(
    () => CsvScorer.predict(fitUnivariateModel()).run("w,z\n1,2\n"),
    "SHAPE_MISMATCH",
    { received: "x" },
    'no column "x"',
  );
  expectErrorDetails(
    () => CsvScorer.predict(fitUnivariateModel()).run("x\n1\nten\n"),
    "NON_FINITE",
    { line: 3, column: 0 },
    'line 3, column "x": expected a number, received "ten"',
  );
  expectErrorDetails(
    () => CsvScorer.predict(fitUnivariateModel(), { id: ["predicted"] }).run("x,predicted\n1,a\n"),
    "INVALID_OPTION",
    { parameter: "id", received: "predicted" },
    "unique output column",
  );
  const caseSensitiveModel = LDA.fit(
    [
      [1, 2],
      [2, 1],
      [5, 5],
      [6, 8],
    ],
    [0, 0, 1, 1],
    { features: ["x", "X"] },
  );
  expectErrorDetails(
    () => CsvScorer.predict(caseSensitiveModel).run("x\n1\n"),
    "SHAPE_MISMATCH",
    { column: 0 },
    "only one",
  );
});

test("a model without feature names requires the columns option", () => {
  const model = LDA.fit([[3], [5], [-1], [1]], [1, 1, 0, 0]);
  expectErrorDetails(
    () => CsvScorer.predict(model).run("a,b\n0,9\n"),
    "INVALID_OPTION",
    { parameter: "columns" },
    "Invalid columns",
  );
  expect(CsvScorer.predict(model, { columns: ["b"] }).run("a,b\n0,9\n")).toBe("predicted\n1\n");
});

test.each([false, true])("under abstain.invalidRows and partial: %s, an invalid row has empty results", (partial) => {
  const model = fitCategoricalModel();
  const options = { proba: true, partial };
  const [header, first, incomplete, last] = parseCells(
    CsvScorer.predict(model, options).run("x,color\n1,red\n,red\n7,blue\n"),
  );
  const text = "x,color\n1,red\nn.d.,red\n2,green\n,red\n1.7e308,red\n7,blue\n";
  const scorer = CsvScorer.predict(model.with({ abstain: { invalidRows: true } }), options);
  const empty = ["", "", ""];
  expect(parseCells(scorer.run(text))).toEqual([header, first, empty, empty, incomplete, empty, last]);
  expect(scorer.notes).toEqual([
    expect.stringContaining("missing in 1 row of 6 (line 5)"),
    "Cells are invalid in 3 rows of 6 (lines 3, 4, 6); their results are empty.",
  ]);
  expectErrorDetails(() => CsvScorer.predict(model, options).run(text), "NON_FINITE", { line: 3 });
});

test.each(["error", "zeros", "missing"] as const)(
  "True and False match the levels 1 and 0; unknownLevels: %s",
  (unknownLevels) => {
    const model = LDA.fit([[0], [0], [1], [0], [1], [1]], [0, 0, 0, 1, 1, 1], { features: ["c=1"] }).with({
      categories: { c: ["0", "1"] },
      unknownLevels,
    });
    const scoreText = (text) => CsvScorer.predict(model, { proba: true }).run(text);
    const expected = scoreText("name,c\na,1\nb,0\n");
    expect(
      expected
        .split("\n")
        .slice(1, 3)
        .map((line) => line[0]),
    ).toEqual(["1", "0"]);
    expect(scoreText("name,c\na,True\nb,False\n")).toBe(expected);
  },
);

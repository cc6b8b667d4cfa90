import { spawnSync } from "node:child_process";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CsvScorer, readDataset } from "../../src/csv/index.ts";
import { LDA, loadModel, selectModel } from "../../src/index.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { formatCsv } from "../support/samples.ts";

const { X, y, queries } = createRandomTable({ rowCount: 90, columnCount: 3, classCount: 3 });

/** Returns the table with one value missing in each row that `isIncomplete`. */
function createFile(isIncomplete: (i: number) => boolean, labels: (string | number)[] = y) {
  const rows = X.map((row, i) => (isIncomplete(i) ? row.with(Math.floor(i / 3) % 3, NaN) : row));
  return { rows, text: formatCsv(rows, { label: labels }).replaceAll("NaN", "") };
}

function fitByCommand(text: string, flags: string[]) {
  using directory = mkdtempDisposableSync(join(tmpdir(), "discriminant-test-"));
  const path = join(directory.path, "data.csv");
  writeFileSync(path, text);
  const args = ["dist/cli.js", "fit", path, "--label", "label", "--cv", "none", "--out", "-", ...flags];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect(status, stderr).toBe(0);
  return { model: loadModel(stdout) as LDA, summary: stderr.replaceAll("\n", " ") };
}

test.each([
  ["a few rows are incomplete", (i) => i < 10, { rows: 80, dropped: 10 }],
  ["half of the rows are", (i) => i < 45, { rows: 45, dropped: 45 }],
  ["most rows are", (i) => i < 46, { rows: 90, dropped: 0, incomplete: 46 }],
  ["all rows are", () => true, { rows: 90, dropped: 0, incomplete: 90 }],
  ["one whole class is", (i) => y[i] === 2, { rows: 90, dropped: 0, incomplete: 30 }],
])('partial: "auto", where %s', (_, isIncomplete, expected) => {
  const { rows, dropped, incomplete } = readDataset(createFile(isIncomplete).text, { label: "label", partial: "auto" });
  expect({ rows, dropped, incomplete }).toEqual(expected);
});

test("rows without a label are always dropped, and do not count toward most rows", () => {
  const { text } = createFile(
    (i) => i > 85,
    y.map((k, i) => (i < 60 ? "" : k)),
  );
  expect(readDataset(text, { label: "label", partial: "auto" })).toMatchObject({ rows: 26, dropped: 64 });
  expect(readDataset(text, { label: "label", partial: true })).toMatchObject({ rows: 30, dropped: 60, incomplete: 4 });
  expectError(() => readDataset(text, { label: "label", partial: "yes" } as any), "INVALID_OPTION", {
    parameter: "partial",
  });
});

test("a missing level is NaN in each indicator, and a level of an incomplete row is kept", () => {
  const { X: matrix, features } = readDataset("a,b,label\n1,u,0\n2,,0\n,w,1\n4,v,1\n", {
    label: "label",
    categorical: ["b"],
    partial: true,
  });
  expect(features).toEqual(["a", "b=v", "b=w"]);
  expect([...matrix.data]).toEqual([1, 0, 0, 2, NaN, NaN, NaN, 0, 1, 4, 1, 0]);
});

test("the command keeps a class whose rows are all incomplete, says so, and then predicts them", () => {
  const { rows, text } = createFile((i) => y[i] === 2);
  const { model, summary } = fitByCommand(text, []);
  expectClose(model.predictProba(queries), LDA.fit(rows, y, { missing: "marginalize" }).predictProba(queries));
  expect(summary).toContain("Kept 30 incomplete rows");
  expect(CsvScorer.predict(model).run(text).trim().split("\n").slice(1).map(Number)).toEqual(model.predict(rows));
  expect(fitByCommand(text, ["--no-partial"]).model.classes).toEqual([0, 1]);
});

test("so it does in a file that it would stream", () => {
  const { text } = createFile((i) => y[i] === 2);
  const padded = text.replaceAll("\n", (_, index) => (index < 20 ? ",note\n" : `,${"x".repeat(200_000)}\n`));
  const { model } = fitByCommand(padded, ["--exclude", "note"]);
  expectClose(model.predictProba(queries), fitByCommand(text, []).model.predictProba(queries));
});

test("the flags are the library's options", () => {
  const { rows, text } = createFile((i) => i < 5);
  const flags = ["--partial", "--robust", "--degrees-of-freedom", "7", "--power-transform", "--select", "2"];
  const options = { missing: "marginalize", robust: { degreesOfFreedom: 7 }, powerTransform: true, select: 2 } as const;
  expectClose(fitByCommand(text, flags).model.predictProba(queries), LDA.fit(rows, y, options).predictProba(queries));
  const { model } = selectModel(rows, y, { missing: "marginalize" });
  expectClose(
    fitByCommand(text, ["--partial", "--model", "auto"]).model.predictProba(queries),
    model.predictProba(queries),
  );
});

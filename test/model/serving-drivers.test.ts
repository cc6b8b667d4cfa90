// impute, unknownLevels and abstain.invalidRows on a pool and on files.
import { LDA } from "../../src/index.ts";
import { CsvScorer } from "../../src/csv/index.ts";
import { Pool } from "../../src/parallel.ts";
import { expect, onTestFinished, test } from "vitest";
import { expectRejection } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";

const { X, y } = createRandomTable({ rowCount: 90, columnCount: 4, classCount: 3, separation: 2 });
const model = LDA.fit(X, y, { features: ["a", "b", "c=x", "c=y"] }).with({
  categories: { c: ["w", "x", "y"] },
  impute: [3, null, 0, 1],
});

test.each([90, 70_000])("a pool imputes and skips invalid rows among %i", async (length) => {
  const pool = new Pool({ workers: 1 });
  onTestFinished(() => pool.close());
  const rows: any[] = Array.from({ length }, (_, i) => X[i % 90]).with(1, [null, 1, 0, 0] as any);
  expect(await pool.predict(model, rows)).toEqual(model.predict(rows));
  rows.splice(2, 4, ["3", 1, 0, 0], [1], { a: 1, b: 1, c: "z" }, [1, null, 0, 0]);
  await expectRejection(pool.predict(model, rows.with(3, X[0]).with(4, X[0]).with(5, X[0])), "NON_FINITE", { row: 2 });
  const lenient = model.with({ abstain: { invalidRows: true } });
  const labels = await pool.decide(lenient, rows);
  expect(labels.slice(1, 6)).toEqual([model.predictOne([3, 1, 0, 0]), null, null, null, null]);
  expect(labels).toEqual(lenient.decide(rows));
});

test.each([
  ["zeros", [1, 1, 0, 0]],
  ["missing", [1, 1, 0, 1]],
] as const)("a file is imputed, and its unknown levels are %s", (unknownLevels, encodedRow) => {
  const scorer = CsvScorer.predict(model.with({ unknownLevels }), { proba: true, format: "json" });
  const results = JSON.parse(scorer.run("a,b,c\n,1,x\n1,1,z\n1,,x\n"));
  const expected = [[3, 1, 1, 0], encodedRow].map((row) => model.predictProbaOne(row)[0]);
  expect(results.map(({ p_0 }) => p_0)).toEqual([...expected, null]);
});

test("the counts of a robust fit are those of its rows", () => {
  expect(LDA.fit(X, y, { robust: true }).counts).toEqual([30, 30, 30]);
});

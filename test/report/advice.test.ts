import { describe, expect, test } from "vitest";
import { analyze, findings, renderHtml, renderText, type AnalyzeOptions } from "../../src/report/index.ts";
import { createRange } from "../support/algebra.ts";
import { loadTable } from "../support/fixtures.ts";
import { createRandom } from "../support/random.ts";
import { insertColumn, replaceElement, type Rows } from "../support/tables.ts";

/** Samples Gaussian classes that share one covariance, with correlated columns. */
function sampleCleanTable(rowCount: number, columnCount: number, classCount: number, seed = 0) {
  const random = createRandom(seed);
  const means = random.nextNormalRows(classCount, columnCount);
  const y = createRange(rowCount).map((i) => i % classCount);
  const X = y.map((k) => {
    let noise = random.nextNormal();
    return means[k].map((mean) => mean + (noise = 0.6 * noise + 0.8 * random.nextNormal()));
  });
  return { X, y };
}

function listAlarms(X: Rows, y: (number | string)[], options?: AnalyzeOptions): string[] {
  return findings(analyze(X, y, options)).filter((finding) => /^(Try|Probable)/.test(finding));
}

const { X, y } = sampleCleanTable(240, 4, 3);

test.each([
  [30, 2, 2],
  [60, 8, 3],
  [150, 4, 3],
  [400, 10, 5],
])("at most 3 in 100 clean tables of %i × %i in %i classes raise an alarm", (...shape) => {
  const tables = createRange(100).map((seed) => sampleCleanTable(...shape, seed));
  expect(tables.filter((table) => listAlarms(table.X, table.y).length > 0).length).toBeLessThanOrEqual(3);
});

test("a skewed column suggests powerTransform, and its tail is not reported as outliers", () => {
  const skewed = X.map((row) => row.with(2, -Math.exp(row[2])));
  const { diagnostics } = analyze(skewed, y);
  expect(diagnostics.skewedColumns).toEqual([{ column: 2, skewness: expect.toSatisfy((value) => value < -2) }]);
  expect(diagnostics.outliers!.count).toBe(0);
  expect(listAlarms(skewed, y)[0]).toMatch(/^Try powerTransform: true \(--power-transform\).*"x2"/);
});

describe("outliers suggest robust", () => {
  test("and are located in the caller's table", () => {
    const options = { weights: y.map((_, i) => Number(i > 2)), lines: y.map((_, i) => i + 2) };
    const rows = replaceElement(replaceElement(X, 17, 1, 15), 90, 3, -1e6);
    expect(analyze(rows, y, options).diagnostics.outliers).toEqual({
      count: 2,
      checkedCount: 237,
      rows: [
        { row: 90, line: 92 },
        { row: 17, line: 19 },
      ],
    });
    expect(listAlarms(rows, y, options)[0]).toMatch(/^Try robust: true \(--robust\).*lines 92, 19/);
  });

  test("even if they are numerous enough to mask each other", () => {
    const { diagnostics } = analyze(
      X.map((row, i) => (i % 16 === 0 ? row.with(0, -999) : row)),
      y,
    );
    expect(diagnostics).toMatchObject({ skewedColumns: [], outliers: { count: 15 } });
  });

  test("even if they are not in the sample that is fitted", () => {
    const table = sampleCleanTable(30_000, 3, 2);
    const rows = replaceElement(replaceElement(table.X, 0, 1, 30), 1, 0, -40);
    expect(analyze(rows, table.y).diagnostics.outliers).toEqual({
      count: 2,
      checkedCount: 30_000,
      rows: [{ row: 1 }, { row: 0 }],
    });
  });

  test("but the rare value of an indicator does not", () => {
    expect(
      listAlarms(
        insertColumn(X, 0, (_, i) => Number(i % 80 === 0)),
        y,
      ),
    ).toEqual([]);
  });
});

test("unequal covariances suggest QDA and nothing else", () => {
  const rows = X.map((row, i) => (y[i] === 0 ? row.with(0, 4 * row[0]) : row));
  expect(listAlarms(rows, y)).toEqual([expect.stringMatching(/^Try model: "qda"/)]);
  expect(listAlarms(rows, y, { model: "qda" })).toEqual([]);
});

test("a neglected class suggests equal priors", () => {
  const labels = createRange(400).map((i) => (i < 30 ? "rare" : "common"));
  const rows = createRandom(1)
    .nextNormalRows(400, 2)
    .map((row, i) => row.map((value) => value + 0.7 * Number(i < 30)));
  expect(listAlarms(rows, labels)).toEqual([expect.stringMatching(/^Try priors: "equal".*"rare" has a prior of 7.5%/)]);
  expect(findings(analyze(rows, labels))[1]).toContain("92.5%, so the model is not clearly more accurate");
  expect(listAlarms(rows, labels, { priors: "equal" })).toEqual([]);
});

test("overconfident posteriors suggest a calibrated fit", () => {
  const table = sampleCleanTable(400, 1, 2, 3);
  const random = createRandom(2);
  const rows = table.y.map((k) =>
    createRange(12)
      .fill(k + random.nextNormal())
      .map((value) => value + 0.1 * random.nextNormal()),
  );
  expect(listAlarms(rows, table.y, { diagonal: true })).toEqual([expect.stringMatching(/^Try shrinkage: "auto"/)]);
  expect(listAlarms(rows, table.y, { diagonal: true, shrinkage: "auto" })).toEqual([]);
});

describe("a label leak", () => {
  const noise = createRandom(9).nextNormalRows(240, 1).flat();
  test.each<[string, Rows, number[]]>([
    ["a recoded label", insertColumn(X, 1, (_, i) => [7, -2, 3][y[i]]), [1]],
    ["a noisy label", insertColumn(X, 1, (_, i) => y[i] + 0.05 * noise[i]), [1]],
    ["a label with a few errors", insertColumn(X, 4, (_, i) => (i % 40 === 0 ? (y[i] + 1) % 3 : y[i])), [4]],
    ["indicators of the label", X.map((row, i) => [...row, Number(y[i] === 1), Number(y[i] === 2)]), [4, 5]],
  ])("is found in %s", (_, rows, columns) => {
    const analysis = analyze(rows, y);
    expect(analysis.diagnostics.leak).toEqual({ kind: "copy", columns });
    for (const text of [renderText(analysis, { brief: true }), renderHtml(analysis)])
      expect(text).toContain("Probable label leak");
  });

  test("is found in a row number only if the rows are sorted by label", () => {
    const rows = insertColumn(X, 0, (_, i) => 1000 + 2 * i);
    expect(analyze(rows, y.toSorted()).diagnostics.leak).toEqual({ kind: "rowNumber", columns: [0] });
    expect(analyze(rows, y).diagnostics.leak).toBeUndefined();
  });

  test.each(["iris", "wine", "zoo", "crabs"] as const)("is not found in %s, whose features are only strong", (name) => {
    const table = loadTable(name);
    expect(analyze(table.X, table.y).diagnostics.leak).toBeUndefined();
  });
});

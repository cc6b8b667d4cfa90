// The Node side of the Spark integration. integrations/spark/tests runs it on a cluster.
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LDA, QDA } from "../../src/index.ts";
import { CONFORMANCE_CONFIGURATIONS } from "../conformance/configurations.ts";
import { computeModelOutput, ESTIMATORS, TALL_TABLE, type EstimatorName } from "../support/configurations.ts";
import { expectClose, expectRejection, getWarningCodes } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { insertColumn, replaceElement } from "../support/tables.ts";
import { fitPartitions, toColumns, type Cluster, type Columns } from "./support.ts";

const { X, y, queries } = TALL_TABLE;
const COLUMNS = toColumns(X, { label: y });

function expectSameModel(received: any, expected: any, rows: number[][]): void {
  expect([received.classes, getWarningCodes(received)]).toEqual([expected.classes, getWarningCodes(expected)]);
  expectClose(computeModelOutput(received, rows), computeModelOutput(expected, rows), 1e-9);
}

/** Compares the fit with the in-memory fit on the same columns. Returns the type of each pass. */
async function expectLocalFit(name: EstimatorName, columns: Columns, options: object, cluster?: Cluster) {
  const { model, passTypes } = await fitPartitions(name.toLowerCase(), columns, options, cluster);
  const expected = (ESTIMATORS[name] as any).fit(columns, "label", options);
  const rows = [0, 1, 2, 3].map((row) => expected.features.map((feature) => columns[feature][row] ?? 0));
  expect(model.features).toEqual(expected.features);
  expectSameModel(model, expected, rows);
  return passTypes;
}

describe("a fit on partitions equals the fit in memory", () => {
  // The estimators share their passes, so each variant runs with one of them.
  const variantCount = CONFORMANCE_CONFIGURATIONS.length / 3;
  const configurations = CONFORMANCE_CONFIGURATIONS.filter(
    (_, index) => (index % variantCount) % 3 === Math.floor(index / variantCount),
  );

  test.each(configurations)("$name", async ({ estimatorName, table, options: { weights, ...options } }) => {
    const columns = toColumns(table.X, { label: table.y, ...(weights && { weight: Array.from(weights) }) });
    await expectLocalFit(estimatorName, columns, { ...options, ...(weights && { weights: "weight" }) });
  });

  test("for any partitions and batches of rows that are sorted by class", async () => {
    const order = [...y.keys()].sort((a, b) => y[a] - y[b]);
    const columns = toColumns(
      order.map((row) => X[row]),
      { label: order.map((row) => `class ${y[row]}`), weight: order.map((_, index) => (index < 9 ? 0 : index % 3)) },
    );
    const splits = fc.array(fc.nat(y.length), { maxLength: 3 }).map((values) => values.toSorted((a, b) => a - b));
    const property = fc.asyncProperty(fc.record({ splits, batchLength: fc.nat(20).map((n) => n + 1) }), (cluster) =>
      expectLocalFit("QDA", columns, { weights: "weight", shrinkage: "ledoit-wolf" }, cluster).then(() => {}),
    );
    await fc.assert(property, { seed: 17, numRuns: 4, examples: [[{ splits: [5], batchLength: 4 }]] });
  });

  test("when tuning samples by row index, with groups that span partitions", async () => {
    const table = createRandomTable({ rowCount: 130_000, columnCount: 3, classCount: 2, separation: 0.3 });
    const columns = toColumns(table.X, { label: table.y, group: table.y.map((_, row) => `g${row % 1013}`) });
    const options = { groups: "group", shrinkage: "auto", pooling: "auto" };
    const { model, requests } = await fitPartitions("qda", columns, options, { batchLength: 9999 });
    expectSameModel(model, QDA.fit(columns, "label", options as any), table.queries);
    // The driver receives the sample of 50,000 rows, and not the table.
    const { pass_type, result_bytes, arrow_bytes } = requests.at(-2).statistics;
    expect([pass_type, result_bytes < arrow_bytes / 2]).toEqual(["rows", true]);
  });

  test("with a column that is missing in a whole partition, under a transform and a selection", async () => {
    const columns = { ...COLUMNS, x1: COLUMNS.x1.map((value, row) => (row < 8 ? null : value)) };
    await expectLocalFit("LDA", columns, { missing: "marginalize", powerTransform: true, select: 3 }, { splits: [8] });
  });

  test("with a dependent column", async () => {
    const columns = toColumns(
      insertColumn(X, 2, (row) => row[0] + row[1]),
      { label: y },
    );
    expect(await expectLocalFit("LDA", columns, {})).toEqual(["moments", "distinctRows", "rows"]);
  });
});

describe("the jobs of a fit", () => {
  test("a plain fit is one job, which neither counts nor caches the rows", async () => {
    const { requests } = await fitPartitions("lda", COLUMNS);
    expect(requests.filter(({ type }) => type !== "log")).toEqual([
      { type: "pass", usesCache: false },
      { type: "model" },
    ]);
  });

  test("a table of many columns is counted first, so that a wide one never has dense moments", async () => {
    const table = createRandomTable({ rowCount: 12, columnCount: 300, classCount: 2 });
    expect(await expectLocalFit("LDA", toColumns(table.X, { label: table.y }), {}, { splits: [5] })).toEqual(["rows"]);
  });

  test("the fit restarts if the rows differ in a later pass", async () => {
    const options = { shrinkage: "ledoit-wolf" } as const;
    const changedRows = replaceElement(X, 40, 1, 9);
    const getColumns = (jobIndex: number) => toColumns(jobIndex > 0 ? changedRows : X, { label: y });
    const { model, passTypes } = await fitPartitions("lda", COLUMNS, options, { getColumns, splits: [30] });
    expect(passTypes).toEqual(["moments", "fourthMoments", "moments", "fourthMoments"]);
    expectSameModel(model, LDA.fit(changedRows, y, options), queries);
  });

  test("the fit fails if the rows differ in every pass", async () => {
    const getColumns = (jobIndex: number) => toColumns(replaceElement(X, 40, 1, jobIndex), { label: y });
    const promise = fitPartitions("lda", COLUMNS, { shrinkage: "ledoit-wolf" }, { getColumns, splits: [] });
    await expectRejection(promise, "SHAPE_MISMATCH", "changed between passes", "checkpoint");
  });
});

describe("invalid input", () => {
  const cluster = { splits: [30], batchLength: 7 };

  test.each([
    { name: "x1", value: NaN, code: "NON_FINITE" },
    { name: "x1", value: null, code: "NON_FINITE" },
    { name: "label", value: null, code: "INVALID_LABEL" },
    { name: "weight", value: -1, code: "INVALID_OPTION" },
    { name: "group", value: null, code: "INVALID_OPTION" },
  ] as const)("$value in $name is located by partition, row and column", async ({ name, value, code }) => {
    const columns: Columns = { ...COLUMNS, weight: y.map(() => 1), group: y };
    columns[name] = columns[name].with(47, value);
    const promise = fitPartitions("lda", columns, { weights: "weight", groups: "group" }, cluster);
    await expectRejection(promise, code, /^In partition 1: Invalid \w+ at row 17, /, `"${name}"`, { row: 17 });
  });

  test("an inferred feature may not be the label, unless that is so in only one partition", async () => {
    await expectRejection(fitPartitions("lda", { ...COLUMNS, copy: y }, {}, cluster), "INVALID_OPTION", '"copy"');
    await expectLocalFit("LDA", { ...COLUMNS, copy: y.map((label, row) => (row < 30 ? label : row % 2)) }, {}, cluster);
  });

  test("too few rows or classes", async () => {
    const columns = { ...COLUMNS, weight: y.map(() => 0) };
    await expectRejection(fitPartitions("lda", columns, { weights: "weight" }, cluster), "TOO_FEW_ROWS");
    await expectRejection(fitPartitions("lda", { x0: [], label: [] }, {}, { splits: [] }), "TOO_FEW_ROWS");
    await expectRejection(fitPartitions("lda", { ...COLUMNS, label: y.map(() => 7) }, {}, cluster), "TOO_FEW_CLASSES");
  });

  test("options are checked before any job", async () => {
    const getColumns = () => expect.unreachable();
    await expectRejection(fitPartitions("svm", COLUMNS, {}, { getColumns }), "INVALID_OPTION", { parameter: "model" });
    await expectRejection(fitPartitions("lda", COLUMNS, { pooling: 0 }, { getColumns }), "INVALID_OPTION", "pooling");
    for (const parameter of ["select", "components"]) {
      const promise = fitPartitions("fisher", COLUMNS, { [parameter]: 100 }, { getColumns });
      await expectRejection(promise, "INVALID_OPTION", { parameter });
    }
  });
});

// Runs the built command as a process, so `npm run build` comes first.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, expect, test } from "vitest";
import { checkDatasetModelSize, checkModelSize, loadDataset } from "../../src/cli/limits.ts";
import { DatasetPass } from "../../src/csv/dataset.ts";
import { streamDataset, type Dataset } from "../../src/csv/index.ts";
import { createRunningFit } from "../../src/drivers/running-fit.ts";
import { ValueBatch } from "../../src/files/value-batch.ts";
import { ClassStats, loadModel, QDA } from "../../src/index.ts";
import { expectErrorDetails } from "../csv/support.ts";
import { expectClose, expectRejection } from "../support/expect.ts";

const command = resolve(JSON.parse(fs.readFileSync("package.json", "utf8")).bin.discriminant);
const directory = fs.mkdtempSync(join(tmpdir(), "discriminant-limits-"));
const runCommand = (args: string, input?: string) =>
  spawnSync(process.execPath, [command, ...args.split(" ")], { cwd: directory, input, encoding: "utf8" });
const createList = <T>(length: number, getValue: (i: number) => T) => Array.from({ length }, (_, i) => getValue(i));
const formatCsv = (rows: unknown[][], getLabel: (i: number) => number) =>
  `${rows[0].map((_, j) => `c${j}`).join()},y\n${rows.map((row, i) => `${row.join()},${getLabel(i)}\n`).join("")}`;

afterAll(() => fs.rmSync(directory, { recursive: true }));

test("a streamed diagonal QDA fits where its full covariances would exceed the limit", () => {
  const rows = createList(300, (i) => createList(1200, (j) => (i * 37 + j * j) % 101));
  const options = { diagonal: true };
  const text = formatCsv(rows, (i) => i % 100);
  const { sink } = streamDataset(text, { label: "y" }, (features) => createRunningFit("qda", features, true));
  const expected = QDA.fit(
    rows,
    createList(300, (i) => i % 100),
    { diagonal: true },
  );
  expectClose(sink.fitModel(options)!.mahalanobis(rows.slice(0, 2)), expected.mahalanobis(rows.slice(0, 2)));
});

test("a table with too many indicators is refused before it is encoded", () => {
  const text = formatCsv(
    createList(6000, (i) => createList(110, (j) => `v${(i + j) % 50}`)),
    (i) => i % 5,
  );
  for (const name of ["fit", "report"]) {
    const { status, stderr } = runCommand(`${name} - --label y --model qda`, text);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/ 5,390 features.* 5 × 5390 × 5390/)]);
  }
});

test("a wide table is refused before its last rows are read", async () => {
  const columnCount = 8000;
  const names = createList(columnCount, (j) => `c${j}`).concat("y");
  const layout = { delimiter: ",", names, headerLine: 0, dataLine: 1 };
  const columns = names.map(() => Float64Array.from({ length: 100 }, (_, i) => i % 2));
  const batch = new ValueBatch(
    layout,
    createList(100, (i) => i + 1),
    columns,
  );
  const file = {
    // The batches never end.
    consumeDataset(roles, consumer) {
      for (const pass = new DatasetPass(roles, consumer); ;) pass.addBatch(batch);
    },
  };
  await expectRejection(loadDataset(file, { label: "y" }, {}, true), "TOO_LARGE", "at least 2,600 rows");
});

test("the size of a saved model follows from the shape of the table", () => {
  const size = { rowCount: 100, classCount: 2 };
  expectErrorDetails(() => checkModelSize(size, 210_000, 210_000, {}), "TOO_LARGE", { received: 100 * 210_000 });
  expect(() => checkModelSize(size, 210_000, 210_000, { diagonal: true })).not.toThrow();
  const denseSize = { rowCount: 1e5, classCount: 100 };
  const received = 100 * 784 + (100 * 784 * 785) / 2;
  expectErrorDetails(() => checkModelSize(denseSize, 784, 784, { model: "qda" }), "TOO_LARGE", { received });
  expect(() => checkModelSize(denseSize, 784, 784, {})).not.toThrow();
});

test("constant columns do not count toward the size of a covariance", () => {
  const X = { data: new Float64Array(700 * 700), rows: 700, cols: 700 };
  const checkSize = () => checkDatasetModelSize({ X, y: createList(700, (i) => i % 100) } as Dataset, { model: "qda" });
  expect(checkSize).not.toThrow();
  X.data.fill(1, -700);
  expectErrorDetails(checkSize, "TOO_LARGE", {});
});

test("a file too large to be a model is refused", () => {
  fs.writeFileSync(join(directory, "large.json"), "");
  fs.truncateSync(join(directory, "large.json"), 6e8);
  const { status, stderr } = runCommand("predict large.json -", "x\n1\n");
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/^discriminant: "large.json" .* received 600000000\.\n$/),
  ]);
  expectErrorDetails(() => loadModel(new Uint8Array(6e8)), "TOO_LARGE", { received: 6e8 });
});

test("statistics too large for JSON are refused", () => {
  const stats = new ClassStats().add(
    createList(66, (i) => createList(784, (j) => i + j)),
    createList(66, (i) => i),
  );
  expectErrorDetails(() => JSON.stringify(stats), "TOO_LARGE", { expected: 2e7 }, "pooled: true");
});

test("priors name numeric classes in any spelling", () => {
  const text = "x,y\n1,2.0\n2,2.0\n8,10.0\n9,10.0\n";
  const { classes, method } = JSON.parse(runCommand("fit - -l y --priors 10.0=0.75,2.0=0.25 --json", text).stdout);
  expect([classes, method.priors]).toEqual([
    [2, 10],
    [0.25, 0.75],
  ]);
});

// Runs the built command, so `npm run build` comes first.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, expect, test } from "vitest";
import { toONNX, toSQL } from "../../src/export/index.ts";
import { LDA } from "../../src/index.ts";
import { TALL_TABLE } from "../support/configurations.ts";

const directory = mkdtempSync(join(tmpdir(), "discriminant-export-"));
const model = LDA.fit(TALL_TABLE.X, TALL_TABLE.y);
writeFileSync(join(directory, "model.json"), JSON.stringify(model));
writeFileSync(join(directory, "partial.json"), JSON.stringify(model.with({ missing: "marginalize" })));
writeFileSync(join(directory, "table.csv"), "x\n1\n");
afterAll(() => rmSync(directory, { recursive: true }));

function runExport(args: string) {
  const command = [resolve("dist/cli.js"), "export", ...args.split(" ")];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { cwd: directory });
  return { status, stdout, stderr: String(stderr) };
}

test("prints SQL with the options of the flags", () => {
  const { stdout } = runExport("model.json --dialect Spark --table a.b --id k,l --columns a,b,c,d,e --output labels");
  const options = { table: "a.b", id: ["k", "l"], columns: [..."abcde"] };
  expect(String(stdout)).toBe(toSQL(model, { dialect: "spark", output: "labels", ...options }));
});

test("writes ONNX to a file named .onnx, and to a pipe", () => {
  runExport("model.json --out model.onnx --dtype float32");
  expect(new Uint8Array(readFileSync(join(directory, "model.onnx")))).toEqual(toONNX(model, { dtype: "float32" }));
  expect(new Uint8Array(runExport("partial.json --onnx --no-partial").stdout)).toEqual(toONNX(model));
});

test.each([
  ["model.json", 2, "Choose one format"],
  ["model.json --onnx --dialect duckdb", 2, "Choose one format"],
  ["model.json --onnx --id k", 2, "require --dialect"],
  ["model.json --dialect duckdb --dtype float32", 2, "requires --onnx"],
  ["model.json --dialect duckdb --out model.json", 2, "would replace an input"],
  ["model.json --dialect duckdb --columns a", 1, "Invalid --columns length"],
  ["partial.json --dialect duckdb", 1, "--no-partial"],
  ["table.csv --onnx", 1, '"table.csv" is not a'],
  ["absent.json --onnx", 1, "Cannot read"],
])("refuses %s", (args, expectedStatus, message) => {
  const { status, stdout, stderr } = runExport(args);
  expect([status, stdout.length, stderr]).toEqual([expectedStatus, 0, expect.stringContaining(message)]);
});

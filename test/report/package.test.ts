// Uses a copy of the build outside the checkout, where no devDependency resolves. `npm run build` comes first.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";

const directory = mkdtempSync(join(tmpdir(), "discriminant-consumer-"));
const runNode = (...args: string[]) => spawnSync(process.execPath, args, { cwd: directory, encoding: "utf8" });

const CONSUMER = `
  import { readDataset } from "discriminant/csv";
  import { analyze, renderHtml, renderText } from "discriminant/report";
  const { X, y } = readDataset("a,b,y\\n1,2,p\\n2,1,p\\n3,4,p\\n5,7,é\\n7,6,é\\n8,9,é\\n", { label: "y" });
  const analysis = analyze(X, y);
  console.log(renderHtml(analysis).match(/<svg/g)?.length, renderText(analysis).includes("6 rows"));`;

beforeAll(() => {
  for (const path of ["package.json", "dist"]) {
    cpSync(path, join(directory, "node_modules/discriminant", path), { recursive: true });
  }
  writeFileSync(join(directory, "consumer.mts"), CONSUMER);
});
afterAll(() => rmSync(directory, { recursive: true }));

test("the declarations type-check without skipLibCheck", () => {
  const flags = "--strict --noEmit --target es2022 --module nodenext --skipLibCheck false consumer.mts";
  expect(runNode(resolve("node_modules/typescript/bin/tsc"), ...flags.split(" "))).toMatchObject({
    status: 0,
    stdout: "",
  });
});

test("the entry points work under --frozen-intrinsics", () => {
  const { stdout, stderr } = runNode("--frozen-intrinsics", "consumer.mts");
  expect(stdout, stderr).toBe("6 true\n");
});

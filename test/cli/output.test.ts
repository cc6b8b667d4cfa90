// Runs the built command in a shell, so `npm run build` comes first.
import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";

const directory = fs.mkdtempSync(join(tmpdir(), "discriminant-output-"));
const env = { ...process.env, NODE: process.execPath, COMMAND: resolve("dist/cli.js") };
const predict = "discriminant predict model.json train.csv";
const predictions = "predicted\na\na\nb\nb\n";

function runShell(script: string): SpawnSyncReturns<string> {
  const prelude = 'discriminant() { "$NODE" "$COMMAND" "$@"; }';
  return spawnSync("sh", ["-ec", `${prelude}\n${script}`], { cwd: directory, env, encoding: "utf8" });
}

function readFile(name: string): string {
  return fs.readFileSync(join(directory, name), "utf8");
}

describe.skipIf(process.platform === "win32")("output", () => {
  beforeAll(() => {
    fs.writeFileSync(join(directory, "train.csv"), "x,kind\n0,a\n1,a\n8,b\n9,b\n");
    fs.writeFileSync(join(directory, "long.csv"), `x\n${"2\n".repeat(3000)}`);
    expect(runShell("discriminant fit train.csv --label kind --out model.json").status).toBe(0);
  });

  test.each([">short.csv", "--out /dev/stdout >short.csv", "--out short.csv"])(
    "a short write to %s fails",
    (target) => {
      const { status, stderr } = runShell(
        `trap "" XFSZ; ulimit -f 4; discriminant predict model.json long.csv ${target}`,
      );
      expect([status, stderr]).toEqual([1, expect.stringMatching(/Cannot write .*too large/)]);
    },
  );

  test.each(["/dev/stdout >>log", "/dev/stderr 2>>log", "/dev/fd/3 3>>log"])("--out %s appends", (target) => {
    runShell(`echo earlier >log; ${predict} --out ${target}; echo later >>log`);
    expect(readFile("log")).toBe(`earlier\n${predictions}later\n`);
  });

  test("--out /dev/stdout writes to a parent process", () => {
    expect(runShell(`${predict} --out /dev/stdout`).stdout).toBe(predictions);
  });

  test.each(["664", "600"])("--out keeps the mode %s", (mode) => {
    runShell(`umask 022; echo old >mode.csv; chmod ${mode} mode.csv; ${predict} --out mode.csv`);
    const actualMode = (fs.statSync(join(directory, "mode.csv")).mode & 0o777).toString(8);
    expect([actualMode, readFile("mode.csv")]).toEqual([mode, predictions]);
  });

  test("--out writes through a chain of dangling links", () => {
    runShell(`mkdir runs; ln -s runs/latest link; ln -s new.csv runs/latest; ${predict} --out link`);
    expect([fs.readlinkSync(join(directory, "link")), readFile("runs/new.csv")]).toEqual(["runs/latest", predictions]);
  });

  test.each([
    ["absent/out.csv", "no such file"],
    ["broken", "too many symbolic links"],
  ])("a link to %s fails before the input is read", (target, reason) => {
    const { status, stderr } = runShell(`rm -f broken; ln -s ${target} broken; discriminant fit - -l y --out broken`);
    expect([status, stderr]).toEqual([1, expect.stringContaining(`Cannot write "broken": ${reason}`)]);
  });
});

afterAll(() => fs.rmSync(directory, { recursive: true }));

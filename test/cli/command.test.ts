// Runs the built command as a process, so `npm run build` comes first.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.ts";
import { loadModel, QDA, LDA } from "../../src/index.ts";
import { expectClose } from "../support/expect.ts";
import { loadFixture } from "../support/fixtures.ts";
import { createRandomTable } from "../support/random.ts";

const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));
const command = resolve(manifest.bin.discriminant);
const penguins = resolve("data/penguins.csv");
const iris = resolve("test/fixtures/tables/iris.csv");
const expected = loadFixture("report");
const directory = fs.mkdtempSync(join(tmpdir(), "discriminant-test-"));
const readFile = (name: string) => fs.readFileSync(join(directory, name), "utf8");
const writeFile = (name: string, text: string) => fs.writeFileSync(join(directory, name), text);
const listTemporaryFiles = () => fs.readdirSync(directory).filter((name) => name.endsWith(".tmp"));

function runCommand(args: string[], input?: string, nodeFlags: string[] = []) {
  return spawnSync(process.execPath, [...nodeFlags, command, ...args], {
    cwd: directory,
    input,
    encoding: "utf8",
    maxBuffer: 1e8,
  });
}

function runSuccessfully(args: string[], input?: string) {
  const { status, stdout, stderr } = runCommand(args, input);
  expect(status, stderr).toBe(0);
  return stdout;
}

beforeAll(() => void runSuccessfully(["fit", penguins, "--label", "species", "--out", "model.json"]));
afterAll(() => fs.rmSync(directory, { recursive: true }));

describe("report", () => {
  test("prints accuracy, confusion and axes, and writes the page", () => {
    const text = runSuccessfully(["report", penguins, "--label", "Species", "--out", "report.html"]);
    expect(text).toContain("331 of 333");
    expect(text).toMatch(/Adelie +145 +1 +0/);
    expect(text).toMatch(new RegExp(`LD1 +${expected.penguins.eigenvalues[0].toFixed(3)}`));
    expect(text).toContain("Dropped 11 rows");
    expect(readFile("report.html")).toMatch(/^<!doctype html>[^]*<svg/);
  });

  test("--json matches R's values, from standard input too", () => {
    const data = JSON.parse(runSuccessfully(["report", "-", "-l", "class", "--json"], fs.readFileSync(iris, "utf8")));
    expectClose(data.eigenvalues, expected.tables.iris.eigenvalues);
    expect(data.suspects.map(({ line }: any) => line - 2)).toEqual(expected.tables.iris.suspects);
  });
});

describe("fit", () => {
  test("the saved model accepts records with categorical values", () => {
    const record = {
      bill_length_mm: 49,
      bill_depth_mm: 18.5,
      flipper_length_mm: 196,
      body_mass_g: 3700,
      sex: "male",
      year: 2008,
    };
    const model = loadModel(readFile("model.json")) as LDA;
    expect(model.predictOne({ ...record, island: "Dream" })).toBe("Chinstrap");
    expect(() => model.predictOne({ ...record, island: "Atlantis" })).toThrow("Atlantis");
  });

  test("flags are passed to the fit", () => {
    const flags =
      "--model qda --priors setosa=0.2,versicolor=0.3,virginica=0.5 --divisor mle --shrinkage 0.1 --target identity";
    const validationFlags = "--pooling 0.25 --cv 5 --seed 2 --exclude sepal.width --json";
    const { method, features, validation } = JSON.parse(
      runSuccessfully(["fit", iris, "-l", "class", ...`${flags} ${validationFlags}`.split(" ")]),
    );
    expect(method).toMatchObject({
      model: "qda",
      priors: [0.2, 0.3, 0.5],
      divisor: "mle",
      target: "identity",
      pooling: 0.25,
    });
    expect([method.shrinkage, features.length, validation.folds]).toEqual([[0.1, 0.1, 0.1], 3, 5]);
  });

  test("a stepwise model requires only its selected columns", () => {
    runSuccessfully(["fit", penguins, "-l", "species", "--stepwise", "--enter", "1e-9", "-o", "stepwise.json"]);
    const { features } = loadModel(readFile("stepwise.json"));
    expect(features).toContain("island=Dream");
    expect(features).not.toContain("island=Torgersen");
    const withoutYear = fs.readFileSync(penguins, "utf8").replace(/,\w+$/gm, "");
    expect(runSuccessfully(["predict", "stepwise.json", "-"], withoutYear)).toMatch(/^predicted\nAdelie\n/);
  });

  test("a streamed file, with a new level in its last rows, matches the in-memory fit", () => {
    const { X, y } = createRandomTable({ rowCount: 45_000, columnCount: 20, classCount: 3 });
    const getLevel = (i: number) => (i >= 44_900 ? "z" : "mn"[i % 2]);
    const rows = X.map((row, i) => `${row},${getLevel(i)},${y[i]}\n`);
    writeFile("large.csv", `${X[0].map((_, j) => `x${j}`)},kind,y\n${rows.join("")}`);
    const encoded = X.map((row, i) => [...row, +(getLevel(i) === "n"), +(getLevel(i) === "z")]);
    for (const [name, Model] of [
      ["lda", LDA],
      ["qda", QDA],
    ] as const) {
      expect(runSuccessfully(["fit", "large.csv", "-l", "y", "-m", name, "-o", "large.json"])).toContain("streamed");
      const queries = encoded.slice(-20);
      const saved = loadModel(readFile("large.json")) as LDA;
      expectClose(saved.predictProba(queries), Model.fit(encoded, y).predictProba(queries));
    }
  });
});

describe("predict and project", () => {
  test("one output row per input row, in order", () => {
    const { stdout, stderr } = runCommand(["predict", "model.json", penguins, "--proba", "--id", "species,year"]);
    const lines = stdout.trim().split("\n");
    expect([lines.length, lines[0], lines[4]]).toEqual([
      345,
      "species,year,predicted,p_Adelie,p_Chinstrap,p_Gentoo",
      "Adelie,2007,,,,",
    ]);
    const { resubstitution } = expected.penguins;
    const correctCount = resubstitution.reduce((sum: number, row: number[], k: number) => sum + row[k], 0);
    expect(lines.filter((line) => /^(\w+),\d+,\1,/.test(line))).toHaveLength(correctCount);
    expect(stderr).toContain("11 rows of 344");
  });

  test("a model can be piped from fit, and its scores are MASS's", () => {
    const model = runSuccessfully(["fit", iris, "-l", "class", "-o", "-"]);
    const [first] = JSON.parse(runSuccessfully(["project", "-", iris, "--json", "--components", "1"], model));
    const { raw, constants } = expected.tables.iris;
    expect(Object.keys(first)).toEqual(["LD1"]);
    expectClose(
      first.LD1,
      [5.1, 3.5, 1.4, 0.2].reduce((sum, x, j) => sum + x * raw[j][0], constants[0]),
    );
  });
});

describe("output files", () => {
  const text = fs.readFileSync(penguins, "utf8");
  const longText = text + text.replace(/.*\n/, "").repeat(40);

  test("an error in a late row preserves the existing file", () => {
    writeFile("existing.csv", "old");
    const { status } = runCommand(
      ["predict", "model.json", "-", "-o", "existing.csv"],
      `${longText}Adelie,Dream,x,1,1,1,male,2007\n`,
    );
    expect([status, readFile("existing.csv"), listTemporaryFiles()]).toEqual([1, "old", []]);
  });

  test("SIGINT preserves the existing file", async () => {
    writeFile("existing.csv", "old");
    const child = spawn(process.execPath, [command, "predict", "model.json", "-", "-o", "existing.csv"], {
      cwd: directory,
    });
    await expect.poll(listTemporaryFiles, { timeout: 20_000 }).toHaveLength(1);
    child.kill("SIGINT");
    await once(child, "exit");
    expect([readFile("existing.csv"), listTemporaryFiles()]).toEqual(["old", []]);
  });

  test("an input is never replaced", () => {
    writeFile("input.csv", text);
    expect(runCommand(["report", "input.csv", "-l", "species", "-o", "./input.csv"]).status).toBe(2);
    expect(readFile("input.csv")).toBe(text);
  });

  test("a closed output pipe exits with 0", async () => {
    writeFile("long.csv", longText);
    const child = spawn(process.execPath, [command, "predict", "model.json", "long.csv", "--proba"], {
      cwd: directory,
    });
    child.stdout.once("data", () => child.stdout.destroy());
    expect((await once(child, "exit"))[0]).toBe(0);
  });
});

test.each([
  ["frobnicate", 2, "unknown command"],
  ["fit IRIS", 2, "--label"],
  ["fit -l class", 2, "required argument 'DATA'"],
  ["fit IRIS IRIS -l class", 2, "too many arguments"],
  ["fit IRIS -l class -v", 2, "unknown option"],
  ["fit IRIS -l class --shrink 1", 2, "--shrink"],
  ["fit IRIS -l class --out --json", 2, "--out=VALUE"],
  ["fit IRIS -l class --out - --json", 2, "standard output"],
  ["fit IRIS -l class --shrinkage lots", 2, "Invalid --shrinkage: expected a number"],
  ["fit IRIS -l class --priors a,b", 2, "--priors"],
  ["fit IRIS -l class --priors a=0.5,0.5", 2, "--priors"],
  ["fit IRIS -l class --pooling 0.5", 2, "--model qda"],
  ["fit IRIS -l class --enter 0.1", 2, "--stepwise"],
  ["fit IRIS -l class --shrinkage 7", 1, "--shrinkage"],
  ["fit IRIS -l class --cv 1", 1, "--cv"],
  ["fit IRIS -l class --stepwise --cv loo", 1, "Invalid --cv"],
  ["fit IRIS -l kind", 1, 'no column "kind"'],
  ["fit IRIS -l class --columns class", 1, "Invalid --columns"],
  ["fit absent.csv -l class", 1, "no such file"],
  ["fit . -l class", 1, "Cannot read"],
  ["fit IRIS -l class -o absent/model.json", 1, "Cannot write"],
  ["predict IRIS model.json", 1, "MODEL comes before DATA"],
  ["predict model.json IRIS", 1, 'no column "island"'],
  ["predict - -", 2, "Only one"],
])("%s exits with %i and a message, not a stack trace", (line, code, expectedText) => {
  const { status, stdout, stderr } = runCommand(line.split(" ").map((word) => (word === "IRIS" ? iris : word)));
  expect([status, stdout]).toEqual([code, ""]);
  expect(stderr).toContain(expectedText);
  expect(stderr).not.toMatch(/^\s+at /m);
});

describe("argument parsing", () => {
  test("keywords are case-insensitive, and list flags accumulate", () => {
    const flags = "-l y -m QDA --divisor MLE --cv None --missing=-999 --missing lost --columns a --columns b --json";
    const text = "a,b,c,y\n-999,1,1,p\nlost,1,1,p\n1,2,3,p\n2,1,5,p\n4,4,1,p\n5,7,2,q\n7,6,4,q\n9,9,9,q\n";
    const summary = JSON.parse(runSuccessfully(["fit", "-", ...flags.split(" ")], text));
    expect(summary).toMatchObject({ dropped: 2, features: ["a", "b"], method: { model: "qda", divisor: "mle" } });
    expect(summary.validation).toBeUndefined();
  });

  test("an error spells options as flags, and leaves the file's text unchanged", () => {
    const { stderr } = runCommand(["fit", "-", "-l", "y"], "a,y\n1,the option skip\n2,The option skip\n");
    expect(stderr).toContain('received "The option skip"');
    expect(stderr).toContain("set --exact-values");
  });

  test.each([
    [["\u001b[2J\n"]],
    [["fit", iris, "-l", "class", "--\u001b[2J\n"]],
    [["predict", "a", "b", "\u001b[2J\n"]],
  ])("control characters in %j are escaped", (args) => expect(runCommand(args).stderr).toContain("\\u001b[2J\\u000a"));
});

describe("help", () => {
  test("for an unknown command is an invalid command line", () => {
    expect(runCommand(["help", "fitt"]).status).toBe(2);
  });

  test("is suggested when a flag in a group lacks its value", () => {
    const { status, stderr } = runCommand(["fit", "-", "-l", "y", "-qo", "--json"]);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/-o requires a value.*\nSee discriminant fit --help/)]);
  });

  test("lists every command, and the manual lists every flag", () => {
    const manual = ["cli", "export", "files"].map((page) => fs.readFileSync(`docs/${page}.md`, "utf8")).join();
    const { commands } = createProgram(manifest.version);
    expect(commands.map((subcommand) => subcommand.name())).toEqual(["report", "fit", "predict", "project", "export"]);
    for (const subcommand of commands) {
      expect(runSuccessfully(["--help"])).toContain(`discriminant ${subcommand.name()}`);
      const help = runSuccessfully([subcommand.name(), "--help"]);
      expect(runSuccessfully(["help", subcommand.name()])).toBe(help);
      for (const flag of ["--help", ...subcommand.options.map(({ long }) => long)]) {
        expect(help).toContain(flag);
        expect(manual).toContain(flag);
      }
    }
  });

  test("without arguments, it goes to standard output with exit code 2", () => {
    expect(runCommand([])).toMatchObject({ status: 2, stdout: runSuccessfully(["help"]), stderr: "" });
  });

  test.each(["--version", "-v"])("%s prints the version", (flag) => {
    expect(runSuccessfully([flag])).toBe(`${manifest.version}\n`);
  });
});

test("every command runs under --frozen-intrinsics", () => {
  const runFrozen = (...args: string[]) => runCommand(args, undefined, ["--frozen-intrinsics"]).status;
  expect([
    runFrozen("report", penguins, "-l", "species", "--stepwise", "-o", "frozen.html"),
    runFrozen("fit", penguins, "-l", "species"),
    runFrozen("predict", "model.json", penguins),
    runFrozen("project", "model.json", penguins),
    runFrozen("--help"),
    runFrozen("frobnicate"),
  ]).toEqual([0, 0, 0, 0, 0, 2]);
});

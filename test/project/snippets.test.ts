// Runs the examples of the documentation, and those of release 0.1.0, against the built package.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempDisposableSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { loadFixture } from "../support/fixtures.ts";
import { extractSnippets, getSnippetCode, PAGES, readPage, type Snippet } from "./pages.ts";

/** The programs that run the blocks which need more than Node, by page and heading. */
const EXTERNAL_RUNNERS: Record<string, string> = {
  "docs/large-data.md: Moments from SQL": "test/engines/documentation.test.ts",
  "docs/runtimes.md: Browsers": "test/browser/documentation.test.ts",
  "docs/saving.md: From scikit-learn": "integrations/sklearn/tests/test_documentation.py",
  "docs/saving.md: Without the module": "integrations/sklearn/tests/test_documentation.py",
  "docs/spark.md: Spark": "integrations/spark/tests/test_predict.py",
};

const getName = ({ page, heading }: Snippet) => `${page}: ${heading}`;
const isScript = ({ language }: Snippet) => language === "js" || language === "ts";
const isInstalled = (program: string) => spawnSync(program, ["--version"]).status === 0;

// The blocks of performance.md start benchmarks, which take minutes and need an idle machine.
const SNIPPETS = PAGES.flatMap(extractSnippets).filter(({ page }) => page !== "docs/performance.md");
const LOCAL_SNIPPETS = SNIPPETS.filter((snippet) => !(getName(snippet) in EXTERNAL_RUNNERS));
const RELEASED_SNIPPETS = extractSnippets("test/project/release/programs.md");

const SETUP_SOURCE = `
  import ${JSON.stringify(new URL("wasm-import.ts", import.meta.url))};
  ${getSnippetCode("docs/getting-started.md", "Fit a model", "js")}
  Object.assign(globalThis, { text, X, y, features, rows, model });`.replaceAll(/^console\.log.*/gm, "");

/** Creates a temporary project that has the package, the sample table, and the directories of a clone. */
function createProject() {
  const project = mkdtempDisposableSync(join(tmpdir(), "snippet-"));
  mkdirSync(join(project.path, "node_modules"));
  symlinkSync(resolve(), join(project.path, "node_modules/discriminant"), "junction");
  for (const name of ["data", "dist", "examples"]) symlinkSync(resolve(name), join(project.path, name), "junction");
  copyFileSync("data/penguins.csv", join(project.path, "penguins.csv"));
  return project;
}

function runProgram(cwd: string, program: string, ...args: string[]): string {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, encoding: "utf8", timeout: 110_000 });
  expect(status, stderr).toBe(0);
  if (program === process.execPath) expect(stderr).toBe("");
  return stdout;
}

function runScript(cwd: string, { language, code }: Snippet, preludePath: string): string {
  writeFileSync(join(cwd, `snippet.m${language}`), code);
  return runProgram(cwd, process.execPath, "--import", preludePath, `snippet.m${language}`);
}

async function findFreePort(): Promise<number> {
  await using server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

/** Runs shell commands until one fails, and then terminates their background jobs. */
async function runShell(code: string): Promise<string> {
  using project = createProject();
  const script = `set -e
    trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
    discriminant() { node dist/cli.js "$@"; }
    npx() { "$@"; }
    ${code.replaceAll("8080", String(await findFreePort()))}`;
  return runProgram(project.path, "bash", "-c", script);
}

function expectTypeCheckPasses(snippets: Snippet[], contextPath: string): void {
  using project = createProject();
  snippets.filter(isScript).forEach(({ heading, code }, i) => {
    writeFileSync(join(project.path, `${i}-${heading.replaceAll(/\W+/g, "-")}.mts`), code);
  });
  writeFileSync(
    join(project.path, "wasm.d.ts"),
    `declare module "*.wasm" { const compiled: WebAssembly.Module; export default compiled; }`,
  );
  const config = {
    extends: resolve("tsconfig.json"),
    compilerOptions: { typeRoots: [resolve("node_modules/@types")] },
    include: ["*.mts", "wasm.d.ts", resolve(contextPath)],
    exclude: [],
  };
  writeFileSync(join(project.path, "tsconfig.json"), JSON.stringify(config));
  const args = ["node_modules/typescript/bin/tsc", "--project", project.path];
  const { status, stdout } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
}

describe("the documentation", () => {
  test("type-checks", () => expectTypeCheckPasses(SNIPPETS, "test/project/snippet-context.d.ts"));

  test("has a runner for every block", () => {
    expect(LOCAL_SNIPPETS.length).toBeGreaterThan(20);
    // CI has no R. The R block writes the fixture that its js block reads here; see scripts/fixtures/mass_exports.R.
    const otherSnippets = LOCAL_SNIPPETS.filter((snippet) => !isScript(snippet) && snippet.language !== "sh");
    expect(otherSnippets.map(getName)).toEqual(["docs/saving.md: From R"]);
    for (const [name, runnerPath] of Object.entries(EXTERNAL_RUNNERS)) {
      expect(SNIPPETS.map(getName)).toContain(name);
      expect(readPage(runnerPath)).toContain(name.split(":")[0]);
    }
  });

  test.for(LOCAL_SNIPPETS.filter(isScript))("$page, $heading: the script prints what its comments say", (snippet) => {
    using project = createProject();
    writeFileSync(join(project.path, "setup.mjs"), SETUP_SOURCE);
    if (snippet.heading === "From R") {
      writeFileSync(join(project.path, "model.json"), JSON.stringify(loadFixture("mass-exports").cases[0].model));
    }
    const expectedLines = [...snippet.code.matchAll(/^ *console\.log.*\/\/ (.*\n)/gm)].map(([, comment]) => comment);
    expect(runScript(project.path, snippet, "./setup.mjs")).toBe(expectedLines.join(""));
  });

  const shellSnippets = LOCAL_SNIPPETS.filter(({ language }) => language === "sh");
  test.for(shellSnippets)("$page, $heading: the commands succeed", async ({ code }, { skip }) => {
    if (code.startsWith("npm ")) {
      const commands = code
        .replaceAll(/#.*/g, "")
        .trim()
        .split(/\s*(?:&&|\n)\s*/);
      return expect(readPage(".ci/run").split("\n")).toEqual(expect.arrayContaining(commands));
    }
    const usesCurl = code.includes("curl");
    skip(!isInstalled("bash") || (usesCurl && !isInstalled("curl")));
    expect(await runShell(code)).toMatch(usesCurl ? '"label":"Chinstrap"' : "Chinstrap");
  });
});

describe("the documentation of release 0.1.0", () => {
  test("type-checks", () => expectTypeCheckPasses(RELEASED_SNIPPETS, "test/project/release/context.d.ts"));

  test.for(RELEASED_SNIPPETS)("$heading runs", async (snippet, { skip }) => {
    if (isScript(snippet)) {
      using project = createProject();
      runScript(project.path, snippet, new URL("release/prelude.ts", import.meta.url).href);
    } else {
      skip(!isInstalled("bash"));
      expect(await runShell(snippet.code)).toMatch("Chinstrap");
    }
  });
});

// Installs the package in a project outside the repository, and imports it by package name.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ENTRY_POINTS, TABLE_SOURCE } from "./entry-points.ts";

const REPOSITORY_DIRECTORY = fileURLToPath(new URL("../..", import.meta.url));
const temporaryDirectory = mkdtempSync(join(tmpdir(), "discriminant-"));
afterAll(() => rmSync(temporaryDirectory, { recursive: true }));

function runCommand(cwd: string, command: string, ...args: string[]): string {
  try {
    return execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
  } catch (error: any) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

const DEFAULT_NPM = ["npm"];
const NPM_12 = ["npx", "--yes", "npm@12.2.3"];

/** Runs `npm pack`, and returns the `npm install` arguments for the tarball. */
function packTarball([command, ...args]: string[]): string[] {
  const outputDirectory = mkdtempSync(join(temporaryDirectory, "tarball-"));
  runCommand(REPOSITORY_DIRECTORY, command, ...args, "pack", "--pack-destination", outputDirectory);
  return readdirSync(outputDirectory).map((name) => join(outputDirectory, name));
}

// A git URL installs the last commit, not the working tree.
const GIT_URL = `git+${pathToFileURL(REPOSITORY_DIRECTORY)}`;

const INSTALLATIONS = [
  { name: "a tarball", npm: DEFAULT_NPM, getInstallArguments: packTarball },
  { name: "a git URL", npm: DEFAULT_NPM, getInstallArguments: () => [GIT_URL] },
  { name: "a tarball by npm 12", npm: NPM_12, getInstallArguments: packTarball },
  // npm 12 rejects a git dependency by default.
  { name: "a git URL by npm 12", npm: NPM_12, getInstallArguments: () => ["--allow-git=root", GIT_URL] },
];

const USAGE_SOURCE = `
  const model = main.LDA.fit([[0], [1], [4], [5]], ["low", "low", "high", "high"]);
  let isSharedClass;
  try { linalg.cholesky([[-1]]); } catch (error) { isSharedClass = error instanceof main.DiscriminantError; }
  console.log(JSON.stringify([model.predictOne([4]), linalg.cholesky([[9]]).data[0], isSharedClass]));`;

describe.each(INSTALLATIONS)("installed from $name", ({ name, npm, getInstallArguments }) => {
  const projectDirectory = join(temporaryDirectory, name.replaceAll(" ", "-"));
  const packageDirectory = join(projectDirectory, "node_modules/discriminant");
  const readManifest = () => JSON.parse(readFileSync(join(packageDirectory, "package.json"), "utf8"));

  beforeAll(() => {
    mkdirSync(projectDirectory);
    writeFileSync(join(projectDirectory, "package.json"), '{ "private": true }');
    const [command, ...args] = [...npm, "install", "--prefer-offline", "--no-audit", "--no-fund"];
    runCommand(projectDirectory, command, ...args, ...getInstallArguments(npm));
  });

  test.each([
    ["import", "app.mjs", 'import * as main from "discriminant"; import * as linalg from "discriminant/linalg";'],
    ["require", "app.cjs", 'const main = require("discriminant"), linalg = require("discriminant/linalg");'],
  ])("loads by %s, with one error class for all entry points", (_, file, importSource) => {
    writeFileSync(join(projectDirectory, file), importSource + USAGE_SOURCE);
    expect(JSON.parse(runCommand(projectDirectory, process.execPath, file))).toEqual(["high", 3, true]);
  });

  test("contains every file that package.json references, and no source directory", () => {
    const { exports, bin } = readManifest();
    const collectPaths = (entry: any): string[] =>
      typeof entry === "string" ? [entry] : Object.values(entry).flatMap(collectPaths);
    const files = readdirSync(packageDirectory, { recursive: true });
    for (const path of collectPaths([exports, bin ?? []])) expect(files).toContain(join(path));
    for (const path of ["LICENSE", "data/penguins.csv", "docs/api.md"]) expect(files).toContain(join(path));
    for (const directory of ["src", "assembly", "test"]) expect(files).not.toContain(directory);
  });

  test("installs no dependency other than the loader", () => {
    const { packages } = JSON.parse(readFileSync(join(projectDirectory, "package-lock.json"), "utf8"));
    expect(Object.keys(packages)).toEqual(["", "node_modules/@assemblyscript/loader", "node_modules/discriminant"]);
  });

  test("exports no JavaScript entry point that these tests omit", () => {
    const subpaths = Object.keys(readManifest().exports).filter((subpath) => !/\.(json|wasm)$/.test(subpath));
    const specifiers = subpaths.map((subpath) => `discriminant${subpath.slice(1)}`);
    expect(specifiers.toSorted()).toEqual(ENTRY_POINTS.map(({ specifier }) => specifier).toSorted());
  });

  test.each(ENTRY_POINTS)("$specifier runs under --frozen-intrinsics", ({ source, expected }) => {
    writeFileSync(
      join(projectDirectory, "frozen.mjs"),
      `${TABLE_SOURCE}${source}\nconsole.log(JSON.stringify(result));`,
    );
    const output = runCommand(projectDirectory, process.execPath, "--frozen-intrinsics", "frozen.mjs");
    expect(JSON.parse(output)).toEqual(expected);
  });

  describe.each([
    ["nodenext", "nodenext"],
    ["preserve", "bundler"],
  ])("with module %s and without skipLibCheck", (module, moduleResolution) => {
    function expectTypeCheckPasses(fileName: string) {
      const compilerOptions = {
        strict: true,
        noEmit: true,
        skipLibCheck: false,
        target: "es2022",
        types: [],
        module,
        moduleResolution,
      };
      writeFileSync(join(projectDirectory, "tsconfig.json"), JSON.stringify({ compilerOptions, files: [fileName] }));
      const compilerPath = join(REPOSITORY_DIRECTORY, "node_modules/typescript/bin/tsc");
      expect(runCommand(projectDirectory, process.execPath, compilerPath)).toBe("");
    }

    test.each(ENTRY_POINTS)("the declarations of $specifier compile", ({ specifier }) => {
      writeFileSync(join(projectDirectory, "entry-point.mts"), `export * from "${specifier}";`);
      expectTypeCheckPasses("entry-point.mts");
    });

    test("the declarations accept valid calls, and reject invalid calls", () => {
      cpSync(join(REPOSITORY_DIRECTORY, "test/package/consumer"), projectDirectory, { recursive: true });
      expectTypeCheckPasses("types.mts");
    });
  });
});

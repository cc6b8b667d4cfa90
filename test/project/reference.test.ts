// The documentation names every export, member, option, code and flag. Each list comes from the built package.
import { execFileSync } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as main from "discriminant";
import { CsvScorer, describeCsv, readDataset } from "discriminant/csv";
import { toONNX, toSQL } from "discriminant/export";
import { openFile } from "discriminant/files";
import { covariance } from "discriminant/linalg";
import { Pool } from "discriminant/parallel";
import { analyze, renderHtml, renderText, stepwise } from "discriminant/report";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { readPage } from "./pages.ts";

const { ClassStats, Fisher, LDA, QDA } = main;
const text = readFileSync("data/penguins.csv", "utf8");
const { X, y } = readDataset(text, { label: "species" });
const model = LDA.fit(X, y);
const file = await openFile("data/penguins.csv");
const pool = new Pool();

const extractMatches = (source: string, pattern: RegExp) => [...source.matchAll(pattern)].map(([, match]) => match);

/** Returns the identifiers and flags in the inline code of the given pages of docs/, except in npm commands. */
function readDocumentedNames(pageNames: string[]): Set<string> {
  const prose = pageNames.map((name) => readPage(`docs/${name}.md`).replaceAll(/^```.*?^```/gms, "")).join("\n");
  const codeSpans = extractMatches(prose, /`([^`]+)`/g).filter((code) => !code.startsWith("npm "));
  return new Set(codeSpans.flatMap((code) => code.match(/[\w-]+/g) ?? []));
}

function expectDocumented(names: string[], pageNames: string[]): void {
  const documentedNames = readDocumentedNames(pageNames);
  expect(names).not.toEqual([]);
  expect(names.filter((name) => !documentedNames.has(name))).toEqual([]);
}

/** Returns the names of the values and types that a declaration file exports. */
function listExports(path: string): string[] {
  const source = readFileSync(path, "utf8");
  return [
    ...extractMatches(source, /^export (?:declare )?(?:interface|type|class|function|const) (\w+)/gm),
    ...extractMatches(source, /^export (?:type )?\{(.*?)\}/gms).flatMap((list) =>
      extractMatches(list, /(\w+)\s*(?:,|$)/g),
    ),
    ...extractMatches(source, /^export (?:type )?\* from "(.*)\.ts"/gm).flatMap((specifier) =>
      listExports(join(dirname(path), `${specifier}.d.ts`)),
    ),
  ];
}

const ENTRY_POINTS = Object.entries(manifest.exports).flatMap(([subpath, entry]) =>
  typeof entry === "string" ? [] : [[`discriminant${subpath.slice(1)}`, entry.types]],
);

test.each(ENTRY_POINTS)("the exports of %s", async (specifier, declarationPath) => {
  const names = listExports(declarationPath);
  expect(names).toEqual(expect.arrayContaining(Object.keys(await import(specifier))));
  expectDocumented(names, ["api"]);
});

const DECLARATIONS = globSync("dist/types/**/*.d.ts")
  .map((path) => readFileSync(path, "utf8"))
  .join("\n");

/** Returns the names of the own and inherited members. A member that the declarations omit is internal. */
function listMembers(value: object): string[] {
  if (value === Object.prototype || value === Function.prototype) return [];
  const names = [...Object.getOwnPropertyNames(value), ...listMembers(Object.getPrototypeOf(value))];
  return names.filter(
    (name) => !["constructor", "prototype", "length", "name"].includes(name) && DECLARATIONS.includes(name),
  );
}

test.each<[string, string, object[]]>([
  ["the estimators", "api", [LDA, QDA, Fisher]],
  ["the models", "api", [model, QDA.fit(X, y), Fisher.fit(X, y)]],
  ["ClassStats and Pool", "large-data", [ClassStats, new ClassStats(), pool]],
  ["files and scorers", "files", [file, CsvScorer, CsvScorer.predict(model, { columns: [..."abcdefgh"] })]],
  ["a cross-validation", "validation", [main.crossValidate(LDA, X, y, { repeats: 2 })]],
  ["an explanation", "decisions", [model.explain(main.toRows(X)[0])]],
  ["an analysis", "report", [analyze(X, y)]],
])("the members of %s", (_, pageName, objects) => expectDocumented(objects.flatMap(listMembers), [pageName]));

/** Calls that pass their argument as the options, by the page that documents them. Fit options are in api.md. */
const OPTION_CALLS: Record<string, ((options: any) => unknown)[]> = {
  api: [
    (options) => LDA.fit(X, y, options),
    (options) => QDA.fit(X, y, options),
    (options) => Fisher.fit(X, y, options),
    (options) => LDA.fit(X, y, { robust: options }),
    (options) => LDA.fromParameters(options),
    (options) => QDA.fromParameters(options),
    (options) => main.selectModel(X, y, options),
    (options) => main.fromSklearn({}, options),
    (options) => main.fromMASS({}, options),
    (options) => covariance(X, options),
  ],
  decisions: [(options) => model.with(options), (options) => model.with({ abstain: options })],
  saving: [(options) => model.compact(options)],
  validation: [
    (options) => main.crossValidate(LDA, X, y, options),
    (options) => main.leaveOneOut(LDA, X, y, options),
    (options) => main.permutationTest(LDA, X, y, options),
  ],
  "large-data": [
    (options) => main.fitStream(LDA, [], options),
    (options) => new ClassStats(options),
    (options) => new ClassStats().add(X, y, options),
    (options) => new ClassStats().decay(0.5, options),
    (options) => ClassStats.fromMoments(options),
    (options) => new Pool(options),
    (options) => pool.predictProba(model, X, options),
  ],
  files: [
    (options) => readDataset(text, options),
    (options) => describeCsv(text, options),
    (options) => CsvScorer.predict(model, options),
    (options) => CsvScorer.project(model, options),
    (options) => openFile("data/penguins.csv", options),
    (options) => file.readTables(options).next(),
    (options) => model.with({ cellFormat: options }),
  ],
  report: [
    (options) => analyze(X, y, options),
    (options) => stepwise(X, y, options),
    (options) => renderHtml(analyze(X, y), options),
    (options) => renderText(analyze(X, y), options),
  ],
  export: [(options) => toSQL(model, options), (options) => toONNX(model, options)],
};

/** Returns the options that a call lists when it refuses an unknown one. */
async function listOptions(call: (options: object) => unknown): Promise<string[]> {
  const error: any = await Promise.try(call, { unknownOption: true }).catch((error) => error);
  expect(error.code, String(call)).toBe("INVALID_OPTION");
  return error.message.match(/expected one of ([\w, ]+)/)[1].split(", ");
}

test.each(Object.entries(OPTION_CALLS))("the options in %s.md", async (pageName, calls) => {
  const fitOptions = pageName === "api" ? [] : await listOptions((options) => QDA.fit(X, y, options));
  for (const call of calls) {
    const options = await listOptions(call);
    const inheritsFitOptions = options.includes("shrinkage");
    const ownOptions = options.filter((option) => !(inheritsFitOptions && fitOptions.includes(option)));
    if (ownOptions.length > 0) expectDocumented(ownOptions, [pageName]);
  }
});

test.each([
  ["ErrorCode", "Errors"],
  ["WarningCode", "Warnings"],
])("the table of %s has exactly its values", (typeName, heading) => {
  const [union] = extractMatches(DECLARATIONS, new RegExp(`type ${typeName} =([^;]*)`, "g"));
  const [section] = readPage("docs/api.md").split(`\n## ${heading}\n`)[1].split("\n## ");
  expect(extractMatches(section, /^\| `([A-Z_]+)`/gm).toSorted()).toEqual(extractMatches(union, /"(\w+)"/g).toSorted());
});

describe("the command", () => {
  const readHelp = (...args: string[]) =>
    execFileSync(process.execPath, [manifest.bin.discriminant, ...args, "--help"], { encoding: "utf8" });
  const pageNames = ["cli", "files", "export"];
  const mainHelp = readHelp();
  const commands = extractMatches(mainHelp, /^ {2}(\w+) \[options\]/gm);
  const help = [mainHelp, ...commands.map((command) => readHelp(command))].join("\n");
  const flags = extractMatches(help, /^ {2}(?:-\w, )?(--[\w-]+)/gm);

  test("has no undocumented command or flag", () => {
    expectDocumented(commands, ["cli"]);
    expectDocumented(flags, pageNames);
  });

  test("has every documented flag", () => {
    expect([...readDocumentedNames(pageNames)].filter((name) => /^--\w/.test(name) && !flags.includes(name))).toEqual(
      [],
    );
  });
});

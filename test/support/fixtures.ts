/** Loaders for test/fixtures, which scripts/fixtures generates. */
import { readFileSync } from "node:fs";

export type TableName = "iris" | "wine" | "crabs" | "vehicle" | "sonar" | "zoo" | "digits" | "mayonnaise";

export interface LabeledRows {
  X: number[][];
  y: string[];
}

export function getFixtureUrl(name: string): URL {
  return new URL(`../fixtures/${name}`, import.meta.url);
}

/** Returns the parsed contents of test/fixtures/`name`.json. */
export function loadFixture<T = any>(name: string): T {
  return JSON.parse(readFileSync(getFixtureUrl(`${name}.json`), "utf8"));
}

/** Loads a public dataset. Its CSV file has a header, no quoting, and the label in the last column. */
export function loadTable(name: TableName): LabeledRows & { features: string[] } {
  const text = readFileSync(getFixtureUrl(`tables/${name}.csv`), "utf8");
  const [header, ...lines] = text
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return {
    features: header.slice(0, -1),
    X: lines.map((cells) => cells.slice(0, -1).map(Number)),
    y: lines.map((cells) => cells.at(-1)!),
  };
}

/** Returns the split that the fixtures use: rows 2, 5, 8, … are test rows, and `queries` is at most 8 of them. */
export function splitTable(name: TableName): { train: LabeledRows; test: LabeledRows; queries: number[][] } {
  const { X, y } = loadTable(name);
  function selectSubset(isTestSubset: boolean) {
    const isInSubset = (_: unknown, i: number) => (i % 3 === 2) === isTestSubset;
    return { X: X.filter(isInSubset), y: y.filter(isInSubset) };
  }
  const test = selectSubset(true);
  const step = Math.ceil(test.X.length / 8);
  return { train: selectSubset(false), test, queries: test.X.filter((_, i) => i % step === 0) };
}

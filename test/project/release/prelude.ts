// Loaded by `node --import` before a snippet of programs.md. Defines the free variables that context.d.ts
// declares, and writes the files that the snippet reads to the working directory.
import { readFileSync, writeFileSync } from "node:fs";
import { ClassStats, crossValidate, LDA, QDA } from "discriminant";
import { Pool } from "discriminant/parallel";
import "../wasm-import.ts";
import { createRange } from "../../support/algebra.ts";
import { loadFixture } from "../../support/fixtures.ts";
import { createRandomTable } from "../../support/random.ts";
import { computeClassMoments } from "../../support/reference.ts";
import type { Rows } from "../../support/tables.ts";

const snippetCode = readFileSync(process.argv[1], "utf8");

// The snippets use these class names and feature names.
const CLASSES = ["fraud", "ok"];
const features = ["mass", "island=Dream", "island=Torgersen"];

const createLabels = (rowCount: number) => createRange(rowCount).map((i) => CLASSES[i % CLASSES.length]);
const { X } = createRandomTable({ rowCount: 120, columnCount: features.length, classCount: CLASSES.length });
const y = createLabels(X.length);
/** A snippet that builds its own flat table needs one label for each of its rows. */
const flatRowCount = snippetCode.match(/\brows: ([\d_]+)/)?.[1].replaceAll("_", "");

/** Returns the indices of the `count` columns whose two class means differ most. */
function selectStrongestColumns(rows: Rows, labels: string[], count: number) {
  const [first, second] = computeClassMoments(rows, labels);
  const differences = first.mean.map((mean, j) => Math.abs(mean - second.mean[j]));
  return createRange(differences.length)
    .toSorted((a, b) => differences[b] - differences[a])
    .slice(0, count);
}

async function* generateBatches() {
  for (let start = 0; start < X.length; start += 40) {
    yield { rows: X.slice(start, start + 40), labels: y.slice(start, start + 40) };
  }
}

/** The result rows of a SQL query for class moments. */
const groups = computeClassMoments(X, y).map(({ count, mean, scatter }, k) => {
  const [aa, ab, bb] = [scatter[0][0], scatter[0][1], scatter[1][1]].map((value) => value / (count - 1));
  return { label: CLASSES[k], n: count, a: mean[0], b: mean[1], aa, ab, bb };
});

Object.assign(globalThis, {
  LDA,
  QDA,
  ClassStats,
  crossValidate,
  strongestColumns: selectStrongestColumns,
  readFileSync,
  X,
  y,
  row: X[0],
  rows: X,
  labels: flatRowCount ? createLabels(Number(flatRowCount)) : y,
  species: y,
  diagnosis: y,
  patient: X.map((_, i) => `patient-${Math.floor(i / 4)}`),
  pool: new Pool({ workers: 2 }),
  features,
  text: readFileSync(new URL("../../../data/penguins.csv", import.meta.url), "utf8"),
  model: LDA.fit(X, y, { features }),
  stats: new ClassStats().add(X, y),
  batches: generateBatches(),
  groups,
});

// The snippets of both import functions read model.json.
for (const [functionName, fixtureName, caseName] of [
  ["fromSklearn", "sklearn-exports", "LDA svd, scaler and names"],
  ["fromMASS", "mass-exports", "lda"],
]) {
  if (!snippetCode.includes(functionName)) continue;
  const { model, scaler } = loadFixture(fixtureName).cases.find(({ name }: any) => name === caseName);
  writeFileSync("model.json", JSON.stringify(model));
  if (scaler) writeFileSync("scaler.json", JSON.stringify(scaler));
}

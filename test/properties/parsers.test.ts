// A damaged model or statistics document is refused, or gives an object that works: no trap, NaN or untyped error.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { toONNX, toSQL } from "../../src/export/index.ts";
import { ClassStats, Fisher, fromMASS, fromSklearn, LDA, loadModel, QDA, type ErrorCode } from "../../src/index.ts";
import { computeChecksum } from "../../src/model/checksum.ts";
import { getFixtureUrl, loadFixture } from "../support/fixtures.ts";
import { mutateRandomValue } from "../support/mutation.ts";
import type { Random } from "../support/random.ts";
import { checkSeeds, ignoreErrors, pickItem } from "./seeds.ts";
import { expectUsableModel } from "./usable-model.ts";

/** The errors of a consistent model whose numbers are extreme, or that lacks what a call needs. */
const MODEL_ERROR_CODES: ErrorCode[] = ["INVALID_MODEL", "OUT_OF_RANGE", "SINGULAR_COVARIANCE"];
const FACTORS = [0, -1, 1e-300, 1e-160, 1e-17, 1e17, 1e160, 1e300];

function loadDirectory(directory: string): any[] {
  return readdirSync(getFixtureUrl(directory)).map((file) => loadFixture(`${directory}/${file.replace(".json", "")}`));
}

/** Returns a copy in which all numbers under one random key are multiplied by one extreme factor. */
function scaleRandomSubtree(data: unknown, random: Random): any {
  const factor = pickItem(random, FACTORS);
  const scaleNumbers = (value: unknown) =>
    JSON.parse(JSON.stringify(value), (_, item) => (typeof item === "number" ? item * factor : item));
  function replaceSubtree(value: any, depth: number): unknown {
    const keys = typeof value === "object" && value ? Object.keys(value) : [];
    if (keys.length === 0 || (depth > 0 && random.nextUniform() < 0.3)) return scaleNumbers(value);
    // A larger value is more likely, since it holds the fitted numbers.
    const [a, b] = [pickItem(random, keys), pickItem(random, keys)];
    const key = JSON.stringify(value[a]).length > JSON.stringify(value[b]).length ? a : b;
    return Object.assign(Array.isArray(value) ? [] : {}, value, { [key]: replaceSubtree(value[key], depth + 1) });
  }
  return replaceSubtree(data, 0);
}

function mutateDocument(documents: unknown[], random: Random): any {
  let document = pickItem(random, documents);
  do document = pickItem(random, [mutateRandomValue, scaleRandomSubtree, scaleRandomSubtree])(document, random);
  while (random.nextUniform() < 0.3);
  return document;
}

/** Scores complete and incomplete rows, and derives other models and exports. */
function exerciseModel(model: any, random: Random): void {
  if (!model) return;
  const rows = random.nextNormalRows(2, model.means.cols);
  const allowsMissing = model.settings.missing && model.kind !== "fisher";
  expectUsableModel(model, allowsMissing ? [...rows, rows[0].with(0, NaN)] : rows, MODEL_ERROR_CODES);
  const explanation = ignoreErrors(MODEL_ERROR_CODES, () => model.explain?.(rows[0]));
  JSON.stringify(explanation, (key, value) => (Number.isNaN(value) ? expect.fail(`explain has NaN at ${key}`) : value));
  const terms = ignoreErrors(MODEL_ERROR_CODES, () =>
    model.kind === "lda" ? [...model.coefficients.data, ...model.intercepts] : [],
  );
  expect(terms ?? []).not.toContain(NaN);
  const boundary = ignoreErrors(
    MODEL_ERROR_CODES,
    () => model.boundary && model.with({ costs: null }).boundary(...model.classes.slice(0, 2)),
  );
  expect(boundary?.w.filter((weight: number) => !Number.isFinite(weight)) ?? []).toEqual([]);
  expect(boundary?.c).not.toBeNaN();
  const compacted = ignoreErrors(MODEL_ERROR_CODES, () => model.compact?.({ means: random.nextInteger(2) === 0 }));
  if (compacted) expectUsableModel(compacted, rows, MODEL_ERROR_CODES);
  expect(ignoreErrors(MODEL_ERROR_CODES, () => toSQL(model, { dialect: "sqlite" })) ?? "").not.toMatch(/NaN|Infinity/);
  ignoreErrors(MODEL_ERROR_CODES, () => toONNX(model));
}

test("a stored model with a valid checksum", () => {
  const documents = [...loadDirectory("models/v1"), ...loadDirectory("models/v2")];
  return checkSeeds(300, (random) => {
    const { checksum: _, ...contents } = mutateDocument(documents, random);
    const stored = { ...contents, checksum: computeChecksum(contents) };
    let model = ignoreErrors(["INVALID_MODEL"], () => loadModel(stored));
    // The first save of a wide model from release 0.1 changes its scores by rounding.
    if (model && stored.covariance.form === "wide" && stored.covariance.canonical !== true)
      model = ignoreErrors(MODEL_ERROR_CODES, () => loadModel(model!.toJSON()));
    exerciseModel(model, random);
  });
});

test.each([
  { fixture: "mass-exports", importModel: fromMASS },
  { fixture: "sklearn-exports", importModel: fromSklearn },
  { fixture: "sklearn-pipelines", importModel: fromSklearn },
])("an import of $fixture", ({ fixture, importModel }) => {
  const documents = loadFixture(fixture).cases.map(({ model, exported }: any) => exported ?? model);
  return checkSeeds(100, (random) =>
    exerciseModel(
      ignoreErrors(["INVALID_MODEL"], () => importModel(mutateDocument(documents, random))),
      random,
    ),
  );
});

test("stored statistics", () => {
  const documents = loadDirectory("stats");
  const fitErrorCodes: ErrorCode[] = [...MODEL_ERROR_CODES, "TOO_FEW_ROWS", "TOO_FEW_CLASSES", "INVALID_OPTION"];
  return checkSeeds(200, (random) => {
    const stats = ignoreErrors(["INVALID_MODEL"], () => ClassStats.fromJSON(mutateDocument(documents, random)));
    if (!stats?.classes.length) return;
    const rows = random.nextNormalRows(2, stats.means.cols);
    const labels = rows.map(() => stats.classes[0]);
    const updates = [
      () => stats,
      () => stats.add(rows, labels),
      () => stats.decay(0.5),
      () => stats.merge(ClassStats.fromJSON(stats.toJSON())),
    ];
    if (!ignoreErrors(["OUT_OF_RANGE"], () => pickItem(random, updates)().counts)) return;
    expect(ClassStats.fromJSON(JSON.stringify(stats)).classes).toEqual(stats.classes);
    const model = ignoreErrors(fitErrorCodes, () => pickItem<any>(random, [LDA, QDA, Fisher]).fromStats(stats));
    if (model) expectUsableModel(model, rows, MODEL_ERROR_CODES);
  });
});

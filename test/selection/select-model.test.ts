import { afterAll, expect, test } from "vitest";
import { crossValidate, LDA, QDA, selectModel } from "../../src/index.ts";
import { Pool } from "../../src/parallel.ts";
import { createRange } from "../support/algebra.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { loadTable } from "../support/fixtures.ts";
import { createRandom } from "../support/random.ts";
import { computeMetrics, sampleClasses, type RowGenerator } from "../support/samples.ts";
import { replaceElement, selectByIndex, toRowArrays } from "../support/tables.ts";

const pool = new Pool({ workers: 2 });
afterAll(() => pool.close());

const getWinner = ({ candidates }) => candidates.find(({ isSelected }) => isSelected);
const wine = loadTable("wine");

const CASES: [string, number[], RowGenerator, object][] = [
  [
    "unequal covariances",
    [100, 100],
    (k, { nextNormal }) => createRange(4).map(() => (1 + 2 * k) * nextNormal()),
    { kind: "qda" },
  ],
  [
    "skewed columns",
    [100, 100],
    (k, { nextNormal }) => createRange(4).map(() => Math.exp(2 * (k + nextNormal()))),
    { options: { powerTransform: true } },
  ],
  [
    "few informative columns",
    [30, 30],
    (k, { nextNormal }) => createRange(400).map((j) => nextNormal() + (j < 6 ? 1.6 * k : 0)),
    { options: { select: expect.any(Number) } },
  ],
];

test.each(CASES)(
  "with %s, it chooses the matching option, beats LDA and is calibrated",
  (_, classSizes, generateRow, expected) => {
    const [training, test] = [sampleClasses(classSizes, generateRow), sampleClasses([400, 400], generateRow, 2)];
    const selection = selectModel(training.X, training.y);
    expect(getWinner(selection)).toMatchObject(expected);
    const { accuracy, confidence } = computeMetrics(selection.model, test);
    expect(accuracy).toBeGreaterThan(computeMetrics(LDA.fit(training.X, training.y), test).accuracy + 0.04);
    expectClose(confidence, accuracy, 0.06);
  },
);

test("with mistyped values, it chooses a robust fit", () => {
  const { X, y } = loadTable("crabs");
  const rows = X.map((row, i) => (i % 15 === 3 ? row.with(i % 4, 10 * row[i % 4]) : row));
  const selection = selectModel(rows, y);
  expect(getWinner(selection).options.robust).toBe(true);
  expect(selection.model.score(X, y)).toBeGreaterThan(0.92);
});

test("where plain LDA is right, it mostly prefers that to candidates that are better by chance", () => {
  const winners = createRange(10).map((seed) => {
    const { X, y } = sampleClasses([150, 150], (k, { nextNormal }) => createRange(4).map(() => k + nextNormal()), seed);
    const { candidates } = selectModel(X, y);
    return [getWinner({ candidates }), candidates[0]].map(
      ({ kind, options }) =>
        kind === "lda" && Object.keys(options).every((name) => ["shrinkage", "target"].includes(name)),
    );
  });
  const [chosenCount, leastLossCount] = [0, 1].map((i) => winners.filter((pair) => pair[i]).length);
  expect(chosenCount).toBeGreaterThanOrEqual(5);
  expect(chosenCount).toBeGreaterThan(leastLossCount);
});

test.each(["iris", "crabs", "sonar"] as const)("on %s, the winner's options and settings give the model", (name) => {
  const { X, y } = loadTable(name);
  const { model, candidates } = selectModel(X, y);
  const { kind, options, settings } = getWinner({ candidates });
  const refitted = (kind === "qda" ? QDA : LDA).fit(X, y, options).with(settings);
  expect(refitted.toJSON()).toEqual(model.toJSON());
  expect(candidates.filter(({ isSelected }) => isSelected)).toHaveLength(1);
  expect(candidates.map(({ logLoss }) => logLoss)).toEqual(
    candidates.map(({ logLoss }) => logLoss).sort((a, b) => a - b),
  );
});

test("a candidate's metrics are those of a cross-validation with its options", () => {
  const { X, y } = loadTable("vehicle");
  const counts = new Map<string, number>();
  // The folds of tuning: round-robin within each class, each class continuing where the previous one ends.
  const starts = new Map([...new Set(y)].sort().map((label) => [label, y.filter((other) => other < label).length]));
  const folds = y.map(
    (label) => (starts.get(label)! + counts.set(label, (counts.get(label) ?? -1) + 1).get(label)!) % 5,
  );
  const priors = LDA.fit(X, y).priors;
  for (const { kind, options, settings, accuracy } of selectModel(X, y).candidates) {
    const result = crossValidate(kind === "qda" ? QDA : LDA, X, y, { ...options, ...settings, folds, priors });
    expectClose(result.accuracy, accuracy, 3 / y.length, JSON.stringify(options));
  }
});

test("groups keep near-duplicates from flattering a flexible candidate", () => {
  const random = createRandom(4);
  const subjects = sampleClasses([15, 15], () => random.nextNormalRows(1, 20)[0]);
  const groups = createRange(150).map((i) => Math.floor(i / 5));
  const X = groups.map((group) => subjects.X[group].map((value) => value + 0.05 * random.nextNormal()));
  const y = selectByIndex(subjects.y, groups);
  expect(getWinner(selectModel(X, y)).accuracy).toBeGreaterThan(0.95);
  expect(getWinner(selectModel(X, y, { groups })).accuracy).toBeLessThan(0.8);
});

test("it honors priors and weights", () => {
  const { X, y } = sampleClasses([60, 60], (_, random) => random.nextNormalRows(1, 3)[0]);
  const selection = selectModel(X, y, { priors: [0.9, 0.1] });
  expectClose(selection.model.priors, [0.9, 0.1]);
  expectClose(getWinner(selection).accuracy, 0.9, 0.02);
  const weighted = selectModel(X, y, { weights: y.map((k, i) => (i >= 100 ? 0 : 1 + 8 * k)) });
  expectClose(weighted.model.priors, [0.1, 0.9]);
  expect(weighted.candidates).toEqual(
    selectModel(X.slice(0, 100), y.slice(0, 100), { weights: y.slice(0, 100).map((k) => 1 + 8 * k) }).candidates,
  );
});

test("an option that is set is not searched", () => {
  const { candidates } = selectModel(wine.X, wine.y, {
    powerTransform: false,
    robust: { degreesOfFreedom: 8 },
    shrinkage: 0.25,
  });
  expect(
    new Set(candidates.map(({ kind, options, settings }) => JSON.stringify([kind, options, settings.components]))).size,
  ).toBe(candidates.length);
  expect(candidates.length).toBeGreaterThan(3);
  for (const { options } of candidates) {
    expect(options).toMatchObject({ robust: { degreesOfFreedom: 8 }, shrinkage: 0.25 });
    expect(options.powerTransform).toBeUndefined();
  }
  for (const options of [{ shrinkage: "oas" }, { select: () => [0] }])
    expectError(() => selectModel(wine.X, wine.y, options as any), "INVALID_OPTION", {
      parameter: Object.keys(options)[0],
    });
  expectError(() => selectModel(replaceElement(wine.X, 70, 3, NaN), wine.y), "NON_FINITE", { row: 70, column: 3 });
});

test("the pool gives the same result, with progress", async () => {
  const fractions: number[] = [];
  const { model, candidates } = await pool.selectModel(wine.X, wine.y, {
    onProgress: (fraction) => fractions.push(fraction),
  });
  const expected = selectModel(wine.X, wine.y);
  expect([model.toJSON(), candidates]).toEqual([expected.model.toJSON(), expected.candidates]);
  expect(fractions.length).toBeGreaterThan(2);
  expect(fractions).toEqual([...fractions.slice(0, -1).sort(), 1]);
});

test("the pool aborts a search", async () => {
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await expect(pool.selectModel(wine.X, wine.y, options)).rejects.toMatchObject({ name: "AbortError" });
});

test('crossValidate("auto") repeats the selection in each fold', async () => {
  const { X, y } = wine;
  const result = crossValidate("auto", X, y, { folds: 2 });
  const [heldOut, training] = [0, 1].map((fold) => createRange(X.length).filter((i) => result.fold[i] === fold));
  const { model } = selectModel(selectByIndex(X, training), selectByIndex(y, training));
  expectClose(selectByIndex(toRowArrays(result.proba), heldOut), model.predictProba(selectByIndex(X, heldOut)), 1e-9);
  expect((await pool.crossValidate("auto", X, y, { folds: 2 })).proba).toEqual(result.proba);
});

test("a candidate that one fold cannot fit is skipped", () => {
  const [X, y] = [
    [
      [-2, -1],
      [3, 2],
      [5, 3],
      [-1, 0.6],
      [0.2, 2],
    ],
    [0, 1, 4, 0, 1],
  ];
  const { model, candidates } = selectModel(X, y, { weights: [2, 2, 2, 0.001, 1] });
  expect(model.classes).toEqual([0, 1, 4]);
  expect(candidates.filter(({ isSelected }) => isSelected)).toHaveLength(1);
});

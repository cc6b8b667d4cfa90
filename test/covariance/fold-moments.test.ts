import { expect, test } from "vitest";
import { subtractHeldOutRows } from "../../src/covariance/fold-moments.ts";
import { readFitArguments } from "../../src/estimators/fit.ts";
import { computeMoments } from "../../src/statistics/moments.ts";
import { expectClose } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { replaceElement } from "../support/tables.ts";

const COLUMN_COUNT = 130;
const { X, y } = createRandomTable({ rowCount: 200, columnCount: COLUMN_COUNT, classCount: 3 });
const weights = y.map((_, i) => 1 + (i % 4) / 3);
/** Rows 0, 5, 10 and so on are held out. */
const trainingWeights = Float64Array.from(weights, (weight, i) => (i % 5 === 0 ? 0 : weight));
const createDataset = (rows: number[][]) => readFitArguments("qda", rows, y, { weights }).dataset;

test.each(["pooled", "perClass"] as const)("the %s difference equals the moments of the training rows", (form) => {
  // Column 0 varies only in the held-out rows.
  const dataset = createDataset(X.map((row, i) => row.with(0, i % 5 === 0 ? row[0] : 0.1)));
  const total = computeMoments(dataset, form);
  const received = subtractHeldOutRows(total, dataset, trainingWeights)!;
  const expected = computeMoments({ ...dataset, weights: trainingWeights }, form);
  expectClose(received.scatters, expected.scatters, 1e-11);
  expect(received.scatters.flatMap((scatter) => [...scatter.subarray(0, COLUMN_COUNT)]).filter(Boolean)).toEqual([]);
  expect(received.classes.map(({ rowCount }) => rowCount)).toEqual(expected.classes.map(({ rowCount }) => rowCount));
  expect(total.scatters[0]).toEqual(computeMoments(dataset, form).scatters[0]);
});

test("there is no result if a held-out outlier would cancel a variance", () => {
  const dataset = createDataset(replaceElement(X, 5, 7, 1e6));
  expect(subtractHeldOutRows(computeMoments(dataset, "pooled"), dataset, trainingWeights)).toBeUndefined();
});

test("there is no result if the moments are of other rows", () => {
  const total = computeMoments(createDataset(replaceElement(X, 1, 7, X[1][7] + 1e-3)), "pooled");
  expect(subtractHeldOutRows(total, createDataset(X), trainingWeights)).toBeUndefined();
});

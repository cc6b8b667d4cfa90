// Small random tables of small integers cover the degenerate cases and their combinations.
import { expect, test } from "vitest";
import { DiscriminantError } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { ESTIMATORS, type EstimatorName } from "../support/configurations.ts";
import { expectClose, expectPosteriors } from "../support/expect.ts";
import { createRandom, type Random } from "../support/random.ts";
import type { Rows } from "../support/tables.ts";

interface SmallTable {
  X: Rows;
  y: number[];
  queries: Rows;
  options: Record<string, unknown>;
}

function sampleOptions(estimatorName: EstimatorName, rowCount: number, random: Random) {
  const sampleChoice = (...choices: unknown[]) => choices[random.nextInteger(choices.length)];
  return {
    shrinkage: sampleChoice(undefined, 0, 1e-6, 0.5, 1, "ledoit-wolf", "oas", "auto"),
    target: sampleChoice(undefined, undefined, "identity", "kurtosis"),
    diagonal: sampleChoice(undefined, undefined, true),
    divisor: sampleChoice(undefined, "mle"),
    weights: sampleChoice(
      undefined,
      undefined,
      createRange(rowCount).map(() => sampleChoice(0, 0.5, 1, 1, 3)),
    ),
    ...(estimatorName === "QDA" && { pooling: sampleChoice(undefined, 0, 0.5, 1, "auto") }),
  };
}

/**
 * Calls `checkTable` on `repeatCount` tables of each shape up to 8 rows, 6 columns and 6 classes. A failure includes
 * the table in its message.
 */
function checkSmallTables(
  repeatCount: number,
  createOptions: (rowCount: number, random: Random) => SmallTable["options"],
  checkTable: (table: SmallTable) => void,
) {
  const random = createRandom(4);
  for (let shapeIndex = 0; shapeIndex < 8 * 6 * 5 * repeatCount; shapeIndex++) {
    const [rowCount, columnCount, classCount] = [
      1 + (shapeIndex % 8),
      1 + ((shapeIndex >> 3) % 6),
      2 + (Math.floor(shapeIndex / 48) % 5),
    ];
    const levelCount = 1 + random.nextInteger(4);
    const sampleRows = (count: number, bound: number) =>
      createRange(count).map(() => createRange(columnCount).map(() => random.nextInteger(bound)));
    const [X, y] = [sampleRows(rowCount, levelCount), createRange(rowCount).map(() => random.nextInteger(classCount))];
    const table = { X, y, queries: [...X, ...sampleRows(3, 6)], options: createOptions(rowCount, random) };
    try {
      checkTable(table);
    } catch (cause) {
      throw new Error(`${cause}\non ${JSON.stringify(table)}`, { cause });
    }
  }
}

function expectFinite(estimatorName: EstimatorName, model: any, queries: Rows) {
  const methods = { LDA: ["logDensity", "transform"], QDA: ["logDensity"], Fisher: ["transform"] }[estimatorName];
  for (const method of methods) expect(model[method](queries).data.every(Number.isFinite), method).toBe(true);
  if (estimatorName !== "Fisher") expectPosteriors(model.predictProba(queries));
  else expect([...model.eigenvalues, ...model.explainedVarianceRatio].every((v) => v >= 0 && v < Infinity)).toBe(true);
}

const isFittable = ({ y }: SmallTable) => new Set(y).size >= 2 && new Set(y).size < y.length;

test.each(["LDA", "QDA", "Fisher"] as const)(
  "%s with default options fits every table with more rows than classes",
  (estimatorName) => {
    checkSmallTables(
      10,
      () => ({}),
      (table) => {
        const fitModel = () => ESTIMATORS[estimatorName].fit(table.X, table.y);
        if (isFittable(table)) expectFinite(estimatorName, fitModel(), table.queries);
        else expect(fitModel).toThrow(DiscriminantError);
      },
    );
  },
);

test.each(["LDA", "QDA", "Fisher"] as const)(
  "%s with any options returns finite outputs, or throws a DiscriminantError from fit",
  (estimatorName) => {
    let fittedCount = 0;
    checkSmallTables(
      20,
      (rowCount, random) => sampleOptions(estimatorName, rowCount, random),
      ({ X, y, queries, options }) => {
        let model;
        try {
          model = ESTIMATORS[estimatorName].fit(X, y, options);
        } catch (error) {
          if (error instanceof DiscriminantError) return;
          throw error;
        }
        expectFinite(estimatorName, model, queries);
        fittedCount++;
      },
    );
    expect(fittedCount).toBeGreaterThan(1500);
  },
);

test.each(["LDA", "QDA"] as const)("%s is invariant to column scale on degenerate tables", (estimatorName) => {
  const rescaleColumns = (rows: Rows) => rows.map((row) => row.map((value, j) => (value + 0.1 * j) * 0.03 ** (j - 2)));
  checkSmallTables(
    6,
    () => ({ shrinkage: 0.3 }),
    (table) => {
      if (!isFittable(table)) return;
      const { X, y, queries, options } = table;
      const rescaledProba = ESTIMATORS[estimatorName]
        .fit(rescaleColumns(X), y, options)
        .predictProba(rescaleColumns(queries));
      expectClose(rescaledProba, ESTIMATORS[estimatorName].fit(X, y, options).predictProba(queries), 1e-6);
    },
  );
});

test.each(["LDA", "QDA"] as const)(
  "%s ignores row order, and rows of weight 0, on degenerate tables",
  (estimatorName) => {
    checkSmallTables(
      6,
      () => ({ shrinkage: "oas" }),
      (table) => {
        if (!isFittable(table)) return;
        const { X, y, queries, options } = table;
        const weights = [0, ...y.map(() => 1)];
        const reorderedModel = ESTIMATORS[estimatorName].fit(
          [queries.at(-1)!, ...X.toReversed()],
          [0, ...y.toReversed()],
          {
            ...options,
            weights,
          },
        );
        expectClose(
          reorderedModel.predictProba(queries),
          ESTIMATORS[estimatorName].fit(X, y, options).predictProba(queries),
          1e-6,
        );
      },
    );
  },
);

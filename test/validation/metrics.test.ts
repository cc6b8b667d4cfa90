import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { crossValidate, LDA, leaveOneOut, QDA, type Metrics } from "../../src/index.ts";
import { computeClassAuc } from "../../src/statistics/roc.ts";
import { computeSum, createRange } from "../support/algebra.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { loadFixture, loadTable } from "../support/fixtures.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { toRowArrays } from "../support/tables.ts";
import { ESTIMATORS, type ClassifierName } from "./support.ts";

const { X, y } = createRandomTable({ rowCount: 90, columnCount: 3, classCount: 3, separation: 0.6 });
const folds = y.map((_, i) => i % 5);

/** The area under the ROC curve by definition: the weighted fraction of correctly ordered pairs. */
function countOrderedPairs(scores: number[], isPositive: boolean[], weights: number[]) {
  let [orderedWeight, totalWeight] = [0, 0];
  for (const i of createRange(scores.length).filter((row) => isPositive[row])) {
    for (const j of createRange(scores.length).filter((row) => !isPositive[row])) {
      orderedWeight += (weights[i] * weights[j] * (1 + Math.sign(scores[i] - scores[j]))) / 2;
      totalWeight += weights[i] * weights[j];
    }
  }
  return orderedWeight / totalWeight;
}

const getWidth = ({ accuracyInterval: [lower, upper] }: Metrics) => upper - lower;

describe("scikit-learn", () => {
  const cases = loadFixture("validation").cases.filter(({ call }: any) => call === "crossValidate");
  test.each<any>(cases)("$model on $table, weighted: $isWeighted, $options", (entry) => {
    const table = loadTable(entry.table);
    const result = crossValidate(
      ESTIMATORS[entry.model as ClassifierName],
      table.X.map((row) => row.slice(0, entry.columnCount)),
      table.y,
      {
        ...entry.options,
        divisor: "mle",
        shrinkage: 0,
        folds: table.y.map((_, i) => i % 5),
        weights: entry.isWeighted ? table.y.map((_, i) => i % 4) : undefined,
      },
    );
    for (const [name, expected] of Object.entries<any>(entry.expected))
      expectClose(result[name as keyof Metrics], expected, 1e-9, name);
  });
});

describe("auc", () => {
  test("equals the fraction of ordered pairs, with ties and weights of any scale", async () => {
    const row = fc.tuple(fc.constantFrom(0, 1e-300, 0.25, 0.25 + 2 ** -54, 0.7, 1), fc.boolean(), fc.nat(3));
    await fc.assert(
      fc.property(fc.array(row), fc.constantFrom(1, 1e-200, 1e200), (sampledRows, scale) => {
        const rows = [...sampledRows, [0.25, true, 1] as const, [0.7, false, 2] as const];
        const [scores, isPositive, weights] = [0, 1, 2].map((j) => rows.map((values) => values[j])) as any[];
        const scoredRows = {
          scores: Float64Array.from(scores),
          classCount: 1,
          classIndices: Int32Array.from(isPositive, (value) => (value ? 0 : 1)),
          weights: Float64Array.from(weights, (weight: number) => weight * scale),
        };
        expectClose(computeClassAuc(scoredRows, 0), countOrderedPairs(scores, isPositive, weights), 1e-12);
      }),
      { seed: 1 },
    );
  });

  test("of a large table is a member like any other, and ignores later changes to the weights", () => {
    const table = createRandomTable({ rowCount: 40_000, columnCount: 2, classCount: 2 });
    const weights = Float64Array.from(table.y, (_, i) => Number(i < 600));
    const result = crossValidate(LDA, table.X, table.y, { weights });
    weights.fill(1);
    const scores = toRowArrays(result.proba)
      .slice(0, 600)
      .map((row) => row[1]);
    const expected = countOrderedPairs(
      scores,
      table.y.map(Boolean),
      scores.map(() => 1),
    );
    expectClose(structuredClone(result).auc, expected);
    expectClose(JSON.parse(JSON.stringify(result)).auc, expected);
  });
});

describe("accuracyInterval", () => {
  test("does not narrow when rows are copied within their groups, or weights are scaled", () => {
    const options = { folds, divisor: "mle", shrinkage: 0 } as const;
    const plain = crossValidate(LDA, X, y, options);
    const scaled = crossValidate(LDA, X, y, { ...options, weights: y.map(() => 50) });
    const copyRows = <T>(values: T[]) => [...values, ...values, ...values];
    const groups = copyRows(createRange(y.length));
    const copied = crossValidate(LDA, copyRows(X), copyRows(y), { ...options, folds: copyRows(folds), groups });
    expectClose(scaled.accuracyInterval, plain.accuracyInterval);
    expectClose(copied.accuracyInterval, plain.accuracyInterval);
  });

  test("of leaveOneOut counts a weight as copies", () => {
    const weighted = leaveOneOut(LDA, X, y, { weights: y.map(() => 2) });
    expectClose(weighted.accuracyInterval, leaveOneOut(LDA, [...X, ...X], [...y, ...y]).accuracyInterval);
  });

  test("has a positive width when every label is correct", () => {
    const separated = X.map((row, i) => row.map((value) => value + 100 * y[i]));
    // With no errors in n trials, Wilson's lower limit is n / (n + z²).
    expectClose(crossValidate(LDA, separated, y).accuracyInterval, [90 / (90 + 1.959964 ** 2), 1], 1e-7);
    const groups = y.map((_, i) => i % 30);
    expectClose(crossValidate(LDA, separated, y, { groups }).accuracyInterval, [30 / (30 + 1.959964 ** 2), 1], 1e-7);
  });

  test("covers the accuracy of the Bayes rule when the rows of a group are correlated", () => {
    // The class means are 1 deviation either side of 0, so that accuracy is Φ(1).
    const results = createRange(200).map((seed) => {
      const random = createRandom(seed);
      const effects = createRange(60).map(() => Math.sqrt(0.6) * random.nextNormal());
      const groups = createRange(600).map((i) => i % 60);
      const rows = groups.map((group) => [2 * (group % 2) + effects[group] + Math.sqrt(0.4) * random.nextNormal()]);
      const labels = groups.map((group) => group % 2);
      return [crossValidate(LDA, rows, labels, { groups }), crossValidate(LDA, rows, labels)];
    });
    const coveredCount = results.filter(
      ([
        {
          accuracyInterval: [lower, upper],
        },
      ]) => lower < 0.8413 && upper > 0.8413,
    ).length;
    expect(coveredCount).toBeGreaterThanOrEqual(180);
    expect(results.every(([grouped, ungrouped]) => getWidth(grouped) > getWidth(ungrouped))).toBe(true);
  });
});

describe("folds as an array", () => {
  test("reproduces the result that assigned them, under any numbering", () => {
    const result = crossValidate(QDA, X, y, { seed: 4 });
    expect(crossValidate(QDA, X, y, { folds: result.fold })).toEqual(result);
    const fold = result.fold.map((index) => 2001 + 7 * index);
    expect(crossValidate(QDA, X, y, { folds: fold })).toEqual({ ...result, fold });
  });

  test("allows a fold whose rows all have weight 0", () => {
    const weights = folds.map((fold) => Number(fold !== 2));
    const result = crossValidate(LDA, X, y, { folds, weights });
    const select = <T>(values: T[]) => values.filter((_, i) => weights[i]);
    const expected = crossValidate(LDA, select(X), select(y), { folds: select(folds) });
    expectClose(select(toRowArrays(result.proba)), expected.proba);
    expect([...result.fold]).toEqual(folds);
  });

  test("rejects invalid values, and names the user's fold in an error", () => {
    const validate = (options: object) => () => crossValidate(LDA, X, y, options);
    for (const value of [-1, 0.5, NaN, "1", null])
      expectError(validate({ folds: folds.with(7, value as number) }), "INVALID_OPTION", {
        parameter: "folds",
        row: 7,
      });
    expectError(validate({ folds: folds.slice(1) }), "SHAPE_MISMATCH", { parameter: "folds" });
    expectError(validate({ folds: folds.map(() => 3) }), "INVALID_OPTION", "at least 2 distinct folds");
    expectError(validate({ folds, groups: y }), "INVALID_OPTION", { parameter: "folds", row: 3 }, "Row 0");
    expectError(validate({ folds, repeats: 2 }), "INVALID_OPTION", { parameter: "repeats" });
    expectError(validate({ folds: y.map((k) => (k ? 40 : 50)) }), "TOO_FEW_CLASSES", "without fold 40");
  });
});

describe("repeats", () => {
  test("averages the results of consecutive seeds", () => {
    const singles = [5, 6, 7].map((seed) => crossValidate(QDA, X, y, { seed, folds: 4 }));
    const result = crossValidate(QDA, X, y, { seed: 5, folds: 4, repeats: 3 });
    singles.forEach((single, i) => expect(single).toMatchObject(result.repeats![i]));
    for (const name of ["accuracy", "logLoss", "brier", "auc", "balancedAccuracy"] as const)
      expectClose(result[name], computeSum(singles.map((single) => single[name])) / 3);
    expectClose(result.confusion[1][2], computeSum(singles.map(({ confusion }) => confusion[1][2])) / 3);
    expectClose(getWidth(result), computeSum(singles.map(getWidth)) / 3);
    expect(result).toMatchObject({ labels: singles[0].labels, proba: singles[0].proba, fold: singles[0].fold });
  });

  test.each([0, 1.5, 1001, "2"])("rejects %s", (repeats) =>
    expectError(() => crossValidate(LDA, X, y, { repeats } as object), "INVALID_OPTION", { parameter: "repeats" }),
  );
});

describe("the settings of with", () => {
  const costs = [
    [0, 1, 9],
    [4, 0, 1],
    [1, 2, 0],
  ];

  test.each([{ costs }, { components: 1, costs }, { temperature: 3, classOffsets: [1, 0, -1] }, { temperature: null }])(
    "%j applies to the model of each fold",
    (settings) => {
      const result = crossValidate(LDA, X, y, { folds, shrinkage: "auto", ...settings });
      const models = createRange(5).map((fold) => {
        const isTraining = (_: unknown, i: number) => folds[i] !== fold;
        return LDA.fit(X.filter(isTraining), y.filter(isTraining), { shrinkage: "auto" }).with(settings);
      });
      expect(result.labels).toEqual(X.map((row, i) => models[folds[i]].predictOne(row)));
      expectClose(
        result.proba,
        X.map((row, i) => models[folds[i]].predictProbaOne(row)),
      );
    },
  );

  test("are restricted to the classes that a fold has", () => {
    const classFolds = y.map((k, i) => (k === 0 ? 0 : folds[i]));
    const result = crossValidate(LDA, X, y, { folds: classFolds, costs, components: 2, classOffsets: [5, 0, 1] });
    const isTraining = (_: unknown, i: number) => classFolds[i] !== 0;
    const isHeldOut = (_: unknown, i: number) => classFolds[i] === 0;
    const model = LDA.fit(X.filter(isTraining), y.filter(isTraining)).with({
      costs: [
        [0, 1],
        [2, 0],
      ],
      classOffsets: [0, 1],
    });
    expect(result.labels.filter(isHeldOut)).toEqual(model.predict(X.filter(isHeldOut)));
  });

  test("are checked before any fit", () => {
    expectError(() => crossValidate(LDA, X, y, { threshold: 0 }), "INVALID_OPTION", { parameter: "threshold" });
    expectError(() => crossValidate(LDA, X, y, { components: 3 }), "INVALID_OPTION", { parameter: "components" });
    expectError(() => crossValidate(QDA, X, y, { components: 1 }), "INVALID_OPTION", { parameter: "components" });
    expectError(() => crossValidate(LDA, X, y, { costs: costs.slice(1) }), "INVALID_OPTION", { parameter: "costs" });
  });
});

// Long-running streams: repeated addition and removal of weights, inactive classes, and strong decay.
import { describe, expect, test } from "vitest";
import { ClassStats, LDA, QDA } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectClose, expectPosteriors, getWarningCodes } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { insertColumn, selectByIndex } from "../support/tables.ts";

describe.each([
  ["LDA", LDA],
  ["QDA", QDA],
] as const)("%s", (_, Estimator) => {
  const { X, y, queries } = createRandomTable({ rowCount: 30, columnCount: 2, classCount: 3, separation: 0.5 });

  test("unit weights may be removed from rows that were added with frequency weights", () => {
    const stats = new ClassStats().add(X, y, { weights: X.map(() => 100) });
    for (let removedCount = 1; removedCount <= X.length; removedCount++) {
      stats.remove([X[removedCount - 1]], [y[removedCount - 1]]);
      const weights = X.map((_, i) => (i < removedCount ? 99 : 100));
      expectClose(
        Estimator.fromStats(stats).predictProba(queries),
        Estimator.fit(X, y, { weights }).predictProba(queries),
      );
    }
  });

  test("a class added in three calls and removed in one is omitted", () => {
    const stats = new ClassStats().add(X, y);
    for (let step = 0; step < 3; step++) stats.add([[5, 5]], [9], { weights: [0.1] });
    stats.remove([[5, 5]], [9], { weights: [0.3] });
    expect(Estimator.fromStats(stats).classes).toEqual([0, 1, 2]);
  });

  test("rounding error in a mean after removal does not separate the classes", () => {
    const stats = new ClassStats().add([[0.3], [0]], [0, 0]).add([[0], [0], [0], [0]], [1, 1, 1, 0]);
    stats.remove([[0.3]], [0]).remove([[0]], [0]);
    expectClose(Estimator.fromStats(stats).predictProba([[0.3], [-0.3]]), [
      [0.25, 0.75],
      [0.25, 0.75],
    ]);
  });

  test("a class without new rows decays until it is omitted, and every intermediate fit succeeds", () => {
    const stats = new ClassStats().add(X, y);
    const activeIndices = createRange(X.length).filter((i) => y[i] !== 0);
    for (let step = 0; step < 1200; step++) {
      stats.decay(0.5).add(selectByIndex(X, activeIndices), selectByIndex(y, activeIndices));
      expectPosteriors(Estimator.fromStats(stats).predictProba(queries));
    }
    expect(stats.classes).toEqual([1, 2]);
  });

  test.each([0, 0.1])(
    "a column that becomes constant at %d is eventually ignored, and every intermediate fit succeeds",
    (value) => {
      const stats = new ClassStats().add(
        insertColumn(X, 0, (_, i) => i % 7),
        y,
      );
      const [constantRows, constantQueries] = [X, queries].map((rows) => insertColumn(rows, 0, () => value));
      for (let step = 0; step < 1200; step++) {
        expectPosteriors(Estimator.fromStats(stats.decay(0.5).add(constantRows, y)).predictProba(constantQueries));
      }
      expectClose(
        Estimator.fromStats(stats).predictProba(constantQueries),
        Estimator.fit(X, y, { divisor: "mle" }).predictProba(queries),
      );
    },
  );
});

test.each([0.5, 0.7])(
  "an effective row count below the column count is thin data, not dependent columns (decay %d)",
  (factor) => {
    const { X, y } = createRandomTable({ rowCount: 500, columnCount: 64, classCount: 2, separation: 0.3 });
    const stats = new ClassStats({ pooled: true });
    X.forEach((row, i) => stats.decay(factor).add([row], [y[i]]));
    expect(getWarningCodes(LDA.fromStats(stats))).toEqual(["AUTO_SHRINKAGE", "SHRINKAGE_NOT_VALIDATED"]);
  },
);

test("removing entire rows of any weight leaves the row count of a batch fit", () => {
  const { X, y } = createRandomTable({ rowCount: 90, columnCount: 12, classCount: 2 });
  for (const weight of [0.5, 1, 100]) {
    const createWeights = (length: number) => Array<number>(length).fill(weight);
    const stats = new ClassStats().add(X, y, { weights: createWeights(90) });
    stats.remove(X.slice(10), y.slice(10), { weights: createWeights(80) });
    expect(getWarningCodes(LDA.fromStats(stats)), `weight ${weight}`).toEqual([
      "AUTO_SHRINKAGE",
      "SHRINKAGE_NOT_VALIDATED",
    ]);
  }
});

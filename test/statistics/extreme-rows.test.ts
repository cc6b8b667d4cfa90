// A row with an extreme value is kept apart, so that removing it restores the fit of the other rows.
import { describe, expect, test } from "vitest";
import { ClassStats, LDA, QDA } from "../../src/index.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { fitReferenceClassifier } from "../support/reference.ts";
import { type Rows } from "../support/tables.ts";

const { X, y, queries } = createRandomTable({ rowCount: 120, columnCount: 3, classCount: 2 });
const copyThroughJson = (stats: ClassStats<number>) => ClassStats.fromJSON<number>(JSON.stringify(stats));

function addRowByRow(stats: ClassStats<number>, rows: Rows, labels: number[]): ClassStats<number> {
  rows.forEach((row, i) => stats.add([row], [labels[i]]));
  return stats;
}

describe.each([
  ["LDA", true],
  ["QDA", false],
] as const)("%s (pooled: %s)", (estimatorName, pooled) => {
  const Estimator = { LDA, QDA }[estimatorName] as typeof LDA;
  const createStats = () => new ClassStats<number>({ pooled });

  function expectFitOfRows(stats: ClassStats<number>, rows = X, labels = y, options = {}) {
    const model = Estimator.fromStats(stats);
    expect(model.warnings).toEqual([]);
    expectClose(
      model.predictLogProba(queries),
      fitReferenceClassifier(estimatorName, rows, labels, options).predictLogProba(queries),
    );
  }

  describe.each([99999999, -1e15, 1e100])("a value of %d", (value) => {
    const extremeRow = [0.5, value, -1];
    const insertRow = (index: number) => [X.toSpliced(index, 0, extremeRow), y.toSpliced(index, 0, 1)] as const;

    test.each<[string, () => ClassStats<number>]>([
      ["alone", () => createStats().add(X, y).add([extremeRow], [1])],
      [
        "inside a later batch",
        () =>
          createStats()
            .add(X.slice(0, 50), y.slice(0, 50))
            .add(...(insertRow(80).map((list) => list.slice(50)) as [Rows, number[]])),
      ],
      ["in the first batch", () => createStats().add(...insertRow(0))],
      ...[0, 1, 6, 7, 8].map((index): [string, () => ClassStats<number>] => [
        `as single row ${index}`,
        () => addRowByRow(createStats(), ...insertRow(index)),
      ]),
      ["before the first batch", () => createStats().add([extremeRow], [1]).add(X, y)],
      ["through merge", () => createStats().merge(new ClassStats<number>().add(...insertRow(9)))],
      [
        "by merging statistics of that row alone",
        () =>
          createStats()
            .add(X, y)
            .merge(createStats().add([extremeRow], [1])),
      ],
      [
        "alone, before a merge of the other rows",
        () => createStats().add([extremeRow], [1]).merge(createStats().add(X, y)),
      ],
      ["before a JSON round trip", () => copyThroughJson(createStats().add(...insertRow(9)))],
      ["after a JSON round trip", () => copyThroughJson(createStats().add(X, y)).add([extremeRow], [1])],
    ])("added %s is counted, and can be removed", (_, createStatsWithRow) => {
      const stats = createStatsWithRow();
      expect(stats.counts).toEqual([60, 61]);
      expectClose(stats.means.data[4], value / 61, 1e-5);
      expectFitOfRows(stats.remove([extremeRow], [1]));
    });

    test("can be removed inside a batch, and in two parts", () => {
      const createFullStats = () => createStats().add(...insertRow(9));
      expectFitOfRows(createFullStats().remove([X[0], extremeRow, X[1]], [0, 1, 1]), X.slice(2), y.slice(2));
      expectFitOfRows(
        createFullStats()
          .remove([extremeRow], [1], { weights: [0.25] })
          .remove([extremeRow], [1], { weights: [0.75] }),
      );
    });

    test("can be removed at its decayed weight", () => {
      const stats = createStats()
        .add(...insertRow(9))
        .decay(0.9)
        .decay(0.7);
      expectFitOfRows(stats.remove([extremeRow], [1], { weights: [0.63] }), X, y, { divisor: "mle" });
    });
  });

  test("several extreme rows, two of them equal, can be removed in any order", () => {
    const rows = [
      [1e8, 0, 0],
      [1e8, 0, 0],
      [0, -1e12, 1],
      [999999, 999999, 999999],
      [1e30, 1, 1],
    ];
    const labels = [0, 0, 1, 0, 1];
    for (const stats of [
      createStats().add([...rows, ...X], [...labels, ...y]),
      addRowByRow(createStats().add(X, y), rows, labels),
    ]) {
      for (const i of [4, 0, 2, 3, 1]) stats.remove([rows[i]], [labels[i]]);
      expectFitOfRows(stats);
    }
  });

  test("a sliding window of 100 rows equals a refit after each extreme value has left", () => {
    const stream = createRandomTable({ rowCount: 3000, columnCount: 3, classCount: 2 });
    const rows = stream.X.map((row, i) => (i % 300 === 40 || i % 600 === 43 ? row.with(i % 3, 99999999) : row));
    const stats = createStats();
    rows.forEach((row, i) => {
      stats.add([row], [stream.y[i]]);
      if (i >= 100) stats.remove([rows[i - 100]], [stream.y[i - 100]]);
      if (i % 300 === 299) expectFitOfRows(stats, rows.slice(i - 99, i + 1), stream.y.slice(i - 99, i + 1));
    });
    expect(stats.toJSON().extremeRows).toBeUndefined();
  });

  test.each([1, 0.1, 99999999])("a sparse column that is constant again after %d has left is ignored", (value) => {
    const padRows = (rows: Rows) => rows.map((row) => [...row, 0]);
    const sparseRows = [
      [...X[0], value],
      [...X[1], 3 * value],
    ];
    const stats = addRowByRow(createStats().add(padRows(X), y), sparseRows, [0, 1]).remove(sparseRows, [0, 1]);
    const model = Estimator.fromStats(stats);
    expect(model.toJSON().ignored).toEqual([3]);
    expectClose(
      model.predictLogProba(padRows(queries)),
      fitReferenceClassifier(estimatorName, X, y).predictLogProba(queries),
    );
  });

  test("the fit is refused after removing more extreme rows than are kept apart", () => {
    const scaledRows = X.map((row) => row.with(1, 1e8 * row[1]));
    const stats = createStats().add(X, y).add(scaledRows, y).remove(scaledRows, y);
    expectError(() => Estimator.fromStats(stats), "OUT_OF_RANGE", { column: 1 }, "Rebuild");
  });

  test("the fit is refused after removing a row that was not kept apart, if another class shows the variance", () => {
    const extremeRow = [0, 1e13, 0];
    const stats = copyThroughJson(new ClassStats<number>().add([extremeRow], [1]))
      .add(X, y)
      .remove([extremeRow], [1]);
    expectError(() => Estimator.fromStats(stats), "OUT_OF_RANGE", { column: 1 });
  });

  test("a column that underflows when squared is refused when it is added row by row", () => {
    const rows = X.map((row) => row.with(2, 1e-170 * row[2]));
    expectError(() => Estimator.fromStats(addRowByRow(createStats(), rows, y)), "OUT_OF_RANGE", { column: 2 });
  });

  test("a merge whose extreme rows overflow together is refused, and changes nothing", () => {
    const createExtremeStats = () =>
      createStats()
        .add(X, y)
        .add([[0, 1.2e154, 0]], [1]);
    const stats = createExtremeStats();
    expectError(() => stats.merge(createExtremeStats()), "OUT_OF_RANGE", { column: 1 });
    expect(stats.toJSON()).toEqual(createExtremeStats().toJSON());
  });
});

test("rows that overflow only with an earlier extreme row are refused, and change nothing", () => {
  const rows = Array.from({ length: 40 }, (_, i) => [i % 7, i % 5]);
  const stats = new ClassStats<number>()
    .add(
      rows,
      rows.map((_, i) => i % 2),
    )
    .add([[1e200, 0]], [2]);
  const before = JSON.stringify(stats);
  expectError(
    () =>
      stats.add(
        [
          [1, 0],
          [2, 1],
        ],
        [2, 2],
      ),
    "OUT_OF_RANGE",
  );
  expect(JSON.stringify(stats)).toBe(before);
});

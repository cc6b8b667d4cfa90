import { describe, expect, test } from "vitest";
import { ClassStats, LDA } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectClose, getWarningCodes } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { selectByIndex } from "../support/tables.ts";

const copyThroughJson = (stats: ClassStats<number>) => ClassStats.fromJSON<number>(JSON.stringify(stats));

describe("removing part of a row's weight", () => {
  // 12 columns need 26 rows.
  const table = createRandomTable({ rowCount: 26, columnCount: 12, classCount: 2 });
  const fillWeights = (weight: number) => ({ weights: table.y.map(() => weight) });
  const getRowCounts = (stats: ClassStats<number>) => stats.toJSON().classes.map(({ count }) => count);

  test.each([
    [4, 1],
    [4, 3],
    [1, 0.5],
  ])("keeps the row count when %d is added and %d removed", (addedWeight, removedWeight) => {
    const createStats = () => new ClassStats<number>().add(table.X, table.y, fillWeights(addedWeight));
    const singleRowStats = createStats();
    table.X.forEach((row, i) => singleRowStats.remove([row], [table.y[i]], { weights: [removedWeight] }));
    const expected = LDA.fit(table.X, table.y, fillWeights(addedWeight - removedWeight));
    for (const stats of [createStats().remove(table.X, table.y, fillWeights(removedWeight)), singleRowStats]) {
      expect(getRowCounts(stats)).toEqual([13, 13]);
      expect(LDA.fromStats(stats).warnings).toEqual([]);
      expectClose(LDA.fromStats(stats).predictLogProba(table.queries), expected.predictLogProba(table.queries));
    }
  });

  test("counts a row as removed once all of its weight is, also after a merge", () => {
    const stats = new ClassStats<number>().merge(new ClassStats<number>().add(table.X, table.y, fillWeights(3)));
    const rowCounts = createRange(3).map(() => getRowCounts(stats.remove([table.X[0]], [0]))[0]);
    expect(rowCounts).toEqual([13, 13, 12]);
    expect(getWarningCodes(LDA.fromStats(stats))).toContain("AUTO_SHRINKAGE");
  });

  test("estimates the row count after a JSON round trip", () => {
    const createStats = () => copyThroughJson(new ClassStats<number>().add(table.X, table.y, fillWeights(4)));
    expect(getRowCounts(createStats().remove(table.X, table.y, fillWeights(1)))).toEqual([13, 13]);
    expect(getRowCounts(createStats().remove(selectByIndex(table.X, [0, 1]), [0, 1], { weights: [4, 1] }))).toEqual([
      12, 13,
    ]);
  });
});

// Under missing: "marginalize", a column that the fit dropped as dependent replaces the columns that determine it.
import { describe, expect, test } from "vitest";
import { ClassStats, LDA, loadModel, QDA } from "../../src/index.ts";
import { computeSum, createRange } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { fitReferenceClassifier } from "../support/reference.ts";
import { selectByIndex, toRowArrays, type Rows } from "../support/tables.ts";

const MARGINALIZE = { missing: "marginalize" } as const;
const table = createRandomTable({ rowCount: 180, columnCount: 4, classCount: 3 });
const { y } = table;
const maskColumns = (rows: Rows, columns: number[]) =>
  rows.map((row) => row.map((value, j) => (columns.includes(j) ? NaN : value)));
const selectColumns = (rows: Rows, columns: number[]) => rows.map((row) => selectByIndex(row, columns));

/** Appends column 0 in other units, the total of columns 1 and 2, and a copy of that total. */
const appendRedundantColumns = (rows: Rows) =>
  rows.map((row) => [...row, 1.8 * row[0] + 32, row[1] + row[2], row[1] + row[2]]);
const [X, queries] = [table.X, table.queries].map(appendRedundantColumns);

describe.each(["LDA", "QDA"] as const)("%s", (estimatorName) => {
  const Estimator = { LDA, QDA }[estimatorName] as typeof LDA;
  const model = Estimator.fit(X, y).with(MARGINALIZE);

  describe.each([
    { missingColumns: [0], basisColumns: [1, 2, 3, 4] },
    { missingColumns: [1], basisColumns: [0, 2, 3, 5] },
    { missingColumns: [1, 5], basisColumns: [0, 2, 3, 6] },
    { missingColumns: [1, 2], basisColumns: [0, 3, 5] },
    { missingColumns: [3], basisColumns: [0, 1, 2] },
    { missingColumns: [0, 4], basisColumns: [1, 2, 3] },
    { missingColumns: [4, 5, 6], basisColumns: [0, 1, 2, 3] },
    { missingColumns: [0, 1, 2, 3], basisColumns: [4, 5] },
    { missingColumns: [0, 1, 2, 3, 4, 5], basisColumns: [6] },
  ])("without columns $missingColumns", ({ missingColumns, basisColumns }) => {
    const incompleteRows = maskColumns(queries, missingColumns);
    const reference = fitReferenceClassifier(estimatorName, selectColumns(X, basisColumns), y);
    const expected = reference.predictLogProba(selectColumns(queries, basisColumns));

    test(`equals a fit on columns ${basisColumns}, also from statistics and after save and load`, () => {
      expectClose(model.predictLogProba(incompleteRows), expected);
      expectClose(model.mahalanobis(incompleteRows), reference.mahalanobis(selectColumns(queries, basisColumns)));
      expectClose(
        Estimator.fromStats(new ClassStats<number>().add(X, y)).with(MARGINALIZE).predictLogProba(incompleteRows),
        expected,
      );
      expect((loadModel(JSON.stringify(model)) as LDA).predictLogProba(incompleteRows)).toEqual(
        model.predictLogProba(incompleteRows),
      );
    });

    test("explain attributes the log odds to those columns only", () => {
      const { logOdds, contributions } = model.explain(incompleteRows[0], 0, 2);
      expectClose(logOdds, expected[0][2] - expected[0][0]);
      expect(createRange(7).filter((j) => contributions[j] !== 0)).toEqual(basisColumns);
    });
  });

  test("a batch of mixed patterns equals single rows", () => {
    const rows = queries.map((row, i) => maskColumns([row], [i % 7, (3 * i) % 7])[0]);
    expectClose(
      model.predictProba(rows),
      rows.map((row) => model.predictProbaOne(row)),
      1e-12,
    );
  });

  test("the last indicator of a one-hot encoding determines a missing one", () => {
    const rows = table.X.map((row, i) => [...row, ...createRange(3).map((level) => Number((i % 7) % 3 === level))]);
    const oneHotModel = Estimator.fit(rows, y).with(MARGINALIZE);
    expectClose(oneHotModel.predictLogProba(maskColumns(rows, [4])), oneHotModel.predictLogProba(rows));
  });

  test("a rounded total replaces a missing term, and is not used for an unrelated column", () => {
    const rows = table.X.map((row) => [...row, Number(computeSum(row.slice(0, 3)).toPrecision(6))]);
    const totalModel = Estimator.fit(rows, y).with(MARGINALIZE);
    expectClose(totalModel.predictProba(maskColumns(rows, [1])), totalModel.predictProba(rows), 1e-4);
    const terms = selectColumns(rows, [0, 1, 2]);
    expectClose(
      totalModel.predictProba(maskColumns(rows, [3])),
      fitReferenceClassifier(estimatorName, terms, y).predictProba(terms),
    );
  });

  test("a thin table, which is shrunk, scores a replaced column as the original", () => {
    const thinTable = createRandomTable({ rowCount: 16, columnCount: 9, classCount: 2 });
    const [rows, thinQueries] = [thinTable.X, thinTable.queries].map((part) =>
      part.map((row) => [...row, 1.8 * row[0] + 32]),
    );
    const thinModel = Estimator.fit(rows, thinTable.y).with(MARGINALIZE);
    expectClose(thinModel.predictLogProba(maskColumns(thinQueries, [0])), thinModel.predictLogProba(thinQueries), 1e-7);
  });

  test("class offsets count a replaced column as observed", () => {
    const calibrated = model.with({ classOffsets: [3, 0, 1], temperature: 2 });
    expectClose(calibrated.predictLogProba(maskColumns(queries, [0])), calibrated.predictLogProba(queries));
  });
});

test("under components, a replaced column gives the posteriors of the complete row", () => {
  const model = LDA.fit(X, y).with({ ...MARGINALIZE, components: 1 });
  const expected = toRowArrays(model.predictLogProba(queries));
  for (const columns of [[0], [2], [0, 1, 5]])
    expectClose(model.predictLogProba(maskColumns(queries, columns)), expected);
});

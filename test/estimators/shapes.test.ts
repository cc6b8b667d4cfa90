// The kernels process tiles, blocks and windows. These shapes cover every remainder and boundary of each.
import { describe, expect, test } from "vitest";
import { fitStream, LDA, selectModel } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { ESTIMATORS } from "../support/configurations.ts";
import { expectClose, expectError, expectRejection } from "../support/expect.ts";
import { createRandom, createRandomTable, type TableShape } from "../support/random.ts";
import { fitReferenceClassifier, type ReferenceOptions } from "../support/reference.ts";
import { findArgMax, selectByIndex, toFlatTable } from "../support/tables.ts";

describe.each(["LDA", "QDA"] as const)("%s matches the reference", (estimatorName) => {
  function expectMatchesReference(shape: TableShape, options: ReferenceOptions = {}) {
    const { X, y, queries } = createRandomTable({ separation: 0.4, queryCount: 7, ...shape });
    const model = ESTIMATORS[estimatorName].fit(toFlatTable(X), y, { shrinkage: 0, ...options });
    const reference = fitReferenceClassifier(estimatorName, X, y, options);
    const logProba = reference.predictLogProba(queries);
    const description = JSON.stringify({ ...shape, ...options });
    expectClose(model.means, reference.means, 1e-12, `${description} means`);
    expectClose(model.predictLogProba(toFlatTable(queries)), logProba, 1e-9, `${description} log-posteriors`);
    expectClose(model.logDensity(queries), reference.logDensity(queries), 1e-9, `${description} densities`);
    expectClose(model.predictProbaOne(queries[0]), logProba[0].map(Math.exp), 1e-9, `${description} one row`);
    expect(model.predict(toFlatTable(queries)), description).toEqual(logProba.map(findArgMax));
  }

  test("at every column count", () => {
    for (const columnCount of [...createRange(36).map((j) => j + 1), 63, 64, 65, 127, 129, 257]) {
      expectMatchesReference({ rowCount: 3 * columnCount + 21, columnCount, classCount: 2 });
      expectMatchesReference({ rowCount: 40, columnCount, classCount: 3 }, { diagonal: true });
    }
  });

  test("at every class count", () => {
    for (const classCount of [...createRange(17).map((k) => k + 2), 33, 65, 257, 300]) {
      expectMatchesReference({ rowCount: 14 * classCount + 1, columnCount: 5, classCount });
      expectMatchesReference({ rowCount: 5 * classCount, columnCount: 3, classCount }, { diagonal: true });
    }
  });

  test("at row counts on either side of a power of two", () => {
    for (const powerOfTwo of [16, 64, 256, 1024, 4096, 32_768]) {
      for (const rowCount of [powerOfTwo - 1, powerOfTwo, powerOfTwo + 1])
        expectMatchesReference({ rowCount, columnCount: 3, classCount: 2 });
    }
  });

  test("at every query count", () => {
    const { X, y, queries } = createRandomTable({
      rowCount: 90,
      columnCount: 9,
      classCount: 3,
      queryCount: 20_001,
      separation: 0.4,
    });
    const model = ESTIMATORS[estimatorName].fit(X, y);
    const proba = fitReferenceClassifier(estimatorName, X, y).predictProba(queries);
    for (const queryCount of [...createRange(20), 255, 256, 257, 1025, 20_001]) {
      const [batch, expected] = [toFlatTable(queries.slice(0, queryCount), 9), proba.slice(0, queryCount)];
      expectClose(model.predictProba(batch), expected, 1e-10, `${queryCount} queries`);
      expect(model.predict(batch)).toEqual(expected.map(findArgMax));
    }
  });

  test("with a rare class, in sorted and in shuffled row order", () => {
    const table = createRandomTable({ rowCount: 30_000, columnCount: 6, classCount: 3 });
    const retainedIndices = createRange(30_000).filter((i) => table.y[i] !== 1 || i < 60);
    const indicesByClass = retainedIndices.toSorted((a, b) => table.y[b] - table.y[a]);
    const expected = fitReferenceClassifier(
      estimatorName,
      selectByIndex(table.X, retainedIndices),
      selectByIndex(table.y, retainedIndices),
    ).logDensity(table.queries);
    for (const order of [
      indicesByClass,
      selectByIndex(retainedIndices, createRandom(1).nextPermutation(retainedIndices.length)),
    ]) {
      expectClose(
        ESTIMATORS[estimatorName]
          .fit(selectByIndex(table.X, order), selectByIndex(table.y, order))
          .logDensity(table.queries),
        expected,
      );
    }
  });
});

test.each([
  [11_700, 11_600],
  [200, 680_000],
])("%i × %i is refused before any row after the first is read", async (rowCount, columnCount) => {
  const row = new Uint8Array(columnCount);
  const X = new Proxy(Array(rowCount).fill(row), {
    get: (rows, key) => (key === "1" ? expect.unreachable() : rows[key]),
  });
  const y = Array.from({ length: rowCount }, (_, i) => i % 2);
  for (const options of [{}, { robust: true }, { powerTransform: true }, { missing: "marginalize" }] as const)
    expectError(() => LDA.fit(X, y, options), "TOO_LARGE");
  expectError(() => selectModel(X, y), "TOO_LARGE");
  await expectRejection(
    fitStream(LDA, () => [{ X, y }]),
    "TOO_LARGE",
  );
});

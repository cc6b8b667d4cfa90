import { expect, test } from "vitest";
import { LDA } from "../../src/index.ts";
import { expectError } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";

const features = ["a", "b", "c"];
const { X, y, queries } = createRandomTable({ rowCount: 60, columnCount: 3, classCount: 3, queryCount: 3000 });
const model = LDA.fit(X, y, { features });

test("the property layout may differ between consecutive records", () => {
  const layouts = [
    ([a, b, c]) => ({ a, b, c }),
    ([a, b, c]) => ({ c, b, a }),
    ([a, b, c]) => ({ id: "x", a, b, c }),
    ([a, b, c]) => ({ a, b, c, note: null }),
    ([a, b, c]) => Object.assign(Object.create({ c, a: 99 }), { a, b }),
    ([a, b, c]) => Object.defineProperty({ a, b }, "c", { get: () => c }),
  ];
  for (const firstLayoutIndex of layouts.keys()) {
    const records = queries.map((row, i) => layouts[(firstLayoutIndex + (i % 7)) % layouts.length](row));
    expect(LDA.fit(X, y, { features }).predictProba(records)).toEqual(model.predictProba(queries));
  }
});

test("a record without the last property of the preceding layout is rejected", () => {
  const records = [
    { a: 1, b: 2, c: 3 },
    { a: 1, b: 2, c: 3 },
    { a: 1, b: 2 },
  ];
  expectError(() => model.predict(records), "NON_FINITE", { row: 2, column: 2 }, 'row 2, column "c"');
});

// Tables of 256 records or more reserve readers of eight keys each. These layouts use all of them, and then none is left.
test.each([1, 7, 8, 9, 20, 64, 100, 130])("%i features in records score as in arrays", (columnCount) => {
  const table = createRandomTable({ rowCount: 300, columnCount, classCount: 2 });
  const names = Array.from({ length: columnCount }, (_, j) => `x${j}`);
  const rows = table.X.with(5, table.X[5].with(-1, 3));
  const records: object[] = rows.map((row) => Object.fromEntries(row.map((value, j) => [names[j], value])));
  records[5] = { ...records[5], [names.at(-1)!]: 3n };
  records[6] = rows[6];
  const expected = LDA.fit(rows, table.y, { features: names });
  expect(LDA.fit(records, table.y).means).toEqual(expected.means);
  expect(expected.predictProba(records)).toEqual(expected.predictProba(rows));

  const getError = (record: unknown) => () => LDA.fit(records.with(280, record as object), table.y);
  expectError(getError({ ...records[0], extra: 1 }), "SHAPE_MISMATCH", { row: 280 }, '"extra"');
  expectError(getError({ ...records[0], x0: "1" }), "NON_FINITE", { row: 280, column: 0 });
  expectError(getError(null), "SHAPE_MISMATCH", { row: 280 });
});

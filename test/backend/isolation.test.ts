// All models share one WebAssembly memory. No call may affect the result of another.
import { describe, expect, test, vi } from "vitest";
import { DiscriminantError, LDA, QDA } from "../../src/index.ts";
import { eigh } from "../../src/linalg.ts";
import { createIdentityMatrix, createRange } from "../support/algebra.ts";
import { CLASSIFIER_CONFIGURATIONS, computeModelOutput, CONFIGURATIONS } from "../support/configurations.ts";
import { createRandomTable } from "../support/random.ts";
import { insertColumn, replaceElement, toFlatTable, toRecords } from "../support/tables.ts";

const otherTable = createRandomTable({ rowCount: 200, columnCount: 23, classCount: 4, seed: 9 });

/** Overwrites the scratch memory and adds entries to the model cache. */
function runUnrelatedCalls() {
  QDA.fit(otherTable.X, otherTable.y).predictProba(otherTable.queries);
  LDA.fit(otherTable.X, otherTable.y).predictOne(otherTable.queries[0]);
  eigh(createIdentityMatrix(9));
}

/** Returns a copy of an array or record that calls `action` whenever `key` is read. */
function copyWithGetter<T extends object>(source: T, key: string | number, action: () => void): T {
  const getValue = () => (action(), source[key as keyof T]);
  return Object.defineProperty(structuredClone(source), key, { get: getValue, enumerable: true });
}

describe.each(CONFIGURATIONS)("$name", ({ fit, table: { X, y, queries } }) => {
  test("returns the same results after errors", () => {
    const model = fit();
    const expected = computeModelOutput(model, queries);
    const failingCalls = [
      () => fit(toFlatTable(replaceElement(X, 5, 1, NaN))),
      () => fit(replaceElement(X, 5, 1, 1e300)),
      () =>
        fit(
          insertColumn(X, 0, (_, i) => y[i]),
          y,
          { shrinkage: 0, pooling: undefined },
        ),
      () => computeModelOutput(model, toFlatTable(replaceElement(queries, 3, 0, Infinity))),
      () => computeModelOutput(model, queries.with(7, [])),
    ];
    for (const failingCall of failingCalls) {
      expect(failingCall).toThrow(DiscriminantError);
      expect([computeModelOutput(model, queries), computeModelOutput(fit(), queries)]).toEqual([expected, expected]);
    }
  });

  test("getters may call the library while a table is read", () => {
    const expected = computeModelOutput(fit(), queries);
    for (const [convertRows, key] of [
      [(rows: any) => rows, 2],
      [toRecords, "x2"],
    ] as const) {
      const addRowAndElementGetters = (rows: any[]) =>
        copyWithGetter(rows, 5, runUnrelatedCalls).with(7, copyWithGetter(rows[7], key, runUnrelatedCalls));
      const addRowGetter = (rows: any[]) => copyWithGetter(rows, 5, runUnrelatedCalls);
      for (const addGetters of [addRowAndElementGetters, addRowGetter])
        expect(computeModelOutput(fit(addGetters(convertRows(X))), addGetters(convertRows(queries)))).toEqual(expected);
    }
    const weights = copyWithGetter(
      y.map(() => 1),
      4,
      runUnrelatedCalls,
    );
    expect(computeModelOutput(fit(X, copyWithGetter(y, 3, runUnrelatedCalls)), queries)).toEqual(expected);
    expect(computeModelOutput(fit(X, y, { weights }), queries)).toEqual(
      computeModelOutput(fit(X, y, { weights: [...weights] }), queries),
    );
  });

  test("an error from a getter propagates, and later calls are unaffected", () => {
    const expected = computeModelOutput(fit(), queries);
    const throwingRow = copyWithGetter(X[9], 1, () => expect.fail("from the getter"));
    expect(() => fit(X.with(9, throwingRow))).toThrow("from the getter");
    expect(() => computeModelOutput(fit(), [queries[0], throwingRow])).toThrow("from the getter");
    expect(computeModelOutput(fit(), queries)).toEqual(expected);
  });
});

test.each(CLASSIFIER_CONFIGURATIONS)(
  "$name: a getter may call the library while one row is read",
  ({ fit, table: { X, queries } }) => {
    const [model, [row]] = [fit(toRecords(X)), toRecords(queries)];
    const expected = model.predictProbaOne(row);
    for (const action of [runUnrelatedCalls, () => model.predictOne(queries[1])]) {
      expect(model.predictProbaOne(copyWithGetter(row, "x3", action))).toEqual(expected);
      expect(model.predictProbaOne(copyWithGetter(queries[0], 3, action))).toEqual(expected);
    }
  },
);

test("models and results stay valid after the memory grows", () => {
  const models = CONFIGURATIONS.map(({ fit, table }) => ({ model: fit(), queries: table.queries }));
  const scoreModels = () => models.map(({ model, queries }) => computeModelOutput(model, queries));
  const results = scoreModels();
  const copies = structuredClone(results);
  const largeTable = createRandomTable({ rowCount: 1300, columnCount: 600, classCount: 6 });
  QDA.fit(toFlatTable(largeTable.X), largeTable.y, { shrinkage: 0.5, pooling: 0.5 }).predict(largeTable.queries);
  expect(results).toEqual(copies);
  expect(scoreModels()).toEqual(copies);
});

test("interleaved calls on 1,000 models return unchanged results", () => {
  const models = createRange(1000).map((seed) => {
    const { X, y, queries } = createRandomTable({
      rowCount: 40,
      columnCount: 1 + (seed % 7),
      classCount: 2 + (seed % 3),
      seed,
      queryCount: 1,
    });
    const model = (seed % 2 ? LDA : QDA).fit(X, y, { shrinkage: 0.1 });
    return { model, row: queries[0], expected: model.predictProbaOne(queries[0]) };
  });
  for (const { model, row, expected } of [...models, ...models.toReversed()])
    expect(model.predictProbaOne(row)).toEqual(expected);
});

test("the library does not write to the console", () => {
  const spies = (["log", "info", "warn", "error"] as const).map((method) => vi.spyOn(console, method));
  expect(
    LDA.fit(
      insertColumn(otherTable.X.slice(0, 20), 0, () => 1),
      otherTable.y.slice(0, 20),
    ).warnings.length,
  ).toBeGreaterThan(1);
  for (const spy of spies) expect(spy).not.toHaveBeenCalled();
});

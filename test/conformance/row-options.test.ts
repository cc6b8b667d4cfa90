// The options that change or select a fit's rows, alone and combined, through every driver.
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import {
  ClassStats,
  crossValidate,
  DiscriminantError,
  Fisher,
  fitStream,
  LDA,
  leaveOneOut,
  loadModel,
  QDA,
  selectModel,
} from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectClose, expectError, expectPosteriors, expectRejection } from "../support/expect.ts";
import { createRandom, createRandomTable, type TableShape } from "../support/random.ts";
import { replaceElement, selectByIndex, toFlatTable, toRowArrays, type Rows } from "../support/tables.ts";
import { pool } from "./drivers.ts";

afterAll(() => pool.close());

const OPTION_SETS: any[] = [
  { robust: true },
  { powerTransform: true },
  { missing: "marginalize" },
  { select: 3 },
  { select: "auto" },
  { robust: true, powerTransform: true, missing: "marginalize", select: "auto" },
  { robust: true, missing: "marginalize", diagonal: true },
  { robust: true, powerTransform: true, missing: "marginalize", shrinkage: "ledoit-wolf" },
];

/** Returns skewed rows, of which some are incomplete if `options` allow that. */
function createTable(shape: TableShape, options: any) {
  const { X, y, queries } = createRandomTable(shape);
  const random = createRandom(5);
  const skew = (rows: Rows) => rows.map((row) => row.map((value) => Math.exp(value / 2)));
  const rows = skew(X).map((row) => row.map((value) => (options.missing && random.nextUniform() < 0.08 ? NaN : value)));
  return { X: rows, y, queries: skew(queries) };
}

function splitIntoTables(X: Rows, y: number[], height: number) {
  return createRange(Math.ceil(X.length / height)).map((i) => ({
    X: toFlatTable(X.slice(i * height, (i + 1) * height)),
    y: y.slice(i * height, (i + 1) * height),
  }));
}

const computeOutput = (model: any, rows: Rows) =>
  model.kind === "fisher" ? model.transform(rows) : model.predictLogProba(rows);

describe.each(OPTION_SETS)("%j", (options) => {
  describe.each([
    { rowCount: 120, columnCount: 5, classCount: 3 },
    { rowCount: 24, columnCount: 12, classCount: 3 },
    { rowCount: 18, columnCount: 31, classCount: 2 },
  ])("on $rowCount × $columnCount", (shape) => {
    const { X, y, queries } = createTable(shape, options);

    test.each([LDA, QDA, Fisher])(
      "$kind is the same from the pool and from a stream, and after loading",
      async (estimator: any) => {
        const model = estimator.fit(X, y, options);
        const expected = computeOutput(model, queries);
        expectClose(computeOutput(await pool.fit(estimator, X, y, options), queries), expected, 1e-9);
        expectClose(
          computeOutput(await fitStream(estimator, splitIntoTables(X, y, 7), options), queries),
          expected,
          1e-9,
        );
        const loaded = loadModel(JSON.stringify(model));
        expect(computeOutput(loaded, queries)).toEqual(expected);
        expect(loaded.toJSON()).toEqual(model.toJSON());
        expect(model.toJSON().version === 2 || !options.powerTransform).toBe(true);
      },
    );

    test.each([LDA, QDA])("$kind is fitted anew in each fold", async (estimator) => {
      const result = crossValidate(estimator, X, y, { ...options, folds: 3 });
      const [heldOut, training] = [true, false].map((isHeldOut) =>
        createRange(X.length).filter((i) => (result.fold[i] === 1) === isHeldOut),
      );
      const model = estimator.fit(selectByIndex(X, training), selectByIndex(y, training), options);
      expectClose(
        selectByIndex(toRowArrays(result.proba), heldOut),
        model.predictProba(selectByIndex(X, heldOut)),
        1e-7,
      );
      expect((await pool.crossValidate(estimator, X, y, { ...options, folds: 3 })).proba).toEqual(result.proba);
    });
  });

  test("a weight is a number of copies", () => {
    const { X, y, queries } = createTable({ rowCount: 150, columnCount: 5, classCount: 3 }, options);
    const weights = y.map((_, i) => i % 4);
    const copies = weights.flatMap((weight, i) => Array<number>(weight).fill(i));
    const model = QDA.fit(selectByIndex(X, copies), selectByIndex(y, copies), options);
    expectClose(QDA.fit(X, y, { ...options, weights }).predictProba(queries), model.predictProba(queries), 1e-4);
  });

  test("leaveOneOut refuses it, and fromStats unless it is a count", () => {
    const { X, y } = createTable({ rowCount: 60, columnCount: 5, classCount: 3 }, {});
    expectError(() => leaveOneOut(LDA, X, y, options), "INVALID_OPTION", /robust|select|missing|powerTransform/);
    const fitStats = () => LDA.fromStats(new ClassStats().add(X, y), options);
    if (options.select === 3) expect(fitStats().selectedFeatures).toHaveLength(3);
    else expectError(fitStats, "INVALID_OPTION", "requires rows");
  });
});

test("a table of many chunks gives one model in memory, from the pool and from a stream", async () => {
  const options = { robust: true, powerTransform: true, missing: "marginalize", select: "auto" } as const;
  const { X, y, queries } = createTable({ rowCount: 36_000, columnCount: 32, classCount: 3, separation: 0.3 }, options);
  // The last class is absent from the first tables.
  const labels = y.map((k, i) => (k === 2 && i < 34_000 ? i % 2 : k));
  const tables = splitIntoTables(X, labels, 5000);
  const expected = LDA.fit(toFlatTable(X), labels, options).predictLogProba(queries);
  expectClose((await pool.fit(LDA, toFlatTable(X), labels, options)).predictLogProba(queries), expected, 1e-8);
  expectClose((await fitStream(LDA, () => tables, options)).predictLogProba(queries), expected, 1e-8);
  await expectRejection(fitStream(LDA, tables.values(), options), "INVALID_OPTION", { parameter: "source" }, "robust");
});

test("the pool and a stream tell an invalid value from a missing one", async () => {
  const options = { missing: "marginalize" } as const;
  const { X, y } = createTable({ rowCount: 60, columnCount: 5, classCount: 3 }, options);
  for (const rows of [replaceElement(X, 50, 2, "7"), toFlatTable(replaceElement(X, 50, 2, Infinity))]) {
    await expectRejection(pool.fit(LDA, rows, y, options), "NON_FINITE", { row: 50, column: 2 });
    await expectRejection(pool.selectModel(rows, y, options), "NON_FINITE", { row: 50, column: 2 });
    await expectRejection(fitStream(LDA, [{ X: rows, y }], options), "NON_FINITE", { row: 50, column: 2 });
  }
});

test("the pool and a stream call a function as select with all rows", async () => {
  const { X, y } = createTable({ rowCount: 60, columnCount: 5, classCount: 3 }, {});
  const select = (_: unknown, labels: number[]) => (labels.length === 60 ? [1, 3] : [0]);
  expect((await pool.fit(LDA, X, y, { select })).selectedFeatures).toEqual([1, 3]);
  expect((await fitStream(LDA, splitIntoTables(X, y, 7), { select } as any)).selectedFeatures).toEqual([1, 3]);
});

test("any small table and combination gives valid posteriors or TOO_FEW_ROWS", async () => {
  const value = fc.oneof(
    fc.integer({ min: 0, max: 2 }),
    fc.integer({ min: -1e6, max: 1e6 }).map((i) => i / 997),
    fc.constantFrom(NaN, 1e12),
  );
  const table = fc.integer({ min: 1, max: 6 }).chain((length) =>
    fc.array(fc.tuple(fc.array(value, { minLength: length, maxLength: length }), fc.nat(2)), {
      minLength: 3,
      maxLength: 24,
      size: "max",
    }),
  );
  const optionSet = fc.record(
    { robust: fc.boolean(), powerTransform: fc.boolean(), diagonal: fc.boolean(), select: fc.constantFrom("auto", 1) },
    { requiredKeys: [] },
  );
  const fitters = fc.constantFrom<any>(LDA.fit, QDA.fit, (...args: [any, any, any]) => selectModel(...args).model);
  await fc.assert(
    fc.property(table, optionSet, fitters, fc.boolean(), (entries, options, fitModel, isComplete) => {
      const X = entries.map(([row]) => row.map((element) => (isComplete ? element || 0 : element)));
      const y = entries.map(([, label], i) => (i < 2 ? i : label));
      try {
        const model = fitModel(X, y, { ...options, missing: isComplete ? undefined : "marginalize" });
        expectPosteriors(loadModel<number>(JSON.stringify(model), model.kind as "lda").predictProba(X));
      } catch (error) {
        if (!(error instanceof DiscriminantError && error.code === "TOO_FEW_ROWS")) throw error;
      }
    }),
    { seed: 1, numRuns: 60, endOnFailure: true },
  );
});

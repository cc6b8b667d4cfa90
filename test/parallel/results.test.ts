import { afterAll, describe, expect, test } from "vitest";
import { crossValidate, Fisher, LDA, QDA } from "../../src/index.ts";
import { Pool } from "../../src/parallel.ts";
import { expectClose, expectRejection } from "../support/expect.ts";
import { loadTable } from "../support/fixtures.ts";
import { createRandomTable } from "../support/random.ts";
import { insertColumn, replaceElement, toFlatTable, toRecords } from "../support/tables.ts";
import { copyToSharedMemory, expectSameBits, expectSameError, LARGE_FLAT_TABLE, LARGE_TABLE } from "./support.ts";

const pools = [1, 2, 3].map((workers) => new Pool({ workers }));
const pool = pools[1];
afterAll(() => pools.forEach((currentPool) => currentPool.close()));

const { X, y, queries } = LARGE_TABLE;
const weights = y.map((_, i) => (i < 9000 && y[i] === 2 ? 0 : 0.5 + (i % 3)));
const ESTIMATORS = { LDA, QDA };

describe.each(["LDA", "QDA"] as const)("%s", (name) => {
  const Estimator = ESTIMATORS[name];

  test.each([
    ["no options", {}],
    ["weights and priors", { weights, priors: Float64Array.of(0.1, 0.2, 0.3, 0.2, 0.2) }],
    ["a diagonal covariance", { diagonal: true }],
    ["tuned shrinkage", { shrinkage: "auto" }],
    ["Ledoit-Wolf", { shrinkage: "ledoit-wolf" }],
  ] as const)(
    "a fit with %s is bit-identical for any worker count, and equals the synchronous fit up to rounding",
    async (_, options) => {
      const models = await Promise.all(
        pools.map((currentPool) => currentPool.fit(Estimator, LARGE_FLAT_TABLE, y, options)),
      );
      const sharedMemoryModel = await pool.fit(Estimator, copyToSharedMemory(LARGE_FLAT_TABLE), y, options);
      for (const model of [...models, sharedMemoryModel]) expect(JSON.stringify(model)).toBe(JSON.stringify(models[0]));
      const synchronousModel = Estimator.fit(LARGE_FLAT_TABLE, y, options);
      expect(models[0]).toBeInstanceOf(Estimator);
      expect(models[0].priors).toEqual(synchronousModel.priors);
      expectClose(models[0].logDensity(queries), synchronousModel.logDensity(queries), 1e-11);
    },
  );

  test("a fit retains precision under a large offset, with sorted rows and ignored columns", async () => {
    const sortedLabels = y.toSorted();
    const rows = insertColumn(
      insertColumn(
        X.map((row) => row.map((value) => value + 1e7)),
        3,
        () => 0.1,
      ),
      20,
      (row) => row[1],
    );
    const [model, synchronousModel] = [
      await pool.fit(Estimator, rows, sortedLabels),
      Estimator.fit(rows, sortedLabels),
    ];
    expect(model.warnings).toEqual(synchronousModel.warnings);
    expectClose(model.mahalanobis(rows.slice(0, 9)), synchronousModel.mahalanobis(rows.slice(0, 9)), 1e-8);
  });

  test.each(["iris", "zoo", "mayonnaise"] as const)(
    "a fit of %s, which is one chunk, is bit-identical to the synchronous fit",
    async (table) => {
      const data = loadTable(table);
      const rows = toRecords(data.X, data.features);
      expect(JSON.stringify(await pool.fit(Estimator, rows, data.y))).toBe(JSON.stringify(Estimator.fit(rows, data.y)));
    },
  );

  test.each(["predictIndex", "predictProba", "predictLogProba", "mahalanobis", "logDensity"] as const)(
    "%s is bit-identical to the model's method",
    async (method) => {
      const model = Estimator.fit(LARGE_FLAT_TABLE, y).with({ priors: [0.1, 0.2, 0.3, 0.2, 0.2] });
      for (const currentPool of pools)
        expectSameBits(await currentPool[method](model, LARGE_FLAT_TABLE), model[method](LARGE_FLAT_TABLE));
    },
  );

  test.each([
    {},
    { weights, folds: 4, seed: 5 },
    { folds: 100 },
    { groups: y.map((_, i) => i % 17) },
    { select: () => [1, 8, 30] },
  ])("crossValidate is bit-identical to the synchronous call (options %#)", async (options) => {
    const { proba, labels, fold, ...metrics } = crossValidate(Estimator, LARGE_FLAT_TABLE, y, options);
    for (const currentPool of [pools[0], pools[2]]) {
      const actual = await currentPool.crossValidate(Estimator, LARGE_FLAT_TABLE, y, options);
      expectSameBits(actual.proba, proba);
      expectSameBits(actual.fold, fold);
      expect(actual.labels.join()).toBe(labels.join());
      expect(actual).toMatchObject(metrics);
    }
  });

  test("crossValidate tunes within each fold, and handles a class that is absent from a training subset", async () => {
    const zoo = loadTable("zoo");
    const labels = zoo.y.with(5, "alone");
    expect(await pool.crossValidate(Estimator, zoo.X, labels, { folds: 3 })).toEqual(
      crossValidate(Estimator, zoo.X, labels, { folds: 3 }),
    );
  });
});

test("a QDA fit of a tall table with few columns is partitioned in row order", async () => {
  const narrowTable = createRandomTable({ rowCount: 140_000, columnCount: 4, classCount: 2 });
  const model = await pool.fit(QDA, narrowTable.X, narrowTable.y);
  expectClose(
    model.logDensity(narrowTable.queries),
    QDA.fit(narrowTable.X, narrowTable.y).logDensity(narrowTable.queries),
    1e-11,
  );
});

test("Fisher fits and projects", async () => {
  const model = await pool.fit(Fisher, LARGE_FLAT_TABLE, y, { components: 2 });
  expectClose(model.axes, Fisher.fit(LARGE_FLAT_TABLE, y, { components: 2 }).axes, 1e-10);
  expectSameBits(await pool.transform(model, LARGE_FLAT_TABLE), model.transform(LARGE_FLAT_TABLE));
});

test("every input form of several chunks produces the same results, and is not mutated", async () => {
  const float32Table = { ...LARGE_FLAT_TABLE, data: Float32Array.from(LARGE_FLAT_TABLE.data) };
  const rows = X.map((row) => row.map(Math.fround));
  const labels = y.map((label) => "abcde"[label]);
  const features = Object.keys(toRecords(queries)[0]);
  const options = { features, precision: "double" } as const;
  const model = await pool.fit(LDA, rows, labels, options);
  const expected = model.predict(rows).join();
  for (const table of [float32Table, toFlatTable(rows), copyToSharedMemory(toFlatTable(rows)), toRecords(rows)]) {
    expect(JSON.stringify(await pool.fit(LDA, table, labels, options))).toBe(JSON.stringify(model));
    expect((await pool.predict(model, table)).join()).toBe(expected);
  }
  expectSameBits(float32Table, Float32Array.from(X.flat()));
});

test("scoring writes to out, accepts zero rows, and applies the model's threshold", async () => {
  const model = QDA.fit(
    LARGE_FLAT_TABLE,
    y.map((label) => label > 1),
  ).with({ threshold: 1.5 });
  const out = new Float64Array(X.length);
  expect(await pool.logLikelihoodRatio(model, LARGE_FLAT_TABLE, { out })).toBe(out);
  expectSameBits(out, model.logLikelihoodRatio(LARGE_FLAT_TABLE));
  expect((await pool.predict(model, LARGE_FLAT_TABLE)).join()).toBe(model.predict(LARGE_FLAT_TABLE).join());
  expect(await pool.predictProba(model, [])).toEqual({ data: new Float64Array(0), rows: 0, cols: 2 });
});

test("scoring applies the model's missing and abstain settings", async () => {
  const model = QDA.fit(LARGE_FLAT_TABLE, y).with({ missing: "marginalize", abstain: { minProbability: 0.9 } });
  const incompleteRows = replaceElement(replaceElement(X, 9, 1, null), 30_000, 5, NaN);
  expectSameBits(await pool.predictProba(model, incompleteRows), model.predictProba(incompleteRows));
  const labels = await pool.decide(model, incompleteRows);
  expect(labels).toContain(null);
  expect(labels.join()).toBe(model.decide(incompleteRows).join());
  for (const rows of [
    replaceElement(incompleteRows, 31_000, 2, "3"),
    toFlatTable(replaceElement(X, 31_000, 2, Infinity)),
  ])
    await expectSameError(
      pool.predict(model, rows),
      () => model.predict(rows),
      { row: 31_000, column: 2 },
      "row 31000",
    );
});

test("concurrent calls with different models return independent results", async () => {
  const models = [0.1, 0.5, 0.9].map((shrinkage) => QDA.fit(LARGE_FLAT_TABLE, y, { shrinkage }));
  const validation = pool.crossValidate(LDA, LARGE_FLAT_TABLE, y);
  const results = await Promise.all(
    [...models, ...models].map((model, i) => pool.predictProba(model, i % 2 ? LARGE_FLAT_TABLE : queries)),
  );
  results.forEach((result, i) =>
    expectSameBits(result, models[i % 3].predictProba(i % 2 ? LARGE_FLAT_TABLE : queries)),
  );
  expectSameBits((await validation).proba, crossValidate(LDA, LARGE_FLAT_TABLE, y).proba);
});

describe("errors equal those of the synchronous calls, with absolute row indices", () => {
  const model = QDA.fit(LARGE_FLAT_TABLE, y);
  const invalidRows = replaceElement(replaceElement(X, 30_000, 2, NaN), 20_123, 7, "3");
  const raggedRows = X.with(25_000, [1, 2]);

  test.each(pools)("with $workers workers", async (currentPool) => {
    for (const [rows, ...location] of [
      [invalidRows, { row: 20_123, column: 7, received: "3" }, "row 20123, column 7"],
      [raggedRows, { row: 25_000, received: 2 }, "row 25000"],
    ] as const) {
      await expectSameError(currentPool.fit(LDA, rows, y), () => LDA.fit(rows, y), ...location);
      await expectSameError(currentPool.fit(QDA, rows, y), () => QDA.fit(rows, y), ...location);
      await expectSameError(currentPool.predict(model, rows), () => model.predict(rows), ...location);
      await expectSameError(currentPool.crossValidate(LDA, rows, y), () => crossValidate(LDA, rows, y), ...location);
    }
    const overflowingRows = replaceElement(X, 31_111, 0, 1e200);
    await expectSameError(
      currentPool.predictProba(model, overflowingRows),
      () => model.predictProba(overflowingRows),
      { row: 31_111 },
      "row 31111",
    );
    await expectSameError(currentPool.fit(LDA, overflowingRows, y), () => LDA.fit(overflowingRows, y), "column 0");
    const rowsWithLabelColumn = insertColumn(X, 0, (_, i) => y[i]);
    await expectSameError(
      currentPool.fit(LDA, rowsWithLabelColumn, y, { shrinkage: 0 }),
      () => LDA.fit(rowsWithLabelColumn, y, { shrinkage: 0 }),
      "singular",
    );
    expectSameBits(await currentPool.predictIndex(model, LARGE_FLAT_TABLE), model.predictIndex(LARGE_FLAT_TABLE));
  });

  test("invalid arguments reject the promise, and never throw synchronously", async () => {
    const untypedPool = pool as any;
    await expectRejection(untypedPool.fit(model, X, y), "INVALID_OPTION", "a fitted model");
    await expectRejection(untypedPool.fit(LDA, X, y, { pooling: 1 }), "INVALID_OPTION", "pooling", "signal");
    await expectRejection(untypedPool.fit(LDA, X, y, { signal: new AbortController() }), "INVALID_OPTION", "signal");
    await expectRejection(untypedPool.fit(LDA, X, y, { onProgress: 1 }), "INVALID_OPTION", "onProgress");
    await expectRejection(untypedPool.fit(LDA, X, [0, 1]), "SHAPE_MISMATCH");
    await expectRejection(untypedPool.predict(LDA, X), "INVALID_OPTION", "a fitted model");
    await expectRejection(
      untypedPool.transform(model, X),
      "INVALID_OPTION",
      { parameter: "model" },
      "QDA, which has no transform",
    );
    await expectRejection(pool.logLikelihoodRatio(model, X), "INVALID_OPTION", "two classes");
    await expectRejection(pool.predictProba(model, X, { out: new Float64Array(3) }), "SHAPE_MISMATCH", "out");
    expect(() => new Pool({ workers: 0 })).toThrow("workers");
  });
});

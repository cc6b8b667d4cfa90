import { describe, expect, test } from "vitest";
import { ClassStats, Fisher, LDA, QDA } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { computeModelOutput, ESTIMATORS } from "../support/configurations.ts";
import { expectClose, expectError, expectWarning, getWarningCodes } from "../support/expect.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { computeClassMoments, getRegularization } from "../support/reference.ts";
import { insertColumn, replaceElement, selectByIndex, toFlatTable, toRecords, type Rows } from "../support/tables.ts";

const { X, y, queries } = createRandomTable({ rowCount: 151, columnCount: 5, classCount: 3, separation: 0.6 });
const sliceTable = (start: number, end?: number) => [X.slice(start, end), y.slice(start, end)] as const;
const getClassRowIndices = (k: number) => createRange(X.length).filter((i) => y[i] === k);
const copyThroughJson = (stats: ClassStats<any>) => ClassStats.fromJSON(JSON.parse(JSON.stringify(stats)));

describe.each([
  ["LDA", false],
  ["LDA", true],
  ["QDA", false],
  ["Fisher", false],
  ["Fisher", true],
] as const)("%s from statistics (pooled: %s)", (estimatorName, pooled) => {
  const Estimator: any = ESTIMATORS[estimatorName];

  function createStats(rows: any, labels: any, options?: object) {
    const stats = new ClassStats<any>({ pooled });
    stats.add(rows, labels, options);
    return stats;
  }

  function expectSameModel(model: any, expected: any, tolerance = 1e-9) {
    expect(model.classes).toEqual(expected.classes);
    expectClose(model.priors, expected.priors, tolerance, "priors");
    expectClose(computeModelOutput(model, queries), computeModelOutput(expected, queries), tolerance);
  }

  test.each([
    {},
    { divisor: "mle" },
    { priors: "equal" },
    { shrinkage: 0.3 },
    { shrinkage: 0.3, target: "identity" },
    { shrinkage: "oas" },
    { diagonal: true },
  ])("equals a batch fit with %j", (options) => {
    expectSameModel(Estimator.fromStats(createStats(X, y), options), Estimator.fit(X, y, options));
  });

  test.each([1, 2, 7, 64])("equals a batch fit when rows are added %i at a time", (batchSize) => {
    const stats = new ClassStats({ pooled });
    for (let start = 0; start < X.length; start += batchSize) stats.add(...sliceTable(start, start + batchSize));
    stats.add([], []);
    expectSameModel(Estimator.fromStats(stats), Estimator.fit(X, y));
  });

  test("equals a batch fit on a wide table", () => {
    const wideTable = createRandomTable({ rowCount: 15, columnCount: 40, classCount: 3, separation: 0.3 });
    const [streamedModel, batchModel] = [
      Estimator.fromStats(createStats(wideTable.X, wideTable.y), { shrinkage: 0.4 }),
      Estimator.fit(wideTable.X, wideTable.y, { shrinkage: 0.4 }),
    ];
    expectClose(
      computeModelOutput(streamedModel, wideTable.queries),
      computeModelOutput(batchModel, wideTable.queries),
    );
  });

  test("a class may first appear in a later batch, and sort before existing classes", () => {
    const stats = new ClassStats({ pooled });
    for (const k of [2, 0, 1])
      stats.add(toFlatTable(selectByIndex(X, getClassRowIndices(k))), selectByIndex(y, getClassRowIndices(k)));
    expectSameModel(Estimator.fromStats(stats), Estimator.fit(X, y));
  });

  test("merges in any order, with disjoint classes or empty statistics, and does not mutate the argument", () => {
    const partitions = [
      getClassRowIndices(2),
      [],
      getClassRowIndices(0).slice(9),
      [...getClassRowIndices(1), ...getClassRowIndices(0).slice(0, 9)],
    ];
    const partitionStats = partitions.map((rows) => createStats(selectByIndex(X, rows), selectByIndex(y, rows)));
    const originalJson = JSON.stringify(partitionStats);
    for (let seed = 0; seed < 6; seed++) {
      const mergedStats = new ClassStats({ pooled });
      for (const currentStats of selectByIndex(partitionStats, createRandom(seed).nextPermutation(4)))
        mergedStats.merge(currentStats);
      expectSameModel(Estimator.fromStats(mergedStats), Estimator.fit(X, y));
      mergedStats.add(X, y);
    }
    expect(JSON.stringify(partitionStats)).toBe(originalJson);
  });

  test("merging with itself counts every row twice", () => {
    const stats = createStats(X, y);
    stats.merge(stats);
    expectSameModel(Estimator.fromStats(stats), Estimator.fit([...X, ...X], [...y, ...y]));
  });

  test("a sliding window equals a fit on the window", () => {
    const stats = createStats(...sliceTable(0, 60));
    for (let i = 60; i < X.length; i++) {
      stats.add(...sliceTable(i, i + 1));
      stats.remove(...sliceTable(i - 60, i - 59));
    }
    expectSameModel(Estimator.fromStats(stats), Estimator.fit(...sliceTable(-60)));
  });

  test("weights are additive under add and remove", () => {
    const weights = X.map((_, i) => (i % 5) * 0.7);
    const stats = createStats(X, y, { weights: weights.map((weight) => weight + 2) });
    stats.remove(X, y, { weights: X.map(() => 2) });
    expectSameModel(Estimator.fromStats(stats), Estimator.fit(X, y, { weights }));
  });

  test("a class with no remaining weight is omitted, and can be added again", () => {
    const [removedIndices, retainedIndices] = [
      getClassRowIndices(1),
      [...getClassRowIndices(0), ...getClassRowIndices(2)],
    ];
    const stats = createStats(X, y, { weights: X.map(() => 0.1) });
    for (const i of removedIndices) stats.remove([X[i]], [1], { weights: [0.1] });
    const mleOptions = { divisor: "mle" };
    expectSameModel(
      Estimator.fromStats(stats, mleOptions),
      Estimator.fit(selectByIndex(X, retainedIndices), selectByIndex(y, retainedIndices), mleOptions),
    );
    stats.add(selectByIndex(X, removedIndices), selectByIndex(y, removedIndices), {
      weights: removedIndices.map(() => 0.1),
    });
    expectSameModel(Estimator.fromStats(stats, mleOptions), Estimator.fit(X, y, mleOptions));
  });

  test("decay reweights earlier rows, and changes the default divisor to mle", () => {
    const stats = createStats(...sliceTable(0, 50));
    stats.decay(0.5);
    stats.add(...sliceTable(50, 100));
    stats.decay(0.8);
    stats.add(...sliceTable(100));
    const weights = X.map((_, i) => (i < 50 ? 0.4 : i < 100 ? 0.8 : 1));
    expect(Estimator.fromStats(stats).divisor).toBe("mle");
    expectSameModel(Estimator.fromStats(stats), Estimator.fit(X, y, { weights, divisor: "mle" }));
    expectSameModel(Estimator.fromStats(stats, { divisor: "unbiased" }), Estimator.fit(X, y, { weights }));
  });

  test("repeated decay without new rows does not change the model", () => {
    const stats = createStats(X, y);
    for (let step = 0; step < 100; step++) stats.decay(0.5);
    expectSameModel(Estimator.fromStats(stats, { shrinkage: 0 }), Estimator.fit(X, y, { divisor: "mle" }));
  });

  if (!pooled)
    test("decay applies to selected classes", () => {
      const stats = createStats(X, y);
      stats.decay(0.25, { classes: [1] });
      expectSameModel(
        Estimator.fromStats(stats),
        Estimator.fit(X, y, { weights: y.map((k) => (k === 1 ? 0.25 : 1)), divisor: "mle" }),
      );
    });

  test("a JSON round trip is bit-identical, including after further updates", () => {
    const stats = createStats(toRecords(X.slice(0, 90)), y.slice(0, 90).map(String));
    stats.decay(0.9);
    const copy = copyThroughJson(stats);
    for (const currentStats of [stats, copy]) currentStats.add(toRecords(X.slice(90)), y.slice(90).map(String));
    expect(JSON.stringify(copy)).toBe(JSON.stringify(stats));
    expect(computeModelOutput(Estimator.fromStats(copy), toRecords(queries))).toEqual(
      computeModelOutput(Estimator.fromStats(stats), queries),
    );
  });

  test("a model is unaffected by later updates to its statistics", () => {
    const stats = createStats(...sliceTable(0, 60));
    const model = Estimator.fromStats(stats);
    stats.add(...sliceTable(60));
    stats.decay(0.5);
    expectSameModel(model, Estimator.fit(...sliceTable(0, 60)));
  });

  test("a constant column stays constant through batches, merges, decay and removal", () => {
    const addConstantColumn = (rows: Rows) => insertColumn(rows, 1, () => 0.1);
    const stats = createStats(addConstantColumn(X.slice(0, 7)), y.slice(0, 7));
    stats.merge(createStats(addConstantColumn(X), y));
    stats.remove(addConstantColumn(X.slice(0, 7)), y.slice(0, 7));
    stats.decay(0.7);
    const model = Estimator.fromStats(stats);
    expect(getWarningCodes(model)).toEqual(["CONSTANT_COLUMN"]);
    expectClose(
      computeModelOutput(model, addConstantColumn(queries)),
      computeModelOutput(Estimator.fit(X, y, { divisor: "mle" }), queries),
    );
  });

  test("a column whose scatter cancels on removal is reported and ignored", () => {
    const addConstantColumn = (rows: Rows) => insertColumn(rows, 1, () => 0.1);
    const outlierRows = insertColumn(X.slice(0, 9), 1, (row) => 1e5 * row[0]);
    const stats = createStats([...outlierRows, ...addConstantColumn(X)], [...y.slice(0, 9), ...y]);
    stats.remove(outlierRows, y.slice(0, 9));
    for (const model of [Estimator.fromStats(stats), Estimator.fromStats(copyThroughJson(stats))]) {
      expectWarning(model, "CANCELLED_COLUMN", /\b1\b/);
      expectClose(
        computeModelOutput(model, addConstantColumn(queries)),
        computeModelOutput(Estimator.fit(X, y), queries),
        1e-7,
      );
    }
  });

  test("a failed call does not change the statistics", () => {
    const stats = createStats(X, y);
    const originalJson = JSON.stringify(stats);
    const largeTable = createRandomTable({ rowCount: 40_000, columnCount: 5, classCount: 4 });
    const failingCalls: [() => unknown, Parameters<typeof expectError>[1]][] = [
      [() => stats.add(toFlatTable(replaceElement(largeTable.X, 39_999, 4, NaN)), largeTable.y), "NON_FINITE"],
      [() => stats.add(replaceElement(largeTable.X, 39_999, 4, 1e200), largeTable.y), "OUT_OF_RANGE"],
      [() => stats.add([X[0].with(2, 1e200)], [0]), "OUT_OF_RANGE"],
      [() => stats.add([X[0].with(2, NaN)], [7]), "NON_FINITE"],
      [() => stats.add(largeTable.X, largeTable.y.with(39_999, null as any)), "INVALID_LABEL"],
      [() => stats.add(X, y.map(String)), "INVALID_LABEL"],
      [() => stats.add([[1, 2]], [0]), "SHAPE_MISMATCH"],
      [() => stats.add(X, y, { weight: y } as any), "INVALID_OPTION"],
      [() => stats.remove(replaceElement(X, 150, 0, NaN), y), "NON_FINITE"],
      [() => stats.remove([X[0], X[1]], [0, 7]), "TOO_FEW_ROWS"],
      [() => stats.remove([X[0], X[1]], [0, 1], { weights: [1, 51] }), "TOO_FEW_ROWS"],
      [() => stats.merge(createStats([[1, 2]], [0])), "SHAPE_MISMATCH"],
      [() => stats.merge(createStats(X, y.map(String))), "INVALID_LABEL"],
      ...[-0.5, 1.5, NaN, "0.5"].map((factor): any => [() => stats.decay(factor as number), "INVALID_OPTION"]),
    ];
    for (const [failingCall, code] of failingCalls) {
      expectError(failingCall, code);
      expect(JSON.stringify(stats)).toBe(originalJson);
    }
  });

  test("with an offset of 1e9 over 3,000 batches, the output is accurate to 1e-5", () => {
    const quantizeRows = (rows: Rows) => rows.map((row) => row.map((value) => Math.round(value * 64) / 64));
    const addOffset = (rows: Rows) => quantizeRows(rows).map((row) => row.map((value) => value + 1e9));
    const largeTable = createRandomTable({ rowCount: 30_000, columnCount: 3, classCount: 2, separation: 0.5 });
    const stats = new ClassStats({ pooled });
    for (let i = 0; i < 30_000; i += 10)
      stats.add(addOffset(largeTable.X.slice(i, i + 10)), largeTable.y.slice(i, i + 10));
    const expected = computeModelOutput(
      Estimator.fit(quantizeRows(largeTable.X), largeTable.y),
      quantizeRows(largeTable.queries),
    );
    expectClose(computeModelOutput(Estimator.fromStats(stats), addOffset(largeTable.queries)), expected, 1e-5);
  });

  test("a thin table is tuned with a warning, and options that require rows are rejected", () => {
    const thinTable = createRandomTable({ rowCount: 21, columnCount: 12, classCount: 3 });
    const stats = createStats(thinTable.X, thinTable.y);
    for (const options of [{}, { shrinkage: "auto" }]) {
      const model = Estimator.fromStats(stats, options);
      expectWarning(model, "SHRINKAGE_NOT_VALIDATED");
      const expected = Estimator.fit(thinTable.X, thinTable.y, getRegularization(model));
      const calibrated = model.kind === "fisher" ? expected : expected.with({ temperature: model.temperature });
      expectClose(computeModelOutput(model, thinTable.queries), computeModelOutput(calibrated, thinTable.queries));
    }
    expectError(() => Estimator.fromStats(stats, { shrinkage: "ledoit-wolf" }), "INVALID_OPTION", "oas");
    expectError(() => Estimator.fromStats(stats, { target: "kurtosis" }), "INVALID_OPTION", "kurtosis");
    const fitWithTunedPooling = () => Estimator.fromStats(stats, { pooling: "auto" });
    if (estimatorName === "QDA") expectWarning(fitWithTunedPooling(), "SHRINKAGE_NOT_VALIDATED");
    else expectError(fitWithTunedPooling, "INVALID_OPTION", "pooling");
    expectError(() => Estimator.fromStats(stats, { weights: thinTable.y }), "INVALID_OPTION", "weights");
  });
});

describe("ClassStats", () => {
  test("a failed first batch sets neither the column count nor the label type", () => {
    const stats = new ClassStats<any>();
    expectError(() => stats.add([{ a: 1, b: NaN }], ["text"]), "NON_FINITE");
    stats.add(X, y);
    expect(LDA.fromStats(stats).features).toBeUndefined();
  });

  test("empty statistics round-trip through JSON, and cannot be fitted", () => {
    const stats = copyThroughJson(new ClassStats());
    expectError(() => LDA.fromStats(stats), "TOO_FEW_ROWS");
    stats.add(X, y);
    expectClose(LDA.fromStats(stats).means, LDA.fit(X, y).means);
  });

  test("reads records by feature name, and rejects a merge with different feature names", () => {
    const [stats, otherStats] = [
      new ClassStats({ features: ["x3", "x1"] }),
      new ClassStats({ features: ["x3", "x2"] }),
    ];
    for (const currentStats of [stats, otherStats]) currentStats.add(toRecords(X), y);
    expectClose(
      Fisher.fromStats(stats).means,
      Fisher.fit(
        X.map((row) => selectByIndex(row, [3, 1])),
        y,
      ).means,
    );
    expectError(() => stats.merge(otherStats), "SHAPE_MISMATCH");
  });

  test("pooled statistics reject operations that require per-class scatters", () => {
    const [pooledStats, perClassStats] = [new ClassStats({ pooled: true }), new ClassStats()];
    for (const currentStats of [pooledStats, perClassStats]) currentStats.add(X, y);
    expectError(() => QDA.fromStats(pooledStats), "INVALID_OPTION", "pooled");
    expectError(() => pooledStats.decay(0.5, { classes: [0] }), "INVALID_OPTION", /pooled/i);
    expectError(() => perClassStats.merge(pooledStats), "INVALID_OPTION", /pooled/i);
  });

  test("rejects unknown options, and arguments that are not ClassStats", () => {
    expectError(() => new ClassStats({ pool: true } as any), "INVALID_OPTION", "pool");
    expectError(() => LDA.fromStats({} as any), "INVALID_OPTION", "ClassStats");
    expectError(() => new ClassStats().merge({} as any), "INVALID_OPTION", "ClassStats");
  });

  test("rejects JSON that is corrupt, or has a newer version", () => {
    const stats = new ClassStats();
    stats.add(X, y);
    const stored = JSON.parse(JSON.stringify(stats));
    const truncatedVariants = Object.keys(stored)
      .filter((key) => Array.isArray(stored[key]))
      .map((key) => ({ ...stored, [key]: stored[key].slice(1) }));
    expect(truncatedVariants.length).toBeGreaterThan(0);
    for (const json of [null, {}, "{", { ...stored, version: 99 }, ...truncatedVariants]) {
      expectError(() => ClassStats.fromJSON(json), "INVALID_MODEL");
    }
  });
});

describe("ClassStats.fromMoments", () => {
  // Unsorted classes, as SQL GROUP BY may return.
  const momentsByClass = computeClassMoments(X, y).reverse();
  const moments = {
    classes: [2, 1, 0],
    counts: momentsByClass.map(({ count }) => count),
    means: momentsByClass.map(({ mean }) => mean),
    covariances: momentsByClass.map(({ scatter, count }) =>
      scatter.map((row) => row.map((value) => value / (count - 1))),
    ),
  };

  test.each(["LDA", "QDA", "Fisher"] as const)(
    "%s equals a batch fit, before and after adding rows",
    (estimatorName) => {
      const stats = ClassStats.fromMoments(moments);
      expectClose(
        computeModelOutput(ESTIMATORS[estimatorName].fromStats(stats), queries),
        computeModelOutput(ESTIMATORS[estimatorName].fit(X, y), queries),
      );
      stats.add(...sliceTable(0, 20));
      const extendedModel = ESTIMATORS[estimatorName].fit(X.concat(X.slice(0, 20)), y.concat(y.slice(0, 20)));
      expectClose(
        computeModelOutput(ESTIMATORS[estimatorName].fromStats(stats), queries),
        computeModelOutput(extendedModel, queries),
      );
    },
  );

  test("rejects invalid moments", () => {
    const createFactory = (overrides: object) => () => ClassStats.fromMoments({ ...moments, ...overrides });
    const replaceCovarianceElement = (i: number, j: number, value: unknown) => ({
      covariances: moments.covariances.with(1, replaceElement(moments.covariances[1], i, j, value)),
    });
    expectError(createFactory({ counts: [50, 50] }), "SHAPE_MISMATCH");
    expectError(createFactory({ covariances: moments.covariances.slice(1) }), "SHAPE_MISMATCH");
    expectError(createFactory({ classes: [0, 1, 1] }), "INVALID_LABEL");
    expectError(createFactory({ means: replaceElement(moments.means, 1, 1, null) }), "NON_FINITE");
    expectError(createFactory(replaceCovarianceElement(2, 2, null)), "NON_FINITE");
    expect(createFactory({ counts: [50, -1, 50] })).toThrow(/count/);
    expect(createFactory(replaceCovarianceElement(2, 2, -1))).toThrow(/negative/);
    expect(createFactory(replaceCovarianceElement(2, 3, 40))).toThrow(/symmetric/);
  });
});

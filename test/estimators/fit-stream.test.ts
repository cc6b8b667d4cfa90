import { describe, expect, test } from "vitest";
import { Fisher, fitStream, LDA, QDA } from "../../src/index.ts";
import { computeModelOutput } from "../support/configurations.ts";
import { expectClose, expectRejection, getWarningCodes } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { toRecords } from "../support/tables.ts";

const small = createRandomTable({ rowCount: 60, columnCount: 20, classCount: 3 });
/** More elements than fitStream keeps in memory. Row i is in class i mod 3. */
const large = createRandomTable({ rowCount: 75_000, columnCount: 16, classCount: 3 });

function* generateTables({ X, y, weights }, rowCount = 7000) {
  for (let start = 0; start < X.length; start += rowCount) {
    const [tableX, tableY, tableWeights] = [X, y, weights].map((values) => values?.slice(start, start + rowCount));
    yield { X: tableX, y: tableY, weights: tableWeights };
  }
}

async function expectSameAsFit(estimator, table, options) {
  const expected = estimator.fit(table.X, table.y, { ...options, weights: table.weights });
  const model = await fitStream(estimator, () => generateTables(table), options);
  expect(getWarningCodes(model)).toEqual(getWarningCodes(expected));
  expectClose(model.shrinkage, expected.shrinkage);
  const queries = table.X.slice(0, 20);
  expectClose(computeModelOutput(model, queries), computeModelOutput(expected, queries), 1e-8);
}

describe("a large stream matches fit", () => {
  test.each([
    [LDA, {}],
    [QDA, { priors: "equal", divisor: "mle" }],
    [Fisher, { components: 1 }],
    [LDA, { shrinkage: "ledoit-wolf" }],
    [QDA, { shrinkage: "oas", diagonal: true }],
    [QDA, { shrinkage: 0.2, target: "kurtosis" }],
    [LDA, { shrinkage: "auto" }],
  ])("%o with %j", (estimator, options) => expectSameAsFit(estimator, large, options));

  test("with weights, and a class that first occurs in the last table", () => {
    const y = large.y.map((label, i) => (i > 72_000 && label === 0 ? -1 : label));
    return expectSameAsFit(LDA, { X: large.X, y, weights: y.map((_, i) => i % 4) }, {});
  });

  test("with a dependent column", () =>
    expectSameAsFit(LDA, { ...large, X: large.X.map((row) => [...row, row[0] + row[1]]) }, {}));
});

test("a small stream is tuned in one pass, although it cannot be read again", async () => {
  async function* generateRecords() {
    for (const { X, y } of generateTables(small, 7)) yield toRecords(X).map((record, i) => ({ ...record, kind: y[i] }));
    yield [];
  }
  const model = await fitStream(QDA, generateRecords(), { label: "kind" });
  expect(model.shrinkage[0] + model.pooling).toBeGreaterThan(0);
  expectClose(model.predictProba(small.queries), QDA.fit(small.X, small.y).predictProba(small.queries));
});

test("a large source that cannot be read again is refused only if a second pass is needed", async () => {
  expectClose((await fitStream(LDA, generateTables(large))).means, LDA.fit(large.X, large.y).means);
  await expectRejection(
    fitStream(LDA, generateTables(large), { shrinkage: "ledoit-wolf" }),
    "INVALID_OPTION",
    "second pass",
  );
  const tables = generateTables(large);
  await expectRejection(
    fitStream(LDA, () => tables, { shrinkage: "ledoit-wolf" }),
    "SHAPE_MISMATCH",
    { expected: 75_000, received: 0 },
  );
});

test("a source may reuse its buffer", async () => {
  const data = new Float64Array(10 * 20);
  function* generateViews() {
    for (const { X, y } of generateTables(small, 10)) {
      data.set(X.flat());
      yield { X: { data, rows: 10, cols: 20 }, y };
    }
  }
  expectClose((await fitStream(LDA, generateViews)).means, LDA.fit(small.X, small.y).means);
});

test.each([3, 74_000])("an invalid value is reported at row %i of the stream", (row) => {
  const X = large.X.with(row, large.X[row].with(5, NaN));
  return expectRejection(
    fitStream(LDA, () => generateTables({ X, y: large.y })),
    "NON_FINITE",
    { row, column: 5 },
  );
});

test("progress increases to 1", async () => {
  const fractions = [];
  await fitStream(LDA, () => generateTables(large), {
    shrinkage: "ledoit-wolf",
    onProgress: (fraction) => fractions.push(fraction),
  });
  expect(fractions.length).toBeGreaterThan(2);
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
  expect(fractions.at(-1)).toBe(1);
});

test("an abort rejects with its reason, and closes the source", async () => {
  const [controller, reason, closed] = [new AbortController(), new Error("stop"), Promise.withResolvers()];
  let tableCount = 0;
  function* generateEndlessTables() {
    try {
      for (;;) {
        if (++tableCount === 3) controller.abort(reason);
        yield small;
      }
    } finally {
      closed.resolve(tableCount);
    }
  }
  await expect(fitStream(LDA, generateEndlessTables, { signal: controller.signal })).rejects.toBe(reason);
  expect(await closed.promise).toBe(3);
});

test("an invalid source or option is named", async () => {
  await expectRejection(fitStream(LDA, 3), "INVALID_OPTION", { parameter: "source" });
  await expectRejection(fitStream(LDA, [small.X]), "INVALID_OPTION", { parameter: "label" });
  await expectRejection(fitStream(LDA, [small], { weights: [1] }), "INVALID_OPTION", { parameter: "weights" });
  await expectRejection(fitStream(LDA, [small, large]), "SHAPE_MISMATCH", "row 60");
  await expectRejection(fitStream(LDA, [small, { X: small.X, y: small.y.map(String) }]), "INVALID_LABEL");
  await expectRejection(fitStream(LDA, []), "TOO_FEW_ROWS");
});

describe("a feature that holds the labels", () => {
  const records = small.X.map(([a, b], i) => ({ a, b, copy: small.y[i] }));
  const splitRecords = (X) => [...generateTables({ X, y: small.y, weights: undefined }, 25)];

  test("is refused, as in fit", async () => {
    const error = await fitStream(LDA, splitRecords(records)).catch((reason) => reason);
    expect(error).toMatchObject({ code: "INVALID_OPTION", details: { parameter: "features", received: "copy" } });
    const labeled = records.map((record) => ({ ...record, label: record.copy }));
    await expect(fitStream(LDA, [labeled], { label: "label" })).rejects.toMatchObject({ details: error.details });
  });

  test("is accepted if features lists it, or if it differs in the last table", async () => {
    const features = ["a", "b", "copy"];
    expect((await fitStream(LDA, splitRecords(records), { features })).features).toEqual(features);
    expect((await fitStream(LDA, splitRecords(records.with(-1, { a: 0, b: 0, copy: 7 })))).features).toEqual(features);
  });
});

import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LDA, QDA } from "../../src/index.ts";
import { TALL_TABLE } from "../support/configurations.ts";
import { createRandomTable } from "../support/random.ts";
import { EXPORT_CASES, toRecords } from "./cases.ts";
import { defineSqlSuite, expectCaseResult, scoreRecords } from "./sql-suite.ts";
import { SQLITE_ENGINE } from "./sqlite-engine.ts";

defineSqlSuite(SQLITE_ENGINE, EXPORT_CASES);

test("numeric text is read as a number, and other text gives NULL", async () => {
  const model = LDA.fit(TALL_TABLE.X, TALL_TABLE.y);
  const [record] = toRecords(TALL_TABLE.queries);
  const records = ["1.5", "", "NA", "1.5kg"].map((x0) => ({ ...record, x0 }));
  const { rows } = await scoreRecords(SQLITE_ENGINE, model, records, { output: "labels" });
  expect(rows.flat()).toEqual([model.predictOne(TALL_TABLE.queries[0].with(0, 1.5)), null, null, null]);
});

test("a model just within the column limit runs", async () => {
  const { X, y, queries } = createRandomTable({ rowCount: 20, columnCount: 1990, classCount: 2, separation: 0.02 });
  const shiftRows = (rows: number[][]) => rows.map((row) => row.map((value) => value + 1e4));
  const model = LDA.fit(shiftRows(X), y, { diagonal: true });
  await expectCaseResult(SQLITE_ENGINE, { name: "wide", model, records: toRecords(shiftRows(queries)) });
});

test("equals the library for random shapes, settings and labels", async () => {
  const shapes = fc.record({
    rowCount: fc.integer({ min: 16, max: 60 }),
    columnCount: fc.integer({ min: 1, max: 24 }),
    classCount: fc.integer({ min: 2, max: 4 }),
    separation: fc.constantFrom(0.1, 1, 100),
    seed: fc.nat(1000),
  });
  const labelSuffixes = fc.string({ unit: "binary" }).map((text) => text.replaceAll("\0", "'"));
  const property = fc.asyncProperty(
    shapes,
    fc.constantFrom(LDA, QDA),
    fc.boolean(),
    labelSuffixes,
    (shape, estimator, diagonal, suffix) => {
      const { X, y, queries } = createRandomTable(shape);
      const model = estimator
        .fit(
          X,
          y.map((k) => k + suffix),
          { diagonal },
        )
        .with({ abstain: { maxDistance: 2 * shape.columnCount } });
      return expectCaseResult(SQLITE_ENGINE, { name: "random", model, records: toRecords(queries) });
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

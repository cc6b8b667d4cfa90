// abstain.invalidRows, findInvalidRows, impute and unknownLevels.
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Fisher, LDA, loadModel, QDA, type DiscriminantError } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectError } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";

const features = ["mass", "length", "island=Dream", "island=Torgersen"];
const { X, y } = createRandomTable({ rowCount: 90, columnCount: 4, classCount: 3 });
const categories = { island: ["Biscoe", "Dream", "Torgersen"] };
const lda = LDA.fit(X, y, { features }).with({ categories });
const qda = QDA.fit(X, y, { features }).with({ categories });
const record = { mass: 0.5, length: -1, island: "Dream" };
const INVALID_ROWS: any[] = [
  { ...record, length: "3" },
  { ...record, mass: null },
  { ...record, island: "Anvers" },
  { ...record, island: null },
  [1, 2, Infinity, 0],
  [1, 2],
  null,
  [1e200, 0, 0, 0],
  {},
];

describe("invalid rows", () => {
  test("are listed with their column and code", () => {
    const listed = qda.findInvalidRows([record, ...INVALID_ROWS.slice(0, 8), X[0]]);
    expect(listed.map(({ row, column, code }) => [row, column, code])).toEqual([
      [1, 1, "NON_FINITE"],
      [2, 0, "NON_FINITE"],
      [3, 2, "INVALID_LABEL"],
      [4, 2, "NON_FINITE"],
      [5, 2, "NON_FINITE"],
      [6, undefined, "SHAPE_MISMATCH"],
      [7, undefined, "SHAPE_MISMATCH"],
      [8, undefined, "OUT_OF_RANGE"],
    ]);
    for (const { row, message } of listed) expect(message).toContain(`row ${row}`);
    expect(qda.findInvalidRows(X)).toEqual([]);
    expect(Fisher.fit(X, y).findInvalidRows([X[0], [0, NaN, 0, 0]])).toMatchObject([{ row: 1, column: 1 }]);
  });

  test("are exactly the rows that fail alone, and the others keep their decisions", async () => {
    const settings = fc.record(
      {
        missing: fc.constant("marginalize" as const),
        impute: fc.constantFrom({ mass: 1 }, [0, 0, 1, 0]),
        unknownLevels: fc.constantFrom("missing" as const, "zeros" as const),
        abstain: fc.constant({ minProbability: 0.7, maxDistance: 6 }),
      },
      { requiredKeys: [] },
    );
    const replacements = fc.array(fc.tuple(fc.nat(299), fc.constantFrom(...INVALID_ROWS)), { maxLength: 30 });
    const property = fc.property(fc.constantFrom<any>(lda, qda), settings, replacements, (fitted, changes, entries) => {
      const model = fitted.with(changes);
      const rows = createRange(300).map((i) => X[i % 90]);
      for (const [index, row] of entries) rows[index] = row;
      const expectedErrors: object[] = [];
      const expectedLabels = rows.map((values, row) => {
        try {
          return model.decideOne(values);
        } catch (error) {
          const { code, details } = error as DiscriminantError;
          expectedErrors.push({ row, code, column: details.column });
          return null;
        }
      });
      const lenient = model.with({ abstain: { invalidRows: true } });
      expect(lenient.decide(rows)).toEqual(expectedLabels);
      expect(lenient.findInvalidRows(rows)).toMatchObject(expectedErrors);
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });

  test("get null in tensors and columns, while a wrong table and predict still fail", () => {
    const model = loadModel(JSON.stringify(lda.with({ abstain: { invalidRows: true } })), "lda");
    const data = Float32Array.from(X.flat());
    const expected = lda.predict({ data, dims: [90, 4] }) as (number | null)[];
    expect(model.decide({ data: data.with(41, NaN), dims: [90, 4] })).toEqual(expected.with(10, null));
    const columns: any = { mass: [0.5, "x", 0.5], length: [-1, -1, -1], island: ["Dream", "Dream", "Anvers"] };
    expect(model.decide(columns)).toEqual([lda.predictOne(record), null, null]);
    expect(model.decideOne(INVALID_ROWS[0])).toBeNull();
    expectError(() => model.decide({ data, dims: [180, 2] }), "SHAPE_MISMATCH");
    expectError(() => model.predict([INVALID_ROWS[0]]), "NON_FINITE");
    expect(model.toJSON().version).toBe(2);
    expect(model.with({ abstain: { invalidRows: false } }).settings.abstain).toBeUndefined();
  });
});

describe("impute", () => {
  const model = lda.with({ impute: { mass: 2, "island=Dream": 0, "island=Torgersen": 1 } });

  test("replaces missing values in every output, before marginalization", () => {
    const rows = [{ length: 1, island: null }, [NaN, 1, 0, 1]] as any[];
    const filled = [
      [2, 1, 0, 1],
      [2, 1, 0, 1],
    ];
    for (const method of ["predictProba", "mahalanobis", "transform"])
      expect(model[method](rows)).toEqual(lda[method](filled));
    expect(model.explain(rows[0])).toEqual(lda.explain(filled[0]));
    const [marginal, imputing] = [lda, model].map((variant) => variant.with({ missing: "marginalize" }));
    expect(imputing.predictProbaOne([NaN, NaN, 0, 1])).toEqual(marginal.predictProbaOne([2, NaN, 0, 1]));
  });

  test("does not accept text, or a missing value in another column", () => {
    expectError(() => model.predict([record, { ...record, mass: "2" }]), "NON_FINITE", { row: 1, column: 0 });
    expectError(() => model.predict([record, [NaN, NaN, 0, 0]]), "NON_FINITE", { row: 1, column: 1 });
  });

  test("is checked", () => {
    for (const impute of [[1], { weight: 1 }, [1, 2, 3, NaN], "mean"])
      expectError(() => lda.with({ impute } as any), "INVALID_OPTION", "impute");
  });
});

describe("unknownLevels", () => {
  const unseen = { ...record, island: "Anvers" };

  test("reads an unseen level as missing or as zeros", () => {
    const marginal = qda.with({ missing: "marginalize" });
    expect(marginal.with({ unknownLevels: "missing" }).predictProbaOne(unseen)).toEqual(
      marginal.predictProbaOne([0.5, -1, NaN, NaN]),
    );
    expect(qda.with({ unknownLevels: { island: "zeros" } }).predictProbaOne(unseen)).toEqual(
      qda.predictProbaOne([0.5, -1, 0, 0]),
    );
    expectError(() => marginal.predictOne(unseen), "INVALID_LABEL", "unknownLevels");
    expectError(() => qda.with({ unknownLevels: "missing" }).predictOne(unseen), "INVALID_LABEL", "marginalize");
  });

  test("is checked", () => {
    for (const unknownLevels of ["ignore", { island: true }, { mass: "zeros" }])
      expectError(() => lda.with({ unknownLevels } as any), "INVALID_OPTION", { parameter: "unknownLevels" });
  });
});

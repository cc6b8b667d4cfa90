import { describe, expect, test } from "vitest";
import { createRange } from "../support/algebra.ts";
import { computeModelOutput, CONFIGURATIONS } from "../support/configurations.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandom } from "../support/random.ts";
import { fitReferenceClassifier } from "../support/reference.ts";
import { insertColumn, replaceElement, selectByIndex } from "../support/tables.ts";

describe.each(CONFIGURATIONS)("weights under $name", ({ estimatorName, fit, options, table: { X, y, queries } }) => {
  const counts = X.map((_, i) => i % 4);
  const repeatedIndices = counts.flatMap((count, i) => Array<number>(count).fill(i));

  test.each([{}, { divisor: "mle" }, { shrinkage: "ledoit-wolf" }, { shrinkage: "oas" }])(
    "an integer weight equals that many copies of the row, with %j",
    (overrides) => {
      const [weightedModel, repeatedModel] = [
        fit(X, y, { ...overrides, weights: counts }),
        fit(selectByIndex(X, repeatedIndices), selectByIndex(y, repeatedIndices), overrides),
      ];
      expectClose(weightedModel.priors, repeatedModel.priors, 1e-14);
      expectClose(weightedModel.shrinkage, repeatedModel.shrinkage);
      expectClose(computeModelOutput(weightedModel, queries), computeModelOutput(repeatedModel, queries));
    },
  );

  test("may be a typed array", () => {
    const expected = computeModelOutput(fit(X, y, { weights: counts }), queries);
    for (const ArrayType of [Float64Array, Float32Array, Uint8Array]) {
      expect(computeModelOutput(fit(X, y, { weights: ArrayType.from(counts) }), queries)).toEqual(expected);
    }
  });

  if (estimatorName !== "Fisher")
    test("fractional weights match the reference", () => {
      const random = createRandom(1);
      const weights = X.map(() => Math.exp(random.nextNormal()));
      const expected = fitReferenceClassifier(estimatorName as "LDA", X, y, { ...options, weights }).predictLogProba(
        queries,
      );
      expectClose(fit(X, y, { weights }).predictLogProba(queries), expected);
    });

  test.each([1e-12, 1e12])("with divisor mle, the output is invariant to scaling all weights by %d", (scale) => {
    const scaledModel = fit(X, y, { divisor: "mle", weights: counts.map((count) => count * scale) });
    expectClose(
      computeModelOutput(scaledModel, queries),
      computeModelOutput(fit(X, y, { divisor: "mle", weights: counts }), queries),
    );
  });

  test("an outlier of weight 0 has no effect, even as the first row", () => {
    const addConstantColumn = (rows: number[][]) => insertColumn(rows, 0, () => 0.1);
    const outlierRow = addConstantColumn(X)[0].map(() => 1e15);
    const model = fit([outlierRow, ...addConstantColumn(X)], [0, ...y], { weights: [0, ...X.map(() => 1)] });
    expectClose(computeModelOutput(model, addConstantColumn(queries)), computeModelOutput(fit(), queries));
  });

  test("a class of weight 0 is omitted", () => {
    const retainedIndices = createRange(X.length).filter((i) => y[i] !== 1);
    const model = fit(X, y, { weights: y.map((k) => Number(k !== 1)) });
    expect(model.classes).toEqual([0, 2]);
    expectClose(
      computeModelOutput(model, queries),
      computeModelOutput(fit(selectByIndex(X, retainedIndices), selectByIndex(y, retainedIndices)), queries),
    );
    expectError(() => fit(X, y, { weights: y.map((k) => Number(k === 1)) }), "TOO_FEW_CLASSES");
  });

  test("a class whose weights sum to less than 1 is rejected, with a hint to use mle", () => {
    const weights = X.map(() => 1 / X.length);
    expect(() => fit(X, y, { weights })).toThrow(/"mle"/);
    expectClose(
      computeModelOutput(fit(X, y, { weights, divisor: "mle" }), queries),
      computeModelOutput(fit(X, y, { divisor: "mle" }), queries),
    );
  });

  test("invalid weights are rejected with their row index", () => {
    for (const weight of [-1, NaN, Infinity, null, "2"]) {
      expectError(() => fit(X, y, { weights: counts.with(9, weight as number) }), "INVALID_OPTION", /weight/, /\b9\b/);
    }
    expectError(() => fit(X, y, { weights: counts.slice(1) }), "SHAPE_MISMATCH", /weight/);
    expectError(() => fit(X, y, { weights: 2 }), "INVALID_OPTION", /weight/);
  });

  test("a non-finite value is rejected even in a row of weight 0", () => {
    expectError(() => fit(replaceElement(X, 4, 1, NaN), y, { weights: counts }), "NON_FINITE", /row 4\b/i);
  });
});

import { describe, expect, test } from "vitest";
import { LDA } from "../../src/index.ts";
import { CONFIGURATIONS } from "../support/configurations.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { selectByIndex, toRowArrays } from "../support/tables.ts";

/** Each array is in the expected order of `classes`. */
const SORTED_LABELS: Record<string, (string | number | boolean)[]> = {
  "numbers by value": [2, 10, 100],
  "negative and fractional numbers": [-1, 0.5, 1],
  "large integers": [7, 2 ** 31, 2 ** 53],
  "strings by code unit": ["Z", "a", "é"],
  "numeric strings": ["10", "2", "9"],
  "Object.prototype property names": ["__proto__", "constructor", "toString"],
  booleans: [false, true],
};

describe.each(CONFIGURATIONS)("$name", ({ estimatorName, fit, table: { X, y, queries } }) => {
  test.each(Object.keys(SORTED_LABELS))("accepts %s", (name) => {
    const classes = SORTED_LABELS[name];
    // Reverse the classes, so that the order of first appearance differs from the sorted order.
    const indices = y.map((k) => classes.length - 1 - (k % classes.length));
    const [model, indexModel] = [fit(X, selectByIndex(classes, indices)), fit(X, indices)];
    expect(model.classes).toEqual(classes);
    expectClose(model.means, indexModel.means, 1e-14);
    if (estimatorName === "Fisher") return;
    const labels = selectByIndex(classes, indexModel.predict(queries));
    expect(model.predict(queries)).toEqual(labels);
    expect(model.score(queries, labels)).toBe(1);
    const { label, probabilities } = JSON.parse(JSON.stringify(model.classify(queries[0])));
    const classProbabilities = classes.map(
      (classLabel) => Object.getOwnPropertyDescriptor(probabilities, String(classLabel))?.value,
    );
    expect(label).toBe(labels[0]);
    expectClose(classProbabilities, toRowArrays(indexModel.predictProba(queries))[0], 1e-12);
  });

  test("accepts labels in any typed array", () => {
    for (const ArrayType of [Uint8Array, Int8Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array]) {
      const model = fit(X, ArrayType.from(y.map((k) => 100 - 40 * k)));
      expect(model.classes).toEqual([20, 60, 100]);
      expectClose(model.means, toRowArrays(fit().means).reverse(), 1e-14);
    }
  });

  test("reports the row index of a missing label, or one of another type", () => {
    for (const label of [null, undefined, NaN, "1", true, 2n ** 53n, {}, [1]]) {
      expectError(() => fit(X, y.with(13, label as number)), "INVALID_LABEL", /\b13\b/);
    }
    expectError(() => fit(X, Float64Array.from(y).fill(NaN, 13, 14)), "INVALID_LABEL", /\b13\b/);
    expectError(() => fit(X, y.map(String).with(0, null as any)), "INVALID_LABEL", /\b0\b/);
  });

  test("requires two classes, and more rows than classes", () => {
    expectError(
      () =>
        fit(
          X,
          y.map(() => "only"),
        ),
      "TOO_FEW_CLASSES",
    );
    expectError(() => fit(X.slice(0, 3), y.slice(0, 3)), "TOO_FEW_ROWS");
  });
});

describe("labels", () => {
  const { X, y } = createRandomTable({ rowCount: 30, columnCount: 2, classCount: 2, separation: 9 });

  test("zero and negative zero are one class", () => {
    expect(LDA.fit(X, y.with(0, -0)).classes).toEqual([0, 1]);
  });

  test("labels that are not an array are rejected", () => {
    for (const labels of [undefined, null, 3, new Set(y), y.join("")])
      expectError(() => LDA.fit(X, labels as any), "INVALID_LABEL");
  });

  test("score counts an unknown class as an error, and rejects labels of another type or length", () => {
    const model = LDA.fit(X, y);
    expect(model.score(X, y.with(0, 5))).toBe(29 / 30);
    expectError(() => model.score(X, y.map(String) as any), "INVALID_LABEL");
    expectError(() => model.score(X, y.with(3, null as any)), "INVALID_LABEL");
    expectError(() => model.score(X, y.slice(1)), "SHAPE_MISMATCH");
  });
});

import { describe, expect, test } from "vitest";
import { DiscriminantError, Fisher, LDA, QDA } from "../../src/index.ts";
import { computeModelOutput, ESTIMATORS } from "../support/configurations.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { selectByIndex } from "../support/tables.ts";

const { X, queries, ...table } = createRandomTable({ rowCount: 61, columnCount: 3, classCount: 3 });
const y = selectByIndex(["ash", "elm", "oak"], table.y);

const INVALID_PRIORS = [
  "uniform",
  0.5,
  null,
  [0.5, 0.5],
  [0.25, 0.25, 0.25, 0.25],
  [-0.2, 0.6, 0.6],
  [1, 1, 1],
  [0.33, 0.32, 0.32],
  [0, 0, 0],
  [NaN, 0.5, 0.5],
  ["0.2", 0.3, 0.5],
  [null, 0.5, 0.5],
  { ash: 0.5, elm: 0.5 },
  { ash: 0.2, elm: 0.3, oak: 0.5, yew: 0 },
];

describe.each(["LDA", "QDA", "Fisher"] as const)("options of %s", (estimatorName) => {
  const fitModel = (options?: any) => ESTIMATORS[estimatorName].fit(X, y, options);

  test("priors may be equal, in class order, or keyed by label", () => {
    expectClose(fitModel({ priors: "equal" }).priors, [1 / 3, 1 / 3, 1 / 3], 1e-15);
    for (const priors of [[0.2, 0.3, 0.5], Float64Array.of(0.2, 0.3, 0.5), { oak: 0.5, ash: 0.2, elm: 0.3 }]) {
      expectClose(fitModel({ priors }).priors, [0.2, 0.3, 0.5], 1e-15);
    }
  });

  test("priors that sum to within 0.02 of 1 are rescaled", () => {
    expectClose(fitModel({ priors: [0.33, 0.33, 0.33] }).priors, [1 / 3, 1 / 3, 1 / 3], 1e-15);
  });

  test("an option set to undefined uses its default", () => {
    const undefinedOptions = {
      priors: undefined,
      divisor: undefined,
      shrinkage: undefined,
      weights: undefined,
      features: undefined,
    };
    expect(computeModelOutput(fitModel(undefinedOptions), queries)).toEqual(computeModelOutput(fitModel(), queries));
  });

  test.each<[string, unknown[]]>([
    ["priors", INVALID_PRIORS],
    ["divisor", ["MLE", "biased", 1]],
    ["shrinkage", [-0.1, 1.1, NaN, "0.3", "ledoit_wolf", true, [0.1]]],
    ["target", ["scaled", 1]],
    ["diagonal", ["true", 1]],
    ["features", ["abc", [1, 2, 3], ["a", "a", "b"]]],
    ["pooling", estimatorName === "QDA" ? [-0.1, 1.1, NaN, "oas", true] : [0.5]],
    ["components", estimatorName === "Fisher" ? [0, -1, 1.5, 3, NaN, "2"] : estimatorName === "QDA" ? [1] : [3]],
    ["prior", ["equal"]],
    ["solver", ["svd"]],
    ["toString", [1]],
  ])("rejects an invalid `%s`, and names the option", (name, values) => {
    for (const value of values) expectError(() => fitModel({ [name]: value }), "INVALID_OPTION", name);
  });

  test("rejects options that are not an object", () => {
    for (const options of ["auto", 0.5, true]) expectError(() => fitModel(options), "INVALID_OPTION");
  });

  test("rejects `features` whose length differs from the column count", () => {
    expectError(() => fitModel({ features: ["a", "b"] }), "SHAPE_MISMATCH", "features");
  });
});

describe.each(["LDA", "QDA"] as const)("%s#with", (estimatorName) => {
  const model: any = ESTIMATORS[estimatorName].fit(X, y);

  test("rejects invalid priors, and options that require a refit", () => {
    for (const priors of INVALID_PRIORS) expectError(() => model.with({ priors }), "INVALID_OPTION", "priors");
    expectError(() => model.with({ shrinkage: 0.5 }), "INVALID_OPTION", "shrinkage");
  });

  test("rejects a threshold that is not a number", () => {
    const binaryModel = ESTIMATORS[estimatorName].fit(
      X,
      y.map((label) => label === "ash"),
    );
    for (const threshold of [NaN, "0.5", true])
      expectError(() => binaryModel.with({ threshold } as any), "INVALID_OPTION", "threshold");
  });

  test("preserves the settings that are not passed", () => {
    const derivedModel = model.with({ priors: [0.1, 0.1, 0.8] });
    expect(derivedModel.with({}).predictProba(queries)).toEqual(derivedModel.predictProba(queries));
    expectClose(derivedModel.mahalanobis(queries), model.mahalanobis(queries), 1e-12);
    expect(derivedModel).toBeInstanceOf(ESTIMATORS[estimatorName]);
  });

  test("rejects an `out` that is not a Float64Array", () => {
    for (const out of [new Int32Array(30), Array(30).fill(0)]) {
      expect(() => model.predictProba(queries, out)).toThrow(DiscriminantError);
    }
  });
});

test("priors are keyed by the string form of number and boolean labels", () => {
  expect(
    LDA.fit(
      X,
      table.y.map((k) => 10 - 4 * k),
      { priors: { 10: 0.5, 2: 0.25, 6: 0.25 } },
    ).priors,
  ).toEqual([0.25, 0.25, 0.5]);
  expect(LDA.fit(X, table.y.map(Boolean), { priors: { true: 0.25, false: 0.75 } }).priors).toEqual([0.75, 0.25]);
});

test("a model reports the settings it was fitted with", () => {
  const model = QDA.fit(X, y, { divisor: "mle", pooling: 0.25, shrinkage: 0.5, features: ["a", "b", "c"] });
  expect([model.divisor, model.pooling, model.shrinkage, model.features]).toEqual([
    "mle",
    0.25,
    [0.5, 0.5, 0.5],
    ["a", "b", "c"],
  ]);
  expect(QDA.fit(X, y).pooling).toBe(0);
  expect([model.target, LDA.fit(X, y, { target: "identity" }).target]).toEqual(["diagonal", "identity"]);
});

test("Fisher rejects more components than columns", () => {
  expectError(
    () =>
      Fisher.fit(
        X.map((row) => [row[0]]),
        y,
        { components: 2 },
      ),
    "INVALID_OPTION",
    "components",
  );
});

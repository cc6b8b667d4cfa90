import { describe, expect, test } from "vitest";
import { Fisher, LDA, loadModel, QDA } from "../../src/index.ts";
import { createModel } from "../../src/model/create-model.ts";
import { Model } from "../../src/model/model.ts";
import { CONFIGURATIONS, ESTIMATORS } from "../support/configurations.ts";
import { expectError } from "../support/expect.ts";
import { expectIdenticalModels } from "../support/models.ts";
import { createColumnNames, insertColumn, toRecords } from "../support/tables.ts";

function reverseKeys(_: string, value: unknown) {
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
  return isObject ? Object.fromEntries(Object.entries(value).reverse()) : value;
}

const ROUND_TRIPS: [string, (model: any) => unknown][] = [
  ["a JSON string", (model) => loadModel(JSON.stringify(model))],
  ["an object", (model) => loadModel(model.toJSON())],
  ["bytes with a byte order mark", (model) => loadModel(Buffer.from(`\ufeff${JSON.stringify(model)}`))],
  [
    "a string with a byte order mark and CRLF",
    (model) => loadModel(`\ufeff${JSON.stringify(model, null, 2).replaceAll("\n", "\r\n")}`),
  ],
  ["JSON with reordered keys", (model) => loadModel(JSON.stringify(model, reverseKeys))],
  ["a structured clone", (model) => createModel(structuredClone(Model.getParameters(model)))],
];

describe.each(CONFIGURATIONS)("$name", ({ estimatorName, fit, table }) => {
  test.each(ROUND_TRIPS)("is bit-identical after a round trip through %s", (_, copyModel) => {
    const model = fit();
    expectIdenticalModels(copyModel(model), model, estimatorName, table.queries);
  });

  test.each(ROUND_TRIPS)(
    "preserves feature names, ignored columns, warnings and settings through %s",
    (_, copyModel) => {
      const X = insertColumn(table.X, 1, () => 0.1);
      const features = createColumnNames(X[0].length).with(0, "size=large");
      const decisionSettings = {
        costs: [
          [0, 1, 2],
          [3, 0, 1],
          [9, 4, 0],
        ],
        abstain: { minProbability: 0.6, maxDistance: 80 },
        missing: "marginalize",
      };
      const model = fit(X, table.y.map(String), { features }).with({
        priors: [0.33, 0.11, 0.57],
        categories: { size: ["small", "large"] },
        ...(estimatorName !== "Fisher" && decisionSettings),
        ...(estimatorName !== "QDA" && { components: 1 }),
      });
      const queries = toRecords(insertColumn(table.queries, 1, () => 7)).map((row) => ({ ...row, size: "large" }));
      expect(model.warnings).not.toEqual([]);
      expectIdenticalModels(copyModel(model), model, estimatorName, queries);
    },
  );

  test("round-trips with every column ignored", () => {
    const model = fit(table.X.map((row) => row.map(() => 3)));
    expectIdenticalModels(loadModel(JSON.stringify(model)), model, estimatorName, table.queries);
  });

  test("shares no mutable state with the stored object", () => {
    const model = fit();
    const text = JSON.stringify(model);
    const stored = model.toJSON();
    const loaded = loadModel(stored);
    for (const array of [stored.classes, stored.priors, stored.means[0], stored.shrinkage]) array.fill(0.5);
    expect([JSON.stringify(model), JSON.stringify(loaded)]).toEqual([text, text]);
  });

  test("is accepted only by the fromJSON of its estimator", () => {
    const text = JSON.stringify(fit());
    for (const [name, estimator] of Object.entries(ESTIMATORS)) {
      if (name === estimatorName) expect(estimator.fromJSON(text) instanceof estimator).toBe(true);
      else expectError(() => estimator.fromJSON(text), "INVALID_MODEL", estimatorName.toLowerCase());
    }
  });
});

const ONE_COLUMN_ROWS = [[0], [1], [3], [6]];

test.each([[[false, true]], [[-1.5, 10]], [["10", "9"]], [["__proto__", "\ud800 é"]]])(
  "preserves the type of labels %j",
  (labels) => {
    const model = LDA.fit<any>(
      ONE_COLUMN_ROWS,
      [0, 0, 1, 1].map((k) => labels[k]),
    );
    expect(LDA.fromJSON(JSON.stringify(model)).predict([[0], [6]])).toEqual(labels);
  },
);

test("preserves the threshold", () => {
  const model = QDA.fit(ONE_COLUMN_ROWS, [0, 0, 1, 1]).with({ threshold: 1e6 });
  expect(QDA.fromJSON(JSON.stringify(model)).predict([[6]])).toEqual([0]);
});

test("preserves the sign of zero", () => {
  const model = LDA.fromParameters({
    classes: [0, 1],
    means: [
      [-0, 1],
      [0, 2],
    ],
    covariance: [
      [1, -0],
      [-0, 1],
    ],
  });
  const loaded = LDA.fromJSON(JSON.stringify(model));
  expect(loaded.means.data[0]).toBe(-0);
  expect(loaded.boundary()).toEqual(model.boundary());
});

test("a model that would exceed the maximum string length throws TOO_LARGE before serialization", () => {
  const { gaussians, ...rest } = Model.getParameters(Fisher.fit(ONE_COLUMN_ROWS, [0, 0, 1, 1]));
  const covariances = {
    size: 1,
    form: "diagonal",
    variances: Array(21_000_000).fill(Float64Array.of(1)),
  } as const;
  expectError(
    () => JSON.stringify(createModel({ ...rest, gaussians: { ...gaussians, covariances } })),
    "TOO_LARGE",
    "diagonal",
  );
});

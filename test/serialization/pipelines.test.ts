// Whole scikit-learn pipelines, and exports of an estimator's attributes that are hard to import or incomplete.
import { describe, expect, test } from "vitest";
import { DiscriminantError, fromSklearn, loadModel, QDA } from "../../src/index.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { loadFixture, splitTable } from "../support/fixtures.ts";
import { mutateRandomValue } from "../support/mutation.ts";
import { createRandom } from "../support/random.ts";
import { toRowArrays } from "../support/tables.ts";

const PIPELINES: any[] = loadFixture("sklearn-pipelines").cases;
const ATTRIBUTES: any[] = loadFixture("sklearn-attributes").cases;
const cloneCase = (cases: any[], name: string) => structuredClone(cases.find((entry) => entry.name === name));
const getTolerance = (name: string) => (name.includes("float32") ? 1e-5 : 1e-9);

describe.each(PIPELINES)("$name", ({ name, exported, queries, labels, expected }) => {
  test("has the outputs of the pipeline, also after saving", () => {
    const model: any = fromSklearn(JSON.stringify(exported));
    expect(model.predict(queries)).toEqual(labels);
    expect(queries.map((row) => model.predictOne(row))).toEqual(labels);
    for (const [method, rows] of Object.entries<number[][]>(expected)) {
      expectClose(model[method](queries), rows, getTolerance(name), method);
      for (const stored of [JSON.stringify(model), model.toBytes()])
        expect(loadModel(stored)[method](queries)).toEqual(model[method](queries));
    }
  });

  test("explains each row by its original columns", () => {
    const model = fromSklearn(exported);
    const [a, b] = [0, model.classes.length - 1];
    toRowArrays(model.predictLogProba(queries)).forEach((logProba, i) => {
      const { logOdds, contributions } = model.explain(queries[i], model.classes[a], model.classes[b]);
      expectClose(logOdds, logProba[b] - logProba[a]);
      expect(contributions).toHaveLength(model.means.cols);
    });
  });

  test("is imported or gets INVALID_MODEL after a random mutation", () => {
    const random = createRandom(name.length);
    const codes = Array.from({ length: 100 }, () => {
      try {
        return fromSklearn(mutateRandomValue(exported, random)) && "imported";
      } catch (error) {
        if (error instanceof DiscriminantError) return error.code;
        throw error;
      }
    });
    expect(new Set(codes)).toEqual(new Set(["imported", "INVALID_MODEL"]));
  });
});

test.each<[string, (exported: any) => unknown]>([
  ["scaler, PCA, LDA", ({ map }) => (map.origin[0] += 0.01)],
  ["scaler, whitened PCA, QDA", ({ map }) => (map.weights[1][2] *= 1.01)],
  ["max-abs, selection, QDA", ({ map }) => map.columns.reverse()],
  ["robust, power, PCA, selection", ({ powerTransform }) => (powerTransform.lambdas[1] += 0.01)],
  ["imputers and one-hot columns", ({ impute }) => (impute[3] += 1)],
  ["imputers and one-hot columns", ({ inputs }) => inputs[0].levels.reverse()],
])("the probes detect a changed step of %s (%#)", (name, changeStep) => {
  const { exported } = cloneCase(PIPELINES, name);
  changeStep(exported);
  expectError(() => fromSklearn(exported), "INVALID_MODEL", "probe row");
});

test("a pipeline reads only the named columns that it uses, and refuses what the source refuses", () => {
  const { exported, queries } = cloneCase(PIPELINES, "unknown levels are errors");
  const model = fromSklearn(exported);
  expect(model.features).toEqual(["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "sex=male"]);
  expect(model.settings).toEqual({ categories: { sex: ["female", "male"] } });
  expectError(() => model.predictOne({ ...queries[0], sex: "unknown" }), "INVALID_LABEL", "sex");
  expectError(() => model.predictOne({ ...queries[0], bill_depth_mm: null }), "NON_FINITE", { column: 1 });
  expectError(() => fromSklearn(exported, { features: [..."abcd"] }), "INVALID_OPTION", { parameter: "features" });
  expectError(() => fromSklearn(exported, { scaler: {} }), "INVALID_MODEL", "scaler");
  expectError(() => fromSklearn({ ...exported, version: 2 }), "INVALID_MODEL", "Upgrade");
  expectError(() => loadModel(exported), "INVALID_MODEL", "fromSklearn");
});

test("a full PCA leaves the covariances of the original columns, and a smaller one none", () => {
  const { train } = splitTable("wine");
  const rows = train.X.map((row) => [0, 1, 4, 7, 12].map((j) => row[j]));
  const imported = fromSklearn(cloneCase(PIPELINES, "scaler, full PCA, QDA").exported) as QDA;
  const fitted = QDA.fit(rows, train.y, { divisor: "mle" });
  expectClose(imported.covariances, fitted.covariances);
  expectClose(imported.logDensity(rows), fitted.logDensity(rows));

  const reduced = fromSklearn(cloneCase(PIPELINES, "scaler, whitened PCA, QDA").exported) as QDA;
  expect(reduced.toJSON().version).toBe(2);
  expectError(() => reduced.covariances, "INVALID_MODEL", "components");
  expectError(() => reduced.with({ missing: "marginalize" }), "INVALID_MODEL", "components");
});

describe("an export of attributes", () => {
  test.each(ATTRIBUTES.filter(({ refusal }) => !refusal))(
    "is imported: $name",
    ({ name, model, queries, predictProba }) => {
      // The covariance of the large table has a condition number of 1e17.
      const tolerance = name.includes("large") ? 1e-6 : getTolerance(name);
      expectClose(fromSklearn(new TextEncoder().encode(model)).predictProba(queries), predictProba, tolerance);
    },
  );

  test.each(ATTRIBUTES.filter(({ refusal }) => refusal))("is refused: $name", ({ model, scaler, refusal }) => {
    expectError(() => fromSklearn(model, { scaler }), "INVALID_MODEL", refusal);
  });

  test("keeps the covariance of a fit in float32", () => {
    const { model } = cloneCase(ATTRIBUTES, "float32 with a covariance");
    expectClose((fromSklearn(model) as any).covariance, JSON.parse(model).covariance_);
  });

  test("keeps labels that spell Python's constants", () => {
    const labels = ["-Infinity", 'NaN"\\', "a NaN"];
    const text = cloneCase(ATTRIBUTES, "a zero prior").model.replace(/\["setosa".*?\]/, JSON.stringify(labels));
    expect(fromSklearn(text).classes).toEqual(labels);
  });
});

test('QDA with "ledoit-wolf" and the identity target is that with covariance_estimator=LedoitWolf()', () => {
  const { train, queries } = splitTable("crabs");
  const model = QDA.fit(train.X, train.y, { shrinkage: "ledoit-wolf", target: "identity", divisor: "mle" });
  expectClose(model.predictProba(queries), cloneCase(ATTRIBUTES, "QDA with Ledoit-Wolf").predictProba);
});

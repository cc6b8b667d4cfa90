import { describe, expect, test } from "vitest";
import { fromMASS, fromSklearn, loadModel, QDA } from "../../src/index.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { loadFixture, loadTable } from "../support/fixtures.ts";
import { toRowArrays } from "../support/tables.ts";

const SKLEARN_EXPORTS = loadFixture("sklearn-exports");
const MASS_EXPORTS = loadFixture("mass-exports");
const cloneCase = (fixture: any, name: string) =>
  structuredClone(fixture.cases.find((fixtureCase: any) => fixtureCase.name === name));

const CASES = [
  ...SKLEARN_EXPORTS.cases.map((fixtureCase: any) => ({
    ...fixtureCase,
    importModel: () => fromSklearn(fixtureCase.model, { scaler: fixtureCase.scaler }),
  })),
  ...MASS_EXPORTS.cases.map((fixtureCase: any) => ({
    ...fixtureCase,
    importModel: () => fromMASS(JSON.stringify(fixtureCase.model)),
  })),
];

describe.each(CASES)(
  "$name",
  ({ name, importModel, queries, labels, expected, distances: hasCovariance, firstAxis }) => {
    test("matches the outputs of the exporting library", () => {
      const model = importModel();
      expect(model.predict(queries)).toEqual(labels);
      for (const [method, expectedRows] of Object.entries<number[][]>(expected)) {
        const hasReversedClasses = name.includes("another order") && method === "predictProba";
        const tolerance = name.includes("single precision") ? 1e-5 : 1e-9;
        expectClose(
          model[method](queries),
          hasReversedClasses ? expectedRows.map((row) => row.toReversed()) : expectedRows,
          tolerance,
          method,
        );
      }
      if (firstAxis) expectClose(model.with({ components: 1 }).predictProba(queries), firstAxis);
    });

    test("has bit-identical outputs after save and load", () => {
      const model = importModel();
      const loaded: any = loadModel(JSON.stringify(model));
      for (const method of Object.keys(expected)) expect(loaded[method](queries)).toEqual(model[method](queries));
    });

    test("explains a row", () => {
      const model = importModel();
      const [logProba] = toRowArrays(model.predictLogProba([queries[0]]));
      expectClose(model.explain(queries[0], ...model.classes.slice(0, 2)).logOdds, logProba[1] - logProba[0]);
    });

    test(
      hasCovariance ? "supports the calls that need a covariance" : "rejects the calls that need a covariance",
      () => {
        const model = importModel();
        const covarianceCalls = [
          () => model.mahalanobis(queries),
          () => model.logDensity(queries),
          () => model.with({ missing: "marginalize" }),
          () => model.with({ abstain: { maxDistance: 9 } }),
        ];
        for (const covarianceCall of covarianceCalls) {
          if (hasCovariance) expect(covarianceCall).not.toThrow();
          else expectError(covarianceCall, "INVALID_MODEL", "covariance");
        }
      },
    );
  },
);

test("an imported QDA with a scaler has the densities of a fit on the unscaled rows", () => {
  const { X, y } = loadTable("wine");
  const isTrainingRow = (_: unknown, i: number) => i % 3 !== 2;
  const rows = X.filter(isTrainingRow).map((row) => [0, 1, 4, 7, 12].map((j) => row[j]));
  const { model, scaler } = cloneCase(SKLEARN_EXPORTS, "QDA, scaler and names");
  const fittedModel = QDA.fit(rows, y.filter(isTrainingRow), { divisor: "mle" });
  expectClose(fromSklearn(model, { scaler }).logDensity(rows), fittedModel.logDensity(rows));
});

test("counts come from MASS, and scikit-learn has none", () => {
  const { model } = cloneCase(MASS_EXPORTS, "qda");
  const counts = model.lev.map((_: string, k: number) => 10 + k);
  const imported = fromMASS({ ...model, counts });
  expect(imported.counts).toEqual(imported.classes.map((label) => counts[model.lev.indexOf(label)]));
  expect(fromSklearn(cloneCase(SKLEARN_EXPORTS, "QDA").model).counts).toBeUndefined();
});

test("components selects the leading imported axes", () => {
  const { model, queries, expected } = cloneCase(MASS_EXPORTS, "lda");
  const firstAxisScores = expected.transform.map((row: number[]) => row.slice(0, 1));
  expectClose(
    (fromMASS(model) as any).with({ components: 1, priors: [0.8, 0.1, 0.1] }).transform(queries),
    firstAxisScores,
  );
});

describe("feature names", () => {
  const { model, scaler } = cloneCase(SKLEARN_EXPORTS, "LDA svd, scaler and names");
  const sourceFeatures: string[] = scaler.feature_names_in_;

  test("come from the export, or from the features option", () => {
    expect(fromSklearn(model).features).toBeUndefined();
    expect(fromSklearn(model, { scaler, features: sourceFeatures.with(0, "strength") }).features).toEqual(
      sourceFeatures.with(0, "strength"),
    );
    expect(fromMASS(cloneCase(MASS_EXPORTS, "lda, a factor among the terms").model).features).toEqual([
      "sexM",
      "FL",
      "CW",
    ]);
    expect(fromMASS(cloneCase(MASS_EXPORTS, "lda, no names").model, { features: [..."abcd"] }).features).toEqual([
      ..."abcd",
    ]);
  });

  test("are rejected when their count or order differs from the export", () => {
    expectError(
      () => fromSklearn(model, { features: ["a"] }),
      "INVALID_OPTION",
      { parameter: "features", expected: 5, received: 1 },
      "one entry per column",
    );
    expectError(
      () => fromSklearn(model, { scaler, features: sourceFeatures.toReversed() }),
      "INVALID_OPTION",
      "proline",
      "order",
    );
  });
});

describe("a scaler exported without with_mean", () => {
  const importModel = ({ model, scaler }: any) => fromSklearn(model, { scaler: { ...scaler, with_mean: undefined } });

  test.each(["LDA svd, scaler and names", "LDA eigen, scaler without mean"])(
    "is accepted when the class means determine it: %s",
    (name) => {
      const fixtureCase = cloneCase(SKLEARN_EXPORTS, name);
      expectClose(importModel(fixtureCase).predictProba(fixtureCase.queries), fixtureCase.expected.predictProba);
    },
  );

  test("is rejected when the class means do not determine it", () => {
    expectError(
      () => importModel(cloneCase(SKLEARN_EXPORTS, "LDA eigen, scaler without mean, priors")),
      "INVALID_MODEL",
      "with_mean",
    );
  });
});

test.each<[string, (model: any) => unknown, string]>([
  ["LDA svd", (model) => (model.intercept_[1] += 0.5), "intercept_"],
  ["LDA svd, two classes", (model) => (model.coef_[0][1] *= 1.1), "coef_"],
  ["LDA lsqr", (model) => (model.priors_ = [0.7, 0.1, 0.1, 0.1]), "priors_"],
  ["LDA eigen", (model) => model.intercept_.fill(-1e31), "posteriors are rounding error"],
  ["LDA eigen", (model) => model.means_.pop(), "means_"],
  ["LDA eigen", (model) => (model.classes_[1] = model.classes_[0]), "classes_[1]: expected distinct labels"],
  ["LDA eigen", (model) => delete model.coef_, "coef_"],
  ["QDA", (model) => (model.scalings_[2][4] = 0), "scalings_[2][4]"],
  ["QDA", (model) => model.rotations_[1].pop(), "rotations_[1]"],
])("a mutated export of %s is rejected (%#)", (name, mutateModel, fragment) => {
  const { model } = cloneCase(SKLEARN_EXPORTS, name);
  mutateModel(model);
  expectError(() => fromSklearn(model), "INVALID_MODEL", fragment);
});

test("a scaler other than StandardScaler is rejected", () => {
  const scaler = { min_: [0, 0, 0, 0, 0], scale_: [1, 1, 1, 1, 1] };
  expectError(
    () => fromSklearn(cloneCase(SKLEARN_EXPORTS, "QDA").model, { scaler }),
    "INVALID_MODEL",
    "StandardScaler",
  );
});

test("a MASS export is rejected for rounded values, empty levels, or an inconsistent determinant", () => {
  for (const fields of MASS_EXPORTS.rounded) expectError(() => fromMASS(fields), "INVALID_MODEL", "rounded", "digits");
  const { model } = cloneCase(MASS_EXPORTS, "qda");
  expectError(() => fromMASS({ ...model, lev: [...model.lev, "other"] }), "INVALID_MODEL", "names(fit$prior)");
  expectError(() => fromMASS({ ...model, ldet: model.ldet.toReversed() }), "INVALID_MODEL", "ldet");
  expectError(
    () => fromMASS({ ...model, ldet: undefined }),
    "INVALID_MODEL",
    { expected: "an array" },
    "ldet, received undefined",
  );
});

test("a MASS fit of columns in very small units is not taken for a rounded one", () => {
  const fields = { lev: ["a", "b"], prior: [0.5, 0.5], means: [[0], [3e-13]], scaling: [[1e13 / 3]] };
  // The means are one standard deviation apart.
  expectClose(fromMASS(fields).logLikelihoodRatio([[0]]), [-0.5]);
});

test("a MASS fit with duplicate column names has no features", () => {
  const { model, queries } = cloneCase(MASS_EXPORTS, "lda, no names");
  const imported = fromMASS({ ...model, features: ["a", "b", "", ""] });
  expect(imported.features).toBeUndefined();
  expect(imported.predictProba(queries)).toEqual(fromMASS(model).predictProba(queries));
});

test("loadModel names the import function for a scikit-learn or MASS export", () => {
  expectError(() => loadModel(SKLEARN_EXPORTS.cases[0].model), "INVALID_MODEL", "fromSklearn");
  expectError(() => loadModel(MASS_EXPORTS.cases[0].model), "INVALID_MODEL", "fromMASS");
});

// The product of every configuration, input form and driver. To add one, add an entry to its table in this directory.
import { afterAll, describe, expect, test } from "vitest";
import { loadModel } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { computeModelOutput, ESTIMATORS } from "../support/configurations.ts";
import {
  expectClose,
  expectRejection,
  expectSamePosteriors,
  getWarningCodes,
  type ErrorMatcher,
} from "../support/expect.ts";
import { expectFisherSolution, expectIdenticalModels } from "../support/models.ts";
import { createColumnNames, mutateRecursively, replaceElement, selectByIndex, type Rows } from "../support/tables.ts";
import {
  computeReferenceOutputs,
  CONFORMANCE_CONFIGURATIONS,
  fitReference,
  getExpectedWarningCodes,
  getReferenceOptions,
  type ConformanceConfiguration,
  type FitOptions,
} from "./configurations.ts";
import { FIT_DRIVERS, FOLD_COUNT, pool, SCORING_DRIVERS, VALIDATION_DRIVERS, type Driver } from "./drivers.ts";
import { ARRAY_FORM, INPUT_FORMS, type InputForm } from "./input-forms.ts";

afterAll(() => pool.close());

/** Returns a function that calls `compute` on its first call only, so that filtered-out tests compute nothing. */
function memoizeResult<T>(compute: () => T): () => T {
  let result: T | undefined;
  return () => (result ??= compute());
}

/** Returns the quantized table and its expected results. All input forms with the same quantizer share them. */
function createBaseline(configuration: ConformanceConfiguration, quantize: InputForm["quantize"]) {
  const { estimatorName, fit, options, table } = configuration;
  const [X, queries] = [table.X, table.queries].map((rows) => rows.map((row) => row.map(quantize)));
  const { y } = table;
  const getModel = memoizeResult(() => fit(X));
  const getOutputs = memoizeResult(() => computeReferenceOutputs(configuration, getModel(), { X, y, queries }));

  /** The result of `crossValidate` on arrays, and each row's posteriors from a reference fit on the other folds. */
  const getValidation = memoizeResult(async () => {
    const result = await VALIDATION_DRIVERS[0].run(estimatorName, X, y, options);
    const references = createRange(FOLD_COUNT).map((foldIndex) => {
      const trainingIndices = createRange(X.length).filter((i) => result.fold[i] !== foldIndex);
      const subset = { X: selectByIndex(X, trainingIndices), y: selectByIndex(y, trainingIndices) };
      const overrides = { weights: options.weights && selectByIndex(options.weights, trainingIndices) };
      return fitReference(configuration, fit(subset.X, subset.y, overrides), subset, overrides);
    });
    return { result, posteriors: X.map((row, i) => references[result.fold[i]].predictProba([row])[0]) };
  });
  return { X, y, queries, getModel, getOutputs, getValidation };
}

/** Asserts that `run` rejects the invalid values of `form` in the first, an interior and the last element of `rows`. */
async function expectInvalidValuesRejected(
  { usesWorkers, isSingleRow }: Driver,
  form: InputForm,
  rows: Rows,
  run: (table: any) => Promise<unknown>,
) {
  const locations = [
    { row: 0, column: 0 },
    { row: 4, column: 3 },
    { row: rows.length - 1, column: rows[0].length - 1 },
  ];
  for (const [locationIndex, { row, column }] of locations.entries()) {
    const matchers: ErrorMatcher[] = [new RegExp(form.hasFeatureNames ? `x${column}\\b` : `column ${column}\\b`, "i")];
    if (!isSingleRow) matchers.push(new RegExp(`row ${row}\\b`, "i"));
    // A worker round trip is slow, so those drivers get each value at one location only.
    const values = form.invalidValues.filter((_, i) => !usesWorkers || i % locations.length === locationIndex);
    for (const value of values) {
      const table = form.convertRows(replaceElement(rows, row, column, value));
      await expectRejection(run(table), "NON_FINITE", ...matchers);
    }
  }
}

describe.each(CONFORMANCE_CONFIGURATIONS)("$name", (configuration) => {
  const { estimatorName, options } = configuration;
  const baselines = new Map<InputForm["quantize"], ReturnType<typeof createBaseline>>();

  describe.each(INPUT_FORMS)("$name", (form) => {
    const { X, y, queries, getModel, getOutputs, getValidation } = baselines.getOrInsertComputed(form.quantize, () =>
      createBaseline(configuration, form.quantize),
    );
    const features = createColumnNames(X[0].length);
    const createArguments = (): [any, number[], FitOptions] => [form.convertRows(X), [...y], structuredClone(options)];
    const registerInvalidValueTest = (run: () => Promise<void>) => {
      if (form.invalidValues.length > 0) test("reports the location of an invalid value", run);
    };

    const fitDrivers = FIT_DRIVERS.filter(
      (driver) => driver.supportsConfiguration(configuration) && (!driver.usesFile || form === ARRAY_FORM),
    );
    describe.each(fitDrivers)("$name", (driver) => {
      const { run, tolerance, usesFile } = driver;
      const getDriverModel = memoizeResult(() => run(estimatorName, ...createArguments()));

      test("matches the reference, and fit on arrays", async () => {
        const model = await getDriverModel();
        expect(model).toBeInstanceOf(ESTIMATORS[estimatorName]);
        expect(model.classes).toEqual([0, 1, 2]);
        expect(model.features).toEqual(form.hasFeatureNames || usesFile ? features : undefined);
        expect(getWarningCodes(model)).toEqual(getExpectedWarningCodes(configuration));
        for (const name of ["priors", "means", "shrinkage"]) {
          expectClose(model[name], getModel()[name], tolerance, name);
        }
        const output = computeModelOutput(model, form.convertRows(queries));
        expectClose(output, computeModelOutput(getModel(), queries), tolerance);
        for (const [method, expected] of Object.entries(getOutputs())) {
          expectClose(model[method](queries), expected, 1e-10, method);
        }
        if (estimatorName === "Fisher") expectFisherSolution(model, X, y, getReferenceOptions(configuration, model));
      });

      test("returns a model that is bit-identical after save and load", async () => {
        const model = await getDriverModel();
        expectIdenticalModels(loadModel(JSON.stringify(model)), model, estimatorName, queries);
      });

      if (usesFile) return;

      test("is deterministic, and neither mutates nor retains its arguments", async () => {
        const args = createArguments();
        const model = await run(estimatorName, ...args);
        expect(args).toEqual(createArguments());
        mutateRecursively(args);
        expect(JSON.stringify(model)).toBe(JSON.stringify(await getDriverModel()));
        expect(computeModelOutput(model, queries)).toEqual(computeModelOutput(await getDriverModel(), queries));
      });

      registerInvalidValueTest(() =>
        expectInvalidValuesRejected(driver, form, X, (table) => run(estimatorName, table, y, options)),
      );
    });

    const validationDrivers = VALIDATION_DRIVERS.filter((driver) => driver.supportsConfiguration(configuration));
    describe.each(validationDrivers)("$name", (driver) => {
      const { run } = driver;

      test("matches the reference in each fold, and crossValidate on arrays, without mutating its arguments", async () => {
        const args = createArguments();
        const result = await run(estimatorName, ...args);
        const expected = await getValidation();
        expectSamePosteriors(result.proba, expected.posteriors);
        expect(result).toEqual(expected.result);
        expect(args).toEqual(createArguments());
      });

      registerInvalidValueTest(() =>
        expectInvalidValuesRejected(driver, form, X, (table) => run(estimatorName, table, y, options)),
      );
    });

    // By default the posteriors of float32 rows are computed in float32, which test/precision covers.
    const precision = form.quantize === Math.fround ? "double" : "auto";
    const getScoringModel = memoizeResult(() =>
      configuration.fit(X, y, form.hasFeatureNames ? { features } : {}).with({ precision }),
    );
    const scoringDrivers = SCORING_DRIVERS.filter((driver) => driver.getMethods(estimatorName).length > 0);
    describe.each(scoringDrivers)("$name", (driver) => {
      const { run, getMethods } = driver;

      test("matches the reference, and batch scoring of arrays, without mutating the table", async () => {
        const table = form.convertRows(queries);
        for (const method of getMethods(estimatorName)) {
          const output = await run(getScoringModel(), method, table, form);
          expectClose(output, getOutputs()[method], 1e-10, method);
          expectClose(output, getModel()[method](queries), 1e-12, method);
        }
        expect(table).toEqual(form.convertRows(queries));
      });

      registerInvalidValueTest(async () => {
        for (const method of getMethods(estimatorName)) {
          const scoreTable = (table: unknown) => run(getScoringModel(), method, table, form);
          await expectInvalidValuesRejected(driver, form, queries, scoreTable);
        }
      });
    });
  });
});

import * as fc from "fast-check";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readDataset } from "../../src/csv/index.ts";
import { LDA } from "../../src/index.ts";
import { analyze, stepwise, type Analysis } from "../../src/report/index.ts";
import { computeChiSquareTest } from "../../src/report/statistics/distributions.ts";
import { expectErrorDetails } from "../csv/support.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { loadFixture, loadTable, type TableName } from "../support/fixtures.ts";
import { createRandomTable, createRandom } from "../support/random.ts";

const fixture = loadFixture("report");
const iris = loadTable("iris");
const getOmittedParts = ({ omitted }: Analysis) => omitted.map(({ part }) => part).sort();
const getFields = (list: any[] | undefined, name: string) => list!.map((item) => item[name]);

/** Compares p-values by their logarithms, so that 1e-112 is distinguished from 0. */
function expectSameP(actual: number[], expected: number[]) {
  expectClose(actual.map(Math.log), expected.map(Math.log), 1e-8, "log p");
}

function expectTables(actual: Analysis, expected: any) {
  const pairs = {
    counts: getFields(actual.groups, "count"),
    means: getFields(actual.groups, "means"),
    deviations: getFields(actual.groups, "deviations"),
    f: getFields(actual.univariate, "f"),
    eigenvalues: actual.eigenvalues,
    canonicalCorrelations: actual.canonicalCorrelations!,
    ...actual.coefficients,
    structure: actual.structure,
    centroids: actual.centroids,
    distances: actual.distances,
    functionWeights: actual.classificationFunctions!.weights,
    functionConstants: actual.classificationFunctions!.constants,
    resubstitution: actual.resubstitution.confusion,
    leaveOneOut: actual.validation!.confusion,
    suspects: getFields(actual.suspects, "row"),
  };
  for (const [name, value] of Object.entries(pairs)) expectClose(value, expected[name], 1e-7, name);
  for (const name of ["lambda", "chiSquare", "df"])
    expectClose(getFields(actual.wilks, name), getFields(expected.wilks, name), 1e-8, name);
  expectSameP(getFields(actual.univariate, "p"), expected.fP);
  const isRepresentable = (p: number) => p > 1e-300;
  expectSameP(
    getFields(actual.wilks, "p").filter(isRepresentable),
    getFields(expected.wilks, "p").filter(isRepresentable),
  );
  if (!expected.boxM) return expect(getOmittedParts(actual)).toEqual(["boxM"]);
  const { m, chiSquare, df, p } = actual.boxM!;
  expectClose([m, chiSquare, df], [expected.boxM.m, expected.boxM.chiSquare, expected.boxM.df], 1e-8, "Box's M");
  expectSameP([p].filter(isRepresentable), [expected.boxM.p].filter(isRepresentable));
}

describe("against R and MASS", () => {
  test.each(Object.keys(fixture.tables))("%s", (name) => {
    const { X, y } = loadTable(name as TableName);
    expectTables(analyze(X, y), fixture.tables[name]);
  });

  test("chi-square tails, from 1 to 300,000 degrees of freedom", () => {
    const actual = fixture.tails.map(({ chiSquare, df }: any) => computeChiSquareTest(chiSquare, df).p);
    expectSameP(actual, getFields(fixture.tails, "p"));
    expect([computeChiSquareTest(0, 3).p, computeChiSquareTest(Infinity, 3).p]).toEqual([1, 0]);
  });

  test("penguins, with indicator columns", () => {
    const text = readFileSync(new URL("../../data/penguins.csv", import.meta.url), "utf8");
    const { X, y, features } = readDataset(text, { label: "species" });
    expectTables(analyze(X, y, { features }), fixture.penguins);
  });
});

describe("stepwise", () => {
  test.each(fixture.stepwise as any[])("$table: the steps of klaR's greedy.wilks", ({ table, enter, ...expected }) => {
    const { X, y, features } = loadTable(table);
    const { steps } = stepwise(X, y, { enter, remove: 1, features });
    expect(getFields(steps, "column")).toEqual(expected.columns);
    expect(steps[0].feature).toBe(features[expected.columns[0]]);
    expectClose([getFields(steps, "lambda"), getFields(steps, "f")], [expected.lambda, expected.f], 1e-8);
  });

  test("a column that later ones make redundant is removed", () => {
    const random = createRandom(3);
    const y = Array.from({ length: 400 }, (_, i) => i % 2);
    const X = random
      .nextNormalRows(400, 3)
      .map(([a, b, noise], i) => [a + b + 2 * y[i] + 0.8 * noise, a + y[i], b + y[i]]);
    const { steps, selected } = stepwise(X, y);
    expect([steps[0].column, steps.at(-1)!.action, selected]).toEqual([0, "remove", [1, 2]]);
    const direct = analyze(
      X.map((row) => row.slice(1)),
      y,
    );
    expectClose(steps.at(-1)!.lambda, direct.wilks![0].lambda);
  });

  test("copies and constants never enter; a perfect separator enters alone", () => {
    expect(
      stepwise(
        iris.X.map((row) => [0.1, ...row, 3 * row[2]]),
        iris.y,
      ).selected,
    ).toEqual([1, 2, 3, 4]);
    const separable = iris.X.map((row, i) => [...row, iris.y[i].length / 10]);
    expect(stepwise(separable, iris.y)).toMatchObject({ selected: [4], steps: [{ lambda: 0, p: 0 }] });
  });

  test("on noise, selection inflates training accuracy but not held-out accuracy", () => {
    const y = Array.from({ length: 80 }, (_, i) => i % 2);
    const { resubstitution, validation } = analyze(createRandom(5).nextNormalRows(80, 300), y, {
      stepwise: { enter: 0.02 },
    });
    expect(resubstitution.accuracy).toBeGreaterThan(0.85);
    expect(validation).toMatchObject({ method: "cross-validation", folds: 10 });
    expect(validation!.accuracy).toBeLessThan(0.68);
  });
});

describe("parts that the data cannot support are omitted, with a reason", () => {
  const testParts = ["boxM", "canonicalCorrelations", "wilks"];

  test("a wide table is cross-validated and has no tests", () => {
    const { X, y } = loadTable("mayonnaise");
    const analysis = analyze(X, y);
    expect([getOmittedParts(analysis), analysis.wilks, analysis.boxM]).toEqual([testParts, undefined, undefined]);
    expect(analysis.validation!.method).toBe("cross-validation");
    expect(analysis.univariate).toHaveLength(X[0].length);
  });

  test("shrunk and diagonal fits have no tests, and their functions give the model's labels", () => {
    for (const options of [{ shrinkage: 0.4 }, { diagonal: true, priors: [0.1, 0.1, 0.8] }]) {
      const analysis = analyze(iris.X, iris.y, options);
      expect(getOmittedParts(analysis)).toEqual(testParts);
      const { weights, constants } = analysis.classificationFunctions!;
      const labels = iris.X.map((row) => {
        const values = constants.map((constant, k) => row.reduce((sum, x, j) => sum + x * weights[j][k], constant));
        return analysis.classes[values.indexOf(Math.max(...values))];
      });
      expect(labels).toEqual(LDA.fit(iris.X, iris.y, options).predict(iris.X));
    }
  });

  test("QDA keeps the tests and has no linear functions", () => {
    const analysis = analyze(iris.X, iris.y, { model: "qda" });
    expect(getOmittedParts(analysis)).toEqual(["classificationFunctions"]);
    expectClose(analysis.boxM!.m, fixture.tables.iris.boxM.m);
  });

  test("a class of one row has no deviations and omits Box's M", () => {
    const analysis = analyze([...iris.X, [5, 3, 3, 1]], [...iris.y, "alone"]);
    expect(analysis.groups[0].deviations).toEqual([NaN, NaN, NaN, NaN]);
    expect(analysis.omitted.find(({ part }) => part === "boxM")!.reason).toContain('"alone"');
  });
});

describe("properties", () => {
  const getTestValues = ({ wilks, boxM }: Analysis) => [...wilks!.flatMap(Object.values), ...Object.values(boxM!)];

  test("constant and dependent columns, priors and the divisor change no test", () => {
    const plain = getTestValues(analyze(iris.X, iris.y));
    const padded = analyze(
      iris.X.map((row) => [0.1, ...row, row[0] - row[1]]),
      iris.y,
    );
    expectClose(getTestValues(padded), plain, 1e-7);
    expect(padded.univariate[0].f).toBeNaN();
    expectClose(getTestValues(analyze(iris.X, iris.y, { priors: [0.8, 0.1, 0.1], divisor: "mle" })), plain);
  });

  test("a weight counts as that many copies", () => {
    const weights = iris.y.map((_, i) => i % 4);
    const repeatRows = <T>(rows: T[]) => rows.flatMap((row, i) => Array.from({ length: weights[i] }, () => row));
    const summarizeAnalysis = (a: Analysis) => [
      getTestValues(a),
      getFields(a.univariate, "f"),
      a.structure,
      a.resubstitution.confusion,
      a.rows,
    ];
    const weighted = analyze(iris.X, iris.y, { weights });
    expectClose(summarizeAnalysis(weighted), summarizeAnalysis(analyze(repeatRows(iris.X), repeatRows(iris.y))));
    expect(getFields(weighted.suspects, "label")).toEqual(weighted.suspects.map(({ row }) => iris.y[row]));
  });

  test("units and offsets do not affect unitless statistics", () => {
    const getUnitlessValues = (a: Analysis) => [
      getTestValues(a),
      a.structure,
      a.coefficients.standardized,
      a.centroids,
      a.distances,
    ];
    const property = fc.property(
      fc.nat(),
      fc.integer({ min: 1, max: 40 }),
      fc.integer({ min: 2, max: 5 }),
      (seed, cols, classes) => {
        const { X, y } = createRandomTable({ rowCount: 60 * classes, columnCount: cols, classCount: classes, seed });
        const rescaled = X.map((row) => row.map((x, j) => (x + 1000) * 10 ** ((j % 13) - 6)));
        expectClose(getUnitlessValues(analyze(rescaled, y)), getUnitlessValues(analyze(X, y)), 1e-6);
      },
    );
    return fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test("a wrong label is the first suspect, with its line", () => {
    const lines = iris.y.map((_, i) => i + 2);
    const [first] = analyze(iris.X, iris.y.with(7, "virginica"), { lines }).suspects;
    expect(first).toMatchObject({ row: 7, line: 9, label: "virginica", predicted: "setosa" });
  });

  test("a large table keeps a sample of points that includes its rare class", () => {
    const { X, y } = createRandomTable({ rowCount: 20_000, columnCount: 3, classCount: 2 });
    const { points, sampled } = analyze(X, y.fill(2, 0, 5)).figures.plane!;
    expect([sampled, points.length <= 3100, points.filter(([, , k]) => k === 2).length]).toEqual([true, true, 5]);
  });
});

test("invalid input throws with the parameter's name", () => {
  const { X, y } = iris;
  const expectInvalidOption = (action: () => unknown, parameter: string, expectedText = parameter) =>
    expectErrorDetails(action, "INVALID_OPTION", { parameter }, expectedText);
  expectInvalidOption(() => analyze(X, y, { folds: 3 } as any), "folds");
  expectInvalidOption(() => analyze(X, y, { model: "svm" as any }), "model", "svm");
  expectInvalidOption(() => analyze(X, y, { validation: "all" as any }), "validation");
  expectInvalidOption(() => analyze(X, y, { validation: 1 }), "validation");
  expectInvalidOption(() => analyze(X, y, { stepwise: true, validation: "leave-one-out" }), "validation", "folds");
  expectInvalidOption(() => analyze(X, y, { groups: [1] }), "groups");
  expectInvalidOption(() => analyze(X, y, { lines: [1] }), "lines");
  expectInvalidOption(() => stepwise(X, y, { enter: 0.2, remove: 0.1 }), "remove");
  expectError(() => analyze(X, y, { seed: 0.5 }), "INVALID_OPTION", "seed");
  expectError(() => analyze(X.with(3, [1, NaN, 1, 1]), y), "NON_FINITE", { row: 3, column: 1 }, "row 3");
  expectErrorDetails(() => stepwise(X, [...y].fill("one")), "TOO_FEW_CLASSES", { parameter: "y", received: 1 });
});

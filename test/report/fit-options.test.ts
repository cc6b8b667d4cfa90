// The report under the options `powerTransform`, `select`, `robust`, `missing` and `model: "auto"`.
import { describe, expect, test } from "vitest";
import { crossValidate, LDA, QDA, selectModel } from "../../src/index.ts";
import { analyze, renderHtml, renderText, type Analysis, type AnalyzeOptions } from "../../src/report/index.ts";
import { computeRobustWeights } from "../../src/report/statistics/robust.ts";
import { readSample } from "../../src/report/statistics/sample.ts";
import { computeDotProduct, computeSum, createRange } from "../support/algebra.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { loadTable } from "../support/fixtures.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { computeClassMoments } from "../support/reference.ts";
import { formatCsv } from "../support/samples.ts";
import { runJsonCommand } from "../support/subprocess.ts";
import { findArgMax, insertColumn, replaceElement, toRowArrays, type Rows } from "../support/tables.ts";

const { X, y } = createRandomTable({ rowCount: 150, columnCount: 5, classCount: 3 });
const skewed = X.map((row) => row.with(1, Math.exp(row[1])).with(3, -Math.exp(row[3])));

function removeValues(rows: Rows, fraction: number): Rows {
  const random = createRandom(4);
  return rows.map((row) => row.map((value) => (random.nextUniform() < fraction ? NaN : value)));
}

function applyYeoJohnson(x: number, lambda: number): number {
  return x >= 0 ? ((1 + x) ** lambda - 1) / lambda : -((1 - x) ** (2 - lambda) - 1) / (2 - lambda);
}

function expectSameTables(actual: Analysis, expected: Analysis) {
  const listTables = (analysis: Analysis) => [
    ...[
      analysis.eigenvalues,
      analysis.structure,
      analysis.centroids,
      analysis.distances,
      analysis.resubstitution.confusion,
    ],
    ...Object.values(analysis.coefficients),
    ...Object.values(analysis.classificationFunctions ?? {}),
    analysis.univariate.map(({ f }) => f),
    [analysis.boxM!.m, analysis.wilks![0].lambda],
    analysis.figures.plane!.points,
  ];
  expectClose(listTables(actual), listTables(expected), 1e-8);
}

function predictByFunctions({ classificationFunctions, classes }: Analysis, rows: Rows) {
  const { weights, constants } = classificationFunctions!;
  const scoreClass = (row: number[], k: number) =>
    constants[k] +
    computeDotProduct(
      row,
      weights.map((classWeights) => classWeights[k]),
    );
  return rows.map((row) => classes[findArgMax(classes.map((_, k) => scoreClass(row, k)))]);
}

describe.each([LDA, QDA] as (typeof LDA)[])("$kind", (estimator) => {
  const model = estimator.kind;

  test("powerTransform gives the analysis of the transformed table, with class means in the original units", () => {
    const analysis = analyze(skewed, y, { model, powerTransform: true });
    const { origin, scale, lambdas } = estimator.fit(skewed, y, { powerTransform: true }).powerTransform!;
    const transformed = skewed.map((row) =>
      row.map((value, j) => applyYeoJohnson((value - origin[j]) * scale[j], lambdas[j])),
    );
    expectSameTables(analysis, analyze(transformed, y, { model }));
    const listGroups = ({ groups }: Analysis) => groups.map(({ means, deviations }) => [means, deviations]);
    expectClose(listGroups(analysis), listGroups(analyze(skewed, y)));
    expect(analysis.method.powerTransform).toEqual(lambdas);
    expect(analysis.validation!.logLoss).toBe(crossValidate(estimator, skewed, y, { powerTransform: true }).logLoss);
  });

  test("select gives the analysis of the selected columns, and is validated in each fold", () => {
    const analysis = analyze(X, y, { model, select: 3 });
    const selected = estimator.fit(X, y, { select: 3 }).selectedFeatures;
    expect(analysis.columnSelection).toEqual({ selected, columnCount: 5 });
    expect(analysis.features).toEqual(selected.map((j) => `x${j}`));
    expectSameTables(
      analysis,
      analyze(
        X.map((row) => selected.map((j) => row[j])),
        y,
        { model },
      ),
    );
    expect(analysis.validation!.logLoss).toBe(crossValidate(estimator, X, y, { select: 3 }).logLoss);
  });

  test("robust lists the outliers, with the weights that give the fitted means", () => {
    // So few degrees of freedom put many rows on the list.
    const robust = { degreesOfFreedom: 3 };
    const rows = replaceElement(replaceElement(X, 40, 2, 60), 7, 0, -1000);
    const analysis = analyze(rows, y, { model, robust, lines: y.map((_, i) => i + 2) });
    expect(analysis.downweighted!.rows.slice(0, 2)).toMatchObject([
      { row: 7, line: 9, label: 1 },
      { row: 40, line: 42, label: 1 },
    ]);
    expect(analysis.omitted.find(({ part }) => part === "wilks")!.reason).toContain("robust");

    const fit = estimator.fit(rows, y, { robust });
    const scaleFactor = model === "lda" ? 3 : 1;
    const weights = toRowArrays(fit.mahalanobis(rows)).map(
      (distances, i) => (3 + 5) / (3 + scaleFactor * distances[y[i]]),
    );
    expectClose(
      computeClassMoments(rows, y, weights).map(({ mean }) => mean),
      fit.means,
      1e-4,
    );
    // The last iteration's weights give the fitted means exactly, and equal the formula to the iteration's tolerance.
    const lastWeights = [...computeRobustWeights(readSample(rows, y, {}), analysis.method).weights];
    expectClose(
      computeClassMoments(rows, y, lastWeights).map(({ mean }) => mean),
      fit.means,
    );
    expectClose(lastWeights, weights, 1e-4);
    for (const { row, weight, distance } of analysis.downweighted!.rows) {
      expect(weight).toBe(lastWeights[row]);
      expectClose(weight, (3 + 5) / (3 + scaleFactor * distance));
    }
    expect(analysis.downweighted!.count).toBe(weights.filter((weight) => weight < 0.5).length);
    if (model === "lda") expectClose(analysis.structure, analyze(rows, y, { weights }).structure, 0.02);
  });
});

test.each([{ shrinkage: 0.8 }, { select: 2 }, { model: "qda", pooling: 0.5 }] as const)(
  "%j does not change the weights of a robust fit",
  (options) => {
    const rows = replaceElement(X, 40, 2, 60);
    const { model = "lda", ...fitOptions } = options as AnalyzeOptions;
    const estimator = model === "lda" ? LDA : QDA;
    expectClose(
      estimator.fit(rows, y, { ...fitOptions, robust: true }).means,
      estimator.fit(rows, y, { robust: true }).means,
    );
    const listWeights = (changes: object) =>
      analyze(rows, y, { ...changes, model, robust: true, validation: "none" }).downweighted!.rows.map(
        ({ row, weight }) => [row, weight],
      );
    expectClose(listWeights(fitOptions), listWeights({}));
  },
);

test.each([
  ["a thin table", "qda", createRandomTable({ rowCount: 24, columnCount: 8, classCount: 3 })],
  ["a wide table", "lda", createRandomTable({ rowCount: 30, columnCount: 60, classCount: 3 })],
  ["a dependent column", "lda", { X: insertColumn(X, 5, (row) => row[0] + row[1]), y }],
] as const)("the weights of a robust fit give its means on %s", (_, model, table) => {
  const rows = table.X.with(
    4,
    table.X[4].map((value) => 30 * value),
  );
  const { method, downweighted } = analyze(rows, table.y, { model, robust: true, validation: "none" });
  const weights = [...computeRobustWeights(readSample(rows, table.y, {}), method).weights];
  expectClose(
    computeClassMoments(rows, table.y, weights).map(({ mean }) => mean),
    (model === "lda" ? LDA : QDA).fit(rows, table.y, { robust: true }).means,
  );
  expect(downweighted!.rows[0]).toMatchObject({ row: 4, weight: weights[4] });
});

test("robust does not list a row for the rare value of an indicator", () => {
  const rows = insertColumn(X, 0, (_, i) => Number(i === 30 || i === 31));
  const listRows = (table: Rows) => analyze(table, y, { robust: true }).downweighted!.rows.map(({ row }) => row);
  expect(listRows(rows)).toEqual(listRows(X));
});

describe("missing", () => {
  const missing = "marginalize";

  test("tabulates each feature on the rows that have it", () => {
    const rows = removeValues(X, 0.1);
    const weights = y.map((_, i) => 1 + (i % 2));
    const analysis = analyze(rows, y, { missing, weights });
    for (const j of createRange(5)) {
      const isObserved = (_: unknown, i: number) => !Number.isNaN(rows[i][j]);
      const expected = analyze(
        rows.filter(isObserved).map((row) => [row[j]]),
        y.filter(isObserved),
        { weights: weights.filter(isObserved) },
      );
      const listColumn = ({ groups, univariate }: Analysis, column: number) => [
        Object.values(univariate[column]),
        ...groups.map(({ means, deviations }) => [means[column], deviations[column]]),
      ];
      expectClose(listColumn(analysis, j), listColumn(expected, 0));
    }
    const completeCount = rows.filter((row) => !row.includes(NaN)).length;
    expect([analysis.incompleteRows, analysis.figures.plane!.points.length]).toEqual([
      150 - completeCount,
      completeCount,
    ]);
    expect(predictByFunctions(analysis, X)).toEqual(LDA.fit(rows, y, { missing, weights }).predict(X));
    expect(analysis.omitted.map(({ part }) => part)).toEqual(["canonicalCorrelations", "wilks", "boxM"]);
  });

  test.each([
    ["a dense covariance", X, {}],
    ["a diagonal covariance", X.map((row) => [row[0]]), { diagonal: true }],
    ["a wide table", createRandomTable({ rowCount: 150, columnCount: 160, classCount: 3 }).X, { shrinkage: 0.5 }],
  ])(
    "with one value removed has nearly the deviations of the complete table, and consistent loadings: %s",
    (_, rows, options) => {
      const [analysis, expected] = [replaceElement(rows, 3, 0, NaN), rows].map((table) =>
        analyze(table, y, { ...options, missing, validation: "none" }),
      );
      const listDeviations = ({ coefficients: { raw, standardized } }: Analysis) =>
        raw.map((row, j) => standardized[j][0] / row[0]);
      expectClose(listDeviations(analysis), listDeviations(expected), 0.02);
      // The sum is the variance of the scores under the fitted covariance.
      const { structure, coefficients } = analysis;
      expectClose(computeSum(structure.map(([loading], j) => loading * coefficients.standardized[j][0])), 1);
      // A shrunk covariance has other correlations than the rows.
      if (!analysis.method.shrinkage) expectClose(structure, expected.structure, 0.02);
      expect(expected.incompleteRows).toBeUndefined();
    },
  );

  test("omits the plots of rows if hardly any is complete", () => {
    const analysis = analyze(
      X.map((row, i) => row.with(i % 5, NaN)),
      y,
      { missing },
    );
    expect(Object.keys(analysis.figures)).toEqual(["roc", "calibration"]);
    expect(renderText(analysis)).toContain("The plots of rows are omitted");
  });
});

describe('model: "auto"', () => {
  test("reports the winner and the candidates of selectModel, with a nested accuracy", () => {
    const analysis = analyze(skewed, y, { model: "auto", validation: 3 });
    const { model, candidates } = selectModel(skewed, y);
    expect(analysis.candidates).toEqual(candidates);
    expect(analysis.method).toMatchObject({ model: model.kind, shrinkage: model.shrinkage, isSelected: true });
    expect(analysis.resubstitution.accuracy).toBe(model.score(skewed, y));
    const { logLoss } = crossValidate("auto", skewed, y, { folds: 3 });
    expect(analysis.validation).toMatchObject({ isNested: true, logLoss });
    const text = renderText(analysis);
    expect(text).toContain("nested 3-fold");
    expect(text.match(/^ {2}[LQ]DA .*%/gm)).toHaveLength(candidates.length);
    expect(text.match(/DA \(selected\)/g)).toHaveLength(1);
  });

  test("has the classification functions of a winner of reduced rank", () => {
    const random = createRandom(1);
    const labels = createRange(160).map((i) => i % 8);
    const rows = labels.map((k) => createRange(14).map((j) => 0.35 * k * (1 + (j % 2)) + random.nextNormal()));
    const options = {
      powerTransform: false,
      diagonal: false,
      robust: false,
      target: "diagonal",
      shrinkage: 0,
    } as const;
    const analysis = analyze(rows, labels, { ...options, model: "auto", validation: "none" });
    expect(analysis.method.components).toBeLessThan(7);
    expect(analysis.eigenvalues).toHaveLength(7);
    expect(predictByFunctions(analysis, rows)).toEqual(selectModel(rows, labels, options).model.predict(rows));
  });
});

const zoo = loadTable("zoo");
const ALL_OPTIONS = { powerTransform: true, robust: true, missing: "marginalize", select: 4 } as const;
test.each<[string, Rows, (number | string)[], AnalyzeOptions]>([
  ["all options", removeValues(skewed, 0.05), y, ALL_OPTIONS],
  ["all options in QDA", removeValues(skewed, 0.05), y, { ...ALL_OPTIONS, model: "qda" }],
  ["all options on two classes", removeValues(skewed, 0.05), y.map((k) => k % 2), ALL_OPTIONS],
  ["a class that lacks a feature", X.map((row, i) => (y[i] ? row : row.with(2, NaN))), y, { missing: "marginalize" }],
  [
    "one of two classes lacking a feature",
    X.map((row, i) => (y[i] ? row : row.with(2, NaN))),
    y.map(Math.sign),
    { missing: "marginalize" },
  ],
  ["a feature that no row has", insertColumn(X, 1, () => NaN), y, { missing: "marginalize" }],
  ["indicators and tiny classes", zoo.X, zoo.y, { robust: true, powerTransform: true }],
  ["stepwise selection", skewed, y, { stepwise: true, robust: true, powerTransform: true }],
  [
    "three rows",
    [
      [1, 5],
      [2, 3],
      [4, 4],
    ],
    [..."aab"],
    { model: "auto" },
  ],
])("%s renders with no NaN", (_, rows, labels, options) => {
  const analysis = analyze(rows, labels, { validation: rows.length > 3 ? 3 : undefined, ...options });
  expect(renderHtml(analysis) + renderText(analysis)).not.toMatch(/NaN|undefined|Infinity/);
  expectClose(computeSum(analysis.groups.map(({ count }) => count)), rows.length);
});

test("impossible combinations name an option", () => {
  for (const options of [{ select: 2 }, { model: "auto" }, { missing: "marginalize" }] as const)
    expectError(
      () => analyze(X, y, { ...options, stepwise: true }),
      "INVALID_OPTION",
      { parameter: "stepwise" },
      Object.keys(options)[0],
    );
  for (const options of [{ select: 2 }, { model: "auto" }, { robust: true }, { powerTransform: true }] as const)
    expectError(
      () => analyze(X, y, { ...options, validation: "leave-one-out" }),
      "INVALID_OPTION",
      Object.keys(options)[0],
    );
  expectError(() => analyze(replaceElement(X, 3, 1, NaN), y, { robust: true }), "NON_FINITE", { row: 3, column: 1 });
});

test.each(["report", "fit"])("the command %s passes on every option, with weights", (command) => {
  const [rows, weights] = [removeValues(skewed, 0.05), y.map((_, i) => 1 + (i % 2))];
  const csv = formatCsv(rows, { count: weights, label: y }).replaceAll("NaN", "");
  const flags =
    "--label label --weights count --model auto --robust --power-transform --partial --select 4 --cv 2 --json";
  const summary = runJsonCommand([command, "-", ...flags.split(" ")], csv);
  const expected = analyze(rows, y, { ...ALL_OPTIONS, weights, model: "auto", validation: 2 });
  expect(summary.method).toMatchObject({ degreesOfFreedom: 5, select: 4, missing: "marginalize", isSelected: true });
  expectClose(summary.validation.logLoss, expected.validation!.logLoss);
});

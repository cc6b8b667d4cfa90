import { parseHTML } from "linkedom";
import { expect, test } from "vitest";
import { crossValidate, LDA } from "../../src/index.ts";
import { analyze, computeRocCurve, renderHtml, renderPlot, renderText } from "../../src/report/index.ts";
import { computeCalibrationBins, computeClassRocs } from "../../src/report/statistics/curves.ts";
import { readSample } from "../../src/report/statistics/sample.ts";
import { computeSum } from "../support/algebra.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { loadFixture, loadTable } from "../support/fixtures.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { toFlatTable, toRowArrays } from "../support/tables.ts";

const { scores, expected } = loadFixture("validation").cases.find(({ call }: any) => call === "curves");
const [sonar, iris] = [loadTable("sonar"), loadTable("iris")];
const weights = sonar.y.map((_, i) => 1 + (i % 3));

test("computeRocCurve equals scikit-learn's roc_curve", () => {
  const curve = computeRocCurve(
    scores,
    sonar.y.map((label) => label === "R"),
    weights,
  );
  const toRates = (sums: number[]) => sums.map((sum) => sum / sums.at(-1)!);
  expectClose(toRates(curve.falsePositives), expected.falseRates);
  expectClose(toRates(curve.truePositives), expected.trueRates);
  expectClose(curve.thresholds, expected.thresholds);
  expectClose(curve.auc, expected.auc);
});

test("computeRocCurve accepts any ordered scores, and rejects other input", () => {
  expect(computeRocCurve([-Infinity, -0, 0, -3, Infinity], [0, 1, 0, 0, 1])).toMatchObject({
    falsePositives: [0, 0, 1, 2, 3],
    truePositives: [0, 1, 2, 2, 2],
  });
  expectError(() => computeRocCurve([1, NaN], [0, 1]), "INVALID_OPTION", { parameter: "scores", row: 1 });
  expectError(() => computeRocCurve([1, 2], [0, 2]), "INVALID_OPTION", { parameter: "isPositive", row: 1 });
  expectError(() => computeRocCurve([1, 2], [0]), "SHAPE_MISMATCH", { parameter: "isPositive" });
  expectError(() => computeRocCurve([1, 2], [0, 1], [0, 1]), "TOO_FEW_CLASSES", { parameter: "isPositive" });
});

test("the calibration bins equal scikit-learn's calibration_curve", () => {
  const proba = toFlatTable(sonar.X.map((row) => [1 - row[35], row[35]]));
  const bins = computeCalibrationBins(proba, [], readSample(sonar.X, sonar.y, { weights }));
  expectClose(
    bins.map((bin) => bin.observed),
    expected.observed,
  );
  expectClose(
    bins.map((bin) => bin.meanPosterior),
    expected.meanPosteriors,
  );
});

test.each([3, 120])("each of %d classes has the AUC and the points that a count of pairs gives", (classCount) => {
  const random = createRandom(1);
  const y = Array.from({ length: 500 }, (_, i) => i % classCount);
  const rowWeights = y.map(() => 1 + Math.floor(3 * random.nextUniform()));
  // Few distinct scores, so that many are tied.
  const proba = y.map((label) =>
    Array.from({ length: classCount }, (_, k) => Math.floor(8 * random.nextUniform() + 3 * Number(k === label)) / 10),
  );
  const rocs = computeClassRocs(toFlatTable(proba), readSample(proba, y, { weights: rowWeights }));
  expect(rocs).toHaveLength(classCount);
  rocs.forEach(({ auc, points }, k) => {
    const getRate = (isPositive: boolean, isCounted: (score: number) => boolean) => {
      const rows = [...y.keys()].filter((i) => (y[i] === k) === isPositive);
      const sumWeights = (indices: number[]) => computeSum(indices.map((i) => rowWeights[i]));
      return sumWeights(rows.filter((i) => isCounted(proba[i][k]))) / sumWeights(rows);
    };
    const levels = Array.from({ length: 12 }, (_, i) => i / 10);
    const terms = levels.map(
      (level) =>
        getRate(true, (score) => score === level) *
        (getRate(false, (score) => score < level) + getRate(false, (score) => score === level) / 2),
    );
    expectClose(auc, computeSum(terms));
    const corners = levels.map((level) =>
      [false, true].map((isPositive) => getRate(isPositive, (score) => score >= level)),
    );
    for (const point of points) expect(corners).toContainEqual(point);
  });
});

test("the thinned curves and the bins agree with the held-out metrics", () => {
  const { X, y } = createRandomTable({ rowCount: 6000, columnCount: 3, classCount: 3, separation: 0.7 });
  const { validation, figures } = analyze(X, y, { validation: 5 });
  const { method: _method, folds, baselineAccuracy, ...metrics } = validation!;
  const result = crossValidate(LDA, X, y, { folds });
  expect(result).toMatchObject(metrics);
  expectClose(baselineAccuracy, 1 / 3);
  expectClose(computeSum(figures.roc!.map(({ auc }) => auc)) / 3, metrics.auc);
  for (const { auc, points } of figures.roc!) {
    expect(points.length).toBeLessThan(450);
    const areas = points.slice(1).map(([x, height], i) => ((x - points[i][0]) * (height + points[i][1])) / 2);
    expectClose(computeSum(areas), auc, 1e-3);
  }
  const bins = figures.calibration!;
  expectClose(computeSum(bins.map(({ count, observed }) => count * observed)) / 6000, metrics.accuracy);
  expectClose(
    computeSum(bins.map(({ count, meanPosterior }) => count * meanPosterior)),
    computeSum(toRowArrays(result.proba).map((row) => Math.max(...row))),
  );
});

test("both renderers give the interval, the baseline, and each class's precision and recall", () => {
  const analysis = analyze(iris.X, iris.y);
  // Wilson's interval for 147 of 150, and MASS's leave-one-out confusion matrix.
  for (const text of [
    renderText(analysis, { width: 300 }),
    parseHTML(renderHtml(analysis)).document.body.textContent,
  ]) {
    expect(text).toContain("interval of 94.3% to 99.3%. Always predicting the largest class would score 33.3%.");
    expect(text).toMatch(/versicolor *50 *98\.0% *96\.0%.*\s*virginica *50 *96\.1% *98\.0%/);
  }
});

test("the ROC plot names the second of two classes, or at most six classes, and needs a validation", () => {
  const countCurves = (analysis: any) => renderPlot(analysis, "roc")!.svg.match(/: AUC /g)!.length;
  const zoo = loadTable("zoo");
  expect([sonar, iris, zoo].map(({ X, y }) => countCurves(analyze(X, y)))).toEqual([1, 3, 6]);
  const analysis = analyze(iris.X, iris.y, { validation: "none" });
  expect([renderPlot(analysis, "roc"), renderPlot(analysis, "calibration")]).toEqual([undefined, undefined]);
});

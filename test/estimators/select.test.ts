import { expect, test } from "vitest";
import { ClassStats, crossValidate, Fisher, LDA, QDA } from "../../src/index.ts";
import { computeSum, createRange } from "../support/algebra.ts";
import { expectClose, expectError, getWarningCodes } from "../support/expect.ts";
import { loadTable } from "../support/fixtures.ts";
import { computeClassMoments } from "../support/reference.ts";
import { computeMetrics, sampleClasses } from "../support/samples.ts";
import { selectByIndex } from "../support/tables.ts";

/** Only the first `informativeCount` columns differ between the two classes. */
const sampleSparse = (classSize: number, columnCount: number, informativeCount: number, seed = 1) =>
  sampleClasses(
    [classSize, classSize],
    (k, random) => createRange(columnCount).map((j) => random.nextNormal() + (j < informativeCount ? 1.2 * k : 0)),
    seed,
  );

test("with many rows, the ranking is that of the F statistic, whatever the units", () => {
  const { X, y } = loadTable("wine");
  const [[total], classes] = [
    computeClassMoments(
      X,
      y.map(() => 0),
    ),
    computeClassMoments(X, y),
  ];
  const ratios = createRange(13).map(
    (j) => total.scatter[j][j] / computeSum(classes.map(({ scatter }) => scatter[j][j])),
  );
  const order = createRange(13).sort((a, b) => ratios[b] - ratios[a]);
  for (const select of [1, 4, 5, 13])
    expect(LDA.fit(X, y, { select }).selectedFeatures).toEqual(order.slice(0, select).sort((a, b) => a - b));
});

test.each([LDA, QDA, Fisher])(
  "$kind with a count or a function is the fit of those columns, and takes all",
  (estimator: any) => {
    const { X, y } = loadTable("vehicle");
    const method = estimator === Fisher ? "transform" : "predictLogProba";
    const model = estimator.fit(X, y, { select: 6 });
    const narrow = X.map((row) => selectByIndex(row, model.selectedFeatures));
    expectClose(model[method](X), estimator.fit(narrow, y)[method](narrow), 1e-9);
    expect(estimator.fit(X, y, { select: () => model.selectedFeatures }).toJSON()).toEqual(model.toJSON());
    expect(estimator.fromStats(new ClassStats().add(X, y), { select: 6 }).selectedFeatures).toEqual(
      model.selectedFeatures,
    );
  },
);

test("moderation keeps columns with an accidentally small variance from the top", () => {
  const hits = createRange(10).map((seed) => {
    const { X, y } = sampleClasses(
      [3, 3],
      (k, random) => createRange(1000).map((j) => random.nextNormal() + (j < 20 ? 3 * k : 0)),
      seed,
    );
    const computeRatio = (j: number) => {
      const column = X.map((row) => [row[j]]);
      const [all, ...parts] = [
        ...computeClassMoments(
          column,
          y.map(() => 0),
        ),
        ...computeClassMoments(column, y),
      ];
      return all.scatter[0][0] / (parts[0].scatter[0][0] + parts[1].scatter[0][0]);
    };
    const ratios = createRange(1000).map(computeRatio);
    const plain = createRange(1000)
      .sort((a, b) => ratios[b] - ratios[a])
      .slice(0, 20);
    return [plain, LDA.fit(X, y, { select: 20, shrinkage: 1 }).selectedFeatures].map(
      (columns) => columns.filter((j) => j < 20).length,
    );
  });
  const [plainCount, moderatedCount] = [0, 1].map((i) => computeSum(hits.map((pair) => pair[i])));
  expect(moderatedCount).toBeGreaterThan(1.3 * plainCount);
});

test("QDA selects a column that differs only in variance", () => {
  const { X, y } = sampleClasses([100, 100], (k, random) =>
    createRange(10).map((j) => random.nextNormal() * (j === 6 && k ? 4 : 1)),
  );
  expect(QDA.fit(X, y, { select: 1 }).selectedFeatures).toEqual([6]);
});

test('"auto" finds the informative columns of a wide table, and is calibrated', () => {
  const [training, test] = [sampleSparse(30, 1000, 12), sampleSparse(150, 1000, 12, 2)];
  const model = LDA.fit(training.X, training.y, { select: "auto" });
  const { accuracy, confidence } = computeMetrics(model, test);
  expect(model.selectedFeatures.length).toBeLessThanOrEqual(64);
  expect(accuracy).toBeGreaterThan(computeMetrics(LDA.fit(training.X, training.y), test).accuracy + 0.05);
  expectClose(confidence, accuracy, 0.06);
  expect(getWarningCodes(model)).toEqual(["AUTO_SHRINKAGE"]);
});

test('"auto" keeps the textbook fit where no column is clearly useless', () => {
  const { X, y } = loadTable("crabs");
  expect(LDA.fit(X, y, { select: "auto" }).predictProba(X)).toEqual(LDA.fit(X, y).predictProba(X));
});

test.each(["auto", 40] as const)("select: %s learns nothing from noise, in validation or in tuning", (select) => {
  const [training, test] = [sampleSparse(20, 600, 0), sampleSparse(100, 600, 0, 2)];
  expect(crossValidate(LDA, training.X, training.y, { select, folds: 4 }).accuracy).toBeLessThan(0.7);
  expect(computeMetrics(LDA.fit(training.X, training.y, { select }), test).confidence).toBeLessThan(0.7);
});

test("an invalid select is refused", () => {
  const { X, y } = loadTable("iris");
  for (const select of [0, 5, 1.5, "best", [0], () => [], () => [4]])
    expectError(() => LDA.fit(X, y, { select } as any), "INVALID_OPTION", { parameter: "select" });
});

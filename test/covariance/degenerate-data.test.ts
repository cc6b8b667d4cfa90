// One group of tests for each kind of degenerate data in the warning table of docs/api.md.
import { describe, expect, test } from "vitest";
import { Fisher, LDA, QDA } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { computeModelOutput, CONFIGURATIONS, ESTIMATOR_NAMES, ESTIMATORS } from "../support/configurations.ts";
import { expectClose, expectError, expectPosteriors, expectWarning, getWarningCodes } from "../support/expect.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { fitReferenceClassifier } from "../support/reference.ts";
import { insertColumn, selectByIndex, toRecords, toRowArrays, type Rows } from "../support/tables.ts";

const { X, y, queries, queryLabels } = createRandomTable({
  rowCount: 120,
  columnCount: 4,
  classCount: 3,
  separation: 0.3,
  queryCount: 30,
});

describe.each(CONFIGURATIONS)("a constant column under $name", ({ fit, table }) => {
  test.each([0, 0.1, -1e9 / 3, 1e-200, 1e200])(
    "of %d is ignored, reported in a warning, and not counted in p",
    (value) => {
      const addColumn = (rows: Rows) => toRecords(insertColumn(rows, 2, () => value));
      const model = fit(addColumn(table.X));
      expect(getWarningCodes(model)).toEqual(["CONSTANT_COLUMN"]);
      expectWarning(model, "CONSTANT_COLUMN", "x2");
      expectClose(computeModelOutput(model, addColumn(table.queries)), computeModelOutput(fit(), table.queries));
      if (model.logDensity) expectClose(model.logDensity(addColumn(table.queries)), fit().logDensity(table.queries));
    },
  );
});

describe.each(ESTIMATOR_NAMES)("%s", (estimatorName) => {
  const fitModel = (rows: any, labels: any = y, options?: object): any =>
    ESTIMATORS[estimatorName].fit(rows, labels, options);

  describe("dependent columns", () => {
    const cases: [string, number, (row: number[]) => number, string][] = [
      ["a copy", 4, (row) => row[1], "x4"],
      ["a sum in other units", 4, (row) => 1e6 * (0.1 * row[0] + row[3]) + 32, "x4"],
      ["a sum rounded to float32", 4, (row) => Math.fround(row[0] + row[3]), "x4"],
      ["a sum in the first column, so that a later column is dropped", 0, (row) => row[0] + row[2], "x3"],
    ];
    test.each(cases)("%s does not change the output", (_, columnIndex, getValue, droppedFeature) => {
      const addColumn = (rows: Rows) => toRecords(insertColumn(rows, columnIndex, getValue));
      for (const options of [{}, { shrinkage: 0 }]) {
        const model = fitModel(addColumn(X), y, options);
        expect(getWarningCodes(model)).toEqual(["DEPENDENT_COLUMN"]);
        expectWarning(model, "DEPENDENT_COLUMN", droppedFeature);
        expectClose(computeModelOutput(model, addColumn(queries)), computeModelOutput(fitModel(X), queries));
      }
    });

    test("the last column of a full one-hot encoding is dropped", () => {
      const addIndicators = (count: number) =>
        X.map((row, i) => [...row, ...createRange(count).map((j) => Number(i % 4 === j))]);
      expectClose(
        computeModelOutput(fitModel(addIndicators(4)), addIndicators(4)),
        computeModelOutput(fitModel(addIndicators(3)), addIndicators(3)),
      );
    });

    test("a highly correlated but independent column is retained", () => {
      const random = createRandom(1);
      const independentRows = insertColumn(X, 4, () => random.nextNormal());
      const correlatedRows = independentRows.map((row) => row.with(4, row[0] + 1e-3 * row[4]));
      expect(fitModel(correlatedRows).warnings).toEqual([]);
      expectClose(
        computeModelOutput(fitModel(correlatedRows), correlatedRows),
        computeModelOutput(fitModel(independentRows), independentRows),
        1e-7,
      );
    });
  });

  describe.each<[string, (row: number[], k: number) => number]>([
    ["a column constant within classes", (_, k) => 0.1 * k],
    ["a combination constant within classes", (row, k) => row[0] - row[1] + k],
  ])("%s", (_, getValue) => {
    const trainingRecords = toRecords(insertColumn(X, 4, (row, i) => getValue(row, y[i])));
    const testRecords = toRecords(insertColumn(queries, 4, (row, i) => getValue(row, queryLabels[i])));

    test("is used, and reported in a warning", () => {
      const model = fitModel(trainingRecords);
      expectWarning(model, "CONSTANT_WITHIN_CLASSES", "x4");
      if (estimatorName === "Fisher") expect(model.eigenvalues[0]).toBeGreaterThan(20 * fitModel(X).eigenvalues[0]);
      else expect(model.predict(testRecords)).toEqual(queryLabels);
    });

    test("is rejected with shrinkage 0", () => {
      expectError(() => fitModel(trainingRecords, y, { shrinkage: 0 }), "SINGULAR_COVARIANCE", "x4", "shrinkage");
    });
  });

  describe("too few rows", () => {
    const fitThinTable = (rowCount: number, columnCount: number, options?: object) => {
      const table = createRandomTable({ rowCount, columnCount, classCount: 2 });
      return fitModel(table.X, table.y, options);
    };

    test.each([8, 9, 10, 11, 40])(
      "10 rows of %i columns get shrinkage, or are rejected with shrinkage 0",
      (columnCount) => {
        expectWarning(fitThinTable(10, columnCount), "AUTO_SHRINKAGE", /\d/);
        if (columnCount === 8 && estimatorName !== "QDA")
          return expect(fitThinTable(10, columnCount, { shrinkage: 0 }).warnings).toEqual([]);
        expectError(() => fitThinTable(10, columnCount, { shrinkage: 0 }), "SINGULAR_COVARIANCE", "shrinkage");
      },
    );

    test.each([3, 9, 10])("a table of p = %i columns is thin with fewer than 2p degrees of freedom", (columnCount) => {
      const minRowCount = (estimatorName === "QDA" ? 4 : 2) * columnCount + 2;
      expect(fitThinTable(minRowCount, columnCount).warnings).toEqual([]);
      expectWarning(fitThinTable(minRowCount - 1, columnCount), "AUTO_SHRINKAGE");
      expect(fitThinTable(minRowCount - 1, columnCount, { shrinkage: 0 }).warnings).toEqual([]);
    });

    test("a table of 2 columns is not thin, even with constant and dependent columns added", () => {
      const table = createRandomTable({ rowCount: estimatorName === "QDA" ? 8 : 5, columnCount: 2, classCount: 2 });
      const paddedRows = table.X.map(([a, b]) => [a, b, 7, a + b]);
      expect(fitModel(table.X, table.y).warnings).toEqual([]);
      expect(getWarningCodes(fitModel(paddedRows, table.y))).toEqual(["CONSTANT_COLUMN", "DEPENDENT_COLUMN"]);
    });

    test("constant columns do not make a table thin", () => {
      const paddedRows = X.map((row) => [...row, ...Array(200).fill(1)]);
      expect(getWarningCodes(fitModel(paddedRows))).not.toContain("AUTO_SHRINKAGE");
      expectClose(computeModelOutput(fitModel(paddedRows), paddedRows), computeModelOutput(fitModel(X), X));
    });

    test("thinness depends on the count of rows with nonzero weight, not on the weight sum", () => {
      expectWarning(fitThinTable(16, 10, { weights: Array(16).fill(100) }), "AUTO_SHRINKAGE");
      expect(fitThinTable(60, 10, { weights: Array(60).fill(0.1) }).warnings).toEqual([]);
      expectWarning(fitThinTable(60, 10, { weights: createRange(60).map((i) => Number(i < 16)) }), "AUTO_SHRINKAGE");
    });

    test("a wide table repeated until n > p retains its columns", () => {
      const table = createRandomTable({ rowCount: 12, columnCount: 30, classCount: 2 });
      const repeatedIndices = createRange(120).map((i) => i % 12);
      const model = fitModel(selectByIndex(table.X, repeatedIndices), selectByIndex(table.y, repeatedIndices));
      expectWarning(model, "AUTO_SHRINKAGE");
      expect(getWarningCodes(model)).not.toContain("DEPENDENT_COLUMN");
    });
  });
});

describe("a QDA class", () => {
  const classLabels = y.map((k) => ["ash", "elm", "oak"][k]);
  const outlier = [9, 9, 9, 9];

  test("with a singular covariance gets shrinkage, or is rejected by label with shrinkage 0", () => {
    const singularRows = X.map((row, i) => (y[i] === 1 ? row.with(2, 0.1) : row));
    expectWarning(QDA.fit(singularRows, classLabels), "AUTO_SHRINKAGE");
    expectPosteriors(QDA.fit(singularRows, classLabels).predictProba(queries));
    expectError(() => QDA.fit(singularRows, classLabels, { shrinkage: 0 }), "SINGULAR_COVARIANCE", "elm", "shrinkage");
    expect(LDA.fit(singularRows, classLabels).warnings).toEqual([]);
  });

  test("with a constant column still gets finite densities from a diagonal fit", () => {
    const singularRows = X.map((row, i) => (y[i] === 1 ? row.with(2, 0.1) : row));
    expect(QDA.fit(singularRows, classLabels, { diagonal: true }).logDensity(queries).data.every(Number.isFinite)).toBe(
      true,
    );
  });

  test.each([1, 3])("of %i identical rows uses the pooled covariance", (count) => {
    const [rows, labels] = [X.concat(Array(count).fill(outlier)), classLabels.concat(Array(count).fill("yew"))];
    const model = QDA.fit(rows, labels, { shrinkage: 0.2 });
    const getLastClassColumn = (densities: Rows) => densities.map((row) => row[3]);
    const pooledReference = fitReferenceClassifier("LDA", rows, labels, { shrinkage: 0.2 });
    expectWarning(model, "POOLED_CLASS", "yew");
    expectClose(
      getLastClassColumn(toRowArrays(model.logDensity(queries))),
      getLastClassColumn(pooledReference.logDensity(queries)),
    );
    expectWarning(QDA.fit(rows, labels), "POOLED_CLASS", "yew");
    expect(QDA.fit(rows, labels).predictOne(outlier)).toBe("yew");
  });
});

describe("uninformative features", () => {
  const repeatedRows = [...X, ...X, ...X];
  const labels = repeatedRows.map((_, i) => Number(i >= X.length));

  test("with equal means, the posteriors equal the priors", () => {
    const priors = queries.map(() => [1 / 3, 2 / 3]);
    expectClose(LDA.fit(repeatedRows, labels).predictProba(queries), priors);
    expectClose(QDA.fit(repeatedRows, labels, { divisor: "mle" }).predictProba(queries), priors);
  });

  test("with equal means, Fisher's axis is zero", () => {
    const model = Fisher.fit(repeatedRows, labels);
    expectWarning(model, "ZERO_AXIS");
    expectClose([model.eigenvalues, model.explainedVarianceRatio, model.axes.data], [[0], [0], [0, 0, 0, 0]], 0);
  });

  test.each([LDA, QDA])("with only constant columns, the posteriors equal the priors", (Estimator) => {
    const model = Estimator.fit(Array(4).fill([0.1, 7]), [0, 1, 1, 1]);
    expectClose(model.predictProba([[5, 5]]), [[0.25, 0.75]]);
  });
});

describe.each(CONFIGURATIONS)("squares outside the float64 range, under $name", ({ fit, table }) => {
  const scaleColumn = (rows: Rows, scale: number) => rows.map((row) => row.with(1, row[1] * scale));

  test.each([1e160, 1e-170])("a column scaled by %d is used or rejected, never dropped", (scale) => {
    let model;
    try {
      model = fit(scaleColumn(table.X, scale));
    } catch {
      return expectError(() => fit(scaleColumn(table.X, scale)), "OUT_OF_RANGE", /column 1\b/i);
    }
    expectClose(computeModelOutput(model, scaleColumn(table.queries, scale)), computeModelOutput(fit(), table.queries));
  });

  test("a query of 1e308 is scored or rejected, never NaN", () => {
    const scoreQuery = () => computeModelOutput(fit(), [table.queries[0].map((_, j) => (-1) ** j * 1e308)]);
    let result;
    try {
      result = scoreQuery();
    } catch {
      return expectError(scoreQuery, "OUT_OF_RANGE", /row 0\b/i);
    }
    expect([...result.data]).not.toContain(NaN);
  });
});

test("QDA with pooling 1 matches LDA's log-posteriors on distant queries", () => {
  const distantQueries = [1e6, 1e12, 1e20].map((scale) => queries[0].map((value) => value * scale));
  expectClose(
    QDA.fit(X, y, { pooling: 1 }).predictLogProba(distantQueries),
    LDA.fit(X, y).predictLogProba(distantQueries),
  );
});

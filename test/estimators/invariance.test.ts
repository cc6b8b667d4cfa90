// Transformations of the input under which the model output is invariant. Tables and options are seeded.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LDA, QDA } from "../../src/index.ts";
import { createRange, createSymmetricMatrix, multiplyMatrices } from "../support/algebra.ts";
import { computeModelOutput, ESTIMATORS } from "../support/configurations.ts";
import { expectClose } from "../support/expect.ts";
import { createRandom, createRandomTable, type Random, type RandomTable } from "../support/random.ts";
import { insertColumn, selectByIndex, toRowArrays, type Rows } from "../support/tables.ts";

interface GeneratedCase extends RandomTable {
  estimatorName: keyof typeof ESTIMATORS;
  random: Random;
  fitModel(X: Rows, y: number[]): any;
}

const caseArbitrary = fc.record({
  estimatorName: fc.constantFrom("LDA", "QDA", "Fisher"),
  columnCount: fc.integer({ min: 1, max: 40 }),
  classCount: fc.integer({ min: 2, max: 5 }),
  rowsPerClass: fc.constantFrom(4, 11, 90),
  seed: fc.nat(),
  shrinkage: fc.constantFrom(undefined, 0.05, 0.7, "ledoit-wolf", "oas"),
  target: fc.constantFrom("diagonal", "kurtosis"),
  pooling: fc.constantFrom(0, 0.4),
  diagonal: fc.boolean(),
  divisor: fc.constantFrom("unbiased", "mle"),
});

function checkGeneratedCases(checkCase: (generatedCase: GeneratedCase) => void) {
  const property = fc.property(
    caseArbitrary,
    ({ estimatorName, columnCount, classCount, rowsPerClass, seed, pooling, ...options }) => {
      // Thin tables default to cross-validated shrinkage, the only setting that may depend on row order.
      if (rowsPerClass <= 2 * columnCount) options.shrinkage ??= 0.3;
      const table = createRandomTable({
        rowCount: classCount * rowsPerClass + 1,
        columnCount,
        classCount,
        seed,
        separation: 0.5,
      });
      const fitModel = (X: Rows, y: number[]) =>
        ESTIMATORS[estimatorName].fit(X, y, estimatorName === "QDA" ? { ...options, pooling } : options);
      checkCase({ ...table, estimatorName, fitModel, random: createRandom(seed + 1) });
    },
  );
  return fc.assert(property, { seed: 20_270_104, numRuns: 150 });
}

function expectInvariantUnder(
  { X, y, queries, fitModel }: GeneratedCase,
  transformRows: (rows: Rows) => Rows,
  tolerance = 1e-8,
) {
  expectClose(
    computeModelOutput(fitModel(transformRows(X), y), transformRows(queries)),
    computeModelOutput(fitModel(X, y), queries),
    tolerance,
  );
}

test("the output is invariant to row order", () => {
  checkGeneratedCases(({ X, y, queries, fitModel, random }) => {
    const order = random.nextPermutation(X.length);
    expectClose(
      computeModelOutput(fitModel(selectByIndex(X, order), selectByIndex(y, order)), queries),
      computeModelOutput(fitModel(X, y), queries),
      1e-8,
    );
  });
});

test("the output is invariant to column order", () => {
  checkGeneratedCases((generatedCase) => {
    const order = generatedCase.random.nextPermutation(generatedCase.X[0].length);
    expectInvariantUnder(generatedCase, (rows) => rows.map((row) => selectByIndex(row, order)));
  });
});

test("the output is invariant to column scales from 1e-100 to 1e100, of either sign", () => {
  checkGeneratedCases((generatedCase) => {
    const scales = generatedCase.X[0].map(
      () => generatedCase.random.nextNormal() * 10 ** (generatedCase.random.nextInteger(201) - 100),
    );
    expectInvariantUnder(generatedCase, (rows) => rows.map((row) => row.map((value, j) => value * scales[j])));
  });
});

test("an offset of 1e8 adds only the rounding error of a mean of that magnitude", () => {
  checkGeneratedCases((generatedCase) => {
    // Adding the offset to a multiple of 1/1024 is exact, so all rounding error comes from the library.
    const [X, queries] = [generatedCase.X, generatedCase.queries].map((rows) =>
      rows.map((row) => row.map((v) => Math.round(v * 1024) / 1024)),
    );
    expectInvariantUnder(
      { ...generatedCase, X, queries },
      (rows) => rows.map((row) => row.map((v, j) => v + (-1) ** j * 1e8)),
      1e-5,
    );
  });
});

test("the output is invariant to a constant training column, for any query value in it", () => {
  checkGeneratedCases(({ estimatorName, X, y, queries, fitModel, random }) => {
    // With fewer than K − 1 columns, another column adds a Fisher axis; test/model/fisher.test.ts covers that.
    if (estimatorName === "Fisher" && X[0].length < Math.max(...y)) return;
    const [columnIndex, value] = [random.nextInteger(X[0].length + 1), random.nextNormal() * 1e3];
    const model = fitModel(
      insertColumn(X, columnIndex, () => value),
      y,
    );
    expectClose(
      computeModelOutput(model, insertColumn(queries, columnIndex, random.nextNormal)),
      computeModelOutput(fitModel(X, y), queries),
      1e-8,
    );
  });
});

test("permuting the labels only permutes the outputs", () => {
  checkGeneratedCases(({ estimatorName, X, y, queries, fitModel, random }) => {
    const model = fitModel(X, y);
    const labelPermutation = random.nextPermutation(model.classes.length);
    const relabeledModel = fitModel(X, selectByIndex(labelPermutation, y));
    if (estimatorName === "Fisher") return expectClose(relabeledModel.eigenvalues, model.eigenvalues, 1e-8);
    expectClose(
      toRowArrays(computeModelOutput(relabeledModel, queries)).map((row) => selectByIndex(row, labelPermutation)),
      computeModelOutput(model, queries),
      1e-8,
    );
    expect(relabeledModel.predict(queries)).toEqual(selectByIndex(labelPermutation, model.predict(queries)));
  });
});

test("a row has the same output alone as in a batch", () => {
  checkGeneratedCases(({ estimatorName, X, y, queries, fitModel }) => {
    const model = fitModel(X, y);
    expectClose(
      queries.map((row) => computeModelOutput(model, [row]).data),
      computeModelOutput(model, queries),
      1e-12,
    );
    if (estimatorName === "Fisher") return;
    expectClose(
      queries.map((row) => model.predictProbaOne(row)),
      model.predictProba(queries),
      1e-11,
    );
    expect(queries.map((row) => model.predictOne(row))).toEqual(model.predict(queries));
  });
});

test("without shrinkage, the output is invariant to an invertible linear map of the columns", () => {
  for (let seed = 0; seed < 30; seed++) {
    const columnCount = 2 + seed;
    const { X, y, queries } = createRandomTable({ rowCount: 9 * columnCount, columnCount, classCount: 3, seed });
    const mixingMatrix = createSymmetricMatrix(
      createRange(columnCount).map((j) => (-10) ** (j % 3)),
      createRandom(seed),
    );
    for (const Estimator of [LDA, QDA]) {
      const actualLogProba = Estimator.fit(multiplyMatrices(X, mixingMatrix), y).predictLogProba(
        multiplyMatrices(queries, mixingMatrix),
      );
      expectClose(actualLogProba, Estimator.fit(X, y).predictLogProba(queries), 1e-8);
    }
  }
});

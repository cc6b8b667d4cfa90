import { describe, expect, test } from "vitest";
import { Fisher, LDA } from "../../src/index.ts";
import {
  computeDotProduct,
  computeSum,
  createIdentityMatrix,
  createRange,
  multiplyMatrices,
  subtractVectors,
  transposeMatrix,
} from "../support/algebra.ts";
import { FISHER_CONFIGURATIONS } from "../support/configurations.ts";
import { expectClose, expectError, expectWarning } from "../support/expect.ts";
import { expectFisherSolution } from "../support/models.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { computeReferenceScatters, type ReferenceOptions } from "../support/reference.ts";
import { insertColumn, toRowArrays, type Rows } from "../support/tables.ts";

const computeQuadraticForm = (M: Rows, w: number[]) => computeDotProduct(multiplyMatrices([w], M)[0], w);

function expectEigenproblem(X: Rows, y: number[], options: ReferenceOptions = {}) {
  expectFisherSolution(Fisher.fit(X, y, options), X, y, options);
}

describe.each(FISHER_CONFIGURATIONS)("$name", ({ fit, options, table: { X, y, queries } }) => {
  test.each<ReferenceOptions>([{}, { divisor: "mle" }, { priors: [0.1, 0.2, 0.7] }, { target: "identity" }])(
    "solves the eigenproblem with %j",
    (overrides) => expectEigenproblem(X, y, { ...options, ...overrides }),
  );

  test("criterion equals the eigenvalue on each axis, and is below the first eigenvalue in other directions", () => {
    const model = fit();
    const { between, within } = computeReferenceScatters(X, y, options);
    const axes = transposeMatrix(toRowArrays(model.axes));
    expectClose(
      axes.map((axis) => model.criterion(axis)),
      model.eigenvalues,
    );
    for (const direction of createRandom(1).nextNormalRows(30, X[0].length)) {
      const w = axes[0].map((value, j) => -3 * value + 0.01 * direction[j]);
      expectClose(model.criterion(w), computeQuadraticForm(between, w) / computeQuadraticForm(within, w));
      expect(model.criterion(w)).toBeLessThan(model.eigenvalues[0]);
    }
  });

  test("components selects the leading axes, whose explained variance ratios are unchanged", () => {
    const [fullModel, reducedModel] = [fit(), fit(X, y, { components: 1 })];
    const expectedRatios = fullModel.eigenvalues.map((value: number) => value / computeSum(fullModel.eigenvalues));
    expectClose(fullModel.explainedVarianceRatio, expectedRatios, 1e-12);
    expectClose(reducedModel.explainedVarianceRatio, expectedRatios.slice(0, 1), 1e-12);
    expectClose(
      reducedModel.transform(queries),
      toRowArrays(fullModel.transform(queries)).map((row) => row.slice(0, 1)),
    );
  });

  test("LDA#transform equals Fisher#transform", () => {
    expectClose(LDA.fit(X, y, options).transform(queries), fit().transform(queries));
  });

  test("criterion rejects a direction of the wrong length, or with a non-finite value", () => {
    expectError(() => fit().criterion([1, 2]), "SHAPE_MISMATCH");
    expectError(() => fit().criterion(X[0].with(1, NaN)), "NON_FINITE");
  });
});

test("solves the eigenproblem with fewer, as many and more classes than columns", () => {
  for (const columnCount of [1, 2, 3, 4, 5, 8, 9, 17]) {
    for (const classCount of [2, 3, 4, 5, 6, 9, 10, 18, 40]) {
      const { X, y } = createRandomTable({ rowCount: 4 * classCount + 3 * columnCount, columnCount, classCount });
      expectEigenproblem(X, y);
    }
  }
});

/** Returns rows at each mean ± 1 along each column, so that the within-class covariance is isotropic. */
function createIsotropicClasses(means: Rows) {
  const directions = createIdentityMatrix(means[0].length).flatMap((direction) => [
    direction,
    direction.map((value) => -value),
  ]);
  return {
    X: means.flatMap((mean) => directions.map((direction) => subtractVectors(mean, direction))),
    y: createRange(means.length).flatMap((k) => directions.map(() => k)),
  };
}

test("when the last class mean is at the center, the preceding class determines the sign of the axis", () => {
  for (const sign of [1, -1]) {
    const { X, y } = createIsotropicClasses([[0.1 - 3 * sign], [0.1 + 3 * sign], [0.1]]);
    expect(Math.sign(Fisher.fit(X, y).axes.data[0])).toBe(sign);
  }
});

test("repeated eigenvalues have orthonormal axes", () => {
  const { X, y } = createIsotropicClasses(createIdentityMatrix(4));
  const model = Fisher.fit(X, y);
  const A = toRowArrays(model.axes);
  expectClose(model.explainedVarianceRatio, [1 / 3, 1 / 3, 1 / 3]);
  expectClose(
    multiplyMatrices(transposeMatrix(A), multiplyMatrices(computeReferenceScatters(X, y).covariance, A)),
    createIdentityMatrix(3),
  );
});

test("collinear means produce a zero second axis, with a warning", () => {
  const { X, y } = createIsotropicClasses([0, 1, 3].map((t) => [0.1 * t, 0.7 * t, -0.3 * t]));
  const model = Fisher.fit(X, y);
  expectWarning(model, "ZERO_AXIS");
  expectClose(model.explainedVarianceRatio, [1, 0], 1e-12);
  expectClose(transposeMatrix(toRowArrays(model.axes))[1], [0, 0, 0], 0);
  expect(model.transform(X).cols).toBe(2);
});

test("a constant column does not reduce the requested component count", () => {
  const { X, y } = createRandomTable({ rowCount: 30, columnCount: 1, classCount: 3 });
  const paddedRows = insertColumn(X, 0, () => 5);
  const model = Fisher.fit(paddedRows, y, { components: 2 });
  expectWarning(model, "ZERO_AXIS");
  expectClose(
    model.transform(paddedRows),
    insertColumn(toRowArrays(Fisher.fit(X, y).transform(X)), 1, () => 0),
  );
});

test("an eigenvalue about 1e-6 times the first is computed accurately", () => {
  const { X, y } = createIsotropicClasses([
    [-1000, 0],
    [1000, 0],
    [0, 1],
  ]);
  const { between, within } = computeReferenceScatters(X, y);
  const [first, second] = Fisher.fit(X, y).eigenvalues;
  expectClose([first / (between[0][0] / within[0][0]), second / (between[1][1] / within[1][1])], [1, 1], 1e-8);
});

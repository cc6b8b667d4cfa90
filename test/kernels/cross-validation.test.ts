import { expect } from "vitest";
import {
  computeCholeskyFactor,
  computeDotProduct,
  computeSum,
  createRange,
  createSquareMatrix,
  solveLowerTriangular,
  subtractVectors,
  transposeMatrix,
} from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { findArgMax, type Rows } from "../support/tables.ts";
import { readRows, sampleLowerTriangle, testKernel, type Harness } from "./harness.ts";

const ROW_COUNTS = [1, 2, 3, 4, 5];
const INT32 = { type: Int32Array };
const RESIDUAL_SCALE = 1.25;

/** Returns xᵀ(L·Lᵀ)⁻¹x. */
const computeDistance = (L: Rows, x: number[]) => computeSum(solveLowerTriangular(L, x).map((value) => value ** 2));
const computeLogDeterminant = (L: Rows) => 2 * computeSum(L.map((row, i) => Math.log(row[i])));
/** Returns initial ratios, of which some are below the new ratio and some above. */
const createInitialRatios = (rowCount: number): number[] => createRange(rowCount).map((i) => (i % 3 === 1 ? 1e-9 : 1));

testKernel(
  "downdateScores",
  "equals a factorization of the downdated covariance",
  { rowCount: ROW_COUNTS, isRowClass: [false, true], includesDeterminant: [false, true] },
  (harness, { rowCount, isRowClass, includesDeterminant }) => {
    const [scale, coefficient, shift] = [1.7, 0.005, 0.3];
    const L = sampleLowerTriangle(harness, 3);
    const [rowMean, otherMean, ...X] = harness.random.nextNormalRows(rowCount + 2, 3);
    const mean = isRowClass ? rowMean : otherMean;
    const residualScale = isRowClass ? RESIDUAL_SCALE : 1;
    const computeUnscaledDistance = (a: number[], b: number[]) => computeDistance(L, subtractVectors(a, b)) / scale;
    const [distances, leverages] = [mean, rowMean].map((center) =>
      harness.createInput(X.map((row) => computeUnscaledDistance(row, center))),
    );
    const initialRatios = createInitialRatios(rowCount);
    const [scores, ratios] = [
      harness.createOutput(rowCount),
      harness.createInOut(initialRatios, { overrun: rowCount % 2 }),
    ];
    harness.callKernel(
      "downdateScores",
      scores,
      ratios,
      distances,
      leverages,
      rowCount,
      scale,
      computeUnscaledDistance(mean, rowMean),
      coefficient,
      residualScale,
      shift,
      includesDeterminant,
    );
    X.forEach((row, i) => {
      const delta = subtractVectors(row, rowMean);
      const factor = computeCholeskyFactor(
        createSquareMatrix(3, (a, b) => computeDotProduct(L[a], L[b]) - coefficient * delta[a] * delta[b]),
      );
      const logRatio = computeLogDeterminant(factor) - computeLogDeterminant(L);
      const distance = computeDistance(
        factor,
        subtractVectors(row, mean).map((value) => residualScale * value),
      );
      expectClose(scores[i], -0.5 * (distance + shift + (includesDeterminant ? logRatio : 0)), 1e-12);
      expectClose(ratios[i], Math.min(initialRatios[i], Math.exp(logRatio)), 1e-12);
    });
  },
);

/** Checks the scores of rows of class 1, of three classes. One row of `variances` is a shared covariance. */
function checkDiagonalDowndate(
  harness: Harness,
  X: Rows,
  means: Rows,
  variances: Rows,
  coefficients: number[],
  tolerance: number,
) {
  const [rowCount, columnCount, isShared] = [X.length, X[0].length, variances.length === 1];
  const [shifts, expectedRatios] = [harness.sampleNormals(3), createInitialRatios(rowCount)];
  const [scores, ratios] = [harness.createOutputMatrix(3, rowCount), harness.createInOut(expectedRatios)];
  const precisions = harness.createInputMatrix(variances.map((row) => row.map((variance) => 1 / variance)));
  harness.callKernel(
    "downdateDiagonal",
    scores,
    ratios,
    harness.createInputMatrix(X),
    rowCount,
    columnCount,
    harness.createInputMatrix(means),
    3,
    1,
    precisions,
    isShared,
    harness.createInput(coefficients),
    harness.createInput(shifts),
    RESIDUAL_SCALE,
    harness.createOutput(columnCount + 1),
  );
  const expectedScores = means.map((mean, k) =>
    X.map((row, i) => {
      const [original, coefficient] = [variances[isShared ? 0 : k], coefficients[isShared ? 0 : k]];
      let total = shifts[k];
      row.forEach((value, j) => {
        const variance = original[j] - coefficient * (value - means[1][j]) ** 2;
        expectedRatios[i] = Math.min(expectedRatios[i], variance / original[j]);
        total += ((k === 1 ? RESIDUAL_SCALE : 1) * (value - mean[j])) ** 2 / variance;
        if (!isShared) total += Math.log(variance / original[j]);
      });
      return -0.5 * total;
    }),
  );
  expectClose(scores, expectedScores, tolerance);
  expectClose(ratios, expectedRatios, tolerance);
}

testKernel(
  "downdateDiagonal",
  "equals the scores under the downdated variances",
  { rowCount: [1, 4], columnCount: [1, 2, 3, 4, 9], coefficients: [[0.01], [0], [0, 0.01, 0], [0.002, 0.01, 0.003]] },
  (harness, { rowCount, columnCount, coefficients }) => {
    const [X, means] = [rowCount, 3].map((count) => harness.random.nextNormalRows(count, columnCount));
    checkDiagonalDowndate(
      harness,
      X,
      means,
      coefficients.map(() => harness.samplePositives(columnCount)),
      coefficients,
      1e-12,
    );
  },
);

testKernel(
  "downdateDiagonal",
  "sums the logarithms of ratios whose product underflows",
  { columnCount: [1201] },
  (harness, { columnCount }) => {
    const [zeros, ones] = [0, 1].map((value) => Array(columnCount).fill(value));
    checkDiagonalDowndate(harness, [ones], [ones, zeros, zeros], [ones, ones, ones], [0.875, 0.875, 0], 1e-12);
  },
);

testKernel(
  "rejectUnstableRows",
  "rejects a row for each cause, and no other row",
  { row: [0, 1, 2] },
  (harness, { row }) => {
    const initialScores = harness.random.nextNormalRows(3, 2);
    function expectRejected(isRejected: boolean, { ratio = 0.5, score = 1, value = 10, maxDeviation = 2 }) {
      const rowScores = initialScores.with(row, initialScores[row].with(row % 2, score));
      const initialRatios = [0.5, 0.5, 0.5].with(row, ratio);
      const [scores, ratios] = [
        harness.createInOutMatrix(transposeMatrix(rowScores)),
        harness.createInOut(initialRatios),
      ];
      const monitoredColumn = harness.createInputMatrix([[10], [10], [10]].with(row, [value]), 4);
      expect(
        harness.callKernel(
          "rejectUnstableRows",
          scores,
          ratios,
          3,
          2,
          0.1,
          monitoredColumn,
          4,
          10,
          maxDeviation,
          Number.isFinite(score),
        ),
      ).toBe(Number(isRejected));
      expect(transposeMatrix(readRows(scores))).toEqual(isRejected ? rowScores.with(row, [0, 0]) : rowScores);
      expect([...ratios]).toEqual(isRejected ? initialRatios.with(row, -1) : initialRatios);
    }
    for (const changes of [{ ratio: 0.1 }, { value: 11.9 }, { value: 99, maxDeviation: 0 }])
      expectRejected(false, changes);
    for (const ratio of [0.099, -3, NaN]) expectRejected(true, { ratio });
    for (const score of [NaN, Infinity, -Infinity]) expectRejected(true, { score });
    for (const value of [8, 12]) expectRejected(true, { value });
  },
);

testKernel(
  "markRejectedRows",
  "writes −1 as the first posterior",
  { classCount: [2, 3] },
  (harness, { classCount }) => {
    const ratios = [-1, 0, 0.5, -1];
    const initial = ratios.map(() => harness.samplePositives(classCount));
    const posteriors = harness.createInOutMatrix(initial);
    harness.callKernel("markRejectedRows", posteriors, harness.createInput(ratios), ratios.length, classCount);
    expectClose(
      posteriors,
      initial.map((row, i) => (ratios[i] < 0 ? row.with(0, -1) : row)),
      0,
    );
  },
);

/** Returns posteriors with zeros and ties, class indices, and weights that include 0 and 1. */
function samplePosteriors(harness: Harness, rowCount: number, classCount: number) {
  const posteriors = createRange(rowCount).map((i) => {
    const counts = createRange(classCount).map((k) => harness.random.nextInteger(3) + Number(k === i % classCount));
    return counts.map((count) => count / computeSum(counts));
  });
  const y = posteriors.map(() => harness.random.nextInteger(classCount));
  return { posteriors, y, weights: harness.samplePositives(rowCount).map((weight, i) => [weight, 1, 0][i % 3]) };
}

// With 1,000 rows, the product of the posteriors underflows.
testKernel(
  "accumulateMetrics",
  "adds to the confusion matrix, the log loss and the Brier score",
  { rowCount: [1, 2, 1000], classCount: [2, 5], hasWeights: [false, true], hasPredictions: [false, true] },
  (harness, { rowCount, classCount, hasWeights, hasPredictions }) => {
    const { posteriors, y, weights } = samplePosteriors(harness, rowCount, classCount);
    const predictions = posteriors.map((row, i) => (hasPredictions ? i % classCount : findArgMax(row)));
    const expectedConfusion = createSquareMatrix(classCount, (i, j) => i + 2 * j);
    const expectedLosses = [3, 4];
    const [confusion, classIndices] = [harness.createInOutMatrix(expectedConfusion), harness.createInOut(y, INT32)];
    const losses = harness.createInOut(expectedLosses);
    harness.callKernel(
      "accumulateMetrics",
      confusion,
      losses,
      harness.createInputMatrix(posteriors),
      rowCount,
      classCount,
      classIndices,
      hasPredictions && harness.createInput(predictions, INT32),
      hasWeights && harness.createInput(weights),
      1e-15,
    );
    y.forEach((k, i) => {
      const weight = hasWeights ? weights[i] : 1;
      expectedConfusion[k][predictions[i]] += weight;
      expectedLosses[0] -= weight * Math.log(Math.max(posteriors[i][k], 1e-15));
      expectedLosses[1] += weight * (computeDotProduct(posteriors[i], posteriors[i]) - 2 * posteriors[i][k] + 1);
    });
    expectClose(losses, expectedLosses, 1e-13);
    expectClose(confusion, expectedConfusion, 0);
    expect([...classIndices]).toEqual(predictions);
  },
);

testKernel("sortPairs", "sorts stably by key", { pairCount: [0, 1, 2, 7, 3000] }, (harness, { pairCount }) => {
  const specialKeys = [0, 1, 1 + 2 ** -52, 1 + 2 ** -40, -1, 5e-324, -1e300, Infinity, -Infinity];
  const keys = harness.samplePositives(pairCount).map((key, i) => (i % 2 ? key - 1 : specialKeys[i % 9]));
  const unsorted = keys.map((key, i) => [key, i]);
  const pairs = harness.createInOut(unsorted.flat());
  harness.callKernel(
    "sortPairs",
    pairs,
    pairCount,
    harness.createOutput(harness.callKernel("getSortScratchLength", pairCount)),
  );
  expect([...pairs]).toEqual(unsorted.toSorted(([a], [b]) => Number(a > b) - Number(a < b)).flat());
});

testKernel(
  "getSortScratchLength",
  "has space for a copy of the pairs",
  { pairCount: [0, 3000] },
  (harness, { pairCount }) => {
    expect(harness.callKernel("getSortScratchLength", pairCount)).toBeGreaterThan(2 * pairCount);
  },
);

testKernel(
  "addBrierScores",
  "adds weighted squared errors per class",
  { rowCount: [1, 2, 20], classCount: [2, 5] },
  (harness, { rowCount, classCount }) => {
    const { posteriors, y, weights } = samplePosteriors(harness, rowCount, classCount);
    const expected = harness.samplePositives(classCount);
    const losses = harness.createInOut(expected);
    harness.callKernel(
      "addBrierScores",
      losses,
      harness.createInputMatrix(posteriors),
      rowCount,
      classCount,
      harness.createInput(y, INT32),
      harness.createInput(weights),
    );
    y.forEach(
      (k, i) =>
        (expected[k] += weights[i] * (computeDotProduct(posteriors[i], posteriors[i]) - 2 * posteriors[i][k] + 1)),
    );
    expectClose(losses, expected, 1e-13);
  },
);

testKernel(
  "addCalibrationSums",
  "adds the capped log loss, the log margin and the error weight",
  { rowCount: [1, 2, 20], classCount: [2, 5], maxLogLoss: [0.9, 100] },
  (harness, { rowCount, classCount, maxLogLoss }) => {
    const { posteriors, y, weights } = samplePosteriors(harness, rowCount, classCount);
    // Row 1 is a tie, which counts as an error.
    const logPosteriors = posteriors.map((row, i) =>
      row.map((posterior) => Math.log(i === 1 ? 1 / classCount : Math.max(posterior, 1e-300))),
    );
    const expected = harness.samplePositives(3);
    const sums = harness.createInOut(expected);
    harness.callKernel(
      "addCalibrationSums",
      sums,
      harness.createInputMatrix(logPosteriors),
      rowCount,
      classCount,
      harness.createInput(y, INT32),
      harness.createInput(weights),
      maxLogLoss,
    );
    y.forEach((k, i) => {
      const margin = logPosteriors[i][k] - Math.max(...logPosteriors[i].toSpliced(k, 1));
      expected[0] += weights[i] * Math.min(-logPosteriors[i][k], maxLogLoss);
      expected[1] += weights[i] * Math.log1p(Math.max(margin, 0));
      expected[2] += weights[i] * Number(margin <= 0);
    });
    expectClose(sums, expected, 1e-13);
  },
);

import { expect } from "vitest";
import { DEPTH_BLOCK_LENGTH, RIGHT_BLOCK_LENGTH } from "../../assembly/core/block-sizes.ts";
import { computeDotProduct, computeSum, createRange, transposeMatrix } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { findArgMax, type Rows } from "../support/tables.ts";
import { createEdgeSizes, sampleLowerTriangle, SMALL_SIZES, testKernel, type Harness } from "./harness.ts";
import { packPanels, packTiles } from "./panels.ts";

const ROW_COUNTS = [1, 2, 3, 4, 5, 9];
const SCORE_SHAPES = { rowCount: ROW_COUNTS, classCount: [1, 2, 3, 4, 7] };

function checkAffineScores(
  harness: Harness,
  {
    rowCount,
    columnCount,
    weightedCount,
    unweightedCount,
  }: Record<"rowCount" | "columnCount" | "weightedCount" | "unweightedCount", number>,
) {
  const outputCount = weightedCount + unweightedCount;
  const [X, W] = [rowCount, weightedCount].map((count) => harness.random.nextNormalRows(count, columnCount));
  const biases = harness.sampleNormals(outputCount);
  const scores = harness.createOutputMatrix(outputCount, rowCount);
  harness.callKernel(
    "computeAffineScores",
    scores,
    harness.createInputMatrix(X),
    rowCount,
    columnCount,
    harness.createInput(W.flat()),
    harness.createInput(biases),
    outputCount,
    unweightedCount,
  );
  expectClose(
    scores,
    biases.map((bias, k) =>
      X.map((row) => bias + (k < unweightedCount ? 0 : computeDotProduct(W[k - unweightedCount], row))),
    ),
    1e-12,
  );
}

testKernel(
  "computeAffineScores",
  "writes bias + weights·row at tile edges",
  { rowCount: ROW_COUNTS, columnCount: [0, 1, 2, 3, 4, 5], weightedCount: [0, 1, 2, 5], unweightedCount: [1, 2] },
  checkAffineScores,
);

testKernel(
  "computeAffineScores",
  "writes bias + weights·row at cache block edges",
  {
    rowCount: [1, RIGHT_BLOCK_LENGTH / DEPTH_BLOCK_LENGTH + 1],
    columnCount: createEdgeSizes(DEPTH_BLOCK_LENGTH),
    weightedCount: [3],
    unweightedCount: [0],
  },
  checkAffineScores,
);

testKernel(
  "mapShortRows",
  "writes bias + weights·row, with the same bits alone and in a batch",
  { rowCount: ROW_COUNTS, columnCount: [1, 2, 9], outputCount: [1, 2, 3, 4, 5, 11] },
  (harness, { rowCount, columnCount, outputCount }) => {
    const X = harness.random.nextNormalRows(rowCount, columnCount);
    // Each row has a bias and then the weights. The rows that pad the last strip must have no effect.
    const coefficients = harness.random.nextNormalRows(outputCount, columnCount + 1);
    const strips = createRange(Math.ceil(outputCount / 4)).flatMap((strip) =>
      createRange(columnCount + 1).flatMap((j) => createRange(4).map((k) => coefficients[4 * strip + k]?.[j] ?? NaN)),
    );
    const [rows, matrix] = [harness.createInputMatrix(X), harness.createInput(strips)];
    const [out, singleOut] = [0, 1].map(() => harness.createOutputMatrix(rowCount, outputCount));
    harness.callKernel("mapShortRows", out, rows, rowCount, columnCount, matrix, outputCount);
    expectClose(
      out,
      X.map((x) => coefficients.map((row) => computeDotProduct(row, [1, ...x]))),
      1e-13,
    );
    rows.forEach((row, i) =>
      harness.callKernel("mapShortRows", singleOut[i], row, 1, columnCount, matrix, outputCount),
    );
    expect(singleOut).toEqual(out);
  },
);

testKernel(
  "projectRows",
  "writes matrix·row, with the same bits alone and in a batch",
  { rowCount: [1, 3, 25], outputCount: [1, 5, 25], depth: [1, 25] },
  (harness, { rowCount, outputCount, depth }) => {
    const [X, M] = [rowCount, outputCount].map((count) => harness.random.nextNormalRows(count, depth));
    const [stride, outStride] = [depth + 2, outputCount + 1];
    const [rows, matrix] = [X, M].map((values) => harness.createInputMatrix(values, stride));
    const [out, singleOut] = [outStride, outputCount].map((step) =>
      harness.createOutputMatrix(rowCount, outputCount, step),
    );
    harness.callKernel("projectRows", out, outStride, rows, stride, rowCount, matrix, outputCount, depth);
    expectClose(
      out,
      X.map((x) => M.map((row) => computeDotProduct(row, x))),
      1e-13,
    );
    rows.forEach((row, i) =>
      harness.callKernel("projectRows", singleOut[i], outputCount, row, stride, 1, matrix, outputCount, depth),
    );
    expectClose(singleOut, out, 0);
  },
);

testKernel(
  "computeTriangularDistances",
  "writes |M·row + b|², with the same bits alone and in a batch",
  { size: [...SMALL_SIZES, 6, 12, 13], rowCount: ROW_COUNTS, padding: [0, 3] },
  (harness, { size, rowCount, padding }) => {
    const [M, biases, X] = [
      sampleLowerTriangle(harness, size),
      harness.sampleNormals(size),
      harness.random.nextNormalRows(rowCount, size),
    ];
    const packed = harness.createInput(packPanels(M, biases));
    function computeDistances(rows: Rows): number[] {
      const tiles = harness.createInput(packTiles(rows.map((row) => [...row, ...Array(padding).fill(NaN)])));
      const [out, sums] = [rows.length, 4 * Math.ceil(rows.length / 4)].map((length) => harness.createOutput(length));
      harness.callKernel("computeTriangularDistances", out, tiles, size + padding, rows.length, size, packed, sums);
      return [...out];
    }
    const out = computeDistances(X);
    expectClose(
      out,
      X.map((x) => computeSum(M.map((row, i) => (computeDotProduct(row, x) + biases[i]) ** 2))),
      1e-13,
    );
    const singleOut = X.flatMap((row) => computeDistances([row]));
    expectClose(singleOut, out, 0);
  },
);

testKernel(
  "computeDiagonalDistances",
  "writes weighted squared distances",
  { rowCount: ROW_COUNTS, columnCount: [1, 2, 3, 4, 9], isShared: [false, true] },
  (harness, { rowCount, columnCount, isShared }) => {
    const [X, centers] = [rowCount, 3].map((count) => harness.random.nextNormalRows(count, columnCount));
    const weights = createRange(isShared ? 1 : 3).map(() => harness.samplePositives(columnCount));
    const distances = harness.createOutputMatrix(3, rowCount);
    harness.callKernel(
      "computeDiagonalDistances",
      distances,
      harness.createInputMatrix(X),
      rowCount,
      columnCount,
      harness.createInputMatrix(centers),
      3,
      harness.createInputMatrix(weights, columnCount + 1),
      isShared ? 0 : columnCount + 1,
    );
    expectClose(
      distances,
      centers.map((center, k) =>
        X.map((row) => computeSum(row.map((value, j) => weights[isShared ? 0 : k][j] * (value - center[j]) ** 2))),
      ),
      1e-13,
    );
  },
);

testKernel("applyWoodbury", "clamps finite differences only", {}, (harness) => {
  const distances = harness.createInOut([1, 2, 3, Infinity, 1, NaN, Infinity]);
  harness.callKernel("applyWoodbury", distances, harness.createInput([7, 4, 5, 1, Infinity, 1, Infinity]), 7, 2, 0.25);
  expect([...distances]).toEqual([20, 0, 0, -Infinity, Infinity, NaN, NaN]);
});

testKernel("rescaleScores", "writes factor·score + shift", SCORE_SHAPES, (harness, { rowCount, classCount }) => {
  const [scores, shifts] = [harness.random.nextNormalRows(classCount, rowCount), harness.sampleNormals(classCount)];
  const out = harness.createOutputMatrix(classCount, rowCount);
  harness.callKernel(
    "rescaleScores",
    out,
    harness.createInputMatrix(scores),
    rowCount,
    classCount,
    -0.5,
    harness.createInput(shifts),
  );
  expectClose(
    out,
    scores.map((row, k) => row.map((score) => shifts[k] - 0.5 * score)),
    1e-15,
  );
});

/** Calls a kernel on `scores`, which are indexed [row][class]. */
function reduceScores(
  harness: Harness,
  name: "computeArgMax" | "computeSoftmax" | "computeLogSoftmax",
  scores: Rows,
  offsets: number[],
) {
  const [rowCount, classCount] = [scores.length, offsets.length];
  const length = rowCount * classCount;
  const out =
    name === "computeArgMax"
      ? harness.createOutput(rowCount, { type: Int32Array, overrun: rowCount % 2 })
      : harness.createOutput(length, { overrun: Number(name === "computeSoftmax") });
  const args = [
    out,
    harness.createInputMatrix(transposeMatrix(scores)),
    rowCount,
    classCount,
    harness.createInput(offsets),
  ] as const;
  const status =
    name === "computeLogSoftmax"
      ? harness.callKernel(name, ...args, harness.createOutput(length + 1))
      : harness.callKernel(name, ...args);
  return { status, results: [...out] };
}

const SCORE_CASES = { ...SCORE_SHAPES, shift: [0, -1e4], hasZeroPrior: [false, true] };

function sampleScores(
  harness: Harness,
  {
    rowCount,
    classCount,
    shift,
    hasZeroPrior,
  }: { rowCount: number; classCount: number; shift: number; hasZeroPrior: boolean },
) {
  const scores = harness.random
    .nextNormalRows(rowCount, classCount)
    .map((row) => row.map((value) => 3 * value + shift));
  const offsets = harness.sampleNormals(classCount);
  if (hasZeroPrior && classCount > 1) offsets[rowCount % classCount] = -Infinity;
  const logPosteriors = scores.map((row) => {
    const totals = row.map((score, k) => score + offsets[k]);
    const differences = totals.map((total) => total - Math.max(...totals));
    return differences.map((difference) => difference - Math.log(computeSum(differences.map(Math.exp))));
  });
  return { scores, offsets, logPosteriors };
}

testKernel("computeArgMax", "writes the index of the maximum score + offset", SCORE_CASES, (harness, testCase) => {
  const { scores, offsets, logPosteriors } = sampleScores(harness, testCase);
  expect(reduceScores(harness, "computeArgMax", scores, offsets)).toEqual({
    status: 1,
    results: logPosteriors.map((row) => findArgMax(row)),
  });
});

testKernel("computeArgMax", "breaks ties toward the lower index", {}, (harness) => {
  // prettier-ignore
  const scores = [[2, 1, 0], [0, 1, 0], [2, 0, 0]];
  expect(reduceScores(harness, "computeArgMax", scores, [0, 1, 2]).results).toEqual([0, 1, 0]);
});

testKernel("computeArgMax", "compares the difference of two scores with that of the offsets", {}, (harness) => {
  // In the last row, adding an offset to a score would round it away.
  // prettier-ignore
  const scores = [[0, -1], [0, -1 + Number.EPSILON / 2], [1e20, 1e20]];
  expect(reduceScores(harness, "computeArgMax", scores, [0, 1]).results).toEqual([0, 1, 1]);
});

testKernel("computeSoftmax", "writes posteriors", SCORE_CASES, (harness, testCase) => {
  const { scores, offsets, logPosteriors } = sampleScores(harness, testCase);
  const { status, results } = reduceScores(harness, "computeSoftmax", scores, offsets);
  expect(status).toBe(1);
  expectClose(results.map(Math.log), logPosteriors.flat(), 1e-14);
});

testKernel("computeSoftmax", "has a relative error of a few ulp, and underflows gradually", {}, (harness) => {
  const exponents = [
    ...createRange(1500).map((i) => -0.5 * (i + harness.random.nextUniform())),
    -745.13,
    -745.14,
    -745.2,
    -1e300,
  ];
  const { results } = reduceScores(
    harness,
    "computeSoftmax",
    exponents.map((x) => [0, x]),
    [0, 0],
  );
  const inaccurateExponents = exponents.filter((x, i) => {
    const expected = Math.exp(x) / (1 + Math.exp(x));
    return !(Math.abs(results[2 * i + 1] - expected) <= 3 * Number.EPSILON * expected + Number.MIN_VALUE);
  });
  expect(inaccurateExponents).toEqual([]);
  expect(results.at(-1)).toBe(0);
});

testKernel("computeLogSoftmax", "writes log-posteriors", SCORE_CASES, (harness, testCase) => {
  const { scores, offsets, logPosteriors } = sampleScores(harness, testCase);
  const { status, results } = reduceScores(harness, "computeLogSoftmax", scores, offsets);
  expect(status).toBe(1);
  expectClose(results, logPosteriors.flat(), 1e-14);
});

testKernel("computeLogSoftmax", "is accurate for a posterior near 1, and for ties", {}, (harness) => {
  // prettier-ignore
  const { results } = reduceScores(harness, "computeLogSoftmax", [[-100, 0, -5000], [7, 7, 7]], [0, 0, 0]);
  expectClose(results[1] / Math.exp(-100), -1, 1e-15);
  expectClose(results, [-100, 0, -5000, ...Array(3).fill(-Math.log(3))], 1e-15);
});

const INVALID_SCORES = { classCount: [2, 3], value: [NaN, Infinity, -Infinity] };

/** Returns a test body that puts `value` at each position of the scores in turn. */
function createInvalidScoreCheck(name: Parameters<typeof reduceScores>[1]) {
  return (harness: Harness, { classCount, value }: { classCount: number; value: number }) => {
    const [offsets, ...scores] = harness.random.nextNormalRows(4, classCount);
    const statuses = scores.flatMap((row, i) =>
      row.map((_, k) => reduceScores(harness, name, scores.with(i, row.with(k, value)), offsets).status),
    );
    expect(statuses).toEqual(Array(3 * classCount).fill(0));
  };
}

testKernel(
  "computeArgMax",
  "returns false for a non-finite score",
  INVALID_SCORES,
  createInvalidScoreCheck("computeArgMax"),
);
testKernel(
  "computeSoftmax",
  "returns false for a non-finite score",
  INVALID_SCORES,
  createInvalidScoreCheck("computeSoftmax"),
);
testKernel(
  "computeLogSoftmax",
  "returns false for a non-finite score",
  INVALID_SCORES,
  createInvalidScoreCheck("computeLogSoftmax"),
);

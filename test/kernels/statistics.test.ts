import { expect } from "vitest";
import { computeSum, createRange, createSquareMatrix, subtractVectors } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import type { Rows } from "../support/tables.ts";
import { clearUpperTriangles, createEdgeSizes, testKernel, type Harness } from "./harness.ts";

const CLASS_COUNT = 3;
const COLUMN_COUNTS = [1, 2, 3, 4, 5, 9];
/** Includes both sides of a strip of 8 float64 or 16 32-bit elements. */
const STRIP_COLUMN_COUNTS = [1, 2, 5, ...createEdgeSizes(8, 16), 33];
const INT32 = { type: Int32Array };

interface Sample {
  X: Rows;
  y: number[];
  weights?: number[];
}

/** Row i is in class i mod CLASS_COUNT. With weights, every fifth row has weight 0, including the first. */
function createSample(harness: Harness, rowCount: number, columnCount: number, hasWeights: boolean): Sample {
  return {
    X: harness.random.nextNormalRows(rowCount, columnCount),
    y: createRange(rowCount).map((i) => i % CLASS_COUNT),
    weights: hasWeights ? harness.samplePositives(rowCount).map((weight, i) => (i % 5 ? weight : 0)) : undefined,
  };
}

/** Returns each class's record and scatter, by two passes over the rows relative to the first. */
function computeReferenceMoments({ X, y, weights = X.map(() => 1) }: Sample) {
  return createRange(CLASS_COUNT).map((k) => {
    const rowIndices = createRange(X.length).filter((i) => y[i] === k && weights[i] > 0);
    const origin = X[rowIndices[0]];
    const sumWeighted = (getTerm: (row: number[]) => number) =>
      computeSum(rowIndices.map((i) => weights[i] * getTerm(subtractVectors(X[i], origin))));
    const weight = sumWeighted(() => 1);
    const offset = origin.map((_, j) => sumWeighted((row) => row[j]) / weight);
    const scatter = createSquareMatrix(origin.length, (i, j) =>
      j > i ? 0 : sumWeighted((row) => (row[i] - offset[i]) * (row[j] - offset[j])),
    );
    return { record: [weight, rowIndices.length, ...origin, ...offset], scatter };
  });
}

const createZeroMatrix = (harness: Harness, rowCount: number, columnCount: number) =>
  harness.createInOutMatrix(Array(rowCount).fill(Array(columnCount).fill(0)));

/** Returns the leading arguments of an accumulation kernel for rows [start, end). */
function createRowArguments(harness: Harness, { X, y, weights }: Sample, start = 0, end = X.length) {
  return [
    harness.createInputMatrix(X.slice(start, end)),
    end - start,
    X[0].length,
    harness.createInput(y.slice(start, end), INT32),
    weights ? harness.createInput(weights.slice(start, end)) : 0,
  ] as const;
}

/** The row ranges of two consecutive calls. */
const splitRows = ({ X }: Sample) => [
  [0, 7],
  [7, X.length],
];

/** Returns panels of `depth` + 1 terms, filled with garbage. */
function createPanels(harness: Harness, groupCount: number, columnCount: number, depth: number, stripWidth: number) {
  return harness.createOutput(groupCount * Math.ceil(columnCount / stripWidth) * (depth + 1) * 8);
}

function accumulateScatter(harness: Harness, sample: Sample, isPerClass: boolean, depth: number, isFloat32 = false) {
  harness.usesFloat32 = isFloat32;
  const [columnCount, groupCount] = [sample.X[0].length, isPerClass ? CLASS_COUNT : 1];
  const records = createZeroMatrix(harness, CLASS_COUNT, 2 * columnCount + 2);
  const scatters = createZeroMatrix(harness, groupCount * columnCount, columnCount);
  const panels = createPanels(harness, groupCount, columnCount, depth, isFloat32 ? 16 : 8);
  const pendingCounts = harness.createInOut(Array(groupCount).fill(0), INT32);
  const float32Counts = isFloat32 ? harness.createInOut(Array(groupCount).fill(0), INT32) : 0;
  const buffers = [scatters, panels, depth, pendingCounts] as const;
  const statuses = splitRows(sample).map(([start, end]) =>
    harness.callKernel(
      "accumulateScatter",
      ...createRowArguments(harness, sample, start, end),
      records,
      ...buffers,
      isPerClass,
      float32Counts,
    ),
  );
  const flushStatuses = createRange(groupCount).map((group) =>
    harness.callKernel("flushPanel", group, columnCount, ...buffers, float32Counts),
  );
  return { statuses, flushStatuses, records, scatters: clearUpperTriangles(scatters) };
}

function accumulateVariances(harness: Harness, sample: Sample) {
  const columnCount = sample.X[0].length;
  const [records, scatters] = [2 * columnCount + 2, columnCount].map((length) =>
    createZeroMatrix(harness, CLASS_COUNT, length),
  );
  const statuses = splitRows(sample).map(([start, end]) =>
    harness.callKernel("accumulateVariances", ...createRowArguments(harness, sample, start, end), records, scatters),
  );
  return { statuses, records, scatters };
}

const SAMPLES = { columnCount: COLUMN_COUNTS, hasWeights: [false, true] };

function checkScatter(
  harness: Harness,
  {
    columnCount,
    depth,
    hasWeights,
    isPerClass,
    isFloat32,
  }: Record<"columnCount" | "depth", number> & Record<"hasWeights" | "isPerClass" | "isFloat32", boolean>,
) {
  const sample = createSample(harness, 21, columnCount, hasWeights);
  const { statuses, records, scatters } = accumulateScatter(harness, sample, isPerClass, depth, isFloat32);
  const expected = computeReferenceMoments(sample);
  const pooledScatter = createSquareMatrix(columnCount, (i, j) =>
    computeSum(expected.map(({ scatter }) => scatter[i][j])),
  );
  expect(statuses).toEqual([1, 1]);
  expectClose(
    records,
    expected.map(({ record }) => record),
    1e-13,
  );
  expectClose(
    scatters,
    isPerClass ? expected.flatMap(({ scatter }) => scatter) : pooledScatter,
    isFloat32 ? 1e-5 : 1e-13,
  );
}

const SCATTER_FORMS = { isPerClass: [false, true], isFloat32: [false, true] };

// There are 6 deviations per class and 18 in total, without weights.
testKernel(
  "accumulateScatter",
  "accumulates records and scatters across calls",
  { ...SCATTER_FORMS, columnCount: [1, 2, 3, 4], hasWeights: [false, true], depth: [1, 5, 6, 7, 19] },
  checkScatter,
);

testKernel(
  "accumulateScatter",
  "accumulates records and scatters at strip edges",
  { ...SCATTER_FORMS, columnCount: STRIP_COLUMN_COUNTS, hasWeights: [true], depth: [4] },
  checkScatter,
);

// The 137 deviations fill two panels, and the last 9 remain for `flushPanel`.
testKernel(
  "accumulateScatter",
  "reports outliers in float32 only",
  {
    outlierRange: [
      [0, 0],
      [20, 21],
      [100, 101],
      [139, 140],
    ],
    columnCount: [5, 17],
    isFloat32: [false, true],
  },
  (harness, { outlierRange: [start, end], columnCount, isFloat32 }) => {
    const sample = createSample(harness, 140, columnCount, false);
    sample.X = sample.X.map((row, i) =>
      row.map((value, j) => value * 100 ** (j % 4) * (i >= start && i < end ? 30 : 1)),
    );
    const { statuses, flushStatuses } = accumulateScatter(harness, sample, false, 64, isFloat32);
    expect([...statuses, ...flushStatuses].includes(0)).toBe(isFloat32 && start < end);
  },
);

testKernel("accumulateScatter", "is accurate under a large offset, and exact for a constant column", {}, (harness) => {
  const sample = createSample(harness, 21, 2, true);
  sample.X = sample.X.map(([a, b]) => [a + 1e12, 0.1, b - 1e12]);
  const { scatters } = accumulateScatter(harness, sample, true, 4);
  expectClose(
    scatters,
    computeReferenceMoments(sample).flatMap(({ scatter }) => scatter),
    1e-13,
  );
  expect(scatters.map((row) => row[1])).toEqual(Array(3 * CLASS_COUNT).fill(0));
});

testKernel(
  "accumulateVariances",
  "accumulates records and diagonals across calls",
  { ...SAMPLES, offset: [0, 1e12] },
  (harness, { columnCount, hasWeights, offset }) => {
    const sample = createSample(harness, 21, columnCount, hasWeights);
    sample.X = sample.X.map((row) => row.map((value) => value + offset));
    const { statuses, records, scatters } = accumulateVariances(harness, sample);
    const expected = computeReferenceMoments(sample);
    expect(statuses).toEqual([1, 1]);
    expectClose(
      records,
      expected.map(({ record }) => record),
      1e-13,
    );
    expectClose(
      scatters,
      expected.map(({ scatter }) => scatter.map((row, j) => row[j])),
      1e-13,
    );
  },
);

/** Rows 1, 4 and 13 are the first, second and last of class 1. Row 10 has weight 0. */
const INVALID_VALUES = { row: [1, 4, 13, 10], column: [0, 1, 2], value: [NaN, Infinity, -Infinity] };

function checkInvalidValue(
  harness: Harness,
  { row, column, value }: Record<keyof typeof INVALID_VALUES, number>,
  accumulate: (sample: Sample) => { statuses: number[]; records: Float64Array[] },
) {
  const sample = createSample(harness, 15, 3, true);
  sample.X[row][column] = value;
  const { statuses, records } = accumulate(sample);
  const hasWeight = sample.weights![row] > 0;
  expect(statuses).toEqual([1, Number(hasWeight)]);
  // An infinity in the last row of a class leaves an infinite offset; in any other row, NaN.
  if (hasWeight) expect(records[1].subarray(-3)[column]).toBe(row === 13 ? value : NaN);
}

testKernel("accumulateScatter", "reports a non-finite value", INVALID_VALUES, (harness, testCase) =>
  checkInvalidValue(harness, testCase, (sample) => accumulateScatter(harness, sample, true, 4)),
);

testKernel("accumulateVariances", "reports a non-finite value", INVALID_VALUES, (harness, testCase) =>
  checkInvalidValue(harness, testCase, (sample) => accumulateVariances(harness, sample)),
);

/**
 * Returns three panels of `depth` + 1 terms in the layout of assembly/product/outer-tile.ts. The second holds `terms`, and
 * every other element is `padding`.
 */
function packStrips(terms: Rows, length: number, depth: number, stripWidth: number, padding: number): number[] {
  const panel = createRange(Math.ceil(length / stripWidth)).flatMap((strip) =>
    createRange(depth + 1).flatMap((term) =>
      createRange(stripWidth).map((j) => terms[term]?.[strip * stripWidth + j] ?? padding),
    ),
  );
  const otherPanel = panel.map(() => padding);
  return [...otherPanel, ...panel, ...otherPanel];
}

/** Returns the lower triangle of Σxxᵀ over `rows`. */
const sumOuterProducts = (rows: Rows, size: number) =>
  createSquareMatrix(size, (i, j) => (j > i ? 0 : rows.reduce((sum, row) => sum + row[i] * row[j], 0)));

/** Checks that `flush` adds the outer products of `rows` to the second of three groups, and resets its pending count. */
function checkFlush(
  harness: Harness,
  rows: Rows,
  size: number,
  tolerance: number,
  flush: (sums: Float64Array[], pendingCounts: Int32Array) => void,
) {
  const initial = harness.random.nextNormalRows(3 * size, size);
  const [sums, pendingCounts] = [harness.createInOutMatrix(initial), harness.createInOut([2, rows.length, 3], INT32)];
  flush(sums, pendingCounts);
  expect([...pendingCounts]).toEqual([2, 0, 3]);
  const [actual, previous] = [sums.splice(size, size), initial.splice(size, size)];
  expectClose(sums, initial, 0, "the other groups");
  const products = sumOuterProducts(rows, size);
  expectClose(
    clearUpperTriangles(actual),
    createSquareMatrix(size, (i, j) => (j > i ? 0 : previous[i][j] + products[i][j])),
    tolerance,
  );
}

testKernel(
  "flushPanel",
  "adds the pending deviations of one group",
  { columnCount: STRIP_COLUMN_COUNTS, pendingCount: [0, 1, 5], isFloat32: [false, true] },
  (harness, { columnCount, pendingCount, isFloat32 }) => {
    harness.usesFloat32 = isFloat32;
    const deviations = harness.random.nextNormalRows(pendingCount, columnCount);
    const float32Counts = isFloat32 ? harness.createInOut([4, 5, 6], INT32) : 0;
    const elements = packStrips(deviations, columnCount, 5, isFloat32 ? 16 : 8, NaN);
    const panels = isFloat32 ? harness.createInOut(elements, { type: Float32Array }) : harness.createInput(elements);
    checkFlush(harness, deviations, columnCount, isFloat32 ? 1e-5 : 1e-13, (scatters, pendingCounts) =>
      harness.callKernel("flushPanel", 1, columnCount, scatters, panels, 5, pendingCounts, float32Counts),
    );
    if (float32Counts) expect([...float32Counts]).toEqual([4, 5 + pendingCount, 6]);
  },
);

/** Returns rows of bytes, of which about half are the minimum or the maximum of the type. */
function sampleByteRows({ random }: Harness, rowCount: number, columnCount: number, isSigned: boolean): Rows {
  const sampleByte = () => Math.min(255, Math.max(0, random.nextInteger(512) - 128)) - (isSigned ? 128 : 0);
  return createRange(rowCount).map(() => createRange(columnCount).map(sampleByte));
}

testKernel(
  "flushBytePanel",
  "adds the pending rows of one group",
  { columnCount: STRIP_COLUMN_COUNTS, pendingCount: [0, 1, 2, 5] },
  (harness, { columnCount, pendingCount }) => {
    const rows = sampleByteRows(harness, pendingCount, columnCount, true);
    const terms = createRange(Math.ceil(pendingCount / 2)).map((term) =>
      rows[2 * term].flatMap((value, j) => [value, rows[2 * term + 1]?.[j] ?? 0]),
    );
    const panels = harness.createInput(packStrips(terms, 2 * columnCount, 3, 32, 32767), { type: Int16Array });
    checkFlush(harness, rows, columnCount, 0, (products, pendingCounts) =>
      harness.callKernel("flushBytePanel", 1, columnCount, products, panels, 3, pendingCounts),
    );
  },
);

function checkByteProducts(harness: Harness, sample: Sample, isSigned: boolean, isPerClass: boolean, depth: number) {
  const { X, y } = sample;
  const [columnCount, groupCount] = [X[0].length, isPerClass ? CLASS_COUNT : 1];
  const stride = 16 * Math.ceil(columnCount / 16);
  const [rowCounts, sums, pendingCounts] = [CLASS_COUNT, CLASS_COUNT * stride, groupCount].map((length) =>
    harness.createInOut(Array(length).fill(0), INT32),
  );
  const products = createZeroMatrix(harness, groupCount * columnCount, columnCount);
  const buffers = [products, createPanels(harness, groupCount, columnCount, depth, 16), depth, pendingCounts] as const;
  for (const [start, end] of splitRows(sample)) {
    const rows = harness.createInput(X.slice(start, end).flat(), { type: Uint8Array });
    const classIndices = harness.createInput(y.slice(start, end), INT32);
    harness.callKernel(
      "accumulateByteProducts",
      rows,
      isSigned,
      end - start,
      columnCount,
      classIndices,
      rowCounts,
      sums,
      ...buffers,
      isPerClass,
    );
  }
  for (let group = 0; group < groupCount; group++) harness.callKernel("flushBytePanel", group, columnCount, ...buffers);
  const classRows = createRange(CLASS_COUNT).map((k) => X.filter((_, i) => y[i] === k));
  expectClose(
    rowCounts,
    classRows.map((rows) => rows.length),
    0,
    "rowCounts",
  );
  expectClose(
    classRows.map((_, k) => sums.subarray(k * stride, k * stride + columnCount)),
    classRows.map((rows) => X[0].map((_, j) => computeSum(rows.map((row) => row[j])))),
    0,
    "sums",
  );
  expectClose(
    clearUpperTriangles(products),
    (isPerClass ? classRows : [X]).flatMap((rows) => sumOuterProducts(rows, columnCount)),
    0,
    "products",
  );
}

testKernel(
  "accumulateByteProducts",
  "accumulates exact sums and products across calls",
  { columnCount: [1, 8, 9, 15, 16, 17, 33], isSigned: [false, true], isPerClass: [false, true], depth: [1, 3, 4] },
  (harness, { columnCount, isSigned, isPerClass, depth }) => {
    const X = sampleByteRows(harness, 20, columnCount, isSigned);
    checkByteProducts(harness, { X, y: X.map((_, i) => i % CLASS_COUNT) }, isSigned, isPerClass, depth);
  },
);

testKernel("accumulateByteProducts", "does not overflow at the maximum depth", {}, (harness) => {
  const X = Array(2 ** 15 + 1).fill([255]);
  checkByteProducts(harness, { X, y: X.map(() => 0) }, false, false, 2 ** 14);
});

testKernel(
  "addFourthMoments",
  "adds weighted fourth powers",
  { ...SAMPLES, isPerColumn: [false, true] },
  (harness, { columnCount, hasWeights, isPerColumn }) => {
    const sample = createSample(harness, 11, columnCount, hasWeights);
    const [scale, ...means] = harness.random.nextNormalRows(CLASS_COUNT + 1, columnCount);
    const expected = harness.random.nextNormalRows(CLASS_COUNT, isPerColumn ? columnCount : 1);
    const sums = harness.createInOutMatrix(expected);
    harness.callKernel(
      "addFourthMoments",
      sums,
      ...createRowArguments(harness, sample),
      harness.createInputMatrix(means),
      harness.createInput(scale),
      isPerColumn,
    );
    sample.y.forEach((k, i) => {
      const squares = sample.X[i].map((value, j) => ((value - means[k][j]) * scale[j]) ** 2);
      (isPerColumn ? squares : [computeSum(squares)]).forEach(
        (square, j) => (expected[k][j] += (sample.weights?.[i] ?? 1) * square ** 2),
      );
    });
    expectClose(sums, expected, 1e-13);
  },
);

testKernel(
  "hashRows",
  "gives equal 53-bit hashes to equal rows only",
  { columnCount: [1, 2, 3] },
  (harness, { columnCount }) => {
    // All tuples of these values, which include permutations, sign changes and differences of 1 ulp.
    const values = [0, 1, -1, 1 + Number.EPSILON, 2, Number.MIN_VALUE];
    const X = createRange(values.length ** columnCount).map((i) =>
      createRange(columnCount).map((j) => values[Math.floor(i / values.length ** j) % values.length]),
    );
    const copies = X.map((row) => row.map((value) => value || -0));
    const hashes = harness.createOutputMatrix(2, X.length);
    harness.callKernel("hashRows", hashes, harness.createInputMatrix([...X, ...copies]), 2 * X.length, columnCount);
    expectClose(hashes[1], hashes[0], 0);
    expect(new Set(hashes[0]).size).toBe(X.length);
    expect(hashes[0].every((hash) => Number.isSafeInteger(hash) && hash >= 0)).toBe(true);
    expect(Math.max(...hashes[0])).toBeGreaterThan(2 ** 52);
  },
);

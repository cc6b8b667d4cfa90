import { expect } from "vitest";
import { computeDotProduct, computeSum, createRange, createSquareMatrix, transposeMatrix } from "../support/algebra.ts";
import { convertToNumbers, createBitmap, createExtremeValues, ELEMENT_TYPES } from "../support/element-types.ts";
import { expectClose } from "../support/expect.ts";
import { isAboveDiagonal, readRows, replaceElements, sampleLowerTriangle, SMALL_SIZES, testKernel } from "./harness.ts";
import { packPanels, packTiles } from "./panels.ts";

const SHAPES = { rowCount: [1, 2, 5], columnCount: [1, 2, 3, 4, 9] };
const INT32 = { type: Int32Array };
/** Indexed by the parameter `elementType`. */
const CONVERTED_TYPES = [
  Float32Array,
  Int8Array,
  Uint8Array,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  BigInt64Array,
  BigUint64Array,
];

testKernel(
  "convertToFloat64",
  "converts the extremes of each type in place",
  { elementType: createRange(CONVERTED_TYPES.length), length: [0, ...SMALL_SIZES], start: [0, 1] },
  (harness, { elementType, length, start }) => {
    const values = createExtremeValues(
      ELEMENT_TYPES.find(({ type }) => type === CONVERTED_TYPES[elementType])!,
      length,
      start,
    );
    const x = harness.createOutput(length);
    const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    new Uint8Array(x.buffer).set(bytes, x.byteOffset + x.byteLength - bytes.length);
    harness.callKernel("convertToFloat64", x, length, elementType);
    expect([...x]).toEqual(convertToNumbers(values));
  },
);

testKernel(
  "applyValidity",
  "writes NaN where a bit is 0",
  { length: [0, ...SMALL_SIZES], bitOffset: [0, 1, 7, 8, 13] },
  (harness, { length, bitOffset }) => {
    const values = harness.sampleNormals(length);
    const isValid = values.map((value) => value > 0);
    const x = harness.createInOut(values);
    harness.callKernel(
      "applyValidity",
      x,
      length,
      harness.createInput(createBitmap(isValid, bitOffset, 0), { type: Uint8Array }),
      bitOffset,
    );
    expect([...x]).toEqual(values.map((value, i) => (isValid[i] ? value : NaN)));
  },
);

testKernel(
  "transposeMatrix",
  "writes the transpose",
  { rowCount: [...SMALL_SIZES, 10], columnCount: [1, 2, 3, 8, 9], padding: [0, 3] },
  (harness, { rowCount, columnCount, padding }) => {
    const A = harness.random.nextNormalRows(rowCount, columnCount);
    const [sourceStride, targetStride] = [columnCount + 2 * padding, rowCount + padding];
    const target = harness.createOutputMatrix(columnCount, rowCount, targetStride);
    harness.callKernel(
      "transposeMatrix",
      target,
      targetStride,
      harness.createInputMatrix(A, sourceStride),
      sourceStride,
      rowCount,
      columnCount,
    );
    expectClose(target, transposeMatrix(A), 0);
  },
);

testKernel(
  "isSymmetric",
  "finds a difference at any position",
  { size: [1, 2, 3, 4, 5, 8, 9] },
  (harness, { size }) => {
    const A = harness.random.nextNormalRows(size, size);
    const a = harness.createInOutMatrix(createSquareMatrix(size, (i, j) => A[i][j] + A[j][i]));
    for (const [i, row] of a.entries()) {
      for (const [j, value] of row.entries()) {
        row[j] += 1;
        expect(harness.callKernel("isSymmetric", a, size)).toBe(Number(i === j));
        row[j] = value;
      }
    }
  },
);

testKernel(
  "mirrorLower",
  "copies the lower triangle over the upper",
  { size: [...SMALL_SIZES, 26] },
  (harness, { size }) => {
    const A = harness.random.nextNormalRows(size, size);
    const a = harness.createInOutMatrix(A);
    harness.callKernel("mirrorLower", a, size);
    expectClose(
      a,
      createSquareMatrix(size, (i, j) => A[Math.max(i, j)][Math.min(i, j)]),
      0,
    );
  },
);

testKernel(
  "centerRows",
  "writes (row − center) ∘ scale",
  { ...SHAPES, padding: [0, 3], hasScale: [false, true], isInPlace: [false, true] },
  (harness, { rowCount, columnCount, padding, hasScale, isInPlace }) => {
    const [center, scale, ...X] = harness.random.nextNormalRows(rowCount + 2, columnCount);
    const stride = columnCount + padding;
    const paddedRows = X.flatMap((row) => [...row, ...Array(padding).fill(NaN)]);
    const target = isInPlace ? harness.createInOut(paddedRows) : harness.createOutput(rowCount * columnCount);
    const source = isInPlace ? target : harness.createInput(paddedRows);
    harness.callKernel(
      "centerRows",
      target,
      source,
      stride,
      rowCount,
      columnCount,
      harness.createInput(center),
      hasScale && harness.createInput(scale),
    );
    const expected = X.flatMap((row) => row.map((value, j) => (value - center[j]) * (hasScale ? scale[j] : 1)));
    expectClose(target.subarray(0, expected.length), expected, 0);
  },
);

testKernel(
  "gatherColumns",
  "copies the selected columns",
  { rowCount: [1, 4], columns: [[], [4], [0, 2, 3], createRange(5)], isInPlace: [false, true] },
  (harness, { rowCount, columns, isInPlace }) => {
    const X = harness.random.nextNormalRows(rowCount, 5);
    const target = isInPlace ? harness.createInOut(X.flat()) : harness.createOutput(rowCount * columns.length);
    harness.callKernel(
      "gatherColumns",
      target,
      isInPlace ? target : harness.createInputMatrix(X),
      rowCount,
      5,
      harness.createInput(columns, INT32),
      columns.length,
    );
    expectClose(
      target.subarray(0, rowCount * columns.length),
      X.flatMap((row) => columns.map((j) => row[j])),
      0,
    );
  },
);

// The expected values multiply the scales first. That order is what preserves symmetry.
testKernel(
  "scaleMatrix",
  "multiplies by the product of the scales",
  { ...SHAPES, hasRowScale: [false, true], hasColumnScale: [false, true] },
  (harness, { rowCount, columnCount, hasRowScale, hasColumnScale }) => {
    const [columnScale, ...A] = harness.random.nextNormalRows(rowCount + 1, columnCount);
    const rowScale = harness.sampleNormals(rowCount);
    const a = harness.createInOutMatrix(A);
    harness.callKernel(
      "scaleMatrix",
      a,
      rowCount,
      columnCount,
      hasRowScale && harness.createInput(rowScale),
      hasColumnScale && harness.createInput(columnScale),
    );
    const getFactor = (i: number, j: number) => (hasRowScale ? rowScale[i] : 1) * (hasColumnScale ? columnScale[j] : 1);
    expectClose(
      a,
      A.map((row, i) => row.map((value, j) => getFactor(i, j) * value)),
      0,
    );
  },
);

testKernel(
  "accumulateColumnNorms",
  "updates the sums of squares and the maxima",
  SHAPES,
  (harness, { rowCount, columnCount }) => {
    const A = harness.random.nextNormalRows(rowCount, columnCount);
    const initial = harness.samplePositives(columnCount);
    const [sums, maxima] = [harness.createInOut(initial), harness.createInOut(initial)];
    harness.callKernel("accumulateColumnNorms", sums, maxima, harness.createInputMatrix(A), rowCount, columnCount);
    const columns = transposeMatrix(A);
    expectClose(
      sums,
      columns.map((column, j) => initial[j] + computeDotProduct(column, column)),
      1e-14,
    );
    expectClose(
      maxima,
      columns.map((column, j) => Math.max(initial[j], ...column.map(Math.abs))),
      0,
    );
  },
);

testKernel(
  "sortRows",
  "sorts stably by bucket",
  { ...SHAPES, rowCount: [1, 2, 13], bucketCount: [1, 3, 20] },
  (harness, { rowCount, columnCount, bucketCount }) => {
    const X = harness.random.nextNormalRows(rowCount, columnCount);
    const bucketIndices = X.map(() => harness.random.nextInteger(bucketCount));
    const target = harness.createOutputMatrix(rowCount, columnCount);
    const [buckets, bucketEnds] = [harness.createInOut(bucketIndices, INT32), harness.createOutput(bucketCount, INT32)];
    harness.callKernel(
      "sortRows",
      target,
      harness.createInputMatrix(X),
      rowCount,
      columnCount,
      buckets,
      bucketEnds,
      bucketCount,
    );
    const order = createRange(rowCount).sort((a, b) => bucketIndices[a] - bucketIndices[b]);
    expectClose(
      target,
      order.map((i) => X[i]),
      0,
    );
    expect([...buckets]).toEqual(X.map((_, i) => order.indexOf(i)));
    expect([...bucketEnds]).toEqual(
      createRange(bucketCount).map((k) => bucketIndices.filter((index) => index <= k).length),
    );
  },
);

testKernel("unsortRows", "gathers rows by position", SHAPES, (harness, { rowCount, columnCount }) => {
  const X = harness.random.nextNormalRows(rowCount, columnCount);
  const positions = harness.random.nextPermutation(rowCount);
  const target = harness.createOutputMatrix(rowCount, columnCount);
  harness.callKernel(
    "unsortRows",
    target,
    harness.createInputMatrix(X),
    rowCount,
    columnCount,
    harness.createInput(positions, INT32),
  );
  expect(readRows(target)).toEqual(positions.map((i) => X[i]));
});

const TRIANGLES = { size: SMALL_SIZES, elementSize: [4, 8] };

testKernel(
  "packRowTiles",
  "writes centered, transposed tiles",
  { rowCount: [1, 2, 3, 4, 5, 9], columnCount: [1, 2, 3, 8], padding: [0, 3] },
  (harness, { rowCount, columnCount, padding }) => {
    const [X, center] = [harness.random.nextNormalRows(rowCount, columnCount), harness.sampleNormals(columnCount)];
    const expected = packTiles(X.map((row) => row.map((value, j) => value - center[j])));
    const tiles = harness.createOutput(expected.length + 4 * (columnCount % 2));
    const stride = columnCount + padding;
    const rows = harness.createInputMatrix(X, stride);
    harness.callKernel("packRowTiles", tiles, rows, stride, rowCount, columnCount, harness.createInput(center));
    expectClose(tiles.subarray(0, expected.length), expected, 0);
    tiles.fill(0, expected.length);
  },
);

testKernel("getPackedByteLength", "returns the size of the panels", TRIANGLES, (harness, { size, elementSize }) => {
  const panels = packPanels(sampleLowerTriangle(harness, size), harness.sampleNormals(size));
  expect(harness.callKernel("getPackedByteLength", size, elementSize)).toBe(panels.length * elementSize);
});

testKernel("packTriangle", "writes zero-padded panels", TRIANGLES, (harness, { size, elementSize }) => {
  const [lower, biases] = [sampleLowerTriangle(harness, size), harness.sampleNormals(size)];
  const expected = packPanels(lower, biases);
  const packed =
    elementSize === 4
      ? harness.createOutput(expected.length, { type: Float32Array })
      : harness.createOutput(expected.length);
  harness.callKernel(
    "packTriangle",
    packed,
    harness.createInputMatrix(replaceElements(lower, NaN, isAboveDiagonal)),
    harness.createInput(biases),
    size,
    elementSize,
  );
  expectClose(packed, elementSize === 4 ? expected.map(Math.fround) : expected, 0);
});

testKernel(
  "computeTriangleBiases",
  "writes −lower·center and returns its magnitude",
  { size: SMALL_SIZES },
  (harness, { size }) => {
    const [lower, center] = [sampleLowerTriangle(harness, size), harness.sampleNormals(size)];
    const biases = harness.createOutput(size);
    const magnitude = harness.callKernel(
      "computeTriangleBiases",
      biases,
      harness.createInputMatrix(replaceElements(lower, NaN, isAboveDiagonal)),
      harness.createInput(center),
      size,
    );
    expectClose(
      biases,
      lower.map((row) => -computeDotProduct(row, center)),
      1e-14,
    );
    expectClose(
      magnitude,
      Math.max(...lower.map((row) => computeSum(row.map((value, j) => Math.abs(value * center[j]))))),
      1e-14,
    );
  },
);

import { expect } from "vitest";
import { DEPTH_BLOCK_LENGTH, PACKED_DEPTH, RIGHT_BLOCK_LENGTH, TILE_WIDTH } from "../../assembly/core/block-sizes.ts";
import { computeDotProduct, createSquareMatrix } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import {
  clearUpperTriangles,
  createEdgeSizes,
  isAboveDiagonal,
  replaceElements,
  SMALL_SIZES,
  testKernel,
  type Harness,
} from "./harness.ts";

/** Rows of the right operand per cache block, at the full depth. */
const RIGHT_BLOCK_HEIGHT = RIGHT_BLOCK_LENGTH / DEPTH_BLOCK_LENGTH;
const TILE_SIZES = [1, 2, ...createEdgeSizes(TILE_WIDTH), 2 * TILE_WIDTH + 2];
/** MIN_PACKED_SIZE in assembly/product/multiply.ts, and BLOCK_HEIGHT in assembly/product/packed.ts. */
const [MIN_PACKED_SIZE, PACKED_HEIGHT] = [24, 192];
/** Both sides of MIN_PACKED_SIZE, and every remainder of a strip of 8 columns and of a tile of 4 or 6 rows. */
const PACKED_SIZES = [23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33];

function checkProduct(harness: Harness, { m, n, depth, padding }: Record<"m" | "n" | "depth" | "padding", number>) {
  const [A, B] = [harness.random.nextNormalRows(m, depth), harness.random.nextNormalRows(n, depth)];
  const [cStride, aStride, bStride] = [n + padding, depth + 2 * padding, depth + 3 * padding];
  const c = harness.createOutputMatrix(m, n, cStride);
  harness.callKernel(
    "setProduct",
    c,
    cStride,
    harness.createInputMatrix(A, aStride),
    aStride,
    m,
    harness.createInputMatrix(B, bStride),
    bStride,
    n,
    depth,
  );
  expectClose(
    c,
    A.map((a) => B.map((b) => computeDotProduct(a, b))),
    1e-12,
  );
}

function checkGram(harness: Harness, { size, depth, padding }: Record<"size" | "depth" | "padding", number>) {
  const [A, C] = [harness.random.nextNormalRows(size, depth), harness.random.nextNormalRows(size, size)];
  const c = harness.createInOutMatrix(replaceElements(C, NaN, isAboveDiagonal));
  harness.callKernel("addGram", c, harness.createInputMatrix(A, depth + padding), depth + padding, size, depth, -0.7);
  const expected = createSquareMatrix(size, (i, j) => (j > i ? 0 : C[i][j] - 0.7 * computeDotProduct(A[i], A[j])));
  expectClose(clearUpperTriangles(c), expected, 1e-12);
}

testKernel(
  "setProduct",
  "writes A·Bᵀ at tile edges",
  { m: TILE_SIZES, n: TILE_SIZES, depth: [0, 1, 2, 5], padding: [0, 1] },
  checkProduct,
);

testKernel(
  "setProduct",
  "writes A·Bᵀ at depth block edges",
  { m: [3], n: [1, 5], depth: createEdgeSizes(DEPTH_BLOCK_LENGTH, 2 * DEPTH_BLOCK_LENGTH), padding: [0, 1] },
  checkProduct,
);

testKernel(
  "setProduct",
  "writes A·Bᵀ at right block edges",
  {
    m: [3],
    n: [...createEdgeSizes(RIGHT_BLOCK_HEIGHT), 2 * RIGHT_BLOCK_HEIGHT + 1],
    depth: [DEPTH_BLOCK_LENGTH - 9, DEPTH_BLOCK_LENGTH + 1],
    padding: [1],
  },
  checkProduct,
);

testKernel(
  "setProduct",
  "gives the same bits at every position of a tile",
  { depth: [1, 6, 7, DEPTH_BLOCK_LENGTH + 3] },
  (harness, { depth }) => {
    const [a, b] = [3, 7].map((rowCount) => harness.createInputMatrix(harness.random.nextNormalRows(rowCount, depth)));
    const [c, element] = [harness.createOutputMatrix(3, 7), harness.createOutput(1)];
    harness.callKernel("setProduct", c, 7, a, depth, 3, b, depth, 7, depth);
    function multiplyRows(left: Float64Array, right: Float64Array) {
      harness.callKernel("setProduct", element, 1, left, depth, 1, right, depth, 1, depth);
      return element[0];
    }
    expectClose(
      c,
      a.map((left) => b.map((right) => multiplyRows(left, right))),
      0,
    );
  },
);

testKernel(
  "setProduct",
  "writes A·Bᵀ at the edges of packed tiles",
  { m: PACKED_SIZES, n: [23, 24, 25, 28, 29, 31], depth: [MIN_PACKED_SIZE], padding: [1] },
  checkProduct,
);

testKernel(
  "setProduct",
  "writes A·Bᵀ at the edges of the packed depth",
  { m: [25], n: [27], depth: [...createEdgeSizes(MIN_PACKED_SIZE, PACKED_DEPTH), 2 * PACKED_DEPTH + 1], padding: [0] },
  checkProduct,
);

testKernel(
  "setProduct",
  "stays within the static scratch with full panels",
  { m: [PACKED_HEIGHT], n: [PACKED_HEIGHT], depth: [PACKED_DEPTH], padding: [0] },
  checkProduct,
);

testKernel(
  "addProduct",
  "adds alpha·A·Bᵀ, unpacked and at the edges of packed blocks",
  {
    shape: [
      [1, 1],
      [3, 5],
      [5, 1],
      [193, 193],
      ...createEdgeSizes(PACKED_HEIGHT).flatMap((size) => [
        [size, 24],
        [24, size],
      ]),
    ],
  },
  (harness, { shape: [m, n] }) => {
    const depth = MIN_PACKED_SIZE + 1;
    const [A, B] = [m, n].map((rowCount) => harness.random.nextNormalRows(rowCount, depth));
    const C = harness.random.nextNormalRows(m, n);
    const [a, b, c] = [
      harness.createInputMatrix(A, depth + 2),
      harness.createInputMatrix(B),
      harness.createInOutMatrix(C, n + 1),
    ];
    harness.callKernel("addProduct", c, n + 1, a, depth + 2, m, b, depth, n, depth, -0.7);
    expectClose(
      c,
      C.map((row, i) => row.map((value, j) => value - 0.7 * computeDotProduct(A[i], B[j]))),
      1e-12,
    );
  },
);

testKernel(
  "setArithmetic",
  "enables fused multiply-add only in the relaxed binary",
  { size: [1, MIN_PACKED_SIZE], isFused: [false, true] },
  (harness, { size, isFused }) => {
    // The product of these values is 1 − 2⁻⁶⁰, which rounds to 1 unless it is fused with the addition of −1.
    const [a, b] = [
      [-1, 0, 1 + 2 ** -30],
      [1, 0, 1 - 2 ** -30],
    ].map((terms) => harness.createInputMatrix(Array(size).fill([...terms, ...Array(MIN_PACKED_SIZE - 3).fill(0)])));
    const c = harness.createOutputMatrix(size, size);
    harness.callKernel("setArithmetic", isFused, harness.mode.isWide);
    harness.callKernel("setProduct", c, size, a, MIN_PACKED_SIZE, size, b, MIN_PACKED_SIZE, size, MIN_PACKED_SIZE);
    // Relaxed SIMD permits an unfused result, but V8 fuses on every CPU that has the instruction.
    expect(c[0][0]).toBe(isFused && harness.mode.isRelaxed ? -(2 ** -60) : 0);
    c.forEach((row) => row.fill(0));
  },
);

testKernel(
  "addGram",
  "adds alpha·A·Aᵀ at the edges of packed tiles and blocks",
  { size: [...PACKED_SIZES, ...createEdgeSizes(PACKED_HEIGHT)], depth: [MIN_PACKED_SIZE], padding: [1] },
  checkGram,
);

testKernel(
  "addGram",
  "adds alpha·A·Aᵀ at the edges of the packed depth",
  { size: [25], depth: createEdgeSizes(MIN_PACKED_SIZE, PACKED_DEPTH), padding: [0] },
  checkGram,
);

testKernel(
  "addGram",
  "adds alpha·A·Aᵀ at tile edges",
  { size: SMALL_SIZES, depth: [0, 1, 2, 5], padding: [0, 1] },
  checkGram,
);

testKernel(
  "addGram",
  "adds alpha·A·Aᵀ at cache block edges",
  {
    size: [1, MIN_PACKED_SIZE - 1, RIGHT_BLOCK_HEIGHT + 1],
    depth: createEdgeSizes(DEPTH_BLOCK_LENGTH),
    padding: [1],
  },
  checkGram,
);

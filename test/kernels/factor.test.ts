import { expect } from "vitest";
import { PANEL_WIDTH, TILE_WIDTH } from "../../assembly/core/block-sizes.ts";
import {
  computeCholeskyFactor,
  computeDotProduct,
  createIdentityMatrix,
  createRange,
  createSquareMatrix,
  createSymmetricMatrix,
  multiplyMatrices,
  solveLowerTriangular,
  transposeMatrix,
} from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import type { Rows } from "../support/tables.ts";
import {
  createEdgeSizes,
  isAboveDiagonal,
  readRows,
  replaceElements,
  sampleLowerTriangle,
  testKernel,
  type Harness,
} from "./harness.ts";

const TILE_SIZES = [1, 2, ...createEdgeSizes(TILE_WIDTH, 2 * TILE_WIDTH), 3 * TILE_WIDTH + 2];
const PANEL_SIZES = [...TILE_SIZES, ...createEdgeSizes(PANEL_WIDTH), 2 * PANEL_WIDTH + 1];
/** A matrix has size − 2 reflectors. */
const REFLECTOR_SIZES = [...TILE_SIZES, PANEL_WIDTH, ...createEdgeSizes(PANEL_WIDTH + 2), 2 * PANEL_WIDTH + 3];
const TOLERANCE = 1e-12;

const computeGram = (A: Rows) => A.map((a) => A.map((b) => computeDotProduct(a, b)));
const createTridiagonalMatrix = (diagonal: ArrayLike<number>, offDiagonal: ArrayLike<number>) =>
  createSquareMatrix(diagonal.length, (i, j) =>
    i === j ? diagonal[i] : Math.abs(i - j) === 1 ? offDiagonal[Math.min(i, j)] : 0,
  );
const createUnitBidiagonalMatrix = (multipliers: ArrayLike<number>) =>
  createSquareMatrix(multipliers.length, (i, j) => (j === i - 1 ? multipliers[i] : Number(i === j)));
const scaleRows = (A: Rows, factors: ArrayLike<number>) => A.map((row, i) => row.map((value) => value * factors[i]));

function sampleSymmetricMatrix(harness: Harness, size: number): Rows {
  const A = harness.random.nextNormalRows(size, size);
  return createSquareMatrix(size, (i, j) => A[Math.max(i, j)][Math.min(i, j)]);
}

/** Returns Qᵀx for Q = ∏(I − uᵢuᵢᵀ). */
function reflectVector(reflectors: Rows, x: number[]): number[] {
  for (const u of reflectors) {
    const coefficient = computeDotProduct(u, x);
    x = x.map((value, j) => value - coefficient * u[j]);
  }
  return x;
}

/** Returns a writable copy of L with NaN above the diagonal. */
const createFactorOperand = (harness: Harness, L: Rows) =>
  harness.createInOutMatrix(replaceElements(L, NaN, isAboveDiagonal));
const expectLowerTriangle = (l: Float64Array[], L: Rows) =>
  expectClose(replaceElements(l, 0, isAboveDiagonal), L, 0, "L");

/** A strip has 8 rows, and a band 64. */
const CHOLESKY_SIZES = [...TILE_SIZES, ...createEdgeSizes(24, 64, 72, 128), 197];

function callCholesky(harness: Harness, a: Float64Array[], minPivots: number[]) {
  const scratch = harness.createOutput(8 * a.length);
  const skippedCount = harness.callKernel("factorCholesky", a, a.length, harness.createInput(minPivots), scratch);
  scratch.fill(0);
  return skippedCount;
}

testKernel("factorCholesky", "factors the lower triangle", { size: CHOLESKY_SIZES }, (harness, { size }) => {
  const L = sampleLowerTriangle(harness, size);
  const a = createFactorOperand(harness, computeGram(L));
  expect(callCholesky(harness, a, Array(size).fill(0))).toBe(0);
  expectClose(a, L, TOLERANCE);
  expectLowerTriangle(a, readRows(a));
});

testKernel(
  "factorCholesky",
  "skips dependent columns",
  { skipped: [...createRange(10).map((j) => [j]), [3, 4], [4, 5, 6, 7], [0, 2, 9]] },
  (harness, { skipped }) => {
    const L = replaceElements(sampleLowerTriangle(harness, 10), 0, (_, j) => skipped.includes(j));
    const A = computeGram(L);
    const a = createFactorOperand(harness, A);
    expect(callCholesky(harness, a, Array(10).fill(1e-10))).toBe(skipped.length);
    expectClose(
      a.map((row) => skipped.map((j) => row[j])),
      A.map(() => skipped.map(() => 0)),
      0,
    );
    const retained = createRange(10).filter((j) => !skipped.includes(j));
    const selectRetained = (rows: ArrayLike<number>[]) => retained.map((i) => retained.map((j) => rows[i][j]));
    expectClose(selectRetained(a), computeCholeskyFactor(selectRetained(A)), TOLERANCE);
  },
);

testKernel("factorCholesky", "skips dependent columns at the edges of strips and bands", {}, (harness) => {
  const [size, skipped] = [75, [3, 7, 8, 63, 64, 74]];
  const L = replaceElements(sampleLowerTriangle(harness, size), 0, (_, j) => skipped.includes(j));
  const a = createFactorOperand(harness, computeGram(L));
  expect(callCholesky(harness, a, Array(size).fill(1e-10))).toBe(skipped.length);
  expectClose(a, L, TOLERANCE);
});

testKernel(
  "factorCholesky",
  "skips a squared pivot that equals its minimum",
  { column: createRange(6) },
  (harness, { column }) => {
    const a = harness.createInOutMatrix(createSquareMatrix(6, (i, j) => (i === j ? 4 : 0)));
    expect(callCholesky(harness, a, Array(6).fill(3.999).with(column, 4))).toBe(1);
    expectClose(
      a,
      createSquareMatrix(6, (i, j) => (i === j && j !== column ? 2 : 0)),
      0,
    );
  },
);

const SOLVES = { size: TILE_SIZES, rowCount: [1, 2, 3, ...createEdgeSizes(2 * PANEL_WIDTH)] };

testKernel("solveLower", "solves L·x = b", SOLVES, (harness, { size, rowCount }) => {
  const [L, X] = [sampleLowerTriangle(harness, size), harness.random.nextNormalRows(rowCount, size)];
  const x = harness.createInOutMatrix(multiplyMatrices(X, transposeMatrix(L)));
  harness.callKernel(
    "solveLower",
    harness.createInputMatrix(replaceElements(L, NaN, isAboveDiagonal)),
    size,
    x,
    rowCount,
  );
  expectClose(x, X, TOLERANCE);
});

testKernel("solveLower", "sets the unknown of a zero pivot to 0", { column: createRange(7) }, (harness, { column }) => {
  const L = replaceElements(sampleLowerTriangle(harness, 7), 0, (_, j) => j === column);
  const X = harness.random.nextNormalRows(2, 7);
  const x = harness.createInOutMatrix(multiplyMatrices(X, transposeMatrix(L)).map((b) => b.with(column, 5)));
  harness.callKernel("solveLower", harness.createInputMatrix(L), 7, x, 2);
  expectClose(
    x,
    X.map((row) => row.with(column, 0)),
    TOLERANCE,
  );
});

testKernel("solveTransposed", "solves Lᵀ·x = b", SOLVES, (harness, { size, rowCount }) => {
  const [L, X] = [sampleLowerTriangle(harness, size), harness.random.nextNormalRows(rowCount, size)];
  const [l, x] = [createFactorOperand(harness, L), harness.createInOutMatrix(multiplyMatrices(X, L))];
  harness.callKernel("solveTransposed", l, size, x, rowCount);
  expectClose(x, X, TOLERANCE);
  expectLowerTriangle(l, L);
});

testKernel("invertLower", "writes a lower-triangular inverse", { size: PANEL_SIZES }, (harness, { size }) => {
  const L = sampleLowerTriangle(harness, size);
  const [inverse, l] = [harness.createOutputMatrix(size, size), createFactorOperand(harness, L)];
  harness.callKernel("invertLower", inverse, l, size);
  expectClose(multiplyMatrices(L, readRows(inverse)), createIdentityMatrix(size), TOLERANCE);
  expectLowerTriangle(inverse, readRows(inverse));
  expectLowerTriangle(l, L);
});

testKernel("sweepPivot", "sweeps a pivot, and reverses the sweep", { size: [1, 2, 3, 4, 5] }, (harness, { size }) => {
  const A = computeGram(sampleLowerTriangle(harness, size));
  for (let k = 0; k < size; k++) {
    const a = harness.createInOutMatrix(A);
    harness.callKernel("sweepPivot", a, size, k, 1, harness.createOutput(size));
    const expected = createSquareMatrix(size, (i, j) => {
      if (i === k && j === k) return -1 / A[k][k];
      return i === k || j === k ? A[i][j] / A[k][k] : A[i][j] - (A[i][k] * A[k][j]) / A[k][k];
    });
    expectClose(a, expected, TOLERANCE);
    harness.callKernel("sweepPivot", a, size, k, -1, harness.createOutput(size));
    expectClose(a, A, TOLERANCE);
  }
});

testKernel(
  "tridiagonalize",
  "writes T and an orthogonal Q with QᵀAQ = T",
  { size: TILE_SIZES, scale: [1, 1e100], blockSize: [1, 3, 100] },
  (harness, { size, scale, blockSize }) => {
    // A block-diagonal matrix has columns that need no reflection.
    const A = replaceElements(
      sampleSymmetricMatrix(harness, size),
      0,
      (i, j) => Math.floor(i / blockSize) !== Math.floor(j / blockSize),
    );
    const a = harness.createInOutMatrix(replaceElements(scaleRows(A, Array(size).fill(scale)), NaN, (i, j) => j < i));
    const [diagonal, offDiagonal] = [harness.createOutput(size), harness.createOutput(size)];
    harness.callKernel("tridiagonalize", a, size, diagonal, offDiagonal, harness.createOutput(2 * size));
    const Q = createIdentityMatrix(size).map((row) => reflectVector(readRows(a), row));
    expectClose(computeGram(Q), createIdentityMatrix(size), TOLERANCE);
    const T = scaleRows(createTridiagonalMatrix(diagonal, offDiagonal), Array(size).fill(1 / scale));
    expectClose(T, multiplyMatrices(transposeMatrix(Q), multiplyMatrices(A, Q)), TOLERANCE);
    expect(offDiagonal.at(-1)).toBe(0);
  },
);

testKernel("computeReflector", "maps a vector to the first axis", { length: [1, 2, 7] }, (harness, { length }) => {
  const x = harness.sampleNormals(length);
  const u = harness.createInOut(x);
  const multiple = harness.callKernel("computeReflector", u, length);
  expectClose(Math.abs(multiple), Math.hypot(...x), TOLERANCE);
  expectClose(reflectVector([[...u]], x), Array(length).fill(0).with(0, multiple), TOLERANCE);
});

function checkReflectors(harness: Harness, { size, rowCount }: { size: number; rowCount: number }) {
  const reflectors = replaceElements(
    harness.random.nextNormalRows(size, size),
    0,
    (i, j) => j <= i || i >= size - 2,
  ).map((u) => {
    const norm = Math.hypot(...u) || 1;
    return u.map((value) => (Math.SQRT2 * value) / norm);
  });
  const X = harness.random.nextNormalRows(rowCount, size);
  const [x, scratch] = [
    harness.createInOutMatrix(X),
    harness.createOutput(harness.callKernel("getReflectorScratchLength", size)),
  ];
  harness.callKernel("applyReflectors", harness.createInputMatrix(reflectors), size, x, rowCount, scratch);
  expectClose(
    x,
    X.map((row) => reflectVector(reflectors, row)),
    TOLERANCE,
  );
}

testKernel("applyReflectors", "multiplies by Qᵀ", { size: REFLECTOR_SIZES, rowCount: [1, 2] }, checkReflectors);

testKernel(
  "getReflectorScratchLength",
  "is sufficient for full blocks of rows",
  { size: [3, 2 * PANEL_WIDTH + 3], rowCount: createEdgeSizes(PANEL_WIDTH) },
  checkReflectors,
);

function solveEigenproblem(harness: Harness, A: Rows) {
  const size = A.length;
  const [a, values] = [harness.createInOutMatrix(A), harness.createOutput(size)];
  const scratch = harness.createOutput(harness.callKernel("getEigenScratchLength", size));
  const status = harness.callKernel("solveSymmetricEigenproblem", a, size, values, scratch);
  return { status, values: [...values], vectors: readRows(a) };
}

/** Solves the eigenproblem of scale·A, and checks the residuals and orthonormality. Returns A's sorted eigenvalues. */
function checkEigenproblem(harness: Harness, A: Rows, scale = 1): number[] {
  const { status, values, vectors } = solveEigenproblem(harness, scaleRows(A, Array(A.length).fill(scale)));
  expect(status).toBe(1);
  const unscaledValues = values.map((value) => value / scale);
  expectClose(multiplyMatrices(vectors, A), scaleRows(vectors, unscaledValues), TOLERANCE);
  expectClose(computeGram(vectors), createIdentityMatrix(A.length), TOLERANCE);
  return unscaledValues.sort((a, b) => a - b);
}

testKernel(
  "getEigenScratchLength",
  "is sufficient at reflector block edges",
  { size: REFLECTOR_SIZES },
  (harness, { size }) => {
    checkEigenproblem(harness, sampleSymmetricMatrix(harness, size));
  },
);

testKernel(
  "solveSymmetricEigenproblem",
  "finds distinct, repeated and zero eigenvalues at any scale",
  { size: TILE_SIZES, multiplicity: [1, 3, 100], scale: [1, 1e-290, 1e300] },
  (harness, { size, multiplicity, scale }) => {
    const eigenvalues = createRange(size).map(
      (i) => Math.floor(i / multiplicity) - Math.floor(size / multiplicity / 2),
    );
    expectClose(
      checkEigenproblem(harness, createSymmetricMatrix(eigenvalues, harness.random), scale),
      eigenvalues,
      TOLERANCE,
    );
  },
);

testKernel(
  "solveSymmetricEigenproblem",
  "returns false if an element or an eigenvalue is not finite",
  { value: [NaN, Infinity, Number.MAX_VALUE] },
  (harness, { value }) => {
    expect(
      solveEigenproblem(
        harness,
        createSquareMatrix(3, (i, j) => (i === j ? 1 : value)),
      ).status,
    ).toBe(0);
  },
);

testKernel(
  "solveGeneralizedEigenproblem",
  "solves A·v = λ·B·v with vᵀBv = 1",
  { size: [...TILE_SIZES, PANEL_WIDTH + 3] },
  (harness, { size }) => {
    const [A, L] = [sampleSymmetricMatrix(harness, size), sampleLowerTriangle(harness, size)];
    const [a, l, values] = [harness.createInOutMatrix(A), createFactorOperand(harness, L), harness.createOutput(size)];
    const scratch = harness.createOutput(harness.callKernel("getEigenScratchLength", size));
    expect(harness.callKernel("solveGeneralizedEigenproblem", a, l, size, values, scratch)).toBe(1);
    const vectors = readRows(a);
    expectClose(multiplyMatrices(vectors, A), scaleRows(multiplyMatrices(vectors, computeGram(L)), values), TOLERANCE);
    expectClose(computeGram(multiplyMatrices(vectors, L)), createIdentityMatrix(size), TOLERANCE);
    expectLowerTriangle(l, L);
    a[0][0] = NaN;
    expect(harness.callKernel("solveGeneralizedEigenproblem", a, l, size, values, scratch)).toBe(0);
  },
);

testKernel(
  "factorTridiagonal",
  "factors scale·T + ridge·I",
  { size: [1, 2, 3, 8], ridge: [0, 0.4] },
  (harness, { size, ridge }) => {
    const [diagonal, offDiagonal] = [
      harness.samplePositives(size).map((value) => value + 3),
      harness.samplePositives(size - 1),
    ];
    const [multipliers, weights] = [harness.createOutput(size), harness.createOutput(size)];
    expect(
      harness.callKernel(
        "factorTridiagonal",
        multipliers,
        weights,
        harness.createInput(diagonal),
        harness.createInput(offDiagonal),
        size,
        0.7,
        ridge,
      ),
    ).toBe(1);
    expect(multipliers[0]).toBe(0);
    const [L, T] = [createUnitBidiagonalMatrix(multipliers), createTridiagonalMatrix(diagonal, offDiagonal)];
    expectClose(
      multiplyMatrices(
        L,
        scaleRows(
          transposeMatrix(L),
          weights.map((weight) => 1 / weight),
        ),
      ),
      createSquareMatrix(size, (i, j) => 0.7 * T[i][j] + (i === j ? ridge : 0)),
      TOLERANCE,
    );
  },
);

testKernel("factorTridiagonal", "returns false if the matrix is not positive definite", {}, (harness) => {
  const factorMatrix = (lastPivot: number, ridge: number) =>
    harness.callKernel(
      "factorTridiagonal",
      harness.createOutput(2),
      harness.createOutput(2),
      harness.createInput([1, 1 + lastPivot]),
      harness.createInput([1]),
      2,
      1,
      ridge,
    );
  expect([-0.5, 0, 1e-13, 1e-11].map((lastPivot) => factorMatrix(lastPivot, 0))).toEqual([0, 0, 0, 1]);
  expect([-0.5, 0].map((lastPivot) => factorMatrix(lastPivot, 1e-14))).toEqual([0, 1]);
});

testKernel(
  "solveBidiagonal",
  "multiplies each row by L⁻¹",
  { size: [1, 2, 7], rowCount: [1, 2, 3, 4] },
  (harness, { size, rowCount }) => {
    const [multipliers, B] = [harness.sampleNormals(size).with(0, 0), harness.random.nextNormalRows(rowCount, size)];
    const target = harness.createOutputMatrix(rowCount, size);
    harness.callKernel(
      "solveBidiagonal",
      target,
      harness.createInputMatrix(B),
      rowCount,
      size,
      harness.createInput(multipliers),
    );
    expectClose(
      target,
      B.map((b) => solveLowerTriangular(createUnitBidiagonalMatrix(multipliers), b)),
      TOLERANCE,
    );
  },
);

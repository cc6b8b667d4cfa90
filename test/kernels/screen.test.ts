import { expect } from "vitest";
import { ELEMENT_TYPES, FLOAT64 } from "../../src/backend/wasm/blocks.ts";
import { computeDotProduct, computeSum, createRange, transposeMatrix } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { findArgMax, type Rows } from "../support/tables.ts";
import { sampleLowerTriangle, SMALL_SIZES, testKernel, type Harness } from "./harness.ts";
import { packPanels } from "./panels.ts";

const AMBIGUOUS = -1;
const [INT32, FLOAT32] = [{ type: Int32Array }, { type: Float32Array }];
const ROW_TYPES = { Float64Array, Float32Array, Int8Array, Uint8Array };
const SHAPES = { rowCount: [1, 2, 3, 4, 5, 9], columnCount: SMALL_SIZES, classCount: [2, 3, 4] };
const FLOAT64_SHAPES = { ...SHAPES, typeName: ["Float64Array"] } as const;
const NATIVE_SHAPES = {
  rowCount: [1, 3, 5],
  columnCount: [1, 3, 4, 9],
  classCount: [3],
  typeName: ["Float32Array", "Int8Array", "Uint8Array"],
} as const;
/** Slope, intercept, relative and absolute. The error of float32 is far below each. */
const BOUNDS = [0.02, 0.03, 0.04, 0.05];

const roundUpToLanes = (length: number) => 4 * Math.ceil(length / 4);
const padToLanes = (values: number[]) => [...values, ...Array(roundUpToLanes(values.length) - values.length).fill(0)];

type TypeName = keyof typeof ROW_TYPES;

interface ScreenOptions {
  isQuadratic?: boolean;
  isCentered?: boolean;
  classCount: number;
  typeName: TypeName;
}

/** Returns the layout of pack/weights.ts. */
function packWeights(weights: Rows, isWide: boolean): number[] {
  if (weights.length === 0) return [];
  const [height, columnCount] = [weights.length < 3 ? 2 : 5, weights[0].length];
  const length = height === 2 || (isWide && columnCount >= 96) ? 8 : 4;
  const firstLength = columnCount % length || length;
  const rows = createRange(height).map((i) =>
    (weights[i] ?? Array(columnCount).fill(0)).toSpliced(firstLength, 0, ...Array(length - firstLength).fill(0)),
  );
  const segments = createRange(rows[0].length / length).flatMap((segment) =>
    rows.flatMap((row) => row.slice(segment * length, (segment + 1) * length)),
  );
  return [...segments, ...packWeights(weights.slice(height), isWide)];
}

/** Scores `X` with a random model. Returns the norm and the scores of each row, from the kernel and in float64. */
function screenRows(
  harness: Harness,
  X: Rows,
  { isQuadratic, isCentered = true, classCount, typeName }: ScreenOptions,
) {
  harness.usesFloat32 = true;
  const [rowCount, columnCount, stride] = [X.length, X[0].length, roundUpToLanes(X.length)];
  const origin = harness.sampleNormals(columnCount).map(Math.fround);
  const scale = harness
    .samplePositives(columnCount)
    .map((value) => (typeName.endsWith("8Array") ? value / 128 : value));
  const vectors = harness.random.nextNormalRows(classCount, columnCount).with(0, harness.samplePositives(columnCount));
  const triangles = isQuadratic ? vectors.map(() => sampleLowerTriangle(harness, columnCount)) : [];
  const results = harness.createOutput(stride * (classCount + 1), {
    ...FLOAT32,
    overrun: isQuadratic ? 0 : 3 * stride,
  });
  const scratch = harness.createOutput(
    isQuadratic
      ? 8 * Math.ceil(rowCount / 8) * (roundUpToLanes(columnCount) + 1)
      : stride * roundUpToLanes(columnCount),
    FLOAT32,
  );
  const originPointer =
    typeName === "Float64Array" ? harness.createInput(origin) : harness.createInput(origin, FLOAT32);
  const leadingArguments = [
    results,
    harness.createInput<ArrayBufferView>(X.flat(), { type: ROW_TYPES[typeName] }),
    ELEMENT_TYPES[typeName] ?? FLOAT64,
    rowCount,
    columnCount,
    classCount,
    isCentered ? originPointer : 0,
  ] as const;
  if (isQuadratic) {
    const factors = triangles.map((triangle, k) => [...packPanels(triangle, vectors[k]), NaN, NaN]);
    harness.callKernel(
      "screenQuadratic",
      ...leadingArguments,
      harness.createInput(padToLanes(scale), FLOAT32),
      harness.createInput(factors.flat(), FLOAT32),
      4 * factors[0].length,
      scratch,
    );
  } else {
    harness.dependsOnWidth = columnCount >= 96;
    const scaledVectors = vectors.map((vector) => vector.map((value, j) => (isCentered ? value * scale[j] : value)));
    const weights = harness.createInput(packWeights(scaledVectors, harness.mode.isWide), FLOAT32);
    harness.callKernel("screenLinear", ...leadingArguments, weights, scratch);
  }
  const expected = X.map((row) => {
    const u = isCentered ? row.map((value, j) => (value - origin[j]) * scale[j]) : row;
    if (!isQuadratic) {
      const norm = computeDotProduct(vectors[0], u.map(Math.abs));
      return [norm, ...vectors.map((vector, k) => k && computeDotProduct(vector, u))];
    }
    const distances = triangles.map((M, k) =>
      computeSum(M.map((m, i) => (computeDotProduct(m, u) + vectors[k][i]) ** 2)),
    );
    return [Math.hypot(...u), ...distances];
  });
  return { actual: expected.map((row, i) => row.map((_, k) => results[k * stride + i])), expected };
}

function checkShape(
  harness: Harness,
  { rowCount, columnCount, ...options }: ScreenOptions & { rowCount: number; columnCount: number },
) {
  const factor = options.typeName.endsWith("8Array") ? 1000 : 1;
  const X = harness.random
    .nextNormalRows(rowCount, columnCount)
    .map((row) => [...new ROW_TYPES[options.typeName](row.map((value) => factor * value))]);
  const { actual, expected } = screenRows(harness, X, options);
  expectClose(actual, expected, 1e-5);
}

/** 1e39 overflows float32. */
const INVALID_VALUES = {
  value: [NaN, Infinity, -Infinity, 1e39],
  column: createRange(9),
  classCount: [2, 3],
  typeName: ["Float64Array", "Float32Array"],
} as const;

function checkInvalidValue(
  harness: Harness,
  { value, column, ...options }: ScreenOptions & { value: number; column: number },
) {
  const X = harness.random.nextNormalRows(7, 9);
  X[3][column] = value;
  const { actual, expected } = screenRows(harness, X, options);
  expect(Number.isFinite(actual[3][0])).toBe(false);
  expectClose(actual.toSpliced(3, 1), expected.toSpliced(3, 1), 1e-5);
}

/** From 96 columns, the wide modes use the 256-bit tile. */
const WEIGHT_SHAPES = { classCount: [2, 3, 5, 6, 7, 8, 11], columnCount: [8, 9, 11, 12, 13, 16, 95, 96, 97, 103] };

testKernel("packWeights", "packs groups of rows by segments", WEIGHT_SHAPES, (harness, { classCount, columnCount }) => {
  harness.dependsOnWidth = true;
  const weights = harness.random.nextNormalRows(classCount, columnCount);
  const packed = harness.createInOut(Array((classCount + 2) * (columnCount + 7)).fill(0), FLOAT32);
  harness.callKernel("packWeights", packed, harness.createInput(weights.flat()), classCount, columnCount);
  const expected = packWeights(weights, harness.mode.isWide);
  expect([...packed]).toEqual(createRange(packed.length).map((i) => Math.fround(expected[i] ?? 0)));
});

testKernel("screenLinear", "writes norms and scores at group and segment edges", WEIGHT_SHAPES, (harness, shape) =>
  checkShape(harness, { ...shape, rowCount: 3, typeName: "Float32Array", isCentered: false }),
);
testKernel(
  "screenLinear",
  "reads floating-point rows, centered or not",
  { ...SHAPES, columnCount: [8, 9, 15], typeName: INVALID_VALUES.typeName, isCentered: [false, true] },
  checkShape,
);
testKernel("screenLinear", "reads float32 and 8-bit rows", { ...NATIVE_SHAPES, columnCount: [8, 9, 11] }, checkShape);
testKernel(
  "screenLinear",
  "confines NaN or overflow to its row",
  { ...INVALID_VALUES, isCentered: [false, true] },
  checkInvalidValue,
);

testKernel(
  "screenQuadratic",
  "writes norms and distances at lane and panel edges",
  { ...FLOAT64_SHAPES, classCount: [2], isQuadratic: [true] },
  checkShape,
);
testKernel("screenQuadratic", "reads float32 and 8-bit rows", { ...NATIVE_SHAPES, isQuadratic: [true] }, checkShape);
// The square of 1e20 overflows float32.
testKernel(
  "screenQuadratic",
  "confines NaN or overflow to its row",
  { ...INVALID_VALUES, value: [...INVALID_VALUES.value, 1e20], classCount: [3], isQuadratic: [true] },
  checkInvalidValue,
);

/** Returns float32 norms, scores indexed [row][class], and offsets <= 0. */
function sampleScores(harness: Harness, rowCount: number, classCount: number, isQuadratic: boolean) {
  const norms = harness.sampleNormals(rowCount).map((value) => Math.fround(2 * Math.abs(value)));
  const scores = harness.random
    .nextNormalRows(rowCount, classCount)
    .map((row) => row.map((value) => Math.fround(3 * (isQuadratic ? value ** 2 : value))));
  return { norms, scores, offsets: harness.samplePositives(classCount).map((value) => Math.fround(-value)) };
}

type Scores = ReturnType<typeof sampleScores>;

/** Returns the layout that `screenLinear` writes, with NaN in the unused lanes. */
const packScores = ({ norms, scores }: Scores) =>
  [norms, ...transposeMatrix(scores)].flatMap((values) =>
    createRange(roundUpToLanes(values.length)).map((i) => values[i] ?? NaN),
  );

function computeErrorBound([slope, intercept, relative, absolute]: number[], norm: number, distance?: number): number {
  const error = slope * norm + intercept;
  return (distance === undefined ? error : error * (Math.sqrt(distance) + error) + relative * distance) + absolute;
}

const createFlags = (harness: Harness, rowCount: number) =>
  harness.createOutput(rowCount, { ...INT32, overrun: roundUpToLanes(rowCount) - rowCount });

function selectClasses(harness: Harness, sample: Scores, isQuadratic: boolean) {
  const { norms, scores, offsets } = sample;
  const indices = createFlags(harness, norms.length);
  const [packed, ...constants] = [packScores(sample), offsets, BOUNDS].map((values) =>
    harness.createInput(values, FLOAT32),
  );
  harness.callKernel(
    "selectScreenedClasses",
    indices,
    packed,
    norms.length,
    offsets.length,
    isQuadratic,
    constants[0],
    constants[1],
  );
  const expected = scores.map((row, i) => {
    const totals = row.map((score, k) => offsets[k] + (isQuadratic ? -0.5 : 1) * score);
    const [best, second] = totals.toSorted((a, b) => b - a);
    const errorBound = computeErrorBound(BOUNDS, norms[i], isQuadratic ? Math.max(...row) : undefined);
    return best - second > 2 * errorBound ? findArgMax(totals) : AMBIGUOUS;
  });
  expectClose(indices, expected, 0, "indices");
  return expected;
}

const SCORE_SHAPES = {
  rowCount: SHAPES.rowCount,
  classCount: [2, 3, 7],
  isQuadratic: [false, true],
  hasZeroPrior: [false, true],
};

testKernel(
  "selectScreenedClasses",
  "selects classes at lane edges",
  SCORE_SHAPES,
  (harness, { rowCount, classCount, isQuadratic, hasZeroPrior }) => {
    const sample = sampleScores(harness, rowCount, classCount, isQuadratic);
    if (hasZeroPrior) sample.offsets[rowCount % classCount] = -Infinity;
    selectClasses(harness, sample, isQuadratic);
  },
);

testKernel(
  "selectScreenedClasses",
  "marks a lead below twice the error bound, and a non-finite norm",
  { isQuadratic: [false, true] },
  (harness, { isQuadratic }) => {
    const sample = sampleScores(harness, 1000, 3, isQuadratic);
    sample.norms.splice(5, 2, NaN, Infinity);
    expect(new Set(selectClasses(harness, sample, isQuadratic))).toEqual(new Set([AMBIGUOUS, 0, 1, 2]));
  },
);

function computePosteriors(harness: Harness, sample: Scores, factor: number, bounds: number[]) {
  harness.usesFloat32 = true;
  const { norms, scores, offsets } = sample;
  const [posteriors, flags] = [
    harness.createOutputMatrix(norms.length, offsets.length),
    createFlags(harness, norms.length),
  ];
  harness.callKernel(
    "computeScreenedPosteriors",
    posteriors,
    flags,
    harness.createInOut(packScores(sample), FLOAT32),
    norms.length,
    offsets.length,
    factor,
    harness.createInput(offsets, FLOAT32),
    harness.createInput(bounds, FLOAT32),
  );
  const totals = scores.map((row) => row.map((score, k) => factor * score + offsets[k]));
  const expected = totals.map((row) => {
    const exponentials = row.map((total) => Math.exp(total - Math.max(...row)));
    return exponentials.map((value) => value / computeSum(exponentials));
  });
  expectClose(posteriors, expected, 1e-6);
  expectClose(
    posteriors.map((row) => computeSum([...row])),
    norms.map(() => 1),
    1e-15,
    "row sums",
  );
  return { posteriors, flags: [...flags], totals };
}

testKernel(
  "computeScreenedPosteriors",
  "writes posteriors at lane edges",
  SCORE_SHAPES,
  (harness, { rowCount, classCount, isQuadratic, hasZeroPrior }) => {
    const sample = sampleScores(harness, rowCount, classCount, isQuadratic);
    if (hasZeroPrior) sample.offsets[rowCount % classCount] = -Infinity;
    const { posteriors, flags } = computePosteriors(harness, sample, isQuadratic ? -0.25 : 1, [0, 0, 0, 1e-5]);
    expect(flags).toEqual(Array(rowCount).fill(0));
    if (hasZeroPrior) expect(posteriors.map((row) => row[rowCount % classCount])).toEqual(Array(rowCount).fill(0));
  },
);

testKernel("computeScreenedPosteriors", "is accurate over the range of the exponential", {}, (harness) => {
  const scores = [...createRange(900).map((i) => [0, Math.fround(-i / 10)]), [0, -1e30]];
  computePosteriors(harness, { norms: scores.map(() => 1), scores, offsets: [0, 0] }, 1, BOUNDS);
});

testKernel(
  "computeScreenedPosteriors",
  "marks the rows whose posteriors may be inaccurate",
  { factor: [1, -0.5, -2] },
  (harness, { factor }) => {
    const sample = sampleScores(harness, 500, 3, factor < 0);
    sample.norms.splice(5, 2, NaN, Infinity);
    // The posterior of this row is 1, but its score error exceeds 0.05.
    [sample.norms[7], sample.scores[7]] = [1e5, factor < 0 ? [0, 200, 200] : [200, 0, 0]];
    const bounds = BOUNDS.map((bound) => bound * (factor < 0 ? 2e-4 : 4e-3));
    const { posteriors, flags, totals } = computePosteriors(harness, sample, factor, bounds);
    const expected = posteriors.map((row, i) => {
      const distance = factor < 0 ? (Math.max(...totals[i]) - 16) / factor : undefined;
      const error = computeErrorBound(bounds, sample.norms[i], distance) * (factor < 0 ? -2 * factor : factor);
      return error < 0.05 && error * Math.min(0.25, 1 - Math.max(...row)) < 4e-5 ? 0 : AMBIGUOUS;
    });
    expect(new Set(expected.slice(8))).toEqual(new Set([AMBIGUOUS, 0]));
    expect(flags).toEqual(expected);
  },
);

const FLAG_LISTS = [[0], [AMBIGUOUS], [2, 0, 1], [AMBIGUOUS, 0, AMBIGUOUS, AMBIGUOUS, 3, AMBIGUOUS]];

testKernel("markAmbiguousRows", "marks every row", { rowCount: [0, 1, 5] }, (harness, { rowCount }) => {
  const flags = harness.createOutput(rowCount, INT32);
  harness.callKernel("markAmbiguousRows", flags, rowCount);
  expect([...flags]).toEqual(Array(rowCount).fill(AMBIGUOUS));
});

testKernel("countAmbiguousRows", "counts the ambiguous rows", { flags: FLAG_LISTS }, (harness, { flags }) => {
  expect(harness.callKernel("countAmbiguousRows", harness.createInput(flags, INT32), flags.length)).toBe(
    flags.filter((flag) => flag === AMBIGUOUS).length,
  );
});

testKernel(
  "copyAmbiguousRows",
  "gathers the ambiguous rows",
  { flags: FLAG_LISTS, rowBytes: [1, 9, 40] },
  (harness, { flags, rowBytes }) => {
    const X = flags.map(() => createRange(rowBytes).map(() => harness.random.nextInteger(256)));
    const expected = X.filter((_, i) => flags[i] === AMBIGUOUS).flat();
    const compact = harness.createOutput(expected.length, { type: Uint8Array });
    const rows = harness.createInput(X.flat(), { type: Uint8Array });
    harness.callKernel(
      "copyAmbiguousRows",
      compact,
      rows,
      X.length,
      rowBytes,
      harness.createInput(flags, INT32),
      false,
    );
    expect([...compact]).toEqual(expected);
  },
);

testKernel("copyAmbiguousRows", "scatters over the flags themselves", { flags: FLAG_LISTS }, (harness, { flags }) => {
  const expected = flags.map((flag, i) => (flag === AMBIGUOUS ? 10 + i : flag));
  const actual = harness.createInOut(flags, INT32);
  const compact = harness.createInput(
    expected.filter((index) => index >= 10),
    INT32,
  );
  harness.callKernel("copyAmbiguousRows", compact, actual, flags.length, 4, actual, true);
  expect([...actual]).toEqual(expected);
});

import { expect } from "vitest";
import { computeDotProduct, computeSum, createRange } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { SMALL_SIZES, testKernel } from "./harness.ts";

const LENGTHS = [0, ...SMALL_SIZES];

testKernel("getHeapStart", "returns an address above the constants that kernels read", {}, (harness) => {
  const heapStart = harness.callKernel("getHeapStart");
  expect(heapStart).toBeGreaterThan(0);
  const { buffer } = harness.createOutput(0);
  new Uint8Array(buffer, heapStart, 2 ** 16).fill(0xff);
  const out = harness.createOutput(2);
  harness.callKernel(
    "computeLogSoftmax",
    out,
    harness.createInput([0, Math.log(3)]),
    1,
    2,
    harness.createInput([0, 0]),
    harness.createOutput(3),
  );
  expectClose(out, [Math.log(0.25), Math.log(0.75)], 1e-15);
});

testKernel("computeLog", "is within 1 ulp of Math.log", {}, (harness) => {
  const values = [
    ...createRange(1049).map((i) => 2 ** (2 * i - 1074) * (1 + harness.random.nextUniform())),
    ...createRange(52).flatMap((i) => [1 - 2 ** -(i + 1), 1 + 2 ** -(i + 1)]),
    ...[Math.SQRT1_2, Math.SQRT2, 2 ** -1022].flatMap((x) => [x * (1 - Number.EPSILON), x, x * (1 + Number.EPSILON)]),
    ...harness.samplePositives(1000),
    Number.MIN_VALUE,
    Number.MAX_VALUE,
  ];
  const inaccurateValues = values.filter((x) => {
    const [actual, expected] = new BigInt64Array(
      Float64Array.of(harness.callKernel("computeLog", x), Math.log(x)).buffer,
    );
    return actual > expected + 1n || actual < expected - 1n;
  });
  expect(inaccurateValues).toEqual([]);
});

testKernel(
  "computeLog",
  "handles special values",
  { x: [1, 0, -0, -1, -5e-324, Infinity, -Infinity, NaN] },
  (harness, { x }) => {
    expect(harness.callKernel("computeLog", x)).toBe(Math.log(x));
  },
);

testKernel("sumLogs", "sums logarithms whose product underflows", { length: LENGTHS }, (harness, { length }) => {
  const x = harness.samplePositives(length).map((value) => value * 1e-200);
  expectClose(harness.callKernel("sumLogs", harness.createInput(x), length), computeSum(x.map(Math.log)), 1e-14);
});

testKernel("computeDotProduct", "returns x·y", { length: LENGTHS }, (harness, { length }) => {
  const [x, y] = harness.random.nextNormalRows(2, length);
  expectClose(
    harness.callKernel("computeDotProduct", harness.createInput(x), harness.createInput(y), length),
    computeDotProduct(x, y),
    1e-14,
  );
});

testKernel("addScaled", "adds factor·x to y", { length: LENGTHS }, (harness, { length }) => {
  const [x, initialY] = harness.random.nextNormalRows(2, length);
  const y = harness.createInOut(initialY);
  harness.callKernel("addScaled", y, harness.createInput(x), length, -0.3);
  expectClose(
    y,
    initialY.map((value, i) => value - 0.3 * x[i]),
    1e-15,
  );
});

testKernel(
  "setAffine",
  "writes factor·x + shift",
  { length: LENGTHS, isInPlace: [false, true] },
  (harness, { length, isInPlace }) => {
    const x = harness.sampleNormals(length);
    const y = isInPlace ? harness.createInOut(x) : harness.createOutput(length);
    harness.callKernel("setAffine", y, isInPlace ? y : harness.createInput(x), length, -0.3, 7);
    expectClose(
      y,
      x.map((value) => 7 - 0.3 * value),
      1e-15,
    );
  },
);

testKernel(
  "fillVector",
  "writes the value",
  { length: LENGTHS, value: [2.5, -0, NaN] },
  (harness, { length, value }) => {
    const x = harness.createOutput(length);
    harness.callKernel("fillVector", x, length, value);
    expect([...x]).toEqual(Array(length).fill(value));
  },
);

testKernel("isAllFinite", "detects a non-finite value at any index", { length: LENGTHS }, (harness, { length }) => {
  const extremes = [Number.MAX_VALUE, -Number.MAX_VALUE, Number.MIN_VALUE, -0, 1 - Number.EPSILON / 2];
  const x = createRange(length).map((i) => extremes[i % extremes.length]);
  expect(harness.callKernel("isAllFinite", harness.createInput(x), length)).toBe(1);
  for (const value of [NaN, Infinity, -Infinity]) {
    const results = x.map((_, i) => harness.callKernel("isAllFinite", harness.createInput(x.with(i, value)), length));
    expect(results).toEqual(Array(length).fill(0));
  }
});

testKernel("computeExpInPlace", "equals Math.exp for either sign", { length: SMALL_SIZES }, (harness, { length }) => {
  const exponents = harness.sampleNormals(length).map((value) => 100 * value);
  const values = harness.createInOut([...exponents, 0]);
  harness.callKernel("computeExpInPlace", values, length);
  expectClose(
    exponents.map((exponent, i) => values[i] / Math.exp(exponent)),
    exponents.map(() => 1),
    5e-16,
  );
});

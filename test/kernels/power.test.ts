import { expect } from "vitest";
import { createRange } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { SMALL_SIZES, testKernel, type Harness } from "./harness.ts";

const GRID = { rowCount: [1, 3], columnCount: SMALL_SIZES };

/** Calls a kernel whose output may be overrun by one element, and clears that element. */
function transformRows(harness: Harness, name, rows: number[][], ...parameters: number[][]) {
  const length = rows.length * rows[0].length;
  const output = harness.createOutput(length + 1);
  const operands = parameters.map((values) => harness.createInput(values));
  Reflect.apply(harness.callKernel, harness, [
    name,
    output,
    harness.createInput(rows.flat()),
    rows.length,
    rows[0].length,
    ...operands,
  ]);
  const values = [...output.subarray(0, length)];
  output.set([...values, 0].map((value) => value || 0));
  return values;
}

const divideValues = (actual: number[], expected: number[]) => actual.map((value, i) => value / expected[i]);

testKernel("computeSignedLogs", "equals sign·log1p at every magnitude", GRID, (harness, { rowCount, columnCount }) => {
  const origin = createRange(columnCount).map((j) => j % 2);
  const scale = createRange(columnCount).map(() => 10 ** ((40 * harness.random.nextNormal() ** 3) % 200));
  const rows = harness.random.nextNormalRows(rowCount, columnCount);
  const expected = rows.flatMap((row) =>
    row.map((x, j) => (x - origin[j]) * scale[j]).map((u) => Math.sign(u) * Math.log1p(Math.abs(u))),
  );
  const actual = transformRows(harness, "computeSignedLogs", rows, origin, scale);
  expectClose(
    divideValues(actual, expected),
    expected.map(() => 1),
    5e-16,
  );
});

testKernel("applyPowers", "equals expm1(a·t) / a, and t where a is 0", GRID, (harness, { rowCount, columnCount }) => {
  const lambdas = createRange(columnCount).map((j) => [0, 2, 1e-12, 1][j] ?? 3 * harness.random.nextNormal());
  const rows = harness.random.nextNormalRows(rowCount, columnCount).map((row) => row.map((t) => 5 * t ** 3));
  const expected = rows.flatMap((row) =>
    row.map((t, j) => {
      const power = t < 0 ? lambdas[j] - 2 : lambdas[j];
      return power === 0 ? t : Math.expm1(power * t) / power;
    }),
  );
  expectClose(
    divideValues(transformRows(harness, "applyPowers", rows, lambdas), expected),
    expected.map(() => 1),
    1e-15,
  );
});

testKernel(
  "applyPowers",
  "keeps invalid values and overflow detectable",
  { lambda: [-1, 0, 1, 3] },
  (harness, { lambda }) => {
    const logs = transformRows(harness, "computeSignedLogs", [[NaN], [Infinity], [-Infinity]], [0], [1]);
    expect(logs).toEqual([NaN, NaN, NaN]);
    const values = transformRows(harness, "applyPowers", [[NaN], [lambda < 1 ? -700 : 700]], [lambda]);
    expect(values.filter(Number.isFinite)).toEqual([]);
  },
);

import { determinant, inverse, Matrix } from "ml-matrix";
import { expect } from "vitest";
import { computeDotProduct, createRange, subtractVectors } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { selectByIndex } from "../support/tables.ts";
import { testKernel } from "./harness.ts";

testKernel(
  "fillMissingValues",
  "replaces only the values whose raw value is NaN",
  { size: [1, 3] },
  (harness, { size }) => {
    const [origin, values] = [
      harness.sampleNormals(size),
      [...harness.sampleNormals(2 * size), ...Array(size).fill(NaN)],
    ];
    const rows = values.map((_, i) => (i % 2 ? Infinity : NaN));
    const output = harness.createOutput(values.length);
    const [valuesInput, rowsInput, originInput] = [values, rows, origin].map((input) => harness.createInput(input));
    harness.callKernel("fillMissingValues", output, valuesInput, rowsInput, 3, size, originInput);
    expect([...output]).toEqual(values.map((value, i) => (i % 2 ? value : origin[i % size])));
  },
);

testKernel(
  "computeMarginalTerms",
  "gives the change in distance and determinant from dropping the missing columns",
  { size: [2, 5, 17], centerCount: [1, 3], isRelative: [false, true], rank: [-1, 0, 1, 4] },
  (harness, { size, centerCount, isRelative, rank }) => {
    const root = new Matrix(harness.random.nextNormalRows(size, 3 * size));
    const lowRankRows = createRange(size).map(() =>
      harness.sampleNormals(Math.max(0, rank)).map((value) => value / 20),
    );
    const diagonal = harness.samplePositives(size);
    const lowRankPrecision = lowRankRows.map((x, i) =>
      lowRankRows.map((y, j) => (i === j ? diagonal[i] : 0) - computeDotProduct(x, y)),
    );
    const covariance = rank < 0 ? root.mmul(root.transpose()).div(3 * size) : inverse(new Matrix(lowRankPrecision));
    const precision = rank < 0 ? inverse(covariance).to1DArray() : [...lowRankRows.flat(), ...diagonal];
    // Column 0 is not in use. Row 1 is complete, and rows 2 and 3 share a pattern.
    const origin = harness.sampleNormals(size + 1);
    const masks = createRange(6).map((i) =>
      origin.map((_, j) => i !== 1 && j < size && harness.random.nextUniform() < 0.5),
    );
    masks[3] = masks[2];
    const filled = masks.map((mask) =>
      harness.sampleNormals(size + 1).map((value, j) => (mask[j] ? origin[j] : value)),
    );
    const rows = filled.map((row, i) => row.map((value, j) => (masks[i][j] ? NaN : value)));
    const offsets = harness.random.nextNormalRows(centerCount, size);
    const shifts = harness.sampleNormals(centerCount);
    const terms = harness.createOutput(centerCount * rows.length);
    // prettier-ignore
    harness.callKernel(
      "computeMarginalTerms", terms, harness.createInput(filled.flat()), harness.createInput(rows.flat()), rows.length, size + 1,
      harness.createInput(origin), harness.createInput(createRange(size + 1).slice(1), { type: Int32Array }), size,
      harness.createInput(precision), rank, harness.createInput(new Matrix(offsets).mmul(inverse(covariance)).to1DArray()),
      centerCount, 0.5, -3, harness.createInput(shifts), Number(isRelative), harness.createOutput(size * (size + centerCount + 12) + (size + 1) * (rank + 1)),
    );
    const computeDistance = (r: number[], columns: number[]) => {
      const x = selectByIndex(r, columns);
      return computeDotProduct(
        x,
        inverse(covariance.selection(columns, columns)).mmul(Matrix.columnVector(x)).to1DArray(),
      );
    };
    const expected = offsets.flatMap((offset, k) =>
      filled.map((row, i) => {
        const observed = createRange(size).filter((j) => !masks[i][j + 1]);
        const computeDrop = (r: number[]) => computeDistance(r, createRange(size)) - computeDistance(r, observed);
        const residual = subtractVectors(row, origin).slice(1);
        const drop = computeDrop(subtractVectors(residual, offset)) - (isRelative ? computeDrop(residual) : 0);
        const logRatio = Math.log(determinant(covariance.selection(observed, observed)) / determinant(covariance));
        return 0.5 * drop - 1.5 * logRatio + (size - observed.length) * shifts[k];
      }),
    );
    expectClose(terms, expected, 1e-12);
  },
);

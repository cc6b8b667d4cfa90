import { createRange } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { inverse, Matrix } from "ml-matrix";
import { testKernel, type Harness } from "./harness.ts";

const ROW_COUNT = 9;

/** Row 0 is complete, row 1 is empty, and row 4 has the pattern of rows 2 and 3 in another class. */
function sampleIncompleteRows(harness: Harness, size: number) {
  const rows = harness.random.nextNormalRows(ROW_COUNT, size);
  const masks = rows.map((row, i) => row.map(() => i === 1 || (i > 1 && harness.random.nextUniform() < 0.4)));
  masks[3] = masks[4] = masks[2];
  return {
    rows: rows.map((row, i) => row.map((value, j) => (masks[i][j] ? NaN : value))),
    classIndices: createRange(ROW_COUNT).map((i) => Number(i >= 4)),
    weights: harness.samplePositives(ROW_COUNT).with(5, 0),
  };
}

testKernel(
  "accumulateObserved",
  "gives each column's moments without its missing values",
  { size: [1, 2, 5] },
  (harness, { size }) => {
    const { rows, classIndices, weights } = sampleIncompleteRows(harness, size);
    const records = harness.createInOut(new Float64Array(2 * size * 3));
    const classes = harness.createInput(classIndices, { type: Int32Array });
    harness.callKernel(
      "accumulateObserved",
      records,
      harness.createInput(rows.flat()),
      ROW_COUNT,
      size,
      classes,
      harness.createInput(weights),
    );
    const expected = [0, 1].flatMap((k) =>
      createRange(size).flatMap((j) => {
        const observed = createRange(ROW_COUNT).filter((i) => classIndices[i] === k && !Number.isNaN(rows[i][j]));
        const sumTerms = (getTerm) => observed.reduce((sum, i) => sum + weights[i] * getTerm(rows[i][j]), 0);
        const weight = sumTerms(() => 1);
        const mean = weight && sumTerms((x) => x) / weight;
        return [weight, mean, sumTerms((x) => (x - mean) ** 2)];
      }),
    );
    expectClose(records, expected, 1e-14);
  },
);

testKernel(
  "imputeRows",
  "equals the regression on the observed columns",
  { size: [1, 3, 4, 9, 17], isPerClass: [false, true] },
  (harness, { size, isPerClass }) => {
    const { rows, classIndices, weights } = sampleIncompleteRows(harness, size);
    const means = harness.random.nextNormalRows(2, size);
    const covariances = createRange(isPerClass ? 2 : 1).map(() => {
      const root = new Matrix(harness.random.nextNormalRows(size, 3 * size));
      return root.mmul(root.transpose()).div(3 * size);
    });
    const expectedCorrections = covariances.map(() => Matrix.zeros(size, size));
    const expectedRows = rows.map((row, i) => {
      const [mean, index] = [means[classIndices[i]], isPerClass ? classIndices[i] : 0];
      const covariance = covariances[index];
      const observed = createRange(size).filter((j) => !Number.isNaN(row[j]));
      if (observed.length === 0) {
        expectedCorrections[index].add(Matrix.mul(covariance, weights[i]));
        return mean;
      }
      const cross = covariance.selection(createRange(size), observed);
      const coefficients = cross.mmul(inverse(covariance.selection(observed, observed)));
      expectedCorrections[index].add(Matrix.sub(covariance, coefficients.mmul(cross.transpose())).mul(weights[i]));
      const shifts = coefficients.mmul(Matrix.columnVector(observed.map((j) => row[j] - mean[j])));
      return mean.map((value, j) => value + shifts.get(j, 0));
    });
    const values = harness.createInOut(rows.flat());
    const corrections = harness.createInOut(new Float64Array(covariances.length * size * size));
    const scratch = harness.createOutput(2 * size * size + 11 * size);
    harness.callKernel(
      "imputeRows",
      values,
      ROW_COUNT,
      size,
      harness.createInput(classIndices, { type: Int32Array }),
      harness.createInput(weights),
      harness.createInput(means.flat()),
      harness.createInput(covariances.flatMap((covariance) => inverse(covariance).to1DArray())),
      corrections,
      isPerClass,
      scratch,
    );
    scratch.fill(0);
    expectClose(values, expectedRows.flat(), 1e-11);
    expectClose(
      corrections,
      expectedCorrections.flatMap((matrix) => matrix.to1DArray()),
      1e-11,
    );
  },
);

// Each feature by itself: its class means and deviations, its F test, and its correlations with the axes.
import { multiplyMatrices, scaleRows, sumMatrices, transposeMatrix } from "../../backend/wasm/products.ts";
import { computeResiduals } from "../../backend/wasm/rows.ts";
import type { Dataset } from "../../data/dataset.ts";
import { averageRows, createRange, mapValues, normalizeWeights, sumValues } from "../../data/matrix.ts";
import type { Matrix } from "../../index.ts";
import { computeMeans, computeMoments } from "../../statistics/moments.ts";
import { computeObservedMoments } from "../../statistics/observed-moments.ts";
import type { Analysis, Group } from "../analysis.ts";
import { computeFTest } from "./distributions.ts";
import { countByClass, toDataset, type Sample } from "./sample.ts";

/** Residuals are multiplied in blocks of about this many elements. */
const BLOCK_LENGTH = 2 ** 18;

/** One feature in one class, on the rows that have it. */
interface ClassColumn {
  readonly weight: number;
  readonly mean: number;
  /** The sum of squared deviations. */
  readonly scatter: number;
}

/** Returns a function that gives a feature's moments in each class. */
function createColumnGetter(sample: Sample): (column: number) => ClassColumn[] {
  const dataset = toDataset(sample);
  if (!sample.X.data.includes(NaN)) {
    const { classes, scatters } = computeMoments(dataset, "diagonal");
    return (j) =>
      classes.map(({ weight, origin, offset }, k) => ({
        weight,
        mean: origin[j] + offset[j],
        scatter: scatters[k][j],
      }));
  }
  const classes = [...computeObservedMoments(dataset).values()];
  return (j) =>
    classes.map(({ columns }) => ({ weight: columns[3 * j], mean: columns[3 * j + 1], scatter: columns[3 * j + 2] }));
}

/** Returns each feature's class means and deviations, its F test and its within-class scatter, from the rows that have it. */
export function computeColumnStatistics(
  sample: Sample,
): Pick<Analysis, "groups" | "univariate"> & { withinScatters: number[] } {
  const getColumn = createColumnGetter(sample);
  const groups = Array.from(countByClass(sample, sample.weights), (count): Group => ({
    count,
    means: [],
    deviations: [],
  }));
  const withinScatters: number[] = [];
  const univariate = Array.from(createRange(sample.X.cols), (j) => {
    const classes = getColumn(j);
    classes.forEach(({ weight, mean, scatter }, k) => {
      groups[k].means.push(weight > 0 ? mean : NaN);
      groups[k].deviations.push(weight > 1 ? Math.sqrt(scatter / (weight - 1)) : NaN);
    });
    withinScatters.push(sumValues(classes.map(({ scatter }) => scatter)));
    return testClassMeans(
      classes.filter(({ weight }) => weight > 0),
      withinScatters[j],
    );
  });
  return { groups, univariate, withinScatters };
}

/** Returns a function that gives some rows' deviations from their class means, scaled to a weighted sum of squares of 1. */
function createResidualGetter(dataset: Dataset): {
  scale: Float64Array;
  getResiduals(rowIndices: Int32Array): Float64Array;
} {
  const { table, classIndices } = dataset;
  const moments = computeMoments(dataset, "diagonal");
  const scale = mapValues(sumMatrices(moments.scatters), (scatter) => scatter && 1 / Math.sqrt(scatter));
  const residuals = {
    table,
    columnIndices: createRange(table.columnCount),
    centers: computeMeans(moments),
    centerIndices: classIndices,
    scale,
  };
  return { scale, getResiduals: (rowIndices) => computeResiduals({ ...residuals, rowIndices }) };
}

/** Returns the pooled within-class correlations of complete rows with their `scores`, as [feature][axis]. */
export function computeStructure(sample: Sample, scores: Matrix): number[][] {
  const { X, weights } = sample;
  const [features, axes] = [X, scores].map((matrix) => createResidualGetter(toDataset(sample, matrix)));
  const [allRows, height] = [createRange(X.rows), Math.ceil(BLOCK_LENGTH / X.cols)];
  let products: Float64Array = new Float64Array(scores.cols * X.cols);
  for (let start = 0; start < X.rows; start += height) {
    const rows = allRows.subarray(start, start + height);
    const residuals = axes.getResiduals(rows);
    const weighted = weights ? scaleRows(residuals, weights.subarray(start, start + height)) : residuals;
    const transposed = transposeMatrix(weighted, rows.length, scores.cols);
    products = sumMatrices([
      products,
      multiplyMatrices(transposed, scores.cols, features.getResiduals(rows), rows.length, X.cols),
    ]);
  }
  return Array.from(features.scale, (featureScale, j) =>
    Array.from(axes.scale, (axisScale, axis) => (featureScale && axisScale ? products[axis * X.cols + j] : NaN)),
  );
}

/** Returns the one-way analysis of variance of a feature whose sum of squares within the classes is `within`. */
function testClassMeans(classes: readonly ClassColumn[], within: number): Analysis["univariate"][number] {
  const [counts, means] = [classes.map(({ weight }) => weight), classes.map(({ mean }) => mean)];
  const [df1, df2] = [Math.max(0, counts.length - 1), sumValues(counts) - counts.length];
  const [grandMean] = averageRows(Float64Array.from(means), normalizeWeights(counts));
  const between = df1 > 0 ? sumValues(counts.map((count, k) => count * (means[k] - grandMean) ** 2)) : NaN;
  return {
    lambda: within / (within + between),
    ...computeFTest(df2 > 0 ? between / df1 / (within / df2) : NaN, df1, df2),
  };
}

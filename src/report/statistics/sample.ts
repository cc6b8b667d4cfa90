import {
  findLabelKeys,
  findWeightedRows,
  readLabeledTable,
  rejectLabelKeys,
  selectRows,
  type Dataset,
} from "../../data/dataset.ts";
import { createRange, gatherColumns, gatherRows, getRow, mapValues, sumValues } from "../../data/matrix.ts";
import { readFeatures } from "../../data/options.ts";
import { getColumnNames, inferTable } from "../../data/containers.ts";
import { createDenseTable, DenseTable, readValues } from "../../data/table.ts";
import { createLengthError } from "../../errors/invalid.ts";
import { ClassStats, type Data, type Label, type Labels, type Matrix } from "../../index.ts";
import type { RowLocation } from "../analysis.ts";
import type { AnalyzeOptions } from "../options.ts";

/** A Dataset whose rows all have positive weight, with its values in one matrix. */
export interface Sample<L extends Label = Label> extends Omit<Dataset<L>, "table"> {
  X: Matrix;
  features: string[] | undefined;
  /** The sum of the weights, which default to 1. */
  totalWeight: number;
  /** Each row's index in the caller's table. */
  rowIndices: Int32Array;
}

/** The options of `analyze`, or the result of `readDataset`, which counts the incomplete rows that it retained. */
interface SampleOptions extends AnalyzeOptions {
  readonly incomplete?: number;
}

/** Validates a table, its labels and its per-row options, and removes the rows of weight 0. */
export function readSample<L extends Label>(data: Data, y: Labels<L>, options: SampleOptions): Sample<L> {
  const table = inferTable(
    data,
    readFeatures(options.features),
    "X",
    getColumnNames(y, options.weights, options.groups),
  );
  const { rowCount, columnCount } = table;
  for (const parameter of ["groups", "lines"] as const) {
    const list = options[parameter];
    if (typeof list === "object" && list.length !== rowCount)
      throw createLengthError(parameter, rowCount, list.length, "row", "INVALID_OPTION");
  }
  const dataset = readLabeledTable(data, y, options, () => table);
  if (!options.features) rejectLabelKeys(findLabelKeys(dataset, table.schema.features ?? []));
  // A flat float64 table is not copied. The fit reports any value that is not finite.
  const flatValues = !dataset.weights && table instanceof DenseTable && table.values;
  const values =
    flatValues instanceof Float64Array
      ? flatValues
      : readValues(table, options.missing === "marginalize" || Boolean(options.incomplete));
  const rowIndices = findWeightedRows(dataset);
  const hasAllRows = rowIndices.length === rowCount;
  const { classes, classIndices, weights, groups } = hasAllRows ? dataset : selectRows(dataset, rowIndices);
  return {
    X: {
      data: hasAllRows ? values : gatherRows(values, columnCount, rowIndices),
      rows: rowIndices.length,
      cols: columnCount,
    },
    classes,
    classIndices,
    weights,
    groups,
    features: table.schema.features?.slice(),
    totalWeight: weights ? sumValues(weights) : rowCount,
    rowIndices,
  };
}

/** Returns a sample as a dataset or, with `X`, those values with the sample's labels and weights. */
export function toDataset<L extends Label>(sample: Sample<L>, { data, rows, cols }: Matrix = sample.X): Dataset<L> {
  const { classes, classIndices, weights } = sample;
  return { table: createDenseTable(data, rows, cols), classes, classIndices, weights };
}

export function decodeRowLabels<L extends Label>({ classes, classIndices }: Sample<L>): L[] {
  const labels: L[] = [];
  for (let i = 0; i < classIndices.length; i++) labels.push(classes[classIndices[i]]);
  return labels;
}

/** Returns `features`, or by default `x0`, `x1` and so on. */
export function getFeatureNames({ features, X }: Sample): string[] {
  return features ?? Array.from({ length: X.cols }, (_, j) => `x${j}`);
}

/** Returns the row count of each class or, with `weights`, its total weight. */
export function countByClass({ classes, classIndices }: Sample, weights?: Float64Array): Float64Array {
  const counts = new Float64Array(classes.length);
  for (let i = 0; i < classIndices.length; i++) counts[classIndices[i]] += weights?.[i] ?? 1;
  return counts;
}

/** Returns the columns `columnIndices`, which are ascending. */
export function gatherMatrixColumns({ data, rows, cols }: Matrix, columnIndices: ArrayLike<number>): Matrix {
  return { data: gatherColumns(data, cols, Int32Array.from(columnIndices)), rows, cols: columnIndices.length };
}

/** Returns the columns `columnIndices`, which are ascending, under their current names. */
export function selectSampleColumns<L extends Label>(sample: Sample<L>, columnIndices: readonly number[]): Sample<L> {
  const names = getFeatureNames(sample);
  return { ...sample, X: gatherMatrixColumns(sample.X, columnIndices), features: columnIndices.map((j) => names[j]) };
}

/** Returns the rows `indices` of a sample. It keeps all classes, so a class may be empty. */
export function selectSampleRows<L extends Label>(sample: Sample<L>, indices: Int32Array): Sample<L> {
  const { X, classIndices, groups, rowIndices } = sample;
  if (indices.length === X.rows) return sample;
  const weights = sample.weights && mapValues(indices, (i) => sample.weights![i]);
  return {
    ...sample,
    X: { data: gatherRows(X.data, X.cols, indices), rows: indices.length, cols: X.cols },
    classIndices: indices.map((i) => classIndices[i]),
    weights,
    groups: groups && indices.map((i) => groups[i]),
    totalWeight: weights ? sumValues(weights) : indices.length,
    rowIndices: indices.map((i) => rowIndices[i]),
  };
}

/** Returns the indices of the rows that have no missing value. */
export function findCompleteRows({ X: { data, rows, cols } }: Sample): Int32Array {
  const indices = createRange(rows);
  return data.includes(NaN) ? indices.filter((i) => !getRow(data, cols, i).includes(NaN)) : indices;
}

/** Returns about `maxRowCount` rows, evenly spaced in each class, in proportion to its size but with a minimum for rare classes. */
export function sampleRowIndices(sample: Sample, maxRowCount: number): Int32Array {
  const { classes, classIndices } = sample;
  if (classIndices.length <= maxRowCount) return createRange(classIndices.length);
  const minRowCount = maxRowCount / (10 * classes.length);
  const baseRate = maxRowCount / classIndices.length;
  const rates = countByClass(sample).map((count) => Math.min(1, Math.max(baseRate, minRowCount / count)));
  const visitedCounts = classes.map(() => 0);
  return createRange(classIndices.length).filter((i) => {
    const [position, rate] = [visitedCounts[classIndices[i]]++, rates[classIndices[i]]];
    return Math.floor((position + 1) * rate) > Math.floor(position * rate);
  });
}

/** Returns the index in the caller's table of row `index`, and its line if there are `lines`. */
export function locateRow({ rowIndices }: Sample, index: number, lines: ArrayLike<number> | undefined): RowLocation {
  return { row: rowIndices[index], ...(lines && { line: lines[rowIndices[index]] }) };
}

/** Returns the class moments of a matrix with the sample's rows. The labels are class indices. */
export function computeClassStats(X: Matrix, { classIndices, weights }: Sample, pooled = false): ClassStats<number> {
  const stats = new ClassStats<number>({ pooled });
  stats.add(X, classIndices, { weights });
  return stats;
}

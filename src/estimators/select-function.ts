// A function as the option `select`.
import { findWeightedRows, selectRows, type Dataset } from "../data/dataset.ts";
import { complementIndices, type Matrix } from "../data/matrix.ts";
import type { Schema } from "../data/schema.ts";
import { isList, type Data, type Label } from "../data/types.ts";
import { createInvalidValueError } from "../errors/invalid.ts";

/** Part of a table: some of the same rows if it is an array, and otherwise a flat copy. */
export type RowsOf<D extends Data> = D extends readonly (infer R)[] ? R[] : Matrix;

/** Selects columns, by index or by name, from the training rows. `trainWeights` is set if the rows have weights. */
export type Select<L extends Label = Label, D extends Data = Data> = (
  trainX: RowsOf<D>,
  trainY: L[],
  trainWeights: Float64Array | undefined,
) => ArrayLike<number> | readonly string[];

function readSelection(value: unknown, { columnCount, features }: Schema): number[] {
  const options = { location: " result" };
  if (!isList(value) || value.length === 0)
    throw createInvalidValueError("select", "a non-empty array of columns", value, options);
  const indexByName = new Map(features?.map((name, j) => [name, j]));
  return Array.from(value, (column) => {
    const index = typeof column === "string" ? indexByName.get(column) : column;
    if (typeof index === "number" && Number.isInteger(index) && index >= 0 && index < columnCount) return index;
    throw createInvalidValueError(
      "select",
      `a column index in [0, ${columnCount - 1}]${features ? " or a feature name" : ""}`,
      column,
      options,
    );
  });
}

/** Calls `select` with the rows of positive weight that pass `isTraining`. Returns the columns that it omits. */
export function callSelectFunction(
  select: Select,
  X: unknown,
  dataset: Dataset,
  isTraining: (row: number) => boolean = () => true,
): number[] {
  const rowIndices = findWeightedRows(dataset).filter(isTraining);
  const { table, classes, classIndices, weights } = selectRows(dataset, rowIndices);
  const { rowCount, columnCount } = table;
  const trainX = Array.isArray(X)
    ? Array.from(rowIndices, (row) => X[row])
    : { data: new Float64Array(rowCount * columnCount), rows: rowCount, cols: columnCount };
  if (!Array.isArray(trainX)) table.copyRows(0, rowCount, trainX.data);
  const selection = select(
    trainX,
    Array.from(classIndices, (k) => classes[k]),
    weights,
  );
  return [...complementIndices(readSelection(selection, table.schema), columnCount)];
}

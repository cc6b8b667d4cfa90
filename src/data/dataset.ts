import { DiscriminantError } from "../errors/error.ts";
import { formatValue } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { getColumnNames, readPerRowArgument } from "./containers.ts";
import { checkLabelList, encodeLabels, findClassIndices, isLabel, remapIndices, type EncodedLabels } from "./labels.ts";
import { createRange, mapValues } from "./matrix.ts";
import { readPerRow, readWeights } from "./options.ts";
import { SelectionTable, type Table } from "./table.ts";
import {
  convertBigInt,
  createIndexArray,
  isList,
  isRecord,
  type IndexArray,
  type Label,
  type Labels,
} from "./types.ts";

/** Rows with checked labels, weights and groups. A row of weight 0 counts as absent, and its class index is arbitrary. */
export interface Dataset<L extends Label = Label> extends EncodedLabels<L> {
  readonly table: Table;
  /** Undefined if all weights are 1. */
  readonly weights: Float64Array | undefined;
  /** Each row's group index. Rows of one group are never split between folds. */
  readonly groups?: IndexArray;
}

function readGroups(value: unknown, rowCount: number): IndexArray | undefined {
  if (value === undefined) return undefined;
  const groups = readPerRow("groups", value, rowCount);
  for (let row = 0; row < rowCount; row++) {
    if (isLabel(convertBigInt(groups[row])) && typeof groups[row] === typeof groups[0]) continue;
    throw createInvalidValueError("groups", "all non-empty strings or all finite numbers", groups[row], {
      location: ` at row ${row}`,
      row,
    });
  }
  return encodeLabels(groups as ArrayLike<Label>).classIndices;
}

/** Checks labels, weights and groups. Every class of the result has a positive weight. */
export function readDataset<L extends Label>(
  table: Table,
  labels: ArrayLike<L>,
  options: { readonly weights?: unknown; readonly groups?: unknown },
): Dataset<L> {
  checkLabelList(labels, table.rowCount);
  const { classes, classIndices } = encodeLabels(labels);
  const weights = readWeights(options.weights, table.rowCount);
  const dataset = { table, classes, classIndices, weights, groups: readGroups(options.groups, table.rowCount) };
  return dataset.weights ? removeEmptyClasses(dataset) : dataset;
}

/** As `readDataset`, for the arguments of a call. Each per-row argument may be the name of a column of `X`. */
export function readLabeledTable<L extends Label>(
  X: unknown,
  y: Labels<L>,
  options: { readonly weights?: unknown; readonly groups?: unknown },
  createTable: (reservedNames: string[]) => Table,
): Dataset<L> {
  const table = createTable(getColumnNames(y, options.weights, options.groups));
  return readDataset(table, readPerRowArgument(X, y, "y") as ArrayLike<L>, {
    weights: readPerRowArgument(X, options.weights, "weights"),
    groups: readPerRowArgument(X, options.groups, "groups"),
  });
}

/** Returns the dataset indexed by other sorted `classes`, which must include every class of positive weight. */
export function reindexClasses<L extends Label>(dataset: Dataset<L>, classes: readonly L[]): Dataset<L> {
  const newIndices = findClassIndices(classes, dataset.classes);
  if (newIndices.every((newIndex, index) => newIndex === index)) return { ...dataset, classes };
  const classIndices = createIndexArray(dataset.table.rowCount, Math.max(classes.length, dataset.classes.length));
  classIndices.set(dataset.classIndices);
  return {
    ...dataset,
    classes,
    classIndices: remapIndices(
      classIndices,
      newIndices.map((index) => Math.max(0, index)),
    ),
  };
}

export function removeEmptyClasses<L extends Label>(dataset: Dataset<L>): Dataset<L> {
  const { classes, classIndices, weights } = dataset;
  const isPresent = new Uint8Array(classes.length);
  for (let i = 0; i < classIndices.length; i++) if (!weights || weights[i] > 0) isPresent[classIndices[i]] = 1;
  return reindexClasses(
    dataset,
    classes.filter((_, k) => isPresent[k]),
  );
}

/** Returns a view of some rows. It keeps all classes, so a class may be empty. */
export function selectRows<L extends Label>(dataset: Dataset<L>, rowIndices: Int32Array): Dataset<L> {
  const { table, classes, classIndices: allIndices, weights, groups } = dataset;
  const classIndices = createIndexArray(rowIndices.length, classes.length);
  for (let i = 0; i < rowIndices.length; i++) classIndices[i] = allIndices[rowIndices[i]];
  return {
    table: new SelectionTable(table, rowIndices),
    classes,
    classIndices,
    weights: weights && mapValues(rowIndices, (row) => weights[row]),
    groups: groups && rowIndices.map((row) => groups[row]),
  };
}

/** Returns a copy of the weights, with 1 for each row if there are none. */
export function copyWeights({ table, weights }: Dataset): Float64Array {
  return weights?.slice() ?? new Float64Array(table.rowCount).fill(1);
}

/** Returns the indices of the rows of positive weight. */
export function findWeightedRows({ table, weights }: Dataset): Int32Array {
  const indices = createRange(table.rowCount);
  return weights ? indices.filter((row) => weights[row] > 0) : indices;
}

/** Returns a view of the rows of positive weight. */
export function selectWeightedRows<L extends Label>(dataset: Dataset<L>): Dataset<L> {
  return dataset.weights?.includes(0) ? selectRows(dataset, findWeightedRows(dataset)) : dataset;
}

/** Returns the number of rows of positive weight. */
export function countWeightedRows({ table, weights }: Dataset): number {
  return weights ? weights.reduce((count, weight) => count + Number(weight > 0), 0) : table.rowCount;
}

/** Returns those `keys`, which are features, under which every row holds its own label. */
export function findLabelKeys({ table, classes, classIndices, weights }: Dataset, keys: readonly string[]): string[] {
  const indexByKey = new Map(keys.length > 0 ? table.schema.features!.map((key, j) => [key, j]) : []);
  let remainingKeys = [...keys];
  for (let i = 0; i < table.rowCount && remainingKeys.length > 0; i++) {
    if (weights?.[i] === 0) continue;
    const [row, label] = [table.getRow(i), classes[classIndices[i]]];
    remainingKeys = remainingKeys.filter((key) => {
      const value = convertBigInt(isList(row) ? row[indexByKey.get(key)!] : isRecord(row) ? row[key] : undefined);
      // A column gives a boolean as 0 or 1.
      return value === label || (isList(row) && typeof label === "boolean" && value === Number(label));
    });
  }
  return remainingKeys;
}

/** Throws if there are `labelKeys`: a model with its label as a feature appears perfect and predicts nothing. */
export function rejectLabelKeys(labelKeys: readonly string[]): void {
  if (labelKeys.length === 0) return;
  const message = `The column ${formatValue(labelKeys[0])} holds the labels. Pass its name as y, or set features to the columns to use.`;
  throw new DiscriminantError("INVALID_OPTION", message, { parameter: "features", received: labelKeys[0] });
}

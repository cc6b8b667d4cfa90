// What a pool copies when it is called, so that the caller may reuse its arrays at once.
import { DenseTable, copyTable, type Table } from "../data/table.ts";
import type { Label } from "../data/types.ts";
import type { FitArguments } from "../estimators/fit.ts";
import type { CrossValidationInput } from "../validation/fold-steps.ts";

/** A table with more elements is read during the call, since a copy would block the thread and grow with the queue. */
const MAX_SNAPSHOT_LENGTH = 2 ** 18;

/** Returns a shallow copy of an array of rows, so that the caller may refill the array. */
export function copyRowList(X: unknown): unknown {
  return Array.isArray(X) ? X.slice() : X;
}

function isSmallTable({ rowCount, columnCount }: Table): boolean {
  return rowCount * columnCount <= MAX_SNAPSHOT_LENGTH;
}

/** Returns a checked copy of a small table, and a large one itself. */
export function snapshotTable(table: Table, allowsMissing = false): Table {
  return isSmallTable(table) ? copyTable(table, allowsMissing) : table;
}

function hasInfinity(values: Float64Array): boolean {
  return values.includes(Infinity) || values.includes(-Infinity);
}

export function snapshotFit<T extends FitArguments>(fit: T): T {
  const { table, weights } = fit.dataset;
  const allowsMissing = fit.settings.missing !== undefined;
  // A worker could not tell an invalid value from a missing one.
  const isChecked = !allowsMissing || (table instanceof DenseTable && !hasInfinity(table.values as Float64Array));
  const error = !isChecked && table.findInvalidValue(0, table.rowCount, true);
  if (error) throw error;
  return { ...fit, dataset: { ...fit.dataset, table: snapshotTable(table, allowsMissing), weights: weights?.slice() } };
}

/** As `snapshotFit`. For a small table it also calls `select` at once, since that receives the caller's own rows. */
export function snapshotFolds<L extends Label>(inputs: readonly CrossValidationInput<L>[]): CrossValidationInput<L>[] {
  const { dataset } = snapshotFit(inputs[0]);
  return inputs.map((input) => {
    if (!isSmallTable(dataset.table)) return { ...input, dataset };
    const excludedColumns = Array.from({ length: input.foldCount }, (_, fold) => input.getExcludedColumns(fold));
    return { ...input, dataset, getExcludedColumns: (fold) => excludedColumns[fold] };
  });
}

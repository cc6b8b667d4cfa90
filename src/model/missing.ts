// Groups rows by their pattern of missing columns.
import { getForm } from "../covariance/forms.ts";
import { getRow } from "../data/matrix.ts";
import { DenseTable, SelectionTable, type Table } from "../data/table.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatColumns } from "../errors/format.ts";
import { getMarginalConstants } from "./marginal-operation.ts";
import { marginalizeGaussians } from "./marginals.ts";
import type { Gaussians, ModelParameters } from "./parameters.ts";

/** The columns of a row's missing values that affect its score, each followed by a space. */
export type MissingPattern = string;
export const COMPLETE_PATTERN: MissingPattern = "";
/** Stands for all the patterns of one plan, which reads NaN. */
export const ANY_PATTERN: MissingPattern = "*";
/** A longer run of adjacent missing columns is likely to recur, and is scored faster by a plan of its own. */
const MAX_RUN_LENGTH = 16;

/** Capacity of a model's cache of patterns, in float64 elements. */
const CACHE_LENGTH = 2 ** 22;
/** A cached pattern holds about this many copies of the covariances and means, and objects of this size. */
const COPIES_PER_PATTERN = 4;
const OBJECT_OVERHEAD_LENGTH = 1024;

/** Returns how many patterns a model may cache, at least 1. */
export function getPatternCapacity({ covariances, means }: Gaussians): number {
  return Math.ceil(
    CACHE_LENGTH / (COPIES_PER_PATTERN * (getForm(covariances!).countValues() + means.length) + OBJECT_OVERHEAD_LENGTH),
  );
}

function computeMissingPattern(
  values: Float64Array,
  offset: number,
  gaussians: Gaussians,
  allowsAny: boolean,
): MissingPattern {
  const { usedColumns, redundant } = gaussians;
  const missingIndices: number[] = [];
  for (let i = 0; i < usedColumns.length; i++)
    if (Number.isNaN(values[offset + usedColumns[i]])) missingIndices.push(i);
  const count = missingIndices.length;
  if (count === 0) return COMPLETE_PATTERN;
  const isLongRun = count > MAX_RUN_LENGTH && count > missingIndices[count - 1] - missingIndices[0];
  const constants = allowsAny && !isLongRun && getMarginalConstants(gaussians);
  if (constants && count <= constants.maxMissingCount && !missingIndices.some((i) => constants.requiresOwnPlan[i]))
    return ANY_PATTERN;
  let pattern = COMPLETE_PATTERN;
  for (const i of missingIndices) pattern += `${usedColumns[i]} `;
  for (const column of redundant?.columns ?? []) if (Number.isNaN(values[offset + column])) pattern += `${column} `;
  return pattern;
}

/** How the missing values of rows are treated: imputed where there is a value, and otherwise marginalized or refused. */
export interface MissingValuePolicy {
  readonly impute: readonly (number | null)[] | undefined;
  readonly marginalizes: boolean;
}

/**
 * Checks a row whose copy `values` is not all finite, and imputes its missing values. Returns the error for a value that
 * the policy does not accept.
 */
export function imputeRow(
  table: Table,
  rowIndex: number,
  values: Float64Array,
  policy: MissingValuePolicy | undefined,
): DiscriminantError | undefined {
  const error = table.findInvalidValue(rowIndex, rowIndex + 1, policy !== undefined);
  if (error || !policy?.impute) return error;
  for (let j = 0; j < values.length; j++) if (Number.isNaN(values[j])) values[j] = policy.impute[j] ?? NaN;
  if (policy.marginalizes || !values.includes(NaN)) return undefined;
  return table.schema.findInvalidValue(values, table.getSourceIndex(rowIndex));
}

/** Rows whose values are known to be valid, NaN included. */
class CheckedRows extends SelectionTable {
  override findInvalidValue(): undefined {
    return undefined;
  }
}

/**
 * Copies `rowCount` rows from `start` to `buffer`, and returns the rows of each pattern. A missing value that is not imputed
 * becomes 0, except in ANY_PATTERN, which requires `allowsAny`. Throws for a value that `policy` does not accept.
 */
export function groupRowsByPattern(
  table: Table,
  start: number,
  rowCount: number,
  gaussians: Gaussians,
  buffer: Float64Array,
  policy: MissingValuePolicy,
  allowsAny: boolean,
): [MissingPattern, SelectionTable][] {
  const { columnCount } = table;
  table.copyRows(start, rowCount, buffer);
  const rowsByPattern = new Map<MissingPattern, number[]>();
  for (let i = 0; i < rowCount; i++) {
    const end = (i + 1) * columnCount;
    let index = i * columnCount;
    while (index < end && Number.isFinite(buffer[index])) index++;
    const error = index < end && imputeRow(table, start + i, getRow(buffer, columnCount, i), policy);
    if (error) throw error;
    const pattern =
      index < end ? computeMissingPattern(buffer, i * columnCount, gaussians, allowsAny) : COMPLETE_PATTERN;
    for (; index < end && pattern !== ANY_PATTERN; index++) if (Number.isNaN(buffer[index])) buffer[index] = 0;
    if (!rowsByPattern.get(pattern)?.push(i)) rowsByPattern.set(pattern, [i]);
  }
  const filledRows = new DenseTable(table.schema, buffer, rowCount, table.getSourceIndex(start));
  return Array.from(rowsByPattern, ([pattern, rows]) => [pattern, new CheckedRows(filledRows, Int32Array.from(rows))]);
}

export function createMarginal({ gaussians, features }: ModelParameters, pattern: MissingPattern): Gaussians {
  const columns = pattern.trimEnd().split(" ").map(Number);
  const marginal = marginalizeGaussians(gaussians, new Set(columns));
  if (marginal) return marginal;
  const message = `The covariance without ${formatColumns(columns, features)} is numerically singular. Fit with more shrinkage.`;
  throw new DiscriminantError("SINGULAR_COVARIANCE", message, { column: columns[0] });
}

// Reads the Arrow batches of a partition. Each batch is one frame, with a complete IPC stream.
import { tableFromIPC, type Table as ArrowTable } from "@uwdata/flechette";
import { readPerRowArgument, readTable } from "../data/containers.ts";
import { readDataset } from "../data/dataset.ts";
import type { Schema } from "../data/schema.ts";
import type { Label } from "../data/types.ts";
import type { StreamChunk } from "../drivers/stream-reader.ts";
import { addErrorContext, DiscriminantError } from "../errors/error.ts";
import { formatValue } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";

/** The names of the columns that are not features. */
export interface RowColumns {
  readonly label: string;
  readonly weights?: string;
  readonly groups?: string;
}

/** The result is a view of `bytes`. */
export function decodeBatch(bytes: Uint8Array): ArrowTable {
  return tableFromIPC(bytes, { useBigInt: true });
}

/** Returns `error` with the partition in its message and details, if it is a DiscriminantError. */
export function addPartitionContext(partition: number, error: unknown): unknown {
  if (!(error instanceof DiscriminantError)) return error;
  const details = { ...error.details, partition };
  return addErrorContext(`In partition ${partition}`, new DiscriminantError(error.code, error.message, details));
}

/** Returns the error for a label, weight or group with its column's name, and with `rowOffset` added to its row. */
function locateRowError(error: unknown, columns: RowColumns, rowOffset: number): unknown {
  if (!(error instanceof DiscriminantError) || error.details.row === undefined) return error;
  const { expected, received } = error.details;
  const parameter = (error.details.parameter === "y" ? "label" : error.details.parameter) as keyof RowColumns;
  const row = rowOffset + error.details.row;
  return createInvalidValueError(parameter, expected!, received, {
    code: error.code,
    location: ` at row ${row}, column ${formatValue(columns[parameter])}`,
    hint: "Replace the value, or remove the row.",
    row,
  });
}

/** Returns a batch as a dataset whose first row has the index `rowOffset`. */
export function readChunk(batch: ArrowTable, schema: Schema, columns: RowColumns, rowOffset: number): StreamChunk {
  const table = readTable(batch, schema);
  table.rowOffset = rowOffset;
  const [labels, weights, groupLabels] = (["label", "weights", "groups"] as const).map(
    (parameter) => readPerRowArgument(batch, columns[parameter], parameter) as ArrayLike<Label> | undefined,
  );
  try {
    return { ...readDataset(table, labels!, { weights, groups: groupLabels }), groupLabels };
  } catch (error) {
    throw locateRowError(error, columns, rowOffset);
  }
}

import { DiscriminantError, type ErrorCode, type Message } from "../errors/error.ts";
import { formatValue, formatValues } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { normalizeCell, type CellParser } from "./cells.ts";
import type { Layout } from "./layout.ts";
import type { Batch } from "./batch.ts";

/** The normalized text of a cell, and its line. */
export interface Cell {
  readonly text: string;
  readonly line: number;
}

const NO_VALUES = new Float64Array(0);
/** Holds any batch of a very wide file, whose first batch is the shortest. */
const MIN_CAPACITY = 24;
/** Short arrays are views of buffers of this length, because each buffer has a cost in every garbage collection. */
const POOL_LENGTH = 2 ** 13;
let pool = NO_VALUES;
let poolOffset = 0;

function allocateValues(length: number): Float64Array<ArrayBuffer> {
  if (8 * length > POOL_LENGTH) return new Float64Array(length);
  if (poolOffset + length > pool.length) [pool, poolOffset] = [new Float64Array(POOL_LENGTH), 0];
  return pool.subarray(poolOffset, (poolOffset += length));
}

/** One column of a file, decoded a batch at a time. */
export abstract class ColumnDecoder {
  /** The value in each row of the current batch, or NaN where there is none. It may be longer than the batch. */
  values = NO_VALUES;
  /** If true, `values` has no NaN in the current batch. */
  isComplete = false;
  readonly index: number;
  readonly name: string;

  constructor({ names }: Layout, index: number) {
    this.index = index;
    this.name = names[index];
  }

  readBatch(batch: Batch, cellParser: CellParser): void {
    if (this.values.length < batch.lines.length)
      this.values = allocateValues(Math.max(2 * batch.lines.length, MIN_CAPACITY));
    cellParser.resolveMissingValues(batch);
    this.decodeBatch(batch, cellParser);
  }

  /** Returns the error for an invalid cell of this column. */
  createCellError(code: ErrorCode, { text, line }: Cell, expected: string, hint?: Message): DiscriminantError {
    const location = ` at line ${line}, column ${formatValue(this.name)}`;
    return createInvalidValueError("source", expected, text, { code, line, column: this.index, location, hint });
  }

  /** Fills `values`. */
  protected abstract decodeBatch(batch: Batch, cellParser: CellParser): void;
}

/** A wide file has many names, so the map of each header is built once. */
const indexMapByNames = new WeakMap<readonly string[], Map<string, number>>();

/** A repeated name has the index -1. */
function getIndexByName(names: readonly string[]): Map<string, number> {
  let indexByName = indexMapByNames.get(names);
  if (indexByName) return indexByName;
  indexByName = new Map();
  for (let j = 0; j < names.length; j++) {
    const { size } = indexByName;
    if (indexByName.set(names[j], j).size === size) indexByName.set(names[j], -1);
  }
  indexMapByNames.set(names, indexByName);
  return indexByName;
}

export function hasDuplicateNames({ names }: Layout): boolean {
  return getIndexByName(names).size < names.length;
}

/** Returns a lookup of column indices: by exact name, or else ignoring case and word separators. */
export function createColumnFinder({ names, headerLine }: Layout): (name: string) => number {
  const getKey = (name: string): string => name.toLowerCase().replace(/[\s_.]+/g, " ");
  let indicesByKey: Map<string, number[]> | undefined;
  return (received) => {
    const name = normalizeCell(received);
    const index = getIndexByName(names).get(name) ?? -1;
    if (index >= 0) return index;
    indicesByKey ??= Map.groupBy(names.keys(), (j) => getKey(names[j]));
    const similarIndices = indicesByKey.get(getKey(name)) ?? [];
    const exactIndices = similarIndices.filter((j) => names[j] === name);
    const indices = exactIndices.length > 0 ? exactIndices : similarIndices;
    if (indices.length === 1) return indices[0];
    const location = headerLine > 0 ? `The header at line ${headerLine}` : "The file";
    const message =
      indices.length === 0
        ? `${location} has no column ${formatValue(received)}: expected one of ${formatValues(names, 12)}.`
        : `Columns ${formatValues(indices.map((j) => j + 1))} all match ${formatValue(received)}. Make their names unique.`;
    throw new DiscriminantError("SHAPE_MISMATCH", message, {
      line: headerLine || undefined,
      column: indices[0],
      received,
    });
  };
}

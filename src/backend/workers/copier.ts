// Copies data for workers in short steps, so that the calling thread stays responsive.
import type { Block } from "../../data/block.ts";
import type { Dataset } from "../../data/dataset.ts";
import { Schema } from "../../data/schema.ts";
import { DenseTable, getCopyType, SelectionTable, type Table } from "../../data/table.ts";
import type { Label, NumericArray } from "../../data/types.ts";
import type { DiscriminantError } from "../../errors/error.ts";
import { createInvalidValueError } from "../../errors/invalid.ts";
import type { Job } from "./job.ts";
import { isShared, MIN_TRANSFER_BYTES } from "./messages.ts";

/** Elements that are copied or checked per step. */
const STEP_LENGTH = 2 ** 16;

/** Rows of a table as a worker receives them. */
export interface Chunk extends Block {
  readonly values: NumericArray;
  readonly columnCount: number;
  /** Set if `values` is a whole table in shared memory: the rows of it that make up the chunk. */
  readonly rowIndices?: Int32Array;
  /** For a chunk of a Dataset. */
  readonly classes?: readonly Label[];
}

export function toTable(
  { values, columnCount, rowOffset, rowIndices }: Chunk,
  schema = new Schema(columnCount, undefined),
): Table {
  const table = new DenseTable(schema, values, values.length / columnCount, rowIndices ? 0 : rowOffset);
  return rowIndices ? new SelectionTable(table, rowIndices) : table;
}

export function toDataset(chunk: Chunk): Dataset {
  return {
    table: toTable(chunk),
    classes: chunk.classes!,
    classIndices: chunk.classIndices!,
    weights: chunk.weights,
    groups: chunk.groups,
  };
}

/** Returns whether workers can share one copy. On the web that requires cross-origin isolation. */
export function canShareMemory(): boolean {
  return typeof SharedArrayBuffer === "function" && globalThis.crossOriginIsolated !== false;
}

/** Throws if the buffer of a caller's array was transferred or shrunk after the call. */
export function checkAttached(parameter: string, values: NumericArray, length: number): void {
  if (values.length >= length) return;
  const hint = "Its buffer was detached or resized during the call: await the call first.";
  throw createInvalidValueError(parameter, length, values.length, {
    code: "SHAPE_MISMATCH",
    location: " length",
    hint,
  });
}

function getSharedValues(table: Table): NumericArray | undefined {
  return table instanceof DenseTable && isShared(table.values) && canShareMemory() ? table.values : undefined;
}

export class Copier {
  readonly #job: Job;
  /** Buffers that workers have returned. Refilling one is several times faster than filling new pages. */
  readonly #freeBuffers: ArrayBufferLike[];
  readonly #sharedBuffers: ArrayBufferLike[] = [];

  constructor(job: Job, freeBuffers: ArrayBufferLike[] = []) {
    this.#freeBuffers = freeBuffers;
    this.#job = job;
  }

  /** Returns a deep copy of plain data whose large arrays can be transferred or, if `isSharedCopy`, read by all workers. */
  async copyData<T>(value: T, isSharedCopy = false): Promise<T> {
    if (ArrayBuffer.isView(value)) {
      const source = value as unknown as Float64Array;
      if (source.byteLength < MIN_TRANSFER_BYTES) return source.slice() as T;
      const copy = new (source.constructor as Float64ArrayConstructor)(
        new (isSharedCopy ? SharedArrayBuffer : ArrayBuffer)(source.byteLength),
      );
      await this.#runInSteps(source.length, 1, (start, length) =>
        copy.set(source.subarray(start, start + length), start),
      );
      return copy as T;
    }
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value);
    for (const entry of entries)
      if (typeof entry[1] === "object") entry[1] = await this.copyData(entry[1], isSharedCopy);
    return (Array.isArray(value) ? entries.map(([, member]) => member) : Object.fromEntries(entries)) as T;
  }

  /** Returns rows [start, end) of a table. The values of a table in shared memory are not copied. */
  async copyTable(table: Table, start: number, end: number, isSharedCopy = false): Promise<Chunk> {
    const { columnCount } = table;
    const shape = { rowOffset: start, rowCount: end - start, columnCount };
    const source = table instanceof SelectionTable ? table.source : table;
    const sharedValues = getSharedValues(source);
    if (sharedValues && table instanceof SelectionTable)
      return { ...shape, values: sharedValues, rowIndices: table.rowIndices.slice(start, end) };
    if (sharedValues) return { ...shape, values: sharedValues.subarray(start * columnCount, end * columnCount) };

    const type = getCopyType(table);
    const length = shape.rowCount * columnCount;
    const values = new type(this.#allocateBuffer(length * type.BYTES_PER_ELEMENT, isSharedCopy), 0, length);
    await this.#runInSteps(shape.rowCount, columnCount, (first, rowCount) => {
      if (source instanceof DenseTable) checkAttached("X", source.values, source.rowCount * columnCount);
      table.copyRows(start + first, rowCount, values.subarray(first * columnCount));
    });
    return { ...shape, values };
  }

  /** As `copyTable`, with the labels, weights and groups. */
  async copyDataset(dataset: Dataset, start = 0, end = dataset.table.rowCount, isSharedCopy = false): Promise<Chunk> {
    const labels = {
      classIndices: dataset.classIndices.subarray(start, end),
      weights: dataset.weights?.subarray(start, end),
      groups: dataset.groups?.subarray(start, end),
    };
    const rows = await this.copyTable(dataset.table, start, end, isSharedCopy);
    return { ...rows, ...(await this.copyData(labels, isSharedCopy)), classes: dataset.classes };
  }

  /** Adds the buffer of a chunk to the free list. */
  recycleValues(values: NumericArray): void {
    if (!isShared(values)) this.#freeBuffers.push(values.buffer);
  }

  /** As `Table#findInvalidValue`. A copy has only NaN for a value that is not a number; the user's table has the value. */
  async findInvalidValue(
    table: Table,
    start = 0,
    end = table.rowCount,
    allowsMissing = false,
  ): Promise<DiscriminantError | undefined> {
    let error: DiscriminantError | undefined;
    await this.#runInSteps(end - start, table.columnCount, (first, rowCount) => {
      error ??= table.findInvalidValue(start + first, start + first + rowCount, allowsMissing);
    });
    return error;
  }

  /** Rethrows a worker's error. NON_FINITE is replaced by the error for the first invalid value of rows [start, end). */
  async rethrowWorkerError(error: unknown, ...range: Parameters<Copier["findInvalidValue"]>): Promise<never> {
    throw (
      ((error as DiscriminantError | undefined)?.code === "NON_FINITE" && (await this.findInvalidValue(...range))) ||
      error
    );
  }

  /** Adds the shared copies to the free list. No worker may read them afterwards. */
  recycleSharedCopies(): void {
    this.#freeBuffers.push(...this.#sharedBuffers.splice(0));
  }

  /** Reuses the smallest free buffer that fits. A free list has only shared buffers, or none. */
  #allocateBuffer(byteLength: number, isSharedCopy: boolean): ArrayBufferLike {
    const index = this.#freeBuffers
      .sort((a, b) => a.byteLength - b.byteLength)
      .findIndex((buffer) => buffer.byteLength >= byteLength);
    // Replacing a buffer that is too small keeps the list from growing.
    const [candidate] = this.#freeBuffers.splice(index, 1);
    const buffer = index >= 0 ? candidate : new (isSharedCopy ? SharedArrayBuffer : ArrayBuffer)(byteLength);
    if (isSharedCopy) this.#sharedBuffers.push(buffer);
    return buffer;
  }

  async #runInSteps(
    rowCount: number,
    columnCount: number,
    step: (start: number, rowCount: number) => void,
  ): Promise<void> {
    const height = Math.ceil(STEP_LENGTH / (columnCount || 1));
    for (let start = 0; start < rowCount; start += height) {
      step(start, Math.min(height, rowCount - start));
      await this.#job.yieldToEventLoop();
    }
  }
}

// Aligns the separately stored columns of Parquet and Arrow into batches.
import { getMinBatchRowCount, type Batch, type ColumnSelector } from "../csv/batch.ts";
import { checkColumnCount, type Layout } from "../csv/layout.ts";
import { isList } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatValue } from "../errors/format.ts";
import { createLayout, createRowNumbers, getBatchRowCount, ValueBatch } from "./value-batch.ts";

export interface ValueChunk {
  readonly length: number;
  slice(start: number, end: number): ArrayLike<unknown>;
  subarray?(start: number, end: number): ArrayLike<unknown>;
}

/** A stored column. */
export interface Field {
  readonly name: string;
  /** Whether its values may be lists of numbers. */
  readonly isNested?: boolean;
  /** Set for times of day, which are stored as counts since midnight. */
  readonly ticksPerSecond?: number;
  readChunks(): IterableIterator<ValueChunk> | AsyncIterableIterator<ValueChunk>;
}

/** Consecutive rows of a file. All groups of one file have the same fields. */
export interface FieldGroup {
  readonly fields: readonly Field[];
  readonly rowCount: number;
}

interface SampledField extends Field {
  /** Set for lists of numbers with one length, which become the columns `name[0]`, `name[1]` and so on. */
  readonly listLength?: number;
}

/** The number of values, other than nulls, that `findListLength` needs. */
export const LIST_SAMPLE_LENGTH = 100;

/** Returns the length of `values`, if all are lists of numbers with one length. */
export function findListLength(values: readonly unknown[]): number | undefined {
  const isNumeric = (value: unknown): boolean =>
    value === null || typeof value === "number" || typeof value === "bigint";
  const lengths = new Set(
    values.map((list) => (isList(list) && Array.prototype.every.call(list, isNumeric) ? list.length : 0)),
  );
  return (lengths.size === 1 && [...lengths][0]) || undefined;
}

async function sampleField(field: Field): Promise<SampledField> {
  if (!field.isNested) return field;
  const sample: unknown[] = [];
  for await (const chunk of field.readChunks()) {
    for (let start = 0; start < chunk.length && sample.length < LIST_SAMPLE_LENGTH; start += LIST_SAMPLE_LENGTH) {
      const values = Array.from(chunk.slice(start, Math.min(chunk.length, start + LIST_SAMPLE_LENGTH)));
      sample.push(...values.filter((value) => value !== null));
    }
    if (sample.length >= LIST_SAMPLE_LENGTH) break;
  }
  return { ...field, listLength: findListLength(sample) };
}

/** Returns a time of day as a CSV file would have it. */
function formatTime(ticks: unknown, ticksPerSecond: number): string | null {
  if (ticks === null || Number.isNaN(ticks)) return null;
  return new Date(Number(ticks) / (ticksPerSecond / 1000)).toISOString().replace(/^.*T|(?:\.000)?Z$/g, "");
}

/** pandas stores an unnamed index as a column. It has no name here, as in a CSV export. */
function getColumnName({ name, listLength }: SampledField, element: number): string {
  return listLength ? `${name}[${element}]` : name.replace(/^__index_level_\d+__$/, "");
}

class FieldCursor {
  readonly field: SampledField;
  readonly firstColumn: number;
  chunk: ValueChunk = [];
  offset = 0;
  readonly #chunks: ReturnType<Field["readChunks"]>;

  constructor(field: SampledField, firstColumn: number, chunks: ReturnType<Field["readChunks"]>) {
    [this.field, this.firstColumn, this.#chunks] = [field, firstColumn, chunks];
  }

  async readChunk(): Promise<void> {
    const { value, done } = await this.#chunks.next();
    if (done) throw new Error(`column ${formatValue(this.field.name)} ends early`);
    [this.chunk, this.offset] = [value, 0];
  }

  get remainingCount(): number {
    return this.chunk.length - this.offset;
  }

  /** Consumes `count` values of the current chunk. */
  takeValues(count: number): ArrayLike<unknown> {
    const [start, end] = [this.offset, (this.offset += count)];
    return this.chunk.subarray?.(start, end) ?? this.chunk.slice(start, end);
  }

  /** Consumes `count` values of as many chunks as it takes. */
  async collectValues(count: number): Promise<unknown[]> {
    const values: unknown[] = [];
    while (values.length < count) {
      if (this.remainingCount === 0) await this.readChunk();
      const part = this.takeValues(Math.min(count - values.length, this.remainingCount));
      for (let i = 0; i < part.length; i++) values.push(part[i]);
    }
    return values;
  }

  /** Assigns `values`, those of the rows `lines`, to `columns`. */
  assignColumns(values: ArrayLike<unknown>, lines: readonly number[], columns: ArrayLike<unknown>[]): void {
    const { field, firstColumn } = this;
    const { name, listLength, ticksPerSecond } = field;
    if (ticksPerSecond)
      return void (columns[firstColumn] = Array.from(values, (ticks) => formatTime(ticks, ticksPerSecond)));
    if (listLength === undefined) return void (columns[firstColumn] = values);
    const elements = new Float64Array(listLength * lines.length).fill(NaN);
    for (let i = 0; i < lines.length; i++) {
      const list = values[i] as ArrayLike<unknown> | null | undefined;
      if (list && list.length !== listLength) {
        const message = `Invalid list length at line ${lines[i]}, column ${formatValue(name)}: expected ${listLength} as in the first rows, received ${list.length}.`;
        throw new DiscriminantError("SHAPE_MISMATCH", message, { line: lines[i], column: firstColumn });
      }
      for (let j = 0; list && j < listLength; j++) elements[j * lines.length + i] = Number(list[j] ?? NaN);
    }
    for (let j = 0; j < listLength; j++)
      columns[firstColumn + j] = elements.subarray(j * lines.length, (j + 1) * lines.length);
  }
}

/** The columns of a file's fields. */
interface FieldSelection {
  readonly layout: Layout;
  readonly columnCount: number;
  /** Returns a cursor for each field that has a selected column. */
  createCursors(fields: readonly Field[]): FieldCursor[];
}

async function selectFields(
  firstFields: readonly Field[],
  selectColumns: ColumnSelector,
  maxRowCount: number | undefined,
): Promise<FieldSelection> {
  const sampledFields = await Array.fromAsync(firstFields, sampleField);
  checkColumnCount(sampledFields.reduce((count, { listLength = 1 }) => count + listLength, 0));
  const columns = sampledFields.flatMap(({ listLength = 1 }, fieldIndex) =>
    Array.from({ length: listLength }, (_, element) => ({ fieldIndex, element })),
  );
  const names = columns.map(({ fieldIndex, element }) => getColumnName(sampledFields[fieldIndex], element));
  const layout = { ...createLayout(names), maxRowCount };
  const selectedColumns = selectColumns(layout);
  const firstColumns = new Set(selectedColumns.map((j) => j - columns[j].element));
  const createCursors = (fields: readonly Field[]): FieldCursor[] =>
    Array.from(firstColumns, (j) => {
      const { fieldIndex } = columns[j];
      return new FieldCursor(sampledFields[fieldIndex], j, fields[fieldIndex].readChunks());
    });
  return { layout, columnCount: selectedColumns.length, createCursors };
}

/** Yields the rows of one or more groups. Only the fields that have a selected column are read. */
export async function* readFields(
  groups: Iterable<FieldGroup> | AsyncIterable<FieldGroup>,
  selectColumns: ColumnSelector,
  maxRowCount?: number,
): AsyncGenerator<Batch> {
  let selection: FieldSelection | undefined;
  let row = 0;
  for await (const { fields, rowCount } of groups) {
    const { layout, columnCount, createCursors } = (selection ??= await selectFields(
      fields,
      selectColumns,
      maxRowCount,
    ));
    if (!(rowCount >= 0)) throw new Error("invalid row count");
    const cursors = createCursors(fields);
    for (const endRow = row + rowCount; row < endRow;) {
      let count = getBatchRowCount(columnCount);
      for (const cursor of cursors) {
        while (cursor.remainingCount === 0) await cursor.readChunk();
        count = Math.min(count, cursor.remainingCount);
      }
      // Each column's chunks may end at other rows, so ending a batch at every one would leave batches of a few rows.
      count = Math.min(endRow - row, Math.max(count, getMinBatchRowCount(columnCount)));
      const [lines, columns] = [createRowNumbers(row, count), [] as ArrayLike<unknown>[]];
      for (const cursor of cursors) {
        const values = cursor.remainingCount < count ? await cursor.collectValues(count) : cursor.takeValues(count);
        cursor.assignColumns(values, lines, columns);
      }
      yield new ValueBatch(layout, lines, columns);
      row += count;
    }
  }
  if (row === 0) yield new ValueBatch(selection!.layout, [], []);
}

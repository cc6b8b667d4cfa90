import type { Batch, ColumnSelector } from "../csv/batch.ts";
import { checkColumnCount } from "../csv/layout.ts";
import { isRecord } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatCount, formatValue } from "../errors/format.ts";
import { BatchBuilder } from "./batch-builder.ts";
import { findListLength, LIST_SAMPLE_LENGTH } from "./columnar.ts";
import type { ReadRequest } from "./batch-reader.ts";
import { createLineError, readLines, type Line } from "./lines.ts";
import { createLayout } from "./value-batch.ts";

/** The keys of this many rows, or of fewer that have this many characters, are the columns. */
const HEAD_ROW_COUNT = 10_000;
const MAX_HEAD_LENGTH = 2 ** 24;
/** Those rows have more cells than this only if nearly every key is absent from nearly every row. */
const MAX_HEAD_CELL_COUNT = 2 ** 28;

type JsonRecord = Record<string, unknown>;

/** A string, or a number as Python's `json` module writes one that is not finite. */
const NON_FINITE_PATTERN = /"[^"\\]*(?:\\.[^"\\]*)*(?:"|$)|NaN|Infinity/g;
const JSON_BY_TOKEN: Partial<Record<string, string>> = { NaN: "null", Infinity: "1e999" };

function isRounded(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

/** Keeps the digits of a 64-bit identifier. */
function reviveInteger(_key: string, value: unknown, { source = "" } = {}): unknown {
  return isRounded(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
}

function parseRecord({ text, line }: Line, reviver?: typeof reviveInteger): JsonRecord {
  let value: unknown;
  try {
    const hasNonFinite = text.includes("NaN") || text.includes("Infinity");
    const json = hasNonFinite ? text.replace(NON_FINITE_PATTERN, (token) => JSON_BY_TOKEN[token] ?? token) : text;
    value = JSON.parse(json, reviver);
  } catch (error) {
    throw createLineError(line, `expected one JSON object per line (${(error as Error).message}).`);
  }
  if (isRecord(value)) return value;
  throw createLineError(line, `expected a JSON object, received ${formatValue(value)}.`);
}

/** Converts records to rows. Each key has one column, or one per element of a list of numbers. */
class RecordTable {
  readonly builder: BatchBuilder;
  readonly #fieldByKey = new Map<string, { firstColumn: number; listLength: number | undefined }>();

  constructor(firstRecords: readonly JsonRecord[], selectColumns: ColumnSelector) {
    const sampleByKey = new Map<string, unknown[]>();
    let valueCount = 0;
    for (const record of firstRecords) {
      for (const key in record) {
        valueCount += Array.isArray(record[key]) ? record[key].length : 1;
        const sample = sampleByKey.get(key) ?? [];
        if (sample.length === 0) sampleByKey.set(key, sample);
        if (record[key] !== null && sample.length < LIST_SAMPLE_LENGTH) sample.push(record[key]);
      }
    }
    const names: string[] = [];
    for (const [key, sample] of sampleByKey) {
      const listLength = findListLength(sample);
      checkColumnCount(names.length + (listLength ?? 1));
      this.#fieldByKey.set(key, { firstColumn: names.length, listLength });
      for (let j = 0; j < (listLength ?? 1); j++) names.push(listLength ? `${key}[${j}]` : key);
    }
    if (names.length * firstRecords.length > MAX_HEAD_CELL_COUNT) {
      const message = `The first ${formatCount(firstRecords.length, "row")} have ${formatCount(names.length, "distinct column")}. Use the same keys in every row.`;
      throw new DiscriminantError("TOO_LARGE", message, { expected: MAX_HEAD_CELL_COUNT });
    }
    this.builder = new BatchBuilder(createLayout(names), selectColumns, {
      valueCount: Math.ceil(valueCount / Math.max(1, firstRecords.length)),
    });
  }

  addRecord(line: Line, record = parseRecord(line)): void {
    const { builder } = this;
    let exactRecord: JsonRecord | undefined;
    builder.startRow(line.line);
    for (const key in record) {
      const field = this.#fieldByKey.get(key);
      if (!field)
        throw createLineError(
          line.line,
          `the key ${formatValue(key)} is absent from the first rows. Add it to the first row, with null.`,
        );
      const { firstColumn, listLength } = field;
      const value = record[key];
      if (listLength === undefined || value === null)
        builder.setValue(
          firstColumn,
          isRounded(value) ? (exactRecord ??= parseRecord(line, reviveInteger))[key] : value,
        );
      else if (Array.isArray(value) && value.length === listLength)
        for (let j = 0; j < listLength; j++) builder.setValue(firstColumn + j, value[j]);
      else
        throw createLineError(
          line.line,
          `expected a list of ${listLength} numbers for the key ${formatValue(key)}, as in the first rows.`,
        );
    }
  }

  /** Adds `lines`, and yields each batch that they fill. `records` are those that are already parsed. */
  *addLines(lines: readonly Line[], records: readonly JsonRecord[] = []): Generator<Batch> {
    for (const [i, line] of lines.entries()) {
      this.addRecord(line, records[i]);
      if (this.builder.isFull) yield this.builder.takeBatch();
    }
  }
}

export async function* readJsonLines(request: ReadRequest): AsyncGenerator<Batch> {
  const head: Line[] = [];
  let headLength = 0;
  let table: RecordTable | undefined;
  function addHead(): Iterable<Batch> {
    const records = head.map((line) => parseRecord(line));
    return (table = new RecordTable(records, request.selectColumns)).addLines(head.splice(0), records);
  }
  for await (const lines of readLines(request)) {
    if (table) {
      yield* table.addLines(lines);
      continue;
    }
    for (const line of lines) headLength += head[head.push(line) - 1].text.length;
    if (head.length >= HEAD_ROW_COUNT || headLength > MAX_HEAD_LENGTH) yield* addHead();
  }
  if (!table) yield* addHead();
  yield table!.builder.takeBatch();
}

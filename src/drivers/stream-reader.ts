// Reads the tables of a stream as datasets with one schema.
import { getColumnNames, inferTable, readPerRowArgument, readTable } from "../data/containers.ts";
import { findLabelKeys, readDataset, rejectLabelKeys, type Dataset } from "../data/dataset.ts";
import { readLabel } from "../data/labels.ts";
import type { Schema } from "../data/schema.ts";
import { isRecord, type Label } from "../data/types.ts";
import { DiscriminantError, runWithErrorContext } from "../errors/error.ts";
import { createInvalidValueError } from "../errors/invalid.ts";

/** One table of a stream. Group indices are local to a dataset, so the groups are kept as given too. */
export interface StreamChunk extends Dataset {
  readonly groupLabels: ArrayLike<unknown> | undefined;
}

/** The options that name a column of each table. */
export interface ColumnOptions {
  readonly label?: unknown;
  readonly weights?: unknown;
  readonly groups?: unknown;
}

function isIterable(value: unknown): value is Iterable<unknown> | AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && (Symbol.iterator in value || Symbol.asyncIterator in value);
}

export class StreamReader {
  /** Set by the first table that has rows. */
  schema: Schema | undefined;
  readonly #source: unknown;
  readonly #options: ColumnOptions;
  readonly #features: readonly string[] | undefined;
  #firstLabel: Label | undefined;
  /** The inferred features that have held the label in every row so far. */
  #labelKeys: readonly string[] | undefined;
  /** The row count of the first pass, once it is complete. */
  #rowCount: number | undefined;

  constructor(source: unknown, options: ColumnOptions, features: readonly string[] | undefined) {
    if (typeof source !== "function" && !isIterable(source))
      throw createInvalidValueError("source", "a function that returns an iterable of tables", source);
    for (const parameter of ["label", "weights", "groups"] as const) {
      const value = options[parameter];
      if (value === undefined || (typeof value === "string" && options.label !== undefined)) continue;
      const hint = "Without label, each item is { X, y, weights, groups }.";
      throw createInvalidValueError(parameter, "the name of a column, with the option label", value, { hint });
    }
    [this.#source, this.#options, this.#features] = [source, options, features];
  }

  /** Yields the tables that have rows. Each is valid until the next is requested. */
  async *readPass(): AsyncGenerator<StreamChunk> {
    const source = this.#source;
    if (this.#rowCount !== undefined && typeof source !== "function" && !Array.isArray(source)) {
      const hint = `This fit needs a second pass over the rows, to choose its shrinkage or for robust, missing, powerTransform or select: "auto". Pass () => iterable, or a numeric shrinkage and none of those options.`;
      throw createInvalidValueError("source", "a function that returns the tables again", source, { hint });
    }
    const items: unknown = await (typeof source === "function" ? source() : source);
    if (!isIterable(items))
      throw createInvalidValueError("source", "an iterable of tables", items, { location: " result" });
    let rowCount = 0;
    for await (const item of items) {
      const chunk = runWithErrorContext(`In the table that starts at row ${rowCount}`, () =>
        this.#readChunk(item, rowCount),
      );
      rowCount += chunk.table.rowCount;
      if (chunk.table.rowCount > 0) yield chunk;
    }
    if (this.#firstLabel !== undefined) rejectLabelKeys(this.#labelKeys ?? []);
    const expected = (this.#rowCount ??= rowCount);
    if (rowCount === expected) return;
    const message = `The source yielded ${expected} rows on its first pass and ${rowCount} on a later one. It must return a new iterable of the same rows on each call.`;
    throw new DiscriminantError("SHAPE_MISMATCH", message, { parameter: "source", expected, received: rowCount });
  }

  #readChunk(item: unknown, rowOffset: number): StreamChunk {
    const { label } = this.#options;
    if (label === undefined && !(isRecord(item) && "X" in item && "y" in item))
      throw createInvalidValueError("label", "the name of the label column, unless each item is { X, y }", label);
    const { X, y, weights, groups } =
      label === undefined ? (item as Record<string, unknown>) : { ...this.#options, X: item, y: label };
    const table = this.schema
      ? readTable(X, this.schema)
      : inferTable(X, this.#features, "X", getColumnNames(y, weights, groups));
    table.rowOffset = rowOffset;
    const groupLabels = readPerRowArgument(X, groups, "groups") as ArrayLike<unknown> | undefined;
    const labels = readPerRowArgument(X, y, label === undefined ? "y" : "label") as ArrayLike<Label>;
    const dataset = readDataset(table, labels, {
      weights: readPerRowArgument(X, weights, "weights"),
      groups: groupLabels,
    });
    if (table.rowCount > 0) this.schema ??= table.schema;
    if (dataset.classes.length > 0) this.#firstLabel = readLabel(dataset.classes[0], 0, this.#firstLabel);
    if (this.schema?.allowedKeys) this.#labelKeys = findLabelKeys(dataset, this.#labelKeys ?? this.schema.features!);
    return { ...dataset, groupLabels };
  }
}

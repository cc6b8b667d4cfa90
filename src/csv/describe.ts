import type { Batch } from "./batch.ts";
import { CellParser } from "./cells.ts";
import type { CsvOptions, CsvSource } from "./options.ts";
import { checkCsvOptions } from "./check-options.ts";
import { readBatches } from "./reader.ts";
import { ColumnTypeInference, MAX_INFERRED_LEVEL_COUNT } from "./type-inference.ts";

/** One column of a file. */
export interface ColumnDescription {
  name: string;
  kind: "number" | "text";
  /** The number of missing cells. */
  missing: number;
  /** Its sorted distinct values, if there are at most 50. Such a column can be the label. */
  values?: string[];
  /** Why a fit excludes it by default, if it does. */
  leftOut?: string;
}

/** A file's row count and column types, from which a user can select the label and the features. */
export interface TableDescription {
  rows: number;
  columns: ColumnDescription[];
}

/** Describes the batches that were added so far. */
export class TableDescriber {
  readonly #options: CsvOptions;
  #rowCount = 0;
  #cellParser: CellParser | undefined;
  #columns: { inference: ColumnTypeInference; texts: Set<string> }[] | undefined;

  constructor(options: CsvOptions) {
    this.#options = options;
  }

  addBatch(batch: Batch): void {
    const { layout, lines } = batch;
    const cellParser = (this.#cellParser ??= new CellParser(this.#options, [...layout.names.keys()]));
    this.#columns ??= layout.names.map((_, j) => ({ inference: new ColumnTypeInference(layout, j), texts: new Set() }));
    for (const column of batch.changedColumns ?? layout.names.keys()) {
      const { inference, texts } = this.#columns[column];
      inference.repeatLastCell(this.#rowCount);
      inference.readBatch(batch, cellParser);
      const numbers = batch.getNumbers?.(column);
      for (let i = 0; i < lines.length && texts.size <= MAX_INFERRED_LEVEL_COUNT; i++) {
        if (numbers && i > 0 && Object.is(numbers[i], numbers[i - 1])) continue;
        const text = cellParser.parseText(batch.getCell(i, column));
        if (text !== undefined) texts.add(text);
      }
    }
    this.#rowCount += lines.length;
  }

  getDescription(): TableDescription {
    for (const { inference } of this.#columns ?? []) inference.repeatLastCell(this.#rowCount);
    return {
      rows: this.#rowCount,
      columns: (this.#columns ?? []).map(({ inference, texts }) => ({
        name: inference.name,
        kind: inference.isNumeric ? "number" : "text",
        missing: inference.missingCount,
        values: texts.size <= MAX_INFERRED_LEVEL_COUNT ? [...texts].sort() : undefined,
        leftOut: inference.exclusionReason,
      })),
    };
  }
}

/** Returns the description of a delimited text file. */
export function describeCsv(source: CsvSource, options: CsvOptions = {}): TableDescription {
  checkCsvOptions(options, [], "describeCsv");
  const describer = new TableDescriber(options);
  for (const batch of readBatches(source, options)) describer.addBatch(batch);
  return describer.getDescription();
}

import { formatCount, formatNumber, formatValue, formatValues } from "../errors/format.ts";
import type { ColumnDecoder } from "./columns.ts";
import type { Batch } from "./batch.ts";

const MAX_LISTED_LINE_COUNT = 10;

/** Counts some rows of a file, and keeps their first lines. */
export class RowTally {
  count = 0;
  readonly #firstLines: number[] = [];

  addRow(line: number): void {
    if (this.count++ < MAX_LISTED_LINE_COUNT) this.#firstLines.push(line);
  }

  /** Returns "11 rows of 344 (lines 5, 10, …)". */
  formatRows(totalCount: number): string {
    const { count } = this;
    const lines = `line${count > 1 ? "s" : ""} ${this.#firstLines.join(", ")}${count > MAX_LISTED_LINE_COUNT ? ", …" : ""}`;
    return `${formatCount(count, "row")} of ${formatNumber(totalCount)} (${lines})`;
  }
}

/** Counts the rows of a file that have missing cells. */
export class MissingCellCounter {
  rowCount = 0;
  readonly #incompleteRows = new RowTally();
  readonly #countByColumn = new Map<ColumnDecoder, number>();

  get incompleteRowCount(): number {
    return this.#incompleteRows.count;
  }

  get incompleteColumnCount(): number {
    return this.#countByColumn.size;
  }

  /** Counts a batch that `columns` have read, and returns the indices of its complete rows. */
  findCompleteRows({ lines }: Batch, columns: readonly ColumnDecoder[]): number[] {
    const isIncomplete = new Uint8Array(lines.length);
    for (const column of columns) {
      if (column.isComplete) continue;
      const { values } = column;
      let missingCount = 0;
      for (let i = 0; i < isIncomplete.length; i++) if (Number.isNaN(values[i])) missingCount += isIncomplete[i] = 1;
      if (missingCount > 0) this.#countByColumn.set(column, (this.#countByColumn.get(column) ?? 0) + missingCount);
    }
    const rowIndices: number[] = [];
    for (let i = 0; i < lines.length; i++) {
      if (!isIncomplete[i]) rowIndices.push(i);
      else this.#incompleteRows.addRow(lines[i]);
    }
    this.rowCount += lines.length;
    return rowIndices;
  }

  /** Returns `"sex" in 11, "mass" in 2`. */
  formatColumns(): string {
    const counts = [...this.#countByColumn].sort((a, b) => b[1] - a[1] || a[0].index - b[0].index);
    return formatValues(counts, 5, ([{ name }, count]) => `${formatValue(name)} in ${formatNumber(count)}`);
  }

  formatRows(): string {
    return this.#incompleteRows.formatRows(this.rowCount);
  }
}

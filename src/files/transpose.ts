import type { Batch } from "../csv/batch.ts";
import { normalizeCell } from "../csv/cells.ts";
import { checkColumnCount, type Layout } from "../csv/layout.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatNumber } from "../errors/format.ts";

/** The whole table is in memory, as text. */
const MAX_CELL_COUNT = 5e7;
/** Past this cell count, the rows are counted before more are kept. */
const MAX_UNCOUNTED_CELL_COUNT = 2 ** 22;

function checkShape(rowCount: number, { names }: Layout): void {
  checkColumnCount(rowCount + 1);
  if (rowCount * names.length <= MAX_CELL_COUNT) return;
  const message = `A table to transpose may have ${formatNumber(MAX_CELL_COUNT)} cells. Save it with one sample per row.`;
  throw new DiscriminantError("TOO_LARGE", message, { parameter: "transpose", expected: MAX_CELL_COUNT });
}

async function checkBatches(batches: AsyncIterable<Batch>): Promise<void> {
  let rowCount = 0;
  for await (const { lines, layout } of batches) checkShape((rowCount += lines.length), layout);
}

/**
 * Returns the columns after the first as rows. The first column has the new names, and the header the first value of each row.
 * `rereadBatches` yields the same rows without their cells, if the file can be read again.
 */
export async function transposeBatches(
  batches: AsyncIterable<Batch>,
  rereadBatches?: () => AsyncIterable<Batch>,
): Promise<Batch> {
  const sourceRows: [batch: Batch, row: number][] = [];
  let source!: Layout;
  for await (const batch of batches) {
    source = batch.layout;
    batch.lines.forEach((_, row) => sourceRows.push([batch, row]));
    checkShape(sourceRows.length, source);
    if (!rereadBatches || sourceRows.length * source.names.length <= MAX_UNCOUNTED_CELL_COUNT) continue;
    await checkBatches(rereadBatches());
    rereadBatches = undefined;
  }
  const names = [source.names[0] ?? "", ...sourceRows.map(([batch, row]) => normalizeCell(batch.getCell(row, 0)))];
  return {
    layout: { ...source, names, categoricalIndices: undefined, maxRowCount: source.names.length },
    lines: source.names.slice(1).map((_, i) => i + 2),
    getCell: (row, column) =>
      column === 0 ? source.names[row + 1] : sourceRows[column - 1][0].getCell(sourceRows[column - 1][1], row + 1),
  };
}

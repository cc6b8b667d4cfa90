import type { CellFormat } from "../data/cell-format.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatCount, formatValue, formatValues } from "../errors/format.ts";
import type { DatasetScan, EncodingPlan } from "./scan.ts";

/** Which rows and columns of a file were used. */
export interface DatasetSummary {
  /** The label column, as the header spells it. */
  label: string;
  /** The names of the matrix's columns: numeric columns, and `column=level` for each level but the first. */
  features: string[];
  /** All levels of each categorical column, for `model.with({ categories })`. */
  categories: Record<string, string[]>;
  /** How the cells were read, for `model.with({ cellFormat })`. Absent if the defaults suffice. */
  cellFormat?: CellFormat;
  /** The number of rows used. */
  rows: number;
  /** The number of rows dropped for a missing cell. */
  dropped: number;
  /** The number of rows used that have a missing feature. Absent if there are none. */
  incomplete?: number;
  leftOut: { column: string; reason: string }[];
  /** This summary as sentences. */
  notes: string[];
}

/** Further excluded columns share one note. */
const MAX_EXCLUSION_NOTE_COUNT = 20;

export function summarizeScan(scan: DatasetScan, plan: EncodingPlan): DatasetSummary {
  const { roles, levels } = plan;
  const { layout, features, columns, missingCells, droppedCells } = scan;
  const { rowCount, incompleteRowCount: dropped } = droppedCells;
  const incomplete = missingCells.incompleteRowCount - dropped;
  const leftOut = columns.candidates
    .filter((_, j) => roles[j] === "excluded" && rowCount > 0)
    .map(({ inference: { name, index, exclusionReason = "" } }) => ({
      column: name || `column ${index + 1}`,
      reason: exclusionReason,
    }));
  const notes = leftOut
    .slice(0, MAX_EXCLUSION_NOTE_COUNT)
    .map(({ column, reason }) => `Excluded ${formatValue(column)}: ${reason}.`);
  const otherNames = leftOut.slice(MAX_EXCLUSION_NOTE_COUNT).map(({ column }) => column);
  if (otherNames.length > 0)
    notes.push(`Excluded ${formatCount(otherNames.length, "more column")}: ${formatValues(otherNames, 5)}.`);
  if (layout.headerLine > 1) notes.unshift(`Skipped ${formatCount(layout.headerLine - 1, "line")} above the header.`);
  const categories: [name: string, levels: string[]][] = [];
  columns.candidates.forEach(({ inference: { name } }, j) => {
    if (levels[j].length > 1) categories.push([name, levels[j]]);
    if (levels[j].length === 1)
      notes.push(`Excluded ${formatValue(name)}: it has only one value in the complete rows.`);
  });
  if (categories.length > 0) {
    const list = formatValues(
      categories,
      12,
      ([name, [level]]) => `${formatValue(name)} (reference ${formatValue(level)})`,
    );
    notes.push(`Encoded as indicator columns: ${list}.`);
  }
  if (dropped > 0) {
    notes.push(`Dropped ${droppedCells.formatRows()} for missing cells: ${droppedCells.formatColumns()}.`);
  }
  if (incomplete > 0) {
    const counts = missingCells.formatColumns();
    notes.push(`Kept ${formatCount(incomplete, "incomplete row")}, whose missing cells the fit estimates: ${counts}.`);
  }
  notes.push(...columns.label.createNotes(plan.label, scan.cellParser));
  const cellFormat = scan.getCellFormat(plan);
  const [label, rows] = [columns.label.name, rowCount - dropped];
  return {
    label,
    features,
    categories: Object.fromEntries(categories),
    ...(cellFormat && { cellFormat }),
    rows,
    dropped,
    ...(incomplete > 0 && { incomplete }),
    leftOut,
    notes,
  };
}

export function createEmptyDatasetError({ rows, dropped, notes }: DatasetSummary): DiscriminantError {
  if (rows + dropped === 0) return new DiscriminantError("TOO_FEW_ROWS", "The file has a header but no rows.");
  return rows === 0
    ? new DiscriminantError("TOO_FEW_ROWS", ["The file has no complete row.", ...notes].join(" "))
    : new DiscriminantError("SHAPE_MISMATCH", ["The file has no usable feature column.", ...notes].join(" "));
}

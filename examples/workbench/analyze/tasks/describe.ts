// Lists a file's columns, and guesses its label.
import type { ColumnDescription, TableDescription } from "discriminant/csv";
import type { ProgressCallback } from "../../jobs/messages.ts";
import { openSource, type Source } from "./source.ts";

export interface Column {
  name: string;
  /** Why a fit excludes the column by default. */
  leftOut?: string;
  /** Set for numbers that are too varied to be classes. */
  isMeasurement?: true;
  /** Its distinct values, if they are few and could be classes. */
  values?: string[];
  /** The number of levels of a text column. */
  levelCount?: number;
}

export interface FileDescription {
  /** Undefined in a preview. */
  rowCount?: number;
  columns: Column[];
  suggestedLabel: string;
}

const LABEL_NAME_PATTERN = /^(?:class|label|species|target|group|outcome|diagnosis)$/i;
/** Numbers with more distinct values than this can be classes only if they are integers. */
const MAX_FRACTIONAL_CLASS_COUNT = 10;
/** Above this column count, only text columns and the suggested label list their values, which bounds the message's size. */
const MAX_DETAILED_COLUMN_COUNT = 1000;

function isMeasurement({ kind, values }: ColumnDescription, rowCount: number): boolean {
  if (kind === "text") return false;
  if (!values || values.length > Math.max(2, rowCount / 2)) return true;
  return values.length > MAX_FRACTIONAL_CLASS_COUNT && !values.every((value) => Number.isInteger(Number(value)));
}

function suggestTrainingLabel({ rows, columns }: TableDescription): string {
  const candidates = columns.filter(
    (column) => !isMeasurement(column, rows) && !column.leftOut && column.values?.length !== 1,
  );
  const findByName = (list: ColumnDescription[], pattern: RegExp): ColumnDescription | undefined =>
    list.find(({ name }) => pattern.test(name));
  const y = findByName(candidates, /^y$/i);
  // Beside a column x, numbers named y are a coordinate.
  const isLabelY = y && (y.kind === "text" || !findByName(columns, /^x$/i));
  const guess =
    findByName(candidates, LABEL_NAME_PATTERN) ??
    (isLabelY ? y : undefined) ??
    // A label with over 50 classes is not among the candidates.
    columns.find(({ name, kind }) => kind === "text" && LABEL_NAME_PATTERN.test(name)) ??
    candidates.findLast(({ kind }) => kind === "text") ??
    findByName(columns, LABEL_NAME_PATTERN) ??
    y ??
    candidates.at(-1) ??
    columns.at(-1);
  return guess?.name ?? "";
}

function summarizeColumns(description: TableDescription): FileDescription {
  const suggestedLabel = suggestTrainingLabel(description);
  const isDetailed = description.columns.length <= MAX_DETAILED_COLUMN_COUNT;
  const columns = description.columns.map((column): Column => {
    const { name, kind, leftOut, values } = column;
    const summary = { name, ...(leftOut && { leftOut }), ...(kind === "text" && { levelCount: values?.length }) };
    if (isMeasurement(column, description.rows)) return { ...summary, isMeasurement: true };
    return isDetailed || kind === "text" || name === suggestedLabel ? { ...summary, values } : summary;
  });
  return { columns, suggestedLabel };
}

/** Previews the columns from the first rows, so that the form is usable while a large file is read. */
export async function describeFile(
  source: Source,
  reportProgress: ProgressCallback<FileDescription>,
): Promise<FileDescription> {
  const file = await openSource(source, "Reading the columns…", reportProgress);
  const description = await file.describe((preview) => reportProgress({ preview: summarizeColumns(preview) }));
  return { ...summarizeColumns(description), rowCount: description.rows };
}

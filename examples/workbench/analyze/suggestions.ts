// The defaults of the forms, from a file's description.
import type { Label } from "discriminant";
import type { Column, FileDescription } from "./tasks/describe.ts";
import type { ModelKind } from "./tasks/fit.ts";

const MAX_ID_COLUMN_COUNT = 3;
/** A search of this much work takes a few seconds of one core. Its nested validation repeats it five times. */
const MAX_AUTOMATIC_WORK = 3e8;

/** Returns the cost of `selectModel` in arbitrary units, to within a small factor. */
function estimateSearchWork(rowCount: number, featureCount: number, classCount: number): number {
  // The search samples the rows of a large table, and only the final fit reads them all.
  const sampleSize = Math.min(rowCount, 4000);
  const rank = Math.min(rowCount, featureCount);
  const valueCount = (sampleSize + rowCount / 2) * featureCount + classCount * rank * (rank + sampleSize);
  // A wide table is decomposed again for each number of selected columns.
  return valueCount * (rank + (featureCount > rowCount ? 1000 : 100));
}

/** Returns automatic selection if it and its nested validation take seconds. A preview has no row count, and gets LDA. */
export function suggestModelKind(
  rowCount: number | undefined,
  label: Column | undefined,
  selectedColumns: readonly Column[],
): ModelKind {
  const { isMeasurement, values } = label ?? {};
  if (rowCount === undefined || isMeasurement || !values) return "lda";
  const featureCount = selectedColumns.reduce((count, { levelCount = 2 }) => count + levelCount - 1, 0);
  return estimateSearchWork(rowCount, featureCount, values.length) <= MAX_AUTOMATIC_WORK ? "auto" : "lda";
}

/** Whether `text` in a file is one of `classes`. */
export function isClassText(text: string, classes: readonly Label[]): boolean {
  return classes.includes(text) || classes.includes(Number(text.replace(",", ".")));
}

/** Compares names as the library's reader does. */
function getNameKey(name: string): string {
  return name.toLowerCase().replace(/[\s_.]+/g, " ");
}

function findUnusedColumns({ columns }: FileDescription, usedNames: readonly string[]): Column[] {
  const usedKeys = new Set(usedNames.map(getNameKey));
  return columns.filter(({ name }) => !usedKeys.has(getNameKey(name)));
}

/** Returns the column with the training label's name or, without that name, one whose values are mostly classes. */
export function suggestLabelColumn(
  description: FileDescription,
  inputColumns: readonly string[],
  classes: readonly Label[],
  trainingLabel: string | undefined,
): string | undefined {
  const columns = findUnusedColumns(description, inputColumns).filter(({ values }) => values?.length !== 0);
  if (trainingLabel !== undefined)
    return columns.find(({ name }) => getNameKey(name) === getNameKey(trainingLabel))?.name;
  const isClass = (text: string): boolean => isClassText(text, classes);
  const matches = columns.filter(
    ({ name, values }) => name !== "predicted" && values && values.filter(isClass).length > values.length / 2,
  );
  return (matches.find(({ name }) => name === description.suggestedLabel) ?? matches.at(-1))?.name;
}

/** Returns columns that the model does not read: those that resemble identifiers, or else the first. */
export function suggestIdColumns(
  description: FileDescription,
  inputColumns: readonly string[],
  label: string | undefined,
): string[] {
  const unusedColumns = findUnusedColumns(description, inputColumns);
  const columnsByName = Map.groupBy(unusedColumns, ({ name }) => name);
  // The output needs unique names.
  const columns = unusedColumns.filter(
    ({ name, values }) =>
      name !== label &&
      values?.length !== 0 &&
      columnsByName.get(name)!.length === 1 &&
      !/^(?:predicted$|p_)/.test(name),
  );
  const identifiers = columns.filter(({ leftOut }) => leftOut);
  return (identifiers.length > 0 ? identifiers.slice(0, MAX_ID_COLUMN_COUNT) : columns.slice(0, 1)).map(
    ({ name }) => name,
  );
}

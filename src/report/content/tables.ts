import { formatNumber } from "../../errors/format.ts";
import { sumValues } from "../../data/matrix.ts";
import type { Analysis, FTest, Performance, RowLocation, Stepwise, Validation } from "../analysis.ts";
import { DISPLAY_LIMITS, type Table } from "./document.ts";
import { formatValidationMethod } from "./findings.ts";
import { formatAxisName, formatFixed, formatPercent, formatPValue, formatStatistic } from "./format.ts";

/** The features, classes or axes that a table displays along its rows or its columns. */
export interface Dimension {
  heading: string;
  indices: number[];
  names: string[];
  /** Present if entries are omitted. */
  note: string | undefined;
}

/** Selects all features in order or, past `maxCount`, those with the greatest F. */
export function selectFeatureDimension({ features, univariate }: Analysis, maxCount: number): Dimension {
  const getLambda = (j: number): number => (Number.isNaN(univariate[j].lambda) ? 2 : univariate[j].lambda);
  const indices = [...features.keys()];
  const isTruncated = indices.length > maxCount;
  if (isTruncated) indices.sort((a, b) => getLambda(a) - getLambda(b)).splice(maxCount);
  const note = `The ${maxCount} features with the greatest F, of ${formatNumber(features.length)}.`;
  return { heading: "Feature", indices, names: indices.map((j) => features[j]), note: isTruncated ? note : undefined };
}

export function selectClassDimension(classes: readonly unknown[]): Dimension {
  return selectPrefix("Class", "classes", classes.map(String), DISPLAY_LIMITS.classes);
}

export function selectAxisDimension({ eigenvalues }: Analysis, maxCount: number): Dimension {
  return selectPrefix("Axis", "axes", [...eigenvalues.keys()].map(formatAxisName), maxCount);
}

function selectPrefix(heading: string, plural: string, allNames: string[], maxCount: number): Dimension {
  const names = allNames.slice(0, maxCount);
  const note = allNames.length > maxCount ? `The first ${maxCount} ${plural} of ${allNames.length}.` : undefined;
  return { heading, indices: [...names.keys()], names, note };
}

/** Returns a table with one row per entry of a dimension. `head` and `formatRow` exclude the name column. */
export function createTable(
  caption: string,
  { heading, indices, names, note }: Dimension,
  head: string[],
  formatRow: (index: number) => string[],
): Table {
  return { caption, head: [heading, ...head], rows: indices.map((index, i) => [names[i], ...formatRow(index)]), note };
}

/** Returns a table of `matrix[row][column]`, with `constants` as its last row. */
export function createMatrixTable(
  caption: string,
  [rows, columns]: [Dimension, Dimension],
  format: (value: number) => string,
  matrix: number[][],
  constants?: number[],
): Table {
  const formatRow = (values: number[]): string[] => columns.indices.map((j) => format(values[j]));
  const table = createTable(caption, rows, columns.names, (i) => formatRow(matrix[i]));
  if (constants) table.rows.push(["(constant)", ...formatRow(constants)]);
  return table;
}

/** Returns a table with true classes as rows and predicted classes as columns. */
export function createConfusionTable(classes: readonly unknown[], performance: Performance | Validation): Table {
  const { confusion, accuracy } = performance;
  const source =
    "method" in performance ? `Held out (${formatValidationMethod(performance)})` : "Training rows (resubstitution)";
  const dimension = { ...selectClassDimension(classes), heading: "True \\ predicted" };
  return createTable(
    `${source}: ${formatPercent(accuracy)} correct`,
    dimension,
    [...dimension.names, "Correct"],
    (k) => [
      ...dimension.indices.map((predicted) => formatNumber(confusion[k][predicted])),
      formatPercent(confusion[k][k] / sumValues(confusion[k])),
    ],
  );
}

export function createStepTable({ steps }: Stepwise): Table {
  return {
    head: ["Step", "Action", "Feature", "Wilks' lambda", "Partial F", "df", "p"],
    nameColumnCount: 3,
    rows: steps.map((step, i) => [
      `${i + 1}`,
      step.action,
      step.feature,
      formatStatistic(step.lambda),
      ...formatFTest(step),
    ]),
  };
}

export function formatRowHeading({ line }: RowLocation): string {
  return line === undefined ? "Row (from 0)" : "Line";
}

/** Returns the cells F, df and p. */
export function formatFTest({ f, df1, df2, p }: FTest): string[] {
  return [formatFixed(f), `${df1}, ${formatNumber(df2)}`, formatPValue(p)];
}

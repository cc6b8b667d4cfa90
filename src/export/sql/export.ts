import { readBoolean, readChoice, readOptions } from "../../data/options.ts";
import type { Label } from "../../data/types.ts";
import { formatValue } from "../../errors/format.ts";
import { createInvalidValueError, createLengthError } from "../../errors/invalid.ts";
import type { AnyModel } from "../../model/create-model.ts";
import type { ModelParameters } from "../../model/parameters.ts";
import { describeInputs, type ModelInputs } from "../inputs.ts";
import {
  readExportArguments,
  translateClassifier,
  translateProjection,
  type ClassifierVectors,
  type ExportOutput,
} from "../model.ts";
import { DIALECTS, type Dialect, type DialectName } from "./dialects.ts";
import { defineInputs } from "./inputs.ts";
import { checkNames, createPosteriorNames, quoteText, readNameList, readTableName } from "./names.ts";
import { joinOperands, Query, SOURCE_ALIAS } from "./query.ts";
import { SqlTarget, type ScalarVector } from "./target.ts";

export interface SQLOptions {
  readonly dialect: DialectName;
  /** The table or view to score: a name, which is split at dots, or an array of its parts. Default: `"input"`. */
  readonly table?: string | readonly string[];
  /** The columns to copy to the result. */
  readonly id?: string | readonly string[];
  /** The table's name for each of the model's input columns, in order. Default: the model's names, or x0, x1, …. */
  readonly columns?: readonly string[];
  /** Default: `"posteriors"`, or `"scores"` for a Fisher model. */
  readonly output?: ExportOutput;
  /** Reads only the columns that affect the result, so that the others may be NULL or absent. */
  readonly selectedOnly?: boolean;
}

/** A result column, before invalid rows are replaced by NULL. */
type ResultColumn = readonly [name: string, expression: string];

const OPTION_NAMES = ["dialect", "table", "id", "columns", "output", "selectedOnly"];

function readDialect(value: unknown): Dialect {
  const names = Object.keys(DIALECTS) as DialectName[];
  if (value === undefined) throw createInvalidValueError("dialect", names.map(formatValue).join(" or "), value);
  return DIALECTS[readChoice("dialect", value, names)!];
}

function readColumnNames(dialect: Dialect, { columns }: ModelInputs, value: unknown): string[] {
  const names = readNameList("columns", value) ?? columns.map(({ name }) => name);
  if (names.length !== columns.length)
    throw createLengthError("columns", columns.length, names.length, "input column", "INVALID_OPTION");
  checkNames(dialect, value === undefined ? "model" : "columns", names);
  return names;
}

function formatLabels(dialect: Dialect, target: SqlTarget, classes: readonly Label[]): string[] {
  const areIntegers = classes.every(Number.isSafeInteger);
  return classes.map((label) => {
    if (typeof label === "string") return quoteText(dialect, label);
    if (typeof label === "boolean") return label ? "TRUE" : "FALSE";
    return areIntegers ? String(label) : target.castToFloat(target.formatFloat(label));
  });
}

/** Returns the label that `decide` returns. */
function formatDecision(
  dialect: Dialect,
  target: SqlTarget,
  { classes, settings }: ModelParameters,
  { classIndex, posteriors, distances }: ClassifierVectors<ScalarVector>,
): string {
  const { minProbability, maxDistance } = settings.abstain ?? {};
  const selectByClass = (values: readonly string[]): string =>
    `CASE ${classIndex[0].text} ${values.map((value, k) => `WHEN ${k} THEN ${value}`).join(" ")} END`;
  const conditions: string[] = [];
  if (minProbability !== undefined)
    conditions.push(`${selectByClass(posteriors!.map(({ text }) => text))} >= ${target.formatFloat(minProbability)}`);
  if (maxDistance !== undefined)
    conditions.push(
      joinOperands(
        distances!.map(({ text }) => `${text} <= ${target.formatFloat(maxDistance)}`),
        "OR",
      ),
    );
  const label = selectByClass(formatLabels(dialect, target, classes));
  return conditions.length > 0 ? `CASE WHEN ${conditions.join(" AND ")} THEN ${label} END` : label;
}

function translateResults(
  dialect: Dialect,
  target: SqlTarget,
  features: ScalarVector,
  parameters: ModelParameters,
  output: ExportOutput,
): ResultColumn[] {
  if (output === "scores")
    return target
      .requireFinite(translateProjection(target, features, parameters))
      .map((name, i) => [`LD${i + 1}`, name]);
  const vectors = translateClassifier(target, features, parameters, output);
  const decision: ResultColumn = ["predicted", formatDecision(dialect, target, parameters, vectors)];
  if (output === "labels") return [decision];
  const names = createPosteriorNames(dialect, parameters.classes);
  return [decision, ...vectors.posteriors!.map(({ text }, k): ResultColumn => [names[k], text])];
}

/** Returns a SELECT statement that scores each row of a table. An invalid row has NULL in every computed column. */
export function toSQL(model: AnyModel, options: SQLOptions): string {
  const rawOptions = readOptions(options, OPTION_NAMES, "toSQL");
  const { parameters, output } = readExportArguments(model, rawOptions.output);
  const dialect = readDialect(rawOptions.dialect);
  const table = readTableName(dialect, rawOptions.table);
  const idNames = readNameList("id", rawOptions.id) ?? [];
  const selectedOnly = readBoolean("selectedOnly", rawOptions.selectedOnly);
  const query = new Query(dialect);
  const target = new SqlTarget(dialect, query);
  // Each feature in use needs a weight and, unless it is an indicator, a column. That refuses a huge model at once.
  const featureCount = parameters.gaussians.usedColumns.length;
  target.checkCapacity(featureCount);
  query.checkColumnCount(featureCount - Object.values(parameters.settings.categories ?? {}).flat().length);

  const inputs = describeInputs(parameters);
  const formatReference = (name: string): string => `${SOURCE_ALIAS}.${dialect.quoteIdentifier(name)}`;
  const references = readColumnNames(dialect, inputs, rawOptions.columns).map(formatReference);
  const { features, columns } = defineInputs(dialect, query, target, inputs, references);
  const results = translateResults(dialect, target, features, parameters, output);
  checkNames(dialect, "id", [...results.map(([name]) => name), ...idNames]);

  const usedNames = query.findUsedColumns(results.map(([, expression]) => expression));
  const checks = columns
    .filter(({ name }) => !selectedOnly || usedNames.has(name))
    .map((column) => column.validityCheck);
  const inputValidity = query.defineSourceColumn(joinOperands(checks.length > 0 ? checks : ["TRUE"], "AND"));
  const conditions = [inputValidity, ...target.validityColumns, dialect.filterBarrier];
  const isValid = query.defineColumn(conditions.filter(Boolean).join(" AND "));
  const selected: ResultColumn[] = [
    ...idNames.map((name): ResultColumn => [name, query.defineSourceColumn(formatReference(name))]),
    ...results.map(([name, expression]): ResultColumn => [name, `CASE WHEN ${isValid} THEN ${expression} END`]),
  ];
  return query.formatStatement(
    table,
    new Map(selected.map(([name, expression]) => [dialect.quoteIdentifier(name), expression])),
  );
}

// Reads a model's features from the columns of the source table.
import { LEVEL_CODES, type Feature, type LevelEncoding, type ModelInputs } from "../inputs.ts";
import type { Dialect } from "./dialects.ts";
import { quoteText } from "./names.ts";
import type { Query } from "./query.ts";
import type { Scalar, ScalarVector, SqlTarget } from "./target.ts";

export interface SqlInputs {
  readonly features: ScalarVector;
  /** For each input column: the name of its value in the query, and the condition on the source that it is valid. */
  readonly columns: readonly { readonly name: string; readonly validityCheck: string }[];
}

/** `number` is the column's value as a float64, if the column is numeric. */
function formatMissingCheck(dialect: Dialect, target: SqlTarget, reference: string, number?: string): string {
  return `${reference} IS NULL${number && dialect.hasNaN ? ` OR ${number} = ${target.castToFloat("'NaN'")}` : ""}`;
}

/** Returns the index of a column's value in `levels`, or its code. */
function formatLevelCode(
  dialect: Dialect,
  target: SqlTarget,
  reference: string,
  { levels, codeByBoolean, missingCode, unknownCode }: LevelEncoding,
): string {
  const text = `CAST(${reference} AS ${dialect.textType})`;
  const matchBooleans = (otherCode: string | number): string => {
    const cases = Array.from(codeByBoolean, ([name, code]) => `WHEN '${name}' THEN ${code}`);
    return cases.length > 0 ? `CASE LOWER(${text}) ${cases.join(" ")} ELSE ${otherCode} END` : `${otherCode}`;
  };
  const matchMissing = (otherCode: string, number?: string): string =>
    missingCode === unknownCode
      ? otherCode
      : `CASE WHEN ${formatMissingCheck(dialect, target, reference, number)} THEN ${missingCode} ELSE ${otherCode} END`;

  // The text of a number depends on the column's type: 1 may be '1', '1.0' or '1.00'.
  if (levels.every((level) => Number.isFinite(Number(level)) && String(Number(level)) === level)) {
    const number = dialect.readNumber(codeByBoolean.size > 0 && !dialect.castsBooleanToNumber ? text : reference);
    const cases = levels.map((level, i) => `WHEN ${target.formatFloat(Number(level))} THEN ${i}`);
    // Booleans are matched first, because PostgreSQL raises an error for text that is not a number.
    return matchBooleans(matchMissing(`CASE ${number} ${cases.join(" ")} ELSE ${unknownCode} END`, number));
  }
  const cases = levels.map((level, i) => `WHEN ${quoteText(dialect, level)} THEN ${i}`);
  if (unknownCode !== LEVEL_CODES.invalid) cases.push(`WHEN '' THEN ${LEVEL_CODES.invalid}`);
  return matchMissing(`CASE ${text} ${cases.join(" ")} ELSE ${matchBooleans(unknownCode)} END`);
}

function formatNumber(
  dialect: Dialect,
  target: SqlTarget,
  reference: string,
  imputedValue: number | undefined,
): string {
  const value = dialect.readNumber(reference);
  if (imputedValue === undefined) return value;
  return `CASE WHEN ${formatMissingCheck(dialect, target, reference, value)} THEN ${target.formatFloat(imputedValue)} ELSE ${value} END`;
}

function formatIndicator(target: SqlTarget, code: string, { levelIndex, imputedValue }: Feature): Scalar {
  const imputedCase = imputedValue ? ` WHEN ${LEVEL_CODES.imputed} THEN ${target.formatFloat(imputedValue)}` : "";
  const text = target.castToFloat(`CASE ${code} WHEN ${levelIndex} THEN 1${imputedCase} ELSE 0 END`);
  return { text, minMagnitude: Math.min(1, Math.abs(imputedValue || 1)) };
}

/** `references` has the qualified, quoted name of each input column. */
export function defineInputs(
  dialect: Dialect,
  query: Query,
  target: SqlTarget,
  inputs: ModelInputs,
  references: readonly string[],
): SqlInputs {
  const imputedValues = new Map(inputs.features.map(({ column, imputedValue }) => [column, imputedValue]));
  const definitions = new Map(
    inputs.columns.map((column, i) => {
      const value = column.encoding
        ? formatLevelCode(dialect, target, references[i], column.encoding)
        : formatNumber(dialect, target, references[i], imputedValues.get(column));
      const validityCheck = column.encoding ? `${value} <> ${LEVEL_CODES.invalid}` : target.formatFiniteCheck(value);
      return [column, { name: query.defineSourceColumn(value), validityCheck }];
    }),
  );
  const features = inputs.features.map((feature) => {
    const { name } = definitions.get(feature.column)!;
    return feature.column.encoding ? formatIndicator(target, name, feature) : { text: name };
  });
  return { features, columns: [...definitions.values()] };
}

// Categorical columns of records, which a model reads as indicator features.
import type { DiscriminantError, ErrorCode } from "../errors/error.ts";
import { formatValue, formatValues } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { isLabel } from "./labels.ts";
import { formatIndicatorName, OneHotEncoder, REFERENCE_LEVEL } from "./one-hot.ts";
import { readChoice } from "./options.ts";
import { toNumberOrNaN } from "./row-readers.ts";
import { isMissing, Schema } from "./schema.ts";
import { convertBigInt, isRecord, type Label } from "./types.ts";

/** All levels of each categorical column. The indicator of a level is the feature named `${column}=${level}`. */
export type Categories<Level extends Label = Label> = Readonly<Record<string, readonly Level[]>>;

const UNKNOWN_LEVEL_RULES = ["error", "missing", "zeros"] as const;

/** An unlisted level is an error, a missing value, or a level whose indicators are all 0. */
export type UnknownLevelRule = (typeof UNKNOWN_LEVEL_RULES)[number];
/** One rule for all categorical columns, or a rule for each of some. The others have the rule "error". */
export type UnknownLevels = UnknownLevelRule | Readonly<Record<string, UnknownLevelRule>>;

export function getUnknownLevelRule(unknownLevels: UnknownLevels | undefined, column: string): UnknownLevelRule {
  if (typeof unknownLevels === "string") return unknownLevels;
  return unknownLevels && Object.hasOwn(unknownLevels, column) ? unknownLevels[column] : "error";
}

/** Reads the option `unknownLevels` into a copy. Returns undefined for the default. */
export function readUnknownLevels(value: unknown): UnknownLevels | undefined {
  const readRule = (rule: unknown): UnknownLevelRule =>
    readChoice("unknownLevels", rule, UNKNOWN_LEVEL_RULES) ?? "error";
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([name, rule]) => [name, readRule(rule)]));
  return value === "error" ? undefined : readRule(value);
}

function createLevelError(encoder: OneHotEncoder, value: unknown, row: number, hint?: string): DiscriminantError {
  const code: ErrorCode = isLabel(value) ? "INVALID_LABEL" : "NON_FINITE";
  const location = ` at row ${row}, column ${formatValue(encoder.name)}`;
  const expected = `one of ${formatValues([...encoder.indexByLevel.keys()])}`;
  return createInvalidValueError("X", expected, value, {
    code,
    location,
    row,
    column: encoder.featureIndices[0],
    hint,
  });
}

/** Reads `{ island: "Dream" }` as indicators. A record without that key may hold the indicators themselves. */
class CategoricalSchema extends Schema {
  readonly #encoders: OneHotEncoder[];
  /** For each feature, the name of the categorical column that sets it. */
  readonly #sourceNames: (string | undefined)[];
  readonly #unknownLevels: UnknownLevels | undefined;

  constructor(features: readonly string[], categories: Categories<string>, unknownLevels?: UnknownLevels) {
    super(features.length, features);
    this.#unknownLevels = unknownLevels;
    const indexByFeature = new Map(features.map((name, index) => [name, index]));
    this.keys = [...Object.keys(categories), ...features];
    this.#sourceNames = features.map(() => undefined);
    this.#encoders = Object.entries(categories).map(([name, levels]) => {
      const encoder = new OneHotEncoder(name, levels, indexByFeature);
      const location = `[${formatValue(name)}]`;
      if (encoder.featureIndices.length === 0) {
        const expected = `a level with a feature such as ${formatValue(formatIndicatorName(name, levels.at(-1)!))}`;
        const hint = `The features are ${formatValues(features)}.`;
        throw createInvalidValueError("categories", expected, levels, {
          location,
          receivedText: formatValues(levels),
          hint,
        });
      }
      const column = indexByFeature.get(name) ?? encoder.featureIndices.find((j) => this.#sourceNames[j] !== undefined);
      if (column !== undefined) {
        const hint = "That feature would have two sources: rename one of them.";
        throw createInvalidValueError(
          "categories",
          "a name that does not conflict with a feature or indicator",
          features[column],
          {
            location,
            column,
            hint,
          },
        );
      }
      for (const j of encoder.featureIndices) this.#sourceNames[j] = name;
      return encoder;
    });
  }

  override copyRow(row: unknown, rowIndex: number, target: Float64Array, offset: number): void {
    if (!isRecord(row)) return super.copyRow(row, rowIndex, target, offset);
    for (let j = 0; j < this.columnCount; j++) {
      const sourceName = this.#sourceNames[j];
      const value = sourceName !== undefined && row[sourceName] !== undefined ? 0 : row[this.features![j]];
      target[offset + j] = toNumberOrNaN(value);
    }
    for (const encoder of this.#encoders) {
      const level = convertBigInt(row[encoder.name]);
      if (level === undefined) continue;
      encoder.writeLevel(isLabel(level) ? this.#findFeatureIndex(encoder, level, rowIndex) : undefined, target, offset);
    }
  }

  /** Returns the argument of `writeLevel` for a level. */
  #findFeatureIndex(encoder: OneHotEncoder, level: Label, rowIndex: number): number | undefined {
    const featureIndex = encoder.findLevel(level);
    if (featureIndex !== undefined) return featureIndex;
    const rule = getUnknownLevelRule(this.#unknownLevels, encoder.name);
    if (rule === "error") throw createLevelError(encoder, level, rowIndex, "To accept it, set unknownLevels.");
    return rule === "zeros" ? REFERENCE_LEVEL : undefined;
  }

  override findInvalidValue(row: unknown, rowIndex: number, allowsMissing = false): DiscriminantError | undefined {
    if (!isRecord(row)) return super.findInvalidValue(row, rowIndex, allowsMissing);
    const keysError = allowsMissing && this.findKeysError(row, rowIndex);
    if (keysError) return keysError;
    const values = this.features!.map((name) => row[name]);
    for (const encoder of this.#encoders) {
      const level = convertBigInt(row[encoder.name]);
      if (level === undefined && encoder.featureIndices.some((j) => values[j] !== undefined)) continue;
      if (!isLabel(level) && !(allowsMissing && isMissing(level)))
        return createLevelError(encoder, level, rowIndex, "Impute the value, or remove the row.");
      const treatsAsMissing = getUnknownLevelRule(this.#unknownLevels, encoder.name) === "missing";
      if (treatsAsMissing && !allowsMissing && encoder.findLevel(level) === undefined)
        return createLevelError(
          encoder,
          level,
          rowIndex,
          'It counts as missing: set missing: "marginalize", or impute.',
        );
      for (const j of encoder.featureIndices) values[j] = 0;
    }
    return super.findInvalidValue(values, rowIndex, allowsMissing);
  }
}

/** Reads the option `categories` into a copy whose levels are strings. */
export function readCategories(value: unknown): Record<string, string[]> {
  if (!isRecord(value))
    throw createInvalidValueError("categories", "an object with an array of levels per column", value);
  const entries = Object.entries(value).map(([name, rawLevels]): [string, string[]] => {
    const options = { location: `[${formatValue(name)}]` };
    if (!Array.isArray(rawLevels) || rawLevels.length === 0)
      throw createInvalidValueError("categories", "a non-empty array of levels", rawLevels, options);
    const levels = new Set<string>();
    for (const level of rawLevels) {
      if (!isLabel(level) || levels.has(String(level)))
        throw createInvalidValueError("categories", "distinct, non-empty levels", level, options);
      levels.add(String(level));
    }
    return [name, [...levels]];
  });
  return Object.fromEntries(entries);
}

export function createSchema(
  columnCount: number,
  features?: readonly string[],
  categories?: Categories<string>,
  unknownLevels?: UnknownLevels,
): Schema {
  for (const name of isRecord(unknownLevels) ? Object.keys(unknownLevels) : []) {
    if (!Object.hasOwn(categories ?? {}, name))
      throw createInvalidValueError("unknownLevels", "only columns that categories has", name);
  }
  if (!categories) return new Schema(columnCount, features);
  if (features) return new CategoricalSchema(features, categories, unknownLevels);
  const hint = "Fit on records, or with the option features.";
  throw createInvalidValueError("categories", "a model with named columns", undefined, {
    receivedText: "a model without features",
    hint,
  });
}

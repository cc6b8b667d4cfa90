// The columns that an exported model reads, in any format.
import { getUnknownLevelRule } from "../data/categories.ts";
import { OneHotEncoder, REFERENCE_LEVEL } from "../data/one-hot.ts";
import type { ModelParameters } from "../model/parameters.ts";

/** A categorical value is encoded as an index in `levels`, or as one of these codes. */
export const LEVEL_CODES = { invalid: -1, imputed: -2, zeros: -3 } as const;

const BOOLEAN_TEXTS = ["false", "true", "0", "1"];

export interface LevelEncoding {
  readonly levels: readonly string[];
  /** The codes of BOOLEAN_TEXTS in any letter case, unless that text is a level. Empty if none matches a level. */
  readonly codeByBoolean: ReadonlyMap<string, number>;
  /** The code of a missing value. */
  readonly missingCode: number;
  /** The code of a value that is not in `levels`. */
  readonly unknownCode: number;
}

/** A column is categorical if it has an `encoding`. */
export interface InputColumn {
  readonly name: string;
  readonly encoding?: LevelEncoding;
}

/** A feature is the value of an input column or, with `levelIndex`, the indicator of one of its levels. */
export interface Feature {
  readonly column: InputColumn;
  readonly levelIndex?: number;
  /** The feature's value where the column is missing. Without it, such a row is invalid. */
  readonly imputedValue?: number;
}

export interface ModelInputs {
  /** In the order of their first features. */
  readonly columns: readonly InputColumn[];
  readonly features: readonly Feature[];
}

function encodeBooleans(
  encoder: OneHotEncoder,
  levels: readonly string[],
  unknownCode: number,
): LevelEncoding["codeByBoolean"] {
  const matches = BOOLEAN_TEXTS.map((text) => encoder.findEquivalentLevel(text));
  if (matches.every((level) => level === undefined)) return new Map();
  return new Map(matches.map((level, i) => [BOOLEAN_TEXTS[i], level ? levels.indexOf(level) : unknownCode]));
}

/** A model without feature names reads the columns x0, x1 and so on. */
export function describeInputs({ features: featureNames, gaussians, settings }: ModelParameters): ModelInputs {
  const names = featureNames ?? Array.from({ length: gaussians.columnCount }, (_, j) => `x${j}`);
  const indexByName = new Map(names.map((name, j) => [name, j]));
  const features = names.map((name, j): Feature => ({
    column: { name },
    imputedValue: settings.impute?.[j] ?? undefined,
  }));
  for (const [name, levels] of Object.entries(settings.categories ?? {})) {
    const encoder = new OneHotEncoder(name, levels, indexByName);
    const { indexByLevel, featureIndices } = encoder;
    const missingCode = featureIndices.every((j) => features[j].imputedValue !== undefined)
      ? LEVEL_CODES.imputed
      : LEVEL_CODES.invalid;
    const codeByRule = { error: LEVEL_CODES.invalid, missing: missingCode, zeros: LEVEL_CODES.zeros };
    const unknownCode = codeByRule[getUnknownLevelRule(settings.unknownLevels, name)];
    const column = {
      name,
      encoding: { levels, codeByBoolean: encodeBooleans(encoder, levels, unknownCode), missingCode, unknownCode },
    };
    [...indexByLevel.values()].forEach((j, levelIndex) => {
      if (j !== REFERENCE_LEVEL) features[j] = { ...features[j], column, levelIndex };
    });
  }
  return { columns: [...new Set(features.map(({ column }) => column))], features };
}

/** The feature index of a level that has no indicator. */
export const REFERENCE_LEVEL = -1;

/** Returns the feature name of the indicator for one level of a categorical column. */
export function formatIndicatorName(column: string, level: string): string {
  return `${column}=${level}`;
}

/** Returns "1" for true and "0" for false, in any letter case. scikit-learn and SQLite store booleans as those numbers. */
function normalizeBoolean(text: string): string {
  return text.replace(/^true$/i, "1").replace(/^false$/i, "0");
}

/** Maps the levels of one categorical column to its indicator features. */
export class OneHotEncoder {
  readonly name: string;
  /** The feature index of each level, or REFERENCE_LEVEL. */
  readonly indexByLevel: ReadonlyMap<string, number>;
  /** The feature indices of all indicators. */
  readonly featureIndices: readonly number[];
  readonly #levelByNormalizedText: ReadonlyMap<string, string>;

  constructor(name: string, levels: readonly string[], indexByFeature: ReadonlyMap<string, number>) {
    this.name = name;
    this.indexByLevel = new Map(
      levels.map((level) => [level, indexByFeature.get(formatIndicatorName(name, level)) ?? REFERENCE_LEVEL]),
    );
    this.featureIndices = [...this.indexByLevel.values()].filter((index) => index !== REFERENCE_LEVEL);
    this.#levelByNormalizedText = new Map(levels.map((level) => [normalizeBoolean(level), level]));
  }

  /** Returns the last level that equals `text` or is the same boolean. */
  findEquivalentLevel(text: string): string | undefined {
    return this.#levelByNormalizedText.get(normalizeBoolean(text));
  }

  /** Returns the value in `indexByLevel` of `level` or, if it is not listed, of an equivalent level. */
  findLevel(level: unknown): number | undefined {
    const text = String(level);
    return this.indexByLevel.get(text) ?? this.indexByLevel.get(this.findEquivalentLevel(text)!);
  }

  /**
   * Writes a level, given by its value in `indexByLevel`, to the row at `target[offset]`, whose indicators must be 0.
   * `undefined` is a missing value, which sets every indicator to NaN.
   */
  writeLevel(featureIndex: number | undefined, target: Float64Array, offset: number): void {
    if (featureIndex === undefined) for (const index of this.featureIndices) target[offset + index] = NaN;
    else if (featureIndex !== REFERENCE_LEVEL) target[offset + featureIndex] = 1;
  }
}

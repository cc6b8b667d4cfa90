import { getUnknownLevelRule } from "../data/categories.ts";
import { OneHotEncoder } from "../data/one-hot.ts";
import { DiscriminantError, type Message } from "../errors/error.ts";
import { formatCount, formatValue, formatValues } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import type { Fisher, LDA, Matrix, ModelSettings, QDA } from "../index.ts";
import { CellParser } from "./cells.ts";
import { createColumnFinder } from "./columns.ts";
import { encodeRows, type FeatureSource } from "./features.ts";
import type { Layout } from "./layout.ts";
import { LevelDictionary } from "./levels.ts";
import type { ScoringOptions } from "./options.ts";
import type { Batch } from "./batch.ts";
import { ColumnTypeInference } from "./type-inference.ts";

const CELL_HINT: Message = (formatOption) =>
  `Correct the cell, or add its value to the option ${formatOption("missing")}.`;

/** Reads a boolean in the model's spelling: pandas writes `True`, R and Excel `TRUE`, and typed formats give `true`. */
class ModelLevelDictionary extends LevelDictionary {
  readonly #modelLevels: readonly string[];

  constructor(layout: Layout, index: number, modelLevels: readonly string[]) {
    super(layout, index);
    this.#modelLevels = modelLevels;
  }

  protected override parseCell(cell: string, cellParser: CellParser): string | undefined {
    const text = super.parseCell(cell, cellParser);
    if (text === undefined || !/^(?:true|false)$/i.test(text) || this.#modelLevels.includes(text)) return text;
    return this.#modelLevels.find((level) => level.toLowerCase() === text.toLowerCase()) ?? text;
  }
}

/** The columns of a file that a model reads, matched by name. */
export class ModelInput {
  readonly sources: FeatureSource[];
  /** The columns in which the model does not impute a missing cell. */
  readonly requiredColumns: FeatureSource["column"][];
  readonly #featureCount: number;
  readonly #cellParser: CellParser;
  readonly #unusedLevels: ReadonlyMap<string, string[]>;
  readonly #settings: ModelSettings;
  #data = new Float64Array(0);

  constructor(layout: Layout, model: LDA | QDA | Fisher, options: ScoringOptions) {
    const findColumn = createColumnFinder(layout);
    const nameByColumn = new Map<number, string>();
    const findUniqueColumn = (name: string): number => {
      const column = findColumn(name);
      const earlierName = nameByColumn.get(column);
      nameByColumn.set(column, name);
      if (earlierName === undefined) return column;
      const message = `The model reads both ${formatValue(earlierName)} and ${formatValue(name)}, but the file has only one of them.`;
      throw new DiscriminantError("SHAPE_MISMATCH", message, { column });
    };
    const features = readFeatureNames(model, options);
    const indexByFeature = new Map(features.map((name, j) => [name, j]));
    const categoricals = Object.entries(model.categories ?? {}).map(([name, levels]) => ({
      column: new ModelLevelDictionary(layout, findUniqueColumn(name), levels),
      encoder: new OneHotEncoder(name, levels, indexByFeature),
    }));
    const indicatorIndices = new Set(categoricals.flatMap(({ encoder }) => encoder.featureIndices));
    const numerics = features.flatMap((name, featureIndex) =>
      indicatorIndices.has(featureIndex)
        ? []
        : { column: new ColumnTypeInference(layout, findUniqueColumn(name)), featureIndex },
    );
    const numericColumnIndices = numerics.map(({ column }) => column.index);
    this.sources = [...numerics, ...categoricals];
    this.#featureCount = features.length;
    this.#settings = model.settings;
    const { cellFormat } = this.#settings;
    this.#cellParser = new CellParser(options, numericColumnIndices, cellFormat);
    this.#unusedLevels = new Map(Object.entries(cellFormat?.unusedLevels ?? {}));
    const isImputed = (featureIndex: number): boolean => typeof this.#settings.impute?.[featureIndex] === "number";
    this.requiredColumns = this.sources
      .filter(
        (source) => !("encoder" in source ? source.encoder.featureIndices : [source.featureIndex]).every(isImputed),
      )
      .map(({ column }) => column);
  }

  /**
   * Decodes a batch into `sources`. Text in a numeric column throws, or with `isInvalid` marks its row there. Such a cell
   * then has the value 0, so that it does not count as missing.
   */
  readBatch(batch: Batch, isInvalid?: Uint8Array): void {
    for (const { column } of this.sources) column.readBatch(batch, this.#cellParser);
    for (const source of this.sources) {
      if ("encoder" in source) {
        const { column, encoder } = source;
        const missingLevels =
          getUnknownLevelRule(this.#settings.unknownLevels, encoder.name) === "missing"
            ? column.levels.map(({ text }) => text)
            : (this.#unusedLevels.get(encoder.name) ?? []);
        column.markMissing(missingLevels.filter((text) => encoder.findLevel(text) === undefined));
      } else if (!isInvalid) source.column.rejectText(CELL_HINT);
      else {
        const { values, index, isComplete } = source.column;
        for (let i = 0; !isComplete && i < isInvalid.length; i++) {
          const isText = Number.isNaN(values[i]) && this.#cellParser.parseText(batch.getCell(i, index)) !== undefined;
          if (isText) [isInvalid[i], values[i]] = [1, 0];
        }
      }
    }
  }

  /** Throws if one of `rowIndices` has a level that the model lacks, or with `isInvalid` marks each such row there. */
  checkLevels({ lines }: Batch, rowIndices: readonly number[], isInvalid?: Uint8Array): void {
    for (const source of this.sources) {
      if ("featureIndex" in source) continue;
      const { column, encoder } = source;
      if (getUnknownLevelRule(this.#settings.unknownLevels, encoder.name) === "zeros") continue;
      for (const row of rowIndices) {
        const level = column.values[row] >= 0 && column.levels[column.values[row]];
        if (!level || encoder.findLevel(level.text) !== undefined) continue;
        if (!isInvalid) {
          const expected = `one of the model's levels ${formatValues([...encoder.indexByLevel.keys()], 12)}`;
          throw column.createCellError("INVALID_LABEL", { text: level.text, line: lines[row] }, expected, CELL_HINT);
        }
        isInvalid[row] = 1;
      }
    }
  }

  /** Returns the features of some rows of the current batch. Unless `isRetained`, they are valid until the next call. */
  encodeRows(rowIndices: readonly number[], isRetained = false): Matrix {
    if (isRetained) return encodeRows(this.sources, rowIndices, this.#featureCount);
    const length = rowIndices.length * this.#featureCount;
    if (this.#data.length < length) this.#data = new Float64Array(length);
    else if (this.sources.some((source) => "encoder" in source)) this.#data.fill(0, 0, length);
    return encodeRows(this.sources, rowIndices, this.#featureCount, this.#data.subarray(0, length));
  }
}

function readFeatureNames({ features, means }: LDA | QDA | Fisher, { columns }: ScoringOptions): readonly string[] {
  if (features && !columns) return features;
  if (!features && columns?.length === means.cols) return columns;
  const expected = features
    ? "no value for a model with feature names"
    : `${formatCount(means.cols, "column name")}, in order, for a model without feature names`;
  throw createInvalidValueError("columns", expected, columns);
}

import { formatIndicatorName, OneHotEncoder } from "../data/one-hot.ts";
import type { Message } from "../errors/error.ts";
import type { Matrix } from "../index.ts";
import { readCellFormat, type CellFormat } from "../data/cell-format.ts";
import { CellParser } from "./cells.ts";
import type { ColumnDecoder } from "./columns.ts";
import { encodeRows, type FeatureSource } from "./features.ts";
import type { LabelPlan } from "./labels.ts";
import type { Layout } from "./layout.ts";
import { MissingCellCounter } from "./row-counters.ts";
import type { DatasetOptions } from "./options.ts";
import type { Batch } from "./batch.ts";
import { inferRole, selectColumns, type CandidateColumn, type ColumnRole, type ColumnSelection } from "./selection.ts";
import { MAX_INFERRED_LEVEL_COUNT } from "./type-inference.ts";

/** How the candidate columns become features. */
export interface EncodingPlan {
  roles: ColumnRole[];
  /** The sorted levels of each candidate; empty unless it is categorical. */
  levels: string[][];
  label: LabelPlan;
}

/** Consecutive rows, as the input of a fit. */
export interface Block {
  X: Matrix;
  y: (string | number)[];
  /** The line of the file on which each row starts. */
  lines: number[];
  weights?: Float64Array;
  /** A group index for each row. */
  groups?: Int32Array;
}

/** The number of rows to use in a file, and of their classes. */
export interface DatasetSize {
  rowCount: number;
  classCount: number;
}

/** Applies to the label and to each categorical column. */
const MAX_LEVEL_COUNT = 1000;
/** In fewer rows, a text column that will be excluded for its many values often still looks categorical. */
const MIN_LEVEL_SAMPLE_SIZE = 10_000;
/** A provisional plan is replaced once later rows exclude more of its columns than this, since each takes time in every row. */
const MAX_OUTDATED_COLUMN_COUNT = 500;

/**
 * One read of a file. It encodes rows by `plan`, which by default is inferred from the first batch. The caller repeats
 * the scan if the whole file implies another plan, so most files are read once and no result depends on row order.
 */
export class DatasetScan {
  readonly layout: Layout;
  readonly columns: ColumnSelection;
  readonly missingCells = new MissingCellCounter();
  /** Under `partial`, counts the rows that lack a label, weight or group, and so can never be used. */
  readonly #unlabeledCells = new MissingCellCounter();
  readonly #labeledCodes = new Set<number>();
  readonly features: string[] = [];
  /** The number of rows to use so far, without those of weight 0. */
  activeRowCount = 0;
  /** Whether the plan is that of the whole file. */
  readonly #hasFinalPlan: boolean;
  plan: EncodingPlan | undefined;
  /** If so, earlier rows were counted under another plan, and the scan must be repeated. */
  isReplanned = false;
  #nextReviewRowCount = 1;
  #sources: FeatureSource[] | undefined;
  #usedColumns: ColumnDecoder[] | undefined;
  /** The indices of the candidates that are categorical in the plan. */
  #categoricalIndices: number[] = [];
  #numericCount = 0;
  /** The index in `candidates` of each column of the layout, or -1. */
  readonly #candidateIndices: Int32Array;
  readonly cellParser: CellParser;
  readonly #options: DatasetOptions;

  constructor(layout: Layout, options: DatasetOptions, plan: EncodingPlan | undefined) {
    this.layout = layout;
    this.plan = plan;
    this.#hasFinalPlan = plan !== undefined;
    this.#options = options;
    const { candidates, weights } = (this.columns = selectColumns(layout, options));
    this.#candidateIndices = new Int32Array(layout.names.length).fill(-1);
    candidates.forEach(({ inference }, j) => (this.#candidateIndices[inference.index] = j));
    const indices = candidates.filter(({ isCategorical }) => !isCategorical).map(({ inference }) => inference.index);
    this.cellParser = new CellParser(options, weights ? [...indices, weights.index] : indices);
  }

  /** Counts the rows that are not used. */
  get droppedCells(): MissingCellCounter {
    return this.#options.partial === true ? this.#unlabeledCells : this.missingCells;
  }

  /** Decodes a batch, and returns the indices of the rows to use. */
  readBatch(batch: Batch): number[] {
    const { label, weights, groups, candidates } = this.columns;
    this.#reviewPlan();
    const indices = this.#findChangedCandidates(batch);
    for (const j of indices) {
      candidates[j].inference.repeatLastCell(this.missingCells.rowCount);
      candidates[j].inference.readBatch(batch, this.cellParser);
    }
    const roles = this.plan?.roles ?? candidates.map(inferRole);
    // Text that is excluded after a few rows may prove categorical. Knowing its levels then saves a scan.
    const categoricals = indices
      .filter(
        (j) =>
          roles[j] === "categorical" ||
          (roles[j] === "excluded" &&
            !candidates[j].inference.isNumeric &&
            candidates[j].dictionary.levels.length <= MAX_INFERRED_LEVEL_COUNT),
      )
      .map((j) => candidates[j]);
    for (const candidate of categoricals) this.#readLevels(candidate, batch);
    for (const column of [label, weights, groups]) column?.readBatch(batch, this.cellParser);
    label.limitLevelCount(MAX_LEVEL_COUNT, "INVALID_LABEL", "The label must be a column of classes.");
    const labelPlan = this.plan?.label ?? label.inferPlan(this.cellParser, this.#options.exactValues);
    label.markMissing(labelPlan.missingTexts);

    const completeIndices = this.missingCells.findCompleteRows(batch, this.#usedColumns ?? this.#assignRoles(roles));
    const labeledIndices = this.#options.partial ? this.#findLabeledRows(batch) : [];
    const rowIndices = this.#options.partial === true ? labeledIndices : completeIndices;
    for (const { dictionary } of categoricals) dictionary.markUsed(rowIndices);
    label.markUsed(rowIndices);
    this.activeRowCount += (weights ? rowIndices.filter((i) => weights.values[i] > 0) : rowIndices).length;
    this.plan ??= this.inferPlan();
    return rowIndices;
  }

  /** Returns the plan that the rows read so far imply. */
  inferPlan(): EncodingPlan {
    const { label, candidates } = this.columns;
    for (const { inference } of candidates) inference.repeatLastCell(this.missingCells.rowCount);
    const roles = candidates.map(inferRole);
    const levels = candidates.map(({ dictionary }, j) =>
      roles[j] === "categorical" ? dictionary.levels.flatMap(({ text, isUsed }) => (isUsed ? text : [])).sort() : [],
    );
    return { roles, levels, label: label.inferPlan(this.cellParser, this.#options.exactValues) };
  }

  /** Returns the number of features that the rows read so far imply. Indicators count only after many rows. */
  countFeatures(): number {
    const { levels } = this.plan as EncodingPlan;
    const countsLevels = this.missingCells.rowCount >= MIN_LEVEL_SAMPLE_SIZE;
    return this.#categoricalIndices.reduce((count, j) => {
      const candidate = this.columns.candidates[j];
      if (this.#hasFinalPlan) return count + Math.max(0, levels[j].length - 1);
      if (!countsLevels || inferRole(candidate) !== "categorical") return count;
      return count + Math.max(0, candidate.dictionary.levels.filter(({ isUsed }) => isUsed).length - 1);
    }, this.#numericCount);
  }

  /** Returns the number of levels in the plan. */
  countLevels(): number {
    return this.#categoricalIndices.reduce((count, j) => count + (this.plan as EncodingPlan).levels[j].length, 0);
  }

  /** Returns the number of classes in the rows to use so far. */
  countClasses({ label: labelPlan } = this.plan as EncodingPlan): number {
    const { label } = this.columns;
    return new Set(label.getClasses(labelPlan).filter((_, code) => label.levels[code].isUsed)).size;
  }

  /** Returns the size of the rows read so far, or `undefined` if `finalPlan` makes other rows complete. */
  getSize(finalPlan: EncodingPlan): DatasetSize | undefined {
    const { roles, label: labelPlan } = this.plan as EncodingPlan;
    const hasSameRows = this.columns.candidates.every(
      ({ inference }, j) =>
        finalPlan.roles[j] === roles[j] || (roles[j] === "excluded" && inference.missingCount === 0),
    );
    if (this.isReplanned || !hasSameRows || finalPlan.label.missingTexts.length !== labelPlan.missingTexts.length)
      return undefined;
    const { rowCount, incompleteRowCount } = this.droppedCells;
    return { rowCount: rowCount - incompleteRowCount, classCount: this.countClasses(finalPlan) };
  }

  /** Whether `partial` is `"auto"`, and dropping the incomplete rows removes a class or most of the labeled rows. */
  requiresIncompleteRows({ label: labelPlan }: EncodingPlan): boolean {
    if (this.#options.partial !== "auto") return false;
    const { rowCount, incompleteRowCount } = this.missingCells;
    if (2 * (rowCount - incompleteRowCount) < rowCount - this.#unlabeledCells.incompleteRowCount) return true;
    const { label } = this.columns;
    const classes = label.getClasses(labelPlan);
    const usedClasses = new Set(classes.filter((_, code) => label.levels[code].isUsed));
    return this.#labeledCodes.values().some((code) => !usedClasses.has(classes[code]));
  }

  /** Returns what a model needs in order to read cells as this scan did. A detected point is the default anyway. */
  getCellFormat({ levels }: EncodingPlan): CellFormat | undefined {
    const { decimalMark, missingValues } = this.cellParser;
    const decimal = decimalMark === "," ? decimalMark : this.#options.decimal;
    const unusedLevels = this.columns.candidates.flatMap(({ dictionary }, j) => {
      const texts = dictionary.levels.flatMap(({ text, isUsed }) => (isUsed ? [] : text));
      return levels[j].length > 1 && texts.length > 0 ? [[dictionary.name, texts.sort()]] : [];
    });
    return readCellFormat({
      ...missingValues.getFormat(),
      ...(decimal && { decimal, delimiter: this.layout.delimiter }),
      unusedLevels: Object.fromEntries(unusedLevels),
    });
  }

  /** Throws for an invalid cell. Call it after the last batch, when the column types are final. */
  validateCells({ roles, label: labelPlan }: EncodingPlan): void {
    const { label, weights, candidates } = this.columns;
    const hint: Message = (formatOption) =>
      `Correct the cell, add its value to the option ${formatOption("missing")}, ` +
      `or add the column to ${formatOption("categorical")} or ${formatOption("exclude")}.`;
    candidates.forEach(({ inference }, j) => roles[j] === "numeric" && inference.rejectText(hint));
    weights?.rejectText();
    if (this.#options.exactValues) return;
    label.validateClasses(labelPlan);
    candidates.forEach(({ dictionary }, j) => roles[j] === "categorical" && dictionary.validateLevels());
  }

  /** Each time that the row count doubles, replaces a provisional plan of which many columns have become excluded. */
  #reviewPlan(): void {
    const { rowCount } = this.missingCells;
    if (this.#hasFinalPlan || rowCount < this.#nextReviewRowCount) return;
    this.#nextReviewRowCount = 2 * rowCount;
    // Only columns that were missing in some row can have become mostly missing.
    if (this.missingCells.incompleteColumnCount <= MAX_OUTDATED_COLUMN_COUNT) return;
    const [{ roles }, plan] = [this.plan as EncodingPlan, this.inferPlan()];
    const outdatedRoles = roles.filter((role, j) => role !== "excluded" && plan.roles[j] === "excluded");
    if (outdatedRoles.length <= MAX_OUTDATED_COLUMN_COUNT) return;
    [this.plan, this.isReplanned] = [plan, true];
    this.#assignRoles(plan.roles);
  }

  /** Records what the roles imply for every batch, and returns the columns in which a missing cell makes a row incomplete. */
  #assignRoles(roles: readonly ColumnRole[]): ColumnDecoder[] {
    const { label, weights, groups, candidates } = this.columns;
    this.#categoricalIndices = [...roles.keys()].filter((j) => roles[j] === "categorical");
    const featureColumns = candidates
      .map(({ inference, dictionary }, j) => (roles[j] === "numeric" ? inference : dictionary))
      .filter((_, j) => roles[j] !== "excluded");
    this.#numericCount = featureColumns.length - this.#categoricalIndices.length;
    return (this.#usedColumns = [label, ...featureColumns, weights, groups].filter((column) => column !== undefined));
  }

  /** Returns the indices of the candidates to decode. Each other keeps its values. Levels count their rows, so they are always read. */
  #findChangedCandidates({ changedColumns }: Batch): number[] {
    if (!changedColumns) return this.columns.candidates.map((_, j) => j);
    const indices = changedColumns.map((column) => this.#candidateIndices[column]).filter((j) => j >= 0);
    return [...new Set([...indices, ...this.#categoricalIndices])];
  }

  #findLabeledRows(batch: Batch): number[] {
    const { label, weights, groups } = this.columns;
    const columns = [label, weights, groups].filter((column) => column !== undefined);
    const rowIndices = this.#unlabeledCells.findCompleteRows(batch, columns);
    for (const i of rowIndices) this.#labeledCodes.add(label.values[i]);
    return rowIndices;
  }

  #readLevels(candidate: CandidateColumn, batch: Batch): void {
    const { dictionary } = candidate;
    // Past the limit, the next scan gives the column another role, so its codes are unused.
    if (dictionary.levels.length > MAX_LEVEL_COUNT) dictionary.values = new Float64Array(batch.lines.length);
    else dictionary.readBatch(batch, this.cellParser);
    if (dictionary.levels.length > MAX_LEVEL_COUNT && inferRole(candidate) === "categorical")
      dictionary.limitLevelCount(MAX_LEVEL_COUNT, "TOO_LARGE", "Exclude it.");
  }

  /** Appends the plan's features to `features`, and returns their sources. */
  #createSources({ roles, levels }: EncodingPlan): FeatureSource[] {
    const addFeature = (name: string): number => this.features.push(name) - 1;
    return this.columns.candidates.flatMap<FeatureSource>(({ inference, dictionary }, j) => {
      const { name } = inference;
      if (roles[j] === "excluded") return [];
      if (roles[j] === "numeric") return { column: inference, featureIndex: addFeature(name) };
      const indicators = levels[j].slice(1).map((level) => formatIndicatorName(name, level));
      const indexByFeature = new Map(indicators.map((indicator) => [indicator, addFeature(indicator)]));
      return { column: dictionary, encoder: new OneHotEncoder(name, levels[j], indexByFeature) };
    });
  }

  /** Encodes the rows that `readBatch` returned. */
  createBlock(batch: Batch, rowIndices: number[]): Block {
    const plan = this.plan as EncodingPlan;
    const { lines } = batch;
    const { label, weights, groups } = this.columns;
    const negativeIndex = weights && rowIndices.find((i) => weights.values[i] < 0);
    if (weights && negativeIndex !== undefined) {
      const cell = { text: batch.getCell(negativeIndex, weights.index), line: lines[negativeIndex] };
      throw weights.createCellError("INVALID_OPTION", cell, "a non-negative weight");
    }
    const classes = label.getClasses(plan.label);
    this.#sources ??= this.#createSources(plan);
    return {
      X: encodeRows(this.#sources, rowIndices, this.features.length),
      y: rowIndices.map((i) => classes[label.values[i]]),
      lines: rowIndices.map((i) => lines[i]),
      weights: weights && Float64Array.from(rowIndices, (i) => weights.values[i]),
      groups: groups && Int32Array.from(rowIndices, (i) => groups.values[i]),
    };
  }
}

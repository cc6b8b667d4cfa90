// Scores a file as the command does, and retains the rows for the page's table.
import type { Explanation, Label, LDA, QDA } from "discriminant";
import { CsvScorer, type PredictOptions, type ScoredBatch } from "discriminant/csv";
import { formatCount, formatList } from "../../format.ts";
import type { ProgressCallback } from "../../jobs/messages.ts";
import { projectRows, readClassifier, type Points } from "./model.ts";
import { openSource, type Source } from "./source.ts";

export interface ClassifyRequest extends Source {
  model: Blob;
  projector: Blob | undefined;
  predictOptions: Pick<PredictOptions, "id" | "columns" | "partial">;
  /** The column of true classes. */
  label: string | undefined;
}

/** The rows of a file in typed arrays, which the page receives without a copy. A row without a result has NaN. */
export interface ScoredRows extends Points {
  lines: Int32Array;
  features: Float64Array;
  posteriors: Float64Array;
  /** Each row's id cells as a JSON array, in UTF-8. */
  idBytes: Uint8Array;
  /** The end of each row in `idBytes`. */
  idEnds: Uint32Array;
}

/** The comparison of the predictions with the file's labels. */
export interface Agreement {
  /** The model's classes, then the file's other labels. */
  labels: string[];
  /** An index in `labels` for each row, or −1 if its label is missing. */
  labelIndices: Int32Array;
  /** The number of rows that have a label and a prediction. */
  comparedCount: number;
  misclassifiedRows: Int32Array;
}

export interface Classification {
  /** The output of `discriminant predict --proba`. */
  csv: Blob;
  rows: ScoredRows;
  predictedCount: number;
  agreement?: Agreement;
  notes: string[];
}

/** A label column with more values that are not classes is some other column. */
const MAX_UNKNOWN_LABEL_COUNT = 1000;

function concatenateArrays<T extends Float64Array | Int32Array | Uint32Array | Uint8Array>(parts: T[]): T {
  const ArrayType = parts[0].constructor as new (length: number) => T;
  const result = new ArrayType(parts.reduce((length, part) => length + part.length, 0));
  parts.reduce((offset, part) => (result.set(part, offset), offset + part.length), 0);
  return result;
}

/** Collects the batches of a scorer. */
class RowCollector {
  readonly #parts: ScoredRows[] = [];
  readonly #indexByClass: Map<unknown, number>;
  readonly #projector: LDA | undefined;
  #idByteCount = 0;

  constructor(classes: Label[], projector: LDA | undefined) {
    this.#indexByClass = new Map(classes.map((label, k) => [label, k]));
    this.#projector = projector;
  }

  addBatch({ lines, getIds, rowIndices, X, labels, scores }: ScoredBatch): void {
    const scatterRows = (values: Float64Array, width: number): Float64Array => {
      const result = new Float64Array(lines.length * width).fill(NaN);
      rowIndices.forEach((row, i) => result.set(values.subarray(i * width, (i + 1) * width), row * width));
      return result;
    };
    const classIndices = new Int32Array(lines.length).fill(-1);
    rowIndices.forEach((row, i) => (classIndices[row] = this.#indexByClass.get(labels![i]) ?? -1));
    // JSON text has no line break, so one marks the end of each row.
    const idBytes = new TextEncoder().encode(lines.map((_, row) => `${JSON.stringify(getIds(row))}\n`).join(""));
    let end = 0;
    const idEnds = Uint32Array.from(lines, () => this.#idByteCount + (end = idBytes.indexOf(10, end) + 1));
    this.#idByteCount += idBytes.length;
    this.#parts.push({
      lines: Int32Array.from(lines),
      classIndices,
      coordinates: this.#projector ? scatterRows(projectRows(this.#projector, X), 2) : new Float64Array(),
      features: scatterRows(X.data, X.cols),
      posteriors: scatterRows(scores!.data, scores!.cols),
      idBytes,
      idEnds,
    });
  }

  getRows(): ScoredRows {
    const names = Object.keys(this.#parts[0]) as (keyof ScoredRows)[];
    const entries = names.map((name) => [name, concatenateArrays(this.#parts.map((part) => part[name]))]);
    return Object.fromEntries(entries) as ScoredRows;
  }
}

/** Reads the label column. As in a fit, `1.0` is the numeric class 1, and a class is never a missing value. */
async function compareLabels(
  request: ClassifyRequest,
  { classes, settings: { cellFormat = {} } }: LDA | QDA,
  predictedIndices: Int32Array,
  reportProgress: ProgressCallback,
): Promise<Agreement> {
  const labels = classes.map(String);
  const normalizeLabel = (text: string): string => {
    if (typeof classes[0] === "boolean") return text.toLowerCase();
    const value = typeof classes[0] === "number" ? Number(text.replace(",", ".")) : NaN;
    return Number.isNaN(value) ? text : String(value);
  };
  const { fileOptions } = request;
  const missing = [...(cellFormat.missing ?? []).map(String), ...(fileOptions.missing ?? [])];
  const notMissing = [...(cellFormat.notMissing ?? []), ...(fileOptions.notMissing ?? []), ...labels];
  const source = {
    ...request,
    fileOptions: { ...fileOptions, missing: missing.filter((text) => !labels.includes(text)), notMissing },
  };
  const file = await openSource(source, "Reading the labels…", reportProgress);

  const indexByLabel = new Map(labels.map((label, k) => [label, k]));
  const labelIndices = new Int32Array(predictedIndices.length).fill(-1);
  const columns = [request.label!];
  let rowCount = 0;
  for await (const table of file.readTables({ columns, categorical: columns })) {
    for (const text of Object.values(table)[0] as (string | null)[]) {
      const row = rowCount++;
      if (text === null) continue;
      const label = normalizeLabel(text);
      if (!indexByLabel.has(label)) indexByLabel.set(label, labels.push(label) - 1);
      labelIndices[row] = indexByLabel.get(label)!;
    }
    if (labels.length > classes.length + MAX_UNKNOWN_LABEL_COUNT)
      throw new Error(`Invalid label ${formatList(columns)}: expected the model's classes. Select another column.`);
  }
  const comparedRows = Int32Array.from(labelIndices.keys()).filter(
    (row) => labelIndices[row] >= 0 && predictedIndices[row] >= 0,
  );
  const misclassifiedRows = comparedRows.filter((row) => labelIndices[row] !== predictedIndices[row]);
  return { labels, labelIndices, comparedCount: comparedRows.length, misclassifiedRows };
}

export async function classifyFile(
  request: ClassifyRequest,
  reportProgress: ProgressCallback,
): Promise<Classification> {
  const model = await readClassifier(request.model);
  const { sheet: _sheet, transpose: _transpose, ...csvOptions } = request.fileOptions;
  const scorer = CsvScorer.predict(model, { ...csvOptions, ...request.predictOptions, proba: true });
  const projector = request.projector && ((await readClassifier(request.projector)) as LDA);
  const collector = new RowCollector(model.classes, projector);
  const file = await openSource(request, "Classifying…", reportProgress);
  const chunks = await Array.fromAsync(scorer.stream(file, (batch) => collector.addBatch(batch)));

  const rows = collector.getRows();
  const predictedCount = rows.classIndices.reduce((count, k) => count + Number(k >= 0), 0);
  const { notes } = scorer;
  const agreement =
    request.label === undefined ? undefined : await compareLabels(request, model, rows.classIndices, reportProgress);
  const unknownLabels = agreement?.labels.slice(model.classes.length) ?? [];
  if (unknownLabels.length > 0) {
    const subject = formatCount(unknownLabels.length, "label");
    notes.push(
      `The file has ${subject} that the model lacks: ${formatList(unknownLabels)}. Those rows count as errors.`,
    );
  }
  return { csv: new Blob(chunks, { type: "text/csv" }), rows, predictedCount, agreement, notes };
}

export interface RowExplanation extends Omit<Explanation<Label>, "contributions"> {
  /** The greatest contributions, by descending magnitude. */
  terms: { feature: string; value: number; contribution: number }[];
  otherCount: number;
  /** The sum of the other contributions. */
  otherContribution: number;
}

const MAX_TERM_COUNT = 10;

/** `values` has null for each missing feature. */
export async function explainRow(request: {
  model: Blob;
  values: (number | null)[];
  columns: readonly string[] | undefined;
}): Promise<RowExplanation> {
  const stored = await readClassifier(request.model);
  const model = request.values.includes(null) ? stored.with({ missing: "marginalize" }) : stored;
  const values = request.values.map((value) => value ?? NaN);
  const { contributions, ...explanation } = model.explain(values);
  const terms = (model.features ?? request.columns ?? [])
    .map((feature, j) => ({ feature, value: values[j], contribution: contributions[j] }))
    .filter(({ contribution }) => contribution !== 0)
    .sort((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
  const otherTerms = terms.splice(MAX_TERM_COUNT);
  const otherContribution = otherTerms.reduce((sum, { contribution }) => sum + contribution, 0);
  return { ...explanation, terms, otherCount: otherTerms.length, otherContribution };
}

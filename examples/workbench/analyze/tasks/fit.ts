// Fits and validates on the pool, and creates the report.
import {
  DiscriminantError,
  LDA,
  QDA,
  type Candidate,
  type CrossValidation,
  type SelectModelOptions,
} from "discriminant";
import type { Dataset } from "discriminant/csv";
import type { ColumnRoles } from "discriminant/files";
import { Pool } from "discriminant/parallel";
import type { ProgressCallback } from "../../jobs/messages.ts";
import { sampleRocCurve, type RocCurve, type RocPoint } from "../roc.ts";
import { createProjection, gatherRows, storeModel, summarizeModel, type ModelSummary } from "./model.ts";
import { openSource, type Source } from "./source.ts";

export type ModelKind = "auto" | "lda" | "qda";

export interface FitRequest extends Source {
  roles: ColumnRoles;
  kind: ModelKind;
  fitOptions: Omit<SelectModelOptions, "weights" | "groups" | "features" | "missing"> & {
    folds?: number;
    seed?: number;
  };
}

/** The held-out scores of two classes. */
export interface Roc {
  /** By log-likelihood ratio, to which a threshold applies. */
  ratioCurve: RocCurve;
  /** By posterior log-odds, to which costs apply. */
  oddsCurve: RocCurve;
  /** Points of `ratioCurve`. */
  points: RocPoint[];
}

export interface HeldOutSummary {
  foldCount: number;
  accuracy: number;
  accuracyInterval: number[];
  balancedAccuracy: number;
  /** Only for two classes. */
  auc?: number;
  /** Absent for many classes. */
  confusion?: number[][];
  roc?: Roc;
}

export interface FitResult {
  model: ModelSummary;
  rowCount: number;
  heldOut?: HeldOutSummary;
  /** Only from automatic selection. */
  candidates?: Candidate[];
}

const MAX_PLOTTED_ROW_COUNT = 2000;
const MAX_TABULATED_CLASS_COUNT = 30;
/** Each fold repeats the whole search. */
const DEFAULT_NESTED_FOLD_COUNT = 5;
/** The log ratio of two positive doubles is less than this, so it replaces an infinite one. */
const MAX_LOG_RATIO = 1500;

async function readDataset(request: FitRequest, reportProgress: ProgressCallback): Promise<Dataset> {
  if (request.roles.columns?.length === 0)
    throw new Error("Invalid columns: expected at least 1, received 0. Select a column.");
  return (await openSource(request, "Reading the rows…", reportProgress)).readDataset(request.roles);
}

/** Returns evenly spaced rows of each class, with a minimum for rare classes. */
function sampleRows(classIndices: Int32Array): number[] {
  const rowsByClass = [...Map.groupBy(classIndices.keys(), (row) => classIndices[row]).values()];
  return rowsByClass.flatMap((rows) => {
    const fraction = Math.max(rows.length / classIndices.length, 0.1 / rowsByClass.length);
    const length = Math.min(rows.length, Math.ceil(fraction * MAX_PLOTTED_ROW_COUNT));
    return Array.from({ length }, (_, i) => rows[Math.floor((i * rows.length) / length)]);
  });
}

/** `priors` is undefined if each fold's model has the class proportions of its own training rows. */
async function createRoc(
  { proba: { data, rows }, fold }: CrossValidation,
  classIndices: Int32Array,
  weights: Float64Array | undefined,
  priors: number[] | undefined,
): Promise<Roc> {
  const { computeRocCurve } = await import("discriminant/report");
  const totalWeights = [0, 0];
  const weightsByFold: number[][] = [];
  classIndices.forEach((k, row) => {
    totalWeights[k] += weights?.[row] ?? 1;
    (weightsByFold[fold[row]] ??= [0, 0])[k] += weights?.[row] ?? 1;
  });
  const logPriorOdds = weightsByFold.map((heldOutWeights) => {
    const [first, second] = priors ?? totalWeights.map((weight, k) => weight - heldOutWeights[k]);
    return Math.log(second / first);
  });
  const createCurve = (getOffset: (row: number) => number): RocCurve => {
    const scores = Float64Array.from({ length: rows }, (_, row) => {
      // With a prior of 0, the difference is NaN: the posteriors do not determine the ratio.
      const score = Math.log(data[2 * row + 1]) - Math.log(data[2 * row]) - getOffset(row) || 0;
      return Math.max(-MAX_LOG_RATIO, Math.min(MAX_LOG_RATIO, score));
    });
    const { thresholds, falsePositives, truePositives } = computeRocCurve(
      scores,
      classIndices.map((k) => Number(k === 1)),
      weights,
    );
    return {
      scores: Float64Array.from(thresholds),
      falsePositives: Float64Array.from(falsePositives),
      truePositives: Float64Array.from(truePositives),
    };
  };
  const ratioCurve = createCurve((row) => logPriorOdds[fold[row]]);
  return { ratioCurve, oddsCurve: createCurve(() => 0), points: sampleRocCurve(ratioCurve) };
}

/** Resolves as `promise`, or adds a note and resolves as undefined if the data does not support that step. */
async function runOptionalStep<T>(name: string, promise: Promise<T>, notes: string[]): Promise<T | undefined> {
  try {
    return await promise;
  } catch (error) {
    if (!(error instanceof DiscriminantError) || ["INVALID_OPTION", "WORKER_FAILED"].includes(error.code)) throw error;
    notes.push(`${name} is omitted. ${error.message}`);
    return undefined;
  }
}

/** Returns the options that come from the file. */
function getRowOptions(
  dataset: Dataset,
): Pick<Dataset, "features" | "weights" | "groups"> & { missing?: "marginalize" } {
  const { features, weights, groups, incomplete } = dataset;
  return { features, weights, groups, missing: incomplete ? "marginalize" : undefined };
}

/** Previews the candidates of an automatic selection during its nested validation, which takes longer. */
export async function fitModel(request: FitRequest, reportProgress: ProgressCallback<Candidate[]>): Promise<FitResult> {
  const dataset = await readDataset(request, reportProgress);
  const { X, y, weights, categories, cellFormat, notes } = dataset;
  const estimator = ({ auto: "auto", lda: LDA, qda: QDA } as const)[request.kind];
  const { folds, seed, ...fitOptions } = request.fitOptions;
  const pool = new Pool();
  const startStep = (text: string): { onProgress(fraction: number): void } => {
    reportProgress({ text, fraction: 0 });
    return { ...getRowOptions(dataset), onProgress: (fraction) => reportProgress({ text, fraction }) };
  };

  const { model: fitted, candidates } =
    estimator === "auto"
      ? await pool.selectModel(X, y, { ...fitOptions, ...startStep("Comparing models…") })
      : { model: await pool.fit(estimator, X, y, { ...fitOptions, ...startStep("Fitting…") }), candidates: undefined };
  reportProgress({ preview: candidates });
  const model = fitted.with({ categories, cellFormat });
  const summary = summarizeModel(model, storeModel(model));
  summary.notes.unshift(...notes);

  const unitCount = dataset.groups ? new Set(dataset.groups).size : X.rows;
  const foldOptions = {
    folds: folds ?? (candidates && Math.max(2, Math.min(DEFAULT_NESTED_FOLD_COUNT, unitCount))),
    seed,
  };
  const stepOptions = startStep(candidates ? "Repeating the comparison in each fold…" : "Measuring the accuracy…");
  const validation = await runOptionalStep(
    "Held-out accuracy",
    pool.crossValidate(estimator, X, y, { ...fitOptions, ...foldOptions, ...stepOptions }),
    summary.notes,
  );

  const indexByClass = new Map(model.classes.map((label, k) => [label, k]));
  // A class whose weights are all 0 is not in the model.
  const classIndices = Int32Array.from(y, (label) => indexByClass.get(label) ?? -1);
  const fitProjector = (): Promise<LDA> =>
    pool.fit(LDA, X, y, { diagonal: fitOptions.diagonal, ...startStep("Projecting…") });
  const projector =
    model.kind === "lda" ? model : await runOptionalStep("The projection", fitProjector(), summary.notes);
  if (projector) {
    const rowIndices = sampleRows(classIndices);
    const blob = projector === model ? summary.blob : storeModel(projector);
    const sampleClassIndices = Int32Array.from(rowIndices, (row) => classIndices[row]);
    summary.projection = createProjection(projector, blob, gatherRows(X, rowIndices), sampleClassIndices);
  }

  const classCount = model.classes.length;
  const heldOut = validation && {
    foldCount: new Set(validation.fold).size,
    accuracy: validation.accuracy,
    accuracyInterval: validation.accuracyInterval,
    balancedAccuracy: validation.balancedAccuracy,
    auc: classCount === 2 ? validation.auc : undefined,
    confusion: classCount <= MAX_TABULATED_CLASS_COUNT ? validation.confusion : undefined,
    roc:
      classCount === 2
        ? await createRoc(validation, classIndices, weights, fitOptions.priors && model.priors)
        : undefined,
  };
  return { model: summary, rowCount: X.rows, heldOut, candidates };
}

/** Returns the HTML report. With the fit's `foldCount`, it has the same folds and the same accuracy. */
export async function createReport(
  request: FitRequest & { foldCount: number | undefined },
  reportProgress: ProgressCallback,
): Promise<Blob> {
  const { analyze, renderHtml } = await import("discriminant/report");
  const dataset = await readDataset(request, reportProgress);
  const { X, y, lines, label, notes } = dataset;
  reportProgress({ text: "Writing the report…", fraction: undefined });
  const { folds: _, ...fitOptions } = request.fitOptions;
  const options = { ...fitOptions, ...getRowOptions(dataset), lines, validation: request.foldCount };
  const analysis = analyze(X, y, { ...options, model: request.kind });
  const html = renderHtml(analysis, { title: `Discriminant analysis of ${label} in ${request.file.name}`, notes });
  return new Blob([html], { type: "text/html" });
}

import { BlockList, concatenateBlocks, type Dataset } from "../csv/dataset.ts";
import type { DatasetSummary } from "../csv/summary.ts";
import { formatIndicatorName } from "../data/one-hot.ts";
import { createRunningFit } from "../drivers/running-fit.ts";
import { TableFile, type ColumnRoles } from "../files/table-file.ts";
import type { Candidate, LDA, QDA } from "../index.ts";
import { escapeControlCharacters } from "../report/content/escape.ts";
import { describeMethod, describeValidation } from "../report/content/findings.ts";
import { formatShape } from "../report/content/format.ts";
import { createCandidateTable } from "../report/content/option-sections.ts";
import { createConfusionTable, createStepTable } from "../report/content/tables.ts";
import type { AnalyzeOptions, Stepwise, Validation } from "../report/index.ts";
import { fitModel, getMethod, getMethodOptions } from "../report/statistics/model.ts";
import { readSample } from "../report/statistics/sample.ts";
import { validateModel } from "../report/statistics/validation.ts";
import { renderParagraphs, renderTable } from "../report/text.ts";
import { openSeekableSource } from "./input.ts";
import { checkDatasetModelSize, checkModelSize, createLimitedConsumer, loadDataset } from "./limits.ts";
import { adaptOptions, getFileOptions, getFitOptions, matchPriorLabels, type Flags } from "./options.ts";
import { getTextWidth, writeJson, writeOutput, writeStdout } from "./output.ts";
import type { ProgressBar } from "./progress.ts";
import { enableWideVectors } from "./wide-vectors.ts";

/** A smaller file is loaded into memory, so that its accuracy is measured by default. */
const MIN_STREAMED_BYTES = 16e6;
/** Above this feature count, a table of unknown length may be smaller than its covariance. */
const MAX_STREAMED_FEATURE_COUNT = 2000;

interface FitResult {
  model: LDA | QDA;
  summary: DatasetSummary;
  /** Held-out performance, or the reason why there is none. */
  validation: Validation | string;
  stepwise?: Stepwise;
  candidates?: Candidate[];
}

/** `discriminant fit` */
export async function runFit([path]: string[], flags: Flags, progress: ProgressBar): Promise<void> {
  const { roles, options } = getFitOptions(flags);
  const source = await openSeekableSource(path, progress);
  const { byteLength } = source.randomAccess;
  enableWideVectors(byteLength);
  const file = new TableFile(source, getFileOptions(flags));
  const isStreamed = byteLength >= MIN_STREAMED_BYTES && !flags.transpose && canStream(roles, options);
  const { out } = flags;
  // The size of a model with selected columns does not follow from the shape of the table.
  const checksModelSize = out !== undefined && !options.stepwise && !options.select;
  const streamed = isStreamed ? await fitStreaming(file, roles, options, checksModelSize) : undefined;
  const result =
    streamed && "model" in streamed
      ? streamed
      : await fitInMemory(
          streamed ?? (await loadDataset(file, roles, options, checksModelSize)),
          options,
          checksModelSize,
          progress,
        );
  progress.clear();

  if (out !== undefined) await writeOutput(out, [`${JSON.stringify(attachFileSettings(result))}\n`]);
  if (flags.json) return writeJson(createJsonSummary(result, options));
  if (out === "-") return void process.stderr.write(`${formatSummary(result, options)}\n`);
  const footer = out === undefined ? "To save the model, add --out MODEL." : `Saved the model to ${out}`;
  await writeStdout([`${formatSummary(result, options)}\n\n${escapeControlCharacters(footer)}\n`]);
}

function canStream(roles: ColumnRoles, options: AnalyzeOptions): boolean {
  const { validation = "none", stepwise, shrinkage, pooling, target } = options;
  const requiresRows =
    validation !== "none" || stepwise || typeof shrinkage === "string" || typeof pooling === "string";
  const isIterated =
    options.robust || options.missing || options.powerTransform || [options.select, options.model].includes("auto");
  return !(requiresRows || isIterated || target === "kurtosis" || roles.groups !== undefined);
}

/**
 * Fits from running moments. Returns `undefined` if the data requires tuning, which is better done on the rows. Returns the
 * dataset if it may be wide, or if incomplete rows must be kept.
 */
async function fitStreaming(
  file: TableFile,
  roles: ColumnRoles,
  options: AnalyzeOptions,
  checksModelSize: boolean,
): Promise<FitResult | Dataset | undefined> {
  const consumer = createLimitedConsumer(options, checksModelSize, (features, size, isPartial) =>
    isPartial || features.length > Math.max(MAX_STREAMED_FEATURE_COUNT, size?.rowCount ?? 0)
      ? undefined
      : createRunningFit(options.model === "qda" ? "qda" : "lda", features, options.diagonal ?? false),
  );
  const { sink, summary } = await file.consumeDataset(roles, consumer);
  if (sink instanceof BlockList) return concatenateBlocks({ sink, summary });
  const { classes } = sink;
  const size = { rowCount: summary.rows, classCount: classes.length };
  if (checksModelSize && classes.length > 1)
    checkModelSize(size, summary.features.length, sink.countVaryingColumns(), options);
  const model = sink.fitModel(getMethodOptions(matchPriorLabels(options, classes[0])));
  if (!model) return undefined;
  const validation = "The file was streamed, so accuracy was not measured. --cv 10 or --cv loo measures it, in memory.";
  return { model, summary, validation };
}

async function fitInMemory(
  dataset: Dataset,
  options: AnalyzeOptions,
  checksModelSize: boolean,
  progress: ProgressBar,
): Promise<FitResult> {
  if (checksModelSize) checkDatasetModelSize(dataset, options);
  const stepwiseModule = options.stepwise ? await import("../report/statistics/stepwise.ts") : undefined;
  const modelOptions = {
    ...adaptOptions(options, dataset),
    selectFeatures: stepwiseModule?.createSelector(options.stepwise),
  };
  const sample = readSample(dataset.X, dataset.y, dataset);
  progress.showStep("Fitting");
  const { model, stepwise, candidates } = fitModel(sample, modelOptions);
  progress.showStep("Measuring accuracy");
  const heldOut = validateModel(sample, model, modelOptions);
  return {
    model,
    summary: dataset,
    stepwise,
    candidates,
    validation: typeof heldOut === "string" ? heldOut : heldOut.validation,
  };
}

/** Returns the model with the levels of each categorical column that it uses, and with the format of the cells. */
function attachFileSettings({ model, summary }: FitResult): LDA | QDA {
  const features = new Set(model.features);
  const usedCategories = Object.entries(summary.categories).filter(([column, levels]) =>
    levels.some((level) => features.has(formatIndicatorName(column, level))),
  );
  return model.with({ categories: Object.fromEntries(usedCategories), cellFormat: summary.cellFormat });
}

function createJsonSummary(
  { model, summary, validation, stepwise, candidates }: FitResult,
  options: AnalyzeOptions,
): object {
  const { label, rows, dropped, leftOut, notes } = summary;
  const { classes, features, warnings } = model;
  const method = getMethod(model, options);
  const accuracy = typeof validation === "string" ? { notes: [...notes, validation] } : { notes, validation };
  return { label, rows, dropped, leftOut, classes, features, method, warnings, stepwise, candidates, ...accuracy };
}

function formatSummary(
  { model, summary, validation, stepwise, candidates }: FitResult,
  options: AnalyzeOptions,
): string {
  const { classes, warnings, means } = model;
  const width = getTextWidth();
  const sentences = [
    `Fitted ${formatShape(summary.rows, means.cols, classes.length)}.`,
    describeMethod(getMethod(model, options), classes),
    ...summary.notes,
    ...warnings.map(({ message }) => message),
  ];
  const parts = [renderParagraphs(sentences, width)];
  if (stepwise) parts.push(renderTable({ caption: "Stepwise selection", ...createStepTable(stepwise) }, width));
  if (candidates?.length)
    parts.push(renderTable({ caption: "Candidates", ...createCandidateTable(candidates, true) }, width));
  if (typeof validation === "string") return [...parts, renderParagraphs([validation], width)].join("\n\n");
  parts.push(renderParagraphs([describeValidation(validation).join(" ")], width));
  return [...parts, renderTable(createConfusionTable(classes, validation), width)].join("\n\n");
}

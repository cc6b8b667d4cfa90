import type { ScoringOptions } from "../csv/options.ts";
import { CsvScorer } from "../csv/scoring.ts";
import type { DiscriminantError } from "../errors/error.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { TableFile } from "../files/table-file.ts";
import { type Fisher, type LDA, type QDA } from "../index.ts";
import { UsageError } from "./errors.ts";
import { openSource } from "./input.ts";
import { readModelFile } from "./model-file.ts";
import { getCsvOptions, getFileOptions, type Flags } from "./options.ts";
import { writeOutput, writeStderr } from "./output.ts";
import type { ProgressBar } from "./progress.ts";

/** `discriminant predict` */
export async function runPredict(operands: string[], flags: Flags, progress: ProgressBar): Promise<void> {
  const model = await readModel(operands, flags);
  if (model.kind === "fisher") throw createKindError("lda or qda", model.kind, "Use project for a Fisher model.");
  const { proba, partial } = flags;
  const scorer = CsvScorer.predict(model, { ...getScoringOptions(flags), proba, partial });
  await scoreFile(scorer, operands[1], flags, progress);
}

/** `discriminant project` */
export async function runProject(operands: string[], flags: Flags, progress: ProgressBar): Promise<void> {
  const model = await readModel(operands, flags);
  if (model.kind === "qda") throw createKindError("lda or fisher", model.kind, "Fit with --model lda.");
  const scorer = CsvScorer.project(model, { ...getScoringOptions(flags), components: flags.components });
  await scoreFile(scorer, operands[1], flags, progress);
}

function createKindError(expected: string, kind: string, hint: string): DiscriminantError {
  return createInvalidValueError("MODEL", expected, kind, { code: "INVALID_MODEL", location: " kind", hint });
}

function getScoringOptions(flags: Flags): ScoringOptions {
  return { ...getCsvOptions(flags), id: flags.id, columns: flags.columns, format: flags.json ? "json" : "csv" };
}

async function readModel([path, dataPath]: string[], { precision }: Flags): Promise<LDA | QDA | Fisher> {
  if (path === "-" && dataPath === "-") throw new UsageError("Only one of MODEL and DATA can be standard input.");
  const context = `${JSON.stringify(path)} is not a model saved by "fit --out" (MODEL comes before DATA)`;
  return (await readModelFile(path, context)).with({ precision });
}

async function scoreFile(scorer: CsvScorer, path: string, flags: Flags, progress: ProgressBar): Promise<void> {
  const { out = "-" } = flags;
  // A progress bar would overwrite rows on the same terminal.
  const writesToTerminal = out === "-" && process.stdout.isTTY;
  const file = new TableFile(openSource(path, writesToTerminal ? undefined : progress), getFileOptions(flags));
  await writeOutput(out, scorer.stream(file));
  progress.clear();
  scorer.notes.forEach(writeStderr);
}

import { basename } from "node:path";
import { TableFile } from "../files/table-file.ts";
import { analyze } from "../report/analyze.ts";
import { escapeControlCharacters } from "../report/content/escape.ts";
import { renderText } from "../report/text.ts";
import { openSeekableSource } from "./input.ts";
import { loadDataset } from "./limits.ts";
import { adaptOptions, getFileOptions, getFitOptions, type Flags } from "./options.ts";
import { getTextWidth, writeJson, writeOutput, writeStdout } from "./output.ts";
import type { ProgressBar } from "./progress.ts";
import { enableWideVectors } from "./wide-vectors.ts";

/** `discriminant report` */
export async function runReport([path]: string[], flags: Flags, progress: ProgressBar): Promise<void> {
  const { roles, options } = getFitOptions(flags);
  const source = await openSeekableSource(path, progress);
  enableWideVectors(source.randomAccess.byteLength);
  const dataset = await loadDataset(new TableFile(source, getFileOptions(flags)), roles, options);
  const { X, y, features, weights, groups, lines, label, notes, dropped, leftOut } = dataset;
  progress.showStep("Analyzing");
  const analysis = analyze(X, y, { ...adaptOptions(options, dataset), features, weights, groups, lines });
  progress.clear();

  const { out, title = `Discriminant analysis of ${label}${path === "-" ? "" : ` in ${basename(path)}`}` } = flags;
  if (out !== undefined) {
    const { renderHtml } = await import("../report/html.ts");
    await writeOutput(out, [renderHtml(analysis, { title, notes })]);
  }
  if (flags.json) return writeJson({ label, dropped, leftOut, notes, ...analysis, figures: undefined });
  if (out === "-") return;
  const text = renderText(analysis, { title, notes, width: getTextWidth(), brief: out !== undefined });
  const footer = out === undefined ? "" : `\nWrote the full report, with plots, to ${escapeControlCharacters(out)}\n`;
  await writeStdout([text + footer]);
}

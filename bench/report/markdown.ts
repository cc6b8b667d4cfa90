import { readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { format } from "prettier";
import type { ResultRow } from "../suite.ts";

/** Formats an aligned Markdown table, omitting columns that are empty in every row. */
export function formatTable(rows: ResultRow[]): Promise<string> {
  const headings = [...new Set(rows.flatMap(({ cells }) => Object.keys(cells)))].filter((heading) =>
    rows.some(({ cells }) => cells[heading]),
  );
  const body = rows.map(({ cells }) => headings.map((heading) => cells[heading] ?? ""));
  const lines = [headings, headings.map(() => "---"), ...body].map((line) => `| ${line.join(" | ")} |`);
  return format(lines.join("\n"), { parser: "markdown" });
}

/** Replaces the text between the markers of section `name` with a table and its command, CPU and software versions. */
export async function writeSection(
  name: string,
  rows: ResultRow[],
  command: string,
  versions: string[],
  documentPath = "docs/performance.md",
): Promise<void> {
  const markdown = readFileSync(documentPath, "utf8");
  const [startMarker, endMarker] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
  if (!markdown.includes(startMarker) || !markdown.includes(endMarker)) {
    throw new Error(`Missing section markers in ${documentPath}: expected ${startMarker} and ${endMarker}.`);
  }
  const caption = `\`${command}\` on ${cpus()[0].model.trim()}, ${cpus().length} cores; ${versions.join(", ")}.`;
  const section = `${startMarker}\n\n${await formatTable(rows)}\n${caption}\n\n`;
  writeFileSync(
    documentPath,
    markdown.slice(0, markdown.indexOf(startMarker)) + section + markdown.slice(markdown.indexOf(endMarker)),
  );
}

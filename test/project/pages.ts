/** Reads the documentation pages and their code blocks. */
import { globSync, readFileSync } from "node:fs";

export interface Snippet {
  page: string;
  /** The nearest preceding heading. */
  heading: string;
  language: string;
  code: string;
}

/** Matches a heading or a whole code block, so that a shell comment is not read as a heading. */
const HEADING_OR_BLOCK_PATTERN = /^#+ ([^\n]*)|^```(\w*)\n(.*?)^```/gms;

export const PAGES = ["README.md", ...globSync("docs/*.md").toSorted()];

export const readPage = (page: string): string => readFileSync(page, "utf8");

export function listHeadings(page: string): string[] {
  return [...readPage(page).matchAll(HEADING_OR_BLOCK_PATTERN)].flatMap(([, heading]) => heading ?? []);
}

/** Returns the code blocks of `page` that have a language other than `text`, in order. */
export function extractSnippets(page: string): Snippet[] {
  const snippets: Snippet[] = [];
  let currentHeading = "";
  for (const [, heading, language, code] of readPage(page).matchAll(HEADING_OR_BLOCK_PATTERN)) {
    currentHeading = heading ?? currentHeading;
    if (language && language !== "text") snippets.push({ page, heading: currentHeading, language, code });
  }
  return snippets;
}

/** Returns the code of the first block in `language` under `heading`. */
export function getSnippetCode(page: string, heading: string, language: string): string {
  const snippet = extractSnippets(page).find((other) => other.heading === heading && other.language === language);
  if (!snippet) throw new Error(`Missing snippet in ${page}: expected a ${language} block under "${heading}".`);
  return snippet.code;
}

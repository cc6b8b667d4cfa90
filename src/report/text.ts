import getDisplayWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { readOptions } from "../data/options.ts";
import type { Analysis } from "./analysis.ts";
import type { ReportOptions, Table } from "./content/document.ts";
import { escapeControlCharacters } from "./content/escape.ts";
import { createReport } from "./content/sections.ts";

/** Options of `renderText`. */
export interface TextOptions extends ReportOptions {
  /** The maximum line width. A wider table is split into blocks of columns. Default: 100. */
  width?: number;
  /** Renders only the findings, the method, the held-out results and the axes. */
  brief?: boolean;
}

const COLUMN_GAP = "  ";
const INDENT = "  ";

/** Renders an analysis as plain text for a terminal. Control characters in labels and names are escaped. */
export function renderText(analysis: Analysis, options: TextOptions = {}): string {
  readOptions(options, ["title", "notes", "width", "brief"], "renderText");
  const { width = 100, brief } = options;
  const { title, subtitle, sections } = createReport(analysis, options, brief);
  const sectionTexts = sections.map(({ title, paragraphs = [], tables = [] }) => {
    const text = renderParagraphs(paragraphs, width - INDENT.length).replace(/^(?=.)/gm, INDENT);
    return `${title}\n${[text, ...tables.map((table) => renderTable(table, width))].filter(Boolean).join("\n\n")}`;
  });
  return `${[`${escapeControlCharacters(title)}\n${subtitle}`, ...sectionTexts].join("\n\n")}\n`;
}

export function renderParagraphs(paragraphs: readonly string[], width: number): string {
  return wrapAnsi(paragraphs.map(escapeControlCharacters).join("\n"), width);
}

/** Renders an indented table with aligned columns. */
export function renderTable({ caption, head, rows, nameColumnCount = 1, note }: Table, width: number): string {
  const cells = [head, ...rows].map((row) => row.map(escapeControlCharacters));
  const widths = head.map((_, j) => cells.reduce((maximum, row) => Math.max(maximum, getDisplayWidth(row[j])), 0));
  const padCell = (cell: string, j: number): string => {
    const padding = " ".repeat(widths[j] - getDisplayWidth(cell));
    return j < nameColumnCount ? cell + padding : padding + cell;
  };
  const rule = widths.map((columnWidth) => "-".repeat(columnWidth));
  const lines = cells.map((row) => row.map(padCell)).toSpliced(1, 0, rule);
  const blocks = splitColumns(widths, nameColumnCount, width).map((columns) =>
    lines.map((line) => (INDENT + columns.map((j) => line[j]).join(COLUMN_GAP)).trimEnd()).join("\n"),
  );
  return [caption && INDENT + caption, blocks.join("\n\n"), note && INDENT + note].filter(Boolean).join("\n");
}

/** Splits column indices into blocks that fit `maxWidth`. Each block repeats the name columns. */
function splitColumns(widths: readonly number[], nameColumnCount: number, maxWidth: number): number[][] {
  const nameColumns = [...widths.keys()].slice(0, nameColumnCount);
  const blocks = [[...nameColumns]];
  for (let j = nameColumnCount; j < widths.length; j++) {
    const block = blocks[blocks.length - 1];
    const blockWidth = [...block, j].reduce((total, column) => total + widths[column] + COLUMN_GAP.length, 0);
    if (block.length > nameColumnCount && blockWidth > maxWidth) blocks.push([...nameColumns, j]);
    else block.push(j);
  }
  return blocks;
}

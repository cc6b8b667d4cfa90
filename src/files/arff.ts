// Weka's Attribute-Relation File Format, dense and sparse.
import type { Batch, ColumnSelector } from "../csv/batch.ts";
import { isNumericText } from "../csv/cells.ts";
import { checkColumnCount, type Layout } from "../csv/layout.ts";
import { parsePlainDecimal } from "../csv/numbers.ts";
import { MAX_INFERRED_LEVEL_COUNT } from "../csv/type-inference.ts";
import { DiscriminantError } from "../errors/error.ts";
import { BatchBuilder } from "./batch-builder.ts";
import type { ReadRequest } from "./batch-reader.ts";
import { createLineError, readLines, type Line } from "./lines.ts";
import { createLayout } from "./value-batch.ts";

interface Attribute {
  readonly name: string;
  readonly isNumeric: boolean;
  /** The declared values of a nominal attribute. */
  readonly levels: readonly string[];
}

/** A quoted string, punctuation, a comment, an unquoted word, or an unclosed quote. */
const TOKEN_PATTERN = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[{},]|%.*|[^\s{},%'"][^\s{},%]*|['"]/g;
const POINT_CODE = 46;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", u001E: "\x1e" };

/** Returns the tokens without commas, which are equivalent to spaces. */
function splitTokens({ text, line }: Line): string[] {
  // The usual data line has only words with single commas between them.
  if (!/[\s{}%'"]|,,|^,|,$/.test(text)) return text.split(",");
  const tokens = (text.match(TOKEN_PATTERN) ?? []).filter((token) => token !== "," && token[0] !== "%");
  if (tokens.includes("'") || tokens.includes('"')) throw createLineError(line, "a quote is not closed.");
  return tokens;
}

function unquoteToken(token: string): string {
  return token[0] === "'" || token[0] === '"'
    ? token.slice(1, -1).replace(/\\(u001E|.)/g, (_, code: string) => ESCAPES[code] ?? code)
    : token;
}

function parseAttribute([keyword, name, type = "", ...rest]: readonly string[], line: number): Attribute {
  const isNumeric = /^(?:numeric|real|integer)$/i.test(type);
  const levels = type === "{" ? rest.filter((token) => token !== "}").map(unquoteToken) : [];
  if (/^@attribute$/i.test(keyword) && (isNumeric || /^(?:\{|string|date)$/i.test(type)))
    return { name: unquoteToken(name), isNumeric, levels };
  throw createLineError(
    line,
    "expected @data, or @attribute with a name and the type numeric, string, date or {levels}.",
  );
}

/** An invalid number stays text, so that column typing reports it. */
function parseValue(token: string, { isNumeric }: Attribute): unknown {
  const value = isNumeric ? parsePlainDecimal(token, POINT_CODE) : NaN;
  if (!Number.isNaN(value)) return value;
  if (token === "?") return null;
  const text = unquoteToken(token);
  return isNumeric && /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(text) ? Number(text) : text;
}

/** Two numeric levels stay one numeric feature, which is equivalent to their indicator. */
function createArffLayout(attributes: readonly Attribute[]): Layout {
  const categoricalIndices = attributes.flatMap(({ levels }, j) =>
    levels.length > 2 && levels.length <= MAX_INFERRED_LEVEL_COUNT && levels.some(isNumericText) ? j : [],
  );
  return { ...createLayout(attributes.map(({ name }) => name)), categoricalIndices };
}

/** An absent value of a sparse row is 0, or the first declared level. */
function getDefaultValue({ isNumeric, levels }: Attribute): number | string {
  return isNumeric ? 0 : (levels[0] ?? NaN);
}

/** Converts the lines after `@data` to rows. */
class DataSection {
  readonly builder: BatchBuilder;
  readonly #attributes: readonly Attribute[];

  constructor(attributes: readonly Attribute[], isSparse: boolean, selectColumns: ColumnSelector) {
    const layout = { ...createArffLayout(attributes), maxRowCount: isSparse ? Infinity : undefined };
    this.builder = new BatchBuilder(layout, selectColumns, { defaultValues: attributes.map(getDefaultValue) });
    this.#attributes = attributes;
  }

  addRow(tokens: readonly string[], line: number): void {
    const [builder, attributes] = [this.builder, this.#attributes];
    if (tokens.at(-1) === "}" && tokens.lastIndexOf("{") > 0)
      throw createLineError(line, "instance weights in braces are not supported. Make them an attribute.");
    builder.startRow(line);
    if (tokens[0] === "{") return this.#addSparseRow(tokens, line);
    if (tokens.length !== attributes.length)
      throw createLineError(
        line,
        `expected ${attributes.length} values, one per attribute, received ${tokens.length}. Quote values that contain spaces.`,
      );
    for (const j of builder.columns) builder.setValue(j, parseValue(tokens[j], attributes[j]));
  }

  #addSparseRow(tokens: readonly string[], line: number): void {
    const attributes = this.#attributes;
    for (let i = 1; i !== tokens.length - 1 || tokens[i] !== "}"; i += 2) {
      const column = /^\d+$/.test(tokens[i] ?? "") ? Number(tokens[i]) : Infinity;
      if (column >= attributes.length || i + 2 >= tokens.length)
        throw createLineError(line, `expected {index value, …} with indices below ${attributes.length}.`);
      this.builder.setValue(column, parseValue(tokens[i + 1], attributes[column]));
    }
  }
}

export async function* readArff(request: ReadRequest): AsyncGenerator<Batch> {
  const attributes: Attribute[] = [];
  let isHeader = true;
  let section: DataSection | undefined;
  for await (const lines of readLines(request)) {
    for (const line of lines) {
      const tokens = splitTokens(line);
      if (tokens.length === 0 || (isHeader && /^@relation\s/i.test(line.text))) continue;
      if (!isHeader) {
        section ??= new DataSection(attributes, tokens[0] === "{", request.selectColumns);
        section.addRow(tokens, line.line);
        if (section.builder.isFull) yield section.builder.takeBatch();
      } else if (/^@data$/i.test(tokens[0])) isHeader = false;
      else checkColumnCount(attributes.push(parseAttribute(tokens, line.line)));
    }
  }
  if (isHeader) throw new DiscriminantError("TOO_FEW_ROWS", "The ARFF file has no @data line.");
  yield (section ?? new DataSection(attributes, false, request.selectColumns)).builder.takeBatch();
}

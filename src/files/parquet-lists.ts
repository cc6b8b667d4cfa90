// Reads a Parquet column of lists of numbers, such as embeddings, a page at a time.
import type { SchemaTree } from "hyparquet/src/index.js";
import type { ValueChunk } from "./columnar.ts";
import type { DecodedPage } from "./parquet-pages.ts";

/** Returns the nodes from `column` to its elements, if it is a list of numbers. */
export function findNumberListPath(column: SchemaTree): SchemaTree[] | undefined {
  const path = [column];
  for (let node = column; node.children.length === 1;) path.push((node = node.children[0]));
  const { type = "", logical_type: logicalType, converted_type: legacyType } = path.at(-1)!.element;
  const isNumeric = /^(?:FLOAT|DOUBLE|U?INT(?!96)|DECIMAL)/.test(logicalType?.type ?? legacyType ?? type);
  const isList = path.length === 1 || (path.length <= 3 && column.element.converted_type === "LIST");
  const repeatedCount = path.filter(({ element }) => element.repetition_type === "REPEATED").length;
  return isNumeric && isList && repeatedCount === 1 ? path : undefined;
}

/** A list, with NaN for each null element. */
type Row = Float64Array | null;

/** Returns the rows of a page. The first continues the previous page's last, unless its repetition level is 0. */
function splitRows(
  { values, definitionLevels, repetitionLevels }: Required<DecodedPage>,
  valueLevel: number,
  elementLevel: number,
): Row[] {
  const { length } = definitionLevels;
  const elements = new Float64Array(length);
  if (values instanceof Float64Array && values.length === length) elements.set(values);
  else
    for (let i = 0, k = 0; i < length; i++)
      elements[i] = definitionLevels[i] === valueLevel ? Number(values[k++]) : NaN;
  const rows: Row[] = [];
  for (let start = 0, end = 0; start < length; start = end) {
    end = repetitionLevels.indexOf(0, start + 1);
    if (end < 0) end = length;
    // An empty or null list has one level and no element.
    const level = definitionLevels[start];
    rows.push(level < elementLevel - 1 ? null : elements.subarray(start, level < elementLevel ? start : end));
  }
  return rows;
}

/** Yields the rows of a column's pages. A row may span pages. */
export async function* assembleLists(
  pages: AsyncIterable<DecodedPage>,
  path: readonly SchemaTree[],
): AsyncGenerator<ValueChunk> {
  // The definition level counts the optional and repeated nodes that are present.
  const valueLevel = path.filter(({ element }) => element.repetition_type !== "REQUIRED").length;
  const elementLevel = valueLevel - (path.at(-1)!.element.repetition_type === "OPTIONAL" ? 1 : 0);
  let pendingRows: Row[] = [];
  for await (const page of pages) {
    const rows = splitRows(page as Required<DecodedPage>, valueLevel, elementLevel);
    if (rows.length === 0) continue;
    if (page.repetitionLevels![0] > 0) rows[0] = Float64Array.from([...(pendingRows.pop() ?? []), ...(rows[0] ?? [])]);
    yield pendingRows;
    pendingRows = rows;
  }
  yield pendingRows;
}

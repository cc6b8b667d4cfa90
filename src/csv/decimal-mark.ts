import type { CellFormat } from "../data/cell-format.ts";
import { DiscriminantError, type Message } from "../errors/error.ts";
import { formatValue } from "../errors/format.ts";
import type { Batch } from "./batch.ts";
import { isNumberUnder, type DecimalMark } from "./numbers.ts";

const SAMPLE_SIZE = 200;

/** The normalized text of a cell that has a point or a comma. */
export interface MarkedCell {
  readonly line: number;
  readonly column: number;
  readonly received: string;
}

/** Returns the mark of the training file, unless this file's format contradicts it. */
function getModelMark(
  { layout, getNumbers }: Batch,
  { decimal, delimiter = "," }: CellFormat,
): DecimalMark | undefined {
  // A typed format writes its numbers with a point. So does a comma-separated file, unless the training file was one.
  const isContradicted = decimal === "," && layout.delimiter === "," && layout.names.length > 1 && delimiter !== ",";
  return getNumbers || isContradicted ? undefined : decimal;
}

/**
 * Returns the mark that more of a batch's `cells` require, or `undefined` if none is a number. A cell such as `1,234` is
 * valid under both marks; if there are only such cells, the model's mark applies.
 */
export function detectDecimalMark(
  batch: Batch,
  cells: Iterable<MarkedCell>,
  modelFormat: CellFormat,
): DecimalMark | undefined {
  const { delimiter, names } = batch.layout;
  const mayGroupByPoint = delimiter === ";" || (modelFormat.decimal === "," && !batch.getNumbers);
  let [pointCount, commaCount] = [0, 0];
  let ambiguousCell: MarkedCell | undefined;
  for (const cell of cells) {
    const allowsPoint = isNumberUnder(cell.received, ".");
    const allowsComma = isNumberUnder(cell.received, ",");
    const isCommaPlausible = allowsComma && (mayGroupByPoint || cell.received.includes(","));
    if (allowsPoint && isCommaPlausible) ambiguousCell ??= cell;
    else if (allowsPoint && !allowsComma) pointCount++;
    else if (isCommaPlausible) commaCount++;
    if (pointCount + commaCount === SAMPLE_SIZE) break;
  }
  if (pointCount + commaCount > 0) return commaCount > pointCount ? "," : ".";
  if (!ambiguousCell) return undefined;
  const modelMark = getModelMark(batch, modelFormat);
  if (modelMark) return modelMark;
  const { line, column, received } = ambiguousCell;
  const message: Message = (formatOption) =>
    `Ambiguous number at line ${line}, column ${formatValue(names[column])}: ${formatValue(received)} ` +
    `has either a decimal mark or a thousands separator. Set ${formatOption("decimal")} to "." or ",".`;
  throw new DiscriminantError("INVALID_OPTION", message, { parameter: "decimal", ...ambiguousCell });
}

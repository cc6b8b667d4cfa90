import { unzipSync } from "fflate";
import Papa from "papaparse";
import readXlsxFile, { type Sheet } from "read-excel-file/universal";
import type { Batch } from "../csv/batch.ts";
import { detectLayout, type Layout } from "../csv/layout.ts";
import { addErrorContext, DiscriminantError } from "../errors/error.ts";
import { formatValue, formatValues } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { BatchBuilder } from "./batch-builder.ts";
import { createSizeError, readAllBytes } from "./bytes.ts";
import type { FileOptions, ReadRequest } from "./batch-reader.ts";
import { formatCell } from "./value-batch.ts";

/** About ten million cells. The library holds a workbook's XML in memory. */
const MAX_EXPANDED_BYTES = 2 ** 29;
const HEAD_ROW_COUNT = 250;

/** Reads only the archive's directory. */
function checkArchive(bytes: ArrayBuffer): void {
  const names: string[] = [];
  let byteCount = 0;
  unzipSync(new Uint8Array(bytes), {
    filter: ({ name, originalSize }) => (names.push(name), (byteCount += originalSize), false),
  });
  if (!names.includes("xl/workbook.xml")) {
    const message = `The file is a ZIP archive of ${formatValues(names, 3)}, not an xlsx workbook. Extract the table, or save it as xlsx.`;
    throw new DiscriminantError("SHAPE_MISMATCH", message, { parameter: "source", received: "ZIP" });
  }
  if (byteCount > MAX_EXPANDED_BYTES)
    throw createSizeError("The decompressed workbook", MAX_EXPANDED_BYTES, "Save the sheet as CSV.");
}

/** Titles and the header are found as in the sheet's CSV export. */
function detectSheetLayout({ data }: Sheet, options: FileOptions): Layout {
  const head = data.slice(0, HEAD_ROW_COUNT + (options.skip ?? 0));
  const length = head.reduce((maxLength, row) => Math.max(maxLength, row.length), 0);
  const rows = head.map((row) => Array.from({ length }, (_, j) => formatCell(row[j]).replace(/[\r\n]+/g, " ")));
  return detectLayout(Papa.unparse(rows, { delimiter: "\t", newline: "\n" }), { ...options, delimiter: "\t" });
}

function selectSheet(sheets: Sheet[], { options, selectColumns }: ReadRequest): Sheet {
  const names = sheets.map(({ sheet }) => sheet);
  const { sheet: requested } = options;
  if (requested !== undefined) {
    const index =
      typeof requested === "string" ? names.findIndex((name) => name.toLowerCase() === requested.toLowerCase()) : -1;
    const sheet = sheets[index] ?? sheets[Number(requested) - 1];
    if (sheet) return sheet;
    throw createInvalidValueError("sheet", `one of ${formatValues(names, 12)}, or its number from 1`, requested);
  }
  // If no sheet matches, the error describes the longest.
  const filledSheets = sheets.filter(({ data }) => data.length > 0).sort((a, b) => b.data.length - a.data.length);
  if (filledSheets.length <= 1) return filledSheets[0] ?? sheets[0];
  const errors: unknown[] = [];
  const matchingSheets = filledSheets.filter((sheet) => {
    try {
      return selectColumns(detectSheetLayout(sheet, options));
    } catch (error) {
      return void errors.push(error);
    }
  });
  if (matchingSheets.length === 1) return matchingSheets[0];
  if (matchingSheets.length === 0)
    throw addErrorContext(
      `None of the sheets ${formatValues(names, 12)} has the needed columns. In ${formatValue(filledSheets[0].sheet)}`,
      errors[0],
    );
  throw createInvalidValueError(
    "sheet",
    `one of ${formatValues(
      matchingSheets.map(({ sheet }) => sheet),
      12,
    )}`,
    undefined,
    { hint: "Each of them has a table with the needed columns." },
  );
}

export async function* readXlsx(request: ReadRequest): AsyncGenerator<Batch> {
  const bytes = await readAllBytes(request.chunks, request.randomAccess);
  checkArchive(bytes);
  // A chart sheet has no data.
  const sheets = (await readXlsxFile(bytes)).map(({ sheet, data = [] }) => ({ sheet, data }));
  const sheet = selectSheet(sheets, request);
  const { data } = sheet;
  const layout = { ...detectSheetLayout(sheet, request.options), maxRowCount: data.length };
  const builder = new BatchBuilder(layout, request.selectColumns);
  let [emptyRowCount, previousLine] = [0, layout.dataLine - 1];
  for (let line = layout.dataLine; line <= data.length; line++) {
    const row = data[line - 1];
    if (row.every((value) => value === null)) continue;
    emptyRowCount += line - previousLine - 1;
    builder.startRow((previousLine = line));
    for (let j = 0; j < Math.min(row.length, layout.names.length); j++)
      if (row[j] !== null) builder.setValue(j, row[j]);
    if (builder.isFull) yield builder.takeBatch();
  }
  yield Object.assign(builder.takeBatch(), { emptyRowCount });
}

// The fast path for regular text: one pass finds the fields and parses the numbers, and allocates no string.
import type { Batch } from "./batch.ts";
import type { Layout } from "./layout.ts";
import { divideByPowerOfTen } from "./numbers.ts";
import { sliceText } from "./slice-text.ts";

const [LINE_FEED, SPACE, QUOTE, PLUS, MINUS, ZERO, LOWERCASE_E, DELETE] = [10, 32, 34, 43, 45, 48, 101, 127];
const LOWERCASE_BIT = 32;
/** Above this column count, the cache cannot hold a line of each column, so numbers are stored by row. */
const MAX_COLUMN_MAJOR_COUNT = 1024;

/** The memory of a file's batches. Fresh memory for each would cost a page fault per 4 kB. */
export class IndexBuffers {
  codes = new Uint8Array(0);
  offsets = new Int32Array(0);
  numbers = new Float64Array(0);

  reserveCells(cellCount: number): void {
    if (cellCount <= this.numbers.length) return;
    const capacity = cellCount + (cellCount >> 2);
    [this.offsets, this.numbers] = [new Int32Array(capacity + 1), new Float64Array(capacity)];
  }

  /** Returns the character codes of `text`, with DELETE for each that is not ASCII. */
  encodeCodes(text: string): Uint8Array {
    const { length } = text;
    if (length > this.codes.length) this.codes = new Uint8Array(length + (length >> 2));
    const codes = this.codes.subarray(0, length);
    if (new TextEncoder().encodeInto(text, codes).read < length)
      for (let i = 0; i < length; i++) codes[i] = Math.min(text.charCodeAt(i), DELETE);
    return codes;
  }
}

class IndexedBatch implements Batch {
  readonly layout: Layout;
  readonly lines: readonly number[];
  readonly #text: string;
  /** Field k, in row-major order, starts at `#offsets[k]` and ends one character before the next. */
  readonly #offsets: Int32Array;
  /** The values under `#markCode`; NaN for a field that needs the general parser. */
  readonly #numbers: Float64Array;
  readonly #rowStride: number;
  readonly #columnStride: number;
  readonly #markCode: number;
  readonly #hasMark: Uint8Array;

  constructor(layout: Layout, lines: readonly number[], text: string, { offsets, numbers }: IndexBuffers) {
    [this.layout, this.lines, this.#text] = [layout, lines, text];
    [this.#offsets, this.#numbers] = [offsets, numbers];
    const columnCount = layout.names.length;
    [this.#rowStride, this.#columnStride] = columnCount > MAX_COLUMN_MAJOR_COUNT ? [columnCount, 1] : [1, lines.length];
    this.#hasMark = new Uint8Array(columnCount);
    // A wrong guess costs only time.
    this.#markCode = (layout.delimiter !== "," && /\d,\d/.test(text.slice(0, 2 ** 12)) ? "," : ".").charCodeAt(0);
  }

  getCell(row: number, column: number): string {
    const field = row * this.layout.names.length + column;
    const start = this.#offsets[field];
    const quoteLength = this.#text.charCodeAt(start) === QUOTE ? 1 : 0;
    return sliceText(this.#text, start + quoteLength, this.#offsets[field + 1] - 1 - quoteLength);
  }

  copyPlainDecimals(column: number, markCode: number, target: Float64Array): boolean {
    if (markCode !== this.#markCode && this.#hasMark[column]) return false;
    const numbers = this.#numbers;
    const rowCount = this.lines.length;
    const rowStride = this.#rowStride;
    for (let i = 0, k = column * this.#columnStride; i < rowCount; i++, k += rowStride) target[i] = numbers[k];
    return true;
  }

  /** Indexes the line `row`, after those before it. Returns false if it is not regular. */
  indexLine(codes: Uint8Array, row: number, delimiterCode: number): boolean {
    const offsets = this.#offsets;
    const numbers = this.#numbers;
    const hasMark = this.#hasMark;
    const markCode = this.#markCode;
    const columnStride = this.#columnStride;
    const rowOffset = row * this.#rowStride;
    const columnCount = hasMark.length;
    let field = row * columnCount;
    let offset = offsets[field];
    let hasValue = false;
    for (let column = 0; column < columnCount; column++) {
      let code = codes[offset];
      const isQuoted = code === QUOTE;
      if (isQuoted) code = codes[++offset];
      const endCode = isQuoted ? QUOTE : delimiterCode;
      hasValue ||= code > SPACE && code < DELETE && code !== endCode;

      // Signs are random, so they are handled without a branch.
      const signLength = +(code === MINUS);
      const digitStart = (offset += signLength);
      let significand = 0;
      let lowBits = 0;
      let markOffset = -1;
      for (; ; offset++) {
        const digit = (code = codes[offset]) - ZERO;
        if (digit >>> 0 < 10) {
          significand = significand * 10 + digit;
          lowBits = (Math.imul(lowBits, 10) + digit) | 0;
        } else if (code === markCode && markOffset < 0) markOffset = offset;
        else break;
      }
      let isNumber = offset - digitStart > (markOffset < 0 ? 0 : 1);
      let power = markOffset < 0 ? 0 : offset - markOffset - 1;
      if (isNumber && (code | LOWERCASE_BIT) === LOWERCASE_E) {
        const signCode = codes[++offset];
        const exponentStart = signCode === MINUS || signCode === PLUS ? ++offset : offset;
        let exponent = 0;
        for (; ((code = codes[offset]) - ZERO) >>> 0 < 10; offset++) exponent = (exponent * 10 + code - ZERO) | 0;
        isNumber = offset > exponentStart && offset <= exponentStart + 3;
        power += signCode === MINUS ? exponent : -exponent;
      }
      isNumber &&= code === endCode || code === LINE_FEED;
      if (markOffset >= 0) hasMark[column] = 1;
      numbers[column * columnStride + rowOffset] = isNumber
        ? (1 - 2 * signLength) *
          (power === 0 && significand < 2 ** 53 ? significand : divideByPowerOfTen(significand, lowBits, power))
        : NaN;

      while (code !== endCode && code !== LINE_FEED) code = codes[++offset];
      if (isQuoted) code = code === QUOTE ? codes[++offset] : -1;
      offsets[++field] = ++offset;
      if (code !== (column === columnCount - 1 ? LINE_FEED : delimiterCode)) return false;
    }
    return hasValue;
  }
}

/**
 * Returns the rows of `text`, which ends with `\n`, if each line is regular: it has one field per column, some visible
 * ASCII value, and no quote or line break inside quotes. Any other text is left to the CSV library. The batch is
 * valid until `buffers` are used again.
 */
export function indexRows(
  text: string,
  layout: Layout,
  firstLine: number,
  buffers = new IndexBuffers(),
): Batch | undefined {
  // Any other delimiter may be part of a number, or have no ASCII code.
  if (!text.endsWith("\n") || !/^[\t ,;:|^~]$/.test(layout.delimiter)) return undefined;
  const lines: number[] = [];
  for (let offset = 0; (offset = text.indexOf("\n", offset) + 1) > 0;) lines.push(firstLine + lines.length);
  if (lines.length * layout.names.length > text.length) return undefined;
  buffers.reserveCells(lines.length * layout.names.length);
  const batch = new IndexedBatch(layout, lines, text, buffers);
  const [codes, delimiterCode] = [buffers.encodeCodes(text), layout.delimiter.charCodeAt(0)];
  for (let row = 0; row < lines.length; row++) if (!batch.indexLine(codes, row, delimiterCode)) return undefined;
  return batch;
}

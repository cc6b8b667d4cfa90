// The syntax of numbers in cells.

export type DecimalMark = "." | ",";

/** A number under each decimal mark. Thousands may be grouped by the other mark, a space or an apostrophe. */
const NUMBER_PATTERNS = {
  ".": /^[+\-−]?(?:(?:\d+|[1-9]\d{0,2}(?:[,\s'’]\d{3})+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i,
  ",": /^[+\-−]?(?:(?:\d+|[1-9]\d{0,2}(?:[.\s'’]\d{3})+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?$/i,
};
const GROUPING_PATTERNS = { ".": /[,\s'’]/g, ",": /[.\s'’]/g };

/** Every power of ten that is an exact double. */
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
/** Below this, the rounding errors of a significand sum to less than 2³¹. */
const MAX_SIGNIFICAND = 1e22;
/** Veltkamp's constant, which splits a double into two halves whose products are exact. */
const SPLITTER = 2 ** 27 + 1;
const [MINUS_CODE, ZERO_CODE] = [45, 48];

export function isNumberUnder(text: string, mark: DecimalMark): boolean {
  return NUMBER_PATTERNS[mark].test(text);
}

/** Returns the value of normalized text, or NaN unless it is a finite number under `mark`. */
export function parseNumber(text: string, mark: DecimalMark): number {
  if (!isNumberUnder(text, mark)) return NaN;
  let value = mark === "." ? Number(text) : NaN;
  if (Number.isNaN(value))
    value = Number(text.replace(GROUPING_PATTERNS[mark], "").replace(",", ".").replace("−", "-"));
  return Number.isFinite(value) ? value : NaN;
}

/** As `parseNumber`, but a decimal point is accepted under either mark. For labels and option values. */
export function parseNumberLeniently(text: string, mark: DecimalMark): number {
  return parseNumber(text, isNumberUnder(text, mark) ? mark : ".");
}

/**
 * Returns an integer divided by 10^`power` and rounded as `Number` does, or NaN where that takes the general parser.
 * `significand` is the integer as accumulated in floating point, and `lowBits` is its exact value modulo 2³².
 */
export function divideByPowerOfTen(significand: number, lowBits: number, power: number): number {
  if (power >>> 0 >= POWERS_OF_TEN.length) return NaN;
  const divisor = POWERS_OF_TEN[power];
  // The quotient of two exact operands is correctly rounded.
  return significand < 2 ** 53 ? significand / divisor : divideLongInteger(significand, lowBits, divisor);
}

function divideLongInteger(significand: number, lowBits: number, divisor: number): number {
  if (significand > MAX_SIGNIFICAND) return NaN;
  const quotient = significand / divisor;
  const quotientHigh = SPLITTER * quotient - (SPLITTER * quotient - quotient);
  const divisorHigh = SPLITTER * divisor - (SPLITTER * divisor - divisor);
  const quotientLow = quotient - quotientHigh;
  const divisorLow = divisor - divisorHigh;
  // Dekker's product: quotient × divisor is exactly product + productError.
  const product = quotient * divisor;
  const productError =
    quotientHigh * divisorHigh -
    product +
    quotientHigh * divisorLow +
    quotientLow * divisorHigh +
    quotientLow * divisorLow;
  const correction = (significand - product - productError + ((lowBits - (significand | 0)) | 0)) / divisor;
  // The exact quotient lies between these two sums, so if they round alike, it does too.
  const value = quotient + correction * (1 + 1e-9);
  return value === quotient + correction * (1 - 1e-9) ? value : NaN;
}

/** Parses the common form, `-12.345`. Returns NaN for text that needs `parseNumber`. */
export function parsePlainDecimal(text: string, markCode: number): number {
  const digitStart = text.charCodeAt(0) === MINUS_CODE ? 1 : 0;
  let significand = 0;
  let lowBits = 0;
  let markIndex = -1;
  for (let i = digitStart; i < text.length; i++) {
    const code = text.charCodeAt(i);
    const digit = code - ZERO_CODE;
    if (digit >>> 0 < 10) {
      significand = significand * 10 + digit;
      lowBits = (Math.imul(lowBits, 10) + digit) | 0;
    } else if (code === markCode && markIndex < 0) markIndex = i;
    else return NaN;
  }
  if (text.length - digitStart === (markIndex < 0 ? 0 : 1)) return NaN;
  const value = divideByPowerOfTen(significand, lowBits, markIndex < 0 ? 0 : text.length - 1 - markIndex);
  return digitStart > 0 ? -value : value;
}

// The reader of stored and imported JSON. Each function checks a field's shape before it allocates for it.
import { DiscriminantError, type ErrorDetails } from "../errors/error.ts";
import { formatValue } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { isLabel } from "./labels.ts";
import { MAX_JSON_NUMBER_COUNT } from "./limits.ts";
import { sumValues, type Matrix } from "./matrix.ts";
import { isList, isRecord, type Label } from "./types.ts";

/** The length of the longest string in V8. */
const MAX_JSON_BYTE_LENGTH = 2 ** 29 - 24;

/** Throws TOO_LARGE unless a document of `received` bytes can be decoded. */
export function checkJsonByteLength(received: number): void {
  if (received <= MAX_JSON_BYTE_LENGTH) return;
  const message = `Cannot read the JSON: expected at most ${MAX_JSON_BYTE_LENGTH} bytes, received ${received}.`;
  throw new DiscriminantError("TOO_LARGE", message, { expected: MAX_JSON_BYTE_LENGTH, received });
}

/** The key `format` of each kind of document. */
export const MODEL_FORMAT = "discriminant-model";
export const STATS_FORMAT = "discriminant-stats";
export const PIPELINE_FORMAT = "discriminant-sklearn";

export type JsonObject = Record<string, unknown>;
/** Reads the field at `path`. */
export type FieldReader<T> = (value: unknown, path: string) => T;

/** The reason why a document is invalid. `parseWithErrorContext` converts it to a DiscriminantError. */
class SchemaValidationError extends Error {
  details: ErrorDetails = {};
}

export function assertValid(condition: unknown, reason: string): asserts condition {
  if (!condition) throw new SchemaValidationError(reason);
}

/** Asserts `condition`, with the reason "expected <expected> at <path>, received <value>". */
export function assertField(condition: unknown, path: string, expected: string, value: unknown): asserts condition {
  if (condition) return;
  const error = new SchemaValidationError(`expected ${expected} at ${path}, received ${formatValue(value)}`);
  error.details = createInvalidValueError(path, expected, value).details;
  throw error;
}

/** Runs `parse`. A fault that it finds in the document is thrown as INVALID_MODEL, between `context` and `hint`. */
export function parseWithErrorContext<T>(context: string, hint: string, parse: () => T): T {
  try {
    return parse();
  } catch (cause) {
    if (cause instanceof SchemaValidationError)
      throw new DiscriminantError("INVALID_MODEL", `${context}: ${cause.message}. ${hint}`, cause.details);
    const unchangedCodes = ["INVALID_MODEL", "WASM_UNAVAILABLE", "TOO_LARGE"];
    if (!(cause instanceof DiscriminantError) || unchangedCodes.includes(cause.code)) throw cause;
    throw new DiscriminantError("INVALID_MODEL", `${context}. ${cause.message}`, { ...cause.details, cause });
  }
}

export function readObject(value: unknown, path: string): JsonObject {
  assertField(isRecord(value), path, "an object", value);
  return value;
}

/** Returns UTF-8 bytes as text, and any other input unchanged. */
export function decodeText(input: unknown): unknown {
  if (!(ArrayBuffer.isView(input) || input instanceof ArrayBuffer)) return input;
  checkJsonByteLength(input.byteLength);
  return new TextDecoder().decode(input as ArrayBuffer);
}

/** Reads an object that is already parsed, or JSON text, or the UTF-8 bytes of that text. */
export function readDocument(input: unknown, path = "the top level"): JsonObject {
  assertValid(!(input instanceof Promise), "received a Promise, which must be awaited");
  const text = decodeText(input);
  let document = text;
  try {
    if (typeof text === "string") document = JSON.parse(text.trimStart());
  } catch {
    throw new SchemaValidationError(
      `the text that starts with ${formatValue((text as string).slice(0, 24))} is truncated, or is not JSON in UTF-8`,
    );
  }
  return readObject(document, path);
}

/** Checks the keys `format` and `version`. Returns the version, which is at most `maxVersion`. */
export function readFormatVersion({ format, version }: JsonObject, expectedFormat: string, maxVersion: number): number {
  readKeyword(format, "format", [expectedFormat]);
  const received = readInteger(version, "version", 1, Infinity);
  if (received <= maxVersion) return received;
  const message = `Unsupported format version ${received}: this release reads up to version ${maxVersion}. Upgrade discriminant.`;
  throw new DiscriminantError("INVALID_MODEL", message, { expected: maxVersion, received });
}

function readList(value: unknown, path: string, length?: number): ArrayLike<unknown> {
  assertField(isList(value), path, "an array", value);
  const isValidLength = length === undefined ? value.length <= MAX_JSON_NUMBER_COUNT : value.length === length;
  if (!isValidLength) assertField(false, path, `${length ?? `at most ${MAX_JSON_NUMBER_COUNT}`} entries`, value.length);
  return value;
}

export function readArray(value: unknown, path: string, length?: number): unknown[] {
  return Array.from(readList(value, path, length));
}

/** Reads each entry of an array, including holes. */
export function readEntries<T>(
  value: unknown,
  path: string,
  length: number | undefined,
  readEntry: FieldReader<T>,
): T[] {
  return Array.from(readList(value, path, length), (entry, i) => readEntry(entry, `${path}[${i}]`));
}

export function readNumber(value: unknown, path: string, minimum = -Infinity, maximum = Infinity): number {
  assertField(typeof value === "number" && Number.isFinite(value), path, "a finite number", value);
  assertField(value >= minimum && value <= maximum, path, `a number in [${minimum}, ${maximum}]`, value);
  return value;
}

export function readPositiveNumber(value: unknown, path: string): number {
  assertField(readNumber(value, path) > 0, path, "a positive number", value);
  return value as number;
}

export function readInteger(value: unknown, path: string, minimum: number, maximum: number): number {
  assertField(Number.isInteger(readNumber(value, path, minimum, maximum)), path, "an integer", value);
  return value as number;
}

export function readString(value: unknown, path: string): string {
  assertField(typeof value === "string", path, "a string", value);
  return value;
}

export function readKeyword<const T>(value: unknown, path: string, keywords: readonly T[]): T {
  assertField(keywords.includes(value as T), path, keywords.map(formatValue).join(" or "), value);
  return value as T;
}

/** The string "-0" is negative zero. */
function copyNumbers(entries: ArrayLike<unknown>, path: string, target: Float64Array, offset: number): void {
  // A finite sum proves that every value is finite.
  if (entries instanceof Float64Array && Number.isFinite(sumValues(entries))) return target.set(entries, offset);
  for (let j = 0; j < entries.length; j++) {
    const entry = entries[j];
    if (Number.isFinite(entry)) target[offset + j] = entry as number;
    else target[offset + j] = entry === "-0" ? -0 : readNumber(entry, `${path}[${j}]`);
  }
}

export function readVector(value: unknown, path: string, length?: number): Float64Array {
  const entries = readList(value, path, length);
  const vector = new Float64Array(entries.length);
  copyNumbers(entries, path, vector, 0);
  return vector;
}

export function readPositiveVector(value: unknown, path: string, length: number): Float64Array {
  const vector = readVector(value, path, length);
  const index = vector.findIndex((element) => element <= 0);
  assertField(index < 0, `${path}[${index}]`, "a positive number", vector[index]);
  return vector;
}

/** Reads rows of length `getLength(i)`, zero-padded to `columnCount`. */
function readPaddedRows(
  entries: unknown[],
  path: string,
  columnCount: number,
  getLength: (row: number) => number,
): Float64Array {
  const rows = entries.map((row, i) => readList(row, `${path}[${i}]`, getLength(i)));
  const elementCount = rows.length * columnCount;
  assertValid(elementCount <= 2 * MAX_JSON_NUMBER_COUNT, `${path} has more than ${MAX_JSON_NUMBER_COUNT} numbers`);
  const data = new Float64Array(elementCount);
  rows.forEach((row, i) => copyNumbers(row, `${path}[${i}]`, data, i * columnCount));
  return data;
}

/** Reads an array of rows of equal length. A dimension that is not set is taken from the data. */
export function readRows(value: unknown, path: string, rowCount?: number, columnCount?: number): Matrix {
  const entries = readArray(value, path, rowCount);
  const cols = columnCount ?? readList(entries[0], `${path}[0]`).length;
  return { data: readPaddedRows(entries, path, cols, () => cols), rows: entries.length, cols };
}

/** Reads a Cholesky factor from the rows of its lower triangle. */
export function readTriangle(value: unknown, path: string, size: number): Float64Array {
  const factor = readPaddedRows(readArray(value, path, size), path, size, (i) => i + 1);
  for (let i = 0; i < size; i++) readPositiveNumber(factor[i * (size + 1)], `${path}[${i}][${i}]`);
  return factor;
}

/** Reads distinct column names. `null` and an absent key give undefined. */
export function readNames(value: unknown, path: string, columnCount?: number): string[] | undefined {
  if (value === null || value === undefined) return undefined;
  const names = readEntries(value, path, columnCount, readString);
  assertValid(new Set(names).size === names.length, `${path} has a duplicate name`);
  return names;
}

/** Reads labels that must be sorted, distinct and of one type. */
export function readSortedLabels(value: unknown, path: string): Label[] {
  const labels = readEntries(value, path, undefined, (label, entryPath) => {
    assertField(isLabel(label), entryPath, "a label", label);
    return label;
  });
  const isSorted = labels.every((label, k) => k === 0 || (typeof label === typeof labels[0] && label > labels[k - 1]));
  assertValid(isSorted, `the labels in ${path} are not sorted, distinct and of one type`);
  return labels;
}

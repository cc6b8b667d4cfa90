import { formatValues } from "../errors/format.ts";
import { createInvalidValueError, createLengthError } from "../errors/invalid.ts";
import { convertBigInt, isList, type IndexArray, type Label } from "./types.ts";

const BYTE_VALUE_COUNT = 256;

export interface EncodedLabels<L extends Label> {
  /** The distinct labels, sorted. */
  readonly classes: readonly L[];
  /** Each row's index in `classes`. */
  readonly classIndices: IndexArray;
}

/** Orders numbers by value, strings by code unit, and false before true. */
export function compareLabels(a: Label, b: Label): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function isLabel(value: unknown): value is Label {
  return typeof value === "string" ? value !== "" : typeof value === "boolean" || Number.isFinite(value);
}

/** Returns the label of one row, which must have the type of `otherLabel`. −0 becomes 0, and a safe bigint a number. */
export function readLabel(rawValue: unknown, row: number, otherLabel: Label | undefined, parameter = "y"): Label {
  const value = convertBigInt(rawValue);
  if (isLabel(value) && (otherLabel === undefined || typeof value === typeof otherLabel))
    return value === 0 ? 0 : value;
  const expected = isLabel(value)
    ? `a ${typeof otherLabel}, like the other labels`
    : "a non-empty string, a finite number or a boolean";
  throw createInvalidValueError(parameter, expected, value, { code: "INVALID_LABEL", location: ` at row ${row}`, row });
}

export function checkLabelList(labels: unknown, rowCount: number): asserts labels is ArrayLike<unknown> {
  if (!isList(labels))
    throw createInvalidValueError("y", "an array with one label per row", labels, { code: "INVALID_LABEL" });
  if (labels.length !== rowCount) throw createLengthError("y", rowCount, labels.length, "row");
}

/** Returns the index of `label` in `classes`. Throws if it is not a class. */
export function findClassIndex(classes: readonly Label[], label: unknown, parameter: string): number {
  const index = classes.indexOf(label as Label);
  if (index >= 0) return index;
  const expected = `one of the classes ${formatValues(classes)}`;
  throw createInvalidValueError(parameter, expected, label, {
    code: "INVALID_LABEL",
    label: isLabel(label) ? label : undefined,
  });
}

/** Returns the index in `classes` of each of `labels`, or −1. Both lists are sorted. */
export function findClassIndices(classes: readonly Label[], labels: readonly Label[]): number[] {
  let index = 0;
  return labels.map((label) => {
    while (index < classes.length && classes[index] < label) index++;
    return classes[index] === label ? index : -1;
  });
}

/** Replaces each index by `newIndices[index]`, in place. */
export function remapIndices<T extends IndexArray>(indices: T, newIndices: readonly number[]): T {
  for (let i = 0; i < indices.length; i++) indices[i] = newIndices[indices[i]];
  return indices;
}

/** Encodes labels without a hash map if all are integers in [0, 255]. */
function encodeByteLabels(labels: ArrayLike<unknown>): EncodedLabels<number> | undefined {
  const classIndices = new Uint8Array(labels.length);
  const isPresent = new Uint8Array(BYTE_VALUE_COUNT);
  let upperBound = 0;
  for (let i = 0; i < classIndices.length; i++) {
    const label = labels[i];
    if (typeof label !== "number" || (label & 255) !== label) return undefined;
    classIndices[i] = label;
    isPresent[label] = 1;
    upperBound |= label;
  }
  const classes: number[] = [];
  const ranks: number[] = [];
  for (let label = 0; label <= upperBound; label++) {
    ranks.push(classes.length);
    if (isPresent[label]) classes.push(label);
  }
  if (classes.at(-1) !== classes.length - 1) remapIndices(classIndices, ranks);
  return { classes, classIndices };
}

function encodeHashedLabels(labels: ArrayLike<unknown>, parameter: string): EncodedLabels<Label> {
  let classIndices: IndexArray = new Uint8Array(labels.length);
  const distinctLabels: Label[] = [];
  const indexByLabel = new Map<unknown, number>();
  for (let i = 0; i < labels.length; i++) {
    const label = convertBigInt(labels[i]);
    let index = indexByLabel.get(label);
    if (index === undefined) {
      index = distinctLabels.push(readLabel(label, i, distinctLabels[0], parameter)) - 1;
      indexByLabel.set(label, index);
      if (index === BYTE_VALUE_COUNT) classIndices = new Int32Array(classIndices);
    }
    classIndices[i] = index;
  }
  const classes = distinctLabels.toSorted(compareLabels);
  classes.forEach((label, rank) => indexByLabel.set(label, rank));
  const ranks = distinctLabels.map((label) => indexByLabel.get(label)!);
  if (ranks.some((rank, index) => rank !== index)) remapIndices(classIndices, ranks);
  return { classes, classIndices };
}

/** Checks each label, and numbers the classes in sorted order. */
export function encodeLabels<L extends Label>(labels: ArrayLike<L>, parameter = "y"): EncodedLabels<L> {
  return (encodeByteLabels(labels) ?? encodeHashedLabels(labels, parameter)) as EncodedLabels<L>;
}

/** Returns a function that writes the labels of `count` class indices, from `indices[offset]`, at `labels[start]`. */
export function createLabelDecoder<L>(
  labels: L[],
  classes: readonly L[],
): (indices: Int32Array, offset: number, count: number, start: number) => void {
  return (indices, offset, count, start) => decodeLabels(labels, classes, indices, offset, count, start);
}

/** Unrolled by four, with `| 0` in place of overflow checks, which is faster in V8. */
function decodeLabels<L>(
  labels: L[],
  classes: readonly L[],
  indices: Int32Array,
  offset: number,
  count: number,
  start: number,
): void {
  const end = (start + count) | 0;
  for (start |= 0, offset |= 0; ((start + 3) | 0) < end; start = (start + 4) | 0, offset = (offset + 4) | 0) {
    labels[start] = classes[indices[offset]];
    labels[(start + 1) | 0] = classes[indices[(offset + 1) | 0]];
    labels[(start + 2) | 0] = classes[indices[(offset + 2) | 0]];
    labels[(start + 3) | 0] = classes[indices[(offset + 3) | 0]];
  }
  while (start < end) labels[start++] = classes[indices[offset++]];
}

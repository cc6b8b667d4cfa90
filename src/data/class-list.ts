// Classes that the user lists in any order, with per-class values in the same order.
import { createInvalidValueError, createLengthError } from "../errors/invalid.ts";
import { encodeLabels } from "./labels.ts";
import { gatherRows } from "./matrix.ts";
import { readMatrix } from "./matrix-input.ts";
import { readFeatures } from "./options.ts";
import { isList, type Label } from "./types.ts";

export interface ClassList<L extends Label> {
  /** Sorted. */
  readonly classes: readonly L[];
  /** The index of each class in the user's list. */
  readonly sourceIndices: number[];
}

export function readClassList<L extends Label>(value: unknown, parameter = "classes"): ClassList<L> {
  if (!isList(value) || value.length === 0)
    throw createInvalidValueError(parameter, "a non-empty array of labels", value);
  const { classes, classIndices } = encodeLabels(value as ArrayLike<L>, parameter);
  const sourceIndices: number[] = [];
  classIndices.forEach((k, index) => {
    const label = classes[k];
    if (k in sourceIndices) {
      throw createInvalidValueError(parameter, "distinct labels", label, {
        code: "INVALID_LABEL",
        location: `[${index}]`,
        label,
      });
    }
    sourceIndices[k] = index;
  });
  return { classes, sourceIndices };
}

/** Returns a list with one entry per class, in sorted class order. */
export function readInClassOrder(parameter: string, value: unknown, sourceIndices: readonly number[]): unknown[] {
  if (!isList(value)) throw createInvalidValueError(parameter, "an array with one entry per class", value);
  if (value.length !== sourceIndices.length)
    throw createLengthError(parameter, sourceIndices.length, value.length, "class");
  return sourceIndices.map((index) => value[index]);
}

/** Reads the keys `classes`, `means` and `features` of an argument. The means are in sorted class order. */
export function readClassMeans<L extends Label>(
  fields: Record<string, unknown>,
): ClassList<L> & { means: Float64Array; columnCount: number; features: readonly string[] | undefined } {
  const { classes, sourceIndices } = readClassList<L>(fields.classes);
  const { data, rows, cols, features } = readMatrix(fields.means, "means", readFeatures(fields.features));
  if (rows !== classes.length) throw createLengthError("means", classes.length, rows, "class");
  return { classes, sourceIndices, means: gatherRows(data, cols, sourceIndices), columnCount: cols, features };
}

import { createInvalidValueError } from "../errors/invalid.ts";
import { createColumnFinder, hasDuplicateNames } from "./columns.ts";
import { LabelDictionary } from "./labels.ts";
import type { Layout } from "./layout.ts";
import { LevelDictionary } from "./levels.ts";
import type { DatasetOptions } from "./options.ts";
import { ColumnTypeInference } from "./type-inference.ts";

/** A column that may become a feature, with a decoder for each type that it can have. */
export interface CandidateColumn {
  inference: ColumnTypeInference;
  dictionary: LevelDictionary;
  /** Whether the option `columns` lists it. */
  isRequested: boolean;
  /** Whether the file or the option `categorical` declares it to be categorical. */
  isCategorical: boolean;
}

/** The columns that a fit reads. */
export interface ColumnSelection {
  label: LabelDictionary;
  weights: ColumnTypeInference | undefined;
  groups: LevelDictionary | undefined;
  candidates: CandidateColumn[];
}

export type ColumnRole = "numeric" | "categorical" | "excluded";

/** Returns the columns that the file or the option `categorical` declares to be categorical. */
export function findCategoricalIndices(layout: Layout, names: readonly string[] = []): Set<number> {
  return new Set([...(layout.categoricalIndices ?? []), ...names.map(createColumnFinder(layout))]);
}

/** The indices of the columns that a fit reads. */
interface ColumnIndices {
  label: number;
  weights: number | undefined;
  groups: number | undefined;
  candidates: number[];
}

/** Resolves the column names in `options` against the header. */
function findColumnIndices(layout: Layout, options: DatasetOptions): ColumnIndices {
  const { names } = layout;
  const findColumn = createColumnFinder(layout);
  const label = findColumn(options.label);
  const [weights, groups] = [options.weights, options.groups].map((name) =>
    name === undefined ? name : findColumn(name),
  );
  const requestedIndices = options.columns?.map(findColumn);
  if (requestedIndices?.includes(label)) {
    throw createInvalidValueError("columns", "columns other than the label", options.label, { column: label });
  }
  // A name that the header repeats excludes every column of that name.
  const excludedNames = new Set(options.exclude);
  const exactIndices = [...names.keys()].filter((j) => excludedNames.has(names[j]));
  const inexactNames = excludedNames.difference(new Set(exactIndices.map((j) => names[j])));
  const excludedIndices = [...exactIndices, ...Array.from(inexactNames, (name) => findColumn(name))];
  const reservedIndices = new Set([label, weights, groups, ...excludedIndices]);
  const candidates = [...(requestedIndices ? new Set(requestedIndices) : names.keys())].filter(
    (j) => !reservedIndices.has(j),
  );
  // The lookup throws for a duplicate name.
  if (hasDuplicateNames(layout)) for (const j of candidates) if (names[j] !== "") findColumn(names[j]);
  return { label, weights, groups, candidates };
}

/** Returns a decoder for each column that a fit reads. */
export function selectColumns(layout: Layout, options: DatasetOptions): ColumnSelection {
  const { label, weights, groups, candidates } = findColumnIndices(layout, options);
  const categoricalIndices = findCategoricalIndices(layout, options.categorical);
  return {
    label: new LabelDictionary(layout, label),
    weights: weights === undefined ? undefined : new ColumnTypeInference(layout, weights),
    groups: groups === undefined ? undefined : new LevelDictionary(layout, groups),
    candidates: candidates.map((j) => ({
      inference: new ColumnTypeInference(layout, j),
      dictionary: new LevelDictionary(layout, j),
      isRequested: options.columns !== undefined,
      isCategorical: categoricalIndices.has(j),
    })),
  };
}

/** Returns the index of each column that a fit reads. It throws as `selectColumns` does, by which a sheet is selected. */
export function getColumnIndices(layout: Layout, options: DatasetOptions): number[] {
  const { label, weights, groups, candidates } = findColumnIndices(layout, options);
  options.categorical?.forEach(createColumnFinder(layout));
  return [label, weights, groups, ...candidates].filter((index) => index !== undefined);
}

/** Returns the role that the cells read so far imply. */
export function inferRole({ inference, isRequested, isCategorical }: CandidateColumn): ColumnRole {
  // Even if it is requested, an empty column is excluded, since it would drop every row.
  if (inference.isEmpty) return "excluded";
  if (isCategorical) return "categorical";
  if (!isRequested && inference.exclusionReason !== undefined) return "excluded";
  return inference.isNumeric ? "numeric" : "categorical";
}

// The options of `with`.
import { readCategories, readUnknownLevels, type Categories, type UnknownLevels } from "../data/categories.ts";
import {
  readBoolean,
  readChoice,
  readFraction,
  readInteger,
  readOptions,
  readPerClass,
  readPrecision,
} from "../data/options.ts";
import { readPriors, type Priors } from "../data/priors.ts";
import { isList, isRecord, type Label, type Numbers, type Precision } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatValue } from "../errors/format.ts";
import { createInvalidValueError, createLengthError } from "../errors/invalid.ts";
import { readCellFormat, type CellFormat } from "../data/cell-format.ts";
import { requireColumnCovariances, requireCovariances, requireMeans } from "./gaussians.ts";
import { KINDS } from "./kinds.ts";
import type { Abstention, ModelParameters, ModelSettings } from "./parameters.ts";

const MAX_TEMPERATURE = 1e100;

type PerClassNumbers = Numbers | Readonly<Record<string, number>>;

/** The cost of each prediction, as `costs[true][predicted]`: arrays in class order, or objects keyed by label. */
export type Costs = readonly PerClassNumbers[] | Readonly<Record<string, PerClassNumbers>>;

/** Entries that are merged into the current ones. `null` removes an entry. */
type EntryChanges<T> = { readonly [Key in keyof T]: T[Key] | null };

/** The options of `with` in every model. An omitted setting is kept, and `null` removes any but `priors`. */
interface CommonChanges {
  readonly priors?: Priors;
  /** `"double"` scores with the same bits in every runtime. */
  readonly precision?: Precision | null;
  /** All levels of each categorical column, so that records may hold a level in place of its indicators. */
  readonly categories?: EntryChanges<Categories> | null;
  /** How a level that `categories` lacks is read: one rule for all columns, or one per column. Default: `"error"`. */
  readonly unknownLevels?: UnknownLevels | null;
  /** How the cells of the training file were read, as `readDataset` returns it. `CsvScorer` reads files likewise. */
  readonly cellFormat?: CellFormat | null;
}

/** The options of `with` in LDA and QDA. `threshold` and `costs` replace each other. */
export interface Changes extends CommonChanges {
  /** τ > 0, which divides the class scores before the priors are applied. 1 leaves them unchanged. */
  readonly temperature?: number | null;
  /** A term added to each class's log-likelihood: an array in class order, or an object keyed by label. */
  readonly classOffsets?: PerClassNumbers | null;
  /** For two classes: the second is predicted when the log-likelihood ratio exceeds this. Posteriors do not change. */
  readonly threshold?: number | null;
  /** The label is the one of least expected cost. Posteriors do not change. */
  readonly costs?: Costs | null;
  /** When `decide` returns no label. */
  readonly abstain?: EntryChanges<Abstention> | null;
  /** `"marginalize"` scores a row on the features that it has. By default a missing feature is an error. */
  readonly missing?: "marginalize" | "error" | null;
  /** The value that replaces a missing one: an array in column order, with `null` for none, or an object keyed by feature. */
  readonly impute?: ArrayLike<number | null> | Readonly<Record<string, number | null>> | null;
}

/** The options of `with` in Fisher. */
export interface FisherChanges extends CommonChanges {
  /** Use only this many of Fisher's axes; `null` for all. */
  readonly components?: number | null;
}

/** The options of `with` in LDA. */
export interface LinearChanges extends Changes, FisherChanges {}

export function readComponents(value: unknown, columnCount: number, classCount: number): number | undefined {
  return readInteger("components", value, 1, Math.min(columnCount, classCount - 1));
}

function readThreshold(value: unknown, { classes }: ModelParameters): number {
  if (classes.length !== 2) {
    const options = { receivedText: `${classes.length} classes`, hint: "Use costs or priors." };
    throw createInvalidValueError("threshold", "a model with two classes", value, options);
  }
  if (Number.isFinite(value)) return value as number;
  throw createInvalidValueError("threshold", "a finite log-likelihood ratio", value);
}

function readPerClassNumbers(parameter: string, value: unknown, classes: readonly Label[]): number[] {
  return readPerClass(parameter, value, classes).map((entry, k) => {
    if (Number.isFinite(entry)) return entry as number;
    throw createInvalidValueError(parameter, "a finite number", entry, { location: `[${formatValue(classes[k])}]` });
  });
}

function readCosts(value: unknown, { classes }: ModelParameters): number[][] {
  return readPerClass("costs", value, classes).map((row, k) =>
    readPerClassNumbers(`costs[${formatValue(classes[k])}]`, row, classes),
  );
}

function readTemperature(value: unknown): number | undefined {
  if (typeof value === "number" && value >= 1 / MAX_TEMPERATURE && value <= MAX_TEMPERATURE)
    return value === 1 ? undefined : value;
  throw createInvalidValueError("temperature", `a number in [${1 / MAX_TEMPERATURE}, ${MAX_TEMPERATURE}]`, value);
}

/** Returns `previous` with the entries of `changes`, of which `null` removes one. Undefined if no entry is left. */
function mergeEntries(previous: object | undefined, changes: object): Record<string, unknown> | undefined {
  const newEntries = Object.entries(changes).filter(([, value]) => value !== undefined);
  const entries = [...new Map([...Object.entries(previous ?? {}), ...newEntries])].filter(
    ([, value]) => value !== null,
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function readAbstention(value: unknown, { gaussians, settings }: ModelParameters): Abstention | undefined {
  const changes = readOptions(value, ["minProbability", "maxDistance", "invalidRows"], "abstain");
  if (Object.values(changes).every((entry) => entry === undefined)) {
    throw createInvalidValueError("abstain", "minProbability or maxDistance or invalidRows, or null", value, {
      receivedText: "no limit",
    });
  }
  const { minProbability, maxDistance, invalidRows } = mergeEntries(settings.abstain, changes) ?? {};
  if (maxDistance !== undefined) {
    if (typeof maxDistance !== "number" || !(maxDistance > 0 && maxDistance < Infinity))
      throw createInvalidValueError("abstain.maxDistance", "a finite squared distance > 0", maxDistance);
    requireCovariances(gaussians, "distances");
  }
  return mergeEntries(undefined, {
    minProbability: readFraction("abstain.minProbability", minProbability),
    maxDistance,
    invalidRows: readBoolean("abstain.invalidRows", invalidRows) || undefined,
  });
}

function readImputedValues(value: unknown, { features, gaussians }: ModelParameters): (number | null)[] | undefined {
  const valueByFeature = features && isRecord(value) && new Map(Object.entries(readOptions(value, features, "impute")));
  const entries = valueByFeature ? features.map((name) => valueByFeature.get(name)) : value;
  if (!isList(entries)) throw createInvalidValueError("impute", "an array with one entry per column", value);
  if (entries.length !== gaussians.columnCount)
    throw createLengthError("impute", gaussians.columnCount, entries.length, "column", "INVALID_OPTION");
  const values = Array.from(entries, (entry, column) => {
    if (entry === null || entry === undefined) return null;
    // JSON writes −0 as 0.
    if (Number.isFinite(entry)) return (entry as number) + 0;
    throw createInvalidValueError("impute", "a finite number or null", entry, { location: `[${column}]`, column });
  });
  return values.some((entry) => entry !== null) ? values : undefined;
}

function readMissing(value: unknown, { gaussians }: ModelParameters): "marginalize" | undefined {
  if (readChoice("missing", value, ["marginalize", "error"]) === "error") return undefined;
  requireColumnCovariances(gaussians, "marginal distributions");
  return "marginalize";
}

/** The reader of each setting, in the order of a stored model. */
export const SETTING_READERS: {
  [Name in keyof ModelSettings]-?: (value: unknown, parameters: ModelParameters) => ModelSettings[Name];
} = {
  components(value, { gaussians }) {
    requireMeans(gaussians, "Fisher's axes");
    return readComponents(value, gaussians.columnCount, gaussians.classCount);
  },
  temperature: readTemperature,
  classOffsets: (value, { classes }) => readPerClassNumbers("classOffsets", value, classes),
  threshold: readThreshold,
  costs: readCosts,
  abstain: readAbstention,
  missing: readMissing,
  impute: readImputedValues,
  precision: readPrecision,
  categories(value, { settings }) {
    const merged = isRecord(value) ? mergeEntries(settings.categories, value) : value;
    return merged === undefined ? undefined : readCategories(merged);
  },
  unknownLevels: readUnknownLevels,
  cellFormat: readCellFormat,
};

/** Returns the parameters with the options of `with` applied. */
export function applyChanges<L extends Label>(parameters: ModelParameters<L>, rawChanges: unknown): ModelParameters<L> {
  const changes = readOptions(rawChanges, KINDS[parameters.kind].settings, "with");
  const newRules = ["threshold", "costs"].filter((name) => changes[name] !== undefined && changes[name] !== null);
  if (newRules.length > 1) {
    throw new DiscriminantError("INVALID_OPTION", "threshold and costs are mutually exclusive. Set only one of them.", {
      parameter: "costs",
    });
  }
  const previous: Record<string, unknown> = {
    ...parameters.settings,
    ...(newRules.length > 0 && { threshold: undefined, costs: undefined }),
  };
  const entries = Object.entries(SETTING_READERS).map(([name, readSetting]) => {
    const value = changes[name];
    return [name, value === undefined ? previous[name] : value === null ? undefined : readSetting(value, parameters)];
  });
  return {
    ...parameters,
    priors: changes.priors === undefined ? parameters.priors : readPriors(changes.priors, parameters.classes),
    settings: Object.fromEntries(entries.filter(([, value]) => value !== undefined)),
  };
}

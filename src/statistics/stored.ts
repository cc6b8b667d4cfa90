// The stored form of ClassStats. Later releases must open every version written here.
import { checkMomentsSize, MAX_JSON_NUMBER_COUNT } from "../data/limits.ts";
import * as json from "../data/json.ts";
import { isLabel } from "../data/labels.ts";
import { findMaximum, getDiagonal } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import type { ClassMean } from "../plan/pass.ts";
import { MomentAccumulator } from "./accumulator.ts";
import { RunningMoments } from "./running-moments.ts";

/** The latest version. Statistics without `extremeRows` are written as version 1. */
const STATS_FORMAT_VERSION = 2;
/** No element of a scatter exceeds its largest variance. The margin admits the removal of rows that were never added. */
const MAX_ELEMENT_RATIO = 1e6;

/** ClassStats as plain data. */
export interface StoredStats<L extends Label = Label> {
  format: typeof json.STATS_FORMAT;
  version: 1 | typeof STATS_FORMAT_VERSION;
  pooled: boolean;
  decayed: boolean;
  features: string[] | null;
  /** Set if `features` are the keys of the first record: those keys that have held the label in every row. */
  labelKeys?: string[];
  /** Null until the first rows are added. */
  cols: number | null;
  /** Sorted by label. The mean is origin + offset. After decay, `count` is the effective number of rows. */
  classes: { label: L; weight: number; count: number; origin: number[]; offset: number[] }[];
  /** One if pooled, otherwise one per class: the lower triangle by rows, and the peak of its diagonal. */
  scatters: { lower: number[]; peak: number[] | null }[];
  /** Rows that are not part of `classes` and `scatters`, so that removing them loses no digits. */
  extremeRows?: { label: L; weight: number; values: number[] }[];
}

export interface StatsState<L extends Label> {
  readonly pooled: boolean;
  decayed: boolean;
  features: readonly string[] | undefined;
  /** As in StoredStats. */
  labelKeys?: readonly string[];
  /** Undefined until the first rows are added. */
  running?: RunningMoments<L>;
}

function checkNumberCount({ ordinary, extremeRows }: RunningMoments<Label>): void {
  const { columnCount, classes, scatters } = ordinary.moments;
  const vectorCount = (scatters.length * (columnCount + 1)) / 2 + 2 * classes.length + extremeRows.length;
  const [expected, received] = [MAX_JSON_NUMBER_COUNT, vectorCount * columnCount];
  if (received <= expected) return;
  const hint = scatters.length > 1 ? ", or pooled: true, which suffices for LDA and Fisher" : "";
  const message = `Cannot save the statistics: they have ${received} numbers, and the limit for JSON is ${expected}. Use fewer columns${hint}.`;
  throw new DiscriminantError("TOO_LARGE", message, { expected, received });
}

export function serializeStats<L extends Label>({
  pooled,
  decayed,
  features,
  labelKeys,
  running,
}: StatsState<L>): StoredStats<L> {
  const header = {
    format: json.STATS_FORMAT,
    version: running?.extremeRows.length ? STATS_FORMAT_VERSION : 1,
    pooled,
    decayed,
    features: features?.slice() ?? null,
    ...(labelKeys && { labelKeys: [...labelKeys] }),
  } as const;
  if (!running) return { ...header, cols: null, classes: [], scatters: [] };
  checkNumberCount(running);
  const { ordinary: accumulator, extremeRows } = running;
  const { columnCount, classes, scatters } = accumulator.moments;
  return {
    ...header,
    cols: columnCount,
    classes: classes.map(({ label, weight, rowCount, origin, offset }) => ({
      label,
      weight,
      count: rowCount,
      origin: [...origin],
      offset: [...offset],
    })),
    scatters: scatters.map((scatter) => {
      const lower: number[] = [];
      for (let i = 0; i < columnCount; i++) for (let j = 0; j <= i; j++) lower.push(scatter[i * columnCount + j]);
      const peak = accumulator.peakByScatter.get(scatter);
      return { lower, peak: peak ? [...peak] : null };
    }),
    ...(extremeRows.length > 0 && { extremeRows: extremeRows.map((row) => ({ ...row, values: [...row.values] })) }),
  };
}

function readRunningMoments(stored: json.JsonObject, pooled: boolean, columnCount: number): RunningMoments {
  const entries = json.readEntries(stored.classes, "classes", undefined, json.readObject);
  const labels = json.readSortedLabels(
    entries.map(({ label }) => label),
    "classes",
  );
  const classes = entries.map(({ weight, count, origin, offset }, k): ClassMean => ({
    label: labels[k],
    weight: json.readPositiveNumber(weight, `classes[${k}].weight`),
    rowCount: json.readNumber(count, `classes[${k}].count`, 1),
    origin: json.readVector(origin, `classes[${k}].origin`, columnCount),
    offset: json.readVector(offset, `classes[${k}].offset`, columnCount),
  }));
  const form = pooled ? "pooled" : "perClass";
  const scatters: Float64Array[] = [];
  const accumulator = new MomentAccumulator({ form, columnCount, classes, scatters });
  json.readEntries(stored.scatters, "scatters", pooled ? 1 : classes.length, (entry, path) => {
    const { lower, peak } = json.readObject(entry, path);
    const triangle = json.readVector(lower, `${path}.lower`, (columnCount * (columnCount + 1)) / 2);
    checkMomentsSize(form, columnCount, classes.length);
    const scatter = new Float64Array(columnCount * columnCount);
    for (let i = 0, index = 0; i < columnCount; i++) {
      for (let j = 0; j <= i; j++) scatter[i * columnCount + j] = scatter[j * columnCount + i] = triangle[index++];
      json.assertValid(scatter[i * (columnCount + 1)] >= 0 || peak !== null, `${path} has a negative variance`);
    }
    const peaks = peak === null ? undefined : json.readVector(peak, `${path}.peak`, columnCount);
    if (peaks) accumulator.peakByScatter.set(scatter, peaks);
    const variances = getDiagonal(scatter, columnCount).map((variance, j) => Math.max(variance, peaks?.[j] ?? 0));
    const maxElement = MAX_ELEMENT_RATIO * findMaximum(variances);
    json.assertValid(
      triangle.every((element) => Math.abs(element) <= maxElement),
      `${path} has a covariance that exceeds its variances`,
    );
    scatters.push(scatter);
  });
  const { extremeRows: storedRows = [] } = stored;
  const extremeRows = json.readEntries(storedRows, "extremeRows", undefined, (entry, path) => {
    const { label, weight, values } = json.readObject(entry, path);
    json.assertField(
      isLabel(label) && typeof label === typeof (labels[0] ??= label),
      `${path}.label`,
      "a label",
      label,
    );
    return {
      label,
      weight: json.readPositiveNumber(weight, `${path}.weight`),
      values: json.readVector(values, `${path}.values`, columnCount),
    };
  });
  const running = new RunningMoments(accumulator, extremeRows);
  // This throws if the squares of the extreme rows overflow.
  running.getTotal({ decayed: false, features: undefined });
  return running;
}

export function parseStats(input: unknown): StatsState<Label> {
  return json.parseWithErrorContext(
    "Cannot load the statistics",
    "Pass the unmodified output of ClassStats#toJSON.",
    () => {
      const stored = json.readDocument(input);
      json.readFormatVersion(stored, json.STATS_FORMAT, STATS_FORMAT_VERSION);
      const pooled = json.readKeyword(stored.pooled, "pooled", [true, false]);
      const columnCount = stored.cols === null ? undefined : json.readInteger(stored.cols, "cols", 1, Infinity);
      if (columnCount === undefined) json.readArray(stored.classes, "classes", 0);
      json.assertField(stored.features !== undefined, "features", "an array or null", undefined);
      return {
        pooled,
        decayed: json.readKeyword(stored.decayed, "decayed", [true, false]),
        features: json.readNames(stored.features, "features", columnCount),
        labelKeys: json.readNames(stored.labelKeys, "labelKeys"),
        running: columnCount === undefined ? undefined : readRunningMoments(stored, pooled, columnCount),
      };
    },
  );
}

// Finds columns that probably hold the label in another form.
import type { Analysis, Diagnostics } from "../analysis.ts";
import type { Sample } from "../statistics/sample.ts";

/** With fewer rows than this beyond one per class, a column can match the labels by chance. */
const MIN_DEGREES_OF_FREEDOM = 20;
/** A continuous column copies the label if at most this fraction of its variance is within the classes. */
const MAX_CONTINUOUS_LAMBDA = 0.02;
/** It then separates two classes whose means are this many within-class deviations apart. */
const MIN_SEPARATION = 6;
/** A discrete column copies the label if at least this fraction of each class has one value. */
const MIN_MODE_FRACTION = 0.95;
/** No column with a greater Wilks' lambda is examined. */
const MAX_LAMBDA = 0.6;

/** A column that has about one value in each class. */
interface ClassCode {
  readonly column: number;
  readonly values: ArrayLike<number>;
  /** Values that differ by more are distinct. */
  readonly tolerance: number;
}

/** Returns each class's most frequent value in a column, if nearly all its rows have it. */
function findClassModes({ X, classes, classIndices }: Sample, column: number): Float64Array | undefined {
  const [modes, votes, matchCounts, counts] = [0, 1, 2, 3].map(() => new Float64Array(classes.length));
  function forEachValue(visit: (value: number, k: number) => void): void {
    for (let i = 0; i < X.rows; i++) {
      const value = X.data[i * X.cols + column];
      if (!Number.isNaN(value)) visit(value, classIndices[i]);
    }
  }
  // Boyer and Moore's majority vote.
  forEachValue((value, k) => {
    if (votes[k] === 0) modes[k] = value;
    votes[k] += value === modes[k] ? 1 : -1;
  });
  forEachValue((value, k) => {
    counts[k]++;
    if (value === modes[k]) matchCounts[k]++;
  });
  return counts.every((count, k) => count > 0 && matchCounts[k] >= MIN_MODE_FRACTION * count) ? modes : undefined;
}

/** Returns whether a column holds integers that strictly increase or strictly decrease down the table. */
function isRowNumber({ X: { data, rows, cols } }: Sample, column: number): boolean {
  const direction = Math.sign(data[cols + column] - data[column]);
  for (let i = 1; i < rows; i++) {
    const value = data[i * cols + column];
    if (!Number.isInteger(value) || !(direction * (value - data[(i - 1) * cols + column]) > 0)) return false;
  }
  return true;
}

/** Returns the columns that together distinguish all classes, taking each one that distinguishes more. */
function findSeparatingColumns(codes: readonly ClassCode[], classCount: number): number[] | undefined {
  let tiedSets = [Array.from({ length: classCount }, (_, k) => k)];
  const columns: number[] = [];
  for (const { column, values, tolerance } of codes) {
    const subsets = tiedSets.flatMap((classIndices) => {
      const sorted = classIndices.toSorted((a, b) => values[a] - values[b]);
      let setIndex = 0;
      const getSetIndex = (k: number, i: number): number =>
        (setIndex += Number(values[k] - values[sorted[i - 1]] > tolerance));
      return [...Map.groupBy(sorted, getSetIndex).values()];
    });
    if (subsets.length > tiedSets.length) columns.push(column);
    tiedSets = subsets;
  }
  return tiedSets.length === classCount ? columns : undefined;
}

export function findLeak(
  sample: Sample,
  { groups, univariate }: Pick<Analysis, "groups" | "univariate">,
): Diagnostics["leak"] {
  const classCount = sample.classes.length;
  if (sample.X.rows - classCount < MIN_DEGREES_OF_FREEDOM) return undefined;
  const columns = [...univariate.keys()].filter((j) => univariate[j].lambda <= MAX_LAMBDA);
  columns.sort((a, b) => univariate[a].lambda - univariate[b].lambda);
  const rowNumbers = columns.filter((column) => isRowNumber(sample, column));
  if (rowNumbers.length > 0) return { kind: "rowNumber", columns: rowNumbers };
  const codes = columns.flatMap((column): ClassCode[] => {
    const modes = findClassModes(sample, column);
    if (modes) return [{ column, values: modes, tolerance: 0 }];
    if (univariate[column].lambda > MAX_CONTINUOUS_LAMBDA) return [];
    const variance =
      groups.reduce((sum, { count, deviations }) => sum + (count * deviations[column] ** 2 || 0), 0) /
      sample.totalWeight;
    return [
      { column, values: groups.map(({ means }) => means[column]), tolerance: MIN_SEPARATION * Math.sqrt(variance) },
    ];
  });
  const separatingColumns = findSeparatingColumns(codes, classCount);
  return separatingColumns && { kind: "copy", columns: separatingColumns };
}

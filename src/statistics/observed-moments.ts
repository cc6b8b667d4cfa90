// The pass over an incomplete table: each column's moments on the rows that have it.
import { accumulateObserved } from "../backend/wasm/incomplete.ts";
import type { Dataset } from "../data/dataset.ts";
import { compareLabels } from "../data/labels.ts";
import { checkMomentsSize } from "../data/limits.ts";
import { getRow, mapValues, sumValues } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import type { Moments, ObservedClass, ObservedMoments } from "../plan/pass.ts";

/** Throws for the first value that is neither a finite number nor missing. */
export function computeObservedMoments(dataset: Dataset): ObservedMoments {
  const { table, classes, classIndices, weights } = dataset;
  checkMomentsSize("diagonal", table.columnCount, classes.length);
  const [classWeights, rowCounts, incompleteCounts] = [0, 1, 2].map(() => new Float64Array(classes.length));
  const records = accumulateObserved(dataset, (row) => {
    const error = table.findInvalidValue(row, row + 1, true);
    if (error) throw error;
    // A row of weight 0 counts too, since a later pass checks its values.
    incompleteCounts[classIndices[row]]++;
  });
  for (let i = 0; i < table.rowCount; i++) {
    classWeights[classIndices[i]] += weights?.[i] ?? 1;
    if (weights?.[i] !== 0) rowCounts[classIndices[i]]++;
  }
  const entries = classes.map((label, k): [Label, ObservedClass] => [
    label,
    {
      weight: classWeights[k],
      rowCount: rowCounts[k],
      incompleteRowCount: incompleteCounts[k],
      columns: getRow(records, 3 * table.columnCount, k),
    },
  ]);
  return new Map(entries);
}

/** Chan's formula for each column. */
function mergeClass(a: ObservedClass, b: ObservedClass): ObservedClass {
  const columns = a.columns.slice();
  for (let i = 0; i < columns.length; i += 3) {
    const [weight, difference] = [b.columns[i], b.columns[i + 1] - columns[i + 1]];
    if (weight === 0) continue;
    const step = (weight / (columns[i] + weight)) * difference;
    columns[i + 2] += b.columns[i + 2] + columns[i] * difference * step;
    columns[i + 1] += step;
    columns[i] += weight;
  }
  return {
    weight: a.weight + b.weight,
    rowCount: a.rowCount + b.rowCount,
    incompleteRowCount: a.incompleteRowCount + b.incompleteRowCount,
    columns,
  };
}

export function mergeObservedMoments(total: ObservedMoments, other: ObservedMoments): ObservedMoments {
  for (const [label, entry] of other) total.set(label, total.has(label) ? mergeClass(total.get(label)!, entry) : entry);
  return total;
}

/** Returns the classes that have weight. */
export function sortObservedClasses(observed: ObservedMoments): [Label, ObservedClass][] {
  return [...observed].filter(([, { weight }]) => weight > 0).sort(([a], [b]) => compareLabels(a, b));
}

/** Returns the fraction of all values, by weight, that are observed. */
export function computeObservedFraction(observed: ObservedMoments): number {
  const entries = [...observed.values()];
  const weights = entries.map(({ columns }) => sumValues(columns.filter((_, i) => i % 3 === 0)));
  return sumValues(weights) / sumValues(entries.map(({ weight, columns }) => (weight * columns.length) / 3));
}

/**
 * Returns the variances that the complete table would have, if its columns were independent. A class that never has a
 * column gets the column's overall mean and its pooled variance.
 */
export function completeObservedMoments(observed: ObservedMoments, isPerClass: boolean): Moments {
  const entries = sortObservedClasses(observed);
  const overall = entries.map(([, entry]) => entry).reduce(mergeClass).columns;
  const zeros = new Float64Array(overall.length / 3);
  const pooledVariances = mapValues(
    zeros,
    (_, j) => overall[3 * j] && entries.reduce((sum, [, { columns }]) => sum + columns[3 * j + 2], 0) / overall[3 * j],
  );
  return {
    form: "diagonal",
    columnCount: zeros.length,
    classes: entries.map(([label, { weight, rowCount, columns }]) => {
      const origin = mapValues(zeros, (_, j) => (columns[3 * j] > 0 ? columns : overall)[3 * j + 1]);
      return { label, weight, rowCount, origin, offset: zeros };
    }),
    scatters: entries.map(([, { weight, columns }]) =>
      mapValues(pooledVariances, (pooled, j) => {
        const [observedWeight, scatter] = [columns[3 * j], columns[3 * j + 2]];
        const variance = isPerClass && observedWeight > 0 ? scatter / observedWeight : pooled;
        return scatter + Math.max(0, weight - observedWeight) * variance;
      }),
    ),
  };
}

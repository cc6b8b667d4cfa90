// The parts of a fit on incomplete rows: the imputation of one iteration, and the warnings.
import { invertFactor } from "../backend/wasm/cholesky.ts";
import { computeColumnGram, sumMatrices } from "../backend/wasm/products.ts";
import type { DenseCovariances, DiagonalCovariances } from "../covariance/covariances.ts";
import type { Warning } from "../covariance/messages.ts";
import { averageRows, createRange, normalizeWeights, scatterColumns, sumValues } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import { formatColumns, formatCount, formatValues } from "../errors/format.ts";
import type { Gaussians } from "../model/parameters.ts";
import type { Imputation, Moments, ObservedMoments } from "../plan/pass.ts";
import {
  computeBetweenScatter,
  computeColumnSums,
  computeMeans,
  getClassWeights,
  zeroScatterColumn,
} from "../statistics/moments.ts";
import { sortObservedClasses } from "../statistics/observed-moments.ts";

/** Returns the imputation by `gaussians`. An ignored column gets its class mean. */
export function createImputation(classes: readonly Label[] | undefined, gaussians: Gaussians): Imputation {
  const { means, classCount, columnCount, usedColumns } = gaussians;
  const covariances = gaussians.covariances as DenseCovariances | DiagonalCovariances;
  const { size } = covariances;
  if (covariances.form === "diagonal") {
    const matrices = new Float64Array(means.length);
    for (let k = 0; k < classCount; k++) {
      const variances = covariances.variances[k] ?? covariances.variances[0];
      matrices.set(scatterColumns(variances, 1, columnCount, usedColumns), k * columnCount);
    }
    return { classes, means, matrices, isDiagonal: true };
  }
  const matrices = new Float64Array(covariances.factors.length * columnCount * columnCount);
  covariances.factors.forEach((factor, k) => {
    const inverse = scatterColumns(invertFactor(factor, size), size, columnCount, usedColumns);
    const precision = computeColumnGram(inverse, size, columnCount);
    matrices.set(precision, k * precision.length);
  });
  return { classes, means, matrices, isDiagonal: false };
}

/** Returns the moments of all rows as one class. */
export function ignoreClasses(moments: Moments): Moments {
  const { form, columnCount, classes, scatters } = moments;
  const [means, weights] = [computeMeans(moments), getClassWeights(moments)];
  const mean = {
    label: 0,
    weight: sumValues(weights),
    rowCount: sumValues(classes.map(({ rowCount }) => rowCount)),
    origin: averageRows(means, normalizeWeights(weights)),
    offset: new Float64Array(columnCount),
  };
  const isDiagonal = form === "diagonal";
  const scatter = isDiagonal
    ? computeColumnSums(moments, means, scatters).total
    : sumMatrices([...scatters, computeBetweenScatter(means, weights)]);
  return { form: isDiagonal ? form : "pooled", columnCount, classes: [mean], scatters: [scatter] };
}

/** Restores, in place, the variances that are 0 on the observed values. The ridge of the imputation makes them tiny instead. */
export function restoreZeroVariances({ form, columnCount, scatters }: Moments, observed: ObservedMoments): void {
  if (form !== "perClass") return;
  sortObservedClasses(observed).forEach(([, { columns }], k) => {
    for (let j = 0; j < columnCount; j++)
      if (columns[3 * j] > 0 && columns[3 * j + 2] === 0) zeroScatterColumn(scatters[k], columnCount, j);
  });
}

/** Names the classes that never have some column. */
export function createUnobservedWarnings(
  observed: ObservedMoments,
  features: readonly string[] | undefined,
): Warning[] {
  const entries = sortObservedClasses(observed);
  const allColumns = [...createRange(entries[0][1].columns.length / 3)];
  const columns = allColumns.filter((j) => entries.some(([, entry]) => entry.columns[3 * j] === 0));
  if (columns.length === 0) return [];
  const labels = entries.filter(([, entry]) => columns.some((j) => entry.columns[3 * j] === 0)).map(([label]) => label);
  const subject = `${formatCount(labels.length, "class has", "classes have")} no value in some columns, whose overall mean is used instead`;
  const message = `${subject}: ${formatValues(labels)}, in ${formatColumns(columns, features)}.`;
  return [{ code: "UNOBSERVED_COLUMN", message }];
}

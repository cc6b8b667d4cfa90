// Moments that another engine computed.
import { checkMomentsSize } from "../data/limits.ts";
import { isAllFinite, sumMatrices } from "../backend/wasm/products.ts";
import { readClassMeans, readInClassOrder } from "../data/class-list.ts";
import { readSymmetricMatrix } from "../data/matrix-input.ts";
import { findMaximum, getRow, sumValues } from "../data/matrix.ts";
import { readChoice, readOptions } from "../data/options.ts";
import type { Data, Label } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { formatColumns, formatValue } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import type { ClassMean, Moments } from "../plan/pass.ts";
import { getClassWeights, zeroScatterColumn } from "./moments.ts";

/** The argument of `ClassStats.fromMoments`, such as a SQL engine returns. Each list is in the order of `classes`. */
export interface GivenMoments<L extends Label> {
  readonly classes: ArrayLike<L>;
  readonly counts: ArrayLike<number | bigint>;
  /** K × p. */
  readonly means: Data;
  /** One p × p matrix per class. That of a class with one row is not read, and may be null. */
  readonly covariances?: readonly (Data | null)[];
  /** In place of `covariances`: the pooled covariance, which gives pooled statistics. */
  readonly covariance?: Data;
  /** The divisor of the covariances: `"unbiased"` (the default) as in `covar_samp`, or `"mle"` as in `covar_pop`. */
  readonly divisor?: "unbiased" | "mle";
  readonly features?: readonly string[];
}

const KEYS = ["classes", "counts", "means", "covariances", "covariance", "divisor", "features"];

function readScatter(
  value: unknown,
  parameter: string,
  size: number,
  divisor: number,
  features?: readonly string[],
): Float64Array {
  if (divisor <= 0) return new Float64Array(size * size);
  const { data } = readSymmetricMatrix(value, parameter, size);
  for (let i = 0; i < size; i++) {
    for (let j = i; j >= 0; j--) {
      if (Math.abs(data[i * size + j]) <= Math.sqrt(data[i * size + i]) * Math.sqrt(data[j * size + j]) * (1 + 1e-6))
        continue;
      const receivedText =
        i === j
          ? `a negative variance in ${formatColumns([i], features)}`
          : `a correlation beyond 1 between ${formatColumns([j, i], features)}`;
      const hint = "Compute all elements from the same rows.";
      throw createInvalidValueError(parameter, "a covariance matrix", value, { receivedText, hint, row: i, column: j });
    }
  }
  const scatter = sumMatrices([data], [divisor]);
  if (isAllFinite(scatter)) return scatter;
  throw new DiscriminantError(
    "OUT_OF_RANGE",
    `The ${parameter} times its count overflows float64. Rescale the columns.`,
    { parameter },
  );
}

/** An engine's mean of a constant column has a different rounding error in each class, which must not separate them. */
function equalizeConstantColumns(moments: Moments): void {
  const { classes, scatters, columnCount } = moments;
  const totalWeight = sumValues(getClassWeights(moments));
  for (let j = 0; j < columnCount; j++) {
    const value = classes[0].origin[j];
    const tolerance = Math.abs(value) * Math.min(1e-9, (totalWeight + 4) * Number.EPSILON);
    const variance = sumValues(scatters.map((scatter) => scatter[j * (columnCount + 1)])) / totalWeight;
    const maxDifference = findMaximum(classes.map(({ origin }) => Math.abs(origin[j] - value)));
    if (maxDifference > tolerance || Math.sqrt(variance) > 4 * Number.EPSILON * Math.abs(value)) continue;
    for (const { origin } of classes) origin[j] = value;
    for (const scatter of scatters) zeroScatterColumn(scatter, columnCount, j);
  }
}

export function readExternalMoments<L extends Label>(
  input: GivenMoments<L>,
): { moments: Moments<L>; features?: readonly string[] } {
  const fields = readOptions(input, KEYS, "fromMoments");
  const { classes: labels, sourceIndices, means, columnCount, features } = readClassMeans<L>(fields);
  const divisorOffset = readChoice("divisor", fields.divisor, ["unbiased", "mle"]) === "mle" ? 0 : 1;
  const isPooled = fields.covariance !== undefined;
  if (isPooled === (fields.covariances !== undefined)) {
    const message = "fromMoments requires exactly one of covariances and covariance.";
    throw new DiscriminantError("INVALID_OPTION", message, { parameter: "covariances" });
  }
  const form = isPooled ? "pooled" : "perClass";
  checkMomentsSize(form, columnCount, labels.length);

  const classes = readInClassOrder("counts", fields.counts, sourceIndices).map((count, k): ClassMean<L> => {
    const label = labels[k];
    const weight = typeof count === "bigint" ? Number(count) : count;
    if (typeof weight !== "number" || !(weight > 0 && weight < Infinity)) {
      throw createInvalidValueError("counts", "a positive number", count, {
        location: ` for class ${formatValue(label)}`,
        label,
      });
    }
    return {
      label,
      weight,
      rowCount: Math.ceil(weight),
      origin: getRow(means, columnCount, k),
      offset: new Float64Array(columnCount),
    };
  });
  const divisors = classes.map(({ weight }) => weight - divisorOffset);
  const scatters = isPooled
    ? [readScatter(fields.covariance, "covariance", columnCount, sumValues(divisors), features)]
    : readInClassOrder("covariances", fields.covariances, sourceIndices).map((matrix, k) =>
        readScatter(
          matrix,
          `covariance of class ${formatValue(labels[k])}`,
          columnCount,
          classes[k].weight === 1 ? 0 : divisors[k],
          features,
        ),
      );
  const moments: Moments<L> = { form, columnCount, classes, scatters };
  equalizeConstantColumns(moments);
  return { moments, features };
}

// Estimates a Yeo-Johnson transform of each column by maximum likelihood, for Gaussian classes that share a variance.
// The transform depends on the origin and the unit of its input, so those come from the column itself.
import { withPowerLikelihood, type PowerLikelihood } from "../backend/wasm/power-likelihood.ts";
import { computeLog } from "../backend/wasm/products.ts";
import { selectWeightedRows, type Dataset } from "../data/dataset.ts";
import { mapValues } from "../data/matrix.ts";
import type { PowerTransform } from "../plan/scoring-plan.ts";
import { completeObservedMoments, computeObservedMoments } from "../statistics/observed-moments.ts";
import { computeColumnSums, computeMeans } from "../statistics/moments.ts";
import { copyDataset } from "../statistics/preparation.ts";

/** λ is within this distance of 1, the identity. */
const MAX_POWER_DISTANCE = 3;
/** A negative power maps large values to one limit. Their differences stay above e to the minus this, so they keep 7 digits. */
const MAX_SATURATION_EXPONENT = 20;
/** A positive power keeps every value of the sample below e to this. */
const MAX_GROWTH_EXPONENT = 100;
const GOLDEN_FRACTION = (3 - Math.sqrt(5)) / 2;
const GOLDEN_STEP_COUNT = 9;
/** The Box-Cox form extrapolates less well below the sample, so it must gain this much log-likelihood. */
const MIN_BOX_COX_GAIN = 1;

interface ColumnRange {
  minimum: number;
  maximum: number;
  /** The smallest value above the minimum. */
  second: number;
}

function findColumnRanges(values: Float64Array, columnCount: number): ColumnRange[] {
  const ranges = Array.from({ length: columnCount }, () => ({
    minimum: Infinity,
    maximum: -Infinity,
    second: Infinity,
  }));
  for (let start = 0; start < values.length; start += columnCount) {
    for (let j = 0; j < columnCount; j++) {
      const [value, range] = [values[start + j], ranges[j]];
      if (value > range.maximum) range.maximum = value;
      if (value > range.minimum) range.second = Math.min(range.second, value);
      else if (value < range.minimum) [range.minimum, range.second] = [value, range.minimum];
    }
  }
  return ranges;
}

/** Maximizes all columns at once: golden-section steps, then the vertex of the parabola through the best three points. */
function maximizeLikelihoods(
  computeLikelihoods: PowerLikelihood,
  lower: Float64Array,
  upper: Float64Array,
): { lambdas: Float64Array; likelihoods: Float64Array } {
  const lambdas = mapValues(lower, (low, j) => low + GOLDEN_FRACTION * (upper[j] - low));
  const likelihoods = computeLikelihoods(lambdas);
  const [lowerLikelihoods, upperLikelihoods] = [0, 1].map(() => mapValues(lower, () => NaN));
  for (let step = 0; step < GOLDEN_STEP_COUNT; step++) {
    const trials = mapValues(lambdas, (lambda, j) => lower[j] + upper[j] - lambda);
    computeLikelihoods(trials).forEach((likelihood, j) => {
      let [worse, worseLikelihood] = [trials[j], likelihood];
      if (likelihood > likelihoods[j])
        [worse, worseLikelihood, lambdas[j], likelihoods[j]] = [lambdas[j], likelihoods[j], trials[j], likelihood];
      if (worse < lambdas[j]) [lower[j], lowerLikelihoods[j]] = [worse, worseLikelihood];
      else [upper[j], upperLikelihoods[j]] = [worse, worseLikelihood];
    });
  }
  const vertices = mapValues(lambdas, (lambda, j) => {
    // An end that was never evaluated is a limit, toward which the likelihood rises.
    if (Number.isNaN(lowerLikelihoods[j])) return lower[j];
    if (Number.isNaN(upperLikelihoods[j])) return upper[j];
    const [left, right] = [lambda - lower[j], upper[j] - lambda];
    const [leftTerm, rightTerm] = [
      right * (likelihoods[j] - lowerLikelihoods[j]),
      left * (likelihoods[j] - upperLikelihoods[j]),
    ];
    return lambda + ((right * leftTerm - left * rightTerm) / (2 * (leftTerm + rightTerm)) || 0);
  });
  return { lambdas: vertices, likelihoods };
}

function fitLambdas(
  sample: Dataset,
  values: Float64Array,
  ranges: readonly ColumnRange[],
  origin: Float64Array,
  scale: Float64Array,
): PowerTransform & { likelihoods: Float64Array } {
  const [above, below] = [
    mapValues(origin, (center, j) => computeLog(1 + Math.abs(ranges[j].maximum - center) * scale[j])),
    mapValues(origin, (center, j) => computeLog(1 + Math.abs(center - ranges[j].minimum) * scale[j])),
  ];
  // Below the origin the power is 2 − λ.
  const lower = mapValues(above, (log, j) =>
    Math.max(1 - MAX_POWER_DISTANCE, -MAX_SATURATION_EXPONENT / log, 2 - MAX_GROWTH_EXPONENT / below[j]),
  );
  const upper = mapValues(above, (log, j) =>
    Math.min(1 + MAX_POWER_DISTANCE, MAX_GROWTH_EXPONENT / log, 2 + MAX_SATURATION_EXPONENT / below[j]),
  );
  const result = withPowerLikelihood(sample, values, { origin, scale }, (computeLikelihoods) =>
    maximizeLikelihoods(computeLikelihoods, lower, upper),
  );
  return { origin, scale, ...result };
}

/**
 * Tries each column standardized and, if it has no negative value, divided by its smallest positive value, which makes the
 * transform Box-Cox's on the sample. A column with under three values, or with no variance within classes, is not changed.
 */
export function estimatePowerTransform(rows: Dataset): PowerTransform {
  const sample = copyDataset(selectWeightedRows(rows));
  const values = sample.table.values as Float64Array;
  const ranges = findColumnRanges(values, sample.table.columnCount);
  const moments = completeObservedMoments(computeObservedMoments(sample), false);
  const means = computeMeans(moments);
  const { within, total } = computeColumnSums(moments, means, moments.scatters);
  const totalWeight = moments.classes.reduce((sum, { weight }) => sum + weight, 0);
  const overallMeans = mapValues(total, (_, j) =>
    moments.classes.reduce((sum, { weight, origin }) => sum + (weight / totalWeight) * origin[j], 0),
  );
  const standardized = fitLambdas(
    sample,
    values,
    ranges,
    overallMeans,
    mapValues(total, (scatter) => Math.sqrt(totalWeight / scatter)),
  );
  const minimums = Float64Array.from(ranges, ({ minimum }) => minimum);
  const units = mapValues(minimums, (minimum, j) => 1 / (minimum > 0 ? minimum : ranges[j].second - minimum));
  const boxCox = minimums.some((minimum) => minimum >= 0)
    ? fitLambdas(sample, values, ranges, minimums, units)
    : undefined;
  const choices = ranges.map(({ minimum, second, maximum }, j) => {
    if (!(second < maximum && within[j] > 0 && Number.isFinite(standardized.likelihoods[j]))) return undefined;
    const gain = minimum >= 0 ? boxCox!.likelihoods[j] - standardized.likelihoods[j] : 0;
    return gain > MIN_BOX_COX_GAIN && gain < Infinity ? boxCox : standardized;
  });
  return {
    origin: mapValues(total, (_, j) => choices[j]?.origin[j] ?? 0),
    scale: mapValues(total, (_, j) => choices[j]?.scale[j] ?? 1),
    lambdas: mapValues(total, (_, j) => choices[j]?.lambdas[j] ?? 1),
  };
}

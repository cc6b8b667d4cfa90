// An LDA as the weights of its class scores.
import {
  averageRows,
  computeDotProduct,
  getRow,
  mapValues,
  scatterColumns,
  subtractRow,
  type Matrix,
} from "../data/matrix.ts";
import { memoize } from "../data/memoize.ts";
import { readBoolean, readOptions } from "../data/options.ts";
import type { Label } from "../data/types.ts";
import { computeLogPriors } from "../statistics/log-priors.ts";
import { computeEqualPriorAxes, getLeadingAxes } from "./axes.ts";
import { getCalibration } from "./calibration.ts";
import { requireFiniteWeights } from "./gaussians.ts";
import { areScoresAccurate, computeLinearScores } from "./likelihoods.ts";
import type { LinearScores, ModelParameters } from "./parameters.ts";
import { applyChanges } from "./settings.ts";

/** The options of `compact`. */
export interface CompactOptions {
  /** Keep the class means, which `transform` and `components` need. That about doubles the size. Default: `false`. */
  readonly means?: boolean;
}

/** Returns the scores that classify, before calibration. */
const getLinearScores = memoize((parameters: ModelParameters): LinearScores =>
  computeLinearScores(parameters.gaussians, parameters.settings.components ? getLeadingAxes(parameters) : undefined),
);

export function computeCoefficients(parameters: ModelParameters): { coefficients: Matrix; intercepts: number[] } {
  const { classCount, columnCount, usedColumns } = parameters.gaussians;
  const { origin, weights, biases } = getLinearScores(parameters);
  const { factor, shifts } = getCalibration(parameters);
  const relativeWeights = new Float64Array(classCount * columnCount);
  relativeWeights.set(
    scatterColumns(
      mapValues(weights, (weight) => factor * weight),
      classCount - 1,
      columnCount,
      usedColumns,
    ),
    columnCount,
  );
  const data = subtractRow(relativeWeights, averageRows(relativeWeights, parameters.priors));
  const constants = mapValues(
    biases,
    (bias, k) => shifts[k] + factor * bias - computeDotProduct(getRow(data, columnCount, k), origin),
  );
  // A constant is finite only if its coefficients are.
  requireFiniteWeights(constants, "coefficients");
  const intercepts = Array.from(computeLogPriors(parameters.priors), (logPrior, k) => logPrior + constants[k]);
  return { coefficients: { data, rows: classCount, cols: columnCount }, intercepts };
}

/** Returns the parameters without the covariance. Throws if a setting needs it. */
export function compactParameters<L extends Label>(
  parameters: ModelParameters<L>,
  options: unknown,
): ModelParameters<L> {
  const keepsMeans = readBoolean("means", readOptions(options, ["means"], "compact").means);
  const { gaussians, settings } = parameters;
  const { classCount, columnCount, usedColumns, means } = gaussians;
  if (usedColumns.length === 0) return parameters;
  const scores = keepsMeans ? undefined : getLinearScores(parameters);
  // Weights that overflow could not be saved.
  if (scores && !scores.biases.every(Number.isFinite)) return parameters;
  // Classes that are extremely far apart are scored by distances on Fisher's axes.
  if (!scores || !areScoresAccurate(scores)) {
    const precisionAxes = computeEqualPriorAxes(gaussians).directions;
    return applyChanges(
      { ...parameters, gaussians: { classCount, columnCount, usedColumns, means, precisionAxes } },
      settings,
    );
  }
  // The origin is a view, which would retain the means.
  const linearScores = { ...scores, origin: scores.origin.slice() };
  return applyChanges(
    {
      ...parameters,
      projection: undefined,
      gaussians: { classCount, columnCount, usedColumns, means: new Float64Array(0), linearScores },
    },
    { ...settings, components: null },
  );
}

// The log-odds between two classes, as a sum with one term per feature.
import { createScoreOverflowError } from "../backend/wasm/compiled-plan.ts";
import { evaluateOperations } from "../backend/wasm/evaluate.ts";
import type { CovarianceOperations } from "../covariance/covariances.ts";
import { getForm } from "../covariance/forms.ts";
import { findClassIndex } from "../data/labels.ts";
import { getRow, mapValues, scatterColumns, subtractRow } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import { formatValue, formatValues } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { computeLogRatio } from "../statistics/log-priors.ts";
import { getClassifyingGaussians } from "./axes.ts";
import { getCalibration } from "./calibration.ts";
import { applyPrecision, gatherUsedColumns } from "./gaussians.ts";
import type { Gaussians } from "./parameters.ts";
import type { Scorer } from "./scorer.ts";

/** The evidence for one class against another in one row. */
export interface Explanation<L extends Label> {
  /** The class that positive terms favor. */
  label: L;
  /** The class that negative terms favor. */
  against: L;
  /** ln P(label | x) − ln P(against | x). It equals `base` plus the contributions, added in order, to the last bit. */
  logOdds: number;
  /** The part that does not depend on the row: the log ratio of the priors, the class offsets and, in QDA, the densities' maxima. */
  base: number;
  /** One per column. That of an ignored or missing column is 0. */
  contributions: number[];
}

/** The log-likelihood ratio of class b over class a: a constant, and one term per column in use. */
interface RatioTerms {
  readonly constant: number;
  readonly terms: Float64Array;
}

/** Returns the indices of the arguments `a` and `b`, which must be two different classes. */
export function readClassPair(classes: readonly Label[], a: Label | undefined, b: Label | undefined): [number, number] {
  if (a !== undefined && b !== undefined && a !== b)
    return [findClassIndex(classes, a, "a"), findClassIndex(classes, b, "b")];
  const receivedText = `${formatValue(a)} and ${formatValue(b)}`;
  throw createInvalidValueError("a and b", `two different classes of ${formatValues(classes)}`, b, { receivedText });
}

/**
 * Returns the log-likelihood ratio of b over a as constant + weights·(x − origin), on the columns in use. The origin is the
 * midpoint of the two means, where the constant is 0, unless the model has no means.
 */
export function computeHyperplane(
  gaussians: Gaussians,
  a: number,
  b: number,
): { weights: Float64Array; origin: Float64Array; constant: number } {
  if (gaussians.linearScores) {
    const { weights, biases } = gaussians.linearScores;
    const origin = gatherUsedColumns(gaussians, gaussians.linearScores.origin);
    const getWeight = (k: number, j: number): number => (k === 0 ? 0 : weights[(k - 1) * origin.length + j]);
    return {
      weights: mapValues(origin, (_, j) => getWeight(b, j) - getWeight(a, j)),
      origin,
      constant: biases[b] - biases[a],
    };
  }
  const [meanA, meanB] = [a, b].map((k) =>
    gatherUsedColumns(gaussians, getRow(gaussians.means, gaussians.columnCount, k)),
  );
  const difference = subtractRow(meanB, meanA);
  return {
    weights: applyPrecision(gaussians, difference),
    origin: mapValues(meanA, (mean, j) => mean + difference[j] / 2),
    constant: 0,
  };
}

function computeLinearTerms(gaussians: Gaussians, x: Float64Array, a: number, b: number): RatioTerms {
  const { weights, origin, constant } = computeHyperplane(gaussians, a, b);
  return { constant, terms: mapValues(weights, (weight, j) => weight * (x[j] - origin[j])) };
}

/** Column j contributes dⱼ·(Σ⁻¹d)ⱼ to a squared distance, which splits each cross term equally between its two columns. */
function computeQuadraticTerms(
  gaussians: Gaussians,
  form: CovarianceOperations,
  x: Float64Array,
  a: number,
  b: number,
): RatioTerms {
  const [termsA, termsB] = [a, b].map((k) => {
    const deviation = subtractRow(x, getRow(gatherUsedColumns(gaussians), x.length, k));
    return mapValues(applyPrecision(gaussians, deviation, k), (solved, j) => solved * deviation[j]);
  });
  const logDeterminants = form.computeLogDeterminants();
  return {
    constant: 0.5 * (logDeterminants[a] - logDeterminants[b]),
    terms: mapValues(termsA, (term, j) => 0.5 * (term - termsB[j])),
  };
}

/** Returns the most probable class other than the predicted one, and the predicted one. */
function findTopPair(scorer: Scorer, row: unknown): [number, number] {
  const predicted = scorer.scoreRow("classIndex", row);
  const logPosteriors = new Float64Array(scorer.parameters.classes.length);
  scorer.scoreRow("logPosteriors", row, logPosteriors);
  let runnerUp = predicted === 0 ? 1 : 0;
  for (let k = runnerUp + 1; k < logPosteriors.length; k++)
    if (k !== predicted && logPosteriors[k] > logPosteriors[runnerUp]) runnerUp = k;
  return [runnerUp, predicted];
}

export function explainRow<L extends Label>(scorer: Scorer<L>, row: unknown, labelA?: L, labelB?: L): Explanation<L> {
  const { classes, priors } = scorer.parameters;
  const [a, b] =
    labelA === undefined && labelB === undefined ? findTopPair(scorer, row) : readClassPair(classes, labelA, labelB);
  const { values, entry } = scorer.readRow(row);
  const gaussians = getClassifyingGaussians(scorer.parameters, entry.gaussians);
  const form = gaussians.covariances && getForm(gaussians.covariances);
  const { powerTransform } = scorer.parameters;
  const x = gatherUsedColumns(
    gaussians,
    powerTransform
      ? evaluateOperations([{ type: "powerTransform", ...powerTransform }], values.length, values)
      : values,
  );
  const { constant, terms } =
    form && form.count > 1 ? computeQuadraticTerms(gaussians, form, x, a, b) : computeLinearTerms(gaussians, x, a, b);
  if (!terms.every(Number.isFinite)) throw createScoreOverflowError(0);
  const { factor, shifts } = getCalibration(scorer.parameters, entry.gaussians);
  const base = computeLogRatio(priors[b], priors[a]) + factor * constant + (shifts[b] - shifts[a]);
  const contributions = Array.from(
    scatterColumns(terms, 1, gaussians.columnCount, gaussians.usedColumns),
    (term) => factor * term,
  );
  const logOdds = contributions.reduce((sum, term) => sum + term, base);
  return { label: classes[b], against: classes[a], logOdds, base, contributions };
}

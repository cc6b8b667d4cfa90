// The rules that turn log-likelihoods into one label: the largest posterior, a threshold, or costs.
import { DiscriminantError } from "../errors/error.ts";
import type { Operation } from "../plan/scoring-plan.ts";
import { computeLogPriors, computeLogRatio } from "../statistics/log-priors.ts";
import type { ModelParameters } from "./parameters.ts";

/** Class b is preferred to class a exactly when sign·(log p(x | b) − log p(x | a)) > threshold. */
export interface PairRule {
  readonly sign: 1 | -1;
  readonly threshold: number;
}

/** With two classes, b is preferred when its expected cost reduction on rows of b exceeds its expected loss on rows of a. */
function computeCostRule(priors: Float64Array, costs: number[][], a: number, b: number): PairRule {
  // The costs are halved so that no difference overflows.
  const loss = priors[a] * (costs[a][b] / 2 - costs[a][a] / 2);
  const costReduction = priors[b] * (costs[b][a] / 2 - costs[b][b] / 2);
  if (loss > 0 && costReduction > 0) return { sign: 1, threshold: computeLogRatio(loss, costReduction) };
  if (loss < 0 && costReduction < 0) return { sign: -1, threshold: computeLogRatio(-costReduction, -loss) };
  return { sign: 1, threshold: costReduction > loss ? -Infinity : Infinity };
}

export function computePairRule(
  { priors, settings: { threshold, costs } }: ModelParameters,
  a: number,
  b: number,
): PairRule {
  if (threshold !== undefined) return { sign: 1, threshold: a < b ? threshold : -threshold };
  if (!costs) return { sign: 1, threshold: computeLogRatio(priors[a], priors[b]) };
  if (priors.length === 2) return computeCostRule(priors, costs, a, b);
  const message = `boundary() is undefined when costs is set and classCount > 2 (received ${priors.length}): the decision boundary is not a hyperplane. Call model.with({ costs: null }) first.`;
  throw new DiscriminantError("INVALID_OPTION", message, { parameter: "costs" });
}

/**
 * Returns gains[predicted][true]: half of the cost of the best prediction for the true class, minus half the cost. That
 * gives the same label, and a near-certain class adds nothing to its best predictions that could mask their difference.
 */
function computeGains(costs: number[][]): Float64Array {
  const minimumCosts = costs.map((row) => row.reduce((a, b) => Math.min(a, b)));
  return Float64Array.from(
    costs.flatMap((_, predicted) => costs.map((row, k) => minimumCosts[k] / 2 - row[predicted] / 2)),
  );
}

/** Returns the operations from log-likelihoods to a class index. */
export function createDecisionOperations(parameters: ModelParameters): Operation[] {
  const { priors, settings } = parameters;
  if (settings.threshold === undefined && !settings.costs)
    return [{ type: "argMax", offsets: computeLogPriors(priors) }];
  const zeros = new Float64Array(priors.length);
  if (settings.costs && priors.length > 2) {
    return [
      { type: "softmax", offsets: computeLogPriors(priors) },
      { type: "affine", weights: computeGains(settings.costs), biases: zeros, origin: zeros },
      { type: "argMax", offsets: zeros },
    ];
  }
  const { sign, threshold } = computePairRule(parameters, 0, 1);
  const comparison: Operation = { type: "argMax", offsets: Float64Array.of(threshold, 0) };
  return sign > 0 ? [comparison] : [{ type: "rescale", factor: -1, shifts: zeros }, comparison];
}

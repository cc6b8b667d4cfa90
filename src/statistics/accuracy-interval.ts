// A 95% confidence interval for an accuracy.
import type { Dataset } from "../data/dataset.ts";
import { findMaximum, normalizeWeights, sumValues, computeDotProduct } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";

/** The 97.5% quantile of the standard normal distribution. */
const Z = 1.959963984540054;

/** Returns Wilson's score interval for a fraction that is observed in `trialCount` independent trials. */
export function computeWilsonInterval(fraction: number, trialCount: number): [number, number] {
  const ratio = (Z * Z) / trialCount;
  const center = (fraction + ratio / 2) / (1 + ratio);
  const radius = Math.sqrt(ratio * (fraction * (1 - fraction) + ratio / 4)) / (1 + ratio);
  return [Math.max(0, Math.min(fraction, center - radius)), Math.min(1, Math.max(fraction, center + radius))];
}

/**
 * Returns the number of independent rows whose accuracy would have the same variance. With weights that is Kish's
 * effective count of the held-out units, which weigh `unitWeights`. With groups it follows from the variance between
 * groups, and lies between the effective counts of the groups and of the rows.
 */
export function computeEffectiveRowCount(
  { classes, classIndices, weights, groups }: Dataset,
  labels: readonly Label[],
  accuracy: number,
  unitWeights = weights,
): number {
  const fractions = weights && normalizeWeights(weights);
  const rowCount = fractions ? sumValues(weights) / computeDotProduct(fractions, unitWeights!) : labels.length;
  if (!groups) return rowCount;
  const groupFractions = new Float64Array(findMaximum(groups) + 1);
  const residuals = new Float64Array(groupFractions.length);
  for (let i = 0; i < labels.length; i++) {
    const fraction = fractions ? fractions[i] : 1 / labels.length;
    groupFractions[groups[i]] += fraction;
    residuals[groups[i]] += fraction * (Number(labels[i] === classes[classIndices[i]]) - accuracy);
  }
  const groupCount = 1 / computeDotProduct(groupFractions, groupFractions);
  const variance = (computeDotProduct(residuals, residuals) * groupCount) / (groupCount - 1);
  return Math.min(rowCount, Math.max(groupCount, (accuracy * (1 - accuracy)) / variance || 0));
}

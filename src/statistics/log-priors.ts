import { computeLog } from "../backend/wasm/products.ts";
import { findMaximum, mapValues } from "../data/matrix.ts";

/** Returns log priors relative to the largest, so that equal priors add nothing to a score. */
export function computeLogPriors(priors: Float64Array): Float64Array {
  const maximum = findMaximum(priors);
  return mapValues(priors, (prior) => computeLog(prior / maximum));
}

/** Returns ln(a / b), or 0 if both are 0. */
export function computeLogRatio(a: number, b: number): number {
  const [logA, logB] = [computeLog(a), computeLog(b)];
  return logA === logB ? 0 : logA - logB;
}

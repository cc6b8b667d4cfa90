import { formatValue } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { normalizeWeights, sumValues } from "./matrix.ts";
import { readPerClass } from "./options.ts";
import type { Label, Numbers } from "./types.ts";

/** `"equal"`, an array in class order, or an object keyed by label. Values are non-negative and sum to 1. */
export type Priors = "equal" | Numbers | Readonly<Record<string, number>>;

/** Rounded priors, such as 0.33 three times, are rescaled. The second term allows for rounding in the sum. */
const SUM_TOLERANCE = 0.02 + 1e-12;

export function readPriors(value: unknown, classes: readonly Label[]): Float64Array {
  if (value === "equal") return normalizeWeights(classes.map(() => 1));
  if (typeof value !== "object") {
    throw createInvalidValueError("priors", `"equal", an array in class order or an object keyed by label`, value);
  }
  const priors = readPerClass("priors", value, classes).map((prior, k) => {
    if (typeof prior === "number" && prior >= 0) return prior;
    const label = classes[k];
    throw createInvalidValueError("priors", "a number >= 0", prior, {
      location: ` for class ${formatValue(label)}`,
      label,
    });
  });
  const sum = sumValues(priors);
  if (Math.abs(sum - 1) <= SUM_TOLERANCE) return normalizeWeights(priors);
  throw createInvalidValueError("priors", "a sum of 1", sum, { hint: "Divide each prior by the sum." });
}

/** As `readPriors`. If `value` is undefined, returns the proportions of `classWeights`. */
export function resolvePriors(
  value: unknown,
  classes: readonly Label[],
  classWeights: ArrayLike<number>,
): Float64Array {
  return value === undefined ? normalizeWeights(classWeights) : readPriors(value, classes);
}

import betainc from "@stdlib/math-base-special-betainc";
import type { ChiSquareTest, FTest } from "../analysis.ts";

// Both tests compute the upper tail directly: 1 − cdf would round a p below 1e-16 to 0.

/** With this many denominator degrees of freedom, df·F is chi-square to double precision. */
const LIMIT_DF = 1e24;

/**
 * Computes the p-value as a limit of F, because stdlib's incomplete gamma function (version 0.3) has errors of up to 1%
 * above 400 degrees of freedom, which Box's M often exceeds.
 */
export function computeChiSquareTest(chiSquare: number, df: number): ChiSquareTest {
  return { chiSquare, df, p: betainc(1 / (1 + LIMIT_DF / chiSquare), df / 2, LIMIT_DF / 2, true, true) };
}

export function computeFTest(f: number, df1: number, df2: number): FTest {
  return { f, df1, df2, p: betainc(df2 / (df2 + df1 * f), df2 / 2, df1 / 2, true, false) };
}

/** Returns the quantile of ascending values, by linear interpolation. */
export function getQuantile(sorted: Float64Array, fraction: number): number {
  const position = fraction * (sorted.length - 1);
  const lower = sorted[Math.floor(position)];
  return lower + (position % 1) * (sorted[Math.ceil(position)] - lower);
}

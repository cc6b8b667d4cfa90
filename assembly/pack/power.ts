// The Yeo-Johnson transform in two steps, so that a search for λ repeats only the second. Both read a row-major matrix with
// one parameter per column, write another, and keep a value that is not finite so.
import { computeExpMinusOne } from "../core/exp";
import { computeLogOnePlus } from "../core/log";
import { getByteLength } from "../core/memory";

/** Replaces a power of 0: its product with a logarithm is so small that eʸ − 1 = y. */
const MIN_POWER: f64 = 1e-100;

/** Writes sign(u)·ln(1 + |u|), where u = (x − origin) ∘ scale. */
export function computeSignedLogs(
  output: usize,
  rows: usize,
  rowCount: i32,
  columnCount: i32,
  origin: usize,
  scale: usize,
): void {
  const rowBytes = getByteLength(columnCount);
  for (let i = 0; i < rowCount; i++, rows += rowBytes, output += rowBytes) {
    for (let j: usize = 0; j < rowBytes; j += 16) {
      const u = f64x2.mul(f64x2.sub(v128.load(rows + j), v128.load(origin + j)), v128.load(scale + j));
      const magnitude = f64x2.abs(u);
      v128.store(output + j, v128.xor(inline.always(computeLogOnePlus(magnitude)), v128.xor(u, magnitude)));
    }
  }
}

/** Writes (exp(a·t) − 1) / a for each signed logarithm t, where a is λ if t ≥ 0, and λ − 2 otherwise. */
export function applyPowers(output: usize, logs: usize, rowCount: i32, columnCount: i32, lambdas: usize): void {
  const rowBytes = getByteLength(columnCount);
  const zero = f64x2.splat(0);
  for (let i = 0; i < rowCount; i++, logs += rowBytes, output += rowBytes) {
    for (let j: usize = 0; j < rowBytes; j += 16) {
      const t = v128.load(logs + j);
      const exact = f64x2.sub(v128.load(lambdas + j), v128.and(f64x2.lt(t, zero), f64x2.splat(2)));
      const minimum = f64x2.splat(MIN_POWER);
      const power = v128.bitselect(minimum, exact, f64x2.lt(f64x2.abs(exact), minimum));
      v128.store(output + j, f64x2.div(inline.always(computeExpMinusOne(f64x2.mul(power, t))), power));
    }
  }
}

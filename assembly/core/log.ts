// Table-free, because the standard library's logarithm adds 4 kB of incompressible tables.

// ln 2 in two parts. The first is short, so that its product with an exponent is exact.
const LN2_HIGH: f64 = 2977044472.0 / 4294967296.0;
const LN2_LOW: f64 = -4.2009150726810846e-11;
const TWO_TO_54: f64 = 18014398509481984.0;

/** Returns the natural logarithm, to 1 ulp. */
export function computeLog(x: f64): f64 {
  const inputBits = reinterpret<i64>(x);
  if (inputBits << 1 === 0) return -Infinity;
  if (inputBits < 0) return NaN;
  if (inputBits >> 52 === 0x7ff) return x;
  const isSubnormal = inputBits >> 52 === 0;
  // x = 2^exponent·(1 + f), with 1 + f between √½ and √2.
  const bits = isSubnormal ? reinterpret<i64>(x * TWO_TO_54) : inputBits;
  const shift = (bits - reinterpret<i64>(Math.SQRT1_2)) >> 52;
  const f = reinterpret<f64>(bits - (shift << 52)) - 1;
  const exponent = (shift as f64) - (isSubnormal ? 54 : 0);
  // ln(1 + f) = 2·atanh(s) = f − s·(f − tail), where tail = 2s²/3 + 2s⁴/5 + …, here in two interleaved halves.
  const s = f / (2 + f);
  const z = s * s;
  const w = z * z;
  const odd = z * (2.0 / 3 + w * (2.0 / 7 + w * (2.0 / 11 + w * (2.0 / 15 + w * (2.0 / 19)))));
  const even = w * (2.0 / 5 + w * (2.0 / 9 + w * (2.0 / 13 + w * (2.0 / 17 + w * (2.0 / 21)))));
  return exponent * LN2_HIGH + (f - (s * (f - (odd + even)) - exponent * LN2_LOW));
}

// prettier-ignore
const SERIES = memory.data<f64>([
  2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21,
  // 1, 2⁵², √½ and ln 2.
  1.0, 4503599627370496.0, 0.7071067811865476, 0.6931471805599453,
], 16);

function loadSeries(index: i32): v128 {
  return v128.load64_splat(SERIES + 8 * index);
}

/** Returns series[k] + w·(series[k + 2] + … + w·series[k + 8]). */
function evaluateHalfSeries(w: v128, k: i32): v128 {
  let sum = f64x2.add(loadSeries(k + 6), f64x2.mul(w, loadSeries(k + 8)));
  sum = f64x2.add(loadSeries(k + 2), f64x2.mul(w, f64x2.add(loadSeries(k + 4), f64x2.mul(w, sum))));
  return f64x2.add(loadSeries(k), f64x2.mul(w, sum));
}

/** Returns ln(1 + x) for two values 0 ≤ x < 1e307, to 2 ulp, by the series of `computeLog`. It is NaN for ∞ and NaN. */
export function computeLogOnePlus(x: v128): v128 {
  const one = loadSeries(10);
  const shift = i64x2.shr_u(i64x2.sub(f64x2.add(x, one), loadSeries(12)), 52);
  const exponentBits = i64x2.shl(shift, 52);
  // f comes from x, not from the rounded 1 + x, so that a small x keeps its digits.
  const f = f64x2.mul(f64x2.sub(x, f64x2.sub(i64x2.add(one, exponentBits), one)), i64x2.sub(one, exponentBits));
  const s = f64x2.div(f, f64x2.add(f, f64x2.add(one, one)));
  const z = f64x2.mul(s, s);
  const w = f64x2.mul(z, z);
  const tail = f64x2.add(
    f64x2.mul(z, inline.always(evaluateHalfSeries(w, 0))),
    f64x2.mul(w, inline.always(evaluateHalfSeries(w, 1))),
  );
  const exponent = f64x2.sub(v128.or(shift, loadSeries(11)), loadSeries(11));
  return f64x2.add(f64x2.mul(exponent, loadSeries(13)), f64x2.sub(f, f64x2.mul(s, f64x2.sub(f, tail))));
}

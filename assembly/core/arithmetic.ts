// The choices that depend on the engine. The binary without relaxed SIMD never fuses, whatever the host requests.

/** Whether float64 kernels use fused multiply-add, whose rounding depends on the CPU. */
let requestsFusion = false;
/** Whether the engine pairs adjacent vectors into 256-bit registers, so that a tile may be twice as wide. */
export let hasWideVectors = false;

export function setArithmetic(isFused: bool, isWide: bool): void {
  requestsFusion = isFused;
  hasWideVectors = isWide;
}

export function usesFusion(): bool {
  return ASC_FEATURE_RELAXED_SIMD && requestsFusion;
}

/** sum + a·b in lanes of T. For i16, each 32-bit lane adds two products. `isFused` must be a constant. */
export function multiplyAdd<T>(isFused: bool, sum: v128, a: v128, b: v128): v128 {
  if (isInteger<T>()) return i32x4.add(sum, i32x4.dot_i16x8_s(a, b));
  else if (ASC_FEATURE_RELAXED_SIMD)
    return isFused ? v128.relaxed_madd<T>(a, b, sum) : v128.add<T>(v128.mul<T>(a, b), sum);
  else return v128.add<T>(v128.mul<T>(a, b), sum);
}

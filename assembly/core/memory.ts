/** Returns the lowest address that the host may use. */
export function getHeapStart(): usize {
  return __heap_base;
}

/** Returns the size of `length` float64 elements. */
export function getByteLength(length: i32): usize {
  return (length as usize) << 3;
}

/** Returns the address of float64 element `index`. */
export function getElementAddress(base: usize, index: i32): usize {
  return base + ((index as usize) << 3);
}

export function loadFloat64(base: usize, index: i32): f64 {
  return load<f64>(base + ((index as usize) << 3));
}

export function storeFloat64(base: usize, index: i32, value: f64): void {
  store<f64>(base + ((index as usize) << 3), value);
}

export function loadInt32(base: usize, index: i32): i32 {
  return load<i32>(base + ((index as usize) << 2));
}

export function storeInt32(base: usize, index: i32, value: i32): void {
  store<i32>(base + ((index as usize) << 2), value);
}

/** Returns whether a float64 is NaN. It tests the bits, because the optimizer would fold x !== x. */
export function isMissing(address: usize): bool {
  const magnitudeBits = load<u64>(address) << 1;
  return magnitudeBits > (0x7ff as u64) << 53;
}

/** Splats element `index`, a constant below 6, of 64 or 32 bits. The optimizer does not fold an addition into a splat's offset. */
export function loadSplat<T>(address: usize, index: i32): v128 {
  if (index === 0) return sizeof<T>() === 8 ? v128.load64_splat(address, 0) : v128.load32_splat(address, 0);
  if (index === 1) return sizeof<T>() === 8 ? v128.load64_splat(address, 8) : v128.load32_splat(address, 4);
  if (index === 2) return sizeof<T>() === 8 ? v128.load64_splat(address, 16) : v128.load32_splat(address, 8);
  if (index === 3) return sizeof<T>() === 8 ? v128.load64_splat(address, 24) : v128.load32_splat(address, 12);
  if (index === 4) return sizeof<T>() === 8 ? v128.load64_splat(address, 32) : v128.load32_splat(address, 16);
  return sizeof<T>() === 8 ? v128.load64_splat(address, 40) : v128.load32_splat(address, 20);
}

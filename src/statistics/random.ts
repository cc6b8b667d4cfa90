// Seeded pseudorandom numbers that are identical in every engine.

/** Mixes the bits of a 32-bit integer by two rounds of shift and multiply. */
export function hashInteger(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return bits ^ (bits >>> 15);
}

/** Returns a function that shuffles in place. It hashes a Weyl sequence that continues from call to call. */
export function createShuffler(seed: number): (values: Int32Array) => Int32Array {
  let savedState = Math.imul(seed, 0x632be5ab) ^ Math.floor(seed / 2 ** 32);
  return (values) => {
    let state = savedState;
    for (let i = values.length - 1; i > 0; i--) {
      state = (state + 0x9e3779b9) | 0;
      const j = ((hashInteger(state) >>> 1) * 2 ** -31 * (i + 1)) | 0;
      const value = values[i];
      values[i] = values[j];
      values[j] = value;
    }
    savedState = state;
    return values;
  };
}

/** Returns a generator of nearly standard normal values: sums of four uniform ones, which need no `Math.log`. */
export function createNormalGenerator(): () => number {
  let state = 0;
  function sumHalves(): number {
    const bits = hashInteger((state = (state + 0x9e3779b9) | 0));
    return (bits >>> 16) + (bits & 0xffff) - 0xffff;
  }
  return () => ((sumHalves() + sumHalves()) * Math.sqrt(3)) / 2 ** 16;
}

/** Returns a seeded xorshift generator of uniform values in [−1, 1). */
export function createNoiseGenerator(seed: number): () => number {
  let state = seed;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state / 2 ** 31;
  };
}

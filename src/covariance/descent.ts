/**
 * Returns a local minimum of `getLoss` over the indices in [0, count), reached in single steps from `start`. A tie goes to the
 * higher index, so the search also leaves a run of infinite losses. `getLoss` is called repeatedly, and should cache.
 */
export function findLocalMinimum(count: number, start: number, getLoss: (index: number) => number): number {
  let index = start;
  while (index + 1 < count && getLoss(index + 1) <= getLoss(index)) index++;
  while (index > 0 && getLoss(index - 1) < getLoss(index)) index--;
  return index;
}

/** Calls `computeLoss` once for each end of [0, count), and inward from the better end while it falls. Returns those indices. */
export function descendFromEnds(count: number, computeLoss: (index: number) => number): number[] {
  const losses: number[] = [];
  const getLoss = (index: number): number => (losses[index] ??= computeLoss(index));
  findLocalMinimum(count, getLoss(0) < getLoss(count - 1) ? 0 : count - 1, getLoss);
  return [...losses.keys()].filter((index) => index in losses);
}

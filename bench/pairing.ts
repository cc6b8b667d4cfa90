// Paired timing of two builds. A machine's speed can change by a factor of two within a second, so the ratio of two
// separately measured times is unreliable. The ratio within a pair of adjacent samples is not affected by such drift.
import type { Contender } from "./measure.ts";

/** Milliseconds per call in two adjacent samples. */
export type SamplePair = [currentMs: number, referenceMs: number];

/** The statistics of a list of sample pairs. A ratio is the reference's time divided by the current build's. */
export interface PairStatistics {
  currentMs: number;
  referenceMs: number;
  ratio: number;
  /** A 95% confidence interval of the median ratio. Undefined for fewer than MIN_INTERVAL_PAIR_COUNT pairs. */
  interval?: [lower: number, upper: number];
}

/** A sample is split into up to this many pairs, so that most of them complete without being preempted. */
const MAX_PAIRS_PER_SAMPLE = 8;
/** With fewer pairs, even the interval from the minimum to the maximum has a confidence below 95%. */
const MIN_INTERVAL_PAIR_COUNT = 6;

/**
 * Wraps `current` so that each of its samples is interleaved with an equal one of `reference`. The build that runs
 * first alternates between pairs. The wrapper reports the times and output of `current`.
 */
export function createPairedContender(current: Contender, reference: Contender): Contender & { pairs: SamplePair[] } {
  const pairs: SamplePair[] = [];
  let previousCallCount = 0;
  return {
    ...current,
    pairs,
    async timeCalls(callCount) {
      // The call count changes only during the warm-up, whose pairs are discarded.
      if (callCount !== previousCallCount) pairs.length = 0;
      previousCallCount = callCount;
      const maxSliceSize = Math.ceil(callCount / MAX_PAIRS_PER_SAMPLE);
      let totalMs = 0;
      for (let remainingCount = callCount; remainingCount > 0; remainingCount -= maxSliceSize) {
        const sliceSize = Math.min(maxSliceSize, remainingCount);
        const pair: SamplePair = [0, 0];
        for (const index of pairs.length % 2 === 0 ? [0, 1] : [1, 0]) {
          pair[index] = (await [current, reference][index].timeCalls(sliceSize)) / sliceSize;
        }
        pairs.push(pair);
        totalMs += pair[0] * sliceSize;
      }
      return totalMs;
    },
    close: () => Promise.all([current.close?.(), reference.close?.()]),
  };
}

function computeMedian(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** Returns the medians of the times and of the ratios. The interval is that of the sign test, by normal approximation. */
export function computePairStatistics(pairs: readonly SamplePair[]): PairStatistics {
  const ratios = pairs.map(([currentMs, referenceMs]) => referenceMs / currentMs).sort((a, b) => a - b);
  const lowerIndex = Math.max(0, Math.floor((pairs.length - 1 - 1.96 * Math.sqrt(pairs.length)) / 2));
  return {
    currentMs: computeMedian(pairs.map(([currentMs]) => currentMs)),
    referenceMs: computeMedian(pairs.map(([, referenceMs]) => referenceMs)),
    // On the logarithmic scale, so that exchanging the builds gives exactly the reciprocal.
    ratio: Math.exp(computeMedian(ratios.map(Math.log))),
    interval:
      pairs.length >= MIN_INTERVAL_PAIR_COUNT ? [ratios[lowerIndex], ratios[pairs.length - 1 - lowerIndex]] : undefined,
  };
}

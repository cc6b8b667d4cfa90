// Checks a contender's output, then times it. Runs in Node and in browsers.
import { Bench } from "tinybench";

/** A call's result as plain numbers, comparable across implementations. */
export type Output = ArrayLike<number>;

/** One implementation of one job, with its input prepared. */
export interface Contender {
  /** Makes the call `callCount` times and returns the elapsed milliseconds. */
  timeCalls(callCount: number): number | Promise<number>;
  /** Returns the output of the most recent call. */
  getOutput(): Output | Promise<Output>;
  /** Returns the peak resident memory so far. Only for a contender that starts a process for each call. */
  getPeakMegabytes?(): number;
  /** Releases the contender's resources after it has been timed. */
  close?(): unknown;
}

/** The permitted deviation from an expected output. */
export interface OutputTolerance {
  /** The maximum error of an element, relative to the largest expected magnitude. */
  tolerance: number;
  /** The fraction of elements that may exceed `tolerance`. Default: 0. */
  maxMismatchFraction?: number;
}

/** An expected output with its tolerance. */
export interface ExpectedOutput extends OutputTolerance {
  values: Output;
}

/** The elapsed time and peak resident memory of a process. */
export interface ProcessUsage {
  ms: number;
  peakMegabytes: number;
}

const WARM_UP_MS = 100;
const ROUND_COUNT = 20;
const ROUND_MS = 20;
/** Short calls are batched into samples of at least this duration, well above a browser's timer resolution. */
const MIN_SAMPLE_MS = 10;
/** A contender whose total time reaches this value skips the remaining rounds. */
const MAX_TOTAL_MS = 6000;

/** Creates a contender from a synchronous function. `toOutput` is not timed. */
export function createSyncContender<Result>(
  call: () => Result,
  toOutput: (result: Result) => Output = () => [],
): Contender {
  let result: Result;
  return {
    timeCalls(callCount) {
      const startTime = performance.now();
      for (let i = 0; i < callCount; i++) result = call();
      return performance.now() - startTime;
    },
    getOutput: () => toOutput(result),
  };
}

/** Creates a contender from a function that returns a promise. `toOutput` is not timed. */
export function createAsyncContender<Result>(
  call: () => Promise<Result>,
  toOutput: (result: Result) => Output = () => [],
): Contender {
  let result: Result;
  return {
    async timeCalls(callCount) {
      const startTime = performance.now();
      for (let i = 0; i < callCount; i++) result = await call();
      return performance.now() - startTime;
    },
    getOutput: () => toOutput(result),
  };
}

/** Makes the call once and returns its output. */
export async function computeOutput(contender: Contender): Promise<Output> {
  await contender.timeCalls(1);
  return contender.getOutput();
}

/** Throws unless `actual` matches the expected output. An empty output and a NaN never match. */
export function assertOutputMatches(
  actual: Output,
  { values, tolerance, maxMismatchFraction = 0 }: ExpectedOutput,
): void {
  if (actual.length !== values.length || values.length === 0) {
    throw new Error(`Output mismatch: expected ${values.length} values (at least 1), received ${actual.length}.`);
  }
  let maxMagnitude = 0;
  for (let i = 0; i < values.length; i++) maxMagnitude = Math.max(maxMagnitude, Math.abs(values[i]));
  let mismatchCount = 0;
  let maxError = 0;
  for (let i = 0; i < values.length; i++) {
    const error = Math.abs(actual[i] - values[i]);
    maxError = Math.max(maxError, error);
    if (!(error <= tolerance * maxMagnitude)) mismatchCount++;
  }
  if (mismatchCount > maxMismatchFraction * values.length) {
    throw new Error(`Output mismatch: ${mismatchCount} of ${values.length} values differ, by up to ${maxError}.`);
  }
}

/** Wraps `contender` so that its first `timeCalls` throws unless the output matches `expected`. */
export function addOutputCheck(contender: Contender, expected: ExpectedOutput): Contender {
  let isChecked = false;
  return {
    ...contender,
    async timeCalls(callCount) {
      const ms = await contender.timeCalls(callCount);
      if (!isChecked) assertOutputMatches(await contender.getOutput(), expected);
      isChecked = true;
      return ms;
    },
  };
}

/** A contender's accumulated timings. */
interface TimingState {
  readonly contender: Contender;
  callsPerSample: number;
  totalMs: number;
  /** The median time per call in each round so far. */
  readonly roundTimes: number[];
}

async function warmUpContender(contender: Contender): Promise<TimingState> {
  let elapsedMs = await contender.timeCalls(1);
  // A call that is too long to repeat is its own first round.
  const roundTimes = elapsedMs >= MAX_TOTAL_MS ? [elapsedMs] : [];
  const state = { contender, callsPerSample: 1, totalMs: elapsedMs, roundTimes };
  for (; state.totalMs < WARM_UP_MS; state.totalMs += elapsedMs) {
    if (elapsedMs < MIN_SAMPLE_MS) state.callsPerSample *= 2;
    elapsedMs = await contender.timeCalls(state.callsPerSample);
  }
  return state;
}

async function runRound(state: TimingState): Promise<void> {
  const { contender, callsPerSample } = state;
  const bench = new Bench({ time: ROUND_MS, iterations: 1, warmup: false, throws: true });
  bench.add("call", async () => ({ overriddenDuration: await contender.timeCalls(callsPerSample) }), { async: true });
  const [{ result }] = await bench.run();
  if (result.state !== "completed") {
    throw new Error(`Invalid tinybench state: expected "completed", received "${result.state}".`);
  }
  state.totalMs += result.totalTime;
  state.roundTimes.push(result.latency.p50 / callsPerSample);
}

/**
 * Returns each contender's median time over the fastest quarter of its rounds. The rounds are ranked by the times of all
 * contenders, since the minima of two contenders can come from different states of the machine.
 */
export function summarizeRounds(timesByContender: readonly (readonly number[])[]): number[] {
  const relativeTimes = timesByContender.map((times) => times.map((ms) => ms / Math.min(...times)));
  return timesByContender.map((times) => {
    const peers = relativeTimes.filter((peerTimes) => peerTimes.length >= times.length);
    const fastestTimes = times
      .map((ms, round) => ({ ms, load: peers.reduce((product, peerTimes) => product * peerTimes[round], 1) }))
      .sort((a, b) => a.load - b.load)
      .slice(0, Math.ceil(times.length / 4))
      .sort((a, b) => a.ms - b.ms);
    return fastestTimes[(fastestTimes.length - 1) >> 1].ms;
  });
}

/**
 * Returns each contender's milliseconds per call. The contenders alternate within each round, so that a temporary slowdown
 * of the machine affects all of them.
 */
export async function measureContenders(contenders: readonly Contender[]): Promise<number[]> {
  try {
    const states: TimingState[] = [];
    for (const contender of contenders) states.push(await warmUpContender(contender));
    for (let round = 0; round < ROUND_COUNT; round++) {
      for (const state of states) if (state.totalMs < MAX_TOTAL_MS) await runRound(state);
    }
    return summarizeRounds(states.map(({ roundTimes }) => roundTimes));
  } finally {
    for (const contender of contenders) await contender.close?.();
  }
}

/** Returns one contender's milliseconds per call. */
export async function measureContender(contender: Contender): Promise<number> {
  return (await measureContenders([contender]))[0];
}

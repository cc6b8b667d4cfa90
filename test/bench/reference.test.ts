import { spawnSync } from "node:child_process";
import { cpSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type Library, PROJECT_DIRECTORY, resolveEntryPaths } from "../../bench/checkout.ts";
import { Harness, type LibraryJob } from "../../bench/harness.ts";
import { summarizeRounds, type Contender } from "../../bench/measure.ts";
import { computePairStatistics, createPairedContender, type SamplePair } from "../../bench/pairing.ts";
import { formatComparisonSummary } from "../../bench/report/comparison.ts";

const current = { mainUrl: "current" } as Library;
const reference = { mainUrl: "reference" } as Library;

/** Creates a contender that reports a fixed time per call, and appends `name` to `callLog` on each sample. */
function createFakeContender(name: string, ms: number, output: number[], callLog: string[] = []): Contender {
  return {
    timeCalls(callCount) {
      callLog.push(name);
      return callCount * ms;
    },
    getOutput: () => output,
  };
}

function runBenchmark(...args: string[]) {
  return spawnSync(process.execPath, ["bench/index.ts", ...args], { encoding: "utf8" });
}

test("the reference alternates with the current build and the peers, and is excluded from the suite's times", async () => {
  const callLog: string[] = [];
  const job: LibraryJob = {
    title: "job",
    callCount: 10,
    createContender: (library) => createFakeContender(library.mainUrl, library === current ? 110 : 165, [1], callLog),
  };
  const harness = new Harness(current, reference);
  const { times } = await harness.measureJobs([job], [createFakeContender("peer", 220, [], callLog)]);
  expect(times).toEqual([110, 220]);
  expect(harness.comparisons).toMatchObject([
    { title: "job", currentMs: 11, referenceMs: 16.5, ratio: expect.closeTo(1.5, 12) },
  ]);
  expect(callLog.join(" ")).toMatch(/^(current reference peer reference current peer ){10}current reference peer$/);
});

test("a paired sample makes exactly callCount calls of each build, and discards the warm-up pairs", async () => {
  const callCounts = [0, 0];
  const createCountingContender = (index: number): Contender => ({
    timeCalls(callCount) {
      callCounts[index] += callCount;
      return callCount * (index + 1);
    },
    getOutput: () => [],
  });
  const paired = createPairedContender(createCountingContender(0), createCountingContender(1));
  await paired.timeCalls(1);
  expect(await paired.timeCalls(19)).toBe(19);
  expect(callCounts).toEqual([20, 20]);
  expect(paired.pairs).toEqual(Array.from({ length: 7 }, () => [1, 2]));
});

test("the paired ratio ignores drift in machine speed and outliers", () => {
  const pairs = Array.from({ length: 20 }, (_, i): SamplePair => [1 + i, 1.25 * (1 + i)]);
  const { ratio, interval } = computePairStatistics([...pairs, [1, 100], [100, 1]]);
  expect(ratio).toBeCloseTo(1.25, 12);
  expect(interval).toEqual([1.25, 1.25]);
});

// The ranks are those of the exact binomial interval for a median.
test.each([
  { pairCount: 5, expected: undefined },
  { pairCount: 6, expected: [1, 6] },
  { pairCount: 20, expected: [6, 15] },
  { pairCount: 100, expected: [40, 61] },
])("the interval of $pairCount pairs has the ranks $expected", ({ pairCount, expected }) => {
  const pairs = Array.from({ length: pairCount }, (_, i): SamplePair => [1, pairCount - i]);
  expect(computePairStatistics(pairs).interval).toEqual(expected);
});

test("without a reference, a job runs once and records no comparison", async () => {
  const harness = new Harness(current);
  const ms = await harness.measureJob({ title: "job", createContender: () => createFakeContender("job", 200, []) });
  expect(ms).toBe(200);
  expect(harness.comparisons).toEqual([]);
});

test("a reference with a different output is rejected with the job's title", async () => {
  const harness = new Harness(current, reference);
  const createContender = (library: Library) => createFakeContender("job", 200, [library === current ? 1 : 1.001]);
  await expect(harness.measureJob({ title: "LDA fit", createContender })).rejects.toThrow(/differs.*LDA fit/);
  expect(harness.comparisons).toEqual([]);
});

test("the summary gives the geometric mean and lists the lowest ratio first", async () => {
  const comparisons = Array.from({ length: 11 }, (_, i) => ({
    title: `job ${i}`,
    currentMs: 1,
    referenceMs: 2 ** (6 - i),
    ratio: 2 ** (6 - i),
  }));
  const summary = await formatComparisonSummary(comparisons);
  expect(summary).toContain("2× (n = 11)");
  expect(summary.match(/job \d+/g)).toEqual(Array.from({ length: 10 }, (_, i) => `job ${10 - i}`));
});

test("a directory that is not a built checkout is rejected", () => {
  using directory = mkdtempDisposableSync(join(tmpdir(), "checkout-"));
  expect(() => resolveEntryPaths(directory.path)).toThrow("expected a package.json");
  cpSync(join(PROJECT_DIRECTORY, "package.json"), join(directory.path, "package.json"));
  expect(() => resolveEntryPaths(directory.path)).toThrow("npm run build");
});

test("--against DIRECTORY --alone times that checkout's build and no peer", () => {
  using directory = mkdtempDisposableSync(join(tmpdir(), "checkout-"));
  for (const name of ["package.json", "dist"]) {
    cpSync(join(PROJECT_DIRECTORY, name), join(directory.path, name), { recursive: true });
  }
  const { status, stdout, stderr } = runBenchmark("lda-fit", "--shape=50x3x2", "--against", directory.path, "--alone");
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/\| LDA fit: 50 × 3, 2 +\|[^|]+s +\|[^|]+s +\| [\d.]+× +\|/);
  expect(stdout).not.toContain("baseline");
});

test.each([
  { args: ["--against", "sklearn"], message: "expected a directory or one of baseline" },
  { args: ["--against", ".", "--against", ".."], message: "at most 1 directory" },
  { args: ["--against", ".", "--write"], message: "Invalid --write" },
])("$args exits with a usage error", ({ args, message }) => {
  const { status, stderr } = runBenchmark(...args);
  expect(status).toBe(2);
  expect(stderr).toContain(message);
});

test("times come from the rounds that were fastest for all contenders", () => {
  // The first contender alone was fast in round 0, and both were fast in round 2. The third stopped after two rounds.
  expect(
    summarizeRounds([
      [9, 20, 10, 20],
      [60, 60, 30, 60],
      [500, 400],
    ]),
  ).toEqual([10, 30, 500]);
});

// Times the public API on shapes that the kernels were not tuned for, and ranks each call against its floor.
import type { Library } from "../checkout.ts";
import { type BenchmarkCase, createTask, formatCase, getDataset, measureCase, selectCases } from "../compare.ts";
import { createShape, type Dataset, formatShape, type Shape } from "../data.ts";
import { createFloorContenders, sumFloor } from "../floor.ts";
import { formatRatio, formatRelativeTime, formatTime } from "../format.ts";
import { type LibraryJob, memoizePerLibrary } from "../harness.ts";
import { INPUT_FORMATS, type JobName, JOBS } from "../job.ts";
import { createSyncContender } from "../measure.ts";
import type { ResultRow, Settings } from "../suite.ts";

const MEDIUM_SHAPE = createShape(30_000, 33, 5);
const REGULAR_SHAPES = [createShape(300, 33, 2), MEDIUM_SHAPE, createShape(300_000, 33, 5)];
const EXTREME_SHAPES = [
  createShape(200_000, 1, 2),
  createShape(200_000, 3, 2),
  createShape(4_500, 1_025, 2),
  createShape(20_000, 9, 1_000),
];

const ALL_JOBS = Object.keys(JOBS) as JobName[];
const MAIN_JOBS: JobName[] = ["lda-fit", "qda-fit", "lda-labels", "qda-posteriors"];
const SCORING_JOBS: JobName[] = ["lda-labels", "lda-posteriors", "qda-labels", "fisher-scores"];

const CASES: BenchmarkCase[] = [
  ...[...REGULAR_SHAPES, ...EXTREME_SHAPES].flatMap((shape) => ALL_JOBS.map((job) => ({ job, shape }))),
  ...INPUT_FORMATS.flatMap((inputFormat) => MAIN_JOBS.map((job) => ({ job, shape: MEDIUM_SHAPE, inputFormat }))),
  ...[1, 8, 64].flatMap((batchSize) => SCORING_JOBS.map((job) => ({ job, shape: MEDIUM_SHAPE, batchSize }))),
  ...MAIN_JOBS.map((job): BenchmarkCase => ({ job, shape: MEDIUM_SHAPE, layout: "unbalanced" })),
];

/** A call that has no peer, with the job whose cost is its floor. */
type AdditionalCall = [title: string, equivalentJob: JobName, call: () => unknown];

function createAdditionalCalls({ main }: Library, { X, y, classCount }: Dataset): AdditionalCall[] {
  const { ClassStats, LDA, QDA } = main;
  const weights = Float64Array.from(y, (_, i) => 1 + (i % 3));
  const lda = LDA.fit(X, y);
  const qda = QDA.fit(X, y);
  const row = X.data.subarray(0, X.cols);
  const posteriors = new Float64Array(classCount);
  const calls: AdditionalCall[] = [
    ["LDA fit, weights", "lda-fit", () => LDA.fit(X, y, { weights })],
    ["QDA fit, weights", "qda-fit", () => QDA.fit(X, y, { weights })],
    ["LDA fit, Ledoit-Wolf", "lda-fit", () => LDA.fit(X, y, { shrinkage: "ledoit-wolf" })],
    ["LDA fit, auto shrinkage", "lda-fit", () => LDA.fit(X, y, { shrinkage: "auto" })],
    ["ClassStats add", "qda-fit", () => new ClassStats<number>().add(X, y)],
    ["LDA transform", "fisher-scores", () => lda.transform(X)],
  ];
  for (const model of [lda, qda]) {
    const { kind } = model;
    const name = kind.toUpperCase();
    calls.push(
      [`${name} predictIndex`, `${kind}-labels`, () => model.predictIndex(X)],
      [`${name} score`, `${kind}-labels`, () => model.score(X, y)],
      [`${name} predictLogProba`, `${kind}-posteriors`, () => model.predictLogProba(X)],
      [`${name} mahalanobis`, `${kind}-posteriors`, () => model.mahalanobis(X)],
      [`${name} logDensity`, `${kind}-posteriors`, () => model.logDensity(X)],
      [`${name} predictProbaOne`, `${kind}-one`, () => model.predictProbaOne(row, posteriors)],
      [`${name} classify`, `${kind}-one`, () => model.classify(row)],
    );
    if (classCount === 2) {
      calls.push([`${name} logLikelihoodRatio`, `${kind}-labels`, () => model.logLikelihoodRatio(X)]);
    }
  }
  return calls;
}

interface SweepResult {
  title: string;
  shape: Shape;
  ms: number;
  floorMs: number;
  fastestPeer?: [name: string, ms: number];
}

async function* measureSweepCases(settings: Settings): AsyncIterable<SweepResult> {
  // The other peers are never the fastest.
  const peers = settings.peers.filter((peer) => peer === "scikit-learn" || peer === "onnxruntime-node");

  for (const benchmarkCase of selectCases(CASES, settings)) {
    // skl2onnx writes a subgraph for each class of a QDA, and takes minutes for 1,000 classes.
    const supportedPeers = peers.filter((peer) => peer === "scikit-learn" || benchmarkCase.shape.classCount <= 100);
    const times = await measureCase(benchmarkCase, { ...settings, peers: supportedPeers }, true);
    const [fastestPeer] = [...times.peerTimes].sort((a, b) => a[1] - b[1]);
    yield {
      title: formatCase(benchmarkCase),
      shape: benchmarkCase.shape,
      ms: times.libraryMs,
      floorMs: sumFloor(times.floor!),
      fastestPeer,
    };
  }
  if (settings.jobs.length > 0) return;
  for (const shape of settings.shapes.length > 0 ? settings.shapes : REGULAR_SHAPES) {
    const getCalls = memoizePerLibrary((library) => createAdditionalCalls(library, getDataset({ shape })));
    for (const [callIndex, [title, job]] of getCalls(settings.harness.current).entries()) {
      const task = createTask({ job, shape });
      const [floorContenders, getFloor] = createFloorContenders({
        ...task,
        batchSize: task.job.operation === "predictOne" ? 1 : task.batchSize,
      });
      const libraryJob: LibraryJob = {
        title: `${title}: ${formatShape(shape)}`,
        createContender(library) {
          const [, , call] = getCalls(library)[callIndex];
          return createSyncContender(call);
        },
      };
      const [ms, ...floorTimes] = (await settings.harness.measureJobs([libraryJob], floorContenders)).times;
      yield { title, shape, ms, floorMs: sumFloor(getFloor(floorTimes)) };
    }
  }
}

/** Sorts by ascending speedup over the fastest peer, capped at 2, then by descending ratio to the floor. */
export async function* runSweep(settings: Settings): AsyncIterable<ResultRow> {
  const results: SweepResult[] = [];
  for await (const result of measureSweepCases(settings)) {
    console.error(`${result.title} · ${formatShape(result.shape)} · ${formatTime(result.ms)}`);
    results.push(result);
  }
  const getCappedSpeedup = ({ ms, fastestPeer }: SweepResult): number =>
    Math.min(2, (fastestPeer?.[1] ?? Infinity) / ms);
  results.sort((a, b) => getCappedSpeedup(a) - getCappedSpeedup(b) || b.ms / b.floorMs - a.ms / a.floorMs);
  for (const { title, shape, ms, floorMs, fastestPeer } of results) {
    yield {
      cells: {
        Call: title,
        "n × p, K": formatShape(shape),
        discriminant: formatTime(ms),
        "Over floor": formatRatio(ms / floorMs),
        "Fastest peer": fastestPeer && `${formatRelativeTime(fastestPeer[1], ms)} ${fastestPeer[0]}`,
      },
    };
  }
}

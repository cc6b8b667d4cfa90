// Fitting and scoring through the public API, compared with every peer.
import { type BenchmarkCase, formatCase, measureCase, selectCases } from "../compare.ts";
import { createShape, formatShape } from "../data.ts";
import { sumFloor } from "../floor.ts";
import { formatRelativeTime, formatRatio, formatTime } from "../format.ts";
import type { ResultRow, Settings, Suite } from "../suite.ts";

const SMALL_SHAPE = createShape(150, 4, 3);
const TALL_SHAPE = createShape(1_000_000, 16, 2);
const MEDIUM_SHAPE = createShape(100_000, 64, 10);
const MANY_CLASS_SHAPE = createShape(5_000, 256, 100);
const MNIST_SHAPE = createShape(60_000, 784, 10);

const FIT_CASES: BenchmarkCase[] = [
  { job: "lda-fit", shape: SMALL_SHAPE },
  { job: "lda-fit", shape: TALL_SHAPE },
  { job: "lda-fit", shape: MEDIUM_SHAPE },
  { job: "fisher-fit", shape: MEDIUM_SHAPE },
  { job: "qda-fit", shape: MEDIUM_SHAPE },
  { job: "lda-fit", shape: MANY_CLASS_SHAPE },
  { job: "lda-fit", shape: MNIST_SHAPE },
];

const SCORING_CASES: BenchmarkCase[] = [
  { job: "lda-labels", shape: SMALL_SHAPE },
  { job: "lda-labels", shape: TALL_SHAPE },
  { job: "lda-labels", shape: MEDIUM_SHAPE },
  { job: "lda-labels", shape: MEDIUM_SHAPE, inputFormat: "floats" },
  { job: "lda-posteriors", shape: MEDIUM_SHAPE },
  { job: "qda-labels", shape: MEDIUM_SHAPE },
  { job: "qda-posteriors", shape: MEDIUM_SHAPE },
  { job: "fisher-scores", shape: MEDIUM_SHAPE },
  { job: "lda-one", shape: MEDIUM_SHAPE },
  { job: "qda-one", shape: MEDIUM_SHAPE },
  { job: "lda-labels", shape: MNIST_SHAPE },
  { job: "lda-labels", shape: MNIST_SHAPE, inputFormat: "floats" },
];

/** Shapes that are not multiples of a tile size. */
const ODD_SHAPE_CASES: BenchmarkCase[] = (
  [
    [createShape(500_009, 13, 3), ["lda-fit", "lda-labels"]],
    [createShape(50_021, 57, 7), ["lda-fit", "qda-fit", "lda-labels", "qda-labels"]],
    [createShape(5_003, 251, 83), ["lda-fit"]],
    [createShape(20_011, 611, 7), ["lda-fit", "lda-labels"]],
  ] as const
).flatMap(([shape, jobs]) => jobs.map((job) => ({ job, shape, layout: "sorted" })));

const WIDE_SHAPE = createShape(20_000, 600, 10);
const IMAGE_SHAPE = createShape(30_000, 600, 10);
const QDA_SHAPE = createShape(50_000, 64, 10);

/** Wide, float32 and 8-bit tables, where native code gains most from its wider vectors. */
const NATIVE_CASES: BenchmarkCase[] = (
  [
    ["lda-fit", MEDIUM_SHAPE, "doubles"],
    ["qda-fit", MEDIUM_SHAPE, "doubles"],
    ["lda-fit", WIDE_SHAPE, "doubles"],
    ["lda-fit", IMAGE_SHAPE, "floats"],
    ["lda-fit", createShape(40_000, 384, 50), "floats"],
    ["lda-fit", IMAGE_SHAPE, "bytes"],
    ["lda-labels", MEDIUM_SHAPE, "doubles"],
    ["lda-posteriors", MEDIUM_SHAPE, "doubles"],
    ["lda-labels", MEDIUM_SHAPE, "floats"],
    ["lda-posteriors", MEDIUM_SHAPE, "floats"],
    ["qda-labels", QDA_SHAPE, "doubles"],
    ["qda-posteriors", QDA_SHAPE, "doubles"],
    ["qda-posteriors", QDA_SHAPE, "floats"],
    ["lda-labels", WIDE_SHAPE, "doubles"],
    ["lda-labels", WIDE_SHAPE, "floats"],
    ["lda-labels", WIDE_SHAPE, "bytes"],
    ["lda-labels", createShape(20_000, 384, 200), "floats"],
  ] as const
).map(([job, shape, inputFormat]) => ({ job, shape, inputFormat }));

async function* measureCases(
  cases: BenchmarkCase[],
  settings: Settings,
  measuresFloor = false,
): AsyncIterable<ResultRow> {
  for (const benchmarkCase of selectCases(cases, settings)) {
    const { libraryMs, peerTimes, floor } = await measureCase(benchmarkCase, settings, measuresFloor);
    const cells: ResultRow["cells"] = {
      Job: formatCase(benchmarkCase),
      "n × p, K": formatShape(benchmarkCase.shape),
      discriminant: formatTime(libraryMs),
    };
    for (const [column, ms] of peerTimes) cells[column] = formatRelativeTime(ms, libraryMs);
    if (floor) {
      delete cells["scikit-learn default"];
      cells["Tile + copy + result"] = [floor.tileMs, floor.copyMs, floor.resultMs]
        .map((ms) => ms.toFixed(1))
        .join(" + ");
      cells["Over floor"] = formatRatio(libraryMs / sumFloor(floor));
    }
    const job = `${cells.Job}: ${cells["n × p, K"]}`;
    yield { cells, speedups: [...peerTimes].map(([peer, ms]) => ({ job, peer, ratio: ms / libraryMs })) };
  }
}

/** Measures fitting. */
export const measureFitting: Suite = (settings) => measureCases(FIT_CASES, settings);

/** Measures batch and one-row scoring. */
export const measureScoring: Suite = (settings) => measureCases(SCORING_CASES, settings);

/** With `--peers`, runs only the native peers: the others take minutes. */
function selectNativePeers(settings: Settings): Settings {
  const nativePeers = settings.peers.filter((peer) => peer === "scikit-learn" || peer === "onnxruntime-node");
  return settings.usePeerPackages ? { ...settings, peers: nativePeers } : settings;
}

/** Measures odd shapes, with the rows sorted by class. */
export const measureOddShapes: Suite = (settings) => measureCases(ODD_SHAPE_CASES, selectNativePeers(settings));

/** Measures wide, float32 and 8-bit tables. */
export const measureNativeTypes: Suite = (settings) => measureCases(NATIVE_CASES, selectNativePeers(settings), true);

// Times one job on one dataset: the library and each peer alternately, after checking the peer's output.
import type { Library } from "./checkout.ts";
import { createLibraryContender, type Divisor } from "./contenders/library.ts";
import { type Dataset, formatShape, generateDataset, type Layout, quantizeDataset, type Shape } from "./data.ts";
import { createFloorContenders, type Floor } from "./floor.ts";
import type { LibraryJob } from "./harness.ts";
import { type InputFormat, type JobName, JOBS, QUERY_ROW_COUNT, type Task } from "./job.ts";
import { addOutputCheck, computeOutput, type Contender, type ExpectedOutput, type OutputTolerance } from "./measure.ts";
import { isSupportedByDeepbox } from "./peers/deepbox.ts";
import { createOnnxContender, isSupportedByOnnx } from "./peers/onnx.ts";
import { SOLVERS } from "./peers/scikit-learn.ts";
import { createSubprocessContender } from "./subprocess/parent.ts";
import type { Peer, Settings } from "./suite.ts";

/** The heading of a column of peer times. "scikit-learn" is its fastest solver. */
export type PeerColumn = Peer | "scikit-learn default";

/** The parameters of one measurement. */
export interface BenchmarkCase {
  job: JobName;
  shape: Shape;
  layout?: Layout;
  inputFormat?: InputFormat;
  /** Rows per scoring call. Default: `shape.rowCount`. */
  batchSize?: number;
}

/** Milliseconds per call. */
export interface CaseTimes {
  libraryMs: number;
  peerTimes: Map<PeerColumn, number>;
  floor?: Floor;
}

let datasetCache: { key: string; dataset: Dataset } | undefined;

/** Returns the case's dataset. The most recent dataset is cached for consecutive cases that share it. */
export function getDataset({ shape, layout = "interleaved", inputFormat }: Omit<BenchmarkCase, "job">): Dataset {
  const key = `${formatShape(shape)} ${layout} ${inputFormat === "bytes"}`;
  if (datasetCache?.key !== key) {
    const dataset = generateDataset(shape, layout);
    datasetCache = { key, dataset: inputFormat === "bytes" ? quantizeDataset(dataset) : dataset };
  }
  return datasetCache.dataset;
}

/** Returns the job's title followed by the case's non-default parameters. */
export function formatCase({ job, layout = "interleaved", inputFormat = "doubles", batchSize }: BenchmarkCase): string {
  const qualifiers = [
    inputFormat !== "doubles" && inputFormat,
    layout !== "interleaved" && layout,
    batchSize && `batch of ${batchSize}`,
  ];
  return [JOBS[job].title, ...qualifiers.filter(Boolean)].join(", ");
}

/** Filters `cases` by `jobs`, applies the shape, layout and input format overrides, and removes duplicates. */
export function selectCases(cases: BenchmarkCase[], { jobs, shapes, layout, inputFormat }: Settings): BenchmarkCase[] {
  const filtered = cases.filter(({ job }) => jobs.length === 0 || jobs.includes(job));
  const reshaped = shapes.flatMap((shape) => filtered.map(({ job, batchSize }) => ({ job, batchSize, shape })));
  const overridden = (shapes.length > 0 ? reshaped : filtered).map((item: BenchmarkCase): BenchmarkCase => ({
    ...item,
    layout: layout ?? item.layout,
    inputFormat: inputFormat ?? item.inputFormat,
  }));
  return [...new Map(overridden.map((item) => [formatCase(item) + formatShape(item.shape), item])).values()];
}

function getOutputTolerance({ job, inputFormat }: Task): OutputTolerance {
  const isLabels = job.operation === "predict" || job.operation === "predictOne";
  // Computing float32 input in single precision can change the label of a row near a class boundary.
  if (inputFormat === "floats" || inputFormat === "bytes")
    return isLabels ? { tolerance: 0, maxMismatchFraction: 1e-3 } : { tolerance: 1e-2 };
  return { tolerance: isLabels ? 0 : 1e-6 };
}

export async function computeExpectedOutput({ main }: Library, task: Task, divisor?: Divisor): Promise<ExpectedOutput> {
  return { values: await computeOutput(createLibraryContender(main, task, divisor)), ...getOutputTolerance(task) };
}

/** One configuration of a peer, such as a solver, and the columns in which its time is a candidate. */
type PeerVariant = [columns: PeerColumn[], contender: Contender];

/** Yields each configuration of `peer` that supports `task`. */
async function* createPeerVariants(
  peer: Peer,
  task: Task,
  expected: ExpectedOutput,
  { harness, getScikitLearn }: Settings,
): AsyncIterable<PeerVariant> {
  const { job, inputFormat } = task;
  if (!["doubles", "floats", "bytes"].includes(inputFormat)) return;
  if (peer === "baseline") {
    if (inputFormat !== "doubles") return;
    yield [[peer], addOutputCheck(await createSubprocessContender(peer, [task]), expected)];
  } else if (peer === "deepbox") {
    if (inputFormat !== "doubles" || !isSupportedByDeepbox(task)) return;
    const expectedUnbiased = await computeExpectedOutput(harness.current, task, "unbiased");
    yield [[peer], addOutputCheck(await createSubprocessContender(peer, [task]), expectedUnbiased)];
  } else if (peer === "scikit-learn") {
    for (const solver of SOLVERS[job.model].slice(0, job.operation === "fit" ? undefined : 1)) {
      const contender = addOutputCheck(await getScikitLearn().createContender(task, solver), expected);
      yield [solver === "svd" ? [peer, "scikit-learn default"] : [peer], contender];
    }
  } else if (isSupportedByOnnx(task) && inputFormat !== "bytes") {
    const graph = await getScikitLearn().exportOnnx(task);
    yield [[peer], addOutputCheck(await createOnnxContender(peer, graph, task), expected)];
  }
}

/** Resolves the case's defaults and generates its dataset. */
export function createTask(benchmarkCase: BenchmarkCase): Task {
  const { shape, inputFormat = "doubles", batchSize = Infinity } = benchmarkCase;
  const job = JOBS[benchmarkCase.job];
  return {
    job,
    dataset: getDataset(benchmarkCase),
    inputFormat,
    batchSize: Math.min(job.operation === "predictOne" ? QUERY_ROW_COUNT : batchSize, shape.rowCount),
  };
}

/** Creates the library's job for the case. */
export function createLibraryJob(benchmarkCase: BenchmarkCase): Required<LibraryJob> {
  const task = createTask(benchmarkCase);
  return {
    title: `${formatCase(benchmarkCase)}: ${formatShape(benchmarkCase.shape)}`,
    createContender: ({ main }) => createLibraryContender(main, task),
    callCount: task.job.operation === "predictOne" ? task.batchSize : 1,
    outputTolerance: getOutputTolerance(task),
  };
}

/** Times the case. Throws if a peer's output differs from the library's. */
export async function measureCase(
  benchmarkCase: BenchmarkCase,
  settings: Settings,
  measuresFloor = false,
): Promise<CaseTimes> {
  const { harness, peers } = settings;
  const job = createLibraryJob(benchmarkCase);
  const variants: PeerVariant[] = [];
  if (peers.length > 0) {
    const task = createTask(benchmarkCase);
    const expected = await computeExpectedOutput(harness.current, task);
    for (const peer of peers) {
      variants.push(...(await Array.fromAsync(createPeerVariants(peer, task, expected, settings))));
    }
  }
  const [floorContenders = [], getFloor] = measuresFloor ? createFloorContenders(createTask(benchmarkCase)) : [];
  const peerContenders = [...variants.map(([, contender]) => contender), ...floorContenders];
  const { times } = await harness.measureJobs([job], peerContenders).catch((cause) => {
    throw new Error(`Measurement failed: ${job.title}.`, { cause });
  });
  const [libraryMs, ...variantTimes] = times.map((ms) => ms / job.callCount);
  const peerTimes = new Map<PeerColumn, number>();
  variants.forEach(([columns], i) => {
    for (const column of columns) {
      peerTimes.set(column, Math.min(variantTimes[i], peerTimes.get(column) ?? Infinity));
    }
  });
  return { libraryMs, peerTimes, floor: getFloor?.(variantTimes.slice(variants.length)) };
}

import type { LDA, QDA } from "discriminant";
import type { Pool } from "discriminant/parallel";
import type { Library } from "../checkout.ts";
import { createTask, getDataset } from "../compare.ts";
import { createShape, type Dataset, type FlatMatrix, formatShape, type Shape, sliceRows } from "../data.ts";
import { formatRatio, formatRelativeTime, formatTime } from "../format.ts";
import { type LibraryJob, memoizePerLibrary } from "../harness.ts";
import { type JobName, JOBS, QUERY_ROW_COUNT } from "../job.ts";
import {
  addOutputCheck,
  computeOutput,
  type Contender,
  createAsyncContender,
  createSyncContender,
  type ExpectedOutput,
  type Output,
} from "../measure.ts";
import { ScikitLearnProcess, SOLVERS } from "../peers/scikit-learn.ts";
import type { ResultRow, Settings } from "../suite.ts";

const WORKER_COUNT = 2;
const [TALL_SHAPE, MEDIUM_SHAPE, MNIST_SHAPE] = [
  createShape(1_000_000, 16, 2),
  createShape(100_000, 64, 10),
  createShape(60_000, 784, 10),
];
/** The unregularized fit, which scikit-learn also computes. */
const FIT_OPTIONS = { divisor: "mle", shrinkage: 0 } as const;

interface PoolCase {
  job: JobName | "qda-folds";
  shape: Shape;
}

const CASES: PoolCase[] = [
  { job: "lda-fit", shape: MNIST_SHAPE },
  { job: "qda-fit", shape: MNIST_SHAPE },
  { job: "qda-posteriors", shape: MEDIUM_SHAPE },
  { job: "qda-labels", shape: MEDIUM_SHAPE },
  { job: "qda-folds", shape: MEDIUM_SHAPE },
  { job: "lda-fit", shape: MEDIUM_SHAPE },
  { job: "lda-posteriors", shape: MEDIUM_SHAPE },
  { job: "lda-fit", shape: TALL_SHAPE },
];

function copyToSharedMemory(X: FlatMatrix): FlatMatrix {
  const data = new Float64Array(new SharedArrayBuffer(X.data.byteLength));
  data.set(X.data);
  return { ...X, data };
}

/** One job's contenders for one build. */
interface PoolContenders {
  singleThreaded: Contender;
  /** Creates the pool's contender for `X`, which is the dataset's matrix or a copy of it. */
  createPooled(X: FlatMatrix): Contender;
}

function createContenders({ main }: Library, pool: Pool, job: PoolCase["job"], { X, y }: Dataset): PoolContenders {
  const Model = job.startsWith("lda") ? main.LDA : main.QDA;
  const createPair = <Result>(
    call: () => Result,
    callPool: (rows: FlatMatrix) => Promise<Result>,
    toOutput: (result: Result) => Output,
  ): PoolContenders => ({
    singleThreaded: createSyncContender(call, toOutput),
    createPooled: (rows) => createAsyncContender(() => callPool(rows), toOutput),
  });
  if (job === "qda-folds") {
    return createPair(
      () => main.crossValidate(Model, X, y),
      (rows) => pool.crossValidate(Model, rows, y),
      ({ proba }) => proba.data,
    );
  }
  if (JOBS[job].operation === "fit") {
    const toOutput = (model: LDA | QDA): Output => model.predictProba(sliceRows(X, 0, QUERY_ROW_COUNT)).data;
    return createPair<LDA | QDA>(
      () => Model.fit(X, y, FIT_OPTIONS),
      (rows) => pool.fit(Model, rows, y, FIT_OPTIONS),
      toOutput,
    );
  }
  const model = Model.fit(X, y, FIT_OPTIONS);
  if (JOBS[job].operation === "predict") {
    return createPair(
      () => model.predict(X),
      (rows) => pool.predict(model, rows),
      (labels) => labels,
    );
  }
  return createPair(
    () => model.predictProba(X),
    (rows) => pool.predictProba(model, rows),
    ({ data }) => data,
  );
}

/** Returns one contender per scikit-learn solver, except "svd", which fits several times slower. */
async function createPeerContenders(scikitLearn: ScikitLearnProcess, job: JobName, shape: Shape): Promise<Contender[]> {
  const task = createTask({ job, shape });
  const contenders: Contender[] = [];
  for (const solver of SOLVERS[task.job.model]) {
    if (solver !== "svd") contenders.push(await scikitLearn.createContender(task, solver));
  }
  return contenders;
}

/** Compares a pool of two workers with the single-threaded calls, and with scikit-learn on two threads. */
export async function* measureWorkerPool({ harness, peers, jobs, shapes }: Settings): AsyncIterable<ResultRow> {
  using resources = new DisposableStack();
  const getPool = memoizePerLibrary(({ parallel }) =>
    resources.adopt(new parallel.Pool({ workers: WORKER_COUNT }), (pool) => pool.close()),
  );
  using scikitLearn = peers.includes("scikit-learn") ? new ScikitLearnProcess(WORKER_COUNT) : undefined;
  const selectedCases = CASES.filter(({ job }) => jobs.length === 0 || jobs.includes(job as JobName));
  const jobNames = [...new Set(selectedCases.map(({ job }) => job))];
  const cases =
    shapes.length > 0 ? shapes.flatMap((shape) => jobNames.map((job): PoolCase => ({ job, shape }))) : selectedCases;
  for (const { job, shape } of cases) {
    const dataset = getDataset({ shape });
    const title = job === "qda-folds" ? "QDA, ten folds" : JOBS[job].title;
    const getContenders = memoizePerLibrary((library) => createContenders(library, getPool(library), job, dataset));
    const expected: ExpectedOutput = {
      values: await computeOutput(getContenders(harness.current).singleThreaded),
      tolerance: 1e-6,
    };
    const singleThreadJob: LibraryJob = {
      title: `${title}, one thread: ${formatShape(shape)}`,
      createContender: (library) => getContenders(library).singleThreaded,
    };
    const createPoolJob = (variant: string, X: FlatMatrix): LibraryJob => ({
      title: `${title}, ${variant}: ${formatShape(shape)}`,
      createContender: (library) => addOutputCheck(getContenders(library).createPooled(X), expected),
    });
    const peerContenders =
      scikitLearn && job !== "qda-folds" ? await createPeerContenders(scikitLearn, job, shape) : [];
    const { times } = await harness.measureJobs(
      [
        singleThreadJob,
        createPoolJob("two workers", dataset.X),
        createPoolJob("from shared memory", copyToSharedMemory(dataset.X)),
      ],
      peerContenders.map((contender) => addOutputCheck(contender, expected)),
    );
    const [singleThreadMs, poolMs, sharedMemoryMs, ...peerTimes] = times;
    const peerMs = peerTimes.length > 0 && Math.min(...peerTimes);
    yield {
      cells: {
        Job: title,
        "n × p, K": formatShape(shape),
        "One thread": formatTime(singleThreadMs),
        "Two workers": `${formatTime(poolMs)} (${formatRatio(singleThreadMs / poolMs)})`,
        "From shared memory": `${formatTime(sharedMemoryMs)} (${formatRatio(singleThreadMs / sharedMemoryMs)})`,
        "scikit-learn, two threads": peerMs ? formatRelativeTime(peerMs, poolMs) : undefined,
      },
    };
  }
}

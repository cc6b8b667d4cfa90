import { convertToFloat32, createRowViews, type FlatMatrix, sliceRows } from "../data.ts";
import type { Task } from "../job.ts";
import { type Contender, createAsyncContender, type Output } from "../measure.ts";
import { loadPeer } from "./load.ts";

interface Tensor {
  data: ArrayLike<number | bigint>;
}

interface Session {
  run(feeds: { X: Tensor }, outputNames: string[]): Promise<Record<string, Tensor>>;
  release(): Promise<void>;
}

interface OnnxRuntime {
  env: { wasm: { numThreads?: number } };
  Tensor: new (data: Float64Array | Float32Array, dims: number[]) => Tensor;
  InferenceSession: { create(graph: Uint8Array, options: object): Promise<Session> };
}

const WEB_WARM_UP_MS = 700;

/** Returns whether skl2onnx can convert the job. Its posteriors for a two-class LDA differ from scikit-learn's. */
export function isSupportedByOnnx({ job: { model, operation }, dataset }: Task): boolean {
  return (
    operation !== "fit" &&
    model !== "fisher" &&
    !(model === "lda" && operation === "predictProba" && dataset.classCount === 2)
  );
}

/** Scores with an ONNX graph of the task's model, on one thread, fetching only the output that the job needs. */
export async function createOnnxContender(
  runtime: "onnxruntime-node" | "onnxruntime-web",
  graph: Uint8Array,
  { job, dataset, inputFormat, batchSize }: Task,
): Promise<Contender> {
  const { env, Tensor, InferenceSession } = loadPeer<OnnxRuntime>(runtime);
  env.wasm.numThreads = 1;
  // Both packages share one registry of back ends, so by default onnxruntime-web would run native code.
  const executionProviders = [runtime === "onnxruntime-web" ? "wasm" : "cpu"];
  const session = await InferenceSession.create(graph, { executionProviders, intraOpNumThreads: 1 });
  const outputName = job.operation === "predictProba" ? "probabilities" : "label";
  const outputNames = [outputName];
  const queryMatrix = sliceRows(dataset.X, 0, batchSize);
  const X: FlatMatrix<Float64Array | Float32Array> =
    inputFormat === "floats" ? convertToFloat32(queryMatrix) : queryMatrix;
  const feeds = (job.operation === "predictOne" ? createRowViews(X) : [X.data]).map((data) => ({
    X: new Tensor(data, [data.length / X.cols, X.cols]),
  }));
  const toOutput = (results: Tensor[]): Output => results.flatMap(({ data }) => Array.from(data, Number));
  const contender = createAsyncContender(async () => {
    const results: Tensor[] = [];
    for (const feed of feeds) results.push((await session.run(feed, outputNames))[outputName]);
    return results;
  }, toOutput);
  // V8 needs longer than the default warm-up to optimize a WebAssembly module of this size.
  for (let elapsedMs = 0; runtime === "onnxruntime-web" && elapsedMs < WEB_WARM_UP_MS;) {
    elapsedMs += await contender.timeCalls(1);
  }
  return { ...contender, close: () => session.release() };
}

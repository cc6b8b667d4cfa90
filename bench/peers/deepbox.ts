import { createRowViews, type FlatMatrix, sliceRows } from "../data.ts";
import { QUERY_ROW_COUNT, type Task } from "../job.ts";
import { type Contender, createSyncContender, type Output } from "../measure.ts";
import { loadPeer } from "./load.ts";

interface Tensor {
  data: Float64Array | Int32Array;
}

interface Estimator {
  fit(X: Tensor, y: Tensor): Estimator;
  predict(X: Tensor): Tensor;
  predictProba(X: Tensor): Tensor;
}

interface NdarrayModule {
  Tensor: { fromTypedArray(options: Tensor & { shape: number[]; dtype: string; device: "cpu" }): Tensor };
}

type MlModule = Record<"LinearDiscriminantAnalysis" | "QuadraticDiscriminantAnalysis", new () => Estimator>;

/** Above this value, one call takes minutes. */
const MAX_MULTIPLICATION_COUNT = 5e9;

/** Returns whether deepbox implements the job and completes it in seconds. */
export function isSupportedByDeepbox({ job, dataset: { X, classCount }, batchSize }: Task): boolean {
  return (
    job.model !== "fisher" &&
    X.cols ** 2 * Math.max(X.rows, job.operation === "fit" ? 0 : batchSize * classCount) <= MAX_MULTIPLICATION_COUNT
  );
}

/** Runs `task` with deepbox's LDA or QDA, which use the unbiased covariance divisor. */
export function createDeepboxContender({ job, dataset: { X, y }, batchSize }: Task): Contender {
  const { Tensor } = loadPeer<NdarrayModule>("deepbox/ndarray");
  const mlModule = loadPeer<MlModule>("deepbox/ml");
  const Model = mlModule[job.model === "lda" ? "LinearDiscriminantAnalysis" : "QuadraticDiscriminantAnalysis"];
  const createTensor = ({ data, rows, cols }: FlatMatrix): Tensor =>
    Tensor.fromTypedArray({ data, shape: [rows, cols], dtype: "float64", device: "cpu" });
  const features = createTensor(X);
  const labels = Tensor.fromTypedArray({ data: y, shape: [y.length], dtype: "int32", device: "cpu" });
  const queryMatrix = sliceRows(X, 0, job.operation === "fit" ? QUERY_ROW_COUNT : batchSize);
  const queries = createTensor(queryMatrix);
  const getTensorData = (tensor: Tensor): Output => tensor.data;

  const fitModel = (): Estimator => new Model().fit(features, labels);
  if (job.operation === "fit") {
    return createSyncContender(fitModel, (fittedModel) => fittedModel.predictProba(queries).data);
  }
  const model = fitModel();
  if (job.operation === "predict") return createSyncContender(() => model.predict(queries), getTensorData);
  if (job.operation === "predictProba") return createSyncContender(() => model.predictProba(queries), getTensorData);
  const rows = createRowViews(queryMatrix).map((data) => createTensor({ data, rows: 1, cols: X.cols }));
  return createSyncContender(
    () => rows.map((row) => model.predict(row)),
    (results) => results.map(({ data }) => data[0]),
  );
}

// Drives the estimator on Spark's driver. Each pass is a request to Python, which runs it as one job.
import { isDeepStrictEqual } from "node:util";
import { serialize } from "node:v8";
import { withPrecision } from "../backend/wasm/precision.ts";
import { selectScatterForm } from "../covariance/create-scatter.ts";
import { checkClassCount } from "../covariance/estimate.ts";
import { rejectLabelKeys } from "../data/dataset.ts";
import { compareLabels } from "../data/labels.ts";
import { sumValues } from "../data/matrix.ts";
import { readChoice, readFeatures, readOptions } from "../data/options.ts";
import { Schema } from "../data/schema.ts";
import type { Label } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { estimateModel } from "../estimators/gaussian.ts";
import { getOptionNames, readFitSettings, type FitSettings } from "../estimators/options.ts";
import { createModel } from "../model/create-model.ts";
import { KINDS, type Kind } from "../model/kinds.ts";
import type { ModelParameters } from "../model/parameters.ts";
import type { Moments, Pass, PassResult, ScatterForm } from "../plan/pass.ts";
import { getClasses } from "../statistics/moments.ts";
import type { RowColumns } from "./batches.ts";
import { checkOptions } from "./options.ts";
import { readJson, writeFrame, writeJson } from "./frames.ts";
import { readOutputs, type PartitionSummary, type PassTask } from "./pass.ts";

/** Up to this many columns, assuming a tall table costs less than a job that counts rows, even if it proves wrong. */
const MAX_ASSUMED_ROW_COUNT = 256;
const MAX_ATTEMPT_COUNT = 4;

interface FitRequest {
  readonly model: unknown;
  /** The user's options, without `features`. */
  readonly options: unknown;
  readonly columns: RowColumns;
  /** Whether the user did not name the features. */
  readonly hasInferredFeatures: boolean;
}

function computeRowOffsets(partitions: readonly PartitionSummary[]): Map<number, number> {
  let end = 0;
  return new Map(partitions.map(({ index, rowCount }) => [index, (end += rowCount) - rowCount]));
}

function hasSameRows(expected: readonly PartitionSummary[], received: readonly PartitionSummary[]): boolean {
  const getFingerprint = ({ index, rowCount, checksum }: PartitionSummary): number[] => [index, rowCount, checksum];
  return isDeepStrictEqual(expected.map(getFingerprint), received.map(getFingerprint));
}

/** Returns the classes in the result of a fit's first pass, which reads every row. */
function listClasses(result: PassResult): readonly Label[] {
  if (result instanceof Map) return [...result.keys()].sort(compareLabels);
  return "table" in result ? result.classes : getClasses(result as Moments);
}

class SparkFit {
  readonly #request: FitRequest;
  readonly #settings: FitSettings;
  readonly #schema: Schema;
  #jobCount = 0;
  /** The number of rows of positive weight. Before the first pass it is at most the column count. */
  #rowCount: number;

  constructor(request: FitRequest, settings: FitSettings) {
    const columnCount = settings.features!.length;
    [this.#request, this.#settings, this.#schema] = [request, settings, new Schema(columnCount, settings.features)];
    if (columnCount > MAX_ASSUMED_ROW_COUNT) writeJson({ type: "count", limit: columnCount });
    this.#rowCount = columnCount > MAX_ASSUMED_ROW_COUNT ? readJson<number>() : columnCount;
  }

  run(): ModelParameters {
    for (let attempt = 0; attempt < MAX_ATTEMPT_COUNT; attempt++) {
      const parameters = this.#runEstimator();
      if (parameters) return parameters;
    }
    const message = `The DataFrame's rows changed between passes in each of ${MAX_ATTEMPT_COUNT} attempts. Call dataframe.checkpoint() first, or write it to a table and read that.`;
    throw new DiscriminantError("SHAPE_MISMATCH", message, { parameter: "dataframe" });
  }

  #selectForm(): ScatterForm {
    return selectScatterForm(this.#rowCount, this.#schema.columnCount, this.#settings);
  }

  /** Returns undefined if the fit must restart: the table is wide, or Spark recomputed it with other rows or order. */
  #runEstimator(): ModelParameters | undefined {
    const form = this.#selectForm();
    const estimator = estimateModel(this.#settings, form);
    let expectedPartitions: readonly PartitionSummary[] | undefined;
    for (let result: PassResult | undefined; ;) {
      const step = withPrecision(this.#settings.precision, () => estimator.next(result!));
      if (step.done) return step.value;
      const isFirstPass = !expectedPartitions;
      const { partitions, accumulator } = this.#runJob(step.value, expectedPartitions);
      this.#rowCount = sumValues(partitions.map(({ weightedRowCount }) => weightedRowCount));
      if (this.#rowCount === 0) checkClassCount([]);
      if (this.#selectForm() !== form || !hasSameRows((expectedPartitions ??= partitions), partitions))
        return undefined;
      rejectLabelKeys(partitions[0].labelKeys.filter((key) => partitions.every((p) => p.labelKeys.includes(key))));
      result = accumulator.createResult(this.#schema);
      if (isFirstPass) checkOptions(this.#settings, this.#schema.columnCount, listClasses(result));
    }
  }

  #runJob(pass: Pass, expectedPartitions: readonly PartitionSummary[] | undefined): ReturnType<typeof readOutputs> {
    const { columns, hasInferredFeatures } = this.#request;
    const features = this.#settings.features!;
    const task: PassTask = {
      pass,
      precision: this.#settings.precision,
      features,
      columns,
      labelKeys: hasInferredFeatures && !expectedPartitions ? features : [],
      rowOffsets: expectedPartitions && computeRowOffsets(expectedPartitions),
    };
    const taskBytes = serialize(task);
    // Most fits take one pass, and never store the rows.
    writeJson({ type: "pass", usesCache: this.#jobCount++ > 0 });
    writeFrame(taskBytes);
    const outputs = readOutputs(task);
    const statistics = {
      pass_type: pass.type,
      partition_count: outputs.partitions.length,
      row_count: sumValues(outputs.partitions.map(({ rowCount }) => rowCount)),
      arrow_bytes: sumValues(outputs.partitions.map(({ byteCount }) => byteCount)),
      task_bytes: taskBytes.length,
      result_bytes: outputs.byteCount,
    };
    writeJson({ type: "log", statistics });
    return outputs;
  }
}

/** Reads a FitRequest, and writes requests until the last one, which has the model. */
export function fitModel(): void {
  const request = readJson<FitRequest>();
  const kind = readChoice("model", request.model, Object.keys(KINDS) as Kind[])!;
  const options = readOptions(request.options, getOptionNames(kind, "rows"), "discriminant_spark.fit");
  const settings = readFitSettings(kind, options);
  checkOptions(settings);
  // This request runs a job for each list column, to read its length.
  writeJson({ type: "features" });
  const features = readFeatures(readJson())!;
  checkOptions(settings, features.length);
  const model = createModel(new SparkFit(request, { ...settings, features }).run());
  writeJson({ type: "model" });
  writeJson(model);
}

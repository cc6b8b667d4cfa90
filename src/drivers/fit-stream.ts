// Drives the estimator on a stream of tables, in memory that does not grow with the rows.
import { withPrecision } from "../backend/wasm/precision.ts";
import { AsyncCall, type Control } from "../backend/workers/async-call.ts";
import { selectScatterForm } from "../covariance/create-scatter.ts";
import { checkClassCount } from "../covariance/estimate.ts";
import { countWeightedRows, type Dataset } from "../data/dataset.ts";
import { checkSize } from "../data/limits.ts";
import type { Data, Label, Labels, Numbers } from "../data/types.ts";
import type { Fisher, LDA, QDA } from "../estimators/estimators.ts";
import { applySelectFunction, getScatterForm } from "../estimators/fit.ts";
import { estimateModel } from "../estimators/gaussian.ts";
import {
  getOptionNames,
  readEstimatorKind,
  readFitSettings,
  type FisherOptions,
  type FitSettings,
  type LDAOptions,
  type QDAOptions,
} from "../estimators/options.ts";
import { createModel, type AnyModel } from "../model/create-model.ts";
import type { ModelParameters } from "../model/parameters.ts";
import type { Estimator, Pass, PassResult } from "../plan/pass.ts";
import { runEstimator, runPass } from "../statistics/passes.ts";
import { readControlledOptions } from "./control.ts";
import { StreamAccumulator } from "./stream-accumulator.ts";
import { DatasetBuilder } from "./dataset-builder.ts";
import { StreamReader } from "./stream-reader.ts";

/** The first rows are kept, up to this many elements. A stream that ends within them is fitted in memory, in one pass. */
const HEAD_LENGTH = 2 ** 20;
/** They are at least this many per column, which suffices for the checks of the rank, within the limit of a wide table. */
const HEAD_ROWS_PER_COLUMN = 5;
const MAX_HEAD_LENGTH = 2 ** 24;

/** A table with its per-row values, for a stream without the option `label`. */
export interface LabeledTable<L extends Label = Label> {
  readonly X: Data;
  readonly y: Labels<L>;
  readonly weights?: Numbers;
  readonly groups?: ArrayLike<Label>;
}

type Tables<L extends Label> = Iterable<Data | LabeledTable<L>> | AsyncIterable<Data | LabeledTable<L>>;

/** A function that returns the tables, and is called once per pass; or the tables themselves, if one pass suffices. */
export type StreamSource<L extends Label = Label> = Tables<L> | (() => Tables<L> | Promise<Tables<L>>);

/** The options of a fit, with column names in place of the lists `weights` and `groups`. */
export type StreamOptions<Options> = Omit<Options, "weights" | "groups"> &
  Control & {
    readonly label?: string;
    readonly weights?: string;
    readonly groups?: string;
  };

/** An estimator whose first pass has been answered. */
interface StartedEstimator {
  readonly estimator: Estimator<ModelParameters>;
  readonly accumulator: StreamAccumulator;
}

class StreamFit {
  readonly #call: AsyncCall;
  readonly #reader: StreamReader;
  readonly #settings: FitSettings;
  readonly #select: unknown;
  #passCount = 0;
  #rowCount = 0;

  constructor(call: AsyncCall, reader: StreamReader, settings: FitSettings, select: unknown) {
    [this.#call, this.#reader, this.#settings, this.#select] = [call, reader, settings, select];
  }

  async run(): Promise<ModelParameters> {
    const { head, started } = await this.#readFirstPass();
    const { precision } = this.#settings;
    if (!started) {
      checkClassCount(head.classes);
      const fit = applySelectFunction({ dataset: head, settings: this.#getSettings() }, undefined, this.#select);
      return withPrecision(precision, () => runEstimator(estimateModel(fit.settings, getScatterForm(fit)), () => head));
    }
    for (let result = started.accumulator.createResult(head.table.schema); ;) {
      const step = withPrecision(precision, () => started.estimator.next(result));
      if (step.done) return step.value;
      result = this.#answerFromHead(head, step.value) ?? (await this.#readPass(step.value));
    }
  }

  #getSettings(): FitSettings {
    return { ...this.#settings, features: this.#reader.schema!.features };
  }

  /** Returns the first rows and, if there are more, the estimator. */
  async #readFirstPass(): Promise<{ head: Dataset; started?: StartedEstimator }> {
    const builder = new DatasetBuilder(this.#settings.missing !== undefined);
    let head: Dataset | undefined;
    let started: StartedEstimator | undefined;
    for await (const chunk of this.#reader.readPass()) {
      this.#rowCount += chunk.table.rowCount;
      if (started) started.accumulator.addChunk(chunk);
      else {
        // It checks the size limits, so it precedes the copy.
        started = this.#startEstimator(builder.rowCount + countWeightedRows(chunk), chunk.table.columnCount);
        builder.addRows(chunk, chunk.groupLabels);
        started?.accumulator.addChunk((head = builder.createDataset(chunk.table.schema)));
      }
      await this.#call.yieldToEventLoop();
    }
    if (!this.#reader.schema) checkClassCount([]);
    this.#reportProgress(this.#rowCount);
    return { head: head ?? builder.createDataset(this.#reader.schema!), started };
  }

  /** Returns undefined while more rows must be kept. A wide table and a function as `select` need all of them. */
  #startEstimator(rowCount: number, columnCount: number): StartedEstimator | undefined {
    if (typeof this.#select === "function") {
      const hint = `A function as select receives all rows. Set select to "auto" or a count.`;
      return void checkSize("wideTable", "the rows for select", [rowCount, columnCount], hint);
    }
    const form = selectScatterForm(rowCount, columnCount, this.#settings);
    const headLength = Math.max(HEAD_LENGTH, Math.min(MAX_HEAD_LENGTH, HEAD_ROWS_PER_COLUMN * columnCount ** 2));
    if (rowCount * columnCount <= headLength || (form === "diagonal" && !this.#settings.diagonal)) return undefined;
    const estimator = estimateModel(this.#getSettings(), form);
    return { estimator, accumulator: new StreamAccumulator(estimator.next().value as Pass, this.#settings.precision) };
  }

  /** Returns the result of a pass that any typical rows can answer, if the first rows do. */
  #answerFromHead(head: Dataset, pass: Pass): PassResult | undefined {
    if (pass.type === "rows" && pass.typicalRowCount) {
      const fractions = new Float64Array(head.classes.length).fill(pass.typicalRowCount / head.table.rowCount);
      return runPass(head, { type: "rows", fractions });
    }
    if (pass.type !== "distinctRows") return undefined;
    const accumulator = new StreamAccumulator(pass, this.#settings.precision);
    accumulator.addChunk(head);
    return accumulator.isComplete ? accumulator.createResult(head.table.schema) : undefined;
  }

  async #readPass(pass: Pass): Promise<PassResult> {
    const accumulator = new StreamAccumulator(pass, this.#settings.precision);
    this.#passCount++;
    for await (const chunk of this.#reader.readPass()) {
      accumulator.addChunk(chunk);
      if (accumulator.isComplete) break;
      this.#reportProgress(chunk.table.rowOffset + chunk.table.rowCount);
      await this.#call.yieldToEventLoop();
    }
    return accumulator.createResult(this.#reader.schema!);
  }

  /** The number of passes is unknown, so each takes half of what remains. The first has no known length. */
  #reportProgress(readRowCount: number): void {
    this.#call.reportProgress(1 - (1 - readRowCount / this.#rowCount / 2) / 2 ** this.#passCount);
  }
}

/** As `fit`, on the rows of a sequence of tables. */
export function fitStream<L extends Label = Label>(
  estimator: typeof LDA,
  source: StreamSource<L>,
  options?: StreamOptions<LDAOptions>,
): Promise<LDA<L>>;
export function fitStream<L extends Label = Label>(
  estimator: typeof QDA,
  source: StreamSource<L>,
  options?: StreamOptions<QDAOptions>,
): Promise<QDA<L>>;
export function fitStream<L extends Label = Label>(
  estimator: typeof Fisher,
  source: StreamSource<L>,
  options?: StreamOptions<FisherOptions>,
): Promise<Fisher<L>>;
export async function fitStream(estimator: unknown, source: unknown, rawOptions?: unknown): Promise<AnyModel> {
  const kind = readEstimatorKind(estimator, false);
  const options = readControlledOptions(rawOptions, ["label", ...getOptionNames(kind, "rows")], "fitStream");
  const settings = readFitSettings(kind, options);
  const reader = new StreamReader(source, options as object, settings.features);
  return createModel(
    await new AsyncCall(options).run((call) => new StreamFit(call, reader, settings, options.select).run()),
  );
}

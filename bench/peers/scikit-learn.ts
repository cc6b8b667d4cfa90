import { type ChildProcessByStdio, spawn } from "node:child_process";
import { type DisposableTempDir, mkdtempDisposableSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import type { Dataset } from "../data.ts";
import { type Job, normalizeScores, QUERY_ROW_COUNT, type Task } from "../job.ts";
import type { Contender } from "../measure.ts";

export type Solver = "svd" | "lsqr" | "eigen";

/** The solvers of each model, in order of expected speed. "svd" is the default; "lsqr" does not support `transform`. */
export const SOLVERS: Record<Job["model"], Solver[]> = {
  lda: ["lsqr", "eigen", "svd"],
  qda: ["eigen", "svd"],
  fisher: ["eigen", "svd"],
};

/** Runs scikit-learn in a subprocess (`$PYTHON`, or `python`). Calls are timed inside Python. */
export class ScikitLearnProcess implements Disposable {
  private readonly tempDirectory: DisposableTempDir = mkdtempDisposableSync(join(tmpdir(), "discriminant-bench-"));
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  private readonly replies: AsyncIterator<string>;
  private writtenDataset?: Dataset;
  private writtenDatasetCount: number = 0;

  constructor(threadCount: number = 1) {
    // OPENBLAS_* variables can pin OpenBLAS to an older instruction set, which would bias the comparison.
    const inheritedVariables = Object.entries(process.env).filter(([name]) => !name.startsWith("OPENBLAS_"));
    const env = {
      ...Object.fromEntries(inheritedVariables),
      OMP_NUM_THREADS: `${threadCount}`,
      MKL_NUM_THREADS: `${threadCount}`,
    };
    const scriptPath = join(import.meta.dirname, "scikit_learn.py");
    this.child = spawn(process.env.PYTHON ?? "python", [scriptPath], { env, stdio: ["pipe", "pipe", "inherit"] });
    // A spawn failure or an exit closes stdout, which `sendRequest` reports.
    for (const emitter of [this.child, this.child.stdin]) emitter.on("error", () => {});
    this.replies = createInterface(this.child.stdout)[Symbol.asyncIterator]();
  }

  getVersion(): Promise<string> {
    return this.sendRequest("get_version", {});
  }

  /** Creates a contender for `task`. It is valid until the next call with the same `solver`. */
  async createContender(task: Task, solver: Solver): Promise<Contender> {
    const { model, operation } = task.job;
    const batchSize = Math.min(operation === "fit" ? QUERY_ROW_COUNT : task.batchSize, task.dataset.X.rows);
    await this.sendRequest("prepare_call", {
      dataset_key: this.writeDataset(task),
      model,
      operation,
      solver,
      batch_size: batchSize,
    });
    return {
      timeCalls: (callCount) => this.sendRequest("time_calls", { solver, call_count: callCount }),
      getOutput: async () => {
        const data = new Float64Array((await this.sendFileRequest("write_output", { solver })).buffer);
        return model === "fisher" ? normalizeScores({ data, cols: data.length / batchSize }) : data;
      },
    };
  }

  /** Creates a contender for `permutation_test_score` with ten folds. It is only timed. */
  async createPermutationContender(
    dataset: Dataset,
    model: Job["model"],
    permutationCount: number,
  ): Promise<Contender> {
    const [solver] = SOLVERS[model];
    await this.sendRequest("prepare_permutation_test", {
      dataset_key: this.writeDataset({ dataset, inputFormat: "doubles" }),
      model,
      solver,
      permutation_count: permutationCount,
    });
    return {
      timeCalls: (callCount) => this.sendRequest("time_calls", { solver, call_count: callCount }),
      getOutput: () => [],
    };
  }

  /** Returns the task's fitted model as an ONNX graph, converted by skl2onnx. */
  exportOnnx(task: Task): Promise<Uint8Array> {
    const { model } = task.job;
    return this.sendFileRequest("export_onnx", {
      dataset_key: this.writeDataset(task),
      model,
      solver: SOLVERS[model][0],
    });
  }

  [Symbol.dispose](): void {
    this.child.kill();
    this.tempDirectory.remove();
  }

  /** Writes the dataset to temporary files and returns the arguments of `read_dataset`, which are its cache key. */
  private writeDataset({ dataset, inputFormat }: Pick<Task, "dataset" | "inputFormat">): [string, number, string] {
    const getPath = (): string => join(this.tempDirectory.path, `dataset-${this.writtenDatasetCount}`);
    if (dataset !== this.writtenDataset) {
      for (const extension of ["x", "y"]) rmSync(`${getPath()}.${extension}`, { force: true });
      this.writtenDataset = dataset;
      this.writtenDatasetCount++;
      writeFileSync(`${getPath()}.x`, dataset.X.data);
      writeFileSync(`${getPath()}.y`, dataset.y);
    }
    return [
      getPath(),
      dataset.X.cols,
      inputFormat === "floats" ? "float32" : inputFormat === "bytes" ? "uint8" : "float64",
    ];
  }

  private async sendFileRequest(method: string, parameters: object): Promise<Uint8Array<ArrayBuffer>> {
    const path = join(this.tempDirectory.path, "reply");
    await this.sendRequest(method, { ...parameters, path });
    return new Uint8Array(readFileSync(path));
  }

  private async sendRequest<Reply>(method: string, parameters: object): Promise<Reply> {
    this.child.stdin.write(`${JSON.stringify({ method, ...parameters })}\n`);
    const { done, value } = await this.replies.next();
    if (done) {
      throw new Error(
        `Python exited during ${method}. Set PYTHON to an interpreter with scikit-learn 1.9 and skl2onnx.`,
      );
    }
    return JSON.parse(value) as Reply;
  }
}

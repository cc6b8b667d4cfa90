import { Fisher, LDA, QDA } from "discriminant";
import * as linalg from "discriminant/linalg";
import { createBaselineContender, createBaselineKernelContender } from "../../../bench/contenders/baseline.ts";
import { KERNEL_TASK_FACTORIES, type KernelName } from "../../../bench/contenders/kernels.ts";
import { createLibraryContender } from "../../../bench/contenders/library.ts";
import { generateDataset, type Shape } from "../../../bench/data.ts";
import { JOBS, type Task } from "../../../bench/job.ts";
import { addOutputCheck, type Contender, measureContender } from "../../../bench/measure.ts";
import { formatNumber } from "../format.ts";
import type { ProgressCallback } from "../jobs/messages.ts";

/** A job's times. `baselineMs` is set after the baseline has run and its output has matched. */
export interface Timing {
  job: string;
  libraryMs: number;
  baselineMs?: number;
}

/** A job whose contenders are created lazily, because creating one can require a full fit. */
interface BenchmarkJob {
  title: string;
  createContenders(): [libraryContender: Contender, createBaseline: () => Contender];
}

const MAX_ELEMENT_COUNT = 100_000_000;

function validateShape({ rowCount, columnCount, classCount }: Shape): void {
  const minRowCount = 2 * columnCount + classCount;
  if (rowCount < minRowCount) {
    throw new Error(`Invalid rows: expected at least ${minRowCount} (2 × columns + classes), received ${rowCount}.`);
  }
  // The table and the posteriors are the two arrays that grow with the row count.
  for (const [name, count] of Object.entries({ columns: columnCount, classes: classCount })) {
    if (rowCount * count <= MAX_ELEMENT_COUNT) continue;
    const received = formatNumber(rowCount * count);
    throw new Error(`Invalid rows × ${name}: expected at most 100 million (800 MB), received ${received}.`);
  }
}

function createJobs(shape: Shape): BenchmarkJob[] {
  const modelJobs = [JOBS["lda-fit"], JOBS["lda-posteriors"]].map((job): BenchmarkJob => ({
    title: job.title,
    createContenders() {
      const task: Task = { job, dataset: generateDataset(shape), inputFormat: "doubles", batchSize: shape.rowCount };
      return [createLibraryContender({ LDA, QDA, Fisher }, task), () => createBaselineContender(task)];
    },
  }));
  const kernelJobs = Object.entries(KERNEL_TASK_FACTORIES).map(([title, createKernelTask]): BenchmarkJob => ({
    title,
    createContenders() {
      const task = createKernelTask(linalg, shape.columnCount, shape.rowCount);
      return [task.createContender(linalg), () => createBaselineKernelContender(title as KernelName, task.operands)];
    },
  }));
  return [...modelJobs, ...kernelJobs];
}

/** Times each job in the library and in the baseline, and compares their outputs. */
export async function runBenchmark(shape: Shape, reportProgress: ProgressCallback<Timing[]>): Promise<Timing[]> {
  validateShape(shape);
  const jobs = createJobs(shape);
  const timings: Timing[] = [];
  for (const [jobIndex, { title, createContenders }] of jobs.entries()) {
    reportProgress({ text: `${title} in WebAssembly…`, fraction: jobIndex / jobs.length, preview: timings });
    const [libraryContender, createBaseline] = createContenders();
    const timing: Timing = { job: title, libraryMs: await measureContender(libraryContender) };
    timings.push(timing);
    const fraction = (jobIndex + 0.5) / jobs.length;
    reportProgress({ text: `${title} in plain JavaScript…`, fraction, preview: timings });
    const expected = { values: await libraryContender.getOutput(), tolerance: 1e-6 };
    timing.baselineMs = await measureContender(addOutputCheck(createBaseline(), expected));
  }
  return timings;
}

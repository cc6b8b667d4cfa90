// The script of every job. It runs one task, and is then terminated.
import { classifyFile, explainRow } from "../analyze/tasks/classify.ts";
import { describeFile } from "../analyze/tasks/describe.ts";
import { createReport, fitModel } from "../analyze/tasks/fit.ts";
import { applyDecision, openModel } from "../analyze/tasks/model.ts";
import { runBenchmark } from "../benchmark/task.ts";
import type { JobError, ProgressCallback, WorkerMessage } from "./messages.ts";

const TASKS = {
  describeFile,
  fitModel,
  createReport,
  openModel,
  applyDecision,
  classifyFile,
  explainRow,
  runBenchmark,
};

export type Tasks = typeof TASKS;

/** Returns the buffers of the typed arrays in `value` and its plain objects, so that the page receives them without a copy. */
function findBuffers(value: unknown): ArrayBuffer[] {
  if (ArrayBuffer.isView(value)) return [value.buffer as ArrayBuffer];
  return value?.constructor === Object ? Object.values(value).flatMap(findBuffers) : [];
}

function sendMessage(message: WorkerMessage<unknown, unknown>): void {
  postMessage(message, { transfer: [...new Set(findBuffers(message))] });
}

/** A file that changed after it was selected fails in the middle of any reader, so the file itself is tested. */
async function describeError(error: unknown, { file }: { file?: File }): Promise<JobError> {
  try {
    await file?.slice(0, 1).arrayBuffer();
  } catch {
    const cause = "it was changed, moved or deleted after it was selected, or it is a directory";
    return { message: `Cannot read ${JSON.stringify(file?.name)}: ${cause}. Select the file again.` };
  }
  const { message, details } = error as JobError;
  return { message, details };
}

addEventListener("message", async ({ data: { taskName, request } }) => {
  const runTask = TASKS[taskName as keyof Tasks] as (request: unknown, report: ProgressCallback<unknown>) => unknown;
  sendMessage({ hasStarted: true });
  try {
    sendMessage({ result: await runTask(request, (progress) => sendMessage({ progress })) });
  } catch (error) {
    sendMessage({ error: await describeError(error, request) });
  }
});

import threads, { type Worker } from "node:worker_threads";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { LDA, QDA } from "../../src/index.ts";
import { Pool, type Control } from "../../src/parallel.ts";
import { expectRejection } from "../support/expect.ts";
import { runInSubprocess } from "../support/subprocess.ts";
import { copyToSharedMemory, expectSameBits, LARGE_FLAT_TABLE, LARGE_TABLE } from "./support.ts";

const { y, queries } = LARGE_TABLE;
const model = QDA.fit(LARGE_FLAT_TABLE, y);
const OriginalWorker = threads.Worker;

let pool: Pool;
/** The workers started by the current test. If `workerScript` is set, new workers run it instead of the pool's. */
let workers: Worker[];
let workerScript: string | undefined;

beforeEach(() => {
  [pool, workers, workerScript] = [new Pool({ workers: 2 }), [], undefined];
  vi.spyOn(threads, "Worker").mockImplementation(function (source, options) {
    workers.push(new OriginalWorker(workerScript ?? source, options));
    return workers.at(-1)!;
  });
});
afterEach(() => {
  pool.close();
  vi.restoreAllMocks();
  vi.useRealTimers();
});

const expectPoolUsable = async () =>
  expectSameBits(await pool.predictProba(model, LARGE_FLAT_TABLE), model.predictProba(LARGE_FLAT_TABLE));
const expectWorkersTerminated = () =>
  vi.waitFor(() => expect(workers.filter(({ threadId }) => threadId >= 0)).toEqual([]), 10_000);

describe.each<[string, (control: Control) => Promise<unknown>]>([
  ["fit", (control) => pool.fit(LDA, LARGE_FLAT_TABLE, y, control)],
  ["predict", (control) => pool.predict(model, LARGE_FLAT_TABLE, control)],
  ["crossValidate", (control) => pool.crossValidate(LDA, LARGE_FLAT_TABLE, y, control)],
])("%s", (_, startCall) => {
  test("reports strictly increasing progress that ends at 1", async () => {
    const progressValues: number[] = [];
    await startCall({ onProgress: (fraction) => progressValues.push(fraction) });
    expect(progressValues.length).toBeGreaterThan(3);
    expect(progressValues).toEqual([...new Set(progressValues)].sort((a, b) => a - b));
    expect(progressValues.at(-1)).toBe(1);
  });

  test("rejects when aborted, stops reporting progress, and does not affect concurrent calls", async () => {
    const controller = new AbortController();
    const onProgress = vi.fn(() => controller.abort());
    const aborted = startCall({ signal: controller.signal, onProgress });
    const concurrentCall = expectPoolUsable();
    await expect(aborted).rejects.toMatchObject({ name: "AbortError" });
    await concurrentCall;
    expect(onProgress).toHaveBeenCalledTimes(1);
  });

  test("starts no worker if the signal is already aborted", async () => {
    await expect(startCall({ signal: AbortSignal.abort("late") })).rejects.toBe("late");
    expect(workers).toEqual([]);
  });

  test("rejects with an error thrown by onProgress", async () => {
    await expect(startCall({ onProgress: () => JSON.parse("{") })).rejects.toThrow(SyntaxError);
    await expectPoolUsable();
  });

  test("rejects when a worker crashes, and the pool remains usable", async () => {
    const onProgress = () => workers.splice(0).forEach((worker) => worker.emit("error", new Error("out of memory")));
    await expectRejection(startCall({ onProgress }), "WORKER_FAILED", "out of memory");
    await expectPoolUsable();
  });

  test.each(["process.exit(3)", "throw new Error('broken')"])(
    "rejects when a worker cannot start: %s",
    async (failingScript) => {
      workerScript = failingScript;
      await expectRejection(startCall({}), "WORKER_FAILED", "could not start", /code 3|broken/);
      workerScript = undefined;
      await expectPoolUsable();
    },
  );

  test("rejects when the pool closes", async () => {
    // Either call may report progress first, since each can run on a worker of its own.
    const control = { onProgress: () => pool.close() };
    const calls = [startCall(control), startCall(control)];
    await Promise.all(calls.map((promise) => expectRejection(promise, "WORKER_FAILED", "closed")));
    await expectRejection(startCall({}), "WORKER_FAILED", "closed");
    await expectWorkersTerminated();
  });
});

test("an abort terminates a worker with a running task, and cancels a queued call", async () => {
  workerScript = "for (;;);";
  const [runningController, queuedController] = [new AbortController(), new AbortController()];
  const calls = [runningController, queuedController].map(({ signal }) =>
    pool.fit(LDA, LARGE_FLAT_TABLE, y, { signal }),
  );
  await vi.waitFor(() => expect(workers.length).toBe(2));
  queuedController.abort("second");
  await expect(calls[1]).rejects.toBe("second");
  runningController.abort("first");
  await expect(calls[0]).rejects.toBe("first");
  await expectWorkersTerminated();
});

test("workers start on demand, are reused, and are replaced if they exit while idle", async () => {
  // A call that is shorter than a round trip to a worker runs on the calling thread.
  expect(await pool.predict(model, queries)).toEqual(model.predict(queries));
  expect(workers.length).toBe(0);
  await pool.fit(LDA, [[0], [1], [5], [7]], [0, 0, 1, 1]);
  expect(workers.length).toBe(1);
  await Promise.all([expectPoolUsable(), expectPoolUsable(), pool.fit(LDA, LARGE_FLAT_TABLE, y)]);
  expect(workers.length).toBe(2);
  await Promise.all(workers.map((worker) => worker.terminate()));
  await expectPoolUsable();
});

test("workers terminate after the idle timeout", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  await expectPoolUsable();
  vi.runAllTimers();
  vi.useRealTimers();
  await expectWorkersTerminated();
  await expectPoolUsable();
});

test("a table in shared memory is not copied", async () => {
  const sharedTable = copyToSharedMemory(LARGE_FLAT_TABLE);
  const postMessageSpy = vi.spyOn(OriginalWorker.prototype, "postMessage");
  await pool.predict(await pool.fit(LDA, sharedTable, y), sharedTable);
  await pool.fit(QDA, sharedTable, y);
  await pool.crossValidate(LDA, sharedTable, y);
  const chunks = postMessageSpy.mock.calls
    .flatMap(([{ args }]) => args)
    .filter((arg) => ArrayBuffer.isView(arg?.values));
  expect(chunks.length).toBeGreaterThan(8);
  expect(chunks.every(({ values }) => values.buffer === sharedTable.data.buffer)).toBe(true);
});

const PRELUDE = `
  const { Pool } = await import(${JSON.stringify(new URL("../../dist/parallel.js", import.meta.url).href)});
  const fitInPool = () => new Pool().fit(library.LDA, [[0], [1], [4], [5]], ["low", "low", "high", "high"]);`;

test("a pending call keeps the process alive, and an idle pool does not", () => {
  const body = `${PRELUDE}
    const label = (await fitInPool()).predictOne([4]);
    setTimeout(() => process.exit(1), 20_000).unref();
    return label;`;
  expect(runInSubprocess(body)).toBe("high");
});

test("a runtime without workers rejects with WORKER_FAILED", () => {
  const body = `${PRELUDE}
    process.getBuiltinModule = undefined;
    return fitInPool().catch((error) => [error instanceof library.DiscriminantError, error.code, error.message]);`;
  expect(runInSubprocess(body)).toEqual([true, "WORKER_FAILED", expect.stringContaining("without the pool")]);
});

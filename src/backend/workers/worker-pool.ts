import { Semaphore } from "./semaphore.ts";
import { WorkerThread } from "./worker-thread.ts";

/** Workers that have been idle this long are terminated, to release their memory. */
const IDLE_TIMEOUT_MS = 30_000;

/** Jobs that may hold a copy of a whole table. The second one uses the workers while the first copies or merges. */
const MAX_TABLE_COPY_COUNT = 2;

/** Runs at most `maxWorkerCount` tasks at a time, in order of arrival. Workers start on demand. */
export class WorkerPool<Tasks> {
  readonly maxWorkerCount: number;
  readonly #idleWorkers: WorkerThread<Tasks>[] = [];
  readonly #workerSlots: Semaphore;
  /** Shared memory is freed only once every thread has collected it, so queued jobs reuse it. */
  readonly #freeBuffers: ArrayBufferLike[] = [];
  readonly #copySlots = new Semaphore(MAX_TABLE_COPY_COUNT, () => (this.#freeBuffers.length = 0));
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(maxWorkerCount: number) {
    this.maxWorkerCount = maxWorkerCount;
    this.#workerSlots = new Semaphore(maxWorkerCount, () => this.#startIdleTimer());
  }

  /** Runs `task` when fewer than `maxWorkerCount` are active. `acquireWorker` returns a worker that is reserved until it settles. */
  scheduleTask<T>(task: (acquireWorker: () => WorkerThread<Tasks>) => Promise<T>): Promise<T> {
    clearTimeout(this.#idleTimer);
    return this.#workerSlots.runTask(async () => {
      let worker: WorkerThread<Tasks> | undefined;
      try {
        return await task(() => (worker ??= this.#acquireWorker()));
      } finally {
        if (worker?.isAlive) {
          worker.setReferenced(false);
          this.#idleWorkers.push(worker);
        }
      }
    });
  }

  /** Runs a job that copies a whole table, so that memory does not grow with the queue. Such jobs share `freeBuffers`. */
  scheduleTableCopy<T>(task: (freeBuffers: ArrayBufferLike[]) => Promise<T>): Promise<T> {
    return this.#copySlots.runTask(() => task(this.#freeBuffers));
  }

  terminateIdleWorkers(): void {
    clearTimeout(this.#idleTimer);
    for (const worker of this.#idleWorkers.splice(0)) worker.terminate(undefined);
  }

  #acquireWorker(): WorkerThread<Tasks> {
    let worker = this.#idleWorkers.pop();
    while (worker && !worker.isAlive) worker = this.#idleWorkers.pop();
    worker ??= new WorkerThread();
    worker.setReferenced(true);
    return worker;
  }

  #startIdleTimer(): void {
    if (this.#idleWorkers.length === 0) return;
    this.#idleTimer = setTimeout(() => this.terminateIdleWorkers(), IDLE_TIMEOUT_MS);
    // Where a timer is an object, it would keep the process alive.
    this.#idleTimer.unref?.();
  }
}

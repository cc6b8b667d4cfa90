import { AsyncCall, type Control } from "./async-call.ts";
import type { WorkerPool } from "./worker-pool.ts";
import type { WorkerThread } from "./worker-thread.ts";

/** Independent tasks, numbered from 0. */
export interface TaskSet<Tasks, Input> {
  readonly taskCount: number;
  /** Default: all workers. */
  readonly maxWorkerCount?: number;
  /** Tasks in flight per worker. A second one hides the latency between short tasks. Default: 1. */
  readonly queueDepth?: number;
  /** A worker that the job already holds. It takes tasks too. */
  readonly reservedWorker?: WorkerThread<Tasks>;
  /** Whether the remaining tasks can be skipped. */
  isComplete?(): boolean;
  /** Runs once per worker, before its first task. */
  prepareWorker?(worker: WorkerThread<Tasks>): Promise<void>;
  /** Runs for one task at a time, in order, so that the first worker does not wait for the others' inputs. */
  prepareInput(task: number): Input | Promise<Input>;
  runTask(worker: WorkerThread<Tasks>, input: Input, task: number): Promise<void>;
}

/** One call of a pool, with its workers. */
export class Job<Tasks = unknown> extends AsyncCall {
  readonly #pool: WorkerPool<Tasks>;
  readonly #workers = new Set<WorkerThread<Tasks>>();

  constructor(pool: WorkerPool<Tasks>, control: Control) {
    super(control);
    this.#pool = pool;
  }

  /** Ends the job, and terminates the workers that it holds. */
  override cancel(reason: unknown): void {
    super.cancel(reason);
    for (const worker of this.#workers) worker.terminate(reason);
  }

  /** Runs `task` with a reserved worker, unless `isNeeded` is false once one is available. */
  withWorker<T>(
    task: (worker: WorkerThread<Tasks>) => Promise<T>,
    isNeeded = (): boolean => true,
  ): Promise<T | undefined> {
    return this.#pool.scheduleTask(async (acquireWorker) => {
      this.throwIfCancelled();
      if (!isNeeded()) return undefined;
      const worker = acquireWorker();
      this.#workers.add(worker);
      try {
        return await task(worker);
      } finally {
        this.#workers.delete(worker);
      }
    });
  }

  /** See `WorkerPool#scheduleTableCopy`. */
  withTableCopy<T>(task: (freeBuffers: ArrayBufferLike[]) => Promise<T>): Promise<T> {
    return this.#pool.scheduleTableCopy(async (freeBuffers) => {
      this.throwIfCancelled();
      return task(freeBuffers);
    });
  }

  /** Runs the tasks on workers as they become free. Of several failures, it throws that of the lowest task number. */
  async distributeTasks<Input>(tasks: TaskSet<Tasks, Input>): Promise<void> {
    const { taskCount, maxWorkerCount = Infinity, queueDepth = 1, reservedWorker } = tasks;
    const failures: { task: number; error: unknown }[] = [];
    const activeWorkers: Promise<unknown>[] = [];
    let nextTask = 0;
    let lastInput: Promise<Input> | undefined;
    const hasTasks = (): boolean => nextTask < taskCount && failures.length === 0 && !tasks.isComplete?.();

    const prepareInput = async (task: number, previousInput?: Promise<Input>): Promise<Input> => {
      await previousInput;
      await this.yieldToEventLoop();
      return tasks.prepareInput(task);
    };
    const runTasks = async (worker: WorkerThread<Tasks>): Promise<void> => {
      while (hasTasks()) {
        const task = nextTask++;
        try {
          await tasks.runTask(worker, await (lastInput = prepareInput(task, lastInput)), task);
        } catch (error) {
          failures.push({ task, error });
        }
      }
    };
    const useWorker = async (worker: WorkerThread<Tasks>): Promise<void> => {
      await tasks.prepareWorker?.(worker);
      await Promise.all(Array.from({ length: queueDepth }, () => runTasks(worker)));
    };
    const first = reservedWorker ? useWorker(reservedWorker) : this.withWorker(useWorker, hasTasks);
    // Only the workers that were granted are awaited: jobs that each reserve one and wait for another would deadlock.
    for (let i = 1; i < Math.min(taskCount, maxWorkerCount, this.#pool.maxWorkerCount); i++) {
      const onGranted = (worker: WorkerThread<Tasks>): Promise<void> => {
        const completion = useWorker(worker);
        activeWorkers.push(completion);
        return completion;
      };
      this.withWorker(onGranted, hasTasks).catch(() => {});
    }
    await first;
    await Promise.all(activeWorkers);
    if (failures.length > 0) throw failures.sort((a, b) => a.task - b.task)[0].error;
  }
}

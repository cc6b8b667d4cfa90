import { computed, effect, signal, untracked, type ReadonlySignal } from "@preact/signals";
import WORKER_SCRIPT from "bundle:./worker.ts";
import type { JobError, Progress, ProgressCallback, WorkerMessage } from "./messages.ts";
import type { Tasks } from "./worker.ts";

type RequestOf<Name extends keyof Tasks> = Parameters<Tasks[Name]>[0];
type ResultOf<Name extends keyof Tasks> = Awaited<ReturnType<Tasks[Name]>>;
type PreviewOf<Name extends keyof Tasks> = Tasks[Name] extends (
  request: never,
  reportProgress: ProgressCallback<infer Preview>,
) => unknown
  ? Preview
  : never;

export interface JobState<Result = unknown, Preview = unknown> extends Progress<Preview> {
  status: "idle" | "running" | "canceled" | "failed" | "done";
  result?: Result;
  error?: JobError;
}

type StateOf<Name extends keyof Tasks> = JobState<ResultOf<Name>, PreviewOf<Name>>;

export interface JobOptions {
  /** Whether only `start` runs the job. By default, each new request does. */
  isManual?: boolean;
  /** The debounce interval before a worker starts. */
  delayMs?: number;
}

const START_FAILURE =
  "The worker could not start. The browser may be too old, or the host's content security policy may lack worker-src blob:.";

const scriptUrl = URL.createObjectURL(new Blob([WORKER_SCRIPT], { type: "text/javascript" }));
const idByBlob = new WeakMap<Blob, number>();
let blobCount = 0;

/** Returns a text that is equal for equal requests. Blobs, which must be top-level members, compare by identity. */
function createRequestKey(request: object): string {
  const getBlobId = (blob: Blob): number => idByBlob.get(blob) ?? (idByBlob.set(blob, ++blobCount), blobCount);
  return JSON.stringify(Object.values(request).map((value) => (value instanceof Blob ? getBlobId(value) : value)));
}

/**
 * A worker task's outcome as a function of its request. The outcome of any other request is never visible, and a
 * change of the request terminates the worker.
 */
export class Job<Name extends keyof Tasks> {
  readonly state: ReadonlySignal<StateOf<Name>>;
  readonly result: ReadonlySignal<ResultOf<Name> | undefined> = computed(() => this.state.value.result);
  readonly status: ReadonlySignal<JobState["status"]> = computed(() => this.state.value.status);
  readonly error: ReadonlySignal<JobError | undefined> = computed(() => this.state.value.error);
  readonly #taskName: Name;
  readonly #request: ReadonlySignal<RequestOf<Name> | undefined>;
  readonly #key = computed(() => this.#request.value && createRequestKey(this.#request.value));
  readonly #latestRun = signal<{ key?: string; state: StateOf<Name> }>({ state: { status: "idle" } });
  readonly #delayMs: number;
  #worker: Worker | undefined;
  #timeoutId: number | undefined;

  constructor(taskName: Name, getRequest: () => RequestOf<Name> | undefined, options: JobOptions = {}) {
    this.#taskName = taskName;
    this.#request = computed(getRequest);
    this.#delayMs = options.delayMs ?? 0;
    this.state = computed(() => {
      const { key, state } = this.#latestRun.value;
      return key === this.#key.value ? state : { status: "idle" };
    });
    effect(() => {
      const key = this.#key.value;
      untracked(() => {
        const run = this.#latestRun.value;
        if (run.key !== key && run.state.status === "running") this.#finish({ status: "idle" });
        if (!options.isManual && this.status.value === "idle") this.start();
      });
    });
  }

  /** Runs the current request, if there is one. */
  start(): void {
    const [key, request] = [this.#key.peek(), this.#request.peek()];
    if (!request) return;
    this.#terminate();
    this.#latestRun.value = { key, state: { status: "running", text: "Starting…" } };
    this.#timeoutId = window.setTimeout(() => this.#startWorker(request), this.#delayMs);
  }

  cancel(): void {
    this.#finish({ status: "canceled" });
  }

  #startWorker(request: RequestOf<Name>): void {
    let hasStarted = false;
    const fail = (cause?: string): void => {
      const message = hasStarted ? "The worker stopped unexpectedly. Use a smaller table." : START_FAILURE;
      this.#finish({ status: "failed", error: { message: cause ? `${message} (${cause})` : message } });
    };
    try {
      this.#worker = new Worker(scriptUrl);
    } catch (error) {
      return fail((error as Error).message);
    }
    this.#worker.onerror = ({ message }) => fail(message);
    this.#worker.onmessage = ({ data }: MessageEvent<WorkerMessage<ResultOf<Name>, PreviewOf<Name>>>) => {
      hasStarted = true;
      if ("progress" in data) this.#update(data.progress);
      else if ("result" in data) this.#finish({ status: "done", result: data.result });
      else if ("error" in data) this.#finish({ status: "failed", error: data.error, preview: undefined });
    };
    this.#worker.postMessage({ taskName: this.#taskName, request });
  }

  #update(changes: Partial<StateOf<Name>>): void {
    const { key, state } = this.#latestRun.peek();
    this.#latestRun.value = { key, state: { ...state, ...changes } };
  }

  #finish(changes: Partial<StateOf<Name>>): void {
    this.#terminate();
    this.#update(changes);
  }

  /** Termination interrupts even a synchronous fit, ends the pool's workers, and frees their memory. */
  #terminate(): void {
    clearTimeout(this.#timeoutId);
    if (!this.#worker) return;
    this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker.terminate();
    this.#worker = undefined;
  }
}

/** The calling thread runs for at most this long before it yields to the event loop. */
const TIME_SLICE_MS = 8;

/** When this thread last yielded. All calls share it, since they share the thread. */
let timeSliceStart = 0;

/** The options of every asynchronous call. */
export interface Control {
  /** Aborting it stops the call at once, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  /** Called with the completed fraction in [0, 1]. The value is increasing and equals 1 before the promise resolves. */
  readonly onProgress?: (fraction: number) => void;
}

/** Resolves in a later macrotask. Unlike a timer, a message is not throttled in a hidden tab. */
function waitForMacrotask(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(0);
  });
}

/** The progress and the cancellation of one asynchronous call. */
export class AsyncCall {
  readonly #control: Control;
  readonly #cancellation = new AbortController();
  #progress = 0;

  constructor(control: Control) {
    this.#control = control;
  }

  /** Resolves as `body` does, unless the call is cancelled first. */
  async run<T>(body: (job: this) => Promise<T>): Promise<T> {
    const { signal } = this.#control;
    if (signal?.aborted) throw signal.reason;
    const onAbort = (): void => this.cancel(signal!.reason);
    signal?.addEventListener("abort", onAbort);
    try {
      const result = await new Promise<T>((resolve, reject) => {
        this.#cancellation.signal.onabort = () => reject(this.#cancellation.signal.reason);
        body(this).then(resolve, reject);
      });
      this.reportProgress(1);
      return result;
    } finally {
      signal?.removeEventListener("abort", onAbort);
      this.cancel(null);
    }
  }

  cancel(reason: unknown): void {
    this.#cancellation.abort(reason);
  }

  throwIfCancelled(): void {
    this.#cancellation.signal.throwIfAborted();
  }

  /** Reports `fraction` if it exceeds every earlier one. */
  reportProgress(fraction: number): void {
    this.throwIfCancelled();
    if (fraction > this.#progress) this.#control.onProgress?.((this.#progress = fraction));
  }

  /** Yields if the time slice is used up. A long loop on the calling thread awaits this between short steps. */
  async yieldToEventLoop(): Promise<void> {
    if (performance.now() - timeSliceStart > TIME_SLICE_MS) {
      await waitForMacrotask();
      timeSliceStart = performance.now();
    }
    this.throwIfCancelled();
  }
}

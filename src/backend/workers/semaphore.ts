/** Runs at most `capacity` tasks at a time, in order of arrival. */
export class Semaphore {
  readonly #capacity: number;
  readonly #queue: (() => void)[] = [];
  readonly #onIdle: () => void;
  #activeCount = 0;

  /** `onIdle` is called whenever the last task has settled. */
  constructor(capacity: number, onIdle: () => void) {
    this.#capacity = capacity;
    this.#onIdle = onIdle;
  }

  async runTask<T>(task: () => Promise<T>): Promise<T> {
    if (this.#activeCount < this.#capacity) this.#activeCount++;
    else await new Promise<void>((resolve) => this.#queue.push(resolve));
    try {
      return await task();
    } finally {
      const startNextTask = this.#queue.shift();
      if (startNextTask) startNextTask();
      else if (--this.#activeCount === 0) this.#onIdle();
    }
  }
}

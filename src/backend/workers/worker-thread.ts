// One worker, in Node or on the web.
import { DiscriminantError } from "../../errors/error.ts";
import { loadFittingKernels } from "../wasm/fitting.ts";
import { getCompiledModule } from "../wasm/module.ts";
import { findTransferables, getNodeThreads, type Reply, type Request } from "./messages.ts";
import { WORKER_SOURCE } from "./source.generated.ts";

/** The members of both kinds of worker. Only Node's keep the process alive, while they are referenced. */
interface Port {
  postMessage(request: Request, transfer: ArrayBuffer[]): void;
  terminate(): unknown;
  ref?(): void;
  unref?(): void;
}

type TaskFunction = (...args: never[]) => unknown;

let scriptUrl: string | undefined;

function startWorker(onReply: (reply: Reply) => void, onFailure: (cause: unknown) => void): Port {
  // An Electron page has Node's modules, but only web workers.
  const threads = "document" in globalThis && "Worker" in globalThis ? undefined : getNodeThreads();
  if (threads) {
    return new threads.Worker(WORKER_SOURCE, { eval: true })
      .on("message", onReply)
      .on("messageerror", onFailure)
      .on("error", onFailure)
      .on("exit", (code) => onFailure(`exit code ${code}`));
  }
  const worker = new Worker(
    (scriptUrl ??= URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }))),
  );
  worker.onmessage = ({ data }) => onReply(data);
  worker.onmessageerror = () => onFailure("its reply could not be deserialized");
  worker.onerror = (event) => {
    event.preventDefault();
    onFailure(event.message || "its script was blocked");
  };
  return worker;
}

function createFailureError(cause: unknown, hasStarted: boolean): DiscriminantError {
  const message = hasStarted
    ? `A worker failed (${String(cause)}). If memory ran out, use fewer workers. The next call starts a new worker.`
    : `A worker could not start (${String(cause)}). Under a content security policy, allow worker-src blob:. In a runtime without workers, make the same call without the pool.`;
  return new DiscriminantError("WORKER_FAILED", message, { cause });
}

export class WorkerThread<Tasks> {
  /** Identifies the state that the worker holds between tasks, so that it is sent once. */
  stateKey: object | undefined;
  readonly #port: Port;
  readonly #pendingCalls: PromiseWithResolvers<unknown>[] = [];
  #hasStarted = false;
  #termination: { reason: unknown } | undefined;

  constructor() {
    loadFittingKernels();
    const kernels = getCompiledModule();
    try {
      this.#port = startWorker(
        (reply) => this.#handleReply(reply),
        (cause) => this.#handleFailure(cause),
      );
    } catch (cause) {
      throw createFailureError(cause, false);
    }
    this.#send({ task: "initialize", args: [kernels] }).catch((cause) => this.#handleFailure(cause));
  }

  get isAlive(): boolean {
    return !this.#termination;
  }

  /** Queues a task. Large arrays among the arguments are transferred, so pass only copies. */
  call<Name extends keyof Tasks & string>(
    task: Name,
    ...args: Parameters<Extract<Tasks[Name], TaskFunction>>
  ): Promise<ReturnType<Extract<Tasks[Name], TaskFunction>>> {
    return this.#send({ task, args }) as Promise<never>;
  }

  /** Sets whether the worker keeps the process alive. */
  setReferenced(isReferenced: boolean): void {
    if (isReferenced) this.#port.ref?.();
    else this.#port.unref?.();
  }

  /** Stops the worker, even during a task. Its pending and later calls reject with `reason`. */
  terminate(reason: unknown): void {
    if (this.#termination) return;
    this.#termination = { reason };
    this.#port.terminate();
    for (const { reject } of this.#pendingCalls.splice(0)) reject(reason);
  }

  #send(request: Request): Promise<unknown> {
    if (this.#termination) return Promise.reject(this.#termination.reason);
    const call = Promise.withResolvers();
    this.#pendingCalls.push(call);
    try {
      this.#port.postMessage(request, [...findTransferables(request.args)]);
    } catch (cause) {
      this.#handleFailure(cause);
    }
    return call.promise;
  }

  #handleReply(reply: Reply): void {
    if ("value" in reply) {
      this.#hasStarted = true;
      this.#pendingCalls.shift()?.resolve(reply.value);
    } else if (reply.code) {
      this.#pendingCalls.shift()?.reject(new DiscriminantError(reply.code, reply.message, reply.details));
    } else {
      this.#handleFailure(reply.message);
    }
  }

  #handleFailure(cause: unknown): void {
    this.terminate(createFailureError(cause, this.#hasStarted));
  }
}

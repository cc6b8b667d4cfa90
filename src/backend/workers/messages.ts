// The messages between the calling thread and a worker. A worker answers each request once, in order.
import type { ErrorCode, ErrorDetails } from "../../errors/error.ts";

/** Smaller buffers are faster to clone than to transfer. */
export const MIN_TRANSFER_BYTES = 2 ** 14;

export interface Request {
  readonly task: string;
  readonly args: unknown[];
}

/** Structured cloning drops an error's class and fields. A failure without a `code` is not a DiscriminantError. */
export type Reply =
  | { readonly value: unknown }
  | { readonly message: string; readonly code?: ErrorCode; readonly details?: ErrorDetails };

export function isShared({ buffer }: ArrayBufferView): boolean {
  return Object.prototype.toString.call(buffer) === "[object SharedArrayBuffer]";
}

/** Returns the buffers in a message that are worth transferring. The sender loses access to them. */
export function findTransferables(value: unknown, buffers: Set<ArrayBuffer> = new Set()): Set<ArrayBuffer> {
  if (ArrayBuffer.isView(value)) {
    if (value.buffer.byteLength >= MIN_TRANSFER_BYTES && !isShared(value)) buffers.add(value.buffer as ArrayBuffer);
  } else if (typeof value === "object" && value !== null) {
    for (const member of Object.values(value)) findTransferables(member, buffers);
  }
  return buffers;
}

/** Returns `node:worker_threads`, which Bun and Deno have too. It is not imported, so that web bundlers never see it. */
export function getNodeThreads(): typeof import("node:worker_threads") | undefined {
  return globalThis.process?.getBuiltinModule?.("node:worker_threads");
}

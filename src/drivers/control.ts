import type { Control } from "../backend/workers/async-call.ts";
import { readOptions } from "../data/options.ts";
import { isRecord } from "../data/types.ts";
import { createInvalidValueError } from "../errors/invalid.ts";

/** As `readOptions`, for a call that also takes the options of `Control`. */
export function readControlledOptions(
  rawOptions: unknown,
  optionNames: readonly string[],
  functionName: string,
): Control & Record<string, unknown> {
  const options = readOptions(rawOptions, [...optionNames, "signal", "onProgress"], functionName);
  const { signal, onProgress } = options;
  if (signal !== undefined && !(isRecord(signal) && typeof signal.addEventListener === "function")) {
    throw createInvalidValueError("signal", "an AbortSignal", signal);
  }
  if (onProgress !== undefined && typeof onProgress !== "function")
    throw createInvalidValueError("onProgress", "a function", onProgress);
  return { ...options };
}

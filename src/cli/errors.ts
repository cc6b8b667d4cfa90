import { getSystemErrorMap } from "node:util";

/** An invalid command line. */
export class UsageError extends Error {}

/** A file that cannot be read or written. */
export class FileError extends Error {}

/** Runs `operation`, and converts a system error to a FileError that names `path`. */
export function runFileOperation<T>(verb: "read" | "write", path: string, operation: () => T): T {
  try {
    return operation();
  } catch (cause) {
    const reason = getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0)?.[1];
    throw reason ? new FileError(`Cannot ${verb} ${JSON.stringify(path)}: ${reason}.`, { cause }) : cause;
  }
}

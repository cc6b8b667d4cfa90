import { once } from "node:events";
import * as fs from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { escapeControlCharacters } from "../report/content/escape.ts";
import { FileError, runFileOperation, UsageError } from "./errors.ts";

type Content = Iterable<string | Uint8Array> | AsyncIterable<string>;

/** Where the kernel lists the descriptors of this process: `/dev/stdout` is a link into it. */
const DESCRIPTOR_DIRECTORIES = ["/dev/fd", `/proc/${process.pid}/fd`];
const STDOUT_DESCRIPTOR = 1;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Throws if `path` is not writable or is one of `inputPaths`, so that the command fails before it does any work. */
export function validateOutputPath(path: string | undefined, inputPaths: readonly string[]): void {
  if (path === undefined || path === "-") return;
  if (path === "") throw new UsageError('Invalid --out: expected a file path, received "".');
  const stats = runFileOperation("write", path, () => fs.statSync(path, { throwIfNoEntry: false }));
  if (stats?.isDirectory() || path.endsWith(sep))
    throw new FileError(`Cannot write ${JSON.stringify(path)}: it is a directory.`);
  runFileOperation("write", path, () => {
    const target = resolveTarget(path);
    if (typeof target === "number") return void fs.fstatSync(target);
    if (stats) fs.accessSync(target, fs.constants.W_OK);
    // The temporary file is created next to the target.
    if (!stats || stats.isFile()) fs.accessSync(dirname(target), fs.constants.W_OK);
  });
  for (const input of stats?.isFile() ? inputPaths : []) {
    const { dev, ino } = input === "-" ? fs.fstatSync(0) : runFileOperation("read", input, () => fs.statSync(input));
    if (dev === stats?.dev && ino === stats.ino) throw new UsageError("--out would replace an input file.");
  }
}

/** Writes to standard output, to an open descriptor, or to a file that is replaced once the content is complete. */
export async function writeOutput(path: string, content: Content): Promise<void> {
  if (path === "-") return writeStdout(content);
  const stats = runFileOperation("write", path, () => fs.statSync(path, { throwIfNoEntry: false }));
  const target = runFileOperation("write", path, () => resolveTarget(path));
  if (target === STDOUT_DESCRIPTOR) return writeStdout(content);
  // Reopening a descriptor would truncate its file, and fails for a socket.
  if (typeof target === "number" && !stats?.isFIFO()) return writeDescriptor(target, path, content);
  // A device or a pipe must be written to, not replaced.
  if (typeof target === "number" || (stats && !stats.isFile())) return writeFile(path, path, content);
  return replaceFile(target, path, content, stats);
}

/**
 * Follows symbolic links to a path, which need not exist, or to a descriptor of this process. The caller has already
 * called `stat`, which rejects a cycle.
 */
function resolveTarget(path: string): string | number {
  const directory = fs.realpathSync.native(dirname(path));
  if (DESCRIPTOR_DIRECTORIES.includes(directory) && /^\d+$/.test(basename(path))) return Number(basename(path));
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return join(directory, basename(path));
  const linkTarget = fs.readlinkSync(path);
  // `join` would cancel `..` against a preceding link.
  return resolveTarget(isAbsolute(linkTarget) ? linkTarget : directory + sep + linkTarget);
}

/** Replaces `targetPath` atomically. `stats` describes the previous file, if any. */
async function replaceFile(targetPath: string, path: string, content: Content, stats?: fs.Stats): Promise<void> {
  const temporaryPath = join(dirname(targetPath), `.${basename(targetPath).slice(0, 50)}.${process.pid}.tmp`);
  const removeTemporaryFile = (): void => fs.rmSync(temporaryPath, { force: true });
  const handleSignal = (signal: NodeJS.Signals): void => {
    removeTemporaryFile();
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.once(signal, handleSignal);
  try {
    await writeFile(temporaryPath, path, content, stats);
    runFileOperation("write", path, () => fs.renameSync(temporaryPath, targetPath));
  } finally {
    removeTemporaryFile();
    for (const signal of SIGNALS) process.off(signal, handleSignal);
  }
}

/** Writes to standard output. On a terminal, control characters in the data are escaped. */
export async function writeStdout(content: Content): Promise<void> {
  const { stdout } = process;
  // For a file, Node's stream ignores a short write, as on a full disk.
  if (fs.fstatSync(STDOUT_DESCRIPTOR).isFile()) return writeDescriptor(STDOUT_DESCRIPTOR, "/dev/stdout", content);
  for await (const text of content) {
    const escapedText =
      stdout.isTTY && typeof text === "string" ? text.split("\n").map(escapeControlCharacters).join("\n") : text;
    if (!stdout.write(escapedText)) await once(stdout, "drain");
  }
}

export function writeJson(value: object): Promise<void> {
  return writeStdout([`${JSON.stringify(value, undefined, 2)}\n`]);
}

/** Writes one line to standard error, with control characters escaped. */
export function writeStderr(message: string): void {
  process.stderr.write(`${escapeControlCharacters(message)}\n`);
}

export function getTextWidth(): number {
  return Math.min(process.stdout.columns || 100, 120) - 2;
}

/** `writeFileSync` continues after a short write, so the cause is thrown. */
async function writeDescriptor(fd: number, displayPath: string, content: Content): Promise<void> {
  for await (const text of content) runFileOperation("write", displayPath, () => fs.writeFileSync(fd, text));
}

async function writeFile(path: string, displayPath: string, content: Content, stats?: fs.Stats): Promise<void> {
  const fd = runFileOperation("write", displayPath, () => fs.openSync(path, "w", stats?.mode));
  try {
    if (stats) copyPermissions(stats, fd);
    await writeDescriptor(fd, displayPath, content);
  } finally {
    runFileOperation("write", displayPath, () => fs.closeSync(fd));
  }
}

/** Copies the group, the owner and the mode, which `open` has masked with the umask. */
function copyPermissions({ uid, gid, mode }: fs.Stats, fd: number): void {
  const operations = [
    () => fs.fchownSync(fd, -1, gid),
    () => fs.fchownSync(fd, uid, -1),
    () => fs.fchmodSync(fd, mode),
  ];
  for (const operation of operations) {
    try {
      operation();
    } catch {
      // Only root can change an owner, and some file systems store no permissions.
    }
  }
}

// Sets up a test app outside the checkout, with the package installed from its tarball.
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The results of app/workload.js without and with the worker pool. Each is a hash or an error code. */
export interface WorkloadResult {
  singleThread: string;
  pool: string;
}

/** One entry of the runtime matrix. A field that `expected` omits must equal the first entry's. */
export interface RuntimeResult {
  name: string;
  result: WorkloadResult;
  expected?: Partial<WorkloadResult>;
}

export const WASM_UNAVAILABLE_RESULT: WorkloadResult = { singleThread: "WASM_UNAVAILABLE", pool: "WASM_UNAVAILABLE" };

/** Returns the path of an executable that this directory's package.json installs. */
export function getBinaryPath(name: string): string {
  return join(import.meta.dirname, "node_modules/.bin", name);
}

/** Runs `executable` and returns its stdout. On failure, the error message includes stdout and stderr. */
export function runCommand(cwd: string, executable: string, ...args: string[]): string {
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1", NO_COLOR: "1" };
  try {
    return execFileSync(executable, args, { cwd, env, encoding: "utf8", stdio: "pipe", timeout: 300_000 }).trim();
  } catch (cause) {
    const { message, stdout } = cause as { message: string; stdout: string };
    throw new Error(`${message}\n${stdout}`);
  }
}

/** Packs the package and installs the app in the empty `appDirectory`. Returns the tarball's path. */
export function installApp(appDirectory: string): string {
  runCommand(join(import.meta.dirname, "../.."), "npm", "pack", "--pack-destination", appDirectory);
  const tarballPath = join(appDirectory, readdirSync(appDirectory)[0]);
  cpSync(join(import.meta.dirname, "app"), appDirectory, { recursive: true });
  writeFileSync(join(appDirectory, "package.json"), '{ "private": true, "type": "module" }');
  runCommand(appDirectory, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", tarballPath);
  return tarballPath;
}

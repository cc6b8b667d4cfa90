// The runtime matrix: runs one workload from the packed tarball in every runtime, and requires bit-identical results.
// Usage: npm run test:runtimes -- [--quick]
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { getBinaryPath, installApp, runCommand, type WorkloadResult } from "./app.ts";
import { runInBrowsers } from "./browsers.ts";
import { runInServerRuntimes } from "./servers.ts";

const MAX_BUNDLE_BYTES = 60_000;
const HASH_PATTERN = /^[\da-f]{16}$/;

const { values } = parseArgs({ options: { quick: { type: "boolean" } } });

function reportCheck(hasPassed: boolean, message: string): void {
  console.log(`${hasPassed ? "✓" : "✗"} ${message}`);
  if (!hasPassed) process.exitCode = 1;
}

function checkBundleSize(appDirectory: string): void {
  const { outputFiles } = buildSync({
    entryPoints: [join(appDirectory, "scoring.js")],
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  const { length } = gzipSync(outputFiles[0].contents);
  reportCheck(
    length < MAX_BUNDLE_BYTES,
    `The scoring-only app is ${length} bytes gzipped; the budget is ${MAX_BUNDLE_BYTES}`,
  );
}

function runPackageLinter(appDirectory: string, name: string, ...args: string[]): void {
  try {
    runCommand(appDirectory, getBinaryPath(name), ...args);
    reportCheck(true, name);
  } catch (error) {
    reportCheck(false, `${name}\n${(error as Error).message}`);
  }
}

async function checkRuntimes(appDirectory: string): Promise<void> {
  let firstResult: WorkloadResult | undefined;
  const browserRuns = runInBrowsers(appDirectory, values.quick ? ["chromium"] : ["chromium", "firefox"]);
  for (const results of [runInServerRuntimes(appDirectory), browserRuns]) {
    for await (const { name, result, expected } of results) {
      const { singleThread, pool } = result;
      firstResult ??= result;
      const expectedResult = { ...firstResult, ...expected };
      const hasPassed =
        HASH_PATTERN.test(firstResult.singleThread) &&
        HASH_PATTERN.test(firstResult.pool) &&
        singleThread === expectedResult.singleThread &&
        pool === expectedResult.pool;
      reportCheck(hasPassed, `${singleThread.padEnd(16)}  pool: ${pool.padEnd(16)}  ${name}`);
    }
  }
}

using tempDirectory = mkdtempDisposableSync(join(tmpdir(), "discriminant-"));
const appDirectory = tempDirectory.path;
const tarballPath = installApp(appDirectory);
checkBundleSize(appDirectory);
runPackageLinter(appDirectory, "publint", "run", tarballPath, "--strict");
// The package is ESM-only, which `require` can also load.
runPackageLinter(
  appDirectory,
  "attw",
  tarballPath,
  "--profile",
  "esm-only",
  "--no-definitely-typed",
  "--exclude-entrypoints",
  "kernels.wasm",
);
await checkRuntimes(appDirectory);

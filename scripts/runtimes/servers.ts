// Runs the workload in Node, Bun, Deno and workerd.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { buildSync } from "esbuild";
import { getBinaryPath, runCommand, type RuntimeResult, WASM_UNAVAILABLE_RESULT, type WorkloadResult } from "./app.ts";

function getVersion(appDirectory: string, executable: string): string {
  return /\d[\d.-]+/.exec(runCommand(appDirectory, executable, "--version"))![0];
}

function runScript(appDirectory: string, name: string, executable: string, ...flags: string[]): RuntimeResult {
  return {
    name: `${name} ${getVersion(appDirectory, executable)}`,
    result: JSON.parse(runCommand(appDirectory, executable, ...flags, "script.js")),
  };
}

/** Bundles as for Cloudflare Workers: with the "workerd" condition, and the .wasm file as a separate module. */
async function runInWorkerd(appDirectory: string): Promise<RuntimeResult> {
  buildSync({
    absWorkingDir: appDirectory,
    entryPoints: ["worker.js"],
    outdir: "workerd",
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    loader: { ".wasm": "copy" },
    assetNames: "[name]",
  });
  using server = spawn(getBinaryPath("workerd"), ["serve", "worker.capnp", "--control-fd=3"], {
    cwd: appDirectory,
    stdio: ["ignore", "inherit", "inherit", "pipe"],
  });
  const controlChannel = createInterface(server.stdio[3] as Readable);
  const [listenEvent] = await once(controlChannel, "line", { signal: AbortSignal.timeout(30_000) });
  const response = await fetch(`http://127.0.0.1:${JSON.parse(listenEvent).port}`);
  const result = (await response.json()) as WorkloadResult;
  // workerd has no Worker API, so the pool must fail with WORKER_FAILED.
  return {
    name: `workerd ${getVersion(appDirectory, getBinaryPath("workerd"))}`,
    result,
    expected: { pool: "WORKER_FAILED" },
  };
}

export async function* runInServerRuntimes(appDirectory: string): AsyncIterable<RuntimeResult> {
  yield runScript(appDirectory, "Node", process.execPath);
  // On x64, V8 has no WebAssembly SIMD without SSE4.1.
  if (process.arch === "x64") {
    yield {
      ...runScript(appDirectory, "Without SIMD: Node", process.execPath, "--no-enable-sse4-1"),
      expected: WASM_UNAVAILABLE_RESULT,
    };
  }
  yield runScript(appDirectory, "Bun", getBinaryPath("bun"), "--no-install");
  yield runScript(appDirectory, "Deno", getBinaryPath("deno"), "run", "--cached-only");
  yield await runInWorkerd(appDirectory);
}

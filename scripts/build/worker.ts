import { writeFileSync } from "node:fs";
import { build, type Plugin } from "esbuild";
import { patchDependencies } from "./patches.ts";

/** A worker receives the compiled kernels, so its script omits their bytes. */
const omitKernels: Plugin = {
  name: "omit-kernels",
  setup(builder) {
    builder.onLoad({ filter: /binary\.generated\.ts$/ }, () => ({
      contents: "export const SCORING_TEXT = '', FITTING_TEXT = '';",
    }));
  },
};

/** Bundles the pool's worker as one script, and writes the module that embeds it, so that users' bundlers need no worker support. */
export async function embedWorker(): Promise<void> {
  const { outputFiles } = await build({
    entryPoints: ["src/drivers/worker-main.ts"],
    bundle: true,
    minify: true,
    write: false,
    format: "iife",
    platform: "neutral",
    mainFields: ["module", "main"],
    target: "es2025",
    plugins: [omitKernels, patchDependencies],
    logLevel: "warning",
  });
  const source = JSON.stringify(outputFiles[0].text);
  writeFileSync("src/backend/workers/source.generated.ts", `export const WORKER_SOURCE: string = ${source};\n`);
}

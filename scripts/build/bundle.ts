import { build } from "esbuild";
import { writeNotices } from "./notices.ts";
import { patchDependencies } from "./patches.ts";

/** One ESM build with shared chunks, so that every entry point shares one wasm instance and one error class. */
export async function bundleEntryPoints(): Promise<void> {
  const { metafile } = await build({
    entryPoints: {
      index: "src/index.ts",
      linalg: "src/linalg.ts",
      parallel: "src/parallel.ts",
      csv: "src/csv/index.ts",
      files: "src/files/index.ts",
      report: "src/report/index.ts",
      export: "src/export/index.ts",
      cli: "src/cli/main.ts",
    },
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "neutral",
    mainFields: ["module", "main"],
    target: "es2025",
    // Only the command imports Node's modules; Papa Parse's browser build has no need of them.
    external: ["node:*"],
    alias: { papaparse: "papaparse/papaparse.min.js" },
    plugins: [patchDependencies],
    metafile: true,
    logLevel: "warning",
  });
  writeNotices(metafile);
}

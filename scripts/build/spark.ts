import { copyFileSync } from "node:fs";
import { build } from "esbuild";
import { writeNotices } from "./notices.ts";
import { patchDependencies } from "./patches.ts";

const SCRIPT_PATH = "dist/spark.mjs";
const PYTHON_PACKAGE_DIRECTORY = "integrations/spark/discriminant_spark";

/** Bundles the Spark script as one file with no imports but Node's, and copies it into the Python package. */
export async function bundleSparkScript(): Promise<void> {
  const { metafile } = await build({
    entryPoints: ["src/spark/main.ts"],
    outfile: SCRIPT_PATH,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "es2025",
    plugins: [patchDependencies],
    metafile: true,
    logLevel: "warning",
  });
  copyFileSync(SCRIPT_PATH, `${PYTHON_PACKAGE_DIRECTORY}/spark.mjs`);
  writeNotices(metafile, PYTHON_PACKAGE_DIRECTORY);
}

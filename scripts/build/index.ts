// Builds dist/: the kernels first, because the bundles embed them.
import { rmSync } from "node:fs";
import { bundleEntryPoints } from "./bundle.ts";
import { emitDeclarations } from "./declarations.ts";
import { compileKernels } from "./kernels.ts";
import { bundleSparkScript } from "./spark.ts";
import { embedWorker } from "./worker.ts";
import { writeWorkerdEntries } from "./workerd.ts";

rmSync("dist", { recursive: true, force: true });
await compileKernels();
await embedWorker();
await bundleEntryPoints();
await bundleSparkScript();
writeWorkerdEntries();
emitDeclarations();

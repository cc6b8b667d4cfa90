// `npm run demo`: writes the workbench to build/workbench and serves it, rebuilding on each reload.
import { context } from "esbuild";
import { BUILD_OPTIONS } from "./build-options.ts";

const buildContext = await context(BUILD_OPTIONS);
await buildContext.rebuild();
const { port } = await buildContext.serve({ host: "127.0.0.1", servedir: BUILD_OPTIONS.outdir });
console.log(`The workbench is at http://127.0.0.1:${port}/`);

import { join } from "node:path";
import { build, type BuildOptions, type Plugin } from "esbuild";

const SCRIPT_OPTIONS = {
  bundle: true,
  format: "iife",
  minify: true,
  logLevel: "warning",
  // The package's entry points import chunks that they do not use. esbuild warns of this only outside node_modules.
  logOverride: { "ignored-bare-import": "silent" },
} satisfies BuildOptions;

/** Resolves `bundle:PATH` to the text of that script's bundle, so that starting a worker needs no request. */
const embedBundle: Plugin = {
  name: "embed-bundle",
  setup(builder) {
    builder.onResolve({ filter: /^bundle:/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path.slice("bundle:".length)),
      namespace: "bundle",
    }));
    builder.onLoad({ filter: /./, namespace: "bundle" }, async ({ path }) => {
      const { outputFiles } = await build({ ...SCRIPT_OPTIONS, entryPoints: [path], write: false });
      return { contents: outputFiles[0].text, loader: "text" };
    });
  },
};

/** The esbuild options of the workbench. The output is static files that any web server can serve from any path. */
export const BUILD_OPTIONS = {
  ...SCRIPT_OPTIONS,
  absWorkingDir: import.meta.dirname,
  entryPoints: ["index.html", "style.css", "main.tsx", "service-worker.ts"],
  outdir: join(import.meta.dirname, "../../build/workbench"),
  loader: { ".html": "copy", ".csv": "text" },
  plugins: [embedBundle],
} satisfies BuildOptions;

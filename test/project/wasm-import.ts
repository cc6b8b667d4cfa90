// Makes Node import a .wasm file as Cloudflare Workers do: its default export is the compiled module.
import { registerHooks } from "node:module";

registerHooks({
  load(url, context, loadNext) {
    if (!url.endsWith(".wasm")) return loadNext(url, context);
    const source = `import { readFileSync } from "node:fs";
      export default new WebAssembly.Module(readFileSync(new URL(${JSON.stringify(url)})));`;
    return { format: "module", source, shortCircuit: true };
  },
});

import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

const SETUP_MODULE_SOURCE = `import { useWasm } from "../index.js";
import kernels from "../kernels.wasm";
useWasm(kernels);
`;

/**
 * Cloudflare Workers cannot compile WebAssembly bytes at run time, but can import a .wasm file as a compiled module.
 * Writes that file and, for each entry with a "workerd" condition, a wrapper that passes the module to `useWasm`.
 */
export function writeWorkerdEntries(): void {
  const { exports } = JSON.parse(readFileSync("package.json", "utf8")) as {
    exports: Record<string, { workerd?: string }>;
  };
  mkdirSync("dist/workerd");
  copyFileSync("build/kernels.wasm", "dist/kernels.wasm");
  writeFileSync("dist/workerd/setup.js", SETUP_MODULE_SOURCE);
  for (const { workerd } of Object.values(exports)) {
    if (workerd) writeFileSync(workerd, `import "./setup.js";\nexport * from "../${basename(workerd)}";\n`);
  }
}

import { existsSync } from "node:fs";
import { createRequire } from "node:module";

/** Loads a package from bench/peers. The caller declares `Exports`, so that type checking needs no installed peer. */
export function loadPeer<Exports>(name: string): Exports {
  if (!existsSync(new URL("node_modules", import.meta.url))) {
    throw new Error(`${name} is not installed. Run: npm ci --prefix bench/peers`);
  }
  return createRequire(import.meta.url)(name) as Exports;
}

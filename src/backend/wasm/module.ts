import { instantiateSync } from "@assemblyscript/loader";
import { DiscriminantError } from "../../errors/error.ts";
import type { Kernels } from "./abi.generated.ts";
import { SCORING_TEXT } from "./binary.generated.ts";

let hostModule: WebAssembly.Module | undefined;
let embeddedModule: WebAssembly.Module | undefined;
let loadedFittingText = "";

/** Sets the compiled kernels, for a host that refuses to compile bytes. Call it before any fit. */
export function useWasm(module: WebAssembly.Module): void {
  hostModule = module;
}

/** Adds the fitting kernels to the embedded module. Returns whether earlier instances may lack them. */
export function addFittingCode(fittingText: string): boolean {
  if (loadedFittingText || hostModule) return false;
  [loadedFittingText, embeddedModule] = [fittingText, undefined];
  return true;
}

function createUnavailableError(cause: unknown): DiscriminantError {
  const message =
    `Cannot start the WebAssembly kernels (${String(cause)}). Under a content security policy, add ` +
    `'wasm-unsafe-eval' to script-src. Otherwise use Node 26, Chrome 140, Firefox 133, Safari 18.2 or later.`;
  return new DiscriminantError("WASM_UNAVAILABLE", message, { cause });
}

/** Decodes the texts of scripts/build/embedding.ts. Without `fittingText`, the fitting kernels trap. */
export function compileBinary(isRelaxed: boolean, fittingText: string): WebAssembly.Module {
  const [scoringHex, fittingHex] = [SCORING_TEXT, fittingText].map((text) =>
    text.replace(/\(([^|]*)\|([^)]*)\)/g, isRelaxed ? "$2" : "$1"),
  );
  let offset = 0;
  const hex = scoringHex.replace(/<(\d+)>/g, (_, byteCount: string) =>
    fittingHex.slice(offset, (offset += 2 * Number(byteCount))).padEnd(2 * Number(byteCount), "0"),
  );
  return new WebAssembly.Module(Uint8Array.fromHex(hex));
}

/** An engine without relaxed SIMD, such as Safari's, rejects a module that contains it. */
function compileKernels(): WebAssembly.Module {
  try {
    return compileBinary(true, loadedFittingText);
  } catch {
    return compileBinary(false, loadedFittingText);
  }
}

/** Returns whether V8 widens vectors to 256 bits. The flag belongs to the process, so the library never sets it. */
export function hasWideVectors(): boolean {
  return globalThis.process?.execArgv?.some((flag) => /^--(experimental[-_])?wasm[-_]revectorize$/.test(flag)) ?? false;
}

/** Returns the kernels, compiled on first use. */
export function getCompiledModule(): WebAssembly.Module {
  try {
    return hostModule ?? (embeddedModule ??= compileKernels());
  } catch (cause) {
    throw createUnavailableError(cause);
  }
}

/** Returns the raw exports of a new instance with its own memory. The loader's wrappers would slow every call. */
export function instantiateKernels(module = getCompiledModule()): Kernels {
  try {
    return instantiateSync(module).instance.exports as unknown as Kernels;
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw createUnavailableError(cause);
    const message =
      "Cannot allocate the initial 48 MiB of WebAssembly memory. Raise the engine's memory or address space limit.";
    throw new DiscriminantError("TOO_LARGE", message, { cause });
  }
}

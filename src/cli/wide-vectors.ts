const FLAG = "--experimental-wasm-revectorize";
/** For a smaller file, loading `node:v8` takes longer than the wider tile saves. */
const MIN_FILE_BYTES = 4e6;

/** Lets V8 pair vectors into AVX2 registers for a large fit. It must precede the first use of the kernels. */
export function enableWideVectors(fileByteLength: number): void {
  if (process.arch !== "x64" || fileByteLength < MIN_FILE_BYTES) return;
  process.getBuiltinModule("node:v8").setFlagsFromString(FLAG);
  // The library chooses its tile by this list.
  process.execArgv.push(FLAG);
}

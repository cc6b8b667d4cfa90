import { readFileSync, writeFileSync } from "node:fs";
import { FunctionPrototype, type File, type NamedTypeNode, type Program, type TypeNode } from "assemblyscript";
import asc from "assemblyscript/asc";
import { embedBinaries } from "./embedding.ts";

const OUTPUT_DIRECTORY = "src/backend/wasm";
const BINARY_PATHS = { release: "build/kernels.wasm", relaxed: "build/kernels-relaxed.wasm" };

/** Returns the TypeScript type of a kernel parameter or result. WebAssembly passes a bool as 0 or 1. */
function formatType(node: TypeNode): string {
  const name = (node as NamedTypeNode).name.identifier.text;
  return name === "void" ? name : name === "usize" ? "Pointer" : "number";
}

/** Returns one method signature per export that a file names. */
function formatMethods(file: File): string {
  const methods = [...file.exports!].map(([name, element]) => {
    if (!(element instanceof FunctionPrototype)) throw new Error(`The export ${name} is not a function.`);
    const { parameters, returnType } = element.functionTypeNode;
    const parameterList = parameters.map((parameter) => `${parameter.name.text}: ${formatType(parameter.type)}`);
    return `  ${name}(${parameterList.join(", ")}): ${formatType(returnType)};\n`;
  });
  return methods.join("");
}

function generateAbi(scoringFile: File, indexFile: File): string {
  return `/** A byte address in WebAssembly memory; 0 is null. */
export type Pointer = number;

export interface ScoringKernels {
  readonly memory: WebAssembly.Memory;
${formatMethods(scoringFile)}}

export interface Kernels extends ScoringKernels {
${formatMethods(indexFile)}}
`;
}

/** Compiles assembly/ with and without relaxed SIMD, and generates the modules that embed the binaries and declare the ABI. */
export async function compileKernels(): Promise<void> {
  let scoringExports = new Set<string>();
  const abiTransform = {
    afterInitialize({ filesByName }: Program): void {
      const [scoringFile, indexFile] = [filesByName.get("assembly/scoring")!, filesByName.get("assembly/index")!];
      scoringExports = new Set(scoringFile.exports!.keys());
      writeFileSync(`${OUTPUT_DIRECTORY}/abi.generated.ts`, generateAbi(scoringFile, indexFile));
    },
  };
  const binaries: Uint8Array[] = [];
  for (const [target, path] of Object.entries(BINARY_PATHS)) {
    const transforms = [abiTransform as never];
    const { error, stderr } = await asc.main(["--config", "asconfig.json", "--target", target], { transforms });
    if (error) throw new Error(`asc failed:\n${stderr.toString()}`, { cause: error });
    binaries.push(readFileSync(path));
  }
  writeFileSync(`${OUTPUT_DIRECTORY}/binary.generated.ts`, embedBinaries(binaries, scoringExports));
}

// Encodes the plain and the relaxed binary as the two texts that src/backend/wasm/module.ts decodes. The scoring text is a
// whole module, except that "<n>" replaces n bytes of each function body that scoring cannot reach. The fitting text holds
// those bytes. Zeros in their place are a valid body, which traps.
import binaryen from "assemblyscript/binaryen";
import { diffArrays } from "diff";

const HEADER_BYTES = 8;
const CODE_SECTION_ID = 10;
/** Differences that are at most this many bytes apart are merged, which gzips smaller. */
const MAX_MERGED_GAP = 8;

/** Returns, for each function, whether the exports `exportNames` can call it. */
function findReachableFunctions(binary: Uint8Array, exportNames: ReadonlySet<string>): boolean[] {
  const module = binaryen.readBinaryWithFeatures(binary, binaryen.Features.All);
  const listFunctions = (): string[] =>
    Array.from(
      { length: module.getNumFunctions() },
      (_, i) => binaryen.getFunctionInfo(module.getFunctionByIndex(i)).name,
    );
  const allFunctions = listFunctions();
  for (let i = module.getNumExports() - 1; i >= 0; i--) {
    const { name } = binaryen.getExportInfo(module.getExportByIndex(i));
    if (!exportNames.has(name)) module.removeExport(name);
  }
  module.runPasses(["remove-unused-module-elements"]);
  const remainingFunctions = new Set(listFunctions());
  module.dispose();
  return allFunctions.map((name) => remainingFunctions.has(name));
}

/** Returns the byte range of each function body, without its length and its final `end`. */
function listFunctionBodies(binary: Uint8Array): [start: number, end: number][] {
  let offset = HEADER_BYTES;
  function readLeb128(): number {
    const byte = binary[offset++];
    return byte < 128 ? byte : byte - 128 + 128 * readLeb128();
  }
  while (binary[offset++] !== CODE_SECTION_ID) {
    const sectionBytes = readLeb128();
    offset += sectionBytes;
  }
  readLeb128();
  return Array.from({ length: readLeb128() }, () => {
    const bodyBytes = readLeb128();
    return [offset, (offset += bodyBytes) - 1];
  });
}

/** Returns the tokens of both texts for one binary: a byte in hexadecimal, or a placeholder. */
function splitBinary(
  binary: Uint8Array,
  scoringExports: ReadonlySet<string>,
): { scoring: string[]; fitting: string[] } {
  const isReachable = findReachableFunctions(binary, scoringExports);
  const scoring: string[] = binary.toHex().match(/../g)!;
  const bodies = listFunctionBodies(binary).filter((_, index) => !isReachable[index]);
  const fitting = bodies.flatMap(([start, end]) => scoring.slice(start, end));
  for (const [start, end] of bodies.toReversed()) scoring.splice(start, end - start, `<${end - start}>`);
  return { scoring, fitting };
}

function formatAlternatives(plainText: string, relaxedText: string): string {
  return plainText === relaxedText ? plainText : `(${plainText}|${relaxedText})`;
}

/** Returns one text, with "(plain|relaxed)" where the tokens differ. */
function mergeTokens(plain: string[], relaxed: string[]): string {
  let [text, plainText, relaxedText] = ["", "", ""];
  for (const { value, added, removed } of diffArrays(plain, relaxed)) {
    if (added || removed || value.length <= MAX_MERGED_GAP) {
      if (!added) plainText += value.join("");
      if (!removed) relaxedText += value.join("");
    } else
      [text, plainText, relaxedText] = [text + formatAlternatives(plainText, relaxedText) + value.join(""), "", ""];
  }
  return text + formatAlternatives(plainText, relaxedText);
}

/** Returns the source of the module that embeds the binaries. Hexadecimal gzips a sixth smaller than base64. */
export function embedBinaries(binaries: readonly Uint8Array[], scoringExports: ReadonlySet<string>): string {
  const [plain, relaxed] = binaries.map((binary) => splitBinary(binary, scoringExports));
  return `export const SCORING_TEXT: string = "${mergeTokens(plain.scoring, relaxed.scoring)}";
export const FITTING_TEXT: string = "${mergeTokens(plain.fitting, relaxed.fitting)}";
`;
}

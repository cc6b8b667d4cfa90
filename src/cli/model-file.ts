import { statSync } from "node:fs";
import { checkJsonByteLength } from "../data/json.ts";
import { runWithErrorContext } from "../errors/error.ts";
import { loadModel, type AnyModel } from "../index.ts";
import { runFileOperation } from "./errors.ts";
import { streamFile } from "./input.ts";

/** Loads a stored model from a file or standard input. `context` precedes the message of an error in its contents. */
export async function readModelFile(path: string, context: string): Promise<AnyModel> {
  const checkByteLength = (count: number): void => runWithErrorContext(context, () => checkJsonByteLength(count));
  // A pipe has no known length, so its bytes are counted as they arrive.
  if (path !== "-") checkByteLength(runFileOperation("read", path, () => statSync(path)).size);
  let byteLength = 0;
  const chunks = await Array.fromAsync(streamFile(path), (chunk) => {
    checkByteLength((byteLength += chunk.length));
    return chunk;
  });
  return runWithErrorContext(context, () => loadModel(Buffer.concat(chunks)));
}

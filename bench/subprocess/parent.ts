import { fork, type Serializable } from "node:child_process";
import type { Contender } from "../measure.ts";
import type { FactoryArguments, FactoryName, SubprocessRequest } from "./child.ts";

/**
 * Runs a JavaScript peer in a subprocess. Growing a WebAssembly memory detaches its buffer, after which V8 checks for
 * detachment in every typed-array loop of the thread. That would slow a peer that shared the library's process.
 */
export async function createSubprocessContender<Name extends FactoryName>(
  factoryName: Name,
  args: FactoryArguments<Name>,
): Promise<Contender> {
  const child = fork(new URL("child.ts", import.meta.url), { serialization: "advanced" });
  const sendRequest = <Reply>(request: SubprocessRequest | Serializable): Promise<Reply> =>
    new Promise((resolve, reject) => {
      child.removeAllListeners("close");
      child.once("close", () => reject(new Error(`The ${factoryName} subprocess exited before it replied.`)));
      child.once("message", resolve).send(request);
    });
  await sendRequest([factoryName, args]);
  return { timeCalls: sendRequest, getOutput: () => sendRequest("getOutput"), close: () => child.kill() };
}

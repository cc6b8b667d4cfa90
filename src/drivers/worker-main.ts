// The script of a worker. The build bundles it and embeds it in `discriminant/parallel`.
import { findTransferables, getNodeThreads, type Reply, type Request } from "../backend/workers/messages.ts";
import { DiscriminantError } from "../errors/error.ts";
import { WorkerTasks } from "./worker-tasks.ts";

const port = (getNodeThreads()?.parentPort ?? globalThis) as unknown as MessagePort;
const tasks = new WorkerTasks();

function handleRequest({ task, args }: Request): Reply {
  try {
    return { value: Reflect.apply(tasks[task as keyof WorkerTasks], tasks, args) };
  } catch (error) {
    if (!(error instanceof DiscriminantError)) return { message: String(error) };
    return { message: error.message, code: error.code, details: error.details };
  }
}

port.onmessage = ({ data }: MessageEvent<Request>) => {
  const reply = handleRequest(data);
  port.postMessage(reply, [...findTransferables(reply)]);
};
port.onmessageerror = () => port.postMessage({ message: "a request could not be deserialized" });

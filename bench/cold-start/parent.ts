import { execFileSync } from "node:child_process";
import { buildSync } from "esbuild";
import { formatShape, type Shape } from "../data.ts";
import type { LibraryJob } from "../harness.ts";
import type { Contender, ProcessUsage } from "../measure.ts";
import type { Scenario } from "./child.ts";

const SCRIPT_PATH = "build/bench/cold-start.js";

function runScript(args: string[]): ProcessUsage {
  if (process.platform !== "linux") {
    return JSON.parse(execFileSync(process.execPath, [SCRIPT_PATH, ...args], { encoding: "utf8" }));
  }
  // "&& exit" makes the shell fork instead of exec. On Linux, a direct child inherits this process's maxRSS.
  const shellArgs = ["-c", '"$@" && exit', "sh", process.execPath, SCRIPT_PATH, ...args];
  return JSON.parse(execFileSync("sh", shellArgs, { encoding: "utf8" }));
}

function createColdStartContender(args: string[]): Contender {
  let peakMegabytes = 0;
  return {
    timeCalls(callCount) {
      const usages = Array.from({ length: callCount }, () => runScript(args));
      peakMegabytes = Math.max(peakMegabytes, ...usages.map((usage) => usage.peakMegabytes));
      return usages.reduce((totalMs, { ms }) => totalMs + ms, 0);
    },
    getOutput: () => [],
    getPeakMegabytes: () => peakMegabytes,
  };
}

/** Creates a job that runs `scenario` in a new Node process on every call. Its contenders report peak memory. */
export function createColdStartJob(title: string, scenario: Scenario, shape: Shape): LibraryJob {
  // Compiled in advance, because Node's type stripper would add its own memory and compilation to the measurement.
  buildSync({ entryPoints: ["bench/cold-start/child.ts"], outfile: SCRIPT_PATH, bundle: true, format: "esm" });
  const dimensions = [shape.rowCount, shape.columnCount, shape.classCount].map(String);
  return {
    title: `${title}: ${formatShape(shape)}`,
    createContender: ({ mainUrl }) => createColdStartContender([mainUrl, scenario, ...dimensions]),
  };
}

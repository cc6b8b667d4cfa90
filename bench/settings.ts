import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { createShape, type Layout, type Shape } from "./data.ts";
import { INPUT_FORMATS, type JobName, JOBS } from "./job.ts";
import { type Peer, PEERS, type Settings } from "./suite.ts";

const LAYOUTS: Layout[] = ["interleaved", "sorted", "unbalanced"];

/** The parsed arguments of `npm run bench`. */
export interface CommandLine extends Omit<Settings, "harness" | "getScikitLearn"> {
  suites: string[];
  /** The checkout whose build is timed alternately with the current one. */
  referenceDirectory?: string;
  writeDocs: boolean;
}

function isPeer(name: string): name is Peer {
  return PEERS.some((peer) => peer === name);
}

function formatUsage(suiteNames: string[]): string {
  return `Usage: npm run bench -- [SUITE...] [JOB...] [options]

Suites   ${suiteNames.join(", ")}
Jobs     ${Object.keys(JOBS).join(", ")}

  --shape NxPxK    replace the suite's default shapes; repeatable
  --layout NAME    ${LAYOUTS.join(", ")}
  --input NAME     ${INPUT_FORMATS.join(", ")}
  --peers          compare with every peer (npm ci --prefix bench/peers; PYTHON names the interpreter)
  --against NAME   compare with this peer only; repeatable: ${PEERS.join(", ")}
  --against DIR    also time the build of the checkout in DIR, as "reference"
  --alone          skip all peers; a reference still runs
  --write          write the tables and charts to docs/performance.md`;
}

/** Parses `process.argv`. On --help or an invalid argument, prints the usage and exits. */
export function parseCommandLine(suiteNames: string[]): CommandLine {
  const exitWithError = (message: string): never => {
    console.error(`${message}\n\n${formatUsage(suiteNames)}`);
    process.exit(2);
  };
  const parseChoice = <Name extends string>(parameter: string, choices: readonly Name[], text: string): Name =>
    choices.find((choice) => choice === text) ??
    exitWithError(`Invalid ${parameter}: expected one of ${choices.join(", ")}, received "${text}".`);
  const parseShape = (text: string): Shape => {
    const match =
      /^(\d+)x(\d+)x(\d+)$/.exec(text) ??
      exitWithError(`Invalid --shape: expected NxPxK such as 100000x64x10, received "${text}".`);
    return createShape(Number(match[1]), Number(match[2]), Number(match[3]));
  };

  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      shape: { type: "string", multiple: true, default: [] },
      layout: { type: "string" },
      input: { type: "string" },
      peers: { type: "boolean", default: false },
      against: { type: "string", multiple: true, default: [] },
      alone: { type: "boolean", default: false },
      write: { type: "boolean", default: false },
      help: { type: "boolean", default: false },
    },
  });
  if (values.help) {
    console.log(formatUsage(suiteNames));
    process.exit(0);
  }
  const names = positionals.map((name) => parseChoice("suite or job", [...suiteNames, ...Object.keys(JOBS)], name));
  const namedPeers = values.against.filter(isPeer);
  const defaultPeers: Peer[] = values.peers ? [...PEERS] : ["baseline"];
  const directories = values.against.filter((text) => !isPeer(text));
  for (const directory of directories.filter((path) => !existsSync(path))) {
    exitWithError(`Invalid --against: expected a directory or one of ${PEERS.join(", ")}, received "${directory}".`);
  }
  if (directories.length > 1) {
    exitWithError(`Invalid --against: expected at most 1 directory, received ${directories.length}.`);
  }
  if (directories.length > 0 && values.write) {
    exitWithError("Invalid --write: it cannot be combined with --against DIR, which loads a second build.");
  }
  return {
    suites: names.filter((name) => suiteNames.includes(name)),
    jobs: names.filter((name): name is JobName => name in JOBS),
    shapes: values.shape.map(parseShape),
    layout: values.layout === undefined ? undefined : parseChoice("--layout", LAYOUTS, values.layout),
    inputFormat: values.input === undefined ? undefined : parseChoice("--input", INPUT_FORMATS, values.input),
    peers: values.alone ? [] : namedPeers.length > 0 ? namedPeers : defaultPeers,
    referenceDirectory: directories[0],
    usePeerPackages: values.peers,
    writeDocs: values.write,
  };
}

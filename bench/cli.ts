// `npm run bench:cli -- [small] [large] [parquet] [formats] [huge] [--against DIRECTORY] [--alone] [--write]`: times the built
// command, as a whole process, against pandas and scikit-learn (`$PYTHON`, or `python`), which `--alone` and `huge` skip.
// `--against` adds another checkout's command. Peak memory is Linux's maximum resident set size.
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { PROJECT_DIRECTORY, resolveEntryPaths } from "./checkout.ts";
import { formatMegabytes, formatRelativeTime, formatTime } from "./format.ts";
import type { Comparison } from "./harness.ts";
import type { ProcessUsage } from "./measure.ts";
import { computePairStatistics } from "./pairing.ts";
import { formatComparisonSummary, formatComparisonTable } from "./report/comparison.ts";
import { formatTable, writeSection } from "./report/markdown.ts";
import type { ResultRow } from "./suite.ts";

/** The participants of a run. Each has its own model and prediction files, named after it. */
type Participant = "current" | "reference" | "peer";

/** An executable and its arguments. */
type Command = [executable: string, ...args: string[]];

const PEER_COMMAND: Command = [process.env.PYTHON ?? "python", "bench/cli_peer.py"];
const STREAMING_JOBS = ["fit", "predict", "predict --proba"];
const REPORT_JOB = "report --out";
/** A fit whose model is too large to save. */
const REFUSED_JOB = "fit, refused";
const BASIC_JOBS = ["fit --cv none", "predict"];
/** Two builds differ less than a build and the peer do, so comparing them takes more runs. */
const REFERENCE_RUN_MULTIPLIER = 3;

const COLUMN_COUNT = 20;

interface FileCase {
  title: string;
  runCount: number;
  jobs: string[];
  /** False if the peer, which loads the whole file, is skipped. */
  hasPeer: boolean;
  /** Returns the path of the file. */
  createFile(): string;
}

/** Returns the case of a file that pandas writes, with `byteCount` bytes of float64 values. */
function createFormatCase(title: string, extension: string, byteCount: number, columnCount = COLUMN_COUNT): FileCase {
  function createFile(): string {
    const path = getTempPath(`table.${extension}`);
    measureCommand([...PEER_COMMAND, "generate", path, String(byteCount), String(columnCount)]);
    return path;
  }
  const shape = `${(byteCount / 8 / columnCount).toLocaleString("en-US")} × ${columnCount}`;
  return { title: `${title}, ${shape}`, runCount: 1, jobs: BASIC_JOBS, hasPeer: true, createFile };
}

function createCsvCase(
  rowCount: number,
  columnCount: number,
  classCount: number,
  overrides?: Partial<FileCase>,
): FileCase {
  const shape = [rowCount, columnCount].map((count) => count.toLocaleString("en-US")).join(" × ");
  const createFile = (): string => writeCsvFile(rowCount, columnCount, classCount);
  return {
    title: `CSV, ${shape}, ${classCount} classes`,
    runCount: 2,
    jobs: BASIC_JOBS,
    hasPeer: true,
    createFile,
    ...overrides,
  };
}

const ALL_JOBS = [...STREAMING_JOBS, REPORT_JOB];
const CASES: Record<string, FileCase[]> = {
  small: [
    { title: "penguins, 15 kB", runCount: 5, jobs: ALL_JOBS, hasPeer: true, createFile: () => "data/penguins.csv" },
  ],
  large: [
    createCsvCase(1_200_000, COLUMN_COUNT, 3, { jobs: ALL_JOBS }),
    createCsvCase(120_000, 10 * COLUMN_COUNT, 3, { runCount: 1 }),
    createCsvCase(1_200_000, COLUMN_COUNT, 30, { runCount: 1 }),
    createCsvCase(100, 210_000, 2, { runCount: 1, jobs: [REFUSED_JOB], hasPeer: false }),
  ],
  parquet: [createFormatCase("Parquet", "parquet", 400e6), createFormatCase("Parquet", "parquet", 512e6, 128)],
  formats: [
    createFormatCase("Feather", "feather", 160e6),
    createFormatCase("gzipped CSV", "csv.gz", 16e6),
    createFormatCase("JSON Lines", "jsonl", 32e6),
    createFormatCase("ARFF", "arff", 32e6),
    createFormatCase("xlsx", "xlsx", 4e6),
  ],
  huge: [createCsvCase(6_000_000, COLUMN_COUNT, 3, { runCount: 1, jobs: STREAMING_JOBS, hasPeer: false })],
};

using tempDirectory = mkdtempDisposableSync(join(tmpdir(), "discriminant-bench-"));
const getTempPath = (fileName: string): string => join(tempDirectory.path, fileName);
const preloadPath = getTempPath("peak-memory.cjs");
writeFileSync(preloadPath, `process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS));`);

/** Writes overlapping classes, with five decimals per cell. A block of rows repeats. Returns the path. */
function writeCsvFile(rowCount: number, columnCount: number, classCount: number): string {
  let state = 1;
  const sampleUniform = (): number => (state = (state * 48271) % 2147483647) / 2147483647;
  const blockRowCount = Math.max(10, (30_000 * COLUMN_COUNT) / columnCount);
  const block = Array.from({ length: blockRowCount }, (_, i) => {
    const cells = Array.from(
      { length: columnCount },
      (_cell, j) => 3 * (sampleUniform() - sampleUniform()) + ((i % classCount) * j) / columnCount,
    );
    return `${cells.map((cell) => cell.toFixed(5)).join()},class${i % classCount}\n`;
  }).join("");
  const path = getTempPath("table.csv");
  writeFileSync(path, `${Array.from({ length: columnCount }, (_, j) => `x${j}`).join()},species\n`);
  for (let row = 0; row < rowCount; row += blockRowCount) appendFileSync(path, block);
  return path;
}

function measureCommand([executable, ...args]: Command, isRefused = false): ProcessUsage {
  // OPENBLAS_* variables can pin OpenBLAS to an older instruction set, which would bias the comparison.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("OPENBLAS_")));
  const startTime = performance.now();
  const { status, stderr, error } = spawnSync(executable, args, { env, encoding: "utf8" });
  if (isRefused ? !stderr.includes("Cannot save the model") : status !== 0)
    throw new Error(`${executable} failed: ${error?.message ?? stderr}`);
  return { ms: performance.now() - startTime, peakMegabytes: (Number(/peak (\d+)/.exec(stderr)?.[1]) * 1024) / 1e6 };
}

/** Runs every command once per round, reversing their order after each round. Returns the usage of every run. */
function measureCommands(
  commands: Map<Participant, Command>,
  roundCount: number,
  isRefused: boolean,
): Map<Participant, ProcessUsage[]> {
  const runs = new Map<Participant, ProcessUsage[]>();
  const entries = [...commands];
  for (let round = 0; round < roundCount; round++) {
    for (const [participant, command] of entries)
      runs.getOrInsert(participant, []).push(measureCommand(command, isRefused));
    entries.reverse();
  }
  return runs;
}

function findFastestRun(runs: ProcessUsage[]): ProcessUsage {
  return runs.toSorted((a, b) => a.ms - b.ms)[0];
}

function createComparison(title: string, currentRuns: ProcessUsage[], referenceRuns: ProcessUsage[]): Comparison {
  return {
    title,
    ...computePairStatistics(currentRuns.map(({ ms }, round) => [ms, referenceRuns[round].ms])),
    currentPeakMegabytes: findFastestRun(currentRuns).peakMegabytes,
    referencePeakMegabytes: findFastestRun(referenceRuns).peakMegabytes,
  };
}

function createLibraryCommand(participant: Participant, cliPath: string, job: string, dataPath: string): Command {
  const command: Command = [process.execPath, "--require", preloadPath, cliPath];
  const modelPath = getTempPath(`${participant}.json`);
  if (job.startsWith("predict")) {
    return [...command, ...job.split(" "), modelPath, dataPath, "--out", getTempPath(`${participant}.csv`)];
  }
  if (job.startsWith("fit"))
    return [
      ...command,
      ...(job === REFUSED_JOB ? ["fit"] : job.split(" ")),
      dataPath,
      "--label",
      "species",
      "--out",
      modelPath,
    ];
  return [...command, "report", dataPath, "--label", "species", "--out", getTempPath(`${participant}.html`)];
}

function createPeerCommand(job: string, dataPath: string): Command {
  const modelPath = getTempPath("peer.pickle");
  if (job.startsWith("fit")) return [...PEER_COMMAND, "fit", dataPath, "species", modelPath];
  return [...PEER_COMMAND, "predict", modelPath, dataPath, getTempPath("peer.csv"), ...job.split(" ").slice(1)];
}

function readLabels(participant: Participant): string[] {
  return readFileSync(getTempPath(`${participant}.csv`), "utf8").match(/^\w+/gm) ?? [];
}

/** Throws if the labels of `participant` differ from the current build's in more than `maxMismatchFraction` of rows. */
function assertLabelsMatch(participant: Participant, maxMismatchFraction: number): void {
  const [expected, actual] = [readLabels("current"), readLabels(participant)];
  if (expected.length !== actual.length) {
    throw new Error(`Output mismatch (${participant}): expected ${expected.length} labels, received ${actual.length}.`);
  }
  const mismatchCount = expected.filter((label, i) => label !== actual[i]).length;
  if (mismatchCount > maxMismatchFraction * expected.length) {
    throw new Error(`Output mismatch (${participant}): ${mismatchCount} of ${expected.length} labels differ.`);
  }
}

const { values, positionals } = parseArgs({
  options: { against: { type: "string" }, alone: { type: "boolean" }, write: { type: "boolean" } },
  allowPositionals: true,
});
if (values.against !== undefined && values.write) {
  throw new Error("Invalid --write: it cannot be combined with --against.");
}
const cliPaths = new Map<Participant, string>([["current", resolveEntryPaths(PROJECT_DIRECTORY).cli]]);
if (values.against !== undefined) cliPaths.set("reference", resolveEntryPaths(values.against).cli);

const rows: ResultRow[] = [];
const comparisons: Comparison[] = [];
const names = positionals.length > 0 ? positionals : Object.keys(CASES).filter((name) => name !== "huge");
if (!names.every((name) => Object.hasOwn(CASES, name))) {
  throw new Error(`Invalid cases: expected some of ${Object.keys(CASES).join(", ")}, received ${names.join(", ")}.`);
}
for (const { title, runCount, jobs, hasPeer, createFile } of names.flatMap((name) => CASES[name])) {
  const dataPath = createFile();
  for (const job of jobs) {
    const commands = new Map<Participant, Command>();
    for (const [participant, cliPath] of cliPaths) {
      commands.set(participant, createLibraryCommand(participant, cliPath, job, dataPath));
    }
    if (hasPeer && job !== REPORT_JOB && !values.alone) commands.set("peer", createPeerCommand(job, dataPath));

    const roundCount = commands.has("reference") ? REFERENCE_RUN_MULTIPLIER * runCount : runCount;
    const runs = measureCommands(commands, roundCount, job === REFUSED_JOB);
    const [currentRuns, referenceRuns, peerRuns] = [runs.get("current")!, runs.get("reference"), runs.get("peer")];
    if (job.startsWith("predict")) {
      if (referenceRuns) assertLabelsMatch("reference", 0);
      // The peer's covariance divisor differs, which can change the label of a row near a class boundary.
      if (peerRuns) assertLabelsMatch("peer", 1e-4);
    }
    if (referenceRuns) comparisons.push(createComparison(`${job}: ${title}`, currentRuns, referenceRuns));
    const current = findFastestRun(currentRuns);
    const peer = peerRuns && findFastestRun(peerRuns);
    const cells = {
      File: title,
      Job: job,
      discriminant: formatTime(current.ms),
      "Peak memory": formatMegabytes(current.peakMegabytes),
      "pandas + scikit-learn": peer && formatRelativeTime(peer.ms, current.ms),
      "Peer peak memory": peer && formatMegabytes(peer.peakMegabytes),
    };
    rows.push({ cells });
  }
}
console.log(await formatTable(rows));
if (comparisons.length > 0) {
  console.log(await formatComparisonTable(comparisons));
  console.log(await formatComparisonSummary(comparisons));
}
if (values.write) {
  const args = [...positionals, ...(values.alone ? ["--alone"] : [])];
  const command = ["npm run bench:cli", ...(args.length > 0 ? ["--", ...args] : [])].join(" ");
  await writeSection("cli", rows, command, [`Node ${process.versions.node}`]);
}

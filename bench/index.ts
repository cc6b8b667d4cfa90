// `npm run bench`: times the built package. See docs/performance.md for the method, and --help for the options.
import { importLibrary, PROJECT_DIRECTORY } from "./checkout.ts";
import { type Comparison, Harness } from "./harness.ts";
import { ScikitLearnProcess } from "./peers/scikit-learn.ts";
import { formatComparisonSummary, formatComparisonTable } from "./report/comparison.ts";
import { formatTable, writeSection } from "./report/markdown.ts";
import { parseCommandLine } from "./settings.ts";
import type { ResultRow, Suite } from "./suite.ts";

/** Suites are imported lazily, so that a single job starts quickly. */
const SUITE_LOADERS: Record<string, () => Promise<Suite>> = {
  fit: async () => (await import("./suites/fit-and-score.ts")).measureFitting,
  score: async () => (await import("./suites/fit-and-score.ts")).measureScoring,
  odd: async () => (await import("./suites/fit-and-score.ts")).measureOddShapes,
  native: async () => (await import("./suites/fit-and-score.ts")).measureNativeTypes,
  kernels: async () => (await import("./suites/kernels.ts")).measureKernels,
  switching: async () => (await import("./suites/inputs.ts")).measureModelSwitching,
  inputs: async () => (await import("./suites/inputs.ts")).measureInputFormats,
  startup: async () => (await import("./suites/startup.ts")).measureStartup,
  loading: async () => (await import("./suites/loading.ts")).measureLoading,
  hard: async () => (await import("./suites/hard.ts")).measureHardDatasets,
  streams: async () => (await import("./suites/streams.ts")).measureStreams,
  export: async () => (await import("./suites/export.ts")).measureExportedGraphs,
  validation: async () => (await import("./suites/validation.ts")).measureValidation,
  permutations: async () => (await import("./suites/validation.ts")).measurePermutations,
  parallel: async () => (await import("./suites/parallel.ts")).measureWorkerPool,
  scaling: async () => (await import("./suites/scaling.ts")).measureScaling,
  sweep: async () => (await import("./suites/sweep.ts")).runSweep,
  browsers: async () => (await import("./suites/browsers.ts")).measureBrowsers,
};

/** These suites run only when named on the command line. */
const OPT_IN_SUITES = ["scaling", "sweep", "browsers"];
/** `--write` truncates the sweep to this many rows. */
const MAX_DOCUMENTED_ROW_COUNT = 20;

const { suites, referenceDirectory, writeDocs, ...options } = parseCommandLine(Object.keys(SUITE_LOADERS));
const defaultSuites =
  options.jobs.length > 0
    ? ["fit", "score"]
    : Object.keys(SUITE_LOADERS).filter((name) => !OPT_IN_SUITES.includes(name));

const current = await importLibrary(PROJECT_DIRECTORY);
const reference = referenceDirectory === undefined ? undefined : await importLibrary(referenceDirectory);
const allComparisons: Comparison[] = [];

for (const name of suites.length > 0 ? suites : defaultSuites) {
  using resources = new DisposableStack();
  let scikitLearn: ScikitLearnProcess | undefined;
  const getScikitLearn = (): ScikitLearnProcess => (scikitLearn ??= resources.use(new ScikitLearnProcess()));
  const runSuite = await SUITE_LOADERS[name]();
  const harness = new Harness(current, reference);
  const rows: ResultRow[] = [];
  for await (const row of runSuite({ ...options, harness, getScikitLearn })) {
    console.error(Object.values(row.cells).filter(Boolean).join(" · "));
    rows.push(row);
  }
  if (rows.length === 0) continue;
  console.log(`\n## ${name}\n\n${await formatTable(rows)}`);
  if (harness.comparisons.length > 0) {
    console.log(`### ${name}, against ${referenceDirectory}\n\n${await formatComparisonTable(harness.comparisons)}`);
    allComparisons.push(...harness.comparisons.map((item) => ({ ...item, title: `${name}: ${item.title}` })));
  }
  if (!writeDocs) continue;
  const versions = [`Node ${process.versions.node}`];
  if (scikitLearn) versions.push(`scikit-learn ${await scikitLearn.getVersion()}`);
  const flags = process.argv.slice(2).filter((argument) => argument !== "--write" && !(argument in SUITE_LOADERS));
  // Results with a V8 flag, which is the one for 256-bit vectors, have a section of their own.
  const { execArgv } = process;
  const program = execArgv.length > 0 ? `node ${execArgv.join(" ")} bench/index.ts` : "npm run bench --";
  const section = execArgv.length > 0 ? `${name}-256` : name;
  await writeSection(
    section,
    name === "sweep" ? rows.slice(0, MAX_DOCUMENTED_ROW_COUNT) : rows,
    [program, name, ...flags].join(" "),
    versions,
  );
  if (section === "fit" || section === "score") (await import("./report/chart.ts")).writeChart(name, rows);
}
if (allComparisons.length > 0) console.log(`\n## Summary\n\n${await formatComparisonSummary(allComparisons)}`);

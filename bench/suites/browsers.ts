// The workbench's Benchmark tab, run in headless Chromium and Firefox.
import { build } from "esbuild";
import type { Timing } from "../../examples/workbench/benchmark/task.ts";
import { BUILD_OPTIONS } from "../../examples/workbench/build-options.ts";
import { launchBrowser, launchFirefox, startServer } from "../../test/support/browser.ts";
import { measureCase } from "../compare.ts";
import { createShape, formatShape, type Shape } from "../data.ts";
import { formatRatio, formatRelativeTime, formatTime } from "../format.ts";
import { Harness } from "../harness.ts";
import type { ResultRow, Settings } from "../suite.ts";

const DEFAULT_SHAPE = createShape(10_000, 256, 10);
const LARGE_SHAPE = createShape(60_000, 784, 10);

interface Page {
  goto(url: string): Promise<unknown>;
  evaluate<Argument, Result>(script: (argument: Argument) => Promise<Result>, argument: Argument): Promise<Result>;
  close(): Promise<void>;
}

/** The subset of the browser API that the benchmark uses, common to Playwright and Puppeteer. */
interface Browser {
  version(): string | Promise<string>;
  newPage(): Promise<Page>;
  close(): Promise<void>;
}

const LAUNCHERS: Record<string, () => Promise<Browser>> = {
  Chromium: launchBrowser,
  Firefox: launchFirefox as () => Promise<unknown> as () => Promise<Browser>,
};

interface PageResult {
  timings: Timing[];
  /** The longest interval between two timer callbacks on the page's main thread. */
  maxTimerDelayMs: number;
}

/** Runs in the page: submits the form and intercepts the worker's messages. The first job is the LDA fit. */
function submitForm([shape, stopAfterFirstJob]: readonly [Shape, boolean]): Promise<PageResult> {
  let maxTimerDelayMs = 0;
  let lastTickTime = performance.now();
  setInterval(() => {
    maxTimerDelayMs = Math.max(maxTimerDelayMs, performance.now() - lastTickTime);
    lastTickTime = performance.now();
  });
  return new Promise((resolve, reject) => {
    window.Worker = class extends Worker {
      constructor(scriptUrl: string | URL, options?: WorkerOptions) {
        super(scriptUrl, options);
        this.addEventListener("error", () => reject(new Error("The benchmark worker raised an error event.")));
        this.addEventListener("message", ({ data: { error, result, progress } }) => {
          if (error) return reject(new Error(error.message));
          if (result || (stopAfterFirstJob && progress?.preview.length > 0)) {
            resolve({ timings: result ?? progress.preview, maxTimerDelayMs });
          }
        });
      }
    };
    const form = document.getElementById("shape-form") as HTMLFormElement;
    for (const [name, value] of Object.entries(shape)) form[name].value = value;
    form.requestSubmit();
  });
}

async function* measureBrowser(name: string, url: string, shape: Shape, nodeMs: number): AsyncIterable<ResultRow> {
  const browser = await LAUNCHERS[name]();
  const version = /\d+/.exec(await browser.version())?.[0];
  const runPage = async (pageShape: Shape, stopAfterFirstJob: boolean): Promise<PageResult> => {
    const page = await browser.newPage();
    await page.goto(`${url}/index.html#benchmark`);
    return page.evaluate(submitForm, [pageShape, stopAfterFirstJob] as const).finally(() => page.close());
  };
  const createCells = ({ job, libraryMs }: Timing, pageShape: Shape): ResultRow["cells"] => ({
    Browser: `${name} ${version}`,
    Job: job,
    "n × p, K": formatShape(pageShape),
    discriminant: formatTime(libraryMs),
  });
  try {
    for (const timing of (await runPage(shape, false)).timings) {
      yield {
        cells: {
          ...createCells(timing, shape),
          baseline: formatRelativeTime(timing.baselineMs ?? NaN, timing.libraryMs),
        },
      };
    }
    const { timings, maxTimerDelayMs } = await runPage(LARGE_SHAPE, true);
    const ratio = timings[0].libraryMs / nodeMs;
    yield {
      cells: {
        ...createCells(timings[0], LARGE_SHAPE),
        "Relative to Node": formatRatio(ratio),
        "Max timer delay": formatTime(maxTimerDelayMs),
      },
    };
  } finally {
    await browser.close();
  }
}

/** Compares each job with the baseline in the same browser, and a large fit with the same fit in Node. */
export async function* measureBrowsers(settings: Settings): AsyncIterable<ResultRow> {
  const [shape = DEFAULT_SHAPE] = settings.shapes;
  // The page bundles the current build, so a reference does not apply.
  const harness = new Harness(settings.harness.current);
  const nodeTimes = await measureCase({ job: "lda-fit", shape: LARGE_SHAPE }, { ...settings, harness, peers: [] });
  await build(BUILD_OPTIONS);
  const server = await startServer({ root: BUILD_OPTIONS.outdir });
  try {
    for (const name of Object.keys(LAUNCHERS)) yield* measureBrowser(name, server.url, shape, nodeTimes.libraryMs);
  } finally {
    await server.close();
  }
}

// Runs the workload in each browser, with each bundler and content security policy. Bundlers use their defaults.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buildSync, version as esbuildVersion } from "esbuild";
import puppeteer, { type Browser } from "puppeteer-core";
import { createServer, version as viteVersion } from "vite";
import webpack from "webpack";
import { startServer, type Server } from "../../test/support/browser.ts";
import { getBinaryPath, runCommand, type RuntimeResult, WASM_UNAVAILABLE_RESULT, type WorkloadResult } from "./app.ts";

export type BrowserName = "chromium" | "firefox";

interface PageVariant {
  name: string;
  startServer(appDirectory: string): Promise<Server>;
  expected?: Partial<WorkloadResult>;
}

function servePage(root: string, scriptPath: string, policy?: string): Promise<Server> {
  const page = `<!doctype html><link rel="icon" href="data:,"><script type="module" src="${scriptPath}"></script>`;
  return startServer({ root, pages: { "/": page }, headers: policy ? { "content-security-policy": policy } : {} });
}

function createPolicyVariant(policy: string, expected?: Partial<WorkloadResult>): PageVariant {
  return { name: policy, startServer: (appDirectory) => servePage(appDirectory, "unbundled.js", policy), expected };
}

const PAGE_VARIANTS: PageVariant[] = [
  { name: "a module script", startServer: (appDirectory) => servePage(appDirectory, "unbundled.js") },
  createPolicyVariant("script-src 'self' 'wasm-unsafe-eval'; worker-src blob:"),
  createPolicyVariant("script-src 'self' 'wasm-unsafe-eval'", { pool: "WORKER_FAILED" }),
  createPolicyVariant("script-src 'self'", WASM_UNAVAILABLE_RESULT),
  {
    name: `esbuild ${esbuildVersion}`,
    startServer(appDirectory) {
      buildSync({
        absWorkingDir: appDirectory,
        entryPoints: ["page.js"],
        outdir: "esbuild",
        bundle: true,
        minify: true,
      });
      return servePage(appDirectory, "esbuild/page.js");
    },
  },
  {
    name: `Vite ${viteVersion}, dev`,
    async startServer(root) {
      const vite = await createServer({ root, logLevel: "warn", server: { host: "127.0.0.1" } });
      await vite.listen();
      return { url: vite.resolvedUrls!.local[0], close: () => vite.close() };
    },
  },
  {
    name: `Vite ${viteVersion}, build`,
    startServer(appDirectory) {
      runCommand(appDirectory, getBinaryPath("vite"), "build", "--outDir", "vite");
      return servePage(join(appDirectory, "vite"), `assets/${readdirSync(join(appDirectory, "vite/assets"))[0]}`);
    },
  },
  {
    name: `webpack ${webpack.version}`,
    async startServer(appDirectory) {
      const options = { context: appDirectory, entry: "./page.js", output: { path: join(appDirectory, "webpack") } };
      const stats = await new Promise<webpack.Stats | undefined>((resolve, reject) =>
        // The workload imports every export, so size hints are disabled. Any other warning is a failure.
        webpack({ ...options, mode: "production", performance: false }, (error, result) =>
          error ? reject(error) : resolve(result),
        ),
      );
      if (stats?.hasErrors() || stats?.hasWarnings()) throw new Error(stats.toString("errors-warnings"));
      return servePage(appDirectory, "webpack/main.js");
    },
  },
];

/** Launches `$CHROMIUM` or `$FIREFOX`, or by default `chromium` or `firefox-esr` on PATH. */
function launchBrowser(name: BrowserName): Promise<Browser> {
  const executable = process.env[name.toUpperCase()] ?? (name === "firefox" ? "firefox-esr" : name);
  const executablePath = runCommand(".", "which", executable);
  if (name === "firefox") return puppeteer.launch({ browser: "firefox", executablePath });
  // Chromium's sandbox cannot start as root, and CI runs as root.
  const sandboxFlags = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  const offlineFlags = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
  ];
  return puppeteer.launch({ executablePath, args: [...sandboxFlags, ...offlineFlags] });
}

async function runWorkload(browser: Browser, url: string): Promise<WorkloadResult> {
  const page = await browser.newPage();
  try {
    await page.goto(url);
    return (await page.evaluate(
      "globalThis.workloadResult ?? { singleThread: 'not loaded', pool: 'not loaded' }",
    )) as WorkloadResult;
  } finally {
    await page.close();
  }
}

export async function* runInBrowsers(
  appDirectory: string,
  names: readonly BrowserName[],
): AsyncIterable<RuntimeResult> {
  await using resources = new AsyncDisposableStack();
  const browsers: Browser[] = [];
  for (const name of names) browsers.push(resources.adopt(await launchBrowser(name), (browser) => browser.close()));
  for (const { name, startServer, expected } of PAGE_VARIANTS) {
    const server = await startServer(appDirectory);
    try {
      for (const [i, browser] of browsers.entries()) {
        const version = /\d+/.exec(await browser.version());
        yield { name: `${names[i]} ${version}, ${name}`, result: await runWorkload(browser, server.url), expected };
      }
    } finally {
      await server.close();
    }
  }
}

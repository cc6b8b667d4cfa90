import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as library from "../../src/index.ts";
import { Pool } from "../../src/parallel/index.ts";
import { launchBrowser, serve } from "../support/browser.ts";

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

const ISOLATED = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };

/** A table of several chunks, from whole-number arithmetic that every engine does alike. */
const PRELUDE = `
  const { LDA, QDA } = library;
  const [rows, cols] = [40000, 32];
  const data = new Float64Array(new (globalThis.crossOriginIsolated ? SharedArrayBuffer : ArrayBuffer)(8 * rows * cols));
  const y = Array.from({ length: rows }, (_, i) => i % 3);
  for (let i = 0, state = 1; i < data.length; i++) {
    state = (state * 48271) % 2147483647;
    data[i] = state / 2147483647 + 0.02 * y[Math.floor(i / cols)] * (i % 4);
  }
  const X = { data, rows, cols };
  const hash = async ({ data }) => [...new Uint8Array(await crypto.subtle.digest("SHA-256", data))].join();
  const failure = (call) => call.then(() => "resolved", (error) => [error.name, error.code, error.message]);`;

/** Runs the body of an async function in a page that has imported the build. */
async function inPage(body: string, headers?: Record<string, string>) {
  const script = `
    import * as library from "/dist/index.js";
    import { Pool } from "/dist/parallel.js";
    window.result = (async () => { ${PRELUDE} ${body} })();`;
  const page = '<!doctype html><link rel="icon" href="data:,"><script type="module" src="/app.js"></script>';
  const server = await serve({ pages: { "/": page, "/app.js": script }, headers });
  const tab = await browser.newPage();
  try {
    const errors: string[] = [];
    tab.on("pageerror", (error) => errors.push(error.message));
    await tab.goto(server.url);
    const result = await tab.evaluate("window.result");
    expect(errors).toEqual([]);
    return result;
  } finally {
    await tab.close();
    await server.close();
  }
}

const everything = (workers: number) => `
  const pool = new Pool({ workers: ${workers} });
  const hashes = [];
  for (const Model of [LDA, QDA]) {
    hashes.push(await hash(await pool.predictProba(await pool.fit(Model, X, y), X)));
    hashes.push(await hash((await pool.crossValidate(Model, X, y, { folds: 4 })).proba));
  }
  hashes.push(JSON.stringify(await pool.fit(LDA, X, y, { shrinkage: "auto" })));
  pool.close();
  return { hashes, isolated: Boolean(globalThis.crossOriginIsolated) };`;

test("Chromium gives the bits of Node, with no special headers and with shared memory", async () => {
  const inNode = new Function("library", "Pool", `return (async () => { ${PRELUDE} ${everything(1)} })()`);
  const { hashes } = await inNode(library, Pool);
  expect(await inPage(everything(3))).toEqual({ hashes, isolated: false });
  expect(await inPage(everything(2), ISOLATED)).toEqual({ hashes, isolated: true });
});

test("a call can be aborted, errors keep their code and row, and the pool goes on", async () => {
  const body = `
    const pool = new Pool({ workers: 2 });
    const controller = new AbortController();
    const aborted = await failure(pool.fit(QDA, X, y, { signal: controller.signal, onProgress: () => controller.abort() }));
    const model = await pool.fit(QDA, X, y);
    data[33333 * cols + 5] = NaN;
    return [aborted[0], await failure(pool.predict(model, X))];`;
  expect(await inPage(body)).toEqual([
    "AbortError",
    ["DiscriminantError", "NON_FINITE", expect.stringContaining("Row 33333, column 5")],
  ]);
});

const POLICY = "default-src 'none'; img-src data:; script-src 'self' 'wasm-unsafe-eval'";
const FIT = "return failure(new Pool().fit(LDA, X, y));";

test("runs under a policy that allows worker-src blob:", async () => {
  expect(await inPage(FIT, { "content-security-policy": `${POLICY}; worker-src blob:` })).toBe("resolved");
});

test("names the missing directive under a policy that does not", async () => {
  expect(await inPage(FIT, { "content-security-policy": POLICY })).toEqual([
    "DiscriminantError",
    "WORKER_FAILED",
    expect.stringContaining("worker-src blob:"),
  ]);
});

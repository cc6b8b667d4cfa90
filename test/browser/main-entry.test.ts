import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as library from "../../src/index.ts";
import * as linalg from "../../src/linalg.ts";
import { launchBrowser, startServer } from "../support/browser.ts";
import { splitTable } from "../support/fixtures.ts";

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

/** Runs a function body in a page that imports the build. Returns its result and the requested paths. */
async function runInPage(body: string, headers?: Record<string, string>) {
  const script = `
    import * as library from "/dist/index.js";
    import * as linalg from "/dist/linalg.js";
    window.result = (() => { ${body} })();`;
  const html = '<!doctype html><link rel="icon" href="data:,"><script type="module" src="/app.js"></script>';
  const server = await startServer({ pages: { "/": html, "/app.js": script }, headers });
  const page = await browser.newPage();
  try {
    const [requests, errors]: string[][] = [[], []];
    page.on("request", (request) => requests.push(new URL(request.url()).pathname));
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(server.url);
    expect(errors).toEqual([]);
    return { result: await page.evaluate("window.result"), requests };
  } finally {
    await page.close();
    await server.close();
  }
}

test.each(["wine", "mayonnaise"] as const)("Chromium and Node return bit-identical results on %s", async (name) => {
  const body = `
    const { train, queries } = ${JSON.stringify(splitTable(name))};
    const [lda, qda, fisher] = [library.LDA, library.QDA, library.Fisher].map((Estimator) => Estimator.fit(train.X, train.y));
    return {
      labels: [lda.predict(queries), qda.predict(queries)],
      numbers: [lda.predictProba(queries), qda.logDensity(queries), fisher.transform(queries)].map(library.toRows),
      eigenvalues: [...linalg.eigh(linalg.covariance(train.X)).values],
    };`;
  const { result, requests } = await runInPage(body);
  expect(result).toEqual(new Function("library", "linalg", body)(library, linalg));
  expect(requests.filter((path) => path !== "/" && !path.endsWith(".js"))).toEqual([]);
});

const FIT_RECORDS_SOURCE = `
  try {
    return library.LDA.fit([{ x: 0 }, { x: 1 }, { x: 4 }, { x: 5 }], ["low", "low", "high", "high"]).predict([{ x: 4 }]);
  } catch (error) {
    return { isDiscriminantError: error instanceof library.DiscriminantError, code: error.code, message: error.message };
  }`;

test("runs under a content security policy that allows WebAssembly but not eval", async () => {
  const { result } = await runInPage(FIT_RECORDS_SOURCE, {
    "content-security-policy": "script-src 'self' 'wasm-unsafe-eval'",
  });
  expect(result).toEqual(["high"]);
});

test("reports the missing directive under a content security policy that forbids WebAssembly", async () => {
  const { result } = await runInPage(FIT_RECORDS_SOURCE, { "content-security-policy": "script-src 'self'" });
  expect(result).toEqual({
    isDiscriminantError: true,
    code: "WASM_UNAVAILABLE",
    message: expect.stringContaining("wasm-unsafe-eval"),
  });
});

import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, startServer } from "../support/browser.ts";

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

const WORKER_SOURCE = `
  import { readDataset } from "/dist/csv.js";
  import { analyze, renderHtml } from "/dist/report.js";
  const bytes = new Uint8Array(await (await fetch("/data/penguins.csv")).arrayBuffer());
  const { X, y, features, notes } = readDataset(bytes, { label: "species" });
  postMessage(renderHtml(analyze(X, y, { features }), { notes }));`;

test("a worker under a strict content security policy renders a CSV file as a self-contained page", async () => {
  const headers = { "content-security-policy": "script-src 'self' 'wasm-unsafe-eval'" };
  const server = await startServer({ pages: { "/worker.js": WORKER_SOURCE }, headers });
  const [hostPage, reportPage] = [
    await browser.newPage(),
    await browser.newPage({ viewport: { width: 375, height: 700 } }),
  ];
  try {
    await hostPage.goto(server.url);
    const html: string = await hostPage.evaluate(`new Promise((resolve, reject) => {
      const worker = new Worker("/worker.js", { type: "module" });
      worker.onmessage = (event) => resolve(event.data);
      worker.onerror = (event) => reject(new Error(event.message));
    })`);

    const unexpectedEvents: string[] = [];
    reportPage.on("console", (message) => unexpectedEvents.push(message.text()));
    reportPage.on("request", (request) => unexpectedEvents.push(request.url()));
    await reportPage.setContent(html);
    expect(await reportPage.innerText("#findings")).toContain("331 of 333");
    expect(await reportPage.locator("figure svg:visible").count()).toBe(6);
    expect(await reportPage.evaluate("document.documentElement.scrollWidth")).toBe(375);
    expect(unexpectedEvents).toEqual([]);
  } finally {
    await server.close();
  }
});

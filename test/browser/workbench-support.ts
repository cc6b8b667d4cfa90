/** Builds and serves the workbench for one test file, and operates its page. */
import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { BUILD_OPTIONS } from "../../examples/workbench/build-options.ts";
import { launchBrowser, startServer, type Server } from "../support/browser.ts";

export const WAIT_OPTIONS = { timeout: 120_000 };
export const tempDirectory = mkdtempDisposableSync(join(tmpdir(), "workbench-"));
export let server: Server;
export let page: Page;
let browser: Browser;
let pageErrors: string[] = [];

beforeAll(async () => {
  await build({ ...BUILD_OPTIONS, outdir: tempDirectory.path });
  [browser, server] = await Promise.all([launchBrowser(), startServer({ root: tempDirectory.path })]);
});

afterAll(async () => {
  await browser?.close();
  await server?.close();
  tempDirectory.remove();
});

afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  expect(takePageErrors(), "console errors and cross-origin requests").toEqual([]);
});

export function takePageErrors() {
  return pageErrors.splice(0);
}

export async function openTab(tabName: string, options: BrowserContextOptions = {}, origin = server.url) {
  pageErrors = [];
  const context = await browser.newContext(options);
  context.setDefaultTimeout(WAIT_OPTIONS.timeout);
  context.on("console", (message) => message.type() === "error" && pageErrors.push(message.text()));
  context.on("weberror", (error) => pageErrors.push(error.error().message));
  context.on("request", (request) => new URL(request.url()).origin !== origin && pageErrors.push(request.url()));
  page = await context.newPage();
  await page.goto(`${origin}/index.html#${tabName}`);
}

export const getButton = (name: string) => page.getByRole("button", { name, exact: true });
export const getSelect = (name: string) => page.getByRole("combobox", { name, exact: true });
export const getCheckbox = (name: string) => page.getByRole("checkbox", { name, exact: true });
export const waitForAlert = (text: string) => page.getByRole("alert").filter({ hasText: text }).innerText();
export const readSelection = (name: string) => getSelect(name).locator("option:checked").innerText();
export const selectColumn = (name: string, label: string) => getSelect(name).selectOption({ label });

export function readMetric(name: string, scope = "body") {
  return page.locator(`${scope} dt:text-matches("^${name}") + dd`).innerText();
}

/** Returns the texts of the cells of each row in a table body. */
export async function readRows(selector: string) {
  await page.locator(`${selector} tr`).first().waitFor();
  return page
    .locator(`${selector} tr`)
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
}

/** Sets a reading option or a fit option in the panel at `scope`. */
export async function setOption(scope: string, name: string, value: string) {
  const field = page.locator(`${scope} [name="${name}"]`);
  await field.evaluate((element) => (element.closest("details")!.open = true));
  await ((await field.evaluate(({ tagName }) => tagName === "SELECT")) ? field.selectOption(value) : field.fill(value));
}

/** Writes a file to the temporary directory, and returns its path. */
export function writeTempFile(name: string, content: string | Uint8Array) {
  writeFileSync(join(tempDirectory.path, name), content);
  return join(tempDirectory.path, name);
}

/** Selects a training file, and waits until it has been read. */
export async function openTable(path: string) {
  await page.locator("#training-file").setInputFiles(path);
  await page.getByRole("heading", { name: new RegExp(`${path.split("/").at(-1)}: [\\d,]+ rows`) }).waitFor();
}

export async function fitModel(kind = "LDA") {
  await page.getByRole("radio", { name: kind }).check();
  await getButton("Analyze").click();
  await page.locator("#model").waitFor();
}

/** Downloads the model, the predictions or the report, and returns its path and its text. */
export async function downloadArtifact(artifact: string) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: `Download the ${artifact}` }).click(),
  ]);
  const path = await download.path();
  return { path, text: readFileSync(path, "utf8") };
}

/** Returns the standard output of the command. */
export function runCommand(...args: string[]) {
  return execFileSync(process.execPath, [join("dist", "cli.js"), ...args], { stdio: "pipe", encoding: "utf8" });
}

/** Returns CSV text with a header and `rowCount` rows. */
export function createCsv(header: string, rowCount: number, createRow: (i: number) => unknown[], delimiter = ",") {
  return `${[header, ...Array.from({ length: rowCount }, (_, i) => createRow(i).join(delimiter))].join("\n")}\n`;
}

/** A deterministic value in [0, 1) that is unrelated to a small modulus of `i`. */
export const getNoise = (i: number, column = 0) =>
  Number((Math.abs(Math.sin(i * 12.9898 + column * 78.233) * 43758.5) % 1).toFixed(4));

/** Suspends every file read of later workers at `byteOffset`, so that a test acts while a job is running. */
export async function suspendReads(byteOffset = 0) {
  await page.evaluate((byteOffset) => {
    const prelude = `{ const { slice } = Blob.prototype;
      Blob.prototype.slice = function (start, end) {
        return start >= ${byteOffset} ? { arrayBuffer: () => new Promise(() => {}) } : slice.call(this, start, end);
      }; }`;
    const NativeWorker = Worker;
    Object.assign(window, { resumeReads: () => (window.Worker = NativeWorker) });
    window.Worker = class extends NativeWorker {
      constructor(url: string) {
        super(URL.createObjectURL(new Blob([prelude, `importScripts("${url}");`], { type: "text/javascript" })));
      }
    };
  }, byteOffset);
  return () => page.evaluate("void resumeReads()");
}

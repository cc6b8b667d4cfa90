// The Learn and Benchmark tabs, and the page as a whole.
import axe from "axe-core";
import { describe, expect, test } from "vitest";
import { launchFirefox, startServer } from "../support/browser.ts";
import {
  fitModel,
  getButton,
  openTab,
  openTable,
  page,
  readMetric,
  readRows,
  server,
  takePageErrors,
  tempDirectory,
  WAIT_OPTIONS,
  waitForAlert,
} from "./workbench-support.ts";

describe("Learn", () => {
  const readAccuracy = async (name: string) => parseFloat(await readMetric(name, "#accuracies"));
  const readCriterion = async (name: string) => Number((await page.locator(`#${name}-criterion`).innerText()).slice(4));
  const readPaths = (name: string) =>
    page.locator(`#plane g.${name} > path`).evaluateAll((paths) => paths.map((path) => path.getAttribute("d")));
  const waitForFrame = () => page.evaluate(() => new Promise(requestAnimationFrame));

  test("in the default preset, Fisher's direction separates the classes and the principal component does not", async () => {
    await openTab("learn");
    expect(await readAccuracy("LDA")).toBeGreaterThan(97);
    expect(await readCriterion("fisher")).toBeGreaterThan(4);
    expect(await readCriterion("principal")).toBeLessThan(0.3);
    expect(await page.locator("#fisher-histogram rect").count()).toBeGreaterThan(20);

    const initialPaths = [await readPaths("lda"), await readPaths("qda")];
    await page.getByRole("slider", { name: "Threshold T" }).press("End");
    await expect.poll(() => readAccuracy("LDA"), WAIT_OPTIONS).toBeLessThan(90);
    expect(await readPaths("lda")).not.toEqual(initialPaths[0]);
    expect(await readPaths("qda")).not.toEqual(initialPaths[1]);
  });

  test("equal classes have no boundary and no Fisher direction, and the page says why", async () => {
    await openTab("learn", { viewport: { width: 1200, height: 900 } });
    await readAccuracy("LDA");
    await getButton("Class A: center").dragTo(getButton("Class B: center"));
    await page.getByText("LDA has no boundary: the classes have the same mean").waitFor();
    await page.getByText("Fisher’s direction does not exist").waitFor();
    expect(await readPaths("qda")).toHaveLength(2);

    // The widths differ by less than the snap distance after this step.
    await getButton("Class A: width").press("ArrowUp");
    await page.getByText("QDA has no boundary: the classes have the same mean and shape").waitFor();
    for (const name of ["lda", "qda", "fisher"]) expect(await readPaths(name)).toEqual([]);
    expect([await readAccuracy("LDA"), await readAccuracy("QDA")]).toEqual([50, 50]);
  });

  test("an absent boundary has its reason", async () => {
    await openTab("learn");
    await getButton("Nested").click();
    await page.getByRole("slider", { name: "Threshold T" }).fill("-5");
    await page
      .getByText(/QDA has no boundary: the log ratio is never below -2\.\d+, so every point is classified as B/)
      .waitFor();
    await page.getByText("LDA has its boundary outside the picture").waitFor();
  });

  test("on a phone, no handle hides another, and a flattened class can be widened", async () => {
    await openTab("learn", { viewport: { width: 320, height: 740 } });
    await readAccuracy("LDA");
    await getButton("Class A: center").dragTo(getButton("Class B: center"));
    await waitForFrame();
    const boxes = await page
      .locator(".handle")
      .evaluateAll((handles) => handles.map((handle) => handle.getBoundingClientRect().toJSON()));
    for (const [index, a] of boxes.entries())
      for (const b of boxes.slice(0, index))
        expect(Math.max(Math.abs(a.x - b.x), Math.abs(a.y - b.y))).toBeGreaterThanOrEqual(a.width);
    await getButton("Class A: width").dragTo(page.locator("#plane"), { targetPosition: { x: 60, y: 60 } });
    await expect.poll(() => readAccuracy("QDA"), WAIT_OPTIONS).toBeGreaterThan(70);
  });

  test("an arrow key with Alt is left to the browser", async () => {
    await openTab("learn");
    await readAccuracy("LDA");
    const isCanceled = (altKey: boolean) =>
      getButton("Class A: center").evaluate(
        (handle, altKey) =>
          !handle.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft", altKey, cancelable: true })),
        altKey,
      );
    const initialPaths = await readPaths("lda");
    expect(await isCanceled(true)).toBe(false);
    await waitForFrame();
    expect(await readPaths("lda")).toEqual(initialPaths);
    expect(await isCanceled(false)).toBe(true);
  });
});

async function submitShape(rowCount: number, columnCount: number, classCount = 10) {
  for (const [name, value] of Object.entries({ Rows: rowCount, Columns: columnCount, Classes: classCount }))
    await page.getByRole("spinbutton", { name }).fill(`${value}`);
  await page.keyboard.press("Enter");
}

describe("Benchmark", () => {
  test("every job shows two times, an output check and a bar, within 320 px", async () => {
    await openTab("benchmark", { viewport: { width: 320, height: 740 } });
    await submitShape(1000, 17);
    await page.getByText("All outputs match").waitFor();
    const rows = await readRows("#timings tbody");
    expect(rows).toHaveLength(6);
    for (const row of rows) expect(row.slice(1).join()).toMatch(/^[\d.]+ .?s,[\d.]+ .?s ✓$/);
    await expect.poll(() => page.locator("#timings g[fill='var(--accent)'] > *").count(), WAIT_OPTIONS).toBe(6);
    expect(await page.locator("#timings .table").evaluate((table) => table.scrollWidth - table.clientWidth)).toBe(0);
    expect(await findViolations()).toEqual([]);
  });

  test("Cancel terminates the worker", async () => {
    await openTab("benchmark");
    const [worker] = await Promise.all([page.waitForEvent("worker"), submitShape(60_000, 784)]);
    await page.getByText("LDA fit in WebAssembly").waitFor();
    await Promise.all([worker.waitForEvent("close", WAIT_OPTIONS), getButton("Cancel").click()]);
    await page.getByText("Canceled.").waitFor();
    expect(await page.getByRole("progressbar").count()).toBe(0);
  });

  test("an invalid shape is rejected with the violated limit", async () => {
    await openTab("benchmark");
    await submitShape(20, 100);
    await waitForAlert("expected at least 210");
    await submitShape(5_000_000, 2000);
    await waitForAlert("rows × columns");
    await submitShape(5_000_000, 2, 1000);
    await waitForAlert("rows × classes");
    expect(await page.locator("#timings").count()).toBe(0);
  });
});

async function findViolations() {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ iframes: false })");
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`));
}

test.each([
  ["light", 1200],
  ["dark", 320],
] as const)(
  "in %s mode at %i px, each tab has a title, no overflow and no accessibility violation",
  async (colorScheme, width) => {
    await openTab("analyze", { viewport: { width, height: 740 }, colorScheme });
    await openTable("test/fixtures/tables/sonar.csv");
    await fitModel();
    const isInViewport = (element: Element) =>
      element.getBoundingClientRect().top >= 0 && element.getBoundingClientRect().bottom <= innerHeight;
    await expect.poll(() => page.locator("#model dl").evaluate(isInViewport), WAIT_OPTIONS).toBe(true);
    expect((await page.locator("#model svg").getByText("LD1").boundingBox())!.height).toBeGreaterThan(12);
    await getButton("Classify the training file").press("Enter");
    await getButton("Explain line 2").press("Enter");
    for (const summary of await page.getByText(/^(Reading|Fit) options/).all()) await summary.press("Enter");

    for (const [tabName, selector] of [
      ["Analyze", "#explanation"],
      ["Learn", "#plane svg"],
      ["Benchmark", "#shape-form"],
    ]) {
      await page.getByRole("link", { name: tabName, exact: true }).press("Enter");
      await page.locator(selector).waitFor();
      expect(await page.title()).toBe(`${tabName} · discriminant workbench`);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
      expect(await findViolations()).toEqual([]);
    }
  },
);

test("the page works, and reloads, after its server has stopped", async () => {
  const temporaryServer = await startServer({ root: tempDirectory.path });
  try {
    await openTab("analyze", {}, temporaryServer.url);
    await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  } finally {
    await temporaryServer.close();
  }
  await openTable("test/fixtures/files/iris.parquet");
  await fitModel();
  await page.getByText("Full report").click();
  await page.getByText("Download the report").waitFor();
  await page.reload();
  await openTable("data/penguins.csv");
  await fitModel();
  expect(await readMetric("Rows")).toBe("333");
});

test("a worker that the host forbids is named as the cause", async () => {
  const strictServer = await startServer({
    root: tempDirectory.path,
    headers: { "content-security-policy": "worker-src 'self'" },
  });
  try {
    await openTab("analyze", {}, strictServer.url);
    await getButton("iris").click();
    expect(await waitForAlert("could not start")).toContain("worker-src blob:");
    expect(takePageErrors().filter((text) => !text.includes("Content Security Policy"))).toEqual([]);
  } finally {
    await strictServer.close();
  }
});

test("Firefox fits a CSV file, classifies a Parquet file, and draws the Learn tab", async () => {
  await using browser = await launchFirefox();
  const tab = await browser.newPage();
  const errors: unknown[] = [];
  tab.on("pageerror", (error) => errors.push(error));
  tab.setDefaultTimeout(WAIT_OPTIONS.timeout);
  await tab.goto(`${server.url}/index.html`);
  await (await tab.waitForSelector("#training-file"))!.uploadFile("test/fixtures/files/table.csv");
  await tab.waitForSelector("::-p-text(then press Analyze)");
  await tab.click("::-p-text(QDA)");
  await tab.click("#fit-form .primary");
  await (await tab.waitForSelector("#scoring-file"))!.uploadFile("test/fixtures/files/table.zstd.parquet");
  await tab.waitForSelector("#classify .new-rows path");
  expect(await tab.$eval("#predictions b", ({ textContent }) => textContent)).toBe("setosa");
  await tab.click("a[href='#learn']");
  await tab.waitForSelector("#plane g.qda path");
  expect(errors).toEqual([]);
});

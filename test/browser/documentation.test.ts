// Loads the page of docs/runtimes.md in Chromium.
import { expect, test } from "vitest";
import { readDataset } from "../../src/csv/index.ts";
import { LDA } from "../../src/index.ts";
import { getSnippetCode, readPage } from "../project/pages.ts";
import { launchBrowser, startServer } from "../support/browser.ts";

test("the documented page scores a row without a bundler", async () => {
  const { X, y } = readDataset(readPage("test/fixtures/tables/iris.csv"), { label: "class" });
  const script = getSnippetCode("docs/runtimes.md", "Browsers", "html").replace("/vendor/discriminant", "");
  const pages = {
    "/": `<!doctype html><link rel="icon" href="data:,">${script}`,
    "/model.json": JSON.stringify(LDA.fit(X, y)),
  };
  const server = await startServer({ pages });
  try {
    await using browser = await launchBrowser();
    const page = await browser.newPage();
    const [message] = await Promise.all([page.waitForEvent("console", { timeout: 120_000 }), page.goto(server.url)]);
    expect(message.text()).toBe("setosa");
  } finally {
    await server.close();
  }
});

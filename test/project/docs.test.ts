// The links and the npm scripts in the documentation.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { listHeadings, PAGES, readPage } from "./pages.ts";

/** Returns the anchor that GitHub gives a heading. */
const createAnchor = (heading: string) =>
  heading
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");

const LINKS = [...PAGES, "CHANGELOG.md"].flatMap((page) =>
  [...readPage(page).matchAll(/\]\(([^):#\s]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    page,
    target: path ? join(dirname(page), path) : page,
    anchor,
  })),
);

test("every relative link resolves to a file and a heading", () => {
  const isBroken = ({ target, anchor }: (typeof LINKS)[number]) =>
    !existsSync(target) || (anchor !== undefined && !listHeadings(target).map(createAnchor).includes(anchor));
  expect(LINKS.length).toBeGreaterThan(100);
  expect(LINKS.filter(isBroken)).toEqual([]);
});

test("the README links to every page", () => {
  const targets = LINKS.filter(({ page }) => page === "README.md").map(({ target }) => target);
  expect(PAGES.slice(1).filter((page) => !targets.includes(join(page)))).toEqual([]);
});

test("every npm script that a page names exists", () => {
  const scriptNames = PAGES.flatMap((page) =>
    [...readPage(page).matchAll(/npm run ([\w:]+)/g)].map(([, name]) => name),
  );
  expect(scriptNames).toContain("penguins");
  expect(scriptNames.filter((name) => !(name in manifest.scripts))).toEqual([]);
});

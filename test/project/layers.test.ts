// The import rules of docs/architecture.md.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";

/** From the bottom up. A module imports only from its own directory and from earlier lines. */
const LAYERS = {
  src: [
    ["errors"],
    ["data"],
    ["plan"],
    ["backend"],
    ["statistics"],
    ["covariance"],
    ["model"],
    ["serialization"],
    ["estimators"],
    ["selection"],
    ["validation"],
    ["drivers"],
    ["index", "linalg", "parallel"],
    ["csv", "report", "export"],
    ["files"],
    ["cli"],
    ["spark"],
  ],
  assembly: [
    ["core"],
    ["pack"],
    ["product"],
    ["factor"],
    ["statistics", "score", "cross-validation"],
    ["scoring"],
    ["index"],
  ],
};

/** Returns each relative import under `root`, with the layer names at both ends. */
function listImports(root: string) {
  const getLayerName = (path: string) => relative(root, path).split(sep)[0].replace(/\.ts$/, "");
  const files = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
  return files.flatMap((name) => {
    const file = join(root, name);
    const matches = [...readFileSync(file, "utf8").matchAll(/(?:from |import\(|^import )"(\.[^"]*)"/gm)];
    const targets = matches.map(([, specifier]) => join(dirname(file), specifier));
    return targets.map((target) => ({ file, target, from: getLayerName(file), to: getLayerName(target) }));
  });
}

test.each(Object.entries(LAYERS))("imports in %s point to lower layers", (root, layers) => {
  const getLevel = (name: string) => layers.findIndex((layer) => layer.includes(name));
  const crossLayerImports = listImports(root).filter(({ from, to }) => from !== to);
  expect(crossLayerImports.length).toBeGreaterThan(20);
  expect(crossLayerImports.filter(({ from, to }) => getLevel(to) < 0 || getLevel(to) >= getLevel(from))).toEqual([]);
});

test("the modules that handle pointers are imported only inside backend/wasm", () => {
  const pointerImports = listImports("src").filter(({ target }) =>
    /wasm\/(abi\.generated|workspace|blocks|operations\/)/.test(target),
  );
  expect(pointerImports.length).toBeGreaterThan(10);
  expect(pointerImports.filter(({ file }) => !file.startsWith("src/backend/wasm/"))).toEqual([]);
});

test("csv/, files/ and cli/ import only errors/, data/ and the running fit from below the public API", () => {
  const allowedLayers = ["errors", "data", "index", "csv", "report", "export", "files", "cli"];
  const imports = listImports("src").filter(({ from }) => ["csv", "files", "cli"].includes(from));
  expect(imports.length).toBeGreaterThan(20);
  const otherImports = imports.filter(({ to }) => !allowedLayers.includes(to));
  expect(otherImports.map(({ file, target }) => [file, target])).toEqual([
    ["src/cli/fit.ts", "src/drivers/running-fit.ts"],
  ]);
});

test("an app that only loads and scores contains no fitting code", () => {
  const { metafile } = buildSync({
    stdin: { contents: 'export { loadModel } from "./src/index.ts";', resolveDir: "." },
    bundle: true,
    format: "esm",
    write: false,
    metafile: true,
  });
  const [{ inputs }] = Object.values(metafile.outputs);
  const bundledFiles = Object.keys(inputs).filter((file) => inputs[file].bytesInOutput > 0);
  expect(bundledFiles).toContain("src/model/scorer.ts");
  const fittingCode = /estimators\/|validation\/|drivers\/|scatter|tuning|estimat|moments|passes|class-stats/;
  expect(bundledFiles.filter((file) => fittingCode.test(file))).toEqual([]);
});

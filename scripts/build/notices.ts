import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { findPackageJSON } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import type { Metafile } from "esbuild";

interface Manifest {
  name: string;
  version: string;
  license?: string;
  dependencies?: Record<string, string>;
}

/** Packages that are published with their dependencies inlined, so those are absent from esbuild's metafile. */
const PREBUNDLED_PACKAGES = ["node_modules/linkedom"];

/** Writes the license of every package that has code in the bundles. Packages with the same text share one copy. */
export function writeNotices({ outputs }: Metafile, outputDirectory = "dist"): void {
  const files = Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const packageDirectories = new Set(
    files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  const prebundledDirectories = new Set(PREBUNDLED_PACKAGES.filter((directory) => packageDirectories.has(directory)));
  for (const directory of prebundledDirectories) {
    for (const dependency of resolveDependencies(directory)) prebundledDirectories.add(dependency);
  }

  const packagesByLicense = new Map<string, Set<string>>();
  for (const directory of [...packageDirectories, ...prebundledDirectories].sort()) {
    const { name, version } = readManifest(directory);
    const text = readLicense(directory);
    packagesByLicense.getOrInsert(text, new Set()).add(`${name} ${version}`);
  }
  const notices = [...packagesByLicense].map(([text, names]) => `${[...names].join("\n")}\n\n${text}\n`);
  const heading = "The files in this directory include code from the packages below, under these licenses.\n";
  writeFileSync(join(outputDirectory, "THIRD-PARTY-NOTICES.txt"), [heading, ...notices].join(`\n${"=".repeat(80)}\n`));
}

function readManifest(directory: string): Manifest {
  return JSON.parse(readFileSync(join(directory, "package.json"), "utf8")) as Manifest;
}

function resolveDependencies(directory: string): string[] {
  const manifestPath = resolve(directory, "package.json");
  return Object.keys(readManifest(directory).dependencies ?? {}).map((name) => {
    const dependencyManifestPath = findPackageJSON(name, manifestPath);
    if (!dependencyManifestPath) throw new Error(`Cannot resolve ${name}, a dependency of ${directory}.`);
    return relative(".", dirname(dependencyManifestPath));
  });
}

function readLicense(directory: string): string {
  const files = readdirSync(directory).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(join(directory, file), "utf8").trim());
  return texts.join("\n\n") || `License: ${readManifest(directory).license}`;
}

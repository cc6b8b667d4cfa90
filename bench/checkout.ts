// Locates and imports the built package of a checkout: this one, or the reference that `--against` names.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** The absolute paths of a checkout's built entry points. */
export interface EntryPaths {
  main: string;
  linalg: string;
  parallel: string;
  cli: string;
}

/** The modules of one build of the library. Suites call the library only through this interface. */
export interface Library {
  main: typeof import("discriminant");
  linalg: typeof import("discriminant/linalg");
  parallel: typeof import("discriminant/parallel");
  /** The file URL of `main`, for import by another process. */
  mainUrl: string;
}

interface Manifest {
  name?: string;
  bin: { discriminant: string };
  exports: Record<string, { default: string }>;
}

/** The root of the checkout that contains this file. */
export const PROJECT_DIRECTORY: string = resolve(import.meta.dirname, "..");

/** Reads the entry points from the checkout's package.json. Throws unless it is a built checkout of this package. */
export function resolveEntryPaths(directory: string): EntryPaths {
  const manifestPath = join(directory, "package.json");
  const manifest: Manifest | undefined = existsSync(manifestPath)
    ? JSON.parse(readFileSync(manifestPath, "utf8"))
    : undefined;
  if (manifest?.name !== "discriminant") {
    throw new Error(`Invalid checkout "${directory}": expected a package.json with the name "discriminant".`);
  }
  const entryPaths: EntryPaths = {
    main: resolve(directory, manifest.exports["."].default),
    linalg: resolve(directory, manifest.exports["./linalg"].default),
    parallel: resolve(directory, manifest.exports["./parallel"].default),
    cli: resolve(directory, manifest.bin.discriminant),
  };
  const missingPath = Object.values(entryPaths).find((path) => !existsSync(path));
  if (missingPath) throw new Error(`Missing ${missingPath}. Run \`npm run build\` in "${directory}".`);
  return entryPaths;
}

/** Imports the build of the checkout in `directory`. Each build has its own WebAssembly instance. */
export async function importLibrary(directory: string): Promise<Library> {
  const { main, linalg, parallel } = resolveEntryPaths(directory);
  const mainUrl = pathToFileURL(main).href;
  return {
    main: await import(mainUrl),
    linalg: await import(pathToFileURL(linalg).href),
    parallel: await import(pathToFileURL(parallel).href),
    mainUrl,
  };
}

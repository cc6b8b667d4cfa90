/** Headless Chromium and Firefox, and a static file server on the loopback interface. */
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium, type Browser } from "playwright-core";
import type { Browser as PuppeteerBrowser } from "puppeteer-core";

const REPOSITORY_DIRECTORY = fileURLToPath(new URL("../..", import.meta.url));
const CONTENT_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".css": "text/css",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** Returns the path in the environment variable `variableName`, or else that of the first of `names` on PATH. */
function findExecutable(variableName: string, names: string[]): string {
  const directories = (process.env.PATH ?? "").split(delimiter);
  const candidatePaths = names.flatMap((name) => directories.map((directory) => join(directory, name)));
  const executablePath = process.env[variableName] ?? candidatePaths.find((path) => existsSync(path));
  if (!executablePath)
    throw new Error(
      `${names[0]} was not found on PATH. Install it, or set ${variableName} to the path of its executable.`,
    );
  return executablePath;
}

/** Launches the executable at $CHROMIUM, or the first Chromium on PATH. The caller must close it. */
export function launchBrowser(): Promise<Browser> {
  return chromium.launch({
    executablePath: findExecutable("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
    args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
  });
}

/** Launches $FIREFOX, or the first Firefox on PATH. Playwright cannot control an unpatched Firefox, so Puppeteer does. */
export async function launchFirefox(): Promise<PuppeteerBrowser> {
  const { launch } = await import("puppeteer-core");
  return launch({
    browser: "firefox",
    executablePath: findExecutable("FIREFOX", ["firefox-esr", "firefox"]),
    timeout: 120_000,
    // Without name resolution, no background service makes a request. The pages are at a numeric address.
    extraPrefsFirefox: {
      "network.dns.disabled": true,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
    },
  });
}

export interface ServerOptions {
  /** The directory to serve. Default: the repository root, so that the build is at /dist/index.js. */
  root?: string;
  /** Response bodies by URL path, which take precedence over `root`. "/" defaults to an empty page. */
  pages?: Record<string, string>;
  /** Headers of every response, such as Content-Security-Policy. */
  headers?: Record<string, string>;
}

export interface Server {
  /** The origin, such as http://127.0.0.1:40123, without a trailing slash. */
  url: string;
  close(): Promise<void>;
}

/** Starts an HTTP server on an ephemeral loopback port. */
export async function startServer({
  root = REPOSITORY_DIRECTORY,
  pages = {},
  headers = {},
}: ServerOptions = {}): Promise<Server> {
  const bodiesByPath: Record<string, string> = { "/": '<!doctype html><link rel="icon" href="data:,">', ...pages };
  const server = createServer(async (request, response) => {
    // URL parsing resolves "..", so the path stays under the root.
    const { pathname } = new URL(request.url!, "http://127.0.0.1");
    const body = bodiesByPath[pathname] ?? (await readFile(join(root, pathname)).catch(() => undefined));
    const contentType = CONTENT_TYPES[extname(pathname) || ".html"] ?? "application/octet-stream";
    response.writeHead(body === undefined ? 404 : 200, { "content-type": contentType, ...headers }).end(body);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
}

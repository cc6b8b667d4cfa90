/** Runs code in a new Node process, to measure peak memory or to set engine flags. */
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const MAIN_ENTRY_URL = new URL("../../dist/index.js", import.meta.url);
const COMMAND_PATH = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** Runs the built command with `input` on standard input, and returns its parsed standard output. */
export function runJsonCommand(args: string[], input: string): any {
  return JSON.parse(
    execFileSync(process.execPath, [COMMAND_PATH, ...args], { input, encoding: "utf8", stdio: "pipe" }),
  );
}

/**
 * Runs `body` as an async function, with the built main entry point in scope as `library`. Returns its result through
 * JSON.
 */
export function runInSubprocess<T = any>(body: string, nodeFlags: string[] = []): T {
  const script = `
    import * as library from ${JSON.stringify(MAIN_ENTRY_URL.href)};
    const getPeakMegabytes = () => process.resourceUsage().maxRSS / 1024;
    const captureError = (action) => { try { action(); } catch ({ name, code, message }) { return { name, code, message }; } };
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const output = execFileSync(process.execPath, [...nodeFlags, "--input-type=module", "--eval", script], {
    encoding: "utf8",
    stdio: "pipe",
    timeout: 110_000,
  });
  return JSON.parse(output);
}

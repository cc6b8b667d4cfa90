import { writeSync } from "node:fs";

const BAR_WIDTH = 30;
const REDRAW_INTERVAL_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

/** A progress bar on standard error. It first appears after three redraw intervals. */
export class ProgressBar {
  #nextDrawTime = performance.now() + 3 * REDRAW_INTERVAL_MS;
  #isVisible = false;
  readonly #isEnabled: boolean;

  constructor(isEnabled: boolean) {
    this.#isEnabled = isEnabled;
  }

  /** Shows the number of bytes read, and its fraction of `totalByteCount` if that is known. */
  update(byteCount: number, totalByteCount?: number): void {
    if (!this.#isEnabled || performance.now() < this.#nextDrawTime) return;
    this.#nextDrawTime = performance.now() + REDRAW_INTERVAL_MS;
    const fraction = totalByteCount ? Math.min(1, byteCount / totalByteCount) : undefined;
    const bar = "#".repeat(Math.round(BAR_WIDTH * (fraction ?? 0))).padEnd(BAR_WIDTH, "-");
    const amount = fraction === undefined ? "" : `[${bar}] ${Math.floor(100 * fraction)}% `;
    this.#drawLine(`Reading ${amount}${Math.round(byteCount / 1e6)} MB`);
  }

  /** Shows the name of a step of unknown duration. */
  showStep(name: string): void {
    if (this.#isEnabled) this.#drawLine(`${name}…`);
  }

  clear(): void {
    if (this.#isVisible) this.#drawLine("");
  }

  #drawLine(line: string): void {
    this.#isVisible = line !== "";
    // A synchronous write: a stream may wait for the event loop, which a fit blocks.
    writeSync(2, CLEAR_LINE + line);
  }
}

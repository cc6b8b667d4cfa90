import { withWorkspace } from "./workspace.ts";

/** Elements per kernel call, so that memory use does not depend on the length. */
const WINDOW_LENGTH = 4096;

/** Replaces each x ≤ 664 by eˣ. Unlike `Math.exp`, it has the same bits in every engine. */
export function exponentiateInPlace(values: Float64Array): void {
  for (let start = 0; start < values.length; start += WINDOW_LENGTH) {
    withWorkspace((workspace, kernels) => {
      const window = values.subarray(start, start + WINDOW_LENGTH);
      const pointer = workspace.copyIn(window);
      kernels.computeExpInPlace(pointer, window.length);
      window.set(workspace.getView(pointer, window.length));
    });
  }
}

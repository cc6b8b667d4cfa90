// The precision of the kernels that the current synchronous task calls. It is "double" unless a task opts out, so that a
// missing call here costs speed, never reproducibility.
import type { Precision } from "../../data/types.ts";

let isAuto = false;

export function isAutoPrecision(): boolean {
  return isAuto;
}

/** Sets whether the precision is "auto", and returns whether it was. */
export function swapAutoPrecision(value: boolean): boolean {
  const previous = isAuto;
  isAuto = value;
  return previous;
}

/** Runs a synchronous task with `precision`, whose default is "auto". */
export function withPrecision<T>(precision: Precision | undefined, task: () => T): T {
  const previous = swapAutoPrecision(precision !== "double");
  try {
    return task();
  } finally {
    swapAutoPrecision(previous);
  }
}

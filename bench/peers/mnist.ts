import type { Dataset } from "../data.ts";
import { loadPeer } from "./load.ts";

const PIXEL_COUNT = 784;

/** Loads the 10,000 handwritten digits of the `mnist` package. Every fifth row goes to the test split. */
export function loadMnist(): { train: Dataset; test: Dataset } {
  const digits = Array.from({ length: 10 }, (_, digit) => {
    const { data } = loadPeer<{ data: number[] }>(`mnist/src/digits/${digit}.json`);
    return Array.from({ length: data.length / PIXEL_COUNT }, (_, i) => ({
      digit,
      pixels: data.slice(i * PIXEL_COUNT, (i + 1) * PIXEL_COUNT),
    }));
  }).flat();
  const createSplit = (isTestSplit: boolean): Dataset => {
    const rows = digits.filter((_, i) => (i % 5 === 0) === isTestSplit);
    const data = Float64Array.from(rows.flatMap(({ pixels }) => pixels));
    return {
      X: { data, rows: rows.length, cols: PIXEL_COUNT },
      y: Int32Array.from(rows, ({ digit }) => digit),
      classCount: 10,
    };
  };
  return { train: createSplit(false), test: createSplit(true) };
}

import { createNoiseGenerator } from "../streams/noise.ts";

/** Generates a deterministic dataset with 16 columns and 4 classes. */
export function generateDataset(rowCount: number): { rows: number[][]; labels: string[] } {
  const sampleNoise = createNoiseGenerator(88172645);
  const rows = Array.from({ length: rowCount }, (_, i) =>
    Array.from({ length: 16 }, (_, j) => Number((Number(j % 4 === i % 4) + sampleNoise()).toFixed(4))),
  );
  return { rows, labels: rows.map((_, i) => "ABCD"[i % 4]) };
}

import { createRange } from "../support/algebra.ts";
import type { Rows } from "../support/tables.ts";

const PANEL_HEIGHT = 6;

/** Returns the elements of a triangle and its biases in the layout that assembly/pack/triangle.ts describes. */
export function packPanels(lower: Rows, biases: readonly number[]): number[] {
  const bottoms = createRange(lower.length)
    .map((i) => i + 1)
    .filter((bottom) => (lower.length - bottom) % PANEL_HEIGHT === 0);
  return bottoms.flatMap((bottom) => {
    const rowIndices = createRange(PANEL_HEIGHT).map((i) => bottom - PANEL_HEIGHT + i);
    const columns = createRange(bottom).map((j) => rowIndices.map((i) => lower[i]?.[j] ?? 0));
    return [...rowIndices.map((i) => biases[i] ?? 0), ...columns.flat()];
  });
}

/** Returns float64 rows in the layout that assembly/pack/row-tiles.ts describes. */
export function packTiles(rows: Rows): number[] {
  return createRange(Math.ceil(rows.length / 4)).flatMap((tile) =>
    rows[0].flatMap((_, j) => createRange(4).map((i) => rows[Math.min(4 * tile + i, rows.length - 1)][j])),
  );
}

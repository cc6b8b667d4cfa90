// The most probable classes of each row. They are ranked by log-posteriors, which differ where posteriors round to 0.
import { exponentiateInPlace } from "../backend/wasm/exponential.ts";
import { createRange, type Matrix } from "../data/matrix.ts";
import { readInteger } from "../data/options.ts";
import { createLabelArray, readOutput } from "../data/output.ts";
import type { Table } from "../data/table.ts";
import type { Label } from "../data/types.ts";
import type { Scorer } from "./scorer.ts";

/** Insertion costs up to K·k steps, so a larger k sorts all classes. */
const MAX_INSERTION_COUNT = 128;

/** Both are n × k, in descending order of probability. */
export interface TopK<L extends Label> {
  labels: L[][];
  probabilities: Matrix;
}

/** Fills `indices` with the classes of the largest of `classCount` scores from `offset`. A tie goes to the lower index. */
function selectLargest(scores: Float64Array, offset: number, classCount: number, indices: Int32Array): void {
  const count = indices.length;
  if (count > MAX_INSERTION_COUNT) {
    const order = createRange(classCount).sort((a, b) => scores[offset + b] - scores[offset + a] || a - b);
    return indices.set(order.subarray(0, count));
  }
  let cutoff = -Infinity;
  for (let k = 0; k < classCount; k++) {
    const score = scores[offset + k];
    if (score <= cutoff && k >= count) continue;
    let rank = Math.min(k, count - 1);
    for (; rank > 0 && scores[offset + indices[rank - 1]] < score; rank--) indices[rank] = indices[rank - 1];
    indices[rank] = k;
    cutoff = scores[offset + indices[Math.min(k, count - 1)]];
  }
}

export function rankClasses<L extends Label>(scorer: Scorer<L>, table: Table, k: unknown): TopK<L> {
  const { classes } = scorer.parameters;
  const count = Math.min(readInteger("k", k ?? null, 1, Infinity)!, classes.length);
  const labels = createLabelArray<L[]>(table.rowCount);
  const data = readOutput<Float64Array>(undefined, Float64Array, table.rowCount * count);
  const indices = new Int32Array(count);
  const template = classes.slice(0, count);
  scorer.scoreTable<Float64Array>("logPosteriors", table, (scores, offset, rowCount, start) => {
    for (let row = start; row < start + rowCount; row++, offset += classes.length) {
      selectLargest(scores, offset, classes.length, indices);
      const rowLabels = (labels[row] = template.slice());
      for (let rank = 0; rank < count; rank++) {
        rowLabels[rank] = classes[indices[rank]];
        data[row * count + rank] = scores[offset + indices[rank]];
      }
    }
  });
  exponentiateInPlace(data);
  return { labels, probabilities: { data, rows: table.rowCount, cols: count } };
}

// Packs a weight matrix as float32 for product/float32-tile.ts. Its rows are divided into groups. A group holds, for each
// segment of the columns, that segment of each of its rows. Only the first segment may be short; it is padded with zeros.
import { hasWideVectors } from "../core/arithmetic";
import { loadFloat64 } from "../core/memory";

/** With fewer columns, summing the lanes of five rows in 256-bit vectors costs more than it saves. */
const MIN_WIDE_COLUMN_COUNT: i32 = 96;

/** Returns the row count of the next group. The last group may have two rows of padding. */
export function getGroupHeight(remainingCount: i32): i32 {
  return remainingCount < 3 ? 2 : 5;
}

/** Returns the columns per segment: one vector, or two where there are registers for twice the sums. */
export function getSegmentLength(groupHeight: i32, columnCount: i32): i32 {
  return groupHeight === 2 || (hasWideVectors && columnCount >= MIN_WIDE_COLUMN_COUNT) ? 8 : 4;
}

/** Returns the zeros that pad the first segment. */
export function getPaddingLength(segmentLength: i32, columnCount: i32): i32 {
  return -columnCount & (segmentLength - 1);
}

/** `packed` holds zeros, for (rowCount + 2) × (columnCount + 7) floats. */
export function packWeights(packed: usize, weights: usize, rowCount: i32, columnCount: i32): void {
  for (let top = 0, height = 0; top < rowCount; top += height) {
    height = getGroupHeight(rowCount - top);
    const length = getSegmentLength(height, columnCount);
    const paddingLength = getPaddingLength(length, columnCount);
    for (let i = top; i < min(rowCount, top + height); i++) {
      for (let j = 0; j < columnCount; j++) {
        const column = j + paddingLength < length ? j : j + paddingLength;
        const index = (column & -length) * height + (i - top) * length + (column & (length - 1));
        store<f32>(packed + 4 * index, loadFloat64(weights, i * columnCount + j) as f32);
      }
    }
    packed += 4 * height * (columnCount + paddingLength);
  }
}

import { getElementAddress, getByteLength, loadInt32, storeInt32 } from "../core/memory";

/** Short rows are copied faster by a loop than by `memory.copy`, which calls into the engine. */
function copyRow(target: usize, source: usize, columnCount: i32): void {
  const pairedByteLength = getByteLength(columnCount & ~1);
  for (let j: usize = 0; j < pairedByteLength; j += 16) v128.store(target + j, v128.load(source + j));
  if (columnCount & 1) store<f64>(target + pairedByteLength, load<f64>(source + pairedByteLength));
}

/**
 * Stable counting sort of rows by `buckets`. Replaces each row's bucket by its row index in `target`, and writes the end
 * index of each bucket to `bucketEnds`. Both arrays are int32.
 */
export function sortRows(
  target: usize,
  source: usize,
  rowCount: i32,
  columnCount: i32,
  buckets: usize,
  bucketEnds: usize,
  bucketCount: i32,
): void {
  for (let bucketIndex = 0; bucketIndex < bucketCount; bucketIndex++) storeInt32(bucketEnds, bucketIndex, 0);
  for (let i = 0; i < rowCount; i++)
    storeInt32(bucketEnds, loadInt32(buckets, i), loadInt32(bucketEnds, loadInt32(buckets, i)) + 1);
  for (let bucketIndex = 0, start = 0; bucketIndex < bucketCount; bucketIndex++) {
    const size = loadInt32(bucketEnds, bucketIndex);
    storeInt32(bucketEnds, bucketIndex, start);
    start += size;
  }
  for (let i = 0; i < rowCount; i++, source += getByteLength(columnCount)) {
    const bucket = loadInt32(buckets, i),
      position = loadInt32(bucketEnds, bucket);
    storeInt32(bucketEnds, bucket, position + 1);
    storeInt32(buckets, i, position);
    inline.always(copyRow(getElementAddress(target, position * columnCount), source, columnCount));
  }
}

/** Inverts `sortRows`: sets row i of `target` to row positions[i] of `source`. */
export function unsortRows(target: usize, source: usize, rowCount: i32, columnCount: i32, positions: usize): void {
  for (let i = 0; i < rowCount; i++, target += getByteLength(columnCount))
    inline.always(copyRow(target, getElementAddress(source, loadInt32(positions, i) * columnCount), columnCount));
}

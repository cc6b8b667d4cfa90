// Exact sums and sums of products of 8-bit rows. Two consecutive rows share a term of a panel, as the 16-bit halves of
// each lane.
import { STRIP_BYTES } from "../core/block-sizes";
import { getElementAddress, loadInt32, storeInt32 } from "../core/memory";
import { addPanelProduct } from "../product/outer-tile";

/** Adds four 32-bit values to the class sums, and stores them in the low or high halves of a panel's lanes. */
function addLanes(sums: usize, lanes: usize, values: v128, isSecondRow: bool): void {
  v128.store(sums, i32x4.add(v128.load(sums), values));
  v128.store(
    lanes,
    isSecondRow ? v128.or(v128.load(lanes), i32x4.shl(values, 16)) : v128.and(values, i32x4.splat(0xffff)),
  );
}

function packRow(
  isSigned: bool,
  row: usize,
  stripCount: i32,
  sums: usize,
  lanes: usize,
  stripStep: usize,
  isSecondRow: bool,
): void {
  for (let strip = 0; strip < stripCount; strip++, row += 16, sums += 64, lanes += stripStep) {
    const low = isSigned ? v128.load8x8_s(row) : v128.load8x8_u(row);
    const high = isSigned ? v128.load8x8_s(row + 8) : v128.load8x8_u(row + 8);
    inline.always(addLanes(sums, lanes, i32x4.extend_low_i16x8_s(low), isSecondRow));
    inline.always(addLanes(sums + 16, lanes + 16, i32x4.extend_high_i16x8_s(low), isSecondRow));
    inline.always(addLanes(sums + 32, lanes + 32, i32x4.extend_low_i16x8_s(high), isSecondRow));
    inline.always(addLanes(sums + 48, lanes + 48, i32x4.extend_high_i16x8_s(high), isSecondRow));
  }
}

/** Adds a group's pending rows to the lower triangle of its float64 sums of products. */
export function flushBytePanel(
  group: i32,
  columnCount: i32,
  products: usize,
  panels: usize,
  depth: i32,
  pendingCounts: usize,
): void {
  const termCount = (loadInt32(pendingCounts, group) + 1) >> 1;
  const stripStep = STRIP_BYTES * (depth + 1);
  const panel = panels + stripStep * group * ((columnCount + 15) >> 4);
  const target = getElementAddress(products, group * columnCount * columnCount);
  if (termCount > 0)
    addPanelProduct<i16>(target, columnCount, panel, columnCount, panel, columnCount, stripStep, termCount, 1, true);
  storeInt32(pendingCounts, group, 0);
}

/**
 * Adds rows of bytes to the int32 `rowCounts` and `sums` of their class, and to the `products` of their group: the class if
 * `isPerClass`, otherwise group 0. A class's sums, and a panel of `depth` + 1 terms, have columnCount rounded up to 16
 * elements. Reads up to 15 bytes past the last row. A class may have 2²³ rows, and `depth` may be 2¹⁴.
 */
// prettier-ignore
export function accumulateByteProducts(
  rows: usize, isSigned: bool, rowCount: i32, columnCount: i32, classIndices: usize, rowCounts: usize, sums: usize,
  products: usize, panels: usize, depth: i32, pendingCounts: usize, isPerClass: bool,
): void {
  const stripCount = (columnCount + 15) >> 4;
  const stripStep = STRIP_BYTES * (depth + 1);
  for (let i = 0; i < rowCount; i++, rows += columnCount) {
    const classIndex = loadInt32(classIndices, i);
    const group = isPerClass ? classIndex : 0;
    const pendingCount = loadInt32(pendingCounts, group);
    const lanes = panels + stripStep * group * stripCount + STRIP_BYTES * (pendingCount >> 1);
    packRow(isSigned, rows, stripCount, sums + STRIP_BYTES * stripCount * classIndex, lanes, stripStep, (pendingCount & 1) !== 0);
    storeInt32(rowCounts, classIndex, loadInt32(rowCounts, classIndex) + 1);
    storeInt32(pendingCounts, group, pendingCount + 1);
    if (pendingCount + 1 === 2 * depth) flushBytePanel(group, columnCount, products, panels, depth, pendingCounts);
  }
}

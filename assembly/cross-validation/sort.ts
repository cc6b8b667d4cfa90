import { loadInt32, storeInt32 } from "../core/memory";

const DIGIT_BITS = 11;
const DIGIT_MASK: u64 = (1 << DIGIT_BITS) - 1;
/** An even number of digits that covers 64 bits. */
const DIGIT_COUNT = 6;

/** Returns the digit at `shift` of an integer that orders as the key of the pair does. */
function getDigit(pair: usize, shift: u64): i32 {
  const bits = load<i64>(pair);
  return ((((bits ^ ((bits >> 63) | i64.MIN_VALUE)) as u64) >> shift) & DIGIT_MASK) as i32;
}

function sortByDigit(target: usize, source: usize, pairCount: i32, offsets: usize, shift: u64): void {
  const end = source + ((pairCount as usize) << 4);
  memory.fill(offsets, 0, 4 << DIGIT_BITS);
  for (let pair = source; pair < end; pair += 16) {
    const digit = getDigit(pair, shift);
    storeInt32(offsets, digit, loadInt32(offsets, digit) + 1);
  }
  for (let digit = 0, offset = 0; digit < 1 << DIGIT_BITS; digit++) {
    const digitCount = loadInt32(offsets, digit);
    storeInt32(offsets, digit, offset);
    offset += digitCount;
  }
  for (let pair = source; pair < end; pair += 16) {
    const digit = getDigit(pair, shift);
    const offset = loadInt32(offsets, digit);
    storeInt32(offsets, digit, offset + 1);
    v128.store(target + ((offset as usize) << 4), v128.load(pair));
  }
}

export function getSortScratchLength(pairCount: i32): i32 {
  return 2 * pairCount + (1 << (DIGIT_BITS - 1));
}

/** Sorts (key, value) pairs in place by ascending key: a stable radix sort. No key may be NaN. */
export function sortPairs(pairs: usize, pairCount: i32, scratch: usize): void {
  const offsets = scratch + ((pairCount as usize) << 4);
  for (let digit = 0; digit < DIGIT_COUNT; digit += 2) {
    sortByDigit(scratch, pairs, pairCount, offsets, digit * DIGIT_BITS);
    sortByDigit(pairs, scratch, pairCount, offsets, (digit + 1) * DIGIT_BITS);
  }
}

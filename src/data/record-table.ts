// Reads many records about twice as fast as a loop over their keys can, without generating code.
import type { Schema } from "./schema.ts";
import { RowListTable } from "./table.ts";
import { isRecord } from "./types.ts";

/** A smaller table reserves no readers. */
const MIN_ROW_COUNT = 256;
const KEYS_PER_READER = 8;

/** Copies `record[keys[j]]` to `target[offset + j]` for each j up to `maxIndex`. Returns false unless all are numbers. */
type KeyReader = (
  record: Record<string, unknown>,
  keys: readonly string[],
  target: Float64Array,
  offset: number,
  maxIndex: number,
) => boolean;

interface KeyGroup {
  readonly readKeys: KeyReader;
  /** Padded to KEYS_PER_READER by repeating the last. */
  readonly keys: readonly string[];
  readonly firstColumn: number;
  readonly maxIndex: number;
}

/**
 * The copies are deliberate. An engine keeps one inline cache per property access in the source, and compiles an access
 * that always has the same key like `record.key`. Closures of one function share their caches, and a content security
 * policy forbids `new Function`. So each copy is reserved for eight keys of one record layout.
 */
const UNRESERVED_READERS: KeyReader[] = [
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
  (r, k, t, o, m) => storeValues(t, o, m, r[k[0]], r[k[1]], r[k[2]], r[k[3]], r[k[4]], r[k[5]], r[k[6]], r[k[7]]),
];

const groupsByLayout = new Map<string, KeyGroup[]>();

/** Returns false unless all values are numbers. Converting the others here would make V8 box every value. */
function storeValues(target: Float64Array, offset: number, maxIndex: number, ...values: unknown[]): boolean {
  const { 0: a, 1: b, 2: c, 3: d, 4: e, 5: f, 6: g, 7: h } = values;
  if (typeof a !== "number" || typeof b !== "number" || typeof c !== "number" || typeof d !== "number") return false;
  if (typeof e !== "number" || typeof f !== "number" || typeof g !== "number" || typeof h !== "number") return false;
  target[offset] = a;
  if (maxIndex >= 1) target[offset + 1] = b;
  if (maxIndex >= 2) target[offset + 2] = c;
  if (maxIndex >= 3) target[offset + 3] = d;
  if (maxIndex >= 4) target[offset + 4] = e;
  if (maxIndex >= 5) target[offset + 5] = f;
  if (maxIndex >= 6) target[offset + 6] = g;
  if (maxIndex >= 7) target[offset + 7] = h;
  return true;
}

/** Returns the readers of `features` in records like `record`, or `undefined` if too few are left. */
function reserveReaders(features: readonly string[], record: object): KeyGroup[] | undefined {
  const layout = JSON.stringify([features, Object.keys(record)]);
  const length = Math.ceil(features.length / KEYS_PER_READER);
  if (!groupsByLayout.has(layout) && length > 0 && length <= UNRESERVED_READERS.length) {
    const groups = UNRESERVED_READERS.splice(0, length).map((readKeys, index): KeyGroup => {
      const firstColumn = index * KEYS_PER_READER;
      const maxIndex = Math.min(KEYS_PER_READER, features.length - firstColumn) - 1;
      // A name that has been a property key is interned, which the caches require.
      const getKey = (j: number): string => Object.keys({ [features[firstColumn + Math.min(j, maxIndex)]]: 0 })[0];
      return { readKeys, keys: Array.from({ length: KEYS_PER_READER }, (_, j) => getKey(j)), firstColumn, maxIndex };
    });
    groupsByLayout.set(layout, groups);
  }
  return groupsByLayout.get(layout);
}

function countKeys(record: object): number {
  let keyCount = 0;
  for (const _ in record) keyCount++;
  return keyCount;
}

class RecordTable extends RowListTable {
  readonly #groups: readonly KeyGroup[];

  constructor(schema: Schema, rows: readonly unknown[], groups: readonly KeyGroup[]) {
    super(schema, rows);
    this.#groups = groups;
  }

  override copyRows(start: number, rowCount: number, target: Float64Array, offset = 0): void {
    const groups = this.#groups;
    const maxKeyCount = this.schema.allowedKeys?.size;
    for (let i = start; i < start + rowCount; i++, offset += this.columnCount) {
      const row = this.getRow(i);
      let isCopied = isRecord(row) && (maxKeyCount === undefined || countKeys(row) <= maxKeyCount);
      for (let j = 0; isCopied && j < groups.length; j++) {
        const { readKeys, keys, firstColumn, maxIndex } = groups[j];
        isCopied = readKeys(row as Record<string, unknown>, keys, target, offset + firstColumn, maxIndex);
      }
      if (!isCopied) this.copyRow(i, target, offset);
    }
  }
}

/** Returns the adapter for an array of rows in any form. */
export function createRowListTable(schema: Schema, rows: readonly unknown[]): RowListTable {
  const { features, keys } = schema;
  const [firstRow] = rows;
  // A schema with categories has more keys than features.
  const isEligible = features && keys === features && rows.length >= MIN_ROW_COUNT && isRecord(firstRow);
  const groups = isEligible && reserveReaders(features, firstRow);
  return groups ? new RecordTable(schema, rows, groups) : new RowListTable(schema, rows);
}

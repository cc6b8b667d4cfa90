/** V8 copies a slice of up to this length. A longer one would retain its whole chunk in the cache. */
const MAX_CACHED_LENGTH = 12;
const HASH_BIT_COUNT = 12;
const cachedTexts = Array<string>(2 ** HASH_BIT_COUNT).fill("");

/**
 * Returns `text.slice(start, end)`, as the same string each time if it is short and recent. A level is looked up in
 * maps, and hashing a new string takes several times as long as the lookup.
 */
export function sliceText(text: string, start: number, end: number): string {
  const length = end - start;
  if (length > MAX_CACHED_LENGTH) return text.slice(start, end);
  let hash = 0;
  for (let i = start; i < end; i++) hash = Math.imul(hash + text.charCodeAt(i), 0x9e3779b1);
  const index = hash >>> (32 - HASH_BIT_COUNT);
  const cachedText = cachedTexts[index];
  let isEqual = cachedText.length === length;
  for (let i = 0; isEqual && i < length; i++) isEqual = cachedText.charCodeAt(i) === text.charCodeAt(start + i);
  return isEqual ? cachedText : (cachedTexts[index] = text.slice(start, end));
}

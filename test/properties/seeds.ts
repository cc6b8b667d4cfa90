/** Runs a property on consecutive seeds. `PROPERTY_SEEDS=1000:6000` replaces the range, for a long run or one seed. */
import { expect } from "vitest";
import { DiscriminantError, type ErrorCode } from "../../src/index.ts";
import { createRandom, type Random } from "../support/random.ts";

/** Asserts that `property` does not throw for any seed below `seedCount`. The failure lists every seed for which it does. */
export async function checkSeeds(seedCount: number, property: (random: Random) => unknown): Promise<void> {
  const [start, end] = process.env.PROPERTY_SEEDS?.split(":").map(Number) ?? [0, seedCount];
  const failures: string[] = [];
  for (let seed = start; seed < end; seed++) {
    try {
      await property(createRandom(seed));
    } catch (error) {
      failures.push(`seed ${seed}: ${(error as Error).stack!.split("\n", 4).join("\n")}`);
    }
  }
  if (failures.length > 0) expect.fail(failures.join("\n"));
}

export function pickItem<const T>(random: Random, items: readonly T[]): T {
  return items[random.nextInteger(items.length)];
}

/** Returns the result of `action`, or undefined if it throws a DiscriminantError with one of `codes`. */
export function ignoreErrors<T>(codes: readonly ErrorCode[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof DiscriminantError && codes.includes(error.code)) return undefined;
    throw error;
  }
}

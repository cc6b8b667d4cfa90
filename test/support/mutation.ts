/** Random damage to JSON data. */
import type { Random } from "./random.ts";

const REPLACEMENT_VALUES = [
  null,
  true,
  "",
  "7",
  "qda",
  "axes",
  0,
  -1,
  0.5,
  3,
  1e9,
  1e308,
  -1e308,
  5e-324,
  [],
  {},
  [[]],
  [0],
];

/** Returns a copy in which one random value is deleted, duplicated, perturbed by one epsilon, or replaced. */
export function mutateRandomValue(data: unknown, random: Random): any {
  const copy = structuredClone(data);
  let [parent, key]: any[] = [];
  let value: any = copy;
  do {
    const keys = Object.keys(value);
    [parent, key] = [value, keys[random.nextInteger(keys.length)]];
    value = parent[key];
  } while (typeof value === "object" && value && Object.keys(value).length > 0 && random.nextUniform() < 0.85);
  const action = random.nextInteger(5);
  if (action < 2 && Array.isArray(parent)) parent.splice(Number(key), 1, ...(action === 0 ? [] : [value, value]));
  else if (action === 0) delete parent[key];
  else if (action === 2 && typeof value === "number") parent[key] = value * (1 + Number.EPSILON);
  else parent[key] = REPLACEMENT_VALUES[random.nextInteger(REPLACEMENT_VALUES.length)];
  return copy;
}

import { globSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Harness, MODES } from "./harness.ts";

describe.each(MODES)("$name", (mode) => {
  // `testKernel` itself fails if a test does not call the kernel that it names.
  test("every export has a test", () => {
    const testedNames = globSync("*.test.ts", { cwd: import.meta.dirname }).flatMap((file) =>
      Array.from(
        readFileSync(new URL(file, import.meta.url), "utf8").matchAll(/^testKernel\(\s*"(\w+)"/gm),
        ([, name]) => name,
      ),
    );
    expect(new Set(testedNames)).toEqual(new Set(Object.keys(mode.kernels).filter((name) => name !== "memory")));
  });

  test.each<[string, (harness: Harness) => unknown]>([
    ["before an output", (harness) => harness.callKernel("fillVector", harness.createOutput(2).byteOffset - 8, 1, 0)],
    ["after an output", (harness) => harness.callKernel("fillVector", harness.createOutput(2), 3, NaN)],
    [
      "after the allowed overrun",
      (harness) => harness.callKernel("fillVector", harness.createOutput(2, { overrun: 1 }), 4, 0),
    ],
    ["to stride padding", (harness) => harness.callKernel("fillVector", harness.createOutputMatrix(2, 2, 3), 3, 0)],
    ["before the static scratch", (harness) => harness.callKernel("fillVector", 8, 1, 1)],
    ["to an input", (harness) => harness.callKernel("fillVector", harness.createInput([1, 2]), 2, 0)],
    [
      "that adds 0 to a guard",
      (harness) => harness.callKernel("addScaled", harness.createInOut([1]), harness.createInput([0, 0]), 2, 1),
    ],
  ])("the harness detects a write %s", (_, action) => {
    expect(() => action(new Harness(mode))).toThrow("modified read-only memory");
  });

  test("a read past an input gives NaN", () => {
    const harness = new Harness(mode);
    expect(harness.callKernel("computeDotProduct", harness.createInput([1]), harness.createInput([1, 0]), 2)).toBeNaN();
  });
});

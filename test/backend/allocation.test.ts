// The counter is the engine's total of heap bytes ever allocated, so garbage collection does not affect it.
import { expect, test } from "vitest";
import { CLASSIFIER_CONFIGURATIONS } from "../support/configurations.ts";
import { runInSubprocess } from "../support/subprocess.ts";

test.each(CLASSIFIER_CONFIGURATIONS)(
  "$name scores an array or a typed array without allocation after warm-up",
  ({ estimatorName, options, table: { X, y, queries } }) => {
    const { bytesPerCall, bytesPerCallWithoutOut } = runInSubprocess(
      `const { getHeapStatistics } = await import("node:v8");
    const model = library.${estimatorName}.fit(...${JSON.stringify([X, y, options])});
    const [query, out] = [${JSON.stringify(queries[0])}, new Float64Array(model.classes.length)];
    const rows = [query, Float64Array.from(query), Float32Array.from(query)];
    const actions = rows.flatMap((row) => [() => model.predictOne(row), () => model.predictProbaOne(row, out)]);
    function measureBytesPerCall(action) {
      const initialBytes = getHeapStatistics().total_allocated_bytes;
      for (let i = 0; i < 3000; i++) action();
      return (getHeapStatistics().total_allocated_bytes - initialBytes) / 3000;
    }
    // Unoptimized code boxes numbers, so rounds repeat until the engine has optimized every action.
    let bytesPerCall = [Infinity];
    for (let round = 0; round < 50 && Math.max(...bytesPerCall) >= 1; round++) bytesPerCall = actions.map(measureBytesPerCall);
    return { bytesPerCall, bytesPerCallWithoutOut: measureBytesPerCall(() => model.predictProbaOne(query)) };`,
      ["--no-concurrent-recompilation"],
    );
    // The smallest heap object has at least 8 bytes. Reading the counter accounts for a fraction of a byte per call.
    expect(Math.max(...bytesPerCall), `bytes per call: ${bytesPerCall}`).toBeLessThan(1);
    expect(bytesPerCallWithoutOut).toBeGreaterThan(8);
  },
);

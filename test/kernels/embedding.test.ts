import { expect, test } from "vitest";
import { FITTING_TEXT } from "../../src/backend/wasm/binary.generated.ts";
import { compileBinary, instantiateKernels } from "../../src/backend/wasm/module.ts";
import { LDA } from "../../src/index.ts";
import { createRandomTable } from "../support/random.ts";
import { runInSubprocess } from "../support/subprocess.ts";

test.each([false, true])("only the fitting kernels trap without the fitting text (relaxed: %s)", (isRelaxed) => {
  const [scoring, full] = ["", FITTING_TEXT].map((text) => instantiateKernels(compileBinary(isRelaxed, text)));
  expect(scoring.computeLog(Math.E)).toBeCloseTo(1, 14);
  expect(() => scoring.sweepPivot(1024, 0, 0, 1, 2048)).toThrow(WebAssembly.RuntimeError);
  expect(() => full.sweepPivot(1024, 0, 0, 1, 2048)).not.toThrow();
});

test("a process can score, then fit from a getter of the rows that it is scoring", async () => {
  const { X, y } = createRandomTable({ rowCount: 60, columnCount: 3, classCount: 2 });
  const model = LDA.fit(X, y);
  const results = await runInSubprocess<number[][]>(`
    const [X, y] = ${JSON.stringify([X, y])};
    const loaded = library.loadModel(${JSON.stringify(model)});
    const before = loaded.predictProba(X);
    let fitted;
    const row = Object.defineProperty([...X[0]], 0, { get: () => ((fitted ??= library.LDA.fit(X, y)), X[0][0]) });
    const during = loaded.predictProba([row, ...X.slice(1)]);
    return [before, during, loaded.predictProba(X), fitted.predictProba(X)].map(({ data }) => [...data]);`);
  expect(results).toEqual(Array.from({ length: 4 }, () => [...model.predictProba(X).data]));
});

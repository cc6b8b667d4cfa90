// `precision: "double"` gives the same bits with every binary and tile shape.
import { describe, expect, test } from "vitest";
import { Fisher, LDA, loadModel, QDA } from "../../src/index.ts";
import { computeChecksum } from "../../src/model/checksum.ts";
import { expectError } from "../support/expect.ts";
import { runInSubprocess } from "../support/subprocess.ts";
import { createTransformedTable } from "./support.ts";

const MODULE_URL = new URL("../../src/backend/wasm/module.ts", import.meta.url);
const RANDOM_URL = new URL("../support/random.ts", import.meta.url);

/** Returns a hash of each fit and output, for each precision, from a new process. */
function computeHashes(usesPlainBinary: boolean, nodeFlags: string[] = []) {
  return runInSubprocess<Record<"auto" | "double", Record<string, string>>>(
    `const { hash } = await import("node:crypto");
    const { createRandomTable } = await import(${JSON.stringify(RANDOM_URL.href)});
    const { compileBinary } = await import(${JSON.stringify(MODULE_URL.href)});
    const { FITTING_TEXT } = await import(${JSON.stringify(new URL("binary.generated.ts", MODULE_URL).href)});
    const { LDA, QDA, Fisher, ClassStats, crossValidate, leaveOneOut, useWasm } = library;
    if (${usesPlainBinary}) useWasm(compileBinary(false, FITTING_TEXT));
    const hashes = { auto: {}, double: {} };
    for (const [rowCount, columnCount] of [[1200, 61], [45, 70]]) {
      const { X, y } = createRandomTable({ rowCount, columnCount, classCount: 3, separation: 0.2 });
      for (const type of [Float64Array, Float32Array, Int8Array]) {
        const table = { data: type.from(X.flat(), (value) => 20 * value), rows: rowCount, cols: columnCount };
        const stats = new ClassStats();
        stats.add(table, y);
        for (const precision of ["auto", "double"]) for (const Estimator of [LDA, QDA, Fisher]) {
          const model = Estimator.fit(table, y, { precision });
          const options = { precision, shrinkage: 0.1 };
          const results = { model, tuned: Estimator.fit(table, y, { precision, shrinkage: "auto" }), fromStats: Estimator.fromStats(stats, options) };
          for (const method of ["predict", "predictProba", "predictLogProba", "mahalanobis", "logDensity", "transform"])
            if (model[method]) results[method] = model[method](table);
          if (Estimator !== Fisher) {
            results.predictProbaOne = model.predictProbaOne(table.data.subarray(0, columnCount));
            results.explain = model.explain(X[0]);
            results.marginalize = model.with({ missing: "marginalize" }).predictProba([X[0].with(1, NaN)]);
            results.crossValidate = crossValidate(Estimator, table, y, options);
            if (rowCount > columnCount) results.leaveOneOut = leaveOneOut(Estimator, table, y, options);
          }
          for (const [name, result] of Object.entries(results)) {
            const text = JSON.stringify(result, (_, value) => (ArrayBuffer.isView(value) ? hash("sha1", value) : value));
            hashes[precision][[Estimator.kind, type.name, rowCount, name]] = hash("sha1", text);
          }
        }
      }
    }
    return hashes;`,
    nodeFlags,
  );
}

test("fits and scores have the same bits with the plain binary, the default binary and wide tiles", () => {
  const [plain, relaxed] = [true, false].map((usesPlainBinary) => computeHashes(usesPlainBinary));
  const wide = computeHashes(false, ["--experimental-wasm-revectorize"]);
  expect(relaxed.double).toEqual(plain.double);
  expect(wide).toEqual(relaxed);
  expect(relaxed.auto).not.toEqual(plain.auto);
});

describe.each([LDA, QDA, Fisher])("$kind", (Estimator) => {
  const { X, y } = createTransformedTable(
    { rowCount: 300, columnCount: 12, classCount: 3 },
    "well-conditioned",
    Float32Array,
  );
  const fitModel = (precision?: any): any => Estimator.fit(X, y, { precision });
  const scoreRows = (model: any) => (Estimator === Fisher ? model.transform(X) : model.predictProba(X));

  test.each(["single", "DOUBLE", 64, true])("precision %j is rejected", (precision) => {
    expectError(() => fitModel(precision), "INVALID_OPTION", { parameter: "precision" });
    expectError(() => fitModel().with({ precision }), "INVALID_OPTION", { parameter: "precision" });
    const { checksum: _, ...stored } = fitModel("double").toJSON();
    const contents = { ...stored, precision };
    expectError(() => loadModel({ ...contents, checksum: computeChecksum(contents) }), "INVALID_MODEL", "precision");
  });

  test("the setting is saved, loaded, and kept by other changes", () => {
    const model = fitModel("double");
    for (const copy of [loadModel(JSON.parse(JSON.stringify(model))), model.with({ priors: model.priors })]) {
      expect(copy.settings.precision).toBe("double");
      expect(scoreRows(copy)).toEqual(scoreRows(model));
    }
  });

  test.each([null, "auto"])("with({ precision: %j }) removes the setting", (precision) => {
    const model = fitModel("double");
    const autoModel = model.with({ precision });
    expect(autoModel.settings).not.toHaveProperty("precision");
    expect(JSON.stringify(autoModel)).not.toContain("precision");
    expect(scoreRows(autoModel)).not.toEqual(scoreRows(model));
    expect(scoreRows(autoModel.with({ precision: "double" }))).toEqual(scoreRows(model));
  });
});

import { readdirSync, readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { describe, expect, test } from "vitest";
import { parseWithErrorContext } from "../../src/data/json.ts";
import { ClassStats, DiscriminantError, fromMASS, fromSklearn, loadModel } from "../../src/index.ts";
import { decodeBinary } from "../../src/model/binary.ts";
import { computeChecksum } from "../../src/model/checksum.ts";
import { expectError } from "../support/expect.ts";
import { getFixtureUrl, loadFixture } from "../support/fixtures.ts";
import { mutateRandomValue } from "../support/mutation.ts";
import { createRandom } from "../support/random.ts";

const readModelFixture = (file: string, version = 1) =>
  readFileSync(getFixtureUrl(`models/v${version}/${file}`), "utf8").trim();

/** Returns a copy whose checksum matches its contents. */
function recomputeChecksum(stored: any) {
  const { checksum: _, ...contents } = stored;
  return { ...contents, checksum: computeChecksum(contents) };
}

/**
 * Asserts that `createModel` throws INVALID_MODEL, or returns a model whose methods return no NaN and throw only
 * DiscriminantError. Returns true if it threw.
 */
function expectRejectedOrUsable(createModel: () => any): boolean {
  let model;
  try {
    model = createModel();
  } catch (error) {
    expectError(() => {
      throw error;
    }, "INVALID_MODEL");
    return true;
  }
  const row = Array(model.means.cols).fill(1);
  for (const method of ["predictProba", "predictLogProba", "logDensity", "transform"]) {
    try {
      expect(model[method]?.([row]).data.some(Number.isNaN), method).toBeFalsy();
    } catch (error) {
      if (!(error instanceof DiscriminantError)) throw error;
    }
  }
  return false;
}

/** Writes the binary layout of docs/model-format.md, without alignment. */
function assembleBinary(header: object, values: Float64Array): Uint8Array {
  const text = Buffer.from(JSON.stringify(header));
  const prefix = Buffer.from([0x89, ...Buffer.from("DSC"), 0, 0, 0, 0]);
  prefix.writeUInt32LE(text.length, 4);
  return Buffer.concat([prefix, text, new Uint8Array(values.buffer)]);
}

const FIXTURES = [1, 2].flatMap((version) =>
  readdirSync(getFixtureUrl(`models/v${version}`)).map((file) => ({ version, file })),
);

describe.each(FIXTURES)("version $version: $file", ({ version, file }) => {
  const text = readModelFixture(file, version);
  const stored = JSON.parse(text);

  test("is rejected when truncated at any length", () => {
    for (let end = 0; end < text.length; end += 7)
      expectError(() => loadModel(text.slice(0, end)), "INVALID_MODEL", "truncated");
  });

  test("is rejected after any mutation", () => {
    const random = createRandom(text.length);
    for (let trial = 0; trial < 400; trial++) {
      const mutated = mutateRandomValue(stored, random);
      if (!isDeepStrictEqual(mutated, stored)) expectError(() => loadModel(JSON.stringify(mutated)), "INVALID_MODEL");
    }
  });

  test("is rejected or usable after a mutation with a recomputed checksum", () => {
    const random = createRandom(text.length + 1);
    const rejections = Array.from({ length: 600 }, () =>
      expectRejectedOrUsable(() => loadModel(recomputeChecksum(mutateRandomValue(stored, random)))),
    );
    expect(new Set(rejections).size).toBe(2);
  });

  test("is rejected in binary form when truncated, extended, or changed in any bit that matters", () => {
    const bytes = loadModel(text).toBytes();
    const expected = loadModel(bytes).toJSON();
    for (let end = 0; end < bytes.length; end += 4)
      expectError(() => loadModel(bytes.subarray(0, end)), "INVALID_MODEL");
    expectError(() => loadModel(Uint8Array.of(...bytes, ...Array(8).fill(0))), "INVALID_MODEL", "after its last value");
    const random = createRandom(bytes.length);
    for (let trial = 0; trial < 200; trial++) {
      const index = random.nextInteger(trial < 20 ? 8 : bytes.length);
      const damaged = bytes.with(index, bytes[index] ^ (1 << random.nextInteger(8)));
      // The 17th digit of a number in the header may not change its value.
      if (!expectRejectedOrUsable(() => loadModel(damaged))) expect(loadModel(damaged).toJSON()).toEqual(expected);
    }
  });

  test("is rejected or usable in binary form after a mutation of its header or values, with a recomputed checksum", () => {
    const bytes = loadModel(text).toBytes();
    const valuesOffset = 8 + new Uint32Array(bytes.buffer)[1];
    const header = JSON.parse(new TextDecoder().decode(bytes.subarray(8, valuesOffset)));
    const random = createRandom(bytes.length + 1);
    const rejections = Array.from({ length: 200 }, (_, trial) => {
      const values = new Float64Array(bytes.slice(valuesOffset).buffer);
      if (trial % 2) values[random.nextInteger(values.length)] = [NaN, Infinity, -0, 0, -1, 1e308, 5e-324][trial % 7];
      const mutated = trial % 2 ? header : mutateRandomValue(header, random);
      return expectRejectedOrUsable(() => {
        const unsealed = assembleBinary(mutated, values);
        expectRejectedOrUsable(() => loadModel(unsealed));
        const { checksum } = recomputeChecksum(parseWithErrorContext("", "", () => decodeBinary(unsealed)));
        return loadModel(assembleBinary({ ...mutated, checksum }, values));
      });
    });
    expect(new Set(rejections).size).toBe(2);
  });
});

test("a binary header with deep nesting or a huge array length is rejected", () => {
  const nested = JSON.parse("[".repeat(100) + "]".repeat(100));
  expectError(() => loadModel(assembleBinary({ means: nested }, new Float64Array(0))), "INVALID_MODEL", "nested");
  expectError(
    () => loadModel(assembleBinary({ means: { "#": 2 ** 40 } }, new Float64Array(1))),
    "INVALID_MODEL",
    "truncated",
  );
});

test.each([
  ["sklearn-exports", (fixtureCase: any) => fromSklearn(fixtureCase.model, { scaler: fixtureCase.scaler })],
  ["mass-exports", (fixtureCase: any) => fromMASS(fixtureCase.model)],
])("mutated %s are rejected or usable", (fixture, createModel) => {
  const random = createRandom(9);
  for (const { model, scaler } of loadFixture(fixture).cases) {
    for (let trial = 0; trial < 150; trial++) {
      expectRejectedOrUsable(() => createModel(mutateRandomValue(scaler ? { model, scaler } : { model }, random)));
    }
  }
});

test.each<[string, (stored: any) => unknown, string]>([
  ["lda-dense", (stored) => (stored.version = 3), "Upgrade"],
  ["lda-dense", (stored) => stored.classes.reverse(), "sorted"],
  ["lda-dense", (stored) => (stored.priors[0] = 0.9), "priors"],
  ["lda-dense", (stored) => stored.features.pop(), "4 entries at features, received 3"],
  ["lda-dense", (stored) => (stored.kind = "qda"), "3 entries at covariance.factors, received 1"],
  ["lda-dense", (stored) => (stored.threshold = 0), "two classes"],
  ["lda-dense", (stored) => (stored.means[1][2] = null), "means[1][2], received null"],
  [
    "qda-dense",
    (stored) => (stored.covariance.factors[2][1][1] = 0),
    "a positive number at covariance.factors[2][1][1]",
  ],
  ["qda-dense", (stored) => (stored.components = 1), "components"],
  ["qda-diagonal", (stored) => (stored.covariance.variances[1][0] = -1), "variances[1][0]"],
  ["qda-wide", (stored) => (stored.covariance.parts[2].start = 1e9), "parts[2].start"],
  ["lda-axes", (stored) => (stored.missing = "marginalize"), "covariance"],
])("an inconsistent %s is rejected with the cause (%#)", (name, mutateModel, fragment) => {
  const stored = JSON.parse(readModelFixture(`${name}.json`));
  mutateModel(stored);
  expectError(() => loadModel(recomputeChecksum(stored)), "INVALID_MODEL", fragment);
});

test.each<[string, (stored: any) => unknown, string]>([
  ["lda-temperature", (stored) => (stored.temperature = 0), "temperature"],
  ["lda-temperature", (stored) => (stored.temperature = "2"), "temperature"],
  ["qda-offsets", (stored) => stored.classOffsets.pop(), "classOffsets"],
  ["qda-offsets", (stored) => (stored.classOffsets[1] = null), "classOffsets"],
  ["fisher-redundant", (stored) => (stored.temperature = 2), "temperature"],
  ["lda-redundant", (stored) => (stored.redundant = null), "redundant"],
  ["lda-redundant", (stored) => (stored.redundant.columns = []), "redundant.columns"],
  ["lda-redundant", (stored) => (stored.redundant.columns = [0]), "redundant.columns"],
  ["lda-redundant", (stored) => (stored.redundant.columns = [4, 4]), "redundant.columns"],
  ["qda-redundant", (stored) => stored.redundant.coefficients[0].pop(), "redundant.coefficients"],
  ["qda-redundant", (stored) => (stored.redundant.variances[0] = 0), "redundant.variances"],
  ["lda-wide", (stored) => (stored.redundant = {}), "covariance.form"],
  ["lda-wide", (stored) => stored.covariance.basis.pop(), "roots"],
])("an inconsistent version 2 %s is rejected with the cause (%#)", (name, mutateModel, fragment) => {
  const stored = JSON.parse(readModelFixture(`${name}.json`, 2));
  mutateModel(stored);
  expectError(() => loadModel(recomputeChecksum(stored)), "INVALID_MODEL", fragment);
});

test.each<[(stored: any) => unknown, string]>([
  [(stored) => (stored.version = 3), "Upgrade"],
  [(stored) => (stored.extremeRows = {}), "extremeRows"],
  [(stored) => (stored.extremeRows = null), "extremeRows"],
  [(stored) => (stored.extremeRows[0].label = 1), "extremeRows[0].label"],
  [(stored) => (stored.extremeRows[0].weight = 0), "extremeRows[0].weight"],
  [(stored) => stored.extremeRows[0].values.pop(), "extremeRows[0].values"],
  [(stored) => (stored.extremeRows[0].values[1] = null), "extremeRows[0].values[1]"],
  [(stored) => (stored.extremeRows[0].values[1] = 1e200), "column 1"],
  [(stored) => (stored.scatters[0].lower[1] = 1e300), "scatters[0] has a covariance"],
  [(stored) => (stored.labelKeys = [1]), "labelKeys"],
])("inconsistent version 2 statistics are rejected with the cause (%#)", (mutateStats, fragment) => {
  const stored = loadFixture("stats/v2");
  mutateStats(stored);
  expectError(() => ClassStats.fromJSON(stored), "INVALID_MODEL", fragment);
});

test("an unknown kind is an invalid argument, and the index from Array#map is ignored", () => {
  const text = readModelFixture("lda-dense.json");
  expectError(() => loadModel(text, "LDA" as any), "INVALID_OPTION", { parameter: "kind", received: "LDA" });
  expect([text, text].map(loadModel as any)).toMatchObject([{ kind: "lda" }, { kind: "lda" }]);
});

test.each(["coefficients", "intercepts"] as const)("%s that overflow are an error, not NaN", (property) => {
  const stored = JSON.parse(readModelFixture("lda-dense.json"));
  stored.covariance.factors[0][0][0] = 1e-300;
  expectError(() => loadModel(recomputeChecksum(stored), "lda")[property], "OUT_OF_RANGE", "no finite weights");
});

test("a boundary that overflows is an error, not Infinity", () => {
  const stored = JSON.parse(readModelFixture("lda-dense.json"));
  stored.covariance.factors[0][0][0] = 1e-300;
  const model = loadModel(recomputeChecksum(stored), "lda");
  expectError(() => model.boundary(model.classes[0], model.classes[1]), "OUT_OF_RANGE", "no finite weights");
});

test("the checksum detects numbers rounded to 15 digits", () => {
  const rounded = JSON.parse(readModelFixture("qda-dense.json"), (_, value) =>
    typeof value === "number" ? Number(value.toPrecision(15)) : value,
  );
  expectError(() => loadModel(rounded), "INVALID_MODEL", "checksum", "rounded");
});

test("a small file that implies an 80 GB matrix is rejected by shape validation", () => {
  const zeros = Array(100_000).fill(0);
  const covariance = { form: "dense", factors: [zeros.map(() => [1])] };
  const stored = {
    ...JSON.parse(readModelFixture("lda-dense.json")),
    features: null,
    means: [zeros, zeros, zeros],
    covariance,
  };
  expectError(
    () => loadModel(recomputeChecksum(stored)),
    "INVALID_MODEL",
    "2 entries at covariance.factors[0][1], received 1",
  );
});

test.each<[unknown, string]>([
  [undefined, "top level, received undefined"],
  ["model.json", '"model.json"'],
  ["<!doctype html>", "not JSON"],
  ["[]", "an array"],
  [{}, "format, received undefined"],
  [Promise.resolve("{}"), "await"],
  [Buffer.from("\ufeff{}", "utf16le"), "UTF-8"],
  [new ClassStats().toJSON(), "ClassStats.fromJSON"],
])("input that is not a stored model is rejected with a specific message (%#)", (input, fragment) => {
  expectError(() => loadModel(input), "INVALID_MODEL", fragment);
});

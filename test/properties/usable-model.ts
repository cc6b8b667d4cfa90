/** The properties of any model, however it was made. */
import { expect } from "vitest";
import { loadModel, type ErrorCode } from "../../src/index.ts";
import { expectPosteriors } from "../support/expect.ts";
import { ignoreErrors } from "./seeds.ts";

const MEMBERS = ["priors", "means", "axes", "eigenvalues", "explainedVarianceRatio"];
const METHODS = ["predictIndex", "predictProba", "predictLogProba", "mahalanobis", "logDensity", "transform"];

/**
 * Asserts that no member or output for `rows` has NaN, and that the model has the same outputs after it is saved and
 * loaded. A call may throw only `allowedCodes`.
 */
export function expectUsableModel(model: any, rows: unknown[], allowedCodes: readonly ErrorCode[] = []): void {
  function expectNoNaN(name: string, computeValues: () => any): any {
    const values = ignoreErrors(allowedCodes, computeValues);
    if ((values?.data ?? values)?.some(Number.isNaN)) expect.fail(`${name} has NaN`);
    return values;
  }
  for (const name of MEMBERS) expectNoNaN(name, () => model[name]);
  const copies = ignoreErrors(allowedCodes, () => [JSON.stringify(model), model.toBytes()])?.map((stored) =>
    loadModel(stored),
  );
  const completeRows = rows.filter((row) => !Object.values(row!).some(Number.isNaN));
  for (const name of METHODS) {
    const input = name === "transform" ? completeRows : rows;
    const output = input.length > 0 && model[name] && expectNoNaN(name, () => model[name](input));
    if (!output) continue;
    if (name === "predictProba") expectPosteriors(output);
    for (const copy of copies ?? []) expect((copy as any)[name](input), name).toEqual(output);
  }
}

// Every estimator and combination of options, on degenerate, tiny, wide and badly scaled tables.
import { expect, test } from "vitest";
import { crossValidate, Fisher, fitStream, LDA, QDA, type ErrorCode } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectPosteriors } from "../support/expect.ts";
import { FIT_FUNCTIONS, getFitErrorCodes, sampleScenario } from "./scenarios.ts";
import { checkSeeds, ignoreErrors } from "./seeds.ts";
import { expectUsableModel } from "./usable-model.ts";

test("a fit is refused for a documented reason, or gives a model that scores its rows and can be stored", () =>
  checkSeeds(30, (random) => {
    const { estimatorName, X, y, options } = sampleScenario(random);
    const model = ignoreErrors(getFitErrorCodes(options), () => FIT_FUNCTIONS[estimatorName](X, y, options));
    if (!model) return;
    expectUsableModel(model, X);
    if (model.kind === "lda") expect([...model.coefficients.data, ...model.intercepts]).not.toContain(NaN);
  }));

test("a stream of any batch size gives a usable model wherever fit does", () =>
  checkSeeds(20, async (random) => {
    const { estimatorName, X, y, options } = sampleScenario(random);
    if (estimatorName === "selectModel") return;
    const expected = ignoreErrors(getFitErrorCodes(options), () => FIT_FUNCTIONS[estimatorName](X, y, options));
    if (!expected) return;
    const { weights, groups, ...streamOptions } = options;
    const batchSize = 1 + random.nextInteger(X.length);
    const batches = createRange(Math.ceil(X.length / batchSize)).map((i) => {
      const sliceBatch = (values?: any[]) => values?.slice(i * batchSize, (i + 1) * batchSize);
      return { X: sliceBatch(X), y: sliceBatch(y), weights: sliceBatch(weights), groups: sliceBatch(groups) };
    });
    const model = await fitStream({ LDA, QDA, Fisher }[estimatorName] as any, () => batches as any, streamOptions);
    expect(model.classes).toEqual(expected.classes);
    expectUsableModel(model, X);
  }));

test("cross-validation is refused for a documented reason, or gives posteriors and finite metrics", () =>
  checkSeeds(20, (random) => {
    const { estimatorName, X, y, options } = sampleScenario(random);
    if (estimatorName !== "LDA" && estimatorName !== "QDA") return;
    const foldOptions = { ...options, groups: undefined, folds: Math.min(3, new Set(y).size) };
    const errorCodes: ErrorCode[] = [...getFitErrorCodes(options), "TOO_FEW_CLASSES"];
    // The unbiased divisor refuses a fold in which the weights of a class sum to less than 1.
    if (options.weights?.some((weight: number) => weight > 0 && weight < 1)) errorCodes.push("INVALID_OPTION");
    const result = ignoreErrors(errorCodes, () => crossValidate({ LDA, QDA }[estimatorName] as any, X, y, foldOptions));
    if (!result) return;
    expectPosteriors(result.proba);
    expect([result.accuracy, result.logLoss, result.brier]).not.toContain(NaN);
  }));

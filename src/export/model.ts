// The settings and outputs of an exported model, in any format.
import { readChoice } from "../data/options.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { KINDS } from "../model/kinds.ts";
import { Model } from "../model/model.ts";
import type { Abstention, ModelParameters, ModelSettings } from "../model/parameters.ts";
import { createScoringPlan, type Output } from "../model/plans.ts";
import type { ExportTarget } from "./target.ts";
import { createPlanTranslator } from "./translate.ts";

/** `"posteriors"` includes the labels. `"scores"` are the result of `transform`. */
export type ExportOutput = "posteriors" | "labels" | "scores";

/** How each setting is exported. A new setting or limit does not compile until it is listed here. */
type Handling = "plan" | "inputs" | "outputs" | "refused" | "ignored";
const SETTING_HANDLING: Record<keyof ModelSettings | keyof Abstention, Handling> = {
  components: "plan",
  temperature: "plan",
  classOffsets: "plan",
  threshold: "plan",
  costs: "plan",
  categories: "inputs",
  unknownLevels: "inputs",
  impute: "inputs",
  abstain: "outputs",
  minProbability: "outputs",
  maxDistance: "outputs",
  // Each pattern of missing columns needs its own factorization.
  missing: "refused",
  // An exported model always marks an invalid row and scores the others.
  invalidRows: "ignored",
  // These configure the kernels and the reader of text files.
  precision: "ignored",
  cellFormat: "ignored",
};

/** The vectors from which a classifier's outputs are assembled. Those that no output needs are undefined. */
export interface ClassifierVectors<Vector> {
  readonly classIndex: Vector;
  readonly posteriors?: Vector;
  readonly distances?: Vector;
}

/** Checks the arguments that all formats share. */
export function readExportArguments(
  model: unknown,
  rawOutput: unknown,
): { parameters: ModelParameters; output: ExportOutput } {
  if (!(model instanceof Model)) {
    throw createInvalidValueError("model", "a fitted model", model, { hint: "Read a stored model with loadModel." });
  }
  const parameters = Model.getParameters(model);
  const { isClassifier, isPerClass } = KINDS[parameters.kind];
  const choices: ExportOutput[] = isClassifier ? ["posteriors", "labels"] : [];
  if (!isPerClass) choices.push("scores");
  const output = readChoice("output", rawOutput, choices) ?? choices[0];
  // `transform` does not depend on a refused setting.
  for (const [name, value] of output === "scores" ? [] : Object.entries(parameters.settings)) {
    if (SETTING_HANDLING[name as keyof ModelSettings] !== "refused") continue;
    throw createInvalidValueError("model", "settings that SQL and ONNX can express", value, {
      code: "INVALID_MODEL",
      location: ` setting ${name}`,
      hint: "Export model.with({ missing: null }), or pass --no-partial to the command. An incomplete row is then invalid.",
    });
  }
  return { parameters, output };
}

export function translateProjection<Vector>(
  target: ExportTarget<Vector>,
  features: Vector,
  parameters: ModelParameters,
): Vector {
  return createPlanTranslator(target, features)(createScoringPlan(parameters, "scores"));
}

export function translateClassifier<Vector>(
  target: ExportTarget<Vector>,
  features: Vector,
  parameters: ModelParameters,
  output: ExportOutput,
): ClassifierVectors<Vector> {
  const translatePlan = createPlanTranslator(target, features);
  const translateOutput = (name: Output): Vector => translatePlan(createScoringPlan(parameters, name));
  const { minProbability, maxDistance } = parameters.settings.abstain ?? {};
  return {
    classIndex: translateOutput("classIndex"),
    posteriors: output === "posteriors" || minProbability !== undefined ? translateOutput("posteriors") : undefined,
    distances: maxDistance === undefined ? undefined : translateOutput("distances"),
  };
}

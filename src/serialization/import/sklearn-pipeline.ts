// Reads the steps before the estimator, as integrations/sklearn writes them, and checks the result against its probe rows.
import { readCategories, readUnknownLevels } from "../../data/categories.ts";
import * as json from "../../data/json.ts";
import { findMaximum, getRow } from "../../data/matrix.ts";
import { formatIndicatorName } from "../../data/one-hot.ts";
import type { Label } from "../../data/types.ts";
import { formatValue } from "../../errors/format.ts";
import { createModel } from "../../model/create-model.ts";
import type { ModelParameters } from "../../model/parameters.ts";
import { applyChanges } from "../../model/settings.ts";
import { readPowerTransform } from "../load-model.ts";
import type { Imported, ImportedClasses } from "./common.ts";
import { foldLinearMap, readLinearMap } from "./linear-map.ts";
import { assertConsistentFit, getRoundingError } from "./sklearn-diagnosis.ts";

/** The error allowed in a probe's log-posterior, relative to the largest. */
const FLOAT64_PROBE_TOLERANCE = 1e-6;
const FLOAT32_PROBE_TOLERANCE = 1e-3;
/** The source's own scores have this many rounding errors of its largest intercept. */
const INTERCEPT_ERROR_COUNT = 100;

interface PipelineInput {
  readonly name: string;
  readonly features: string[];
  readonly levels?: string[];
  readonly unknownLevels?: unknown;
}

function readInput(value: unknown, path: string): PipelineInput {
  const fields = json.readObject(value, path);
  const name = json.readString(fields.name, `${path}.name`);
  if (fields.levels === undefined) return { name, features: [name] };
  const [levels] = Object.values(readCategories({ [name]: fields.levels }));
  const features = json.readEntries(fields.indicators, `${path}.indicators`, undefined, (index, entryPath) =>
    formatIndicatorName(name, levels[json.readInteger(index, entryPath, 0, levels.length - 1)]),
  );
  return { name, features, levels, unknownLevels: fields.unknownLevels };
}

/** Throws unless the model has the source's log-posteriors for the probe rows. */
function checkProbes(
  document: json.JsonObject,
  inputs: readonly PipelineInput[],
  parameters: ModelParameters,
  source: ImportedClasses,
): void {
  const probes = json.readObject(document.probes, "probes");
  const rows = json.readEntries(probes.rows, "probes.rows", undefined, (row, path) => {
    const values = json.readArray(row, path, inputs.length) as number[];
    return parameters.features ? Object.fromEntries(inputs.map(({ name }, j) => [name, values[j]])) : values;
  });
  json.assertValid(rows.length > 0, "probes.rows is empty");
  const classCount = source.classes.length;
  const { data } = (createModel(parameters) as Imported).predictLogProba(rows);
  const roundingError = getRoundingError(source);
  const relativeTolerance = roundingError === Number.EPSILON ? FLOAT64_PROBE_TOLERANCE : FLOAT32_PROBE_TOLERANCE;
  const attributes = json.readObject(document.estimator, "estimator");
  const maxIntercept = Math.max(
    0,
    findMaximum(json.readArray(attributes.intercept_ ?? [], "intercept_").map((value) => Math.abs(value as number))),
  );
  json
    .readEntries(probes.logPosteriors, "probes.logPosteriors", rows.length, (row, path) =>
      json.readEntries(row, path, classCount, (value, entryPath) =>
        value === null ? -Infinity : json.readNumber(value, entryPath),
      ),
    )
    .forEach((expectedRow, row) => {
      const magnitude = 1 + findMaximum(expectedRow.filter(Number.isFinite).map(Math.abs));
      const tolerance = relativeTolerance * magnitude + INTERCEPT_ERROR_COUNT * roundingError * maxIntercept;
      getRow(data, classCount, row).forEach((received, k) => {
        const expected = expectedRow[source.sourceIndices[k]];
        assertConsistentFit(
          received === expected || Math.abs(received - expected) <= tolerance,
          attributes,
          source,
          `in probe row ${row}, class ${formatValue(source.classes[k])} has the log-posterior ${received}, and ${expected} in the source`,
          "the export was edited, or the estimator reads a column that is rounding error, such as a PCA component without variance (set n_components)",
        );
      });
    });
}

/** Returns the model of the whole pipeline, given that of its final estimator. */
export function readPipeline<L extends Label>(
  document: json.JsonObject,
  estimator: ModelParameters<L>,
  source: ImportedClasses<L>,
): ModelParameters<L> {
  const inputs = json.readEntries(document.inputs, "inputs", undefined, readInput);
  const features = json.readNames(
    inputs.flatMap((input) => input.features),
    "inputs",
  )!;
  const categoricals = inputs.filter(({ levels }) => levels);
  const inputsWithUnknownLevels = categoricals.filter(({ unknownLevels }) => readUnknownLevels(unknownLevels));
  const { powerTransform } = document;
  const parameters = applyChanges(
    {
      ...estimator,
      ...foldLinearMap(estimator, readLinearMap(document.map, features.length, source.columnCount)),
      features: json.readKeyword(document.hasNames, "hasNames", [true, false]) ? features : undefined,
      powerTransform: powerTransform === null ? undefined : readPowerTransform(powerTransform, features.length),
    },
    {
      impute: document.impute,
      categories: Object.fromEntries(categoricals.map(({ name, levels }) => [name, levels])),
      unknownLevels:
        inputsWithUnknownLevels.length > 0
          ? Object.fromEntries(inputsWithUnknownLevels.map(({ name, unknownLevels }) => [name, unknownLevels]))
          : undefined,
    },
  );
  checkProbes(document, inputs, parameters, source);
  return parameters;
}
